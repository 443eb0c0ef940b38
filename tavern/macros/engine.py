"""Run macros. One engine serves one turn, and holds its variables and what it has spent."""

import math
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from pydantic import JsonValue

from ..chance import Chance
from ..memo import SizedCache
from ..mvu import fill_variable_macros, has_variable_macros
from ..spaces import SPACE, dedent, trim
from .context import MacroContext
from .inert import escape_macros, unescape_macros
from .limits import check_depth
from .syntax import OLD_NAME, VARIABLE, MacroCall, Nodes, VariableShorthand, modernise, parse
from .table import MACROS, TRIM, BadArgumentError, Macro, Volatility
from .tidying import pair_braces, without_template_code
from .values import is_true, print_number, to_number
from .variables import MacroVariables

PARSED_CHARACTERS = 8_000_000  # The text of all parsed entries that are kept, for all scenes.

_NODE_COST = 50  # What a parsed macro weighs, in characters.
_parsed: SizedCache[Nodes] = SizedCache(PARSED_CHARACTERS)
_TRIM = re.compile(re.escape(TRIM), re.IGNORECASE)
_BRACES = re.compile(r"\{\{|\\[{}]")
_TAG = re.compile(f"<%|{OLD_NAME.pattern}", OLD_NAME.flags)
_VARIABLE = re.compile(rf"[.$]{VARIABLE}")
_PLAIN_NAME = re.compile(r"(?=\w)([a-zA-Z0-9_-]*+)[\w .、,'·-]*")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def parse_cached(text: str, *, tidy: bool, keeps_code: bool) -> Nodes:
    key = (text, tidy, keeps_code)
    nodes = _parsed.get(key)
    if nodes is None:
        source = modernise(text if keeps_code else without_template_code(text))
        nodes = parse(pair_braces(source) if tidy else source)
        _parsed.put(key, nodes, len(text) + _NODE_COST * source.count("{{"))
    return nodes


def holds_macros(text: str) -> bool:
    """False if a pass is sure to leave the text as it is."""
    has_braces = "{" in text or "}" in text
    return bool((has_braces and _BRACES.search(text)) or ("<" in text and _TAG.search(text)))


