PLUGIN_CONFIG = {
    "prompt": {"context_tokens": 3000, "reply_cap": 300},
    "memory": {"summary_turns": 0},  # Else a summary could take the preprocessor's scripted answer.
}
FACT = "两人说好，樱花开时带着风筝在石桥重逢。"
FILLER = "雨落在屋檐上，街上没有行人。" * 20


def play(rig, words, reply=FILLER):
    """The text of the story call that the words led to."""
    rig.script(reply)
    assert rig.say(words) == [reply]
    request = [r for r in rig.llm_requests if r["model"] == "mock-replyer"][-1]
    return "\n".join(message["content"] for message in request["messages"])


def test_a_fact_from_the_first_turn_comes_back(rig):
    rig.say("/sc on")
    play(rig, "你好", FACT)
    for _ in range(20):
        play(rig, "继续")
    assert FACT not in play(rig, "我们之前约定的那件事")
    rig.say("/sc undo")
    assert FACT in play(rig, "你还记得风筝吗")
    rig.say("/sc undo")

    rig.say("/sc pre use")
    rig.script("<query>说好, 重逢</query><output>玩家提起旧日的约定。</output>", task="planner")
    prompt = play(rig, "我们之前约定的那件事")
    assert FACT in prompt
    assert prompt.endswith("我们之前约定的那件事\n\n[玩家提起旧日的约定。]")
    assert sum(request["model"] == "mock-planner" for request in rig.llm_requests) == 1
