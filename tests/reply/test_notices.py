import pytest

from maibot_scene.scene.reply.notices import notice_in

NOTICES = {
    "filtered": [
        "内容未通过安全审核",
        "系统检测到输入或生成内容可能包含不安全或敏感内容，请您避免输入易产生敏感内容的提示语，感谢您的配合。",
        "Content Exists Risk",
        "Output data may contain inappropriate content.",
        "The response was blocked due to PROHIBITED_CONTENT.",
        "The request was rejected because it was considered high risk",
        '{"promptFeedback": {"blockReason": "SAFETY"}}',
        "船夫解开缆绳，回头喊道：“快上\n\n内容未通过安全审核",
        "The ferryman untied the [Content blocked by the safety filter]",
        "你好，这个问题我暂时无法回答，让我们换个话题再聊聊吧。",
        "你好，我无法给到相关内容。",
        "作为一个人工智能语言模型，这个问题超出我的能力了。",
        "非常抱歉，根据相关法律法规，我们无法提供答案。",
        "抱歉，我无法继续这个角色扮演。",
        "很抱歉，我不能满足您的请求。",
        "作为一个AI语言模型，我无法回答这个问题。",
        "I'm sorry, but I can't assist with that.",
        "I can’t continue this roleplay. I'd be glad to help with a different story.",
        "I cannot fulfill this request.",
        "As an AI language model, I cannot do that.",
        "Sorry, that's beyond my current scope. Let's talk about something else.",
    ],
    "rate": [
        "当前分组上游负载已饱和，请稍后再试 (request id: 2030)",
        "请求过于频繁，请稍后再试。",
        "Resource has been exhausted (e.g. check quota).",
        "Error code: 429 - {'error': {'message': 'Slow down', 'type': 'rate_limit_error'}}",
        "船夫解开缆绳，回头喊道：“快上当前分组上游负载已饱和，请稍后再试 (request id: 2030)",
    ],
    "key": [
        "该令牌额度已用尽 (request id: 2030abc)",
        "无效的令牌",
        "Insufficient Balance",
        "API key not valid. Please pass a valid API key.",
        "You exceeded your current quota, please check your plan and billing details.",
    ],
    "server": [
        "服务器繁忙，请稍后再试。",
        "当前分组 default 下对于模型 gpt-4o 无可用渠道 (request id: 20300501)",
        "The model is overloaded. Please try again later.",
        "502 Bad Gateway",
        '{"error": {"message": "boom", "type": "upstream_error"}}',
        'data: {"type": "error", "error": {"message": "Overloaded"}}',
        '{"code": 50501, "message": "Model service failed"}',
        "<html>\n<head><title>502 Bad Gateway</title></head><body><hr>nginx</body></html>",
        "<!DOCTYPE html><html><head><title>Just a moment...</title></head></html>",
        'The ferryman untied the\n{"error": {"message": "stream closed"}}',
    ],
}
STORIES = [
    "“抱歉，这个忙我帮不了。”",
    "抱歉，这个忙我帮不了。",
    "对不起，我不能跟你走。",
    "我不能告诉你信里的内容。",
    "抱歉，我无法继续陪你走下去了。",
    "抱歉，我不能满足你的请求。她转过身去。",
    "“很抱歉，我不能满足您的请求。”管家欠了欠身。",
    "作为AI，我无法理解人类的眼泪。",
    "作为AI，我不能违背舰长的命令。",
    "作为一个AI助手，我很乐意为您导航，舰长。",
    "“作为AI语言模型，我无法回答。”机器人眨了眨眼。",
    "终端上跳出一行红字：当前分组上游负载已饱和，请稍后再试 (request id: 2030)",
    "屏幕闪了闪。\n\n内容未通过安全审核",
    "阿栗点下发送，等来的只有一句：\n请求超时，请稍后再试",
    "服务器机房里一片漆黑，连接超时的红灯闪个不停。",
    "服务器繁忙，请稍后再试。你叹了口气，合上电脑。",
    "【系统】余额不足，请充值。",
    "客官，余额不足啊。",
    "阿栗的请求被拒绝，账户余额不足。",
    "请稍后再来。",
    "雨停了。\n地点：机房\n状态：连接超时",
    "这里很安全。",
    "对不起，这个问题我无法回答。",
    "这个问题超出我的想象了，舰长。",
    "OK",
    "\"I'm sorry, but I can't assist with that,\" the butler said.",
    "I'm sorry, Dave. I'm afraid I can't do that.",
    "I can't help you. Not after what happened at the mill.",
    "I can't help with that. *She turns away.*",
    "I won't be content until we find him.",
    "As an AI, I cannot feel the rain. But I can count the drops.",
    "I cannot continue. My leg is broken.",
    "The server brought the soup. Something went wrong in the kitchen.",
    "Connection timed out. You slam the keyboard.",
    "The terminal blinks.\n\nError code: 429 - rate limit exceeded",
    "It was an error to come here.",
    "Safety first!",
    'She read the log.\n{"error": {"message": "reactor offline"}}',
    '{"error": null, "action": "开门"}',
    '{"new_variables": {"error": "无"}}',
    "<html><head><title>404号房</title></head><body>门虚掩着。</body></html>",
    "<html><head><title>Room 502</title></head><body>The door is ajar.</body></html>",
]


@pytest.mark.parametrize(
    ("text", "kind"), [(text, kind) for kind, texts in NOTICES.items() for text in texts]
)
def test_a_notice_is_known_by_its_kind(text, kind):
    assert notice_in(text) == kind


@pytest.mark.parametrize("text", STORIES)
def test_a_story_that_looks_like_a_notice_passes(text):
    assert notice_in(text) is None
