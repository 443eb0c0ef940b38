"""`/scene regex`: list and delete the imported sets of regex scripts."""

from ...scene.outbox import Answer
from ...unicode import folded
from ..command import Command
from ..request import CommandRequest, Rank
from .shelves import delete_item, list_items


async def regex_sets(request: CommandRequest) -> Answer:
    verb, *name = request.args.split(maxsplit=1) or [""]
    if folded(verb) in ("delete", "删除"):
        return await delete_item(request, "regex", "".join(name))
    return await list_items(request, "regex", ())


COMMANDS = (Command("regex", ("正则",), Rank.OPERATOR, regex_sets, "regex.about"),)
