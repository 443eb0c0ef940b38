"""An OpenAI-compatible endpoint, named by the usual environment variables."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, cast

import openai
from pydantic import BaseModel, ValidationError

from ..assembler.blocks import Message
from ..errors import UserError
from ..log import logger
from ..scene.ports import EMBEDDING, Completion, Embeddings, Failure, ModelCatalog, ModelError
from ..unicode import whole_characters

EMBED_SECONDS = 120

_BY_STATUS: dict[int, Failure] = {401: "key", 402: "key", 403: "key", 408: "network", 429: "rate"}
_BY_STATUS |= {504: "timeout", 524: "timeout"}  # A relay gave up; the model may still be writing.


# The client does not check an answer, and relays answer 200 with an error or a web page.
class _Part(BaseModel):
    type: str = ""
    text: str = ""


class _Said(BaseModel):
    content: str | list[_Part] | None = None  # Reasoning comes in other fields, or other parts.


class _Choice(BaseModel):
    message: _Said


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Answer(BaseModel):
    choices: list[_Choice]
    usage: _Usage | None = None


class _Vector(BaseModel):
    index: int | None = None
    embedding: list[float]


class _Vectors(BaseModel):
    data: list[_Vector]


class OpenAIEndpoint:
    """The model port of the console."""

    def __init__(self) -> None:
        self._model = _variable("OPENAI_MODEL")
        self._embedding_model = _variable("OPENAI_EMBEDDING_MODEL")
        if not self._model:
            raise UserError("console.which_model")
        self._unsupported: defaultdict[str, set[str]] = defaultdict(set)
        self._client = openai.AsyncOpenAI(
            base_url=_variable("OPENAI_BASE_URL").removesuffix("/chat/completions")
            or "https://api.openai.com/v1",
            api_key=_variable("OPENAI_API_KEY") or "none",  # A local server needs no key.
            max_retries=0,  # They would be billed unseen.
        )

    async def generate(
        self,
        messages: Sequence[Message],
        *,
        task: str,
        model: str,
        params: Mapping[str, Any],
        timeout: float,
    ) -> Completion:
        model = model or self._model
        try:
            # The client's own limit starts again at each byte, and busy servers send blank lines.
            async with asyncio.timeout(timeout):
                answer = await self._complete(messages, model, params)
        except TimeoutError as error:
            raise ModelError("timeout") from error
        except openai.APIStatusError as error:
            raise ModelError(_failure(error)) from error
        except UnicodeEncodeError as error:  # A key with a character that no header can hold.
            raise ModelError("key") from error
        except openai.APIError as error:
            raise ModelError("network") from error
        except ValueError as error:
            raise ModelError("server") from error
        if not answer.choices:
            raise ModelError("empty")
        text, usage = answer.choices[0].message.content or "", answer.usage or _Usage()
        if not isinstance(text, str):
            text = "".join(part.text for part in text if part.type == "text")
        return Completion(
            whole_characters(text), model, usage.prompt_tokens or 0, usage.completion_tokens or 0
        )

    async def _complete(
        self, messages: Sequence[Message], model: str, params: Mapping[str, Any]
    ) -> _Answer:
        """Reasoning models refuse some parameters, by name and for free: go on without those."""
        unsupported = self._unsupported[model]
        while True:
            body = {key: value for key, value in params.items() if key not in unsupported}
            if "max_tokens" in unsupported and "max_tokens" in params:
                body["max_completion_tokens"] = params["max_tokens"]
            try:
                response = await self._client.chat.completions.with_raw_response.create(
                    messages=cast(Any, messages),
                    model=model,
                    extra_body=body,
                    timeout=openai.Timeout(None, connect=10),
                )
            except openai.BadRequestError as error:
                is_named = error.code in ("unsupported_parameter", "unsupported_value")
                if not is_named or error.param not in body.keys() & params.keys():
                    raise
                logger.warning("{} does not take {}", model, error.param)
                unsupported.add(str(error.param))
            else:
                return _Answer.model_validate(response.http_response.json())

    async def embed(self, texts: Sequence[str]) -> Embeddings | None:
        if not self._embedding_model:
            return None
        try:
            async with asyncio.timeout(EMBED_SECONDS):
                response = await self._client.embeddings.with_raw_response.create(
                    input=list(texts), model=self._embedding_model, encoding_format="float"
                )
            data = _Vectors.model_validate_json(response.content).data
        except (openai.APIError, ValidationError, UnicodeEncodeError, TimeoutError) as error:
            logger.warning("Embedding failed: {}", type(error).__name__)
            return None
        vectors = [item.embedding for item in sorted(data, key=lambda item: item.index or 0)]
        return Embeddings(self._embedding_model, vectors) if len(vectors) == len(texts) else None

    def catalog(self) -> ModelCatalog:
        return ModelCatalog(tasks={EMBEDDING: [self._embedding_model]})

    async def close(self) -> None:
        await self._client.close()


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip(' "')  # Windows' `set` keeps quotes and spaces.


def _failure(error: openai.APIStatusError) -> Failure:
    if error.code == "insufficient_quota":  # It comes as a 429, but waiting does not help.
        return "key"
    return _BY_STATUS.get(error.status_code, "refused" if error.status_code < 500 else "server")
