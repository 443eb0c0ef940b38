"""Preprocessing templates: the JSON files that say what to ask the model before a turn."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Literal

from ..errors import UserError
from ..messages import Language
from .fingerprints import creator_of

MAX_TEXT_CHARS = 20_000
MAX_NAME_CHARS = 60
KEYS = {"name", "description", "system_prompt", "user_prompt"}

Wording = Mapping[Language, str]
TemplatePart = Literal["description", "system_prompt", "user_prompt"]


@dataclass(frozen=True)
class PreprocessTemplate:
    """What to ask the model about a move before its turn, in both languages."""

    name: Wording
    description: Wording
    system: Wording
    user: Wording
    creator: str = ""

    def wording(self, part: TemplatePart) -> Wording:
        prompts = {"system_prompt": self.system, "user_prompt": self.user}
        return prompts.get(part, self.description)

    def asks_for_query(self, language: Language) -> bool:
        return "<query>" in (self.system[language] + self.user[language]).lower()


def is_template(raw: object) -> bool:
    """A card has a `system_prompt` too, so that key alone does not tell."""
    return isinstance(raw, Mapping) and "user_prompt" in raw


def parse_template(raw: object, name: str = "") -> PreprocessTemplate:
    """`name`, usually the file's, serves if the template gives none."""
    if not isinstance(raw, Mapping) or not is_template(raw):
        raise UserError("pre.not_a_template")
    for absent in sorted(KEYS - raw.keys()):  # Other keys, such as an author's, are let be.
        if close := get_close_matches(absent, raw.keys() - KEYS, cutoff=0.8):
            raise UserError("pre.misspelt", field=close[0], meant=absent)
    template = PreprocessTemplate(
        name=_wording(raw, "name", MAX_NAME_CHARS, default=name[:MAX_NAME_CHARS]),
        description=_wording(raw, "description", MAX_TEXT_CHARS),
        system=_wording(raw, "system_prompt", MAX_TEXT_CHARS),
        user=_wording(raw, "user_prompt", MAX_TEXT_CHARS),
        creator=creator_of(raw),
    )
    for language, system in template.system.items():
        prompt = (system + template.user[language]).lower()
        for needed in ("{{userInput}}", "<output>"):
            if needed.lower() not in prompt.replace(" ", ""):
                raise UserError("pre.lacks", needed=needed)
    return template


def _wording(raw: Mapping[str, Any], key: str, limit: int, default: str = "") -> Wording:
    """One text for both languages, or `{"zh": …, "en": …}`, where one stands in for the other."""
    value = raw.get(key)
    if isinstance(value, Mapping):
        if not value.keys() & {"zh", "en"}:
            raise UserError("pre.not_text", field=key)
        zh, en = (_text(value.get(language), key, limit) for language in ("zh", "en"))
    else:
        zh = en = _text(value, key, limit)
    return {"zh": zh or en or default, "en": en or zh or default}


def _text(value: object, key: str, limit: int) -> str:
    """JSON has no multi-line strings, so a list of lines is accepted too."""
    lines: list[Any] = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(line, str) for line in lines):
        raise UserError("pre.not_text", field=key)
    text = "\n".join(lines).strip()
    if len(text) > limit:
        raise UserError("pre.too_long", field=key, limit=limit)
    return text
