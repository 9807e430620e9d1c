"""Titles above data, which would otherwise pass for a few rare symbols."""

import re
from itertools import chain, islice

from catalog.formats.data.margins import Table, numbers_its_columns
from catalog.formats.data.tables import without_padding
from catalog.formats.data.trials import BLANK, NO_VALUE, plain_name
from catalog.formats.data.undivided import REPEATS

TITLE_LINES = 10
"""A title, and the blank lines below it, end within so many lines."""

_PROSE = re.compile(r"[^\W\d]{2,}[:,]? +\w")
_NAME = re.compile(r"[^\W\d]\w+")
_SAMPLED_SYMBOLS = 100_000


def from_first_filled(spaced: list[str]) -> list[str]:
    return spaced[next(i for i, line in enumerate(spaced) if line) :]


def without_title(spaced: list[str], column: str | None) -> tuple[list[str], list[str]]:
    """A title is words over a blank line or a heading, and then lines that have no spaces."""
    top = next((i for i, line in enumerate(spaced[:TITLE_LINES]) if not _PROSE.match(line)), 0)
    if not top:
        return [], spaced
    titles, line, rest = spaced[:top], spaced[top], spaced[top + 1 :]
    below = set(rest)
    if not any(rest[: TITLE_LINES - 1]) or any(" " in each for each in below):
        return [], spaced
    if line in BLANK:
        return titles, from_first_filled(rest)
    is_heading = _NAME.fullmatch(line.strip('"')) and line not in below and line not in NO_VALUE
    is_named = (column or "").casefold() in map(str.casefold, titles)
    if is_heading and not is_named and len(rest) > REPEATS * len(below):
        return titles, spaced[top:]
    return [], spaced


def title_rows(table: Table) -> int:
    """How many of the first rows are no trials, because they are mostly words that never recur."""
    top = 0
    while top < min(TITLE_LINES, len(table) - 1) and _is_title(table[top:]):
        top += 1
    return top


def _is_title(table: Table) -> bool:
    """Whether the first row is one. A row as wide as the next may head its columns."""
    row = without_padding(table[0])
    if len(row) == len(without_padding(table[1])) or numbers_its_columns(table):
        return False
    symbols = list(islice(chain.from_iterable(table[1:]), _SAMPLED_SYMBOLS))
    below = {plain_name(symbol).casefold() for symbol in set(symbols)}
    new = [word for word in map(plain_name, row) if word.casefold() not in below]
    has_name = any(_NAME.match(word) and word not in NO_VALUE for word in new)
    return has_name and 2 * len(new) > len(row) and len(symbols) > REPEATS * len(below)
