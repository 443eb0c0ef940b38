"""White space as JavaScript has it, which is not quite what `str.strip` takes."""

SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def trim(text: str) -> str:
    return text.strip(SPACE)


def dedent(text: str) -> str:
    """Trim, and take the first line's indent off every line."""
    lines = text.split("\n")
    indent = next((_indent(line) for line in lines if trim(line)), 0)
    lines = [line[indent:] if _indent(line) >= indent else line.lstrip(SPACE) for line in lines]
    return trim("\n".join(lines))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))
