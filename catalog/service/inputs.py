"""From what a user points at (a file, a folder, standard input, an object) to drafts."""

import json
import os
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from catalog.errors import CatalogError, InputError, LimitError, quoted
from catalog.fields import as_fields
from catalog.formats.options import ReadOptions, Unreadable
from catalog.formats.table import ARROWS, is_machine_file, without_compression
from catalog.service.folders import members
from catalog.service.notes import note, warn
from catalog.service.session import Session
from catalog.store.records import FIT, Annotations, Source, SourceKey, Stamp
from catalog.theory.algebra.budgets import Limit
from catalog.theory.machine import Machine
from catalog.theory.unrounded import FloatEdges
from catalog.theory.validation import Draft, draft_of, validate
from catalog.theory.written import probabilities_on
from catalog.views.encoding import encode

if TYPE_CHECKING:
    from catalog.formats.definitions import Example

FILE_BYTES = Limit(900_000_000, "bytes", "A file that is read")

_PACKED_HEAD = 1 << 20
"""Enough of a file to unpack its beginning, since bzip2 works in blocks of 900 kB."""
_LETTER = re.compile(r"[^\0-@\[-^`{-\xa9](?<![\w.].)\w*+(?!\()")
"""The start of a word among numbers: A to Z in either case, `_`, or any character from `ª` on.

Looking for one costs a machine next to nothing. Listing them would take milliseconds to compile.
"""
_TOML_EDGES = re.compile(rb"""^edges *= *["']""", re.MULTILINE)


class Input(NamedTuple):
    """A machine as given, on its way in. The pipeline makes it a `Given`, which is stored."""

    draft: Draft | Unreadable
    name: str
    """What to call it if the draft has no name of its own."""
    place: str
    """Where it came from, for messages."""
    source: Source | SourceKey | None = None
    """Its file. On the way to a worker, or from a dump, just that file's key."""
    relative: str = ""
    """Its file's path below the folder that the user named, such as `june/fit.txt`. For a file
    that was named itself, just the file's name."""
    normalize: bool = False
    digest: str | None = None
    stamp: Stamp | None = None
    """With `digest`, for a machine that some catalog has stored before."""
    example: "Example | None" = None
    """The family that it defines, or what its TOML file says of it. `import` stores that."""
    chosen: str | None = None
    """For a family that was written as edges, the name that the user gave it there."""
    annotations: Annotations | None = None
    """What is to be said of its record."""


@dataclass(frozen=True, repr=False)
class Inferred:
    """A machine that came from data. It serves as a REF, and an import keeps those data."""

    machine: Machine
    source: Callable[[], Source]

    def fields(self) -> Mapping[str, object]:
        """What its record can be asked for, such as the size of the sample."""
        return {}

    def fit(self) -> Mapping[str, object]:
        """What else its record keeps. A `Value` under a property's name is shown in its place."""
        return {}

    def as_input(self) -> Input:
        source, fit = self.source(), self.fit()
        fields = {name: v for name, v in as_fields(self.fields()).items() if v is not None}
        said = Annotations(steps=[("", "", FIT, json.dumps(encode(fit)))]) if fit else None
        draft, name = (
            draft_of(self.machine)._replace(fields=fields),
            f"{Path(source.name).stem}-fit",
        )
        return Input(draft, name, f"the fit to {source.name}", source, annotations=said)


class Made(ABC):
    """A machine that was made from others. It serves as a REF, and an import keeps its recipe."""

    @abstractmethod
    def as_input(self) -> Input: ...


def source_of(name: str, content: bytes) -> Source:
    return Source(name, sha256(content).hexdigest(), content)


