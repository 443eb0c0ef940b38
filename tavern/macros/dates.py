"""Dates in the tokens of Moment.js, in English whatever the machine's locale.

Arrow and Pendulum know only some of them: both print `ww`, `kk`, `gggg` and `llll` as they stand.
"""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_DAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")

_PRESETS = {
    "LT": "h:mm A",
    "LTS": "h:mm:ss A",
    "L": "MM/DD/YYYY",
    "LL": "MMMM D, YYYY",
    "LLL": "MMMM D, YYYY LT",
    "LLLL": "dddd, MMMM D, YYYY LT",
    "l": "M/D/YYYY",
    "ll": "MMM D, YYYY",
    "lll": "MMM D, YYYY LT",
    "llll": "ddd, MMM D, YYYY LT",
}


def _weekday(now: datetime) -> int:
    return now.isoweekday() % 7


def _saturday(now: datetime) -> date:
    """An American week belongs to the year in which it ends."""
    return now.date() + timedelta(days=6 - _weekday(now))


def _offset(now: datetime) -> str:
    return f"{now:%z}"[:5] or "+0000"


# Each of these also has an ordinal form with `o`, and a padded one with its last letter doubled.
_NUMBERS: dict[str, Callable[[datetime], int]] = {
    "M": lambda now: now.month,
    "Q": lambda now: (now.month + 2) // 3,
    "D": lambda now: now.day,
    "DDD": lambda now: now.timetuple().tm_yday,
    "d": _weekday,
    "e": _weekday,
    "E": lambda now: now.isoweekday(),
    "w": lambda now: (_saturday(now).timetuple().tm_yday + 6) // 7,
    "W": lambda now: now.isocalendar().week,
    "H": lambda now: now.hour,
    "h": lambda now: now.hour % 12 or 12,
    "k": lambda now: now.hour or 24,
    "m": lambda now: now.minute,
    "s": lambda now: now.second,
}
_WORDS: dict[str, Callable[[datetime], object]] = {
    "YYYY": lambda now: now.year,
    "yyyy": lambda now: now.year,
    "YY": lambda now: f"{now:%y}",
    "Y": lambda now: now.year,
    "gggg": lambda now: _saturday(now).year,
    "GGGG": lambda now: now.isocalendar().year,
    "MMMM": lambda now: _MONTHS[now.month - 1],
    "MMM": lambda now: _MONTHS[now.month - 1][:3],
    "DDDD": lambda now: f"{now:%j}",
    "dddd": lambda now: _DAYS[_weekday(now)],
    "ddd": lambda now: _DAYS[_weekday(now)][:3],
    "dd": lambda now: _DAYS[_weekday(now)][:2],
    "A": lambda now: "AM" if now.hour < 12 else "PM",
    "a": lambda now: "am" if now.hour < 12 else "pm",
    "SSS": lambda now: f"{now:%f}"[:3],
    "SS": lambda now: f"{now:%f}"[:2],
    "S": lambda now: f"{now:%f}"[:1],
    "ZZ": _offset,
    "Z": lambda now: f"{_offset(now)[:3]}:{_offset(now)[3:]}",
    "z": lambda now: "",
    "X": lambda now: int(now.timestamp()),
    "x": lambda now: int(now.timestamp() * 1000),
}
_NAMES = sorted([*_PRESETS, *_WORDS, *_NUMBERS], key=len, reverse=True)
_TOKEN = re.compile(
    r"\[(?P<quoted>[^\[\]]*)\]|\\(?P<escaped>.)|(?P<ordinal>DDD|[MQDdwW])o"
    r"|(?P<padded>[MDwWHhkms])(?P=padded)(?!(?P=padded))|" + "|".join(_NAMES)
)

# The largest count of a unit that is still said in that unit, with the unit's seconds.
_SPANS = (
    (44, 60, "a minute", "minutes"),
    (21, 3600, "an hour", "hours"),
    (25, 86_400, "a day", "days"),
    (10, 2_629_746, "a month", "months"),
    (10_000, 31_556_952, "a year", "years"),
)


def format_date(now: datetime, pattern: str) -> str:
    return _TOKEN.sub(lambda token: _fill(now, token), pattern)


def _fill(now: datetime, token: re.Match[str]) -> str:
    if token.lastgroup in ("quoted", "escaped"):
        return token[token.lastgroup]
    if token["padded"]:
        return f"{_NUMBERS[token['padded']](now):02}"
    if token["ordinal"]:
        number = _NUMBERS[token["ordinal"]](now)
        endings = {} if number // 10 % 10 == 1 else {1: "st", 2: "nd", 3: "rd"}
        return f"{number}{endings.get(number % 10, 'th')}"
    if token[0] in _PRESETS:
        return format_date(now, _PRESETS[token[0]])
    return str((_WORDS.get(token[0]) or _NUMBERS[token[0]])(now))


def clock_time(now: datetime, zone: str = "") -> str:
    if match := re.fullmatch(r"UTC([+-][0-9]{1,4})", zone):
        offset = int(match[1])  # Hours; from 16 on, minutes.
        now = now.astimezone(UTC) + timedelta(minutes=offset * 60 if abs(offset) < 16 else offset)
    return format_date(now, "LT")


def time_between(left: str, right: str) -> str:
    """Two ISO dates, as "in 3 days" or "an hour ago"."""
    try:
        first, second = (datetime.fromisoformat(text) for text in (left, right))
    except ValueError:
        return "Invalid date"
    first, second = (time.replace(tzinfo=time.tzinfo or UTC) for time in (first, second))
    seconds = (first - second).total_seconds()
    return f"in {_span(seconds)}" if seconds > 0 else f"{_span(-seconds)} ago"


def _span(seconds: float) -> str:
    if seconds >= 44.5:
        for most, unit, one, many in _SPANS:
            if (count := int(seconds / unit + 0.5)) <= most:
                return f"{count} {many}" if count > 1 else one
    return "a few seconds"
