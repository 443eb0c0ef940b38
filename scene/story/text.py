"""The one way in for story text: a reply, a greeting, an edit or a line of an imported log."""

import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from ...log import logger
from ...messages import Text
from ...preset_manager.inputs import CardVariables, PromptSetup, TurnInputs
from ...preset_manager.scripted_text import (
    ScriptedAs,
    ScriptedText,
    caught_up,
    corrected,
    run_scripts,
)
from ...preset_manager.speaking import continued, without_bare_labels
from ...tavern.chance import Chance
from ...tavern.macros.variables import GLOBAL, LOCAL
from ..reply import Trailer, clean, escape_markers, split_reply
from ..reply.markers import ANY_MARKER, ANY_SECTION, escape_reply
from ..reply.sequels import breaks_off, rejoined
from .cast import as_speakers, named_panels, recast, sole_speaker
from .secrets import without_echoes
from .state import state_after
from .turns import CutReply, Turn, TurnSnapshot

# An "edit" is a new text. A "rewording" is the stored text with some of its words replaced.
TextOrigin = Literal["model", "greeting", "edit", "rewording", "log"]

_MARK = re.compile(r"[*_`~]|</?\w[^<>]{0,80}>")
_TRAILER_SIGN = re.compile(f"{ANY_MARKER}|{ANY_SECTION}")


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
        snapshot, cast = replace(recast(turn, self.setup).snapshot, cut=None), self.setup.cast
        if origin == "model":
            written = (name for trailer in trailers for name in trailer.variables)
            text = without_echoes(text, {*turn.state.variables, *written})
            if cast and turn.reply and not breaks_off(turn.reply, text):
                text = continued(turn.reply, text, cast)
            if cast and (speaker := sole_speaker(text, turn.input, cast)):
                trailers = [as_speakers(t, speaker, cast, turn.state.variables) for t in trailers]
            snapshot = replace(snapshot, state=state_after(snapshot.state, trailers))
        if origin == "log":  # It has passed its scripts already, in the app that wrote it.
            stored = displayed = text = split_reply(text).story
        elif origin == "rewording":
            # The old text's marks are counted too, so that only what the new words change counts.
            start = _before_text(snapshot)
            old, new = (self._scripted(start, each, "stored") for each in (turn.reply, text))
            stored, displayed = new.stored, new.displayed
            snapshot = _changed(snapshot, _variables(old), _variables(new))
        else:
            snapshot = _before_text(snapshot) if origin == "edit" else snapshot
            new = self._scripted(snapshot, text, "reply" if origin == "model" else origin)
            stored, displayed = new.stored, new.displayed
            snapshot = replace(snapshot, card_variables=new.card_variables)
            snapshot = _changed(snapshot, _variables(snapshot), _variables(new))
        if origin == "greeting":  # Its macros cannot be seen, so no edit takes them back.
            snapshot = replace(snapshot, overwritten={})
        if origin in ("edit", "rewording"):
            turn, snapshot = replace(turn, reply="", shown=""), replace(snapshot, panels=())
        cleaned = clean(displayed, stored if stored.strip() else text)
        shown = cleaned.text or (text if origin == "edit" else "")
        added = cleaned.panels
        if cast:
            shown, added = without_bare_labels(shown, cast), named_panels(added, displayed, cast)
        if origin != "greeting":  # A card may show the model a trailer, as an example.
            stored = escape_reply(stored, displayed) if stored.strip() else escape_markers(shown)
        panels = (*(old for old in snapshot.panels if not old.choices), *added)
        if snapshot.continues_id:  # A continuation's status bar takes the place of the first.
            panels = tuple({(panel.kind, panel.title): panel for panel in panels}.values())
        join = rejoined if breaks_off(turn.reply, stored) else _as_paragraphs
        return replace(
            turn,
            reply=join(turn.reply, stored),
            shown=join(turn.shown, shown),
            snapshot=replace(snapshot, panels=panels),
        )

    def read_reply(self, turn: Turn, story: str, trailers: Sequence[Trailer], cut: str) -> Turn:
        """`read` for the model. `cut` is the reply as it was written, if it ended at the limit.

        If the turn's last reply did, `story` is all of that one, and takes its place.
        """
        before = _without_cut_reply(turn)
        turn = self.read(before, story, "model", trailers)
        if not cut:
            return turn
        old, new = _variables(before.snapshot), _variables(turn.snapshot)
        changed = {key: old.get(key) for key in old | new if old.get(key) != new.get(key)}
        panels, tree = before.snapshot.panels, before.snapshot.card_variables
        unfinished = CutReply(cut, before.reply, before.shown, panels, changed, tree)
        return replace(turn, snapshot=replace(turn.snapshot, cut=unfinished))

    def caught_up(self, turn: Turn) -> CardVariables:
        return caught_up(self.setup, self._inputs_at(recast(turn, self.setup).snapshot))

    def corrected(self, turn: Turn, path: str, typed: str, card: int = 0) -> Turn:
        """With one value of the card's tree as a player typed it. `card` is one of a cast."""
        turn = recast(turn, self.setup)
        variables = corrected(self.setup, self._inputs_at(turn.snapshot), path, typed, card)
        # To read a cut reply again would undo the correction.
        return replace(turn, snapshot=replace(turn.snapshot, card_variables=variables, cut=None))

    def _inputs_at(self, snapshot: TurnSnapshot) -> TurnInputs:
        return replace(
            self.inputs,
            variables=snapshot.variables,
            global_variables=snapshot.global_variables,
            card_variables=snapshot.card_variables,
        )

    def _scripted(self, snapshot: TurnSnapshot, text: str, kind: ScriptedAs) -> ScriptedText:
        scripted = run_scripts(self.setup, self._inputs_at(snapshot), text, kind)
        for problem in scripted.problems:
            logger.warning("{}", problem.render("en"))
        self.problems.extend(scripted.problems)
        return scripted


