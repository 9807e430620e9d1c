"""Machines from Python objects. Other libraries' are known by their attributes alone."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from catalog.errors import InputError
from catalog.formats.cells.columns import is_header, may_name_states
from catalog.formats.cells.grid import from_cells
from catalog.formats.cells.text import from_text
from catalog.formats.documents.native_json import from_document, holds_machines
from catalog.formats.graphs.attributes import UNDIRECTED, Graph, from_graph
from catalog.formats.guard import guarded
from catalog.formats.options import ReadOptions
from catalog.formats.shared.fields import fields_of
from catalog.formats.shared.numerals import approximate, holds_number
from catalog.formats.shared.reading import composed, expecting, name_text
from catalog.theory.algebra.numbers import number_text
from catalog.theory.validation import Draft

if TYPE_CHECKING:
    from networkx import DiGraph
    from pandas import DataFrame


def from_object(thing: Any, options: ReadOptions) -> Draft:
    if isinstance(thing, str):
        return from_text(composed(thing), options)
    with expecting("a machine"):
        if hasattr(thing, "is_directed"):
            return from_graph(_graph(thing), options)
        if hasattr(getattr(thing, "graph", None), "nx"):
            from catalog.formats.documents.sofic_yaml import from_model

            return from_model(_graph(thing.graph.nx), vars(thing), options)
        if hasattr(thing, "n_components"):
            return from_document(_fitted(thing), options)
        if hasattr(thing, "columns"):
            return _from_frame(thing, options)
        if isinstance(thing, Mapping):
            return from_document(dict(thing), options)
        if hasattr(thing, "toarray") or hasattr(thing, "__array__"):
            return from_document({"T": thing}, options)
        if isinstance(thing, Iterable) and not isinstance(thing, bytes):
            return from_document(list(thing), options)
    raise InputError(
        f"this {type(thing).__name__} is no machine; give edges, a dict, an array, a DataFrame, "
        "a networkx graph, or a model of hmmlearn or sofic"
    )


def is_whole_machine(thing: Any) -> bool:
    """Whether it cannot be a part of one machine, as an edge is, or a matrix of a tensor."""
    if isinstance(thing, list | tuple):
        return bool(thing) and all(map(_is_edge, thing)) and not _may_be_matrix(thing)
    if isinstance(thing, Mapping):
        return holds_machines([dict(thing)])
    if hasattr(thing, "columns"):
        return is_header(list(map(name_text, thing.columns)))
    return any(hasattr(thing, mark) for mark in ("is_directed", "graph", "n_components"))


def _is_edge(item: object) -> bool:
    return isinstance(item, dict) or (isinstance(item, list | tuple) and len(item) in (3, 4))


def _may_be_matrix(rows: Sequence[Any]) -> bool:
    """Lists of numbers may, unless they lead from state to state and end in a probability."""
    if not all(isinstance(row, list) for row in rows):
        return False
    sources, targets, last = ({number_text(row[i]) for row in rows} for i in (0, 1, -1))
    if not all(map(holds_number, sources | targets)):
        return False
    are_linked = sources == targets and all(map(str.isdecimal, sources))
    return not (are_linked and len(rows[0]) == 4 and all(map(approximate, last)))


def _from_frame(frame: "DataFrame", options: ReadOptions) -> Draft:
    """A DataFrame with a row for each edge, or one that is a matrix."""
    columns, index = list(map(name_text, frame.columns)), list(map(name_text, frame.index))
    fields = fields_of(columns)
    may_be_matrix = set(columns) == set(index) or (
        _only_counts(index) and len(index) > 2 and may_name_states(columns, len(index))
    )
    if "source" in fields and "target" in fields and not may_be_matrix:
        # pandas makes floats of whole numbers, and the symbol 1.0 is not the symbol 1.
        return from_document(frame.convert_dtypes().to_dict("records"), options)
    if _only_counts(columns) and _only_counts(index) and len(columns) != len(index):
        return from_document(frame.convert_dtypes().to_numpy(dtype=object).tolist(), options)
    cells = [list(map(_cell, frame.iloc[:, j].to_numpy())) for j in range(len(columns))]
    top = list(map(guarded, columns))
    # Read from a file without `index_col`, a matrix has its labels in its first column.
    if len(columns) != len(index) + 1 or not _only_counts(index):
        top.insert(0, str(frame.index.name or ""))
        cells.insert(0, list(map(guarded, index)))
    rows = [top, *map(list, zip(*cells))]
    return from_cells(list(enumerate(rows)), options)._replace(edge_lines=None)


def _only_counts(labels: list[str]) -> bool:
    """Whether an axis has pandas' default labels."""
    return labels == list(map(str, range(len(labels))))


def _cell(value: object) -> str:
    """A missing value is a blank cell, as `pivot` leaves where there was no transition."""
    text = number_text(value)
    return "" if text in ("nan", "float32(nan)", "None", "<NA>") else text


def _graph(graph: "DiGraph") -> Graph:
    if not graph.is_directed():
        raise InputError(UNDIRECTED)
    names = {node: name_text(node) for node in graph}
    if len(set(names.values())) < len(names):
        raise InputError("two nodes have the same name as text, such as 0 and '0'; rename one")
    edges = [(names[s], names[t], attributes) for s, t, attributes in graph.edges(data=True)]
    return Graph(edges, {names[node]: each for node, each in graph.nodes(data=True)}, graph.graph)


def _fitted(model: object) -> dict[str, object]:
    """An hmmlearn model's arrays."""
    if not hasattr(model, "transmat_"):
        raise InputError("this model has no transmat_; fit it first")
    if hasattr(model, "n_trials") and set(getattr(model.n_trials, "flat", [model.n_trials])) != {1}:
        raise InputError("this HMM emits counts over several trials; fit a CategoricalHMM instead")
    fitted = {name: value for name, value in vars(model).items() if name.endswith("_")}
    return {name: value for name, value in fitted.items() if name != "monitor_"}
