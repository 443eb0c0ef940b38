"""Find what a model needs by neutral probes: begin with the safest form, then give all back."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

from ...messages import Language
from ..ports import DIRECT_FORMS
from .calls import ModelCall
from .lesson import FORMS, MILD, Lesson, Temperature
from .probes import padded, twin_of

REPLY_LIMITS = (64_000, 32_000, 16_384, 8192, 4096, 2048, 1024, 512)
CONTEXT_THOUSANDS = (1000, 500, 256, 200, 128, 96, 64, 48, 32, 24, 16, 12, 8, 6, 4, 3, 2)
REPLY_SHARE = 3  # Of a context that was found too small, the reply gets at most one part in this.
USUAL_TEMPERATURE = 0.7
HEADROOM = 1.25
MARGIN = 1.05  # A probe's text may count as fewer tokens than a story of its length.
MIN_PROMPT_TOKENS = 200  # No model is too small for less.


@dataclass
class ClearedSize:
    """The longest prompt that a probe has lately got past a model, with one reply limit."""

    since: float
    taken: int = 0


@dataclass
class Search:
    """The probes for one refused call. `accepts` raises if an answer is neither yes nor no."""

    call: ModelCall
    accepts: Callable[[ModelCall], Awaitable[bool]]
    language: Language
    is_direct: bool
    _last_refused: bool = field(default=False, init=False)

    async def form(self, known: Lesson) -> Lesson | None:
        """The least that must be added to `known`, which may be nothing. None if nothing helps."""
        if await self._takes(known):
            return known
        for safest in self._safest(known):
            if await self._takes(safest):
                break
        else:
            return None
        lesson = await self._with_most_reply(safest, known)
        lesson = await self._with_freest_temperature(lesson, known)
        for form in FORMS:
            if form in lesson.forms - known.forms:
                lesson = await self._or(replace(lesson, forms=lesson.forms - {form}), lesson)
        return lesson if await self._is_still_up(lesson) else None

    async def size(self, known: Lesson, cleared: ClearedSize) -> tuple[Lesson, bool] | None:
        """A shorter context to try, and whether its need is proven. None if size is not the cause.

        A probe that passes is paid in full, so it is made larger than the call. It then clears
        the following moves too.
        """
        sent = self.call.estimated_tokens
        if sent < MIN_PROMPT_TOKENS or sent * MARGIN <= cleared.taken:
            return None
        if await self._fits(known, int(sent * HEADROOM), cleared):
            return None
        is_near = sent <= cleared.taken * HEADROOM or await self._fits(known, sent, cleared)
        shorter = self._shorter(known)
        if is_near:  # So close to the limit, probes cannot tell its size from its words.
            return (shorter[0], False) if shorter else None
        if not (lesson := await self._first_taken(shorter, self._takes_in_full)):
            return None
        whole_reply = replace(lesson, reply_tokens=known.reply_tokens)
        if whole_reply != lesson and (lesson.prompt_tokens or 0) < sent:
            lesson = whole_reply if await self._takes_in_full(whole_reply) else lesson
        return (lesson, True) if await self._is_still_up(lesson) else None

    def _safest(self, known: Lesson) -> list[Lesson]:
        """The reply limit goes second: a model that thinks may refuse a small one."""
        forms = {form for form in FORMS if self.is_direct or form not in DIRECT_FORMS}
        usual = known.forms | (forms - {"no_system", "completion_limit"})
        first = replace(known, forms=usual, temperature="one")
        if known.temperature in ("low", "none"):
            first = replace(first, temperature=known.temperature)
        second = first
        if self._reply(known) > REPLY_LIMITS[-1]:
            second = replace(first, reply_tokens=REPLY_LIMITS[-1])
        last = replace(second, forms=usual | {"no_system"}, temperature="none")
        # Most servers do not know the limit's newer name, so it is no part of the others.
        renamed = replace(first, forms=usual | {"completion_limit"}, temperature="none")
        lessons = [first, second, last, replace(last, temperature="low")]
        if self.is_direct:
            lessons += [renamed, replace(renamed, reply_tokens=second.reply_tokens)]
        return list(dict.fromkeys(lessons))

    async def _with_most_reply(self, lesson: Lesson, known: Lesson) -> Lesson:
        if lesson.reply_tokens == known.reply_tokens:
            return lesson
        limits = [n for n in REPLY_LIMITS if self._reply(lesson) < n < self._reply(known)]
        larger = [replace(lesson, reply_tokens=n) for n in limits]
        whole = replace(lesson, reply_tokens=known.reply_tokens)
        if lesson.temperature != "one" and await self._or(whole, lesson) is whole:
            return whole
        return await self._first_taken(larger, self._takes) or lesson

    async def _with_freest_temperature(self, lesson: Lesson, known: Lesson) -> Lesson:
        def having(temperature: Temperature) -> Lesson:
            return replace(lesson, temperature=temperature)

        asked = self.call.params.get("temperature")
        if await self._or(free := having(known.temperature), lesson) is free:
            return free
        is_wild = asked is not None and not MILD[0] <= asked <= MILD[1]
        if is_wild and known.temperature == "any" and lesson.temperature != "low":  # It refused 1.
            usual = {**self.call.params, "temperature": USUAL_TEMPERATURE}
            if await self._send(twin_of(replace(self.call, params=usual)), free):
                return having("mild")
        return lesson

    def _shorter(self, known: Lesson) -> list[Lesson]:
        """The contexts that this call overflows, the largest first."""
        asked, lessons = self._reply(known), []
        for context in (1000 * n for n in CONTEXT_THOUSANDS):
            if context < self.call.estimated_tokens + asked:
                reply = min(asked, context // REPLY_SHARE)
                limit = reply if reply < asked else known.reply_tokens
                lessons.append(replace(known, reply_tokens=limit, prompt_tokens=context - reply))
        return lessons

    async def _first_taken(
        self, falling: Sequence[Lesson], takes: Callable[[Lesson], Awaitable[bool]]
    ) -> Lesson | None:
        """Tries the first, which is the likeliest, and then halves what is left."""
        low, high, at = 0, len(falling), 0
        while low < high:
            low, high = (low, at) if await takes(falling[at]) else (at + 1, high)
            at = (low + high) // 2
        return falling[low] if low < len(falling) else None

    async def _or(self, freer: Lesson, taken: Lesson) -> Lesson:
        """`freer` if the model takes that too. It is not asked if the request would be the same."""
        twin = twin_of(self.call)
        is_same = freer.applied_to(twin, self.language) == taken.applied_to(twin, self.language)
        return freer if is_same or await self._takes(freer) else taken

    async def _is_still_up(self, lesson: Lesson) -> bool:
        """A relay that broke in mid-search may answer 400 to anything, which proves no need."""
        return not self._last_refused or await self._takes(lesson)

    async def _fits(self, lesson: Lesson, tokens: int, cleared: ClearedSize) -> bool:
        if await self._send(padded(self.call, tokens), lesson):
            cleared.taken = max(cleared.taken, tokens)
        return tokens <= cleared.taken

    async def _takes(self, lesson: Lesson) -> bool:
        return await self._send(twin_of(self.call), lesson)

    async def _takes_in_full(self, lesson: Lesson) -> bool:
        return await self._send(padded(self.call, lesson.prompt_tokens or 0), lesson)

    async def _send(self, probe: ModelCall, lesson: Lesson) -> bool:
        self._last_refused = not await self.accepts(lesson.applied_to(probe, self.language))
        return not self._last_refused

    def _reply(self, lesson: Lesson) -> int:
        return int(lesson.applied_to(self.call, self.language).params.get("max_tokens") or 0)
