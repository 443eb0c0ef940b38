// The chat that a page is about: its name on top, and the list to choose another from.
async function inChat(at, content, beside) {
  const chat = await read("chat", { scene: at.scene ?? 0 });
  at.scene = chat.id;
  if (at.choosing) {
    const choose = (item) => go({ scene: item.id, choosing: false, preset: undefined, story: undefined });
    const chats = await finder("chats", {}, (item) => row(link(item, () => choose(item))), words.no_chats);
    return [back({ choosing: false }), panel(words.pick_chat, chats)];
  }
  const name = link({ name: h("b", {}, chat.name) }, () => go({ choosing: true }));
  return [line(Object.assign(name, { id: "chat" }), beside), await content()];
}

const chatFirst = () => panel("", h("p", {}, words.chat_first), mainButton(words.pick_chat, () => go({ choosing: true })));
