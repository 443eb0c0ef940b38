"""What templates and card scripts share: our own JavaScript, and how a failure is named."""

import hashlib
import re
from functools import cache
from pathlib import Path

from ...messages import Text
from ...unicode import whole_characters
from .ports import ScriptError

_LACKING = re.compile(r"(zod) lacks (\S+)|we lack (\S+)")
_NO_ENGINE = ("javascript.missing", "javascript.no_lodash", "javascript.not_started")


@cache
def sources(*names: str) -> tuple[str, ...]:
    """The prelude, lodash and the named files. lodash comes second, to see the prelude's clock."""
    try:
        from xstatic.pkg.lodash import BASE_DIR
    except ImportError as error:
        raise ScriptError("javascript.no_lodash") from error
    here = Path(__file__).parent
    paths = (here / "prelude.js", Path(BASE_DIR, "lodash.min.js"), *(here / n for n in names))
    return tuple(path.read_text("utf-8") for path in paths)


def key_of(*code: str) -> str:
    """Names code among the engine's culprits."""
    return hashlib.sha256("\0".join(code).encode(errors="replace")).hexdigest()[:16]


def cause_of(problem: Text) -> str:
    """Names a problem, to tell it once. All that fail for want of an engine are one problem."""
    reason = problem.values.get("reason")
    return reason.key if isinstance(reason, Text) and reason.key in _NO_ENGINE else str(problem)


def reason_for(error: str) -> Text:
    """What to tell the owner of an error that a card's code threw."""
    error = whole_characters(error)
    if lacking := _LACKING.search(error):
        return Text("javascript.lacks", name=" ".join(filter(None, lacking.groups())))
    return Text("javascript.error", detail=error)
