"""The calls behind our pages in MaiBot's WebUI, which `webui.json` declares.

Whoever is logged in there owns the bot, and so counts as an operator.
"""

from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any

from maibot_sdk import API

from ...commands.router import Desk
from ...messages import Language, Text, catalog
from ...scene.outbox import notice_of
from ...settings import Settings
from . import library, usage
from .upload import BrowserUpload


class WebUIPages:
    """Mixed into the plugin, because the host looks for `@API` methods there."""

    desk: Desk

    def settings(self) -> Settings:
        raise NotImplementedError

    @API("page_words")
    async def page_words(self) -> dict[str, str]:
        language = self.settings().plugin.language
        return {key: text[language] for key, text in catalog("webui").items()}

    @API("page_library")
    async def page_library(self, **args: Any) -> Any:
        return await self._answer(library.library, args)

    @API("page_entry")
    async def page_entry(self, **args: Any) -> Any:
        return await self._answer(library.entry, args)

    @API("page_choose")
    async def page_choose(self, **args: Any) -> Any:
        return await self._answer(library.choose, args)

    @API("page_import")
    async def page_import(self, **args: Any) -> Any:
        return await self._answer(self._upload.add, args)

    @API("page_usage")
    async def page_usage(self, **args: Any) -> Any:
        return await self._answer(usage.usage, args)

    @API("page_prompt")
    async def page_prompt(self, **args: Any) -> Any:
        return await self._answer(usage.prompt, args)

    @API("page_message")
    async def page_message(self, **args: Any) -> Any:
        return await self._answer(usage.message, args)

    @cached_property
    def _upload(self) -> BrowserUpload:
        return BrowserUpload()

    async def _answer(self, view: Callable[..., Awaitable[object]], args: dict[str, Any]) -> Any:
        """An error goes back as data: the host would hide an exception's message."""
        try:
            result = await view(await self.desk.open(), **args)
        except Exception as error:
            result = {"error": notice_of(error)}
        return _rendered(result, self.settings().plugin.language)


def _rendered(value: object, language: Language) -> Any:
    if isinstance(value, dict):
        return {key: _rendered(item, language) for key, item in value.items()}
    if isinstance(value, list):
        return [_rendered(item, language) for item in value]
    return value.render(language) if isinstance(value, Text) else value