def reader_between_turns(setup: PromptSetup, now: datetime) -> StoryTextReader:
    """For a text that no prompt asked for."""
    return StoryTextReader(setup, TurnInputs("", now, Chance.seeded(secrets.randbits(32)), 0, 0))


def without_trailer(stored: str) -> str:
    """A greeting keeps its trailer, which may hold secrets, for the narrator alone."""
    return split_reply(stored).story if _TRAILER_SIGN.search(stored) else stored


def reworded(text: str, old: str, new: str) -> tuple[str, int]:
    """`old` is as players read it, so marks may stand among its characters. Those are kept."""
    pattern = f"(?:{_MARK.pattern}){{0,8}}?".join(map(re.escape, old))
    return re.subn(pattern, lambda found: new + _marks_in(found[0], old), text)


def _marks_in(found: str, words: str) -> str:
    return "" if found == words else "".join(_MARK.findall(found))


def for_another_preset(snapshot: TurnSnapshot) -> TurnSnapshot:
    """Less the macro variables that the old preset's entries set."""
    values = _variables(snapshot)
    return _with_variables(snapshot, {key: values.get(key) for key in snapshot.story_variables})


def _as_paragraphs(first: str, second: str) -> str:
    return "\n\n".join(filter(None, (first, second)))


def _without_cut_reply(turn: Turn) -> Turn:
    if not (cut := turn.snapshot.cut):
        return turn
    snapshot = _with_variables(turn.snapshot, {**_variables(turn.snapshot), **cut.variables})
    snapshot = replace(snapshot, panels=cut.panels, card_variables=cut.card_variables)
    return replace(turn, reply=cut.reply, shown=cut.shown, snapshot=snapshot)


def _before_text(snapshot: TurnSnapshot) -> TurnSnapshot:
    values = {**_variables(snapshot), **snapshot.overwritten}
    return replace(_with_variables(snapshot, values), overwritten={})


def _changed(snapshot: TurnSnapshot, old: dict[str, str], new: dict[str, str]) -> TurnSnapshot:
    """With each variable that differs between `old` and `new` as it is in `new`."""
    values = _variables(snapshot)
    changes = {key: new.get(key) for key in old | new if old.get(key) != new.get(key)}
    return replace(
        _with_variables(snapshot, {**values, **changes}),
        overwritten={**{key: values.get(key) for key in changes}, **snapshot.overwritten},
        story_variables=tuple(dict.fromkeys((*snapshot.story_variables, *changes))),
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
