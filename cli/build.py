"""`maibot-scene build`: the prompt for a case file, with no model and no database."""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import Any

from ..assembler.blocks import Assembly, Block
from ..errors import UserError
from ..hosts.javascript import QuickJsEngine
from ..messages import Language, Text
from ..preset_manager.draft import PromptDraft, draft_prompt
from ..preset_manager.inputs import HistoryLine
from ..preset_manager.scripted_text import run_scripts
from ..tavern.chance import Chance
from ..tavern.post_processing import assemble_request
from ..unicode import LINE_BREAKS
from .cases import BuildCase, load_case
from .folders import default_data


def run(args: argparse.Namespace) -> int:
    with closing(QuickJsEngine(default_data())) as javascript:
        return _build_all(args, javascript)


def _build_all(args: argparse.Namespace, javascript: QuickJsEngine) -> int:
    now = args.now or datetime.now().astimezone()
    status = 0
    for path in args.cases:
        chance = Chance.first() if args.chance else Chance.seeded(time.time_ns())
        try:
            case = load_case(path, args.layout, now, chance)
            mode = None if args.post_processing == "auto" else args.post_processing
            setup = replace(case.setup, javascript=javascript, post_processing=mode)
            case = replace(case, setup=setup)
            result = build(case, args.language)
            if args.repeat:
                result["build_ms"] = round(median(time_turns(case, args.repeat)), 3)
        except UserError as error:
            result, status = {"error": error.text.render(args.language)}, 1
            print(f"{path}: {result['error']}", file=sys.stderr)
        if args.json:
            line = json.dumps({"case": str(path), **result}, ensure_ascii=False)
            print(line.translate(LINE_BREAKS), flush=True)
        elif "error" not in result:
            print(*_readable(path, result, args.language), sep="\n")
    return status


def build(case: BuildCase, language: Language = "zh") -> dict[str, Any]:
    draft = draft_prompt(case.setup, case.moment)
    assembly = assemble_request(draft.blocks, draft.rules)
    result = {
        "messages": assembly.messages,
        "params": draft.params,
        "variables": dict(draft.variables),
        "global_variables": dict(draft.global_variables),
    }
    if case.reply is not None:
        reply = run_scripts(case.setup, draft.after, case.reply, "reply")
        result["reply_stored"], result["reply_shown"] = reply.stored, reply.displayed
        draft.problems.extend(reply.problems)
    return result | {"trace": _trace(draft, assembly, language)}


def time_turns(case: BuildCase, turns: int) -> Iterator[float]:
    """The milliseconds that each of the following turns takes to build.

    As in play, each has a new input and a new last exchange, every older message is one exchange
    deeper, and all are read afresh. The oldest exchange leaves, so that the size stays the same.
    """
    moment = case.moment
    size = len(moment.history)
    answer = next((line.content for line in moment.history[::-1] if line.role == "assistant"), "")
    draft = draft_prompt(case.setup, moment)
    for turn in range(1, turns + 1):
        exchange = HistoryLine("user", draft.input), HistoryLine("assistant", f"{answer} ({turn})")
        lines = [*moment.history, *exchange]
        stored = json.dumps([(line.role, line.content) for line in lines[len(lines) - size :]])
        moment = replace(
            moment,
            input=f"{case.moment.input} ({turn})",
            history=[HistoryLine(*fields) for fields in json.loads(stored)],
            earlier=moment.earlier + 2,
            variables=draft.variables,
            global_variables=draft.global_variables,
            card_variables=draft.after.card_variables,
            timers=draft.timers,
        )
        start = time.perf_counter()
        draft = draft_prompt(case.setup, moment)
        assemble_request(draft.blocks, draft.rules)
        yield (time.perf_counter() - start) * 1000


def _trace(draft: PromptDraft, assembly: Assembly, language: Language) -> dict[str, Any]:
    def named(block: Block) -> dict[str, str]:
        label = block.label or block.id
        return {"id": block.id, "label": label, "source": block.source, "role": block.role}

    return {
        "tokens": assembly.tokens,
        "context_tokens": draft.rules.context_tokens,
        "reply_tokens": draft.rules.reply_tokens,
        "blocks": [
            {**named(placed.block), "tokens": placed.tokens, "message": placed.message}
            for placed in assembly.placed
        ],
        "cuts": [
            {**named(cut.block), "tokens": cut.tokens, "form": cut.form, "reason": cut.reason}
            for cut in assembly.cuts
        ],
        "problems": [problem.render(language) for problem in draft.problems],
    }


def _readable(path: Path, result: dict[str, Any], language: Language) -> Iterator[str]:
    trace = result["trace"]
    sizes = {"messages": len(result["messages"]), "cuts": len(trace["cuts"])}
    yield Text("build.heading", file=path, tokens=trace["tokens"], **sizes).render(language)
    for message in result["messages"]:
        yield f"--- {message['role']} {message.get('name', '')}".rstrip()
        yield message["content"]
    for key in ("params", "reply_stored", "reply_shown", "build_ms"):
        if key in result:
            yield f"--- {key}\n{result[key]}"
