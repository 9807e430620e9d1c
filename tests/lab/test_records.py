"""Records: their fields, their names, queries on them, and what is said of them."""

import json
from datetime import date, datetime
from random import Random

import numpy as np
import pytest
from labs import dumped
from machines import EVEN, GOLDEN_MEAN, edges_of, process
from scipy.io import savemat

from catalog import Catalog, InputError, NotFoundError
from catalog.formats.field_tables import read_table
from catalog.store import record_search, searching

PERIOD_2 = "A B 0 1; B A 1 1"


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def coin(heads):
    return f"A A 0 {heads}/100; A A 1 {100 - heads}/100"


def records(catalog, query="", **options):
    return {row.name: dict(row.fields) for row in catalog.list(query, machines=True, **options)}


def names(catalog, query="", **options):
    return list(records(catalog, query, **options))


def test_fields_come_from_the_file_the_path_a_table_and_the_user(empty, another, tmp_path):
    fit = {
        "edges": edges_of(EVEN),
        "loglik": -3.5,
        "seed": 0,
        "tube": "7",
        "done": True,
        "lab": "a",
    }
    table = "Our mice\n\nSubject;age (days);weight;born\n7;31;20,5;2026-03-01\n100;40;NA;\n"
    files = {"drug/007/fit.json": json.dumps(fit), "drug/100/fit.json": json.dumps(fit)}
    fits = write(tmp_path / "fits", {**files, "mice.csv": table})
    pattern = "{condition}/{subject}/*"
    empty.import_(fits, pattern=pattern, table=fits / "mice.csv", fields={"lab": "b"})
    shared = {
        "loglik": -3.5,
        "seed": 0,
        "tube": "7",
        "done": "true",
        "lab": "b",
        "condition": "drug",
    }
    first = {"subject": "007", "age_days": 31, "weight": 20.5, "born": date(2026, 3, 1)}
    expected = {
        "drug/007/fit": shared | first,
        "drug/100/fit": shared | {"subject": "100", "age_days": 40},
    }
    assert records(empty) == expected
    another.merge(empty)
    assert (records(another), dumped(another)) == (expected, dumped(empty))
    for format, output in (("jsonl", "all.jsonl"), ("json", "json"), ("npz", "npz")):
        empty.export(query="fields.subject", format=format, output=tmp_path / output)
        with Catalog.init(tmp_path / f"{format}.db", empty=True) as third:
            third.import_(tmp_path / output)
            assert list(records(third).values()) == list(expected.values())
    assert "no place for fields" in empty.export("drug/007/fit", "csv").notes[-1]
    assert empty.verify().ok


def test_the_scalars_beside_arrays_are_fields(another, tmp_path):
    arrays = {"transmat": np.array([[0.5, 0.5], [1, 0]]), "loglik": -2.5, "mouse": "007"}
    np.savez(tmp_path / "a.npz", **arrays, at=np.datetime64("2026-03-01T10:30"), trace=[1, 2, 3])
    savemat(tmp_path / "b.mat", arrays)
    first, _ = another.import_(tmp_path / "a.npz", tmp_path / "b.mat")
    both = {"loglik": -2.5, "mouse": "007"}
    assert records(another) == {"a": both | {"at": datetime(2026, 3, 1, 10, 30)}, "b": both}
    assert "did not use the array 'trace'" in first.remarks


