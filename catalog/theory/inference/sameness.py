"""Whether data sets come from one process: a Bayes factor, under the prior of `identify`.

One process is one model with one set of probabilities. Against it stand, with equal prior:

- *unrelated*: each set has a model of its own;
- *one shape*: they share a shape, but each has its own probabilities;
- *one odd set*, of three or more: the others share a process, and it has their shape only.

The first alone would charge each set for spelling out its shape. Two sources of one large shape
would then pass for one, however clearly their probabilities differed.
"""

from collections.abc import Sequence
from math import log

import numpy as np
from scipy.special import logsumexp, xlogy

from catalog.theory.inference.candidates import Table
from catalog.theory.inference.data import Sequences, pooled
from catalog.theory.inference.evidence import edge_counts, log_evidences
from catalog.theory.inference.packing import Packed, packed
from catalog.theory.inference.ranking import Model, Ranking

_BIT = log(2)


def log_bayes_factor(
    sets: Sequence[Sequences], rankings: Sequence[Ranking], together: Ranking
) -> float:
    """log₂ of the odds for one process, from the ranking of each set and that of all `together`."""
    whole = pooled(sets)
    alphabet = whole.alphabet
    parts = [packed(pooled([each], alphabet)) for each in sets]
    # A set that lacks some symbols must say which, at a bit for each of the alphabet's.
    lacking = sum(len(each.alphabet) < len(alphabet) for each in sets)
    unrelated = _BIT * (sum(each.log_evidence for each in rankings) - lacking * len(alphabet))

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
            one_shape = max(one_shape, prior + sum(_evidence(table, part) for part in parts))
            if len(sets) > 2:
                one_odd = max(one_odd, prior + _with_one_odd(table, sets, parts, alphabet))
    rivals = [unrelated, one_shape, one_odd] if len(sets) > 2 else [unrelated, one_shape]
    return float(same - logsumexp(rivals) + log(len(rivals))) / _BIT


def _table(model: Model, alphabet: Sequence[str]) -> Table:
    rows = model.estimates.machine.rows
    table = np.full((len(rows), len(alphabet)), -1, dtype=np.int16)
    for state, row in enumerate(rows):
        for symbol, target, _ in row:
            table[state, symbol] = target
    return table


def _evidence(table: Table, data: Packed) -> float:
    return float(log_evidences(table[None], data)[0])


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
    return _evidence(table, parts[odd]) + _evidence(table, rest) - log(len(sets))
