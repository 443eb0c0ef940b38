"""Runs the `<% %>` templates in authors' texts, before their macros."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from pydantic import JsonValue

from ...messages import Text
from ...unicode import whole_characters
from ..macros.inert import escape_macros, unescape_macros
from .ejs import has_template, parse_template, spans, statements, unconditional_prose
from .ports import JavaScriptEngine, ScriptError, ScriptOverrun
from .runtime import key_of, reason_for, sources

__all__ = ["RenderedTemplates", "TemplateScope", "has_template", "holds", "render_templates"]

MAX_OVERRUNS = 3  # Texts that hold this many culprits are given up as a whole.
MAX_PROSE = 1_000_000  # Characters from one run of texts: a loop can repeat its prose.
MAX_NAME = 30


@dataclass(frozen=True)
class TemplateScope:
    """What a template can read."""

    message: Mapping[str, JsonValue]  # With MVU's tree under `stat_data`.
    local: Mapping[str, JsonValue]
    global_: Mapping[str, JsonValue]
    names: Mapping[str, str]  # Under `user` and `char`.
    chat: Sequence[tuple[str, str]]  # Roles and texts, oldest first.
    seed: int | str
    now: datetime
    entry: Callable[[str | None, str], str | None]  # A lore entry's source, by book and title.
    expand: Callable[[str], str]  # Runs macros.


@dataclass(frozen=True)
class RenderedTemplates:
    """The texts, with their macros still to run, and the variables as the code left them."""

    texts: list[str]
    message: dict[str, JsonValue]
    local: dict[str, JsonValue]
    global_: dict[str, JsonValue]
    problems: list[Text] = field(default_factory=list)
    printed: list[str] = field(default_factory=list)  # Each value that code put into the texts.


def render_templates(
    engine: JavaScriptEngine | None,
    texts: Sequence[str],
    scope: TemplateScope,
    labels: Sequence[str] = (),
) -> RenderedTemplates:
    """Pass plain texts too, in prompt order: a block may span them. `labels` name the texts."""
    return _Rendering(texts, scope, labels, "javascript.template_failed").run(engine)


def holds(
    engine: JavaScriptEngine | None,
    expressions: Sequence[str],
    scope: TemplateScope,
    problems: list[Text] | None = None,
) -> list[bool]:
    """Whether each condition is true. One that fails is not, and none changes a variable."""
    texts = [
        f"<% if ({e.strip().rstrip(';').replace('%>', '% >')}\n) {{ %>1<% }} %>"
        for e in expressions
    ]
    rendering = _Rendering(texts, scope, expressions, "javascript.condition_failed")
    rendered = rendering.run(engine, joining=False)
    if problems is not None:
        problems += rendered.problems
    return [
        text == "1" and place not in rendering.failed for place, text in enumerate(rendered.texts)
    ]


class _Rendering:
    def __init__(
        self, texts: Sequence[str], scope: TemplateScope, labels: Sequence[str], failure: str
    ) -> None:
        self.texts, self.scope, self.labels, self.failure = texts, scope, labels, failure
        self.result = RenderedTemplates(
            list(texts), dict(scope.message), dict(scope.local), dict(scope.global_)
        )
        self.failed: set[int] = set()
        self.prose: list[str] = []

    def run(self, engine: JavaScriptEngine | None, *, joining: bool = True) -> RenderedTemplates:
        if not any(map(has_template, self.texts)):
            return self.result
        self.parsed = [parse_template(text) for text in self.texts]
        alone = (range(place, place + 1) for place in range(len(self.texts)))
        runs = []
        for run in spans(self.parsed) if joining else alone:
            if all(isinstance(part, str) for part in self.parsed[run[0]].parts):
                self.result.texts[run[0]] = unconditional_prose([self.parsed[run[0]]])[0]
            else:
                runs.append(run)
        try:
            if runs:
                self._take(runs, self._call(engine, runs))
        except ScriptError as error:
            for run in runs:
                self._fall_back(run)
            self._report(self._label(runs[0]) + "…" * (len(runs) > 1), error.text)
        return self.result

    def _call(self, engine: JavaScriptEngine | None, runs: list[range]) -> Any:
        if engine is None:
            raise ScriptError("javascript.no_engine")
        self.engine, scope = engine, self.scope
        later: set[str] = set()
        wanted = []
        for run in reversed(runs):
            wanted.append(frozenset(later))
            later.update(*(self.parsed[place].names for place in run))
        units = [self._unit(run, wanted.pop()) for run in runs]
        whole = key_of(*(unit["key"] for unit in units), "all")
        stores = {"message": scope.message, "local": scope.local, "global": scope.global_}
        argument: Any = {
            "units": units,
            "stores": _unescaped(stores),
            "names": {key: unescape_macros(name) for key, name in scope.names.items()},
            "seed": str(scope.seed),
            "now": scope.now.timestamp() * 1000,
        }
        for _ in range(MAX_OVERRUNS):
            if whole in engine.culprits:
                break
            for unit in units:
                unit["stopped"] = unit["key"] in engine.culprits
            try:
                library = sources("variables.js", "templates.js")
                return engine.call(library, "__render", argument, ask=self._answer)
            except ScriptOverrun:
                continue
        engine.culprits.add(whole)
        raise ScriptOverrun("javascript.overrun")

    def _unit(self, run: range, wanted: frozenset[str]) -> dict[str, Any]:
        """Each run is a function of its own. It leaves in globals what later ones mention."""
        templates = [self.parsed[place] for place in run]
        shared = {name for t in templates if t.declares for name in t.names & wanted}
        hoisted = {name for t in templates for name in t.hoisted}
        body = "\n;".join(statements(self.parsed[p], p, self.scope.expand, self.prose) for p in run)
        inherit = "".join(f"var {name} = globalThis.{name};" for name in sorted(hoisted))
        readers = ",".join(f'["{name}", () => {name}]' for name in sorted(shared))
        key = key_of(*(self.texts[place] for place in run))
        return {"key": key, "place": run[0], "code": f"{inherit}{{__share([{readers}]);{body}\n}}"}

    def _answer(self, topic: str, value: Any) -> Any:
        """What templates.js asks for while it runs."""
        if topic == "chat":
            return [[role, unescape_macros(text)] for role, text in self.scope.chat]
        if topic == "yaml":
            import yaml

            text = yaml.safe_dump(value, allow_unicode=True, sort_keys=False, width=2**20)
            return text.removesuffix("...\n")
        if (source := self.scope.entry(*value)) is None:
            return None
        template, key, first = parse_template(source), key_of(source), len(self.prose)
        code = statements(template, 0, self.scope.expand, self.prose)
        self.prose += unconditional_prose([template])
        stopped = key in self.engine.culprits
        return {
            "key": key,
            "code": code,
            "stopped": stopped,
            "first": first,
            "prose": self.prose[first:],
        }

    def _take(self, runs: list[range], answer: Any) -> None:
        for run, outcome in zip(runs, answer["units"], strict=True):
            if "error" in outcome:
                self._fall_back(run)
                self._report(self._label(run), _reason(outcome["error"]))
                continue
            output = [outcome["texts"].get(str(place), ()) for place in run]
            if (
                sum(len(self.prose[p]) for ps in output for p in ps if isinstance(p, int))
                > MAX_PROSE
            ):
                self._fall_back(run)
                self._report(self._label(run), reason_for("it prints too much"))
                continue
            for place, pieces in zip(run, output, strict=True):
                self.result.texts[place] = "".join(map(self._piece, pieces))
        for title, error in answer["failedEntries"]:
            self._report(whole_characters(title), _reason(error))
        for name, written in answer["stores"].items():
            store = getattr(self.result, "global_" if name == "global" else name)
            for key in store.keys() - written.keys():
                del store[key]
            for key, value in written.items():
                if key not in store or _unescaped(store[key]) != value:
                    # Macros read these two stores, and must not run what code put there.
                    clean = whole_characters if name == "message" else _inert
                    store[whole_characters(key)] = _each_text(value, clean)

    def _piece(self, piece: int | str) -> str:
        if isinstance(piece, int):
            return self.prose[piece]
        self.result.printed.append(whole_characters(piece))
        return _inert(piece)

    def _fall_back(self, run: range) -> None:
        self.failed.update(run)
        self.result.texts[run.start : run.stop] = unconditional_prose(
            [self.parsed[place] for place in run]
        )

    def _label(self, run: range) -> str:
        if run[0] < len(self.labels) and self.labels[run[0]]:
            return self.labels[run[0]]
        return " ".join(self.result.texts[run[0]].split())[:MAX_NAME] or str(run[0] + 1)

    def _report(self, name: str, reason: Text) -> None:
        self.result.problems.append(Text(self.failure, name=name, reason=reason))


def _reason(error: str | None) -> Text:
    return Text("javascript.overrun") if error is None else reason_for(error)


def _inert(text: str) -> str:
    return escape_macros(whole_characters(text))


def _unescaped(value: object) -> Any:
    return json.loads(unescape_macros(json.dumps(value, ensure_ascii=False, default=dict)))


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {whole_characters(key): _each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
