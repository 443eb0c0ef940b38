"""Providers as picky as real ones. Each rule is a test of a request body, and breaks with a 400."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

from maibot_scene.scene.ports import ModelError
from support.cardfiles import card
from support.presets import evening_breeze, prompt

STORY = "掌柜递来一把铜钥匙。"
CONTEXT = 12_500


def roles(body):
    return [message["role"] for message in body["messages"]]


def text_of(body):
    return "\n".join(message["content"] for message in body["messages"])


def tokens(body):
    return len(text_of(body).encode()) // 3


def spoken(body):
    return [role for role in roles(body) if role != "system"]


RULES = {
    "alternation": lambda body: all(a != b for a, b in pairwise(roles(body))),
    "user-first": lambda body: spoken(body)[:1] == ["user"],
    "system-first": lambda body: "system" not in roles(body)[1:],
    "no-prefill": lambda body: roles(body)[-1] == "user",
    "no-blank": lambda body: all(message["content"].strip() for message in body["messages"]),
    "no-name": lambda body: not any("name" in message for message in body["messages"]),
    "temperature-1": lambda body: body.get("temperature", 1) == 1,
    "no-samplers": lambda body: not body.keys() & {"top_p", "top_k", "frequency_penalty"},
    "reply-limit": lambda body: body["max_tokens"] <= 2048,
    "context": lambda body: tokens(body) + body["max_tokens"] <= CONTEXT,
}
PROVIDERS = {name: [rule] for name, rule in RULES.items()} | {"all": list(RULES.values())}


def awkward_files():
    """A preset and a card that break every rule of form, in the layout that keeps their form."""
    preset = evening_breeze() | {"temperature": 0.8, "top_p": 0.9, "openai_max_tokens": 4096}
    preset["openai_max_context"] = 200_000
    for identifier, role, text in (
        ("aside", "user", "写慢一点。"),
        ("gap", "assistant", " "),
        ("late", "system", "多写景物。"),
        ("prefill", "assistant", "好的，故事继续："),
    ):
        preset["prompts"].append(prompt(identifier, text, role=role))
        preset["prompt_order"][0]["order"].append({"identifier": identifier, "enabled": True})
    return {"晚风": preset, "掌柜": card("掌柜", first_mes="客官里面请。")}


def long_move(number):
    return f"第{number}件事：" + "我沿着河岸慢慢往前走。" * 160


class Picky:
    """Stands in front of the `bot` fixture's model. `rules` may be changed at any time."""

    def __init__(self, bot, *rules):
        self.rules = list(rules)
        self.bodies = []
        self.accepted = []
        self._generate, bot.host.generate = bot.host.generate, self

    async def __call__(self, messages, **options):
        body = {"messages": messages, "model": options["model"], **options["params"]}
        self.bodies.append(body)
        if not all(rule(body) for rule in self.rules):
            raise ModelError("refused")
        self.accepted.append(body)
        return await self._generate(messages, **options)


@contextmanager
def serving(rules):
    """An OpenAI-compatible server on loopback. Gives its URL, and the bodies as they come."""
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            body.setdefault("max_tokens", body.get("max_completion_tokens"))
            bodies.append(body)
            said = {"role": "assistant", "content": STORY}
            choice = {"index": 0, "finish_reason": "stop"}
            if not all(rule(body) for rule in rules):
                self.answer(400, "application/json", '{"error": {"message": "Bad Request"}}')
            elif body.get("stream"):
                chunk = json.dumps({"choices": [choice | {"delta": said}]})
                self.answer(200, "text/event-stream", f"data: {chunk}\n\ndata: [DONE]\n\n")
            else:
                whole = json.dumps({"choices": [choice | {"message": said}]})
                self.answer(200, "application/json", whole)

        def answer(self, status, kind, text):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text)))
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/v1", bodies
        finally:
            server.shutdown()


def opening(layout):
    """The commands that start a story with `awkward_files`."""
    imports = [f"/sc import {name}.json" for name in awkward_files()]
    return [*imports, "/sc use 晚风", f"/sc preset layout {layout}", "/sc card use 掌柜", "/sc on"]
