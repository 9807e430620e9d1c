"""Stationary distributions of every size and in every kind of number."""

from collections import Counter
from decimal import Decimal
from fractions import Fraction
from math import log2
from random import Random

import numpy as np
import pytest
from flint import fmpq, nmod
from hypothesis import given
from machines import hmms, machine, process, slow_stationary

from catalog.errors import LimitError
from catalog.theory.algebra import iteration
from catalog.theory.algebra.absorption import absorption
from catalog.theory.algebra.budgets import Budget, Limit
from catalog.theory.algebra.dense import dense_stationary
from catalog.theory.algebra.graph import recurrent_classes
from catalog.theory.algebra.polynomials import FunctionField
from catalog.theory.algebra.reduction import stationary_over
from catalog.theory.algebra.sizes import Metered
from catalog.theory.algebra.stationary import exact_stationary, stationary
from catalog.theory.machine import Machine, state_names

PRIME = 2**61 - 1


@given(hmms(max_states=12))
def test_state_reduction_works_in_any_field(edges):
    built = machine(edges)
    expected = [slow_stationary(edges)[state] for state in built.states]

    def solved(kind):
        def number(p):
            return kind(p.numerator) / kind(p.denominator)

        rows = [[(x, j, number(p)) for x, j, p in row] for row in built.rows]
        return stationary_over(rows, kind(1)), list(map(number, expected))

    for kind in (Fraction, fmpq, lambda n: nmod(n, PRIME)):
        found, wanted = solved(kind)
        assert found == wanted
    for kind in (float, Decimal):
        found, wanted = solved(kind)
        assert found == pytest.approx(wanted, rel=kind("1e-13"))


def test_state_reduction_gives_the_formula_of_the_even_process():
    field = FunctionField(["p"])
    p, one = field.variables["p"], field.constant(1)
    first, _ = stationary_over([[(0, 0, p), (1, 1, one - p)], [(1, 0, one)]], one)
    assert not (first * (one + one - p)).equation(fmpq(1))


@pytest.mark.parametrize("n", [2, 32, 33, 150, 301])
def test_a_dense_chain_keeps_the_digits_of_its_rarest_state(n):
    random = np.random.default_rng(n)
    pi = 10 ** random.uniform(-30, 0, n)
    # A sum of permutation matrices carries as much into each state as out of it.
    flows = sum(np.eye(n)[random.permutation(n)] * 10 ** random.uniform(-20, 0) for _ in range(n))
    flows += np.roll(np.eye(n), 1, axis=0) * 1e-20
    found = dense_stationary(flows / pi[:, None])
    assert found == pytest.approx(pi / pi.sum(), rel=1e-12, abs=0)


def test_absorption_is_the_gamblers_ruin():
    n, edges = 6, [(0, 0, "a", 1), (6, 6, "b", 1), ("unused", 3, "a", 1)]
    edges += [(i, i + step, "a", p) for i in range(1, n) for step, p in ((1, "1/3"), (-1, "2/3"))]
    built = machine(edges, {"2": "1/2", "0": "1/2"})
    wins = Fraction(2**2 - 1, 2**n - 1) / 2
    assert absorption(built, recurrent_classes(built.successors())) == [1 - wins, wins]


def from_cycles(cycles):
    """A unifilar machine whose edges carry these (states, whole flow) cycles, and its π.

    A cycle takes out of a state what it brings in, so π is each state's share of the flow.
    """
    flows = {}
    for states, flow in cycles:
        for source, target in zip(states, [*states[1:], states[0]]):
            flows.setdefault(source, Counter())[target] += flow
    totals = [flows[state].total() for state in range(len(flows))]
    rows = [
        [(x, j, Fraction(flow, total)) for x, (j, flow) in enumerate(flows[i].items())]
        for i, total in enumerate(totals)
    ]
    alphabet = tuple(f"{x:02}" for x in range(max(map(len, rows))))
    whole = sum(totals)
    return Machine(state_names(len(rows)), alphabet, rows), [each / whole for each in totals]


