"""Every method that takes a REF takes every kind of REF, and every keyword is known by name."""

import inspect
import json
from fractions import Fraction

import networkx
import numpy as np
import pytest

from catalog import Catalog, CatalogError
from catalog.formats.options import Reading, ReadOptions

EVEN = "a4dc29688c7d85df6d0f3aa4b77c7bcd"
EDGES = [("A", "A", 0, 0.5), ("A", "B", 1, 0.5), ("B", "A", 1, 1)]
TENSOR = np.array([[[0.5, 0], [0, 0]], [[0, 0.5], [1, 0]]])


def file(folder):
    (folder / "given.json").write_text(json.dumps({"edges": EDGES}))
    return folder / "given.json"


def graph():
    made = networkx.MultiDiGraph()
    made.add_edges_from((s, t, {"emission": x, "prob": p}) for s, t, x, p in EDGES)
    return made


def in_another_catalog(folder):
    other = Catalog.init(folder / "other.db", empty=True)
    if not other.count().matches:
        other.import_(EDGES, name="theirs")
    return other


def through(method, package):
    def make(lab, folder):
        pytest.importorskip(package)
        return getattr(lab, method)("even")

    return make


REFS = {
    "name": lambda lab, folder: "even",
    "id": lambda lab, folder: EVEN[:8],
    "example": lambda lab, folder: "even:p=0.5",
    "text": lambda lab, folder: "A A 0 1/2; A B 1 1/2; B A 1 1",
    "path": lambda lab, folder: file(folder),
    "path as text": lambda lab, folder: str(file(folder)),
    "list of paths": lambda lab, folder: [file(folder)],
    "edges": lambda lab, folder: EDGES,
    "list of lists of edges": lambda lab, folder: [EDGES],
    "nested tensor": lambda lab, folder: TENSOR.tolist(),
    "iterator of edges": lambda lab, folder: iter(EDGES),
    "dict": lambda lab, folder: {"edges": EDGES},
    "tensor": lambda lab, folder: TENSOR,
    "matrices": lambda lab, folder: list(TENSOR),
    "matrices by symbol": lambda lab, folder: dict(zip("01", TENSOR)),
    "graph": lambda lab, folder: graph(),
    "hmmlearn": through("to_hmmlearn", "hmmlearn"),
    "sofic": through("to_sofic", "sofic"),
    "entry": lambda lab, folder: lab.show("even"),
    "row": lambda lab, folder: lab.list("name = even and (retired or not retired)")[0],
    "machine": lambda lab, folder: lab.show("even").epsilon_machine,
    "process": lambda lab, folder: lab.show("even").process,
    "minimized": lambda lab, folder: lab.minimize(EDGES),
    "resolved": lambda lab, folder: lab.resolve(EDGES),
    "presentation": lambda lab, folder: lab.presentation("even"),
    "another catalog's entry": lambda lab, folder: in_another_catalog(folder).show("theirs"),
    "resolved elsewhere": lambda lab, folder: in_another_catalog(folder).resolve("theirs"),
}

