"""Fitting an HMM to data by gradient ascent, on one short stretch of the data at a time.

The likelihood is almost flat around a random HMM, and Baum–Welch creeps there. So the logits of the
probabilities follow Adam's rule instead (Kingma and Ba, arXiv:1412.6980), which moves each at one
pace however slight its slope.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from catalog.theory.algebra.compiling import vectorized
from catalog.theory.inference.data import Floats, Sequences

ROWS = 8
"""The states are taken so many at a time, so their number is a multiple of this."""

_MOMENTUM, _MEMORY = 0.85, 0.95
"""The weight of the past in the mean slope, and in its mean square."""
_FLOOR = 1e-6
"""The least probability. Smaller ones would end in subnormal floats, which are slow."""

Array = NDArray[Any]


class Ascent:
    """An HMM that is being fitted. A state chooses a symbol, and then its edge chooses a target.

    It begins at the logits `emissions[state, symbol]` and `targets[symbol, state, target]`.
    """

    def __init__(
        self, data: Sequences, emissions: Floats, targets: Floats, random: np.random.Generator
    ) -> None:
        self.data, self.random, self.shape = data, random, targets.shape
        self.emissions = _Choices(emissions)
        self.targets = _Choices(targets.reshape(-1, len(emissions)))

    @property
    def moves(self) -> Array:
        """`moves[symbol, state, target]` is the probability of an edge."""
        shares = self.emissions.probabilities.T.reshape(-1, 1)
        return np.reshape(shares * self.targets.probabilities, self.shape)

    def update(self, length: int, pseudocount: float, pace: float, emission_pace: float) -> None:
        """Learn from a stretch of this length, as if it took each edge `pseudocount` times more."""
        slopes = [places.before.T @ places.after for places in self.around(length)]
        counts = self.moves * np.array(slopes) + pseudocount
        self.emissions.learn(counts.sum(axis=2).T.copy(), emission_pace)
        self.targets.learn(counts.reshape(-1, self.shape[1]), pace)

    def around(self, length: int) -> list["Places"]:
        """The forward–backward algorithm on a random stretch, by symbol."""
        data, moves = self.data, self.moves
        begin = self.random.integers(len(data) - length + 1)
        symbols = data.symbols[begin : begin + length]
        first, last = data.bounds.searchsorted([begin, begin + length])
        is_bound = np.zeros(length + 1, dtype=np.bool_)
        is_bound[data.bounds[first:last] - begin] = True
        ends = np.bincount(symbols, minlength=len(moves)).cumsum()
        before, _ = _beliefs(moves, symbols, is_bound, ends, False)
        after, onward = _beliefs(moves.swapaxes(1, 2).copy(), symbols, is_bound, ends, True)
        before /= np.einsum("ti,ti->t", before, onward)[:, None]
        spans = pairwise([0, *ends.tolist()])
        return [Places(before[i:j], onward[i:j], after[i:j]) for i, j in spans]


class Places(NamedTuple):
    """The places of a symbol x, a row for each, with a column for each state.

    The chance that a place took an edge is `before[place, i] * moves[x, i, j] * after[place, j]`.
    """

    before: Array
    onward: Array
    """`after`, taken back through `moves[x]`."""
    after: Array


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
    for k in range(len(ends)):
        rows[k] = ends[k] - 1 if backward else ends[k - 1] if k else 0
    for step in range(length):
        t = length - 1 - step if backward else step
        x = np.uint64(symbols[t])
        row = np.uint64(rows[x])
        rows[x] += -1 if backward else 1
        if step == 0 or is_bound[t + backward]:
            for j in range(states):
                belief[j] = 1 / states
        # Eight rows at a time spare most of the writes.
        for block in range(states // ROWS):
            i = ROWS * block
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
