"""The search for the shape with the greatest evidence times prior, at any size.

A climb ends at a local peak. To leave it, the search *overgrows* the machine, by climbing as if
states were cheap, then *prunes* it at their true price, and goes on from there. If that does not
soon settle, it *mends* the machine, by fitting an HMM that begins there; see `relaxing`.

No small edit leads towards a counter, a long period or a long echo, so climbs also begin at cycles
and at Markov chains. Long data are first searched on their opening, where every step is cheaper.
"""

from collections.abc import Iterable, Iterator
from copy import copy
from itertools import count
from math import inf, log
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from catalog.theory.algebra.budgets import Budget, Limit
from catalog.theory.inference.candidates import SHAPE_STATES, Table, markov_tables
from catalog.theory.inference.climbing import QUICK, THOROUGH, Climber, Position
from catalog.theory.inference.data import Floats, Integers, Sequences
from catalog.theory.inference.relaxing import Fit, long_fits, short_fit

SEARCH_STEPS = Limit(
    400_000_000,
    "steps",
    "The search for a shape, on each eightfold longer part of the data",
    "The best shape so far competes",
)
CYCLE_STATES = Limit(
    64, "states", "A counter or a noisy period that the search begins at", "It may be missed"
)

_SHORT, _OPENING = 25_000, 8
"""Longer data than the first are begun on, by searching one part in the second."""
_TINY = 1_500
"""On so few symbols peaks are shallow and tries are cheap, so the search never ends early."""
_COUNTED_SYMBOLS = 8
"""Cycles count only the commonest symbols."""
_CYCLES_CLIMBED = 3
_UNALIGNED_CYCLE, _ALIGNMENTS = 12, 6
"""Trials are fitted to the phases of cycles up to the first size, in so many rounds."""
_QUICK_ROOMS, _THOROUGH_ROOMS = (4, 12, 36), (12, 36)
"""How many states an overgrown machine may add, in the first few tries and in the later ones."""
_CARE = (0.1, 0.3)
"""The range of the share of its price that a state pays meanwhile."""
_ORIGIN_CARE = 0.5
_FEWEST_RETURNS, _MOST_RETURNS, _FAILURES = 3, 8, 12
"""A search ends after so many tries in a row that return to the best peak, or find no better."""
_STATES_A_RETURN = 5
_SAME_PEAK = 3.0
"""Peaks within so many nats are as good as one."""
_NEIGHBOURS, _NEAR = 12, 8.0
"""So many edits of the best shape are tried as its rivals, and kept if within so many nats."""
_BREAKTHROUGH = 0.005
"""The nats a symbol that a peak must gain to be searched from anew."""
_STALLS = 2
"""A fit has fallen into place once so many sweeps bring no such gain."""
_MENDING_TRIES = (4, 16)
"""At these tries, a peak that is still in doubt is mended instead of overgrown."""
_LEAST_MAZE = 16
"""Climbs alone mend the wrong edges of machines with fewer states."""
_A_THIRD_OF_THE_DATA = 3.0
"""At this `care`, the score favours what a third of the data would."""


class SearchOutcome(NamedTuple):
    """What a search found."""

    shapes: list[Table]
    """Irreducible shapes that allow the data, best first. Some may be the same."""
    firm_complexity: float | None
    """If a third of the data would support fewer states, the Cμ of that machine. More data may then
    support more states, and some of the present ones may be false."""


