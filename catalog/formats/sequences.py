"""Data as people keep them: text, FASTA, a column of a table, or an array.

`readings_of` takes each file or object by itself. `data_sets` then puts them together, cuts numbers
at thresholds that all of them share, and parts them by subject.
"""

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from catalog.errors import InputError, quoted
from catalog.formats.data.measurements import in_bins, in_levels
from catalog.formats.data.records import from_records
from catalog.formats.data.samples import from_json, from_sample
from catalog.formats.data.spellings import plain_spellings, usual_spellings
from catalog.formats.data.tables import from_columns
from catalog.formats.data.text import SEPARATORS, from_cells, from_text, refuse_if_tall
from catalog.formats.data.times import event_times
from catalog.formats.data.trials import (
    Readings,
    as_numbers,
    from_characters,
    from_tokens,
    gaps_note,
    numbered,
    parted_at_gaps,
    with_symbols,
)
from catalog.formats.data.undivided import are_names
from catalog.formats.dispatch import recognise
from catalog.formats.options import BY_FILE, DEFAULTS, DataOptions, Layout, data_options
from catalog.formats.shared.reading import composed, decoded, listed, unpacked
from catalog.formats.shared.symbols import look_alikes
from catalog.theory.inference.data import Sequences

if TYPE_CHECKING:
    from pandas import DataFrame, Series

_NO_COLUMNS = "it is no table, so it has no columns to name"


def read_sequences(data: object, *, filename: str = "", **layout: Unpack[Layout]) -> Sequences:
    """The trials in one file's content, or in one array, list or table: both steps at once.

    >>> data = read_sequences(b"up down up\\ndown down")
    >>> data.alphabet, [trial.tolist() for trial in data.trials]
    (('down', 'up'), [[1, 0, 1], [0, 0]])
    """
    options = data_options(layout)
    readings = readings_of(data, options, filename)
    sets, notes = data_sets([readings], options)
    return replace(sets[()], notes=(*readings.notes, *notes))


def readings_of(data: object, layout: DataOptions, filename: str = "") -> Readings:
    """The symbols, or the numbers to be cut, in a file's content or in an object.

    The `filename` says whether it is a CSV file, whose first line is often a heading.
    """
    if layout.separator not in (None, *SEPARATORS):
        kinds = ", ".join(SEPARATORS)
        raise InputError(f"--separator is one of {kinds}; not {quoted(layout.separator)}")
    if layout.lines not in (None, "trials", "joined"):
        raise InputError(f"--lines is trials or joined, not {quoted(layout.lines)}")
    if layout.case not in (None, "keep", "ignore"):
        raise InputError(f"--case is keep or ignore, not {quoted(layout.case)}")
    is_file = isinstance(data, bytes)
    found = _from_file(data, layout, filename) if is_file else _from_object(data, layout)
    if not layout.are_numbers:
        return with_symbols(found, may_be_measurements=not layout.cut)
    numbers = event_times(found.tokens) if layout.bin else as_numbers(found.tokens)
    if np.isnan(numbers).all():
        raise InputError("it holds no numbers")
    found = replace(found, tokens=numbers)
    if layout.bin:
        return in_bins(found, layout.bin)
    is_gap = replace(found, codes=np.isnan(numbers).astype(np.intp)[found.codes])
    return replace(found, notes=(*found.notes, *gaps_note(is_gap, ["0", ""])))


def data_sets(
    parts: Sequence[Readings], layout: DataOptions
) -> tuple[dict[tuple[str, ...], Sequences], tuple[str, ...]]:
    """The trials of each owner, and the notes on how numbers were made symbols.

    Quantiles are those of all the parts together, so that a symbol means the same for each owner.
    """
    firsts = np.cumsum([0, *(len(part.tokens) for part in parts)]).tolist()
    tokens = [part.tokens for part in parts]
    whole = Readings(
        np.concatenate(tokens) if layout.are_numbers else list(chain(*tokens)),
        np.concatenate([part.codes + first for part, first in zip(parts, firsts)]),
        [length for part in parts for length in part.lengths],
        are_cells=any(part.are_cells for part in parts),
    )
    owners, notes = _usual_owners([own for part in parts for own in part.trial_owners], layout)
    if layout.cut not in ((), ("none",)):
        whole = in_levels(whole, layout.cut)
    elif layout.bin:
        whole = _with_counts(whole)
    else:
        whole = _with_usual_symbols(whole, layout.case)
    names = list(map(str, whole.tokens))
    trials: dict[tuple[str, ...], list[int]] = {}
    for i, owner in enumerate(owners):
        trials.setdefault(owner, []).append(i)
    bounds, sets = np.cumsum([0, *whole.lengths]), {}
    for owner, own in trials.items():
        codes = whole.codes
        if len(trials) > 1:
            codes = np.concatenate([codes[bounds[i] : bounds[i + 1]] for i in own])
        sets[owner] = parted_at_gaps(names, codes, [whole.lengths[i] for i in own])
    return sets, (*notes, *whole.notes)


