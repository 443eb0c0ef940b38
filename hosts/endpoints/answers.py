"""Read either API's answer, streamed or whole. Pure.

The SDKs' own readers find nothing in an answer that ignores `stream`, and do not say whether a
stream reached its end. So they send, and this reads the bytes.
"""

import json
from typing import Any

from ...scene.ports import Completion, Finish
from ...unicode import whole_characters
from .faults import ProviderFault

MAX_BYTES = 64 * 2**20  # A stream spends some 300 bytes on each token.
MIN_ECHO_CHARS = 8  # A reply may well begin with the same word as its prefill.

_FINISHES: dict[Finish, tuple[str, ...]] = {
    "stop": ("stop", "end_turn", "eos"),
    "length": ("length", "max_tokens", "model_context_window", "insufficient_system_resource"),
    "filter": ("content_filter", "refusal", "safety", "sensitive", "prohibited", "recitation"),
}


class AnswerReader:
    """Is fed an answer's bytes. Raises `ProviderFault` for an error inside it."""

    def __init__(self) -> None:
        self.pieces = 0  # Of text or reasoning. What only keeps the line open does not count.
        self.is_done = False
        self._size = 0
        self._line = bytearray()
        self._whole = bytearray()  # All that is not an event.
        self._is_stream = False
        self._texts: list[str] = []
        self._reason = ""
        self._usage: dict[str, Any] = {}

    @property
    def has_text(self) -> bool:
        return any(text.strip() for text in self._texts)

    def feed(self, data: bytes) -> None:
        if (size := self._size + len(data)) > MAX_BYTES:
            raise ProviderFault(502, "The answer is too large.")
        self._size = size
        *ended, rest = data.split(b"\n")
        for end in ended:
            line, self._line = bytes(self._line + end), bytearray()
            self._read_line(line)
        self._line += rest

    def end(self) -> None:
        self.feed(b"\n")
        if not self._is_stream:
            if not isinstance(whole := _parsed(self._whole), dict):
                raise ProviderFault(200, self._whole.decode(errors="replace"))
            self._read(whole)
            if not (self._texts or self._reason or whole.get("choices") == []):
                raise ProviderFault(200, whole)
            self.is_done = True

    @property
    def is_complete(self) -> bool:
        return self.is_done or bool(self._reason)

    def completion(self, model: str, prefill: str) -> Completion:
        """A stream that broke off is a cut reply, which can be continued."""
        finishes = (name for name, signs in _FINISHES.items() if self._reason.startswith(signs))
        finish: Finish = next(finishes, "unknown" if self.is_complete else "length")
        # An emoji's two halves may come in two events.
        text = "".join(self._texts).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        return Completion(_after(prefill, whole_characters(text)), model, *self._counts(), finish)

    def _read_line(self, line: bytes) -> None:
        line = line.removeprefix(b"\xef\xbb\xbf")
        if line.startswith(b"data:"):
            self._is_stream = True
            if line[5:].strip() == b"[DONE]":
                self.is_done = True
            elif isinstance(event := _parsed(line[5:]), dict):
                self._read(event)
        elif self._is_stream and isinstance(event := _parsed(line), dict):
            self._read(event)  # A relay that fails midway may add its error as plain JSON.
        elif not line.startswith((b":", b"event:")):
            self._whole += line + b"\n"

    def _read(self, event: dict[str, Any]) -> None:
        choice = _table(next(iter(_items(event.get("choices"))), None))
        if event.get("error") or choice.get("error") or event.get("type") == "error":
            raise ProviderFault(200, choice if choice.get("error") else event)
        said = _table(choice.get("delta")) or _table(choice.get("message"))  # OpenAI's.
        delta = _table(event.get("delta") or event.get("content_block"))  # Anthropic's.
        for content in (said.get("content"), event.get("content"), [delta]):
            self._add(content)
        thoughts = (said.get("reasoning_content"), said.get("reasoning"), delta.get("thinking"))
        self.pieces += any(thoughts)
        reason = choice.get("finish_reason") or (delta or event).get("stop_reason")
        if reason == "error":
            raise ProviderFault(502, "The provider stopped with an error.")
        if said.get("refusal"):
            self._reason = "refusal"
        self._reason = self._reason or str(reason or "").lower()
        self.is_done |= event.get("type") == "message_stop"
        for holder in (_table(event.get("message")), choice, event):
            counts = _table(holder.get("timings")) | _table(holder.get("usage"))
            counts |= _table(counts.get("prompt_tokens_details"))
            self._usage |= {name: n for name, n in counts.items() if type(n) is int and n > 0}

    def _add(self, content: object) -> None:
        parts = [{"text": content}] if isinstance(content, str) else map(_table, _items(content))
        for part in parts:
            text = part.get("text")
            if isinstance(text, str) and part.get("type", "text") in ("text", "text_delta"):
                self._texts.append(text)
                self.pieces += bool(text)

    def _counts(self) -> tuple[int, int, int]:
        def count(*names: str) -> int:
            return next((int(self._usage[name]) for name in names if name in self._usage), 0)

        read = count("cache_read_input_tokens")
        cached = count("cached_tokens", "prompt_cache_hit_tokens", "cache_n") or read
        # Anthropic's input is only what follows the last mark, and some relays pass that on.
        sent = count("prompt_tokens") or (
            count("input_tokens") + count("cache_creation_input_tokens") + read
        )
        if sent < cached:
            sent += cached + count("prompt_n")
        # Gemini bills its thinking, and counts it only in the total.
        got = max(count("completion_tokens", "output_tokens"), count("total_tokens") - sent)
        return sent, got, cached


def _after(prefill: str, text: str) -> str:
    """Less an echo of the prefill, and the white space that Claude was not sent and wrote again."""
    start = prefill.strip()
    if len(start) >= MIN_ECHO_CHARS and text.lstrip().startswith(start):
        text = text.lstrip().removeprefix(start)
    return text.removeprefix(prefill[len(prefill.rstrip()) :])


def _parsed(data: bytes | bytearray) -> object:
    try:
        return json.loads(data.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: object) -> list[object]:
    return value if isinstance(value, list) else []
