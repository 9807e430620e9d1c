"""Data as text: a trial on each line, a symbol on each line, or a table.

`from_text` tidies the lines, sets a title aside, and finds what separates the symbols; see `marks`.
Lines with no separator go to `_from_undivided`. The others make a table, of which one column or
every row is read. Last, it looks over the result for text that was no data.

`spaced` lines have an empty string for each blank line, which in one column is a missing value.
`rows` are the same without those. `layout`, and its `lines`, are the user's options.
"""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from catalog.errors import InputError, quoted
from catalog.formats.data.commas import refuse_decimal_commas, ungrouped_lines
from catalog.formats.data.margins import Table, without_numbering
from catalog.formats.data.marks import (
    FEWEST_PARTS,
    are_labels,
    may_be_codes,
    punctuation_in,
    separator_in,
)
from catalog.formats.data.packed import mark_in_cells, unpacked_cells
from catalog.formats.data.prints import unprinted
from catalog.formats.data.tables import (
    EITHER_WAY,
    PANDAS_HEADING,
    from_table,
    heading_row,
    with_corner,
    without_padding,
)
from catalog.formats.data.titles import (
    TITLE_LINES,
    from_first_filled,
    title_rows,
    without_title,
)
from catalog.formats.data.trials import (
    NO_VALUE,
    Readings,
    from_characters,
    from_tokens,
    plain_name,
    with_notes,
)
from catalog.formats.data.undivided import (
    LONGEST_NAME,
    are_names,
    refuse_open_quotes,
    undivided_lines,
)
from catalog.formats.options import DataOptions
from catalog.formats.shared.reading import DECIMAL, refuse_if_cut_short, unused

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "line": "\n", "none": ""}

_SAMPLED_LABELS = 10_000
"""So many lines show whether they are labels, of which a rare one may have a space."""
_WIDEST_TABLE = 12
"""Rows of more fields than this are trials, however many there are."""
_WIDEST_PAGE = 132
"""No program wraps its lines at a greater width."""
_SYMBOLS_PER_STRAY = 10
"""Words are stray if each occurs once, and the data are more than so many times as long."""
_SHORTEST_GROUP = 4
"""Between spaces, so many characters may be a group of symbols, as in `ACGT TTGA`."""
_PADDING = ",;\t "
"""A line of only these is blank."""
_COMMENT = re.compile(r"^(?:# |#[A-Za-z][a-z]{2}|```|sep=).*\n?", re.MULTILINE)
_ZERO_AS_SYMBOL = (
    "took the first line, '0', for a symbol; "
    "if it is the heading that pandas gives a column without a name, say --column '0'"
)


def from_text(text: str, layout: DataOptions) -> Readings:
    """The trials in a text."""
    every_line = _tidy_lines(text)
    titles, spaced = without_title(_trimmed(every_line), layout.column)
    if layout.are_numbers and layout.separator is None:
        spaced = ungrouped_lines(spaced, layout)
    data = with_notes(_from_spaced(spaced, layout), *unused("line", titles))
    if layout.bin and ":" in layout.bin and not data.are_cells:
        data = _with_empty_trials(data, every_line)
    if layout.separator is not None or layout.are_numbers:
        return data
    if len(spaced) == 1 and layout.lines is None:
        _refuse_lone_heading(spaced[0], data)
    _refuse_stray_text(data)
    if layout.column is None and _may_have_read_heading(spaced, data):
        return with_notes(data, _ZERO_AS_SYMBOL)
    return data


def from_cells(table: Table, layout: DataOptions) -> Readings:
    """The trials in a sheet."""
    rows = ["\t".join(without_padding(row)) for row in table]
    separator = None
    if layout.names_columns:
        separator = "none" if layout.separator == "none" else "tab"
    return from_text("\n".join(rows), layout._replace(separator=separator))


