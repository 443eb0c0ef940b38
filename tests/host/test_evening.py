"""A whole evening in one group, through the real host, with a prankster in it."""

import pytest

from support import ROOT
from support.bot import trailer
from support.maibot_rig import Reply
from support.phone import fits_a_phone
from support.qq import QqClient, QqRig

GROUP = "30001"
LIN, ZHOU, MAN, LI, LATE, PRANKSTER = (f"2000{n}" for n in range(1, 7))
NAMES = {LIN: "小林", ZHOU: "小周", MAN: "小满", LI: "阿栗"}


class Table:
    """Each step says how many messages the group needs from it, and gets no more."""

    def __init__(self, rig):
        self.rig, self.needed = rig, 0

    def heard(self):
        return [sent.text for sent in self.rig.sent if sent.chat == f"group:{GROUP}"]

    def answers(self, count):
        self.needed += count
        assert self.rig._wait(lambda: len(self.heard()) >= self.needed, 90), self.heard()
        assert len(self.heard()) == self.needed, self.heard()
        said = "\n".join(self.heard()[self.needed - count :])
        print(f"  麦麦: {said}" if said else "", end="\n" if said else "")
        return said

    def say(self, user, text, **how):
        print(f"{NAMES.get(user, user)}: {text}")
        self.rig.post(text, user, GROUP, **how)
        return self.answers(1)

    def wait_for_others(self, user, text):
        """A move that is taken into the round gets a reaction, and no words."""
        print(f"{NAMES.get(user, user)}: {text}")
        id = self.rig.post(text, user, GROUP)
        assert self.rig._wait(lambda: int(id) in map(int, self.rig.client.reactions), 60)
        return id


@pytest.fixture(scope="module")
def rig():
    with QqClient() as client, QqRig(client, ROOT, {"play": {"pictures": False}}) as rig:
        yield rig


def test_an_evening(rig):
    table = Table(rig)
    table.say(LIN, "/sc 开")
    for user, name in NAMES.items():
        table.say(user, f"/sc 我是 {name}")
        table.say(user, "/sc 加入")

    rig.script("灯灭了，书房里传来一声闷响。" + trailer({"_凶手": "园丁老吴", "线索": "泥脚印"}))
    for user, move in ((LIN, "我推开书房的门"), (ZHOU, "我守在楼梯口"), (MAN, "我去找蜡烛")):
        table.wait_for_others(user, move)
    assert table.say(LI, "我跟着小林") == "灯灭了，书房里传来一声闷响。"

    assert "泥脚印" in table.say(PRANKSTER, "/sc 变量")
    for prank in ("/sc 修改 大家都睡着了", "/sc 记忆 添加 大家都睡着了", "/sc 清除"):
        assert "小林" in table.say(PRANKSTER, prank)

    # A roll, a recall, a secret move and a whisper, in one round.
    roll = table.say(MAN, ".r d100 侦查")
    assert roll.startswith("🎲") and "小满" in roll and "侦查" in roll
    slip = table.wait_for_others(LI, "晚饭吃什么")
    rig.recall(slip, LI, GROUP)
    assert rig.tell("/sc 悄悄 我把钥匙藏进靴子", ZHOU)
    table.wait_for_others(MAN, "我查看窗台")
    table.wait_for_others(LIN, "我翻开日记")
    rig.script("窗台上有半个鞋印。" + trailer(whisper_to={"小周": "钥匙上刻着一朵花"}))
    reply = table.say(LI, "我举起蜡烛")
    assert reply.startswith(roll.split("\n")[0]) and reply.endswith("窗台上有半个鞋印。")
    assert "藏进靴子" in rig.prompt and "园丁老吴" in rig.prompt and "晚饭" not in rig.prompt
    assert rig._wait(lambda: any("刻着一朵花" in sent.text for sent in rig.sent), 60)

    rig.restart()
    rig.script(Reply("窗台上落着一片花瓣。"))
    assert table.say(MAN, "/sc 重试") == reply.replace("有半个鞋印", "落着一片花瓣")
    assert "藏进靴子" in rig.prompt and "睡着了" not in rig.prompt

    table.say(LATE, "/sc 我是 阿迟")
    table.say(LATE, "/sc 加入")
    assert "小周" in table.say(LIN, "/sc 离开")
    assert "主持人：小周" in table.say(LATE, "/sc 状态")
    table.wait_for_others(LATE, "我敲响大门")
    rig.script("门外的雨停了。")
    assert table.say(ZHOU, "/sc go") == "门外的雨停了。"
    table.say(ZHOU, "/sc 关")

    assert all(map(fits_a_phone, table.heard()))
    for hidden in ("园丁老吴", "凶手", "靴子", "一朵花"):
        assert hidden not in "".join(table.heard())
