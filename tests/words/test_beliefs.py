"""Batches of tokens with beliefs, against a plain filter in exact numbers."""

from collections import Counter
from fractions import Fraction
from itertools import islice
from random import Random

import numpy as np
import pandas as pd
import pytest
from signed import random_hmm

from catalog import InputError, LimitError
from catalog.theory.words.sampling import BLOCK

F = Fraction


def plain_filter(edges, start, word):
    """Bayes' rule on dictionaries. Yields the belief and the prediction after each symbol."""
    belief = start
    for seen in word:
        after = Counter()
        for source, target, symbol, p in edges:
            if symbol == seen:
                after[target] += belief.get(source, 0) * p
        belief = {state: weight / sum(after.values()) for state, weight in after.items()}
        prediction = Counter()
        for source, _, symbol, p in edges:
            prediction[symbol] += belief.get(source, 0) * p
        yield belief, prediction


def check(batch, edges, start, tolerance=1e-12):
    assert batch.stationary == pytest.approx([float(start.get(s, 0)) for s in batch.states])
    for row, word in enumerate(batch.sequences):
        for t, (belief, prediction) in enumerate(plain_filter(edges, start, word)):
            expected = [float(belief.get(state, 0)) for state in batch.states]
            assert batch.beliefs[row, t] == pytest.approx(expected, rel=tolerance, abs=tolerance)
            expected = [float(prediction[symbol]) for symbol in batch.symbols]
            assert batch.predictions[row, t] == pytest.approx(expected, abs=tolerance)


def edges_of(text):
    return [(i, j, x, F(p)) for i, j, x, p in map(str.split, text.split(";"))]


def eigenvector(edges):
    states = sorted({edge[0] for edge in edges})
    chain = np.zeros((len(states), len(states)))
    for source, target, _, p in edges:
        chain[states.index(source), states.index(target)] += p
    values, vectors = np.linalg.eig(chain.T)
    vector = vectors[:, np.abs(values - 1).argmin()].real
    return dict(zip(states, vector / vector.sum()))


def floats_of(machine):
    return [(i, j, x, float(p)) for i, j, x, p in machine.edges]


def written(edges, start=None, generalized=False):
    document = {"edges": [[i, j, x, str(p)] for i, j, x, p in edges], "generalized": generalized}
    return document | ({"start": {s: str(p) for s, p in start.items()}} if start else {})


@pytest.mark.parametrize("name", ["mess3", "rrxor", "sns", "np2", "tent-map", "even-max-entropy"])
def test_the_seeds_agree_with_a_plain_filter(seeded, name):
    edges = floats_of(seeded.resolve(name).machine)
    check(seeded.sample(name, 30, 1, count=3, beliefs=True), edges, eigenvector(edges))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("number", [Fraction, float])
def test_random_hmms_in_fractions_and_in_floats(catalog, seed, number):
    found = random_hmm(Random(seed), 2 + seed, 3, missing=0.6)
    edges = [(f"s{i}", f"s{j}", str(x), number(p)) for i, j, x, p in found]
    batch = catalog.sample(edges, 20, seed, count=2, beliefs=True)
    check(batch, edges, eigenvector(edges), 1e-9)


def test_transient_and_redundant_states_keep_their_names(catalog):
    """The two states `odd` and `twin` have one future, and only `boot` emits a `!`."""
    edges = edges_of(
        "boot rest ! 1; rest rest 0 1/2; rest odd 1 1/2; odd more 1 1;"
        "more rest 0 1/2; more twin 1 1/2; twin rest 1 1"
    )
    batch = catalog.sample(written(edges, {"boot": 1}), 25, 1, count=4, beliefs=True)
    arrays = catalog.to_arrays(written(edges))
    assert (list(batch.states), list(batch.symbols)) == (list(arrays["states"]), ["!", "0", "1"])
    check(batch, edges, {"rest": F(4, 9), "odd": F(2, 9), "more": F(2, 9), "twin": F(1, 9)})


COINS = edges_of("H H 1 9/10; H H 0 1/10; T T 1 1/10; T T 0 9/10")


def test_a_mixture_picks_a_component_for_each_sequence(catalog):
    entering = [*COINS, *edges_of("S H 1 1/4; S T 1 3/4")]
    batch = catalog.sample(written(entering, {"S": 1}), 40, 1, count=2_000, beliefs=True)
    assert (batch.tokens.mean(axis=1) > 0.5).mean() == pytest.approx(1 / 4, abs=0.04)
    first = catalog.beliefs(written(entering, {"S": 1}), tokens=batch.tokens[:3])
    check(first, entering, {"H": F(1, 4), "T": F(3, 4)})