def _tidy_lines(text: str) -> list[str]:
    """The spaced lines, without comments."""
    if "\r" in text:
        text = re.sub(r"\r+\n|\r", "\n", text)
    if any(mark in text for mark in "#`="):
        text = _COMMENT.sub("", text)
    refuse_if_cut_short(text)
    core = text.strip("\n\x1a ")
    before, _, after = text.partition(core) if core else ("", "", "")
    text = "\n" * before.count("\n") + unprinted(core) + "\n" * after.count("\n")
    spaced = text.splitlines()
    if any(mark in text for mark in _PADDING):
        spaced = [line.strip(" ") if line.strip(_PADDING) else "" for line in spaced]
    return spaced


def _trimmed(spaced: list[str]) -> list[str]:
    """The lines from the first to the last that holds data."""
    if not any(spaced):
        raise InputError("it holds no symbols")
    blanks = next(i for i, line in enumerate(reversed(spaced)) if line)
    return from_first_filled(spaced[:-blanks] if blanks else spaced)


def _with_empty_trials(events: Readings, spaced: list[str]) -> Readings:
    """Where each line has a trial's events, a blank line is a trial without any."""
    filled = [i for i, line in enumerate(spaced) if line]
    headings = len(filled) - len(events.lengths)
    places = filled[headings:]
    # Blank lines only at the ends, or between all the lines, are mere spacing.
    steps = set(np.diff(places).tolist())
    if steps <= {1} or (steps == {2} and len(places) > 2):
        return events
    lengths = np.zeros(len(spaced), dtype=int)
    lengths[places] = events.lengths
    lengths = lengths[places[0] if headings else 0 :]
    note = f"took each blank line for a trial without events: {len(lengths) - len(places):,}"
    return with_notes(replace(events, lengths=lengths.tolist()), note)


def _from_spaced(spaced: list[str], layout: DataOptions) -> Readings:
    separator, lines = layout.separator, layout.lines
    rows = list(filter(None, spaced))
    # In a table, `none` speaks of the symbols within a cell.
    if separator is None or (separator == "none" and layout.names_columns):
        mark = separator_in(rows)
    else:
        mark = SEPARATORS[separator]
    if separator is None and mark in (None, " ") and not layout.are_numbers:
        punctuation = punctuation_in(rows, 2 if lines == "trials" else FEWEST_PARTS)
        # Under a single heading, it stands within the cells of one column.
        if punctuation and (punctuation in rows[0] or not layout.names_columns):
            if lines is None and not layout.names_columns and may_be_codes(rows, punctuation):
                raise _one_or_several(max(rows[1:], key=len), "--lines trials")
            tabbed = [line.strip('"').replace(punctuation, "\t") for line in spaced]
            option = "--separator space" if mark else "--separator none"
            note = f"took {quoted(punctuation.strip())} for a separator; {option} makes it a symbol"
            return with_notes(_from_spaced(tabbed, layout), note)
    if not layout.names_columns:
        if mark is None and not layout.are_numbers:
            return _from_undivided(spaced, rows, lines)
        if mark == SEPARATORS["line"]:
            return _from_symbol_lines(spaced, rows)
        if mark == SEPARATORS["none"]:
            return _from_runs(rows, lines)

    table = with_corner(_split(rows, mark or "\n"))
    if separator in (None, "none") and _are_lines_cells(table, mark, layout):
        table = _split(rows, "\n")
    is_one_column = len(table) > 1 and all(len(without_padding(row)) == 1 for row in table)
    if is_one_column and lines != "trials":
        return _from_one_column(spaced, table, layout)
    if layout.names_columns:
        skipped = ["skipped empty rows, which end no trial"] if "" in spaced[TITLE_LINES:] else []
        return with_notes(from_table(table, layout), *skipped)
    if separator is None and lines is None:
        refuse_decimal_commas(rows)
        if len(table) > 1 and heading_row(table) is not None:
            return from_table(table, layout)
    top = title_rows(table) if separator is None else 0
    return with_notes(_from_fields(table[top:], mark, layout), *unused("line", rows[:top]))


