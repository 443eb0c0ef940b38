"""The rows of `/scene preset` in the command table."""

from ...command import Command
from ...request import Rank
from ..importing import import_command
from .entries import edit_entry, list_entries, show_entry, toggle_entry
from .styles import list_styles, use
from .updates import accept_update
from .whole import allow_adult, clear, delete, export, layout, move_changing, status

COMMANDS = (
    import_command("preset import", "preset", "presets.about_import"),
    Command(
        "preset list",
        ("列表",),
        Rank.PLAYER,
        list_styles,
        "presets.about_list",
        short=("列表", "list"),
        default=True,
    ),
    Command(
        "preset use",
        ("用", "使用", "选择"),
        Rank.KEEPER,
        use,
        "presets.about_use",
        short=("用", "use"),
    ),
    Command("preset status", ("状态",), Rank.PLAYER, status, "presets.about_status"),
    Command("preset clear", ("清除",), Rank.KEEPER, clear, "presets.about_clear"),
    Command("preset delete", ("删除",), Rank.OPERATOR, delete, "presets.about_delete"),
    Command("preset layout", ("布局",), Rank.KEEPER, layout, "presets.about_layout"),
    Command("preset entries", ("条目",), Rank.KEEPER, list_entries, "presets.about_entries"),
    Command("preset show", ("查看",), Rank.OPERATOR, show_entry, "presets.about_show"),
    Command("preset toggle", ("开关",), Rank.KEEPER, toggle_entry, "presets.about_toggle"),
    # An edit runs as the preset's own text, macros and all, which a player's words never may.
    Command("preset edit", ("修改", "编辑"), Rank.OPERATOR, edit_entry, "presets.about_edit"),
    Command("preset export", ("导出",), Rank.OPERATOR, export, "presets.about_export"),
    Command("preset cache", ("缓存",), Rank.KEEPER, move_changing, "presets.about_cache"),
    Command("preset adult", ("成人",), Rank.OPERATOR, allow_adult, "presets.about_adult"),
    Command("preset update", ("更新",), Rank.OPERATOR, accept_update, "presets.about_update"),
)
