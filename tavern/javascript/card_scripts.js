// The part of Tavern Helper and MVU that a schema or a listener needs.
const global = globalThis;
const { _, z } = global;
const { attempt, checked, describe, inert, setScene } = host.shared;
const EVENTS = {
  VARIABLE_INITIALIZED: "mag_variable_initialized",
  VARIABLE_UPDATE_STARTED: "mag_variable_update_started",
  COMMAND_PARSED: "mag_command_parsed",
  SINGLE_VARIABLE_UPDATED: "mag_variable_updated",
  VARIABLE_UPDATE_ENDED: "mag_variable_update_ended",
  BEFORE_MESSAGE_UPDATE: "mag_before_message_update",
};
// These have no meaning without a page.
const IDLE = `document localStorage sessionStorage addEventListener removeEventListener getScriptId
  getButtonEvent eventOnButton getScriptButtons replaceScriptButtons appendInexistentScriptButtons
  replaceScriptInfo reloadIframe eventEmit MutationObserver`;
let scene;
let current; // The key of the script that is running.
let schema;
let listeners = [];
let whenReady = [];
let newest = { stat_data: {} };

const copy = (value) => JSON.parse(JSON.stringify(value));
const isPair = (value) =>
  Array.isArray(value) && value.length === 2 && typeof value[1] === "string";

function enter(key) {
  current = key;
  host.running(key);
}

function forget(event, run) {
  listeners = listeners.filter((other) => other.event !== event || other.run !== run);
}

const listen = (rank, once) => (event, run) => {
  forget(event, run);
  listeners = _.sortBy([...listeners, { key: current, event, run, rank, once }], "rank");
  return { stop: () => forget(event, run) };
};

function registerMvuSchema(given) {
  schema = { key: current, given };
}

function $(given) {
  if (typeof given === "function" && given !== inert) whenReady.push(given);
  return given === inert ? { ready: $, __proto__: inert } : inert;
}

const Mvu = {
  events: EVENTS,
  getMvuData: () => copy(newest),
  isDuringExtraAnalysis: () => false,
  getMvuVariable(data, path, { category = "stat", default_value } = {}) {
    const value = _.get(data[`${category}_data`], path, default_value);
    return isPair(value) ? value[0] : value;
  },
  // Async upstream, where it also fails for a path that is not there.
  async setMvuVariable(data, path, value) {
    if (!_.has(data.stat_data, path)) return false;
    const old = _.get(data.stat_data, path);
    if (isPair(old) && !Array.isArray(value)) old[0] = value;
    else _.set(data.stat_data, path, value);
    return true;
  },
};

// Any other module's members fail when they are used, not when they are imported.
function importFrom(address) {
  if (/\bzod\b/.test(address)) return { ...z, z, default: z };
  if (/\blodash\b/.test(address)) return { ..._, default: _ };
  const known = { registerMvuSchema, klona: _.cloneDeep, then: undefined };
  const lacking = () => {
    throw new Error(`we lack ${address}`);
  };
  return new Proxy(known, { get: (_known, name) => (name in known ? known[name] : lacking) });
}

for (const name of IDLE.split(/\s+/)) global[name] = inert;
const expand = (text) => String(text).replace(/\{\{user\}\}/gi, () => scene.user);
Object.assign(global, {
  $,
  jQuery: $,
  Mvu,
  parent: global,
  top: global,
  registerMvuSchema,
  errorCatched: (run) => run,
  waitGlobalInitialized: async (name) => global[name],
  eventOn: listen(0),
  eventOnce: listen(0, true),
  eventMakeFirst: listen(-1),
  eventMakeLast: listen(1),
  eventRemoveListener: forget,
  tavern_events: new Proxy({}, { get: (_none, name) => name }),
  getVariables: ({ type } = {}) => (type === "message" ? copy(newest) : {}),
  getAllVariables: () => copy(newest),
  substitudeMacros: expand,
});

// The keys that the schema's root knows, under any wrappers. Undefined if the root is no object.
function rootKeys(type) {
  for (let left = 20; type && left; left--) {
    if (type.def?.type === "object") return Object.keys(type.shape);
    type =
      type.def?.innerType ??
      (type.def?.in?.def?.type === "transform" ? type.def.out : type.def?.in);
  }
}

const schemaNow = () => (schema.given.safeParse ? schema.given : schema.given());

global.__start = async ({ value }) => {
  scene = value;
  setScene(scene.seed, scene.now);
  const failures = [];
  for (const { key, code } of scene.units) {
    const before = { schema, listeners };
    enter(key);
    whenReady = [];
    let error = await attempt(() => {
      const run = host.compile(["__import", "__importLater"], `{${code}\n}`);
      return run(importFrom, async (address) => importFrom(address));
    });
    while (error === undefined && whenReady.length)
      error = await attempt(() => whenReady.shift()($));
    if (schema?.key === key) error ??= await attempt(() => schemaNow().safeParse.name);
    if (error !== undefined) {
      ({ schema, listeners } = before);
      failures.push([key, error]);
    }
  }
  const events = _.intersection(Object.values(EVENTS), _.map(listeners, "event"));
  return { failures, events, hasSchema: Boolean(schema) };
};

global.__parse = ({ value, number }) => {
  setScene(`${scene.seed}/${number}`, scene.now);
  enter(schema.key);
  try {
    const type = schemaNow();
    const known = rootKeys(type);
    const isUnknown = (key) => known && !known.includes(key);
    const others = Object.fromEntries(Object.entries(value).filter(([key]) => isUnknown(key)));
    const { success, data } = type.safeParse(value);
    const values = success && _.isPlainObject(data) ? { ...data, ...others, ...data } : null;
    return { failures: [], values: checked(values) };
  } catch (error) {
    // A name that is missing is the script's fault. Other errors may be the values'.
    const failure = describe(error);
    const isBroken = error instanceof ReferenceError || / lacks? /.test(failure);
    return { failures: [[schema.key, failure]], values: isBroken ? value : null };
  }
};

global.__emit = async ({ value: [event, values], number }) => {
  setScene(`${scene.seed}/${number}`, scene.now);
  const failures = [];
  for (const { key, run, once } of listeners.filter((listener) => listener.event === event)) {
    if (once) forget(event, run);
    enter(key);
    const draft = copy(values);
    if (draft[0]?.stat_data) newest = draft[0];
    let error = await attempt(() => run(...draft));
    error ??= await attempt(() => (values = checked(draft)));
    if (error !== undefined) failures.push([key, error]);
  }
  return { failures, values };
};