def search(
    data: Sequences, penalty: float, known: tuple[Table, Floats] | None = None, afresh: bool = True
) -> SearchOutcome:
    """The best shapes that climbs reach from a `known` shape, and if `afresh` from the usual ones.

    >>> from catalog.theory.inference.data import sequences_of
    >>> search(sequences_of("ab", np.array([0, 0, 1] * 20), [60]), 1.0).shapes[0].shape
    (3, 2)
    """
    climber = Climber(data, penalty, Budget(SEARCH_STEPS))
    origins = _origins(climber) if afresh else []
    if known and SHAPE_STATES.allows(len(known[0])):
        origins.append(_position(climber, *known))
    peaks = _peaks(climber, origins, _FAILURES)
    best = peaks[0]
    climber.budget = Budget(SEARCH_STEPS)
    least = climber.score(best) - _NEAR
    near = (p for p in climber.neighbours(best, _NEIGHBOURS) if climber.score(p) > least)
    rivals = [*peaks, *filter(None, map(climber.irreducible, near))]
    rivals = sorted(rivals, key=climber.score)[::-1]
    distinct = {round(climber.score(each), 6): each.shape for each in rivals}
    firm = _firm_part(climber, best)
    visits = firm.counts.sum(axis=1) / len(data)
    complexity = None if firm is best else float(entr(visits).sum() / log(2))
    return SearchOutcome(list(distinct.values())[:_NEIGHBOURS], complexity)


def relaxed_origin(data: Sequences, penalty: float, least: float) -> tuple[Table, Floats] | None:
    """The first peak near a fitted HMM that clearly beats the score `least`, with its counts."""
    climber = Climber(data, penalty, Budget(SEARCH_STEPS))
    for fit in long_fits(data):
        peak = _peak_near(climber, fit, least)
        if peak and climber.score(peak) > least + _BREAKTHROUGH * len(data):
            return peak.shape, peak.counts.astype(float)
    return None


def _peak_near(climber: Climber, fit: Fit, least: float) -> Position | None:
    """The peak above a fit's best table, once its tables beat `least` and cease to rise."""
    best, bar, stalls = None, least, 0
    for table, counts in fit:
        origin = _position(climber, table, counts)
        # A table that has lost the state gains by chance about half a nat for each probability.
        promise = climber.score(origin, care=0.0) - origin.table.size + len(origin.table)
        if promise > bar + _BREAKTHROUGH * len(climber.data):
            best, bar, stalls = origin, promise, 0
        elif best and (stalls := stalls + 1) == _STALLS:
            break
    return best and climber.irreducible(climber.climb(best))


def _position(climber: Climber, table: Table, counts: Floats) -> Position:
    return climber.settled(table.astype(np.int64), np.ceil(counts).astype(np.int64))


def _one_state(climber: Climber) -> Position:
    return climber.from_first_state(np.zeros((1, len(climber.data.alphabet)), dtype=np.int64))