def _with_usual_symbols(data: Readings, case: str | None) -> Readings:
    """One spelling for each symbol, in all the files."""
    names, counts = list(map(str, data.tokens)), Counter[str]()
    plain = plain_spellings(set(names))
    names = [plain.get(name, name) for name in names]
    for name, count in zip(names, np.bincount(data.codes, minlength=len(names)).tolist()):
        counts[name] += count
    usual, notes = usual_spellings(counts, case, data.are_cells)
    names = [usual.get(name, name) for name in names]
    return replace(data, tokens=names, notes=(*notes, *look_alikes(set(names))))


def _usual_owners(
    owners: Sequence[tuple[str, ...]], layout: DataOptions
) -> tuple[Sequence[tuple[str, ...]], list[str]]:
    """One spelling for each value of `by`, in all the files."""
    columns, notes = [], []
    for name, labels in zip(layout.by, zip(*owners)):
        usual, said = usual_spellings(Counter(labels), "keep" if name == BY_FILE else layout.case)
        columns.append([usual.get(label, label) for label in labels])
        notes += said
    return list(zip(*columns)) or owners, notes


def _with_counts(bins: Readings) -> Readings:
    """Each bin's symbol is its number of events."""
    counts = np.asarray(bins.tokens, dtype=int)
    crowded = int((counts > 1)[bins.codes].sum())
    note = f"{crowded:,} of the bins hold several events; --cut 0 makes the symbols 0 and 1"
    return replace(bins, tokens=list(map(str, counts)), notes=(note,) if crowded else ())


def _from_file(content: Any, layout: DataOptions, filename: str) -> Readings:
    content = unpacked(content)
    if content.startswith(np.lib.format.MAGIC_PREFIX):
        try:
            array = np.load(io.BytesIO(content), allow_pickle=False)
        except Exception as error:  # Damage surfaces from tokenize and NumPy alike.
            raise InputError(
                f"it is not a NumPy array of numbers or text: {quoted(error)}"
            ) from None
        return _from_object(array, layout)
    if content.startswith((b"PK\x03\x04", b"MATLAB ", b"\xd0\xcf\x11\xe0")):
        format = recognise(content, "", DEFAULTS).name
        if format != "npz":
            return from_cells(_only_sheet(content, format), layout)
        from catalog.formats.arrays.numpy_files import arrays_in

        records: Readings | None = from_sample(arrays_in(content))
    else:
        text = decoded(content)
        is_plain = not (layout.separator or layout.names_columns or layout.are_numbers)
        records = from_records(text) if is_plain else None
        records = from_json(text) if records is None and not layout.separator else records
    if records is None:
        return from_text(text, layout)
    if layout.names_columns:
        raise InputError(_NO_COLUMNS)
    return replace(records, lengths=[len(records)]) if layout.lines == "joined" else records


def _only_sheet(content: bytes, format: str) -> list[list[str]]:
    """The cells of a workbook's one sheet, with its empty rows."""
    if format != "xlsx":
        raise InputError(
            f"data are not read from an .{format} file; save the sequence by itself, "
            "with numpy.save or as text"
        )
    from catalog.formats.cells.workbook import sheets_in

    sheets = sheets_in(content)
    if len(sheets) != 1:
        raise InputError(f"it has the sheets {listed(sheets) or 'none'}; save the data's by itself")
    (rows,) = map(dict, sheets.values())
    return [list(rows.get(line, [""])) for line in range(min(rows), max(rows) + 1)]


