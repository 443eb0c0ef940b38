"""The files that are written from the code. To write them again: `./run test --rewrite`."""

import json

from maibot_scene.commands.command import GROUPS
from maibot_scene.commands.table import TOPICS
from maibot_scene.settings import Settings, describe

CONFIG_HEAD = """# 场景模式的设置。保存后立即生效。
# Scene mode's settings. They apply as soon as they are saved.
# 编码请选「UTF-8」。存成「带有 BOM 的 UTF-8」或「ANSI」，麦麦会停用本插件。
# Save as "UTF-8". With "UTF-8 with BOM" or "ANSI", MaiBot stops the plugin.
"""
SETTINGS_HEAD = """# Settings

Change them on the plugin's page in MaiBot's WebUI, or in `config.toml` in the plugin's folder. They
apply when saved. A wrong value falls back to its default, and the log and `/scene doctor` name it.
Broken TOML makes MaiBot unload the plugin until the file is mended. So does Notepad's "UTF-8 with
BOM" or "ANSI": save as plain "UTF-8". The console reads a `config.toml` in its data folder if there
is one.

This page is generated from `settings.py`.
"""
COMMANDS_HEAD = """# Commands

Start with `/scene` or `/sc`, in any letter case, with a full-width slash or spaces too. An argument
that names something takes its number in your last list, its identifier, its name or a unique part
of it. Each rank holds those below it: operator, keeper, player. Where a player may run a command
that shows a choice, changing that choice takes a higher rank.

This page is generated from `commands/table.py`.
"""


def _settings():
    for section, values in Settings().model_dump().items():
        yield (
            section,
            [(key, json.dumps(value, ensure_ascii=False)) for key, value in values.items()],
        )


def config_file():
    parts = [CONFIG_HEAD]
    for section, values in _settings():
        parts.append(f"[{section}]")
        for key, value in values:
            (label, hint), (english_label, english) = describe(key, "zh"), describe(key, "en")
            parts.append(f"# {label}：{hint}\n# {english_label}: {english}\n{key} = {value}\n")
    return "\n".join(parts)


def settings_page():
    parts = [SETTINGS_HEAD]
    for section, values in _settings():
        parts.append(f"## `[{section}]`\n\n| key | default | meaning |\n|---|---|---|")
        parts += [f"| `{k}` | `{v}` | {'. '.join(describe(k, 'en'))} |" for k, v in values]
        parts.append("")
    return "\n".join(parts)


def commands_page():
    parts = [COMMANDS_HEAD]
    for topic, commands in TOPICS.items():
        parts.append(f"## {topic.capitalize()}\n")
        if topic in GROUPS:
            parts.append(f"`{topic}` is also {', '.join(GROUPS[topic])}.\n")
        parts.append(
            "| command | also | short for all of it | rank | what it does |\n|---|---|---|---|---|"
        )
        for command in commands:
            arguments, summary = command.described("en")
            typed = f"{command.path} {arguments}".strip().replace("|", "\\|")
            cells = [f"`{typed}`", ", ".join(command.aliases), ", ".join(command.short)]
            parts.append(f"| {' | '.join(cells)} | {command.right.rank.name.lower()} | {summary} |")
        parts.append("")
    return "\n".join(parts)


GENERATED = {
    "config.toml": config_file,
    "docs/settings.md": settings_page,
    "docs/commands.md": commands_page,
}
