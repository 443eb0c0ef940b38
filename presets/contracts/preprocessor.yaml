# The side call that reads a player's words before the story call. Its text is the scene's template.
# 剧情调用之前的预处理调用，文字来自场景所选的模板。
agent: preprocessor
version: 1

model:
  task: side
  temperature: 0.5

budget:
  reply_tokens: 2048  # With room for a model that thinks first.

sources:
  instruction: {role: system, priority: 90}  # The template's system_prompt.
  request: {required: true}                  # Its user_prompt.

order: [instruction, request]
