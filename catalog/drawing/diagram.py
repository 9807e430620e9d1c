"""State diagrams. An edge reads `p | x`: with probability p, emit the symbol x, shown in bold."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from html import escape
from textwrap import wrap
from typing import TYPE_CHECKING, NamedTuple

from catalog.drawing.arcs import Arrow
from catalog.drawing.graphviz import POINTS_PER_INCH, lay_out, measure, new_graph, position, render
from catalog.drawing.style import BLUE, check_format, fill, shortened
from catalog.errors import InputError
from catalog.theory.algebra.budgets import Limit
from catalog.theory.algebra.fields.algebraic import Algebraic
from catalog.theory.algebra.numbers import read_number
from catalog.theory.machine import Machine
from catalog.theory.process import Derivation
from catalog.theory.validation import Draft, draft_of

if TYPE_CHECKING:
    from pygraphviz import AGraph

_PAST = "It is refused; `export` writes DOT and GraphML"
STATES = Limit(150, "states", "A diagram", _PAST)
EDGES = Limit(1_000, "edges", "A diagram", _PAST)
ARROWS = Limit(300, "pairs of joined states", "A diagram", _PAST)

_BETWEEN_PANELS = 48
_DASHED = {"style": "dashed"}
_WHOLE_POWER = re.compile(r"(?:\^|\*\*)([0-9]+)(?![\w.^]|\*\*)")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Panel(NamedTuple):
    draft: Draft
    title: str = ""
    styles: Mapping[str, Mapping[str, str]] = {}
    """Graphviz attributes, for the states that differ from the rest."""


def state_diagram(draft: Draft, format: str = "svg") -> bytes:
    """A machine as an SVG, PNG or PDF file. Edges without probabilities show their symbols.

    A state that no edge leaves, as where an infinite graph is cut off, is dashed.
    """
    sources = {source for source, _, _, _ in draft.edges}
    ends = {target for _, target, _, _ in draft.edges} - sources
    return _draw([Panel(draft, styles=dict.fromkeys(ends, _DASHED))], format)


def merge_diagram(machine: Machine, derivation: Derivation, format: str = "svg") -> bytes:
    """A presentation beside its finite ε-machine, each causal state in one colour in both.

    Transient states are dashed, and a state that is a mixture of causal states stays white.
    """
    check_size(len(machine), machine.size)
    epsilon = derivation.process.machine
    check_size(len(epsilon), epsilon.size)
    colours = [{"fillcolor": fill(i)} for i in range(len(epsilon))]
    styles = {
        state: colours[causal]
        for state, causal in zip(machine.states, derivation.causal_states)
        if causal is not None
    }
    styles |= {machine.states[i]: _DASHED for i in derivation.transient}
    panels = [
        Panel(draft_of(machine), "presentation", styles),
        Panel(draft_of(epsilon), "ε-machine", dict(zip(epsilon.states, colours))),
    ]
    return _draw(panels, format)


def check_size(states: int, edges: int, arrows: int = 0) -> None:
    for limit, amount in ((STATES, states), (EDGES, edges), (ARROWS, arrows)):
        mend = "export it as DOT or GraphML for a graph viewer"
        limit.require(amount, "the machine is too big to draw: it", mend)


def probability_text(written: str) -> str:
    """A probability in a few characters: exact where that is short, and otherwise marked ≈."""
    try:
        value = read_number(written).value
    except InputError:
        return _WHOLE_POWER.sub(lambda power: power[1].translate(_RAISED), written)
    if isinstance(value, Algebraic):
        radical = re.sub(r"sqrt\((\d+)\)", r"√\1", str(value)).replace(" ", "").replace("*", "")
        return (radical if len(radical) <= 9 else f"≈{float(value):.4g}").replace("-", "−")
    if len(written) <= 7 and ("/" not in written or value.denominator <= 12):
        return written.replace("-", "−")
    decimal = Decimal(value.numerator) / value.denominator
    if decimal == value and len(f"{decimal:g}") <= 9:
        text = f"{decimal:g}"
    elif max(abs(value.numerator), value.denominator) < 1000:
        text = str(value)
    else:
        text = f"≈{decimal:.4g}"
    return text.replace("-", "−")


def _draw(panels: Sequence[Panel], format: str) -> bytes:
    check_format(format)
    with new_graph(pad=0.08, outputorder="edgesfirst") as graph:
        left, heights, titles = 0.0, [], []
        for number, panel in enumerate(panels):
            size = _add_panel(graph, panel, f"{number}.", left)
            titles.append((panel.title, left + size.real / 2))
            heights.append(size.imag)
            left += size.real + _BETWEEN_PANELS
        for title, x in titles:
            if title:
                where = position(complex(x, -max(heights) / 2 - 22))
                graph.add_node(title, label=f"<{_text(title)}>", pos=where)
        return render(graph, format, complex(left, max(heights) + _BETWEEN_PANELS))


def _add_panel(graph: "AGraph", panel: Panel, prefix: str, left: float) -> complex:
    """Put a machine to the right of `left`, centred on y = 0. Returns its size."""
    names, labels = _parts(panel.draft)
    start = {s: probability_text(p) for s, p in (panel.draft.start or {}).items()}
    first = next(iter(start)) if list(start.values()) == ["1"] else None
    texts = [_state_label(name, None if first else start.get(name)) for name in names]
    sizes = measure([*texts, *labels.values()])
    radius = max(16, max(map(abs, sizes[: len(names)])) / 2 + 3)
    label_sizes = dict(zip(labels, sizes[len(names) :]))
    layout = lay_out(len(names), radius, label_sizes)

    boxes = [(centre, radius * (2 + 2j)) for centre in layout.states]
    for arrow, route in layout.routes.items():
        boxes += [(route.label, label_sizes[arrow]), *((point, 0) for point in route.curve[::3])]
    corners = [centre + sign * size / 2 for centre, size in boxes for sign in (1, -1)]
    xs, ys = [corner.real for corner in corners], [corner.imag for corner in corners]
    shift = complex(left - min(xs), -(min(ys) + max(ys)) / 2)

    for i, name in enumerate(names):
        style = {"style": "filled", "fillcolor": "white" if panel.title else "#f2f2f2"}
        graph.add_node(
            f"{prefix}{i}",
            label=texts[i],
            pos=position(layout.states[i] + shift),
            shape="doublecircle" if name == first else "circle",
            width=2 * (radius - 4 * (name == first)) / POINTS_PER_INCH,
            fixedsize="shape",
            **{**style, **panel.styles.get(name, {})},
        )
    for (i, j), route in layout.routes.items():
        points = " ".join(position(point + shift) for point in (route.tip, *route.curve))
        where = position(route.label + shift)
        graph.add_edge(
            f"{prefix}{i}", f"{prefix}{j}", label=labels[i, j], pos=f"e,{points}", lp=where
        )
    return complex(max(xs) - min(xs), max(ys) - min(ys))


def _parts(draft: Draft) -> tuple[list[str], dict[Arrow, str]]:
    """The states, and a label for each pair of them that edges join."""
    if not draft.edges:
        raise InputError("the machine has no edges")
    sources, targets, _, _ = zip(*draft.edges)
    names = list(dict.fromkeys([*sources, *targets]))
    check_size(len(names), len(draft.edges))
    number = {name: i for i, name in enumerate(names)}
    arrows: dict[Arrow, list[tuple[str, str | None]]] = {}
    for source, target, symbol, probability in draft.edges:
        arrows.setdefault((number[source], number[target]), []).append((symbol, probability))
    check_size(len(names), len(draft.edges), len(arrows))
    return names, {arrow: _edge_label(edges) for arrow, edges in arrows.items()}


def _text(text: str) -> str:
    """Text for an HTML-like label, where Graphviz also expands backslashes."""
    return escape(shortened(text)).replace("\\", "\\\\") or " "


def _state_label(name: str, weight: str | None) -> str:
    lines = [_text(line) for line in wrap(shortened(name), 12) or [name]]
    if weight:
        lines.append(f'<font point-size="10">{_text(weight)}</font>')
    return f"<{'<br/>'.join(lines)}>"


def _edge_label(edges: Sequence[tuple[str, str | None]]) -> str:
    def bold(text: str) -> str:
        return f'<font color="{BLUE}"><b>{text}</b></font>'

    if all(probability is None for _, probability in edges):
        symbols = [_text(symbol) for symbol, _ in edges]
        lines = [", ".join(symbols[i : i + 4]) for i in range(0, len(symbols), 4)]
        return f"<{bold(',<br/>'.join(lines))}>"
    rows = "".join(
        f'<tr><td align="right">{_text(probability_text(probability or "?"))}</td>'
        f'<td width="8">|</td><td align="left">{bold(_text(symbol))}</td></tr>'
        for symbol, probability in sorted(edges, key=lambda edge: edge[0])
    )
    return f'<<table border="0" cellspacing="0" cellpadding="0">{rows}</table>>'
