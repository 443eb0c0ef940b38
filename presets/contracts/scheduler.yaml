# The side call that plans the character's day, while `/scene schedule` is on.
# 辅助调用：打开 /sc 日程 后，为角色安排一天。
agent: scheduler
version: 1

model:
  task: side

budget:
  context_tokens: 12000
  reply_tokens: 2048  # With room for a model that thinks first.

sources:
  instruction:
    adapter: static
    required: true
    text:
      zh: |
        为下面的角色安排所给日期的一天，从起床到入睡，六到八项。
        每项一行，写成“时间 地点 在做什么”，要合乎角色的身份和所在的世界，其中一项是今天才有的小事。
        只写这张表，纯文本，不超过 200 字。
      en: |
        Plan the given day for the character below, from waking to sleep, in six to eight items.
        Give each a line of time, place and activity that suits who they are and the world they live in. Make one of them a small thing that happens only today.
        Write only that list, in plain text, in at most 90 words.
  character: {priority: 80, truncation: [trim_end]}
  date: {required: true}

order: [instruction, character, date]
