"""`/scene regex`: list and switch a chat's regex scripts, and delete a set."""

from dataclasses import dataclass, replace

from ...db.library import LibraryItem
from ...errors import UserError
from ...library.library import Library
from ...messages import Text
from ...scene.actions.options import switch_script
from ...scene.actions.rights import Right
from ...scene.actions.sharing import bring_in
from ...scene.outbox import Answer
from ...scene.story.assets import AssetLoader
from ...scene.story.scripts import set_key
from ...tavern.adult import says_adult
from ...unicode import folded
from ..command import CommandRequest, UnusableWords, command
from ..lists import ListOption, asked_page, listing, matches, numbered, pick_strictly
from ..words import SWITCH_WORDS, number_in, shortened, split_last
from .items import ItemCommands

NAME_CHARS = 20

_VERBS = {**SWITCH_WORDS, "toggle": None, "开关": None}


@dataclass(frozen=True)
class _Switch:
    """A whole set, or one script."""

    name: str
    keys: tuple[str, ...]
    is_on: bool
    is_set: bool = False
    item: LibraryItem | None = None  # Of a set.


@dataclass(frozen=True)
class RegexCommands:
    """`regex`."""

    library: Library
    assets: AssetLoader
    items: ItemCommands

    @command("regex", "正则", Right.SET_UP, "regex.about")
    async def regex(self, request: CommandRequest) -> Answer:
        first, *rest = request.args.split(maxsplit=1) or [""]
        options, after = await self._options(request), "".join(rest)
        if folded(first) in ("delete", "删除"):
            return await self._delete(replace(request, args=after), options)
        if not options:
            if request.args and not asked_page(request):
                raise UnusableWords
            return Text("regex.no_scripts")
        if page := asked_page(request) or number_in(request.args):
            return _listed(request, options, page)
        name, last = split_last(request.args)
        if folded(first) in _VERBS:
            name, wanted = after, _VERBS[folded(first)]
        elif folded(last) in _VERBS:
            wanted = _VERBS[folded(last)]
        else:
            name, wanted = request.args, None
        if not name or (number_in(name) is not None and request.session.kind != "regex"):
            return _listed(request, options, 1)  # A number means nothing until this is seen.
        switch = pick_strictly(request, "regex", options, name, Text("regex.which_script"))
        on = not switch.is_on if wanted is None else wanted
        if on and switch.item:
            await bring_in(request.actor, switch.item)
        await switch_script(request.actor, switch.keys, on)
        return Text("regex.now_on" if on else "regex.now_off", name=shortened(switch.name))

    async def _delete(self, request: CommandRequest, options: list[ListOption[_Switch]]) -> Answer:
        request.actor.require(Right.BRING)
        row = numbered(request, "regex", options, request.args)
        found = [row] if row else matches(options, request.args) if request.args else []
        if found and not any(option.value.is_set for option in found):
            raise UserError("regex.not_a_set", name=shortened(found[0].name))
        return await self.items.delete(request, "regex")

    async def _options(self, request: CommandRequest) -> list[ListOption[_Switch]]:
        """The sets come first, under the keys by which `ItemCommands` finds one to delete."""
        options, switches = [], request.scene.choices.script_switches
        plain = set()  # The sets of one script, which need no second switch.
        for item in await self.items.offered(request, "regex", _named(request.args)):
            scripts, key = await self.library.scripts(item), set_key(item)
            if len(scripts) == 1 and not scripts[0].disabled:
                plain.add(item.id)
            switch = _Switch(item.name, (key,), switches.get(key, False), is_set=True, item=item)
            origin = Text("regex.whole_set", n=len(scripts))
            options.append(_option(request, str(item.id), switch, origin))
        assets = await self.assets.load(request.scene)
        for each in assets.scripts:
            if each.item.id not in plain or not each.is_on:
                switch = _Switch(each.script.name, each.keys, each.is_on)
                kind = "regex" if assets.setup.cast and each.item.kind == "card" else each.item.kind
                origin = Text(f"regex.of_{kind}", name=shortened(each.item.name, 10))
                options.append(_option(request, each.keys[0], switch, origin))
        if request.scene.hides_adult:
            return [option for option in options if not says_adult(folded(option.name))]
        return options


def _named(args: str) -> str:
    """The words less a verb before or after them."""
    first, *rest = args.split(maxsplit=1) or [""]
    if folded(first) in _VERBS:
        return "".join(rest)
    name, last = split_last(args)
    return name if folded(last) in _VERBS else args


def _option(
    request: CommandRequest, key: str, switch: _Switch, origin: Text
) -> ListOption[_Switch]:
    name, mark = shortened(switch.name, NAME_CHARS), "●" if switch.is_on else "○"
    line = Text("regex.row", name=name, mark=mark, origin=origin).render(request.language)
    return ListOption(key, switch.name, switch, line)


def _listed(request: CommandRequest, options: list[ListOption[_Switch]], page: int) -> Answer:
    lines = listing(request, "regex", options, page, Text("regex.list"))
    deletes = options[0].value.is_set and request.sender.is_operator
    hints = [Text("regex.how"), *([Text("regex.list_next")] if deletes else [])]
    return [Text("regex.title"), *lines, *hints]
