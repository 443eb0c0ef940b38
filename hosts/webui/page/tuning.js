// Tune a preset: style, switches, texts, layout, and saving.
async function presetView(at) {
  const { scene } = at;
  if (at.part === "others") return otherPresets(scene);
  const preset = await read("preset", { scene, preset: at.preset });
  const here = { scene, preset: preset.id };
  const parts = [preset.has_styles && "style", "switch", scene && "keep"].filter(Boolean);
  const part = parts.includes(at.part) ? at.part : parts[0];
  const state = scene && (preset.is_active ? words.in_use : words.idle);
  return panel("",
    line(link({ name: preset.name, notes: [state, words.other_preset] }, () => go({ part: "others" })),
      scene > 0 && !preset.is_active && mainButton(words.use, () => change("use_preset", here))),
    choices("part", parts, part, (part) => go({ part }, { scroll: false })),
    part === "keep"
      ? keepView(preset, here)
      : await finder("entries", { ...here, kind: part }, (entry) => entryRow(entry, part, here)));
}

function entryRow(entry, kind, here) {
  const args = { ...here, key: entry.id };
  const id = `entry:${JSON.stringify(args)}`;
  const box = kind === "style"
    ? tick("radio", entry, () => change("use_preset", args), !here.scene)
    : tick("checkbox", entry, () => change("switch_entry", { ...args, on: !entry.on }), !here.scene);
  return fold(id, entry, async () => {
    const { text, is_whole, is_edited, is_borrowed } = await read("entry", args);
    if (!here.scene || !is_whole || is_borrowed) return prose(text);
    const reset = () => change("edit_entry", { ...args, text: null }, () => drafts.delete(id));
    return [editor(id, words.text, text, ["edit_entry", args]), is_edited && line(button(words.reset, reset))];
  }, box);
}

function keepView(preset, here) {
  const state = preset.saved_as && (preset.is_saved ? words.is_saved : words.changed_since);
  return [
    h("h2", {}, words.layout),
    choices("layout", ["scene", "tavern"], preset.layout, (layout) => change("set_layout", { ...here, layout })),
    notes(words[`about_${preset.layout}`]),
    preset.is_active && [
      h("h2", {}, words.save_as), notes(state || words.about_saving),
      editor(`save:${here.scene}`, words.save_as, preset.saved_as, ["save_preset", here],
        { tag: "input", always: true, placeholder: words.name_it }),
    ],
  ];
}

async function otherPresets(scene) {
  const imported = (item) => row(link({ ...item, notes: [item.on && words.in_use, ...item.notes] },
    () => go({ preset: item.id, part: undefined })));
  const use = (item) => change("use_saved", { scene, name: item.name }, () => (place.preset = undefined));
  const saved = (item) => row(line(tick("radio", item, () => use(item), !scene), named(item)));
  return [back({ part: undefined }), columns(
    panel(words.presets, await finder("items", { scene, kind: "preset" }, imported)),
    panel(words.saved_presets, await finder("saved_presets", { scene }, saved)))];
}
