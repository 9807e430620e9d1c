"""The one path from a table of cells to a machine: is it a list of edges, or a matrix?

Text, CSV, workbooks, nested lists and DataFrames are all split into rows, and end here.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from math import isclose

from catalog.errors import InputError, quoted
from catalog.formats.cells.blocks import NumberBlock, blocks_in, without_size_line
from catalog.formats.cells.columns import from_rows, is_header, may_name_states
from catalog.formats.cells.frames import Stacked, stacked_header, without_row_numbers
from catalog.formats.cells.layout import PlacedMatrix, matrix_in
from catalog.formats.cells.rows import TITLE, Row, text_of, trimmed, unused_lines
from catalog.formats.options import DEFAULTS, ReadOptions
from catalog.formats.shared.emitting import state_emitting
from catalog.formats.shared.fields import fields_of, role_in_title
from catalog.formats.shared.matrices import chain_of, hmm_of, stated_axes
from catalog.formats.shared.numerals import (
    approximate,
    are_probabilities,
    holds_number,
    is_fractional,
)
from catalog.formats.shared.reading import noted
from catalog.theory.algebra.numbers import MAX_ROUNDING
from catalog.theory.validation import Draft, validate

Reading = Callable[[], Draft]

_EDGE_WIDTHS = frozenset({3, 4})
_NAME = re.compile(r"\b[^\W\d]\w*")
_EITHER = (
    "these numbers make a machine both as a transition matrix and as a list of edges; "
    "say which with --axes from,to (a matrix) or --labels {} (edges)"
)
_FAULTY_EDGES = (
    "these numbers may be a matrix of counts, or a list of edges with a fault ({}); "
    "if they are a matrix, say --axes from,to"
)
_UNSTACKED = "if unstack() made it, read it with --transpose"
_NO_HEADER = (
    "no header is found, nor a square matrix; "
    "for a list of edges, name the columns source, target, symbol, probability"
)


def from_cells(rows: Sequence[Row], options: ReadOptions, listed: Reading | None = None) -> Draft:
    """The machine in a table. Where it could be edges or a matrix, the valid reading wins.

    `listed` reads the rows as edges without a header, for a format that has its own rules for them.
    """
    if not rows:
        raise InputError("the file has no edges")
    stacked = stacked_header(rows)
    if stacked:
        return _from_stacked(stacked, rows, options)
    rows = without_row_numbers(rows)
    headers = (i for i, (_, cells) in enumerate(rows[: TITLE.size]) if is_header(cells))
    header = next((i for i in headers if listed or not _is_lettered_edge(rows, i)), None)
    # In a list of lists, states called `s` and `t` are likelier than a header.
    if listed and header is not None and rows[header][1][1] in {cells[0] for _, cells in rows}:
        header = None
    if header is None:
        edges = _headless_edges(rows, options)
        edges = edges and (listed or edges)
    elif _labels_both_axes(rows[header][1], rows[header + 1 :]):
        edges = None
    else:
        edges = _edges(rows, header, options)
    if edges and _is_no_matrix(rows[header or 0 :]):
        return edges()
    try:
        matrix = _matrices(rows, options)
    except InputError:
        is_square = header is None and all(len(cells) == len(rows) for _, cells in rows)
        if not edges or (
            is_square and not options.labels and _outcome(edges, options) == "invalid"
        ):
            raise
        matrix = None
    if edges and matrix and header is None:
        _refuse_counts_of_either(rows, matrix, options)
    if edges and matrix:
        headed = header is not None and not may_name_states(rows[header][1], len(rows) - header - 1)
        if _sums_cannot_tell(edges, matrix, options):
            are_linked = _mostly_lead_to_states(rows[0 if header is None else header + 1 :])
            if headed or options.labels or (are_linked and _fault(matrix, options)):
                return edges()
            if are_linked:
                raise InputError(_FAULTY_EDGES.format(_fault(edges, options)))
        return _the_valid_one(edges, matrix, headed, options)
    reading = edges or matrix
    if reading is None:
        raise InputError(_why_neither(rows))
    return reading()


def _from_stacked(stacked: Stacked, rows: Sequence[Row], options: ReadOptions) -> Draft:
    """`stack()` puts the state that is left first, and `unstack()` second. Both look alike."""

    def reading(first_axis: str) -> Draft:
        ends = ["source", "target"] if first_axis == "from" else ["target", "source"]
        draft = from_rows([*stacked.margin, *ends, "probability"], rows[1:], options)
        headings = quoted(",".join(rows[0][1]))
        return noted(draft, f"took the headings {headings} for {', '.join(ends)}, probability")

    if stacked.first_axis:
        return reading(stacked.first_axis)
    if options.axes and (stated := stated_axes(options, 2)):
        return reading(stated[0])
    if _outcome(partial(reading, "to"), options) != "valid":
        return reading("from")
    if options.transpose:
        return reading("to")
    entries = {tuple(cells[-3:]) for _, cells in rows[1:]}
    if entries == {(second, first, p) for first, second, p in entries}:
        return reading("from")
    if _outcome(partial(reading, "from"), options) != "valid":
        raise InputError(f"only the second column can be the state that is left; {_UNSTACKED}")
    raise InputError(
        "either column of states could be the one that is left; "
        f"if pandas' stack() made this, read it with --axes from,to, and {_UNSTACKED}"
    )


def from_matrix(rows: Sequence[Row], options: ReadOptions) -> Draft:
    """The machine in a table that is known to be a matrix."""
    matrix = _matrices(rows, options)
    if matrix is None:
        raise InputError(_why_neither(rows))
    return matrix()


def could_be_matrix(edges: Sequence[Sequence[str]]) -> bool:
    """Whether rows of edges, without their header, would make a machine as a matrix too."""
    rows = list(enumerate(edges[: TITLE.size], 1))
    with suppress(InputError):
        matrix = None if _is_no_matrix(rows) else _matrices(rows, DEFAULTS)
        return matrix is not None and _outcome(matrix, DEFAULTS) == "valid"
    return False


def _is_lettered_edge(rows: Sequence[Row], place: int) -> bool:
    """Whether what looks like a header, such as `S T x p`, is an edge from the state S to T."""
    cells = trimmed(rows[place][1])
    if len(cells) not in _EDGE_WIDTHS or len(cells[0]) != 1 or len(cells[1]) != 1:
        return False
    others = [other for i, (_, other) in enumerate(rows) if i != place]
    if all(other[0] != cells[1] for other in others) or _labels_both_axes(cells, rows[place + 1 :]):
        return False
    # A parameter comes again in the state's other edges, since they sum to 1.
    last = len(cells) - 1
    formulas = [other[last] for other in others if len(other) > last and other[last] != cells[last]]
    fields = fields_of(cells)
    if len(fields) < len(cells) or any(cells[last] in _NAME.findall(each) for each in formulas):
        return True
    if "probability" not in fields:
        raise InputError(
            f"{quoted(text_of(rows[place]))} may be a header or an edge; put the header "
            "`source target symbol` in its place, or above it"
        )
    return False


def _labels_both_axes(top: Sequence[str], body: Sequence[Row]) -> bool:
    """Whether what looks like a header names a matrix's states, since they head its rows too."""
    first_rows = [cells for _, cells in body[: len(top)]]
    side = {cells[0].casefold() for cells in first_rows}
    if not side.issuperset(label.casefold() for label in trimmed(top)[1:]):
        return False
    return not any(cell.casefold() in side for cells in first_rows for cell in cells[1:2])


