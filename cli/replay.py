"""`maibot-scene replay`: build a past turn's payload again from its trace."""

import argparse
import asyncio
import json
import sys
from datetime import datetime

from ..db import traces
from ..db.database import FILE_NAME, Database
from ..errors import UserError
from ..messages import Language, Text
from ..scene.agents.traces import PromptTrace, load_trace


def run(args: argparse.Namespace) -> None:
    if not (args.data / FILE_NAME).is_file():
        raise UserError("trace.no_database", folder=args.data, file=FILE_NAME)
    asyncio.run(_run(args))


async def _run(args: argparse.Namespace) -> None:
    async with Database(args.data) as db:
        traced = await traces.listing(db)
        if args.turn is None:
            _list(traced, args.language)
        elif any(turn.turn_id == args.turn for turn in traced):
            _print(await load_trace(db, args.turn), args.language, recorded=args.recorded)
        else:
            raise UserError("trace.no_such_id", id=args.turn)


def _list(traced: list[traces.TracedTurn], language: Language) -> None:
    print(Text("trace.columns" if traced else "trace.no_traces").render(language))
    for turn in traced:
        when = datetime.fromtimestamp(turn.at)
        print(f"{turn.turn_id:<5} {when:%Y-%m-%d %H:%M}  {turn.depth:<5} {turn.chat_id}")


def _print(trace: PromptTrace, language: Language, *, recorded: bool) -> None:
    messages = trace.payload if recorded else trace.replay()
    print(json.dumps({"messages": messages, "params": trace.params}, ensure_ascii=False, indent=2))
    if not recorded:
        print(Text("trace.same", messages=len(messages)).render(language), file=sys.stderr)