def _origins(climber: Climber) -> list[Position]:
    """One state or the peak of long data's opening, and the chain and cycles that rival it."""
    data, origin = climber.data, _one_state(climber)
    if len(data) > _SHORT:
        part = data.opening(len(data) // _OPENING)
        opening = Climber(part, climber.penalty, Budget(SEARCH_STEPS))
        origin = climber.settled(*_peaks(opening, _origins(opening), len(_QUICK_ROOMS))[0][:2])
    chains = _best_of(climber, markov_tables(len(data.alphabet)), origin, 1)
    return [origin, *chains, *_best_of(climber, _cycles(data), origin, _CYCLES_CLIMBED)]


def _peaks(climber: Climber, origins: list[Position], most_failures: int) -> list[Position]:
    """The irreducible positions at which climbs ended, best first."""
    climbed = (climber.irreducible(climber.climb(origin)) for origin in origins)
    peaks = [_one_state(climber), *filter(None, climbed)]
    # A maze of states is what uses up the climbs' budget, so mending it has one of its own.
    mender = copy(climber)
    mender.budget = Budget(SEARCH_STEPS)
    while True:
        peaks += _wander(climber, mender, max(peaks, key=climber.score), most_failures)
        best = max(peaks, key=climber.score)
        if len(best.table) >= _LEAST_MAZE and climber.budget.spent:
            peaks.append(_mended(mender, best))
        finished = climber.polished(max(peaks, key=climber.score))
        peaks.append(climber.irreducible(finished) or best)
        if climber.budget.spent or climber.score(peaks[-1]) < climber.score(best) + _SAME_PEAK:
            return sorted(peaks, key=climber.score, reverse=True)


def _wander(
    climber: Climber, mender: Climber, best: Position, most_failures: int
) -> Iterator[Position]:
    """Overgrow and prune, each time from the last peak even if it was a lower one."""
    last, failures, returns = best, 0, 0
    for tries in count():
        if failures == most_failures or returns == _MOST_RETURNS or climber.budget.spent:
            return
        # A large or a growing machine has more false peaks, so it must be returned to more often.
        enough = max(_FEWEST_RETURNS, len(best.table) // _STATES_A_RETURN)
        if returns == enough and len(climber.data) > _TINY and _firm_part(climber, best) is best:
            return
        if failures < len(_QUICK_ROOMS):
            room, effort = _QUICK_ROOMS[failures], QUICK
        else:
            room, effort = _THOROUGH_ROOMS[failures % len(_THOROUGH_ROOMS)], THOROUGH
        if tries in _MENDING_TRIES and not (returns and _firm_part(climber, best) is best):
            pruned: Position | None = _mended(mender, best)
        else:
            overgrown = climber.climb(last, climber.random.uniform(*_CARE), room, effort)
            pruned = climber.irreducible(climber.climb(overgrown, effort=effort))
        gain = climber.score(pruned) - climber.score(best) if pruned else -inf
        failures = 0 if gain > _SAME_PEAK else failures + 1
        returns = returns + 1 if abs(gain) <= _SAME_PEAK else 0
        if pruned:
            yield pruned
            last, best = pruned, pruned if gain > 0 else best


def _mended(climber: Climber, best: Position) -> Position:
    """Fit an HMM from the peak and climb from there, for as long as that leads much higher."""
    while not climber.budget.spent:
        fit = short_fit(*best[:2], climber.data, climber.budget, climber.random)
        least = climber.score(best)
        best = max(best, _peak_near(climber, fit, least) or best, key=climber.score)
        if climber.score(best) < least + _BREAKTHROUGH * len(climber.data):
            break
    return best


def _firm_part(climber: Climber, best: Position) -> Position:
    """The smaller machine that a third of the data would support, or else `best` itself."""
    firm = climber.climb(best, _A_THIRD_OF_THE_DATA)
    return firm if len(firm.table) < len(best.table) else best


def _best_of(
    climber: Climber, tables: Iterable[Table], rival: Position, count: int
) -> list[Position]:
    """The few tables that explain the data best, if they would beat `rival` on more data."""
    positions = []
    for table in tables:
        if climber.budget.used > SEARCH_STEPS.size // 4:
            break
        position = climber.from_first_state(table)
        if len(climber.trials) > 1 and len(table) <= _UNALIGNED_CYCLE:
            for _ in range(_ALIGNMENTS):
                position = climber.settled(position.table, position.counts)
        positions.append((climber.score(position, _ORIGIN_CARE), position))
    positions.sort(key=lambda each: -each[0])
    least = climber.score(rival, _ORIGIN_CARE)
    best = [position for score, position in positions[:count] if score > least]
    return [climber.settled(each.table, each.counts) for each in best]


def _cycles(data: Sequences) -> Iterator[Integers]:
    """Every symbol advances, as in a period; or one does, while the others stay or reset."""
    frequencies = np.bincount(data.symbols, minlength=len(data.alphabet))
    counted = np.argsort(-frequencies, kind="stable")[:_COUNTED_SYMBOLS].tolist()
    for states in range(2, SHAPE_STATES.size + 1):
        # A run's length is counted from its own beginning, so a few sizes stand for the rest.
        resets = states <= _UNALIGNED_CYCLE or states.bit_count() == 1
        if not (resets or CYCLE_STATES.allows(states)):
            continue
        stay = np.arange(states)[:, None].repeat(len(frequencies), axis=1)
        advance = (stay + 1) % states
        yield advance
        for others in (stay, np.zeros_like(stay)) if resets else (stay,):
            for symbol in counted:
                table = others.copy()
                table[:, symbol] = advance[:, symbol]
                yield table
