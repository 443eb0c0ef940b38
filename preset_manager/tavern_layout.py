"""The `tavern` layout: what SillyTavern 1.19 would send, message for message."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from ..assembler.assemble import last_with_text, place
from ..assembler.blocks import HISTORY_STEP, AssemblyRules, Block, Role
from ..assembler.tokens import estimate
from ..messages import Language, Text
from ..tavern.preset import PresetEntry
from ..tavern.spaces import trim
from .expansion.results import ExpandedTurn
from .inputs import NOTE_AFTER_MAIN, NOTE_BEFORE_MAIN, NOTE_IN_CHAT, PromptSetup, TurnInputs
from .selection import switched

MAX_DEPTH = 10_000  # SillyTavern looks no deeper for injections.
SHARED_ORDER = 100  # The order at which the note, the card and lore are injected.
ROLES_AT_A_DEPTH: tuple[Role, ...] = ("assistant", "user", "system")
HISTORY_PRIORITY = 50  # The history is served after its equals.
EXAMPLE_PRIORITY = 10  # Examples take what the history leaves.
STEADY_EXAMPLES_SHARE = 0.05  # Of the context.
NAMES_AS_FIELD, NAMES_IN_TEXT = 1, 2
MAX_NAME_LENGTH = 64


def arrange(
    setup: PromptSetup, inputs: TurnInputs, expanded: ExpandedTurn
) -> tuple[list[Block], AssemblyRules]:
    blocks: list[Block] = []
    injected: list[Block] = []
    chat_at = None
    for entry, texts in _slots(setup, expanded):
        if entry.identifier == "chatHistory":
            chat_at = len(blocks)
        elif entry.identifier == "dialogueExamples":
            examples = list(_examples(setup, expanded))
            blocks += _steady(examples, inputs) if setup.in_play and inputs.earlier else examples
        elif entry.lost:
            continue
        elif entry.injected:
            injected += [
                replace(text, role=entry.role, depth=entry.depth, order=entry.order)
                for text in texts
                if text.content
            ]
        else:
            blocks += texts
    if chat_at is None:
        end = _before_prefill(blocks)
        blocks[end:end] = [*inputs.standing, *_passing(inputs)]
    else:
        blocks[chat_at:chat_at] = _chat(setup, inputs, expanded, injected)
    if setup.in_play:  # Providers refuse a blank message.
        blocks = [replace(b, content="") if b.content.isspace() else b for b in blocks]
    if not setup.prefill:
        blocks = _ending_with_user(blocks, setup.language)
    rules = AssemblyRules(
        inputs.context_tokens,
        inputs.reply_tokens,
        merge="system" if setup.preset.preset.formats.squash_system_messages else "none",
        separator="\n",
        history_step=HISTORY_STEP if setup.in_play else 0,
        stop_at_overflow=True,
        keep_blank=True,
    )
    return blocks, rules


def _slots(setup: PromptSetup, expanded: ExpandedTurn) -> Iterator[tuple[PresetEntry, list[Block]]]:
    """Each entry that has a place in the prompt, with the blocks that stand there."""
    texts = {prompt.entry.identifier: prompt.text for prompt in expanded.prompts}
    unplaced = dict(expanded.markers)
    for entry in switched(setup.preset, setup.selection, "tavern"):
        key = entry.identifier
        if key == "main":  # Even switched off, it holds the place for the note.
            yield entry, _with_note(_block(entry, texts.get(key, "")), expanded)
        elif key in texts:
            yield entry, [_block(entry, texts[key])]
        if entry.marker and (key in texts or not entry.enabled):
            unplaced.pop(key, None)
    for key, text in unplaced.items():
        entry = PresetEntry(key, key, marker=True)
        yield entry, [_block(entry, text)]


def _block(entry: PresetEntry, text: str) -> Block:
    source = "preset"
    if entry.marker:
        source = "lore" if entry.identifier.startswith("worldInfo") else "card"
    return Block(
        entry.identifier,
        source,
        entry.role,
        text,
        required=True,
        never_merge=entry.role != "system",  # Even empty, it ends a run of system messages.
        label=entry.name,
    )


def _with_note(main: Block, expanded: ExpandedTurn) -> list[Block]:
    note = expanded.note
    if note is None or note.position not in (NOTE_AFTER_MAIN, NOTE_BEFORE_MAIN):
        return [main]
    block = Block("note", "note", note.role, note.content, required=True)
    return [main, block] if note.position == NOTE_AFTER_MAIN else [block, main]


def _examples(setup: PromptSetup, expanded: ExpandedTurn) -> Iterator[Block]:
    """In play the speaker is in the text too, since MaiBot drops a message's name."""
    for number, turns in enumerate(expanded.examples, 1):
        character = expanded.example_speakers.get(number - 1, setup.card.name)
        speakers = {"example_user": setup.user, "example_assistant": character}
        group = f"example-{number}"
        parts = [("", expanded.example_heading), *((turn.name, turn.text) for turn in turns)]
        for index, (name, text) in enumerate(parts):
            if text:
                yield Block(
                    f"{group}-{index}",
                    "card",
                    "system",
                    f"{speakers[name]}: {text}" if name and setup.in_play else text,
                    name,
                    priority=EXAMPLE_PRIORITY,
                    group=group,
                    never_merge=True,
                )


