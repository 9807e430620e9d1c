"""Files that look like another kind: each is read rightly, or its refusal has a mend that works."""

import json
from io import BytesIO

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from files import TENSOR, advised, checked, dot, npy, process_in
from machines import EVEN, process

from catalog import InputError
from catalog.formats.dispatch import read_object
from catalog.formats.options import DEFAULTS
from catalog.formats.sequences import read_sequences
from catalog.theory.process import derive
from catalog.theory.validation import validate

MOVES = np.array([[0.85, 0.15], [0.35, 0.65]])
LETTERS = "A A a .2; A B b .8; B A b 1"
UNIFORM = np.full((4, 4), 0.25)


def chain(matrix, states=None):
    states = states or range(len(matrix))
    rows = zip(states, np.asarray(matrix).tolist())
    return process([(s, t, t, f"{p}") for s, row in rows for t, p in zip(states, row) if p])


@pytest.mark.parametrize("name", ["run.csv", "run.txt", "stdin"])
def test_a_first_zero_gets_a_note_whose_advice_works(seeded, tmp_path, name):
    symbols = [1, 1, 0] * 40
    content = pd.Series(symbols).to_csv(index=False).encode()
    (note,) = read_sequences(content, filename=name).notes
    (options,) = advised(note)
    assert read_sequences(content, filename=name, **options).symbols.tolist() == symbols
    (path := tmp_path / name).write_bytes(content)
    assert note in " ".join(seeded.identify(path).reading_notes)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (b"0\n1\n1\n", {"separator": "line"}),
        (b"1\n0\n1\n", {"filename": "run.csv"}),
        (b"0\n1\n1\n", {"filename": "run.csv", "separator": "line"}),
    ],
)
def test_a_plain_symbol_on_each_line_gets_no_note(content, options):
    data = read_sequences(content, **options)
    assert (len(data), data.notes) == (3, ())


@pytest.mark.parametrize("name", ["penwidth", "tooltip", "len"])
def test_probabilities_in_a_cosmetic_attribute_do_not_become_equal(name):
    text = f"""digraph {{ start -> A; A -> A [label=a, {name}=0.2];
        A -> B [label=b, {name}=0.8]; B -> A [label=b, {name}=1] }}"""
    with pytest.raises(InputError, match=f"differ in '{name}'.*call it probability") as refusal:
        checked(text)
    assert process_in(text.replace(name, "probability")) == process(LETTERS)
    (options,) = advised(refusal.value)
    assert process_in(text, **options) == process("A A a; A B b; B A b")
    assert f"'{name}'" in " ".join(checked(text, **options).corrections)


def test_widths_in_other_graphs_do_not_become_equal():
    graph = nx.MultiDiGraph([(0, 0, {"symbol": x, "width": p}) for x, p in zip("ab", (1, 4))])
    with pytest.raises(InputError, match="differ in 'width'"):
        read_object(graph, DEFAULTS)


def test_a_highlight_is_named_and_a_common_width_is_not():
    text = "digraph { A -> A [label=a, penwidth=2]; A -> A [label=b%s] }"
    assert "'penwidth'" in " ".join(checked(text % "").corrections)
    assert "'penwidth'" not in " ".join(checked(text % ", penwidth=2").corrections)


@pytest.mark.parametrize("states", [list("stpx"), ["source", "target", "weight", "label"]])
def test_states_may_be_called_as_the_columns_of_edges_are(states):
    counts = np.array([[1, 2, 3, 4], [2, 1, 3, 4], [1, 1, 4, 4], [2, 2, 1, 5]])
    for matrix, normalize in ((UNIFORM, False), (counts, True)):
        frame = pd.DataFrame(matrix, states, states)
        expected = chain(matrix / matrix.sum(axis=1, keepdims=True), states)
        for text in (frame.to_csv(), repr(frame), frame.to_json(orient="split")):
            assert process_in(text, normalize=normalize) == expected


def test_letters_on_top_alone_are_asked_about():
    frame = pd.DataFrame(UNIFORM, columns=list("stpx"))
    for text in (frame.to_csv(index=False), frame.to_csv(), frame.to_json(orient="records")):
        with pytest.raises(InputError, match="both as a transition matrix") as refusal:
            checked(text)
        matrix, edges = (process_in(text, **each) for each in advised(refusal.value))
        assert (matrix, edges) == (chain(UNIFORM, "stpx"), process("A A 0.25 1"))
    with pytest.raises(InputError, match="both as a transition matrix"):
        read_object(frame, DEFAULTS)


