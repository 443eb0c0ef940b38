"""A turn as players read it."""

from ...db import players
from ...db.database import DatabaseReader
from ...messages import Language, Text
from ..menus import trees
from ..menus.display import decorate
from ..menus.status import status_bar
from ..reply.markers import WithTrueRolls
from ..reply.sequels import shared_start, whole_sentences
from ..story.scenes import Scene
from ..story.turns import Turn, parent_of


async def render_turn(
    db: DatabaseReader, scene: Scene, turn: Turn, language: Language, before: Turn | None = None
) -> str:
    """If `before` is the take that `turn` continues, only what is new."""
    before = before or await parent_of(db, turn)
    seen = before if before.id == turn.revises_id else Turn()
    rolls = turn.snapshot.rolls[len(seen.snapshot.rolls) :]
    text = _unseen(turn.shown, seen.shown)
    panels = [panel for panel in turn.snapshot.panels if panel not in seen.snapshot.panels]
    changes = trees.changes(before.snapshot.card_variables, turn.snapshot.card_variables, language)
    below = [status_bar(panels, changes, language)]
    text = decorate(text, before.state, turn.snapshot, below, language)
    if turn.snapshot.cut:
        text = f"{text}\n\n{Text('judging.cut').render(language)}".lstrip()
    elif seen.snapshot.cut and not text:
        text = Text("judging.finished").render(language)
    heading = ""
    if scene.solo and (player := await players.player(db, scene.chat.id, scene.solo)):
        heading = Text("scene.solo_reply", name=player.name).render(language)
    return WithTrueRolls.of(rolls, text, heading)


def _unseen(shown: str, seen: str) -> str:
    """A sentence that the model began again in other words is shown again."""
    if not shown.startswith(seen):
        seen = whole_sentences(shared_start(shown, seen))
    return shown.removeprefix(seen).lstrip()
