"""Read an edit of a text: `old -> new`, words to append, or the whole new text."""

import re

from ..errors import UserError
from ..messages import Text
from ..scene.story.text import reworded
from ..unicode import folded
from .handlers.presets.own import with_addition
from .words import shortened, unquoted

_REWORDING = re.compile(r"(.*?)\s*(?:(?:[替更]?换|修?改)[成为](?!了)|->|=>|→)\s*(.*)", re.DOTALL)
_FEW_WORDS = re.compile(r"[^。！？，：；,:;.!?\n]{1,20}")
_ARROW = re.compile(r"->|=>|→")
DELETE_WORDS = ("delete", "remove", "删除", "删掉", "删")
_CLEAR_WORDS = ("clear", "清空", "清除", *DELETE_WORDS)


def edited(text: str, typed: str) -> tuple[str, Text]:
    """The new text, and what to say of the change."""
    if folded(typed) in _CLEAR_WORDS:
        return "", Text("card_editing.emptied")
    if (longer := with_addition(text, typed)) is not None:
        return longer, Text("card_editing.appended")
    old, new = old_and_new(typed, text)
    if not old and new == typed and (arrow := _ARROW.search(typed)):
        old = typed[: arrow.start()]  # A slip in a long quotation must not replace the whole text.
    if not old:
        return new, Text("card_editing.rewritten" if new else "card_editing.emptied")
    changed, n = reworded(text, old, new)
    if not n:
        raise UserError("card_editing.not_there", old=shortened(old))
    after = shortened(new) or Text("card_editing.blank")
    return changed, Text("card_editing.reworded", old=shortened(old), new=after, n=n)


def old_and_new(typed: str, text: str) -> tuple[str, str]:
    """The words to replace, and what with. No old words means the whole text."""
    if not (parts := _REWORDING.fullmatch(typed)):
        return "", typed
    left, new = parts[1], unquoted(parts[2])
    meanings = [unquoted(words) for words in (left, left.removeprefix("把")) if words.strip()]
    is_sentence = not (typed[len(left)].isspace() or _ARROW.search(typed) or new.startswith("把"))
    likeliest = reversed(meanings) if is_sentence else meanings  # In 把门改成窗, 把 is grammar.
    if old := next((words for words in likeliest if reworded(text, words, "")[1]), ""):
        is_commands_stop = new[-1:] in "。！" and old[-1] not in "。！？…"
        return old, unquoted(new[:-1]) if is_commands_stop else new
    if not meanings:
        return "", new
    # A few words that are not there are a slip, to be refused. More of them are a new text.
    return (meanings[-1], new) if _FEW_WORDS.fullmatch(meanings[-1]) else ("", typed)
