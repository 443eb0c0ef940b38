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
_PRIVATE_FIELD = re.compile(r"(password|passwd|secrets?|secretkey|token|headers|cookies?)$")
_KEY = re.compile(r"(?<![\w-])(?:sk-[\w-]{20,}|AIza[\w-]{35})", re.ASCII)


def without_secrets(raw: Mapping[str, Any]) -> dict[str, Any]:
    """A copy with all else kept, unknown fields too."""
    return _clean_fields(raw, in_prompt=False, in_text=False)


def _clean_fields(fields: Mapping[str, Any], *, in_prompt: bool, in_text: bool) -> dict[str, Any]:
    return {
        name: _clean(value, in_prompt=in_prompt or name == "prompts", in_text=in_text)
        for name, value in fields.items()
        if not _is_secret(name, value, in_prompt)
    }


def _is_secret(name: str, value: Any, in_prompt: bool) -> bool:
    if not isinstance(value, str | dict | list):
        return False
    letters = re.sub("[^a-z]", "", name.lower())
    return bool(
        _CONNECTION_FIELD.search(letters) or (not in_prompt and _PRIVATE_FIELD.search(letters))
    )


def _clean(value: Any, *, in_prompt: bool, in_text: bool) -> Any:
    if isinstance(value, dict):
        return _clean_fields(value, in_prompt=in_prompt, in_text=in_text)
    if isinstance(value, list):
        return [_clean(item, in_prompt=in_prompt, in_text=in_text) for item in value]
    if not isinstance(value, str):
        return value
    text = _KEY.sub("", value)
    if in_text or (settings := embedded_json(text)) is None:
        return text
    cleaned = _clean(settings, in_prompt=in_prompt, in_text=True)
    return text if cleaned == settings else json.dumps(cleaned, ensure_ascii=False)


def embedded_json(text: str) -> Any:
    """Extensions keep their settings as JSON text inside a field. None for any other text."""
    if not re.match(r'\s*(\{\s*"|\[\s*\{)', text):
        return None
    try:
        return read_json(text.encode(errors="replace"))
    except UserError:
        return None
