"""A member who is not the bot's friend writes to it in private, in the real host."""

from support import ROOT
from support.maibot_rig import USER_ID
from support.qq import QqClient, QqRig


def test_it_is_answered_in_private_though_the_connector_names_the_group():
    with QqClient() as client, QqRig(client, ROOT) as rig:
        rig.say("/sc 开", group="31")
        assert "直接说话" in rig.tell("/sc 开", USER_ID, through="31")[0]
        assert rig.tell("我藏起钥匙", USER_ID, through="31") == ["mock reply"]
        assert [sent.chat for sent in rig.sent] == ["group:31", *[f"private:{USER_ID}"] * 2]
