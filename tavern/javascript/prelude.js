// What any of a card's code finds around it: a fixed clock, seeded chance, and a browser that does
// nothing. `host.shared` is for the files that are loaded after this one.
const RealDate = Date;
const MAX_TIMERS = 200;
const MAX_DEPTH = 100;
let now = 0;
let chance = 0;
let timers = new Map();
let timerCount = 0;

function random() {
  chance = (chance + 0x9e3779b9) | 0;
  let bits = Math.imul(chance ^ (chance >>> 16), 0x21f0aaad);
  bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
  return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
}

function FixedDate(...parts) {
  if (!new.target) return new RealDate(now).toString();
  return Reflect.construct(RealDate, parts.length ? parts : [now], new.target);
}
FixedDate.prototype = RealDate.prototype;
Object.assign(FixedDate, { now: () => now, parse: RealDate.parse, UTC: RealDate.UTC });

// Takes any call and has any member, so that code which also draws a page can do its other work.
const inert = new Proxy(function () {}.bind(), {
  get(target, key) {
    if (key === Symbol.toPrimitive) return () => "";
    if (key === Symbol.iterator) return function* () {};
    if (key === "length") return 0;
    return key === "then" || key === "toJSON" ? undefined : inert;
  },
  set: () => true,
  apply: () => inert,
  construct: () => inert,
});

function setTimeout(run, delay = 0, ...values) {
  timers.set(++timerCount, { run: () => run(...values), delay: Number(delay) || 0 });
  return timerCount;
}

Object.assign(globalThis, {
  Math: Object.create(Math, { random: { value: random, writable: true } }),
  Date: FixedDate,
  self: globalThis,
  window: globalThis,
  console: inert,
  toastr: inert,
  setTimeout,
  setInterval: setTimeout,
  clearTimeout: (id) => timers.delete(id),
  clearInterval: (id) => timers.delete(id),
  structuredClone: (value) => _.cloneDeep(value),
});

// Runs `work` and all that it starts, with no time passing. Gives an error's text, or undefined.
async function attempt(work) {
  let failure = [new Error("it waits for something that never happens")];
  (async () => work())().then(
    () => (failure = []),
    (error) => (failure = [error]),
  );
  await host.idle();
  for (let left = MAX_TIMERS; timers.size && left; left--) {
    const [id, timer] = [...timers].reduce((a, b) => (b[1].delay < a[1].delay ? b : a));
    timers.delete(id);
    (async () => timer.run())();
    await host.idle();
  }
  timers = new Map();
  return failure.length ? describe(failure[0]) : undefined;
}

// Passes on what QuickJS throws when memory runs out, for the engine to see.
function describe(error) {
  if (error === null || error instanceof InternalError) throw error;
  return String(error).slice(0, 160);
}

// The value as JSON would carry it. Throws if it holds itself, or is too deep for Python to read.
function checked(value) {
  const plain = JSON.parse(JSON.stringify(value));
  for (let level = [plain], depth = 0; level.length; depth++) {
    if (depth > MAX_DEPTH) throw new RangeError("a value is nested too deeply");
    level = level.flatMap((item) => (item && typeof item === "object" ? Object.values(item) : []));
  }
  return plain;
}

function setScene(seed, time) {
  now = Math.floor(time);
  chance = [...seed].reduce((sum, sign) => Math.imul(sum ^ sign.codePointAt(0), 16777619), 1);
}

host.shared = { attempt, checked, describe, inert, setScene };
