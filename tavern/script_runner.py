"""Run regex scripts, each under a timeout and all under a budget for the turn."""

import re
import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from math import ceil
from typing import Literal

import regex

from ..messages import Text
from .jsregex import DroppedPassage, dropped_passage, group_numbers
from .macros.engine import MacroEngine, holds_macros
from .macros.inert import NAME_QUOTE, unescape_macros
from .macros.limits import MacroLimitError, MacroMeter
from .macros.table import Volatility
from .memo import SizedCache
from .scripts import RegexScript, ScriptPlacement, compile_find, split_find

SCRIPT_SECONDS = 0.5  # One script on one text.
TURN_SECONDS = 2.0  # All scripts on one prompt, and again on its reply.
MAX_FAILURES = 3  # Texts that a script may fail on, before it rests.
REST_SECONDS = 600
MAX_GROWTH = 1_000_000  # Characters that scripts may add to one text.
RESULT_CHARACTERS = 12_000_000  # Texts and their results that are kept, for all scenes.
COVER = "[…]"  # Shown for what a display script might have hidden, had it been able to run.

Stage = Literal["store", "prompt", "display"]

_REFERENCE = re.compile(r"\$([0-9]++)|\$<([^<>]++)>")
# The opening of a shorthand and its variable's name, as in `{{.$1 += $2}}`. `{{$1}}` is not one.
_SHORTHAND = re.compile(
    r"(\{\{\s*+(?:\.|\$(?![0-9<]))\s*+)((?:\$[0-9]|\$<[^>$]++>|\w|-(?![-=]))++)"
    r"(?=\s*+(?:\}\}|[<>]|[-+!]?=|\?\?|\|\||(?:\+\+|--)\s*+\}\}))"
)
_MATCH_MACRO = re.compile(re.escape("{{match}}"), re.IGNORECASE)
_ESCAPES = {ord(sign): f"\\{sign}" for sign in ".^$*+?{}[]\\/|()"}
_ESCAPES |= {ord("\n"): r"\n", ord("\r"): r"\r"}

_results: SizedCache[str] = SizedCache(RESULT_CHARACTERS)


@dataclass(eq=False)
class _Step:
    """A script that is ready to run. All turns share it, and so know once it has failed."""

    script: RegexScript
    find: str
    pattern: "regex.Pattern[str] | None"
    count: int
    pieces: list[str | None]  # Text, then a group's number and a group's name, in turn.
    has_macros: bool
    reported: bool = False
    failed_on: set[int] = field(default_factory=set)  # Hashes of texts, since its last rest.
    rests_until: float = 0

    @property
    def is_resting(self) -> bool:
        return bool(self.rests_until) and time.monotonic() < self.rests_until

    @cached_property
    def names(self) -> dict[str, list[int]]:
        return group_numbers(*split_find(self.find))

    @cached_property
    def hides(self) -> DroppedPassage | None:
        numbers = (int(number[:9]) for number in self.pieces[1::3] if number)
        return dropped_passage(*split_find(self.find), {*numbers, *filter(None, self.pieces[2::3])})

    def rests_at(self, stage: Stage) -> bool:
        return self.is_resting and not (stage == "display" and self.hides)

    def covered(self, text: str) -> str:
        span = self.hides.span(text) if self.hides else None
        return text[: span[0]] + COVER + text[span[1] :] if span else text

    def fail(self, text: str) -> None:
        """One odd message must not cost every chat its script, nor a bad script every turn."""
        self.failed_on.add(hash(text))
        if self.pattern is None or len(self.failed_on) >= MAX_FAILURES:
            self.failed_on.clear()
            self.rests_until = time.monotonic() + REST_SECONDS


@lru_cache(maxsize=4096)
def _step(script: RegexScript, find: str, compiled: bool = True) -> _Step:
    pattern, flags = compile_find(find) if compiled else (None, "")
    template = _MATCH_MACRO.sub("$0", script.replace)
    # Quoted, so that a capture can be a variable's name but cannot bring an operator with it.
    template = _SHORTHAND.sub(rf"\1{NAME_QUOTE}\2{NAME_QUOTE}", template)
    count = 0 if "g" in flags else 1
    return _Step(script, find, pattern, count, _REFERENCE.split(template), holds_macros(template))


