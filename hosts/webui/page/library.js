// The library page, and its first tab: set up a chat.
const openTab = (tab) => go({ tab, item: undefined, part: undefined, preset: undefined });

views.library = (at) => inChat(at, async () => {
  const all = { setup: setupView, preset: presetView, card: cardsView, lorebook: lorebooksView };
  const tab = at.tab ?? "setup";
  return [tabs(Object.keys(all), tab, openTab), await all[tab](at)];
}, importButton());

async function setupView({ scene }) {
  if (!scene) return chatFirst();
  const setup = await read("setup", { scene });
  const chosen = (tab, none) =>
    row(link({ name: setup[tab].join(" · ") || none, notes: [words[`tab_${tab}`]] }, () => openTab(tab)));
  return columns(
    stack(
      panel("", h("div", {}, chosen("preset"), chosen("card", words.no_card), chosen("lorebook", words.none)),
        notes(setup.is_on ? words.playing : words.ready)),
      panel(words.pov,
        choices("pov", ["off", "first", "second", "third"], setup.pov, (pov) => change("set_pov", { scene, pov })))),
    stack(
      panel(words.length, editor(`length:${scene}`, words.length, setup.length || "", ["set_length", { scene }],
        { tag: "input", inputMode: "numeric", placeholder: words.length_hint })),
      panel(words.note, editor(`note:${scene}`, words.note, setup.note, ["set_note", { scene }],
        { placeholder: words.note_hint }))));
}
