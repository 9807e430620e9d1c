"""A lab's own families, as entries of a catalog."""

import json
from fractions import Fraction as F

import pytest
from labs import counted, dumped, run, run_sql
from machines import EVEN, SNS

from catalog import CatalogError, InputError
from catalog.service.ingest.pipeline.batch import Batch

BURSTS = '''title = "Bursts"
description = "Bursts of two b, between a and c."
citation = "Our notebook, page 7."
aliases = ["pairs"]
tags = ["neurons"]
edges = """
A A a p
A A c (1 - p) * q
A B b (1 - p) * (1 - q)
B A b 1
"""

[parameters]
p = { default = "1/2", low = 0, high = 1 }
q = { default = "1/4", low = 0, high = 1 }
'''


def member(p, q):
    p, q = F(p), F(q)
    edges = [("x", "x", "a", p), ("x", "x", "c", (1 - p) * q), ("x", "y", "b", (1 - p) * (1 - q))]
    return [[*edge[:3], str(edge[3])] for edge in [*edges, ("y", "x", "b", 1)]]


def members_file(path, shares):
    path.write_text("".join(json.dumps({"edges": member(p, "1/3")}) + "\n" for p in shares))
    return path


@pytest.fixture
def bursts(tmp_path):
    (tmp_path / "bursts.toml").write_text(BURSTS)
    return tmp_path / "bursts.toml"


def labels(page):
    return [row.label for row in page]


def test_members_are_linked_whichever_comes_first(empty, bursts):
    empty.import_(member("1/3", "1/5"), name="before")
    empty.import_(EVEN, name="other")
    run_sql(empty, "UPDATE property SET lower = 7, upper = 7 WHERE name = 'period'")
    (family,) = empty.import_(bursts)
    assert (family.name, family.new, family.members) == ("bursts", True, 1)
    assert empty.show("before")["period"] == 7
    (after,) = empty.import_(member("0.7", "0.1"), name="after")
    assert "it is bursts, p = 0.7, q = 0.1" in after.remarks
    assert labels(empty.list("family = pairs", sort="-p")) == ["after", "before"]
    assert empty.show("before").families == {"bursts": "p = 1/3, q = 0.2"}
    assert empty.show(member("1/7", "1/9")).families == {"bursts": "p = 1/7, q = 1/9"}
    assert str(empty.related("before")[0]) == "family bursts (p = 0.7, q = 0.1)"
    assert counted(empty, "not family = bursts") == (1, 0)


def test_bulk_imports_are_linked_too(empty, bursts, tmp_path):
    empty.import_(members_file(tmp_path / "early.jsonl", [F(i, 100) for i in range(1, 31)]))
    empty.import_(bursts)
    empty.import_(members_file(tmp_path / "late.jsonl", [F(i, 100) for i in range(31, 61)]))
    assert counted(empty, "family = bursts and 0.25 < p <= 0.35") == (10, 0)
    empty.show("early:1")
    assert counted(empty, "family = bursts and q = 1/3") == (60, 0)
    assert empty.verify().faults == []


def test_members_by_name_and_by_file(empty, bursts):
    assert empty.compare(f"{bursts}:p=1/3", member("1/3", "1/4")).same
    assert empty.compare(bursts, member("1/2", "1/4")).same
    empty.import_(bursts)
    assert empty.compare("pairs:q=0.1, p=1/3", member("1/3", "1/10")).same
    assert empty.import_("bursts:p=1/3")[0].name == "bursts:p=1/3"
    assert empty.show("bursts:p=1/3").stored
    with pytest.raises(InputError, match="out of range"):
        empty.show("bursts:p=2")


def test_a_file_of_plain_numbers_has_no_parameters(empty, tmp_path):
    (tmp_path / "coin.txt").write_text("A A 0 1/2; A A 1 1/2")
    with pytest.raises(InputError, match="has no parameters to set"):
        empty.show(f"{tmp_path / 'coin.txt'}:p=1/4")


def test_find_names_a_member_with_other_symbols(another, bursts):
    another.import_(bursts)
    renamed = [[s, t, {"a": "2", "b": "0", "c": "1"}[x], p] for s, t, x, p in member("1/2", "1/4")]
    (found,) = another.find(renamed)[0].families
    assert (found.name, found.symbols["0"]) == ("bursts", "b")


