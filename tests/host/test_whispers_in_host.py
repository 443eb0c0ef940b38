from support.bot import trailer

GROUP, LIN, ZHOU = "30001", "20001", "20002"


def test_a_whisper_reaches_one_who_never_wrote_in_private_and_goes_both_ways(rig):
    rig.say("/sc on", LIN, GROUP)
    for user, name in ((LIN, "小林"), (ZHOU, "小周")):
        rig.say(f"/sc me {name}", user, GROUP)
        rig.say("/sc join", user, GROUP)
    rig.script("灯灭了。" + trailer(whisper_to={"小周": "管家的袖口有泥"}))
    rig.say("我坐下", ZHOU, GROUP)
    assert rig.say("我看看管家", LIN, GROUP) == ["灯灭了。"]
    assert "袖口" in rig._answers(f"private:{ZHOU}", 0, 1, 0.3, 60)[0]
    assert "袖口" in rig.say("/sc 悄悄", ZHOU)[0]

    rig.script("灯亮了。" + trailer(whisper_to={"小周": "靴子里还有一张纸条"}))
    rig.say("我点灯", LIN, GROUP, expect=0)
    assert "纸条" in rig.say("/sc 悄悄 我把钥匙藏进靴子", ZHOU, expect=2)[1]
    assert "藏进靴子" in rig.prompt and "袖口" in rig.prompt
    public = "".join(sent.text for sent in rig.sent if sent.chat != f"private:{ZHOU}")
    assert "灯亮了" in public and "靴子" not in public and "袖口" not in public
