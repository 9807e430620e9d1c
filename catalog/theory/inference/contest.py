"""The models that compete to explain data, each with its evidence.

A model's score is its log evidence plus its log `prior`. Each shape competes once, however many
ways lead to it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf, log
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, xlogy

from catalog.theory.algebra.budgets import Limit
from catalog.theory.epsilon.identity import linear_id
from catalog.theory.epsilon.refinement import lump
from catalog.theory.epsilon.shapes import shape_key
from catalog.theory.families.census import uniform_machine
from catalog.theory.families.family import ParametricMachine
from catalog.theory.inference import candidates, prior
from catalog.theory.inference.candidates import Order, Shape, Table
from catalog.theory.inference.data import Floats, Sequences
from catalog.theory.inference.evidence import edge_counts, log_evidences
from catalog.theory.inference.filtering import (
    as_arrays,
    data_log_likelihood,
)
from catalog.theory.inference.packing import packed
from catalog.theory.inference.parameters import FamilyFit, fit_family
from catalog.theory.inference.search import relaxed_origin, search
from catalog.theory.inference.smoothing import SmoothedChain, smoothed_chain
from catalog.theory.machine import Machine
from catalog.theory.process import Process

HIDDEN_STATES = Limit(32, "states", "An HMM that `identify` tries", "Larger ones are left out")

_OUT_OF_REACH = 50.0
"""A score so many nats behind the leader's has a posterior that rounds to nothing."""
_UNSEEN = 7.0
"""So many behind, its posterior is under 0.001."""
_FAR_AHEAD = 0.1
"""In nats a symbol. The smoothed chain leads by about 0.3 on text, and by under 0.05 on samples of
the machines that only fitted HMMs find, since their last few symbols tell little."""


class Named(NamedTuple):
    """An entry of the catalog, and the family that it is the default member of."""

    names: Sequence[str]
    process: Process
    family: ParametricMachine | None = None


@dataclass
class Rival:
    """A model in the contest: a shape with its `table`, a `named` HMM, or the smoothed `chain`."""

    kind: str
    log_evidence: float
    log_prior: float
    table: Table | None = None
    markov_order: int | None = None
    named: tuple[Named, Order, FamilyFit | None] | None = None
    chain: SmoothedChain | None = None

    @property
    def score(self) -> float:
        """ln (evidence × prior)."""
        return self.log_evidence + self.log_prior


