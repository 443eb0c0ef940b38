"""Turns a card's script, which is an ES module, into the body of a function. Nothing is loaded."""

import re
from functools import lru_cache

from .code import ScannedCode, scan

_FENCE = re.compile(r"\A\s*+```[^\n]*+\n(.*)```\s*+\Z", re.DOTALL)
_MODULE_SYNTAX = re.compile(
    r"""(?<![\w$.])(?:
        import\b\s*+(?:(?P<names>[\w$\s,*{}]{1,500}?)\bfrom\s*+)?(?P<address>"++)
      | (?P<dynamic>import(?=\s*+\())
      | (?P<meta>import\.meta\b)
      | (?P<default>export\s++default\b(?!\s++(?:async\s++)?(?:function|class)\s++[\w$]))
      | export\s*+(?:\{[^{}]*+\}|\*(?:\s*+as\s++[\w$]++)?)(?:\s*+from\s*+"++)?
      | export\s++(?:default\s++)?(?=(?:const|let|var|function|class|async)\b)
    )""",
    re.VERBOSE,
)
_NAMES = re.compile(r"\{(?P<listed>[^{}]*+)\}|\*\s*+as\s++(?P<all>[\w$]++)|(?P<default>[\w$]++)")
_INSTEAD = {"dynamic": "__importLater", "meta": "({})", "default": ";0,"}


@lru_cache(maxsize=128)
def function_body(script: str) -> ScannedCode:
    """It gets what it imports from `__import(address)` and `__importLater(address)`."""
    code = scan(fenced[1] if (fenced := _FENCE.match(script)) else script)
    imports, rest, at = [], [], 0
    for found in _MODULE_SYNTAX.finditer(code.bare):
        rest += [code.text[at : found.start()], _INSTEAD.get(found.lastgroup or "", ";")]
        at = found.end()
        for names in _NAMES.finditer(found["names"] or ""):
            address = code.text[found.start("address") : at]
            imports.append(f"const {_pattern(names)} = __import({address});")
    return scan("".join((*imports, *rest, code.text[at:])))


def _pattern(names: re.Match[str]) -> str:
    if names["default"]:
        return f"{{default: {names['default']}}}"
    return names["all"] or "{" + re.sub(r"(?<=\s)as(?=\s)", ":", names["listed"]) + "}"