@pytest.mark.parametrize("narrow", [2_000, 1])
def test_queries_and_orders(empty, monkeypatch, narrow):
    """With no condition counted as narrow, the indexes are walked as in a large catalog."""
    for module in (record_search, searching):
        monkeypatch.setattr(module, "NARROW", narrow)
    for name, machine, fields in [
        ("a", EVEN, {"id": "007", "dose": 10, "day": "2026-03-01T10:00", "arm": "Drug"}),
        ("b", EVEN, {"id": 7, "dose": 2.5, "day": date(2026, 3, 2), "arm": "control"}),
        ("c", GOLDEN_MEAN, {"id": "7", "dose": "high", "day": date(2025, 12, 31)}),
        ("d", PERIOD_2, {}),
    ]:
        empty.import_(machine, name=name, fields=fields)
    for query, expected in {
        "fields.id = 007": "a",
        "fields.id = 7": "bc",
        "fields.ID = 7.0": "b",
        "fields.dose > 3": "a",
        "2 < fields.dose <= 10": "ab",
        "fields.dose in 1..3 or fields.dose = high": "bc",
        "fields.day = 2026-03-01": "a",
        "fields.day <= 2026-03-01": "ac",
        "fields.day > 2026-03-01": "b",
        "fields.arm ~ DRU": "a",
        "fields.arm != control": "a",
        "not fields.arm": "cd",
        "fields.id = 7 and markov_order = 1": "c",
        "fields.id = 007 and fields.arm = control": "",
        "name = b or period = 2": "bd",
        "fields.arm = dr* or (fields.id = 7 and not fields.arm)": "ac",
        "fields.arm = dr* or name = d": "ad",
        "fields.arm between a and d": "b",
    }.items():
        assert sorted(names(empty, query)) == list(expected), query
        assert empty.count(query, machines=True).matches == len(expected)
        owners = {empty.resolve(name).process.id for name in expected}
        assert {row.id for row in empty.list(query)} == owners, query
    assert names(empty, sort="dose") == list("bacd")
    assert names(empty, sort="-fields.day", limit=2, offset=1) == list("ac")
    assert names(empty, "fields.id", sort="-name") == list("cba")
    page = empty.list(sort="fields.day", columns="fields.arm")
    assert [row.fields.get("arm") for row in page] == [None, "Drug, control", None]
    assert ",'007," in empty.list(machines=True, columns="fields.id,states").to_csv()
    assert "did you mean dose?" in next(empty.list("fields.doze = 1").caveats())


def test_importing_again_meets_the_same_records(another, tmp_path):
    fits, pattern = write(tmp_path / "fits", {"m1/best.txt": EVEN}), "{subject}/*"
    another.import_(fits, pattern=pattern)
    another.set("best", {"subject": "m9"})
    write(fits, {"m2/best.txt": EVEN, "m3/best.txt": coin(1)})
    imported = another.import_(fits, pattern=pattern)
    assert [(e.name, e.stored) for e in imported] == [
        ("best", False),
        ("m2/best", True),
        ("m3/best", True),
    ]
    assert [each["subject"] for each in records(another).values()] == ["m9", "m2", "m3"]
    before = dumped(another)
    another.import_(fits / "m2", fits.glob("m3/*"), pattern=pattern)
    another.import_(fits.rename(tmp_path / "moved") / "m3", pattern=pattern)
    assert dumped(another) == before


