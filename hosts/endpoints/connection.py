"""Calls to one endpoint, and what they have shown that it does not take."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...assembler.blocks import Message
from ...log import logger
from ...scene.ports import Completion, ModelError
from .address import Endpoint
from .answers import AnswerReader
from .bodies import body_for, options_for, prefill_of
from .clients import SdkClient
from .faults import ProviderFault, without_key

IDLE_SECONDS = 90.0  # Counted once the model has begun: some think in silence for minutes.
MAX_DETAIL_CHARS = 300


class EndpointConnection:
    """Sends a call once, and again only without a parameter that the provider names."""

    def __init__(self, name: str, endpoint: Endpoint) -> None:
        self._name = name
        self._endpoint = endpoint
        self._client: SdkClient | None = None
        self._loading = asyncio.Lock()
        self._refused: set[str] = set()

    async def client(self) -> SdkClient:
        async with self._loading:
            self._client = self._client or await asyncio.to_thread(SdkClient, self._endpoint)
            return self._client

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    async def generate(
        self, messages: Sequence[Message], params: Mapping[str, Any], timeout: float
    ) -> Completion:
        if not (self._endpoint.key.isascii() and self._endpoint.key.isprintable()):
            raise ModelError("key", "The key has a character that no key can have.")
        client, wanted = await self.client(), options_for(self._endpoint, messages, params)
        deadline, refused = asyncio.get_running_loop().time() + timeout, set(self._refused)
        while True:
            options = {n: value for n, value in wanted.items() if _id(n, value) not in refused}
            sent = dict(options)
            if "max_tokens" in refused and "max_tokens" in wanted:
                sent["max_completion_tokens"] = wanted["max_tokens"]
            try:
                reader = await _read(client, body_for(self._endpoint, messages, sent), deadline)
                break
            except ProviderFault as fault:
                words = await asyncio.to_thread(fault.words, self._endpoint.key, messages)
                kind, status = fault.kind(words), fault.status
            if kind != "refused" or not (named := _named(words, options)):
                raise ModelError(kind, f"{status} {words}".strip()[:MAX_DETAIL_CHARS])
            refused |= {_id(name, options[name]) for name in named}
        if learnt := refused - self._refused:
            logger.warning("{} does not take {}", self._name, ", ".join(sorted(learnt)))
        self._refused |= refused
        answer = reader.completion(self._name, prefill_of(messages))
        return replace(answer, text=without_key(answer.text, self._endpoint.key))


async def _read(client: SdkClient, body: Mapping[str, Any], deadline: float) -> AnswerReader:
    """Text that came before a break or a time limit is paid for, and so is kept."""
    reader, loop = AnswerReader(), asyncio.get_running_loop()
    failure = ModelError("network", "The answer broke off.")
    try:
        # The SDK's own limit starts again at each byte, and busy servers send blank lines.
        async with asyncio.timeout_at(deadline) as limit, client.answer(body) as chunks:
            async for chunk in chunks:
                before = reader.pieces
                reader.feed(chunk)
                if reader.is_done:
                    break
                if reader.pieces > before:
                    limit.reschedule(min(deadline, loop.time() + IDLE_SECONDS))
            reader.end()
    except TimeoutError:
        failure = ModelError("timeout")
    except ConnectionError as error:
        failure = ModelError("network", str(error))
    if not (reader.is_complete or reader.has_text):
        raise failure
    return reader


def _id(name: str, value: object) -> str:
    """A refused temperature may only be out of range, so another is still tried."""
    return f"{name}={value}" if name == "temperature" else name


def _named(words: str, options: Mapping[str, Any]) -> set[str]:
    said = set(re.findall(r"[a-z_]+", words.lower()))
    if "penalty" in said:  # Gemini does not say which.
        said |= {"frequency_penalty", "presence_penalty"}
    if "include_usage" in said:
        said.add("stream_options")
    if "max_completion_tokens" not in said or not said & {"unsupported", "instead"}:
        said.discard("max_tokens")  # It is too large, and no limit at all is no cure.
    named = (said - {"max_completion_tokens"}) & options.keys()
    return named - {"temperature", "stream"} or named  # Those two are given up last.
