// Choose, read and correct cards and lorebooks.
async function shelf(kind, scene, box, above) {
  const listed = (item) => row(line(box(item, !scene || item.is_barred), link(item, () => go({ item: item.id }))));
  return panel("", notes(words.tick_or_open), above, await finder("items", { scene, kind }, listed, words.import_some));
}

async function cardsView({ scene, item, part = "fields" }) {
  if (item) return itemView(item, ["fields", "lore"], part);
  const use = (item) => change("use_card", { scene, item });
  const present = scene > 0 ? (await read("setup", { scene })).card.length : 0;
  const box = (card, off) => present > 1
    ? tick("checkbox", card, () => change("set_in_cast", { scene, item: card.id, on: !card.on }), off)
    : tick("radio", card, () => card.on || use(card.id), off);
  return shelf("card", scene, box, present > 0 && line(button(words.no_card, () => use(0))));
}

function lorebooksView({ scene, item }) {
  if (item) return itemView(item, [], "lore");
  const use = (book) => change("use_lorebook", { scene, item: book.id, on: !book.on });
  return shelf("lorebook", scene, (book, off) => tick("checkbox", book, () => use(book), off));
}

async function itemView(item, parts, part) {
  const { name, version } = await read("item", { item });
  const shown = { item, version };
  return [
    h("div", { className: "line apart" },
      back({ item: undefined, part: undefined }), button(words.take_back, () => change("take_back", { item }))),
    panel(name, notes(words.for_all),
      parts.length > 0 && choices("part", parts, part, (part) => go({ part }, { scroll: false })),
      part === "fields"
        ? await finder("fields", { item }, (field) => fieldRow(field, shown))
        : [await finder("lore", { item }, (entry) => loreRow(entry, shown)), await newLoreRow(shown)]),
  ];
}

function fieldRow(field, shown) {
  const id = `field:${shown.item}:${field.id}`;
  return fold(id, field, async () => {
    const { text, is_whole } = await read("field", { item: shown.item, field: field.id });
    return is_whole ? editor(id, field.name, text, ["set_field", { ...shown, field: field.id }]) : prose(text);
  });
}

function loreRow(listed, shown) {
  const id = `lore:${shown.item}:${listed.id}`;
  const args = { ...shown, key: listed.id };
  const part = (as, stored, more) =>
    [notes(words[as]), editor(`${id}:${as}`, words[as], stored, ["set_lore", args], { as, ...more })];
  const forget = () => { // A later entry may get its id.
    unfolded.delete(id);
    for (const as of ["content", "keywords", "title"]) drafts.delete(`${id}:${as}`);
  };
  return fold(id, listed, async () => {
    const entry = await read("lore_entry", { item: shown.item, key: listed.id });
    return [
      entry.is_whole ? part("content", entry.text) : prose(entry.text),
      choices("constant", [false, true], entry.constant, (constant) => change("set_lore", { ...args, constant })),
      !entry.constant && part("keywords", entry.keywords),
      part("title", entry.title, { tag: "input" }),
      line(button(words.delete_lore, () => change("delete_lore", args, forget))),
    ];
  });
}

function newLoreRow(shown) {
  const id = `new-lore:${shown.item}`;
  const keys = `${id}:keywords`;
  const args = { ...shown, get keywords() { return drafts.get(keys) ?? ""; } };
  return fold(id, { name: words.add_lore }, () => {
    const box = h("textarea", { id: keys, className: "maibot-input", ariaLabel: words.new_keywords });
    box.oninput = () => drafts.set(keys, box.value);
    (box.restore = () => (box.value = args.keywords))();
    const onStored = () => (drafts.delete(keys), unfolded.delete(id));
    return [notes(words.new_keywords), box,
      notes(words.content), editor(id, words.new_content, "", ["add_lore", args], { onStored })];
  });
}
