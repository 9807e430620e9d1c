"""The growth rate of a deterministic graph's words."""

from itertools import accumulate, chain
from math import log2

import numpy as np

from catalog.theory.algebra.budgets import Limit
from catalog.theory.algebra.loops import Column
from catalog.theory.machine import Machine
from catalog.theory.measures.value import Value, between, exact
from catalog.theory.shifts.support import fischer_cover
from catalog.theory.states.beliefs import FloatArcs

ITERATION_BUDGET = Limit(100_000_000, "edges", "The topological entropy", "Bounds")
COVER_SETS = Limit(20_000, "sets of states", "The topological entropy of an HMM", "Bounds")
_SQUARED_STATES = 400
"""Up to this many, squaring the dense matrix is the quicker start."""
_ITERATION_COST = 5_000
"""What one iteration costs however few its edges."""
_CLOSED = 2e-14
"""A gap of this share of the radius is rounding."""


def support_growth(machine: Machine, arcs: FloatArcs) -> Value:
    """The growth rate of an irreducible HMM's words. Raises `LimitError` past `COVER_SETS`."""
    allowed = np.count_nonzero(np.diff(arcs.sources * arcs.symbols + arcs.labels)) + 1
    if allowed == arcs.states * arcs.symbols:
        return exact(log2(arcs.symbols))  # Every state allows every symbol.
    graph = fischer_cover(machine, COVER_SETS).successors()
    return path_growth([0, *accumulate(map(len, graph))], list(chain.from_iterable(graph)))


def path_growth(offsets: Column, successors: Column) -> Value:
    """log₂ of the spectral radius of a strongly connected graph, in the layout of `Arcs`.

    For any positive vector v, the radius lies between the least and the greatest (A v)ᵢ / vᵢ
    (Collatz and Wielandt). Iteration closes that gap.

    >>> round(2 ** path_growth([0, 2, 3], [0, 1, 0]), 6)
    1.618034
    """
    n, degrees = len(offsets) - 1, np.diff(offsets)
    lower, upper = float(degrees.min()), float(degrees.max())
    if lower == upper:
        return exact(log2(lower))
    sources, targets = np.arange(n).repeat(degrees), np.array(successors)
    vector = np.ones(n)
    if n <= _SQUARED_STATES:
        # A + I has the same Perron vector and no period, and squaring it never subtracts.
        power = np.eye(n) + np.bincount(sources * n + targets, minlength=n * n).reshape(n, n)
        for _ in range(6 + 3 * n.bit_length()):
            power = power @ power
            power = np.maximum(power / power.max(), 1e-150)
        vector = power.sum(axis=1)
    for _ in range(ITERATION_BUDGET.size // (len(targets) + _ITERATION_COST)):
        image = np.bincount(sources, vector.take(targets))
        ratios = image / vector
        lower, upper = max(lower, ratios.min()), min(upper, ratios.max())
        if upper - lower < _CLOSED * upper:
            break
        vector = image + vector / 4
        vector = np.maximum(vector / vector.max(), 1e-300)
    return between(log2(lower), log2(upper))
