"""Which rows of a table make each trial, and in what order.

Rows with the same labels, such as `subject` and `trial`, belong together wherever they stand. A
column of times puts them in order. A trial also ends where another column says that it may: a
needless cut loses little, but a join makes up words. Yet cuts that follow the data, as those of a
column of run lengths do, hide words too. Where they may, the user is asked.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np

from catalog.errors import InputError, quoted
from catalog.formats.data.clocks import (
    Columns,
    Flags,
    Rows,
    clock_to_sort_by,
    clocks_in,
    even_step,
    in_time_order,
    refuse_if_shuffled,
    rises,
    steps_of,
)
from catalog.formats.data.headings import CALENDAR, IDENTIFIER, STAGE, TIME, is_trial_number
from catalog.formats.data.spellings import usual_spellings
from catalog.formats.data.times import times_in
from catalog.formats.data.trials import MISSING, numbered, plain_name
from catalog.formats.options import DataOptions
from catalog.formats.shared.reading import listed
from catalog.formats.shared.symbols import look_alikes
from catalog.theory.inference.data import Floats

_SHORTEST_STRETCH = 4
"""A value that fewer rows share, on average, is a coarse time, and labels no trial."""
_MANY_CUTS = 20
"""Fewer cuts than this show no pattern."""
_LONG_STRETCH = 50
"""Cuts that leave so many rows between them, on average, hide few words."""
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


def arranged(columns: Columns, symbols: Rows, layout: DataOptions) -> Arrangement:
    """The trials that these columns make of a column of symbols. Options name columns exactly."""
    size = len(symbols)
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
    named = group
    group, guessed = _by_identifiers(group, others, layout)
    _refuse_if_breaking_count(guessed, named, others, layout)
    others = {name: cells for name, cells in others.items() if name not in guessed}
    codes_of |= {name: _labels(columns[name])[1] for name in guessed}
    for name in guessed:
        if not (layout.are_numbers or is_trial_number(name)):
            _refuse_if_following_data(
                name, np.diff(codes_of[name]) != 0, symbols, np.diff(named) != 0
            )

    clocks = clocks_in(others, layout)
    order = np.argsort(group, kind="stable")
    ends = np.diff(group[order]) != 0
    sorted_by = clock_to_sort_by(clocks, group, order, ends, layout)
    if not (sorted_by or layout.time or layout.bin):
        refuse_if_shuffled(others, clocks, group, order, ends)
    notes += [note for names, _ in labels.values() for note in look_alikes(names, "labels")]
    if sorted_by:
        order = in_time_order(clocks[sorted_by], group, order, ends)
        others = {sorted_by: others[sorted_by]}
        notes += [] if layout.time else [f"put the rows in order of {quoted(sorted_by)}"]
    if layout.lines != "joined":
        rising = (times for times in clocks.values() if (steps_of(times, order, ends) >= 0).all())
        clock = next(rising, np.zeros(size))
        counted = _counted(clocks, order, ends)
        for name in (*others, *(() if layout.bin else layout.by)):
            if name in others:
                cuts = _cuts(name, others[name], clocks.get(name), counted, order, ends)
                if (cuts & ~ends).any() and not layout.are_numbers and name != layout.time:
                    if name not in clocks and _is_streak(others[name], symbols, order, ends):
                        if not counted.any():
                            raise _following_data(name)
                        cuts = cuts & ~counted
                    _refuse_if_following_data(name, cuts, symbols[order], ends)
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


def _by_identifiers(group: Rows, columns: Columns, layout: DataOptions) -> tuple[Rows, list[str]]:
    """The groups, parted further by columns with names such as `subject`; and those columns."""
    # A column that numbers every row, as `trial` often does within a subject, is a clock.
    most = len(group) - 1 if layout.bin else len(group) / 2
    parting = []
    for name in sorted(filter(IDENTIFIER.fullmatch, columns), key=is_trial_number):
        finer = _refined(group, _labels(columns[name])[1])
        if name != layout.time and group.max() < finer.max() < most:
            if is_trial_number(name):
                _refuse_if_counting_rows(name, group, finer, columns, layout)
            group = finer
            parting.append(name)
    return group, parting


def _refuse_if_breaking_count(
    guessed: list[str], named: Rows, columns: Columns, layout: DataOptions
) -> None:
    """Where the trials are counted right across a label, such as `sequence`, it may label none."""
    if layout.bin or layout.time:
        return
    codes = {name: _labels(columns[name])[1] for name in guessed}
    unused = {
        name: columns[name] for name in columns if is_trial_number(name) and name not in codes
    }
    for name in guessed:
        group = _groups([named, *(codes[other] for other in guessed if other != name)], len(named))
        for numbers in clocks_in(unused, layout).values():
            order = np.lexsort((numbers, group))
            ends = np.diff(group[order]) != 0
            changes = (np.diff(codes[name][order]) != 0) & ~ends
            if (steps_of(numbers, order, ends) > 0).all() and _are_many(changes):
                raise _doubtful_label(name)


def _are_many(cuts: Flags) -> bool:
    return int(cuts.sum()) >= max(_MANY_CUTS, len(cuts) / _LONG_STRETCH)


def _doubtful_label(name: str) -> InputError:
    return InputError(
        f"{quoted(name)} changes often while the trials are counted on; if it tells sequences "
        f"apart, say --trial {quoted(name)}, and if not, use only the columns that you name with "
        "--lines joined"
    )


def _refuse_if_counting_rows(
    name: str, group: Rows, trials: Rows, columns: Columns, layout: DataOptions
) -> None:
    """Trial numbers that run 1, 2, 3, 1, 2, 3 may order the rows of each day, or interleave trials.

    Only a clock that is finer than days shows that they interleave.
    """
    has_clock = any(TIME.fullmatch(each) and not CALENDAR.match(each) for each in columns)
    if layout.bin or (layout.time != "none" and (layout.time or has_clock)):
        return
    numbers = times_in(columns[name])
    order = np.argsort(group, kind="stable")
    if numbers is not None and rises(steps_of(numbers, order, np.diff(group[order]) != 0)):
        raise InputError(
            f"{quoted(name)} counts up row by row, and starts again; if it orders the rows of each "
            f"session, say --time {quoted(name)}, and if rows with one number make a sequence, "
            f"--trial {quoted(name)}"
        )
    for other, cells in columns.items():
        if _is_in_each_once(cells, trials) and (STAGE.fullmatch(other) or times_in(cells) is None):
            raise InputError(
                f"each {quoted(name)} comes once for each {quoted(other)}; if it orders the rows "
                f"of each, say --trial {quoted(other)} --time {quoted(name)}, and if rows with one "
                f"number make a sequence, --trial {quoted(name)}"
            )


def _is_in_each_once(cells: list[str], trials: Rows) -> bool:
    """Whether no trial has a value twice, and some trial has them all."""
    values, codes = numbered(cells)
    fill_a_trial = 1 < len(values) == np.bincount(trials).max()
    return bool(fill_a_trial and _refined(trials, codes).max() + 1 == len(cells))


def _counted(clocks: Mapping[str, Floats], order: Rows, ends: Flags) -> Flags:
    """For each pair of neighbouring rows, whether the number of the trial rises between them."""
    counters = (numbers for name, numbers in clocks.items() if is_trial_number(name))
    for numbers in counters:
        if rises(steps_of(numbers, order, ends)):
            return (np.diff(numbers[order]) > 0) & ~ends
    return np.zeros_like(ends)


def _refuse_if_following_data(name: str, cuts: Flags, symbols: Rows, ends: Flags) -> None:
    """Cuts that fall just where the symbol changes would leave data that never switch."""
    changes = np.diff(symbols) != 0
    at_cuts, between = changes[cuts & ~ends], changes[~cuts & ~ends]
    if not (len(at_cuts) and at_cuts.all() and len(between) >= _MANY_CUTS):
        return
    if not between.any() or (len(at_cuts) >= _MANY_CUTS and between.mean() < 1 / 2):
        raise _following_data(name)


def _is_streak(cells: list[str], symbols: Rows, order: Rows, ends: Flags) -> bool:
    """Whether the symbols alone say where a count rises: at each repeat, or at certain symbols.

    That shows in a table whose few cuts show no pattern.
    """
    counts = times_in(cells)
    if counts is None or (~ends).sum() < _MANY_CUTS:
        return False
    steps = steps_of(counts, order, ends)
    before, after = symbols[order][:-1][~ends], symbols[order][1:][~ends]
    return rises(steps) and any(
        not np.isin(cause[steps <= 0], cause[steps > 0]).any()
        for cause in (before == after, before, after)
    )


def _following_data(name: str) -> InputError:
    return InputError(
        f"{quoted(name)} would end a trial only where the symbol changes, as if it were made "
        "from the data or the rows were sorted by them; name what tells sequences apart with "
        "--trial, or what orders them with --time, or use neither with --lines joined"
    )


def _cuts(
    name: str, cells: list[str], clock: Floats | None, counted: Flags, order: Rows, ends: Flags
) -> Flags:
    """For each pair of neighbouring rows, whether this column says that a trial ends there.

    It does where numbers that rise go back, where an even clock skips, and where a column that
    keeps each of its values for one stretch takes the next.
    """
    times = times_in(cells) if clock is None else clock
    if times is not None and rises(steps := steps_of(times, order, ends)):
        tick = None if clock is None else even_step(steps)
        changes = np.diff(times[order])
        cuts: Flags = (changes < 0) | (changes > _SKIP * (tick or np.inf))
        # A count such as a streak of wins starts again while the trials go on.
        return cuts & ~counted if clock is None and _are_many(cuts & counted) else cuts
    codes = numbered(cells)[1][order]
    differ = np.diff(codes) != 0
    stretches = int((differ | ends).sum()) + 1
    labels = int(_refined(np.append(0, np.cumsum(ends)), codes).max()) + 1
    is_label = _SHORTEST_STRETCH * stretches <= len(cells) and labels == stretches
    if is_label and _are_many(differ & counted):
        raise _doubtful_label(name)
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