def test_a_state_too_unlikely_for_a_float_comes_back(catalog):
    mixture = written(COINS, {"H": "1/2", "T": "1/2"})
    beliefs = catalog.beliefs(mixture, "1" * 1_000 + "0" * 1_000).beliefs[0]
    assert (beliefs[999].tolist(), beliefs[-1]) == ([1, 0], pytest.approx([0.5, 0.5]))


def test_a_state_too_rare_for_a_float_is_possible(catalog):
    rare = F(1, 10**400)
    edges = [("A", "A", "0", 1 - rare), ("A", "B", "1", rare), ("B", "A", "2", 1)]
    assert catalog.beliefs(written(edges), "212").beliefs.tolist() == [[[1, 0], [0, 1], [1, 0]]]


def in_basis(edges, start, basis):
    """U T U⁻¹ for a U whose rows sum to 1."""
    from flint import fmpq, fmpq_mat

    def exact(rows):
        return fmpq_mat([[fmpq(*F(p).as_integer_ratio()) for p in row] for row in rows])

    states, change, signed = list(start), exact(basis), []
    for x in sorted({edge[2] for edge in edges}):
        entries = {(i, j): p for i, j, symbol, p in edges if symbol == x}
        matrix = exact([[entries.get((i, j), 0) for j in states] for i in states])
        for i, row in zip(states, (change * matrix * change.inv()).tolist()):
            signed += [(i, j, x, F(str(p))) for j, p in zip(states, row) if p]
    vector = exact([start.values()]) * change.inv()
    return signed, {state: F(str(p)) for state, p in zip(states, vector.entries())}


@pytest.mark.parametrize("gap", [F(3), F(1, 10**12)])
def test_a_ghmm_with_a_redundant_state_in_any_basis(catalog, gap):
    twins = edges_of("A A 0 1/2; A B 1 1/4; A C 1 1/4; B A 1 1; C A 1 1")
    lopsided = edges_of("A A 0 1/2; A B 1 1/2; B C 1 1; C A 0 1/2; C B 1 1/2")
    basis = [[1, 0, 0], [1 - gap, gap, 0], [2, 1, -2]]
    for edges, pi in ((twins, [F(2, 3), F(1, 6), F(1, 6)]), (lopsided, [F(1, 3)] * 3)):
        signed, start = in_basis(edges, dict(zip("ABC", pi)), basis)
        batch = catalog.sample(written(signed, start, True), 30, 1, count=3, beliefs=True)
        size = float(max(1, 1 / gap))
        for row, word in enumerate(batch.sequences):
            for t, (belief, prediction) in enumerate(plain_filter(signed, start, word)):
                expected = [float(belief.get(state, 0)) for state in batch.states]
                assert batch.beliefs[row, t] == pytest.approx(expected, abs=1e-12 * size)
                expected = [float(prediction[symbol]) for symbol in batch.symbols]
                assert batch.predictions[row, t] == pytest.approx(expected, abs=1e-12)
        with pytest.raises(InputError, match="sequence 1 is impossible at position 2"):
            catalog.beliefs(written(signed, start, True), ["011", "010"])


@pytest.mark.parametrize("name", ["bloch-walk", "fanizza", "post-quantum"])
def test_quantum_and_post_quantum_processes(catalog, name):
    edges = floats_of(catalog.resolve(name).machine)
    check(catalog.sample(name, 40, 1, count=3, beliefs=True), edges, eigenvector(edges), 1e-7)


@pytest.mark.parametrize("name", ["mess3", "bloch-walk"])
def test_a_seed_fixes_the_stream_however_it_is_cut(catalog, name):
    whole = catalog.sample(name, 50, 7, count=600, beliefs=True)
    parts = list(islice(catalog.batches(name, 50, 7, count=200), 3))
    for array in ("tokens", "beliefs", "predictions"):
        assert np.concatenate([part[array] for part in parts]) == pytest.approx(whole[array])
    assert whole.sequences[0] == catalog.sample(name, 50, 7).symbols
    assert (catalog.sample(name, 50, 7, count=600).tokens == whole.tokens).all()


