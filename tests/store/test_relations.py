from fractions import Fraction
from hashlib import sha256
from random import Random

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from machines import EVEN, GOLDEN_MEAN, SNS, hmms, process, word_probabilities

from catalog.theory.epsilon.relabelling import relabelling_class
from catalog.theory.epsilon.shapes import shape_key

NO_ELEVEN = "A A 0 1/2; A B 1 1/2; B A 0 1"
FITTED = "A A 0 0.4975; A B 1 0.5025; B A 1 1"


def periodic(word):
    return [(i, (i + 1) % len(word), x, 1) for i, x in enumerate(word)]


def best(catalog, ref):
    return catalog.find(ref)[0].matches[0]


def test_each_relation(empty):
    for name, edges in {
        "even": EVEN,
        "golden": GOLDEN_MEAN,
        "sns": SNS,
        "word": periodic("0001011"),
    }.items():
        empty.import_(edges, name=name)
    match = best(empty, "A A 1 1/2; A B 1 1/2; B A 0 1")
    assert (match.names, match.relation) == (["golden"], "same")
    renamed = best(empty, "A A a 1/2; A B a 1/2; B B a 1/2; B A b 1/2")
    assert (renamed.names, renamed.relation, renamed.symbols) == (
        ["sns"],
        "relabelling",
        {"a": "1", "b": "0"},
    )
    match = best(empty, periodic("1101000"))
    assert (match.names, match.relation) == (["word"], "reverse")
    match = best(empty, "A A 0 .5; A B 1 .5; B A 1 .999; B A 0 .001")
    assert (match.names, match.relation) == (["even"], "near")
    assert empty.count().matches == 4


def test_a_fit_is_told_its_family_and_its_distance(seeded):
    (found,) = seeded.find(FITTED)
    assert str(found.families[0]) == "even, p = 0.4975"
    ours, theirs = (word_probabilities(process(edges).machine.edges, 8) for edges in (FITTED, EVEN))
    assert (found.matches[0].label, found.matches[0].relation) == ("even", "same-shape")
    assert sum(abs(ours[w] - theirs[w]) for w in ours) / 2 <= found.matches[0].distance < 0.01
    assert seeded.import_(FITTED)[0].neighbours[0].label == "even"


def test_a_miss_is_explained(empty):
    empty.import_(EVEN, name="even")
    (found,) = empty.find("A A 0 .9; A A 1 .1")
    assert found.matches == [] and "nearest found is even" in found.explanation


def test_related_gives_a_shortest_path_to_each(empty):
    machines = {
        "golden": GOLDEN_MEAN,
        "flipped": NO_ELEVEN,
        "tilted": "A A 0 1/3; A B 1 2/3; B A 0 1",
        "even": EVEN,
    }
    for name, edges in machines.items():
        empty.import_(edges, name=name)
    assert [each.label for each in empty.related("golden")] == ["flipped"]
    paths = {
        each.label: [step.label for step in each.path] for each in empty.related("golden", depth=3)
    }
    assert paths == {"flipped": ["flipped"], "tilted": ["flipped", "tilted"]}
    graph, ids = (
        empty.graph().to_undirected(),
        {name: process(e).id for name, e in machines.items()},
    )
    assert networkx.shortest_path_length(graph, ids["golden"], ids["tilted"]) == 4
    assert not networkx.has_path(graph, ids["golden"], ids["even"])


def test_a_process_is_linked_to_its_reverse(empty):
    empty.import_(periodic("0001011"), name="forward")
    empty.import_(periodic("1101000"), name="backward")
    assert [(each.label, each.path[0].kind) for each in empty.related("forward")] == [
        ("backward", "reverse")
    ]


@given(
    st.one_of(hmms(unifilar=True, symbols="abc"), hmms(max_states=3, symbols="abc")),
    st.permutations("xyz"),
)
def test_renaming_symbols_keeps_the_class_and_gives_the_map(edges, names):
    other = process([(s, t, names["abc".index(x)], p) for s, t, x, p in edges])
    (key, ours), (other_key, theirs) = relabelling_class(process(edges)), relabelling_class(other)
    symbols = dict(zip(ours, theirs))
    assert key == other_key
    assert process([(s, t, symbols[x], p) for s, t, x, p in edges]) == other


@given(hmms(permutations=True), hmms(permutations=True))
def test_shapes_are_equal_just_when_their_graphs_are_isomorphic(first, second):
    def graph(each):
        return networkx.MultiDiGraph([(s, t, {"x": x}) for s, t, x, _ in each.machine.edges])

    def same_symbols(a, b):
        return sorted(e["x"] for e in a.values()) == sorted(e["x"] for e in b.values())

    a, b = process(first), process(second)
    assert (shape_key(a) == shape_key(b)) == networkx.is_isomorphic(
        graph(a), graph(b), edge_match=same_symbols
    )
    flipped = [(s, t, x, Fraction(1) - p) for s, t, x, p in first]
    assert shape_key(process(flipped)) == shape_key(a)


@pytest.mark.parametrize("states", [1, 2, 5, 12])
def test_a_shape_that_allows_every_word_is_keyed_by_its_least_numbering(catalog, states):
    random = Random(states)
    table = [[(i + 1) % states, random.randrange(states)] for i in range(states)]

    def numbered_from(root):
        order = [root]
        for state in order:
            order += [target for target in dict.fromkeys(table[state]) if target not in order]
        return [((0, 1), [order.index(target) for target in table[state]]) for state in order]

    text = f'["0","1"]\n{min(map(numbered_from, range(states)))}\n'
    odds = [[Fraction(1, i + 2), Fraction(i + 1, i + 2)] for i in range(states)]
    edges = [(i, table[i][x], x, odds[i][x]) for i in range(states) for x in (0, 1)]
    key = shape_key(catalog.resolve(edges).process)
    assert key and sha256(text.encode()).hexdigest().startswith(key)