def _are_lines_cells(table: Table, mark: str | None, layout: DataOptions) -> bool:
    """Whether the marks lie within the cells of one column, as in `wheel running` or `0,25`."""
    sample = list(map(without_padding, table[:_SAMPLED_LABELS]))
    may_be_within = mark == " " or (mark == "," and layout.are_numbers)
    if not may_be_within or layout.lines == "trials" or all(len(row) == 1 for row in sample[1:]):
        return False
    if layout.names_columns and layout.column != "1":
        return " ".join(sample[0]).casefold() == (layout.column or "").casefold()
    # Rows of one width may be a table, and are asked about as such.
    if len(set(map(len, sample))) == 1 or not are_labels(sample[1:]):
        return False
    # Labels may share a word, but short trials do so as well.
    words = list(chain(*set(map(tuple, sample[1:]))))
    if len(set(words)) < len(words):
        longest = max(sample, key=len)
        raise _one_or_several(" ".join(longest), "--separator space")
    return True


def _one_or_several(line: str, option: str) -> InputError:
    return InputError(
        f"a line such as {quoted(line)} could be one symbol or a trial of several; "
        f"say which with --separator line or {option}"
    )


def _split(rows: list[str], mark: str) -> list[list[str]]:
    if mark == "\n":
        refuse_open_quotes(rows)
        return [[row] for row in rows]
    if not any('"' in row for row in rows):
        return [row.split(None if mark == " " else mark) for row in rows]
    try:
        # With its line break, a quoted cell of two lines cannot pass for a symbol.
        table = list(
            csv.reader([row + "\n" for row in rows], delimiter=mark, skipinitialspace=True)
        )
    except csv.Error as error:
        raise InputError(f"its quotation marks do not pair up: {error}") from None
    if table[-1][-1].endswith("\n"):
        raise InputError(f"the quotation mark before {quoted(table[-1][-1])} is never closed")
    return table


def _from_undivided(spaced: list[str], rows: list[str], lines: str | None) -> Readings:
    headings, rows, are_symbols = undivided_lines(rows, lines)
    if are_symbols:
        data = _from_symbol_lines(_below(headings, spaced), rows)
    else:
        data = _from_runs(rows, lines)
    return with_notes(data, *map(_heading_note, headings))


def _below(headings: list[str], spaced: list[str]) -> list[str]:
    """The lines after the headings, and after the blank lines that follow those."""
    for _ in headings:
        spaced = from_first_filled(from_first_filled(spaced)[1:])
    return spaced


def _heading_note(heading: str) -> str:
    return f"took {quoted(heading)} for a heading"


def _from_symbol_lines(spaced: list[str], rows: list[str]) -> Readings:
    """A symbol on each line. A blank line after every one is only double spacing."""
    is_double_spaced = len(spaced) >= 2 * len(rows) - 1 and not any(spaced[-2::-2])
    if is_double_spaced and len(rows) > 2:
        data = with_notes(from_tokens([rows]), "skipped the blank line after each symbol")
    else:
        data = from_tokens([spaced])
    return replace(data, are_cells=True)


def _from_runs(rows: list[str], lines: str | None) -> Readings:
    """A trial on each line, in which each character is a symbol."""
    trials = ["".join(row.split()) for row in rows]
    return from_characters(["".join(trials)] if _are_joined(trials, lines) else trials)


def _from_fields(table: Table, mark: str | None, layout: DataOptions) -> Readings:
    """A trial in each row, in which each field is a symbol. Or else each field is a trial."""
    is_guess = layout.separator is None and layout.lines is None
    if is_guess and len(table) > 1 and len(set(map(len, table))) == 1:
        refuse_if_tall(len(table), len(table[0]), may_be_labels=mark == " ")
    table, notes = without_numbering(table, layout)
    if is_guess and mark == " " and not layout.are_numbers:
        _refuse_groups(table)
    if not all(row[-1] for row in table):
        table = list(map(without_padding, table))
    trials = [list(chain(*table))] if _are_joined(table, layout.lines) else table
    data = with_notes(from_tokens(trials), *notes)
    inner = None if layout.separator else mark_in_cells(data, layout)
    return data if inner is None else unpacked_cells(data, inner, layout.lines)


