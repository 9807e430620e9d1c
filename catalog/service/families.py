"""The one resolver of a family's name, id or file.

Mathematics is loaded only once a family is needed, so that `show` and `list` start quickly.
"""

import os
import re
from collections.abc import Iterable
from difflib import get_close_matches
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import normalize

from catalog.errors import InputError, NotFoundError, quoted
from catalog.formats.options import DEFAULTS, ReadOptions, Unreadable
from catalog.service import inputs
from catalog.service.inputs import Input
from catalog.service.known_families import family_names, seed_entry, seed_families, stored_example
from catalog.service.session import Session
from catalog.store import families as stored_families
from catalog.store.families import StoredFamily
from catalog.store.reading import owners
from catalog.store.records import Source, SourceKey

if TYPE_CHECKING:
    from catalog.formats.definitions import Example


PREFIX = "family:"
"""Before a name, it says that the family is meant, and not the process of that name."""

_ID_PREFIX = re.compile(r"[0-9a-f]{8,32}")


class Chosen(NamedTuple):
    """A family, and what the REF that named it says besides."""

    example: "Example"
    fixed: dict[str, Fraction]
    """The values that the REF gave, as in `abc:q=1/2`."""
    source: Source | SourceKey | None = None
    """The file that it was just read from."""
    noise: float = 0.0
    """The resolution of the `fixed` values, if some were floats that had to be rounded."""


def resolve_family(session: Session, ref: object, options: ReadOptions = DEFAULTS) -> Chosen:
    """The family that a name, an id, a file or edges with parameters stand for."""
    chosen = find_family(session, ref, options)
    if chosen is None or not chosen.example.parameters:
        raise no_family(session, ref)
    return chosen


def no_family(session: Session, ref: object) -> NotFoundError:
    text = str(ref).removeprefix(PREFIX)
    close = get_close_matches(text[:200].partition(":")[0], family_names(session))
    hint = f"did you mean {' or '.join(close)}?" if close else "`catalog families` lists them"
    return NotFoundError(f"{quoted(text)} is no family with parameters; {hint}")


def find_family(session: Session, ref: object, options: ReadOptions = DEFAULTS) -> Chosen | None:
    """Like `resolve_family`, but None for a REF that is no family. A TOML file always is one."""
    ref = as_text(ref)
    if isinstance(ref, list | tuple) and ref and all(map(inputs.is_reference, ref)):
        return find_family(session, ref[0], options) if len(ref) == 1 else None
    if isinstance(ref, Source):
        return _only_family(inputs.from_source(ref, ref.name, options))
    if isinstance(ref, os.PathLike):
        return _in_file(session, ref, options)
    if not isinstance(ref, str):
        return _only_family([inputs.from_object(ref, options)]) if _holds_edges(ref) else None
    if ref == "-" or os.path.isfile(ref):  # noqa: PTH113 - Path raises on very long text
        return _in_file(session, ref, options)
    if inputs.looks_like_edges(ref):
        return _only_family([inputs.from_object(ref, options)])
    return _by_name(session, ref, options, seeds=True)


def as_text(ref: object) -> object:
    """A result that is about a family stands for that family. Any other REF stays as it is."""
    id = getattr(ref, "family_id", None)
    return f"{PREFIX}{id}" if isinstance(id, str) else ref


def lab_member(session: Session, ref: str, options: ReadOptions | None) -> Input | None:
    """The process that `NAME:p=1/3` or `FILE.toml:p=1/3` picks, unless a seed has that name.

    To `import`, `family:NAME` is the family itself. Without `options`, no file is read.
    """
    chosen = _by_name(session, ref, options, seeds=ref.startswith(PREFIX))
    if chosen is None:
        return None
    example, fixed, source, noise = chosen
    settings = "".join(ref.rpartition(":")[2].split())
    name = f"{example.name}:{settings}" if fixed else example.name
    whole = example if ref.startswith(PREFIX) and not fixed else None
    draft = example.draft(fixed)._replace(name=None, noise=noise)
    return Input(draft, name, ref, source, example=whole)


