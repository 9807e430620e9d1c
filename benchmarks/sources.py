"""Seeded random ε-machines, samples of them, and the loss of a fitted machine on held-out data."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import entr

KINDS = (
    *("complete", "sparse", "permutation", "complete", "sparse", "permutation"),
    *("renewal", "counter", "permutation", "phased", "sparse"),
)
"""No word synchronizes a permutation machine, in which every symbol permutes the states, nor a
counter, nor the phase of a phased machine."""


class Source(NamedTuple):
    kind: str
    table: np.ndarray
    probabilities: np.ndarray

    @property
    def edges(self):
        cells = zip(*np.nonzero(self.probabilities))
        return [(i, int(self.table[i, x]), str(x), self.probabilities[i, x]) for i, x in cells]

    @property
    def occupation(self):
        return stationary(chain_of(self.table, self.probabilities))

    @property
    def entropy_rate(self):
        return self.occupation @ entr(self.probabilities).sum(axis=1) / np.log(2)

    @property
    def statistical_complexity(self):
        return entr(self.occupation).sum() / np.log(2)

    def sample(self, length, seed):
        random = np.random.default_rng(seed)
        state = random.choice(len(self.table), p=self.occupation)
        table, sums = self.table.tolist(), self.probabilities.cumsum(axis=1).tolist()
        symbols = []
        for draw in (random.random(length) * (1 - 1e-12)).tolist():
            symbol, row = 0, sums[state]
            while row[symbol] <= draw:
                symbol += 1
            symbols.append(symbol)
            state = table[state][symbol]
        return symbols


def chain_of(table, probabilities):
    chain = np.zeros((len(table), len(table)))
    np.add.at(chain, (np.arange(len(table))[:, None], table), probabilities)
    return chain


def stationary(chain):
    ones = np.ones(len(chain))
    found = np.linalg.lstsq((np.eye(len(chain)) - chain + 1).T, ones)[0].clip(min=0)
    return found / found.sum()


def random_source(seed, least=6, most=40):
    """The seed also picks the kind, and 2, 4 or 8 symbols. Sizes are uniform in their logarithm."""
    random = np.random.default_rng(seed)
    kind = KINDS[seed % len(KINDS)]
    symbols = 2 if kind == "renewal" else (2, 4, 2, 8, 2)[seed % 5]
    states = round(least * (most / least) ** random.random())
    states += states % 2 if kind == "phased" else 0
    return _drawn(kind, states, symbols, random)


def _drawn(kind, states, symbols, random):
    """Draws are repeated until it is irreducible, and no state has under 5% of its share."""
    while True:
        table = _table(kind, states, symbols, random)
        weights = 0.9 * random.dirichlet(np.ones(symbols), states) + 0.1 / symbols
        if kind == "sparse":
            missing = random.random(table.shape) < 0.25
            missing[np.arange(states), random.integers(symbols, size=states)] = False
            weights[missing] = 0
        if kind == "renewal":
            hazards = random.uniform(0.1, 4, states).clip(max=0.9 * states) / states
            hazards[-1] = 1
            weights = np.column_stack([1 - hazards, hazards])
        source = Source(kind, table, weights / weights.sum(axis=1, keepdims=True))
        chain = chain_of(table, source.probabilities)
        irreducible = connected_components(chain, connection="strong")[0] == 1
        if irreducible and source.occupation.min() > 0.05 / states:
            return source


def uniform_source(seed):
    """Sizes and alphabets of 2 to 8 symbols are uniform here, so most machines have many edges."""
    random = np.random.default_rng(seed)
    states, symbols = random.integers(6, 41), random.integers(2, 9)
    return _drawn(("complete", "sparse")[seed % 2], states, symbols, random)


def _table(kind, states, symbols, random):
    here = np.arange(states)
    if kind == "renewal":
        return np.column_stack([(here + 1) % states, 0 * here])
    if kind == "counter":
        return (here[:, None] + (np.arange(symbols) == 0)) % states
    if kind == "permutation":
        return np.column_stack([random.permutation(states) for _ in range(symbols)])
    table = random.integers(states, size=(states, symbols))
    if kind == "phased":
        table = table // 2 * 2 + (here[:, None] + 1) % 2
    # Large random tables are seldom irreducible, so one edge of each state lies on a tour.
    table[here, random.integers(symbols, size=states)] = (here + 1) % states
    return table


def loss(edges, symbols):
    """Bits a symbol."""
    return surprises(edges, symbols).mean()


def surprises(edges, symbols):
    """The bits of each symbol. One that the machine forbids costs 20, and restarts it."""
    states = {state: i for i, state in enumerate({each for e in edges for each in e[:2]})}
    moves = {
        str(x): np.zeros((len(states), len(states))) for x in {*symbols, *(e[2] for e in edges)}
    }
    for source, target, symbol, probability in edges:
        moves[str(symbol)][states[source], states[target]] += float(probability)
    belief = start = stationary(sum(moves.values()))
    bits = []
    for symbol in symbols:
        belief = belief @ moves[str(symbol)]
        mass = belief.sum()
        bits.append(-np.log2(max(mass, 2.0**-20)))
        belief = belief / mass if mass > 0 else start
    return np.array(bits)


def same_shape(first, second):
    """Whether some map of states takes the edges of one unifilar machine onto the other's."""

    def numbered_from(root, edges):
        rows = {}
        for source, target, symbol, *_ in sorted(edges, key=lambda edge: str(edge[2])):
            rows.setdefault(source, []).append((str(symbol), target))
        order = [root]
        for state in order:
            order += dict.fromkeys(j for _, j in rows.get(state, []) if j not in order)
        return [[(x, order.index(j)) for x, j in rows.get(state, [])] for state in order]

    if len(first) != len(second):
        return False
    wanted = numbered_from(first[0][0], first)
    return any(numbered_from(root, second) == wanted for root in {edge[0] for edge in second})
