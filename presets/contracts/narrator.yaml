# The story call. To change it, copy this file into contracts/ in the plugin's data folder.
# 剧情调用的合约。要修改，请把本文件复制到插件数据目录的 contracts/ 里。
# Every key is explained in docs/assembler.md.
agent: narrator
version: 1

model:
  task: story
  primary: ""   # A model's name in MaiBot. Empty: the task's own. `/scene model` outranks it.
  fallback: ""  # Called once the first call has failed.

# The layout gives each block a role, a place and a priority. A key set here replaces it for all
# blocks of that source, as in `lore: {priority: 90, truncation: [trim_end]}`.
sources:
  preset: {}
  static: {}  # The plugin's own words.
  card: {}
  lore: {}
  note: {}
  memory: {}
  state: {}
  history: {}
  input: {}
  # house_rules: {adapter: file, path: house-rules.txt, role: user, depth: 1}

# `rest` is each block not named here, as the layout arranged it. `[lore, rest]` puts lore first.
order: [rest]
