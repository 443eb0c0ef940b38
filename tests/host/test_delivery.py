"""Replies that the connector refuses, with default settings."""


def test_a_player_reads_every_reply_once_and_in_order_after_the_connector_refused(rig):
    def replies():
        return [sent.text for sent in rig.sent if sent.text.startswith("回")]

    rig.say("/sc on", "20031")
    rig.script("回一", "回二", "回三")
    asked = len(rig.story_requests)
    rig.refuse_sends(True)
    rig.send("一", "20031")
    assert rig._wait(lambda: rig.refusals >= 2, 60)
    rig.send("二", "20031")
    assert rig._wait(lambda: rig.refusals >= 8, 60)
    assert len(rig.story_requests) == asked + 1 and not replies()
    rig.refuse_sends(False)
    assert rig._wait(lambda: len(replies()) == 2, 60)

    rig.refuse_sends(True)
    refused = rig.refusals
    rig.send("三", "20031")
    assert rig._wait(lambda: rig.refusals >= refused + 2, 60)
    rig.restart()
    assert rig._wait(lambda: len(replies()) == 3, 60)
    rig.say("/sc status", "20031")
    assert replies() == ["回一", "回二", "回三"] and len(rig.story_requests) == asked + 3