def _steady(examples: Sequence[Block], inputs: TurnInputs) -> list[Block]:
    """Once the history leaves in steps, what it leaves over varies, and examples would come and go.

    So the first few get room before it, and the others none.
    """
    sizes = accumulate(estimate(block.content) for block in examples)
    room = inputs.context_tokens * STEADY_EXAMPLES_SHARE
    over = {block.group for block, size in zip(examples, sizes, strict=True) if size > room}
    return [replace(b, priority=HISTORY_PRIORITY) for b in examples if b.group not in over]


def _chat(
    setup: PromptSetup, inputs: TurnInputs, expanded: ExpandedTurn, injected: list[Block]
) -> list[Block]:
    blocks = list(inputs.standing)
    if text := expanded.new_chat:
        blocks.append(Block("new-chat", "preset", "system", text, required=True, never_merge=True))
    history = _history(setup, inputs, expanded)
    injections = [  # In play, lore does not leave with the messages around it.
        replace(block, required=True) if setup.in_play and "lore-at-" in block.id else block
        for block in _injections(injected, expanded)
    ]
    last = place([*history[-1:], *(block for block in injections if block.depth == 0)])
    nudge = setup.preset.preset.formats.send_if_empty
    if nudge and last and last[-1].role == "assistant":
        order = max((block.order for block in injections), default=0)
        injections.append(Block("nudge", "preset", "user", nudge, position="depth", order=order))
    new = []
    if not history:  # Never sent, but it shows the injections where the chat is.
        history = [Block("no-history", "history", "system", "", position="history", required=True)]
    elif history[-1].role == "user":
        new = [replace(history.pop(), id="input", source="input", required=True)]
    return [*blocks, *history, *_passing(inputs), *new, *injections]


def _history(setup: PromptSetup, inputs: TurnInputs, expanded: ExpandedTurn) -> list[Block]:
    behavior = setup.preset.preset.formats.names_behavior
    names = prefixes = dict.fromkeys(ROLES_AT_A_DEPTH, "")
    if behavior == NAMES_AS_FIELD:
        user, character = _field_name(setup.user), _field_name(setup.card.name)
        names = {"user": user, "assistant": character, "system": "System"}
    elif behavior == NAMES_IN_TEXT:
        prefixes = {"user": f"{setup.user}: ", "assistant": f"{setup.card.name}: ", "system": ""}
    return [
        Block(
            f"history-{number}",
            "history",
            line.role,
            prefixes[line.role] + line.content,
            names[line.role],
            "history",
        )
        for number, line in enumerate(expanded.history, inputs.earlier)
    ]


def _field_name(name: str) -> str:
    # To JavaScript, a character beyond the basic plane is two.
    plain = re.sub(r"\W", lambda m: "__" if m[0] > "\uffff" else "_", name, flags=re.ASCII)
    return plain[:MAX_NAME_LENGTH]


def _injections(injected: Sequence[Block], expanded: ExpandedTurn) -> list[Block]:
    """One block for each depth, order and role: the preset's text, then the others'."""
    others = [
        Block(f"{item.source}-at-{item.depth}", item.source, item.role, item.text, depth=item.depth)
        for item in expanded.injections
    ]
    if (note := expanded.note) and note.position == NOTE_IN_CHAT:
        others.insert(0, Block("note", "note", note.role, note.content, depth=note.depth))
    slots: dict[tuple[int, int, int], tuple[list[Block], list[Block]]] = {}
    for side, blocks in enumerate((injected, others)):
        for block in blocks:
            if 0 <= block.depth <= MAX_DEPTH:
                order = SHARED_ORDER if side else block.order
                key = (block.depth, order, ROLES_AT_A_DEPTH.index(block.role))
                slots.setdefault(key, ([], []))[side].append(block)
    joined = (_joined(*slots[key], order) for order, key in enumerate(sorted(slots)))
    return [block for block in joined if block.content]


def _joined(own: list[Block], others: list[Block], order: int) -> Block:
    halves = (
        "\n".join(block.content for block in own),
        "\n".join(trim(block.content) for block in others),
    )
    first, *_ = parts = own + others
    return Block(
        "+".join(block.id for block in parts),
        first.source,
        first.role,
        "\n".join(trim(half) for half in halves if half),
        position="depth",
        depth=first.depth,
        order=order,
        label=" + ".join(block.label or block.id for block in parts),
    )


def _passing(inputs: TurnInputs) -> list[Block]:
    """As the user's, because some clients move a late system message to the top."""
    return [replace(block, role="user", position="relative") for block in inputs.passing]


def _before_prefill(blocks: Sequence[Block]) -> int:
    end = len(blocks)
    while end and (blocks[end - 1].role == "assistant" or not blocks[end - 1].content):
        end -= 1
    return end


def _ending_with_user(blocks: list[Block], language: Language) -> list[Block]:
    """For providers that refuse any other ending. A prefill becomes a request to begin so."""
    last = last_with_text(blocks)
    if last is None:
        return blocks
    if last.position == "history" and last.role != "user":
        text = Text("tavern_layout.go_on").render(language)
        return [*blocks, Block("go-on", "static", "user", text, required=True)]
    text = last.content
    if last.role == "assistant":
        key = "tavern_layout.begin_with" if text.strip() else "tavern_layout.go_on"
        text = Text(key, text=text.strip()).render(language)
    ending = replace(last, role="user", content=text, required=True)
    return [ending if block is last else block for block in blocks]
