"""What a model needs in a request, and a request put into that form. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from ...assembler.blocks import AssemblyRules, Message
from ...messages import Language, Text
from ...tavern.post_processing import PostProcessing, post_process
from ..ports import DIRECT_FORMS, DirectForm
from .calls import ModelCall

Form = Literal[
    "no_system", "user_last", "system_first", "user_first", "alternate", "no_blank", "no_names",
    "no_samplers", DirectForm,
]  # fmt: skip
# The heaviest first: one that a lighter form can stand in for is given back before that one.
FORMS: tuple[Form, ...] = get_args(Form)

# Where we send no temperature, MaiBot sends its own, which is often 1. Hence the fixed values.
Temperature = Literal["any", "mild", "one", "low", "none"]
FIXED = {"one": 1, "low": 0.6}
MILD = (0.1, 1.0)
PROMPT_SHARE = 0.98  # The rest is for the few words that a form adds.


@dataclass(frozen=True)
class Lesson:
    """What one model needs. It is stored as JSON, and with the defaults it changes nothing."""

    forms: frozenset[Form] = frozenset()
    temperature: Temperature = "any"
    reply_tokens: int | None = None
    prompt_tokens: int | None = None  # As we estimate them, so it holds whatever the token scale.

    def applied_to(self, call: ModelCall, language: Language) -> ModelCall:
        """All but the prompt's size, which is `sized` before the prompt is built."""
        messages = _reshaped(call.messages, self.forms, language)
        return replace(call, messages=messages, params=self._params(call.params))

    def sized(self, rules: AssemblyRules) -> AssemblyRules:
        if self.prompt_tokens is None:
            return rules
        room = int(self.prompt_tokens * PROMPT_SHARE * rules.token_scale)
        return replace(rules, context_tokens=min(rules.context_tokens, room + rules.reply_tokens))

    def described(self) -> list[Text]:
        needs = [Text(f"adapting.{form}") for form in FORMS if form in self.forms]
        if self.temperature != "any":
            needs.append(Text(f"adapting.temperature_{self.temperature}"))
        if self.reply_tokens:
            needs.append(Text("adapting.reply_tokens", tokens=self.reply_tokens))
        if self.prompt_tokens:
            needs.append(Text("adapting.prompt_tokens", tokens=self.prompt_tokens))
        return needs

    def _params(self, given: Mapping[str, Any]) -> dict[str, Any]:
        params = dict(given)
        if "no_samplers" in self.forms:
            params = {key: params[key] for key in ("temperature", "max_tokens") if key in params}
        if self.temperature == "none":
            params.pop("temperature", None)
        elif self.temperature in FIXED:
            params["temperature"] = FIXED[self.temperature]
        elif self.temperature == "mild" and "temperature" in params:
            params["temperature"] = min(max(params["temperature"], MILD[0]), MILD[1])
        if limit := self.reply_tokens:
            params["max_tokens"] = min(params.get("max_tokens") or limit, limit)
        return params | {form: True for form in DIRECT_FORMS if form in self.forms}


def _reshaped(
    given: Sequence[Message], forms: frozenset[Form], language: Language
) -> list[Message]:
    messages = list(given)
    if "no_blank" in forms:
        messages = [message for message in messages if message["content"].strip()] or messages
        if messages[-1]["role"] == "assistant":  # Claude refuses a prefill that ends in a space.
            messages[-1] = {**messages[-1], "content": messages[-1]["content"].rstrip()}
    if "user_last" in forms:
        messages = _ending_with_user(messages, language)
    if "no_names" in forms:
        messages = [post_process([message], "merge", {}, "")[0] for message in messages]
    if "no_system" in forms and messages[0]["role"] == "system":
        messages[0] = Message(role="user", content=messages[0]["content"])
    mode: PostProcessing = "merge" if "alternate" in forms else "none"
    if forms & {"no_system", "system_first"}:
        mode = "semi"
    messages = post_process(messages, mode, {}, "")
    if "user_first" in forms:
        first = next((n for n, m in enumerate(messages) if m["role"] != "system"), len(messages))
        if first == len(messages) or messages[first]["role"] != "user":
            start = Text("adapting.start").render(language)
            messages.insert(first, Message(role="user", content=start))
    return messages


def _ending_with_user(messages: list[Message], language: Language) -> list[Message]:
    """A prefill becomes a request to begin so, within the user's message if that comes before."""
    *earlier, last = messages
    if last["role"] == "user":
        return messages
    text = last["content"].strip()
    if last["role"] == "assistant" or not text:
        key = "tavern_layout.begin_with" if text else "tavern_layout.go_on"
        text = Text(key, text=text).render(language)
    if earlier and earlier[-1]["role"] == "user":
        return [*earlier[:-1], {**earlier[-1], "content": f"{earlier[-1]['content']}\n\n{text}"}]
    return [*earlier, Message(role="user", content=text)]