def _is_no_matrix(rows: Sequence[Row]) -> bool:
    """Whether there are too many rows for their width, or the last one leads to a named state."""
    last = rows[-1][1]
    width = len(last)
    if len(rows) > TITLE.size + 2 * width:
        return True
    if (
        width > 1
        and not holds_number(last[1])
        and last[1] in {cells[0] for _, cells in rows} - {""}
    ):
        return True
    return len(rows) > width + 1 and all(len(cells) == width and cells[-1] for _, cells in rows)


def _refuse_counts_of_either(rows: Sequence[Row], matrix: Reading, options: ReadOptions) -> None:
    """Three rows of three counts may be a matrix, or a chain's `from to count`."""
    if not options.normalize or options.labels or options.axes or options.transpose:
        return
    chain = partial(from_rows, None, rows, options._replace(labels="probability"))
    if _outcome(chain, options) == _outcome(matrix, options) == "valid":
        raise InputError(_EITHER.format("probability"))


def _sums_cannot_tell(edges: Reading, matrix: Reading, options: ReadOptions) -> bool:
    """Any square of weights makes a chain, so being one does not show that it is no faulty list."""
    if not options.normalize or options.axes or options.transpose:
        return False
    return bool(_fault(edges, options) and _fault(matrix, options._replace(normalize=False)))


