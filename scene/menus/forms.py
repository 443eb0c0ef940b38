"""What a player's words mean while choices are on offer or a form is open."""

from pydantic import BaseModel, JsonValue

from ...db import forms, players
from ...db.database import DatabaseReader
from ...errors import UserError
from ...messages import Language, Text
from ...unicode import folded
from ..story.opening import OpenScene
from ..story.state import as_text
from ..story.turns import Turn, last_turn
from .picking import pick
from .questions import FormQuestion, NotAnAnswer
from .suggestions import MoveOffers
from .views import MenuChoice, views

FORM_SECONDS = 3_600  # After so long a silence, a player's words are a move again.
SENTENCE_CHARS = 6  # A wrong answer this long is a move, where a shorter one is a slip.

_CANCEL = frozenset({"取消", "算了", "不填了", "cancel"})
_SKIP = frozenset({"跳过", "默认", "skip"})


class OpenForm(BaseModel):
    """A choice whose questions a player is answering, one message each."""

    choice: MenuChoice
    answers: dict[str, JsonValue] = {}
    answered: int = 0

    @property
    def question(self) -> FormQuestion:
        return self.choice.questions[self.answered]

    @property
    def is_done(self) -> bool:
        return self.answered == len(self.choice.questions)

    def fill(self, text: str) -> None:
        question = self.question
        if _word(text) not in _SKIP:
            self.answers[question.id] = question.read(text)
        elif question.default is not None:
            self.answers[question.id] = question.default
        elif question.required:
            raise UserError("state.answer_needed")
        self.answered += 1

    def ask(self, problem: Text | None = None) -> Text:
        return Text(
            "state.question",
            problem=Text("state.problem", problem=problem) if problem else "",
            label=self.question.label,
            number=self.answered + 1,
            count=len(self.choice.questions),
            hint=self.question.hint(),
            skip=_how_to_skip(self.question),
        )


def choices_at(turn: Turn, language: Language) -> list[MenuChoice]:
    return [choice for view in views(turn.snapshot, language) for choice in view.choices]


async def form_in_hand(
    db: DatabaseReader, scene_id: int, player_id: str, head: Turn, now: float, language: Language
) -> tuple[OpenForm, int] | None:
    """The form that a player is filling in, and the turn that offers it."""
    row = await forms.open_form(db, scene_id, player_id)
    if row is None or now - row["at"] > FORM_SECONDS:
        return None
    form = OpenForm.model_validate_json(row["body"])
    # Others may move the story on meanwhile. Taking back the turn that offered the form ends it.
    if row["on_path"]:
        return form, row["turn_id"]
    return (form, head.id) if form.choice in choices_at(head, language) else None


async def resolve_menu_input(
    opened: OpenScene, offers: MoveOffers, player_id: str, text: str, now: float, language: Language
) -> str | Text:
    """The move that `text` stands for, or else what to say back to the player."""
    db, scene = opened.db, opened.scene
    turn = await last_turn(db, scene.id)
    choices, turn_id = choices_at(turn, language), turn.id
    if in_hand := await form_in_hand(db, scene.id, player_id, turn, now, language):
        (form, result), turn_id = _continued(in_hand[0], text), in_hand[1]
    elif (index := pick(text, [choice.title for choice in choices])) is not None:
        form, result = _next_step(OpenForm(choice=choices[index]))
    else:
        form, result = None, offers.resolve(scene.id, player_id, turn.id, text)
    if form or await forms.open_form(db, scene.id, player_id):
        async with opened.transaction() as tx:
            if form:
                await forms.put(tx, scene.id, player_id, turn_id, form.model_dump_json(), now)
            else:
                await forms.drop(tx, scene.id, player_id)
    is_addressed = isinstance(result, Text) and scene.is_shared
    if is_addressed and (player := await players.player(db, scene.chat.id, player_id)):
        return Text("state.for_player", name=player.name, text=result)
    return result


def _continued(form: OpenForm, text: str) -> tuple[OpenForm | None, str | Text]:
    if _word(text) in _CANCEL:
        return None, Text("state.cancelled")
    try:
        form.fill(text.strip())
    except UserError as problem:
        if isinstance(problem, NotAnAnswer) and len(text.strip()) >= SENTENCE_CHARS:
            return None, text
        return form, form.ask(problem.text)
    return _next_step(form)


def _next_step(form: OpenForm) -> tuple[OpenForm | None, str | Text]:
    return (None, form.choice.move(form.answers)) if form.is_done else (form, form.ask())


def _word(text: str) -> str:
    return folded(text).strip('「」“”"。.!')


def _how_to_skip(question: FormQuestion) -> Text | str:
    if question.default is None:
        return "" if question.required else Text("state.skip")
    if question.kind == "toggle":
        is_on = question.default == question.options[0][1]
        return Text("state.skip_to_default", value=Text("state.yes" if is_on else "state.no"))
    titles = (title for title, value in question.options if value == question.default)
    value = next(titles, as_text(question.default))
    return Text("state.skip_to_default", value=value)
