"""Tables of moves that are read off HMMs fitted to the data.

Where no word synchronizes a machine, one wrong edge loses its state for good, so a climb has no
slope to follow. An HMM spreads each edge over all targets, and recovers from such a mistake.

The likelihood is almost flat around a random HMM, and Baum–Welch creeps there. So the logits of the
probabilities follow Adam's rule instead (Kingma and Ba, arXiv:1412.6980), which moves each at one
pace however slight its slope. Spare states help, and so does the noise of short stretches of data.
"""

from collections.abc import Iterator
from itertools import pairwise
from math import isqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from catalog.theory.algebra.budgets import Budget, Limit
from catalog.theory.algebra.compiling import vectorized
from catalog.theory.inference.data import Floats, Integers, Sequences

RELAXED_STATES = Limit(
    64, "states", "An HMM that the search fits when its best shape is in doubt", "It may be missed"
)
RELAXING_STEPS = Limit(
    160_000_000,
    "states times symbols read",
    "The fitting of those HMMs",
    "The best shape so far competes",
)

_STEPS_A_SYMBOL = 4_500
"""Shorter data get fewer steps, since more would only learn their noise."""
_UPDATES = 1_200
"""The most updates of one fit."""
_STRETCH, _STRETCH_A_SYMBOL = 375, 90
"""The least data for one update, in all and for each symbol of the alphabet."""
_PACE, _LAST_PACE = 0.7, 0.8
"""How far the first update moves the logits of the targets, and the last as a share of that."""
_NOISY_LENGTH, _CALM_LENGTH = 10_000, 100_000
"""Data up to the first length need such short stretches and such a pace, lest a fit learn their
noise. From there to the second, fits grow calmer, and so can follow fainter patterns."""
_EMISSION_SPREAD = 0.45
_PSEUDOCOUNT = 0.45
"""That of an edge on two symbols, shared among its targets."""
_MOMENTUM, _MEMORY = 0.85, 0.95
"""The weight of the past in the mean slope, and in its mean square."""
_FLOOR = 1e-6
"""Added to each probability. Smaller ones would end in subnormal floats, which are slow."""
_READINGS, _READ_LENGTH = 4, 2_500
"""A table is read off so many times during a fit, from so much data for each symbol."""
_LONGEST_READING = 20_000
_RARE_STATE = 0.1
"""A state is rare if it has less than this share of the mean visits."""
_STRAYING = 1e-3
"""The weight of an edge that a table lacks, when the table is made an HMM."""
_ROWS = 8
"""The states are taken so many at a time, so their number is a multiple of this."""

Array = NDArray[Any]


class _Plan(NamedTuple):
    """One fit."""

    states: int
    pace: float
    """As a share of the usual one."""
    emission_pace: float
    """As a share of the targets' pace."""
    spread: float
    """That of the first logits of the targets. The wider, the nearer to unifilar it begins."""


_PLANS = (
    _Plan(32, pace=1, emission_pace=0.28, spread=4),
    _Plan(48, pace=1.2, emission_pace=0.15, spread=2),
    _Plan(RELAXED_STATES.size, pace=1, emission_pace=0.25, spread=3.5),
    _Plan(24, pace=0.7, emission_pace=0.35, spread=3),
    _Plan(48, pace=0.7, emission_pace=0.3, spread=2.5),
)
"""The first is enough for most sources. For the rest, luck counts, so unlike fits are tried."""


def relaxed_tables(data: Sequences) -> Iterator[tuple[Integers, Floats]]:
    """The tables that a few fits pass by, each with its counts on a part of the data."""
    steps = min(RELAXING_STEPS.size, _STEPS_A_SYMBOL * len(data))
    random, budget = np.random.default_rng(0), Budget(RELAXING_STEPS._replace(size=steps))
    for plan in _PLANS:
        yield from _fit(data, plan, budget, random)