def _mostly_lead_to_states(rows: Sequence[Row]) -> bool:
    states = {cells[0] for _, cells in rows}
    return 2 * sum(len(cells) > 1 and cells[1] in states for _, cells in rows) >= len(rows)


def _the_valid_one(edges: Reading, matrix: Reading, headed: bool, options: ReadOptions) -> Draft:
    as_edges, as_matrix = _outcome(edges, options), _outcome(matrix, options)
    if as_edges == "valid" and as_matrix == "valid" and not (headed or options.labels):
        if options.axes or options.transpose:
            return matrix()
        raise InputError(_EITHER.format("symbol"))
    if as_edges == "valid" or (as_matrix != "valid" and (headed or as_edges == "plausible")):
        return edges()
    return matrix()


def _outcome(reading: Reading, options: ReadOptions) -> str:
    """`valid`; `plausible` if it fails, but has the form of a machine; or else `invalid`."""
    if not _fault(reading, options):
        return "valid"
    with suppress(InputError):
        if _has_the_form_of_a_machine(reading()):
            return "plausible"
    return "invalid"


def _fault(reading: Reading, options: ReadOptions) -> InputError | None:
    """Why a reading makes no machine, if it makes none."""
    try:
        draft = reading()
        if options.generalized:
            draft = draft._replace(generalized=True, start={draft.edges[0][0]: "1"})
        validate(draft, options.normalize)
    except InputError as error:
        return error
    return None


def _has_the_form_of_a_machine(draft: Draft) -> bool:
    """Whether its edges lead to its states, or else each state's probabilities sum to 1."""
    sources, targets = ({edge[end] for edge in draft.edges} for end in (0, 1))
    if targets <= sources:
        return True
    totals = dict.fromkeys(sources, 0.0)
    for source, _, _, p in draft.edges:
        totals[source] += approximate(p or "0")
    return all(isclose(total, 1, abs_tol=MAX_ROUNDING) for total in totals.values())


def _edges(rows: Sequence[Row], header: int, options: ReadOptions) -> Reading:
    names = rows[header][1]
    body = [row for row in rows[header + 1 :] if row[1] != names]
    return lambda: noted(from_rows(names, body, options), *unused_lines(rows[:header]))


def _headless_edges(rows: Sequence[Row], options: ReadOptions) -> Reading | None:
    """None if the rows are no edges at all, so that their faults as edges would only mislead."""
    if not {len(trimmed(rows[end][1])) for end in (0, -1)} & _EDGE_WIDTHS:
        return None
    if _is_pydtmc(rows):
        return partial(_from_pydtmc, rows, options)
    states = {cells[0] for _, cells in rows}
    titles = 0
    while titles < min(len(rows) - 1, TITLE.size) and _is_title(rows, titles, states):
        titles += 1
    body = rows[titles:]
    first = trimmed(body[0][1])
    if len(first) not in _EDGE_WIDTHS or not first[0]:
        return None
    if not options.labels:
        ends = {*first[:2], *body[-1][1][:2]}
        if any(is_fractional(end) and end not in states for end in ends):
            return None
        heads_numbers = not any(map(holds_number, first)) and holds_number(trimmed(body[-1][1])[-1])
        if heads_numbers and first[1] not in states:
            return None
        if all(map(holds_number, ends)) and any(map(is_fractional, ends)):
            return None
    return lambda: noted(from_rows(None, body, options), *unused_lines(rows[:titles]))


