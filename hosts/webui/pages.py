"""The calls behind our pages in MaiBot's WebUI.

Whoever is logged in there owns the bot, and so counts as an operator.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Literal

from pydantic import validate_call
from pydantic_core import from_json

from ...messages import Language, Text, catalog
from ...scene.outbox import notice_of
from ...settings import Environment
from .calls import still_there


class WebUIPages:
    """Answers each call of a page, in the owner's language."""

    def __init__(
        self, open_database: Callable[[], Awaitable[None]], env: Environment, jobs: Sequence[object]
    ) -> None:
        self._open_database = open_database
        self._env = env
        self._calls = {
            (method.page_call, name): getattr(job, name)
            for job in jobs
            for name, method in vars(type(job)).items()
            if hasattr(method, "page_call")
        }

    async def call(self, kind: Literal["read", "change"], call: str, args: str) -> Any:
        """`args` is JSON. An error goes back as data: the host would hide its message."""
        language = self._env.language
        if call == "words":
            return {key: text[language] for key, text in catalog("webui").items()}
        try:
            await self._open_database()
            method = validate_call(still_there(self._calls.get((kind, call))))
            result = await method(**from_json(args))
        except Exception as error:
            result = {"error": notice_of(error)}
        return _rendered(result, language)


def _rendered(value: object, language: Language) -> Any:
    if isinstance(value, dict):
        return {key: _rendered(item, language) for key, item in value.items()}
    if isinstance(value, list):
        return [_rendered(item, language) for item in value]
    return value.render(language) if isinstance(value, Text) else value