@pytest.mark.parametrize("text", [EVEN, json.dumps({"name": "fit", "edges": edges_of(EVEN)})])
def test_equal_files_of_two_subjects_are_two_records(another, tmp_path, text):
    file = "fit.txt" if text == EVEN else "fit.json"
    for subject in ("m1", "m2", "m1"):
        write(tmp_path, {f"{subject}/{file}": text})
        another.import_(tmp_path / subject / file, fields={"subject": subject})
        another.import_(edges_of(EVEN), fields={"subject": subject})
    assert names(another) == ["fit", "machine-m1", "m2/fit", "machine-m2"]
    assert another.tag(tmp_path / "m2" / file, "good").label == "m2/fit"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pattern": "{condition}/{subject}/*"}, "stray.txt: its path does not fit"),
        ({"pattern": "{subject/*"}, "braces"),
        ({"table": "other.csv"}, "no row of other.csv fits"),
        ({"table": "twice.csv"}, "lines 2 and 3 of twice.csv"),
        ({"fields": {"x": [1]}}, "text, a number or a date"),
        ({"fields": {"x": "y" * 501}}, "up to 500"),
    ],
)
def test_fields_in_doubt_store_nothing(another, tmp_path, monkeypatch, options, message):
    write(tmp_path, {"fits/drug/m1/a.txt": EVEN, "fits/stray.txt": EVEN})
    write(
        tmp_path, {"other.csv": "mouse,age\nm1,3", "twice.csv": "file,age\nm1/a.txt,3\nm1/a.txt,4"}
    )
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        another.import_("fits", **options)
    assert not records(another)


def test_the_later_value_holds_in_either_order_of_merging(empty, another):
    for name in "ab":
        empty.import_(EVEN, name=name, fields={"subject": "m1", "age": 3})
    another.merge(empty)
    empty.set(query="fields.subject = m1", fields={"age": 4, "sex": "f"})
    another.set("a", {"age": None})
    empty.merge(another)
    another.merge(empty)
    shared = {"subject": "m1", "sex": "f"}
    assert records(empty) == {"a": shared, "b": shared | {"age": 4}}
    assert dumped(empty) == dumped(another)
    with pytest.raises(InputError, match="name one of: a, b"):
        empty.set(process(EVEN).id, {"age": 5})


def test_what_is_said_of_a_fit_stays_with_it(empty, another):
    for name in ("period-2", "m1", "m2"):
        id = empty.import_(PERIOD_2, name=name)[0].id
    empty.tag(id, "periodic")
    empty.tag("m1", "noisy")
    empty.note("m1", "It slept.")
    empty.rename("m1", "first")
    assert names(empty, "tag = noisy") == ["first"]
    assert len(names(empty, "tag = periodic")) == 3
    assert [row.id for row in empty.list("tag = noisy")] == [id]
    assert (empty.show("first").tags, empty.show("m2").tags) == (
        ["noisy", "periodic"],
        ["periodic"],
    )
    assert (empty.show("m1").texts("note"), empty.show("m2").texts("note")) == (["It slept."], [])
    empty.retire("first")
    assert (names(empty), names(empty, "retired")) == (["period-2", "m2"], ["first"])
    for name in ("period-2", "m2"):
        assert len(empty.list()) == 1
        empty.retire(name)
    another.merge(empty)
    assert (len(empty.list()), len(another.list())) == (0, 0)
    empty.import_(PERIOD_2, name="m3")
    assert (len(empty.list()), names(empty)) == (1, ["m3"])
    assert empty.untag("m3", "periodic").tags == []
    assert empty.verify().ok


def test_a_dump_of_a_query_holds_nothing_of_other_records(empty, another, tmp_path):
    lines = [
        {"edges": edges_of(EVEN), "name": name, "subject": name} for name in ("ours", "secret")
    ]
    write(tmp_path, {"all.jsonl": "\n".join(map(json.dumps, lines)), "own.txt": coin(2)})
    empty.import_(tmp_path / "all.jsonl")
    empty.import_(tmp_path / "own.txt", fields={"subject": "ours"})
    empty.note("secret", "secret")
    empty.rename("secret", "secret-2")
    empty.name("secret-2", "secret-3")
    part = tmp_path / "part.dump"
    assert empty.dump(part, query="fields.subject = ours").withheld == ["all.jsonl"]
    assert b"secret" not in part.read_bytes()
    another.merge(part)
    assert records(another) == records(empty, "fields.subject = ours")
    assert (another.source("own").content.decode(), another.verify().ok) == (coin(2), True)
    assert empty.merge(part).machines == 0
    with pytest.raises(NotFoundError, match="left out of the dump"):
        another.source("ours")
    another.merge(empty)
    assert dumped(another) == dumped(empty)


def test_a_grown_file_is_withheld_for_the_lines_that_it_repeats(empty, tmp_path):
    lines = [{"edges": coin(heads), "name": name} for heads, name in [(1, "secret"), (2, "ours")]]
    for size in (1, 2):
        write(tmp_path, {"all.jsonl": "\n".join(map(json.dumps, lines[:size]))})
        empty.import_(tmp_path / "all.jsonl")
    empty.dump(part := tmp_path / "part.dump", query="name = ours")
    assert b"secret" not in part.read_bytes()


@pytest.mark.parametrize("format", ["dot", "graphml"])
def test_graphs_carry_fields_with_their_types(empty, another, tmp_path, format):
    fields = {"a": "007", "b": "7", "c": 7, "d": -0.5, "e": date(2026, 3, 1), "f.ü": '"<a\\n&%>"'}
    empty.import_(EVEN, name="fit", fields=fields)
    file = tmp_path / f"fit.{format}"
    assert not empty.export("fit", output=file).notes
    another.import_(file)
    assert another.show("fit").fields == fields


def test_an_entry_is_not_called_after_a_retired_record(empty):
    for name in ("a", "z"):
        id = empty.import_(EVEN, name=name)[0].id
    empty.import_(PERIOD_2, name="m")
    empty.rename("a", "b")
    empty.retire("b")
    assert [row.names for row in empty.list(sort="name")] == [["m"], ["z", "b"]]
    assert empty.show(id).names[0] == "z"
    empty.restore("b")
    assert [row.names[0] for row in empty.list(sort="name")] == ["b", "m"]


def test_the_tag_of_a_retired_record_does_not_list_its_process(empty):
    for name in ("one", "two"):
        empty.import_(EVEN, name=name)
    empty.tag("one", "mine")
    empty.retire("one")
    assert (len(empty.list("tag = mine")), len(empty.list("not tag = mine"))) == (0, 1)
    empty.retire("two")
    assert len(empty.list("retired and tag = mine")) == 1


def test_a_fit_keeps_its_intervals_its_size_and_its_test(empty, another):
    # A coin whose bias drifts, and a penalty that allows no second state.
    chance = Random(0)
    bits = [int(chance.random() < step / 1_500) for step in range(1_500)]
    best = empty.identify(bits, states=1, penalty=200, import_as="fit")[0]
    another.merge(empty)
    (row,) = another.list("fields.sample_size = 1500 and fields.fits = false", machines=True)
    for values in (row.properties, another.list()[0].properties, another.show("fit")):
        for name in ("entropy_rate", "statistical_complexity"):
            kept, found = values[name], getattr(best, name)
            assert (kept.status, kept.lower, kept.upper) == ("estimated", found.lower, found.upper)
    assert len(row.record.fit["probabilities"]) == best.machine.size
    assert "reject" in next(another.list().caveats())
    # The machine has one state, but its source may have any number.
    low, high = best.entropy_rate.lower, best.entropy_rate.upper
    answers = {
        "statistical_complexity < 1": (0, 1),
        "statistical_complexity > 1": (0, 1),
        "statistical_complexity < entropy_rate and fields.fits": (0, 1),
        f"entropy_rate > {low - 1e-6}": (1, 0),
        f"entropy_rate > {low + 1e-6}": (0, 1),
        f"entropy_rate > {high + 1e-6}": (0, 0),
    }
    for query, answer in answers.items():
        for machines in (False, True):
            page = another.list(query, machines=machines, sort="entropy_rate")
            assert (len(page), page.undecided) == answer, query
    assert another.verify().ok


def test_the_commands(cli, tmp_path):
    write(tmp_path / "fits", {f"m{i % 3}/restart{i // 3}.txt": coin(i + 1) for i in range(30)})
    done = cli("import", "fits", "--pattern", "{subject}/restart{restart}", "--set", "run=007")
    assert len((done.stdout + done.stderr).splitlines()) < 12
    cli("set", "--query", "fields.subject = m1", 'box="7"', "run=")
    (row,) = cli("list", "fields.box = 7 and fields.restart = 2", "--machines", "--json")
    assert (row["name"], row["process"]) == ("m1/restart2", process(coin(8)).id)
    assert row["fields"] == {"subject": "m1", "restart": 2, "box": "7"}
    assert "m1/restart2" in cli("delete", "m1/restart2", status=2, stdin="").stdout
    assert cli("delete", "m1/restart2", "--yes", "--json")["records"] == ["m1/restart2"]
    assert "not KEY=VALUE" in cli("set", "m1/restart1", "box", status=2).stderr


def test_files_that_came_one_by_one_gain_their_fields_from_a_folder(another, tmp_path):
    fits = write(tmp_path / "fits", {"m1/best.txt": EVEN, "m2/best.txt": GOLDEN_MEAN})
    first = [another.import_(fits / each / "best.txt")[0].name for each in ("m1", "m2")]
    another.import_(fits.rename(tmp_path / "moved"), pattern="{subject}/*")
    assert records(another) == {first[0]: {"subject": "m1"}, first[1]: {"subject": "m2"}}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["14/03/2026", "01/04/2026"], [date(2026, 3, 14), date(2026, 4, 1)]),
        (["3/14/2026", "4/1/2026", "n/a"], [date(2026, 3, 14), date(2026, 4, 1), None]),
        (["01.04.2026 10:30"], [datetime(2026, 4, 1, 10, 30)]),
        (["1 Apr 2026"], [date(2026, 4, 1)]),
        (["21.5", "n/a", "#DIV/0!", "-", "２"], [21.5, None, None, None, 2]),
        (["None", "saline", "-"], ["None", "saline", "-"]),
        (["007", "100"], ["007", "100"]),
    ],
)
@pytest.mark.parametrize("units", ["", ",,g\n"])
def test_a_column_as_spreadsheets_save_it(cells, values, units):
    table = f"subject,x,weight\n{units}" + "".join(f"m1,{cell},20\n" for cell in cells)
    assert [row.values["x"] for row in read_table(table.encode())] == values


def test_dates_with_two_readings_are_refused():
    with pytest.raises(InputError, match=r"'day', such as '01/04/2026'.*YYYY-MM-DD"):
        read_table(b"subject,day\nm1,01/04/2026\nm2,02/04/2026")


def test_a_float32_field_is_found_by_the_number_that_was_meant(empty, tmp_path):
    np.savez(file := tmp_path / "fit.npz", T=[[0.5, 0.5], [1, 0]], lr=np.float32(3e-4))
    empty.import_(file)
    assert len(empty.list("fields.lr = 0.0003")) == 1
