"""Character cards, v1 to v3."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import UserError
from .helper_scripts import HelperScript, read_helper_scripts
from .lenient import Role, as_int, as_mapping, as_role, as_text, as_texts
from .lore.book import Lorebook
from .lore.reading import parse_lorebook
from .scripts import RegexScript, read_scripts

MAX_ALTERNATE_GREETINGS = 500


# What the oldest cards call these fields.
_OLD_NAMES = {
    "name": "char_name",
    "description": "char_persona",
    "scenario": "world_scenario",
    "first_mes": "char_greeting",
    "mes_example": "example_dialogue",
    "creator_notes": "creatorcomment",
}


@dataclass(frozen=True)
class DepthPrompt:
    """A card's note that is injected into the history at a depth."""

    content: str = ""
    depth: int = 4
    role: Role = "system"


@dataclass(frozen=True)
class CharacterCard:
    """A character card of any version.

    Greetings are as written. Every other text is trimmed and has no `\\r`.
    """

    name: str = ""
    nickname: str = ""  # Version 3: what `{{char}}` prints in place of the name.
    description: str = ""
    personality: str = ""
    scenario: str = ""
    first_mes: str = ""
    alternate_greetings: tuple[str, ...] = ()
    group_greetings: tuple[str, ...] = ()  # Version 3: more of them, for groups only.
    mes_example: str = ""
    system_prompt: str = ""
    post_history_instructions: str = ""
    creator_notes: str = ""
    version: str = ""
    depth_prompt: DepthPrompt = DepthPrompt()
    book: Lorebook | None = None
    world: str = ""  # The name of a separate lorebook that the author linked to it.
    scripts: tuple[RegexScript, ...] = ()
    helper_scripts: tuple[HelperScript, ...] = ()

    @property
    def greetings(self) -> tuple[str, ...]:
        """Those that have any text, the default first."""
        return tuple(text for text in (self.first_mes, *self.alternate_greetings) if text.strip())

    def greeting_number(self, text: str) -> int:
        """As `@@is_greeting` counts them."""
        return (self.first_mes, *self.alternate_greetings, *self.group_greetings).index(text)


def is_card(raw: Mapping[str, Any]) -> bool:
    if as_text(raw.get("spec")).startswith("chara_card"):
        return True
    fields = {*raw, *as_mapping(raw.get("data"))}
    typical = {"description", "first_mes", "personality", "scenario", "mes_example"}
    return "char_name" in fields or ("name" in fields and not fields.isdisjoint(typical))


def card_fields(raw: Mapping[str, Any]) -> Mapping[str, Any]:
    """The fields of any version, under their present names."""
    old = {name: raw[old_name] for name, old_name in _OLD_NAMES.items() if old_name in raw}
    return {**old, **raw, **as_mapping(raw.get("data"))}


def parse_card(raw: Mapping[str, Any]) -> CharacterCard:
    fields = card_fields(raw)
    alternates = as_texts(fields.get("alternate_greetings"))
    for_groups = as_texts(fields.get("group_only_greetings"))
    if max(len(alternates), len(for_groups)) > MAX_ALTERNATE_GREETINGS:
        raise UserError("cards.too_many_greetings", limit=MAX_ALTERNATE_GREETINGS)
    extensions = as_mapping(fields.get("extensions"))
    depth_prompt = as_mapping(extensions.get("depth_prompt"))
    name = _tidy(fields.get("name")) or _tidy(raw.get("name"))
    book = parse_lorebook(as_mapping(fields.get("character_book")), f"@{name}", of_card=True)
    return CharacterCard(
        name=name,
        nickname=_tidy(fields.get("nickname")),
        description=_tidy(fields.get("description")),
        personality=_tidy(fields.get("personality")),
        scenario=_tidy(fields.get("scenario")),
        first_mes=as_text(fields.get("first_mes")),
        alternate_greetings=alternates,
        group_greetings=for_groups,
        mes_example=_tidy(fields.get("mes_example")),
        system_prompt=_tidy(fields.get("system_prompt")),
        post_history_instructions=_tidy(fields.get("post_history_instructions")),
        creator_notes=_tidy(fields.get("creator_notes")),
        version=_tidy(fields.get("character_version")),
        depth_prompt=DepthPrompt(
            _tidy(depth_prompt.get("prompt")),
            max(as_int(depth_prompt.get("depth"), 4), 0),
            as_role(depth_prompt.get("role")),
        ),
        book=book if book.entries else None,
        world=_tidy(extensions.get("world")),
        scripts=tuple(read_scripts(extensions.get("regex_scripts"))),
        helper_scripts=read_helper_scripts(extensions),
    )


def _tidy(value: object) -> str:
    return as_text(value).strip().replace("\r", "")
