"""Whatever was tuned and whatever the author did, an update loses nothing and can be taken back."""

import json
from random import Random

import pytest

from maibot_scene.preset_manager.labels import brief
from maibot_scene.scene.story.assets import AssetLoader
from maibot_scene.scene.story.scenes import all_scenes
from maibot_scene.scene.story.update_report import NAME_COLUMNS
from maibot_scene.tavern.preset import BUILT_IN, parse_preset
from support import needs_shared
from support.authors import next_version
from support.bot import give, play
from support.presets import CORPUS, HISTORY, entry, preset

ROUTES = ("import", "update", "use")
OWN = preset(
    entry("main", "你是这个故事的讲述者。"),
    *(
        entry(f"s{n}", f"第{n}种笔调，句子有{n}分长。", name=f"文风-{n}号", on=not n)
        for n in range(5)
    ),
    entry("second", "用第二人称来写。", name="第二人称"),
    entry("third", "用第三人称来写。", name="第三人称", on=False),
    *(
        entry(f"r{n}", f"第{n}条规矩：写{n}个细节。", name=f"规矩{n}", on=n % 3 > 0)
        for n in range(16)
    ),
    HISTORY,
)


@pytest.fixture(autouse=True)
def same_dice(monkeypatch):
    monkeypatch.setattr("secrets.randbits", lambda bits: 7)


async def view_of(bot):
    (scene,) = await all_scenes(bot.app.db)
    app = bot.app
    assets = AssetLoader(app.db, app.library, bot.host, None, app.access.env)
    return await assets.view(scene, await assets.preset(scene.choices.preset))


async def request(bot):
    """That of a story's first turn."""
    await bot.say("推开门")
    await bot.say("/sc undo")
    return bot.story_calls[-1].messages, bot.story_calls[-1].params


async def tune(bot, rng):
    view = await view_of(bot)
    keys = [key for key in view.offered if key not in BUILT_IN and not key.isdigit()]
    keys = [key for key in keys if len(key.split()) == 1]
    if styles := [style.identifier for style in view.styles if style.identifier in keys]:
        await bot.say(f"/sc use {rng.choice(styles)}")
    for key in rng.sample(keys, min(4, len(keys))):
        await bot.say(f"/sc preset toggle {key}")
    for number, key in enumerate(rng.sample(keys, min(4, len(keys)))):
        await bot.say(f"/sc preset edit {key} 我的第{number}句。")
    await bot.say(f"/sc preset layout {rng.choice(['scene', 'tavern'])}")


async def check(bot, raw, seed, route):
    rng = Random(seed)
    await give(bot, 晚风V1=raw)
    await play(bot, "/sc use 晚风V1", "/sc on")
    await tune(bot, rng)
    before, first = await view_of(bot), await request(bot)
    newer, fates = next_version(raw, rng)
    answer = await give(bot, **{"晚风V1" if route == "import" else "晚风V2": newer})
    if route != "import":
        answer = await bot.say("/sc preset update" if route == "update" else "/sc use 晚风V2")
    after, own = await view_of(bot), before.selection
    assert after.item.version != before.item.version and after.layout == before.layout
    assert "/sc 预设 差异" in answer
    pages = [await bot.say(f"/sc preset diff list {page}") for page in (1, 2, 3)]
    told = [line for text in (answer, *pages) for line in text.splitlines()]

    def is_named(key, word):
        name = brief(before.compiled.preset.entries[key].name, NAME_COLUMNS)
        return any(f"「{name}」" in line and word in line for line in told)

    entries = after.compiled.preset.entries
    for key, text in own.edits:
        in_force = fates[key] and after.text_of(entries[fates[key]]) == text
        assert in_force or is_named(key, "可以放回"), key
    for key, on in own.switches:
        in_force = fates[key] and (fates[key] in after.switched_on) == on
        assert in_force or is_named(key, "不再起作用"), key
    if own.style:
        assert after.selection.style == fates[own.style] or is_named(own.style, "默认的")

    await bot.say("/sc preset rollback")
    assert (await view_of(bot)).item == before.item
    assert await request(bot) == first


@pytest.mark.parametrize("seed", range(12))
async def test_our_own_preset(bot, seed):
    await check(bot, OWN, seed, ROUTES[seed % 3])


@needs_shared
@pytest.mark.parametrize("seed", range(len(CORPUS)), ids=[path.stem for path in CORPUS])
async def test_a_real_preset(bot, seed):
    raw = json.loads(CORPUS[seed].read_text("utf-8-sig"))
    if len(parse_preset(raw, "").entries.keys() - BUILT_IN) < 4:
        pytest.skip("it has too few entries of its own to alter")
    await check(bot, raw, seed, ROUTES[seed % 3])