def clusters(count, size, link):
    """Random clusters. `link(c)` is the earlier cluster that c joins, and how much more rarely."""
    random, unit, cycles = Random(count), 10**400, []
    for c in range(count):
        states = range(c * size, (c + 1) * size)
        cycles += [(random.sample(states, size), random.randint(1, 99) * unit) for _ in range(3)]
        cycles += [(random.sample(states, 5), random.randint(1, 99) * unit) for _ in states[::9]]
        if c:
            other, rarity = link(c)
            cycles.append(([c * size, other * size + random.randrange(size)], unit // rarity))
    return cycles


def grid(shape, flow):
    """A reversible walk, with `flow(place, random)` between a place and each next one."""
    random, numbers = Random(0), np.arange(np.prod(shape)).reshape(shape)
    return [
        ([int(numbers[place]), int(numbers[onward])], flow(place, random))
        for place in np.ndindex(shape)
        for axis in range(len(shape))
        if (onward := (*place[:axis], place[axis] + 1, *place[axis + 1 :]))[axis] < shape[axis]
    ]


@pytest.mark.parametrize("rarity", [10**5, 10**200, 10**400], ids=["1e5", "1e200", "1e400"])
def test_dense_clusters_are_weighed_across_edges_of_any_rarity(rarity):
    random, cycles = Random(0), [([0, 20], 1)]
    for states in (range(20), range(20, 45)):
        cycles += [(random.sample(states, 15), random.randint(1, 9) * rarity) for _ in range(50)]
    built, pi = from_cycles(cycles)
    assert stationary(built) == (pytest.approx(pi, rel=1e-13), 0)


def one_way_streets(side):
    numbers = np.arange(side * side).reshape(side, side)
    return [(line.tolist(), 1 + i % 7) for i, line in enumerate([*numbers, *numbers.T])]


ITERATED = {
    "one cluster": lambda: clusters(1, 8_000, None),
    "two clusters, 1e-4": lambda: clusters(2, 5_000, lambda c: (0, 10**4)),
    "two clusters, 1e-9": lambda: clusters(2, 5_000, lambda c: (0, 10**9)),
    "two clusters, beyond floats": lambda: clusters(2, 3_000, lambda c: (0, 10**390)),
    "a bottleneck": lambda: clusters(2, 5_000, lambda c: (0, 1)),
    "many clusters": lambda: clusters(50, 300, lambda c: (c // 3, 10 ** (c % 12))),
    "nested scales": lambda: clusters(16, 600, lambda c: (c & (c - 1), 1_000 ** (c & -c))),
    "a cube": lambda: grid((20, 20, 20), lambda _, random: random.randint(1, 9)),
    "a wide grid": lambda: grid((130, 130), lambda _, random: 10 ** random.randint(0, 6)),
    "two wells": lambda: grid((20, 20, 20), lambda place, _: 10 ** (3 * abs(place[0] - 9))),
    "one-way streets": lambda: one_way_streets(200),
}


@pytest.mark.parametrize("kind", ITERATED)
def test_an_iterated_distribution_is_within_its_error(kind):
    built, pi = from_cycles(ITERATED[kind]())
    found = stationary(built)
    assert np.abs(np.subtract(found.probabilities, pi)).sum() <= found.error < 1e-9
    assert np.allclose(found.probabilities, pi, rtol=1e-9, atol=0)


@pytest.mark.parametrize("growth", [1, 2])
def test_a_long_narrow_chain_is_solved_directly(growth):
    built, pi = from_cycles(grid((4_000, 4), lambda place, _: growth ** (place[0] // 2)))
    found = stationary(built)
    assert found.error == 0
    assert np.allclose(found.probabilities, pi, rtol=1e-11, atol=1e-300)


THINNED = {
    "a cycle": lambda: [(list(range(3_000)), 1)],
    "a ladder": lambda: grid((1_500, 2), lambda _, random: random.randint(1, 9)),
    "crossing cycles": lambda: [
        (Random(i).sample(range(3_000), 3_000 >> i), i + 1) for i in range(3)
    ],
    "a cycle with loops": lambda: [(list(range(3_000)), 1), *(([i], i) for i in range(1, 3_000))],
}


@pytest.mark.parametrize("hopeless", [100, 10_000])
@pytest.mark.parametrize("kind", THINNED)
def test_a_very_large_chain_is_thinned_in_rounds(kind, hopeless, monkeypatch):
    monkeypatch.setattr("catalog.theory.algebra.stationary._WORTH_SCIPY", 1_000)
    monkeypatch.setattr("catalog.theory.algebra.stationary._HOPELESS_STATES", hopeless)
    built, pi = from_cycles(THINNED[kind]())
    found = stationary(built)
    assert np.allclose(found.probabilities, pi, rtol=1e-10, atol=0)
    assert (found.error > 0) == (kind == "crossing cycles" and hopeless == 100)


@pytest.fixture(scope="module")
def two_clusters():
    return from_cycles(ITERATED["two clusters, 1e-9"]())


def true_entropy_rate(built, pi):
    return -sum(w * p * log2(p) for w, row in zip(pi, built.float_rows) for _, _, p in row)


def test_nearly_decoupled_clusters_get_their_values_and_words(seeded, two_clusters):
    built, pi = two_clusters
    seeded.import_(built.edges, name="clusters")
    entry = seeded.show("clusters")
    truths = {
        "entropy_rate": true_entropy_rate(built, pi),
        "statistical_complexity": -sum(p * log2(p) for p in pi),
    }
    for name, truth in truths.items():
        assert entry[name].lower <= truth <= entry[name].upper < entry[name].lower + 1e-8
    first = sum(w * row[0][2] for w, row in zip(pi, built.float_rows))
    assert seeded.words("clusters", 1)["00",] == pytest.approx(first, rel=1e-10)


def test_without_convergence_only_what_is_proved_is_said(seeded, two_clusters, monkeypatch):
    monkeypatch.setattr(iteration, "ITERATED_EDGES", iteration.ITERATED_EDGES._replace(size=10**6))
    built, pi = two_clusters
    seeded.import_(built.edges, name="clusters")
    entry = seeded.show("clusters")
    rate = entry["entropy_rate"]
    assert rate.status == "bounded"
    assert (
        0 <= rate.lower <= true_entropy_rate(built, pi) <= rate.upper <= log2(len(built.alphabet))
    )
    assert entry["statistical_complexity"].upper == pytest.approx(log2(len(built)))
    assert not any(value.status == "estimated" for value in entry.properties.values())
    for ask in (
        lambda: seeded.sample("clusters", 5, seed=1).symbols,
        lambda: seeded.probability("clusters", ["00"]),
        lambda: seeded.words("clusters", 1),
    ):
        with pytest.raises(LimitError, match="state probabilities"):
            ask()
    assert seeded.find(built.edges)[0].matches[0].relation == "same"


def test_a_mixture_takes_a_long_cycle_whose_probabilities_are_short():
    n, half = 20_000, Fraction(1, 2)
    odds = [Fraction(1, 3), *[half] * (n - 1)]
    edges = [(i, (i + 1) % n, x, q) for i, p in enumerate(odds) for x, q in enumerate([p, 1 - p])]
    mixed = process([*edges, ("z", "z", 2, 1)], {"0": half, "z": half})
    assert Counter(mixed.machine.start) == {half: 1, half / n: n}


def test_probabilities_that_may_be_long_are_found_while_the_budget_lasts():
    n, rare = 300, Fraction(1, 3**3000)
    edges = [(i, (i + 1) % n, 0, rare) for i in range(n)]
    built = machine([*edges, *[(i, i, 1, 1 - rare) for i in range(n)]])
    with pytest.raises(LimitError, match="1,000 steps"):
        exact_stationary(built, Limit(1_000, "steps", "A trial"))
    assert exact_stationary(built) == (Fraction(1, n),) * n


def test_too_many_tangled_states_are_refused_before_any_arithmetic(catalog, monkeypatch):
    n, random = 9_000, Random(1)
    edges = [(i, (i + 1) % n, 0, Fraction(1 + i % 7, 11)) for i in range(n)]
    edges += [(i, random.randrange(n), 1, 1 - p) for i, _, _, p in edges]
    monkeypatch.delattr(Metered, "_pay")
    with pytest.raises(LimitError, match="states, and the limit is 1,000"):
        catalog.transform(edges, reverse=True)


def test_numbers_that_keep_growing_are_refused_long_before_the_budget_ends(monkeypatch):
    n, random, steps = 5_000, Random(1), []
    edges = [(i, (i + 1) % n, 0, Fraction(random.randrange(1, PRIME), PRIME)) for i in range(n)]
    built = machine([*edges, *[(i, (i - 1) % n, 1, 1 - p) for i, _, _, p in edges]])
    spend = Budget.spend
    monkeypatch.setattr(Budget, "spend", lambda self, k: (steps.append(k), spend(self, k)))
    with pytest.raises(LimitError, match="300,000,000 steps"):
        exact_stationary(built)
    assert sum(steps) < 30_000_000