def test_tokens_come_as_often_as_they_are_predicted(catalog):
    batch = catalog.sample("mess3", 40, 1, count=5_000, beliefs=True)
    likeliest = batch.predictions[:, :-1].argmax(axis=2)
    expected = batch.predictions[:, :-1].max(axis=2).mean()
    assert (batch.tokens[:, 1:] == likeliest).mean() == pytest.approx(expected, abs=0.005)


def test_an_array_of_many_symbols_keeps_its_own_numbering(catalog):
    weights = np.random.default_rng(0).integers(1, 9, (12, 2, 2))
    tensor = weights / weights.sum(axis=(0, 2))[:, None]
    arrays, batch = catalog.to_arrays(tensor), catalog.sample(tensor, 30, 1, beliefs=True)
    assert arrays["T"] == pytest.approx(tensor)
    assert batch.tokens[0].tolist() == list(map(int, catalog.sample(tensor, 30, 1).symbols))
    belief = arrays["stationary"] @ tensor[2]
    prediction = (belief / belief.sum() @ tensor).sum(axis=1)
    assert catalog.beliefs(tensor, tokens=[2]).predictions[0, 0] == pytest.approx(prediction)


def test_a_ghmm_does_not_call_a_rare_symbol_impossible(catalog):
    rare = F(1, 10**13)
    edges = [("A", "A", 0, F(1, 2)), ("A", "B", 1, F(1, 2)), ("B", "A", 1, 1 - rare)]
    signed = catalog.standard([*edges, ("B", "B", 0, rare / 2), ("B", "A", 0, rare / 2)])
    with pytest.raises(InputError, match="or only too rarely for the floats"):
        catalog.beliefs(signed, "010")


def test_symbols_by_name_are_not_tokens(catalog):
    cycle = [("A", "B", "2", 1), ("B", "C", "10", 1), ("C", "A", "1", 1)]
    for sequence in ("2 10 1", [2, 10, 1], ["2", "10", "1"], np.array([[2, 10, 1]]), ["2,10,1"]):
        assert catalog.beliefs(cycle, sequence).tokens.tolist() == [[1, 2, 0]]
    assert catalog.beliefs(cycle, tokens=[1, 2, 0]).sequences == [["2", "10", "1"]]
    assert catalog.beliefs(cycle, "").beliefs.shape == (1, 0, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sequences": ["0110", "0101"]}, "sequence 1 is impossible at position 2.*follow 01"),
        ({"sequences": "012"}, "'2' at position 2"),
        ({"sequences": ["01", "011"]}, "differ in length"),
        ({"sequences": 5}, "no sequence"),
        ({"tokens": [[0, -1]]}, "token -1 at position 1"),
        ({"tokens": [0.5]}, "whole numbers"),
        ({}, "either"),
    ],
)
def test_bad_sequences_are_named(catalog, arguments, message):
    with pytest.raises(InputError, match=message):
        catalog.beliefs("even", **arguments)


def test_a_batch_too_large_is_refused_at_once(catalog):
    with pytest.raises(LimitError, match="fewer or shorter"):
        catalog.batches("mess3", 10**6, count=10**6)
    with pytest.raises(InputError, match="count"):
        catalog.sample("mess3", 5, count=0)


def test_the_command(cli, seeded, tmp_path):
    common = "sample", "mess3", "--length", 24, "--count", 3, "--seed", 7
    cli(*common, "--beliefs", "-o", "b.npz")
    saved, batch = np.load(tmp_path / "b.npz"), seeded.sample("mess3", 24, 7, count=3, beliefs=True)
    assert {name: saved[name].tolist() for name in saved} == {
        name: array.tolist() for name, array in batch.arrays().items()
    }
    # The first line is what the first release prints for this seed.
    assert cli(*common).stdout == f"{batch}\n"
    assert str(batch).startswith("220120220110011222200200\n")
    assert cli(*common, "--json")["tokens"] == batch.tokens.tolist()
    assert "-o FILE.npz" in cli(*common, "--beliefs", status=2).stderr


def test_long_lines_are_the_rows_of_the_batch(catalog):
    lines = b"".join(catalog.sample("even", BLOCK + 5, 1).lines(2)).decode()
    assert lines == f"{catalog.sample('even', BLOCK + 5, 1, count=2)}\n"


def test_the_rows_of_a_data_frame_are_the_sequences(catalog):
    rows = [[2, 2, 0], [1, 0, 1]]
    assert catalog.beliefs("mess3", pd.DataFrame(rows)).tokens.tolist() == rows
