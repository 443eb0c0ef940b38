"""`/probe ping` answers; between `/probe on` and `/probe off` each message gets one model call.

After `/probe load`, that call sends the messages in `payload.json`, in the probe's data folder.
"""

import asyncio
import json
from typing import Any

from maibot_sdk import Command, Field, HookHandler, MaiBotPlugin, PluginConfigBase


class PluginSection(PluginConfigBase):
    enabled: bool = True
    config_version: str = "1.0.0"
    pong: str = "pong"


class ProbeConfig(PluginConfigBase):
    plugin: PluginSection = Field(default_factory=PluginSection)


def typed_text(message: dict[str, Any]) -> str:
    """What the sender typed, without mentions or quoted text."""
    return "".join(s["data"] for s in message["raw_message"] if s["type"] == "text").strip()


class Probe(MaiBotPlugin):
    config_model = ProbeConfig

    async def on_load(self) -> None:
        self.state = self.ctx.paths.data_dir / "chats.json"
        self.chats = set(json.loads(self.state.read_text())) if self.state.exists() else set()
        self.turns: set[asyncio.Task[None]] = set()
        self.payload: list[dict[str, str]] = []

    async def on_unload(self) -> None:
        for turn in self.turns:
            turn.cancel()

    async def on_config_update(self, scope: str, config_data: dict[str, Any], version: str) -> None:
        pass

    # The host searches the flattened text, in which a mention or a quote comes first. So the
    # pattern is loose, and the handler decides from the text segments.
    @Command("probe", pattern=r"(?:^|\s)/probe\b")
    async def command(
        self, message: dict[str, Any], stream_id: str, **_: Any
    ) -> tuple[bool, str, bool]:
        match typed_text(message).split():
            case ["/probe", "ping"]:
                answer = self.config.plugin.pong
            case ["/probe", "on" | "off" as answer]:
                (self.chats.add if answer == "on" else self.chats.discard)(stream_id)
                self.state.write_text(json.dumps(sorted(self.chats)))
            case ["/probe", "load" as answer]:
                self.payload = json.loads((self.ctx.paths.data_dir / "payload.json").read_bytes())
            case _:
                return True, "not a probe command", False
        await self.ctx.send.text(answer, stream_id, storage_message=False)
        return True, answer, True

    @HookHandler("chat.receive.after_process")
    async def take_over(self, message: dict[str, Any], **_: Any) -> dict[str, str]:
        chat, text = message["session_id"], typed_text(message)
        if chat not in self.chats or text.startswith("/"):
            return {"action": "continue"}
        if text and not message["is_notify"]:
            turn = asyncio.create_task(self.answer(chat, text))
            self.turns.add(turn)
            turn.add_done_callback(self.turns.discard)
        return {"action": "abort"}

    async def answer(self, chat: str, text: str) -> None:
        prompt = self.payload or [{"role": "user", "content": text}]
        result = await self.ctx.llm.generate(prompt, task_name="replyer", timeout_ms=250_000)
        reply = result["response"] if result["success"] else "model call failed"
        await self.ctx.send.text(reply, chat, storage_message=False)


def create_plugin() -> Probe:
    return Probe()
