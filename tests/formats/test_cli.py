import asyncio
import json

from maibot_scene.cli.main import main
from support.cardfiles import as_json, card, card_chunk, png, world_info
from support.presets import entry, preset

PRESET = preset(
    entry("a", "轻快", name="文风-轻快"), entry("b", "沉静", name="文风-沉静", on=False)
)


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def test_inspect(tmp_path, capsys):
    write(tmp_path, {"晚风.json": as_json(PRESET | {"top_k": 40}), "photo.png": png()})

    assert main(["inspect", str(tmp_path / "晚风.json"), "--json"]) == 0
    said = json.loads(capsys.readouterr().out)
    assert (said["kind"], said["name"]) == ("preset", "晚风")
    assert said["styles"] == [
        {"identifier": "a", "name": "文风-轻快", "enabled": True},
        {"identifier": "b", "name": "文风-沉静", "enabled": False},
    ]
    assert any("top_k" in warning for warning in said["warnings"])

    assert main(["inspect", str(tmp_path / "晚风.json"), "--language", "en"]) == 0
    assert "1 文风-轻快 (on in the file)" in capsys.readouterr().out

    assert main(["inspect", str(tmp_path / "photo.png"), "--language", "en"]) == 1
    assert "holds no card" in capsys.readouterr().err


async def test_a_whole_tavern_is_imported_past_a_bad_file(tmp_path, capsys, bot):
    files = {
        "OpenAI Settings/晚风.json": as_json(PRESET),
        "characters/broken.png": png(),
        "characters/阿栗.png": png(card_chunk(card(description="面包师"))),
        "characters/阿栗1.png": png(card_chunk(card(description="邮差"))),
        "characters/阿栗/joy.png": png(),
        "worlds/小镇.json": as_json(world_info({"key": ["灯塔"], "content": "亮灯"})),
        "secrets.json": b"{}",
    }
    write(tmp_path / "SillyTavern/data/default-user", files)
    arguments = ["import", str(tmp_path / "SillyTavern"), "--data", str(bot.data_dir)]

    assert await asyncio.to_thread(main, arguments) == 1
    out, err = capsys.readouterr()
    assert "预设 1 个、角色卡 2 张、世界书 1 本" in out
    assert "1 个文件没有导入" in out
    assert "broken.png" in err
    assert "1 阿栗（未公开）\n2 阿栗 (阿栗1)（未公开）\n" in await bot.say("/sc card list")


WRONG_LIMIT = b'[limits]\nbot_tokens_per_day = "a few"'


def test_the_console_does_not_start_on_a_wrong_setting(tmp_path, capsys):
    write(tmp_path, {"config.toml": WRONG_LIMIT})
    assert main(["chat", "--data", str(tmp_path), "--language", "en"]) == 1
    said = capsys.readouterr().err
    assert "bot_tokens_per_day" in said and str(tmp_path) in said and "stays" not in said
    assert not (tmp_path / "scene.db").exists()


async def test_a_backup_holds_the_value_in_force_for_a_wrong_one(bot, tmp_path):
    await bot.say("/sc on")
    earlier = as_json({"limits": {"bot_tokens_per_day": 4321}})
    write(bot.data_dir, {"config.toml": WRONG_LIMIT, "last_settings.json": earlier})
    arguments = ["backup", str(tmp_path / "copy"), "--data", str(bot.data_dir)]
    assert await asyncio.to_thread(main, arguments) == 0
    assert b'"bot_tokens_per_day": 4321' in (tmp_path / "copy").read_bytes()
