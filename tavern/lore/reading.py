"""Read SillyTavern's world info, a card's book and the v3 lorebook into one form."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

from ...errors import UserError
from ..lenient import as_flag, as_int, as_mapping, as_number, as_role, as_text, as_texts
from .book import MAX_SCAN_DEPTH, SCANNABLE, Lorebook, LoreEntry, LorePosition, SecondaryKeyLogic
from .decorators import name_and_value

MAX_ENTRIES = 50_000
MAX_KEY_CHARACTERS = 2_000_000  # In a whole book: the index takes memory for each.
MAX_WEIGHT = 1e9  # So that a group's weights have a finite sum.

_CARD_ONLY = {"keys", "insertion_order", "enabled"}  # Fields that tell a card's entry.
_TAVERN_ONLY = {"position", "display_index"}  # Extensions that tell one which SillyTavern wrote.


def is_lorebook(raw: object) -> bool:
    return isinstance(book_body(as_mapping(raw)).get("entries"), list | dict)


def parse_lorebook(raw: Mapping[str, Any], name: str, *, of_card: bool = False) -> Lorebook:
    body = book_body(raw)
    listed = listed_entries(body.get("entries"))
    if len(listed) > MAX_ENTRIES:
        raise UserError("lore.too_many", limit=MAX_ENTRIES)
    entries: dict[str, LoreEntry] = {}
    for place, (uid, written) in enumerate(listed):
        key = f"{name}#{uid}"
        while key in entries:
            key += f"+{place}"
        settings = from_card_entry(written) if is_card_entry(written) else written
        entries[key] = _entry(key, settings, _v3_settings(written, body))
    words = (word for entry in entries.values() for word in entry.keywords + entry.secondary)
    if sum(map(len, words)) > MAX_KEY_CHARACTERS:
        raise UserError("lore.keys_too_long", limit=MAX_KEY_CHARACTERS)
    budget = as_int(body.get("token_budget"), 0)
    has_budget = budget > 0 and all(_follows_v3(written) for _, written in listed)
    return Lorebook(
        name, tuple(entries.values()), of_card, v3_budget=budget if has_budget else None
    )


def book_body(raw: Mapping[str, Any]) -> Mapping[str, Any]:
    return raw if "entries" in raw else as_mapping(raw.get("data"))


def listed_entries(entries: object) -> list[tuple[str, Mapping[str, Any]]]:
    """Each entry's id and fields, in the order that breaks ties."""
    if isinstance(entries, list):
        pairs = [(as_text(as_mapping(e).get("id")) or str(n), e) for n, e in enumerate(entries)]
    else:
        pairs = list(as_mapping(entries).items())
    # JavaScript lists an object's whole-number keys first, in ascending order.
    pairs.sort(key=lambda pair: (0, len(pair[0]), pair[0]) if pair[0].isdecimal() else (1, 0, ""))
    return [(uid, raw) for uid, raw in pairs if isinstance(raw, Mapping)]


def is_card_entry(raw: Mapping[str, Any]) -> bool:
    return bool(raw.keys() & _CARD_ONLY) and "key" not in raw


def _follows_v3(raw: Mapping[str, Any]) -> bool:
    """SillyTavern writes `use_regex` on every entry, and keeps fields that it never reads."""
    return is_card_entry(raw) and _TAVERN_ONLY.isdisjoint(as_mapping(raw.get("extensions")))


def _v3_settings(raw: Mapping[str, Any], book: Mapping[str, Any]) -> dict[str, Any]:
    """What the specification's own fields say, by the names of `LoreEntry`."""
    if not _follows_v3(raw):
        return {}
    depth = as_int(book.get("scan_depth"), 0)
    settings = {
        "use_regex": as_flag(raw.get("use_regex")) or None,
        "case_sensitive": as_flag(raw.get("case_sensitive")) or None,
        "priority": as_number(raw.get("priority"), None),
        "scan_depth": min(depth, MAX_SCAN_DEPTH) if depth > 0 else None,
        "exclude_recursion": not as_flag(book.get("recursive_scanning"), True) or None,
    }
    return {name: value for name, value in settings.items() if value is not None}


def from_card_entry(raw: Mapping[str, Any]) -> Mapping[str, Any]:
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


def _entry(key: str, raw: Mapping[str, Any], v3_settings: Mapping[str, Any]) -> LoreEntry:
    get = raw.get
    lines, content = _split_decorators(as_text(get("content")))
    decorators = _as_tavern_reads(lines)
    forced = "@@activate" in decorators
    triggers = as_texts(get("triggers"))
    for_turns = not triggers or "normal" in triggers
    characters = as_mapping(get("characterFilter"))
    excludes = as_flag(characters.get("isExclude"))
    needs_tag = bool(characters.get("tags")) and not excludes  # Tags stay in the author's install.
    filtered = needs_tag or not for_turns
    keywords = _keywords(get("key"))
    if forced:  # It may be a fallback that the specification passes over.
        v3_settings = {**v3_settings, "constant": as_flag(get("constant"))}
    position, logic = as_int(get("position"), 0), as_int(get("selectiveLogic"), 0)
    waits, whole_words = get("delayUntilRecursion"), get("matchWholeWords")
    return LoreEntry(
        key=key,
        content=content,
        title=as_text(get("comment")).strip() or ", ".join(keywords) or content.strip()[:20],
        enabled=not as_flag(get("disable")),
        constant=forced or as_flag(get("constant")),
        filtered=filtered,
        blocked=filtered or ("@@dont_activate" in decorators and not forced),
        keywords=keywords,
        secondary=_keywords(get("keysecondary")),
        selective=as_flag(get("selective")),
        logic=SecondaryKeyLogic(logic if 0 <= logic < len(SecondaryKeyLogic) else 0),
        case_sensitive=as_flag(get("caseSensitive")),
        whole_words=None if whole_words is None else as_flag(whole_words, True),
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
        decorators=lines,
        condition=next((value for name, value in map(name_and_value, lines) if name == "if"), ""),
        v3_settings=tuple(v3_settings.items()),
    )


def _keywords(value: object) -> tuple[str, ...]:
    if isinstance(value, str) and not value.startswith("/"):
        value = value.split(",")
    return tuple(filter(None, map(str.strip, as_texts(value))))


def _split_decorators(content: str) -> tuple[tuple[str, ...], str]:
    """The leading `@@` lines, and the rest."""
    if not content.startswith("@@"):
        return (), content
    lines = content.split("\n")
    leading = tuple(takewhile(lambda line: line.startswith("@@"), lines))
    return leading, "\n".join(lines[len(leading) :])


def _as_tavern_reads(lines: Sequence[str]) -> set[str]:
    """It knows two decorators, and takes a `@@@` line in place of any other above it."""
    decorators: set[str] = set()
    known = True
    for line in lines:
        if not (line.startswith("@@@") and known):
            decorator = "@@" + line.lstrip("@").strip()
            decorators.add(decorator)
            known = decorator in ("@@activate", "@@dont_activate")
    return decorators
