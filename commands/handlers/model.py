"""`/scene model`: which of the owner's models tells this chat's story."""

from ...messages import Text
from ...scene.outbox import Answer
from ...scene.story.scenes import all_scenes, choose
from ...unicode import folded
from ..command import Command
from ..lists import listing, pick
from ..naming import ListOption
from ..request import CommandRequest, Rank
from ..shortening import shortened

DEFAULT_WORDS = ("default", "默认", "clear", "清除")


async def model(request: CommandRequest) -> Answer:
    names = list(dict.fromkeys(request.services.settings.models.choices))
    if not names:
        return Text("model.none_listed")
    default = Text("model.default").render(request.language)
    current = request.scene.choices.model if request.scene.choices.model in names else ""
    mark = Text("model.current").render(request.language)
    options = [
        ListOption(key, name, key, shortened(name) + (mark if key == current else ""))
        for key, name in (("", default), *zip(names, names, strict=True))
    ]
    words, page = request.words_and_page()
    if not request.args or folded(words) in ("page", "页"):
        lines = listing(request, "model", options, page, Text("model.more"))
        return [Text("model.heading"), *lines, Text("model.how")]
    if folded(request.args) in DEFAULT_WORDS and request.args not in names:
        chosen = ""
    else:
        missing = Text("model.unknown", word=shortened(request.args))
        chosen = pick(request, "model", options, request.args, missing)
    db = request.services.db
    for scene in await all_scenes(db, request.chat.id):
        await choose(db, scene, scene.choices.but(model=chosen))
    return Text("model.chosen", name=chosen or default)


COMMANDS = (Command("model", ("模型",), Rank.OPERATOR, model, "model.about"),)
