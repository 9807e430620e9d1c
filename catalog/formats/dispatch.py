"""The way in and out: finds a file's format in the table, and hands it to that format's module."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import chain, islice
from types import ModuleType

from catalog.errors import CatalogError, InputError
from catalog.formats.options import ReadOptions, Unreadable, Written
from catalog.formats.shared.covers import refuse_cover
from catalog.formats.shared.reading import PICKLE_REFUSAL, composed, noted, unpacked
from catalog.formats.shared.starts import as_generalized
from catalog.formats.shared.symbols import refuse_hidden_probabilities, with_plain_symbols
from catalog.formats.shared.writing import has_probabilities, settled
from catalog.formats.table import (
    FORMATS,
    LATEX_MATRIX,
    Format,
    format_named,
    format_names,
    format_of_suffix,
    without_compression,
)
from catalog.theory.algebra.collector import without_gc
from catalog.theory.machine import Machine
from catalog.theory.unrounded import FloatEdges
from catalog.theory.validation import Draft, draft_of

SNIFFED_BYTES = 1 << 16
"""How much of a file's beginning is enough to tell its format."""

_LINES = re.compile(rb"(?:\xef\xbb\xbf)?\s*+\{.*\}\s*+(?<=\n)\{")
_JSON_OBJECT = re.compile(rb'(?:\xef\xbb\xbf)?\s*+\{\s*+"\w++"\s*+:')
_WORTH_PAUSING = 100_000
"""The garbage collector rests while a file of more bytes is parsed."""
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_TIKZ = re.compile(rb"(?m)^[ \t]*\\begin\{tikzpicture\}")
_TIKZ_REFUSAL = "this is a TikZ picture, which is not read; export the machine as JSON or text"
_NOT_COMPOSED = (
    "some symbols have their accents as separate characters; an import joins those, and so gives "
    "another id, while `catalog dump` keeps this one"
)
_WITHOUT_FIELDS = "this format has no place for fields; json, jsonl, npz, dot and graphml keep them"
_OTHER_FILES = {
    rb"\xd0\xcf\x11\xe0": "an old Excel file, which is not read; save it as .xlsx or CSV",
    rb"PK\x03\x04(?s:.{26})mimetype": "an OpenDocument file, which is not read; save it as CSV",
    rb"\x89HDF": "an HDF5 file, which is not read; save its arrays with numpy.savez",
    rb"RD[XA][23]\n|X\n\0\0\0": "one of R's own files, which are not read; save it with write.csv",
}
_OTHER_FILE = re.compile(b"|".join(b"(%b)" % signature for signature in _OTHER_FILES))


@cache
def _module(format: Format) -> ModuleType:
    return import_module(f"catalog.formats.{format.module}")


def recognise(content: bytes, filename: str, options: ReadOptions) -> Format:
    """A file's format: the one stated, or else its suffix's, or else that of how it begins."""
    if _PICKLE.match(content) or filename.lower().endswith((".pkl", ".pickle", ".joblib")):
        raise InputError(PICKLE_REFUSAL)
    other = _OTHER_FILE.match(content)
    if other and other.lastindex:
        raise InputError(f"this is {list(_OTHER_FILES.values())[other.lastindex - 1]}")
    if not content or content.isspace():
        raise InputError("the file is empty")
    if options.format and not (stated := format_named(options.format)).keys:
        return stated
    if _TIKZ.search(content, 0, SNIFFED_BYTES) and not re.match(LATEX_MATRIX, content):
        raise InputError(_TIKZ_REFUSAL)
    found = format_of_suffix(filename) or _format_of_content(content)
    # A command's output is JSON, whatever the file that it is sent to is called.
    if found.name in ("txt", "csv") and _JSON_OBJECT.match(content):
        found = FORMATS["json"]
    if found.name == "json" and _LINES.match(content):
        return FORMATS["jsonl"]
    if found.name == "tikz" and re.match(LATEX_MATRIX, content):
        return FORMATS["txt"]
    return found if found.reads else format_named(found.name)


@cache
def _signatures() -> list[tuple[Format, re.Pattern[bytes]]]:
    return [(each, re.compile(each.signature)) for each in FORMATS.values() if each.signature]


def _format_of_content(content: bytes) -> Format:
    head = content[:SNIFFED_BYTES].removeprefix(b"\xef\xbb\xbf")
    is_text = b"\0" not in head
    for each, signature in _signatures():
        if (is_text or each.binary) and signature.match(head):
            return each
    raise InputError(
        f"the format is unknown; if it is one of {', '.join(format_names())}, "
        "say so with --input-format"
    )


def read(content: bytes, filename: str, options: ReadOptions) -> Iterator[Draft | Unreadable]:
    """The machines in a file, lazily. Raises InputError if the file as a whole is unreadable."""
    content = unpacked(content)
    found = recognise(content, without_compression(filename), options)
    drafts = _module(found).read(content, options)
    if len(content) > _WORTH_PAUSING:
        # Most readers parse the whole file for its first machine.
        with without_gc():
            drafts = chain(list(islice(drafts, 1)), drafts)
    for draft in drafts:
        try:
            yield _finished(draft, options) if isinstance(draft, Draft) else draft
        except CatalogError as error:
            yield Unreadable(draft.line, str(error))


def read_object(thing: object, options: ReadOptions) -> Draft:
    """A machine from Python: edges, a dict, an array, a graph or another library's model."""
    from catalog.formats.python.objects import from_object

    if isinstance(thing, Machine | Draft):
        # These are the catalog's own, so their symbols stay just as they are.
        draft = thing if isinstance(thing, Draft) else draft_of(thing)
        return as_generalized(draft, options) if options.generalized else draft
    return _finished(from_object(thing, options), options)


def _finished(draft: Draft, options: ReadOptions) -> Draft:
    """What every reader's draft goes through, whatever its format."""
    refuse_cover(draft)
    if draft.edges and not isinstance(draft.edges, FloatEdges) and draft.edges[0][3] is None:
        draft = _without_probabilities(draft, options)
    if options.generalized or draft.generalized:
        draft = as_generalized(draft, options)
    return with_plain_symbols(draft)


def _without_probabilities(draft: Draft, options: ReadOptions) -> Draft:
    """Equal probabilities must never stand in for ones that a reader took for symbols."""
    from catalog.formats.graphs.labels import from_labels, stated_parts

    stated = stated_parts(options)
    if not stated:
        refuse_hidden_probabilities(draft)
    if "probability" not in stated or has_probabilities(draft):
        return draft
    found = from_labels([edge[:3] for edge in draft.edges], {}, options)
    return noted(draft._replace(edges=found.edges, edge_lines=None), *found.corrections)


def write(draft: Draft, name: str | None, format: str) -> Written:
    """A file that holds this machine, and imports as the same process with no option."""
    chosen = format_named(format, writing=True)
    written: Written = _module(chosen).write(settled(draft)._replace(fields=draft.fields), name)
    if draft.fields and not chosen.holds_fields:
        written = written._replace(notes=(*written.notes, _WITHOUT_FIELDS))
    if any(composed(x) != x for x in {edge[2] for edge in draft.edges}):
        return written._replace(notes=(*written.notes, _NOT_COMPOSED))
    return written
