"""What the data leave open about a machine's structure, and how that widens hμ and Cμ.

A model's own intervals assume that it is the source. But a larger machine loses the contest
whenever its better predictions gain less than its price. Its entropy rate can so be lower by up to
price / length, and nothing bounds its statistical complexity from above.

Where the structure has *settled*, the intervals allow for a couple of such states. Otherwise they
allow for a whole machine of `HIDDEN_MACHINE` states, and Cμ has a lower bound only.

They then allow for a permutation machine of that size too, which the search may miss even though it
would win. Its short words are almost those of independent symbols.
"""

from collections.abc import Sequence
from math import floor, inf, log, sqrt
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import entr

from catalog.theory.inference.climbing import state_price
from catalog.theory.inference.data import Sequences
from catalog.theory.inference.estimates import Estimates
from catalog.theory.inference.filtering import Adequacy
from catalog.theory.inference.prior import PENALTY
from catalog.theory.measures.value import Value

HIDDEN_MACHINE = 40
_MISSED_STATES = 2
_ENOUGH = 2.0
"""Data are short unless they hold this many times the information that would pay for it."""
SUSPECT = 0.02
"""Below this p-value, the test of fit hints at a pattern that the model misses."""
_NOTICED = 30.0
"""About the rise in χ² that makes the test of fit reject."""

Structure = Literal["settled", "growing", "suspect", "short", "misfit"]


class Leeway(NamedTuple):
    """How far the best model's structure can be trusted."""

    structure: Structure
    """`growing`: a third of the data would support fewer states. `suspect`: the best model barely
    passes the test of fit. `short`: the data could hide a large machine, or cannot test the fit.
    `misfit`: it fails that test. All of these speak of the best model but the smoothed chain."""
    hidden_rate: float
    """The bits a symbol that states which were not found could save."""
    firm_complexity: float | None = None
    """The Cμ of the smaller machine that a third of the data would support, if there is one."""


def doubt_about(
    best: Estimates, data: Sequences, firm_complexity: float | None, test: Adequacy
) -> Leeway:
    """The doubt that the data leave about their best model."""
    machine, rate, length = best.machine, best.entropy_rate, len(data)
    if machine.size == len(machine) and test.fits:
        return Leeway("settled", 0.0)
    # A source with hidden states branches, even if the model of it hardly does.
    degree = max(len({(edge[0], edge[2]) for edge in machine.edges}) / len(machine), 2)

    def saving(states: int, among: int) -> float:
        return states * state_price(among, degree, length, PENALTY) / length / log(2)

    states = max(HIDDEN_MACHINE, len(machine))
    whole_machine = saving(states, states)
    hidden_rate = max(whole_machine, rate.lower - _least_rate_in_disguise(data))
    if test.fits is False:
        return Leeway("misfit", inf, firm_complexity)
    if test.p_value is None or rate.upper < _ENOUGH * whole_machine:
        return Leeway("short", hidden_rate, firm_complexity)
    if firm_complexity is not None:
        return Leeway("growing", hidden_rate, firm_complexity)
    if test.p_value < SUSPECT:
        return Leeway("suspect", hidden_rate)
    return Leeway("settled", saving(_MISSED_STATES, len(machine)))


def _least_rate_in_disguise(data: Sequences) -> float:
    """About the least hμ of a permutation machine that these data would not give away.

    If its n states save r nats a symbol, their probabilities have a relative variance of 2r. The
    correlation of two symbols is a mean of n products of those deviations, with random signs. So N
    symbols raise χ² by only N (2r)² / n.
    """
    independent = float(entr(np.bincount(data.symbols) / len(data)).sum())
    return (independent - sqrt(_NOTICED * HIDDEN_MACHINE / len(data)) / 2) / log(2)


def despite_smoothing(doubt: Leeway, best: Estimates) -> Leeway:
    """A smoothed chain settles nothing, and its many states are no bound on the source's Cμ.

    So the bound stays that which the `best` of the other models gave.
    """
    bound = allowing_for(doubt, best, []).statistical_complexity
    return doubt._replace(firm_complexity=0.0 if bound.status == "unknown" else bound.lower)


def allowing_for(doubt: Leeway, own: Estimates, plausible: Sequence[Estimates]) -> Estimates:
    """A model's estimates, with intervals that cover the plausible models and the doubt."""
    rate = _covering(own.entropy_rate, [each.entropy_rate for each in plausible], doubt.hidden_rate)
    others = [each.statistical_complexity for each in plausible]
    complexity = _covering(own.statistical_complexity, others)
    if doubt.structure != "settled" and complexity.status != "unknown":
        # The model may be wrong, so even its infinite Cμ is no bound.
        least = complexity.lower if complexity.lower < inf else 0.0
        if doubt.firm_complexity is not None:
            least = min(least, doubt.firm_complexity)
        least = floor(least * 100) / 100
        complexity = Value("estimated", None, least, inf)
    return own._replace(entropy_rate=rate, statistical_complexity=complexity)


def _covering(own: Value, others: Sequence[Value], below: float = 0.0) -> Value:
    if own.status == "unknown":
        return own
    known = [own, *(each for each in others if each.status != "unknown")]
    lower = max(min(each.lower for each in known) - below, 0.0)
    upper = max(each.upper for each in known)
    if (lower, upper) == (own.lower, own.upper):
        return own
    return Value("estimated", own.value if upper < inf else None, lower, upper)
