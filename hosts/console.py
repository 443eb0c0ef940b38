"""The terminal as the host: one private chat, whose player is an operator."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..assembler.blocks import Message
from ..errors import UserError
from ..messages import Language, Text
from ..scene.ports import (
    BotPersona,
    Chat,
    ChatFile,
    Completion,
    IncomingMessage,
    ModelCatalog,
    Sender,
)

CONSOLE_CHAT = Chat("console:private:owner", "console")


class NoModel:
    """The model port of a console with no endpoint: it prints what it would have sent."""

    async def generate(
        self,
        messages: Sequence[Message],
        *,
        task: str,
        model: str,
        params: Mapping[str, Any],
        timeout: float,
    ) -> Completion:
        for message in messages:
            print(f"--- {message['role']} ---\n{message['content']}")
        print("---", ", ".join(f"{key}={value}" for key, value in params.items()))
        raise UserError("console.no_endpoint")

    def catalog(self) -> ModelCatalog:
        return ModelCatalog()

    async def embed(self, texts: Sequence[str]) -> None:
        return None


class ConsoleChat:
    """The chat port in a terminal."""

    reads_any_path = True

    def __init__(self, language: Language) -> None:
        name, description = Text("console.bot_name"), Text("console.bot_description")
        self.persona = BotPersona(name.render(language), description.render(language))

    def serves(self, chat: Chat) -> bool:
        return chat.id == CONSOLE_CHAT.id

    async def send_text(self, chat: Chat, text: str) -> bool:
        print(text, flush=True)
        return True

    async def send_forward(self, chat: Chat, parts: Sequence[str]) -> bool:
        return False

    async def send_picture(self, chat: Chat, html: str) -> bool:
        return False

    async def send_image(self, chat: Chat, image: bytes) -> bool:
        return False

    async def send_file(self, chat: Chat, file: ChatFile) -> bool:
        return False

    async def fetch_file(self, message: IncomingMessage, name: str) -> ChatFile | None:
        return None

    async def react(self, chat: Chat, message_id: str) -> bool:
        return False

    async def is_group_admin(self, chat: Chat, sender: Sender) -> bool:
        return False

    async def banned_spans(self, text: str) -> list[tuple[int, int]]:
        return []

    async def check(self) -> list[tuple[bool, Text]]:
        return []
