"""From what an owner wrote to where a call goes."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from ...errors import UserError
from ...settings import EndpointSettings
from .keys import KeyFolder, tidy

Api = Literal["openai", "anthropic"]

_CALL = re.compile(r"/(?:chat/completions|completions|responses|messages|models)$")
_NEARBY = re.compile(r"(?:localhost|[\d.]+|\[[\da-f:]+\]|host\.docker\.internal)(?:[:/]|$)")
# Hosts whose OpenAI API is not where people expect. DeepSeek takes a prefill only under /beta.
_PATHS = {
    "api.deepseek.com": "/beta",
    "generativelanguage.googleapis.com": "/v1beta/openai",
    "openrouter.ai": "/api/v1",
}


@dataclass(frozen=True)
class Endpoint:
    """One model behind one URL."""

    api: Api
    url: str  # As the API's own SDK wants it.
    model: str
    key: str = field(default="", repr=False)


def locate(pasted: str, kind: str = "auto", *, is_exact: bool = False) -> tuple[Api, str]:
    """The API and base URL. A bare host gets `/v1`, unless the URL is known to work as it is."""
    if "://" not in (pasted := tidy(pasted)):
        pasted = f"{'http' if _NEARBY.match(pasted) else 'https'}://{pasted}"
    try:
        url = urlsplit(pasted)
        is_sound = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or re.search(r"\s", pasted):
        raise UserError("endpoints.bad_url")
    root, whole = f"{url.scheme}://{url.netloc}", url.path.rstrip("/")
    path = _CALL.sub("", whole)
    looks_anthropic = whole.endswith(("/messages", "/anthropic", "/anthropic/v1")) or (
        url.hostname == "api.anthropic.com" and path == whole
    )
    if kind == "anthropic" or (kind == "auto" and looks_anthropic):
        return "anthropic", root + path.removesuffix("/v1")
    usual = "" if is_exact or path != whole else "/v1"
    return "openai", root + (_PATHS.get(url.hostname or "") or path or usual)


def resolve(listed: EndpointSettings, keys: KeyFolder, model_config: Path) -> Endpoint:
    """Reads files. What the owner wrote comes before what MaiBot's provider has."""
    provider = _provider(listed.provider.strip(), model_config) if listed.provider.strip() else {}
    url = listed.url.strip() or str(provider.get("base_url", ""))
    if not url or not listed.model.strip():
        raise UserError("endpoints.incomplete")
    is_exact = not listed.url.strip() and provider.get("client_type") != "gemini"
    if provider.get("client_type") == "gemini":  # A relay has its OpenAI API beside Google's.
        url = url.rstrip("/").removesuffix("/v1beta")
    key = keys.read(listed.key) or tidy(str(provider.get("api_key", "")))
    return Endpoint(*locate(url, listed.kind, is_exact=is_exact), listed.model.strip(), key)


def _provider(name: str, model_config: Path) -> dict[str, Any]:
    try:
        providers = tomllib.loads(model_config.read_text("utf-8-sig"))["api_providers"]
        by_name = {str(each["name"]).casefold(): dict(each) for each in providers}
    except (OSError, ValueError, KeyError, TypeError):  # No error's text: the file holds keys.
        raise UserError("endpoints.no_model_config") from None
    if name.casefold() not in by_name:
        raise UserError("endpoints.no_provider", names=[p["name"] for p in by_name.values()])
    return by_name[name.casefold()]
