import csv
import io
import json
from fractions import Fraction
from math import log2

import pytest
from labs import counted
from machines import ABC, EVEN, GOLDEN_MEAN, SNS

from catalog import CatalogError
from catalog.store import searching

MACHINES = {
    "even": EVEN,
    "golden": GOLDEN_MEAN,
    "abc": ABC,
    "sns": SNS,
    "coin": "A A 0 1/2; A A 1 1/2",
    "weather": "A B sun 1; B A rain 1",
}


@pytest.fixture
def few(empty):
    empty.import_(
        *(
            {"name": name, "edges": [e.split() for e in text.split(";")]}
            for name, text in MACHINES.items()
        )
    )
    return empty


ANSWERS = {
    "": "even golden abc sns coin weather",
    "entropy_rate = 2/3": "even golden",
    "entropy_rate = 0.8113": "abc",
    "entropy_rate > 2/3": "abc sns coin",
    "entropy_rate >= 2/3 and entropy_rate != 1": "even golden abc sns",
    "0.5 < entropy_rate <= 2/3": "even golden",
    "entropy_rate between 0.67 and 0.9": "abc sns",
    "states in 1..1": "coin",
    "states = inf": "sns",
    "states < inf AND NOT states = 2": "coin",
    "states <= 3 and entropy_rate > 0.5 and markov_order = inf": "even abc",
    "name = coin or states = 2 and markov_order = 1": "coin golden weather",
    "(name = coin or states = 2) and markov_order = 1": "golden weather",
    "name = G*": "golden",
    "name ~ en": "even golden",
    "name = %": "",
    "name = \"x' OR '1'='1\"": "",
    "id = a4dc29": "even",
    "verdict = infinite": "sns",
    "family = even": "even",
    "allows 00": "even abc coin",
    "forbids 010 and allows 0": "even",
    "allows 'sun rain sun'": "weather",
    "allows rain and forbids rain,rain": "weather",
    "self_loop 0": "even coin",
    "nonunifilar": "sns",
    "name = WEATHe*": "weather",
    "name = *n": "even golden coin",
    "not synchronizes": "abc",
}


@pytest.mark.parametrize("narrow", [2, 2_000])
def test_answers_do_not_depend_on_the_plan(few, monkeypatch, narrow):
    monkeypatch.setattr(searching, "NARROW", narrow)
    for query, names in ANSWERS.items():
        assert sorted(row.label for row in few.list(query)) == sorted(names.split()), query
        assert few.count(query).matches == len(names.split()), query


@pytest.mark.parametrize("narrow", [2, 2_000])
def test_sorting_and_paging(few, monkeypatch, narrow):
    monkeypatch.setattr(searching, "NARROW", narrow)
    query = "states >= 1 and name != golden"
    pages = [few.list(query, sort="-entropy_rate", limit=2, offset=i) for i in (0, 2, 4)]
    assert [row.label for page in pages for row in page] == [
        "coin",
        "abc",
        "sns",
        "even",
        "weather",
    ]
    assert [page.more for page in pages] == [True, True, False]
    assert [row.label for row in few.list(sort="name")] == sorted(MACHINES)
    assert few.list(limit=0) == []


@pytest.mark.parametrize("narrow", [1, 2_000])
def test_sorting_keeps_the_greatest_complexity_and_one_name(few, monkeypatch, narrow):
    monkeypatch.setattr(searching, "NARROW", narrow)
    found = few.list("states <= 2", sort="-statistical_complexity")
    # Two equally likely states have the most that two can have, 1 bit.
    assert {row.label for row in found[:2]} == {"abc", "weather"}
    few.rename("abc", "zigzag")
    expected = ["zigzag", "weather", "golden", "even", "coin"]
    assert [row.label for row in few.list("states <= 2", sort="-name")] == expected


@pytest.mark.parametrize("narrow", [2, 2_000])
def test_what_cannot_be_decided_is_counted_and_listed(empty, tmp_path, monkeypatch, narrow):
    monkeypatch.setattr(searching, "NARROW", narrow)
    biases = [Fraction(i, 100) for i in range(1, 31)]
    lines = [
        json.dumps({"edges": [["A", "A", 0, str(p)], ["A", "A", 1, str(1 - p)]]}) for p in biases
    ]
    (tmp_path / "coins.jsonl").write_text("\n".join(lines))
    empty.import_(tmp_path / "coins.jsonl")
    empty.import_("mess3")
    low = sum(-p * log2(p) - (1 - p) * log2(1 - p) < 0.5 for p in biases)
    assert counted(empty, "entropy_rate < 0.5 and markov_order = 0") == (0, low)
    assert counted(empty, "entropy_rate < 0.5 or markov_order = 0") == (low, 31 - low - 1)
    assert empty.list("not markov_order = 0", limit=1).undecided == 30
    assert [
        row.label
        for row in empty.list("symbols = 3 and statistical_complexity > 5", undecided=True)
    ] == ["mess3"]
    assert len(empty.list(sort="markov_order")) == 31


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("entropy_rat > 1", "did you mean entropy_rate"),
        ("even", "name ~ 'even'"),
        ("states <", "ends where a number"),
        ("states = two", "number"),
        ("(states = 2", r"`\)`"),
        ("states = 2 symbols = 2", "`and` or `or`"),
        ("fields.group = Drug A", "goes in quotes"),
        ("name = 'open", "cannot read"),
        ("(" * 50 + "named" + ")" * 50, "nests"),
        ("named or " * 500 + "named", "at most"),
    ],
)
def test_a_bad_query_names_its_fault(seeded, query, message):
    with pytest.raises(CatalogError, match=message):
        seeded.list(query)


def test_csv_has_bounds_and_keeps_names_as_text(empty):
    empty.import_(EVEN, name="=SUM(A1)")
    (row,) = csv.DictReader(io.StringIO(empty.list(columns=["entropy_rate"]).to_csv()))
    assert (row["name"], row["entropy_rate_status"]) == ("'=SUM(A1)", "exact")
    assert float(row["entropy_rate_lower"]) == pytest.approx(2 / 3)


def test_a_hidden_retired_match_makes_no_list_exhaustive(empty):
    empty.census(2, 2, up_to=True)
    empty.retire("A B 0 1; B A 1 1")
    sizes = "states <= 2 and symbols <= 2"
    assert empty.list(sizes).exhaustive is empty.count(sizes).exhaustive is None
    assert empty.list(f"{sizes} and entropy_rate > 0").exhaustive
    assert empty.list(f"{sizes} and (retired or not retired)").exhaustive


def test_patterns_ignore_case_in_every_alphabet(empty):
    names = ["Émile-1", "ΟΔΟΣ", "a[b]?", "a.b_%", "x\\y"]
    for i, name in enumerate(names, 1):
        empty.import_(f"A A 0 {i}/7; A A 1 {7 - i}/7", name=name)
    empty.tag("Émile-1", "Été")
    expected = {
        "name ~ Émile": ["Émile-1"],
        "name ~ éMILE": ["Émile-1"],
        "name ~ emile": [],
        "tag = éT*": ["Émile-1"],
        "name ~ οδος": ["ΟΔΟΣ"],
        "name ~ [B]?": ["a[b]?"],
        "name = a.*": ["a.b_%"],
        "name ~ _%": ["a.b_%"],
        "name ~ \\": ["x\\y"],
    }
    assert {query: [row.label for row in empty.list(query)] for query in expected} == expected
