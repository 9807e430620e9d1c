"""Tables that mix the rows of several sources, such as two electrodes or two melted variables."""

import numpy as np

from catalog.errors import InputError, quoted
from catalog.formats.data.clocks import Columns, Flags, Rows, refined
from catalog.formats.data.cuts import are_many
from catalog.formats.data.headings import CALENDAR, SOURCE
from catalog.formats.data.times import times_in
from catalog.formats.data.trials import numbered
from catalog.theory.inference.data import Floats

_MOST_KINDS = 16
"""Under an unknown heading, more values than this measure the events, and name no sources."""


def refuse_mixed_events(columns: Columns, order: Rows, ends: Flags) -> None:
    """A label that keeps changing from one event to the next may tell trains apart."""
    for name, cells in columns.items():
        values, codes = numbered(cells)
        is_label = SOURCE.search(name) or len(values) <= _MOST_KINDS
        if is_label and are_many((np.diff(codes[order]) != 0) & ~ends):
            raise _mixed(f"the events differ in {quoted(name)}", name)


def refuse_mixed_rows(
    columns: Columns, clock: str, times: Floats, order: Rows, ends: Flags
) -> None:
    """So may a label that comes once at each time, where several rows share one."""
    is_tie = (np.diff(times[order]) == 0) & ~ends
    if not are_many(is_tie):
        return
    moments = np.append(0, np.cumsum(~is_tie))
    for name, cells in columns.items():
        # Numbers may be a finer clock, as months are, and so may words within a day.
        may_be_clock = CALENDAR.match(clock) or times_in(cells[:1]) is not None
        if (SOURCE.search(name) or not may_be_clock) and is_in_each_once(cells, moments, order):
            raise _mixed(f"each {quoted(clock)} comes once for each {quoted(name)}", name)


def is_in_each_once(cells: list[str], groups: Rows, order: Rows | slice = slice(None)) -> bool:
    """Whether no group has a value twice, and some group has them all."""
    values, codes = numbered(cells)
    fill_a_group = 1 < len(values) == np.bincount(groups).max()
    return bool(fill_a_group and refined(groups, codes[order]).max() + 1 == len(cells))


def _mixed(cause: str, name: str) -> InputError:
    return InputError(
        f"{cause}; if that tells sources apart, say --by {quoted(name)} for a result for each or "
        f"--trial {quoted(name)} for one of them all, and if not, --lines joined"
    )
