import json

from support.scripted import lighthouse, update


def test_a_group_plays_a_card_with_a_schema_and_templates(rig, imports):
    def move(words, reply, user):
        rig.script(reply)
        answer = "\n".join(rig.say(words, user=user, group="30001", at_bot=True))
        request = [r for r in rig.llm_requests if r["model"] == "mock-replyer"][-1]
        return answer, "\n".join(message["content"] for message in request["messages"])

    (imports / "card.json").write_text(json.dumps(lighthouse()))
    for command in ("import card.json", "card use 1", "on"):
        rig.say(f"/sc {command}", group="30001")
    answer, prompt = move("递上热茶", "他笑了。" + update("/守塔人/好感度", 500), "20001")
    assert "他笑了。" in answer and "10 → 100" in answer and "UpdateVariable" not in answer
    assert "很客气" in prompt and "老朋友" not in prompt and "SYSTEMOUTPUT" not in prompt
    _, prompt = move("问起往事", "他讲了很久。", "20002")
    assert "老朋友" in prompt and "很客气" not in prompt and "好感度: 100" in prompt
    rig.say("/sc undo 2", group="30001")
    _, prompt = move("敲敲门", "门开了。", "20002")
    assert "很客气" in prompt and "老朋友" not in prompt and "好感度: 10\n" in prompt
