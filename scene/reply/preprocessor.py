"""Read what the preprocessor answered."""

import re

from . import without_thinking

MAX_QUERY_CHARS = 300
MAX_OUTPUT_CHARS = 4000


def read_answer(text: str) -> tuple[str, str]:
    """The output and the query. A tag that is missing, cut off or overlong gives an empty one."""
    answer = without_thinking(text)
    output, query = _tagged(answer, "output"), _tagged(answer, "query")
    return output if len(output) <= MAX_OUTPUT_CHARS else "", query[:MAX_QUERY_CHARS]


def _tagged(text: str, tag: str) -> str:
    """The last whole pair: an earlier one is the model repeating its instructions."""
    found, start = "", None
    for match in re.finditer(rf"<(/?){tag}\s*>", text, re.IGNORECASE):
        if not match[1]:
            start = match.end()
        elif start is not None:
            found, start = text[start : match.start()], None
    return found.strip()
