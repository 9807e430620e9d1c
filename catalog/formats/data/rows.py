"""Which rows of a table make each trial, and in what order.

Rows with the same labels, such as `subject` and `trial`, belong together wherever they stand. A
column of times puts them in order. A trial also ends where another column says that it may: a
needless cut loses little, but a join makes up words.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from catalog.errors import InputError, quoted
from catalog.formats.data.spellings import usual_spellings
from catalog.formats.data.times import times_in
from catalog.formats.data.trials import MISSING, numbered, plain_name
from catalog.formats.options import DataOptions
from catalog.formats.shared.reading import listed
from catalog.formats.shared.symbols import look_alikes
from catalog.theory.inference.data import Floats

Rows = NDArray[np.intp]
Flags = NDArray[np.bool_]
Columns = Mapping[str, list[str]]

TIME = re.compile(
    r"(?i)(?:t|time|timestamp|date|datetime|step|frame|day|year|onset)"
    r"(?:[ _.]?\(?(?:s|ms|sec|min|step|point|stamp|index|no|number)\)?)?"
)
IDENTIFIER = re.compile(
    r"(?i)(subj|subject|participant|individual|animal|mouse|patient|user|neuron|unit|session|run"
    r"|rat|bird|monkey|block|trial|bout|episode|seq|sequence|series|rep|replicate|chain|id)"
    r"[ _.]?(?:id|no\.?|nr\.?|num|number|idx|index|#)?"
)
_CALENDAR = re.compile(r"(?i)(?:date|day|year)(?!time).*")
_SHORTEST_STRETCH = 4
"""A value that fewer rows share, on average, is a coarse time, and labels no trial."""
_FEWEST_COUNTED = 5
"""Fewer rows may hold different whole numbers that follow one another by chance."""
_MOSTLY = 2 / 3
"""A clock rises at this share of its steps, as it does in trials of three rows or more."""
_JITTER = 0.12
"""Steps that differ by this fraction, as months do, are still even."""
_SKIP = 1.5
"""A step of so many usual ones has passed over a row."""


class Arrangement(NamedTuple):
    """The rows of a table, as trials."""

    order: Rows
    starts: Rows
    """Where in `order` each trial begins."""
    owners: list[tuple[str, ...]]
    """For each trial, its values in the columns of `--by`."""
    notes: list[str]


def arranged(columns: Columns, size: int, layout: DataOptions) -> Arrangement:
    """The trials that these columns make of `size` rows. The options name columns exactly."""
    columns, notes = _with_usual_labels(columns, layout)
    labels = {name: _required_labels(name, columns[name]) for name in (*layout.by, *layout.trial)}
    codes_of = {name: codes for name, (_, codes) in labels.items()}
    group = _groups(codes_of.values(), size)
    if layout.trial and not layout.bin and 1 < size == group.max() + 1:
        raise InputError(
            f"by {listed(layout.trial)} each row is a trial of its own; "
            f"if that column gives the order of the rows, say --time {quoted(layout.trial[-1])}"
        )
    others = {name: cells for name, cells in columns.items() if name not in labels}
    if layout.lines == "joined":
        others = {name: cells for name, cells in others.items() if name == layout.time}
    group, guessed = _by_identifiers(group, others, layout)
    others = {name: cells for name, cells in others.items() if name not in guessed}
    codes_of |= {name: _labels(columns[name])[1] for name in guessed}

    clocks = _clocks(others, layout)
    order = np.argsort(group, kind="stable")
    ends = np.diff(group[order]) != 0
    sorted_by = _clock_to_sort_by(clocks, group, order, ends, layout)
    if not (clocks or layout.time or layout.bin):
        _refuse_if_shuffled(others, group, order, ends)
    notes += [note for names, _ in labels.values() for note in look_alikes(names, "labels")]
    if sorted_by:
        order = _in_time_order(clocks[sorted_by], group, order, ends)
        others = {sorted_by: others[sorted_by]}
        notes += [] if layout.time else [f"put the rows in order of {quoted(sorted_by)}"]
    if layout.lines != "joined":
        rising = (times for times in clocks.values() if (_steps(times, order, ends) >= 0).all())
        clock = next(rising, np.zeros(size))
        for name in (*others, *(() if layout.bin else layout.by)):
            if name in others:
                cuts = _cuts(others[name], clocks.get(name), order, ends)
            else:
                cuts = np.diff(_blocks(name, codes_of, clock)[order]) != 0
            if (cuts & ~ends).any():
                ends |= cuts
                guessed.append(name)
    starts = np.append(0, np.flatnonzero(ends) + 1)
    if guessed:
        parting = dict.fromkeys([*labels, *guessed])
        notes.append(
            f"parted the rows into {len(starts):,} trials by {listed(parting)}; "
            f"--lines joined reads {'those of a label' if labels else 'them'} as one"
        )
    by = [labels[name] for name in layout.by]
    owners = [tuple(names[codes[row]] for names, codes in by) for row in order[starts].tolist()]
    return Arrangement(order, starts, owners, notes)


def _with_usual_labels(columns: Columns, layout: DataOptions) -> tuple[Columns, list[str]]:
    """The columns, with one spelling for each subject or trial; and the notes on that."""
    respelled, notes = dict(columns), []
    for name, cells in columns.items():
        is_guessed = IDENTIFIER.fullmatch(name) and layout.lines != "joined"
        if is_guessed or name in (*layout.by, *layout.trial):
            counts = Counter[str]()
            for cell, count in Counter(cells).items():
                counts[plain_name(cell)] += count
            usual, said = usual_spellings(counts, layout.case)
            if usual:
                respelled[name] = [usual.get(plain_name(cell), cell) for cell in cells]
            notes += said
    return respelled, notes


def _labels(cells: list[str]) -> tuple[list[str], Rows]:
    """The different labels, and each row's. In a sheet, one may stand only in its first row."""
    written, codes = numbered(cells)
    names, merged = numbered(list(map(plain_name, written)))
    codes = merged[codes]
    if "" in names:
        filled = codes != names.index("")
        if not (filled[1:] & (np.diff(codes) == 0)).any():
            codes = codes[np.maximum.accumulate(np.arange(len(codes)) * filled)]
    return names, codes


