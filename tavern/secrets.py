"""Take passwords, keys and private addresses out of a preset."""

import json
import re
from collections.abc import Mapping
from typing import Any

from ..errors import UserError
from .files import read_json

# Both are matched against a field's name in lower case, less all but its letters.
_CONNECTION_FIELD = re.compile(
    r"(proxypassword|reverseproxy|apikeys?|apisecret|apitoken|authorization|accesstoken"
    r"|(custom|base|api|proxy)url|includeheaders|(in|ex)cludebody|expressprojectid"
    r"|deploymentname|serviceaccount(json)?)$|^api(key|url)"
)
# A prompt may well ask for a JSON reply with a "secret", so these count only outside prompt text.
_PRIVATE_FIELD = re.compile(
    r"(password|passwd|secrets?|secretkey|token|headers|cookies?|credentials?)$"
)
_ADDRESS_FIELDS = ("url", "endpoint", "host")  # Private beside a secret or a model's name.

# A "key" may be a lorebook's word, so by these names only what looks like a credential goes.
_LABEL = r"(?:keys?|token|secret|password|auth|bearer|密钥|秘钥|密码|令牌)\d?"
_CREDENTIAL = r"(?=[\w.+/-]*\d)[\w.+/-]{20,}+=*"
_ENDS_IN_LABEL = re.compile(rf"{_LABEL}\Z", re.IGNORECASE)
_IS_CREDENTIAL = re.compile(_CREDENTIAL, re.ASCII)

# In any text. The label is looked for afterwards, which is quicker in megabytes of script.
_KEY = re.compile(r"(?<![\w-])(?:sk-[\w-]{20,}|AIza[\w-]{35})", re.ASCII)
_BEARER = re.compile(rf"(Bearer ){_CREDENTIAL}", re.ASCII)
_LOGIN = re.compile(r"(://)[\w.%-]{1,100}:[^\s/@]{1,200}@")
_ASSIGNED = re.compile(rf"""([:=] ?\\*+["'`]|=(?=[\w-]++(?![\w.(\[]))){_CREDENTIAL}""", re.ASCII)


def without_secrets(raw: Mapping[str, Any]) -> dict[str, Any]:
    """A copy with all else kept, unknown fields too."""
    return _clean_fields(raw, in_prompt=False, in_text=False)


def _clean_fields(fields: Mapping[str, Any], *, in_prompt: bool, in_text: bool) -> dict[str, Any]:
    private = {name for name, value in fields.items() if _is_secret(name, value, in_prompt)}
    # A list of settings has rows such as {"name": "apiKey", "value": …}.
    if "value" in fields and _is_secret(str(fields.get("name")), fields["value"], in_prompt):
        private.add("value")
    if private or "model" in fields:
        addresses = (name for name in fields if name.lower() in _ADDRESS_FIELDS)
        private.update(name for name in addresses if "://" in str(fields[name]))
    return {
        name: _clean(value, in_prompt=in_prompt or name == "prompts", in_text=in_text)
        for name, value in fields.items()
        if name not in private
    }


def _is_secret(name: str, value: Any, in_prompt: bool) -> bool:
    if not isinstance(value, str | dict | list):
        return False
    letters = re.sub("[^a-z]", "", name.lower())
    if _CONNECTION_FIELD.search(letters) or (not in_prompt and _PRIVATE_FIELD.search(letters)):
        return True
    values = value if isinstance(value, list) else [value]
    return _is_label(name) and any(
        isinstance(item, str) and _IS_CREDENTIAL.fullmatch(item) for item in values
    )


def _is_label(text: str) -> bool:
    return bool(_ENDS_IN_LABEL.search(text.rstrip("\\\"' ")))


def _clean(value: Any, *, in_prompt: bool, in_text: bool) -> Any:
    if isinstance(value, dict):
        return _clean_fields(value, in_prompt=in_prompt, in_text=in_text)
    if isinstance(value, list):
        return [_clean(item, in_prompt=in_prompt, in_text=in_text) for item in value]
    if not isinstance(value, str):
        return value
    if not in_text and (settings := embedded_json(value)) is not None:
        cleaned = _clean(settings, in_prompt=in_prompt, in_text=True)
        value = value if cleaned == settings else json.dumps(cleaned, ensure_ascii=False)
    return _clean_text(value)


def _clean_text(text: str) -> str:
    text = _LOGIN.sub(r"\1", _BEARER.sub(r"\1", _KEY.sub("", text)))
    return _ASSIGNED.sub(_emptied_if_labelled, text)


def _emptied_if_labelled(assigned: re.Match[str]) -> str:
    before = assigned.string[max(0, assigned.start() - 20) : assigned.start()]
    return assigned[1] if _is_label(before) else assigned[0]


def embedded_json(text: str) -> Any:
    """Extensions keep their settings as JSON text inside a field. None for any other text."""
    if not re.match(r'\s*(\{\s*"|\[\s*\{)', text):
        return None
    try:
        return read_json(text.encode(errors="replace"))
    except UserError:
        return None
