"""A preset that is tuned once, in private, is played in other chats."""

from support import needs_shared
from support.maibot_rig import OPERATOR_ID
from support.presets import CORPUS


@needs_shared
def test_a_new_group_and_a_friend_start_with_the_default(rig, imports):
    def system_lines(user=OPERATOR_ID, group=None):
        rig.say("/sc on", user, group)
        asked = len(rig.story_requests)
        rig.say("推开门", user, group, at_bot=bool(group))
        assert len(rig.story_requests) == asked + 1
        system = rig.story_requests[-1]["messages"][0]["content"]
        return set(system.replace(f"user{user}", "").splitlines())

    (source,) = (path for path in CORPUS if path.stem == "zh-03")
    (imports / "晚风.json").write_bytes(source.read_bytes())
    for line in ("import 晚风.json", "use 晚风"):
        rig.say(f"/sc {line}")
    authors = system_lines()
    for line in ("list", "use 2", "preset edit main 每一段都写到窗外的猫。", "preset save 我的"):
        rig.say(f"/sc {line}")
    assert "已是默认预设" in rig.say("/sc preset default")[0]

    tuned = system_lines()
    added, dropped = tuned - authors, authors - tuned
    assert "每一段都写到窗外的猫。" in added and len(added) > 1
    assert system_lines("20051") == tuned
    in_group = system_lines("20052", "30051")
    assert added <= in_group and not dropped & in_group
    # All that the group lacks is the entries that it has not allowed.
    assert not tuned <= in_group
    rig.say("/sc preset adult on", group="30051")
    assert tuned <= system_lines("20052", "30051")
