"""From what a user calls data (files, folders, a pipe, arrays, tables) to sets of trials."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from catalog.errors import InputError
from catalog.formats.options import BY_FILE, DataOptions
from catalog.formats.table import format_of_suffix
from catalog.service.folders import members
from catalog.service.inputs import read_bytes, source_of
from catalog.service.notes import note, warn
from catalog.service.subject import located
from catalog.store.records import Source

if TYPE_CHECKING:
    from catalog.formats.data.trials import Readings
    from catalog.theory.inference.data import Sequences

Data = str | os.PathLike[str] | Iterable[object]
"""A file, a folder, `-`, a file's bytes, the symbols as a string, a list or array of them or of
trials, a DataFrame, a list of files or of DataFrames, or a dict of any of these."""

_NOTED_FILES = 3
"""Files of one experiment are read alike, so the notes on the first few speak for all."""
_ONLY_MACHINES = ("dot", "graphml", "sofic")
_DESCRIPTION = re.compile(r"(?i)(?:read_?me|licen[cs]e)(?:\.\w+)?")
_FILE_NAME = re.compile(r"[^\n]*(/[A-Za-z_.]|\.[A-Za-z])[^\n]*")


class DataItem(NamedTuple):
    """One file or object."""

    place: str
    content: object
    """A `Source` for a file or text, and otherwise the object itself."""
    key: str | None = None
    """Its key, if it came in a dict."""


class DataSet(NamedTuple):
    """The trials of one subject, or of all."""

    labels: dict[str, str]
    """Its value for each name in `--by`."""
    sequences: "Sequences"
    file: Source | None
    """The file that holds these data and no others, if there is one."""

    def source(self) -> Source:
        """What an import keeps of the data."""
        from catalog.formats.sequences import sequences_text

        return self.file or source_of("data", sequences_text(self.sequences).encode())


def data_items(data: Iterable[Data]) -> list[DataItem]:
    """Each file and object that the data consist of."""
    items = [item for each in data for item in _items(each)]
    if not items:
        raise InputError("there are no data")
    if len(items) == 1:
        return items
    paths = [os.path.realpath(item.place) for item in items if _is_path(item.place)]
    if len(set(paths)) < len(paths):
        raise InputError("a file is given twice, which would count its data twice; give it once")
    return [
        item._replace(place=f"data {i}") if item.place == "the data" else item
        for i, item in enumerate(items, 1)
    ]


def _is_path(data: object) -> bool:
    # Path.exists raises on very long text.
    return isinstance(data, os.PathLike) or (isinstance(data, str) and os.path.exists(data))  # noqa: PTH110


def _is_file_name(data: object) -> bool:
    return isinstance(data, str) and len(data) < 1_000 and bool(_FILE_NAME.fullmatch(data))


def _items(data: Data) -> Iterator[DataItem]:
    if isinstance(data, Iterator):
        data = list(data)
    if isinstance(data, list | tuple) and _lists_files(data):
        for each in data:
            yield from _items(each)
    elif isinstance(data, Mapping):
        for key, each in data.items():
            for item in _items(each):
                place = str(key) if item.place == "the data" else item.place
                yield DataItem(place, item.content, str(key))
    elif not isinstance(data, str | bytes | os.PathLike):
        yield DataItem("the data", data)
    elif isinstance(data, bytes):
        yield DataItem("the data", source_of("data", data))
    elif data == "-":
        yield DataItem("stdin", source_of("stdin", read_bytes(data)))
    elif _is_path(data) or _is_file_name(data):
        yield from map(_file, _files(Path(data)))
    else:
        yield DataItem("the data", source_of("data", str(data).encode(errors="replace")))


def _lists_files(items: Sequence[object]) -> bool:
    """A symbol such as `a` may happen to name a file, so text must also look like a file's name."""
    return bool(items) and all(
        isinstance(item, os.PathLike)
        or hasattr(item, "columns")
        or (_is_file_name(item) and _is_path(items[0]))
        for item in items
    )


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = []
    for file, obstacle in members(path):
        if obstacle or _DESCRIPTION.fullmatch(file.name):
            warn(f"passed over {_text(file)}: {obstacle or 'it describes the data'}")
        else:
            files.append(file)
    if not files:
        raise InputError(f"the folder {_text(path)} holds no files")
    return files


def _text(path: str | Path) -> str:
    return os.fsencode(path).decode(errors="replace")


def _file(path: Path) -> DataItem:
    return DataItem(_text(path), source_of(_text(path.name), read_bytes(path)))


def read_data(items: Sequence[DataItem], layout: DataOptions) -> list[DataSet]:
    """One data set, or with `layout.by` one for each of its values, in their natural order.

    No trial goes on from one file into the next. Only a set of `by` can be empty.
    """
    from catalog.formats.sequences import data_sets

    parts = [_readings(item, layout) for item in items]
    noted = [(item.place, part.notes) for item, part in zip(items, parts) if part.notes]
    for place, notes in noted[:_NOTED_FILES]:
        note(place, notes)
    everything = items[0].place if len(items) == 1 else "the data"
    if len(noted) > _NOTED_FILES:
        note(everything, [f"{len(noted) - _NOTED_FILES:,} more files have such notes"])
    with located(everything):
        sets, notes = data_sets(parts, layout)
    note(everything, notes)
    content = items[0].content
    file = content if isinstance(content, Source) and len(items) == len(sets) == 1 else None
    return [
        DataSet(dict(zip(layout.by, owner)), sets[owner], file)
        for owner in sorted(sets, key=_natural_order)
    ]


def _readings(item: DataItem, layout: DataOptions) -> "Readings":
    from catalog.formats.sequences import readings_of

    place, content, key = item
    # The keys of a dict are the values of the first name in `by`.
    outer = layout.by[0] if layout.by and key is not None else BY_FILE
    by_columns = layout._replace(by=tuple(name for name in layout.by if name != outer))
    with located(place):
        if isinstance(content, Source):
            format = format_of_suffix(content.name)
            if format and format.name in _ONLY_MACHINES:
                raise InputError(
                    "this is a machine file, not a sequence of symbols; `catalog find` looks it up"
                )
            found = readings_of(content.content, by_columns, content.name)
        else:
            found = readings_of(content, by_columns)
    if outer not in layout.by:
        return found
    at, label = layout.by.index(outer), place if key is None else key
    return replace(found, owners=[(*own[:at], label, *own[at:]) for own in found.trial_owners])


def _natural_order(labels: tuple[str, ...]) -> list[list[tuple[int, str]]]:
    """m2 comes before m10, and so does m007."""
    pieces = (re.split(r"0*([0-9]+)", label) for label in labels)
    return [[(len(piece) * (i % 2), piece) for i, piece in enumerate(each)] for each in pieces]