SPELLINGS = {
    "f.txt": "X X 0 1 - a\nX Y 1 a\nY X 1 1\n",
    "f.csv": "source,target,symbol,probability\nX,X,0,1-a\nX,Y,1,a\nY,X,1,1\n",
    "f.json": '{"edges": [["X", "X", "0", "1 - a"], ["X", "Y", "1", "a"], ["Y", "X", "1", 1]]}',
    "f.dot": 'digraph { X -> X [label="0|1-a"]; X -> Y [label="1|a"]; Y -> X [label="1|1"] }',
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_edges_with_parameters_are_the_family_that_they_are(another, tmp_path, name):
    (file := tmp_path / name).write_text(SPELLINGS[name])
    with pytest.raises(InputError, match=r"a=1/2 then picks a member"):
        another.show(file)
    (family,) = another.import_(file)
    assert (family.new, family.known_as) == (False, ["even"])
    assert family.relations[0].substitution == {"p": "1 - a"}
    assert another.compare("f:a=1/3", "even:p=2/3").same
    assert another.source("f").content == file.read_bytes()


@pytest.mark.parametrize("name", ["e", "eps", "λ"])
def test_any_name_can_be_a_parameter(another, name):
    (family,) = another.import_(f"A A x {name}; A A y 1-{name}")
    assert list(family.defaults) == [name]


@pytest.mark.parametrize(
    ("edges", "cause"),
    [
        ("A A 0 l/2; A A 1 1/2", "not a number.*sum to"),
        ("A A 0 O.5; A A 1 0.5", "not a number"),
        ("A A 0 p; A A 1 q", "sum to p \\+ q"),
        ("A A 0 nan; A A 1 1-nan", "number"),
        ("A A 0 p/(p-p); A A 1 1-p", "divides by zero"),
        ("A A 0 1+p; A A 1 -p", "positive"),
    ],
)
@pytest.mark.parametrize("normalize", [False, True])
def test_a_typo_is_no_family(another, edges, cause, normalize):
    with pytest.raises(InputError, match=cause):
        another.import_(edges, normalize=normalize)
    assert b"family" not in dumped(another)


def test_subfamilies(another, bursts):
    another.import_(bursts)
    (narrow,) = another.import_("A A a r/2; A A c r/2; A B b 1-r; B A b 1", name="narrow")
    (relation,) = narrow.relations
    assert (narrow.new, relation.relation, relation.name) == (True, "lies-in", "bursts")
    assert relation.substitution == {"p": "r/2", "q": "r/(2 - r)"}
    assert [(each.relation, each.name) for each in another.families("bursts").relations] == [
        ("holds", "narrow")
    ]


def test_related_takes_a_family(another, bursts):
    another.import_(bursts, "A A a r/2; A A c r/2; A B b 1-r; B A b 1")
    another.import_(member("1/3", "1/5"), name="fit")
    found = [(each.label, each.path[0].kind) for each in another.related("bursts")]
    assert found == [("machine", "holds"), ("fit", "member")]


def test_members_of_a_nonunifilar_family_whose_default_is_special(another):
    # At s = 1/2 it is a fair coin.
    hidden = "A A 0 s*s; A B 0 s*(1-s); A A 1 (1-s)*s; A B 1 (1-s)*(1-s)"
    another.import_(f"{hidden}; B A 0 1-s; B B 1 s", name="infinite")
    another.import_("A A 0 s/2; A C 0 s/2; A B 1 1-s; C A 0 s; C B 1 1-s; B A 0 1-s; B B 1 s")
    another.import_("infinite:s=1/3", "A A 0 1/5; A B 1 4/5; B A 0 4/5; B B 1 1/5")
    assert counted(another, "family = infinite and s = 1/3") == (1, 0)
    assert counted(another, "family = machine and s = 1/5") == (1, 0)


def test_a_family_whose_words_are_too_hard_to_solve(another):
    edges = []
    for i, (a, b) in enumerate(["pq", "rs", "tu"]):
        ahead, behind = (i + 1) % 3, (i + 2) % 3
        edges += [[i, ahead, 0, f"{a}*{b}"], [i, i, 0, f"{a}*(1 - {b})"]]
        edges += [[i, behind, 1, f"(1 - {a})/3"], [i, 0 if i != 1 else 2, 1, f"2*(1 - {a})/3"]]
    another.import_(edges, name="hard")
    another.import_("hard:p=1/3,q=1/5,r=2/7,s=5/6,t=3/4,u=1/9", SNS)
    assert counted(another, "family = hard and p = 1/3 and u = 1/9") == (1, 0)


def test_a_construction_becomes_an_entry(another):
    another.import_("multiple-5:p=1/3")
    assert "no family 'multiple-5'" in next(another.list("family = multiple-5").caveats())
    assert another.import_("family:multiple-5")[0].members == 1
    assert counted(another, "family = multiple-5 and p = 1/3") == (1, 0)


def test_irrational_parameters(another):
    another.import_("A A x r^2; A A y 1 - r^2", name="squares")
    another.import_("A A u r/3; A A v 1 - r/3", name="thirds")
    another.import_("thirds:r=sqrt(2)/3", "A A u 1/6; A A v 5/6")
    page = another.list("family = thirds and r < 0.6", sort="r")
    assert [row.parameter_text("r") for row in page] == ["sqrt(2)/3", "0.5"]
    table = another.sweep("squares", "r=0:root(x^2 - 1/2, 0.7):2", columns="entropy_rate")
    assert table[1]["entropy_rate"] == 1
    assert "sqrt(2)/2" in table._repr_html_() and "0.7071" in table.to_csv()
    assert table.to_json()[1]["parameters"] == {"r": "sqrt(2)/2"}


def test_a_member_in_rounded_floats(another):
    p = 0.123456789012345678
    split = [["A", "A", 0, p], ["A", "B", 1, (1 - p) / 3], ["A", "C", 1, (1 - p) * 2 / 3]]
    another.import_([*split, ["B", "A", 1, 1], ["C", "A", 1, 1]], name="fit")
    another.import_("A A 0 1-a; A B 1 a; B A 1 1", name="mine")
    assert counted(another, "family = mine and a = 0.8765") == (1, 0)
    assert another.verify().ok


def test_a_member_that_arrives_while_its_family_is_imported(empty, bursts, monkeypatch):
    search = Batch.search_for_members

    def then_another_writes(batch, database):
        search(batch, database)
        monkeypatch.undo()
        empty.import_(member("1/3", "1/5"))

    empty.import_(member("1/7", "1/5"))
    monkeypatch.setattr(Batch, "search_for_members", then_another_writes)
    assert empty.import_(bursts)[0].members == 2


def test_an_import_keeps_its_order_and_is_all_or_nothing(another, bursts):
    refs = ["even:p=1/3", "A A 0 2; A A 1 1", bursts, "even:p=1/4"]
    with pytest.raises(InputError):
        another.import_(*refs)
    assert b"bursts" not in dumped(another)
    names = [each.name for each in another.import_(*refs, skip_bad=True)]
    assert names == ["even:p=1/3", "bursts", "even:p=1/4"]
    before = dumped(another)
    assert not another.import_(bursts)[0].stored
    assert dumped(another) == before


def test_a_toml_file_without_parameters_is_a_process(another, tmp_path):
    (file := tmp_path / "one.toml").write_text(f'tags = ["a"]\naliases = ["b"]\nedges = "{EVEN}"')
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "other"')
    assert [each.name for each in another.import_(tmp_path)] == ["one"]
    assert (another.show("b").tags, another.source("one").name) == (["a"], file.name)


def test_a_name_never_passes_to_another_family(another, bursts):
    another.import_(bursts)
    bursts.write_text(BURSTS.replace("B A b", "B A d"))
    second = another.import_(bursts)[0]
    assert second.name == f"bursts~{second.family_id[:8]}"
    assert another.compare("bursts", member("1/2", "1/4")).same
    assert another.import_(bursts.rename(bursts.with_name("even.toml")))[0].name != "even"
    for taken in ("bursts", "even", "gmp"):
        with pytest.raises(CatalogError, match="belongs to another"):
            another.name(second, taken)


def test_curating(empty, bursts):
    empty.import_(bursts, "even", member("1/3", "1/3"))
    empty.rename("bursts", "doublets")
    empty.tag("doublets", "thesis")
    empty.untag("bursts", "neurons")
    empty.note("pairs", "Fits the second run.")
    empty.tag("family:even", "thesis")
    empty.rename("family:even", "ones-in-pairs")
    assert [each.name for each in empty.families(tag="thesis")] == ["doublets", "ones-in-pairs"]
    assert (empty.show("even").tags, list(empty.show("even").families)) == ([], ["ones-in-pairs"])
    assert counted(empty, "family = ones-in-pairs and p = 1/2") == (1, 0)
    assert empty.compare("ones-in-pairs:p=1/3", "even:p=1/3").same
    assert [step.action for step in empty.history("doublets")][-3:] == ["tag", "untag", "note"]
    citation = empty.cite("doublets")
    assert citation.id == empty.families("bursts").family_id
    assert citation.references == ["Our notebook, page 7."]
    empty.retire("doublets")
    assert empty.find(member("1/5", "1/5"))[0].families == []
    assert [each.name for each in empty.families(retired=True)] == ["doublets"]
    assert empty.verify().faults == []


def test_dump_and_merge(empty, another, bursts, tmp_path):
    empty.import_(bursts, "A A x s; A A y 1-s")
    empty.note("bursts", "Ours.")
    empty.tag("family:even", "thesis")
    another.import_(member("1/3", "1/5"), name="theirs")
    another.import_(bursts, name="doublets")
    another.tag("family:even", "teaching")
    assert another.merge(empty).families == 1
    assert empty.merge(another).families == 0
    assert dumped(empty) == dumped(another)
    assert labels(empty.list("family = doublets and q = 0.2")) == ["theirs"]
    assert another.source("bursts").content == BURSTS.encode()
    assert another.families("even").tags == ["sofic", "teaching", "thesis"]
    assert empty.verify().ok and another.verify().ok
    (tmp_path / "bad.dump").write_bytes(dumped(empty).replace(b'"1-s"', b'"2-s"'))
    with pytest.raises(InputError, match=r"the family at line .*sum to"):
        another.merge(tmp_path / "bad.dump")


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("DELETE FROM relation WHERE kind = 'member'", "link to the family 'bursts'"),
        ("UPDATE parameter SET value = 0.9", "its parameters"),
        ("UPDATE family SET definition = replace(definition, '1/4', '1/5')", "has the id"),
        ("UPDATE family SET definition = '{'", "damaged"),
        ("DELETE FROM family_name WHERE name = 'bursts'", "lost the name"),
    ],
)
def test_verify_finds_damage(another, bursts, damage, fault):
    another.import_(bursts, member("1/3", "1/5"))
    run_sql(another, damage)
    assert fault in " ".join(map(str, another.verify().faults))


