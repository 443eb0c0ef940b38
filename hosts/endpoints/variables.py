"""The console's own model: an OpenAI-compatible endpoint, named by the usual variables."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from ...assembler.blocks import Message
from ...errors import UserError
from ...log import logger
from ...scene.ports import EMBEDDING, Completion, Embeddings, ModelCatalog
from ...settings import ModelSettings
from .address import Endpoint, locate
from .connection import EndpointConnection
from .keys import variable

VARIABLES = ("OPENAI_BASE_URL", "OPENAI_API_KEY", "OPENAI_MODEL")
EMBED_SECONDS = 120

_USUAL = ModelSettings()


# The SDK does not check an answer, and relays answer 200 with an error or a web page.
class _Vector(BaseModel):
    index: int | None = None
    embedding: list[float]


class _Vectors(BaseModel):
    data: list[_Vector]


class ConsoleModels:
    """In the console, what MaiBot's models are in the bot."""

    def __init__(self) -> None:
        url, self._key, self._model = map(variable, VARIABLES)
        if not self._model:
            raise UserError("console.which_model")
        self._url = locate(url or "https://api.openai.com/v1", "openai", is_exact=True)[1]
        self._embedding_model = variable("OPENAI_EMBEDDING_MODEL")
        self._connections: dict[str, EndpointConnection] = {}

    async def generate(
        self,
        messages: Sequence[Message],
        *,
        task: str,
        model: str,
        params: Mapping[str, Any],
        timeout: float,
    ) -> Completion:
        return await self._connection(model or self._model).generate(messages, params, timeout)

    async def embed(self, texts: Sequence[str]) -> Embeddings | None:
        if not self._embedding_model:
            return None
        try:
            client = await self._connection(self._model).client()
            async with asyncio.timeout(EMBED_SECONDS):
                answer = await client.embeddings(self._embedding_model, texts)
            data = _Vectors.model_validate_json(answer).data
        except (OSError, ValueError) as error:
            logger.warning("Embedding failed: {}", type(error).__name__)
            return None
        vectors = [item.embedding for item in sorted(data, key=lambda item: item.index or 0)]
        return Embeddings(self._embedding_model, vectors) if len(vectors) == len(texts) else None

    def catalog(self) -> ModelCatalog:
        tasks = dict.fromkeys((_USUAL.story_task, _USUAL.side_task), (self._model,))
        return ModelCatalog(tasks={**tasks, EMBEDDING: [self._embedding_model]}, is_direct=bool)

    async def close(self) -> None:
        await asyncio.gather(*(each.close() for each in self._connections.values()))

    def _connection(self, model: str) -> EndpointConnection:
        if model not in self._connections:
            endpoint = Endpoint("openai", self._url, model, self._key)
            self._connections[model] = EndpointConnection(model, endpoint)
        return self._connections[model]
