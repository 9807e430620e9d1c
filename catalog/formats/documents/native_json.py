"""The native JSON machine file, and the way in for other tools' JSON."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from functools import cache, lru_cache
from importlib import import_module
from itertools import chain
from types import ModuleType
from typing import Any

from catalog.errors import CatalogError, InputError, quoted
from catalog.fields import plain, read_value
from catalog.formats.cells.grid import from_cells
from catalog.formats.cells.text import from_text
from catalog.formats.documents.layouts import edges_in, is_matrix_of_dicts, table_in
from catalog.formats.graphs.attributes import from_records
from catalog.formats.options import ReadOptions, Unreadable, Written
from catalog.formats.shared.fields import role_of
from catalog.formats.shared.reading import decoded
from catalog.formats.shared.scalars import GROUP, with_scalars
from catalog.formats.shared.starts import with_start
from catalog.formats.shared.writing import has_probabilities
from catalog.formats.table import FORMATS
from catalog.theory.validation import Draft, draft_of
from catalog.theory.written import in_columns

_DIALECTS = [each for each in FORMATS.values() if each.keys]
_NATIVE_KEYS = {"name", "edges", "start", "generalized"}
_REPORT_KEYS = {"rank", "fit", "histories", "made"}
"""What our own commands write beside a machine."""
_SIMILARITY = 0.75
"""As difflib measures it, between a key and the one that it is a misspelling of."""
_OTHER_WORDS = re.compile("stat[esu]|started|generat")
"""Keys that are spelled much like ours, and mean something else."""
_NUMBERS_KEY = re.compile(r"(?i)p|.*(?:prob|weight|count).*")
_EXAMPLE = '{"edges": [["A", "A", "0", "1/2"], ["A", "A", "1", "1/2"]]}'
_NO_EDGES = f'there are no "edges", and no matrix; a machine looks like {_EXAMPLE}'


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found = dict(pairs)
    if len(found) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key {quoted(key)} occurs twice in one object; keep one")
    return found


_AS_TEXT: dict[str, Any] = {"parse_float": str, "parse_int": str, "parse_constant": str}
_DECODER = json.JSONDecoder(**_AS_TEXT)
_CHECKING_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, **_AS_TEXT)
_LARGEST_BY_HAND = 100_000
"""A file of more bytes was written by a program, which repeats no key."""


def parsed(text: str, by_hand: bool = False) -> Any:
    """A JSON document, with its numbers as the text that was written.

    One that may have been written `by_hand` is checked for a key that is given twice.
    """
    try:
        return (_CHECKING_DECODER if by_hand else _DECODER).decode(text)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text.strip() else ""
        cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        if cause == "extra data":
            cause = "more follows the first value; for one machine a line, use --input-format jsonl"
        elif error.pos >= len(text.rstrip()):
            cause = "it ends too soon; is the file cut short?"
        elif text[:1].isalnum() and error.pos == 0:
            cause = "it is plain text; to save a command's machine and not its report, use -o FILE"
        else:
            cause += f" before {quoted(text[error.pos : error.pos + 20].rstrip())}"
            cause += "; JSON allows no comments, single quotes or trailing commas"
        raise InputError(f"the JSON is broken at {line}column {error.colno}: {cause}") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply to be a machine") from None


def read(content: bytes, options: ReadOptions) -> Iterator[Draft | Unreadable]:
    text = decoded(content)
    document = parsed(text, by_hand=len(content) < _LARGEST_BY_HAND)
    if not holds_machines(document):
        yield with_json_types(from_document(document, options), lambda: with_numerals(text))
        return
    marked = cache(lambda: with_numerals(text))
    for place, each in enumerate(document, 1):
        try:
            draft = from_document(each, options, place)
            yield with_json_types(draft, lambda: marked()[place - 1])  # noqa: B023
        except CatalogError as error:
            yield Unreadable(place, str(error))


def with_numerals(text: str) -> Any:
    """A JSON document in which each number is a tuple of its text, and so unlike a string."""
    return json.loads(text, **dict.fromkeys(_AS_TEXT, lambda numeral: (numeral,)))  # type: ignore[arg-type]


def with_json_types(draft: Draft, document: Callable[[], Any]) -> Draft:
    """The draft's fields as numbers where the document, `with_numerals`, has numbers."""
    if not draft.fields:
        return draft
    parts = document()
    parts = parts | parts[GROUP] if isinstance(parts.get(GROUP), dict) else parts
    numbers = {key: read_value(each[0]) for key, each in parts.items() if isinstance(each, tuple)}
    typed = with_scalars(draft, numbers, "key").fields or {}
    return draft._replace(fields={key: typed.get(key, each) for key, each in draft.fields.items()})


