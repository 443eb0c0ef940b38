"""The plugin behind a fake host, with a scripted model: messages in, messages out."""

import asyncio
import json
import uuid
from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from maibot_scene.app import SceneApp
from maibot_scene.hosts.mcp.tools import McpTools
from maibot_scene.scene.ports import (
    BotPersona,
    Chat,
    Completion,
    IncomingMessage,
    ModelCatalog,
    Sender,
)
from maibot_scene.settings import Environment, Settings

OPERATOR = "10001"
PLAYER = "20001"
DEFAULT_REPLY = "雨还在下。"


def trailer(variables=None, **rest):
    body = json.dumps({"new_variables": variables or {}, **rest}, ensure_ascii=False)
    return f"\n<<<SYSTEMOUTPUT>>>{body}<<<SYSTEMOUTPUT>>>"


@dataclass
class Call:
    task: str
    model: str
    messages: list
    params: dict

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.messages)


class Held:
    """A scripted reply that the model keeps back until `release`."""

    def __init__(self, reply):
        self.reply = reply
        self.asked = asyncio.Event()
        self.released = asyncio.Event()

    def release(self):
        self.released.set()


class FakeHost:
    persona = BotPersona("麦麦", "爱看雨的书店店员。")
    reads_any_path = False

    def __init__(self):
        self.calls = []
        self.scripts = defaultdict(deque)
        self.sent = []  # (chat id, text)
        self.pictures = None  # Make it a list to let pictures through.
        self.images = []  # (how many texts had been sent, the image)
        self.files = None  # Likewise for files.
        self.uploads = {}  # Message id -> File.
        self.admins = set()
        self.banned = []
        self.models = ModelCatalog()
        self.embedder = None  # texts -> Embeddings
        self.accepts = lambda text: True
        self.forwards = True
        self.reactions = []  # Message ids. Make it None for a chat that has no reactions.

    async def generate(self, messages, *, task, model, params, timeout):
        self.calls.append(Call(task, model, list(messages), dict(params)))
        reply = self.scripts[task].popleft() if self.scripts[task] else DEFAULT_REPLY
        if isinstance(reply, Held):
            reply.asked.set()
            await reply.released.wait()
            reply = reply.reply
        if isinstance(reply, Exception):
            raise reply
        return (
            reply if isinstance(reply, Completion) else Completion(reply, model or f"mock-{task}")
        )

    def catalog(self):
        return self.models

    async def embed(self, texts):
        return self.embedder(texts) if self.embedder else None

    def serves(self, chat):
        return True

    async def send_text(self, chat, text):
        if accepted := self.accepts(text):
            self.sent.append((chat.id, text))
        return accepted

    async def send_forward(self, chat, parts):
        return self.forwards and await self.send_text(chat, "\n".join(["[forward]", *parts]))

    async def send_picture(self, chat, html):
        if self.pictures is not None:
            self.pictures.append(html)
        return self.pictures is not None

    async def send_image(self, chat, image):
        self.images.append((len(self.sent), image))
        return True

    async def send_file(self, chat, file):
        if self.files is not None:
            self.files.append(file)
        return self.files is not None

    async def react(self, chat, message_id):
        if self.reactions is not None:
            self.reactions.append(message_id)
        return self.reactions is not None

    async def fetch_file(self, message, name):
        return self.uploads.get(message.id if name else message.quoted_id or message.id)

    async def is_group_admin(self, chat, sender):
        return sender.id.partition(":")[2] in self.admins

    async def banned_spans(self, text):
        starts = [(at, word) for word in self.banned for at in range(len(text))]
        return [(at, at + len(word)) for at, word in starts if text.startswith(word, at)]

    async def check(self):
        return []


class SwappableTools:
    """Set `port` to give a running bot other tools."""

    def __init__(self, port):
        self.port = port

    def __getattr__(self, name):
        return getattr(self.port, name)


class Bot:
    """Use the `bot` fixture. Change `bot.settings` and `bot.now` freely."""

    def __init__(self, data_dir):
        self.data_dir = data_dir
        self.settings = Settings()
        self.settings.play.utc_offset = "+08:00"
        self.host = FakeHost()
        self.now = datetime(2030, 5, 1, 9, 30, tzinfo=timezone(timedelta(hours=8)))

    def build(self):
        env = Environment(lambda: self.settings, lambda: self.now)
        self.tools = SwappableTools(McpTools(env.read_settings))
        self.app = SceneApp(self.data_dir, env, self.host, self.host, self.tools)

    async def start(self):
        self.build()
        await self.app.open()

    async def restart(self):
        await self.app.close()
        await self.start()

    def script(self, *replies, task="replyer"):
        """Each is a text, a `Completion`, an exception to raise, or a `Held`."""
        self.host.scripts[task].extend(replies)

    @property
    def story_calls(self):
        return [call for call in self.host.calls if call.task == "replyer"]

    @property
    def prompt(self):
        """All the text of the last story call."""
        return self.story_calls[-1].text

    def put_import(self, name, content):
        """Leave a file in the import folder: bytes as they are, anything else as JSON."""
        folder = self.data_dir / "imports"
        folder.mkdir(exist_ok=True)
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        (folder / name).write_bytes(data)

    async def send(self, text, user=OPERATOR, group=None, name=None, file=None, **details):
        """Deliver a message without waiting for answers; returns whether the plugin took it."""
        self.now += timedelta(milliseconds=1)
        chat = (
            Chat(f"qq:group:{group}", f"群{group}", True) if group else Chat(f"qq:private:{user}")
        )
        sender = Sender(f"qq:{user}", name or f"玩家{user}", user == OPERATOR)
        details.setdefault("id", uuid.uuid4().hex)
        if file:
            self.host.uploads[details["id"]] = file
            details["file_name"] = file.name
        message = IncomingMessage(chat=chat, sender=sender, text=text, **details)
        return await self.app.router.receive(message)

    async def say(self, text, *args, **kwargs):
        """Deliver a message, and return all that the bot then sent, as one text."""
        start = len(self.host.sent)
        await self.send(text, *args, **kwargs)
        await self.app.settle()
        return "\n".join(text for _, text in self.host.sent[start:])

    async def ask(self, text, *args, **kwargs):
        """`say` for a command that is sent while a turn is held back or a round is open."""
        start = len(self.host.sent)
        await self.send(text, *args, **kwargs)
        async with asyncio.timeout(30):
            while len(self.host.sent) == start:
                await asyncio.sleep(0.005)
        return self.host.sent[start][1]


async def give(bot, **files):
    """Import each as `<name>.json`, and return the last answer."""
    for name, content in files.items():
        bot.put_import(f"{name}.json", content)
        answer = await bot.say(f"/sc import {name}.json")
    return answer


async def play(bot, *lines, **where):
    """Say each line, and return the last answer."""
    for line in lines:
        answer = await bot.say(line, **where)
    return answer
