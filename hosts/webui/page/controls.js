// The pieces that every view is made of.
const SEARCH_PAUSE_MS = 250;
const searches = new Map(); // By a list's id.
const unfolded = new Set();

const stack = (...children) => h("div", { className: "stack" }, children);
const line = (...children) => h("div", { className: "line" }, children);
const columns = (...children) => h("div", { className: "columns" }, children);
const notes = (...parts) => h("span", { className: "notes" }, parts.flat().filter(Boolean).join(" · "));
const prose = (text) => h("div", { className: "text" }, text);
const named = (item) => h("span", { className: "grow" }, item.name, notes(item.notes ?? []));
const panel = (title, ...children) =>
  h("section", { className: "maibot-card stack", ariaLabel: title || null }, title && h("h2", {}, title), children);
const button = (label, onclick, more) => h("button", { className: "maibot-button", onclick, ...more }, label);
const mainButton = (label, onclick) => button(label, onclick, { className: "maibot-button maibot-button-primary" });
const link = (item, onclick) => h("button", { className: "plain opens", onclick }, named(item));
const row = (...children) => h("div", { className: "row" }, children);
const back = (move) => h("button", { className: "plain", onclick: () => go(move) }, `‹ ${words.back}`);

const tabs = (names, chosen, pick) => h("div", { className: "tabs", role: "tablist" }, names.map((name) =>
  h("button", { className: "plain", role: "tab", ariaSelected: name === chosen, onclick: () => pick(name) },
    words[`tab_${name}`])));

const choices = (kind, values, chosen, pick) => h("div", { className: "choices" }, values.map((value) =>
  button(words[`${kind}_${value}`], () => pick(value), { ariaPressed: value === chosen })));

const tick = (role, item, onclick, disabled) => h("button", {
  id: `tick:${item.id}`, className: "plain tick", role, ariaLabel: item.name, ariaChecked: item.on, onclick, disabled,
});

const share = (item) => h("div", { className: "row share" },
  line(named(item), h("b", {}, item.value)),
  h("div", { className: "bar", style: `width:${100 * item.share}%` }));

// A row that opens in place, and stays open when the page is drawn again.
async function fold(id, item, content, before) {
  const body = stack();
  // A drawing that is under way replaces this row, so the tap goes to the row that stands after it.
  const toggle = () => nextDrawing(() => document.getElementById(opener.id)?.show(!unfolded.has(id)));
  const opener = Object.assign(link(item, toggle), { id: `fold:${id}`, show });
  async function show(open) {
    const children = h("div", {}, open && (await content())).children;
    if (body.isConnected) await handsOff();
    body.replaceChildren(...children);
    unfolded[open ? "add" : "delete"](id);
    opener.ariaExpanded = open;
    body.hidden = !open;
  }
  await show(unfolded.has(id)).catch((error) => (complain(error), show(false)));
  return row(line(before, opener), body);
}

// A text box that keeps what is typed until it is stored, and says so meanwhile.
function editor(id, label, stored, [name, args], { tag = "textarea", as = "text", always, onStored, ...more } = {}) {
  const box = h(tag, { id, className: "maibot-input", ariaLabel: label, value: stored, ...more });
  const original = box.value; // A box changes line ends.
  const discard = button(words.discard, () => (drafts.delete(id), box.restore()));
  const mark = h("span", { className: "unsaved grow" }, words.unsaved);
  const save = mainButton(words.save, () => {
    const text = box.value;
    change(name, { ...args, [as]: text }, () => {
      if (drafts.get(id) === text) drafts.delete(id);
      onStored?.();
    });
  });
  const buttons = line(save, discard, mark);
  box.restore = () => {
    const text = drafts.get(id) ?? original;
    if (box.value !== text) box.value = text;
    discard.hidden = mark.hidden = text === original;
    buttons.hidden = text === original && !always;
  };
  box.oninput = () => {
    box.value === original ? drafts.delete(id) : drafts.set(id, box.value);
    box.restore();
  };
  box.restore();
  return stack(box, buttons);
}

// A long list, which the plugin searches, sorts and cuts into pages.
async function finder(name, args, drawRow, empty = words.none) {
  const id = JSON.stringify([name, args]);
  if (!searches.has(id)) searches.set(id, { typed: "", search: { words: "", order: "", page: 1 } });
  const state = searches.get(id);
  const list = stack();
  const box = h("input", { id, type: "search", className: "maibot-input", placeholder: words.search });
  const order = h("select", { className: "maibot-select", ariaLabel: words.order });
  const tools = line(box, order);
  const reload = (wish) => nextDrawing(() => state.load(wish)); // On the list that stands by then.

  async function load(wish) {
    const search = { ...state.search, ...wish };
    const found = await read(name, { ...args, search });
    const rows = await Promise.all(found.rows.map((item) => drawRow(item)));
    const turn = (label, page) => button(label,
      () => reload({ page }).then(() => document.getElementById(id)?.scrollIntoView()),
      { disabled: page < 1 || page > found.pages });
    if (list.isConnected) await handsOff();
    state.search = search;
    tools.hidden = found.total < 6 && !state.typed && !search.words;
    order.hidden = found.orders.length < 2;
    order.replaceChildren(...found.orders.map((key) => new Option(words[`order_${key}`], key, false, key === found.order)));
    list.replaceChildren(...h("div", {},
      found.hints?.map((hint) => h("p", {}, hint)),
      rows.length ? h("div", {}, rows) : !found.hints?.length && notes(search.words ? words.not_found : empty),
      found.pages > 1 && h("div", { className: "line apart" },
        turn(words.previous, found.page - 1), notes(`${found.page} / ${found.pages}`), turn(words.next, found.page + 1)),
    ).children);
  }

  box.restore = () => {
    box.value = state.typed;
    state.load = load;
  };
  box.oninput = () => {
    state.typed = box.value;
    clearTimeout(state.timer);
    state.timer = setTimeout(() => reload({ words: state.typed, page: 1 }), SEARCH_PAUSE_MS);
  };
  order.onchange = () => reload({ order: order.value, page: 1 });
  await load({});
  box.value = state.typed;
  state.load ??= load;
  return stack(tools, list);
}