@dataclass
class Contest:
    """The rivals for some data. Of each census only the best `limit` are kept, but all scores."""

    data: Sequences
    penalty: float
    census_states: int
    limit: int
    rivals: list[Rival] = field(default_factory=list)
    scores: list[Floats] = field(default_factory=list)
    leader: float = -inf
    origins: dict[str | None, list[tuple[Shape, Order]]] = field(default_factory=dict)
    """For the key of a shape on the data's symbols, the catalog's shapes that it renames."""
    period: int | None = None
    """That of the cycle which the data repeat, once it is entered."""
    firm_complexity: float | None = None
    """See `SearchOutcome`."""

    def __post_init__(self) -> None:
        self.packed = packed(self.data)
        self.alphabet = self.data.alphabet

    def enter(self, rival: Rival) -> None:
        """Add a rival."""
        self.rivals.append(rival)
        self.scores.append(np.array([rival.score]))
        self.leader = max(self.leader, rival.score)

    def weigh(self, tables: Table) -> Floats:
        """The log evidence of each of some shapes of one size."""
        return log_evidences(
            tables, self.packed, self.leader + self.penalty * (tables.shape[1] - 1)
        )

    def key(self, table: Table) -> str | None:
        """The hash by which the catalog knows this shape."""
        return shape_key(Process("", "finite", uniform_machine(table.tolist(), self.alphabet)))

    def listed_prior(self, table: Table) -> float:
        """The prior of a listed shape, which may yet be cheaper to spell out."""
        return max(prior.listed(len(table), self.penalty), prior.spelled_out(table, self.penalty))

    def enter_markov_chains(self) -> None:
        """The chains of each order that allow every word."""
        for order, table in enumerate(candidates.markov_tables(len(self.alphabet))):
            evidence = self.weigh(table[None])[0]
            self.enter(Rival("markov", evidence, self.listed_prior(table), table, order))

    def enter_cycle(self) -> None:
        """The cycle that the data repeat, if any. Enter it before the shapes that may hold it.

        Its states are no free choices, since its word fixes them. So beside the prior of a shape,
        it has that of a Markov chain which emits the word once, from any of its P phases, times
        1 / P(P + 1) for the choice of P.
        """
        word = candidates.repeated_word(self.data)
        if word is None or len(word) == 1:
            return
        period, symbols = len(word), len(self.alphabet)
        once = packed(Sequences(self.alphabet, np.array(word, np.int32), np.array([0, period])))
        by_chains = [
            log_evidences(chain[None], once)[0] + self.listed_prior(chain)
            for chain in candidates.markov_tables(symbols)
        ]
        as_word = logsumexp(by_chains) - log(period + 1)
        table = candidates.cycle_table(word, symbols)
        log_prior = max(float(as_word), prior.spelled_out(table, self.penalty))
        evidence = log_evidences(table[None], self.packed)[0]
        self.enter(Rival("periodic", evidence, log_prior, table))
        self.period = period
        self.origins[self.key(table)] = []

    def enter_census(self) -> None:
        """Every topological ε-machine of up to `census_states` states."""
        # The one-state machine that allows the data is the chain of order 0.
        for states in range(2, self.census_states + 1):
            tables = candidates.whole_census(states, len(self.alphabet))
            evidences = self.weigh(tables)
            possible = np.flatnonzero(np.isfinite(evidences))
            if states == self.period:
                possible = possible[[not candidates.is_cycle(tables[i]) for i in possible]]
            priors = np.array([prior.spelled_out(tables[i], self.penalty) for i in possible])
            scores = evidences[possible] + priors
            order = np.argsort(-scores, kind="stable")
            for i, log_prior in zip(possible[order[: self.limit]], priors[order]):
                self.enter(Rival("census", evidences[i], log_prior, tables[i]))
            self.scores.append(scores[order[self.limit :]])

    def enter_shapes(self, shapes: Sequence[Shape]) -> None:
        """The catalog's shapes, under each renaming of their symbols."""
        orders = candidates.renamings(len(self.alphabet), len(shapes))
        chain_sizes = set(map(len, candidates.markov_tables(len(self.alphabet))))
        for group in candidates.by_size(shapes):
            stored = np.array([shape.table for shape in group], dtype=np.int16)
            may_compete = len(stored[0]) <= self.census_states or len(stored[0]) in chain_sizes
            for order in orders:
                tables = stored[:, :, order]
                evidences = self.weigh(tables)
                for i in np.flatnonzero(np.isfinite(evidences)):
                    key, table = self.key(tables[i]), tables[i].copy()
                    is_new = key not in self.origins
                    if is_new and not (may_compete and self._competes_anyway(table, key)):
                        self.enter(Rival("catalog", evidences[i], self.listed_prior(table), table))
                    self.origins.setdefault(key, []).append((group[i], order))

    def enter_search(self) -> None:
        """The shapes that a search finds. It begins at the best of those already entered."""
        best = max(self.rivals, key=lambda rival: rival.score)
        if best.kind == "periodic" or len(self.alphabet) == 1:
            return
        assert best.table is not None
        self._search_from((best.table, edge_counts(best.table, self.packed)), afresh=True)

    def enter_relaxed(self) -> bool:
        """Search again if fitted HMMs lead far past the leader, and say whether they did."""
        if self._smoothed.score > self.leader + _FAR_AHEAD * len(self.data):
            return False
        origin = relaxed_origin(self.data, self.penalty, self.leader)
        if origin:
            self._search_from(origin, afresh=False)
        return origin is not None

    def enter_smoothed(self) -> bool:
        """Enter the smoothed chain if it comes near the leader, and say whether it did."""
        rival = self._smoothed
        assert rival.chain
        # With one state it is the chain of order 0, which competes already.
        if len(rival.chain.table) == 1 or rival.score < self.leader - _UNSEEN:
            return False
        self.enter(rival)
        return True

    @cached_property
    def _smoothed(self) -> Rival:
        chain = smoothed_chain(self.data, max(self.penalty, prior.PENALTY))
        log_prior = prior.smoothed(len(chain.table), self.penalty)
        return Rival("smoothed", chain.log_evidence, log_prior, chain=chain)

    def _search_from(self, known: tuple[Table, Floats], afresh: bool) -> None:
        shapes, self.firm_complexity = search(self.data, self.penalty, known, afresh)
        for table in shapes:
            evidence, log_prior = self.weigh(table[None])[0], prior.spelled_out(table, self.penalty)
            key = self.key(table)
            if key not in self.origins and not self._competes_anyway(table, key):
                self.enter(Rival("search", evidence, log_prior, table))
                self.origins[key] = []

    def _competes_anyway(self, table: Table, key: str | None) -> bool:
        """Whether a shape is a Markov chain's, or in the census."""
        if table.min() >= 0:
            chains = candidates.markov_tables(len(self.alphabet))
            return any(len(chain) == len(table) and self.key(chain) == key for chain in chains)
        if len(table) > self.census_states:
            return False
        return len(lump(uniform_machine(table.tolist(), self.alphabet))[0]) == len(table)

    def enter_hidden(self, named: Named) -> None:
        """Half of the prior is on the entry's own probabilities, and half on its family.

        Its own count only if they beat the best fit of every chain with no more states. Otherwise
        an HMM that happens to lie near such a chain would win for having nothing to learn.
        """
        machine, seen = named.process.machine, set()
        if machine.generalized or len(machine) > HIDDEN_STATES.size:
            return
        # A family's default member may have fewer states than the others.
        states = max(len(machine), len(named.family.graph) if named.family else 0)
        by_chains = max(fit for size, fit in self._chain_fits.items() if size <= states)
        for order in candidates.renamings(len(self.alphabet)):
            renamed = self.renamed(machine, order)
            evidence = self.likelihood(renamed)
            if evidence == -inf:
                continue
            id, _ = linear_id(renamed)
            if id in seen:
                continue
            seen.add(id)
            floor = self.leader - _OUT_OF_REACH
            fit = fit_family(named.family, order, self.packed, floor) if named.family else None
            if evidence <= by_chains:
                evidence = -inf
            if fit:
                evidence = float(np.logaddexp(evidence, fit.log_evidence)) - log(2)
            if evidence > -inf:
                log_prior = prior.listed(states, self.penalty)
                self.enter(Rival("hidden", evidence, log_prior, named=(named, order, fit)))

    @cached_property
    def _chain_fits(self) -> dict[int, float]:
        """The greatest log likelihood of each small Markov chain, by its number of states."""
        fits = {}
        for table in candidates.markov_tables(len(self.alphabet)):
            if HIDDEN_STATES.allows(len(table)):
                counts = edge_counts(table, self.packed)
                visits = counts.sum(axis=1)
                fits[len(table)] = float(xlogy(counts, counts).sum() - xlogy(visits, visits).sum())
        return fits

    def renamed(self, machine: Machine, order: Order) -> Machine:
        """The machine on the data's symbols."""
        return machine.relabelled(self.symbols(order))

    def symbols(self, order: Order) -> list[str]:
        """The data's symbol for each of a model's."""
        return [self.alphabet[order.index(theirs)] for theirs in range(len(order))]

    def likelihood(self, machine: Machine) -> float:
        """ln P(data | machine), for a machine on the data's symbols."""
        return data_log_likelihood(*as_arrays(machine), self.packed)
