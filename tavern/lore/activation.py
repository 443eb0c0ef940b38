"""Decide which lore a turn brings in, by SillyTavern's rules."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

from ..chance import Chance
from .book import Lorebook, LoreEntry, SecondaryKeyLogic
from .scan import KeywordSightings, LoreScanInput, RegexKeywordRunner

MAX_PASSES = 25  # The first scan and the recursion after it.
BUDGET_SHARE = 0.25  # Of the context less the reply limit.
NEVER_ENDS = 2**31

# "sticky:", "cooldown:" or "matched:" and an entry's key, and the chat's length at which that ends.
# "greeting:" and a number tells which one the story opened with, unless that was the first.
Timers: TypeAlias = Mapping[str, int]


class ActiveLore(NamedTuple):
    """A lore entry that goes into the prompt."""

    entry: LoreEntry
    text: str  # Its content, with macros expanded.


@dataclass(frozen=True)
class LoreActivation:
    """The result of one turn's lore scan."""

    entries: list[ActiveLore]  # In output order. An outlet lists its own in reverse.
    timers: Timers
    slow_keys: list[str]  # Regex keywords that ran out of time and were skipped.
    over_budget: list[LoreEntry]  # Called for, but left out.


def opening_timers(greeting: int) -> Timers:
    """For a story's first turn. Greetings count from `first_mes`, as 0."""
    return {f"greeting:{greeting}": NEVER_ENDS} if greeting else {}


def activate(
    books: Sequence[Lorebook],
    scan: LoreScanInput,
    *,
    switches: Mapping[str, bool],
    timers: Timers,
    chance: Chance,
    budget: float,
    expand: Callable[[str], str],
    count_tokens: Callable[[str], int],
    free_constants: bool = False,
    holds: Callable[[LoreEntry], bool] = lambda _: True,
) -> LoreActivation:
    """`switches` overrule entries' own `enabled`. `budget` is the tokens that lore may take.

    With `free_constants`, constant entries stand outside it. `holds` judges an entry's `condition`.
    """
    regexes = RegexKeywordRunner()
    sightings = [KeywordSightings(book, scan, expand, regexes) for book in books]
    timers = _advance(timers, books, scan.count)
    search = _Search(books, sightings, scan, switches, timers, holds)
    levels = sorted({level for book in books for level in book.recursion_levels})
    level = levels.pop(0) if levels else 0
    active: list[ActiveLore] = []
    over_budget: dict[tuple[int, int], LoreEntry] = {}
    own_budgets = [math.inf if book.budget is None else book.budget for book in books]
    full = False

    for number in range(MAX_PASSES):
        candidates = search.candidates(level if number else None)
        recursing = []
        for candidate in _one_per_group(candidates, active, chance):
            entry = candidate.entry
            is_free = free_constants and entry.constant
            if full and not (is_free or entry.ignore_budget):
                over_budget[candidate.address] = entry
                continue
            search.settled.add(candidate.address)
            certain = candidate.sticky or entry.probability >= 100
            if not (certain or chance.passes(entry.probability)):
                continue
            text = expand(entry.content)
            if not is_free:
                tokens, book = count_tokens(text + "\n"), candidate.address[0]
                if not entry.ignore_budget and (tokens > own_budgets[book] or tokens >= budget):
                    over_budget[candidate.address] = entry
                    full = tokens <= own_budgets[book]  # A book's own budget ends no other's.
                    continue
                budget -= tokens
                own_budgets[book] -= tokens
            active.append(ActiveLore(entry, text))
            if not entry.prevent_recursion:
                recursing += [text, *entry.hidden]
        if full or not recursing:
            if not levels:
                break
            level = levels.pop(0)
        if text := "\n".join(recursing):
            for sighting in sightings:
                sighting.add_lore(text)

    for entry, _ in active:
        for kind, length in (("sticky", entry.sticky), ("cooldown", entry.cooldown)):
            if length > 0:
                timers.setdefault(f"{kind}:{entry.key}", scan.count + length)
        if entry.only and (entry.only.stays or entry.only.once):
            timers[f"matched:{entry.key}"] = NEVER_ENDS
    in_order = sorted(active, key=lambda lore: -lore.entry.order)[::-1]  # Ties come out reversed.
    return LoreActivation(in_order, timers, list(regexes.skipped), list(over_budget.values()))


def _advance(timers: Timers, books: Sequence[Lorebook], count: int) -> dict[str, int]:
    """The timers that still run. An entry that stops being sticky starts its cooldown afresh."""
    running = {name: end for name, end in timers.items() if count < end}
    for name in timers:
        kind, _, key = name.partition(":")
        if kind == "sticky" and name not in running:
            for entry in (book.entries[book.places[key]] for book in books if key in book.places):
                if entry.cooldown > 0:
                    running[f"cooldown:{key}"] = count + entry.cooldown
    return running


