"""Twenty turns of the bundled preset with the model that the `OPENAI_*` variables name.

The replies go to stderr, as the model wrote them and as the player reads them.
"""

import asyncio
import os
import sys

from maibot_scene.hosts.endpoints.variables import ConsoleModels
from support.bot import give

from .playing import started
from .table import not_run, row

WHAT = "20 turns with a real model"
CARD = {
    "name": "Marlow",
    "description": "Marlow keeps the lighthouse on Gull Rock. He is gruff, kind and fond of tea.",
    "scenario": "{{user}} has rowed out with the week's supplies, and a storm is coming.",
    "first_mes": 'The lamp is lit. Marlow waves you in out of the wind. "Mind the third step."',
}
MOVES = [
    "I set the crate down and shake off the rain.",
    '"Is the storm going to be bad?"',
    "I offer him the tin of ginger biscuits.",
    "I ask to see the lamp.",
    "I count the steps as we climb.",
    "I look out to sea.",
    '"What is that light near the reef?"',
    "I pick up the telescope.",
    "I pay him three of my ten coins for a spare oilskin.",
    "I ring the fog bell.",
    "I try to light the signal flare. Roll a die for it.",
    "I run down to the jetty with a rope.",
    "What could I do now?",
    "I throw the rope to the fishing boat.",
    "I help the fisher up the steps.",
    "I put the kettle on.",
    '"What is your name?" I ask the fisher.',
    "I check how many coins I have left.",
    "I write the night's events in the log.",
    "I say good night.",
]


def measure():
    if not os.environ.get("OPENAI_MODEL"):
        return [not_run(WHAT, "set OPENAI_BASE_URL and OPENAI_MODEL")]
    return asyncio.run(_play())


async def _play():
    models, answers, played = ConsoleModels(), [], 0

    async def generate(messages, *, task, **rest):
        answer = await models.generate(messages, task=task, **{**rest, "timeout": 900})
        print(f"--- {task}, {answer.finish}\n{answer.text}", file=sys.stderr, flush=True)
        answers.append((task, answer))
        return answer

    async with started(context_tokens=8192, reply_cap=400) as bot:
        bot.settings.plugin.language, bot.host.generate = "en", generate
        await give(bot, card=CARD)
        for command in ("me Robin", "card use 1", "on"):
            await bot.say(f"/sc {command}")
        for move in MOVES:
            print(f"\n=== {move}", file=sys.stderr)
            shown = await bot.say(move)
            print(f"--- shown\n{shown}", file=sys.stderr, flush=True)
            played += "/sc retry" not in shown
    await models.close()
    story = [answer for task, answer in answers if task == "replyer"]
    cached, sent = (sum(getattr(a, n) for a in story) for n in ("cached_tokens", "prompt_tokens"))
    return [
        row(WHAT, f"{played} played, in {len(story)} calls", met=played == len(MOVES)),
        row(
            "their prompt tokens that the server reused",
            f"{cached:,} of {sent:,}, {cached / sent:.0%}",
        ),
    ]
