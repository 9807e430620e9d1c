"""Data in one column of a table, whose other columns may say where trials end."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from operator import itemgetter

import numpy as np

from catalog.errors import InputError, quoted
from catalog.formats.data.headings import IDENTIFIER, TIME
from catalog.formats.data.margins import (
    FEWEST_NUMBERED,
    SAMPLED_ROWS,
    Table,
    counts_up,
    has_numbers_for_headings,
    numbers_its_columns,
    starts_with_units,
)
from catalog.formats.data.packed import mark_in_cells, unpacked_cells
from catalog.formats.data.rows import arranged
from catalog.formats.data.trials import Readings, from_tokens, with_notes
from catalog.formats.options import DataOptions
from catalog.formats.shared.fields import TOTAL
from catalog.formats.shared.reading import DECIMAL, composed, listed, unused

PANDAS_HEADING = "0"
"""What pandas calls a column without a name. Columns are numbered from 1, so it is no number."""
ALL_COLUMNS = "all"
"""What `--column` takes, besides one column, where each is a trial."""
EITHER_WAY = "if each row is a trial, say --lines trials, and if each column is, --column all"

_TITLE_ROWS = 10
_LISTED_COLUMNS = 12


def without_padding(row: Sequence[str]) -> Sequence[str]:
    """Spreadsheets fill short rows with empty fields."""
    end = len(row)
    while end > 1 and not row[end - 1].strip():
        end -= 1
    return row[:end]


def _heads_row_numbers(table: Table) -> bool:
    """Whether a blank corner stands over numbered rows, as pandas and R write a table."""
    side = [row[0] for row in table[1:SAMPLED_ROWS]]
    return not table[0][0].strip() and len(side) > 1 and counts_up(side)


def with_corner(table: Table) -> Table:
    """R's `write.table` and printed tables have no heading over the numbers of their rows."""
    top, body = table[0], table[1:SAMPLED_ROWS]
    is_short = len(body) > len(top) + 1 and all(len(row) == len(top) + 1 for row in body)
    if is_short and len({row[0] for row in body if row[0].isdecimal()}) == len(body):
        return [["", *top], *table[1:]]
    return table


def heading_row(table: Table) -> int | None:
    """The first full row, below any title, if it holds names that its columns never repeat."""
    if _heads_row_numbers(table) or numbers_its_columns(table):
        return 0
    width = max(len(without_padding(row)) for row in table[-2:])
    top = next(i for i, row in enumerate(table) if len(without_padding(row)) >= width)
    names = [name.strip() for name in table[top] if name.strip()]
    if top > _TITLE_ROWS or len(set(names)) < len(names) or all(map(DECIMAL.fullmatch, names)):
        return None
    below = {field.strip() for row in table[top + 1 : top + SAMPLED_ROWS] for field in row}
    return top if below and below.isdisjoint(names) else None


def from_table(table: Table, layout: DataOptions) -> Readings:
    """The trials in one column of some rows, which may have a title, a heading and a total."""
    top = heading_row(table)
    if top is None and layout.column == PANDAS_HEADING and PANDAS_HEADING in table[0]:
        top = 0
    named = {layout.column, layout.time, *layout.trial, *layout.by}
    named = {name for name in named if name and not name.isdecimal()}
    if top is None:
        rows = enumerate(table[:_TITLE_ROWS])
        top = next((i for i, row in rows if named.intersection(map(str.strip, row))), None)
    if top is None and layout.column == ALL_COLUMNS and has_numbers_for_headings(table):
        top = 0
    headings = [""] * len(table[0]) if top is None else [name.strip() for name in table[top]]
    index = 0 if _reads_all(headings, layout) else _data_column(headings, layout)
    width = len(headings)
    body = table if top is None else table[top + 1 :]
    unread = list(table[: top or 0])
    if top is not None and width > 1 and starts_with_units(body):
        unread.append(body[0])
        body = body[1:]
    if index and len(body) > 1 and body[-1][0] != body[-2][0] and TOTAL.fullmatch(body[-1][0]):
        unread.append(body[-1])
        body = body[:-1]
    repeats = 0 if top is None or width == 1 else body.count(table[top])
    if top is not None and repeats:
        body = _without_headings(body, table[top], index)
    if min(map(len, body), default=width) < width:
        body = [[*row, *[""] * (width - len(row))] for row in body]
    columns = [list(map(itemgetter(i), body)) for i in range(width)]
    notes = unused("line", [" ".join(without_padding(row)) for row in unread])
    notes += ["the heading is repeated, as in files that were joined"] if repeats else []
    return with_notes(from_columns(headings, columns, layout), *notes)


def _without_headings(body: Table, heading: Sequence[str], data_column: int) -> Table:
    """Each repeated heading becomes a copy of the row above with no symbol, which ends a trial."""
    rows: list[Sequence[str]] = []
    for row in body:
        if row != heading:
            rows.append(row)
        elif rows:
            rows.append([*rows[-1][:data_column], "", *rows[-1][data_column + 1 :]])
    return rows


