"""Read SillyTavern's world info, a card's book and the v3 lorebook into one form."""

from collections.abc import Mapping
from typing import Any

from ...errors import UserError
from ..lenient import as_flag, as_int, as_mapping, as_number, as_role, as_text, as_texts
from .book import SCANNABLE, Lorebook, LoreEntry, LorePosition, SecondaryKeyLogic

MAX_ENTRIES = 50_000
MAX_KEY_CHARACTERS = 2_000_000  # In a whole book: the index takes memory for each.
MAX_SCAN_DEPTH = 1000
MAX_WEIGHT = 1e9  # So that a group's weights have a finite sum.

_CARD_ONLY = {"keys", "insertion_order", "enabled"}  # Fields that tell a card's entry.


def is_lorebook(raw: object) -> bool:
    return isinstance(_body(as_mapping(raw)).get("entries"), list | dict)


def parse_lorebook(raw: Mapping[str, Any], name: str, *, of_card: bool = False) -> Lorebook:
    listed = _listed(_body(raw).get("entries"))
    if len(listed) > MAX_ENTRIES:
        raise UserError("lore.too_many", limit=MAX_ENTRIES)
    entries: dict[str, LoreEntry] = {}
    for place, (uid, settings) in enumerate(listed):
        key = f"{name}#{uid}"
        while key in entries:
            key += f"+{place}"
        entries[key] = _entry(key, settings)
    words = (word for entry in entries.values() for word in entry.keywords + entry.secondary)
    if sum(map(len, words)) > MAX_KEY_CHARACTERS:
        raise UserError("lore.keys_too_long", limit=MAX_KEY_CHARACTERS)
    return Lorebook(name, tuple(entries.values()), of_card)


def _body(raw: Mapping[str, Any]) -> Mapping[str, Any]:
    return raw if "entries" in raw else as_mapping(raw.get("data"))


def _listed(entries: object) -> list[tuple[str, Mapping[str, Any]]]:
    """Each entry's id and world-info settings, in the order that breaks ties."""
    if isinstance(entries, list):
        pairs = [(as_text(as_mapping(e).get("id")) or str(n), e) for n, e in enumerate(entries)]
    else:
        pairs = list(as_mapping(entries).items())
    # JavaScript lists an object's whole-number keys first, in ascending order.
    pairs.sort(key=lambda pair: (0, len(pair[0]), pair[0]) if pair[0].isdecimal() else (1, 0, ""))
    return [
        (uid, _from_card_entry(raw) if raw.keys() & _CARD_ONLY and "key" not in raw else raw)
        for uid, raw in pairs
        if isinstance(raw, Mapping)
    ]


def _from_card_entry(raw: Mapping[str, Any]) -> Mapping[str, Any]:
    """A card keeps most world-info settings under `extensions`, in snake case."""
    position = LorePosition.BEFORE if raw.get("position") == "before_char" else LorePosition.AFTER
    settings: dict[str, Any] = {"position": position, "useProbability": True}
    for name, value in as_mapping(raw.get("extensions")).items():
        first, *rest = name.split("_")
        if value is not None:
            settings[first + "".join(map(str.title, rest))] = value
    return settings | {
        "key": raw.get("keys"),
        "keysecondary": raw.get("secondary_keys"),
        "comment": raw.get("comment") or raw.get("name"),
        "content": raw.get("content"),
        "constant": raw.get("constant"),
        "selective": raw.get("selective"),
        "order": raw.get("insertion_order"),
        "disable": not as_flag(raw.get("enabled"), True),
    }


def _entry(key: str, raw: Mapping[str, Any]) -> LoreEntry:
    get = raw.get
    decorators, content = _split_decorators(as_text(get("content")))
    forced = "@@activate" in decorators
    triggers = as_texts(get("triggers"))
    for_turns = not triggers or "normal" in triggers
    characters = as_mapping(get("characterFilter"))
    excludes = as_flag(characters.get("isExclude"))
    needs_tag = bool(characters.get("tags")) and not excludes  # Tags stay in the author's install.
    keywords = _keywords(get("key"))
    position, logic = as_int(get("position"), 0), as_int(get("selectiveLogic"), 0)
    waits = get("delayUntilRecursion")
    return LoreEntry(
        key=key,
        content=content,
        title=as_text(get("comment")).strip() or ", ".join(keywords) or content.strip()[:20],
        enabled=not as_flag(get("disable")),
        constant=forced or as_flag(get("constant")),
        blocked=needs_tag or not for_turns or ("@@dont_activate" in decorators and not forced),
        keywords=keywords,
        secondary=_keywords(get("keysecondary")),
        selective=as_flag(get("selective")),
        logic=SecondaryKeyLogic(logic if 0 <= logic < len(SecondaryKeyLogic) else 0),
        case_sensitive=as_flag(get("caseSensitive")),
        whole_words=as_flag(get("matchWholeWords"), True),
        scan_depth=min(max(as_int(get("scanDepth"), 2), 0), MAX_SCAN_DEPTH),
        also_scans=tuple(name for name, setting in SCANNABLE.items() if as_flag(get(setting))),
        characters=as_texts(characters.get("names")),
        except_characters=excludes,
        order=as_number(get("order"), 100),
        position=LorePosition(position if 0 <= position < len(LorePosition) else 0),
        depth=max(as_int(get("depth"), 4), 0),
        role=as_role(get("role")),
        outlet=as_text(get("outletName")),
        probability=as_number(get("probability"), 100) if as_flag(get("useProbability")) else 100,
        ignore_budget=as_flag(get("ignoreBudget")),
        prevent_recursion=as_flag(get("preventRecursion")),
        exclude_recursion=as_flag(get("excludeRecursion")),
        recursion_level=max(as_int(waits, int(as_flag(waits))), 0),
        group=as_text(get("group")),
        group_override=as_flag(get("groupOverride")),
        group_scoring=as_flag(get("useGroupScoring")),
        group_weight=min(as_number(get("groupWeight"), 100), MAX_WEIGHT),
        sticky=as_int(get("sticky"), 0),
        cooldown=as_int(get("cooldown"), 0),
        delay=as_int(get("delay"), 0),
    )


def _keywords(value: object) -> tuple[str, ...]:
    if isinstance(value, str) and not value.startswith("/"):
        value = value.split(",")
    return tuple(filter(None, map(str.strip, as_texts(value))))


def _split_decorators(content: str) -> tuple[set[str], str]:
    """Take the leading `@@` lines off. A `@@@` line stands in for an unknown one above it."""
    if not content.startswith("@@"):
        return set(), content
    lines = content.split("\n")
    decorators: set[str] = set()
    known = True
    for number, line in enumerate(lines):
        if not line.startswith("@@"):
            return decorators, "\n".join(lines[number:])
        if not (line.startswith("@@@") and known):
            decorator = "@@" + line.lstrip("@").strip()
            decorators.add(decorator)
            known = decorator in ("@@activate", "@@dont_activate")
    return decorators, ""
