"""The query language, from text to a tree. docs/queries.md is its manual."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from math import inf, isinf
from typing import NamedTuple

from catalog.errors import InputError, LimitError, quoted
from catalog.fields import PREFIX
from catalog.theory.algebra.budgets import Limit
from catalog.theory.algebra.numbers import read_number
from catalog.theory.measures.properties import PROPERTIES

TOKENS = Limit(400, "words and signs", "A query")
NESTING = Limit(12, "levels", "The nesting of a query")

RELATIVE_SLACK, SLACK_AT_ZERO = 1e-9, 1e-12
"""Real values that are this close count as equal."""
_COPIED_DIGITS = 4
"""A decimal with so many significant digits is taken for a value copied from a table."""
_LARGEST = 1e308

FIELDS = ("name", "tag", "id", "family", "verdict")
WORD_TESTS = ("allows", "forbids", "self_loop")
FLAGS = ("nonunifilar", "named", "retired", "mixture")
_KEYS = (*PROPERTIES, *FIELDS, *WORD_TESTS, *FLAGS)
_SHORT_NAME = 2
"""An unknown key that is no longer than this is likely to be a parameter."""
_VERDICTS = ("finite", "infinite", "undetermined")


class Range(NamedTuple):
    """A property lies in a closed interval. Strictness and rounding are already in its ends."""

    name: str
    low: float
    high: float


class Test(NamedTuple):
    """One of FIELDS or WORD_TESTS with its text, or one of FLAGS."""

    kind: str
    text: str = ""


class Term(NamedTuple):
    """A property, or a parameter of the families that some names or patterns stand for."""

    name: str
    families: tuple[str, ...] = ()


class ParameterRange(NamedTuple):
    """Like `Range`, for a member's parameter."""

    term: Term
    low: float
    high: float


class TermComparison(NamedTuple):
    """One term against another. The sign is <, <= or =."""

    left: Term
    sign: str
    right: Term


class FieldTest(NamedTuple):
    """A record's field against a value as typed. Without a sign, the record just has the field."""

    name: str
    sign: str = ""
    text: str = ""

    @property
    def is_equality(self) -> bool:
        return self.sign == "=" and "*" not in self.text


class Not(NamedTuple):
    part: "Node"


class Group(NamedTuple):
    operator: str
    parts: tuple["Node", ...]


Leaf = Range | ParameterRange | TermComparison | Test | FieldTest
Node = Leaf | Not | Group

_TOKEN = re.compile(
    r"""\s*("[^"]*"|'[^']*'|<=|>=|!=|==|\.\.|[<>=()~]|(?:(?!\.\.)[^\s<>=()~!"'])+)"""
)
_SPELLINGS = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!=", "“": '"', "”": '"'})
_MIRROR = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "==": "=", "!=": "!="}
_CONSTANTS = {"inf": inf, "infinite": inf, "infinity": inf, "∞": inf, "-inf": -inf}
_CONSTANTS |= {"true": 1, "yes": 1, "false": 0, "no": 0}


def _typed(symbol: str) -> str:
    """A property's symbol as a keyboard has it: `hmu` for hμ, and for `h_mu` too."""
    return symbol.replace("μ", "mu").replace("χ", "chi").replace("_", "")


def unknown_key(word: str, known: Iterable[str], otherwise: str = "") -> InputError:
    """The error for a misspelt key, with the keys that come closest, or else `otherwise`."""
    known = list(known)
    spelt = word.lower().replace("-", "_")
    typed = _typed(word)
    by_symbol = [each.name for each in PROPERTIES.values() if _typed(each.symbol) == typed]
    close = by_symbol or get_close_matches(spelt, known, 3, 0.75)
    close = close or [key for key in known if len(spelt) > 3 and spelt in key][:3]
    close = close or get_close_matches(spelt, known, 3, 0.65)
    hint = f"did you mean {' or '.join(close)}?" if close else otherwise
    return InputError(f"unknown key {quoted(word)}; {hint or 'the keys are ' + ', '.join(known)}")


