"""Let a setting that the owner never changed follow a new release's default."""

from collections.abc import Mapping
from typing import Any

# Each default that a release changed, as (section, key, the default before). Only ever append.
FORMER_DEFAULTS: list[tuple[str, str, object]] = [
    ("prompt", "reply_cap", 8192),
    ("models", "timeout_seconds", 300),
    ("models", "side_timeout_seconds", 60),
]
FIRST_RELEASE_KEYS = 49  # Its file spelt out every default, and has no `defaults_seen`.


def with_mended_defaults(written: Mapping[str, Any]) -> dict[str, Any]:
    """The written settings, less those that only repeat a default which has changed since.

    MaiBot's form saves every value, and with them how many of `FORMER_DEFAULTS` it knew. A file
    written by hand holds only what the owner chose.
    """
    sections = {name: dict(keys) for name, keys in written.items() if isinstance(keys, Mapping)}
    seen = sections.get("plugin", {}).get("defaults_seen")
    if not isinstance(seen, int):
        is_spelt_out = sum(map(len, sections.values())) > FIRST_RELEASE_KEYS / 2
        seen = 0 if is_spelt_out else len(FORMER_DEFAULTS)
    as_saved = {(name, key): value for name, key, value in reversed(FORMER_DEFAULTS[seen:])}
    for (name, key), default in as_saved.items():
        if sections.get(name, {}).get(key) == default:
            del sections[name][key]
    if "plugin" in sections:
        sections["plugin"]["defaults_seen"] = max(seen, len(FORMER_DEFAULTS))
    return {**written, **sections}
