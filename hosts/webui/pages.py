"""The calls behind our pages in MaiBot's WebUI, which `webui.json` declares.

Whoever is logged in there owns the bot, and so counts as an operator.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from ...messages import Language, Text, catalog
from ...scene.outbox import notice_of
from ...settings import Environment
from .library import LibraryPage
from .usage import UsagePage


@dataclass(frozen=True)
class WebUIPages:
    """Answers each call of a page, in the owner's language."""

    open_database: Callable[[], Awaitable[None]]
    library: LibraryPage
    usage: UsagePage
    env: Environment

    async def call(self, name: str, /, **args: Any) -> Any:
        """An error goes back as data: the host would hide an exception's message."""
        language, library, usage = self.env.language, self.library, self.usage
        if name == "words":
            return {key: text[language] for key, text in catalog("webui").items()}
        views: dict[str, Callable[..., Awaitable[object]]] = {
            "library": library.view,
            "entry": library.entry,
            "choose": library.choose,
            "import": library.upload,
            "usage": usage.usage,
            "prompt": usage.prompt,
            "message": usage.message,
        }
        try:
            await self.open_database()
            result = await views[name](**args)
        except Exception as error:
            result = {"error": notice_of(error)}
        return _rendered(result, language)


def _rendered(value: object, language: Language) -> Any:
    if isinstance(value, dict):
        return {key: _rendered(item, language) for key, item in value.items()}
    if isinstance(value, list):
        return [_rendered(item, language) for item in value]
    return value.render(language) if isinstance(value, Text) else value
