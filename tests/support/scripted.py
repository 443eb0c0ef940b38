"""Cards that keep their state in MVU and choose their lore with templates."""

import json

GREETING = "灯亮着。守塔人招手让你进来。"
STATE_MACRO = "<state>\n{{format_message_variable::stat_data}}\n</state>"
SCHEMA = """import { registerMvuSchema } from 'https://example.invalid/mvu_zod.js';
export const Schema = z.object({
  守塔人: z.object({
    好感度: z.coerce.number().transform(v => _.clamp(v, 0, 100)).prefault(0),
    心情: z.string().prefault('平静'),
  }),
});
$(() => { registerMvuSchema(Schema); });"""
STAGES = """<%_ if (getvar('stat_data.守塔人.好感度') >= 50) { _%>
他把你当作老朋友。
<%_ } else { _%>
他对你很客气。
<%_ } _%>"""


def card_with(*lore, scripts=(), **fields):
    """Each lore entry is a text that is always on, or the fields in which an entry differs."""
    entries = [{"content": each} if isinstance(each, str) else each for each in lore]
    book = [
        {"id": n, "comment": f"设定{n}", "keys": [], "constant": True, "enabled": True, **entry}
        for n, entry in enumerate(entries)
    ]
    helper = [{"name": f"脚本{n}", "content": code} for n, code in enumerate(scripts)]
    data = {
        "name": "守塔人",
        "description": "他看守着鸥岩上的灯塔。",
        "first_mes": GREETING,
        "character_book": {"entries": book},
        "extensions": {"tavern_helper": {"scripts": helper}, **fields.pop("extensions", {})},
    }
    return {"spec": "chara_card_v3", "data": {**data, **fields}}


def mvu_card(start, *lore, **rest):
    return card_with({"comment": "[InitVar]", "content": start, "enabled": False}, *lore, **rest)


def lighthouse(*lore, **fields):
    start = "守塔人:\n  好感度: 10"
    return mvu_card(start, STATE_MACRO, STAGES, *lore, scripts=[SCHEMA], **fields)


def update(path, value, op="replace"):
    patch = json.dumps([{"op": op, "path": path, "value": value}], ensure_ascii=False)
    return f"\n\n<UpdateVariable>\n<JSONPatch>\n{patch}\n</JSONPatch>\n</UpdateVariable>"
