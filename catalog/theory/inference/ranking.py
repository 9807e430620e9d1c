"""Bayesian structural inference: which model explains the data, and how well.

The posterior of a model is its evidence times its prior, over the sum of that for all the models
in the `contest` (Strelioff and Crutchfield, arXiv:1309.1392).
"""

from collections.abc import Callable, Iterable, Sequence
from math import exp, log
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from catalog.errors import InputError, LimitError
from catalog.theory.algebra.budgets import Limit
from catalog.theory.inference import candidates
from catalog.theory.inference.candidates import SHAPE_STATES, Order, Shape
from catalog.theory.inference.contest import Contest, Named, Rival
from catalog.theory.inference.data import Sequences
from catalog.theory.inference.doubt import (
    SUSPECT,
    Leeway,
    Structure,
    allowing_for,
    despite_smoothing,
    doubt_about,
)
from catalog.theory.inference.estimates import (
    Estimates,
    chain_estimates,
    process_estimates,
    shape_estimates,
)
from catalog.theory.inference.evidence import edge_counts
from catalog.theory.inference.filtering import (
    Adequacy,
    adequacy,
)
from catalog.theory.inference.matches import EntryMatch, entry_match, merit, shape_matches
from catalog.theory.inference.parameters import FamilyFit
from catalog.theory.inference.prior import PENALTY
from catalog.theory.process import derive

DATA_SYMBOLS = Limit(SHAPE_STATES.size, "different symbols", "The data for `identify`")

PLAUSIBLE = 0.01
"""Besides the best, only models with this much posterior are tested and have families fitted."""
_COVERED = 0.05
"""The intervals of hμ and Cμ cover those of every model with this much posterior."""
_LONG = 50_000
"""On fewer symbols, true machines often grow with the data too."""


class Model(NamedTuple):
    """One explanation of the data."""

    kind: str
    """`search`, `census`, `markov`, `periodic`, `catalog`, `smoothed` or `hidden` (an HMM)."""
    posterior: float
    log_evidence: float
    """log₂ P(data | model): exact for a shape and one trial, a lower bound for several."""
    log_prior: float
    """In bits too."""
    markov_order: int | None
    estimates: Estimates
    matches: list[EntryMatch]
    adequacy: Adequacy | None
    structure: Structure = "settled"
    """Whether more data would likely show more states than the best model has; see `Leeway`."""


class Ranking(NamedTuple):
    """The likeliest models, best first."""

    models: list[Model]
    possible: int
    """How many distinct models allow the data."""
    log_evidence: float
    """log₂ P(data): evidence times prior, summed over those models but the smoothed chain.

    That is not tried on all data, so it would upset a comparison between data sets."""
    best_described: Model
    """The best model but the smoothed chain."""
    census_states: int
    """Every topological ε-machine with up to this many states competed."""


def rank(
    data: Sequences,
    shapes: Sequence[Shape] = (),
    hidden: Iterable[Named] = (),
    named_with_shape: Callable[[str], Iterable[Named]] = lambda key: (),
    *,
    census_states: int | None = None,
    penalty: float = PENALTY,
    limit: int = 5,
) -> Ranking:
    """The likeliest models, best first. `shapes` and `hidden` have as many symbols as the data."""
    if census_states is None:
        census_states = candidates.default_census(data)
    _check(data, census_states, penalty, limit)
    contest = Contest(data, penalty, census_states, max(limit, round(1 / _COVERED)))
    contest.enter_markov_chains()
    contest.enter_cycle()
    contest.enter_shapes(shapes)
    contest.enter_census()
    contest.enter_search()
    for named in hidden:
        contest.enter_hidden(named)
    models = _likeliest(contest, limit, named_with_shape)
    if _may_be_an_imitation(models[0], contest) and contest.enter_relaxed():
        models = _likeliest(contest, limit, named_with_shape)
    best, scores = models[0], np.concatenate(contest.scores)
    assert best.adequacy
    doubt = doubt_about(best.estimates, data, contest.firm_complexity, best.adequacy)
    possible = len(scores)
    if doubt.structure != "settled" and contest.enter_smoothed():
        models, possible = _likeliest(contest, limit, named_with_shape), possible + 1
        doubt = despite_smoothing(doubt, best.estimates)
    plausible = [model.estimates for model in models if model.posterior >= _COVERED]
    doubted = [_doubted(model, doubt, plausible) for model in models[:limit]]
    return Ranking(doubted, possible, float(logsumexp(scores)) / log(2), best, census_states)


