# The side call that drafts a card for `/scene card new`. Keep the five tags: they are read.
# 辅助调用：/sc 角色 新建 时起草角色卡。五个标签会被读取，请保留。
agent: drafter
version: 1

model:
  task: side

budget:
  context_tokens: 12000
  reply_tokens: 4096  # With room for a model that thinks first.

sources:
  instruction:
    adapter: static
    required: true
    text:
      zh: |
        按下面的想法写一张全年龄的角色扮演角色卡，用想法所用的语言。玩家写作 {{user}}。
        只写这五项，各用标签包住，里面是纯文本：
        <name>角色的名字</name>
        <description>身份、外貌、来历、想要什么、怎么说话，约 300 字，多写具体的细节</description>
        <personality>一两句性格，带一个缺点</personality>
        <scenario>一两句：在哪里，和玩家是什么关系</scenario>
        <greeting>故事的第一段，约 150 字。不替玩家说话或行动，结尾留给玩家接话</greeting>
      en: |
        Write an all-ages role-play character card from the idea below, in the idea's language. Call the player {{user}}.
        Write only these five parts, each in its tags, in plain text:
        <name>the character's name</name>
        <description>who they are, their looks, past, wishes and way of speaking, in about 180 words of concrete detail</description>
        <personality>a sentence or two, with one flaw</personality>
        <scenario>a sentence or two: where they are, and what they are to the player</scenario>
        <greeting>the story's first passage, about 90 words. Never speak or act for the player, and leave them something to answer</greeting>
  idea: {required: true}

order: [instruction, idea]
