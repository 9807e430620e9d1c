"""Cells that each hold a whole trial, such as `RRLRLL…` or `0,1,1,…`, and not one symbol."""

from dataclasses import replace
from itertools import chain

import numpy as np

from catalog.formats.data.marks import FEWEST_PARTS, SAMPLED_LINES, punctuation_in, separator_in
from catalog.formats.data.trials import (
    MISSING,
    Readings,
    characters_of,
    from_tokens,
    plain_name,
    with_notes,
)
from catalog.formats.data.undivided import LONGEST_NAME, REPEATS, SMALL_ALPHABET
from catalog.formats.options import DataOptions


def mark_in_cells(data: Readings, layout: DataOptions) -> str | None:
    """What parts the symbols inside each cell, which may be "". None if a cell is one symbol."""
    if layout.cut or layout.bin or layout.separator == "line":
        return None
    if layout.separator == "none":
        return ""
    cells = [plain_name(str(token)) for token in data.tokens[:SAMPLED_LINES]]
    cells = [cell for cell in cells if cell not in MISSING]
    if not cells:
        return None
    mark = _mark_in(cells)
    trials = [_parts(cell, mark) for cell in cells]
    alphabet, size = set(chain(*trials)), sum(map(len, trials))
    if size < max(REPEATS * len(alphabet), FEWEST_PARTS * len(trials)):
        return None
    if mark:
        return mark if any(len(set(trial)) < len(trial) for trial in trials) else None
    # Any one of these alone is also true of codons, of long labels or of measurements.
    signs = (
        len(alphabet) <= SMALL_ALPHABET,
        2 * len(data.tokens) > len(data),
        size > LONGEST_NAME * len(trials) and "".join(alphabet - {"-"}).isalnum(),
    )
    return "" if sum(signs) > 1 else None


def _mark_in(cells: list[str]) -> str:
    usual = separator_in(cells)
    return (punctuation_in(cells) if usual in (None, " ") else None) or usual or ""


def _parts(cell: str, mark: str) -> list[str]:
    if cell in MISSING:
        return [cell]
    if not mark:
        return characters_of("".join(cell.split()))
    return [part.strip() for part in cell.strip("[]").split(None if mark == " " else mark)]


def unpacked_cells(data: Readings, mark: str, lines: str | None) -> Readings:
    """The same data with a trial for each cell, unless `lines` joins those of each trial."""
    parts = [_parts(plain_name(str(token)), mark) for token in data.tokens]
    found = from_tokens([parts[code] for code in data.codes.tolist()])
    if lines == "joined":
        ends = np.cumsum([0, *found.lengths])[np.cumsum([0, *data.lengths])]
        return replace(found, lengths=np.diff(ends).tolist(), owners=data.owners, notes=data.notes)
    owners = [owner for owner, cells in zip(data.owners, data.lengths) for _ in range(cells)]
    note = f"read each of the {len(data):,} cells as a trial; --cut none makes each one symbol"
    return with_notes(replace(found, owners=owners, notes=data.notes), note)
