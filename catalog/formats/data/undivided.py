"""Lines without separators: is each one symbol, such as `up`, or a trial, such as `0110`?

The first may also be a heading. Where the lines do not show which, the refusal names the option.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from catalog.errors import InputError, quoted
from catalog.formats.data.trials import NO_VALUE
from catalog.formats.shared.reading import DECIMAL

LONGEST_NAME = 24
"""Longer text on a line is a run of symbols, and not one symbol."""
SMALL_ALPHABET = 4
"""Runs of symbols are mostly written in so few characters, as bits and DNA are."""
REPEATS = 10
"""Symbols occur so often, on average. Only among such does text stand out by never recurring."""

_RARE = 10
"""A first line is odd if each other symbol occurs so many times, on average, and it only once."""
_LONGEST_CODE = 3
"""People number their symbols with at most so many digits."""
_USUAL_HEADING = re.compile(
    r"(?i)0|[^\W\d_]|V1|(?:state|symbol|observation|sequence|value)s?|obs|seq"
)
"""R calls a column without a name `x` or `V1`, and pandas calls it `0`."""
_TIME_OF_DAY = re.compile(r"\d:\d\d")


class UndividedLines(NamedTuple):
    headings: list[str]
    rows: list[str]
    """The lines below the headings."""
    are_symbols: bool
    """Whether each row is one symbol. If not, each character is."""


def undivided_lines(rows: list[str], lines: str | None) -> UndividedLines:
    """What these lines are. None of them is blank, and `lines` is the user's option."""
    if len(rows) == 1:
        return UndividedLines([], [rows[0].strip('"')], are_symbols=False)
    first, rest = rows[0].strip(), {row.strip() for row in set(rows[1:])}
    refuse_open_quotes([first, *sorted(rest)])
    if lines == "trials":
        return UndividedLines([], rows, are_symbols=False)

    name = first.strip('"')
    is_odd = first not in rest and len(rows) > _RARE * len(rest)
    if _differs_in_kind(first, rest) or (is_odd and _USUAL_HEADING.fullmatch(name)):
        below = undivided_lines(rows[1:], lines)
        return below._replace(headings=[name, *below.headings])

    tokens = {first, *rest}
    has_gaps = not NO_VALUE.isdisjoint(tokens)
    are_symbols = has_gaps or are_names(tokens, len(rows))
    if are_symbols is None and not lines:
        raise InputError(
            f"a line such as {quoted(rows[1])} could be one symbol or a trial of several; "
            "say which with --separator line or --separator none"
        )
    if are_symbols and is_odd and len(first) > 1 and first not in NO_VALUE:
        raise InputError(
            f"the first line, {quoted(first)}, could be a heading or a symbol; "
            f"say which with --column {quoted(name)} or --separator line"
        )
    return UndividedLines([], rows, bool(are_symbols))


def _differs_in_kind(first: str, rest: set[str]) -> bool:
    """Whether the first line is a word over numbers or times, or has letters that they lack."""
    if first in rest or first in NO_VALUE or DECIMAL.fullmatch(first.strip('"')):
        return False
    values = rest - NO_VALUE
    if all(DECIMAL.fullmatch(value.strip('"').replace(",", "")) for value in values):
        return True
    if not _TIME_OF_DAY.search(first) and all(map(_TIME_OF_DAY.search, values)):
        return True
    foreign = set(first).difference(*values)
    lengths = set(map(len, values))
    characters_are_symbols = lengths == {1} or min(lengths) > LONGEST_NAME
    return characters_are_symbols and len(foreign) > 1


def are_names(tokens: set[str], count: int) -> bool | None:
    """Whether each token is one symbol, rather than a run of them; None if both are plausible.

    `tokens` are the different ones among `count`.

    >>> are_names({"rain", "sun"}, 100), are_names({"0110", "1011"}, 2), are_names({"01", "10"}, 9)
    (True, False, None)
    """
    shortest, longest = min(map(len, tokens)), max(map(len, tokens))
    characters = set().union(*tokens)
    if longest == 1:
        return True
    are_numbers = all(DECIMAL.fullmatch(token) for token in tokens)
    has_sign_or_point = not characters <= set("0123456789")
    if are_numbers and has_sign_or_point:
        return True
    if longest > LONGEST_NAME:
        return False

    # Names are few, repeat often, and are spelled with many letters. Runs are the opposite.
    has_many_letters = not are_numbers and len(characters) > len(tokens)
    if len(characters) <= SMALL_ALPHABET:
        seldom_repeat = 2 * len(tokens) > count
        if seldom_repeat and shortest > 2:
            return False
    if has_many_letters or (are_numbers and _are_codes(tokens, characters)):
        return True
    return None


def _are_codes(numbers: set[str], digits: set[str]) -> bool:
    """Whether whole numbers look like numbered symbols, such as 1 to 12, and not like bits."""
    has_leading_zero = any(len(number) > 1 and number[0] == "0" for number in numbers)
    return len(digits) > 2 and max(map(len, numbers)) <= _LONGEST_CODE and not has_leading_zero


def refuse_open_quotes(rows: Iterable[str]) -> None:
    for row in dict.fromkeys(rows):
        if row.startswith('"') and row.count('"') == 1:
            raise InputError(
                f"the quotation mark in {quoted(row)} is not closed on its line; "
                "remove it, or the line break in that cell"
            )
