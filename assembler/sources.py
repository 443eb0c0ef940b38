"""Gather a contract's sources into one list of blocks. Adapters that do I/O are passed in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from zlib import crc32

from ..errors import UserError
from ..messages import Language
from .blocks import Block
from .contracts import REST, AgentContract, ContractSource


@dataclass(frozen=True)
class SourceVersion:
    """When a source last changed, in ISO form, and which version of it this is."""

    time: str
    version: str = ""


@dataclass(frozen=True)
class SourceRequest:
    """What an adapter is asked for."""

    contract: AgentContract
    name: str  # The source's key in the contract.
    language: Language
    chat_id: str = ""

    @property
    def source(self) -> ContractSource:
        return self.contract.sources[self.name]


Adapter = Callable[[SourceRequest], Sequence[Block]]

_values = attrgetter(*(field.name for field in fields(Block)))


def copy(block: Block) -> Block:
    """Several times faster than `dataclasses.replace`, and a turn copies hundreds."""
    return Block(*_values(block))


def static_text(request: SourceRequest) -> list[Block]:
    text = request.source.text
    if not isinstance(text, str):
        text = text.get(request.language) or next(iter(text.values()))
    version = str(request.contract.version)
    return [Block(request.name, request.name, "system", text, version=version)]


def as_blocks(inputs: Mapping[str, str | Sequence[Block]]) -> list[Block]:
    """A caller's inputs, by the name of their source, as given blocks."""
    blocks: list[Block] = []
    for name, value in inputs.items():
        for block in [Block(name, name, "user", value)] if isinstance(value, str) else value:
            blocks.append(copy(block))
            blocks[-1].source = name
    return blocks


def gather(
    contract: AgentContract,
    given: Sequence[Block],
    fetch: Callable[[str], Sequence[Block]],
    origins: Mapping[str, SourceVersion],
    now: str,
) -> list[Block]:
    """The blocks in the contract's order, each shaped by its source's keys.

    `fetch` gives the blocks of a source that is not "given". A block with no time or version takes
    those of its source in `origins`, else `now` and a checksum of its text.
    """
    fetched = {
        name: fetch(name) for name, source in contract.sources.items() if source.adapter != "given"
    }
    slots: dict[str, list[Block]] = {name: [] for name in contract.order}
    slots |= {name: [] for name in contract.sources if name not in slots and REST not in slots}
    slots |= {name: [] for name in fetched if name not in slots}
    filled = set()
    unknown = SourceVersion(now)
    for original in (*given, *as_blocks(fetched)):
        name = original.source
        slot = slots.get(name, slots.get(REST))
        if slot is None:
            continue
        block = copy(original)
        origin = origins.get(name, unknown)
        block.time = block.time or origin.time
        block.version = block.version or origin.version or _checksum(block.content)
        if name in contract.sources:
            _shape(block, contract.sources[name], has_place=name in slots)
        slot.append(block)
        if block.content and not block.content.isspace():
            filled.add(name)
    for name, source in contract.sources.items():
        if source.required and name not in filled:
            raise UserError("contract.source_empty", agent=contract.agent, name=name)
    return [block for slot in slots.values() for block in slot]


def _checksum(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')):08x}"


def _shape(block: Block, source: ContractSource, *, has_place: bool) -> None:
    if source.depth is not None:
        block.position, block.depth = "depth", source.depth
    elif has_place and block.position == "depth":
        block.position = "relative"
    if source.role is not None:
        block.role = source.role
    if source.priority is not None:
        block.priority = source.priority
    if source.required is not None:
        block.required = source.required
    if (allowed := source.truncation) is not None:
        block.required = False
        block.summary = block.summary if "summary" in allowed else ""
        block.key_points = block.key_points if "key_points" in allowed else ""
        block.trim = (
            "end" if "trim_end" in allowed else "start" if "trim_start" in allowed else "never"
        )
