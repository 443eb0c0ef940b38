"""An OpenAI-compatible endpoint, named by the usual environment variables."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, cast

import openai

from ..assembler.blocks import Message
from ..errors import UserError
from ..log import logger
from ..scene.ports import Completion, Embeddings, Failure, ModelError

_BY_STATUS: dict[int, Failure] = {401: "key", 402: "key", 403: "key", 429: "rate"}


class Endpoint:
    def __init__(self) -> None:
        self._model = os.environ.get("OPENAI_MODEL", "")
        self._embedding_model = os.environ.get("OPENAI_EMBEDDING_MODEL", "")
        if not self._model:
            raise UserError("console.which_model")
        # A local server needs no key, but the client insists on one. Retries would be billed unseen.
        key = os.environ.get("OPENAI_API_KEY") or "none"
        self._client = openai.AsyncOpenAI(api_key=key, max_retries=0)

    async def generate(
        self, messages: Sequence[Message], model: str, params: Mapping[str, Any], timeout: float
    ) -> Completion:
        model = model or self._model
        try:
            answer = await self._client.chat.completions.create(
                messages=cast(Any, messages), model=model, extra_body=params, timeout=timeout
            )
        except openai.APITimeoutError as error:
            raise ModelError("timeout") from error
        except openai.APIStatusError as error:
            other: Failure = "refused" if error.status_code < 500 else "server"
            raise ModelError(_BY_STATUS.get(error.status_code, other)) from error
        except (openai.APIError, ValueError) as error:
            raise ModelError("network") from error
        if not getattr(answer, "choices", None):  # Relays answer 200 with an error, or a web page.
            raise ModelError("server")
        text, usage = getattr(answer.choices[0].message, "content", None), answer.usage
        used = (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)
        return Completion(text or "", model, *used)

    async def embed(self, texts: Sequence[str]) -> Embeddings | None:
        if not self._embedding_model:
            return None
        try:
            answer = await self._client.embeddings.create(
                input=list(texts), model=self._embedding_model, encoding_format="float"
            )
        except (openai.APIError, ValueError) as error:
            logger.warning("Embedding failed: {}", type(error).__name__)
            return None
        return Embeddings(self._embedding_model, [item.embedding for item in answer.data])

    async def close(self) -> None:
        await self._client.close()
