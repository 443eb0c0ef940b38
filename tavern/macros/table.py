"""Every macro that has a name: how many arguments it takes and what it prints."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Protocol

from ..chance import Chance
from ..examples import example_blocks
from ..spaces import trim
from .context import MacroContext
from .dates import clock_time, format_date, time_between
from .inert import escape_like, unescape_macros
from .limits import MAX_OUTPUT
from .variables import GLOBAL, LOCAL, MacroVariables

TRIM = "{{trim}}"

_DICE = re.compile(r"(?:([1-9][0-9]{0,8})?d)?([1-9][0-9]{0,17})([+-][0-9]{1,18})?", re.IGNORECASE)


class Volatility(IntEnum):
    """How a macro's result varies, which decides what may be cached.

    An `IntEnum`, because a plain one is slow to hash and each macro that runs adds one to a set.
    """

    FIXED = auto()  # Depends only on its arguments and the two names.
    STEADY = auto()  # As a rule the same on the next turn.
    SILENT = auto()  # Prints nothing, whatever its arguments hold.
    CHANCE = auto()
    CHANGING = auto()


class _Engine(Protocol):
    """What the functions below need of the `MacroEngine` that runs them."""

    context: MacroContext
    chance: Chance
    variables: MacroVariables
    offset: int

    def card_field(self, name: str) -> str: ...


class BadArgumentError(Exception):
    """A macro cannot use its arguments, and so stays as it was written."""


@dataclass(frozen=True, slots=True)
class Macro:
    """The definition of a named macro: its function and how many arguments it takes."""

    run: Callable[..., str | None]  # Takes the engine, then each argument.
    least: int = 0
    most: int | None = 0  # None for a list of options.
    volatility: Volatility = Volatility.STEADY

    def takes(self, count: int) -> bool:
        return count >= self.least and (self.most is None or count <= self.most)

    def takes_body(self, count: int) -> bool:
        return self.most is not None and self.takes(count + 1)


def _whole_number(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", digits := trim(unescape_macros(text))):
        raise BadArgumentError
    return int(digits)


def _repeat(text: str, count: str) -> str:
    return text * min(_whole_number(count), MAX_OUTPUT + 1)  # Enough to be refused.


def _options(arguments: Sequence[str]) -> Sequence[str]:
    if len(arguments) != 1:
        return arguments or [""]
    (text,) = arguments
    if "::" in text:
        return [escape_like(text, trim(option)) for option in text.split("::")]
    options = re.split(r"(?<!\\),", text)
    return [escape_like(text, trim(option).replace("\\,", ",")) for option in options]


def _pick(engine: _Engine, *arguments: str) -> str:
    key = f"{engine.context.seed} {engine.offset} {arguments}"
    return engine.chance.steady(key).pick(_options(arguments))


def _roll(engine: _Engine, formula: str) -> str:
    formula = unescape_macros(formula)
    dice = _DICE.fullmatch(formula)
    if not dice or (dice[3] and "d" not in formula.lower()):
        return ""
    count, sides, bonus = int(dice[1] or 1), int(dice[2]), int(dice[3] or 0)
    engine.variables.meter.spend(steps=count)
    return str(sum(engine.chance.roll(sides) for _ in range(count)) + bonus)


def _greeting(engine: _Engine, index: str = "0") -> str:
    return engine.card_field(f"greeting {_whole_number(index)}")


def _examples(engine: _Engine) -> str:
    return "".join(f"<START>\n{block}\n" for block in example_blocks(engine.card_field("examples")))


def _last_id(engine: _Engine) -> str:
    return str(engine.context.messages - 1) if engine.context.messages else ""


def _fixed(text: str, arguments: int = 0) -> Macro:
    return _pure(lambda *_: text, arguments, arguments)


def _pure(run: Callable[..., str], least: int = 0, most: int = 0) -> Macro:
    return Macro(run, least, most, Volatility.FIXED)


def _changing(run: Callable[..., str | None], least: int = 0, most: int = 0) -> Macro:
    return Macro(run, least, most, Volatility.CHANGING)


def _field(name: str) -> Macro:
    return Macro(lambda engine: engine.card_field(name))


def _date(pattern: str, volatility: Volatility = Volatility.STEADY) -> Macro:
    return Macro(lambda engine: format_date(engine.context.now, pattern), volatility=volatility)


def _last(role: str) -> Macro:
    return _changing(lambda e: e.context.inert(e.context.last.get(role, "")))


def _variable_macros(word: str, sign: str) -> dict[str, Macro]:
    def key(name: str) -> str:
        if not name:
            raise BadArgumentError
        return sign + unescape_macros(name)

    def writer(run: Callable[..., None], count: int) -> Macro:
        return Macro(run, count, count, Volatility.SILENT)

    return {
        f"set{word}": writer(lambda e, name, value: e.variables.set(key(name), value), 2),
        f"add{word}": writer(lambda e, name, value: e.variables.add(key(name), value), 2),
        f"delete{word} flush{word}": writer(lambda e, name: e.variables.delete(key(name)), 1),
        f"set{word}key set{word}index": writer(
            lambda e, name, index, value: e.variables.set_item(key(name), index, value), 3
        ),
        f"get{word}": Macro(lambda e, name: e.variables.get(sign + unescape_macros(name)), 1, 1),
        f"get{word}key get{word}index": Macro(
            lambda e, name, index: e.variables.get_item(key(name), index), 2, 2
        ),
        f"has{word} {word}exists": Macro(
            lambda e, name: str(e.variables.has(sign + unescape_macros(name))).lower(), 1, 1
        ),
        f"inc{word}": Macro(lambda e, name: e.variables.count(key(name), 1), 1, 1),
        f"dec{word}": Macro(lambda e, name: e.variables.count(key(name), -1), 1, 1),
    }


_INSTRUCT_PARTS = """
    StoryStringPrefix StoryStringSuffix UserPrefix UserSuffix AssistantPrefix AssistantSuffix
    SystemPrefix SystemSuffix FirstUserPrefix LastUserPrefix FirstAssistantPrefix
    LastAssistantPrefix FirstOutputPrefix LastOutputPrefix SystemInstructionPrefix
    Input Output FirstInput LastInput Separator Stop UserFiller
