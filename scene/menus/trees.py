"""MVU's trees as lines for a phone: one card's, or those of a cast under their names."""

from ...messages import Language, Text
from ...preset_manager.inputs import CardVariables
from ...tavern import mvu


def all_lines(variables: CardVariables, language: Language) -> list[str]:
    lines = mvu.tree_lines(variables.tree.values, language) if variables.tree else []
    for own in variables.present.values():
        if own.tree:
            lines += [f"【{own.name}】", *mvu.tree_lines(own.tree.values, language)]
    return lines


def changes(before: CardVariables, after: CardVariables, language: Language) -> list[str]:
    def between(old: CardVariables, new: CardVariables) -> list[str]:
        if not (old.tree and new.tree):
            return []
        return mvu.changed_lines(old.tree.values, new.tree.values, language)

    lines = between(before, after) if before.holder in (None, after.holder) else []
    for card, own in after.present.items():
        lines += [
            Text("cast.change", name=own.name, change=line.removeprefix(f"{own.name}·")).render(
                language
            )
            for line in between(before.of(card), own)
        ]
    return lines
