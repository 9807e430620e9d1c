"""The search for a shape, its prior, and intervals that allow for states that were not found."""

import pickle
import random
from collections import Counter
from fractions import Fraction
from itertools import accumulate, product
from math import exp, inf, log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from machines import EVEN, edges_of, process, slow_stationary

from catalog.formats.examples import examples
from catalog.formats.sequences import read_sequences
from catalog.theory.algebra.budgets import Budget
from catalog.theory.epsilon.shapes import shape_key
from catalog.theory.inference import prior, relaxing, search
from catalog.theory.inference.climbing import Climber
from catalog.theory.inference.doubt import allowing_for, doubt_about
from catalog.theory.inference.estimates import shape_estimates
from catalog.theory.inference.filtering import Adequacy
from catalog.theory.inference.propagation import Block, read_block
from catalog.theory.inference.ranking import rank

from .samples import walk

SEVEN = edges_of(
    "A B 0 1; B F 0 .3; B C 1 .7; C D 0 .4; C C 1 .6; D G 0 .2; D E 1 .8; E F 0 .5; E E 1 .5; "
    "F G 0 .7; F A 1 .3; G A 0 1"
)


def data_of(*trials):
    return read_sequences("\n".join(trials).encode(), separator="none", lines="trials")


def source(states, symbols, target, seed=0):
    """A machine with these moves, and random probabilities."""
    chance, edges = random.Random(seed), []
    for state in range(states):
        targets = {x: target(state, i, chance) for i, x in enumerate(symbols)}
        weights = {x: chance.choice([1, 2, 4, 8]) for x in symbols if targets[x] is not None}
        total = sum(weights.values())
        edges += [(state, targets[x], x, Fraction(n, total)) for x, n in weights.items()]
    return edges


def scattered(states):
    return lambda i, x, chance: chance.randrange(states) if x else (i + 1) % states


def permutation_machine(states):
    chance = random.Random(0)
    orders = [chance.sample(range(states), states) for _ in "abcd"]
    return source(states, "abcd", lambda i, x, _: orders[x][i])


def has_shape(ranking, edges):
    found = ranking.models[0].estimates.machine
    return shape_key(process(found.edges)) == shape_key(process(edges))


def entropies(edges):
    occupation = {state: float(p) for state, p in slow_stationary(edges).items()}
    chances = [(occupation[edge[0]], float(Fraction(edge[3]))) for edge in edges]
    rate = -sum(weight * p * log2(p) for weight, p in chances)
    return rate, -sum(p * log2(p) for p in occupation.values())


SOURCES = {
    "12 states on 4 symbols": source(12, "abcd", scattered(12)),
    "3 states on 26 symbols": source(3, "abcdefghijklmnopqrstuvwxyz", scattered(3)),
    "a counter": source(11, "01", lambda i, x, _: (i + x) % 11),
    "a noisy period": source(24, "01", lambda i, x, _: (i + 1) % 24),
    "a renewal process": [
        *((i, i + 1, "0", "1") for i in range(6)),
        *((i, i + 1, "0", "3/4") for i in range(6, 12)),
        *((i, 0, "1", "1/4") for i in range(6, 12)),
        (12, 0, "1", "1"),
    ],
}


@pytest.mark.parametrize("edges", SOURCES.values(), ids=SOURCES)
def test_shapes_beyond_the_census(edges):
    ranking = rank(data_of(walk(edges, 30_000)), limit=1)
    best = ranking.models[0]
    assert has_shape(ranking, edges) and best.kind == "search" and best.structure == "settled"
    assert best.estimates.entropy_rate.value == pytest.approx(entropies(edges)[0], abs=0.015)


def test_a_renewal_process_with_long_gaps():
    gaps = random.Random(0).choices(range(90, 110), k=1_000)
    best = rank(data_of("".join("0" * gap + "1" for gap in gaps)), limit=1).models[0]
    assert len(best.estimates.machine) == 110
    assert best.estimates.entropy_rate.value == pytest.approx(log2(20) / 100.5, rel=0.02)


def test_many_short_trials():
    whole = walk(SEVEN, 16_000)
    trials = [whole[i : i + 16] for i in range(0, len(whole), 16)]
    assert has_shape(rank(data_of(*trials), limit=1), SEVEN)


