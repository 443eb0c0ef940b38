// Runs the functions that templates.py makes of templates.
//
// Output is a list of pieces. A number stands for a piece of the author's prose, whose macros may
// run later. A string is what code printed, and stays text.
const global = globalThis;
const { _ } = global;
const { attempt, describe, setScene, variables } = host.shared;
const MAX_NESTING = 16;
const MAX_PRINTED = 500_000;
const output = {};
const loaded = new Map(); // The text that getwi gave, to its pieces.
const allProse = {}; // Of the entries that were loaded.
const failedEntries = new Map();
const entry = _.memoize((place) => host.ask("entry", place), JSON.stringify);
const chat = _.once(() => host.ask("chat"));

// What is printed may hold an entry that getwi loaded, whose prose must stay prose.
function piecesOf(text) {
  if (loaded.has(text)) return loaded.get(text);
  let pieces = [text];
  for (const [known, its] of _.sortBy([...loaded], ([known]) => -known.length)) {
    const inner = known.trim();
    if (!inner.includes("{{")) continue;
    const around = (piece) => piece.split(inner).flatMap((part, n) => (n ? [...its, part] : part));
    pieces = pieces.flatMap((piece) => (typeof piece === "string" ? around(piece) : piece));
  }
  return pieces.filter((piece) => piece !== "");
}

// Gives the pieces of each text that the code covers.
async function run({ key, code, place = 0 }, { data = {}, nesting = 0, share } = {}) {
  // A function that an earlier text declared writes into the text that calls it.
  const out = Object.assign(nesting ? {} : output, { texts: {}, place, size: 0 });
  const put = (pieces) => (out.texts[out.place] ??= []).push(...pieces);
  // Never back, so that a loop over several texts keeps its order.
  const reach = (place) => (out.place = Math.max(out.place, place));
  const count = (size) => {
    if ((out.size += size) > MAX_PRINTED) throw new RangeError("it prints too much");
  };
  const print = (...values) => {
    for (const text of values.filter((value) => value != null).map(String)) {
      count(text.length);
      put(piecesOf(text));
    }
  };
  const getwi = async (...given) => {
    try {
      return await load(given, nesting + 1);
    } finally {
      host.running(key);
    }
  };
  const locals = {
    __prose(place, number) {
      reach(place);
      count(1);
      put([number]);
    },
    __print(place, value) {
      reach(place);
      print(value);
    },
    __share: share,
    __data: { ...data, print, getwi, getWorldInfo: getwi },
  };
  Object.assign(global, { getwi, getWorldInfo: getwi }); // For `this.getwi`.
  host.running(key);
  const body = host.compile(Object.keys(locals), `with (__data) {${code}\n}`);
  await body.apply(global, Object.values(locals));
  return out.texts;
}

async function load(given, nesting) {
  const [book, title, data] =
    given.length < 2 || _.isPlainObject(given[1]) ? [null, ...given] : given;
  const name =
    title instanceof RegExp ? title.source.replace(/^\^|\$$|\\(?=\W)/g, "") : String(title);
  if (nesting > MAX_NESTING) throw new RangeError("entries load each other without end");
  const found = entry([book ? String(book) : null, name]);
  if (!found) return "";
  let pieces = [found.first + found.prose.length - 1]; // Its unconditional prose.
  try {
    if (found.stopped) failedEntries.set(name, null);
    else pieces = (await run(found, { data, nesting }))[0] ?? [];
  } catch (error) {
    failedEntries.set(name, describe(error));
  }
  const textOf = (piece) => (typeof piece === "string" ? piece : allProse[piece]);
  found.prose.forEach((text, n) => (allProse[found.first + n] = text));
  const text = pieces.map(textOf).join("");
  loaded.set(text, pieces);
  return text;
}

const linesOf = (role) =>
  chat()
    .filter(([its]) => !role || role === "any" || its === role)
    .map(([, text]) => text);

function getChatMessages(...given) {
  const [start, end] = given.filter((value) => typeof value === "number");
  const lines = linesOf(given.find((value) => typeof value === "string"));
  return end === undefined
    ? _.takeRight(lines, Math.abs(start ?? lines.length))
    : lines.slice(start, end);
}

function matchChatMessages(pattern, { start = -2, end, role, and } = {}) {
  const found = (text) => (one) =>
    typeof one === "string" ? text.includes(one) : text.search(one) >= 0;
  const lines = linesOf(role).slice(start, end ?? undefined);
  return lines.some((text) => [pattern].flat()[and ? "every" : "some"](found(text)));
}

const injected = new Map();
const fromChat = {
  lastUserMessage: () => linesOf("user").at(-1) ?? "",
  lastCharMessage: () => linesOf("assistant").at(-1) ?? "",
  lastMessageId: () => chat().length - 1,
  lastUserMessageId: () => chat().findLastIndex(([role]) => role === "user"),
  lastCharMessageId: () => chat().findLastIndex(([role]) => role === "assistant"),
};
for (const [name, get] of Object.entries(fromChat)) {
  const set = (value) => Object.defineProperty(global, name, { value, writable: true });
  Object.defineProperty(global, name, { get, set, configurable: true });
}
for (const name of "activewi activateWorldInfo evalTemplate execute getchar getpreset getqr".split(
  " ",
)) {
  global[name] = () => {
    throw new Error(`we lack ${name}`);
  };
}
Object.assign(global, {
  getChatMessage: (place, role) => linesOf(role).at(place) ?? "",
  getChatMessages,
  matchChatMessages,
  define(name, value, merge) {
    const old = _.get(global, name);
    if (merge && _.isObject(old))
      value = Array.isArray(old) ? old.concat(value) : _.merge(old, value);
    _.set(global, name, value);
  },
  injectPrompt: (key, text, order = 100) =>
    void injected.set(key, [...(injected.get(key) ?? []), { text, order }]),
  getPromptsInjected: (key) => _.map(_.sortBy(injected.get(key), "order"), "text").join("\n"),
  hasPromptsInjected: (key) => injected.has(key),
  parseJSON: JSON.parse,
  YAML: { stringify: (value) => host.ask("yaml", value) },
  runType: "generate",
  generateType: "normal",
  charLoreBook: "",
  userLoreBook: "",
  chatLoreBook: "",
  groupId: null,
  groups: [],
});

global.__render = async ({ units, stores, names, seed, now }) => {
  setScene(seed, now);
  variables.open(stores);
  Object.assign(global, { userName: names.user, charName: names.char, assistantName: names.char });
  const outcomes = [];
  for (const unit of units) {
    let texts;
    let readers = [];
    const share = (given) => (readers = given);
    const work = async () => {
      texts = await run(unit, { share });
      variables.keep();
    };
    const error = unit.stopped ? null : await attempt(work);
    for (const [name, read] of readers) {
      try {
        global[name] = read();
      } catch {} // It was not declared at the top of this text, or the text failed before that.
    }
    if (error !== undefined) variables.undo();
    outcomes.push(error === undefined ? { texts } : { error });
  }
  return { units: outcomes, failedEntries: [...failedEntries], stores: variables.written() };
};