def _required_labels(column: str, cells: list[str]) -> tuple[list[str], Rows]:
    names, codes = _labels(cells)
    absent = np.array([name in MISSING for name in names])[codes]
    if absent.any():
        raise InputError(
            f"row {absent.argmax() + 1:,} of the data has no {quoted(column)}; "
            "fill it in, or remove the rows that have none"
        )
    return names, codes


def _refined(group: Rows, codes: Rows) -> Rows:
    return np.unique(group * len(group) + codes, return_inverse=True)[1]


def _groups(labels: Iterable[Rows], size: int) -> Rows:
    """A number for each combination of the labels."""
    return reduce(_refined, labels, np.zeros(size, dtype=np.intp))


def _is_trial_number(name: str) -> bool:
    identifier = IDENTIFIER.fullmatch(name)
    return bool(identifier and identifier[1].lower() == "trial")


def _by_identifiers(group: Rows, columns: Columns, layout: DataOptions) -> tuple[Rows, list[str]]:
    """The groups, parted further by columns with names such as `subject`; and those columns."""
    # A column that numbers every row, as `trial` often does within a subject, is a clock.
    most = len(group) - 1 if layout.bin else len(group) / 2
    parting = []
    for name in sorted(filter(IDENTIFIER.fullmatch, columns), key=_is_trial_number):
        finer = _refined(group, _labels(columns[name])[1])
        if name != layout.time and group.max() < finer.max() < most:
            if _is_trial_number(name):
                _refuse_if_counting_rows(name, group, columns, layout)
            group = finer
            parting.append(name)
    return group, parting


def _refuse_if_counting_rows(name: str, group: Rows, columns: Columns, layout: DataOptions) -> None:
    """Trial numbers that run 1, 2, 3, 1, 2, 3 may order the rows of each day, or interleave trials.

    Only a clock that is finer than days shows that they interleave.
    """
    has_clock = any(TIME.fullmatch(each) and not _CALENDAR.match(each) for each in columns)
    if layout.bin or (layout.time != "none" and (layout.time or has_clock)):
        return
    numbers = times_in(columns[name])
    order = np.argsort(group, kind="stable")
    if numbers is not None and _rises(_steps(numbers, order, np.diff(group[order]) != 0)):
        raise InputError(
            f"{quoted(name)} counts up row by row, and starts again; if it orders the rows of each "
            f"session, say --time {quoted(name)}, and if rows with one number make a sequence, "
            f"--trial {quoted(name)}"
        )


def _clocks(columns: Columns, layout: DataOptions) -> dict[str, Floats]:
    """The columns that may give the order of the rows."""
    if layout.bin or layout.time == "none":
        return {}
    usual = [name for name in columns if TIME.fullmatch(name) or _is_trial_number(name)]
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


