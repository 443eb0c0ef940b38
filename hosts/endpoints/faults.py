"""A provider's error: its kind, and its words less any key or story. Pure."""

import json
import re
from collections.abc import Sequence
from urllib.parse import quote

from ...assembler.blocks import Message
from ...pasted_keys import BRANDED
from ...scene.ports import Failure
from ...unicode import whole_characters

MAX_READ_CHARS = 2000
MIN_KEY_CHARS = 8  # Local servers take any word as a key.
# So long a stretch of the prompt in an error is a quotation, and no accident.
QUOTED_ASCII, QUOTED_OTHER = 20, 4

_BY_STATUS: dict[int, Failure] = {401: "key", 402: "key", 403: "key", 408: "network", 429: "rate"}
_BY_STATUS |= {504: "timeout", 524: "timeout"}  # A relay gave up; the model may still be writing.
# These come before the status: new-api sends its filter's verdict as a 500, and OpenAI an empty
# account as a 429.
_BY_WORDS: dict[Failure, str] = {
    "filtered": r"content[_ ](?:filter|policy|management policy|exists risk)|prohibited_content"
    r"|sensitive_?(?:words|content)|prompt_blocked|data_?inspection_?failed|was flagged"
    r"|敏感(?:内容|词)",
    "key": r"insufficient[_ ](?:user_)?(?:quota|balance)|credit balance|pre_consume_token_quota"
    r"|authentication_error|invalid_api_key|api[_ ]key[_ ](?:not valid|invalid)|valid api key",
    "task": r"model_not_found|model not exist",
    "rate": r"rate_limit",
}
_PARTLY_HIDDEN_KEY = re.compile(r"(?<![\w-])[\w-]{2,40}\*{3,200}[\w-]{2,40}", re.ASCII)
_ESCAPES = re.compile(r"(?:\\{1,4}u[0-9a-fA-F]{4})+")


class ProviderFault(Exception):
    """An error as it came, which may hold the key and the prompt. It never leaves this package."""

    def __init__(self, status: int, body: object) -> None:
        super().__init__(status)
        error = body[0] if isinstance(body, list) and body else body  # Gemini's is in a list.
        if isinstance(error, dict):
            error = error.get("error") or error
        fields = error if isinstance(error, dict) else {"message": error}
        code = fields.get("code")
        self.status = code if status == 200 and type(code) is int and 400 <= code < 600 else status
        metadata = fields.get("metadata")  # OpenRouter's has the words of the provider behind it.
        said = [fields.get(name) for name in ("code", "type", "param", "message", "msg", "detail")]
        said.append(metadata.get("raw") if isinstance(metadata, dict) else None)
        self._words = " ".join(dict.fromkeys(str(part) for part in said if part))

    def words(self, key: str, messages: Sequence[Message]) -> str:
        if self._words.lstrip().startswith("<"):
            return "(a web page)"
        words = without_key(self._words, key)[:MAX_READ_CHARS]
        words = _PARTLY_HIDDEN_KEY.sub("***", BRANDED.sub("***", words))
        words = whole_characters(_ESCAPES.sub("…", words))
        return " ".join(_without_quotations(words, messages).split())

    def kind(self, words: str) -> Failure:
        for kind, signs in _BY_WORDS.items():
            if re.search(signs, words, re.IGNORECASE):
                return kind
        if 300 <= self.status < 400:
            return "network"
        is_refusal = 400 <= self.status < 500 or (self.status == 200 and "invalid_request" in words)
        return _BY_STATUS.get(self.status, "refused" if is_refusal else "server")


def without_key(text: str, key: str) -> str:
    if len(key) >= MIN_KEY_CHARS:
        forms = (key, quote(key, safe=""), json.dumps(key)[1:-1], key.removeprefix("sk-"))
        for form in forms:
            text = text.replace(form, "***")
    return text


def _without_quotations(words: str, messages: Sequence[Message]) -> str:
    prompt = "\n".join(message["content"] for message in messages)
    hidden: set[int] = set()
    for start in range(len(words)):
        short = words[start : start + QUOTED_OTHER]
        size = QUOTED_OTHER if not any(map(str.isascii, short)) else QUOTED_ASCII
        if start + size <= len(words) and words[start : start + size] in prompt:
            hidden.update(range(start, start + size))
    words = "".join("…" if place in hidden else letter for place, letter in enumerate(words))
    for text in (message["content"].strip() for message in messages):
        if len(text) >= (QUOTED_ASCII // 2 if text.isascii() else 2):
            words = words.replace(text, "…")
    return re.sub("…+", "…", words)
