// Runs one call after another in one context, and lets nothing pass between them.
//
// Compiling lodash for a new context takes ten times as long as running it again. So the context
// stays, with its built-ins frozen, and each session gets new globals and runs its sources anew.
(() => {
  "use strict";
  const global = globalThis;
  const { ask, running, Object, Reflect, JSON, Promise, String, InternalError, Function } = global;
  const { defineProperty, getOwnPropertyDescriptor, getPrototypeOf } = Object;
  const { parse, stringify } = JSON;
  const AsyncFunction = (async () => {}).constructor;
  const functionKinds = [() => {}, async () => {}, function* () {}, async function* () {}];

  // What a player or the model wrote must never run, even if a card hands it to eval.
  for (const prototype of functionKinds.map(getPrototypeOf)) {
    const refuse = function () {
      throw new EvalError("text cannot be run as code");
    };
    refuse.prototype = prototype;
    defineProperty(refuse, "name", { value: prototype.constructor.name });
    defineProperty(prototype, "constructor", { value: refuse });
  }
  global.eval = global.Function = Function.prototype.constructor;
  // These wait, depend on the clock or the collector, or keep state that freezing does not reach.
  for (const name of "ask running Atomics performance WeakRef FinalizationRegistry".split(" ")) {
    delete global[name];
  }
  delete Error.prepareStackTrace;
  delete Error.stackTraceLimit;

  const sources = [];
  let sleepers = [];
  let outcome;
  let pristine;
  const services = {
    compile: (parameters, body) => new AsyncFunction(...parameters, body),
    ask: (topic, value) => parse(ask(stringify([topic, value]))),
    running: (key) => running(stringify(key)),
    idle: () => new Promise((resolve) => sleepers.push(resolve)),
  };

  // A frozen property would also forbid an heir to have its own, such as its own toString.
  function letHeirsOverride(prototype) {
    for (const key of Reflect.ownKeys(prototype)) {
      const { value, writable, configurable } = getOwnPropertyDescriptor(prototype, key);
      if (!writable || !configurable) continue;
      defineProperty(prototype, key, {
        get: () => value,
        set(value) {
          if (Object(this) !== this) return;
          const own = { value, writable: true, enumerable: true, configurable: true };
          Reflect.defineProperty(this, key, own);
        },
      });
    }
  }

  function freeze() {
    pristine = Object.getOwnPropertyDescriptors(global);
    const names = Object.getOwnPropertyNames(global);
    const iterators = [[], "", new Map(), new Set()].map((value) => value[Symbol.iterator]());
    iterators.push("".matchAll(/a/g), [].values().drop(0), Iterator.from({ next() {} }));
    if (Iterator.concat) iterators.push(Iterator.concat());
    const unnamed = [...functionKinds, ...iterators].map(getPrototypeOf);
    const reached = new Set([...names.map((name) => global[name]), ...unnamed]);
    const errors = names.filter((name) => name.endsWith("Error")).map((name) => global[name]);
    const inherited = new Set([Object, Function, ...errors].map((kind) => kind.prototype));
    for (const object of reached) {
      if (Object(object) !== object || object === global) continue;
      const reach = () => {
        for (const key of Reflect.ownKeys(object)) {
          const { value, get, set } = getOwnPropertyDescriptor(object, key);
          reached.add(value).add(get).add(set);
        }
      };
      reach();
      if (inherited.has(object)) {
        letHeirsOverride(object);
        reach();
      }
      reached.add(getPrototypeOf(Object.freeze(object)));
    }
  }

  // False if a script has made that impossible.
  function reset() {
    sleepers = [];
    const removed = (key) => Object.hasOwn(pristine, key) || Reflect.deleteProperty(global, key);
    const restored = (key) => Reflect.defineProperty(global, key, pristine[key]);
    return (
      Object.isExtensible(global) &&
      Reflect.setPrototypeOf(global, Object.prototype) &&
      Reflect.ownKeys(global).every(removed) &&
      Reflect.ownKeys(pristine).every(restored)
    );
  }

  async function begin(line) {
    outcome = 'error "it waits for something that never happens"';
    try {
      const request = parse(line);
      const host = { ...services };
      for (const number of request.sources ?? []) sources[number].call(global, host);
      let result;
      for (const [name, argument] of request.calls) result = await global[name](argument);
      outcome = `result ${stringify(result) ?? "null"}`;
    } catch (error) {
      // With no memory left for an error, QuickJS throws null.
      const overrun = error === null || error instanceof InternalError;
      outcome = overrun ? "overrun" : `error ${stringify(String(error).slice(0, 200))}`;
    }
  }

  const actions = {
    freeze,
    reset,
    begin: (line) => void begin(line),
    learn: (source) => void sources.push(new Function("host", source)),
    wake: () => sleepers.splice(0).map((resolve) => resolve()).length > 0,
    // The binding cannot read a long string that was made by joining, until it is made anew.
    outcome: () => parse(stringify(outcome)),
  };
  return (action, argument) => actions[action](argument);
})();
