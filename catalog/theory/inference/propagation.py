"""Belief propagation over the tables of moves that may have made the data.

The data are cut into blocks. Each block sends every edge a *message*: the log-likelihood of the
block if that edge led to each target, while the other edges stay uncertain. The messages of all the
other blocks make the HMM by which a block is read to renew its own.

So no block confirms what it said itself, which is how a fit by maximum likelihood learns the noise
and stalls. On long data old messages also fade, so that a fit moves on before it has read them all.

The constants were tuned on random machines, at 2,500, 10,000 and 100,000 symbols.
"""

from itertools import cycle, islice, pairwise
from math import exp, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from catalog.theory.algebra.compiling import vectorized
from catalog.theory.inference.data import Floats, Integers, Sequences

ROWS = 8
"""The states are taken so many at a time, so their number is a multiple of this."""

_USUAL_LENGTH, _LEAST_LENGTH = 10_000, 2_500
"""The `noisiness` of data is 1 at the first length, and rises no further below the second."""
_BLOCK, _BLOCK_SYMBOLS = 310, 8
"""The length of a block at noisiness 1. It grows with alphabets of more symbols than the second."""
_FEWEST_BLOCKS, _SWEEP = 4, 32
"""A sweep renews at most as many blocks as the second."""
_MEMORY = 22_000
"""Messages fade so that they hold about so many symbols."""
_RENEWAL = 0.72
"""The share of a message that one reading replaces."""
_CONFIDENCE, _EMISSION_CONFIDENCE = 2.0, 0.05
"""Odds are raised to a power, or the states would blur together: those of targets to the first,
and those of symbols to 1 plus the second, or less on long data."""
_CONFIDENCE_GROWTH = 0.25
"""How fast the first power grows as long data get less noisy."""
_PSEUDOCOUNT = 0.4
"""The mean count that a state's symbols have before any data."""
_JITTER, _JITTER_KEPT = 0.43, 0.7
"""Noise on the odds shakes a fit out of shallow peaks. So much is added and kept at each sweep."""
_STRAYING = 0.001
"""The chance that an edge leads to a random state."""
_UNREACHED = 0.01
"""For the `balance`, so many edges lead to a target that none favours."""
_LEAST_ELSEWHERE = 1e-3
"""The least chance that the data were in some other state."""
_FAINTEST, _STRONGEST = 1e-15, 1e15
"""Likelihood ratios stay in this range, since subnormal floats are slow."""

Array = NDArray[Any]


def noisiness(data: Sequences) -> float:
    """The sampling error of these data, against that of the usual length."""
    return sqrt(_USUAL_LENGTH / max(len(data), _LEAST_LENGTH))


class Block(NamedTuple):
    """A stretch of the data."""

    symbols: Array
    is_bound: Array
    """Whether a trial begins or ends at each place, and at the one after the last."""
    ends: Array
    """For each symbol, how many of the block's are no greater."""


class Propagation:
    """What each block says of the targets and of the counts of each edge, and the sums of that.

    It begins as if the blocks together had counted `counts[state, symbol]`, and had given the log
    odds `odds[symbol, state, target]`. Each symbol's edges are steered away from the targets that
    many of them share: not at all at a `balance` of 0, and towards a permutation at 1.
    """

    def __init__(
        self,
        data: Sequences,
        counts: Floats,
        odds: Floats,
        balance: float,
        random: np.random.Generator,
    ) -> None:
        self.blocks, self.noisiness = _blocks(data), noisiness(data)
        self.balance, self.random = np.float32(balance), random
        self.counts, self.odds = counts.astype(np.float32), odds.astype(np.float32)
        self.jitter = np.zeros_like(self.odds)
        self.confidence = _CONFIDENCE / min(self.noisiness, 1) ** _CONFIDENCE_GROWTH
        frequencies = (np.bincount(data.symbols, minlength=len(odds)) + 1) / len(data)
        self.pseudocounts = (_PSEUDOCOUNT * len(odds) * frequencies).astype(np.float32)

        blocks = len(self.blocks)
        self.own_counts = np.stack([self.counts / blocks] * blocks)
        self.messages = np.stack([self.odds / blocks] * blocks)
        self.order = cycle(random.permutation(blocks).tolist())
        self.sweep_length = len(data) * min(blocks, _SWEEP) // blocks
        # At each renewal the sums keep this share. A block's own part fades when it is next used.
        self.kept = exp(-max(len(data) / _MEMORY - 1, 0) / blocks)
        self.time, self.renewed = 0, [0] * blocks

    @property
    def table(self) -> Integers:
        """The likeliest target of each edge."""
        return np.ascontiguousarray(self.odds.argmax(axis=2).T)

    def sweep(self) -> None:
        """Renew the next blocks, which have `sweep_length` symbols."""
        noise = self.random.standard_normal(self.odds.shape, np.float32)
        self.jitter = _JITTER_KEPT * self.jitter + _JITTER * self.noisiness * noise
        for block in islice(self.order, min(len(self.blocks), _SWEEP)):
            self._renew(block)

    def _renew(self, block: int) -> None:
        message, own_counts = self.messages[block], self.own_counts[block]
        faded = self.kept ** (self.time - self.renewed[block])
        message *= faded
        self.odds -= message
        self.counts -= faded * own_counts

        emissions = self._emissions()
        moves = _moves(self.odds + self.jitter, emissions, self.balance)
        ratios, own_counts[:] = read_block(self.blocks[block], moves, emissions)
        message += _RENEWAL * (self.confidence * np.log(ratios) - message)

        self.odds = self.kept * (self.odds + message)
        self.counts = self.kept * (self.counts + own_counts)
        self.renewed[block], self.time = self.time, self.time + 1

    def _emissions(self) -> Array:
        """P(symbol | state), as `result[state, symbol]`."""
        lift = 1 + np.maximum(self.counts, 0) / self.pseudocounts
        weights = self.pseudocounts * lift ** (1 + _EMISSION_CONFIDENCE * min(self.noisiness, 1))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _blocks(data: Sequences) -> list[Block]:
    length = _BLOCK / noisiness(data) * max(len(data.alphabet) / _BLOCK_SYMBOLS, 1)
    cuts = np.linspace(0, len(data), max(int(len(data) / length), _FEWEST_BLOCKS) + 1)
    is_bound = np.zeros(len(data) + 1, dtype=np.bool_)
    is_bound[data.bounds] = True
    blocks = []
    for begin, end in pairwise(cuts.astype(int).tolist()):
        symbols = data.symbols[begin:end]
        ends = np.bincount(symbols, minlength=len(data.alphabet)).cumsum()
        blocks.append(Block(symbols, is_bound[begin : end + 1], ends))
    return blocks