def read_bytes(path: str | os.PathLike[str], first: int | None = None) -> bytes:
    """A file's content, or just its `first` bytes. `-` is standard input."""
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as file:
            if first is not None:
                return file.read(first)
            size = 0 if path == "-" else os.fstat(file.fileno()).st_size
            FILE_BYTES.require(size, str(path), "split it")
            # A pipe has no size until it is read, and room is set aside for all that is asked for.
            content = file.read() if size else file.read(FILE_BYTES.size + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if not FILE_BYTES.allows(len(content)):
        raise LimitError(f"{path} is over {FILE_BYTES}; split it")
    return content


def from_path(
    session: Session, path: str | os.PathLike[str], options: ReadOptions
) -> Iterator[Input]:
    """The machines in a file, a folder or standard input."""
    if path == "-":
        piped = from_source(source_of("stdin", read_bytes(path)), "stdin", options)
        return map(_named_by_recipe, piped)
    session.progress("Reading", 0, None)
    if Path(path).is_dir():
        return _from_folder(session, Path(path), options)
    return _from_file(Path(path), options)


def _named_by_recipe(given: Input) -> Input:
    """A pipe has no name to give a machine, but what `transform` wrote suggests one."""
    if isinstance(given.draft, Draft) and given.draft.recipe:
        from catalog.formats.recipes import read_recipe

        with suppress(CatalogError):
            return given._replace(name=read_recipe(given.draft.recipe).name)
    return given


def _from_file(file: Path, options: ReadOptions) -> Iterator[Input]:
    return from_source(source_of(_text(file.name), read_bytes(file)), str(file), options)


def _from_folder(session: Session, folder: Path, options: ReadOptions) -> Iterator[Input]:
    """Every file is either read or named to the user.

    A file with a machine's suffix must hold one. Any other is read if its content is a machine.
    """
    catalog = session.store.path if session.exists else None
    found = False
    for file, obstacle in members(folder, catalog):
        try:
            if obstacle:
                raise InputError(obstacle)
            machines = None if is_machine_file(file.name) else _by_content(file, options)
        except CatalogError as error:
            warn(f"passed over {_text(str(file))}: {error}")
            continue
        found = True
        relative = _text("/".join(file.parts[len(folder.parts) :]))
        for each in machines or _from_file(file, options):
            yield each._replace(relative=relative)
    if not found:
        raise InputError(f"the folder {folder} holds no machine files")


def _by_content(file: Path, options: ReadOptions) -> list[Input]:
    """The machines in a file that may be anything. Raises InputError if the first is none."""
    from catalog.formats.dispatch import SNIFFED_BYTES, recognise
    from catalog.formats.shared.reading import unpacked

    if not is_toml(file.name):
        head = unpacked(read_bytes(file, _PACKED_HEAD), SNIFFED_BYTES)
        recognise(head, without_compression(file.name), options)
    machines = list(_from_file(file, options))
    if machines[0].example:
        return machines
    first = machines[0].draft
    if isinstance(first, Unreadable):
        raise InputError(first.message)
    validate(first, options.normalize)
    return machines


def _text(filename: str) -> str:
    return os.fsencode(filename).decode(errors="replace")


def from_source(source: Source, place: str, options: ReadOptions) -> Iterator[Input]:
    """The machines in a file. A fault comes as an `Unreadable`, so that all can be reported."""
    from catalog.formats.dispatch import read

    stem, found = Path(without_compression(source.name)).stem, False
    try:
        piped_toml = place == "stdin" and _TOML_EDGES.search(source.content)
        if is_toml(source.name) or options.format == "toml" or piped_toml:
            yield _from_toml(source, stem, place)
            return
        for draft in read(source.content, source.name, options):
            found = True
            if draft.line is None:
                yield _with_family(Input(draft, stem, place, source, source.name))
            else:
                name, line = f"{stem}:{draft.line}", f"{place}, line {draft.line}"
                yield _with_family(Input(draft, name, line, source, source.name))
        if not found:
            raise InputError("the file holds no machine")
    except CatalogError as error:
        yield Input(Unreadable(None, str(error)), stem, place, source, source.name)


def is_toml(filename: str) -> bool:
    return without_compression(filename).lower().endswith(".toml")


def _from_toml(source: Source, name: str, place: str) -> Input:
    """As a machine, a family's file is its default member."""
    from catalog.formats.family_files import read_toml

    example = read_toml(name, source.content)
    draft = example.draft()._replace(name=None)
    return Input(draft, name, place, source, source.name, example=example)


def _with_family(given: Input) -> Input:
    """The input as a family, if its edges have parameters. Those state no default member."""
    draft = given.draft
    if isinstance(draft, Unreadable) or isinstance(draft.edges, FloatEdges):
        return given
    if not _LETTER.search(" ".join(filter(None, probabilities_on(draft.edges)))):
        return given
    from catalog.formats.family_files import from_edges

    try:
        example = from_edges(draft.name or draft.label or given.name, draft)
    except CatalogError as error:
        return given._replace(draft=Unreadable(draft.line, str(error)))
    if example is None:
        return given
    unused_start = ["did not use the start, since a family has one recurrent class"]
    note(given.place, [*draft.corrections, *(unused_start if draft.start else [])])
    values = ",".join(f"{key}={value}" for key, value in example.complete().items())
    member = f"{given.place if given.source and draft.line is None else example.name}:{values}"
    message = (
        f"{quoted(next(iter(example.parameters)))} is not a number, so this is a family; "
        f"`catalog import` stores it, and {member} then picks a member"
    )
    return given._replace(draft=Unreadable(draft.line, message), example=example, chosen=draft.name)


def looks_like_edges(text: str) -> bool:
    """Several edges, or a single one, which must be a loop."""
    first_edge = text.replace(";", "\n").partition("\n")[0].split()
    if len(first_edge) > 4 and first_edge[1].endswith(ARROWS):
        del first_edge[1]
    several = ";" in text or "\n" in text
    has_formula = several and len(first_edge) > 4 and first_edge[4] in ("+", "-", "*", "/")
    return has_formula or (
        len(first_edge) in (3, 4) and (several or first_edge[0] == first_edge[1])
    )


def is_reference(item: object) -> bool:
    """Whether a list's item stands for a whole machine, and is no edge, row or matrix of one."""
    if isinstance(item, str | os.PathLike | Machine | Made | Inferred) or hasattr(item, "id"):
        return True
    from catalog.formats.python.objects import is_whole_machine

    return is_whole_machine(item)


def from_object(thing: object, options: ReadOptions) -> Input:
    from catalog.formats.dispatch import read_object

    try:
        return _with_family(Input(read_object(thing, options), "machine", "the machine"))
    except CatalogError as error:
        return Input(Unreadable(None, str(error)), "machine", "the machine")


def from_example(ref: str) -> Input | None:
    from catalog.formats.definitions import noise_of_settings
    from catalog.formats.examples import parse_example

    if not (found := parse_example(ref)):
        return _from_construction(ref)
    example, values = found
    name = "".join(ref.split()) if values else example.name
    noise = noise_of_settings(ref.partition(":")[2])
    return Input(example.draft(values)._replace(name=None, noise=noise), name, ref)


def _from_construction(ref: str) -> Input | None:
    from catalog.formats.constructions import constructed

    draft = constructed(ref)
    return Input(draft, re.sub(r"\s*([:=,])\s*", r"\1", ref.strip()), ref) if draft else None
