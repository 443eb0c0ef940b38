import os

import pytest

from support import ROOT
from support.bot import trailer
from support.maibot_rig import Rig
from support.shop import KEY, Shop

FORM = {
    "body": [
        {"type": "Input.Text", "id": "item", "label": "货品", "maxLength": 10},
        {"type": "Input.Number", "id": "count", "label": "数量", "min": 1, "max": 9},
        {"type": "Input.Toggle", "id": "wrapped", "title": "包装"},
    ],
    "actions": [{"type": "Action.Submit", "title": "下单"}],
}
ORDER = {"item": "红茶", "count": 3, "wrapped": True}


def last_messages(rig):
    requests = [request for request in rig.llm_requests if request["model"] == "mock-replyer"]
    return [request["messages"][-1]["content"] for request in requests]


def test_a_form_filled_in_chat_reaches_a_real_mcp_server(tmp_path):
    shop = Shop(tmp_path)
    with Rig(ROOT, {"tools": {"servers": [shop.server]}}) as rig:
        rig.say("/scene on")
        rig.script(
            "掌柜递来货单。" + trailer(adaptive_card={"assist": FORM}),
            trailer(mcp_tools=[{"action": "mcp_shop_order", "parameters": ORDER}]),
            "茶包好了。",
        )
        assert "1 下单" in rig.say("买点茶")[0]
        assert "mcp_shop_order" in rig.llm_requests[-1]["messages"][0]["content"]
        assert "货品" in rig.say("1")[0]
        assert "数量" in rig.say("红茶")[0]
        assert "不在范围内" in rig.say("30")[0]
        assert "包装" in rig.say("3")[0]
        assert shop.pids == []
        assert rig.say("是", timeout=60) == ["茶包好了。"]

        _, submitted, results = last_messages(rig)
        assert submitted.endswith('下单 {"item":"红茶","count":3,"wrapped":true}')
        assert shop.events("item") == [ORDER]
        assert "收据：红茶×3，共 21 金币" in results

        rig.restart()
        (pid,) = shop.pids
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)
        assert KEY not in rig.log()
