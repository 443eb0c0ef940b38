"""Remove what a server should have read itself: a model's special tokens and its tool calls."""

import re

from .markers import ANY_SECTION, MARKER
from .thinking import without_thinking

_ENDINGS_TRIED = 8  # Only the thinking can hold one that does not count.

_BAR = " ?[|｜]{1,2} ?"
_NOT_QUOTED = "(?<![`“「‘])"
_FINAL = re.compile(r"<\|channel\|>final\s*+<\|message\|>")
_HEADER = (
    rf"<{_BAR}(?:im_start|start|start_header_id){_BAR}>(?:assistant|user|system)?"
    rf"|<{_BAR}assistant{_BAR}>|(?:<start_of_turn>|<\|turn>)(?:model|user)?"
)
_ENDING = re.compile(
    rf"{_NOT_QUOTED}(?:{_HEADER}|<{_BAR}(?:user|system|human|observation|end|return|call|eo[stm](?:_id)?"
    rf"|im_end|endoftext|end[_▁]of[_▁](?:sentence|text|turn)(?:_token)?|begin▁of▁sentence){_BAR}>"
    r"|<end_of_turn>|<turn\|>|<eos>|<seed:eos>|\[/?INST\]|\[e~\[)",
    re.IGNORECASE,
)
_STRAY = re.compile(
    rf"{_ENDING.pattern}|<bos>|\[gMASK\]|<sop>|</?{_BAR}DSML{_BAR}\w*+>"
    rf"|{_NOT_QUOTED}<{_BAR}(?![\w▁]{{0,20}}th(?:ought|ink))[a-z]++[_▁][\w▁]{{1,40}}+{_BAR}>",
    re.IGNORECASE,
)
_TO_END = rf"(?={MARKER}|\Z)"
_TOOL_CALL = re.compile(
    rf"{_NOT_QUOTED}(?:<(?P<tag>(?:\w{{1,12}}:|{_BAR}DSML{_BAR})?"
    r"(?:(?:tool|function)_(?:calls?|use|code|response|results?)|invoke(?= name=)|function(?==)"
    r"|tools?(?=>\s*+\[?\{)))"
    rf"(?:[ =][^<>]{{0,200}})?>(?=\s*+(?:[<{{\[`a-z]|\Z)).*?(?:</(?P=tag)>|{_TO_END})"
    rf"|<{_BAR}tool[_▁]calls?(?P<plural>_section|(?<=s))?[_▁]begin{_BAR}>.*?"
    rf"(?:<{_BAR}tool[_▁]call(?(plural)s(?:_section)?)[_▁]end{_BAR}>|{_TO_END})"
    rf"|<\|tool_call>.*?(?:<tool_call\|>|{_TO_END})"
    rf"|(?:<\|start\|>assistant[^<]{{0,80}})?<\|channel\|>commentary.*?(?:<\|(?:call|end)\|>|{_TO_END})"
    rf"|(?:\[TOOL_CALLS\]|<\|python_tag\|>).*?{_TO_END}|```tool_(?:code|call)\n.*?(?:```|\Z))",
    re.DOTALL,
)


def without_tokens(text: str, prefill: str = "") -> tuple[str, bool]:
    """The text up to the token that ends it, less its tool calls, and whether there was one."""
    if final := _FINAL.search(text):
        text = text[final.end() :]
    text = _TOOL_CALL.sub(lambda call: call[0] if re.search(ANY_SECTION, call[0]) else "", text)
    if "<s>" not in text.lstrip()[1:]:  # Else it is HTML's strike-through.
        text = text.replace("</s>", "<eos>").removeprefix("<s>")
    for ending, _ in zip(_ENDING.finditer(text), range(_ENDINGS_TRIED), strict=False):
        if without_thinking(before := _STRAY.sub("", text[: ending.start()]), prefill):
            return before.rstrip(), True
    return _STRAY.sub("", text), False
