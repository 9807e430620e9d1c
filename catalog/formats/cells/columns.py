"""Tables with a row for each edge, with or without a header."""

from collections.abc import Callable, Iterable, Sequence

from catalog.errors import InputError, quoted
from catalog.formats.cells.rows import Row
from catalog.formats.graphs.labels import stated_parts
from catalog.formats.guard import unguarded
from catalog.formats.options import ReadOptions
from catalog.formats.shared.emitting import Move, markov_chain
from catalog.formats.shared.fields import fields_of, refuse_transducer, refuse_unknown
from catalog.formats.shared.numerals import (
    DECIMAL_COMMA,
    WHOLE_WITH_COMMA,
    are_formulas,
    are_probabilities,
    is_number,
    number_in,
    sum_to,
)
from catalog.formats.shared.reading import noted, saved_symbol, symbol_in, unused
from catalog.formats.shared.starts import written_start
from catalog.formats.shared.writing import exact_or_float, has_probabilities
from catalog.theory.validation import Draft

HEADER = ["source", "target", "symbol", "probability"]
EXACT_COLUMNS = {"probability": "exact", "start": "exact_start"}
_WIDEST_HEADER = 200


def is_header(cells: Sequence[str]) -> bool:
    if len(cells) < 3 or len(cells) > _WIDEST_HEADER or any(map(is_number, cells)):
        return False
    fields = fields_of(cells)
    # Single letters are as likely to be an edge's states and symbol.
    spelled = len(cells) > 3 or any(len(cell) > 1 for cell in cells)
    return "source" in fields and "target" in fields and spelled


def may_name_states(header: Sequence[str], height: int) -> bool:
    """Whether a header of letters, such as `s,t,p,x`, could head a matrix of so many rows."""
    return len(header) - height in (0, 1) and all(len(name) == 1 for name in header[-height:])


def from_rows(header: Sequence[str] | None, rows: Sequence[Row], options: ReadOptions) -> Draft:
    """The machine whose edges are these rows."""
    if not rows:
        raise InputError("the file has no edges")
    names = header or _assumed_header(rows, options)
    fields = fields_of(names)
    others = _other_columns(names, fields, rows)
    refuse_unknown(fields, others, "column")
    if "symbol" not in fields and "probability" not in fields:
        raise InputError("the file has neither a symbol nor a probability column; add one")
    for name in fields.values():
        if names.count(name) > 1:
            raise InputError(f"two columns are called {quoted(name)}; remove one")
    index = {part: names.index(name) for part, name in fields.items()}
    _check_widths(rows, names, [index[part] for part in HEADER[:3] if part in index])
    column = {part: _column(rows, i) for part, i in index.items()}
    lines = [line for line, _ in rows]
    refuse_transducer(column.get("input", ()))
    sources, targets = column["source"], column["target"]
    numbers = _exact_numbers(column, "probability", lines, options)
    if header and "probability" in column and not any(numbers):
        raise InputError(
            f"the column {quoted(fields['probability'])} is empty; "
            "fill it in, or remove it to make each state's edges equally likely"
        )
    if "symbol" in column:
        commas = any(map(DECIMAL_COMMA.fullmatch, set(column.get("probability", ()))))
        symbols = map(_symbols(column["symbol"], commas).__getitem__, column["symbol"])
        draft = Draft(list(zip(_states(sources), _states(targets), symbols, numbers)))
    else:
        draft = _chain(list(zip(sources, targets, numbers)))
    weights = _exact_numbers(column, "start", lines, options) if "start" in column else []
    return noted(draft, *unused("column", others))._replace(
        edge_lines=lines,
        start={unguarded(state): p for state, p in zip(sources, weights) if p} or None,
        generalized=column.get("generalized", [""])[0].lower() == "true",
    )


def _column(rows: Sequence[Row], place: int) -> list[str]:
    try:
        return [cells[place] for _, cells in rows]
    except IndexError:
        return [cells[place] if place < len(cells) else "" for _, cells in rows]


def _other_columns(names: Sequence[str], fields: dict[str, str], rows: Sequence[Row]) -> list[str]:
    """The columns that hold no part of an edge. The row numbers of pandas and R say nothing."""
    others = []
    for i, name in enumerate(names):
        if not name or name.startswith("Unnamed: "):
            cells = list(filter(None, _column(rows, i)))
            if cells and not (
                i == 0 and len(set(cells)) == len(rows) and "".join(cells).isdecimal()
            ):
                others.append(name or f"column {i + 1}")
        elif name not in fields.values():
            others.append(name)
    return others


