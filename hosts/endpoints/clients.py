"""The two SDKs, set up so that an endpoint gets its own key and nothing else. Slow to import."""

import logging
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from .address import Endpoint
from .faults import ProviderFault

CONNECT_SECONDS = 10
# The SDKs add headers from their environment variables, which are meant for some other endpoint.
_OWN_HEADERS = ("host", "accept", "content-", "user-agent", "anthropic-version", "x-stainless-")


class SdkClient:
    """Sends requests to one endpoint. Make it in a worker thread."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._sdk: Any
        make: Any
        if endpoint.api == "anthropic":
            import anthropic

            self._sdk, make = anthropic, anthropic.AsyncAnthropic
        else:
            import openai

            self._sdk, make = openai, openai.AsyncOpenAI
        # MaiBot files every debug line, and these hold the whole prompt and the answer's headers.
        for library in (endpoint.api, "httpcore", "httpcore2"):
            logging.getLogger(library).setLevel(logging.INFO)
        self._client: Any = make(
            base_url=endpoint.url,
            api_key="none",  # So no variable is read, and the SDK's logs cannot hold the key.
            max_retries=0,  # They would be billed unseen.
            timeout=self._sdk.Timeout(None, connect=CONNECT_SECONDS),
            http_client=self._sdk.DefaultAsyncHttpxClient(
                follow_redirects=False, event_hooks={"request": [self._sign]}
            ),
        )
        is_anthropic = endpoint.api == "anthropic"
        calls = self._client.messages if is_anthropic else self._client.chat.completions
        self._create = calls.with_streaming_response.create

    async def _sign(self, request: Any) -> None:
        for name in [name for name in request.headers if not name.startswith(_OWN_HEADERS)]:
            del request.headers[name]
        key = self._endpoint.key or "none"  # A local server needs no key.
        request.headers["authorization"] = f"Bearer {key}"
        if self._endpoint.api == "anthropic":  # Relays read one or the other.
            request.headers["x-api-key"] = key

    @asynccontextmanager
    async def answer(self, body: Mapping[str, Any]) -> AsyncIterator[AsyncIterator[bytes]]:
        """The answer's bytes. Raises `ProviderFault`, or `ConnectionError`."""
        known = ("model", "messages", "stream", "max_tokens")
        named = {name: body[name] for name in known if name in body}
        extra = {name: value for name, value in body.items() if name not in named}
        try:
            async with self._create(**named, extra_body=extra) as response:
                yield _chunks(response)
        except self._sdk.APIStatusError as error:
            raise ProviderFault(error.status_code, error.body) from None
        except self._sdk.APIError as error:
            raise ConnectionError(type(error.__cause__ or error).__name__) from None

    async def embeddings(self, model: str, texts: Sequence[str]) -> bytes:
        create = self._client.embeddings.with_raw_response.create
        try:
            response = await create(input=list(texts), model=model, encoding_format="float")
        except self._sdk.APIError as error:
            raise ConnectionError(type(error).__name__) from None
        return bytes(response.content)

    async def close(self) -> None:
        await self._client.close()


async def _chunks(response: Any) -> AsyncIterator[bytes]:
    try:
        async for chunk in response.iter_bytes():
            yield chunk
    except Exception as error:  # Which HTTP library raises it depends on the SDK's version.
        raise ConnectionError(type(error).__name__) from None