def parse(query: str) -> Node:
    """The tree of a query. An empty one matches everything."""
    return _with_terms(_Parser(query.translate(_SPELLINGS).strip()).whole(), ())


def leaves(node: Node) -> list[Leaf]:
    if isinstance(node, Group):
        return [leaf for part in node.parts for leaf in leaves(part)]
    return leaves(node.part) if isinstance(node, Not) else [node]


def terms(node: Node) -> list[Term]:
    """The properties and parameters that a query compares."""
    found = []
    for leaf in leaves(node):
        if isinstance(leaf, Range):
            found.append(Term(leaf.name))
        elif isinstance(leaf, ParameterRange):
            found.append(leaf.term)
        elif isinstance(leaf, TermComparison):
            found += [leaf.left, leaf.right]
    return found


def fields_in(node: Node) -> list[str]:
    """The names of the fields that a query tests."""
    return list(dict.fromkeys(leaf.name for leaf in leaves(node) if isinstance(leaf, FieldTest)))


def families_in(node: Node) -> tuple[str, ...]:
    """The names and patterns after `family =`, but for those that are negated."""
    if isinstance(node, Group):
        return tuple(name for part in node.parts for name in families_in(part))
    return (node.text,) if isinstance(node, Test) and node.kind == "family" else ()


def term_of(word: str, families: tuple[str, ...]) -> Term:
    """A property, `even.p`, or a bare `p` of these families."""
    if word in PROPERTIES:
        return Term(word)
    family, dot, name = word.rpartition(".")
    if not (dot or families):
        if len(word) > _SHORT_NAME:
            raise unknown_key(word, PROPERTIES)
        cause = unknown_key(word, [*PROPERTIES, "id"], "it is no property.")
        raise InputError(f"{cause} A parameter goes with its family: family = even and p < 0.5")
    return Term(name, (family,) if dot else families)


def _with_terms(node: Node, families: tuple[str, ...]) -> Node:
    """Give each parameter its families: those of the nearest `and` that names any."""
    if isinstance(node, Not):
        return Not(_with_terms(node.part, families))
    if isinstance(node, Group):
        if node.operator == "and":
            families = families_in(node) or families
        return Group(node.operator, tuple(_with_terms(part, families) for part in node.parts))
    if isinstance(node, Range) and node.name not in PROPERTIES:
        return ParameterRange(term_of(node.name, families), node.low, node.high)
    if isinstance(node, TermComparison):
        left, right = (term_of(side.name, families) for side in (node.left, node.right))
        return TermComparison(left, node.sign, right)
    return node


def conjuncts(node: Node) -> list[Node]:
    """The conditions that every match meets."""
    if isinstance(node, Group) and node.operator == "and":
        return [each for part in node.parts for each in conjuncts(part)]
    return [node]