def _steps(times: Floats, order: Rows, ends: Flags) -> Floats:
    """From each row to the next of its trial."""
    return np.diff(times[order])[~ends]


def _rises(steps: Floats) -> bool:
    return bool(len(steps) and np.mean(steps > 0) >= _MOSTLY)


def _even_step(steps: Floats) -> float | None:
    """The usual step of a clock that ticks evenly."""
    usual = float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0
    is_even = usual and np.mean(np.abs(steps - usual) <= _JITTER * usual) >= _MOSTLY
    return usual if is_even else None


def _in_time_order(times: Floats, group: Rows, order: Rows, ends: Flags) -> Rows:
    """Where the newest row is first, so it is among rows of one time."""
    rows = order if (_steps(times, order, ends) > 0).any() else order[::-1]
    return rows[np.lexsort((times[rows], group[rows]))]


def _clock_to_sort_by(
    clocks: Mapping[str, Floats], group: Rows, order: Rows, ends: Flags, layout: DataOptions
) -> str | None:
    """None if the rows stay as they are. A column called `time` may also hold reaction times."""
    steps = {name: _steps(times, order, ends) for name, times in clocks.items()}
    unsorted = [name for name in clocks if (steps[name] < 0).any()]
    if any(name not in unsorted and (steps[name] > 0).any() for name in clocks):
        return None
    settles = {}
    for name in unsorted:
        ticks = _steps(clocks[name], _in_time_order(clocks[name], group, order, ends), ends)
        settles[name] = (ticks > 0).all()
        if (steps[name] <= 0).all() or (settles[name] and (layout.time or _even_step(ticks))):
            return name
    if not unsorted or any(map(_rises, steps.values())):
        return None
    name = unsorted[0]
    if settles[name]:
        mend = f"sort them with --time {quoted(name)}"
    else:
        mend = "some times repeat or are missing; name all that tells trials apart with --trial"
    raise _out_of_order(name, mend)


def _refuse_if_shuffled(columns: Columns, group: Rows, order: Rows, ends: Flags) -> None:
    """A column that numbers each trial's rows out of order may be their clock, under any name.

    It may as well number stimuli that came in a random order, so it is never sorted by unasked.
    """
    if np.bincount(group).max() < _FEWEST_COUNTED:
        return
    for name, cells in columns.items():
        numbers = times_in(cells) if cells[0].strip().isdecimal() else None
        if numbers is None or (_steps(numbers, order, ends) == 1).all():
            continue
        if (_steps(numbers, np.lexsort((numbers, group)), ends) == 1).all():
            clocks = (times for times in map(times_in, columns.values()) if times is not None)
            if not any((_steps(times, order, ends) > 0).all() for times in clocks):
                raise _out_of_order(name, f"sort them with --time {quoted(name)}")


def _out_of_order(name: str, mend: str) -> InputError:
    return InputError(
        f"the rows are not in order of {quoted(name)}; {mend}, or keep their order with --time none"
    )


def _cuts(cells: list[str], clock: Floats | None, order: Rows, ends: Flags) -> Flags:
    """For each pair of neighbouring rows, whether this column says that a trial ends there.

    It does where numbers that rise go back, where an even clock skips, and where a column that
    keeps each of its values for one stretch takes the next.
    """
    times = times_in(cells) if clock is None else clock
    if times is not None and _rises(steps := _steps(times, order, ends)):
        tick = None if clock is None else _even_step(steps)
        changes = np.diff(times[order])
        return (changes < 0) | (changes > _SKIP * (tick or np.inf))
    codes = numbered(cells)[1][order]
    differ = np.diff(codes) != 0
    stretches = int((differ | ends).sum()) + 1
    labels = int(_refined(np.append(0, np.cumsum(ends)), codes).max()) + 1
    is_label = _SHORTEST_STRETCH * stretches <= len(cells) and labels == stretches
    return differ if is_label else ends


def _blocks(name: str, labels: Mapping[str, Rows], clock: Floats) -> Rows:
    """A number for each stretch of one value, as of a condition that is left and taken up again.

    Values that change every few rows are those of sources that were recorded side by side. They
    make no blocks.
    """
    rest = _groups((codes for other, codes in labels.items() if other != name), len(clock))
    order = np.lexsort((clock, rest))
    changes = (np.diff(labels[name][order]) != 0) | (np.diff(rest[order]) != 0)
    blocks = np.zeros_like(rest)
    blocks[order[1:]] = np.cumsum(changes)
    are_long = np.median(np.bincount(blocks)) >= _SHORTEST_STRETCH
    return blocks if are_long else np.zeros_like(rest)
