import json
import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from machines import EVEN, RRXOR, SNS, edges_of, hmms, machine, process, word_probabilities

from catalog import Catalog, InputError
from catalog.theory.inference.realization import realize
from catalog.theory.process import derive
from catalog.theory.words.sampling import sample_blocks

from .samples import walk


@pytest.fixture
def catalog():
    """Reconstruction never opens the store."""
    return Catalog()


def words_of(document, length):
    start = {state: Fraction(p) for state, p in document["start"].items()}
    return word_probabilities(document["edges"], length, start)


def distance(first, second):
    return sum(abs(first.get(w, 0) - second.get(w, 0)) for w in {*first, *second}) / 2


@pytest.mark.parametrize(("edges", "rank"), [(EVEN, 2), (SNS, 2), (RRXOR, 5)])
def test_a_million_symbols(catalog, edges, rank):
    found = catalog.reconstruct(np.concatenate(list(sample_blocks(machine(edges), 10**6, 1))))
    document = found.to_json()
    assert document["rank"] == rank and document["fit"]["fits"]
    assert distance(words_of(document, 6), word_probabilities(edges_of(edges), 6)) < 0.01
    start, rows = found.machine.start, found.machine.rows
    assert all(sum(p for _, _, p in row) == 1 for row in rows) and sum(start) == 1
    for state, weight in enumerate(start):
        assert sum(w * p for w, row in zip(start, rows) for _, j, p in row if j == state) == weight


def test_noise_is_not_taken_for_structure(catalog):
    for seed in range(10):
        assert catalog.reconstruct(walk("A A 0 .9; A A 1 .09; A A 2 .01", 5_000, seed)).rank == 1


def test_a_periodic_sequence_comes_back_exactly(catalog):
    found = catalog.reconstruct("00101" * 200)
    cycle = [(i, (i + 1) % 5, x) for i, x in enumerate("00101")]
    assert derive(found.machine).process == process(cycle)


def test_trials_of_two_sources_make_a_mixture(catalog):
    found = catalog.reconstruct([[0] * 60] + [[1] * 60] * 3)
    expected = {("0", "0"): Fraction(1, 4), ("1", "1"): Fraction(3, 4)}
    assert distance(words_of(found.to_json(), 2), expected) < 1e-6


def test_longer_histories_are_tried_after_a_bad_fit(catalog):
    sample = walk(RRXOR, 1_500)
    assert not catalog.reconstruct(sample, history=2).details.fit.fits
    found = catalog.reconstruct(sample)
    assert found.rank == 5 and found.details.fit.fits


def test_a_given_rank_that_is_too_low_fits_badly(catalog):
    found = catalog.reconstruct(walk(RRXOR, 30_000), rank=2)
    assert found.rank == 2 and not found.details.fit.fits


@pytest.mark.parametrize(("edges", "length"), [(EVEN, 5_000), (RRXOR, 2_000)])
def test_no_word_is_negative(seeded, edges, length):
    found = seeded.reconstruct(walk(edges, length))
    words = words_of(found.to_json(), 7)
    assert min(words.values()) >= 0
    assert distance(words, word_probabilities(edges_of(edges), 7)) < 10 / length**0.5
    assert seeded.minimize(found.to_json()).id


def test_a_source_with_no_hmm_keeps_its_negative_entries(seeded):
    found = seeded.reconstruct(seeded.sample("fanizza", 100_000, seed=1, count=1).tokens[0])
    assert found.rank == 4 and not found.is_hmm and found.details.fit.fits
    assert seeded.minimize(found.to_json()).id


@given(hmms(max_states=3))
def test_exact_words_give_the_process(edges):
    found = realize(word_probabilities(edges, 5))
    assert found.exact and derive(found.machine).process == process(edges)


def test_exact_words_of_rrxor(catalog):
    words = {"".join(w): p for w, p in word_probabilities(edges_of(RRXOR), 9).items()}
    assert catalog.compare(catalog.reconstruct(words), edges_of(RRXOR)).same


def test_float_words_give_the_numerical_rank():
    p = Fraction(random.Random(0).random())
    words = word_probabilities([("A", "A", "0", p), ("A", "B", "1", 1 - p), ("B", "A", "1", 1)], 6)
    found = realize({word: float(mass) for word, mass in words.items()})
    assert len(found.machine) == 2 and not found.exact and found.fit.distance < 1e-8


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"00": "1/2", "01": "1/2"}, {}, "not stationary"),
        ({"0": "1/2", "1": "1/3"}, {}, "sum to"),
        ({"01": "1/2", "10": "1/2"}, {}, "too short"),
        ("01", {}, "too short"),
        ("01" * 100, {"rank": 3}, "no rank above 2"),
        ("01" * 100, {"history": 40}, "at most 16"),
    ],
)
def test_refusals(catalog, data, options, message):
    with pytest.raises(InputError, match=message):
        catalog.reconstruct(data, **options)


def test_the_result_goes_to_find(cli):
    done = cli("reconstruct", "-", stdin=walk(EVEN, 50_000))
    assert json.loads(done.stdout)["rank"] == 2 and "an ordinary HMM" in done.stderr
    (found,) = cli("find", "-", "--json", stdin=done.stdout)
    assert "even" in found["matches"][0]["names"]


def test_the_output_of_words_comes_back(cli, seeded):
    words = json.dumps(seeded.words("sns", 4).to_json())
    document = cli("reconstruct", "-", "--json", stdin=words)
    assert process(document["edges"], document["start"], generalized=True) == process(SNS)
