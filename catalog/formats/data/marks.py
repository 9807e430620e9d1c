"""What stands between the symbols on a line: a usual separator, other punctuation, or nothing.

Punctuation may also be a symbol, as a gap in aligned DNA is, and a space may be part of a label.
So a mark parts symbols only if the pieces between look like symbols.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain

from catalog.formats.data.trials import characters_of
from catalog.formats.data.undivided import REPEATS, SMALL_ALPHABET, are_names

SAMPLED_LINES = 100
"""So many lines show what separates the symbols."""
FEWEST_PARTS = 4
"""Fewer parts may make one symbol, as in `no-go`, `0/1` or a date."""

_MOST_PARTS = 6
"""More parts make no one symbol."""
_SAMPLED_WIDTH, _SAMPLED_CODES = 2_000, 1_000
_BETWEEN_NAMES = re.compile(r"(?<=\w)(?: +[^\w\s]+ +|[^\w\s]+?)(?=\w|[+-]\d)")
_AFTER_FIRST = re.compile(r"^(?: +[^\w\s]+ +|[-=]*>|[^\w\s](?! ))")
"""Where symbols are no letters, as in `+|-|-`, the mark is what follows the first."""
_NAME = re.compile(r"[+-]?\w(?:[\w ./'-]*\w)?")
_WORD = re.compile(r"[^\W\d]{2}")


def separator_in(rows: list[str]) -> str | None:
    """The mark that most of the last rows hold, or else a space, or None."""
    # Spaces in the first line alone are those of a heading, and a comma there is that of a title.
    below_first = rows[1 : 1 + SAMPLED_LINES] or rows
    is_spaced = any(" " in row.strip() for row in below_first)
    last = (rows[1:] if is_spaced and len(rows) > 1 else rows)[-SAMPLED_LINES:]
    sample = "\n".join(row.strip() for row in last)
    marks = [mark for mark in "\t;," if mark in sample]
    if marks:
        return max(marks, key=lambda mark: sum(mark in row for row in last))
    return " " if is_spaced else None


def punctuation_in(rows: list[str], fewest: int = FEWEST_PARTS) -> str | None:
    """The one run of punctuation that stands between all the symbols, if there is one.

    >>> [punctuation_in([row]) for row in ("0|1|1|0", "up -> up -> down -> up", "AC-GGT-A-TTCA")]
    ['|', ' -> ', None]
    """
    # The first row may be a title.
    sample = [row.strip('"')[:_SAMPLED_WIDTH] for row in rows[1:][-SAMPLED_LINES:] or rows]
    longest = max(sample, key=len)
    runs: list[str] = [run for run, _ in Counter(_BETWEEN_NAMES.findall(longest)).most_common(2)]
    runs += _AFTER_FIRST.findall("".join(characters_of(longest)[1:]))
    # With its spaces, a mark leaves labels such as `no-go` whole.
    spaced = [run for run in runs if run != run.strip()]
    for mark in (*spaced, *map(str.strip, runs)):
        table = [_pieces(row, mark) for row in sample]
        is_spaced = any(mark in run for run in spaced)
        if max(map(len, table)) >= fewest and _are_symbols(table, is_spaced):
            return mark
    return None


def _pieces(row: str, mark: str) -> list[str]:
    """What stands between the marks, without a last piece that is blank or may be cut off."""
    pieces = [piece.strip() for piece in row.split(mark)]
    is_whole = pieces[-1] and len(row) < _SAMPLED_WIDTH
    return pieces[:-1] if pieces[1:] and not is_whole else pieces


def _are_symbols(table: list[list[str]], is_spaced: bool) -> bool:
    """Whether these pieces are symbols, and not the stretches between one symbol's occurrences."""
    names, count = set(chain(*table)), sum(map(len, table))
    if len(names) < 2 or are_labels(table):
        return False
    if all(len(characters_of(name)) == 1 for name in names):
        return True
    if not all(map(_NAME.fullmatch, names)) or len(names) == count:
        return False
    if any(" " in name for name in names):
        # Parted at its hyphens, `no-go up no-go up` begins with a piece that never returns.
        returns = is_spaced or any(row[0] in row[1:] for row in table)
        words = [name.split() for name in names]
        return returns and may_be_labels(words) and has_own_words(words)
    is_vocabulary = len(set("".join(names))) > SMALL_ALPHABET and count >= REPEATS * len(names)
    return is_vocabulary or (2 * len(names) <= count + 1 and bool(are_names(names, count)))


def are_labels(table: Sequence[Sequence[str]]) -> bool:
    """Whether rows come again and again, and could each be one label."""
    return _recur(table) and may_be_labels(set(map(tuple, table)))


def may_be_codes(rows: list[str], mark: str) -> bool:
    """Whether the rows are short and come again and again, as `4-2-3-1` or `C-E-G` may."""
    table = [row.split(mark) for row in rows[-_SAMPLED_CODES:]]
    return _recur(table) and max(map(len, table)) <= _MOST_PARTS


def _recur(table: Sequence[Sequence[str]]) -> bool:
    return 2 * len(set(map(tuple, table))) <= len(table)


def may_be_labels(rows: Collection[Sequence[str]]) -> bool:
    """A label, such as `wheel running`, has a word in it. Unlike a trial, it repeats none."""
    several = [row for row in rows if len(row) > 1]
    return all(len(set(row)) == len(row) and any(map(_WORD.search, row)) for row in several)


def has_own_words(rows: Collection[Sequence[str]]) -> bool:
    """Labels bring their own words, while trials combine a few in many ways."""
    return len(set(chain(*rows))) > len(set(map(tuple, rows)))