def test_four_edges_under_letters_stay_edges():
    edges = [("A", "A", "a", 0.2), ("A", "B", "b", 0.8), ("B", "A", "a", 0.4), ("B", "B", "b", 0.6)]
    frame = pd.DataFrame(edges, columns=list("stxp"))
    assert derive(validate(read_object(frame, DEFAULTS)).machine).process == process(edges)
    for text in (frame.to_csv(index=False), frame.to_json(orient="records")):
        assert process_in(text) == process(edges)


@pytest.mark.parametrize("states", [["dry", "wet"], [0, 1]])
@pytest.mark.parametrize("axes", [(None, None), ("from", "to"), ("today", "tomorrow")])
def test_a_matrix_after_stack_or_reset_index(states, axes):
    frame = pd.DataFrame(MOVES, states, states).rename_axis(index=axes[0], columns=axes[1])
    long = frame.stack().reset_index()
    texts = [frame.stack().to_csv(), long.to_csv(), long.to_csv(index=False)]
    for text in (*texts, frame.reset_index().to_csv()):
        assert process_in(text, "a.csv") == chain(MOVES, states)


def test_the_names_of_stacked_axes_say_which_is_left():
    frame = pd.DataFrame(MOVES).rename_axis(index="from", columns="to")
    assert process_in(frame.unstack().to_csv()) == chain(MOVES)


@pytest.mark.parametrize("name", ["stdin", "a.txt", "a.tex"])
@pytest.mark.parametrize(
    "text",
    [
        r"\begin{pmatrix} 0.85 & 0.15 \\ \frac{7}{20} & 0.65 \end{pmatrix}",
        "\\[ \\begin{bmatrix}\n85\\% & 15\\% \\\\[2pt] % dry\n.35 & .65 \\\\\n\\end{bmatrix}. \\]",
        r"$\left(\begin{array}{cc} .85 & .15 \\ .35 & .65 \end{array}\right)$",
        r"\begin{tabular}{l|cc} & 0 & 1 \\ \hline 0 & $.85$ & $.15$ \\ 1 & .35 & .65 \end{tabular}",
    ],
)
def test_a_latex_matrix(text, name):
    assert process_in(text, name) == chain(MOVES)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r"\begin{pmatrix} 0 & 1 \\ 1 & 0 \end{pmatrix}^2", "exponent"),
        (r"\begin{pmatrix} 0 & \cdots \\ 1 & 0 \end{pmatrix}", "dots"),
        (r"\begin{pmatrix} 0 & 1 \\ 1 & 0", "cut short"),
        (r"\begin{pmatrix} 1 \end{pmatrix} \begin{pmatrix} 1 \end{pmatrix}", "2 LaTeX matrices"),
        ("a a {'weight': 1}\nb c d {'weight': 1}", "line 2"),
        ("a a {'weight': 0.5, 'weight': 1}", "no edge as networkx"),
        ("a a {'weight': len('a')}", "is not a number"),
    ],
)
def test_what_cannot_be_read_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        checked(text, "a.txt")


def test_latex_in_a_comment_is_a_comment():
    assert process_in("# \\begin{pmatrix}\n" + LETTERS) == process(LETTERS)


@pytest.mark.parametrize("delimiter", [" ", ","])
@pytest.mark.parametrize("matrix", [MOVES, np.roll(np.eye(3), 1, 1), UNIFORM, np.full((5, 5), 0.2)])
def test_a_size_line_above_a_matrix(matrix, delimiter):
    rows = [matrix.shape, *matrix]
    text = "\n".join(delimiter.join(f"{x:g}" for x in row) for row in rows)
    assert process_in(text) == chain(matrix)
    assert f"line '{len(matrix)} {len(matrix)}'" in " ".join(checked(text).corrections)


def test_prisms_counts_are_no_size():
    assert process_in("3 3\n0 1 1\n1 2 1\n2 0 1\n") == chain(np.roll(np.eye(3), 1, 1))