@pytest.mark.parametrize("trials", [1, 100])
def test_a_large_permutation_machine(trials):
    edges = permutation_machine(28)
    whole, length = walk(edges, 30_000), 30_000 // trials
    data = data_of(*(whole[i : i + length] for i in range(0, len(whole), length)))
    assert has_shape(rank(data, limit=1), edges)


def test_a_short_fit_mends_wrong_edges():
    edges = permutation_machine(24)
    table, counts = np.zeros((25, 4), dtype=int), np.ones((25, 4), dtype=int)
    for state, target, symbol, probability in edges:
        cell = state, "abcd".index(symbol)
        table[cell], counts[cell] = target, 1_000 * probability
    strayed = table.copy()
    strayed[3, 2], strayed[7, 0] = 24, table[8, 0]
    data = data_of(walk(edges, 30_000))
    budget = Budget(search.SEARCH_STEPS)
    *_, (found, _) = relaxing.short_fit(strayed, counts, data, budget, np.random.default_rng(0))

    def path(moves, start):
        return list(accumulate(data.symbols[:3_000], lambda i, x: moves[i, x], initial=start))

    def keeps_the_state(moves):
        """From some start, each of its states stands for one of the source's."""
        truth = max((path(table, i) for i in range(24)), key=likelihood)
        paths = (path(moves, start) for start in range(len(moves)))
        return any(len(set(zip(own[99:], truth[99:]))) == len(set(own[99:])) for own in paths)

    def likelihood(states):
        return np.log(counts[states[:-1], data.symbols[:3_000]]).sum()

    assert keeps_the_state(found) and not keeps_the_state(strayed)


def test_a_dense_machine_that_no_climb_leads_to():
    chance = random.Random(1)
    edges = source(30, "abcdefg", lambda i, x, _: chance.randrange(30) if x else (i + 1) % 30)
    assert has_shape(rank(data_of(walk(edges, 14_000)), limit=1), edges)


def test_a_block_is_read_as_a_sum_over_all_paths_does():
    chance, symbols = np.random.default_rng(0), np.array([0, 1, 2, 0], dtype=np.int32)
    emissions = chance.dirichlet(np.ones(3), 8).astype(np.float32)
    moves = (emissions.T[:, :, None] * chance.dirichlet(np.ones(8), (3, 8))).astype(np.float32)
    is_bound = np.array([True, False, False, True, False])
    block = Block(symbols, is_bound, np.bincount(symbols).cumsum())
    ratios, counts = read_block(block, moves, emissions)

    def likelihood(matrices):
        return np.linalg.multi_dot(matrices[:3]).sum() * matrices[3].sum()

    whole = likelihood(moves[symbols])
    expected_ratios, expected_counts = np.ones((3, 8, 8)), np.zeros((8, 3))
    for (place, x), i in product(enumerate(symbols), range(8)):
        matrices = moves[symbols]
        matrices[place, i] = 0
        expected_counts[i, x] += 1 - likelihood(matrices) / whole
        for j in range(8):
            matrices[place, i] = emissions[i, x] * (np.arange(8) == j)
            expected_ratios[x, i, j] *= likelihood(matrices) / whole
    assert ratios == pytest.approx(expected_ratios, rel=1e-4)
    assert counts == pytest.approx(expected_counts, abs=1e-5)


def test_a_bare_pass_leaves_room_for_a_permutation_machine():
    edges = permutation_machine(40)
    rate, complexity = entropies(edges)
    data = data_of(walk(edges, 3_000))
    frequencies = np.bincount(data.symbols)[None].astype(float)
    one_state = shape_estimates(np.zeros((1, 4), dtype=int), frequencies, data.alphabet, True)
    leeway = doubt_about(one_state, data, None, Adequacy(0.01))
    widened = allowing_for(leeway, one_state, [])
    assert leeway.structure == "suspect" and rate < one_state.entropy_rate.lower - 0.2
    assert widened.entropy_rate.lower <= rate <= widened.entropy_rate.upper
    assert widened.statistical_complexity.upper == inf > complexity