class _Parser:
    """Recursive descent: `or` of `and` of single conditions. The next token is the list's last."""

    def __init__(self, query: str) -> None:
        self.tokens: list[str] = []
        position = 0
        if "\0" in query or query != query.encode(errors="replace").decode():
            raise InputError("the query holds a control character; remove it")
        while position < len(query):
            token = _TOKEN.match(query, position)
            if not token:
                raise InputError(f"cannot read the query from {quoted(query[position:].strip())}")
            self.tokens.append(token[1])
            position = token.end()
            if not TOKENS.allows(len(self.tokens)):
                raise LimitError(f"a query has at most {TOKENS}")
        self.tokens.reverse()
        self.names_a_family = "family" in map(str.lower, self.tokens)

    def peek(self) -> str:
        return self.tokens[-1].lower() if self.tokens else ""

    def accept(self, *words: str) -> str | None:
        return self.tokens.pop().lower() if self.tokens and self.peek() in words else None

    def take(self, wanted: str) -> str:
        if not self.tokens or self.peek() in (*_MIRROR, "(", ")", "~", ".."):
            raise self.expected(wanted)
        token = self.tokens.pop()
        return token[1:-1] if token[0] in "\"'" else token

    def expected(self, wanted: str) -> InputError:
        found = f"has {quoted(self.tokens[-1])}" if self.tokens else "ends"
        return InputError(f"the query {found} where {wanted} should be")

    def whole(self) -> Node:
        node = self.group("or", 0) if self.tokens else Group("and", ())
        if self.tokens:
            cause = self.expected("`and` or `or`")
            raise InputError(f"{cause}; a value of several words goes in quotes")
        return node

    def group(self, operator: str, depth: int) -> Node:
        parts = []
        while True:
            parts.append(self.group("and", depth) if operator == "or" else self.single(depth))
            if not self.accept(operator):
                return parts[0] if len(parts) == 1 else Group(operator, tuple(parts))

    def single(self, depth: int) -> Node:
        if not NESTING.allows(depth):
            raise LimitError(f"a query nests at most {NESTING} deep")
        if self.accept("not"):
            return Not(self.single(depth + 1))
        if self.accept("("):
            node = self.group("or", depth + 1)
            if not self.accept(")"):
                raise self.expected("`)`")
            return node
        word = self.take("a condition such as `states <= 3`")
        key = word.lower()
        if key in PROPERTIES:
            return self.comparison(key)
        if key.startswith(PREFIX):
            return self.field_test(word[len(PREFIX) :])
        if key in FIELDS:
            return self.field(key)
        if key in WORD_TESTS:
            self.accept("=")
            return Test(key, self.take("a word"))
        if key in FLAGS:
            return Test(key)
        if _is_term(word) and self.peek() in (*_MIRROR, "in", "between") and self.may_mean(word):
            return self.comparison(word)
        if re.match(r"[-+.]?\d", key) and (sign := self.accept(*_MIRROR)):
            return self.chain(word, _MIRROR[sign])
        compared = self.peek() in _MIRROR
        hint = f"to search the names, write: name ~ {quoted(word)}"
        if compared:
            hint = f"for a record's field, write {PREFIX}{word[:30]}; the other keys are "
            hint += ", ".join(_KEYS)
        raise unknown_key(word, _KEYS, hint)

    def may_mean(self, word: str) -> bool:
        """Whether a word that is no key could be a parameter. The catalog has the last word."""
        return self.names_a_family or "." in word or len(word) <= _SHORT_NAME

    def term(self, word: str) -> str | None:
        """The property or parameter that a word names, if any."""
        if word.lower() in PROPERTIES:
            return word.lower()
        return word if _is_term(word) and self.may_mean(word) else None

    def field(self, key: str) -> Node:
        sign = self.accept("=", "==", "!=", "~")
        if not sign:
            raise self.expected(f"`=` after {key}")
        text = self.take(f"a {key}")
        if key == "verdict":
            text = text.lower()
            if text not in _VERDICTS:
                raise InputError(f"a verdict is {', '.join(_VERDICTS)}; not {quoted(text)}")
        test = Test(key, f"*{text}*" if sign == "~" else text)
        return Not(test) if sign == "!=" else test

    def field_test(self, name: str) -> Node:
        sign = self.accept(*_MIRROR, "~", "in", "between")
        if not sign:
            return FieldTest(name)
        text = self.take("a value")
        if text.startswith(PREFIX):
            raise InputError("a field is compared with a value, not with another field")
        if sign == "between" and not self.accept("and"):
            raise self.expected("`and`")
        if sign == "between" or (sign in ("=", "==", "in") and self.accept("..")):
            return _both(FieldTest(name, ">=", text), FieldTest(name, "<=", self.take("a value")))
        if sign == "~":
            return FieldTest(name, "=", f"*{text}*")
        return FieldTest(name, "=" if sign in ("==", "in") else sign, text)

    def chain(self, number: str, sign: str) -> Node:
        """`0.5 < entropy_rate`, perhaps followed by `<= 0.9`."""
        word = self.take("a property")
        if word.lower().startswith(PREFIX):
            test = FieldTest(word[len(PREFIX) :], sign, number)
            return _both(test, self.field_test(test.name)) if self.peek() in _MIRROR else test
        name = self.term(word)
        if name is None:
            raise unknown_key(word.lower(), PROPERTIES)
        first = _compare(name, sign, number)
        return _both(first, self.comparison(name)) if self.peek() in _MIRROR else first

    def comparison(self, name: str) -> Node:
        if self.accept("between"):
            low = self.take("a number")
            if not self.accept("and"):
                raise self.expected("`and`")
            return _both(_compare(name, ">=", low), _compare(name, "<=", self.take("a number")))
        sign = self.accept(*_MIRROR, "in")
        if not sign:
            if PROPERTIES[name].kind == "boolean":
                return Range(name, 1, 1)
            raise self.expected(f"a comparison such as `{name} <= 3`")
        number = self.take("a number")
        other = self.term(number) if sign != "in" else None
        if other:
            first = _compare_terms(name, sign, other)
            return _both(first, self.comparison(other)) if self.peek() in _MIRROR else first
        if sign in ("=", "==", "in") and self.accept(".."):
            return _both(_compare(name, ">=", number), _compare(name, "<=", self.take("a number")))
        return _compare(name, sign, number)


