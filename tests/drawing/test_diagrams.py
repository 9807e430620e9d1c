import struct
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, product
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from machines import EVEN, edges_of, hmms, machine

from catalog.drawing.diagram import merge_diagram, probability_text, state_diagram
from catalog.drawing.graphviz import MAX_PIXELS, lay_out
from catalog.errors import InputError, LimitError
from catalog.theory.process import derive
from catalog.theory.validation import draft_of


def groups(svg, kind):
    return ElementTree.fromstring(svg).findall(f".//{{*}}g[@class='{kind}']")


def texts(group):
    return [each.text for each in group.findall(".//{*}text")]


def drawn_edges(svg):
    """Read the machine back from the geometry: where each line starts, and where its head is."""
    circles = {
        "".join(texts(node)): complex(
            *(float(node.find("{*}ellipse").get(c)) for c in ("cx", "cy"))
        )
        for node in groups(svg, "node")
    }

    def nearest(text):
        point = complex(*map(float, text.split(",")))
        return min(circles, key=lambda name: abs(circles[name] - point))

    edges = []
    for edge in groups(svg, "edge"):
        source = nearest(edge.find("{*}path").get("d")[1:].partition("C")[0])
        target = nearest(edge.find("{*}polygon").get("points").split()[1])
        cells = texts(edge)
        edges += [(source, target, x, p) for p, x in zip(cells[::3], cells[2::3])]
    return sorted(edges)


def ring(n):
    return [
        (str(i), str(j % n), x, "1/2") for i in range(n) for x, j in (("0", i + 1), ("1", i * i))
    ]


@given(hmms(max_states=7))
def test_the_picture_is_the_machine(edges):
    edges = [(s, t, x, "1/2") for s, t, x, _ in edges]
    assert drawn_edges(state_diagram(draft_of(edges))) == sorted(edges)


@pytest.mark.parametrize("states", [20, 150])
def test_larger_pictures_are_the_machine(states):
    assert drawn_edges(state_diagram(draft_of(ring(states)))) == sorted(ring(states))


@given(hmms(max_states=6))
def test_labels_do_not_overlap(edges):
    arrows = {(int(s[1:]), int(t[1:])): 36 + 15j for s, t, _, _ in edges}
    layout = lay_out(len({edge[0] for edge in edges}), 16, arrows)
    for a, b in combinations(layout.routes.values(), 2):
        apart = a.label - b.label
        assert abs(apart.real) >= 36 or abs(apart.imag) >= 15


@pytest.mark.parametrize(
    ("states", "symbols"), [(2, 8), (3, 1), (3, 2), (3, 6), (3, 12), (4, 2), (5, 1), (5, 3)]
)
def test_no_arrow_runs_through_a_label_of_a_dense_machine(states, symbols):
    size = complex(62, 16 * symbols)
    layout = lay_out(states, 16, dict.fromkeys(product(range(states), repeat=2), size))
    steps = np.linspace(0, 1, 400)[:, None]
    weights = [1, 3, 3, 1] * steps ** np.arange(4) * (1 - steps) ** np.arange(4)[::-1]
    curves = [
        r.curve[k : k + 4] for r in layout.routes.values() for k in range(0, len(r.curve) - 1, 3)
    ]
    ink = (weights @ np.array(curves).T).ravel()
    for route in layout.routes.values():
        offsets = ink - route.label
        assert not any((abs(offsets.real) < size.real / 2) & (abs(offsets.imag) < size.imag / 2))


@pytest.mark.parametrize(
    "edges",
    [
        ring(19),
        [(i, (i + 1) % 19, "0", "1") for i in range(19)],
        [(i, min(max(i + step, 0), 18), str(step), "1/2") for i in range(19) for step in (-1, 1)],
        [(i, j % 19, str(x), "1/2") for i in range(19) for x, j in enumerate((i + 1, 0))],
    ],
    ids=["tangle", "cycle", "walk", "renewal"],
)
def test_nineteen_states_can_be_read_at_the_width_of_a_page(edges):
    """Shrunk to 600 points, text of 14 points keeps at least 10."""
    width = ElementTree.fromstring(state_diagram(draft_of(edges))).get("width")
    assert 14 * 600 / float(width.removesuffix("pt")) >= 10


