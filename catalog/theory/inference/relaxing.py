"""Tables of moves that are read off HMMs fitted to the data.

Where no short word synchronizes a machine, one wrong edge loses its state for good, so a climb has
no slope to follow. And climbs may patch a wrong edge with a maze of states, which no single edit
clears away. An HMM spreads each edge over all targets, and recovers from such mistakes.

A fit begins at a table whose states are copied and shaken, since spare states help. It drifts for a
while, and then falls into place within a few sweeps.
"""

from collections.abc import Iterator
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from catalog.theory.algebra.budgets import Budget, Limit
from catalog.theory.inference.data import Floats, Integers, Sequences
from catalog.theory.inference.propagation import ROWS, Propagation, noisiness

RELAXED_STATES = Limit(
    64, "states", "An HMM that the search fits when its best shape is in doubt", "It may be missed"
)
RELAXING_STEPS = Limit(
    90_000_000,
    "states times symbols read",
    "The fitting of those HMMs",
    "The best shape so far competes",
)

_STEPS_A_SYMBOL = 5_000
"""Shorter data get fewer steps, since they seldom fall into place."""
_LONGEST = 200_000
"""A fit reads only so many symbols."""
_MENDING_LENGTH = 250_000
"""A short fit ends once its sweeps have read so many symbols."""
_STEPS_A_STATE = 4
"""About the steps of a search that one state of a fit takes for a symbol."""

_RARE_STATE = 0.1
"""A state is not copied if it has less than this share of the mean visits."""
_EMISSION_SPREAD, _TARGET_SPREAD = 0.95, 2.3
"""The standard deviations of the noise on the first log odds. The first grows on short data."""
_LEAD = 5.0
"""The first log odds for the copies of an edge's old target."""
_FIRST_COUNT = 50
"""The first probabilities weigh as much as so many sightings of each edge."""


class _Plan(NamedTuple):
    """One fit."""

    states: int
    balance: float
    """See `Propagation`."""
    sweeps: int
    """The most that it makes."""


_MENDING = _Plan(48, balance=0.5, sweeps=16)
_PLANS = (
    _Plan(40, balance=0.8, sweeps=60),
    _Plan(48, balance=0.45, sweeps=45),
    _Plan(24, balance=0.8, sweeps=60),
)
"""Luck counts, so unlike fits are tried. The first suits permutation machines."""


Fit = Iterator[tuple[Integers, Floats]]
"""The table after each sweep, with its counts on a part of the data."""


def long_fits(data: Sequences) -> Iterator[Fit]:
    """A few fits from one state, for as long as their steps last."""
    data, random = data.opening(_LONGEST), np.random.default_rng(0)
    counts = np.bincount(data.symbols, minlength=len(data.alphabet))[None]
    steps = min(RELAXING_STEPS.size, _STEPS_A_SYMBOL * len(data))
    budget = Budget(RELAXING_STEPS._replace(size=steps))
    for plan in _PLANS:
        fit = _shaken(np.zeros_like(counts), counts, data, plan, random)
        steps = fit.sweep_length * len(fit.counts)
        yield _swept(fit, min(plan.sweeps, budget.left // steps), budget, steps)


def short_fit(
    table: Integers, counts: Integers, data: Sequences, budget: Budget, random: np.random.Generator
) -> Fit:
    """A fit from this table, which is charged to the budget of a search."""
    data = data.opening(_LONGEST)
    fit = _shaken(table, counts, data, _MENDING, random)
    sweeps = min(_MENDING.sweeps, _MENDING_LENGTH // fit.sweep_length)
    return _swept(fit, sweeps, budget, fit.sweep_length * len(fit.counts) * _STEPS_A_STATE)


def _swept(fit: Propagation, sweeps: int, budget: Budget, steps: int) -> Fit:
    for _ in range(sweeps):
        budget.charge(steps)
        fit.sweep()
        yield fit.table, fit.counts.clip(min=0).astype(float)


def _shaken(
    table: Integers, counts: Integers, data: Sequences, plan: _Plan, random: np.random.Generator
) -> Propagation:
    """A fit that begins at noisy copies of the table's busiest states."""
    symbols, visits = len(data.alphabet), counts.sum(axis=1)
    busiest = np.argsort(-visits, kind="stable")
    core = busiest[visits[busiest] >= _RARE_STATE * visits.mean()]
    # The data could not fix many more probabilities than they have symbols.
    supported = max(1.3 * sqrt(len(data) / symbols), 2 * ROWS)
    size = min(max(min(plan.states, supported), len(core)), RELAXED_STATES.size)
    states = np.resize(core, ceil(size / ROWS) * ROWS)
    noise = (
        _EMISSION_SPREAD * sqrt(noisiness(data)) * random.standard_normal((len(states), symbols))
    )
    shaken = np.exp(noise) * (counts[states] + 1.0)
    shaken *= _FIRST_COUNT * symbols / shaken.sum(axis=1, keepdims=True)
    targets = _LEAD * (table[states].T[:, :, None] == states)
    targets += _TARGET_SPREAD * random.standard_normal(targets.shape)
    return Propagation(data, shaken, targets, plan.balance, random)