class ScriptRunner:
    """Runs a scene's regex scripts for one turn, and adds their failures to `problems`."""

    def __init__(
        self, scripts: Sequence[RegexScript], engine: MacroEngine, problems: list[Text]
    ) -> None:
        self._scripts = [script for script in scripts if not script.disabled]
        self._engine = engine
        self._problems = problems
        self._seconds_left = TURN_SECONDS
        # Between two of these depths, the same scripts apply.
        edges = {s.max_depth for s in scripts if s.max_depth is not None}
        edges |= {s.min_depth - 0.5 for s in scripts if s.min_depth is not None}
        self._edges = sorted(edges)
        self._chains: dict[tuple[ScriptPlacement, Stage, int | None], tuple[_Step, ...]] = {}
        self._ran_macros: set[RegexScript] = set()
        self._counted: set[RegexScript] = set()  # If these run again, they change no variable.

    def has(self, stage: Stage) -> bool:
        return any(_runs_at(script, stage) for script in self._scripts)

    def run(
        self,
        text: str,
        placement: ScriptPlacement,
        stage: Stage,
        depth: int | None = None,
        *,
        outside: bool = True,
        counts: bool = True,
    ) -> str:
        """The text after the scripts that apply to it.

        What a script captures from `outside` text is inert in its replacement. Unless the run
        `counts`, its changes to variables are forgotten.
        """
        chain = self._chain(placement, stage, depth)
        if not chain or not text:
            return text
        engine, context = self._engine, self._engine.context
        key = (text, chain, outside, context.user, context.char, context.tidy, context.keeps_code)
        if (result := _results.get(key)) is not None:
            return result
        result, chance, meter = text, engine.chance, engine.variables.meter
        # A long history must not use up the preset's allowance.
        engine.variables.meter = MacroMeter()
        repeatable = {Volatility.FIXED}
        if context.tidy and stage == "prompt":  # An old message reads the same on every turn.
            engine.chance = chance.steady(text)
            repeatable |= set() if engine.chance is chance else {Volatility.CHANCE}
        engine.volatilities.clear()
        with self._counting(counts):
            for step in chain:
                done = None
                skipped = step.rests_at(stage) or hash(result) in step.failed_on
                if result and not skipped and self._seconds_left > 0:
                    with self._spending(), self._counting(step.script not in self._counted):
                        done = self._attempt(step, result, len(text) + MAX_GROWTH, outside)
                if done is not None:
                    result = done
                elif result and stage == "display":
                    result = step.covered(result)
        engine.chance, engine.variables.meter = chance, meter
        is_whole = self._seconds_left > 0 and not any(step.is_resting for step in chain)
        if is_whole and engine.volatilities <= repeatable:
            _results.put(key, result, len(text) + (0 if result is text else len(result)))
        return result

    def count_remaining(self, reply: str) -> None:
        """Make the variable changes of the scripts that would meet a stored reply only later.

        Each runs at the first depth that it reaches, after the scripts that precede it there.
        """
        runs: dict[tuple[Stage, int], None] = {
            ("prompt" if s.prompt_only else "display", max(ceil(s.min_depth or 0), 0)): None
            for s in self._scripts
            if ScriptPlacement.REPLY in s.placement and not _runs_at(s, "store")
            if s not in self._ran_macros and holds_macros(s.replace)
        }
        for stage, depth in runs:
            self._counted |= self._ran_macros
            self.run(reply, ScriptPlacement.REPLY, stage, depth)

    def _counting(self, counts: bool) -> AbstractContextManager[None]:
        return nullcontext() if counts else self._engine.variables.rolled_back()

    def _chain(
        self, placement: ScriptPlacement, stage: Stage, depth: int | None
    ) -> tuple[_Step, ...]:
        key = (placement, stage, None if depth is None else bisect_left(self._edges, depth))
        if key not in self._chains:
            steps = []
            for script in self._scripts:
                applies = placement in script.placement and _runs_at(script, stage)
                if not (applies and _reaches(script, depth)):
                    continue
                if self._seconds_left > 0:
                    with self._spending():
                        steps.append(_step(script, self._pattern_text(script)))
                elif stage == "display":
                    steps.append(_step(script, self._pattern_text(script), compiled=False))
            self._chains[key] = tuple(step for step in steps if not step.rests_at(stage))
        return self._chains[key]

    def _pattern_text(self, script: RegexScript) -> str:
        if not script.substitute:
            return script.find
        escape = _escaped if script.substitute == 2 else None
        try:
            return unescape_macros(self._engine.expand(script.find, escape=escape))
        except MacroLimitError:
            return ""

    @contextmanager
    def _spending(self) -> Iterator[None]:
        start = time.thread_time()  # Not the wall clock: a busy machine is not a script's fault.
        yield
        self._seconds_left -= time.thread_time() - start
        if self._seconds_left <= 0:
            self._problems.append(Text("macros.scripts_slow", seconds=TURN_SECONDS))

    def _attempt(self, step: _Step, text: str, limit: int, outside: bool) -> str | None:
        try:
            if step.pattern is not None:
                return self._replace(step, step.pattern, text, limit, outside)
            self._fail(step, text, "macros.script_broken")
        except (TimeoutError, MemoryError):
            self._fail(step, text, "macros.script_hangs")
        except MacroLimitError:
            self._fail(step, text, "macros.script_too_long")
        return None

    def _fail(self, step: _Step, text: str, key: str) -> None:
        step.fail(text)
        if not step.reported:
            step.reported = True
            self._problems.append(Text(key, name=step.script.name, seconds=SCRIPT_SECONDS))

    def _replace(
        self, step: _Step, pattern: "regex.Pattern[str]", text: str, limit: int, outside: bool
    ) -> str:
        room = limit - len(text)

        def replacement(match: "regex.Match[str]") -> str:
            nonlocal room
            room += match.end() - match.start()
            filled = self._fill(step, match, room, outside)
            room -= len(filled)
            if room < 0:
                raise MacroLimitError("macros.too_long", limit=MAX_GROWTH)
            return filled

        return pattern.sub(replacement, text, step.count, concurrent=True, timeout=SCRIPT_SECONDS)

    def _fill(self, step: _Step, match: "regex.Match[str]", room: int, outside: bool) -> str:
        engine, pieces = self._engine, step.pieces
        parts = [pieces[0] or ""]
        for number, name, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            groups = [number] if number else step.names.get(name or "", [])
            captured = "".join(_group(match, group) for group in groups)
            for unwanted in step.script.trim if captured else ():
                captured = captured.replace(unescape_macros(engine.expand(unwanted)), "")
            if (room := room - len(captured)) < 0:
                raise MacroLimitError("macros.too_long", limit=MAX_GROWTH)
            if outside:
                inert = engine.context.inert if step.has_macros else engine.context.with_names
                captured = inert(captured)
            parts += [captured, after or ""]
        if not step.has_macros:
            return "".join(parts)
        self._ran_macros.add(step.script)
        filled = engine.expand("".join(parts))
        return unescape_macros(filled) if outside else filled


def _group(match: "regex.Match[str]", number: str | int) -> str:
    try:
        return match.group(int(number)) or ""
    except (IndexError, ValueError, OverflowError):
        return ""


def _escaped(text: str) -> str:
    return unescape_macros(text).translate(_ESCAPES)


def _runs_at(script: RegexScript, stage: Stage) -> bool:
    if stage == "store":
        return not (script.prompt_only or script.display_only)
    return script.prompt_only if stage == "prompt" else script.display_only


def _reaches(script: RegexScript, depth: int | None) -> bool:
    return depth is None or (
        (script.min_depth is None or depth >= script.min_depth)
        and (script.max_depth is None or depth <= script.max_depth)
    )
