// The everyday part of zod 4, for the schemas that cards bring. Defines the global `z`.
// tests/javascript/test_zod.py compares it with the real one. What it lacks says so when called.
globalThis.z = (() => {
  "use strict";

  const has = Object.hasOwn;
  const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
  const isPlain = (value) => Object.prototype.toString.call(value) === "[object Object]";
  const quote = (value) => (typeof value === "string" ? `"${value}"` : String(value));
  const escape = (text) => String(text).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const keysOf = (object) => Object.keys(object).filter((key) => key !== "__proto__");
  const lacks = (name) => {
    throw new Error(`zod lacks ${name}`);
  };
  const settled = (result) =>
    result instanceof Promise ? lacks("async refinements and transforms") : result;

  function typeName(value) {
    if (value === null) return "null";
    if (Array.isArray(value)) return "array";
    if (value instanceof Date) return "Date";
    return typeof value === "number" && !Number.isFinite(value) ? String(value) : typeof value;
  }

  // ---- Issues

  const UNITS = { string: "characters", array: "items" };

  function bound({ origin, inclusive, exact }, sign, limit) {
    const amount = `${exact ? "exactly " : sign + (inclusive ? "=" : "")}${limit}`;
    const wanted = UNITS[origin] ? `have ${amount} ${UNITS[origin]}` : `be ${amount}`;
    return `expected ${origin} to ${wanted}`;
  }

  const MESSAGES = {
    invalid_type: (i) => `Invalid input: expected ${i.expected}, received ${typeName(i.input)}`,
    invalid_value: ({ values }) =>
      values.length === 1
        ? `Invalid input: expected ${quote(values[0])}`
        : `Invalid option: expected one of ${values.map(quote).join("|")}`,
    too_small: (i) => `Too small: ${bound(i, ">", i.minimum)}`,
    too_big: (i) => `Too big: ${bound(i, "<", i.maximum)}`,
    invalid_format: (i) => `Invalid string: must match ${i.pattern ?? i.format}`,
    not_multiple_of: (i) => `Invalid number: must be a multiple of ${i.divisor}`,
    unrecognized_keys: ({ keys }) =>
      `Unrecognized key${keys.length > 1 ? "s" : ""}: ${keys.map(quote).join(", ")}`,
    invalid_key: () => "Invalid key in record",
  };

  /** The author's own message, in any of the ways that it can be given. */
  function wording(params, issue) {
    const error = typeof params === "string" ? params : (params?.error ?? params?.message);
    const said = typeof error === "function" ? error(issue) : error;
    return said?.message ?? said;
  }

  function finished(issue, params) {
    const { input, options, continue: _, ...shown } = issue;
    const message = issue.message ?? wording(options, issue) ?? wording(params, issue);
    return {
      ...shown,
      ...(options?.params && { params: options.params }),
      ...(params?.reportInput && { input }),
      path: issue.path ?? [],
      message: message ?? MESSAGES[issue.code]?.(issue) ?? "Invalid input",
    };
  }

  class ZodError extends Error {
    constructor(issues) {
      super(JSON.stringify(issues, (_, v) => (typeof v === "bigint" ? String(v) : v), 2));
      this.name = "ZodError";
      this.issues = issues;
    }
    flatten() {
      return flattenError(this);
    }
  }

  function flattenError({ issues }) {
    const [formErrors, fields] = [[], new Map()];
    for (const { path, message } of issues) {
      if (path.length && !fields.has(path[0])) fields.set(path[0], []);
      (path.length ? fields.get(path[0]) : formErrors).push(message);
    }
    return { formErrors, fieldErrors: Object.fromEntries(fields) };
  }

  function prettifyError({ issues }) {
    const step = (key, index) => {
      if (typeof key === "number" || /[^\w$]/.test(key)) return `[${JSON.stringify(key)}]`;
      return index ? `.${key}` : key;
    };
    const place = (path) => (path.length ? `\n  → at ${path.map(step).join("")}` : "");
    const shallowFirst = [...issues].sort((a, b) => a.path.length - b.path.length);
    return shallowFirst.map(({ message, path }) => `✖ ${message}${place(path)}`).join("\n");
  }

  /** A value on its way through a schema. Cards' callbacks get it as their `ctx`. */
  class Context {
    constructor(value) {
      this.value = value;
      this.issues = [];
      this.checking = false; // The type is read, and its checks are running.
      this.halted = false; // A pipe stopped halfway.
    }
    /** After an issue that is not marked `continue`, refinements are not run. */
    get aborted() {
      return this.halted || this.issues.some((issue) => issue.continue !== true);
    }
    addIssue(issue) {
      const given = typeof issue === "string" ? { message: issue, fatal: true } : issue;
      const { fatal, ...rest } = given;
      const goesOn = this.checking && !fatal; // A transform's issue leaves no value to go on with.
      this.issues.push({ code: "custom", input: this.value, continue: goesOn, ...rest });
    }
    refuse(issue, options) {
      this.issues.push({ input: this.value, options, ...issue });
    }
    /** Takes over a child's issues, under its key, and gives its value. */
    adopt(child, ...keys) {
      for (const issue of child.issues) {
        this.issues.push({ ...issue, path: [...keys, ...(issue.path ?? [])] });
      }
      return child.value;
    }
    become(other) {
      this.value = this.adopt(other);
      this.halted ||= other.halted;
    }
  }

  // ---- Checks: functions of a context

  function rule(passes, issue, params) {
    const check = (ctx) => {
      if (!passes(ctx.value)) ctx.refuse({ ...issue, continue: !params?.abort }, params);
    };
    return Object.assign(check, { issue, when: params?.when });
  }

  function refinement(passes, params) {
    return rule((value) => settled(passes(value)), { code: "custom", path: params?.path }, params);
  }

  const atLeast = (origin, measure, minimum, params, more = { inclusive: true }) =>
    rule(
      (value) => (more.inclusive ? measure(value) >= minimum : measure(value) > minimum),
      { origin, code: "too_small", minimum, ...more },
      params,
    );

  const atMost = (origin, measure, maximum, params, more = { inclusive: true }) =>
    rule(
      (value) => (more.inclusive ? measure(value) <= maximum : measure(value) < maximum),
      { origin, code: "too_big", maximum, ...more },
      params,
    );

  // ---- Schemas

  // What a schema does where its key is absent: refuses, lets it pass, or fills in a default.
  const [REQUIRED, OPTIONAL, DEFAULTED] = [0, 1, 2];

  /** A subclass has `_read(ctx)`, which leaves its output or its issues in the context. */
  class ZodType {
    constructor(def) {
      this.def = { checks: [], ...def };
    }
    get type() {
      return this.def.type;
    }
    get _def() {
      return this.def;
    }
    get _absent() {
      return REQUIRED;
    }
    /** Whether the output may lack the key. */
    get _omissible() {
      return false;
    }
    /** Every value that passes, where they can be listed. */
    get _values() {
      return undefined;
    }
    /** The regex that stands for it in a template literal. */
    get _pattern() {
      return this._values?.map(escape).join("|") ?? lacks(`${this.type} in templateLiteral`);
    }
    _with(changes) {
      return new this.constructor({ ...this.def, ...changes });
    }
    _run(value) {
      const ctx = new Context(value);
      this._read(ctx);
      ctx.checking = true;
      for (const check of this.def.checks) {
        if (check.when ? check.when(ctx) : !ctx.aborted) check(ctx);
      }
      return ctx;
    }
    _expect(ctx, passes, expected = this.type) {
      if (!passes) ctx.refuse({ expected, code: "invalid_type" }, this.def.params);
      return passes;
    }
    _coerce(ctx, convert) {
      try {
        if (this.def.coerce) ctx.value = convert(ctx.value);
      } catch {} // The value stays, and fails the test of its type.
    }

    safeParse(input, params) {
      const { value, issues } = this._run(input);
      if (!issues.length) return { success: true, data: value };
      return { success: false, error: new ZodError(issues.map((i) => finished(i, params))) };
    }
    parse(input, params) {
      const { data, error } = this.safeParse(input, params);
      if (error) throw error;
      return data;
    }
    async safeParseAsync(input, params) { return this.safeParse(input, params); }
    async parseAsync(input, params) { return this.parse(input, params); }
    spa(input, params) { return this.safeParseAsync(input, params); }
    isOptional() { return this.safeParse(undefined).success; }
    isNullable() { return this.safeParse(null).success; }

    check(...checks) { return this._with({ checks: this.def.checks.concat(...checks) }); }
    refine(passes, params) { return this.check(refinement(passes, params)); }
    superRefine(look, params) {
      const check = (ctx) => settled(look(ctx.value, ctx));
      return this.check(Object.assign(check, { when: params?.when }));
    }
    overwrite(change) { return this.check((ctx) => (ctx.value = change(ctx.value))); }

    optional() { return new ZodOptional({ type: "optional", innerType: this }); }
    nullable() { return new ZodNullable({ type: "nullable", innerType: this }); }
    nullish() { return this.nullable().optional(); }
    nonoptional(params) {
      return new ZodNonOptional({ type: "nonoptional", innerType: this, params });
    }
    default(given) { return new ZodDefault({ type: "default", innerType: this, given }); }
    prefault(given) { return new ZodPrefault({ type: "prefault", innerType: this, given }); }
    catch(given) { return new ZodCatch({ type: "catch", innerType: this, given }); }
    readonly() { return new ZodReadonly({ type: "readonly", innerType: this }); }
    array() { return z.array(this); }
    or(other) { return z.union([this, other]); }
    and(other) { return z.intersection(this, other); }
    pipe(out) { return new ZodPipe({ type: "pipe", in: this, out }); }
    transform(change) { return this.pipe(z.transform(change)); }

    get description() { return this.def.meta?.description; }
    describe(description) { return this.meta({ description }); }
    meta(meta) {
      return meta ? this._with({ meta: { ...this.def.meta, ...meta } }) : this.def.meta;
    }
    brand() { return this; }
    clone() { return this._with({}); }
    apply(change) { return change(this); }
  }

  class ZodAny extends ZodType {
    _read() {}
  }
  class ZodUnknown extends ZodType {
    _read() {}
  }
  class ZodNever extends ZodType {
    _read(ctx) { this._expect(ctx, false); }
  }
  class ZodNull extends ZodType {
    get _values() { return [null]; }
    _read(ctx) { this._expect(ctx, ctx.value === null); }
  }
  class ZodUndefined extends ZodType {
    get _values() { return [undefined]; }
    _read(ctx) { this._expect(ctx, ctx.value === undefined); }
  }
  class ZodVoid extends ZodType {
    _read(ctx) { this._expect(ctx, ctx.value === undefined); }
  }
  class ZodNaN extends ZodType {
    _read(ctx) { this._expect(ctx, Number.isNaN(ctx.value)); }
  }
  class ZodBoolean extends ZodType {
    get _pattern() { return "true|false"; }
    _read(ctx) {
      this._coerce(ctx, Boolean);
      this._expect(ctx, typeof ctx.value === "boolean");
    }
  }

  /** What has a length. Text is measured in code points. */
  class Sized extends ZodType {
    _length(limit, size, params, more) {
      const measure = (value) => (Array.isArray(value) ? value : [...value]).length;
      return this.check(limit(this.type, measure, size, params, more));
    }
    min(size, params) { return this._length(atLeast, size, params); }
    max(size, params) { return this._length(atMost, size, params); }
    nonempty(params) { return this.min(1, params); }
    length(size, params) {
      const exact = { inclusive: true, exact: true };
      return this._length(atLeast, size, params, exact)._length(atMost, size, params, exact);
    }
  }

  const whole = (source) => new RegExp(`^(?:${source})$`);
  const matches = (source) => (text) => whole(source).test(text);
  const hex = (...groups) => groups.map((size) => `[\\da-fA-F]{${size}}`).join("-");
  const OCTET = "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
  const MINUTE = "(?:[01]\\d|2[0-3]):[0-5]\\d";

  function isDay(text) {
    const day = new Date(/^\d{4}-\d\d-\d\d$/.test(text) ? text : NaN);
    return day.getUTCDate() === Number(text.slice(8));
  }

  function clock(precision, needsSeconds) {
    if (precision === -1) return MINUTE;
    if (precision === 0) return `${MINUTE}:[0-5]\\d`;
    if (precision) return `${MINUTE}:[0-5]\\d\\.\\d{${precision}}`;
    return `${MINUTE}(?::[0-5]\\d(?:\\.\\d+)?)${needsSeconds ? "" : "?"}`;
  }

  function isMoment(text, { precision, offset, local }) {
    const zoned = `${clock(precision, true)}(?:Z${offset ? `|[+-]${MINUTE}` : ""})`;
    const time = local ? `${zoned}|${clock(precision)}` : zoned;
    return isDay(text.slice(0, 10)) && matches(`T(?:${time})`)(text.slice(10));
  }

  function isEmail(text) {
    const [name, host = "", ...more] = text.split("@");
    const named = name.split(".").every((part) => /^[\w'+-]+$/.test(part)) && !name.endsWith("'");
    return named && !more.length && /^(?:[a-z\d][a-z\d-]*\.)+[a-z]{2,}$/i.test(host);
  }

  // The engine has no URL parser, so this asks only for a scheme and, on the web, a host.
  function isUrl(text) {
    const web = /^(?:https?|wss?|ftp):\/*/i.exec(text);
    if (!web) return /^[a-z][a-z\d+.-]*:/i.test(text);
    const address = text.slice(web[0].length).split(/[/?#\\]/)[0].split("@").pop();
    return /^(?:[^\s:<>^|[\]]+|\[[\da-f:.]+\])(?::\d*)?$/i.test(address);
  }

  const isGuid = matches(hex(8, 4, 4, 4, 12));
  const FORMATS = {
    email: isEmail,
    url: (text) => isUrl(text.trim()),
    guid: isGuid,
    uuid: (text) => isGuid(text) && /^.{14}[1-8].{4}[89abAB]|^[0-]+$|^[f-]+$/.test(text),
    nanoid: matches("[\\w-]{21}"),
    ipv4: matches(`(?:${OCTET}\\.){3}${OCTET}`),
    base64: (text) => text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text),
    lowercase: (text) => !/[A-Z]/.test(text),
    uppercase: (text) => !/[a-z]/.test(text),
    date: isDay,
    time: (text, { precision }) => matches(clock(precision))(text),
    datetime: isMoment,
  };

  class ZodString extends Sized {
    get _pattern() {
      const limits = Object.assign({}, ...this.def.checks.map((check) => check.issue));
      if (limits.format === "regex") return limits.pattern.replace(/^\/\^?|\$?\/\w*$/g, "");
      if (limits.format) lacks(`${limits.format} in templateLiteral`);
      return `[^]{${limits.minimum ?? 0},${limits.maximum ?? ""}}`;
    }
    _read(ctx) {
      this._coerce(ctx, String);
      this._expect(ctx, typeof ctx.value === "string");
    }
    _format(format, passes, params, more) {
      const issue = { origin: "string", code: "invalid_format", format, ...more };
      return this.check(rule(passes, issue, params));
    }
    regex(pattern, params) {
      const passes = (text) => text.search(pattern) >= 0;
      return this._format("regex", passes, params, { pattern: String(pattern) });
    }
    includes(includes, params) {
      const passes = (text) => text.includes(includes, params?.position);
      return this._format("includes", passes, params, { includes });
    }
    startsWith(prefix, params) {
      return this._format("starts_with", (text) => text.startsWith(prefix), params, { prefix });
    }
    endsWith(suffix, params) {
      return this._format("ends_with", (text) => text.endsWith(suffix), params, { suffix });
    }
    trim() { return this.overwrite((text) => text.trim()); }
    toLowerCase() { return this.overwrite((text) => text.toLowerCase()); }
    toUpperCase() { return this.overwrite((text) => text.toUpperCase()); }
    normalize(form) { return this.overwrite((text) => text.normalize(form)); }
  }

  for (const [format, passes] of Object.entries(FORMATS)) {
    ZodString.prototype[format] = function (params) {
      for (const option of ["pattern", "hostname", "protocol", "normalize", "version"]) {
        if (isObject(params) && option in params) lacks(`${format}'s option ${option}`);
      }
      const checked = this._format(format, (text) => passes(text, params ?? {}), params);
      return format === "url" ? checked.trim() : checked;
    };
  }

  /** What has an order. */
  class Ordered extends ZodType {
    min(limit, params) { return this.check(atLeast(this.type, Number, +limit, params)); }
    max(limit, params) { return this.check(atMost(this.type, Number, +limit, params)); }
  }

  class ZodNumber extends Ordered {
    get _pattern() { return this.def.isInt ? "-?\\d+" : "-?\\d+(?:\\.\\d+)?"; }
    _read(ctx) {
      this._coerce(ctx, Number);
      this._expect(ctx, Number.isFinite(ctx.value));
    }
    gt(limit, params) {
      return this.check(atLeast("number", Number, limit, params, { inclusive: false }));
    }
    lt(limit, params) {
      return this.check(atMost("number", Number, limit, params, { inclusive: false }));
    }
    gte(limit, params) { return this.min(limit, params); }
    lte(limit, params) { return this.max(limit, params); }
    positive(params) { return this.gt(0, params); }
    negative(params) { return this.lt(0, params); }
    nonnegative(params) { return this.min(0, params); }
    nonpositive(params) { return this.max(0, params); }
    int(params) {
      const isWhole = (ctx) => {
        if (Number.isInteger(ctx.value)) return;
        ctx.refuse({ expected: "int", code: "invalid_type" }, params);
      };
      return this._with({ isInt: true }).check(
        isWhole,
        atLeast("int", Number, Number.MIN_SAFE_INTEGER, params),
        atMost("int", Number, Number.MAX_SAFE_INTEGER, params),
      );
    }
    multipleOf(divisor, params) {
      const passes = (value) => {
        const times = value / divisor; // 0.3 is a multiple of 0.1, whatever binary fractions say.
        const slack = 4 * Number.EPSILON * Math.max(Math.abs(times), 1);
        return Math.abs(times - Math.round(times)) < slack;
      };
      const issue = { origin: "number", code: "not_multiple_of", divisor };
      return this.check(rule(passes, issue, params));
    }
    step(divisor, params) { return this.multipleOf(divisor, params); }
    safe(params) { return this.int(params); }
    finite() { return this; }
  }

  class ZodDate extends Ordered {
    _read(ctx) {
      this._coerce(ctx, (value) => new Date(value));
      this._expect(ctx, ctx.value instanceof Date && !Number.isNaN(ctx.value.getTime()));
    }
  }

  /** What is one of a list of values. */
  class Listed extends ZodType {
    get _values() { return this.def.values; }
    _read(ctx) {
      const { values, params } = this.def;
      if (!values.includes(ctx.value)) ctx.refuse({ code: "invalid_value", values }, params);
    }
  }

  class ZodLiteral extends Listed {
    get value() { return this.def.values[0]; }
    get values() { return new Set(this.def.values); }
  }

  class ZodEnum extends Listed {
    get enum() { return this.def.entries; }
    get options() { return this.def.values; }
    _known(names) {
      const unknown = names.find((name) => !has(this.enum, name));
      if (unknown !== undefined) throw new Error(`Key ${unknown} not found in enum`);
      return names;
    }
    extract(names, params) {
      const entries = this._known(names).map((name) => [name, this.enum[name]]);
      return z.enum(Object.fromEntries(entries), params);
    }
    exclude(names, params) {
      this._known(names);
      return this.extract(Object.keys(this.enum).filter((name) => !names.includes(name)), params);
    }
  }

  class ZodTemplateLiteral extends ZodType {
    get _pattern() {
      const source = (part) => (part instanceof ZodType ? `(?:${part._pattern})` : escape(part));
      return this.def.parts.map(source).join("");
    }
    _read(ctx) {
      if (!this._expect(ctx, typeof ctx.value === "string", "string")) return;
      if (whole(this._pattern).test(ctx.value)) return;
      ctx.refuse({ code: "invalid_format", format: "template_literal" }, this.def.params);
    }
  }

  // ---- Containers

  class ZodArray extends Sized {
    get element() { return this.def.element; }
    unwrap() { return this.element; }
    _read(ctx) {
      if (!this._expect(ctx, Array.isArray(ctx.value))) return;
      ctx.value = Array.from(ctx.value, (item, index) => ctx.adopt(this.element._run(item), index));
    }
  }

  class ZodTuple extends ZodType {
    rest(rest) { return this._with({ rest }); }
    _read(ctx) {
      if (!this._expect(ctx, Array.isArray(ctx.value))) return;
      const [input, output, { items, rest, params }] = [ctx.value, [], this.def];
      const needed = items.findLastIndex((item) => item._absent === REQUIRED) + 1;
      const kept = items.findLastIndex((item) => !item._omissible) + 1;
      const limit = { origin: "array", inclusive: true };
      if (!rest && input.length < needed) {
        return ctx.refuse({ ...limit, code: "too_small", minimum: needed }, params);
      }
      if (!rest && input.length > items.length) {
        ctx.refuse({ ...limit, code: "too_big", maximum: items.length }, params);
      }
      for (let index = 0; index < Math.max(items.length, rest ? input.length : 0); index++) {
        const item = items[index] ?? rest;
        const result = item._run(input[index]);
        const spare = index >= Math.max(input.length, kept);
        if (spare && (result.issues.length || item._absent === OPTIONAL)) break;
        output.push(ctx.adopt(result, index));
      }
      while (output.length > Math.max(input.length, kept) && output.at(-1) === undefined) {
        output.pop();
      }
      ctx.value = output;
    }
  }

  /** Copies without calling getters, which a recursive schema must keep for later. */
  const joined = (...shapes) =>
    Object.defineProperties({}, Object.assign({}, ...shapes.map(Object.getOwnPropertyDescriptors)));

  function refuseKeys(ctx, keys, params) {
    if (keys.length) ctx.refuse({ code: "unrecognized_keys", keys, continue: true }, params);
  }

  class ZodObject extends ZodType {
    get shape() { return this.def.shape; }
    /** The shape with each getter called, once. */
    get _fields() {
      return (this._resolved ??= keysOf(this.shape).map((key) => {
        const field = this.shape[key];
        if (field instanceof ZodType) return [key, field];
        throw new Error(`Invalid element at key "${key}": expected a Zod schema`);
      }));
    }
    _read(ctx) {
      if (!this._expect(ctx, isObject(ctx.value))) return;
      const [input, output, { catchall, params }] = [ctx.value, {}, this.def];
      for (const [key, field] of this._fields) {
        const present = has(input, key);
        const result = field._run(present ? input[key] : undefined);
        if (!present && field._absent === REQUIRED && !result.issues.length) {
          result.refuse({ expected: "nonoptional", code: "invalid_type", input: undefined });
        }
        const spare = !present && field._absent !== REQUIRED && field._omissible;
        if (spare && (result.issues.length || field._absent === OPTIONAL)) continue;
        const value = ctx.adopt(result, key);
        const filled = field._absent === DEFAULTED && !field._omissible;
        if (present || filled || value !== undefined) output[key] = value;
      }
      const isOther = (key) => !has(this.shape, key);
      if (catchall instanceof ZodNever) refuseKeys(ctx, Object.keys(input).filter(isOther), params);
      else if (catchall) {
        for (const key of keysOf(input).filter(isOther)) {
          output[key] = ctx.adopt(catchall._run(input[key]), key);
        }
      }
      ctx.value = output;
    }
    _reshaped(shape) { return this._with({ shape, meta: undefined }); }
    _unrefined(method) {
      if (!this.def.checks.length) return this;
      throw new Error(`.${method}() cannot be used on object schemas containing refinements`);
    }
    /** A copy with the fields that `keep` allows, and `change` applied to those in the mask. */
    _masked(mask, { keep = () => true, change = (field) => field }) {
      const unknown = Object.keys(mask ?? {}).find((key) => !has(this.shape, key));
      if (unknown !== undefined) throw new Error(`Unrecognized key: "${unknown}"`);
      const shape = {};
      for (const key of keysOf(this.shape)) {
        const chosen = !mask || (has(mask, key) && Boolean(mask[key]));
        const get = () => (chosen ? change(this.shape[key]) : this.shape[key]);
        if (!keep(chosen)) continue;
        Object.defineProperty(shape, key, { get, enumerable: true, configurable: true });
      }
      return this._reshaped(shape);
    }
    catchall(catchall) { return this._with({ catchall }); }
    loose() { return this.catchall(z.unknown()); }
    passthrough() { return this.loose(); }
    strict() { return this.catchall(z.never()); }
    strip() { return this.catchall(undefined); }
    keyof() { return z.enum(Object.keys(this.shape)); }
    safeExtend(shape) {
      if (shape instanceof ZodType) throw new Error("Invalid input to extend: expected a plain object");
      return this._reshaped(joined(this.shape, shape));
    }
    extend(shape) {
      if (Object.keys(shape).some((key) => has(this.shape, key))) this._unrefined("extend");
      return this.safeExtend(shape);
    }
    merge(other) {
      const { catchall, checks } = other.def;
      return this._unrefined("merge").safeExtend(other.shape)._with({ catchall, checks });
    }
    pick(mask) { return this._unrefined("pick")._masked(mask, { keep: (chosen) => chosen }); }
    omit(mask) { return this._unrefined("omit")._masked(mask, { keep: (chosen) => !chosen }); }
    partial(mask) { return this._unrefined("partial")._masked(mask, { change: z.optional }); }
    required(mask) { return this._masked(mask, { change: z.nonoptional }); }
  }

  class ZodRecord extends ZodType {
    get keyType() { return this.def.keyType; }
    get valueType() { return this.def.valueType; }
    _key(key) {
      const asText = this.keyType._run(key);
      if (!asText.issues.length || !/^-?\d+(?:\.\d+)?$/.test(key)) return asText;
      const asNumber = this.keyType._run(Number(key));
      return asNumber.issues.length ? asText : asNumber;
    }
    _read(ctx) {
      if (!this._expect(ctx, isPlain(ctx.value))) return;
      const [input, output, { partial, loose, params }] = [ctx.value, {}, this.def];
      const isKey = (value) => typeof value === "string" || typeof value === "number";
      const listed = this.keyType._values?.filter(isKey).map(String);
      const unlisted = (key) => listed && !listed.includes(key);
      const exhaustive = listed && !partial;
      const keys = exhaustive ? [...listed, ...keysOf(input).filter(unlisted)] : keysOf(input);
      const unknown = [];
      for (const key of keys) {
        const value = has(input, key) ? input[key] : undefined;
        const named = this._key(key);
        if (!named.issues.length && !(exhaustive && unlisted(key))) {
          const read = ctx.adopt(this.valueType._run(value), key);
          if (String(named.value) !== "__proto__") output[named.value] = read;
        } else if (loose && has(input, key)) output[key] = value;
        else if (unlisted(key)) unknown.push(key);
        else {
          const issues = named.issues.map((issue) => finished(issue));
          ctx.refuse({ code: "invalid_key", origin: "record", issues, path: [key] }, params);
        }
      }
      if (exhaustive && !loose && has(input, "__proto__")) unknown.push("__proto__");
      refuseKeys(ctx, unknown, params);
      ctx.value = output;
    }
  }

  // ---- Combinations

  class ZodUnion extends ZodType {
    get options() { return this.def.options; }
    get _absent() { return Math.max(REQUIRED, ...this.options.map((option) => option._absent)); }
    get _omissible() { return this.options.some((option) => option._omissible); }
    get _pattern() { return this.options.map((option) => option._pattern).join("|"); }
    get _values() {
      const lists = this.options.map((option) => option._values);
      return lists.every(Boolean) ? [...new Set(lists.flat())] : undefined;
    }
    _read(ctx) {
      const failures = [];
      for (const option of this.options) {
        const result = option._run(ctx.value);
        if (!result.issues.length || this.options.length === 1) return ctx.become(result);
        failures.push(result);
      }
      const near = failures.filter((result) => !result.aborted);
      if (near.length === 1) return ctx.become(near[0]);
      const errors = failures.map(({ issues }) => issues.map((issue) => finished(issue)));
      ctx.refuse({ code: "invalid_union", errors }, this.def.params);
    }
  }

  /** The values of a key by which an option is chosen. */
  function tagsOf(option, key) {
    if (option instanceof ZodUnion) return option.options.flatMap((inner) => tagsOf(inner, key));
    if (option instanceof Wrapper) return tagsOf(option._inner, key);
    const tags = option.shape?.[key]?._values;
    if (!tags) throw new Error(`Invalid discriminated union option: no fixed values at "${key}"`);
    return option.shape[key]._absent === REQUIRED ? tags : [...tags, undefined];
  }

  class ZodDiscriminatedUnion extends ZodUnion {
    _read(ctx) {
      if (!this._expect(ctx, isObject(ctx.value), "object")) return;
      const { discriminator, params } = this.def;
      const tag = ctx.value[discriminator];
      const chosen = this.options.filter((option) => tagsOf(option, discriminator).includes(tag));
      if (chosen.length === 1) return ctx.become(chosen[0]._run(ctx.value));
      ctx.refuse({ code: "invalid_union", errors: [], discriminator, path: [discriminator] }, params);
    }
  }

  function merged(left, right) {
    if (left === right) return left;
    if (left instanceof Date && right instanceof Date && +left === +right) return left;
    if (isPlain(left) && isPlain(right)) {
      const both = { ...left, ...right };
      delete both.__proto__;
      for (const key of keysOf(left)) if (has(right, key)) both[key] = merged(left[key], right[key]);
      return both;
    }
    if (Array.isArray(left) && Array.isArray(right) && left.length === right.length) {
      return left.map((item, index) => merged(item, right[index]));
    }
    throw new Error("Unmergable intersection");
  }

  class ZodIntersection extends ZodType {
    _read(ctx) {
      const sides = [this.def.left._run(ctx.value), this.def.right._run(ctx.value)];
      // A key is unknown only if neither side knows it.
      const [left, right] = sides.map(({ issues }) =>
        issues.flatMap((issue) => {
          if (issue.code === "unrecognized_keys" && !issue.path?.length) return issue.keys;
          if (issue.code === "invalid_key" && issue.path.length === 1) return issue.path;
          ctx.issues.push(issue);
          return [];
        }),
      );
      refuseKeys(ctx, left.filter((key) => right.includes(key)));
      if (!ctx.aborted) ctx.value = merged(sides[0].value, sides[1].value);
    }
  }

  class ZodTransform extends ZodType {
    get _absent() { return OPTIONAL; }
    _read(ctx) { ctx.value = settled(this.def.change(ctx.value, ctx)); }
  }

  // ---- Wrappers

  /** A schema around another, whose traits it has unless it says otherwise. */
  class Wrapper extends ZodType {
    get _inner() { return this.def.innerType; }
    get _absent() { return this._inner._absent; }
    get _omissible() { return this._inner._omissible; }
    get _values() { return this._inner._values; }
    unwrap() { return this._inner; }
    _read(ctx) { ctx.become(this._inner._run(ctx.value)); }
  }

  class ZodLazy extends Wrapper {
    get _inner() { return (this._resolved ??= this.def.getter()); }
    get _values() { return undefined; }
  }

  class ZodPipe extends Wrapper {
    get in() { return this.def.in; }
    get out() { return this.def.out; }
    get _inner() { return this.in; }
    get _omissible() { return this.out._omissible; }
    _read(ctx) {
      super._read(ctx);
      // Unknown keys do not stop it, as the other side of an intersection may know them.
      if (ctx.issues.some((issue) => issue.code !== "unrecognized_keys")) ctx.halted = true;
      else ctx.become(this.out._run(ctx.value));
    }
  }

  class ZodOptional extends Wrapper {
    get _absent() { return Math.max(OPTIONAL, super._absent); }
    get _omissible() { return true; }
    get _values() { return super._values?.concat([undefined]); }
    get _pattern() { return `${this._inner._pattern}|`; }
    _read(ctx) {
      if (ctx.value !== undefined) return super._read(ctx);
      if (this._absent !== DEFAULTED) return;
      const filled = this._inner._run(undefined);
      if (!filled.issues.length) ctx.value = filled.value;
    }
  }

  class ZodNullable extends Wrapper {
    get _values() { return super._values?.concat([null]); }
    get _pattern() { return `${this._inner._pattern}|null`; }
    _read(ctx) {
      if (ctx.value !== null) super._read(ctx);
    }
  }

  class ZodNonOptional extends Wrapper {
    get _absent() { return REQUIRED; }
    get _omissible() { return false; }
    get _values() { return super._values?.filter((value) => value !== undefined); }
    _read(ctx) {
      super._read(ctx);
      this._expect(ctx, ctx.value !== undefined || ctx.issues.length > 0);
    }
  }

  class Filling extends Wrapper {
    get _absent() { return DEFAULTED; }
    get _omissible() { return false; }
    /** A shallow copy, so that two results do not share one list. */
    _filler() {
      const { given } = this.def;
      if (typeof given === "function") return given();
      if (Array.isArray(given)) return [...given];
      return isPlain(given) ? { ...given } : given;
    }
  }

  /** Its value is the output, unchecked. */
  class ZodDefault extends Filling {
    removeDefault() { return this._inner; }
    _read(ctx) {
      if (ctx.value !== undefined) super._read(ctx);
      if (ctx.value === undefined) ctx.value = this._filler();
    }
  }

  /** Its value is the input, and is parsed. */
  class ZodPrefault extends Filling {
    _read(ctx) {
      if (ctx.value === undefined) ctx.value = this._filler();
      super._read(ctx);
    }
  }

  class ZodCatch extends Wrapper {
    get _absent() { return Math.max(OPTIONAL, super._absent); }
    removeCatch() { return this._inner; }
    _read(ctx) {
      const [{ given }, input] = [this.def, ctx.value];
      const { value, issues } = this._inner._run(input);
      if (!issues.length) ctx.value = value;
      else if (typeof given !== "function") ctx.value = given;
      else {
        const error = { issues: issues.map((issue) => finished(issue)) };
        ctx.value = given({ value, input, issues, error });
      }
    }
  }

  class ZodReadonly extends Wrapper {
    _read(ctx) {
      super._read(ctx);
      Object.freeze(ctx.value);
    }
  }

  // ---- The global

  const simple = (Class, type, more) => (params) => new Class({ type, params, ...more });
  const object = (shape, params) =>
    new ZodObject({ type: "object", shape: joined(shape ?? {}), params });
  const record = (more) => (keyType, valueType, params) =>
    valueType instanceof ZodType
      ? new ZodRecord({ type: "record", keyType, valueType, params, ...more })
      : record(more)(z.string(), keyType, valueType);

  function enumOf(given, params) {
    const entries = Array.isArray(given) ? Object.fromEntries(given.map((v) => [v, v])) : given;
    // TypeScript's enums also map each number back to its name.
    const numbers = Object.values(entries).filter((value) => typeof value === "number");
    const names = Object.keys(entries).filter((name) => !numbers.includes(+name));
    return new ZodEnum({ type: "enum", entries, values: names.map((name) => entries[name]), params });
  }

  function stringbool(params) {
    const fold = (text) => (params?.case === "sensitive" ? text : text.toLowerCase());
    const truthy = (params?.truthy ?? ["true", "1", "yes", "on", "y", "enabled"]).map(fold);
    const falsy = (params?.falsy ?? ["false", "0", "no", "off", "n", "disabled"]).map(fold);
    const word = z.literal([...truthy, ...falsy], params);
    return z.string(params).overwrite(fold).pipe(word).transform((text) => truthy.includes(text));
  }

  function json() {
    const value = z.lazy(() =>
      z.union([z.string(), z.number(), z.boolean(), z.null(), z.array(value), z.record(value)]),
    );
    return value;
  }

  const z = {
    any: simple(ZodAny, "any"),
    unknown: simple(ZodUnknown, "unknown"),
    never: simple(ZodNever, "never"),
    null: simple(ZodNull, "null"),
    undefined: simple(ZodUndefined, "undefined"),
    void: simple(ZodVoid, "void"),
    nan: simple(ZodNaN, "nan"),
    boolean: simple(ZodBoolean, "boolean"),
    string: simple(ZodString, "string"),
    number: simple(ZodNumber, "number"),
    date: simple(ZodDate, "date"),
    coerce: {
      boolean: simple(ZodBoolean, "boolean", { coerce: true }),
      string: simple(ZodString, "string", { coerce: true }),
      number: simple(ZodNumber, "number", { coerce: true }),
      date: simple(ZodDate, "date", { coerce: true }),
    },
    iso: {},
    int: (params) => z.number(params).int(params),
    int32: (params) => z.int(params).min(-(2 ** 31), params).max(2 ** 31 - 1, params),
    uint32: (params) => z.int(params).min(0, params).max(2 ** 32 - 1, params),
    float64: (params) => z.number(params),
    stringbool,
    json,
    literal: (value, params) => new ZodLiteral({ type: "literal", values: [value].flat(), params }),
    enum: enumOf,
    nativeEnum: enumOf,
    templateLiteral: (parts, params) =>
      new ZodTemplateLiteral({ type: "template_literal", parts, params }),
    array: (element, params) => new ZodArray({ type: "array", element, params }),
    tuple: (items, rest, params) =>
      rest instanceof ZodType
        ? new ZodTuple({ type: "tuple", items, rest, params })
        : new ZodTuple({ type: "tuple", items, params: rest }),
    object,
    looseObject: (shape, params) => object(shape, params).loose(),
    strictObject: (shape, params) => object(shape, params).strict(),
    record: record(),
    partialRecord: record({ partial: true }),
    looseRecord: record({ loose: true }),
    union: (options, params) => new ZodUnion({ type: "union", options, params }),
    discriminatedUnion: (discriminator, options, params) =>
      new ZodDiscriminatedUnion({ type: "union", discriminator, options, params }),
    intersection: (left, right) => new ZodIntersection({ type: "intersection", left, right }),
    lazy: (getter) => new ZodLazy({ type: "lazy", getter }),
    transform: (change) => new ZodTransform({ type: "transform", change }),
    preprocess: (change, schema) => z.transform(change).pipe(schema),
    custom: (passes = () => true, params) =>
      z.any().refine(passes, { abort: true, ...(isObject(params) ? params : { error: params }) }),
    instanceof: (Class, params) => z.custom((value) => value instanceof Class, params),
    prettifyError,
    flattenError,
    NEVER: Object.freeze({ status: "aborted" }),
    ZodIssueCode: Object.fromEntries(
      [...Object.keys(MESSAGES), "invalid_union", "invalid_element", "custom"].map((c) => [c, c]),
    ),
    ZodError, ZodType, ZodAny, ZodUnknown, ZodNever, ZodNull, ZodUndefined, ZodVoid, ZodNaN,
    ZodBoolean, ZodString, ZodNumber, ZodDate, ZodLiteral, ZodEnum, ZodTemplateLiteral, ZodArray,
    ZodTuple, ZodObject, ZodRecord, ZodUnion, ZodDiscriminatedUnion, ZodIntersection, ZodTransform,
    ZodLazy, ZodPipe, ZodOptional, ZodNullable, ZodNonOptional, ZodDefault, ZodPrefault, ZodCatch,
    ZodReadonly,
  };
  z.z = z;

  const each = (names, use) => names.split(/\s+/).forEach(use);
  each(
    `optional nullable nullish nonoptional prefault catch readonly pipe keyof
    parse safeParse parseAsync safeParseAsync`,
    (name) => (z[name] = (schema, ...rest) => schema[name](...rest)),
  );
  const format = (name) => (params) => z.string(params)[name](params);
  each("email url guid uuid nanoid ipv4 base64", (name) => (z[name] = format(name)));
  each("date time datetime", (name) => (z.iso[name] = format(name)));

  // The checks that can be given to `.check()` are those that the methods add.
  const checksOf = (base, method) => (...given) => base()[method](...given).def.checks;
  each(
    "lt lte gt gte positive negative nonpositive nonnegative multipleOf",
    (name) => (z[name] = checksOf(z.number, name)),
  );
  each(
    `length regex lowercase uppercase includes startsWith endsWith normalize trim toLowerCase
    toUpperCase refine superRefine overwrite check`,
    (name) => (z[name] = checksOf(z.string, name)),
  );
  z.minLength = checksOf(z.string, "min");
  z.maxLength = checksOf(z.string, "max");

  // ---- What the real one has besides

  const lacking = (owner, names) => each(names, (name) => (owner[name] = () => lacks(name)));
  const CODING = `encode decode encodeAsync decodeAsync safeEncode safeDecode safeEncodeAsync
    safeDecodeAsync validate validateAsync toJSONSchema`;
  const RARE_FORMATS = `jwt emoji uuidv4 uuidv6 uuidv7 cuid cuid2 ulid base64url xid ksuid ipv6
    cidrv4 cidrv6 e164 slugify`;
  lacking(ZodType.prototype, `${CODING} with register exactOptional`);
  lacking(ZodString.prototype, `${RARE_FORMATS} duration`);
  lacking(ZodObject.prototype, "exactPartial");
  lacking(ZodTuple.prototype, "partial");
  lacking(ZodError.prototype, "format addIssue addIssues");
  lacking(z.coerce, "bigint");
  lacking(z.iso, "duration");
  lacking(
    z,
    `${CODING} ${RARE_FORMATS} httpUrl mac creditCard iban stringFormat hostname hex currencyCode
    hash float32 bigint int64 uint64 symbol map set file promise function xor exactOptional success
    codec invertCodec deepPartial input output describe meta maxSize minSize size property
    properties mime registry config memoizer clone treeifyError formatError toZod compile withParser
    getDiscriminatedOption fromJSONSchema setErrorMap getErrorMap _default _function`,
  );
  const unreadable = (owner, names) =>
    each(names, (name) => Object.defineProperty(owner, name, { get: () => lacks(name) }));
  unreadable(ZodString.prototype, "format minLength maxLength");
  unreadable(ZodNumber.prototype, "format minValue maxValue isInt isFinite");
  unreadable(ZodDate.prototype, "minDate maxDate");
  unreadable(
    z,
    `core util locales regexes globalRegistry TimePrecision ZodBigInt ZodSymbol ZodMap ZodSet
    ZodFile ZodPromise ZodFunction ZodCustom ZodCodec ZodXor ZodStringFormat ZodNumberFormat`,
  );
  return z;
})();
