"""Rare edges and states are kept or left in doubt, and never lost."""

from fractions import Fraction

import numpy as np
import pytest
from disguises import change_of_basis, machine_from
from scipy.stats import entropy

from catalog.formats.constructions import constructed
from catalog.theory.measures.rounded import RoundedAnalysis
from catalog.theory.rounding.resolving import resolve
from catalog.theory.validation import validate


def in_another_basis(edges, seed):
    """The values of a machine after a change of basis and a cast to float32."""
    states = 1 + max(source for source, *_ in edges)
    tensor = np.zeros((3, states, states))
    for source, target, symbol, p in edges:
        tensor[symbol, source, target] = p
    changed = change_of_basis(tensor, np.random.default_rng(seed))
    return RoundedAnalysis(resolve(machine_from(changed.astype(np.float32)))).reported


@pytest.mark.parametrize("rare", [1e-8, 1e-6, 3e-5])
def test_a_rarely_entered_state_stays_within_the_bounds(rare):
    p = 0.5**0.5
    edges = [(0, 0, 0, p), (0, 1, 1, 1 - p - rare), (0, 2, 2, rare), (1, 0, 1, 1), (2, 1, 2, 1)]
    for seed in range(5):
        values = in_another_basis(edges, seed)
        assert all(values(name).lower <= 3 <= values(name).upper for name in ("states", "rank"))


def test_a_rare_edge_that_breaks_a_cycle_leaves_the_period_open():
    p, rare = 0.5**0.5, 2e-5
    edges = [(0, 1, 0, p), (0, 1, 1, 1 - p), (1, 0, 0, 1 - rare), (1, 1, 2, rare)]
    assert all(in_another_basis(edges, seed)("period").lower == 1 for seed in range(8))


@pytest.mark.parametrize("couplings", ["1", "1,1", "-1,1", "1,0.5,0.25", "1,-0.5,0.3,0.2"])
@pytest.mark.parametrize("field", [0, 0.3, 2])
def test_a_cold_ising_chain_keeps_every_state_and_edge(couplings, field):
    """Each of the last R spins shifts the field on a spin to come, so no two states are one."""
    states = 2 ** len(couplings.split(","))
    for temperature in (Fraction(1, 10), Fraction(3, 10)):
        draft = constructed(f"ising:J={couplings},h={field},T={temperature}")
        found = resolve(validate(draft).machine).process.epsilon_machine
        assert (len(found), found.size) == (states, 2 * states)


@pytest.mark.parametrize("only", [None, "entropy_rate"])
def test_an_edge_of_few_bits_stays_if_it_joins_parts_that_seldom_meet(catalog, only):
    there, back = 15 * 2.0**-29, 3.71234e-9
    chain = np.zeros((4, 4))
    chain[:2, :2], chain[2:, 2:] = [0.5, 0.5], [0.1, 0.9]
    chain[0, 2], chain[1, 2], chain[3, 0] = there, back, back
    # The flows between the parts balance, and each part is a coin.
    weights = [1 / (0.5 * there + 0.5 * back), 1 / (0.9 * back)]
    expected = np.average([1, entropy([0.1, 0.9], base=2)], weights=weights)
    rate = catalog.show(chain.astype(np.float32), only=only)["entropy_rate"]
    assert rate.lower <= expected <= rate.upper < expected + 1e-3


def test_a_sticky_hmm_keeps_the_faint_edges_that_move_it(catalog):
    there, back = 1.2345678912345e-13, 3.9876543219876e-13
    emissions = np.array([[0.01 * 2**0.5, 1 - 0.01 * 2**0.5], [0.5**0.5, 1 - 0.5**0.5]])
    hmm = {"T": np.array([[1 - there, there], [back, 1 - back]]), "E": emissions}
    expected = np.average(entropy(emissions, base=2, axis=1), weights=[back, there])
    assert catalog.show(hmm, only="entropy_rate")["entropy_rate"].value == pytest.approx(
        expected, abs=1e-6
    )