def _symbols(cells: Iterable[str], decimal_commas: bool = False) -> dict[str, str]:
    """The symbol in each cell. After an apostrophe, a number such as `'1.0` stays as written."""
    symbols = {x: symbol_in(x) for x in dict.fromkeys(cells)}
    # `0,1` may be a pair of symbols, so the whole column must look like whole numbers.
    if decimal_commas and all(map(WHOLE_WITH_COMMA.fullmatch, symbols)):
        symbols = {cell: saved_symbol(cell.replace(",", ".")) for cell in symbols}
    spellings: dict[str, str] = {}
    for cell, symbol in symbols.items():
        if (other := spellings.setdefault(symbol, cell)) != cell:
            raise InputError(
                f"{quoted(other)} and {quoted(cell)} may be one symbol or two; spell them alike, "
                "or put an apostrophe before the one that is to stay as written"
            )
    return symbols


def _states(cells: Sequence[str]) -> Sequence[str]:
    return list(map(unguarded, cells)) if "'" in "".join(cells) else cells


def _chain(moves: Sequence[Move]) -> Draft:
    symbols = {unguarded(cell): x for cell, x in _symbols(move[1] for move in moves).items()}
    return markov_chain([(unguarded(s), unguarded(t), p) for s, t, p in moves], symbols)


def _exact_numbers(
    column: dict[str, list[str]], part: str, lines: Sequence[int], options: ReadOptions
) -> list[str | None]:
    """A column's numbers, each replaced by the exact one beside it, if that still agrees."""
    if part not in column:
        return [None] * len(lines)
    numbers = _numbers(column[part], lines, options)
    if EXACT_COLUMNS[part] not in column:
        return numbers
    beside = column[EXACT_COLUMNS[part]]
    return [p and exact_or_float(exact.lstrip("'"), p) for p, exact in zip(numbers, beside)]


def _assumed_header(rows: Sequence[Row], options: ReadOptions) -> list[str]:
    """The documented order, unless the cells look like another."""
    if parts := stated_parts(options):
        return [*HEADER[:2], *parts]
    third = {cell.replace(",", ".") for cell in {cells[2] for _, cells in rows if len(cells) > 2}}
    if are_formulas(third) and not any(any(cells[3:]) for _, cells in rows):
        return [*HEADER[:2], "probability"]
    if not (options.normalize or are_probabilities(third)):
        return HEADER
    fourth = {cells[3] for _, cells in rows if len(cells) > 3} - {""}
    # With no other numbers to normalize, whole ones in the third column are counts.
    counts = options.normalize and not fourth and all(map(is_number, third))
    if counts or are_probabilities(third):
        fourth = set(map(saved_symbol, fourth))
        if not fourth and sum_to(1, [(cells[0], cells[2]) for _, cells in rows if len(cells) > 2]):
            return [*HEADER[:2], "probability"]
        if not fourth:
            raise InputError(
                "the third column looks like probabilities, where symbols belong; say which it "
                "holds with --labels probability (a Markov chain) or --labels symbol"
            )
        if fourth != {"1"} and not are_probabilities(fourth):
            raise InputError(
                "the third column looks like probabilities and the fourth like symbols; give "
                "their order with --labels 'probability|symbol' or --labels 'symbol|probability'"
            )
    return HEADER


def _check_widths(rows: Sequence[Row], names: Sequence[str], needed: list[int]) -> None:
    least, most = max(needed) + 1, len(names)
    for line, cells in rows:
        if len(cells) < least or (len(cells) > most and any(cells[most:])) or "" in cells:
            if len(cells) >= least and not any(cells[most:]) and all(cells[i] for i in needed):
                continue
            raise InputError(
                f"line {line}: {quoted(' '.join(cells).strip())} is not an edge; "
                f"write one value each for {quoted(' '.join(names))}"
            )


def _numbers(cells: Sequence[str], lines: Sequence[int], options: ReadOptions) -> list[str | None]:
    spelled, distinct = {}, dict.fromkeys(cells)
    for cell in distinct:
        try:
            # Beside a parameter `eps`, `1-eps` is no date.
            is_complement = cell[-1:].isalpha() and cell.partition("-")[2].strip() in distinct
            spelled[cell] = cell if is_complement else number_in(cell, options) or None
        except InputError as error:
            raise InputError(f"line {lines[cells.index(cell)]}: {error}") from None
    return [spelled[cell] for cell in cells]


def to_columns(draft: Draft, cell_of: Callable[[str], str]) -> dict[str, list[str]]:
    """The edges by column, with further columns only where the process depends on them."""
    names = [edge[:3] for edge in draft.edges]
    cells = {name: cell_of(name) for name in set().union(*names)}
    columns = {part: [cells[name] for name in each] for part, each in zip(HEADER, zip(*names))}
    if has_probabilities(draft):
        columns["probability"] = [str(edge[3]) for edge in draft.edges]
    if start := written_start(draft):
        columns["start"] = [start.get(edge[0], "0") for edge in draft.edges]
    if draft.generalized:
        columns["generalized"] = ["true" for _ in draft.edges]
    return columns
