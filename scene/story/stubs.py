"""Tell story from what authors put in a greeting's place: a label, a form, directions for use."""

import re

MAX_CHARS = 20_000  # Of a greeting, that are judged.
LABEL_LETTERS = 30

_SENTENCE = re.compile(r"(?:[^。！？!?.（(]|\.(?!\s|$))+[。！？!?.]*|[（(][^（()）]*[)）]?")
_SPOKEN = re.compile(r"[。！？!?，,…—～~“”\"「」『』]|\.(?!\w)")
_FIELD = re.compile(r"\W{0,4}(\w[\w /]{0,15})[:：](.{0,40})")
_LISTED = re.compile(r"\W{0,3}(?:\d+|[一二三四五六七八九十]+)\s?[.、:：)）]|[-•·①-⑳]|.{0,12}[:：]")
_ENCLOSED = re.compile(r"\W{0,4}[【\[<《〖〔{=#].*[】\]>》〗〕}=#]\W{0,4}")
_DATA = re.compile(r"""\{.*\}|[\[{]?\s*"\w+"\s*:.*|\w+://\S+|[A-Za-z0-9]*_\w*|[A-Z0-9]{4,}""")
# What a line with no sentence in it is called, if it only stands for an opening.
_LABEL = re.compile(
    r"开场|开局|序章|首页|主页|封面|界面|菜单|目录|前端|占位|初始化|状态栏|待补充|待填|角色创建|创建角色"
    r"|placeholder|first.?mes|\bgreeting\b(?! \w{3})",
    re.IGNORECASE,
)
# A line of nothing but these is a button or a blank, however it is punctuated.
_FILLER = re.compile(
    r"\W*+(?:(?:点击|游戏|故事|冒险|开始|启动|正在|加载中?|暂?无|空|略|测试|\d"
    r"|(?:the|game|main|click|press|to|start|begin|opening|intro|prologue|menu|home|page|screen"
    r"|init|setup|loading|todo|tbd|test|none|null|n/a|empty|blank|here)\b)\W*+)++",
    re.IGNORECASE,
)
# A sentence that speaks to the user about the card, and not of the story.
_DIRECTION = re.compile(
    r"开场白|开场语|问候语|[开首][局场条]消息|角色卡|[本此]卡(?![车通片])|酒馆助手|世界书|正则|禁止(?:二传|二改|商用)"
    r"|(?:[左右][滑划翻]|[滑划]动|翻页).{0,12}(?:开始|开场|开局|选择|切换|查看|游玩|剧情|故事|正文)"
    r"|^\W*请?[向往]?[左右][滑划翻]动?\W*$|请[向往]?[左右][滑划翻]"
    r"|(?:选择|切换|更换).{0,6}(?:开场|开局)|点击.{0,10}(?:按钮|箭头|开始)[^了]*$|复制.{0,8}(?:输入|发送)"
    r"|(?:发送|输入)任意|^\W*(?:please |just )?swipe\b|\bswipe (?:\w+ )?(?:to|for) "
    r"|\b(?:alt|alternate|alternative|next|other|more|pick an?|choose an?|select an?) greetings?\b"
    r"|\b(?:choose|pick|select) (?:an?|your) (?:opening|intro|scenario)\b"
    r"|\bfirst message (?:goes )?here"
    r"|\b(?:character card|lorebook|sillytavern|tavern ?helper)\b|\b(?:send|type) any\w* .{0,12}to "
    r"|\bclick .{0,24}to (?:start|begin)",
    re.IGNORECASE,
)
# Beside directions, these belong to them.
_ASIDE = re.compile(r"[（(]|\W*+(?:欢迎|感谢|谢谢|祝|welcome|thank|enjoy|have fun)", re.IGNORECASE)
# Most of the traditional characters in the words above.
_SIMPLIFIED = str.maketrans(
    "開場頁單錄佔啟動戲點擊選擇換請劃語問館書則傳複製輸發創狀態欄鈕歡謝劇暫無測試",
    "开场页单录占启动戏点击选择换请划语问馆书则传复制输发创状态栏钮欢谢剧暂无测试",
)


def story_letters(text: str, *, sentences_only: bool = False) -> int:
    """How much story a plain text holds; 0 for a stub. A bare "Hi" counts, unless told not to."""
    lines = [line.strip() for line in text[:MAX_CHARS].translate(_SIMPLIFIED).split("\n")]
    directions = sum(_letters(s) for line in lines for s in _sentences(line) if _is_direction(s))
    story = 0
    for line in _without_fields(lines):
        # Beside directions, a list is the menu of the other greetings, and a bare line its title.
        is_bare = not _SPOKEN.search(line) and _letters(line) <= LABEL_LETTERS
        if is_bare and (directions or sentences_only or _is_label(line)):
            continue
        if _DATA.fullmatch(line) or _FILLER.fullmatch(line) or (directions and _is_menu_item(line)):
            continue
        told = [sentence for sentence in _sentences(line) if not _is_direction(sentence)]
        story += sum(_letters(s) for s in told if not (directions and _ASIDE.match(s)))
    return story if 2 * story >= directions else 0


def _sentences(line: str) -> list[str]:
    return _SENTENCE.findall(line)


def _letters(text: str) -> int:
    """A Chinese character says about as much as three Latin letters."""
    return -(-sum(1 if c.isascii() else 3 for c in text if c.isalpha()) // 3)


def _is_direction(sentence: str) -> bool:
    return _letters(sentence) <= 3 * LABEL_LETTERS and bool(_DIRECTION.search(sentence))


def _is_label(line: str) -> bool:
    return bool(_ENCLOSED.fullmatch(line) or _LABEL.search(line))


def _is_menu_item(line: str) -> bool:
    return bool(_LISTED.match(line)) and not re.search(r"[:：]\s*[“\"「]", line)


def _without_fields(lines: list[str]) -> list[str]:
    """Less a form or credits. In a dialogue, names come again or lines end in stops."""
    fields = {line: field for line in lines if (field := _FIELD.fullmatch(line))}
    names = {field[1] for field in fields.values()}
    spoken = sum(bool(_SPOKEN.search(field[2])) for field in fields.values())
    is_form = len(names) == len(fields) > max(2 * spoken, 1)
    return [line for line in lines if not (is_form and line in fields)]
