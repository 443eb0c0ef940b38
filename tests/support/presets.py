"""Make the preset files that tests need."""

from . import SHARED

CORPUS = sorted((SHARED / "corpus" / "presets").glob("*.json"))

# The texts of `evening_breeze`.
MAIN = "你是这个故事的讲述者。"
GUIDELINE = "每一段都要有一个能看见的细节。"
STYLES = {
    "轻小说": "句子轻快，对白俏皮。",
    "日系治愈": "节奏缓慢，多写光线和食物。",
    "硬派侦探": "句子短，比喻冷。",
}
SKIPPED = "这一条只有酒馆布局才会发出。"


def prompt(identifier, content="", *, name=None, **fields):
    own = {"identifier": identifier, "name": name or identifier, "content": content}
    return {**own, "role": "system", "system_prompt": False, **fields}


def entry(identifier, content="", *, on=True, **fields):
    """A prompt and its switch, for `preset`. `on=None` leaves it out of the order."""
    return prompt(identifier, content, **fields), on


HISTORY = entry("chatHistory", marker=True)


def preset(*entries, **fields):
    order = [{"identifier": p["identifier"], "enabled": on} for p, on in entries if on is not None]
    return {
        "prompts": [written for written, _ in entries],
        "prompt_order": [{"character_id": 100001, "order": order}],
        **fields,
    }


def evening_breeze():
    """Shaped as real presets are: most styles off, macros and comments."""
    styles = [
        entry(f"style-{n}", text, name=f"文风-{name}", on=n == 0)
        for n, (name, text) in enumerate(STYLES.items())
    ]
    guide = "{{setvar::细节::能看见的细节}}每一段都要有一个{{getvar::细节}}。"
    return preset(
        entry("main", MAIN + "{{// 作者的备注}}", name="主提示", system_prompt=True),
        *styles,
        entry("guide", guide, name="写作指南"),
        entry("chatHistory", name="Chat History", marker=True, system_prompt=True),
        entry("jailbreak", SKIPPED, name="结尾", system_prompt=True),
        temperature=0.85,
        openai_max_tokens=3000,
    )
