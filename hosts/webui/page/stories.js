// The stories page.
views.stories = (at) => inChat(at, async () => {
  const { scene } = at;
  if (!scene) return chatFirst();
  if (at.story) return at.turn ? turnView(at.turn) : storyView(at);
  const listed = (story) => row(link(story, () => go({ story: story.id, from: 0, turn: undefined })));
  return panel("", await finder("stories", { scene }, listed, words.no_stories));
});

async function storyView({ scene, story: id, from }) {
  const story = await read("story", { scene, story: id, turn: from });
  const passage = (turn) => h("article", { className: "stack passage" },
    h("div", { className: "line apart" }, notes(turn.name),
      turn.depth > 0 && h("button", { className: "plain notes", onclick: () => go({ turn }) }, `${words.why} ›`)),
    turn.move && h("div", { className: "move text" }, turn.move),
    prose(turn.reply));
  return [
    back({ story: undefined }),
    panel(story.name, notes(story.notes), h("div", {}, await Promise.all(storyAsides(scene, story))),
      storyPager(story), story.turns.map(passage), storyPager(story)),
  ];
}

// Folded rows above the text: what the narrator knows besides it.
const storyAsides = (scene, story) => [
  fold(`memories:${story.id}`, { name: words.memories }, () => story.is_current
    ? finder("memories", { scene }, (note) => memoryRow(scene, note), words.no_memories)
    : notes(words.memories_elsewhere)),
  secretsFold(`story:${story.id}`, story.secrets),
];

function memoryRow(scene, note) {
  const id = `memory:${note.first_id}`, args = { scene, note: note.id };
  return fold(id, note, () => [
    editor(id, note.name, note.text, ["edit_memory", args]),
    note.is_summary && rewriter(`hint:${id}`, args),
  ]);
}

function rewriter(id, args) {
  const hint = h("input", {
    id, className: "maibot-input grow", ariaLabel: words.rewrite_hint, placeholder: words.rewrite_hint,
    value: drafts.get(id) ?? "", oninput: () => drafts.set(id, hint.value),
  });
  const start = button(words.rewrite, async () => {
    start.disabled = true;
    notify("error", "");
    notify("answer", words.rewriting);
    try {
      let result = await call("change", "rewrite_memory", { ...args, hint: hint.value });
      while (result.is_busy) result = await read("rewritten", { note: args.note });
      drafts.delete(id);
      notify("answer", result.answer);
    } catch (error) {
      notify("answer", "");
      complain(error);
    }
    await refresh();
  });
  return line(hint, start);
}

function storyPager({ turns, last }) {
  const [first, end] = [turns[0].depth, turns.at(-1).depth];
  if (first === 0 && end === last) return null;
  const to = (label, from, disabled) => button(label, () => go({ from }), { disabled });
  const jump = h("input", {
    className: "maibot-input grow", inputMode: "numeric", ariaLabel: words.go_to, placeholder: words.go_to,
    onchange: () => go({ from: Math.min(parseInt(jump.value.normalize("NFKC")) || 0, last) }),
  });
  return h("div", { className: "line pager" },
    to(words.previous, first - 1, first === 0), jump, to(words.next, end + 1, end === last), to(words.latest, last, end === last));
}
