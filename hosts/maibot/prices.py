"""The names and prices of MaiBot's models. The SDK gives neither, so they come from its file.

That file also holds API keys. Only names and numbers leave this module, and no error's text.
"""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...log import logger
from ...scene.ports import ModelCatalog, TokenPrice

MODEL_CONFIG = Path("config/model_config.toml")  # A plugin runs in the instance's root.


@dataclass
class ModelConfigFile:
    """Reads the file again when it changes, and keeps the last that was sound."""

    path: Path = MODEL_CONFIG
    _stamp: tuple[int, int] | None = None
    _catalog: ModelCatalog = field(default_factory=ModelCatalog)

    def catalog(self) -> ModelCatalog:
        try:
            stat = self.path.stat()
            if (stamp := (stat.st_mtime_ns, stat.st_size)) != self._stamp:
                data, self._stamp = self.path.read_bytes(), stamp
                self._catalog = _catalog(tomllib.loads(data.decode("utf-8-sig")))
        except OSError:
            pass  # MaiBot may be writing it; the next call looks again.
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            logger.warning("No prices could be read from {}: {}", self.path, type(error).__name__)
        return self._catalog


def _catalog(config: dict[str, Any]) -> ModelCatalog:
    prices = {}
    for model in config.get("models", ()):
        periods = [model, *model.get("price_periods", ())]  # Usage is by day: take the dearest.
        sent, got = (
            max(float(p.get(key, 0)) for p in periods) for key in ("price_in", "price_out")
        )
        if sent or got:  # 0 is what MaiBot writes for a price that nobody gave.
            prices[str(model["name"])] = TokenPrice(sent, got)
    tasks = {
        name: [str(model) for model in task.get("model_list", ())]
        for name, task in config.get("model_task_config", {}).items()
        if isinstance(task, dict)
    }
    return ModelCatalog(prices, tasks)
