"""Fuzz the JavaScript regex translator: `python tests/fuzz/fuzz_regex.py -max_total_time=180`.

Any pattern must compile and run, or be refused with JsRegexError. What the translator writes must
always be valid for `regex`.
"""

import sys
from contextlib import suppress
from pathlib import Path

import atheris
import regex

sys.path.insert(0, str(Path(__file__).parents[1]))
import support  # noqa: F401

with atheris.instrument_imports(include=["maibot_scene"]):
    from maibot_scene.tavern.jsregex import JsRegexError
    from maibot_scene.tavern.jsregex.writer import PatternWriter


def translate(data):
    flags = "".join(flag for bit, flag in enumerate("imsuy") if data and data[0] >> bit & 1)
    source = data[1:].decode(errors="ignore")
    with suppress(JsRegexError, TimeoutError):
        pattern = regex.compile(PatternWriter(source, flags).write(), regex.V0, cache_pattern=False)
        pattern.sub("", source + "ab\n中😀", timeout=0.1)


if __name__ == "__main__":
    atheris.Setup(sys.argv, translate)
    atheris.Fuzz()
