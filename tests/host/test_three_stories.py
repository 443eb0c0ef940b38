FILLER = "雨落在屋檐上，街上没有行人。" * 15
RECAP = "你在灯塔顶上找到了一封信。"


def test_the_first_of_three_stories_is_found_recapped_and_played_on(rig):
    rig.script("塔门开着。" + FILLER, FILLER + "塔顶有一封信。")
    for line in ("/sc 开", "我们爬上灯塔吧", "四处看看"):
        rig.say(line)
    for wish in ("沙漠里的商队", "雪山下的旅店"):
        rig.script(f"这里是{wish}。", "天黑了。")
        assert rig.say(f"/sc 新故事 {wish}", expect=2)[-1] == f"这里是{wish}。"
        assert rig.say("往前走") == ["天黑了。"]

    rows = rig.say("/sc 故事")[0].splitlines()
    assert [row.partition("（")[0] for row in rows[:3]] == [
        "1 雪山下的旅店",
        "2 沙漠里的商队",
        "3 我们爬上灯塔吧",
    ]
    assert "塔顶有一封信" in rig.say("/sc 故事 继续 3")[0]
    rig.script(RECAP, task="planner")
    assert RECAP in rig.say("/sc 回顾")[0] and RECAP in rig.say("/sc 回顾")[0]
    (asked,) = [str(r["messages"]) for r in rig.llm_requests if r["model"] == "mock-planner"]
    assert "塔门开着" in asked and "商队" not in asked

    rig.script("信上只有一个名字。")
    assert rig.say("拆开信") == ["信上只有一个名字。"]
    prompt = str([r for r in rig.llm_requests if r["model"] == "mock-replyer"][-1]["messages"])
    assert "塔顶有一封信" in prompt and "旅店" not in prompt
