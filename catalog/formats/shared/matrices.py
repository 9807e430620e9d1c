"""From a transition matrix, perhaps with an emission matrix, to a machine.

Every source of matrices ends here: text, spreadsheets, JSON, arrays and DataFrames.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat
from math import isnan
from typing import NamedTuple

from catalog.errors import InputError, quoted
from catalog.formats.guard import unguarded
from catalog.formats.options import ReadOptions
from catalog.formats.shared.emitting import Move, float_product, markov_chain, state_emitting
from catalog.formats.shared.numerals import approximate, whole_label
from catalog.formats.shared.reading import listed, noted, saved_symbol, symbol_in
from catalog.theory.algebra.numbers import LOGARITHMS, MAX_ROUNDING, read_ratios
from catalog.theory.unrounded import Distributions, FloatEdges
from catalog.theory.validation import Draft
from catalog.theory.written import Deferred

AXES = ("symbol", "from", "to")
NOT_TRANSPOSED = "did not transpose it, since only its rows sum to 1"

_AXIS_NAMES = {"source": "from", "target": "to", "emission": "symbol"}
# What R, pandas and MATLAB call the rows and columns that nobody named.
_NUMBERED = re.compile(r"(?:[VX]|Var|Unnamed: |\[,?)?(\d{1,9})(?:,?\])?")
_DIRECTIONS = {
    "from": re.compile(r"(?i)(?:from|current)[\s_.:]++(.+)|\[?+(.*\S) ?(?:→|->)\]?"),
    "to": re.compile(r"(?i)(?:to|next)[\s_.:]++(.+)|\[?+(?:→|->)\s*+(.+?)\]?"),
}
"""`from dry` and `to dry`, or `[dry ->]` and `[-> dry]` as in TraMineR."""
_NO_NUMBER = re.compile(r"(?i)nan|na|<na>|float32\(nan\)")
_FLOAT_ERROR = 1e-9
"""A sum this close to 1 needs no exact look."""


class Entries(NamedTuple):
    """The nonzero entries of one row."""

    places: Sequence[int]
    texts: Sequence[str]


class WrittenMatrix(NamedTuple):
    """A matrix as it was written, with the labels that it had, if any."""

    entries: Sequence[Entries]
    width: int
    rows: Sequence[str] | None = None
    columns: Sequence[str] | None = None
    lines: Sequence[int] | None = None
    """The line of each row, for messages."""
    by_columns: bool = False
    """Whether its captions say that columns are the states left."""
    table: Distributions | None = None
    """Its floats, if it is an array whose rows plainly sum to 1. `entries` are then deferred."""

    def transposed(self) -> "WrittenMatrix":
        places: list[list[int]] = [[] for _ in range(self.width)]
        texts: list[list[str]] = [[] for _ in range(self.width)]
        for i, row in enumerate(self.entries):
            for j, text in zip(*row):
                places[j].append(i)
                texts[j].append(text)
        return WrittenMatrix(
            list(map(Entries, places, texts)), len(self.entries), self.columns, self.rows
        )

    def sums(self) -> list[float]:
        """Of the rows that have entries, roughly."""
        return [_sum(row.texts) for row in self.entries if row.texts]

    def is_stochastic(self) -> bool:
        """Whether each row that has entries sums to 1, as far as its digits can."""
        if self.table:
            return True
        misses = [abs(total - 1) for total in self.sums()]
        if any(map(isnan, misses)):
            return False
        miss = max(misses, default=1.0)
        if miss <= _FLOAT_ERROR or not miss <= 2 * MAX_ROUNDING:
            return miss <= _FLOAT_ERROR
        try:
            for row in self.entries:
                if row.texts:
                    read_ratios(tuple(row.texts), False, True)
        except InputError:
            return False
        return True


def _sum(texts: Sequence[str]) -> float:
    try:
        return sum(map(float, texts))
    except ValueError:
        return sum(map(approximate, texts))


def stated_axes(options: ReadOptions, dimensions: int) -> list[str] | None:
    """The order that the user gave for the axes of a matrix or a tensor, if any."""
    usual = list(AXES[-dimensions:])
    if options.transpose and options.axes:
        raise InputError("--transpose and --axes both give the order of the axes; leave one out")
    if options.transpose:
        return [*usual[:-2], "to", "from"]
    if not options.axes:
        return None
    stated = [_AXIS_NAMES.get(name, name) for name in re.findall(r"\w+", options.axes.lower())]
    if sorted(stated) != sorted(usual):
        raise InputError(f"--axes must put {','.join(usual)} in some order for this array")
    return stated


def chain_of(
    matrix: WrittenMatrix,
    options: ReadOptions,
    symbols: Sequence[str] | None = None,
    first: int = 0,
) -> tuple[Draft, list[str]]:
    """A Markov chain and its states, which are numbered from `first` if they have no names."""
    transitions = _transitions(matrix, options, first)
    states = transitions.states
    if symbols is not None and len(set(symbols)) != len(states):
        raise InputError(f"the matrix has {len(states):,} states, so it needs as many symbols")
    shown = dict(zip(states, symbols or map(symbol_in, transitions.labels)))
    _refuse_repeats(list(shown.values()))
    draft = markov_chain(transitions.moves, shown, transitions.table)
    draft = draft._replace(edge_lines=transitions.lines)
    if not (matrix.rows or matrix.columns or symbols):
        draft = noted(draft, f"numbered the states from {first}")
    return noted(draft, *transitions.notes), states


def hmm_of(
    matrix: WrittenMatrix,
    emissions: WrittenMatrix,
    options: ReadOptions,
    symbols: Sequence[str] | None = None,
    first: int = 0,
) -> tuple[Draft, list[str]]:
    """A state-emitting HMM and its states."""
    notes = []
    size = len(matrix.entries)
    flipped = stated_axes(options, 2) == ["to", "from"]
    if emissions.width == size and (flipped or not _suits(emissions, size)):
        other = emissions.transposed()
        if _suits(other, size) or len(emissions.entries) != size:
            emissions = other
            notes.append("read the emission matrix with a column for each state")
    if len(emissions.entries) != size:
        raise InputError(
            f"the transitions have the shape {size, matrix.width} and the emissions "
            f"{len(emissions.entries), emissions.width}; "
            "they must be (states, states) and (states, symbols)"
        )
    if matrix.rows is None and matrix.columns is None:
        matrix = matrix._replace(rows=emissions.rows)
    transitions = _transitions(matrix, options, first)
    states = transitions.states
    order: Sequence[int] = range(size)
    if emissions.rows is not None:
        _, order = _matched(transitions.labels, emissions.rows, "the emissions' rows")
    if emissions.columns is not None:
        headings = plain_numbers(emissions.columns) or emissions.columns
        symbols = list(map(symbol_in, headings))
    elif symbols is None:
        symbols = _numbers(emissions.width, first)
        if first:
            notes.append(f"numbered the symbols from {first}")
    if len(symbols) != emissions.width:
        raise InputError(f"there are {emissions.width:,} symbols, so they need as many names")
    _refuse_repeats(symbols)

    def multiplied_out() -> Draft:
        emitted = {
            states[i]: {symbols[x]: text for x, text in zip(*row)}
            for i, row in zip(order, emissions.entries)
        }
        return state_emitting(transitions.moves, emitted, options)

    in_order = list(order) == list(range(size))
    table = float_product(transitions.table, emissions.table) if in_order else None
    if table:
        edges = FloatEdges(table, states, symbols, lambda: multiplied_out().edges)
        draft = Draft(edges, noise=table.noise)
    else:
        draft = multiplied_out()
    return noted(draft, *transitions.notes, *notes), states


def _suits(emissions: WrittenMatrix, states: int) -> bool:
    return len(emissions.entries) == states and emissions.is_stochastic()


class _Transitions(NamedTuple):
    moves: Sequence[Move]
    labels: Sequence[str]
    """The cells that name the states."""
    states: list[str]
    lines: list[int] | None
    notes: list[str]
    table: Distributions | None = None


def _transitions(matrix: WrittenMatrix, options: ReadOptions, first: int) -> _Transitions:
    notes: list[str] = []
    matrix = _by_rows(_without_directions(matrix), options, notes)
    labels, column_states = _labels(matrix, first, notes)
    states = list(map(unguarded, labels))
    _refuse_repeats(states)
    targets = [states[i] for i in column_states]
    write = partial(_moves, matrix.entries, states, targets)
    if matrix.table and targets == states:
        count = int((matrix.table.floats > 0).sum())
        return _Transitions(Deferred(count, write), labels, states, None, notes, matrix.table)
    moves = write()
    if not moves:
        raise InputError("every entry of the matrix is 0")
    never_left = [state for state, row in zip(states, matrix.entries) if not row.texts]
    if never_left:
        notes.append(f"left out {listed(never_left)}, whose entries are all 0")
    lines: list[int] = []
    for line, row in zip(matrix.lines or (), matrix.entries):
        lines += [line] * len(row.texts)
    return _Transitions(moves, labels, states, lines or None, notes)


def _moves(entries: Sequence[Entries], sources: list[str], targets: list[str]) -> list[Move]:
    moves: list[Move] = []
    for source, row in zip(sources, entries):
        moves += zip(repeat(source), map(targets.__getitem__, row.places), row.texts)
    return moves


def _by_rows(matrix: WrittenMatrix, options: ReadOptions, notes: list[str]) -> WrittenMatrix:
    """With a row for each state that is left. A transpose is offered, and never assumed."""
    stated = stated_axes(options, 2)
    if stated:
        other = matrix.transposed() if stated[0] == "to" else matrix
        # One command may read several files, of which only some need the transpose.
        if options.transpose and matrix.is_stochastic() and not other.is_stochastic():
            notes.append(NOT_TRANSPOSED)
            return matrix
        return other
    if matrix.by_columns:
        notes.append("read each column as the state that is left, as the labels say")
        return matrix.transposed()
    if matrix.is_stochastic():
        return matrix
    _refuse_missing_entries(matrix)
    if not options.generalized:
        _refuse_logarithms(matrix)
    other = matrix.transposed()
    if other.is_stochastic():
        raise InputError(
            "the matrix's columns sum to 1 and its rows do not; "
            "if each column is the state that is left, read it with --transpose"
        )
    if _all_near(other.sums(), 100) and not _all_near(matrix.sums(), 100):
        raise InputError(
            "the matrix's columns sum to 100 and its rows do not; "
            "if each column is the state that is left, read it with --transpose --normalize"
        )
    if _all_near(matrix.sums(), 0) or _all_near(other.sums(), 0):
        raise InputError(
            "the matrix sums to 0 for each state, as the rate matrix Q of a chain in continuous "
            "time does; give the matrix of one time step t, such as scipy.linalg.expm(Q * t)"
        )
    return matrix


def _refuse_missing_entries(matrix: WrittenMatrix) -> None:
    for i, row in enumerate(matrix.entries):
        for text in filter(_NO_NUMBER.fullmatch, row.texts):
            line = f"line {matrix.lines[i]}, " if matrix.lines else ""
            place = f"state {quoted(matrix.rows[i])}" if matrix.rows else f"row {i + 1}"
            raise InputError(
                f"{line}{place}: {quoted(text)} is not a number, but a missing value or 0/0; "
                "write 0 for a transition that was never seen"
            )


def _refuse_logarithms(matrix: WrittenMatrix) -> None:
    signs = (approximate(text) < 0 for row in matrix.entries for text in row.texts)
    if any(row.texts for row in matrix.entries) and all(signs):
        raise InputError(f"no entry of the matrix is positive, {LOGARITHMS}")


def _all_near(sums: Sequence[float], value: float) -> bool:
    allowed = max(value * MAX_ROUNDING, _FLOAT_ERROR)
    return bool(sums) and all(abs(total - value) <= allowed for total in sums)


def _without_directions(matrix: WrittenMatrix) -> WrittenMatrix:
    """Labels such as `from dry` and `to dry` name a state, and say which axis is which."""
    rows, rows_say = _directed(matrix.rows)
    columns, columns_say = _directed(matrix.columns)
    by_columns = matrix.by_columns or rows_say == "to" or columns_say == "from"
    return matrix._replace(rows=rows, columns=columns, by_columns=by_columns)


def _directed(labels: Sequence[str] | None) -> tuple[Sequence[str] | None, str | None]:
    for direction, form in _DIRECTIONS.items():
        found = [match for match in map(form.fullmatch, labels or ()) if match]
        if labels and len(found) == len(labels):
            return [match[1] or match[2] for match in found], direction
    return labels, None


def _labels(
    matrix: WrittenMatrix, first: int, notes: list[str]
) -> tuple[Sequence[str], Sequence[int]]:
    """The label of each row, and the row that each column stands for."""
    height, rows, columns = len(matrix.entries), matrix.rows, matrix.columns
    if rows is not None and columns is not None:
        labels, order = _matched(rows, columns, "the columns")
        if [labels[i] for i in order] != list(columns) and not plain_numbers(columns):
            notes.append(f"took the columns {listed(columns)} for the states of the rows")
        never_entered = sorted(set(range(height)).difference(order))
        if never_entered:
            names = listed(labels[i] for i in never_entered)
            notes.append(f"no column is called {names}, so nothing leads there")
        return labels, order
    if height != matrix.width:
        raise InputError(
            f"the matrix has the shape {height, matrix.width}, but a transition matrix is square"
        )
    given = rows or columns
    if given is None:
        return _numbers(height, first), range(height)
    labels = plain_numbers(given) or given
    notes.append(f"the states, on both axes, are {listed(labels)}")
    return labels, range(height)


def _matched(
    rows: Sequence[str], others: Sequence[str], kind: str
) -> tuple[Sequence[str], Sequence[int]]:
    """The states' labels, and the place among them of each of the other labels.

    Labels are compared as strictly as gives a match. Mere numbering matches any, in order.
    """
    _refuse_repeats(rows)
    row_numbers, other_numbers = plain_numbers(rows), plain_numbers(others)
    bracketed = row_numbers if rows[0].startswith("[") else None
    spellings: Sequence[Callable[[str], str]] = (unguarded, symbol_in, _folded, _letters)
    for spelling in spellings:
        place = {spelling(label): i for i, label in enumerate(rows)}
        keys = list(map(spelling, others))
        if len(place) == len(rows) and len(set(keys)) == len(keys) and place.keys() >= set(keys):
            return bracketed or rows, [place[key] for key in keys]
    _refuse_repeats(others)
    if len(rows) == len(others):
        if other_numbers and (row_numbers or not _shares_labels(rows, others)):
            return row_numbers or rows, range(len(rows))
        if row_numbers and not _shares_labels(rows, others):
            return others, range(len(rows))
    known = set(map(_folded, rows))
    odd = [label for label in others if _folded(label) not in known] or others
    raise InputError(
        f"{kind} {listed(odd, 3)} are not among the states that head the rows, "
        f"{listed(rows, 3)}; give the same states to both"
    )


def _shares_labels(rows: Sequence[str], others: Sequence[str]) -> bool:
    return not set(map(symbol_in, rows)).isdisjoint(map(symbol_in, others))


def _folded(label: str) -> str:
    return " ".join(whole_label(symbol_in(label)).casefold().split())


def _letters(label: str) -> str:
    """R turns the heading `very wet` into `very.wet`, and `1` into `X1` or `V1`."""
    return re.sub(r"^[xv](?=\d)|[\W_]", "", _folded(label))


def _numbers(count: int, first: int) -> list[str]:
    return list(map(str, range(first, first + count)))


def plain_numbers(labels: Sequence[str]) -> list[str] | None:
    """The numbers in labels that only count from 0 or 1, such as `V1`, `V2` or `[1,]`, `[2,]`."""
    found = [_NUMBERED.fullmatch(saved_symbol(label)) for label in labels]
    numbers = [match[1] for match in found if match]
    counting = numbers in (_numbers(len(labels), 0), _numbers(len(labels), 1))
    return numbers if counting else None


def _refuse_repeats(labels: Sequence[str]) -> None:
    seen = set()
    for label in labels:
        if label in seen or not label:
            fault = f"the label {quoted(label)} occurs twice" if label else "a label is blank"
            raise InputError(
                f"{fault} on one axis of a matrix; give each a name of its own, or if the rows are "
                "edges, head them `source target symbol probability`"
            )
        seen.add(label)
