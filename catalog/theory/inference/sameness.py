"""Whether data sets come from one process: a Bayes factor, under the prior of `identify`.

One process is one model with one set of probabilities. Against it stand, with equal prior:

- *unrelated*: each set has a model of its own;
- *one shape*: they share a shape, but each has its own probabilities;
- *one odd set*, of three or more: the others share a process, and it has their shape only.

The first alone would charge each set for spelling out its shape. Two sources of one large shape
would then pass for one, however clearly their probabilities differed.

Nor would it do to draw each set's probabilities from nothing. Every symbol that is rare in both
sets would then count for one process, and outweigh a plain difference in the common ones. So a
set's probabilities may also *lean* on those of the others, as if it had seen c of their symbols.
"""

from collections.abc import Sequence
from math import log

import numpy as np
from scipy.special import gammaln, logsumexp, xlogy

from catalog.theory.inference.candidates import Table
from catalog.theory.inference.data import Floats, Sequences, pooled
from catalog.theory.inference.evidence import edge_counts, log_evidences
from catalog.theory.inference.packing import Packed, packed
from catalog.theory.inference.ranking import Model, Ranking

_BIT = log(2)
_LEANINGS = 4.0 ** np.arange(16)
"""The values of c, with a prior that falls as 1 / c. The first stands for the flat prior."""
_LEANING_PRIORS = np.log(0.75 / _LEANINGS)


def log_bayes_factor(
    sets: Sequence[Sequences], rankings: Sequence[Ranking], together: Ranking
) -> float:
    """log₂ of the odds for one process, from the ranking of each set and that of all `together`."""
    whole = pooled(sets)
    alphabet = whole.alphabet
    parts = [packed(pooled([each], alphabet)) for each in sets]
    # A set that lacks some symbols must say which, at a bit for each of the alphabet's.
    lacking = sum(len(each.alphabet) < len(alphabet) for each in sets)
    alphabet_bits = lacking * len(alphabet)
    unrelated = _BIT * (sum(each.log_evidence for each in rankings) - alphabet_bits)

    # The search may miss, in all the data, a shape that it finds in the longest set.
    longest = max(range(len(sets)), key=lambda i: len(sets[i]))
    shapes = [
        (_table(model, alphabet), _BIT * model.log_prior)
        for model in (together.best_described, rankings[longest].best_described)
        if model.kind != "hidden" and model.estimates.machine.alphabet == alphabet
    ]
    everything = packed(whole)
    same, one_shape, one_odd = _BIT * together.log_evidence, -np.inf, -np.inf
    for table, prior in shapes:
        evidence = _evidence(table, everything)
        if np.isfinite(evidence):
            same = max(same, prior + evidence)
        # A cycle has no probabilities in which the sets could differ.
        if np.isfinite(evidence) and (table >= 0).sum() > len(table):
            one_shape = max(one_shape, prior + _each_its_own(table, parts))
            if len(sets) > 2:
                one_odd = max(one_odd, prior + _with_one_odd(table, sets, parts, alphabet))
    rivals = [unrelated, one_shape, one_odd] if len(sets) > 2 else [unrelated, one_shape]
    factor = float(same - logsumexp(rivals) + log(len(rivals))) / _BIT
    if all(each.models[0].kind != "smoothed" for each in rankings):
        return factor
    # Smoothed chains see what no shape does. They cannot lean, so they only count against.
    apart = sum(map(_best_score, rankings)) - alphabet_bits
    return min(factor, max(_best_score(together), same / _BIT) - apart)


def _best_score(ranking: Ranking) -> float:
    return ranking.models[0].log_evidence + ranking.models[0].log_prior


def _table(model: Model, alphabet: Sequence[str]) -> Table:
    rows = model.estimates.machine.rows
    table = np.full((len(rows), len(alphabet)), -1, dtype=np.int16)
    for state, row in enumerate(rows):
        for symbol, target, _ in row:
            table[state, symbol] = target
    return table


def _evidence(table: Table, data: Packed) -> float:
    return float(log_evidences(table[None], data)[0])


def _each_its_own(table: Table, parts: Sequence[Packed]) -> float:
    """The evidence if each part has its own probabilities, which lean on the longer parts'."""
    counts = sorted((edge_counts(table, part) for part in parts), key=lambda each: -each.sum())
    flat, gains = 1.0 * (table >= 0), np.zeros(len(_LEANINGS))
    for posterior, own in zip(flat + np.cumsum(counts, axis=0), counts[1:]):
        weights = np.minimum(_LEANINGS / posterior.sum(), 1)[:, None, None] * posterior
        weights[0] = flat
        gains += _log_predictive(own, weights)
    # The parts' own evidences assume the flat prior.
    leaning = logsumexp(gains - gains[0] + _LEANING_PRIORS)
    return sum(_evidence(table, part) for part in parts) + float(leaning)


def _log_predictive(counts: Floats, weights: Floats) -> Floats:
    """ln P(a path with these counts), under the Dirichlet weights `[prior, state, symbol]`."""
    totals, taken = weights.sum(axis=2), counts > 0
    by_edge = gammaln(weights[:, taken] + counts[taken]) - gammaln(weights[:, taken])
    by_state = gammaln(totals + counts.sum(axis=1)) - gammaln(totals)
    return np.asarray(by_edge.sum(axis=1) - by_state.sum(axis=1))


def _with_one_odd(
    table: Table, sets: Sequence[Sequences], parts: Sequence[Packed], alphabet: tuple[str, ...]
) -> float:
    """The evidence if one set stands apart. That which gains most by it outweighs the others."""
    counts = np.array([edge_counts(table, part) for part in parts])
    apart = np.array([counts, counts.sum(axis=0) - counts])
    visits = apart.sum(axis=3)
    likelihoods = xlogy(apart, apart).sum(axis=(0, 2, 3)) - xlogy(visits, visits).sum(axis=(0, 2))
    odd = int(np.argmax(likelihoods))
    rest = packed(pooled([*sets[:odd], *sets[odd + 1 :]], alphabet))
    return _each_its_own(table, [parts[odd], rest]) - log(len(sets))