class _Candidate(NamedTuple):
    entry: LoreEntry
    address: tuple[int, int]  # Its book's place, and its own in that book.
    sticky: bool
    sightings: KeywordSightings

    def keywords_hold(self) -> bool:
        entry = self.entry
        if not any(self.sightings.seen(entry.keywords, entry)):
            return False
        if not (entry.selective and entry.secondary):
            return True
        seen = self.sightings.seen(entry.secondary, entry)
        if entry.logic in (SecondaryKeyLogic.ANY, SecondaryKeyLogic.NONE):
            return any(seen) == (entry.logic is SecondaryKeyLogic.ANY)
        return all(seen) == (entry.logic is SecondaryKeyLogic.ALL)

    def conditions_hold(self, scan: LoreScanInput, greeting: int) -> bool:
        entry, seen = self.entry, self.sightings.seen
        return (only := entry.only) is None or (
            scan.replies >= only.after
            and scan.replies % only.every == 0
            and only.greeting in (None, greeting)
            and all(any(seen(keywords, entry)) for keywords in only.needs)
            and not any(seen(only.excludes, entry))
        )

    def score(self) -> int:
        entry = self.entry
        if not entry.keywords:
            return 0
        # SillyTavern scores keywords as they are written, so one with a macro never counts.
        primary, secondary = (
            [word for word in words if not entry.keyword(word).has_macro]
            for words in (entry.keywords, entry.secondary)
        )
        found = sum(self.sightings.seen(secondary, entry))
        counts = entry.logic is SecondaryKeyLogic.ANY or (
            entry.logic is SecondaryKeyLogic.ALL and found == len(entry.secondary)
        )
        return sum(self.sightings.seen(primary, entry)) + (found if counts else 0)


@dataclass
class _Search:
    """Finds the entries that each pass calls for."""

    books: Sequence[Lorebook]
    sightings: Sequence[KeywordSightings]
    scan: LoreScanInput
    switches: Mapping[str, bool]
    timers: Timers
    holds: Callable[[LoreEntry], bool]
    settled: set[tuple[int, int]] = field(default_factory=set)

    def candidates(self, level: int | None) -> list[_Candidate]:
        """In order of precedence. `level` is the open level of recursion, None at first."""
        found = []
        keys = [*self.switches, *(name.partition(":")[2] for name in self.timers)]
        for number, (book, sightings) in enumerate(zip(self.books, self.sightings, strict=True)):
            named = (book.places[key] for key in keys if key in book.places)
            for place in sorted(sightings.triggered().union(book.constants, named)):
                entry = book.entries[place]
                if (number, place) in self.settled or not self._allowed(entry):
                    continue
                stays = entry.only and entry.only.stays and f"matched:{entry.key}" in self.timers
                sticky = bool(stays) or f"sticky:{entry.key}" in self.timers
                candidate = _Candidate(entry, (number, place), sticky, sightings)
                if not (sticky or self._is_called(candidate, level)):
                    continue
                if entry.condition and not self.holds(entry):
                    self.settled.add(candidate.address)
                else:
                    found.append(candidate)
        return sorted(
            found,
            key=lambda c: (not c.sticky, not self.books[c.address[0]].of_card, c.entry.rank),
        )

    @cached_property
    def _greeting(self) -> int:
        numbers = (name.partition(":")[2] for name in self.timers if name.startswith("greeting:"))
        return int(next(numbers, 0))

    def _allowed(self, entry: LoreEntry) -> bool:
        if (only := entry.only) and (
            (only.once and f"matched:{entry.key}" in self.timers)
            or (only.expendable and self.scan.is_full)
        ):
            return False
        listed = any(name in entry.characters for name in self.scan.cast or [self.scan.character])
        return (
            self.switches.get(entry.key, entry.enabled)
            and not entry.blocked
            and self.scan.count >= entry.delay
            and (not entry.characters or listed != entry.except_characters)
        )

    def _is_called(self, candidate: _Candidate, level: int | None) -> bool:
        return (
            self._due(candidate.entry, level)
            and (candidate.entry.constant or candidate.keywords_hold())
            and candidate.conditions_hold(self.scan, self._greeting)
        )

    def _due(self, entry: LoreEntry, level: int | None) -> bool:
        if entry.cooldown and f"cooldown:{entry.key}" in self.timers:
            return False
        if level is None:
            return not entry.recursion_level
        return entry.recursion_level <= level and not entry.exclude_recursion


def _one_per_group(
    candidates: list[_Candidate], active: Sequence[ActiveLore], chance: Chance
) -> list[_Candidate]:
    if not any(candidate.entry.group for candidate in candidates):
        return candidates
    groups = defaultdict(list)
    for candidate in candidates:
        for name in candidate.entry.group.split(","):
            if name := name.lstrip():
                groups[name].append(candidate)
    taken = {lore.entry.group for lore in active}
    losers = set()
    for name, members in groups.items():
        winners = [member for member in members if member.sticky]
        if not winners and name not in taken:
            winners = [_winner(members, chance)]
        losers |= {member.address for member in members} - {winner.address for winner in winners}
    return [candidate for candidate in candidates if candidate.address not in losers]


def _winner(members: list[_Candidate], chance: Chance) -> _Candidate:
    if any(member.entry.group_scoring for member in members):
        best = max(member.score() for member in members)
        members = [m for m in members if not m.entry.group_scoring or m.score() == best]
    if overriding := [member for member in members if member.entry.group_override]:
        return max(overriding, key=lambda member: member.entry.order)
    return chance.draw(members, [member.entry.group_weight for member in members])
