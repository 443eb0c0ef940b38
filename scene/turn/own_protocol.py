"""Whether a card or preset has its own way to keep state or offer choices.

Only what is sent on every turn counts, so the answer holds until a file or a switch changes.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

from ...preset_manager.inputs import PromptSetup
from ...preset_manager.selection import sequence
from ...tavern.cards import CharacterCard
from ...tavern.pages import CHOICE_WORDS, STATUS_WORDS, leading_tag

MIN_RULE_CHARS = 20  # A shorter entry is a heading in the list.
REACH = 80  # Characters on each side of a block's name, in which its rule is looked for.

_words = partial(re.compile, flags=re.IGNORECASE)

_OURS = _words(r"SYSTEMOUTPUT|(?:new|current)_variables|adaptive_card|mcp_tools")
_KEEPS_STATE = _words(r"<UpdateVariable>|<tableEdit>|\b(?:insert|update)Row\(|\{\{tableData\}\}")
_COMMENT = re.compile(r"\{\{//.*?(?:\}\}|\Z)", re.DOTALL)
_BLOCK = (
    r"状态[栏欄]|狀態欄|(?:状态|属性)面板|(?:行动|剧情|分支)选[项择]|选择[支器]|cyoa"
    r"|stat(?:us|s)[ _]?(?:bar|block|panel|window|box|screen)"
    r"|(?:info|stat)[ _]?(?:board|box)|tracker"
)
_TITLE = _words(rf"{_BLOCK}|^\W*(?:选项|choices)栏?(?!\w)")
_HEADING = _words(
    rf"(?m)^[^\w\n]{{0,8}}\w{{0,8}}(?:{_BLOCK}) ?"
    r"(?:输出)?(?:[准规][则范]|格式|模板|rules|format)\W{0,4}$"
)
_ASIDE = re.compile(r"[(（][^()（）]*[)）]")
# Such an entry forbids the block, or makes room for one that a card may have.
_NOT_ITS_OWN = _words(
    r"禁|不要|[无去防]|关闭|兼容|适配|持久|角色卡|\b(?:no|anti|disable|without)\b"
)
_NAME = _words(f"{STATUS_WORDS}|{CHOICE_WORDS}")
_CLOSING_TAG = re.compile(r"</([\w-]{2,30})>")
_FORMAT = _words(r"格式|输出|模板|\b(?:format|output|template)")
_MENTION = _words(rf"{_BLOCK}|选项|選項|\b(?:choices|options)\b")
_SENTENCE_END = re.compile(r"[\n。；!?！？]|\. ")
_WHEN = _words(
    r"每[次轮条个一]{0,2}(?:回复|回合|输出|回答|对话|正文)|每[次轮]|结尾|末尾|文末|(?:正文|回复)(?:的|之|结束)?(?:[后前]|最后|下方)"
    r"|\b(?:every|each) (?:\w+ )?(?:reply|response|message|turn|output)"
    r"|\bend of (?:\w+ ){1,2}?(?:repl|respons|messag)"
)
_WRITES = _words(
    r"输出|生成|显示|展示|附[上加带]|提供|给出|列出|添加|加上|包含|更新"
    r"|\b(?:output|include|append|add|display|show|offer|provide|give|list|present|write|end)s?\b"
)
_FORBIDS = _words(
    r"禁止|严禁|不[要得许准能应再]|无需|勿|避免|如果|若|\b(?:never|not|don['’]t|avoid|no|if)\b"
)


def has_own_protocol(setup: PromptSetup) -> bool:
    if setup.cast:  # A card with no way of its own still needs ours.
        shared = replace(setup, card=CharacterCard(), cast=())
        return has_own_protocol(shared) or all(has_own_protocol(m.setup) for m in setup.cast)
    if setup.uses_mvu:
        return True
    drawn = frozenset(
        tag
        for script in setup.all_scripts
        if script.replace and not (script.disabled or script.prompt_only)
        if (tag := leading_tag(script)) and (_NAME.search(tag) or _TITLE.search(script.name))
    )
    verdicts = {_verdict(title, text, drawn) for title, text in _always_sent(setup)}
    return "own" in verdicts and "ours" not in verdicts


def _always_sent(setup: PromptSetup) -> Iterator[tuple[str, str]]:
    card, switches = setup.card, setup.lore_switches
    for entry in sequence(setup.preset, setup.selection, setup.layout):
        yield entry.name, entry.content
    texts = (card.description, card.personality, card.scenario, card.system_prompt)
    for text in (*texts, card.post_history_instructions, card.depth_prompt.content):
        yield "", text
    for book in setup.books:
        switched = (book.places[key] for key in switches if key in book.places)
        for lore in (book.entries[place] for place in {*book.constants, *switched}):
            if lore.constant and switches.get(lore.key, lore.enabled):
                yield lore.title, lore.content


@lru_cache(maxsize=8192)
def _verdict(title: str, text: str, drawn: frozenset[str]) -> str:
    """The verdict is "ours" if it is written for our protocol, and "own" if for another.

    `drawn` names the blocks that a regex script makes a status bar or a menu of.
    """
    text, title = _COMMENT.sub("", text), _ASIDE.sub("", title)
    if _OURS.search(text):
        return "ours"
    is_titled = _TITLE.search(title) and not _NOT_ITS_OWN.search(title)
    is_own = (
        (is_titled and len(text.strip()) >= MIN_RULE_CHARS)
        or _KEEPS_STATE.search(text)
        or _HEADING.search(text)
        or any(f"{sign}{tag}" in text for tag in drawn for sign in "<[【")
        or (any(map(_NAME.search, _CLOSING_TAG.findall(text))) and _FORMAT.search(text))
        or any(map(_is_demanded, _MENTION.finditer(text)))
    )
    return "own" if is_own else ""


def _is_demanded(mention: re.Match[str]) -> bool:
    """Whether its sentence tells the model to write it with every reply."""
    text, (start, end) = mention.string, mention.span()
    before = _SENTENCE_END.split(text[max(0, start - REACH) : start])[-1]
    sentence = before + _SENTENCE_END.split(text[start : end + REACH])[0]
    return bool(_WHEN.search(sentence) and _WRITES.search(sentence) and not _FORBIDS.search(before))
