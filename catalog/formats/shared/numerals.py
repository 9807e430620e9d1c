"""Numbers as people and spreadsheets write them: `0,85`, `85%`, `½`, `p=0.85`."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import pairwise

from catalog.errors import InputError, quoted
from catalog.formats.options import ReadOptions
from catalog.formats.shared.reading import saved_symbol
from catalog.theory.algebra.numbers import MAX_ROUNDING, read_number

NUMBER = r"[+-]?(?:\d++ *+/ *+\d++|(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?)"
DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+(?:[eE][+-]?\d+)?\s*%?")
WHOLE_WITH_COMMA = re.compile(r"-?\d+,0+")
RADICAL = re.compile(r"\b(?:sqrt|root) ?\(|\^ ?\(")

_WHERE = re.compile(r"\bwhere +(\w+) *=")
_NOT_ARITHMETIC = re.compile(r"[^-−+*/^(),.\w ]|[\w)] +\w|[\d)] *\(")
_PROBABILITY_CELL = 3
_SIGNS = frozenset("+-−*/^")
_OPEN_END = re.compile(r"(?:[-−+*/^=]|\bwhere|\bsqrt|\broot)\Z")
_OPEN_START = re.compile(r"[-−+*/^=]|where\Z|\w+=")
_NUMBER = re.compile(NUMBER)
_FLOAT32 = re.compile(rf"float32\(({NUMBER})\)")
_INTEGER = re.compile(r"[+-]?\d+")
_COMPLEMENT = re.compile(r"1 ?[-−] ?([^\W\d]\w*)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_PERCENT = re.compile(r"([+-]?(?:\d{1,20}(?:\.\d{0,20})?|\.\d{1,20}))\s*%")
_NAMED = re.compile(r"(?i)(?:p|pr|prob|probability|w|weight) *= *")
_TEX_FRACTION = re.compile(r"\$?\\[dt]?frac\{(\d+)\}\{(\d+)\}\$?")
_GLYPHS = {"½": "1/2", "⅓": "1/3", "⅔": "2/3", "¼": "1/4", "¾": "3/4"}
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+( [\d:]+)?|\d+[-. ]+[^\W\d]{3,4}|[^\W\d]{3}[- ]\d+")


def is_number(text: str) -> bool:
    """Whether it is a plain decimal or fraction, or an expression with `sqrt` or `root`."""
    return _NUMBER.fullmatch(text) is not None or ("(" in text and _is_irrational(text))


def _is_irrational(text: str) -> bool:
    if not RADICAL.search(text) or text.count("(") != text.count(")"):
        return False
    named = _WHERE.search(text)
    arithmetic = _WHERE.sub("+", text)
    words = set(re.findall(r"(?<![\w.])[^\W\d]\w*", arithmetic)) - {"sqrt", "root", "x"}
    return words <= {named and named[1]} and not _NOT_ARITHMETIC.search(arithmetic)


def with_expressions_whole(cells: list[str], delimiter: str = " ") -> list[str]:
    """A row's cells, with those that were cut out of one expression put together again.

    Spaces join only from the fourth cell on, since an edge's states and symbol may be `+` or `-`.

    >>> with_expressions_whole("A B - 1 - root(x^2 + x - 1, 0.6)".split())
    ['A', 'B', '-', '1 - root(x^2 + x - 1, 0.6)']
    """
    spaced = delimiter == " "
    first = _PROBABILITY_CELL + 1 if spaced else 1
    tail = cells[first - 1 :]
    if not (any(map(RADICAL.search, tail)) or (spaced and _SIGNS.intersection(tail[1:-1]))):
        return cells
    groups = [[cell] for cell in cells[:first]]
    unclosed = tail[0].count("(") - tail[0].count(")")
    for before, cell in pairwise(tail):
        if unclosed > 0 or (spaced and (_OPEN_END.search(before) or _OPEN_START.match(cell))):
            groups[-1].append(cell)
        else:
            groups.append([cell])
        unclosed += cell.count("(") - cell.count(")")
    return list(map(delimiter.join, groups))


def are_probabilities(texts: Collection[str]) -> bool:
    """Whether all are numbers, and some written as no one numbers their symbols."""
    if all(map(_INTEGER.fullmatch, texts)):
        return False
    return all(is_number(text) or is_number(respelled(text)) for text in texts)


def are_formulas(texts: Collection[str]) -> bool:
    """Whether one text takes another from 1, as the probabilities of a family do.

    >>> are_formulas({"p", "1 - p", "0.5"}), are_formulas({"1-2", "2"})
    (True, False)
    """
    complements = filter(None, map(_COMPLEMENT.match, texts))
    return any(found[1] in texts for found in complements)


def respelled(text: str) -> str:
    """A percentage, a glyph or a named number as a plain one. Other text stays as it is.

    >>> [respelled(text) for text in ("85%", "p = 0.85", "½", "dry")]
    ['0.85', '0.85', '1/2', 'dry']
    """
    named = _NAMED.match(text)
    bare = _TEX_FRACTION.sub(r"\1/\2", text[named.end() :] if named else text)
    percent = _PERCENT.fullmatch(bare)
    if percent:
        return f"{Decimal(percent[1]).scaleb(-2):f}" if Decimal(percent[1]) else "0"
    bare = _GLYPHS.get(bare, bare)
    return bare if is_number(bare) else text


def _plain(cell: str) -> str:
    text = cell.partition("#")[0].strip().replace("−", "-").removeprefix("'") or cell
    return respelled(text.replace(",", ".") if DECIMAL_COMMA.fullmatch(text) else text)


def holds_number(cell: str) -> bool:
    """Whether a table's cell is a number in any of the spellings that `number_in` takes."""
    return is_number(cell) or is_number(_plain(cell)) or _FLOAT32.fullmatch(cell) is not None


