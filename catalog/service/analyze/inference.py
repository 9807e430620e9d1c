"""`identify` and `reconstruct`: from observed data to a machine."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from catalog.errors import InputError, quoted
from catalog.fields import Fields, field_name, read_column
from catalog.formats.options import DataOptions, Layout
from catalog.service import known_families
from catalog.service.analyze.identification import Candidate, Identification
from catalog.service.analyze.reconstruction import Reconstruction
from catalog.service.analyze.subject_fits import FEWEST_SYMBOLS, SubjectFit, SubjectFits
from catalog.service.ingest.importing import import_
from catalog.service.inputs import Inferred, Input, source_of
from catalog.service.notes import note
from catalog.service.observations import Data, DataItem, DataSet, data_items, read_data
from catalog.service.session import Session
from catalog.service.subject import located, stored_process
from catalog.service.workers import run_shards
from catalog.store import censuses, reading
from catalog.store.database import Connection
from catalog.store.records import MachineRows, Source
from catalog.theory.algebra.budgets import Limit
from catalog.theory.validation import Draft

if TYPE_CHECKING:
    from catalog.theory.inference.candidates import Shape
    from catalog.theory.inference.contest import Named
    from catalog.theory.inference.data import Sequences
    from catalog.theory.inference.ranking import Ranking

NAMED_WITH_A_SHAPE = Limit(
    8, "entries", "The entries that `identify` names for one shape", "The rest are left out"
)
HIDDEN_MODELS = Limit(
    50, "entries", "The named HMMs that `identify` tries", "The rest do not compete"
)
LAB_FAMILIES = Limit(
    50, "families", "The lab's families that `identify` tries", "The rest do not compete"
)

_TRIAL_RUN = 500
_COMPILING = "Compiling, which only the first run needs"
_LONG = 200_000
"""Data of this many symbols take long enough to report progress."""
_WORD_LIST = re.compile(rb'(\xef\xbb\xbf)?\s*\[\s*\{\s*"(word|probability)"')


class Identifying(Layout, total=False):
    """The keywords of `identify`, but for `by`, which decides the kind of its result."""

    limit: int
    states: int | None
    penalty: float
    hold_out: float | None
    import_as: str | None
    jobs: int | None
    scheduler: str | None


class _Entry(NamedTuple):
    """A named entry as it is stored. Few are ever asked for, so its process is built only then."""

    names: list[str]
    row: reading.ProcessRow
    working: MachineRows

    def named(self) -> "Named":
        from catalog.formats.examples import examples
        from catalog.theory.inference.contest import Named

        process, seeds = stored_process(self.row, self.working), examples()
        families = (seeds[name].family for name in self.names if name in seeds)
        family = next((f for f in families if f and f.alphabet == process.alphabet), None)
        return Named(self.names, process, family)


class _Entrants(NamedTuple):
    """What the catalog enters in the contest for data of some number of symbols."""

    shapes: list["Shape"]
    hidden: list["Named"]
    families_by_shape: dict[str, list["Named"]]
    entries_with_shape: Callable[[str], list[_Entry]]

    def named_with_shape(self, key: str) -> list["Named"]:
        entries = self.entries_with_shape(key)
        return self.families_by_shape.get(key, []) + [entry.named() for entry in entries]

    def detached(self, session: Session) -> "_Entrants":
        """The same with every entry read, for a worker that has no catalog."""
        entries = _entries_by_shape(session, {shape.key for shape in self.shapes})
        return self._replace(entries_with_shape=entries.__getitem__)


class _Parts(NamedTuple):
    """The data that models are fitted to, and those that they are to predict."""

    fitted: "Sequences"
    held_out: "Sequences | None" = None


class _NamedFit(Inferred):
    """A subject's fit, which brings its own name and fields to an import."""

    def __init__(self, fit: Candidate, name: str, fields: Fields) -> None:
        self.candidate, self.name, self.labels = fit, name, fields

    def as_input(self) -> Input:
        given = self.candidate.as_input()
        assert isinstance(given.draft, Draft)
        fields = {**(given.draft.fields or {}), **self.labels}
        return given._replace(draft=given.draft._replace(fields=fields), chosen=self.name)


