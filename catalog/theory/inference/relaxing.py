"""Tables of moves that are read off HMMs fitted to the data.

Where no word synchronizes a machine, one wrong edge loses its state for good, so a climb has no
slope to follow. An HMM spreads each edge over all targets, and recovers from such a mistake.

A fit from a random HMM can so find a machine that no climb leads to. Spare states help, and so does
the noise of short stretches of data. A fit from a table can mend its wrong edges.
"""

from collections.abc import Iterator
from math import isqrt, sqrt
from typing import NamedTuple

import numpy as np

from catalog.theory.algebra.budgets import Budget, Limit
from catalog.theory.inference.ascent import ROWS, Ascent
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
_READINGS, _READ_LENGTH = 4, 2_500
"""A table is read off so many times during a fit, from so much data for each symbol."""
_LONGEST_READING = 20_000

_RARE_STATE = 0.1
"""A state is rare if it has less than this share of the mean visits."""
_STRAYING = 0.3
"""When a table is made an HMM, the odds that an edge leads to a random state instead."""
_MENDING_UPDATES, _MENDING_PACE, _MENDING_EMISSION_PACE = 100, 0.4, 0.04
_STEPS_A_STATE = 5
"""About the steps of a search that one state of a fit takes for a symbol."""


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


def mended_table(
    table: Integers, counts: Integers, data: Sequences, budget: Budget
) -> tuple[Integers, Floats]:
    """The table that a short fit from this one leads to, and its counts on a part of the data.

    Climbs may patch one wrong edge with a maze of states, which no single edit clears away. Here
    the rarest states are dropped, and every edge may stray, so the fit finds where each should go.
    """
    visits = counts.sum(axis=1)
    busiest = np.argsort(-visits, kind="stable")[: RELAXED_STATES.size]
    core = busiest[visits[busiest] >= _RARE_STATE * visits.mean()]
    # Copies of some states fill up the last rows.
    states = np.resize(core, -(-len(core) // ROWS) * ROWS)
    targets = (table[states].T[:, :, None] == states) + _STRAYING / len(states)
    fit = Ascent(data, np.log(counts[states] + 0.5), np.log(targets), np.random.default_rng(0))
    length, pseudocount = _stretch(data), _pseudocount(data, len(states))
    budget.charge(_MENDING_UPDATES * length * len(states) * _STEPS_A_STATE)
    for _ in range(_MENDING_UPDATES):
        fit.update(length, pseudocount, _MENDING_PACE, _MENDING_EMISSION_PACE)
    return _read_off(fit)


def _fit(
    data: Sequences, plan: _Plan, budget: Budget, random: np.random.Generator
) -> Iterator[tuple[Integers, Floats]]:
    symbols, length = len(data.alphabet), _stretch(data)
    # An HMM with more probabilities than there are symbols of data would learn them by heart.
    states = min(plan.states, max(round(isqrt(len(data) // symbols) / ROWS), 2) * ROWS)
    updates = min(_UPDATES, budget.left // (length * states))
    if updates < _READINGS:
        return
    budget.charge(updates * length * states)
    emissions = _EMISSION_SPREAD * random.standard_normal((states, symbols))
    targets = plan.spread * random.standard_normal((symbols, states, states))
    fit, pseudocount = Ascent(data, emissions, targets, random), _pseudocount(data, states)
    paces = plan.pace * _PACE / _calm(data) ** 2 * np.linspace(1, _LAST_PACE, updates)
    for some_paces in np.array_split(paces, _READINGS):
        for pace in some_paces.tolist():
            fit.update(length, pseudocount, pace, plan.emission_pace * pace)
        yield _read_off(fit)


def _calm(data: Sequences) -> float:
    """The factor by which stretches are longer than on noisy data."""
    return float((np.clip(len(data), _NOISY_LENGTH, _CALM_LENGTH) / _NOISY_LENGTH) ** 0.25)


def _stretch(data: Sequences) -> int:
    """The symbols that one update reads."""
    return min(int(_calm(data) * max(_STRETCH, _STRETCH_A_SYMBOL * len(data.alphabet))), len(data))


def _pseudocount(data: Sequences, states: int) -> float:
    """The share of an edge's pseudocount that one target gets in one update."""
    whole = _PSEUDOCOUNT * sqrt(_calm(data) * len(data.alphabet) / 2)
    return whole / states * _stretch(data) / len(data)


def _read_off(fit: Ascent) -> tuple[Integers, Floats]:
    """Point each edge at the state that best predicts what follows it.

    Its likeliest target would not do. A fit shares an edge among copies of the right state, and
    among blends of it with others, from which the path would stray.
    """
    targets, counts = [], []
    length = min(_READ_LENGTH * len(fit.data.alphabet), _LONGEST_READING, len(fit.data))
    for before, onward, after in fit.around(length):
        occupation = before * onward
        targets.append((occupation.T @ np.log(after)).argmax(axis=1))
        counts.append(occupation.sum(axis=0))
    return np.column_stack(targets), np.column_stack(counts)
