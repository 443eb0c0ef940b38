import json

from support.scripted import lighthouse, update

GROUP, LIN, ZHOU = "30001", "20001", "20002"


def test_two_cards_and_two_players_through_a_retry_an_undo_and_a_restart(rig, imports):
    def say(words, user="10001", **how):
        return "\n".join(rig.say(words, user, GROUP, **how))

    def reply(first, second):
        path = "/守塔人/好感度"
        return f"【青禾】她笑了。{update(path, first)}\n【老周】他点头。{update(path, second)}"

    def fondness():
        cast = json.loads(say("/sc state json"))["cast"]
        return [cast[name]["stat_data"]["守塔人"]["好感度"] for name in ("青禾", "老周")]

    def round_of(first, second):
        say(first, LIN, expect=0)
        return say(second, ZHOU)

    for number, name in enumerate(("青禾", "老周")):
        card = lighthouse(name=name, description="{{char}}住在岛上。")
        (imports / f"{number}.json").write_text(json.dumps(card))
        say(f"/sc import {number}.json")
    for command in ("card use 青禾", "on", "card add 老周"):
        say(f"/sc {command}")
    for user, name in ((LIN, "小林"), (ZHOU, "阿远")):
        say(f"/sc me {name}", user)
        say("/sc join", user)

    rig.script(reply(500, 20))
    answer = round_of("老周：有鱼吗？", "我倒茶")
    assert "【青禾】她笑了。" in answer and "【老周】他点头。" in answer and "Update" not in answer
    assert len(rig.story_requests) == 1 and "对老周说话" in rig.prompt
    assert all(text in rig.prompt for text in ("青禾住在", "老周住在", "【小林】", "【阿远】"))
    assert fondness() == [100, 20]

    rig.script(reply(30, 60))
    say("/sc retry", LIN)
    assert fondness() == [30, 60]
    rig.script(reply(1, 2))
    round_of("我起身", "我也起身")
    say("/sc undo", ZHOU)
    rig.restart()
    assert fondness() == [30, 60]
    rig.script("【青禾】她挥挥手。")
    assert "【青禾】她挥挥手。" in round_of("@青禾 再见", "走吧")
    assert "[青禾]\n他对你很客气" in rig.prompt and "[老周]\n他把你当作老朋友" in rig.prompt
