"""The plugin's settings are its defaults, and the price is MaiBot's own."""

import re
from concurrent.futures import ThreadPoolExecutor

from support.filler import filler
from support.maibot_rig import OPERATOR_ID, Reply

STRANGERS = [str(60001 + n) for n in range(8)]
PRICE_OUT = 1500
STORY = filler(1400)  # About ¥2.


def test_strangers_cannot_pass_the_ceiling(rig):
    config = rig.directory / "config" / "model_config.toml"
    named = re.compile(r"""^name = ["']mock-replyer["'].*$""", re.MULTILINE)
    unpriced = re.sub(r"(?m)^price_out = .*\n", "", config.read_text("utf-8"))
    priced, count = named.subn(rf"\g<0>\nprice_out = {PRICE_OUT}.0", unpriced)
    assert count == 1
    config.write_text(priced, "utf-8")
    assert "¥20.00" in rig.say("/sc 额度")[0]
    rig.script(*[Reply(STORY, delay=0.3)] * 30)

    def play(user):
        rig.say("/sc on", user)
        for _ in range(10):
            if "找主人加额度" in "".join(rig.say("往前走", user, timeout=60)):
                return True
        return False

    with ThreadPoolExecutor(len(STRANGERS)) as pool:
        assert all(pool.map(play, STRANGERS))
    calls = sum(request["model"] == "mock-replyer" for request in rig.llm_requests)
    assert 5 < calls * len(STORY) * PRICE_OUT / 1e6 <= 20
    told = [sent.text for sent in rig.sent if sent.chat == f"private:{OPERATOR_ID}"]
    assert sum("额度用完了" in text for text in told) == 1

    rig.say("/sc 额度 50")
    assert STORY[:40] in rig.say("往前走", STRANGERS[0])[0]
