"""Which rows of a table make each trial, and in what order.

Rows with the same labels, such as `subject` and `trial`, belong together wherever they stand. A
column of times puts them in order. A trial also ends where another column says that it may:
see `cuts`.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from catalog.errors import InputError, quoted
from catalog.formats.data.clocks import (
    Columns,
    Rows,
    clock_to_sort_by,
    clocks_in,
    in_time_order,
    refined,
    refuse_if_shuffled,
    rises,
    steps_of,
)
from catalog.formats.data.cuts import (
    SHORTEST_STRETCH,
    counted_on,
    cuts_by,
    refuse_if_following_data,
    refuse_if_many,
)
from catalog.formats.data.headings import CALENDAR, IDENTIFIER, STAGE, TIME, is_trial_number
from catalog.formats.data.sources import is_in_each_once, refuse_mixed_events, refuse_mixed_rows
from catalog.formats.data.spellings import usual_spellings
from catalog.formats.data.times import times_in
from catalog.formats.data.trials import MISSING, numbered, plain_name
from catalog.formats.options import DataOptions
from catalog.formats.shared.reading import listed
from catalog.formats.shared.symbols import look_alikes
from catalog.theory.inference.data import Floats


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
    group, identifiers = _by_identifiers(named, others, layout)
    others = {name: cells for name, cells in others.items() if name not in identifiers}
    _refuse_if_breaking_count(identifiers, named, others, layout)
    for name, codes in identifiers.items():
        if not (layout.are_numbers or is_trial_number(name)):
            refuse_if_following_data(name, np.diff(codes) != 0, symbols, np.diff(named) != 0)
    codes_of |= identifiers
    guessed = list(identifiers)

    clocks = clocks_in(others, layout)
    order = np.argsort(group, kind="stable")
    ends = np.diff(group[order]) != 0
    sorted_by = clock_to_sort_by(clocks, group, order, ends, layout)
    if not (sorted_by or layout.time or layout.bin):
        refuse_if_shuffled(others, clocks, group, order, ends)
    notes += [note for names, _ in labels.values() for note in look_alikes(names, "labels")]
    unnamed = others
    if sorted_by:
        order = in_time_order(clocks[sorted_by], group, order, ends)
        others = {sorted_by: others[sorted_by]}
        notes += [] if layout.time else [f"put the rows in order of {quoted(sorted_by)}"]
    if layout.lines != "joined":
        rising = (times for times in clocks.values() if (steps_of(times, order, ends) >= 0).all())
        clock = next(rising, np.zeros(size))
        counted = counted_on(clocks, order, ends)
        in_order = symbols[order]
        for name in (*others, *(() if layout.bin else layout.by)):
            if name in others:
                checked = None if layout.are_numbers or name == layout.time else in_order
                cuts = cuts_by(name, others[name], clocks.get(name), checked, counted, order, ends)
            else:
                cuts = np.diff(_blocks(name, codes_of, clock)[order]) != 0
            if (cuts & ~ends).any():
                ends |= cuts
                guessed.append(name)
        if layout.bin:
            refuse_mixed_events(unnamed, order, ends)
        for name, times in clocks.items():
            refuse_mixed_rows(unnamed, name, times, order, ends)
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


def _groups(labels: Iterable[Rows], size: int) -> Rows:
    """A number for each combination of the labels."""
    return reduce(refined, labels, np.zeros(size, dtype=np.intp))


def _by_identifiers(
    group: Rows, columns: Columns, layout: DataOptions
) -> tuple[Rows, dict[str, Rows]]:
    """The groups, parted further by columns with names such as `subject`; and their labels."""
    # A column that numbers every row, as `trial` often does within a subject, is a clock.
    most = len(group) - 1 if layout.bin else len(group) / 2
    parting = {}
    for name in sorted(filter(IDENTIFIER.fullmatch, columns), key=is_trial_number):
        codes = _labels(columns[name])[1]
        finer = refined(group, codes)
        if name != layout.time and group.max() < finer.max() < most:
            if is_trial_number(name):
                _refuse_if_counting_rows(name, group, finer, columns, layout)
            group = finer
            parting[name] = codes
    return group, parting


def _refuse_if_breaking_count(
    guessed: Mapping[str, Rows], named: Rows, columns: Columns, layout: DataOptions
) -> None:
    """Where the trials are counted right across a label, such as `sequence`, it may label none."""
    if layout.bin or layout.time or not guessed:
        return
    counters = {name: cells for name, cells in columns.items() if is_trial_number(name)}
    for name, numbers in product(guessed, clocks_in(counters, layout).values()):
        rest = (codes for other, codes in guessed.items() if other != name)
        group = _groups([named, *rest], len(named))
        order = np.lexsort((numbers, group))
        ends = np.diff(group[order]) != 0
        if (steps_of(numbers, order, ends) > 0).all():
            refuse_if_many(name, (np.diff(guessed[name][order]) != 0) & ~ends)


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
        if is_in_each_once(cells, trials) and (STAGE.fullmatch(other) or times_in(cells) is None):
            raise InputError(
                f"each {quoted(name)} comes once for each {quoted(other)}; if it orders the rows "
                f"of each, say --trial {quoted(other)} --time {quoted(name)}, and if rows with one "
                f"number make a sequence, --trial {quoted(name)}"
            )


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
    are_long = np.median(np.bincount(blocks)) >= SHORTEST_STRETCH
    return blocks if are_long else np.zeros_like(rest)