def test_independent_symbols_get_one_state():
    for seed, symbols in product(range(4), ("01", "acgt", "abcdefghijklmnop")):
        data = data_of("".join(random.Random(seed).choices(symbols, k=2_000)))
        assert len(rank(data, limit=1).models[0].estimates.machine) == 1


def test_a_ranking_repeats_and_can_leave_a_worker():
    first, second = (rank(data_of(walk(SEVEN, 700))) for _ in range(2))
    copied = pickle.loads(pickle.dumps(first))
    assert [m.estimates.machine.edges for m in copied.models] == [
        m.estimates.machine.edges for m in second.models
    ]
    best = first.models[0]
    assert 2 ** (best.log_evidence + best.log_prior - first.log_evidence) == pytest.approx(
        best.posterior
    )


def test_a_family_that_has_been_used_can_reach_a_worker():
    family = examples()["even"].family
    family.probability((0,))
    assert pickle.loads(pickle.dumps(family)).defaults == family.defaults


def test_a_spent_budget_leaves_the_listed_models(monkeypatch):
    monkeypatch.setattr(search, "SEARCH_STEPS", search.SEARCH_STEPS._replace(size=1))
    monkeypatch.setattr(relaxing, "RELAXING_STEPS", relaxing.RELAXING_STEPS._replace(size=1))
    assert not has_shape(rank(data_of(walk(SEVEN, 5_000))), SEVEN)
    assert has_shape(rank(data_of(walk(EVEN, 5_000))), edges_of(EVEN))


@pytest.mark.parametrize("seed", range(5))
def test_short_data_leave_room_for_more_states(empty, seed):
    rate, complexity = entropies(SEVEN)
    best = empty.identify(walk(SEVEN, 300, seed), limit=1)[0]
    assert best.structure == "short" and best.fits is None and "hide more states" in best.verdict
    assert best.entropy_rate.lower <= rate <= best.entropy_rate.upper
    assert (
        best.statistical_complexity.lower <= complexity < best.statistical_complexity.upper == inf
    )


def test_a_source_with_no_finite_machine_is_still_growing(empty):
    """The Simple Nonunifilar Source, with slow switches: longer runs show ever more states."""
    slow = "A A 1 .8; A B 1 .2; B B 1 .8; B A 0 .2"
    best = empty.identify(walk(slow, 60_000), limit=1)[0]
    assert best.structure == "growing" and "more data would likely show more" in best.verdict
    assert best.to_json()["statistical_complexity"]["upper"] == "inf"


def test_the_onset_of_chaos_may_have_no_entropy(empty):
    word = "1"
    for _ in range(12):
        word = "".join({"1": "10", "0": "11"}[x] for x in word)
    best = empty.identify(word[:-1] + word[:1_000], limit=1)[0]
    assert best.entropy_rate.lower == 0 and not best.fits


@pytest.mark.parametrize(("states", "symbols"), [(2, 2), (3, 2), (2, 3)])
def test_the_prior_of_all_tables_of_one_size(states, symbols):
    """Without the refund for renumbering, descriptions are a probability distribution."""
    rows = [row for row in product(range(-1, states), repeat=symbols) if max(row) >= 0]
    total = sum(exp(prior.spelled_out(np.array(t), 0.0)) for t in product(rows, repeat=states))
    assert total == pytest.approx([1, 2][states - 2])


@given(st.lists(st.integers(1, 2_000), min_size=1, max_size=4), st.booleans(), st.integers(0, 999))
def test_edges_are_counted_as_a_plain_walk_counts_them(lengths, permuting, seed):
    chance = random.Random(seed)
    data = data_of(*("".join(chance.choices("012", k=n)) for n in lengths), "012")
    draw = chance.sample if permuting else chance.choices
    table = np.column_stack([draw(range(5), k=5) for _ in range(3)])
    expected = Counter()
    for trial in data.trials:
        state = 0
        for symbol in trial:
            expected[state, symbol] += 1
            state = table[state, symbol]
    counts = Climber(data, 1.0, Budget(search.SEARCH_STEPS)).from_first_state(table).counts
    assert counts.tolist() == [[expected[i, x] for x in range(3)] for i in range(5)]
