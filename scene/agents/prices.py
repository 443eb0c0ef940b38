"""What a model costs: by the owner's prices, else the host's, else a guess."""

from dataclasses import dataclass
from difflib import get_close_matches

from ...messages import Text
from ...settings import Environment
from ..ports import EMBEDDING, ModelPort, TokenPrice

GUESS = TokenPrice(12, 24)  # That of the model which a new MaiBot replies with.
EMBEDDING_GUESS = TokenPrice(1, 0)


@dataclass(frozen=True)
class Pricing:
    """The prices that the limits and the usage figures share."""

    models: ModelPort
    env: Environment

    def known(self, model: str) -> TokenPrice | None:
        hosts = self.models.catalog().prices.get(model)
        for price in self.env.settings.models.prices:
            if price.model.strip().casefold() == model.casefold():
                cached = price.cached or (hosts.cached if hosts else None)
                return TokenPrice(price.input, price.output, cached and min(cached, price.input))
        return hosts

    def of(self, model: str, *, embeds: bool = False) -> TokenPrice:
        return self.known(model) or (EMBEDDING_GUESS if embeds else GUESS)

    def dearest(self, task: str, sent: int, got: int) -> str:
        """Which of a task's models would ask most for a call. Empty if none is known."""
        catalog, embeds = self.models.catalog(), task == EMBEDDING
        names = catalog.tasks.get(task) or ([] if embeds else catalog.prices)  # It borrows one.
        return max(names, key=lambda n: self.of(n, embeds=embeds).cost(sent, got), default="")

    def unmatched(self) -> list[Text]:
        """A hint for each of the owner's prices that names no model."""
        if not (settings := self.env.settings.models).prices:
            return []
        catalog = self.models.catalog()
        names = [*catalog.prices, *(name for task in catalog.tasks.values() for name in task)]
        names += [name for _, name in catalog.limits]
        names += [name for each in settings.endpoints for name in (each.label, each.model)]
        known = {name.casefold(): name for name in names if name}
        hints = []
        for name in (price.model.strip() for price in settings.prices):
            if not known or name.casefold() in known or catalog.is_direct(name):
                continue
            if near := get_close_matches(name.casefold(), known, 1):
                hints.append(Text("settings.price_mistyped", name=name, near=known[near[0]]))
            else:
                hints.append(Text("settings.price_unknown", name=name, known=[*known.values()][:8]))
        return hints

    def written(self, money: float) -> str:
        digits = f"{money:.4f}" if 0 < money < 0.01 else f"{money:,.2f}"
        return self.env.settings.models.currency + digits

    def guess_note(self, models: frozenset[str]) -> Text:
        sent, got = self.written(GUESS.input), self.written(GUESS.output)
        embedded = self.written(EMBEDDING_GUESS.input)
        return Text("usage.guessed", models=sorted(models), sent=sent, got=got, embedded=embedded)
