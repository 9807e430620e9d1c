"""The table of formats. Adding one takes a module and a row; modules load when first needed.

A module has `read(content, options)`, which yields drafts, and `write(draft, name)`, which returns
a `Written`. One whose row has `keys` is a dialect of JSON, known by those keys, and has
`from_document(document, options)` in place of `read`.
"""

from pathlib import PurePath
from typing import NamedTuple

from catalog.errors import InputError, quoted


class Format(NamedTuple):
    name: str
    module: str
    """Its module below `catalog.formats`."""
    suffixes: tuple[str, ...] = ()
    signature: bytes | None = None
    """A pattern for how its content begins, where the file's name says nothing."""
    keys: tuple[str, ...] = ()
    """The keys by which a JSON object is known to be of this dialect."""
    reads: bool = True
    writes: bool = True
    many: bool = False
    """Whether files of it, joined end to end, are one file of many machines."""
    binary: bool = False
    holds_fields: bool = False


ARROWS = ("->", "-->", "→")
"""What may stand between an edge's states in plain text."""

_COMMENTS = rb"(?:\s|#.*|//.*|/\*(?s:.*?)\*/)*+"
_HEADER = (
    rb"(?:.*\n){0,30}?(?=.{0,200}(?m:$))"
    rb"(?i:(?=.*\b(?:source|from|src))(?=.*\b(?:target|to|dst))(?=.*(?:symb|prob|emis)))"
)
_WORD = rb'(?:"[^"\n]*+"|[^\s;,"])(?:"[^"\n]*+"|[^\s;"])*+(?<!,)'
LATEX_MATRIX = (
    rb"(?!(?s:.{0,200}?)(?:tikz|document))(?s:.{0,200}?)\\begin\{(?:\w*matrix|array|tabular)\}"
)
"""A matrix near the top, in a file that is neither a picture nor a whole paper."""
_EDGE = rb"%b(?:[ \t]++%b){2,5}[ \t]*+(?:[;#\r\n]|\Z)" % (_WORD, _WORD)
_EDGE_WITH_DICT = rb"\S++ \S++ \{'"
_TEXT = b"|".join([_HEADER, _COMMENTS + b"(?:%b|%b)" % (_EDGE, _EDGE_WITH_DICT), LATEX_MATRIX])
_CELLS = rb"(?:[^,;\t\n]*+[,;\t]){2}"
# A line near the top with two numbers side by side, as any matrix has.
_NUMBERS = rb"(?:[^\r\n]*+[\r\n]++){0,32}?[^\r\n]{0,200}?[\d.%][ \t,;|]++[-+]?\.?\d"
# NumPy prints nested lists too, but with no commas, or with numbers such as `1.`.
_NUMPY_PRINT = rb"\[[\s\[]*+(?:[-+\d.e]++ ++(?:[-\d.]|nan)|-?\d++\.\D|nan|-?inf)"
_JSON = rb'\s*(?:\{\s*["}]|(?!%b)\[\s*[\[{])' % _NUMPY_PRINT
_WORKBOOK = rb"PK\x03\x04(?s:.{26})(?:\[Content_Types\]|_rels/|docProps/|xl/)"

# The first row that matches decides, so the more particular come first.
FORMATS = {
    each.name: each
    for each in (
        Format(
            "jsonl", "documents.json_lines", (".jsonl", ".ndjson"), many=True, holds_fields=True
        ),
        Format("json", "documents.native_json", (".json",), _JSON, holds_fields=True),
        Format(
            "dot",
            "graphs.dot",
            (".dot", ".gv"),
            _COMMENTS + rb"(?i:(?:strict\s+)?(?:di)?graph)\b",
            holds_fields=True,
        ),
        Format(
            "graphml",
            "graphs.graphml",
            (".graphml",),
            rb"\s*<(?:\?xml|!|graphml)",
            holds_fields=True,
        ),
        Format("xlsx", "cells.workbook", (".xlsx", ".xlsm"), _WORKBOOK, writes=False, binary=True),
        Format("mat", "arrays.matlab", (".mat",), rb"MATLAB \d", writes=False, binary=True),
        Format(
            "npz", "arrays.numpy_files", (".npz",), rb"PK\x03\x04", binary=True, holds_fields=True
        ),
        Format("npy", "arrays.numpy_files", (".npy",), rb"\x93NUMPY", writes=False, binary=True),
        Format(
            "sofic",
            "documents.sofic_yaml",
            (".yaml", ".yml"),
            rb"(?ms).*^(?:schema:\s+sofic|edges:\s)",
        ),
        Format("node-link", "documents.node_link", keys=("nodes", "directed"), writes=False),
        Format(
            "a-machine",
            "documents.a_machine",
            keys=("transitions", "states", "alphabet"),
            writes=False,
        ),
        Format("emic", "documents.emic_json", keys=("states", "start_state"), writes=False),
        Format("tra", "cells.prism", (".tra",), writes=False),
        Format("txt", "cells.text", (".txt",), _TEXT),
        Format("csv", "cells.csv_file", (".csv", ".tsv"), _COMMENTS + _CELLS + b"|" + _NUMBERS),
        Format("tikz", "graphs.tikz", (".tex", ".tikz"), reads=False),
    )
}
_ALIASES = {
    "yaml": "sofic",
    "tex": "tikz",
    "tsv": "csv",
    "gv": "dot",
    "text": "txt",
    "excel": "xlsx",
    "matlab": "mat",
}
_BY_SUFFIX = {suffix: each for each in FORMATS.values() for suffix in each.suffixes}


def format_names(writing: bool = False) -> list[str]:
    return [name for name, each in FORMATS.items() if (each.writes if writing else each.reads)]


def format_named(name: str, writing: bool = False) -> Format:
    key = name.lower().lstrip(".")
    if (key := _ALIASES.get(key, key)) not in format_names(writing):
        raise InputError(
            f"{quoted(name)} is no format that can be {'written' if writing else 'read'}; "
            f"choose from {', '.join(format_names(writing))}"
        )
    return FORMATS[key]


def format_of_suffix(filename: str) -> Format | None:
    return _BY_SUFFIX.get(filename[filename.rfind(".") :].lower())


def without_compression(filename: str) -> str:
    """The name of the file that is packed in this one, if any."""
    stem, _, suffix = filename.rpartition(".")
    return stem if stem and suffix.lower() in ("gz", "bz2", "xz") else filename


def is_machine_file(filename: str) -> bool:
    """Whether a file's name says that it holds a machine."""
    found = format_of_suffix(without_compression(filename))
    aside = PurePath(filename).name.lower().startswith((".", "~$", "readme.", "license."))
    return bool(found and found.reads and not aside)
