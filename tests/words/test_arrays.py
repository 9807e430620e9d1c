"""Arrays of floats reach the mathematics as they are, and give what their edges would."""

import pickle
from fractions import Fraction as F
from math import inf, log2

import numpy as np
import pytest

from catalog.errors import InputError
from catalog.formats.arrays import entries
from catalog.theory.validation import machine_of
from catalog.theory.words.likelihood import log_likelihood


def stochastic(rows, columns, seed=0):
    return np.random.default_rng(seed).dirichlet(np.ones(columns), rows)


def stationary(moves):
    return np.linalg.matrix_power((moves + np.eye(len(moves))) / 2, 2**14)[0]


def in_logs(tensor, word):
    """The forward algorithm on logarithms, which cannot underflow."""
    with np.errstate(divide="ignore"):
        logs, weights = np.log2(tensor), np.log2(stationary(tensor.sum(axis=0)))
    for symbol in word:
        weights = np.logaddexp2.reduce(weights[:, None] + logs[symbol], axis=0)
    return np.logaddexp2.reduce(weights)


def ring(states):
    steps = stochastic(states, 2)
    return np.diag(steps[:, 0]) + np.roll(np.diag(steps[:, 1]), 1, axis=1)


COUNTS = np.random.default_rng(0).integers(0, 9, (12, 12))
ARRAYS = {
    "chain": stochastic(13, 13),
    "float32": stochastic(6, 6).astype(np.float32),
    "ratios of counts": COUNTS / COUNTS.sum(axis=1, keepdims=True),
    "sparse": ring(12),
    "named": {"T": stochastic(4, 4), "states": list("dcba"), "symbols": list("xXzy")},
    "tensor": stochastic(3, 36).reshape(3, 12, 3).swapaxes(0, 1),
    "hmm": {"transmat": ring(5), "E": stochastic(5, 4), "start": stochastic(1, 5)[0]},
    "unused symbol": {"T": stochastic(5, 5), "E": np.insert(stochastic(5, 3), 1, 0, axis=1)},
}


@pytest.mark.parametrize("name", ARRAYS)
def test_floats_kept_as_they_are_match_the_edges_as_text(catalog, monkeypatch, name):
    kept = catalog.resolve(ARRAYS[name])
    floats = kept.unrounded
    assert "validated" not in vars(kept)
    monkeypatch.setattr(entries, "distributions", lambda array: None)
    written = catalog.resolve(ARRAYS[name])
    exact = written.machine
    assert written.unrounded is None
    assert (kept.notes, kept.noise) == (written.notes, written.noise)
    assert (floats.states, floats.alphabet) == (exact.states, exact.alphabet)
    assert floats.is_unifilar == exact.is_unifilar
    for ours, theirs in zip(floats.arrays, exact.arrays):
        assert ours == pytest.approx(theirs, rel=4 * exact.noise + 1e-15, abs=0)
    assert pickle.loads(pickle.dumps(kept.draft)) == written.draft
    assert kept.process.id == written.process.id


def test_an_array_that_needs_a_word_still_gets_it(catalog):
    chain, word = stochastic(4, 4), np.zeros(200, int)
    notes = catalog.probability(stochastic(8, 8).round(3), word).reading_notes
    assert any("which their rounding explains" in note for note in notes)
    with pytest.raises(InputError, match="columns sum to 1 and its rows do not"):
        catalog.probability(chain.T, word)
    with pytest.raises(InputError, match="2 recurrent classes"):
        catalog.show(np.kron(np.eye(2), chain), only="entropy_rate")
    with pytest.raises(InputError, match="control character"):
        catalog.probability({"T": chain, "symbols": ["a", "b", "c", "\n"]}, word)


@pytest.mark.parametrize("name", ["chain", "ratios of counts", "sparse"])
def test_the_entropy_rate_comes_before_the_id(catalog, name):
    chain = ARRAYS[name].copy()
    expected = -stationary(chain) @ (chain * np.log2(chain + (chain == 0))).sum(axis=1)
    subject = catalog.resolve(chain)
    entry = catalog.show(subject, only="entropy_rate")
    assert entry["entropy_rate"].value == pytest.approx(expected, abs=1e-10)
    assert "validated" not in vars(subject)
    chain[:] = 0
    derived = catalog.show(ARRAYS[name], only=["entropy_rate", "states"])
    assert entry["entropy_rate"].status == derived["entropy_rate"].status
    assert (entry.id, entry.verdict, entry.stored) == (derived.id, "finite", False)
    assert list(entry.to_json()["properties"]) == ["entropy_rate"]