def _by_name(session: Session, ref: str, options: ReadOptions | None, seeds: bool) -> Chosen | None:
    from catalog.formats.definitions import noise_of_settings, read_settings
    from catalog.formats.examples import find_example

    name, colon, settings = ref.rpartition(":")
    if not (colon and "=" in settings):
        name, settings = ref, ""
    name = name.removeprefix(PREFIX).strip()
    stored = _look_up(session, name)
    seed = None if stored else find_example(name) or _seed_by_id(name, seeds)
    if stored:
        chosen: Chosen | None = Chosen(stored_example(stored), {})
    elif seed:
        chosen = Chosen(seed, {}) if seeds and seed.parameters else None
    elif options is not None and settings and os.path.isfile(name):  # noqa: PTH113
        chosen = _in_file(session, name, options)
        if chosen is None:
            raise InputError(f"{quoted(name)} has no parameters to set; name the file alone")
    else:
        return None
    if chosen and settings:
        fixed = read_settings(chosen.example, ref, settings)
        return chosen._replace(fixed=fixed, noise=noise_of_settings(settings))
    return chosen


def _seed_by_id(prefix: str, wanted: bool) -> "Example | None":
    by_id = seed_families() if wanted and _ID_PREFIX.fullmatch(prefix) else {}
    return next((seed for id, seed in by_id.items() if id.startswith(prefix)), None)


def _holds_edges(ref: object) -> bool:
    return isinstance(ref, list | tuple | dict) or hasattr(ref, "columns") or hasattr(ref, "adj")


def _in_file(session: Session, path: str | os.PathLike[str], options: ReadOptions) -> Chosen | None:
    return _only_family(inputs.from_path(session, path, options))


def _only_family(found: Iterable[Input]) -> Chosen | None:
    first, *others = islice(found, 2)
    if first.example is None:
        if isinstance(first.draft, Unreadable):
            raise InputError(f"{first.place}: {first.draft.message}")
        return None
    if others:
        raise InputError(f"{first.place} is one of several; import them, and name one")
    return Chosen(first.example, {}, first.source)


def _look_up(session: Session, name: str) -> StoredFamily | None:
    """The stored family with this name, or whose id starts so."""
    if not (name.isprintable() and session.exists):
        return None
    with session.database.read() as connection:
        if not stored_families.exist(connection):
            return None
        for form in dict.fromkeys([name, normalize("NFC", name), normalize("NFD", name)]):
            found = stored_families.named(connection, form)
            if found:
                return found
        if not _ID_PREFIX.fullmatch(name):
            return None
        matches = stored_families.with_prefix(connection, name)
    if len(matches) > 1:
        raise InputError(f"several families' ids start with {quoted(name)}; give more of it")
    return next(iter(matches), None)


def entry_of(session: Session, ref: object) -> StoredFamily:
    """A family's entry, for use cases that need one."""
    example = resolve_family(session, ref).example
    with session.database.read() as connection:
        found = stored_families.with_id(connection, example.id)
    seed = seed_families().get(example.id)
    if found:
        return found
    if seed:
        return seed_entry(seed)
    is_file = os.path.exists(str(ref))  # noqa: PTH110
    how = "import it first" if is_file else f"`catalog import {PREFIX}{example.name}` stores it"
    raise NotFoundError(f"the family {quoted(example.name)} is not in the catalog; {how}")


def entry_meant(session: Session, ref: object) -> StoredFamily | None:
    """The family's entry, where a REF that could name any entry names a family's.

    A name means the process, if a process has it.
    """
    ref = as_text(ref)
    if not isinstance(ref, str | os.PathLike):
        return None
    text = os.fspath(ref)
    if os.path.exists(text):  # noqa: PTH110
        chosen = find_family(session, ref) if inputs.is_toml(text) else None
        return entry_of(session, ref) if chosen and chosen.example.parameters else None
    if not text.isprintable():
        return None
    with session.database.read() as connection:
        if owners(connection, [text]):
            return None
    return entry_of(session, text) if text.startswith(PREFIX) else _look_up(session, text)
