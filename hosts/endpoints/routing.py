"""One model port for the owner's endpoints and the host's models."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...assembler.blocks import Message
from ...errors import UserError
from ...log import logger
from ...scene.ports import Completion, Embeddings, Failure, ModelCatalog, ModelError, ModelPort
from ...settings import EndpointSettings, ModelSettings, Settings
from ..maibot.model_config import MODEL_CONFIG
from .address import Endpoint, resolve
from .connection import EndpointConnection
from .keys import KeyFolder

_KEY_PROBLEMS = ("endpoints.no_variable", "endpoints.no_file")


class RoutedModels:
    """An endpoint's name stands for a model, or for a task. All other names are the host's."""

    def __init__(
        self,
        host: ModelPort,
        settings: Callable[[], Settings],
        data_dir: Path,
        model_config: Path = MODEL_CONFIG,
    ) -> None:
        self._host = host
        self._settings = settings
        self._keys = KeyFolder(data_dir)
        self._model_config = model_config
        self._connections: dict[tuple[str, Endpoint], EndpointConnection] = {}

    async def generate(
        self,
        messages: Sequence[Message],
        *,
        task: str,
        model: str,
        params: Mapping[str, Any],
        timeout: float,
    ) -> Completion:
        if not (listed := self._listed(model or task)):
            return await self._host.generate(
                messages, task=self._hosts_task(task), model=model, params=params, timeout=timeout
            )
        try:
            return await (await self._connection(listed)).generate(messages, params, timeout)
        except ModelError as error:
            logger.warning(
                "The endpoint {} failed ({}): {}", listed.label, error.kind, error.detail
            )
            raise

    async def embed(self, texts: Sequence[str]) -> Embeddings | None:
        return await self._host.embed(texts)

    def catalog(self) -> ModelCatalog:
        catalog, models = self._host.catalog(), self._settings().models
        names = (models.story_task, models.side_task)
        tasks = {name: [listed.label] for name in names if (listed := self._listed(name))}
        return replace(
            catalog,
            tasks={**catalog.tasks, **tasks},
            is_direct=lambda name: bool(self._listed(name)) or catalog.is_direct(name),
        )

    async def close(self) -> None:
        await asyncio.gather(*(each.close() for each in self._connections.values()))

    def _listed(self, name: str) -> EndpointSettings | None:
        endpoints, name = self._settings().models.endpoints, name.strip().casefold()
        return next((each for each in endpoints if name and each.label.casefold() == name), None)

    def _hosts_task(self, task: str) -> str:
        """The host wants one of its own tasks, even with the name of a model."""
        if not self._listed(task):
            return task
        is_story = task == self._settings().models.story_task
        return ModelSettings().story_task if is_story else ModelSettings().side_task

    async def _connection(self, listed: EndpointSettings) -> EndpointConnection:
        """The settings and the key are read for each call, so a change needs no restart."""
        try:
            endpoint = await asyncio.to_thread(resolve, listed, self._keys, self._model_config)
        except UserError as error:
            kind: Failure = "key" if error.text.key in _KEY_PROBLEMS else "task"
            raise ModelError(kind, error.text.render(self._settings().plugin.language)) from None
        if (known := (listed.label, endpoint)) not in self._connections:
            self._connections[known] = EndpointConnection(*known)
        return self._connections[known]