def _is_title(rows: Sequence[Row], place: int, states: set[str]) -> bool:
    """Whether a row above the edges is none itself: it leads to no state, and looks different."""
    line, cells = rows[place][0], trimmed(rows[place][1])
    if holds_number(cells[0]) or (len(cells) > 1 and cells[1] in states):
        return False
    if any(cells[0] in other[:2] for _, other in rows[place + 1 :]):
        return False
    set_apart = rows[place + 1][0] > line + 1 and not holds_number(cells[-1])
    return set_apart or len(cells) != len(trimmed(rows[-1][1]))


def _is_pydtmc(rows: Sequence[Row]) -> bool:
    """PyDTMC lists an HMM's transitions after a P, and its emissions after an E."""
    kinds = ("P", "E")
    if {rows[0][1][0], rows[-1][1][0]} != set(kinds):
        return False
    return all(len(cells) == 4 and cells[0] in kinds and cells[1] not in kinds for _, cells in rows)


def _from_pydtmc(rows: Sequence[Row], options: ReadOptions) -> Draft:
    moves, emissions = [], dict[str, dict[str, str]]()
    for _, (kind, state, other, p) in rows:
        if kind == "P":
            moves.append((state, other, p))
        else:
            emissions.setdefault(state, {})[other] = p
    note = "read as PyDTMC's HMM: P lines are transitions, and E lines emissions"
    return noted(state_emitting(moves, emissions, options), note)


def _matrices(rows: Sequence[Row], options: ReadOptions) -> Reading | None:
    blocks, below = blocks_in(rows)
    if len(blocks) > 1:
        return partial(_from_two, blocks, below, options)
    found = matrix_in(without_size_line(blocks[0]), options) if blocks else None
    if found is None:
        return None

    def chain() -> Draft:
        _refuse_stray_entries([*found.titles, *below], found)
        draft, _ = chain_of(found.matrix, options)
        return noted(draft, *found.notes, *unused_lines([*found.titles, *below]))

    return chain


def _from_two(blocks: Sequence[NumberBlock], below: list[Row], options: ReadOptions) -> Draft:
    """An HMM, whose two matrices are told apart by their titles."""
    roles = [_role(block) for block in blocks]
    if len(blocks) > 2 or roles.count("emissions") != 1:
        raise InputError(
            f"there are {len(blocks)} matrices, the second at line {blocks[1].body[0][0]}; "
            "give each a file of its own, or title an HMM's two `transitions` and `emissions`"
        )
    second = roles.index("emissions")
    transitions = matrix_in(blocks[1 - second], options)
    if transitions is None:
        raise InputError("the transition matrix is not square")
    emissions = matrix_in(blocks[second], options, len(transitions.matrix.entries))
    if emissions is None:
        raise InputError("the emission matrix needs a row for each state")
    text = [*transitions.titles, *emissions.titles, *below]
    left_over = [row for row in text if not role_in_title(text_of(row))]
    draft, _ = hmm_of(transitions.matrix, emissions.matrix, options)
    return noted(draft, *transitions.notes, *emissions.notes, *unused_lines(left_over))


def _role(block: NumberBlock) -> str | None:
    return next(filter(None, (role_in_title(text_of(row)) for row in block.above[::-1])), None)


def _refuse_stray_entries(text: Sequence[Row], found: PlacedMatrix) -> None:
    """Numbers that are no part of the matrix may be a row of it that was not recognised."""
    for line, cells in text:
        if len(trimmed(cells)) >= found.matrix.width and are_probabilities(trimmed(cells)[-2:]):
            raise InputError(f"line {line} holds numbers, but is no row of the matrix; remove it")


def _why_neither(rows: Sequence[Row]) -> str:
    blocks, _ = blocks_in(rows)
    if not blocks:
        return _NO_HEADER
    body = blocks[0].body
    widths = [len(trimmed(cells)) for _, cells in body]
    usual = max(set(widths), key=widths.count)
    for (line, cells), width in zip(body[1:], widths[1:]):
        if width > usual or len(cells) < usual:
            return f"line {line} has {width:,} cells, where the matrix's other rows have {usual:,}"
    return f"the numbers fill {len(body):,} rows of {usual:,} cells, so {_NO_HEADER}"