class MacroEngine:
    """Expands the macros of one turn.

    Outside text in its results is still escaped: call `unescape_macros` after the last pass.
    """

    def __init__(self, context: MacroContext, chance: Chance, variables: MacroVariables) -> None:
        self.context = context
        self.chance = chance
        self.variables = variables
        self.user = _escaped_name(context.user)
        self.char = _escaped_name(context.char)
        self.outlets: dict[str, str] = {}
        # What `{{get_message_variable::…}}` and its kin print. With none, they stay as written.
        self.variable_scopes: Callable[[], Mapping[str, Mapping[str, JsonValue]]] | None = None
        # Of the macros that ran, for whoever caches a result.
        self.volatilities: set[Volatility] = set()
        self.offset = 0  # Of the running macro, in its text.
        self._depth = 0
        self._fields: dict[str, str] | None = {}  # Printed so far; None inside a card field.
        self._original: str | None = None
        self._escape: Callable[[str], str] | None = None
        self._branch_is_changing = False

    def expand(
        self, text: str, *, original: str | None = None, escape: Callable[[str], str] | None = None
    ) -> str:
        """One pass. `original` is what `{{original}}` prints; `escape` treats each result."""
        self._fields, self._original, self._escape = {}, original, escape
        return self._pass(text)

    def expand_again(self, text: str) -> str:
        """A further pass. Few results hold a macro, and those that do not stay out of the cache."""
        return self.expand(text) if holds_macros(text) else text

    def expand_field(self, text: str) -> str:
        """A card's field, in which the macros for fields are empty."""
        outer = self._fields, self._original, self._escape
        self._fields = self._original = self._escape = None
        try:
            return self._pass(text).replace("\r", "")
        finally:
            self._fields, self._original, self._escape = outer

    def card_field(self, name: str) -> str:
        if (printed := self._fields) is None:
            return ""
        if name not in printed:
            printed[name] = self.expand_field(trim(self.context.card.get(name, "")))
        return printed[name]

    def take_original(self) -> str:
        if self._original is None:
            # An override is expanded as a field first, and the macro must outlast that.
            if self.context.tidy and self._fields is None:
                return "{{original}}"
            raise BadArgumentError
        original, self._original = self._original, ""
        return original

    def _pass(self, text: str) -> str:
        if "{" not in text and "<" not in text and "\\" not in text:
            return text
        context = self.context
        nodes = parse_cached(text, tidy=context.tidy, keeps_code=context.keeps_code)
        text = _finish(self._run(nodes))
        if self.variable_scopes and has_variable_macros(text):
            text = fill_variable_macros(
                text, self.variable_scopes(), escape_macros, unescape_macros
            )
            self.volatilities.add(Volatility.CHANGING)
            self.variables.trace.changing = True
            self.variables.meter.spend(1, len(text))
        return text

    def _run(self, nodes: Nodes) -> str:
        if len(nodes) == 1 and isinstance(nodes[0], str):  # As most arguments are.
            return nodes[0]
        return "".join([node if isinstance(node, str) else self._node(node) for node in nodes])

    def _node(self, node: MacroCall | VariableShorthand) -> str:
        trace = self.variables.trace
        was_changing, trace.changing = trace.changing, self._branch_is_changing
        self._depth += 1
        try:
            check_depth(self._depth)
            text = self._call(node) if isinstance(node, MacroCall) else self._shorthand(node)
        finally:
            self._depth -= 1
        trace.changing |= was_changing
        self.variables.meter.spend(1, len(text))
        return self._escape(text) if self._escape else text

    def _call(self, call: MacroCall) -> str:
        macro, tidy = MACROS.get(call.name), self.context.tidy
        if call.name in self.context.outside and not call.arguments and not call.closes:
            text = self.context.inert(self.context.outside[call.name])
            macro = Macro(lambda _: text, volatility=Volatility.CHANGING)
        if call.closes or (call.misplaced and not tidy):
            return "" if macro and tidy else call.source
        if tidy and call.name == "hidden_key":  # Card v3's, which SillyTavern does not know.
            return ""
        if call.name == "if":
            if len(call.arguments) + (call.body is not None) == 2:
                return self._choose(call)
            return "" if tidy else call.source
        values = list(map(self._run, call.arguments))
        if call.body is not None:
            body = self._run(call.body)
            if macro is None and tidy:
                return _as_written(replace(call, body=None), values) + body + call.closer
            values.append(body if call.keeps_space else dedent(body))
            if call.name == "trim":
                return values[0]
        if macro is None:
            return _as_written(call, values)
        if tidy and macro.most is not None and len(values) > macro.most:
            return self._with_surplus(call, macro, values)
        return self._apply(call, macro, values)

    def _apply(self, call: MacroCall, macro: Macro, values: Sequence[str]) -> str:
        self.volatilities.add(macro.volatility)
        self.offset = call.offset
        try:
            if not macro.takes(len(values)):
                raise BadArgumentError
            text = macro.run(self, *values) or ""
        except BadArgumentError:
            return "" if self.context.tidy else _as_written(call, values)
        if macro.volatility is Volatility.SILENT:
            self.variables.trace.changing = False
        elif macro.volatility in (Volatility.CHANCE, Volatility.CHANGING):
            self.variables.trace.changing = True
        return text

    def _with_surplus(self, call: MacroCall, macro: Macro, values: list[str]) -> str:
        """Too many arguments: the last one held `::`, or this is prose, as `{{char name}}` is."""
        if macro.most:
            values[macro.most - 1 :] = ["::".join(values[macro.most - 1 :])]
            return self._apply(call, macro, values)
        if ":" in call.glue[0]:
            return self._apply(call, macro, [])
        return _as_written(call, values)[2:-2]

    def _choose(self, call: MacroCall) -> str:
        holds = self._holds(call.arguments[0])
        body = call.arguments[1] if call.body is None else call.body
        splits = (i for i, n in enumerate(body) if isinstance(n, MacroCall) and n.name == "else")
        split = next(splits, len(body))
        outer, self._branch_is_changing = self._branch_is_changing, self.variables.trace.changing
        try:
            text = _finish(self._run(body[:split] if holds else body[split + 1 :]))
        finally:
            self._branch_is_changing = outer
        return text if call.keeps_space else dedent(text)

    def _holds(self, condition: Nodes) -> bool:
        first = condition[0] if condition else ""
        negated = isinstance(first, str) and first.startswith("!")
        if negated:
            condition = (str(first)[1:].lstrip(SPACE), *condition[1:])
        value = _finish(self._run(condition))
        name = trim(value).lower()
        if _VARIABLE.fullmatch(value):
            value = self._node(VariableShorthand(value, "", ()))
        elif name in self.context.outside or (name in MACROS and MACROS[name].takes(0)):
            value = _finish(self._node(MacroCall(name, (), (f"{{{{{value}}}}}",), "", 0)))
        return is_true(value) != negated

    def _shorthand(self, node: VariableShorthand) -> str:
        variables, key, sign = self.variables, node.key, node.operator
        self.volatilities.add(Volatility.STEADY)
        if not sign:
            return variables.get(key)
        if sign in ("++", "--"):
            return variables.count(key, 1 if sign == "++" else -1)
        if sign.startswith(("||", "??")):
            if variables.has(key) if sign[0] == "?" else is_true(variables.get(key)):
                return variables.get(key)
            value = trim(self._run(node.value))
            if sign.endswith("="):
                variables.set(key, value)
            return value
        value = trim(self._run(node.value))
        if sign in ("==", "!="):
            equal = unescape_macros(variables.get(key)) == unescape_macros(value)
            return str(equal == (sign == "==")).lower()
        if sign in _COMPARISONS:
            return str(_COMPARISONS[sign](to_number(variables.get(key)), to_number(value))).lower()
        if sign == "=":
            variables.set(key, value)
        elif sign == "+=":
            variables.add(key, value)
        elif not math.isnan(number := to_number(value)):
            variables.add(key, print_number(-number))
        variables.trace.changing = False
        return ""


def _escaped_name(name: str) -> str:
    """Most names need no escaping, which spares the texts that hold them the unescaping."""
    plain = _PLAIN_NAME.fullmatch(name)
    return name if plain and plain[1].lower() not in MACROS else escape_macros(name)


def _as_written(call: MacroCall, values: Sequence[str]) -> str:
    text = "".join(a + b for a, b in zip_longest(call.glue, values, fillvalue=""))
    return text if call.body is None else text + "}}"  # SillyTavern loses the closing tag's name.


def _finish(text: str) -> str:
    if "\\" in text:
        text = text.replace("\\{", "{").replace("\\}", "}")
    if "{" not in text:
        return text
    first, *rest = _TRIM.split(text)
    if not rest:
        return text
    middle = (part.strip("\r\n") for part in rest[:-1])
    return "".join([first.rstrip("\r\n"), *middle, rest[-1].lstrip("\r\n")])