def identify(
    session: Session,
    data: Sequence[Data],
    layout: DataOptions,
    *,
    limit: int,
    states: int | None,
    penalty: float,
    hold_out: float | None = None,
    import_as: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Identification | SubjectFits:
    """Rank models of the data by their posterior probability; with `layout.by`, of each subject's.

    `hold_out` is the last share of the data, which the models predict and are not fitted to.
    `import_as` stores the best fit under that name, to which each subject's adds its labels.
    """
    if import_as is not None:
        session.require_writable()
    items = data_items(data)
    sets = read_data(items, layout)
    rank = partial(_rank, states=states, penalty=penalty, limit=limit)
    if layout.by:
        fits = _fit_each(session, sets, rank, hold_out, jobs, scheduler)
        if import_as is not None:
            _import_each(session, fits, import_as, jobs)
        return fits

    (whole,) = sets
    if len(items) > 1:
        note("the data", [f"pooled {len(items):,} files; --by file fits and compares them"])
    if len(whole.sequences) > _LONG:
        session.progress("Weighing the candidates", 0, None)
    parts = _parts(whole.sequences, hold_out)
    with _telling_of_compilation(session):
        entrants = _entrants(session, len(parts.fitted.alphabet))
        found = _identification(whole, parts, rank((parts.fitted, entrants)))
    if import_as is not None:
        (found.imported,) = import_(session, found[0], name=import_as)
    return found


def _telling_of_compilation(session: Session) -> AbstractContextManager[None]:
    from catalog.theory.algebra.compiling import telling_of_compilation

    return telling_of_compilation(partial(session.progress, _COMPILING, 0, None))


def _parts(data: "Sequences", hold_out: float | None) -> _Parts:
    from catalog.theory.inference.prediction import split

    return _Parts(data) if hold_out is None else _Parts(*split(data, hold_out))


def _import_each(session: Session, fits: SubjectFits, name: str, jobs: int | None) -> None:
    """One import for all the fits, so that all are stored or none."""
    fitted = [fit for fit in fits if fit.best]
    names = ["-".join([name, *map(field_name, fit.labels.values())]) for fit in fitted]
    if len(set(names)) < len(names):
        twice = next(each for each in names if names.count(each) > 1)
        raise InputError(f"two fits would both be named {quoted(twice)}; rename a value of --by")
    refs = [_NamedFit(fit.models[0], each, fit.fields) for fit, each in zip(fitted, names)]
    for fit, imported in zip(fitted, import_(session, *refs, jobs=jobs), strict=True):
        fit.models.imported = imported


def _entrants(session: Session, symbols: int) -> _Entrants:
    from catalog.theory.epsilon.shapes import shape_key
    from catalog.theory.inference import candidates

    with session.database.read() as connection:
        shapes = [
            candidates.shape_of(key, edges)
            for key, edges in censuses.shapes(connection, symbols, candidates.SHAPE_STATES.size)
        ]
        hidden = censuses.named_not_finite(connection, symbols, HIDDEN_MODELS.size)
        hidden_models = [entry.named() for entry in _entries(connection, hidden).values()]
        families = _lab_families(connection, symbols)
    # A family is known by its shape, unless its default member hides that or has none.
    by_shape: dict[str, list[Named]] = {}
    for named in families:
        machine, key = named.process.machine, shape_key(named.process)
        if key and named.family and not machine.start and len(machine) == len(named.family.graph):
            edges = [
                (i, j, machine.alphabet[x]) for i, row in enumerate(machine.rows) for x, j, _ in row
            ]
            shapes.append(candidates.shape_of(key, edges))
            by_shape.setdefault(key, []).append(named)
        else:
            hidden_models.append(named)

    return _Entrants(
        shapes, hidden_models, by_shape, lambda key: _entries_by_shape(session, [key])[key]
    )


def _entries_by_shape(session: Session, shapes: Collection[str]) -> dict[str, list[_Entry]]:
    with session.database.read() as connection:
        keys = censuses.named_with_shapes(connection, shapes, NAMED_WITH_A_SHAPE.size)
        entries = _entries(connection, [key for each in keys.values() for key in each])
    return {shape: [entries[key] for key in keys.get(shape, ())] for shape in shapes}


def _entries(connection: Connection, keys: list[int]) -> dict[int, _Entry]:
    names, rows = reading.names(connection, keys), reading.processes(connection, keys)
    machines = reading.machines_of(connection, keys)
    return {key: _Entry(names[key], rows[key], machines[key]) for key in keys}


def _lab_families(connection: Connection, symbols: int) -> list["Named"]:
    """The default member of each of the lab's own families on so many symbols."""
    from catalog.theory.inference.contest import Named

    found: list[Named] = []
    for entry in known_families.lab_entries(connection):
        family = known_families.stored_example(entry).family
        if entry.curated.retired or not family or len(family.alphabet) != symbols:
            continue
        member = family.member(family.defaults, family.alphabet)
        if member and len(member.alphabet) == symbols and len(found) < LAB_FAMILIES.size:
            found.append(Named(entry.names or [entry.label], member, family))
    return found


def _rank(
    task: tuple["Sequences", _Entrants], states: int | None, penalty: float, limit: int
) -> "Ranking":
    from catalog.theory.inference.ranking import rank

    data, entrants = task
    known = entrants.shapes, entrants.hidden, cache(entrants.named_with_shape)
    return rank(data, *known, census_states=states, penalty=penalty, limit=limit)


def _identification(data: DataSet, parts: _Parts, ranking: "Ranking") -> Identification:
    from catalog.theory.inference.prediction import held_out_loss

    sizes, found = (len(parts.fitted), len(parts.fitted.lengths)), Identification()
    for model in ranking.models:
        machine, new = model.estimates.machine, parts.held_out
        loss = None if new is None else held_out_loss(machine, len(parts.fitted), new)
        found.append(Candidate(machine, data.source, model, *sizes, loss))
    found.length, found.trials = sizes
    found.alphabet, found.possible = parts.fitted.alphabet, ranking.possible
    found.census_states = ranking.census_states
    return found


def _fit_each(
    session: Session,
    sets: Sequence[DataSet],
    rank: Callable[[tuple["Sequences", _Entrants]], "Ranking"],
    hold_out: float | None,
    jobs: int | None,
    scheduler: str | None,
) -> SubjectFits:
    from catalog.theory.inference.data import pooled
    from catalog.theory.inference.sameness import log_bayes_factor

    entrants = cache(lambda symbols: _entrants(session, symbols).detached(session))
    whole = [each.sequences for each in sets if len(each.sequences) >= FEWEST_SYMBOLS]
    parts = {data: _parts(data, hold_out) for data in whole}
    enough = [each.fitted for each in parts.values()]
    if not enough:
        raise InputError(
            f"no value of --by has {FEWEST_SYMBOLS} symbols; "
            "part the data less finely, or leave out --by to fit them together"
        )
    # The pooled data take longest, so they go first.
    wanted = [pooled(enough), *enough] if len(enough) > 1 else enough
    tasks = [(data, entrants(len(data.alphabet))) for data in wanted]
    if not scheduler:
        # A short trial run compiles the loops here, where it can be told, and not in each worker.
        with _telling_of_compilation(session):
            rank((wanted[0].opening(_TRIAL_RUN), tasks[0][1]))
    rankings = {}
    session.progress("Identifying", 0, len(tasks))
    for done, ranking in enumerate(run_shards(rank, tasks, jobs, scheduler)):
        rankings[wanted[done]] = ranking
        session.progress("Identifying", done + 1, len(tasks))

    values = {name: read_column({each.labels[name] for each in sets}) for name in sets[0].labels}
    fits = SubjectFits()
    if len(enough) > 1:
        own = [rankings[data] for data in enough]
        fits.log_bayes_factor = log_bayes_factor(enough, own, rankings[wanted[0]])
    for each in sets:
        data, models = each.sequences, Identification()
        if data in parts:
            models = _identification(each, parts[data], rankings[parts[data].fitted])
        typed = {name: values[name][label] for name, label in each.labels.items()}
        fields = {field_name(name): value for name, value in typed.items() if value is not None}
        fits.append(SubjectFit(each.labels, fields, len(data), len(data.lengths), models))
    return fits


def reconstruct(
    data: Sequence[Data], layout: DataOptions, rank: int | None, history: int | None
) -> Reconstruction:
    """The generalized HMM of a sample, with the rank that its sampling error supports.

    The data may instead map the words of one length to their probabilities, as `words` returns
    them. Exact ones give the process exactly.
    """
    from catalog.theory.inference.realization import realize
    from catalog.theory.inference.reconstruction import reconstruct

    is_words = isinstance(data[0], Mapping)
    items = [DataItem("the words", data[0])] if is_words else data_items(data)
    given = items[0].content if isinstance(items[0].content, Source) else None
    with located(items[0].place):
        words = _word_probabilities(given, items[0].content) if len(items) == 1 else None
        if words is not None:
            details = realize(words, rank)
            return Reconstruction(details.machine, lambda: given or _listed(words), details)
    (whole,) = read_data(items, layout)
    details = reconstruct(whole.sequences, rank, history)
    return Reconstruction(details.machine, whole.source, details, rank_was_given=rank is not None)


def _word_probabilities(
    source: Source | None, data: object
) -> dict[tuple[str, ...], object] | None:
    if isinstance(data, Mapping):
        return {_word(word): p for word, p in data.items()}
    if not (source and _WORD_LIST.match(source.content)):
        return None
    try:
        listed = json.loads(source.content, parse_float=str)
        return {_word(each["word"]): each["probability"] for each in listed}
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(
            f"it is not a list of words as `catalog words --json` writes one ({quoted(error)})"
        ) from None


def _listed(words: Mapping[tuple[str, ...], object]) -> Source:
    listed = [{"word": word, "probability": str(p)} for word, p in words.items()]
    return source_of("words.json", json.dumps(listed).encode())


def _word(word: Iterable[object]) -> tuple[str, ...]:
    if isinstance(word, str) and re.search("[ ,]", word):
        return tuple(word.replace(",", " ").split())
    return tuple(map(str, word))
