"""The rows that a benchmark gives, and the Markdown table that they make."""

COLUMNS = ("what", "figure", "peer", "target", "met")
HEADER = f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|"


def row(what, figure, peer="", target="", met=None):
    """`met` is None for a figure that has no target, or whose peer could not be run."""
    return dict(zip(COLUMNS, (what, figure, peer, target, met), strict=True))


def not_run(what, cause):
    return row(what, f"not run: {cause}")


def ratio_row(what, ours, peer, theirs, at_most):
    """Two times in milliseconds."""
    figure = f"{ours:.1f} ms, {ours / theirs:.2f}×"
    return row(what, figure, f"{peer}: {theirs:.1f} ms", f"{at_most}×", ours <= at_most * theirs)


def line(row):
    met = {True: "yes", False: "**no**", None: ""}[row.get("met")]
    cells = [str(row.get(column, "")).replace("|", "\\|") for column in COLUMNS[:-1]]
    return f"| {' | '.join([*cells, met])} |"
