"""Read, correct, draft and export a card."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ...db.library import LibraryItem
from ...errors import UserError
from ...library.owners import unmarked_name
from ...library.revising import field_label, undo_command
from ...messages import Text
from ...scene.actions.drafting import CardDrafter
from ...scene.actions.editing import EditingActions
from ...scene.actions.rights import Right
from ...scene.outbox import Answer, Outbox
from ...tavern.card_editing import FIELDS, GREETING
from ...unicode import folded
from ..command import CommandRequest, UnusableWords, command
from ..rewording import edited
from ..words import number_in, shortened, split_last
from .items import ItemCommands

_FIELD_WORDS = {
    **{field: field for field in FIELDS},
    **{field_label(field).render(tongue): field for field in FIELDS for tongue in ("zh", "en")},
    "设定": "description",
    "简介": "description",
    "场景": "scenario",
    "示例": "mes_example",
}
_NUMBERED_GREETING = re.compile(r"(?:greeting|开场白)([1-9][0-9]{0,2})")
_FIRST_WORD = re.compile(r"([^\s:：]*)[\s:：]*(.*)", re.DOTALL)


@dataclass(frozen=True)
class CardEditingCommands:
    """`card show`, `edit`, `undo`, `new` and `export`. With no name they mean the card in use."""

    items: ItemCommands
    editing: EditingActions
    drafter: CardDrafter
    outbox: Outbox

    @command("card show", "查看 看 详情", Right.BRING, "card_editing.about_show")
    async def show(self, request: CommandRequest) -> Answer:
        name, rest = await self._name_and_rest(request, request.args)
        await self.items.require_readable(request, card := await self._card(request, name))
        texts = await self.editing.texts(request.sender, card)
        if not rest:
            return _overview(card, texts)
        if (field := _field(rest)) not in texts:
            raise UserError("card_editing.no_field")
        return texts[field].strip() or Text("card_editing.blank")

    @command("card edit", "修改 改 编辑", Right.BRING, "card_editing.about_edit")
    async def edit(self, request: CommandRequest) -> Answer:
        name, rest = await self._name_and_rest(request, request.args)
        word, typed = first_word(rest)
        if not (field := _field(word)) or not typed:
            raise UserError("card_editing.edit_how", fields=list(map(field_label, FIELDS)))
        card = await self._card(request, name)
        old = (await self.editing.texts(request.sender, card)).get(field, "")
        text, said = edited(old, typed)
        if text == old:
            return Text("card_editing.same")
        await self.editing.set_text(request.sender, card, field, text)
        opens = field == "first_mes" or field.startswith(GREETING)
        key = "card_editing.in_new_stories" if opens else "card_editing.in_force"
        return [said, Text(key, name=shortened(card.name), how=undo_command(card))]

    @command("card undo", "撤销 撤回", Right.BRING, "card_editing.about_undo")
    async def undo(self, request: CommandRequest) -> Answer:
        card = await self.editing.take_back(request.sender, await self._card(request, request.args))
        return Text("card_editing.undone", name=shortened(card.name))

    @command("card new", "新建 起草 生成", Right.BRING, "card_editing.about_new")
    async def new(self, request: CommandRequest) -> Answer:
        if not request.args:
            raise UserError("card_editing.new_how")
        draft = await self.drafter.start(request.actor, request.args)

        async def drafted() -> Answer:
            card = await draft
            texts = await self.editing.texts(request.sender, card)
            return [*_overview(card, texts), Text("card_editing.drafted", name=card.name)]

        self.outbox.say(request.chat, Text("card_editing.drafting"))
        self.outbox.say_later(request.chat, drafted())
        return None

    @command("card export", "导出", Right.BRING, "card_editing.about_export")
    async def export(self, request: CommandRequest) -> Answer:
        name, form = split_last(request.args)
        if folded(form) not in ("png", "json"):
            name, form = request.args, "png"
        await self.items.require_readable(request, card := await self._card(request, name))
        file = await self.editing.export_card(request.sender, card, as_png=folded(form) == "png")
        return await self.outbox.hand_over(request.chat, file)

    async def _name_and_rest(self, request: CommandRequest, typed: str) -> tuple[str, str]:
        """A card's whole name, or else one word that is no field, may come first."""
        known = await self.items.known(request, "card")
        names = [card.name for card in known]
        names += [unmarked_name(card) for card in known if card.owner == request.sender.id]
        spaced = folded(" ".join(typed.split())) + " "
        if name := max(
            (n for n in names if spaced.startswith(folded(n) + " ")), key=len, default=""
        ):
            words = len(name.split())
            return name, "".join(typed.split(maxsplit=words)[words:])
        word, rest = first_word(typed)
        return ("", typed) if _field(word) else (word, rest)

    async def _card(self, request: CommandRequest, name: str) -> LibraryItem:
        if name:
            request = replace(request, args=name)
            named = None if number_in(name) else await self.items.named(request, "card", name)
            return unless_adult(request, named or await self.items.pick(request, "card"))
        chosen = request.scene.choices.cards
        cards = [card for card in await self.items.shown(request, "card") if card.id in chosen]
        if len(cards) > 1:
            raise UserError("cast.name_first", names=[shortened(card.name) for card in cards])
        if cards:
            return unless_adult(request, cards[0])
        raise UserError("card_editing.which")


def unless_adult(request: CommandRequest, item: LibraryItem) -> LibraryItem:
    """The item, which is refused in a chat that hides adult ones."""
    if item.is_adult and request.scene.hides_adult:
        raise UserError("sharing.adult_refused")
    return item


def first_word(typed: str) -> tuple[str, str]:
    """The first word and the rest. A colon may part them."""
    if not (found := _FIRST_WORD.fullmatch(typed)):
        raise UnusableWords
    return found[1], found[2]


def _field(word: str) -> str:
    """The card's field that the word names; empty if it names none."""
    if numbered := _NUMBERED_GREETING.fullmatch(folded(word)):
        return "first_mes" if numbered[1] == "1" else f"{GREETING}{numbered[1]}"
    return _FIELD_WORDS.get(folded(word), "")


def _overview(card: LibraryItem, texts: Mapping[str, str]) -> list[Text]:
    lines = [Text("card_editing.heading", name=shortened(card.name))]
    written = [field for field in FIELDS if texts[field].strip()]
    for field in written:
        text = shortened(texts[field], 200 // max(len(written), 4))
        lines.append(Text("card_editing.line", field=field_label(field), text=text))
    if n := len(texts) - len(FIELDS):
        lines.append(Text("card_editing.more_greetings", n=n))
    return [*lines, Text("card_editing.show_next", name=card.name)]