# Each is true of the Even process, in this order.
CLAIMS = {
    "curve": lambda lab, ref: round(lab.curve(ref, length=3)[3].value, 6) == 2.584963,
    "resolve": lambda lab, ref: lab.resolve(ref).process.id == EVEN,
    "show": lambda lab, ref: lab.show(ref).id == EVEN,
    "minimize": lambda lab, ref: lab.minimize(ref).id == EVEN,
    "compare": lambda lab, ref: lab.compare(ref, TENSOR).same,
    "find": lambda lab, ref: lab.find(ref)[0].matches[0].id == EVEN,
    "related": lambda lab, ref: lab.related(ref) == lab.related(EVEN),
    "presentation": lambda lab, ref: len(lab.presentation(ref, "krieger").edges) == 5,
    "states": lambda lab, ref: (
        sum(s.kind == "reachable-recurrent" for s in lab.states(ref).states) == 2
    ),
    "cover": lambda lab, ref: lab.cover(ref).states == 2,
    "standard": lambda lab, ref: lab.standard(ref).rank == 2,
    "transform": lambda lab, ref: lab.minimize(lab.transform(ref, reverse=True)).id == EVEN,
    "family": lambda lab, ref: lab.family(ref).formulas["crypticity"] == "0",
    "synchronize": lambda lab, ref: lab.synchronize(ref, np.array([1, 0])).doubt == 0,
    "probability": lambda lab, ref: (
        lab.probability(ref, np.array([1, 1]), given=np.array([0])).probability == Fraction(1, 2)
    ),
    "words": lambda lab, ref: len(lab.words(ref, 3, given=np.array([], int))) == 7,
    "sample": lambda lab, ref: "010" not in str(lab.sample(ref, np.int64(200), np.int64(1))),
    "batches": lambda lab, ref: "010" not in str(next(lab.batches(ref, 200, 1, count=2))),
    "beliefs": lambda lab, ref: lab.beliefs(ref, "01").predictions[0, -1].tolist() == [0, 1],
    "export": lambda lab, ref: lab.show(json.loads(lab.export(ref).text)).id == EVEN,
    "draw": lambda lab, ref: b"<svg" in lab.draw(ref).content,
    "to_arrays": lambda lab, ref: lab.show(lab.to_arrays(ref)).id == EVEN,
    "to_networkx": lambda lab, ref: lab.show(lab.to_networkx(ref)).id == EVEN,
    "cite": lambda lab, ref: lab.cite(ref).id == EVEN,
    "import_": lambda lab, ref: lab.import_(ref, name="mine")[0].id == EVEN,
    "name": lambda lab, ref: "also" in lab.name(ref, "also").names,
    "tag": lambda lab, ref: "t" in lab.tag(ref, "t").tags,
    "untag": lambda lab, ref: "t" not in lab.untag(ref, "t").tags,
    "note": lambda lab, ref: lab.note(ref, "a note").id == EVEN,
    "reference": lambda lab, ref: lab.reference(ref, "a paper").id == EVEN,
    "history": lambda lab, ref: "a note" in [event.text for event in lab.history(ref)],
    "retire": lambda lab, ref: lab.retire(ref).retired,
    "restore": lambda lab, ref: not lab.restore(ref).retired,
    "rename": lambda lab, ref: lab.rename(ref, "renamed").names[0] == "renamed",
}


@pytest.mark.parametrize("kind", REFS)
def test_every_method_takes(kind, seeded, tmp_path):
    for method, claim in CLAIMS.items():
        assert claim(seeded, REFS[kind](seeded, tmp_path)), method


@pytest.mark.parametrize("kind", REFS)
def test_the_other_methods_take(kind, seeded, tmp_path):
    pytest.importorskip("hmmlearn")
    pytest.importorskip("sofic")
    for convert in (seeded.to_hmmlearn, seeded.to_sofic):
        assert seeded.show(convert(REFS[kind](seeded, tmp_path))).id == EVEN
    seeded.import_(file(tmp_path))
    if kind != "name":
        assert seeded.source(REFS[kind](seeded, tmp_path)).name == "given.json"


def test_a_list_may_hold_machines_of_any_kind(seeded):
    numbered = [[0, 0, 0, 0.5], [0, 1, 1, 0.5], [1, 0, 1, 1]]
    machine = seeded.show("even").epsilon_machine
    machines = [EDGES, numbered, {"edges": EDGES}, graph(), machine, "even"]
    assert [found.matches[0].id for found in seeded.find(machines)] == [EVEN] * len(machines)
    assert [each.id for each in seeded.import_([EDGES, numbered])] == [EVEN] * 2


def test_nested_matrices_as_wide_as_edges_stay_one_tensor(seeded):
    cycle = np.zeros((2, 4, 4), dtype=int)
    cycle[[0, 0, 0, 1], [0, 1, 2, 3], [1, 2, 3, 0]] = 1
    assert seeded.compare(cycle.tolist(), "A B 0; B C 0; C D 0; D A 1").same


def test_no_method_with_a_ref_is_left_out():
    methods = inspect.getmembers(Catalog, inspect.isfunction)
    taking = {
        name
        for name, method in methods
        if {"ref", "refs", "first"} & set(inspect.signature(method).parameters)
    }
    assert taking == {*CLAIMS, "to_hmmlearn", "to_sofic", "source", "set", "delete", "distances"}


@pytest.mark.parametrize("ref", [None, 3, 0.5, [], {}, object(), np.zeros(0), np.ones((2, 3))])
def test_what_is_no_machine_is_refused_in_words(ref, seeded):
    with pytest.raises(CatalogError):
        seeded.show(ref)


def test_a_misspelt_keyword_gets_a_suggestion(seeded):
    with pytest.raises(CatalogError, match=r"show\(\) has no keyword 'normalise'.*normalize\?"):
        seeded.show(EDGES, normalise=True)
    with pytest.raises(CatalogError, match="did you mean columns"):
        seeded.list(colums=["rank"])
    with pytest.raises(CatalogError, match="did you mean separator"):
        seeded.identify("0101", seperator=",")


def test_signatures_list_every_option():
    assert set(Reading.__annotations__) == set(ReadOptions._fields)
    assert set(ReadOptions._fields) <= set(inspect.signature(Catalog.show).parameters)