def _likeliest(
    contest: Contest, limit: int, named_with_shape: Callable[[str], Iterable[Named]]
) -> list[Model]:
    """The first `limit` models, and any others that the intervals must cover."""
    total = float(logsumexp(np.concatenate(contest.scores)))
    models: list[Model] = []
    for place, rival in enumerate(sorted(contest.rivals, key=lambda each: -each.score)):
        posterior = min(exp(rival.score - total), 1.0)
        if place >= limit and posterior < _COVERED:
            break
        thorough = not models or posterior >= PLAUSIBLE
        models.append(_model(contest, rival, posterior, named_with_shape, thorough))
    return models


def _may_be_an_imitation(best: Model, contest: Contest) -> bool:
    """Whether it may only imitate a machine that no climb leads to.

    An imitation misses some pattern, or needs ever more states for more data.
    """
    test = best.adequacy
    if test and test.p_value is not None and test.p_value < SUSPECT:
        return not test.drifts
    grows = best.kind != "hidden" and contest.firm_complexity is not None
    return grows and len(contest.data) >= _LONG


def _doubted(model: Model, doubt: Leeway, plausible: Sequence[Estimates]) -> Model:
    """Short data pass the test of fit for want of power, so there a pass says nothing."""
    if doubt.structure == "short" and model.adequacy and model.adequacy.fits:
        model = model._replace(adequacy=Adequacy(None))
    estimates = allowing_for(doubt, model.estimates, plausible)
    return model._replace(estimates=estimates, structure=doubt.structure)


def _model(
    contest: Contest,
    rival: Rival,
    posterior: float,
    named_with_shape: Callable[[str], Iterable[Named]],
    thorough: bool,
) -> Model:
    """A rival with its estimates and its entries, and if `thorough` its test of fit."""
    if rival.named:
        named, order, fit = rival.named
        estimates = _hidden_estimates(contest, named, order, fit, thorough)
        free = len(fit.parameters) if fit else 0
        matches = [entry_match(contest, named, order, estimates.machine, free, fit)]
    elif rival.chain:
        estimates, matches = chain_estimates(rival.chain, contest.data), []
    else:
        assert rival.table is not None
        counts = edge_counts(rival.table, contest.packed)
        estimates = shape_estimates(rival.table, counts, contest.alphabet, thorough)
        found = shape_matches(contest, rival.table, estimates.machine, named_with_shape, thorough)
        matches = sorted(found, key=merit)
    test = adequacy(estimates.machine, contest.data) if thorough else None
    evidence, prior = float(rival.log_evidence) / log(2), float(rival.log_prior) / log(2)
    return Model(
        rival.kind, posterior, evidence, prior, rival.markov_order, estimates, matches, test
    )


def _hidden_estimates(
    contest: Contest, named: Named, order: Order, fit: FamilyFit | None, thorough: bool
) -> Estimates:
    if not (fit and named.family):
        return process_estimates(
            derive(contest.renamed(named.process.machine, order)).process, [], thorough
        )
    members = [
        named.family.member(v, contest.symbols(order)) for v in (fit.best, *fit.sigma_points)
    ]
    best, *around = filter(None, members)
    return process_estimates(best, around, thorough)


def _check(data: Sequences, census_states: int, penalty: float, limit: int) -> None:
    symbols = len(data.alphabet)
    DATA_SYMBOLS.require(symbols, "the sequence", "merge them into fewer")
    most = candidates.census_reach(symbols, candidates.TRIED_TABLES.size)
    if census_states > most and symbols > 1:
        raise LimitError(f"on {symbols} symbols, --states goes up to {most}")
    if not (0 <= penalty < 1e6 and limit > 0 and census_states > 0):
        raise InputError("--states and --limit must be positive, and --penalty a number from 0")
