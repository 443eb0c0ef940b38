from support.cardfiles import as_json, card
from support.maibot_rig import USER_ID


def test_a_stranger_finds_no_trace_of_the_owners_private_card(rig, imports):
    def probe():
        lines = ("card", "card use 1", "card use 灯塔看守", "card use 灯塔", "status")
        return [rig.say(f"/sc {line}", USER_ID) for line in lines]

    before = probe()
    assert all(before)
    (imports / "keeper.json").write_bytes(as_json(card(name="灯塔看守", first_mes="灯亮了。")))
    assert "灯塔看守" in rig.say("/sc import keeper.json")[0]
    assert probe() == before

    rig.say("/sc card share 灯塔看守")
    rig.say("/sc card use 1", USER_ID)
    assert "灯亮了。" in "".join(rig.say("/sc on", USER_ID))
