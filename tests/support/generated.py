"""The files that are written from the code. To write them again: `./run test --rewrite`."""

import json

from maibot_scene.cli.install import OWNER_MAY_EDIT, mark_of
from maibot_scene.cli.shipped import SHIPPED
from maibot_scene.commands.command import GROUPS
from maibot_scene.commands.table import TOPICS
from maibot_scene.messages import Text
from maibot_scene.scene.actions.rights import Right
from maibot_scene.settings.sections import Settings, describe
from support import ROOT
from support.checkout import runtime_files
from support.pages import pages_html

SETTINGS_HEAD = """# Settings

Change them on the plugin's page in MaiBot's WebUI. They apply when saved. A setting that you never
changed follows the default of each new release; one that you changed holds.

They are kept in `config.toml` in the plugin's folder, where you may also write them, under their
section. After a wrong value the earlier one stays, and the log and `/scene doctor` say so. Broken
TOML makes MaiBot unload the plugin until the file is mended. The console reads a `config.toml` in
its data folder if there is one, and refuses a wrong value.

This page is generated from `settings/`.
"""
SHIPPED_HEAD = '''"""Each shipped version of a bundled file. Written by `./run test --rewrite`.

A copy that was installed by hand has no record of its own, and is told from an edited one by these.
"""

SHIPPED = {
'''
COMMANDS_HEAD = """# Commands

Start with `/scene` or `/sc`, in any letter case, with a full-width slash or spaces too. An argument
that names something takes its number in your last list, its identifier, its name or a unique part
of it. Words that a command cannot use are refused, with its usage. The rank is the lowest that may
send the command; changing what it shows may take a higher one: see [Rights](rights.md).

This page is generated from `commands/table.py`.
"""
RIGHTS_HEAD = """# Rights · 权限

Each rank holds those below it. Pages and the command line act as an operator.

| rank | who | 谁 |
|---|---|---|
| operator 管理员 | listed in `operators`, here or in MaiBot | 本插件或麦麦设置里的管理员 |
| keeper 主持人 | who started or took over, or plays alone | 开场、接手或自己玩的人 |
| player 玩家 | anyone else who may play | 其他能玩的人 |

While a group's scene is off, any member counts as its keeper; after `/sc admin on`, only the
group's admins do.
群里的场景关着时，谁都算主持人；`/sc 管理 开` 之后只有群主和群管理算。

That gives no power over a story that another kept: `rewrite`, `pin`, `unpin`, `overrule` and
`erase` stay with that story's keeper. `/sc edits on` opens the first three to the players.
别人主持过的故事，开场的人不能改也不能删。`/sc 允许修改 开` 让玩家也能修改、改变量、增删记忆。

For a week after a story was last played, `set_up` is only for its players and the group's admins.
故事停下后的一周内，只有玩过它的人和群管理能改设置、另起故事或读档。

This table is generated from `scene/actions/rights.py`.

| right | rank | allows | 可以 |
|---|---|---|---|
"""


def _settings():
    for section, values in Settings().model_dump().items():
        yield (
            section,
            [(key, json.dumps(value, ensure_ascii=False)) for key, value in values.items()],
        )


def default_history():
    """Every default that each setting has had, the present one last."""
    history = json.loads((ROOT / "tests/defaults.json").read_text("utf-8"))
    for section, values in Settings().model_dump(exclude={"plugin": {"defaults_seen"}}).items():
        for key, value in values.items():
            if (had := history.setdefault(f"{section}.{key}", []))[-1:] != [value]:
                had.append(value)
    rows = (f'  "{key}": {json.dumps(had, ensure_ascii=False)}' for key, had in history.items())
    return "{\n" + ",\n".join(rows) + "\n}\n"


def shipped_files():
    names = [name for name in runtime_files() if name.startswith(OWNER_MAY_EDIT)]
    marks = SHIPPED | {mark_of(name, (ROOT / name).read_bytes()) for name in names}
    rows = (f'    "{mark}",\n' for mark in sorted(marks, key=lambda mark: mark.split()[::-1]))
    return SHIPPED_HEAD + "".join(rows) + "}\n"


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


def rights_page():
    rows = []
    for right in Right:
        name = right.name.lower()
        allows = [Text(f"rights.{name}").render(language) for language in ("en", "zh")]
        rows.append(f"| {' | '.join([name, right.rank.name.lower(), *allows])} |\n")
    return RIGHTS_HEAD + "".join(rows)


GENERATED = {
    "docs/rights.md": rights_page,
    "tests/defaults.json": default_history,
    "cli/shipped.py": shipped_files,
    "docs/settings.md": settings_page,
    "docs/commands.md": commands_page,
    "hosts/webui/pages.html": pages_html,
}