@pytest.mark.parametrize(("states", "symbols"), [(4, 4), (5, 12), (13, 2), (20, 3)])
def test_the_likelihood_of_an_array_of_symbols(catalog, states, symbols):
    moves, emissions = stochastic(states, states), stochastic(states, symbols, 1)
    word = np.random.default_rng(2).integers(0, symbols, 2_003)
    expected = in_logs(emissions.T[:, :, None] * moves, word)
    spellings = word, word[:, None].astype(np.uint8), word * 1.0, word.astype(str), word.tolist()
    for spelled in spellings:
        found = catalog.probability({"T": moves, "E": emissions}, spelled)
        assert found.log_likelihood == pytest.approx(expected, abs=1e-6)
    found = catalog.probability({"T": moves, "E": emissions}, np.append(word, [-1, 99]))
    assert (found.log_likelihood, found.unknown_symbols) == (-inf, ("-1", "99"))


def test_a_table_is_no_word(catalog):
    with pytest.raises(InputError, match="one row or one column"):
        catalog.probability("even", np.ones((2, 3), int))


@pytest.mark.parametrize("row", [list, tuple, np.array, lambda row: "".join(map(str, row))])
def test_a_batch_is_no_word_of_unknown_symbols(catalog, row):
    batch = [row([1, 0, 1]), row([1, 1, 0])]
    with pytest.raises(InputError, match=r"is a word.*file="):
        catalog.probability("golden-mean", batch)
    assert catalog.probability("golden-mean", ["1", "10"]).unknown_symbols == ("10",)


def test_rare_edges_of_an_array_count_in_its_entropy_rate(catalog):
    # Two parts meet through one edge each way, so the flows along those two are equal.
    parts, chain = (stochastic(4, 4), stochastic(5, 5, 1)), np.zeros((9, 9))
    chain[:4, :4], chain[4:, 4:] = parts
    chain[0, 4], chain[4, 0] = 1.2345678912345e-20, 3.9876543219876e-20
    weights = [
        1 / (stationary(parts[0])[0] * chain[0, 4]),
        1 / (stationary(parts[1])[0] * chain[4, 0]),
    ]
    rates = [-stationary(part) @ (part * np.log2(part)).sum(axis=1) for part in parts]
    subject = catalog.resolve(chain)
    for entry in catalog.show(subject, only="entropy_rate"), catalog.show(chain):
        assert entry["entropy_rate"].value == pytest.approx(np.average(rates, weights=weights))
    assert "validated" not in vars(subject)


@pytest.mark.parametrize("rare", [F(1, 2), F(1, 10**60), F(1, 10**200), F(1, 10**400)])
def test_a_state_that_underflows_in_a_dense_machine_comes_back(rare):
    """After n 0s, B is rare^n times as likely as it was, and only B emits 2."""
    machine = machine_of(f"A A 0 9/10; A B 1 1/10; B B 0 {rare}; B A 2 {1 - rare}")
    word = np.array([1] + [0] * 3_000 + [2])
    in_a = 1 / (1 + F(1, 10) / (1 - rare))
    expected = log2(in_a / 10 * (1 - rare)) - 3_000 * log2(rare.denominator)
    assert log_likelihood(machine, word) == pytest.approx(expected, rel=1e-12)
    assert log_likelihood(machine, word[1:]) == pytest.approx(expected - log2(1 - rare), rel=1e-12)
    assert log_likelihood(machine, np.append(word, 2)) == -inf


def plain_walk(chain, length, seed):
    """Each draw picks a state by cumulative probability, in the order of the states' names."""
    draws = (np.random.PCG64(seed).random_raw(length + 1) >> 11) * 2.0**-53
    by_name = sorted(range(len(chain)), key=str)
    state, symbols = stationary(chain).cumsum().searchsorted(draws[0], "right"), []
    for draw in draws[1:]:
        state = by_name[chain[state, by_name].cumsum().searchsorted(draw, "right")]
        symbols.append(str(state))
    return symbols


def test_a_large_array_is_sampled_as_given(catalog):
    # Most edges are so rare that many share a cell of the guide table.
    chain = stochastic(150, 150) * 0.05 + np.roll(np.eye(150), 7, axis=1) * 0.95
    subject = catalog.resolve(chain)
    assert catalog.sample(subject, 5_000, seed=3).symbols == plain_walk(chain, 5_000, 3)
    batch = catalog.sample(subject, 20, seed=3, beliefs=True)
    assert batch.beliefs[0].argmax(axis=1).tolist() == list(map(int, plain_walk(chain, 20, 3)))
    assert "validated" not in vars(subject)


def test_a_small_array_gives_the_sample_of_its_process(catalog):
    chain = stochastic(32, 32)
    derived = catalog.resolve(chain).process
    assert str(catalog.sample(chain, 50, seed=1)) == str(catalog.sample(derived, 50, seed=1))


def test_short_words_call_only_an_irreversible_fit_irreversible(catalog):
    flows = stochastic(50, 50) + 20 * np.kron(np.eye(25), np.ones((2, 2))) / 50
    for joint, expected in ((flows + flows.T, 1), (flows, 0)):
        model = {"T": joint / joint.sum(axis=1, keepdims=True), "E": stochastic(50, 3, 1)}
        assert catalog.show(model, only="reversible")["reversible"].value == expected
