"""The manual's commands work, and its transcripts are what the bot really says."""

import re

import pytest

from maibot_scene.commands.parsing import command_line, parse
from maibot_scene.scene.ports import ChatFile
from support import ROOT
from support.bot import DEFAULT_REPLY

PAGES = [*ROOT.glob("README*.md"), *(ROOT / "docs").glob("*.md")]
READMES = {"en": ("README.md", "You: ", "Bot: "), "zh": ("README.zh-CN.md", "我：", "麦麦：")}


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


@pytest.mark.parametrize("language", READMES)
async def test_the_transcript_leads_to_a_first_turn_in_four_messages(bot, language):
    name, you, me = READMES[language]
    transcript = re.search(r"```chat\n(.*?)```", (ROOT / name).read_text("utf-8"), re.DOTALL)[1]
    upload, *commands = re.findall(f"^{you}(.*)", transcript, re.MULTILINE)
    bot.settings.plugin.language = language
    preset = (ROOT / "presets" / f"default.{language}.json").read_bytes()
    file, played = ChatFile(upload.split()[1], preset), [you + upload]
    for command in commands:
        answer = await bot.say(command, file=file if command == commands[0] else None)
        played += [you + command, me + answer.replace("\n", "\n     ")]
    assert "\n".join(played) + "\n" == transcript
    assert len([upload, *commands]) <= 4
    assert await bot.say("Hello") == DEFAULT_REPLY


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_exist_and_its_links_lead_somewhere(page):
    for typed in re.findall(r"`(/sc(?:ene)?\s[^`]*)`", prose(page)):
        parse(command_line(" ".join(typed.split())))  # An unknown one is refused.
    links = re.findall(r"\]\((?!https?:)([^)#]+)", prose(page))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_link_to_a_heading_finds_it(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", prose(page)):
        headings = re.findall(r"(?m)^#+ (.*)", prose(page.parent / (name or page.name)))
        assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_both_readmes_list_every_page():
    for name, _, _ in READMES.values():
        linked = set(re.findall(r"docs/([\w-]+\.md)", prose(ROOT / name)))
        assert linked == {page.name for page in (ROOT / "docs").glob("*.md")}