def _is_term(word: str) -> bool:
    return word.rpartition(".")[2].isidentifier() and word.lower() not in _CONSTANTS


def _compare_terms(left: str, sign: str, right: str) -> Node:
    if sign == "!=":
        return Not(_compare_terms(left, "=", right))
    if sign in (">", ">="):
        return _compare_terms(right, _MIRROR[sign], left)
    return TermComparison(Term(left), "=" if sign == "==" else sign, Term(right))


def _both(first: Node, second: Node) -> Node:
    if isinstance(first, Range) and isinstance(second, Range):
        return Range(first.name, max(first.low, second.low), min(first.high, second.high))
    return Group("and", (first, second))


def _compare(name: str, sign: str, text: str) -> Node:
    """A comparison as a closed range, which allows for the rounding of floats."""
    if sign == "!=":
        return Not(_compare(name, "=", text))
    value = _number(name, text)
    if isinf(value):
        return _compare_with_infinity(name, sign, value)
    slack = abs(value) * RELATIVE_SLACK or SLACK_AT_ZERO
    if sign in ("<", "<="):
        return Range(name, -inf, value + slack if sign == "<=" else value - slack)
    if sign in (">", ">="):
        return Range(name, value - slack if sign == ">=" else value + slack, inf)
    is_real = name not in PROPERTIES or PROPERTIES[name].kind == "real"
    if is_real and _looks_copied(text):
        # 0.9183 stands for all that rounds to it.
        slack += read_number(text).rounding
    return Range(name, value - slack, value + slack)


def _number(name: str, text: str) -> float:
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    try:
        return float(read_number(text).value)
    except (InputError, OverflowError):
        close = get_close_matches(text.lower(), PROPERTIES, 1, 0.75)
        hint = f"; did you mean {close[0]}?" if close else ""
        raise InputError(f"{name} is compared with a number, not {quoted(text)}{hint}") from None


def _looks_copied(text: str) -> bool:
    significant = text.replace(".", "").lstrip("-0")
    return bool(re.fullmatch(r"-?\d*\.\d+", text)) and len(significant) >= _COPIED_DIGITS


def _compare_with_infinity(name: str, sign: str, value: float) -> Range:
    nothing = Range(name, inf, -inf)
    if sign == "<":
        return Range(name, -inf, _LARGEST) if value > 0 else nothing
    if sign == ">":
        return Range(name, -_LARGEST, inf) if value < 0 else nothing
    return Range(name, -inf if sign == "<=" else value, inf if sign == ">=" else value)
