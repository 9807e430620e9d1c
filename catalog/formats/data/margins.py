"""The margins of a table, which would pass for symbols: numbers and names of rows, and units."""

from collections.abc import Sequence
from itertools import chain, islice
from string import digits

import numpy as np

from catalog.errors import InputError, quoted
from catalog.formats.data.trials import NO_VALUE
from catalog.formats.data.undivided import REPEATS
from catalog.formats.options import DataOptions
from catalog.formats.shared.reading import DECIMAL

Table = Sequence[Sequence[str]]

SAMPLED_ROWS = 1_000
FEWEST_NUMBERED = 5
"""A shorter row that counts, such as `0 1 2`, may well be a trial."""
_SAMPLED_SYMBOLS = 100_000


def counts_up(cells: Sequence[str]) -> bool:
    """Whether cells count up from 0 or 1, perhaps after one prefix as in `V1`, `V2`."""
    prefix = cells[0].strip()[:-1]
    return any(
        all(cell.strip() == f"{prefix}{i}" for i, cell in enumerate(cells, first))
        for first in (0, 1)
    )


def numbers_its_columns(table: Table) -> bool:
    """Whether the first row counts, perhaps after a corner, to a number that is no symbol below."""
    top = table[0]
    if len(table) < 2 or len(top) < FEWEST_NUMBERED or not (counts_up(top) or counts_up(top[1:])):
        return False
    return not any(top[-1] in row[1:] for row in table[1:SAMPLED_ROWS])


def has_numbers_for_headings(table: Table) -> bool:
    """Whether the first row holds different whole numbers, the last of which never comes again."""
    top = [cell.strip() for cell in table[0]]
    are_numbers = all(map(str.isdecimal, top)) and len(set(top)) == len(top)
    return are_numbers and not any(top[-1] in row for row in table[1:SAMPLED_ROWS])


def without_numbering(table: Table, layout: DataOptions) -> tuple[Table, list[str]]:
    """The rows without a heading that numbers the columns, or their own names; and the notes."""
    notes, has_names = [], False
    if numbers_its_columns(table):
        notes.append("took the first row for a heading")
        has_names, table = not counts_up(table[0]), table[1:]
    if not (has_names or _starts_with_names(table, layout)):
        return table, notes
    notes.append("took the first column for the trials' names")
    return [row[1:] or [""] for row in table], notes


def _starts_with_names(table: Table, layout: DataOptions) -> bool:
    """Whether each row starts with a field of its own, unlike the symbols that follow."""
    firsts = [row[0].strip() for row in table[:SAMPLED_ROWS]]
    if len(firsts) < 2 or len(set(firsts)) < len(firsts):
        return False
    are_whole = all(first.isdecimal() and len(first) < 10 for first in firsts)
    are_counted = are_whole and bool((np.diff(list(map(int, firsts))) == 1).all())
    if layout.are_numbers:
        # Measurements never recur either, so only a count stands out among them.
        return are_counted and len(firsts) >= FEWEST_NUMBERED and len(table[0]) > 1
    rest = list(islice(chain.from_iterable(row[1:] for row in table), _SAMPLED_SYMBOLS))
    symbols = {symbol.strip() for symbol in set(rest)}
    new = set(firsts) - symbols - NO_VALUE
    stand_out = 2 * len(new) > len(firsts) or (are_counted and len(new) > 1)
    if not (stand_out and len(rest) > REPEATS * len(symbols)):
        return False
    stems = {first.rstrip(digits) for first in firsts}
    if are_counted or (len(stems) == 1 and not are_whole) or len(firsts) >= FEWEST_NUMBERED:
        return True
    # A few trials may well each begin with a symbol of their own.
    if layout.lines is None:
        raise InputError(
            f"{quoted(firsts[0])} could name its row or be its first symbol; "
            "remove the names, or say --lines trials to keep them as symbols"
        )
    return False


def starts_with_units(body: Table) -> bool:
    """Whether the first row has text over a column of numbers, and nothing that its column has."""
    below = body[1:SAMPLED_ROWS]
    if len(below) < FEWEST_NUMBERED:
        return False
    heads_numbers = False
    for i, cell in enumerate(map(str.strip, body[0])):
        if cell not in NO_VALUE:
            column = {row[i].strip() for row in below if i < len(row)} - NO_VALUE
            if cell in column or DECIMAL.match(cell):
                return False
            heads_numbers |= bool(column) and all(map(DECIMAL.match, column))
    return heads_numbers
