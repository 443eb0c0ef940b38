"""`./run bench [NAME…]`: print each figure beside its peer's, as a Markdown table."""

import argparse
import os
import platform
import sys
import traceback
from importlib import import_module
from pathlib import Path

from .table import HEADER, line, row

USUAL = ("build", "latency", "long_story", "prefix", "lore", "scripted", "footprint", "growth")
LONG = ("memory", "locomo", "kills", "load", "scaling", "library", "imports", "real_model")


def main():
    parser = argparse.ArgumentParser(
        "./run bench", epilog="The exit status is 1 if a target is missed or a benchmark fails."
    )
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        default=USUAL,
        help=f"by default {', '.join(USUAL)}; only when named: {', '.join(LONG)}",
    )
    parser.add_argument("--locomo", type=Path, metavar="FILE", help="LoCoMo's locomo10.json")
    parser.add_argument(
        "--conversations", type=int, nargs="+", metavar="N", help="of that file, counted from 0"
    )
    options = parser.parse_args()
    names, arguments = options.names, {"locomo": (options.locomo, options.conversations)}
    if unknown := [name for name in names if name not in USUAL + LONG]:
        parser.error(f"there is no {unknown[0]}; choose from {', '.join(USUAL + LONG)}")
    system = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{system}, Python {platform.python_version()}\n\n{HEADER}", flush=True)
    missed = False
    for name in names:
        for result in _rows(name, arguments.get(name, ())):
            print(line(result), flush=True)
            missed |= result.get("met") is False
    return int(missed)


def _rows(name, arguments):
    try:
        yield from import_module(f".{name}", __package__).measure(*arguments)
    except Exception as error:  # The other benchmarks still run.
        traceback.print_exc()
        yield row(name, f"failed: {type(error).__name__}", met=False)


if __name__ == "__main__":
    sys.exit(main())