def _from_object(data: Any, layout: DataOptions) -> Readings:
    """The trials in a table, in an array or list of symbols, or in one of such trials."""
    if hasattr(data, "isna"):
        return _from_pandas(data, layout)
    if hasattr(data, "columns"):
        columns = [list(map(_token, column)) for column in data.to_numpy().T]
        return from_columns(list(map(str, data.columns)), columns, layout)
    if not hasattr(data, "__array__"):
        if layout.trial or layout.by or layout.time:
            raise InputError(_NO_COLUMNS)
        return _from_items(data, layout.lines)
    if np.ma.is_masked(data):
        data = np.where(data.mask, "", _plain(data.data).astype(str))
    array, lines = np.asarray(data), layout.lines
    if array.ndim not in (1, 2) or array.dtype.kind not in "biufUSO":
        raise InputError("an array holds one trial of symbols, or one trial in each row")
    if layout.trial or layout.by or (array.ndim == 2 and layout.names_columns):
        columns = _plain(array).reshape(len(array), -1).T.astype(str).tolist()
        return from_columns([""] * len(columns), columns, layout)
    if array.dtype.kind == "O":
        return _from_items(array.tolist(), lines)
    if array.ndim == 2 and array.shape[1] > 1 and not lines:
        refuse_if_tall(*array.shape)
    values, codes = np.unique(_plain(array), return_inverse=True)
    whole = array.ndim == 1 or array.shape[1] == 1 or lines == "joined"
    lengths = [array.size] if whole else [array.shape[1]] * len(array)
    if values.dtype.kind == "f" and values.itemsize < 8:
        # Widened as it is, a single-precision 0.3 would lie above a cut or a bin's edge at 0.3.
        values = values.astype(str).astype(float)
    tokens = values if array.dtype.kind in "biuf" else values.astype(str).tolist()
    return Readings(tokens, codes.ravel(), lengths)


def _plain(array: np.ndarray) -> np.ndarray:
    return array.astype(np.uint8) if array.dtype == bool else array


def _from_pandas(data: "DataFrame | Series", layout: DataOptions) -> Readings:
    """A DataFrame or a Series, whose missing values are the blank cells of its file.

    An index with a name, such as `subject`, counts as a column.
    """
    has_labels = any(name and name not in getattr(data, "columns", ()) for name in data.index.names)
    if data.ndim == 1 and not has_labels and not data.isna().any():
        return _from_object(data.to_numpy(), layout)
    table = data.to_frame() if data.ndim == 1 else data
    if table.shape[1] == 1 and layout.column is None:
        layout = layout._replace(column=str(table.columns[0]))
    if has_labels:
        table = table.reset_index(allow_duplicates=True)
    columns = [_cells(column) for _, column in table.items()]
    return from_columns(list(map(str, table.columns)), columns, layout)


def _cells(column: "Series") -> list[str]:
    codes, values = column.factorize()
    return list(np.array([*map(str, values), ""], dtype=object)[codes])


def _from_items(data: object, lines: str | None) -> Readings:
    if not isinstance(data, Iterable):
        raise InputError(f"{quoted(data)} is not a sequence of symbols")
    items = list(data)
    kinds = set(map(type, items))
    if kinds == {float} or kinds == {int}:
        tokens, codes = numbered(items)
        return Readings(list(map(str, tokens)), codes, [len(items)])
    if items and all(isinstance(item, str) for item in items):
        if lines is None and are_names(set(map(composed, set(items))), len(items)) is not False:
            return from_tokens([items])
        items = list(map(composed, items))
        return from_characters(["".join(items)] if lines == "joined" else items)
    if items and all(isinstance(item, Iterable) for item in items):
        trials = [list(map(_token, item)) for item in items]
        return from_tokens([list(chain(*trials))] if lines == "joined" else trials)
    return from_tokens([list(map(_token, items))])


def _token(item: object) -> str:
    return "" if item is None else str(item)


def sequences_text(data: Sequences) -> str:
    """One trial a line, with tabs between symbols unless each is one character."""
    gap = "\t" if any(len(symbol) > 1 for symbol in data.alphabet) else ""
    names = np.array(data.alphabet, dtype=object)
    return "".join(gap.join(names[trial]) + "\n" for trial in data.trials)
