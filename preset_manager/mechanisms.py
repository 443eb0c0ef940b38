"""Which add-ons of SillyTavern a preset, card or lorebook relies on, and how each fares here."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..messages import Text
from ..tavern.helper_scripts import HelperScript
from ..tavern.javascript.card_scripts import script_kind
from ..tavern.macros import unknown_macros
from ..tavern.scripts import RegexScript, compile_find
from .structure.directives import has_directives

OWN_MACROS = ("engramSummaries",)  # Those that a scene supplies in play.
NAMES_SHOWN = 3
NAME_CHARS = 80  # No real name is longer.

_VARIABLE_MACRO = re.compile(r"(?:get|format)_(?:message|chat|character|preset|global)_variable")
_HTML = re.compile(r"<(?:html|body|div|table|details|style|script)\b", re.IGNORECASE)
_PAGE_ADDRESS = re.compile(r"""(?:\.load\(\s*|<iframe\b[^<>]{0,300}\bsrc=)["'`]https?://""")
_TABLES = re.compile(r"<tableEdit>|\{\{(?:tableData|tablePrompt|GET::)")
_TABLE_MACROS = ("tableData", "tablePrompt", "GET")
_RISU = re.compile(
    r"\{\{(?:#(?:if_pure|when|each|pure|func)\b|\? "
    r"|(?:calc|raw|img|asset|emotion|equal|not_?equal|greater|less|greater_?equal|less_?equal)::)"
)


@dataclass(frozen=True)
class FileMechanisms:
    """The parts of a file that are switched on."""

    texts: Sequence[str] = ()  # For the prompt.
    scripts: Sequence[RegexScript] = ()
    helper_scripts: Sequence[HelperScript] = ()
    greetings: Sequence[str] = ()
    uses_mvu: bool = False

    def notes(self, also: Sequence[Text] = ()) -> list[Text]:
        """What works, and what stands in as text. `also` works, but is not worth a line alone."""
        works = ["mvu"] if self.uses_mvu else []
        works += ["variable_macros"] if self._has(_VARIABLE_MACRO) else []
        javascript = self._javascript()
        works += javascript
        things = [*(Text(f"mechanisms.{key}") for key in works), *also]
        has_pages = any(_HTML.search(t) and not _PAGE_ADDRESS.search(t) for t in self._shown())
        notes = [Text("mechanisms.pages")] if has_pages else []
        notes += [Text("mechanisms.engine")] if javascript else []
        if works or (also and has_pages):
            notes.insert(0, Text("mechanisms.works", things=things))
        return notes

    def warnings(self) -> Iterator[Text]:
        """What does not work, each with what that costs."""
        if names := [s.name for s in self.helper_scripts if script_kind(s) == "other"]:
            yield Text("mechanisms.other_scripts", names=whole_names(names))
        if any(map(_PAGE_ADDRESS.search, self._shown())):
            yield Text("mechanisms.web_pages")
        for key, sign in (("tables", _TABLES), ("risu", _RISU)):
            if self._has(sign):
                yield Text(f"mechanisms.{key}")
        if has_directives(self.texts):
            yield Text("mechanisms.directives")
        if names := [script.name for script in self.scripts if _is_broken(script)]:
            yield Text("mechanisms.broken_scripts", names=whole_names(names))
        if not self._has(_RISU) and (names := self._unknown_macros()):
            yield Text("mechanisms.unknown_macros", names=whole_names(names))

    def _has(self, sign: re.Pattern[str]) -> bool:
        return any(map(sign.search, (*self.texts, *self.greetings)))

    def _shown(self) -> list[str]:
        shown = (
            s for s in self.scripts if not s.disabled and (s.display_only or not s.prompt_only)
        )
        return [*self.greetings, *(script.replace for script in shown)]

    def _javascript(self) -> list[str]:
        kinds = set(map(script_kind, self.helper_scripts))
        templates = ["templates"] if any("<%" in text for text in self.texts) else []
        return [*templates, *(kind for kind in ("schema", "events") if kind in kinds)]

    def _unknown_macros(self) -> list[str]:
        known, texts = (*OWN_MACROS, *_TABLE_MACROS), (*self.texts, *self.greetings)
        names = dict.fromkeys(name for text in texts for name in unknown_macros(text, known))
        return [name for name in names if not _VARIABLE_MACRO.fullmatch(name)]


def whole_names(names: Sequence[str]) -> Text:
    """The first few, uncut, so that an owner can find them in the file."""
    shown = [" ".join(name[:NAME_CHARS].split()) for name in names[:NAMES_SHOWN]]
    quoted = [Text("preset.quoted", name=name or Text("mechanisms.unnamed")) for name in shown]
    key = "preset.names_and_more" if len(names) > NAMES_SHOWN else "preset.names"
    return Text(key, names=quoted, count=len(names), rest=len(names) - NAMES_SHOWN)


def _is_broken(script: RegexScript) -> bool:
    """With `substitute`, its macros may yet make a pattern of it."""
    return not (script.disabled or script.substitute) and compile_find(script.find)[0] is None
