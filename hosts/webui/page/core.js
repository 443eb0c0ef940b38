// Calls, notices and drawing. All text is set as text nodes: nothing here may parse it as HTML.
const CALL_GAP_MS = 55; // The host stops a page that makes over 20 calls a second.
const MAX_CALL_BYTES = 65000;
const GLANCE_CHARS = 80, GLANCE_MS = 6000; // An answer this short leaves by itself.
const LONGEST_HOLD_MS = 8000;
const views = {}; // By the page's id in webui.json: from a place to its elements.
const drafts = new Map(); // What is typed and not stored, by the id of its box.
let words = { offline: "连不上麦麦 · MaiBot cannot be reached", close: "×", retry: "↻" };
let place = {}; // Where the reader is. It changes only together with what is drawn.

function h(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

function inTurn() {
  let last = Promise.resolve();
  return (job) => {
    const result = last.then(job);
    last = result.catch(() => {});
    return result;
  };
}
const nextCall = inTurn(); // The host refuses a third call in flight.
const nextDrawing = inTurn();

async function call(kind, name, args = {}) {
  const sent = { call: name, args: JSON.stringify(args) };
  if (new Blob([JSON.stringify(sent)]).size > MAX_CALL_BYTES) throw new Error(words.too_long);
  const result = await nextCall(() => {
    const gap = new Promise((resolve) => setTimeout(resolve, CALL_GAP_MS));
    nextCall(() => gap);
    return maibot[kind === "read" ? "query" : "action"](kind, sent);
  }).catch(() => ({ error: words.offline }));
  if (result.error) throw new Error(result.error);
  return result;
}
const read = (name, args) => call("read", name, args);

// A notice takes the place of the last one with its id. Empty text only removes that.
function notify(id, text, { isError = false, offer } = {}) {
  const last = document.getElementById(id);
  if (!text) return last?.remove();
  const close = () => notice.remove();
  const notice = h("div", { id, className: "notice line", role: isError ? "alert" : "status" },
    h("div", { className: "text grow" }, text),
    offer && h("button", { className: "plain", onclick: () => (close(), offer.run()) }, offer.name),
    h("button", { className: "plain", ariaLabel: words.close, onclick: close }, "✕"));
  last ? last.replaceWith(notice) : document.getElementById("notices").append(notice);
  return close;
}
const complain = (error, offer) => notify("error", error.message, { isError: true, offer });
addEventListener("unhandledrejection", ({ reason }) => complain(reason));

// A swap would swallow a tap that is half made, or a word that is half typed in pinyin.
const holds = new Set();
function holdFrom(start, endsAfterMs) {
  addEventListener(start, () => {
    const listening = new AbortController();
    const hold = new Promise((resolve) => {
      for (const [end, ms] of Object.entries(endsAfterMs)) {
        addEventListener(end, () => setTimeout(resolve, ms), { signal: listening.signal });
      }
      setTimeout(resolve, LONGEST_HOLD_MS);
    }).then(() => (listening.abort(), holds.delete(hold)));
    holds.add(hold);
  });
}
holdFrom("pointerdown", { click: 0, pointercancel: 0, pointerup: 400 }); // A phone's click comes late.
holdFrom("compositionstart", { compositionend: 0 });

async function handsOff() {
  while (holds.size) await Promise.all(holds);
}

// The page is built aside and swapped in whole, so its rows are always those of the chat it names.
const draw = (move) => nextDrawing(async () => {
  const next = { ...place, ...move };
  const children = h("div", {}, await views[maibot.page.id](next)).children;
  await handsOff();
  const focused = document.activeElement.id;
  place = next;
  document.getElementById("page").replaceChildren(...children);
  document.body.classList.remove("stale");
  for (const box of document.querySelectorAll("input, textarea")) box.restore?.();
  document.getElementById(focused)?.focus({ preventScroll: true });
});

// A question is about the page that asked it, and must not be answered on another.
const clearNotices = () => ["error", "answer", "question"].forEach((id) => notify(id, ""));

async function go(move, { scroll = true } = {}) {
  await draw(move);
  clearNotices();
  if (scroll) scrollTo(0, 0);
}

async function refresh() {
  try {
    await draw({});
  } catch (error) {
    document.body.classList.add("stale");
    complain(error, { name: words.retry, run: () => (notify("error", ""), refresh()) });
  }
}

// No control moves by itself: the page is drawn again from what is stored.
async function change(name, args, onStored) {
  clearNotices();
  try {
    const { answer, question } = await call("change", name, args);
    const run = () => change(name, { ...args, sure: true }, onStored);
    if (question) return notify("question", question, { offer: { name: words.sure, run } });
    onStored?.();
    const close = notify("answer", answer);
    if (close && answer.length < GLANCE_CHARS) setTimeout(close, GLANCE_MS);
  } catch (error) {
    complain(error);
  }
  await refresh();
}

maibot.ready.then(async function start() {
  document.body.className = "maibot-page";
  try {
    words = await read("words");
  } catch (error) {
    return complain(error, { name: words.retry, run: start });
  }
  await refresh();
});
