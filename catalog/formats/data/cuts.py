"""Where a column that nobody named says that a trial ends.

A needless cut loses little, but a join makes up words. Yet cuts that follow the data, as those of a
column of run lengths do, hide words too. Where they may, the user is asked.

A set of cuts has a flag for each pair of neighbours in `order`, as `ends` has; see `clocks`.
"""

from collections.abc import Mapping

import numpy as np

from catalog.errors import InputError, quoted
from catalog.formats.data.clocks import Flags, Rows, even_step, refined, rises, steps_of
from catalog.formats.data.headings import is_trial_number
from catalog.formats.data.times import times_in
from catalog.formats.data.trials import numbered
from catalog.theory.inference.data import Floats

SHORTEST_STRETCH = 4
"""A value that fewer rows share, on average, is a coarse time, and labels no trial."""
_MANY_CUTS = 20
"""Fewer cuts than this show no pattern."""
_LONG_STRETCH = 50
"""Cuts that leave so many rows between them, on average, hide few words."""
_SKIP = 1.5
"""A step of so many usual ones has passed over a row."""


def counted_on(clocks: Mapping[str, Floats], order: Rows, ends: Flags) -> Flags:
    """For each pair of neighbouring rows, whether the number of the trial rises between them."""
    counters = (numbers for name, numbers in clocks.items() if is_trial_number(name))
    for numbers in counters:
        if rises(steps_of(numbers, order, ends)):
            return (np.diff(numbers[order]) > 0) & ~ends
    return np.zeros_like(ends)


def cuts_by(
    name: str,
    cells: list[str],
    clock: Floats | None,
    symbols: Rows | None,
    counted: Flags,
    order: Rows,
    ends: Flags,
) -> Flags:
    """Where this column says that a trial ends. It is checked against `symbols`, in `order`.

    It does where numbers that rise go back, where an even clock skips, and where a column that
    keeps each of its values for one stretch takes the next.
    """
    times = times_in(cells) if clock is None else clock
    if times is None or not rises(steps := steps_of(times, order, ends)):
        cuts = _of_stretches(name, cells, counted, order, ends)
    elif clock is not None:
        changes = np.diff(clock[order])
        cuts = (changes < 0) | (changes > _SKIP * (even_step(steps) or np.inf))
    else:
        cuts = _of_count(name, np.diff(times[order]), symbols, counted, ends)
    if symbols is not None:
        refuse_if_following_data(name, cuts, symbols, ends)
    return cuts


def _of_stretches(name: str, cells: list[str], counted: Flags, order: Rows, ends: Flags) -> Flags:
    codes = numbered(cells)[1][order]
    differ: Flags = np.diff(codes) != 0
    stretches = int((differ | ends).sum()) + 1
    labels = int(refined(np.append(0, np.cumsum(ends)), codes).max()) + 1
    is_label = SHORTEST_STRETCH * stretches <= len(cells) and labels == stretches
    if is_label:
        refuse_if_many(name, differ & counted)
    return differ if is_label else ends


def _of_count(
    name: str, changes: Floats, symbols: Rows | None, counted: Flags, ends: Flags
) -> Flags:
    """A count such as a streak of wins starts again while the trials go on."""
    restarts = changes < 0
    cuts = restarts & ~counted if are_many(restarts & counted) else restarts
    if symbols is None or not (cuts & ~ends).any() or not _is_streak(changes, symbols, ends):
        return cuts
    if not counted.any():
        raise _following_data(name)
    return restarts & ~counted


def _is_streak(changes: Floats, symbols: Rows, ends: Flags) -> bool:
    """Whether the symbols alone say where a count rises: at each repeat, or at certain symbols.

    That shows in a table whose few cuts show no pattern.
    """
    steps, before, after = changes[~ends], symbols[:-1][~ends], symbols[1:][~ends]
    return len(steps) >= _MANY_CUTS and any(
        not np.isin(cause[steps <= 0], cause[steps > 0]).any()
        for cause in (before == after, before, after)
    )


def are_many(cuts: Flags) -> bool:
    return int(cuts.sum()) >= max(_MANY_CUTS, len(cuts) / _LONG_STRETCH)


def refuse_if_many(name: str, changes: Flags) -> None:
    """A label that often changes while the trials are counted on may label none."""
    if are_many(changes):
        raise InputError(
            f"{quoted(name)} changes often while the trials are counted on; if it tells sequences "
            f"apart, say --trial {quoted(name)}, and if not, use only the columns that you name "
            "with --lines joined"
        )


def refuse_if_following_data(name: str, cuts: Flags, symbols: Rows, ends: Flags) -> None:
    """Cuts that fall just where the symbol changes would leave data that never switch."""
    changes = np.diff(symbols) != 0
    at_cuts, between = changes[cuts & ~ends], changes[~cuts & ~ends]
    if not (len(at_cuts) and at_cuts.all() and len(between) >= _MANY_CUTS):
        return
    if not between.any() or (len(at_cuts) >= _MANY_CUTS and between.mean() < 1 / 2):
        raise _following_data(name)


def _following_data(name: str) -> InputError:
    return InputError(
        f"{quoted(name)} would end a trial only where the symbol changes, as if it were made "
        "from the data or the rows were sorted by them; name what tells sequences apart with "
        "--trial, or what orders them with --time, or use neither with --lines joined"
    )
