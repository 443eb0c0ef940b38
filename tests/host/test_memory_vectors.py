"""Memory's background work in the real host: embedding and summarising, across a kill."""

import time

from support.embedding import topic_vector
from support.maibot_rig import Reply

PLUGIN_CONFIG = {
    "prompt": {"context_tokens": 3000, "reply_cap": 300},
    "memory": {"summary_turns": 3},
}
FACT = "阿岚把风筝藏在了磨坊的阁楼里。"
FILLER = "雨" * 290  # Under the cap, or it would be finished as a cut reply.
SUMMARY = "两人立下了盟约。"


EMBEDDER = topic_vector


def calls(rig, task):
    return [str(r["messages"]) for r in rig.llm_requests if r["model"] == f"mock-{task}"]


def play(rig, words, reply=FILLER):
    rig.script(reply)
    assert rig.say(words, settle=0) == [reply]
    return calls(rig, "replyer")[-1]


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.3)


def recalls_by_meaning(rig):
    found = FACT in play(rig, "纸鸢呢")
    rig.say("/sc undo")
    return found


def test_meaning_finds_a_fact_and_a_kill_loses_neither_codes_nor_a_summary(rig):
    rig.script(Reply("never", delay=100), SUMMARY, task="planner")
    rig.say("/sc on")
    play(rig, "你好", FACT)
    assert FACT not in rig.embedded  # While the story fits in the context.
    for _ in range(11):
        prompt = play(rig, "继续")
    assert FACT not in prompt
    eventually(lambda: recalls_by_meaning(rig))
    assert len(calls(rig, "planner")) == 1  # It has hung all this while.

    rig.kill9()
    rig.restart()
    eventually(lambda: SUMMARY in rig.say("/sc memory")[0])
    assert calls(rig, "planner")[1] == calls(rig, "planner")[0]
    eventually(lambda: recalls_by_meaning(rig))
    assert rig.embedded.count(FACT) == 1
