"""The columns that give the order of a table's rows.

`group` numbers the rows that belong together. `order` lists the rows group by group, and `ends`
says of each pair of neighbours in it whether a trial ends between them.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from catalog.errors import InputError, quoted
from catalog.formats.data.headings import TIME, is_trial_number
from catalog.formats.data.times import times_in
from catalog.formats.options import DataOptions
from catalog.theory.inference.data import Floats

Rows = NDArray[np.intp]
Flags = NDArray[np.bool_]
Columns = Mapping[str, list[str]]

_FEWEST_COUNTED = 5
"""Fewer rows may hold different whole numbers that follow one another by chance."""
_MOSTLY = 2 / 3
"""A clock rises at this share of its steps, as it does in trials of three rows or more."""
_JITTER = 0.12
"""Steps that differ by this fraction, as months do, are still even."""


def clocks_in(columns: Columns, layout: DataOptions) -> dict[str, Floats]:
    """The columns that may give the order of the rows."""
    if layout.bin or layout.time == "none":
        return {}
    usual = [name for name in columns if TIME.fullmatch(name) or is_trial_number(name)]
    found = {name: times_in(columns[name]) for name in ([layout.time] if layout.time else usual)}
    for name, times in found.items():
        # Words such as `morning` may be a label, but what begins with a digit is meant as a time.
        if times is None and (layout.time or (TIME.fullmatch(name) and _is_dated(columns[name]))):
            raise InputError(
                f"the order of the times in {quoted(name)} cannot be told; write them as numbers "
                "or as 2024-01-31 14:05, or keep the order of the rows with --time none"
            )
    return {name: times for name, times in found.items() if times is not None}


def _is_dated(cells: list[str]) -> bool:
    return cells[0].strip()[:1].isdigit()


def refined(group: Rows, codes: Rows) -> Rows:
    """The groups, each parted further by these codes."""
    return np.unique(group * len(group) + codes, return_inverse=True)[1]


def steps_of(times: Floats, order: Rows, ends: Flags) -> Floats:
    """From each row to the next of its trial."""
    return np.diff(times[order])[~ends]


def rises(steps: Floats) -> bool:
    return bool(len(steps) and np.mean(steps > 0) >= _MOSTLY)


def even_step(steps: Floats) -> float | None:
    """The usual step of a clock that ticks evenly."""
    usual = float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0
    is_even = usual and np.mean(np.abs(steps - usual) <= _JITTER * usual) >= _MOSTLY
    return usual if is_even else None


def in_time_order(times: Floats, group: Rows, order: Rows, ends: Flags) -> Rows:
    """Where the newest row is first, so it is among rows of one time."""
    rows = order if (steps_of(times, order, ends) > 0).any() else order[::-1]
    return rows[np.lexsort((times[rows], group[rows]))]


def clock_to_sort_by(
    clocks: Mapping[str, Floats], group: Rows, order: Rows, ends: Flags, layout: DataOptions
) -> str | None:
    """None if the rows stay as they are. A column called `time` may also hold reaction times."""
    steps = {name: steps_of(times, order, ends) for name, times in clocks.items()}
    unsorted = [name for name in clocks if (steps[name] < 0).any()]
    if any(name not in unsorted and (steps[name] > 0).any() for name in clocks):
        return None
    settles = {}
    for name in unsorted:
        ticks = steps_of(clocks[name], in_time_order(clocks[name], group, order, ends), ends)
        settles[name] = (ticks > 0).all()
        if (steps[name] <= 0).all() or (settles[name] and (layout.time or even_step(ticks))):
            return name
    if not unsorted or any(map(rises, steps.values())):
        return None
    name = unsorted[0]
    if settles[name]:
        mend = f"sort them with --time {quoted(name)}"
    else:
        mend = "some times repeat or are missing; name all that tells trials apart with --trial"
    raise _out_of_order(name, mend)


def refuse_if_shuffled(
    columns: Columns, clocks: Mapping[str, Floats], group: Rows, order: Rows, ends: Flags
) -> None:
    """A column that counts each trial's rows out of order may be their clock, under any name.

    It may as well number stimuli that came in a random order, so it is never sorted by unasked.
    Beside a clock that is in order, only the numbers of trials raise a doubt.
    """
    if np.bincount(group).max() < _FEWEST_COUNTED:
        return
    in_order, shuffled = list[str](), list[str]()
    for name, cells in columns.items():
        numbers = times_in(cells) if cells[0].strip().isdecimal() else None
        if numbers is None:
            continue
        ticks = steps_of(numbers, np.lexsort((numbers, group)), ends)
        if (ticks > 0).all() and even_step(ticks) == 1:
            (in_order if (steps_of(numbers, order, ends) > 0).all() else shuffled).append(name)
    for name in shuffled:
        if not in_order and (is_trial_number(name) or not clocks):
            raise _out_of_order(name, f"sort them with --time {quoted(name)}")


def _out_of_order(name: str, mend: str) -> InputError:
    return InputError(
        f"the rows are not in order of {quoted(name)}; {mend}, or keep their order with --time none"
    )
