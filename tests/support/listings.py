"""The examples in docs/assembler.md, which tests run as they stand."""

import re

from . import ROOT


def listing(containing):
    page = (ROOT / "docs/assembler.md").read_text("utf-8")
    (found,) = [text for text in re.findall(r"```\w+\n(.*?)```", page, re.S) if containing in text]
    return found
