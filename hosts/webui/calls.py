"""What the calls of every page are written with."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from ...commands.lists import Paging
from ...errors import UserError
from ...messages import Text
from ...unicode import folded

# The host passes on at most 512 KiB and 20,000 values in one answer.
PAGE_ROWS = 30
MAX_TEXT_CHARS = 60_000
NAME_CHARS = 120

Shown = dict[str, Any]
T = TypeVar("T")
Call = TypeVar("Call", bound=Callable[..., Awaitable[Shown]])


def reads(method: Call) -> Call:
    """A page may call this method by its name, to show something."""
    vars(method)["page_call"] = "read"
    return method


def changes(method: Call) -> Call:
    """A page may call this method by its name, to change something."""
    vars(method)["page_call"] = "change"
    return method


@dataclass(frozen=True)
class RowSearch:
    """What a page asks of a long list."""

    words: str = ""
    order: str = ""
    page: int = 1

    def finds(self, *texts: str) -> bool:
        if not (words := folded(self.words).split()):
            return True
        text = folded(" ".join(texts))
        return all(word in text for word in words)

    def rows(
        self,
        found: Iterable[T],
        row: Callable[[T], Shown],
        orders: Mapping[str, Callable[[T], Any] | None],
    ) -> Shown:
        """One page of them. The first order is the default, and None leaves them as they come."""
        order = self.order if self.order in orders else next(iter(orders))
        every = sorted(found, key=key) if (key := orders[order]) else list(found)
        paging = Paging.of(len(every), PAGE_ROWS, self.page)
        return {
            "rows": [row(each) for each in every[paging.span]],
            "total": len(every),
            "page": paging.number,
            "pages": paging.pages,
            "order": order,
            "orders": list(orders),
        }


ALL = RowSearch()


def long_text(text: str, limit: int = MAX_TEXT_CHARS) -> Shown:
    """A text that is not whole must not be offered for editing: saving it would lose the rest."""
    if (rest := len(text) - limit) <= 0:
        return {"text": text, "is_whole": True}
    return {"text": Text("webui.clipped", text=text[:limit], rest=rest), "is_whole": False}


def still_there(found: T | None) -> T:
    if found is None:
        raise UserError("webui.gone")
    return found