def _from_one_column(spaced: list[str], table: Table, layout: DataOptions) -> Readings:
    """A table of one column, perhaps with a separator after each cell."""
    has_cell_of_two_lines = len(table) != len(spaced) - spaced.count("")
    if has_cell_of_two_lines:
        return from_table(table, layout._replace(column=layout.column or "1"))
    fields = (row[0] for row in table)
    cells = [next(fields) if line else "" for line in spaced]
    if layout.names_columns:
        return from_table([[cell] for cell in cells], layout)
    # Each cell is one symbol in any case, so only the headings are asked for.
    headings, rows, _ = undivided_lines(list(filter(None, cells)), "joined")
    data = _from_symbol_lines(_below(headings, cells), rows)
    return with_notes(data, *map(_heading_note, headings))


def _are_joined(trials: Sequence[Sequence[str]], lines: str | None) -> bool:
    """Whether the lines are one wrapped trial. If they look so, the user must say."""
    width, last = len(trials[0]), len(trials[-1])
    ends_short = len(trials) > 3 and last < width <= _WIDEST_PAGE
    if not lines and ends_short and all(len(trial) == width for trial in trials[:-1]):
        raise InputError(
            f"every line but the last has {width} symbols, as if one sequence were wrapped; "
            "say which it is with --lines joined or --lines trials"
        )
    return lines == "joined"


def _refuse_groups(table: Table) -> None:
    """Between spaces may stand groups of symbols, as well as symbols."""
    tokens = set(chain(*table))
    may_be_groups = max(map(len, tokens)) >= _SHORTEST_GROUP
    if may_be_groups and not are_names(tokens, sum(map(len, table))):
        raise InputError(
            f"{quoted(table[0][0])} could be one symbol or a group of several; "
            "say which with --separator space or --separator none"
        )


def refuse_if_tall(rows: int, columns: int, may_be_labels: bool = False) -> None:
    if rows > columns and columns <= _WIDEST_TABLE:
        labels = "; --separator line makes each line one symbol" if may_be_labels else ""
        raise InputError(
            f"its {rows:,} rows of {columns} could be a table or short trials; "
            f"choose a column with --column NUMBER; {EITHER_WAY}{labels}"
        )


def _refuse_lone_heading(row: str, data: Readings) -> None:
    """A heading over no data would pass for a few symbols that hardly repeat."""
    distinct = len({plain_name(str(token)) for token in data.tokens})
    if separator_in([row]):
        hardly_repeat = 1 < distinct == len(data)
    else:
        hardly_repeat = distinct > 2 and len(data) < 2 * distinct and len(data) <= LONGEST_NAME
    if hardly_repeat and row.lstrip('"')[:1].isalpha():
        raise InputError(
            f"its only line, {quoted(row)}, looks like a heading with no data under it; "
            "if it is the data, say so with --lines trials"
        )


def _refuse_stray_text(data: Readings) -> None:
    """A title or a remark among numbers would pass for a rare symbol."""
    tokens = enumerate(map(str, data.tokens))
    names = {i: plain_name(token) for i, token in tokens if not DECIMAL.fullmatch(token)}
    text = [i for i, name in names.items() if not DECIMAL.fullmatch(name)]
    words = [i for i in text if names[i] not in NO_VALUE]
    if not words or len(text) == len(data.tokens):
        return
    places = np.flatnonzero(np.isin(data.codes, words))
    each_occurs_once = len(places) == len(words)
    if each_occurs_once and _SYMBOLS_PER_STRAY * len(places) < len(data):
        word = names[int(data.codes[places[0]])]
        raise InputError(
            f"symbol {places[0] + 1:,}, {quoted(word)}, is stray text among numbers; "
            "remove it, or keep it as a symbol by giving --separator"
        )


def _may_have_read_heading(spaced: list[str], data: Readings) -> bool:
    """Over data that hold the symbol 0, nothing tells pandas' heading from a first symbol."""
    is_zero = len(spaced) > 1 and spaced[0] == PANDAS_HEADING
    return is_zero and _heading_note(PANDAS_HEADING) not in data.notes
