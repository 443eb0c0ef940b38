"""The owner's Python files, which register sources, hooks and agents."""

import sys
from pathlib import Path
from types import ModuleType

from ...log import logger
from ...messages import Text
from .agents import Agents

# MaiBot names our package itself, so an extension reaches it by relative imports.
PACKAGE = __name__.rsplit(".", 3)[0]


def load_extensions(data_dir: Path, agents: Agents) -> list[Text]:
    """Call each file's `register(agents)`, in name order. Returns what went wrong."""
    problems = []
    for path in sorted((data_dir / "extensions").glob("[!._~]*.py")):
        try:
            _run(path).register(agents)
        except (Exception, SystemExit) as error:
            logger.exception("The extension {} failed", path.name)
            cause = f"{type(error).__name__}: {error}"
            problems.append(Text("contract.extension_failed", file=path.name, cause=cause))
        else:
            logger.info("Loaded the extension {}", path.name)
    return problems


def _run(path: Path) -> ModuleType:
    module = ModuleType(f"{PACKAGE}.extension_{path.stem}")
    module.__package__, module.__file__ = PACKAGE, str(path)
    sys.modules[module.__name__] = module  # Dataclasses and pydantic look for it there.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