def holds_machines(document: object) -> bool:
    """Whether it is a list of machines, and not of one machine's edges or rows."""
    return isinstance(document, list) and any(map(_is_machine, document))


def _is_machine(document: object) -> bool:
    if not isinstance(document, dict):
        return False
    return (
        "edges" in document or bool(_dialect(document)) or any(map(_is_nested, document.values()))
    )


def _dialect(document: Mapping[str, object]) -> ModuleType | None:
    """The module of the tool that wrote a document. Those that list states describe each."""
    states = document.get("states")
    described = isinstance(states, list) and all(isinstance(each, dict) for each in states[:1])
    for each in _DIALECTS:
        if all(key in document for key in each.keys) and (described or "states" not in each.keys):
            return import_module(f"catalog.formats.{each.module}")
    return None


def from_document(document: object, options: ReadOptions, line: int | None = None) -> Draft:
    """The machine in a parsed JSON or YAML document, or in a dict or list like one."""
    if isinstance(document, dict) and document.keys() <= _NATIVE_KEYS:
        return _from_native(document, options, line)
    if isinstance(document, list):
        return _from_list(document, options)._replace(line=line)
    if not isinstance(document, dict):
        raise InputError(_NO_EDGES)
    module = _dialect(document)
    if module:
        found: Draft = module.from_document(document, options)
        return found._replace(line=line)
    if "edges" not in document and isinstance(document.get("epsilon_machine"), dict):
        return _from_native(document["epsilon_machine"], options, line)
    if "edges" not in document:
        edges = edges_in(document.get("transitions"))
        if edges is None:
            return _from_arrays(document, options)._replace(line=line)
        document = {key: each for key, each in document.items() if key != "transitions"}
        document["edges"] = edges
    return _with_other_keys(document, options, line)


def _from_native(document: Mapping[str, Any], options: ReadOptions, line: int | None) -> Draft:
    edges, start = document.get("edges"), document.get("start")
    name, generalized = document.get("name"), document.get("generalized", False)
    if edges is None:
        raise InputError(_NO_EDGES)
    if name is not None and not isinstance(name, str):
        raise InputError('"name" must be text')
    if not isinstance(generalized, bool):
        raise InputError('"generalized" must be true or false')
    if start is not None:
        start = start_in(start)
    if isinstance(edges, tuple | Iterator):
        edges = list(edges)
    plain = in_columns(edges) if isinstance(edges, list) else None
    if plain or _is_text(edges):
        return Draft(plain or list(map(tuple, edges)), start, generalized, name, None, line)
    draft = _from_edges(edges, options)
    return draft._replace(
        start=start or draft.start,
        generalized=generalized or draft.generalized,
        name=name,
        line=line,
    )


def _with_other_keys(
    document: Mapping[str, object], options: ReadOptions, line: int | None
) -> Draft:
    """A native machine with further keys, of which none may be one that it needs."""
    draft = _from_native(document, options, line)
    if "made" in document:
        draft = draft._replace(recipe=json.dumps(document["made"], default=str))
    others = [key for key in document if key not in _NATIVE_KEYS and key not in _REPORT_KEYS]
    for key in list(others):
        value = document[key]
        is_start = role_of(str(key), 1) == "start" and isinstance(value, str | dict)
        if is_start and "start" not in document:
            draft = with_start(draft, start_in(value), options)
            others.remove(key)
            continue
        _refuse_misspelt(key, document)
        if not has_probabilities(draft) and _NUMBERS_KEY.fullmatch(str(key)):
            raise InputError(f"the key {quoted(key)} is not read; put each number in its edge")
    return with_scalars(draft, {key: document[key] for key in others}, "key")


@lru_cache(maxsize=1 << 10)
def _spelt_alike(word: str, keys: frozenset[str]) -> list[str]:
    """Every line of a file may have the same other keys."""
    return get_close_matches(word, sorted(keys), 1, _SIMILARITY)


def _refuse_misspelt(key: object, document: Mapping[str, object]) -> None:
    word = str(key)[:100].lower()
    meant = _spelt_alike(word, frozenset(_NATIVE_KEYS - {"name"} - document.keys()))
    if meant and not _OTHER_WORDS.match(word):
        raise InputError(f'the key {quoted(key)} may mean "{meant[0]}"; spell it so, or remove it')


