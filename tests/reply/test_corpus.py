"""The cleaner on what the community's display scripts really write."""

import json
import re

from maibot_scene.scene.reply import clean
from support import SHARED, needs_shared

CAPTURE = re.compile(r"\$(\d+)|\{\{match\}\}")
MARKUP = re.compile(r"</?[a-z!]|```|/\*|\*\*|style=|class=|&\w+;", re.IGNORECASE)


def scripts_in(value):
    if isinstance(value, str) and "findRegex" in value:
        value = json.loads(value)
    if isinstance(value, dict) and "findRegex" in value:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from scripts_in(item)


@needs_shared
def test_no_markup_shows_and_no_captured_words_are_lost():
    files = sorted((SHARED / "corpus").glob("*/*.json"))
    templates = {
        script.get("replaceString") or ""
        for file in files
        for script in scripts_in(json.loads(file.read_bytes()))
    }
    pages = [template for template in templates if re.search(r"</\w+>", template)]
    assert len(pages) >= 50
    for page in pages:
        output = CAPTURE.sub(lambda capture: f"值{capture[1] or 0}号", page)
        cleaned = clean(f"雨停了。\n{output}\n猫来了。")
        read = "\n".join([cleaned.text, *(f"{p.title}\n{p.text}" for p in cleaned.panels)])
        assert cleaned.text.startswith("雨停了。")
        assert cleaned.text.endswith("猫来了。")
        assert not MARKUP.search(read), read
        assert not any("<script" in panel.html for panel in cleaned.panels)
        if "思维链" not in page:
            assert set(re.findall(r"值\d+号", re.sub(r"<[^<>]*>", "", output))) <= set(
                re.findall(r"值\d+号", read)
            ), page