def test_through_the_command(another, bursts):
    db = str(another.database)
    (said,) = json.loads(run(db, "import", bursts, "--json").stdout)
    assert (said["name"], said["new"]) == ("bursts", True)
    assert said["process"] == another.minimize(member("1/2", "1/4")).id
    another.import_("bursts:p=1/3")
    listed = run(db, "list", "family = bursts", "--columns", "p,states", "--csv").stdout
    assert listed.splitlines()[1].split(",")[3:5] == [str(1 / 3), "2"]
    assert "(1 - p) * q" in run(db, "families", "bursts").stdout


@pytest.mark.parametrize("formula", ["a*b", "(1 - a)*(1 - b)", "a/(a + b)"])
def test_members_are_linked_though_the_parameters_are_redundant(empty, formula):
    chances = [F(1, 20), F(19, 20)]
    members = [[("A", "A", "x", p), ("A", "B", "y", 1 - p), ("B", "A", "y", 1)] for p in chances]
    empty.import_(members[0], name="before")
    empty.import_(f"A A x {formula}; A B y 1 - {formula}; B A y 1", name="rates")
    empty.import_(members[1], name="after")
    rows = empty.list("family = rates", columns=["a", "b"]).to_json()
    points = [{key: F(value) for key, value in row["parameters"].items()} for row in rows]
    assert sorted(eval(formula, point) for point in points) == chances
