"""Fuzz the reply parsers: `python tests/fuzz/fuzz_reply.py -max_total_time=180`."""

import json
import sys
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))
import support  # noqa: F401

with atheris.instrument_imports(include=["maibot_scene"]):
    from maibot_scene.scene.reply import Trailer, clean, escape_markers, split_message, split_reply

words = str.split

# Each byte picks a piece, since random bytes would seldom spell a marker or a tag.
PIECES = [
    *"{}[]:,\"'“”\\<>/*_`#|&;=-~ \n\n\t，：。雨a1@",
    *words("<<<SYSTEMOUTPUT>>> <<<SYSTEM SYSTEM OUTPUT>>> new_ variables new_variables"),
    *words('"new_variables":{ "adaptive_card":{ "mcp_tools":[ "global": "assist":{ "body":['),
    *words('"actions":[ {"action":"roll" "parameters":{ "a":1 "b":"雨" null true 1e999 \\ud83d'),
    *words("<think> </think> [think] [/think] <content> </content> <details> </details>"),
    *words("<summary> </summary> <status> </status> <div </div> <b> </b> <br> <li> <书名>"),
    *words('<script> </script> <style> </style> <!-- --> ``` ```html class="x" &lt; &#64;'),
    *words("全体成员 CQ: <disclaimer> </disclaimer> <body> </body> \u200b \ud83d &#xD83D;"),
]


def one_reply(data):
    text = "".join(PIECES[byte % len(PIECES)] for byte in data)
    split = split_reply(text, prefill=text[-20:] if len(data) % 4 == 0 else "")
    json.dumps(vars(split.trailer), default=vars, ensure_ascii=False, allow_nan=False).encode()
    assert split_reply(escape_markers(text)).trailer == Trailer(), text

    cleaned = clean(split.story)
    for shown in (cleaned.text, *(panel.title + "\n" + panel.text for panel in cleaned.panels)):
        shown.encode()
        assert "@全体成员" not in shown, text
        assert "[CQ:" not in shown, text
    assert cleaned.text or not cleaned.panels, text

    messages = split_message(cleaned.text, 20)
    assert all(0 < len(message) <= 20 for message in messages), text
    assert "".join("".join(messages).split()) == "".join(cleaned.text.split()), text


if __name__ == "__main__":
    atheris.Setup(sys.argv, one_reply)
    atheris.Fuzz()