def _from_arrays(document: Mapping[str, object], options: ReadOptions) -> Draft:
    """A document without edges may hold matrices, or be one."""
    for key in document:
        if get_close_matches(str(key)[:100].lower(), ["edges"], 1, _SIMILARITY):
            raise InputError(f'there are no "edges"; is {quoted(key)} meant for them?')
    table = table_in(document)
    if table:
        return from_cells(table, options)._replace(edge_lines=None)
    if is_matrix_of_dicts(document):
        document = {"T": document}
    if not any(map(_is_nested, document.values())):
        raise InputError(_NO_EDGES)
    from catalog.formats.arrays.named import from_document as from_named

    return from_named(document, options)


def _is_nested(value: object) -> bool:
    if isinstance(value, dict):
        return any(isinstance(each, dict) for each in value.values())
    if isinstance(value, list | tuple):
        return bool(value) and (isinstance(value[0], list | tuple) or _has_shape(value[0]))
    return _has_shape(value) or hasattr(value, "__array__")


def _has_shape(value: object) -> bool:
    return bool(getattr(value, "shape", ()))


def _is_matrix(item: object) -> bool:
    nested = isinstance(item, list) and all(isinstance(row, list) for row in item)
    return (nested and bool(item)) or getattr(item, "ndim", 0) == 2


def _from_list(items: list[object], options: ReadOptions) -> Draft:
    """A list of edges, of a matrix's rows, or of a tensor's matrices."""
    if items and all(map(_is_matrix, items)):
        return _from_arrays({"T": items}, options)

    def listed() -> Draft:
        return _from_native({"edges": items}, options, None)

    table = table_in(items)
    if table is None:
        return listed()
    is_edges = all(len(cells) in (3, 4) for _, cells in table) and not isinstance(items[0], dict)
    return from_cells(table, options, listed if is_edges else None)._replace(edge_lines=None)


def _is_text(edges: Any) -> bool:
    """Whether these are edges just as a draft holds them."""
    try:
        plain = type(edges) is list and {*map(type, edges)} == {list} and {*map(len, edges)} == {4}
        return plain and bool("".join(chain.from_iterable(edges)))
    except TypeError:
        return False


def _from_edges(edges: Any, options: ReadOptions) -> Draft:
    if isinstance(edges, str) and len(edges.split()) > 1:
        return from_text(edges, options)._replace(edge_lines=None)
    if isinstance(edges, dict | str) or not hasattr(edges, "__iter__"):
        raise InputError(f'"edges" must be a list, as in {_EXAMPLE}')
    edges = list(edges)
    if edges and all(isinstance(edge, dict) for edge in edges):
        return from_records(edges, {}, {}, options)
    for edge in edges:
        if not (isinstance(edge, list | tuple) or hasattr(edge, "shape")) or any(
            part is None or isinstance(part, list | dict) for part in edge[:3]
        ):
            raise InputError(
                f"the edge {quoted(edge)} is not [source, target, symbol, probability]"
            )
    return draft_of(edges)


def start_in(start: object) -> Mapping[str, str] | None:
    """The weights that the key "start" gives."""
    if isinstance(start, str | int):
        return {str(start): "1"}
    if not isinstance(start, dict):
        raise InputError('"start" must be a state, or weights such as {"A": "1/4", "B": "3/4"}')
    return draft_of((), start).start


def to_document(draft: Draft, name: str | None) -> dict[str, Any]:
    document: dict[str, Any] = {"name": name} if name else {}
    document["edges"] = [list(edge[: 3 if edge[3] is None else 4]) for edge in draft.edges]
    if draft.start:
        document["start"] = dict(draft.start)
    if draft.generalized:
        document["generalized"] = True
    if draft.recipe:
        document["made"] = json.loads(draft.recipe)
    if draft.fields:
        document[GROUP] = {key: plain(value) for key, value in draft.fields.items()}
    return document


def write(draft: Draft, name: str | None) -> Written:
    """With one edge a line, so that the file is easy to read, edit and diff."""
    encode = json.JSONEncoder(ensure_ascii=False).encode
    parts = []
    for key, value in to_document(draft, name).items():
        if key == "edges":
            parts.append('"edges": [\n    ' + ",\n    ".join(map(encode, value)) + "\n  ]")
        else:
            parts.append(f'"{key}": {encode(value)}')
    return Written(("{\n  " + ",\n  ".join(parts) + "\n}\n").encode())
