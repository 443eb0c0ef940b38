"""MVU: a card's tree of story variables, and the commands by which the model changes it."""

from .blocks import PLACEHOLDER, as_stored, without_updates
from .correction import has_path, set_path
from .lines import changed_lines, tree_lines
from .paths import value_at
from .printing import fill_variable_macros, has_variable_macros
from .start import start_tree, with_new_books
from .tree import TreeUpdate, VariableTree
from .update import update_tree

__all__ = [
    "PLACEHOLDER",
    "TreeUpdate",
    "VariableTree",
    "as_stored",
    "changed_lines",
    "fill_variable_macros",
    "has_path",
    "has_variable_macros",
    "set_path",
    "start_tree",
    "tree_lines",
    "update_tree",
    "value_at",
    "with_new_books",
    "without_updates",
]
