"""The manual's commands work, and its transcripts are what the bot really says."""

import re

import pytest

from maibot_scene.commands.parsing import command_line, parse
from maibot_scene.scene.ports import ChatFile
from support import ROOT
from support.bot import DEFAULT_REPLY

PAGES = [*ROOT.glob("README*.md"), *(ROOT / "docs").glob("*.md")]
MANUALS = sorted((ROOT / "docs").glob("*.zh-CN.md"))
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


@pytest.mark.parametrize("page", MANUALS, ids=lambda page: page.name)
def test_each_line_of_the_chinese_manual_names_a_command(page):
    """`parse` alone would let a misspelt second word pass as the first one's argument."""
    lines = re.findall(r"/sc [^`\n]*", page.read_text("utf-8"))
    assert lines
    for typed in lines:
        command, arguments = parse(command_line(typed))
        _, *words = typed.removesuffix(arguments).split()
        if arguments:
            assert command.described("zh")[0], typed
            assert len(words) == len(command.path.split()) or words[0] in command.short, typed


@pytest.mark.parametrize("page", sorted({*PAGES} - {*MANUALS}), ids=lambda page: page.name)
def test_an_english_page_has_no_chinese_sentence(page):
    if page.name not in ("README.zh-CN.md", "rights.md"):
        assert not re.findall(r".*[一-鿿]。.*", re.sub(r"`[^`]*`", "", prose(page)))


def test_both_readmes_list_every_page():
    for name, _, _ in READMES.values():
        linked = set(re.findall(r"docs/([\w.-]+\.md)", prose(ROOT / name)))
        assert linked == {page.name for page in (ROOT / "docs").glob("*.md")}
