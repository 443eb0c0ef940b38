// Why a turn went as it did.
const secretsFold = (id, secrets) =>
  secrets.length > 0 && fold(`secrets:${id}`, { name: words.secrets }, () => secrets.map(prose));

async function turnsView(at) {
  if (at.turn) return turnView(at.turn);
  const chat = await read("chat");
  const scope = chat.id ? at.scope ?? "all" : "all";
  const listed = (turn) => row(link(turn, () => go({ turn })));
  return panel("",
    chat.id > 0 && choices("scope", ["all", "one"], scope, (scope) => go({ scope })),
    scope === "one" && h("b", {}, chat.name),
    await finder("turns", { scene: scope === "one" ? chat.id : 0 }, listed, words.no_turns));
}

async function turnView({ id: turn, name }) {
  const found = await read("turn", { turn });
  const message = (item) => fold(`message:${turn}:${item.id}`, item,
    async () => prose((await read("message", { turn, index: item.id })).text));
  return [
    back({ turn: undefined }),
    columns(
      stack(
        panel(name, notes(found.facts),
          found.input && h("div", { className: "move" }, found.input),
          h("div", {},
            await fold(`reply:${turn}`, { name: words.reply }, () => prose(found.reply.text)),
            await secretsFold(turn, found.secrets))),
        panel(words.cuts, await finder("blocks", { turn, kind: "lost" }, share, words.no_cuts)),
        panel(words.sources, h("div", {}, found.sources.map(share)))),
      stack(
        panel(words.blocks, await finder("blocks", { turn, kind: "sent" }, share)),
        panel(words.messages, await finder("messages", { turn }, message)))),
  ];
}
