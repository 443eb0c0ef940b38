"""A small preset of our own, shaped as real ones are: most styles off, macros and comments."""

MAIN = "你是这个故事的讲述者。"
GUIDELINE = "每一段都要有一个能看见的细节。"
STYLES = {
    "轻小说": "句子轻快，对白俏皮。",
    "日系治愈": "节奏缓慢，多写光线和食物。",
    "硬派侦探": "句子短，比喻冷。",
}
SKIPPED = "这一条只有酒馆布局才会发出。"


def entry(identifier, name, content, **rest):
    return {
        "identifier": identifier,
        "name": name,
        "content": content,
        "role": "system",
        "system_prompt": False,
        **rest,
    }


def evening_breeze():
    styles = [
        entry(f"style-{n}", f"文风-{name}", text) for n, (name, text) in enumerate(STYLES.items())
    ]
    prompts = [
        entry("main", "主提示", MAIN + "{{// 作者的备注}}", system_prompt=True),
        *styles,
        entry(
            "guide", "写作指南", "{{setvar::细节::能看见的细节}}每一段都要有一个{{getvar::细节}}。"
        ),
        {
            "identifier": "chatHistory",
            "name": "Chat History",
            "marker": True,
            "system_prompt": True,
        },
        entry("jailbreak", "结尾", SKIPPED, system_prompt=True),
    ]
    order = [{"identifier": p["identifier"], "enabled": p not in styles[1:]} for p in prompts]
    return {
        "temperature": 0.85,
        "openai_max_tokens": 3000,
        "prompts": prompts,
        "prompt_order": [{"character_id": 100001, "order": order}],
    }