@pytest.mark.parametrize("spell", [str, repr, lambda x: repr(pd.DataFrame(x))])
def test_nan_in_a_print_is_named_and_zero_mends_it(spell):
    text = spell(np.array([[np.nan] * 3, [0, 0.85, 0.15], [0, 0.35, 0.65]]))
    with pytest.raises(InputError, match="missing value or 0/0; write 0"):
        checked(text)
    assert process_in(text.replace("nan", "0").replace("NaN", "0")) == chain(MOVES, [1, 2])


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
@pytest.mark.parametrize("number", [float, np.float64])
def test_networkx_edge_lists(delimiter, number):
    def written(graph):
        nx.write_edgelist(graph, file := BytesIO(), delimiter=delimiter)
        return file.getvalue()

    graph = nx.DiGraph((i, j, {"weight": number(p)}) for (i, j), p in np.ndenumerate(MOVES))
    assert process_in(written(graph), "a.edgelist") == chain(MOVES)
    edges = map(str.split, LETTERS.split(";"))
    graph = nx.DiGraph((s, t, {"symbol": x, "prob": number(p)}) for s, t, x, p in edges)
    assert process_in(written(graph), "a.edgelist") == process(LETTERS)


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_log_probabilities_are_not_called_generalized():
    sparse = np.log([[0.5, 0.5], [1, 0]])
    files = [str(np.log(MOVES)), str(sparse), json.dumps(np.log2(MOVES).tolist()), npy(sparse)]
    for content in (*files, npy(np.log(TENSOR)), "A A 0 -0.69; A A 1 -0.69"):
        with pytest.raises(InputError, match=r"log-probabilities.*numpy\.exp") as refusal:
            checked(content)
        assert not advised(refusal.value)
    assert process_in(npy(np.exp(np.log(TENSOR)))) == process(EVEN)


def test_a_long_label_is_still_a_pair():
    long = "a" * 12_000
    assert process_in(dot(f"{long}|.2", "b|.8", "b|1")) == process(LETTERS.replace("a", long))


def test_a_stacked_matrix_that_reads_both_ways_is_refused():
    turning = np.array([[0.1, 0.7, 0.2], [0.2, 0.1, 0.7], [0.7, 0.2, 0.1]])
    frame = pd.DataFrame(turning)
    for long, mend in (
        (frame.stack(), {"axes": "from,to"}),
        (frame.unstack(), {"transpose": True}),
    ):
        with pytest.raises(InputError, match=r"either column.*--axes from,to.*--transpose"):
            process_in(long.to_csv())
        assert process_in(long.to_csv(), **mend) == chain(turning)
    symmetric = (turning + turning.T).round(1) / 2
    assert process_in(pd.DataFrame(symmetric).unstack().to_csv()) == chain(symmetric)


def test_an_unstacked_matrix_is_read_as_advised_or_as_its_headings_say():
    text = pd.DataFrame(MOVES).unstack().to_csv()
    with pytest.raises(InputError, match=r"second column.*--transpose"):
        process_in(text)
    assert process_in(text, transpose=True) == chain(MOVES)
    counts = pd.crosstab(np.array([0, 0, 0, 0, 1]), np.array([0, 1, 1, 1, 0]))
    for long in (counts.stack(), counts.unstack()):
        assert process_in(long.to_csv(), normalize=True) == chain([[0.25, 0.75], [1, 0]])


@pytest.mark.parametrize(("in_header", "in_rows"), [(" ", " "), (",", ","), (", ", "\t")])
def test_a_header_in_a_comment_names_the_columns(in_header, in_rows):
    rows = "b a 1\nc b 1\na c 1\n".replace(" ", in_rows)
    text = f"# a cycle\n# {in_header.join(['to', 'from', 'prob'])}\n{rows}"
    assert process_in(text, "a.txt") == chain([[0, 1, 0], [0, 0, 1], [1, 0, 0]], "abc")


@pytest.mark.parametrize("between", [" ", ","])
@pytest.mark.parametrize(
    "edges",
    [
        "S S 0 1-p; S T x p; T S x 1",
        "S T x p; S S 0 1-p; T S x 1",
        "S T x 1-p; S S 0 p; T S x 1",
        "U V x p; U U 0 1-p; V U x 1",
    ],
)
def test_an_edge_in_letters_is_no_header(catalog, tmp_path, edges, between):
    file = tmp_path / "family.txt"
    file.write_text(edges.replace("; ", "\n").replace(" ", between))
    assert catalog.compare(f"{file}:p=1/2", "A A 0 1/2; A B x 1/2; B A x 1").same