@pytest.mark.parametrize(
    "name", ['a"b', "\\N", "x\\", "<b>", "$x$", "=1+1", "&amp;", "σ₁", "'", "-->"]
)
def test_names_stay_text(name):
    edges = [(name, name, name, "1")]
    assert drawn_edges(state_diagram(draft_of(edges))) == edges


def test_a_cover_shows_symbols_alone_and_a_start_is_doubled():
    svg = state_diagram(draft_of([("A", "B", "0"), ("A", "B", "1"), ("B", "A", "1")], {"B": 1}))
    assert sorted(map(texts, groups(svg, "edge"))) == [["0, 1"], ["1"]]
    rings = {texts(node)[0]: len(node.findall("{*}ellipse")) for node in groups(svg, "node")}
    assert rings == {"A": 1, "B": 2}


@pytest.mark.parametrize(
    ("written", "shown"),
    {
        "1/3": "1/3",
        "0.25": "0.25",
        "21/50": "0.42",
        "5/13": "5/13",
        "0.3333333333333333": "1/3",
        "float32(0.3)": "0.3",
        "0.123456789": "≈0.1235",
        "0.99999999999": "≈1.000",
        "1e-130": "1e−130",
        "-1/2": "−1/2",
    }.items(),
)
def test_a_rounded_probability_says_so(written, shown):
    assert probability_text(written) == shown


def test_a_whole_power_of_a_parameter_is_raised():
    shown = [probability_text(written) for written in ("1 - α^2", "p**12", "p^0.5")]
    assert shown == ["1 - α²", "p¹²", "p^0.5"]


def test_merged_states_share_a_colour():
    given = machine("t a 1 1; a b 1 1; b c 0 1/2; b c 1 1/2; c d 1 1; d a 0 1/2; d a 1 1/2")
    nodes = groups(merge_diagram(given, derive(given)), "node")
    circle = {texts(node)[0]: node.find("{*}ellipse") for node in nodes}
    fill = {name: circle[name].get("fill") for name in "abcdAB"}
    assert fill["a"] == fill["c"] != fill["b"] == fill["d"]
    assert {fill["A"], fill["B"]} == {fill["a"], fill["b"]}
    assert circle["t"].get("stroke-dasharray")


def test_formats():
    draft = draft_of(edges_of(EVEN))
    assert state_diagram(draft, "pdf").startswith(b"%PDF")
    assert state_diagram(draft, "png").startswith(b"\x89PNG")
    with pytest.raises(InputError, match="svg, png, pdf"):
        state_diagram(draft, "gif")


def test_a_png_stays_within_its_size():
    png = state_diagram(draft_of([(0, 0, x, "1/900") for x in range(900)]), "png")
    assert max(struct.unpack(">II", png[16:24])) <= MAX_PIXELS


@pytest.mark.parametrize(
    ("edges", "what"),
    [
        (ring(151), "151 states"),
        ([(0, 0, x) for x in range(1001)], "1,001 edges"),
        ([(i, j, j) for i in range(18) for j in range(18)], "324 pairs"),
    ],
)
def test_too_big_is_a_message(edges, what):
    with pytest.raises(LimitError, match=f"too big to draw: it has {what}"):
        state_diagram(draft_of(edges))


def test_threads_get_the_same_picture_in_silence(capfd):
    with ThreadPoolExecutor(4) as pool:
        pictures = set(pool.map(state_diagram, [draft_of(ring(7))] * 8))
    assert len(pictures) == 1
    assert capfd.readouterr().err == ""


def test_long_names_that_differ_at_the_end_stay_different():
    first, second = (f"{'state_after_a_long_wait_' * 2}{n}" for n in (1, 2))
    svg = state_diagram(draft_of([(first, second, "0", 1), (second, first, "1", 1)]), "svg")
    assert sorted(texts(node)[-1][-1] for node in groups(svg, "node")) == ["1", "2"]
