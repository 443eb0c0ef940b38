"""The names, prices and limits of MaiBot's models. The SDK gives none, so they come from its file.

That file also holds API keys. Only names and numbers leave this module, and no error's text.
"""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...log import logger
from ...scene.ports import VISION, ModelCatalog, ModelLimits, TokenPrice

MODEL_CONFIG = Path("config/model_config.toml")  # A plugin runs in the instance's root.
SPARE_SECONDS = 15  # For the host's own work around its requests.
BORROWED = {"fast_model": "utils", "learner": "utils"}  # By a task that lists no model.

Table = Mapping[str, Any]


@dataclass(frozen=True)
class HostModel:
    """How MaiBot calls one model for one task."""

    name: str
    provider: str
    reply_tokens: int
    tries: int
    pause: float  # Between two tries.
    timeout: float  # The silence after which a try is given up.
    hard_timeout: float  # For all the tries together.
    streams: bool


@dataclass
class ModelConfigFile:
    """Reads the file again when it changes, and keeps the last that was sound."""

    path: Path = MODEL_CONFIG
    _stamp: tuple[int, int] | None = None
    _catalog: ModelCatalog = field(default_factory=ModelCatalog)
    _routes: Mapping[tuple[str, str], Sequence[HostModel]] = field(default_factory=dict)

    def catalog(self) -> ModelCatalog:
        self._refresh()
        return self._catalog

    def tried_for(self, task: str, model: str) -> Sequence[HostModel]:
        """The models that MaiBot goes through until one answers."""
        self._refresh()
        return self._routes.get((task, model), ())

    def _refresh(self) -> None:
        try:
            stat = self.path.stat()
            if (stamp := (stat.st_mtime_ns, stat.st_size)) != self._stamp:
                data, self._stamp = self.path.read_bytes(), stamp
                config = tomllib.loads(data.decode("utf-8-sig"))
                routes = _routes(config)
                self._catalog, self._routes = _catalog(config, routes), routes
        except OSError:
            pass  # MaiBot may be writing it; the next call looks again.
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
            logger.warning("No models could be read from {}: {}", self.path, type(error).__name__)


def _routes(config: Table) -> dict[tuple[str, str], list[HostModel]]:
    """By task and model. With no model named, it is all of the task's."""
    providers = {provider.get("name"): provider for provider in config.get("api_providers", ())}
    tasks = {k: v for k, v in config.get("model_task_config", {}).items() if isinstance(v, dict)}
    routes: dict[tuple[str, str], list[HostModel]] = {}
    for name, own in tasks.items():
        task = own if own.get("model_list") else tasks.get(BORROWED.get(name), own)
        models = {
            str(model["name"]): _host_model(
                model, providers.get(model.get("api_provider"), {}), task
            )
            for model in config.get("models", ())
        }
        routes |= {(name, key): [model] for key, model in models.items()}
        routes[name, ""] = [models[key] for key in task.get("model_list", ()) if key in models]
    return routes


def _host_model(model: Table, provider: Table, task: Table) -> HostModel:
    """The order of the reply limits, and every default, are MaiBot's."""
    extra = model.get("extra_params", {})
    own = model.get("max_tokens") or extra.get("max_tokens") or extra.get("max_completion_tokens")
    return HostModel(
        name=str(model["name"]),
        provider=str(model.get("api_provider", "")),
        reply_tokens=int(own or task.get("max_tokens", 4096)),
        tries=max(1, int(provider.get("max_retry", 3))),
        pause=max(1, float(provider.get("retry_interval", 4))),
        timeout=max(1, float(provider.get("timeout", 120))),
        hard_timeout=max(1, float(task.get("hard_timeout", 240))),
        streams=bool(model.get("force_stream_mode")),
    )


def _catalog(config: Table, routes: Mapping[tuple[str, str], Sequence[HostModel]]) -> ModelCatalog:
    prices = {}
    for model in config.get("models", ()):
        periods = [model, *model.get("price_periods", ())]  # Usage is by day: take the dearest.
        sent, got, cached = (
            max(float(p.get(key, 0)) for p in periods)
            for key in ("price_in", "price_out", "cache_price_in")
        )
        if sent or got:  # 0 is what MaiBot writes for a price that nobody gave.
            prices[str(model["name"])] = TokenPrice(sent, got, cached or None)
    tasks = {task: [m.name for m in tried] for (task, named), tried in routes.items() if not named}
    # Only `hard_timeout` is sure to end a model's tries: any byte starts `timeout` afresh.
    limits = {
        route: ModelLimits(
            max(model.reply_tokens for model in tried),
            sum(model.hard_timeout for model in tried) + SPARE_SECONDS,
        )
        for route, tried in routes.items()
        if tried
    }
    visual = {str(model["name"]) for model in config.get("models", ()) if model.get("visual")}
    return ModelCatalog(prices, tasks, limits, visual=frozenset({*visual, *tasks.get(VISION, ())}))
