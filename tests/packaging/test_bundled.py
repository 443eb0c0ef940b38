"""The preset and the example game that come with the plugin."""

import json
import re

import pytest

from maibot_scene.assembler.tokens import estimate
from maibot_scene.preset_manager.compiled import compile_preset
from support import ROOT
from support.bot import trailer

LANGUAGES = pytest.mark.parametrize("language", ["zh", "en"])


def read(name):
    return json.loads((ROOT / "presets" / name).read_text("utf-8"))


def test_both_languages_have_the_same_entries_so_choices_carry_over():
    assert read("default.zh.json")["prompt_order"] == read("default.en.json")["prompt_order"]


@LANGUAGES
def test_the_preset_is_small_steady_and_has_free_switches(language):
    raw = read(f"default.{language}.json")
    compiled = compile_preset(raw, "default")
    entries = compiled.preset.entries
    styles = [key for key in entries if key.startswith("style-")]
    assert [style.identifier for style in compiled.styles] == styles
    assert [entries[key].enabled for key in styles].count(True) == 1
    assert len(styles) >= 6
    assert compiled.groups.keys() == set(styles)
    assert not compiled.adult
    assert set(re.findall(r"{{(.*?)}}", "".join(e.content for e in entries.values()))) == {"char"}
    assert sum(estimate(entry.content) for entry in entries.values() if entry.enabled) < 1200


@LANGUAGES
@pytest.mark.parametrize("layout", ["scene", "tavern"])
async def test_each_style_reaches_the_model_alone(bot, language, layout):
    bot.settings.plugin.language, bot.settings.prompt.layout = language, layout
    styles = [p for p in read(f"default.{language}.json")["prompts"] if "style-" in p["identifier"]]
    await bot.say("/sc on")
    for style in styles:
        await bot.say(f"/sc use {style['name']}")
        await bot.say("……")
        assert [s for s in styles if s["content"].splitlines()[-1] in bot.prompt] == [style]


@pytest.mark.parametrize(("language", "talent"), [("zh", "眼力"), ("en", "Eyes")])
async def test_the_games_form_menu_and_dice_work_as_its_rules_write_them(bot, language, talent):
    card = read(f"examples/fog-island.{language}.json")
    form, menu, roll = map(json.loads, re.findall(r"{.*}", card["data"]["description"]))
    bot.settings.plugin.language = language
    bot.put_import("game.json", card)
    for command in ("import game.json", f"card use {card['data']['name']}"):
        await bot.say(f"/sc {command}")
    assert card["data"]["first_mes"][:10] in await bot.say("/sc on")

    bot.script("……" + trailer(adaptive_card={"assist": form, "global": menu}))
    await bot.say("ready")
    assert json.dumps(form, ensure_ascii=False, separators=(",", ":")) in bot.prompt
    assert menu["actions"][0]["title"] in await bot.say("/sc menu")

    bot.script("……" + trailer(mcp_tools=[roll]))
    for answer in ("1", "Pip", "2"):
        await bot.say(answer)
    assert "2d6+2" in await bot.say("yes")
    move = bot.story_calls[1].messages[-1]["content"]
    assert all(f'"{value}"' in move for value in ("Pip", talent))
