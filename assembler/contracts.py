"""A contract: where one agent's prompt comes from, how it is cut, and which model reads it."""

import json
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ..errors import UserError
from ..messages import Language, Text
from .blocks import AssemblyRules, Merge, Role

MAX_CONTRACT_BYTES = 64 * 1024
REST = "rest"  # In `order`: each given block whose source is not named there, as it was given.

Truncation = Literal["summary", "key_points", "trim_end", "trim_start"]
Tokens = Annotated[int, Field(gt=0)]


class _Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True
    )

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, raw: Any) -> Any:
        """A key with nothing after its colon means the default."""
        if isinstance(raw, dict):
            return {key: value for key, value in raw.items() if value is not None}
        return {} if raw is None else raw


class ContractModelChoice(_Section):
    """A contract's `model` section: which models the agent calls, and at what temperature."""

    task: Literal["story", "side"] = "side"
    primary: str = ""
    fallback: str = ""
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None


class ContractBudget(_Section):
    """A contract's `budget` section: its changes to the `AssemblyRules`."""

    context_tokens: Tokens | None = None
    reply_tokens: Tokens | None = None
    history_step: Annotated[float, Field(ge=0, le=0.9)] | None = None
    merge: Merge | None = None

    def applied_to(self, rules: AssemblyRules) -> AssemblyRules:
        """The two sizes are caps: a contract never raises what the owner's settings allow."""
        changes = self.model_dump(exclude_none=True)
        for size in {"context_tokens", "reply_tokens"} & changes.keys():
            changes[size] = min(changes[size], getattr(rules, size))
        capped = replace(rules, **changes)
        if self.reply_tokens is None and capped.context_tokens < rules.context_tokens:
            # The reply was sized for the larger context, and could fill this one.
            return replace(capped, reply_tokens=min(rules.reply_tokens, capped.context_tokens // 2))
        return capped


class ContractSource(_Section):
    """One source of an agent's prompt. A key that is None leaves each block's own value."""

    adapter: str = "given"
    text: str | dict[Language, str] = ""
    path: str = ""
    options: dict[str, str] = {}
    role: Role | None = None
    depth: Annotated[int, Field(ge=0)] | None = None
    priority: int | None = None
    required: bool | None = None
    truncation: tuple[Truncation, ...] | None = None


class AgentContract(_Section):
    """One agent's prompt sources, their order, its budget and its models."""

    agent: str
    version: Annotated[int, Field(ge=1)]
    model: ContractModelChoice = ContractModelChoice()
    budget: ContractBudget = ContractBudget()
    sources: dict[str, ContractSource]
    order: tuple[str, ...]

    def params(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A call's parameters, with this contract's temperature and cap on the reply."""
        params = dict(given)
        if self.model.temperature is not None:
            params["temperature"] = self.model.temperature
        if cap := self.budget.reply_tokens or (self.budget.context_tokens or 0) // 2:
            params["max_tokens"] = min(cap, params.get("max_tokens") or cap)
        return params


def parse_contract(data: bytes, *, is_json: bool = False) -> AgentContract:
    """Raises `UserError`, naming the key or the line that is wrong."""
    raw = _decode(data, is_json)
    if not isinstance(raw, dict):
        raise UserError("contract.not_a_mapping")
    try:
        contract = AgentContract.model_validate(raw)
    except ValidationError as error:
        raise _explained(error) from None
    for name, source in contract.sources.items():
        _check_source(f"sources.{name}", source)
    _check_order(contract)
    return contract


def overriding(override: AgentContract, bundled: AgentContract) -> AgentContract:
    """The override as it is to apply. It may not lose what the agent cannot work without."""
    if REST in bundled.order and REST not in override.order:
        raise wrong_key("order", "needs", name=REST)
    given = [name for name, source in bundled.sources.items() if source.adapter == "given"]
    for name, source in override.sources.items():
        if source.adapter == "given" and name not in given:
            raise wrong_key(f"sources.{name}", "not_given", names=given)
    for name in given:
        if bundled.sources[name].required and name not in override.sources:
            raise wrong_key("sources", "needs", name=name)
    if "task" in override.model.model_fields_set:
        return override
    model = override.model.model_copy(update={"task": bundled.model.task})
    return override.model_copy(update={"model": model})


def wrong_key(key: str, reason: str, **values: object) -> UserError:
    return UserError("contract.key", name=key, reason=Text(f"contract.{reason}", **values))


def _unique(pairs: list[tuple[Any, Any]]) -> dict[Hashable, Any]:
    """Both parsers would let the last of two equal keys win without a word."""
    mapping: dict[Hashable, Any] = {}
    for key, value in pairs:
        if not isinstance(key, Hashable):
            raise UserError("contract.not_a_mapping")
        if key in mapping:
            raise wrong_key(str(key), "twice")
        mapping[key] = value
    return mapping


class _Loader(yaml.BaseLoader):
    """Leaves values as text for the models above to read, so that `text: no` is not a boolean."""

    def construct_scalar(self, node: Any) -> Any:
        return None if not node.style and node.value in ("", "~", "null") else node.value

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        return _unique(self.construct_pairs(node, deep))


def _decode(data: bytes, is_json: bool) -> Any:
    if len(data) > MAX_CONTRACT_BYTES:
        raise UserError("contract.too_big", limit=MAX_CONTRACT_BYTES // 1024)
    try:
        return json.loads(data, object_pairs_hook=_unique) if is_json else yaml.load(data, _Loader)
    except json.JSONDecodeError as error:
        raise UserError("contract.broken_json", line=error.lineno) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError("contract.syntax", line=line) from None
    except (UnicodeDecodeError, yaml.YAMLError):
        raise UserError("files.encoding") from None
    except (RecursionError, ValueError):
        raise UserError("contract.not_a_mapping") from None


def _explained(error: ValidationError) -> UserError:
    # A misspelt key is also a missing one, and the misspelling is what the owner can see.
    first = max(error.errors(), key=lambda e: (e["type"] == "extra_forbidden", len(e["loc"])))
    # Pydantic's path also holds places in lists, and the members of a union.
    names = [
        p for p in first["loc"] if isinstance(p, str) and p != "constrained-str" and "[" not in p
    ]
    key = ".".join(names)
    limits = first.get("ctx", {})
    if first["type"] in ("extra_forbidden", "missing"):
        return wrong_key(key, "unknown" if first["type"] == "extra_forbidden" else "missing")
    if "expected" in limits:
        return wrong_key(key, "one_of", choices=limits["expected"].replace(" or ", ", "))
    for bound, sign in (("gt", ">"), ("ge", "≥"), ("le", "≤")):
        if bound in limits:
            return wrong_key(key, "range", bound=f"{sign} {limits[bound]}")
    kind = first["type"].partition("_")[0]
    known = kind in ("int", "float", "bool", "string", "tuple")
    return wrong_key(key, f"not_{kind}" if known else "not_section")


def _check_source(key: str, source: ContractSource) -> None:
    for field, adapter in (("text", "static"), ("path", "file")):
        if source.adapter == adapter and not getattr(source, field):
            raise wrong_key(f"{key}.{field}", "missing")
        if source.adapter != adapter and getattr(source, field):
            raise wrong_key(f"{key}.{field}", "only_with", adapter=adapter)
    if source.options and source.adapter in ("given", "static", "file"):
        raise wrong_key(f"{key}.options", "only_registered")
    if source.required and source.truncation:
        raise wrong_key(f"{key}.truncation", "never_cut")
    if {"trim_start", "trim_end"} <= set(source.truncation or ()):
        raise wrong_key(f"{key}.truncation", "one_side")


def _check_order(contract: AgentContract) -> None:
    if REST in contract.sources:
        raise wrong_key(f"sources.{REST}", "reserved")
    named = _unique([(name, None) for name in contract.order])
    for name in contract.order:
        if name != REST and name not in contract.sources:
            raise wrong_key("order", "no_source", name=name)
    for name, source in contract.sources.items():
        in_rest = source.adapter == "given" and REST in named
        if name not in named and not in_rest and source.depth is None:
            raise wrong_key("order", "needs", name=name)