def from_columns(headings: list[str], columns: list[list[str]], layout: DataOptions) -> Readings:
    """The trials in one of these columns, as the others arrange its rows."""
    if _reads_all(headings, layout):
        return _from_all_columns(headings, columns, layout.are_numbers)
    index = _data_column(headings, layout)
    data = replace(from_tokens([columns[index]]), are_cells=True)
    if not len(data):
        return data
    names = [
        name if name and headings.count(name) == 1 else f"column {i + 1}"
        for i, name in enumerate(headings)
    ]

    def exact(column: str, option: str) -> str:
        number = column_number(column, headings, option)
        if number == index:
            raise InputError(f"{quoted(column)} holds the data, so {option} needs another column")
        return names[number]

    layout = layout._replace(
        trial=tuple(exact(column, "--trial") for column in layout.trial),
        by=tuple(exact(column, "--by") for column in layout.by),
        time=layout.time if layout.time in (None, "none") else exact(layout.time, "--time"),
    )
    others = {names[i]: cells for i, cells in enumerate(columns) if i != index}
    mark, lines = mark_in_cells(data, layout), layout.lines
    if mark is not None and lines != "joined":
        # Each row is a trial, so only the owners are left to find.
        layout = layout._replace(trial=(), lines="joined", time=layout.time or "none")
    order, starts, owners, notes = arranged(others, data.codes.astype(np.intp), layout)
    lengths = np.diff(starts, append=len(data)).tolist()
    data = replace(data, codes=data.codes[order], lengths=lengths, notes=(*notes,), owners=owners)
    return data if mark is None else unpacked_cells(data, mark, lines)


def _reads_all(headings: list[str], layout: DataOptions) -> bool:
    if layout.column != ALL_COLUMNS or ALL_COLUMNS in map(str.casefold, headings):
        return False
    if layout._replace(column=None).names_columns:
        raise InputError("with --column all each column is a trial, so no other can be named")
    return True


def _from_all_columns(headings: list[str], columns: list[list[str]], are_numbers: bool) -> Readings:
    """A trial in each column, but for those that number, time or label the rows."""
    trials, unread = [], []
    columns = [list(without_padding(cells)) for cells in columns]
    # Measurements have no values in common, so none of their columns stands out.
    foreign = [] if are_numbers else _foreign_columns(columns)
    for i, (name, cells) in enumerate(zip(headings, columns), 1):
        counts_rows = len(cells) >= FEWEST_NUMBERED and counts_up(cells)
        if counts_rows or i in foreign or TIME.fullmatch(name) or IDENTIFIER.fullmatch(name):
            unread.append(name or i)
        else:
            trials.append(cells)
    return with_notes(replace(from_tokens(trials), are_cells=True), *unused("column", unread))


def _foreign_columns(columns: list[list[str]]) -> list[int]:
    """The numbers, from 1, of the few columns most of whose cells no other column has."""
    holders = Counter(chain.from_iterable(map(set, columns)))
    foreign = [
        i
        for i, cells in enumerate(columns, 1)
        if 2 * sum(holders[cell] == 1 for cell in cells) > len(cells)
    ]
    # A few short trials may all have little in common.
    return foreign if 2 * len(foreign) < len(columns) else []


def _data_column(headings: list[str], layout: DataOptions) -> int:
    """The column that is named, or else the only one that the other options leave."""
    if layout.column is not None:
        return column_number(layout.column, headings, "--column")
    left = [i for i, name in enumerate(headings) if name]
    if len(left) > 1 and (layout.names_columns or layout.are_numbers):
        named = {"--trial": layout.trial, "--by": layout.by}
        named["--time"] = () if layout.time in (None, "none") else (layout.time,)
        taken = {column_number(name, headings, key) for key in named for name in named[key]}
        left = [i for i in left if i not in taken and not IDENTIFIER.fullmatch(headings[i])]
        left = [i for i in left if layout.bin or not TIME.fullmatch(headings[i])]
    if len(left) != 1 and len(headings) > 1:
        raise InputError(
            f"it looks like a table; choose with --column among {_choices(headings)}; {EITHER_WAY}"
        )
    return left[0] if left else 0


def column_number(column: str, headings: list[str], option: str) -> int:
    """The place of the column that an option names, by heading or by number from 1."""
    for spelling in (composed, lambda name: composed(name).casefold()):
        found = [i for i, name in enumerate(headings) if spelling(name) == spelling(column)]
        if len(found) > 1:
            raise InputError(f"several columns are named {quoted(column)}; give {option} a number")
        if found:
            return found[0]
    # Messages call a column without a heading `column 1`.
    number = column.removeprefix("column ")
    if number.isdecimal() and len(number) < 10 and 1 <= int(number) <= len(headings):
        return int(number) - 1
    raise InputError(f"it has no column {quoted(column)}; {option} takes {_choices(headings)}")


def _choices(headings: list[str]) -> str:
    return listed(filter(None, headings), _LISTED_COLUMNS) or f"1 to {len(headings)}"
