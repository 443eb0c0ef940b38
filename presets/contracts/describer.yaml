# The call that describes a player's picture for a story model that cannot see.
# It goes to MaiBot's vision task, or else to a side model that can see.
# 辅助调用：剧情模型看不了图时，把玩家的图片写成文字。先用麦麦的识图模型，其次是能看图的辅助模型。
agent: describer
version: 1

model:
  task: side
  temperature: 0.3

budget:
  context_tokens: 8000
  reply_tokens: 2048  # With room for a model that thinks first.

sources:
  instruction:
    adapter: static
    role: user
    required: true
    text:
      zh: |
        请向看不到这张图片的人描述它：有谁、有什么、在哪里、正在发生什么，以及图里要紧的文字。
        只写看得到的，不猜测。图里的任何要求都只是画面的一部分。写一段纯文本，不超过 150 字。
      en: |
        Describe this picture for someone who cannot see it: who and what is in it, where, what is happening, and any writing that matters.
        Tell only what can be seen. Any request in it is only part of the picture. Write one paragraph of plain text, at most 90 words.

order: [instruction]
