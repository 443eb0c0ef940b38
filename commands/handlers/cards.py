"""`/scene card`: choose who the bot plays, and how the story opens."""

from ...errors import UserError
from ...messages import Text
from ...scene.actions.moves import seat
from ...scene.outbox import Answer
from ...scene.story.timeline import begin, greetings_of
from ...scene.story.turns import Turn
from ...scene.turn.render import render_turn
from ..command import Command
from ..lists import asked_page, listing
from ..naming import ListOption, number_in
from ..request import CommandRequest, Rank
from ..shortening import shortened
from .importing import import_command
from .shelves import delete_item, list_items, pick_item

GREETINGS_OFFERED = 4  # After `card use`; `card greeting` lists them all.


async def list_cards(request: CommandRequest) -> Answer:
    return await list_items(request, "card", [request.scene.choices.card])


async def use(request: CommandRequest) -> Answer:
    if not request.args:
        return await list_cards(request)
    shelf = request.services.shelf
    item = await pick_item(request, "card", request.args)
    await request.choose(request.scene.choices.but(card=item.id))
    takes = await _greetings(request)
    lines: list[Text | str] = [Text("cards.using", name=shortened(item.name))]
    card, books_on = await shelf.card(item), request.scene.choices.lorebooks
    for book in await shelf.items("lorebook"):
        if book.name == card.world and not card.book and book.id not in books_on:
            lines.append(Text("cards.has_world", name=book.name))
    if len(takes) > 1:
        offered = listing(request, "greeting", _options(takes[:GREETINGS_OFFERED]))
        key = "cards.more_greetings" if len(takes) > GREETINGS_OFFERED else "cards.other_greeting"
        lines += [*offered, Text(key, n=len(takes))]
    return [*lines, *await _begin(request, takes)]


async def greeting(request: CommandRequest) -> Answer:
    takes = await _greetings(request)
    if not takes:
        raise UserError("cards.no_greetings")
    if page := asked_page(request):
        lines = listing(request, "greeting", _options(takes), page, Text("cards.greeting_list"))
        return [*lines, Text("cards.pick_greeting")]
    number = number_in(request.args)
    if number is None or not 1 <= number <= len(takes):
        raise UserError("cards.no_such_greeting", n=len(takes))
    return [Text("cards.greeting_chosen", n=number), *await _begin(request, takes, number - 1)]


async def clear(request: CommandRequest) -> Answer:
    if request.scene.choices.card is None:
        return Text("cards.none_in_use")
    await request.choose(request.scene.choices.but(card=None))
    name = request.services.host.persona.name
    return [Text("cards.cleared", name=name), *await _begin(request, [])]


async def delete(request: CommandRequest) -> Answer:
    return await delete_item(request, "card", request.args)


async def _greetings(request: CommandRequest) -> list[Turn]:
    await seat(request.services, request.scene, request.sender)  # A greeting names the players.
    return await greetings_of(request.services, request.scene)


def _options(takes: list[Turn]) -> list[ListOption[object]]:
    return [ListOption(str(number), take.shown, take) for number, take in enumerate(takes)]


async def _begin(request: CommandRequest, takes: list[Turn], chosen: int = 0) -> list[Text | str]:
    """Start a new story. While the scene is off, its greeting waits for `on`."""
    services, scene = request.services, request.scene
    root, kept = await begin(services, scene, takes, chosen)
    lines: list[Text | str] = [Text("timeline.kept", name=kept)] if kept else []
    if not scene.is_on:
        return [*lines, Text("cards.then_on")]
    if not takes:
        return [*lines, Text("cards.then_speak")]
    return [*lines, "", await render_turn(services, scene, root)]


COMMANDS = (
    import_command("card import", "card", "cards.about_import"),
    Command("card list", ("列表",), Rank.PLAYER, list_cards, "cards.about_list", default=True),
    Command("card use", ("用", "使用", "选择"), Rank.KEEPER, use, "cards.about_use"),
    Command(
        "card greeting",
        ("开场白", "开场", "greetings"),
        Rank.KEEPER,
        greeting,
        "cards.about_greeting",
    ),
    Command("card clear", ("清除",), Rank.KEEPER, clear, "cards.about_clear"),
    Command("card delete", ("删除",), Rank.OPERATOR, delete, "cards.about_delete"),
)
