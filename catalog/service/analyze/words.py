"""`probability` and `words`: how likely one word is, and all the words of a length."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING

from catalog.errors import InputError, quoted
from catalog.formats.options import DEFAULTS, NO_LAYOUT, DataOptions, ReadOptions
from catalog.service.arguments import at_least
from catalog.service.notes import note
from catalog.service.observations import Data, data_items, read_data
from catalog.service.refs import Ref, resolve
from catalog.service.results import Real, Symbols
from catalog.service.session import Session
from catalog.theory.words.conditional import continuations, likelihood
from catalog.theory.words.spelling import ONE_WORD, read_word, word_text
from catalog.views.blocks import (
    Block,
    Line,
    Table,
)
from catalog.views.frames import FrameRow
from catalog.views.phrases import WIDE, as_rounded, brief, count, decimal, first_few, power_of_two
from catalog.views.result import Result

if TYPE_CHECKING:
    from numpy import ndarray

_LONGEST_FRACTION = 48
_WORDS_IN_A_REPR = 8
_FEW = 1 << 16
"""A table with a place for each whole number below this is quickly made."""

TypedWord = str | Iterable[object]


@dataclass(frozen=True, repr=False)
class Probability(Result):
    probability: Fraction | None
    """None where the word or the machine is too large for rationals."""
    log_likelihood: float
    """log₂ of the probability."""
    length: int
    start_error: float
    """The L1 error of the stationary distribution, where that had to be iterated."""
    unknown_symbols: Symbols
    """Those in the word that the process never emits."""
    rounded: bool = False
    """Whether it rests on floats that were rounded."""

    def __float__(self) -> float:
        return float(2**self.log_likelihood if self.probability is None else self.probability)

    def __repr__(self) -> str:
        if self.probability is None or self.probability.denominator > 10**30:
            return f"<Probability 2^{self.log_likelihood:.6f}>"
        return f"<Probability {self.probability}>"

    def describe(self) -> Iterator[Block]:
        rows = [("probability", self._probability_text())]
        if self.probability != 0:
            # Adding 0 turns −0.0 into 0.0.
            logarithm = self.log_likelihood + 0
            rate = f", {logarithm / self.length:.6g} a symbol" if self.length > 1 else ""
            rows.append(("log-likelihood", f"{logarithm:,.6f} bits{rate}"))
        yield Table([(label, as_rounded(text, self.rounded)) for label, text in rows])

    def _probability_text(self) -> str:
        if self.probability is None:
            return f"≈{power_of_two(self.log_likelihood)}"
        text = brief(self.probability, _LONGEST_FRACTION)
        return f"{text} ({decimal(self.probability)})" if "/" in text else text

    def caveats(self) -> Iterator[str]:
        if self.unknown_symbols:
            symbols = first_few([quoted(symbol) for symbol in self.unknown_symbols], 5)
            yield f"The process never emits {symbols}."
        yield from _iterated(self.start_error)

    def document(self) -> dict[str, object]:
        return {
            "probability": self.probability,
            "log_likelihood": self.log_likelihood,
            "length": self.length,
            "status": "estimated" if self.start_error or self.rounded else "exact",
            **({"rounded": True} if self.rounded else {}),
        }


def _iterated(error: float | None) -> Iterator[str]:
    if error:
        yield f"Estimated: the stationary distribution was iterated to an error of {error:.1e}."


class Distribution(dict[Symbols, Real], Result):
    """Each word of one length that has a probability, in alphabetical order."""

    start_error: float | None = None
    """None if the probabilities are rationals; otherwise a bound on their total error."""

    def __repr__(self) -> str:
        first = [
            f"{word_text(word)}: {p}" for word, p in islice(self.items(), _WORDS_IN_A_REPR + 1)
        ]
        return f"<{count(len(self), 'word')}: {first_few(first, _WORDS_IN_A_REPR)}>"

    def describe(self) -> Iterator[Block]:
        rows = ((word_text(word), brief(p, WIDE), decimal(p)) for word, p in self.items())
        yield Table(rows, ("word", "probability", "decimal"), total=len(self))
        yield Line(count(len(self), "word"))

    def caveats(self) -> Iterator[str]:
        return _iterated(self.start_error)

    def frame_rows(self) -> Iterator[FrameRow]:
        status = "estimated" if self.start_error else "exact"
        for word, p in self.items():
            yield {"word": word_text(word), "probability": p, "status": status}

    def document(self) -> Iterator[object]:
        return ({"word": word, "probability": p} for word, p in self.items())


def probability(
    session: Session,
    ref: Ref,
    word: TypedWord | None = None,
    *,
    given: TypedWord = (),
    file: Data | None = None,
    layout: DataOptions = NO_LAYOUT,
    options: ReadOptions = DEFAULTS,
) -> Probability:
    """The probability of a word, or of the trials in a data `file`, after the past `given`."""
    if (word is None) == (file is None):
        raise InputError("give either a word such as 0110, or a data file with --file")
    if all(isinstance(each, str) and each == "-" for each in (ref, file)):
        raise InputError("standard input can hold the machine or the data, but not both")
    subject = resolve(session, ref, options)
    machine = subject.unrounded or subject.for_words
    index = {symbol: i for i, symbol in enumerate(machine.alphabet)}
    past = [index.get(symbol, -1) for symbol in read_word(given, machine.alphabet)]
    trials: Sequence[Sequence[int] | ndarray]
    if hasattr(word, "__array__"):
        symbols, letters = _read_array(word, index)
        trials = [letters]
    elif file is None:
        symbols = read_word(() if word is None else word, machine.alphabet)
        trials = [list(map(index.get, symbols, repeat(-1)))]
    else:
        import numpy as np

        from catalog.formats.data.spellings import usual_spellings
        from catalog.formats.shared.reading import composed, saved_symbol
        from catalog.formats.shared.symbols import look_alikes

        # The machine says what the symbols are, so numbers and its own cases are not asked about.
        case = layout.case or ("keep" if look_alikes(machine.alphabet) else None)
        # Where its symbols are single characters, a longer cell is a trial or a measurement.
        whole_cells = ("none",) if max(map(len, machine.alphabet)) > 1 else ()
        layout = layout._replace(cut=layout.cut or whole_cells, case=case)
        named = Path(file) if isinstance(file, str) and file != "-" else file
        data = read_data(data_items([named]), layout)[0].sequences
        # A data file's 1.0 is read as 1, and its accents are joined, however the machine has them.
        index = {saved_symbol(composed(symbol)): i for symbol, i in index.items()} | index
        preferred = dict.fromkeys(data.alphabet, 0) | dict.fromkeys(index, 1)
        usual, notes = usual_spellings(preferred, case, are_cells=False)
        note("the data", notes)
        symbols = tuple(usual.get(symbol, symbol) for symbol in data.alphabet)
        letters = np.array([index.get(symbol, -1) for symbol in symbols])
        trials = [letters[trial] for trial in data.trials]
    length, unknown = sum(map(len, trials)), tuple(sorted(set(symbols).difference(index)))
    found = likelihood(machine, trials, past)
    rounded = bool(subject.noise)
    return Probability(found.probability, found.bits, length, found.start_error, unknown, rounded)


def _read_array(word: object, index: dict[str, int]) -> tuple[Symbols, "ndarray"]:
    """The symbols in an array, and its entries by `index`. Each distinct entry is read once."""
    import numpy as np

    entries = np.asarray(word)
    if sum(length > 1 for length in entries.shape) > 1:
        raise InputError(
            f"the word has the shape {entries.shape}, not one row or one column; {ONE_WORD}"
        )
    entries = entries.ravel()
    items: Iterable[object]
    if entries.dtype.kind in "iu" and 0 <= entries.min(initial=0) <= entries.max(initial=0) < _FEW:
        # Small whole numbers can be their own places, which spares a sort.
        places = entries.astype(np.intp, copy=False)
        items = taken = np.flatnonzero(np.bincount(places))
    elif entries.dtype.kind == "O":
        items, places = entries, np.arange(len(entries))
        taken = places
    else:
        items = np.unique(entries)
        places, taken = items.searchsorted(entries), np.arange(len(items))
    symbols = read_word(items, index)
    letters = np.zeros(taken.max(initial=0) + 1, dtype=np.int64)
    letters[taken] = [index.get(symbol, -1) for symbol in symbols]
    return symbols, letters[places]


def words(
    session: Session,
    ref: Ref,
    length: int,
    *,
    given: TypedWord = (),
    options: ReadOptions = DEFAULTS,
) -> Distribution:
    """The distribution of the words of one length, after the past `given`."""
    at_least(0, length=length)
    machine = resolve(session, ref, options).for_words
    index = {symbol: i for i, symbol in enumerate(machine.alphabet)}
    past = [index.get(symbol, -1) for symbol in read_word(given, machine.alphabet)]
    listed, start_error = continuations(machine, length, past)
    found = Distribution((machine.spell(word), p) for word, p in listed)
    found.start_error = start_error
    return found