def core_table(
    table: Integers, counts: Integers, data: Sequences
) -> tuple[Integers, Floats] | None:
    """The table without its rare states, if it has any, and its counts on a part of the data.

    Climbs may patch one wrong edge with a maze of rare states, which no single edit clears away.
    Here an edge into the maze is spread over all the other states, and read off again.
    """
    visits = counts.sum(axis=1)
    core = np.flatnonzero(visits >= _RARE_STATE * visits.mean())
    if len(core) == len(table) or not RELAXED_STATES.allows(len(core)):
        return None
    # Copies of some states fill up the last rows.
    states = np.resize(core, -(-len(core) // _ROWS) * _ROWS)
    targets = (table[states].T[:, :, None] == states) + _STRAYING
    targets /= targets.sum(axis=2, keepdims=True)
    emissions = (counts[states].T + _STRAYING) / visits[states]
    moves = (emissions[:, :, None] * targets).astype(np.float32)
    found, found_counts = _read_off(moves, data, np.random.default_rng(0))
    return found[: len(core)] % len(core), found_counts[: len(core)]


def _fit(
    data: Sequences, plan: _Plan, budget: Budget, random: np.random.Generator
) -> Iterator[tuple[Integers, Floats]]:
    symbols = len(data.alphabet)
    # An HMM with more probabilities than there are symbols of data would learn them by heart.
    states = min(plan.states, max(round(isqrt(len(data) // symbols) / _ROWS), 2) * _ROWS)
    calm = float(np.clip(len(data), _NOISY_LENGTH, _CALM_LENGTH) / _NOISY_LENGTH) ** 0.25
    length = min(int(calm * max(_STRETCH, _STRETCH_A_SYMBOL * symbols)), len(data))
    updates = min(_UPDATES, budget.left // (length * states))
    if updates < _READINGS:
        return
    budget.charge(updates * length * states)
    emissions = _Choices(_EMISSION_SPREAD * random.standard_normal((states, symbols)))
    targets = _Choices(plan.spread * random.standard_normal((symbols * states, states)))

    def moves() -> Array:
        shares = emissions.probabilities.T.reshape(-1, 1)
        return np.reshape(shares * targets.probabilities, (symbols, states, states))

    paces = plan.pace * _PACE / calm**2 * np.linspace(1, _LAST_PACE, updates)
    pseudocount = _PSEUDOCOUNT * (calm * symbols / 2) ** 0.5 / states * length / len(data)
    for some_paces in np.array_split(paces, _READINGS):
        for pace in some_paces.tolist():
            counts = _expected_counts(moves(), data, length, random) + pseudocount
            emissions.learn(counts.sum(axis=2).T.copy(), plan.emission_pace * pace)
            targets.learn(counts.reshape(-1, states), pace)
        yield _read_off(moves(), data, random)


class _Choices:
    """A probability distribution in each row, which Adam's rule fits to counts."""

    def __init__(self, logits: Array) -> None:
        self.probabilities = softmax(logits, axis=1).astype(np.float32) + _FLOOR
        self.mean, self.square = np.zeros((2, *logits.shape), np.float32)
        self.weight = 0.0

    def learn(self, counts: Array, pace: float) -> None:
        # The mean square begins at 0, and so is at first too small by this weight.
        self.weight += (1 - _MEMORY) * (1 - self.weight)
        pace *= self.weight**0.5
        _adam_step(self.probabilities, counts, self.mean, self.square, np.float32(pace))


@vectorized
def _adam_step(probabilities: Array, counts: Array, mean: Array, square: Array, pace: Any) -> None:
    """Move each logit by `pace` times its mean slope over its root mean square."""
    rows, columns = probabilities.shape
    one, floor = np.float32(1), np.float32(_FLOOR)
    for i in range(rows):
        visits, mass = np.float32(0), np.float32(0)
        for j in range(columns):
            visits += counts[i, j]
        for j in range(columns):
            slope = counts[i, j] - probabilities[i, j] * visits
            mean[i, j] += np.float32(1 - _MOMENTUM) * (slope - mean[i, j])
            square[i, j] += np.float32(1 - _MEMORY) * (slope * slope - square[i, j])
            step = pace * mean[i, j] / (np.sqrt(square[i, j]) + floor)
            # This is near enough to exp(step), which is far slower.
            factor = (one + step / np.float32(8)) ** 8
            probabilities[i, j] = max(probabilities[i, j] * factor, floor)
            mass += probabilities[i, j]
        for j in range(columns):
            probabilities[i, j] /= mass


def _expected_counts(
    moves: Array, data: Sequences, length: int, random: np.random.Generator
) -> Array:
    """How often a random stretch takes each edge, on average over the paths that emit it."""
    slopes = [place.before.T @ place.after for place in _around(moves, data, length, random)]
    return np.multiply(moves, slopes)


def _read_off(
    moves: Array, data: Sequences, random: np.random.Generator
) -> tuple[Integers, Floats]:
    """Point each edge at the state that best predicts what follows it.

    Its likeliest target would not do. A fit shares an edge among copies of the right state, and
    among blends of it with others, from which the path would stray.
    """
    targets, counts = [], []
    length = min(_READ_LENGTH * len(moves), _LONGEST_READING, len(data))
    for before, onward, after in _around(moves, data, length, random):
        occupation = before * onward
        targets.append((occupation.T @ np.log(after)).argmax(axis=1))
        counts.append(occupation.sum(axis=0))
    return np.column_stack(targets), np.column_stack(counts)


class _Places(NamedTuple):
    """The places of a symbol x, a row for each, with a column for each state.

    The chance that a place took an edge is `before[place, i] * moves[x, i, j] * after[place, j]`.
    """

    before: Array
    onward: Array
    """`after`, taken back through `moves[x]`."""
    after: Array


def _around(
    moves: Array, data: Sequences, length: int, random: np.random.Generator
) -> list[_Places]:
    """The forward–backward algorithm on a random stretch, by symbol."""
    begin = random.integers(len(data) - length + 1)
    symbols = data.symbols[begin : begin + length]
    first, last = data.bounds.searchsorted([begin, begin + length])
    is_bound = np.zeros(length + 1, dtype=np.bool_)
    is_bound[data.bounds[first:last] - begin] = True
    ends = np.bincount(symbols, minlength=len(moves)).cumsum()
    before, _ = _beliefs(moves, symbols, is_bound, ends, False)
    after, onward = _beliefs(moves.swapaxes(1, 2).copy(), symbols, is_bound, ends, True)
    before /= np.einsum("ti,ti->t", before, onward)[:, None]
    spans = pairwise([0, *ends.tolist()])
    return [_Places(before[i:j], onward[i:j], after[i:j]) for i, j in spans]


@vectorized
def _beliefs(
    moves: Array, symbols: Array, is_bound: Array, ends: Array, backward: bool
) -> tuple[Array, Array]:
    """The distribution of the state as each symbol is reached, and that times the symbol's moves.

    It is uniform at first and at the bound of a trial. The rows are sorted by symbol, then by time.
    Those of the symbol x end at `ends[x]`.
    """
    length, states = len(symbols), moves.shape[1]
    beliefs = np.empty((length, states), np.float32)
    moved = np.empty((length, states), np.float32)
    belief, sums = np.empty(states, np.float32), np.zeros(states, np.float32)
    rows = np.empty(len(ends), np.int64)
    for x in range(len(ends)):
        rows[x] = ends[x] - 1 if backward else ends[x - 1] if x else 0
    for step in range(length):
        t = length - 1 - step if backward else step
        x = np.uint64(symbols[t])
        row = np.uint64(rows[x])
        rows[x] += -1 if backward else 1
        if step == 0 or is_bound[t + backward]:
            for j in range(states):
                belief[j] = 1 / states
        # Eight rows at a time spare most of the writes.
        for block in range(states // _ROWS):
            i = _ROWS * block
            a, b, c, d = belief[i], belief[i + 1], belief[i + 2], belief[i + 3]
            e, f, g, h = belief[i + 4], belief[i + 5], belief[i + 6], belief[i + 7]
            for j in range(states):
                first = a * moves[x, i, j] + b * moves[x, i + 1, j]
                second = c * moves[x, i + 2, j] + d * moves[x, i + 3, j]
                third = e * moves[x, i + 4, j] + f * moves[x, i + 5, j]
                fourth = g * moves[x, i + 6, j] + h * moves[x, i + 7, j]
                sums[j] += (first + second) + (third + fourth)
        mass = np.float32(0)
        for j in range(states):
            mass += sums[j]
        for j in range(states):
            beliefs[row, j], moved[row, j] = belief[j], sums[j]
            belief[j], sums[j] = sums[j] / mass, 0
    return beliefs, moved
