"""The real engine with a short time limit, and a scope for templates."""

from contextlib import closing
from datetime import UTC, datetime

from maibot_scene.hosts.javascript import QuickJsEngine
from maibot_scene.tavern.javascript.templates import TemplateScope

NOW = datetime(2030, 5, 1, 12, tzinfo=UTC)


def quick_engine(folder):
    return closing(QuickJsEngine(folder, cpu_seconds=0.4))


def scope(message=None, *, entries=None, user="旅人", macros=None, **changes):
    known = {"{{user}}": user, "{{char}}": "阿禾", **(macros or {})}
    fields = {
        "message": message or {},
        "local": {},
        "global_": {},
        "names": {"user": user, "char": "阿禾"},
        "chat": [("assistant", "早"), ("user", "来壶茶"), ("assistant", "好")],
        "seed": 1,
        "now": NOW,
        "entry": lambda book, title: (entries or {}).get(title),
        "expand": lambda text: known.get(text, text),
    }
    return TemplateScope(**fields | changes)


def said(problems):
    return [problem.render("en") for problem in problems]