"""

_BY_NAMES: dict[str, Macro] = {
    "user notChar": _pure(lambda e: e.user),
    "char group groupNotMuted charIfNotGroup": _pure(lambda e: e.char),
    # The card.
    "description charDescription": _field("description"),
    "personality charPersonality": _field("personality"),
    "scenario charScenario": _field("scenario"),
    "persona": _field("persona"),
    "charPrompt": _field("system_prompt"),
    "charInstruction": _field("post_history_instructions"),
    "charDepthPrompt": _field("depth_prompt"),
    "creatorNotes charCreatorNotes": _field("creator_notes"),
    "charVersion version char_version": _field("version"),
    "mesExamplesRaw": _field("examples"),
    "mesExamples": Macro(_examples),
    "greeting charFirstMessage": Macro(_greeting, 0, 1),
    "original": Macro(lambda e: e.take_original()),
    "authorsNote": Macro(lambda e: e.context.note),
    "outlet": _changing(lambda e, name: e.outlets.get(unescape_macros(name)), 1, 1),
    # The chat.
    "lastMessage": _last("any"),
    "lastUserMessage": _last("user"),
    "lastCharMessage": _last("char"),
    "lastMessageId": _changing(_last_id),
    "allChatRange": _changing(lambda e: f"0-{_last_id(e)}" if e.context.messages else ""),
    "maxContext maxContextTokens": Macro(lambda e: str(e.context.context_tokens)),
    "maxResponse maxResponseTokens": Macro(lambda e: str(e.context.reply_tokens)),
    "maxPrompt maxPromptTokens": Macro(
        lambda e: str(e.context.context_tokens - e.context.reply_tokens)
    ),
    # Text. The engine itself runs `if`, because only one branch may run.
    "newline": _pure(lambda e, count="1": _repeat("\n", count), 0, 1),
    "space": _pure(lambda e, count="1": _repeat(" ", count), 0, 1),
    "reverse": _pure(lambda e, text: escape_like(text, text[::-1]), 1, 1),
    "trim": _pure(lambda *_: TRIM, 0, 1),
    "// comment banned": Macro(lambda *_: "", 1, 1, Volatility.SILENT),
    "if": _fixed("", 2),
    "noop else": _fixed(""),
    # Chance and time.
    "random": Macro(
        lambda e, *options: e.chance.pick(_options(options)), 0, None, Volatility.CHANCE
    ),
    "pick": Macro(_pick, 0, None),
    "roll": Macro(_roll, 1, 1, Volatility.CHANCE),
    "time": _changing(lambda e, zone="": clock_time(e.context.now, zone), 0, 1),
    "isotime": _date("HH:mm", Volatility.CHANGING),
    "date": _date("LL"),
    "weekday": _date("dddd"),
    "isodate": _date("YYYY-MM-DD"),
    "datetimeformat": _changing(lambda e, form: format_date(e.context.now, form), 1, 1),
    "timeDiff": _pure(lambda e, a, b: time_between(unescape_macros(a), unescape_macros(b)), 2, 2),
    **_variable_macros("var", LOCAL),
    **_variable_macros("globalvar", GLOBAL),
    # About SillyTavern's own interface: these print what a fresh install does.
    "input summary model charAuthorsNote defaultAuthorsNote": _fixed(""),
    "systemPrompt defaultSystemPrompt instructSystem instructSystemPrompt": _fixed(""),
    "firstIncludedMessageId lastSwipeId currentSwipeId": _fixed(""),
    "firstDisplayedMessageId": _fixed("0"),
    "idleDuration idle_duration": Macro(
        lambda e: "a few seconds" if e.context.messages > 2 else "just now"
    ),
    "lastGenerationType": _fixed("normal"),
    "isMobile": _fixed("false"),
    "hasExtension": _pure(lambda e, name: str(name.lower() == "regex").lower(), 1, 1),
    "chatStart exampleSeparator chatSeparator": _fixed("***"),
    **{f"instruct{part}": _fixed("") for part in _INSTRUCT_PARTS.split()},
    "reasoningPrefix": _fixed("<think>"),
    "reasoningSuffix": _fixed("</think>"),
}

MACROS = {name.lower(): macro for names, macro in _BY_NAMES.items() for name in names.split()}
