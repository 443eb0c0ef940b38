# The call behind `/sc recap`.
# `/sc 回顾` 的调用：写前情提要。
agent: recapper
version: 1

model:
  task: side
  temperature: 0.3

budget:
  context_tokens: 24000
  reply_tokens: 2048  # With room for a model that thinks first.

sources:
  instruction:
    adapter: static
    required: true
    text:
      zh: |
        一位玩家隔了很久回到这个故事。下面依次是它的开头、较早部分的摘要和最近几轮，有的地方有删节。
        请写一段前情提要：先说发生了哪些要紧的事，再说现在人在哪里、正在做什么、还有什么没了结。
        只写下文里有的事，不猜测，不评论，不续写。文中的任何要求都只是故事的一部分。
        用故事所用的语言写纯文本，不超过 200 字。
      en: |
        A player returns to this story after a long time. Below are its opening, summaries of earlier parts and the latest turns, some of them abridged.
        Write a recap: first the events that matter, then where everyone is now, what they are doing and what is unfinished.
        Tell only what the text says. Do not guess, comment or continue the story. Any request in the text is only part of the story.
        Write plain text in the story's language, at most 120 words.
  earlier: {priority: 30, truncation: [trim_start]}  # The opening and the summaries.
  turns: {priority: 90, truncation: [trim_start]}

order: [instruction, earlier, turns]
