"""Copy and edit preprocessing templates. All chats share them, and their macros run."""

import asyncio
from dataclasses import dataclass

from ...library.template_files import TemplateFiles
from ...library.templates import PreprocessTemplate, TemplatePart
from .actor import Actor
from .rights import Right


@dataclass(frozen=True)
class TemplateActions:
    """Each returns the template as it then is."""

    files: TemplateFiles

    async def copy(self, actor: Actor, key: str, name: str) -> PreprocessTemplate:
        actor.require(Right.STOCK)
        return await asyncio.to_thread(self.files.copy, key, name)

    async def edit(
        self, actor: Actor, key: str, part: TemplatePart, text: str, *, append: bool
    ) -> PreprocessTemplate:
        actor.require(Right.STOCK)
        language = actor.env.language
        return await asyncio.to_thread(self.files.edit, key, part, language, text, append=append)

    async def undo(self, actor: Actor, key: str) -> PreprocessTemplate:
        actor.require(Right.STOCK)
        return await asyncio.to_thread(self.files.undo, key)

    async def restore(self, actor: Actor, key: str) -> PreprocessTemplate:
        actor.require(Right.STOCK)
        return await asyncio.to_thread(self.files.restore, key)