def read_block(block: Block, moves: Array, emissions: Array) -> tuple[Array, Array]:
    """The forward–backward algorithm, for the HMM `moves[symbol, state, target]`.

    Returns the factor by which each target of each edge would change the block's likelihood, as if
    its places were independent, and how often each state emits each symbol.
    """
    before, _ = _beliefs(moves, *block, False)
    after, onward = _beliefs(moves.swapaxes(1, 2).copy(), *block, True)
    return _ratios(before, onward, after, block.ends, emissions)


@vectorized
def _moves(odds: Array, emissions: Array, balance: Any) -> Array:
    """The HMM in which the targets of an edge share its probability, by their log odds."""
    symbols, states, _ = odds.shape
    moves, weights = np.empty(odds.shape, np.float32), np.empty(states, np.float32)
    for x in range(symbols):
        for j in range(states):
            weights[j] = _UNREACHED
        for i in range(states):
            peak, mass = odds[x, i, 0], np.float32(0)
            for j in range(states):
                peak = max(peak, odds[x, i, j])
            for j in range(states):
                # This is near enough to exp, which is far slower.
                gap = max(odds[x, i, j] - peak, np.float32(-20))
                moves[x, i, j] = (np.float32(1) + gap / np.float32(64)) ** 64
                mass += moves[x, i, j]
            for j in range(states):
                moves[x, i, j] /= mass
                weights[j] += moves[x, i, j]
        for j in range(states):
            weights[j] **= -balance
        for i in range(states):
            mass = np.float32(0)
            for j in range(states):
                mass += moves[x, i, j] * weights[j]
            kept = np.float32(1 - _STRAYING) * emissions[i, x] / mass
            strayed = np.float32(_STRAYING / states) * emissions[i, x]
            for j in range(states):
                moves[x, i, j] = moves[x, i, j] * weights[j] * kept + strayed
    return moves


@vectorized
def _ratios(
    before: Array, onward: Array, after: Array, ends: Array, emissions: Array
) -> tuple[Array, Array]:
    """At each place, the data were elsewhere, or else took the edge and went on from its target."""
    states, symbols = emissions.shape
    ratios = np.ones((symbols, states, states), np.float32)
    counts = np.zeros((states, symbols), np.float32)
    elsewhere, here = np.empty((4, states), np.float32), np.empty((4, states), np.float32)
    for x in range(symbols):
        last = ends[x] - 1
        # Four places at a time spare most of the writes.
        for first in range(ends[x - 1] if x else 0, ends[x], 4):
            for place in range(4):
                t, mass = min(first + place, last), np.float32(0)
                for i in range(states):
                    mass += before[t, i] * onward[t, i]
                scale = np.float32(first + place <= last) / mass
                for i in range(states):
                    visit = before[t, i] * onward[t, i] * scale
                    counts[i, x] += visit
                    elsewhere[place, i] = max(np.float32(1) - visit, np.float32(_LEAST_ELSEWHERE))
                    here[place, i] = before[t, i] * emissions[i, x] * scale
            t, u, v, w = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
            for i in range(states):
                a, b, c, d = elsewhere[0, i], elsewhere[1, i], elsewhere[2, i], elsewhere[3, i]
                e, f, g, h = here[0, i], here[1, i], here[2, i], here[3, i]
                for j in range(states):
                    factor = (a + e * after[t, j]) * (b + f * after[u, j])
                    factor *= (c + g * after[v, j]) * (d + h * after[w, j])
                    ratio = max(ratios[x, i, j] * factor, np.float32(_FAINTEST))
                    ratios[x, i, j] = min(ratio, np.float32(_STRONGEST))
    return ratios, counts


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
