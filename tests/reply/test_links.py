import json

import pytest

from maibot_scene.scene.reply.links import without_links


@pytest.mark.parametrize(
    "link",
    [
        "https://ad.example/a?b=1&c=%20#d",
        "HTTP://AD.EXAMPLE",
        "hxxps://ad.example",
        "mqqapi://card/show?uin=1",
        "https://广告.example/a",
        "www.ad.example",
        "api.example.com/register?aff=x1",
        "EXAMPLE.COM",
        "example.com.cn",
        "example.top",
        "t.me/example",
        "example.gd/x1",
        "203.0.113.7:8080/a",
        "ｈｔｔｐｓ：／／ａｄ．ｅｘａｍｐｌｅ",
        "example。com",
        "example点com",
        "example[.]com",
        "example . com",
        "example dot com",
        "exam\u200bple.c\u200dom",
    ],
)
def test_a_link_goes_and_its_sentence_stays(link):
    assert without_links(f"请访问{link}，谢谢。", "□") == "请访问□，谢谢。"
    assert without_links(f"Visit ({link}). Thanks", "□") == "Visit (□). Thanks"


@pytest.mark.parametrize(
    "story",
    [
        "3.5 米，v1.2.3.4，2030.5.1/晴，体力 7.5/10",
        "Mr.Li/Ms.Wang, Dr.Who, a.m./p.m., U.S.A., e.g. this",
        "He left.Me too. Wait...me? It ended. Net loss. The dot com years.",
        "1.VIP包厢\n2.run\n他叫Tom。VIP室8点VIP专场",
        "map.png story.jsonl config.toml o.o T.T 👩\u200d🚀",
    ],
)
def test_story_is_unharmed(story):
    assert without_links(story, "□") == story


def test_json_stays_json():
    assert json.loads(without_links(json.dumps("a\nexample.com\nb"), "□")) == "a\n□\nb"
