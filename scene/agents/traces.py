"""Keep how each turn's prompt was built, and build it again."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any

from pydantic_core import from_json, to_json
from zstandard import ZstdError

from ...assembler.blocks import AssemblyRules, Block, Form, Message, Reason
from ...db import deltas, traces
from ...db.database import DatabaseReader
from ...db.traces import PackedTrace
from ...errors import UserError
from ...log import logger
from ...tavern.post_processing import assemble_request
from .prompts import AssembledPrompt


@dataclass(frozen=True)
class SentBlock:
    """A block's place in the payload."""

    label: str
    source: str
    tokens: int
    message: int


@dataclass(frozen=True)
class LostBlock:
    """A block that was shortened or left out, and the tokens that this saved."""

    label: str
    source: str
    tokens: int
    form: Form
    reason: Reason


@dataclass(frozen=True)
class PromptTrace:
    """How one turn's prompt was built, as it is stored. Never rename a field."""

    agent: str
    contract_version: int
    rules: AssemblyRules
    blocks: list[Block]
    sent: list[SentBlock]
    lost: list[LostBlock]
    payload: list[Message]
    params: dict[str, Any]
    unhooked: list[Message] | None  # The messages before the hooks, if those changed them.
    failed_hooks: list[str]
    details: dict[str, Any]

    @property
    def tokens(self) -> int:
        return sum(block.tokens for block in self.sent)

    def replay(self) -> list[Message]:
        """Assemble the stored blocks again. Raises `UserError` unless the bytes are the same.

        Hooks are other people's code and are not run again: what they made is taken as recorded.
        """
        messages = assemble_request(self.blocks, self.rules).messages
        if to_json(messages) != to_json(self.unhooked or self.payload):
            raise UserError("trace.differs")
        return self.payload if self.unhooked else messages


async def pack_trace(
    db: DatabaseReader, scene_id: int, prompt: AssembledPrompt, details: Mapping[str, Any]
) -> PackedTrace | None:
    """The slow half of storing a trace, done before the turn's transaction.

    `details` is anything JSON-able. The keys params, seed, model and preprocessed are read back.
    """
    newest = await traces.newest(db, scene_id)
    try:
        return await asyncio.to_thread(_pack, prompt, details, newest)
    except ValueError:
        logger.exception("A trace could not be written; the turn goes on without it")
        return None


async def load_trace(db: DatabaseReader, turn_id: int) -> PromptTrace:
    if not (chain := await traces.chain(db, turn_id)):
        raise UserError("trace.gone")
    try:
        return await asyncio.to_thread(_unpack, chain)
    except (ZstdError, ValueError):
        raise UserError("trace.damaged") from None


def _pack(
    prompt: AssembledPrompt, details: Mapping[str, Any], newest: traces.StoredTrace | None
) -> PackedTrace:
    data = _encode(prompt, details)
    rebased = None
    if newest:
        try:
            delta = deltas.compress(deltas.decompress(newest.body), data)
            rebased = traces.StoredTrace(newest.turn_id, delta)
        except ZstdError:
            logger.warning("The trace of turn {} is damaged", newest.turn_id)
    return PackedTrace(deltas.compress(data), rebased)


def _unpack(chain: Sequence[bytes]) -> PromptTrace:
    raw = from_json(deltas.decompress_chain(chain))
    for key, kind in (("blocks", Block), ("sent", SentBlock), ("lost", LostBlock)):
        rows = zip(*raw[key].values(), strict=True)
        raw[key] = [kind(**dict(zip(raw[key], row, strict=True))) for row in rows]
    return PromptTrace(**raw | {"rules": AssemblyRules(**raw["rules"])})


def _encode(prompt: AssembledPrompt, details: Mapping[str, Any]) -> bytes:
    assembly = prompt.assembly
    sent = [(*_named(each.block), each.tokens, each.message) for each in assembly.placed]
    lost = [(*_named(cut.block), cut.tokens, cut.form, cut.reason) for cut in assembly.cuts]
    values = attrgetter(*(field.name for field in fields(Block)))
    return to_json(
        {
            "agent": prompt.contract.agent,
            "contract_version": prompt.contract.version,
            "rules": prompt.rules,
            "blocks": _columns(Block, [values(block) for block in prompt.blocks]),
            "sent": _columns(SentBlock, sent),
            "lost": _columns(LostBlock, lost),
            "payload": prompt.messages,
            "params": prompt.contract.params(details.get("params", {})),
            "unhooked": None if prompt.messages == assembly.messages else assembly.messages,
            "failed_hooks": prompt.failed_hooks,
            "details": dict(details),
        }
    )


def _named(block: Block) -> tuple[str, str]:
    return block.label or block.id, block.source


def _columns(kind: type, rows: Sequence[Sequence[object]]) -> dict[str, Sequence[object]]:
    """A list for each field. One that changes in every row then leaves the others to repeat."""
    return dict(zip((field.name for field in fields(kind)), zip(*rows, strict=True), strict=False))