@pytest.mark.parametrize(
    "edges", ["A A 1-p; A B p; B A 0.35; B B 0.65", "S T p; S S 1 - p; T S 0.35; T T 0.65"]
)
def test_three_columns_of_formulas_are_a_family_of_chains(catalog, tmp_path, edges):
    file = tmp_path / "family.csv"
    file.write_text("\n".join(",".join(edge.split(maxsplit=2)) for edge in edges.split("; ")))
    assert catalog.show(f"{file}:p=0.15").id == chain(MOVES, sorted({edges[0], edges[-8]})).id


def test_a_first_line_that_may_be_a_header_or_an_edge_is_asked_about():
    edges = "S T obs\nS S miss\nT S miss"
    with pytest.raises(InputError, match="may be a header or an edge"):
        process_in(edges, "a.txt")
    expected = process("S T obs 1/2; S S miss 1/2; T S miss 1")
    assert process_in(f"source target symbol\n{edges}", "a.txt") == expected


def test_edges_with_arrows_can_be_typed_as_a_ref(catalog):
    assert catalog.compare("A -> A 0 0.5; A -> B 1 0.5; B -> A 1 1", EVEN).same


def test_a_header_in_letters_may_stand_over_states_of_those_names():
    assert process_in("s t x p\ns s 0 .5\ns t 1 .5\nt s 1 1", "a.txt") == process(EVEN)


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_json_is_read_whatever_its_file_is_called(cli, name):
    assert process_in(cli("export", "even").stdout, name) == process(EVEN)


def test_a_saved_report_is_refused_with_its_mend(cli):
    with pytest.raises(InputError, match=r"plain text.*-o FILE"):
        process_in(cli("minimize", "even").stdout, "a.json")


def test_a_remark_on_edges_is_no_header():
    assert process_in("# to A from B\nA A 0 .5\nA B 1 .5\nB A 1 1", "a.txt") == process(EVEN)


@pytest.mark.parametrize(
    "edges",
    [
        [(0, 0, 0, 0.5), (0, 1, 1, 0.5), (1, 0, 0, 0.5), (1, 4, 1, 0.5)],
        [(0, 1, 0, 1), (1, 2, 0, 1), (2, 3, 0, 1), (3, 4, 1, 1)],
    ],
)
def test_four_edges_with_a_bad_target_are_no_matrix(catalog, edges):
    for ref in (edges, "; ".join(" ".join(map(str, edge)) for edge in edges)):
        with pytest.raises(InputError, match="leads to '4', a dead end"):
            catalog.minimize(ref)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("0 0 0 5\n0 1 1 5\n1 0 1 3\n1 2 0 4", {}),
        ("0,0,0,5\n0,1,1,5\n1,0,1,3\n1,2,0,4", {"labels": "symbol|probability"}),
        ("from to symbol count\n0 0 0 5\n0 1 1 5\n1 0 1 3\n1 2 0 4", {}),
        ("from,to,count\n0,0,5\n0,1,5\n1,2,3", {}),
        ("0 0 a 5\n0 1 b 5\n1 0 b 3\n1 2 a 4", {}),
        ("0 1 0 5\n1 3 1 5\n3 2 1 3", {}),
    ],
)
def test_counted_edges_with_a_bad_target_are_no_matrix(catalog, tmp_path, text, options):
    (path := tmp_path / "counts.txt").write_text(text)
    with pytest.raises(InputError, match="leads to '2', a dead end"):
        catalog.minimize(path, normalize=True, **options)


def test_counts_that_may_be_faulty_edges_are_a_matrix_as_advised(catalog):
    counts = [[1, 1, 0, 8], [1, 2, 1, 6], [2, 1, 1, 6], [2, 3, 0, 5]]
    with pytest.raises(InputError, match="may be a matrix of counts") as refusal:
        catalog.minimize(counts, normalize=True)
    (options,) = advised(refusal.value)
    assert catalog.minimize(counts, normalize=True, **options).id == chain(np.divide(counts, 10)).id
    plain = [[61, 12, 7, 20], [13, 58, 9, 20], [7, 10, 80, 3], [21, 19, 3, 57]]
    assert catalog.minimize(plain, normalize=True).id == chain(np.divide(plain, 100)).id
