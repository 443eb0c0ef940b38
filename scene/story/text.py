"""The one way in for story text: a reply, a greeting, an edit or a line of an imported log."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from ...log import logger
from ...messages import Text
from ...preset_manager.inputs import PromptSetup, TurnInputs
from ...preset_manager.scripted_text import ScriptedAs, ScriptedText, run_scripts
from ...tavern.chance import Chance
from ...tavern.macros.variables import GLOBAL, LOCAL
from ..reply import Trailer, clean, escape_markers, split_reply
from .state import state_after
from .turns import Turn, TurnSnapshot

# An "edit" is a new text. A "rewording" is the stored text with some of its words replaced.
TextOrigin = Literal["model", "greeting", "edit", "rewording", "log"]

_SCRIPTED_AS: dict[TextOrigin, ScriptedAs] = {"greeting": "greeting", "rewording": "stored"}


@dataclass(frozen=True)
class StoryTextReader:
    """Gives a turn its text, with all that follows from it. Scripts may be slow: use a thread."""

    setup: PromptSetup
    inputs: TurnInputs
    problems: list[Text] = field(default_factory=list)

    def read(
        self, turn: Turn, text: str, origin: TextOrigin, trailers: Sequence[Trailer] = ()
    ) -> Turn:
        """The turn with its stored text, shown text, panels and changes of state.

        An edit or a rewording takes the place of the turn's text; any other is added to it.
        """
        if origin in ("edit", "rewording"):
            turn = _without_text(turn, keep_variables=origin == "rewording")
        snapshot = turn.snapshot
        if origin == "model":
            snapshot = replace(snapshot, state=state_after(snapshot.state, trailers))
        if origin == "log":  # It has passed its scripts already, in the app that wrote it.
            stored = displayed = text = split_reply(text).story
        else:
            scripted = self._scripted(snapshot, text, _SCRIPTED_AS.get(origin, "reply"))
            stored, displayed = scripted.stored, scripted.displayed
            if origin != "rewording":
                snapshot = _changed_by(scripted, snapshot)
        cleaned = clean(displayed, stored if stored.strip() else text)
        shown = cleaned.text or (text if origin == "edit" else "")
        if origin != "greeting":  # A card may show the model a trailer, as an example.
            stored = escape_markers(stored if stored.strip() else shown)
        return replace(
            turn,
            reply="\n\n".join(filter(None, (turn.reply, stored))),
            shown="\n\n".join(filter(None, (turn.shown, shown))),
            snapshot=replace(snapshot, panels=tuple(cleaned.panels) or snapshot.panels),
        )

    def _scripted(self, snapshot: TurnSnapshot, text: str, kind: ScriptedAs) -> ScriptedText:
        inputs = replace(
            self.inputs, variables=snapshot.variables, global_variables=snapshot.global_variables
        )
        scripted = run_scripts(self.setup, inputs, text, kind)
        for problem in scripted.problems:
            logger.warning("{}", problem.render("en"))
        self.problems.extend(scripted.problems)
        return scripted


def reader_between_turns(setup: PromptSetup, now: datetime) -> StoryTextReader:
    """For a text that no prompt asked for."""
    return StoryTextReader(setup, TurnInputs("", now, Chance.seeded(secrets.randbits(32)), 0, 0))


def for_another_preset(snapshot: TurnSnapshot) -> TurnSnapshot:
    """Less the macro variables that the old preset's entries set."""
    values = _variables(snapshot)
    return _with_variables(snapshot, {key: values.get(key) for key in snapshot.story_variables})


def _without_text(turn: Turn, *, keep_variables: bool) -> Turn:
    snapshot = replace(turn.snapshot, panels=())
    if not keep_variables:
        snapshot = _with_variables(snapshot, {**_variables(snapshot), **snapshot.overwritten})
        snapshot = replace(snapshot, overwritten={}, continues_id=None)
    return replace(turn, reply="", shown="", snapshot=snapshot)


def _changed_by(scripted: ScriptedText, snapshot: TurnSnapshot) -> TurnSnapshot:
    old, new = _variables(snapshot), _variables(scripted)
    changed = {key: old.get(key) for key in old | new if old.get(key) != new.get(key)}
    return replace(
        _with_variables(snapshot, new),
        overwritten={**changed, **snapshot.overwritten},
        story_variables=tuple(dict.fromkeys((*snapshot.story_variables, *changed))),
    )


def _variables(holder: TurnSnapshot | ScriptedText) -> dict[str, str]:
    scopes = {LOCAL: holder.variables, GLOBAL: holder.global_variables}
    return {sign + name: value for sign in scopes for name, value in scopes[sign].items()}


def _with_variables(snapshot: TurnSnapshot, values: Mapping[str, str | None]) -> TurnSnapshot:
    local, global_ = (
        {key[1:]: value for key, value in values.items() if key[0] == sign and value is not None}
        for sign in (LOCAL, GLOBAL)
    )
    return replace(snapshot, variables=local, global_variables=global_)