def number_in(cell: str, options: ReadOptions) -> str:
    """A table's cell in the spelling that `read_number` takes. It may still be no number."""
    if is_number(cell):
        return cell
    if options.normalize and _THOUSANDS.fullmatch(cell):
        raise InputError(f"the comma in {quoted(cell)} may mark decimals or thousands; remove it")
    text = _plain(cell)
    if _DATE.fullmatch(text):
        raise InputError(
            f"{quoted(text)} is a date, which spreadsheets make of fractions such as 1/2; "
            "format the column as text, and type the fraction again"
        )
    return text


def whole_label(cell: str) -> str:
    """A matrix's label, with a whole number that was saved as `1.0` or `1,0` made `1`."""
    return saved_symbol(cell.replace(",", ".") if WHOLE_WITH_COMMA.fullmatch(cell) else cell)


def is_fractional(cell: str) -> bool:
    """Whether a cell holds a number that is not whole, and so is unlikely to be a name."""
    if cell.isalnum() or cell.startswith("'"):
        return False
    return holds_number(cell) and not whole_label(cell).lstrip("-").isdecimal()


def sums_by_state(amounts: Sequence[tuple[str, str]]) -> dict[str, float]:
    """Roughly, from a (state, number) for each edge."""
    values = {text: approximate(text) for text in {text for _, text in amounts}}
    sums: dict[str, float] = {}
    for state, text in amounts:
        sums[state] = sums.get(state, 0.0) + values[text]
    return sums


def sum_to(total: int, amounts: Sequence[tuple[str, str]]) -> bool:
    """Whether each state's numbers do, and some state has several."""
    sums = sums_by_state(amounts)
    branching = len(sums) < len(amounts)
    return branching and all(abs(each / total - 1) <= MAX_ROUNDING for each in sums.values())


def approximate(text: str) -> float:
    """A float near a written number, or NaN. It serves to tell layouts apart, never for a value."""
    try:
        return float(text)
    except ValueError:
        if RADICAL.search(text):
            with suppress(InputError):
                return float(read_number(text).value)
        single = _FLOAT32.fullmatch(text)
        above, _, below = (single[1] if single else _plain(text)).partition("/")
    try:
        return float(Decimal(above) / Decimal(below or 1))
    except (ArithmeticError, ValueError):
        return float("nan")
