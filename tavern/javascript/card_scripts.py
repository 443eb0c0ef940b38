"""A card's own scripts, as far as they give MVU a schema or listen to its events."""

import json
import re
from collections.abc import Sequence
from copy import deepcopy
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal
from urllib.parse import unquote

from pydantic import JsonValue

from ...messages import Text
from ...unicode import whole_characters
from ..helper_scripts import HelperScript
from .modules import function_body
from .ports import JavaScriptEngine, MvuScripts, ScriptError, ScriptOverrun, ScriptSession
from .runtime import key_of, reason_for, sources

ScriptKind = Literal["mvu_loader", "schema", "events", "other"]

MAX_OVERRUNS = 3  # Scripts among which are this many culprits are given up as a whole.
MAX_REMEMBERED_EVENTS = 50

_IS_MVU = re.compile(r"""(?:initializeGlobal\(|\.set\(window(?:\.parent)?,)\s?['"]Mvu['"]""")
_ONLY_IMPORT = re.compile(r"""\s*+(?:await\s++)?import[\s(]*+['"`][^'"`]++['"`][\s);]*+""")
_NAMES_SCHEMA = re.compile("变量结构|變量結構|變數結構|schema|zod", re.I)
_LISTENS = re.compile(r"\bevent(?:On|Once|MakeFirst|MakeLast)\b")
_EVENT = re.compile(
    r"mag_(?:variable|command|before)_"
    r"|VARIABLE_(?:INITIALIZED|UPDATE)|COMMAND_PARSED|BEFORE_MESSAGE_UPDATE"
)


@lru_cache(maxsize=256)
def script_kind(script: HelperScript) -> ScriptKind:
    if _IS_MVU.search(script.content):  # A copy of MVU itself.
        return "mvu_loader"
    if "registerMvuSchema" in script.content:
        return "schema"
    if _LISTENS.search(script.content) and _EVENT.search(script.content):
        return "events"
    return "mvu_loader" if "MagVarUpdate" in script.content else "other"


def _gives_schema(script: HelperScript) -> bool:
    """One that only imports it from a URL is known by its name or its address."""
    if script_kind(script) == "other" and _ONLY_IMPORT.fullmatch(script.content):
        return bool(_NAMES_SCHEMA.search(script.name + unquote(script.content)))
    return script_kind(script) == "schema"


def card_scripts(
    engine: JavaScriptEngine | None,
    scripts: Sequence[HelperScript],
    problems: list[Text],
    *,
    user: str,
    seed: int | str,
    now: datetime,
) -> MvuScripts | None:
    """Started anew, for one update. A script that fails, now or later, adds one problem.

    A schema that cannot run accepts everything. Its card marks nothing as open, so under the
    implied shape no item could ever be gained or lost.
    """
    has_schema = any(map(_gives_schema, scripts))
    wanted = [script for script in scripts if script_kind(script) in ("schema", "events")]
    if not (wanted or has_schema):
        return None
    if engine is None:
        problems += [_failed(script, Text("javascript.no_engine")) for script in wanted[:1]]
        return None
    running = _RunningScripts(engine, wanted, problems, user, str(seed), now)
    running.has_schema = has_schema or running.checks
    return running if running.has_schema or running.events else None


class _RunningScripts:
    has_schema = False

    def __init__(
        self,
        engine: JavaScriptEngine,
        scripts: Sequence[HelperScript],
        problems: list[Text],
        user: str,
        seed: str,
        now: datetime,
    ) -> None:
        self._engine, self._problems = engine, problems
        self._scripts = {key_of(script.content): script for script in scripts}
        self._whole = key_of(*self._scripts, "all")
        self._scene = {"user": user, "seed": seed, "now": now.timestamp() * 1000}
        self._user = user
        self._reported: set[str] = set()
        self._overruns = self._calls = 0
        self._start()

    def parse(self, values: dict[str, JsonValue]) -> dict[str, JsonValue] | None:
        answer = self._call("__parse", values) if self.checks else None
        parsed: dict[str, JsonValue] | None = answer["values"] if answer else values
        return parsed

    def listens(self, event: str) -> bool:
        return event in self.events

    def emit(self, event: str, arguments: list[JsonValue]) -> list[JsonValue]:
        answer = self._call("__emit", [event, arguments]) if self.listens(event) else None
        left: list[JsonValue] = answer["values"] if answer else arguments
        return left

    def _start(self) -> None:
        self.checks = False  # Whether a schema is running.
        self.events: frozenset[str] = frozenset()
        self._session = ScriptSession()
        units = []
        for key, script in self._scripts.items():
            if {key, self._whole} & self._engine.culprits:
                self._report(key, Text("javascript.overrun"))
            else:
                code = function_body(script.content).with_macros(self._expand)
                units.append({"key": key, "code": code})
        if units and (answer := self._call("__start", {"units": units, **self._scene})):
            self.checks, self.events = answer["hasSchema"], frozenset(answer["events"])

    def _call(self, function: str, value: object) -> Any:
        """None if the engine failed. After an overrun, the other scripts are tried alone."""
        self._calls += 1
        argument: Any = {"value": value, "number": self._calls}
        try:
            library = sources("zod.js", "card_scripts.js")
            answer: Any = self._engine.call(library, function, argument, session=self._session)
        except ScriptOverrun:
            self._overruns += 1
            if self._overruns >= MAX_OVERRUNS:
                self._engine.culprits.add(self._whole)
            self._start()
            is_wanted = self.checks if function == "__parse" else bool(self.events)
            return self._call(function, value) if is_wanted and function != "__start" else None
        except ScriptError as error:
            self._report(next(iter(self._scripts)), error.text)
            return None
        if function != "__parse" and len(self._session.calls) <= MAX_REMEMBERED_EVENTS:
            self._session.calls.append((function, deepcopy(argument)))
        for key, failure in answer["failures"]:
            self._report(key, reason_for(failure))
        return json.loads(whole_characters(json.dumps(answer, ensure_ascii=False)))

    def _expand(self, macro: str) -> str:
        return self._user if macro.lower() == "{{user}}" else macro

    def _report(self, key: str, reason: Text) -> None:
        if key not in self._reported:
            self._reported.add(key)
            self._problems.append(_failed(self._scripts[key], reason))


def _failed(script: HelperScript, reason: Text) -> Text:
    return Text("javascript.script_failed", name=script.name, reason=reason)
