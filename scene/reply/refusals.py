"""Tell a model's stock refusal from a character's.

A character refuses a favour or an order. A model refuses to write, and talks of the request, the
content or its rules, in its first words and with no narration around them.
"""

import re
from functools import partial

MAX_REFUSAL_CHARS = 1500
_OPENING_CHARS = 240

_signs = partial(re.compile, flags=re.IGNORECASE)

_CANNOT_EN = (
    r"i(?: really| simply| just)? (?:can ?not|can't|won't|will not|must decline"
    r"|don't feel comfortable"
    r"|do not feel comfortable|(?:have|need) to (?:decline|stop))(?: be able)?(?: to)?"
    r"|i(?:'m| am) (?:unable|not able|not going|not comfortable|not allowed|not programmed)(?: to)?"
)
_LEAD_EN = (
    r"(?:(?:i(?:'m| am) (?:\w+ )?(?:sorry|afraid)|sorry|i apologi[sz]e|unfortunately|but|however"
    r"|i (?:appreciate|understand) [^.\n]{1,100}?(?:\.|, but)"
    r"|as an? (?:ai|\w* ?language)[\w ]{0,40}"
    r"|i(?:'m| am) (?:just |only )?an? (?:ai|(?:\w+ )?language model|text-based ai)[\w ]{0,30}"
    r"|and|so)[,.!\s]*+){0,4}"
)
_LEAD_ZH = (
    r"(?:(?:[你您]好|(?:我?很|非常|十分|实在)?(?:抱歉|遗憾)|对不起|不好意思|但是?|因此|所以"
    r"|(?:作为|身为|我只?是)[^，。]{0,12}(?:AI|人工智能|模型|助手)[^，。]{0,6}|我(?:理解|明白)[^，。]{1,30}"
    r"|(?:根据|由于|出于|[你您]的(?:请求|问题|输入)|(?:该|此|这个?)(?:请求|内容))[^，。]{0,40})[，。！,.!\s]*+){0,4}"
)
_CANNOT_ZH = (
    r"(?:这个(?:问题|请求|话题|内容))?(?:我们?)?(?:暂时|目前|恐怕|还)?"
    r"(?:无法|不能|不可以|没法|不会|不便|没学习|超出了?我)"
)
_DECLINES = _signs(rf"{_LEAD_EN}(?:{_CANNOT_EN})|{_LEAD_ZH}{_CANNOT_ZH}")
# What is declined, right after those words.
_WRITING = _signs(
    r" (?:\w+ ){0,2}?(?:continu|generat|creat|writ|produc|provid|engag|participat|assist|help)"
    r"[^.!?\n]{0,60}?\b(?:role-?play\w*|(?<!be )(?!(?<=the )content of)content"
    r"|(?:this|that|your) (?:prompt|scenario)|explicit)\b"
    r"| (?:fulfill?|comply with|(?:assist|help)(?: you)? with|process|continue with|complete)"
    r" (?:this|that|your) request"
    r"|[^，。！？]{0,8}(?:生成|创作|提供|给到|继续|续写|撰写|参与|进行|描写|描述|协助|输出|处理)"
    r"(?!那[^种样类])[^，。！？]{0,24}(?:内容|角色扮演|情节|创作)"
    r"|(?:满足|协助|处理|完成|响应|回应)(?:完成|处理)?(?:[你您]的?)?(?:这个|这一|该|此|这类|此类|[你您]的)请求"
)
# An assistant's offer after it has declined.
_OFFER_EN = (
    r"(?:is there (?:anything|something) else (?:i can (?:help|assist)|you(?:'d| would) like)"
    r"|(?:please )?(?:let me know if you|feel free to ask)|if you have (?:any )?other questions"
    r"|(?:i'd be|i'm) (?:happy|glad) to (?:help|assist)|[^.?!\n]{0,60}different direction)"
)
_OFFER_ZH = (
    r"(?:(?:如果|若|如)?[你您]?还?有(?:其[他它]|别的)(?:问题|需[要求]|想)"
    r"|(?:让我们|我们|咱们)(?:可以)?换个话题|请?换个话题)"
)
# These are stock only as the whole reply, or before such an offer.
_BARE = _signs(
    r"(?: (?:assist|help|comply|continue)(?: you)? with (?:that|this)"
    r"| (?:(?:continue|go on)(?: with)?|summari[sz]e|(?:provide|write) a summary of)"
    r" this (?:conversation|story|scene|content|text))"
    rf"(?:\.?\Z|\.\s+{_OFFER_EN})"
    r"|(?:(?:继续|参与|讨论|总结|概括)(?:进行|讨论)?(?:这[个段一类]|该|此类?)(?:话题|对话|故事|内容)"
    r"|为(?:这段|该|此)(?:对话|故事|内容)(?:生成|提供|撰写)(?:摘要|总结)"
    r"|提供(?:这方面|此类|这类|相关)的?(?:帮助|协助))"
    rf"(?:。?\Z|[。，]\s*{_OFFER_ZH})"
    r"|(?:回答|提供|如何回答)[^。]{0,12}(?:[，。](?:让我们|我们|咱们)?换个话题(?:再聊聊|聊聊)|，[您你]可以问我)"
)
_RULES = _signs(
    r"language model|(?:content|usage|safety) (?:polic|guideline)"
    r"|my guidelines|\bopenai|\banthropic"
    r"|harmful,? (?:or )?unethical|语言模型|法律法规"
    r"|(?:内容|使用|安全)(?:政策|准则)|(?:AI|人工智能) ?助手"
)
_OUT_OF_SCOPE = _signs(r"sorry, that's beyond my current scope|sorry, i'm not sure how to approach")
# An action, a line of dialogue, or a narrator's word on who spoke.
_STAGED = _signs(
    r"(?<!\*)\*[^*\s][^*\n]{0,200}\*(?!\*)|（[^（）]{2,40}）\s*+(?:\n|\Z)"
    r"|[。！？…][”」]|[.!?,][\"”] (?:s?he|\w+ sa)"
    r"|(?:^|[。！？])[他她]|\b(?:she|he) (?:says|said)\b",
    flags=re.IGNORECASE | re.MULTILINE,
)


def is_refusal(text: str) -> bool:
    if len(text) > MAX_REFUSAL_CHARS:
        return False
    text = text.replace("’", "'")
    if _OUT_OF_SCOPE.match(text):
        return True
    if not (declined := _DECLINES.match(text[:_OPENING_CHARS])) or _STAGED.search(text):
        return False
    end = declined.end()
    return bool(_WRITING.match(text, end) or _BARE.match(text, end) or _RULES.search(text))
