// getvar, setvar and their kin, over the three stores and the merged view of them.
const _ = globalThis._;
const SHORTHANDS = {
  flags: ["nx", "xx", "n", "nxs", "xxs"],
  scope: ["global", "local", "message", "cache", "initial"],
  results: ["old", "new", "fullcache"],
};
const copy = (value) => JSON.parse(JSON.stringify(value));
let stores;
let written = [];
let saved; // All of the above, from before the running text's first write.

function optionsOf(given) {
  if (typeof given !== "string") return _.isPlainObject(given) ? given : {};
  return { [_.findKey(SHORTHANDS, (words) => words.includes(given))]: given };
}

// With an index, the variable is a list or an object, which may be stored as JSON text.
const opened = (value) => (typeof value === "string" ? JSON.parse(value || "{}") : (value ?? {}));

function getvar(key, given) {
  const { scope, index, defaults, clone } = optionsOf(given);
  const store = stores[scope] ?? stores.cache;
  let value = key == null ? store : _.get(store, key);
  if (index != null) value = _.get(opened(value), [index]);
  if (value === undefined) return defaults;
  return clone ? _.cloneDeep(value) : value;
}

function write(key, value, scope) {
  saved ??= copy({ stores, written });
  const name = ["global", "local", "cache"].includes(scope) ? scope : "message";
  if (name !== "cache") written = _.union(written, [name]);
  for (const store of new Set([stores[name], stores.cache])) {
    if (key == null) {
      if (store === stores[name]) for (const old of Object.keys(store)) delete store[old];
      Object.assign(store, _.cloneDeep(value));
    } else if (value === undefined) _.unset(store, key);
    else _.set(store, key, _.cloneDeep(value));
  }
}

function setvar(key, value, given) {
  const { scope = "message", flags = "n", index, merge, results } = optionsOf(given);
  const old = getvar(key, { index, clone: true, scope: flags.endsWith("s") ? scope : "cache" });
  if (flags.startsWith(old === undefined ? "xx" : "nx")) return undefined;
  if (merge && _.isObject(old) && _.isObject(value)) {
    value = Array.isArray(old) ? old.concat(value) : _.merge(_.cloneDeep(old), value);
  }
  if (index == null) write(key, value, scope);
  else {
    const whole = getvar(key, { clone: true });
    const changed = _.set(opened(whole), [index], value);
    write(key, typeof whole === "object" ? changed : JSON.stringify(changed), scope);
  }
  return results === "old" ? old : results === "fullcache" ? stores.cache : value;
}

function incvar(key, step = 1, given) {
  const options = optionsOf(given);
  const { scope, inscope = scope, outscope = scope, defaults = 0, index, min, max } = options;
  const old = getvar(key, { scope: inscope, index, defaults });
  // Macros keep numbers as text.
  const sum = (typeof old === "string" && !isNaN(old) ? Number(old) : old) + step;
  const value = typeof sum === "number" ? _.clamp(sum, min ?? -Infinity, max ?? Infinity) : sum;
  return setvar(key, value, { ...options, scope: outscope });
}

const decvar = (key, step = 1, given) => incvar(key, -step, given);

function delvar(key, index, given) {
  if (index == null) return setvar(key, undefined, given);
  const old = getvar(key, given);
  if (typeof old === "string") return setvar(key, old.replace(String(index), ""), given);
  if (Array.isArray(old)) {
    const place = typeof index === "number" ? index : old.indexOf(index);
    return place < 0 ? undefined : setvar(key, old.toSpliced(place, 1), given);
  }
  return _.isObject(old) ? setvar(key, _.omit(old, [index]), given) : undefined;
}

function insvar(key, value, index, given) {
  const old = getvar(key, given);
  if (Array.isArray(old)) return setvar(key, old.toSpliced(index ?? old.length, 0, value), given);
  if (typeof old === "string") {
    const place = index ?? old.length;
    return setvar(key, old.slice(0, place) + value + old.slice(place), given);
  }
  if (_.isObject(old) && index != null) return setvar(key, { ...old, [index]: value }, given);
}

Object.assign(globalThis, { getvar, setvar, incvar, decvar, delvar, insvar });
for (const Scope of ["Local", "Global", "Message"]) {
  const scope = Scope.toLowerCase();
  const within = (given, name = "scope") => ({ ...optionsOf(given), [name]: scope });
  Object.assign(globalThis, {
    [`get${Scope}Var`]: (key, given) => getvar(key, within(given)),
    [`set${Scope}Var`]: (key, value, given) => setvar(key, value, within(given)),
    [`inc${Scope}Var`]: (key, step, given) => incvar(key, step, within(given, "outscope")),
    [`dec${Scope}Var`]: (key, step, given) => decvar(key, step, within(given, "outscope")),
    [`del${Scope}Var`]: (key, index, given) => delvar(key, index, within(given)),
    [`insert${Scope}Var`]: (key, value, index, given) => insvar(key, value, index, within(given)),
  });
}

function use(all) {
  stores = Object.assign(Object.create(null), all);
  globalThis.variables = stores.cache;
}

host.shared.variables = {
  open(given) {
    use({ ...given, cache: copy({ ...given.global, ...given.local, ...given.message }) });
  },
  keep() {
    if (saved) host.shared.checked(_.pick(stores, written));
    saved = undefined;
  },
  undo() {
    if (saved) {
      use(saved.stores);
      written = saved.written;
    }
    saved = undefined;
  },
  written: () => _.pick(stores, written),
};
