"""Many sequences at once as arrays, with an observer's beliefs: ground truth for a learner."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, BinaryIO

from catalog.errors import InputError, quoted
from catalog.formats.options import DEFAULTS, ReadOptions
from catalog.service.analyze.sampling import chosen_seed, separator_of
from catalog.service.arguments import at_least
from catalog.service.output.files import writing
from catalog.service.refs import Ref, resolve
from catalog.service.results import Symbols
from catalog.service.session import Session
from catalog.service.subject import Subject, located
from catalog.theory.algebra.budgets import Limit
from catalog.theory.machine import Machine
from catalog.theory.words.spelling import counting_order, read_word
from catalog.views.blocks import Block, Table, Title
from catalog.views.phrases import count as counted
from catalog.views.result import Result

if TYPE_CHECKING:
    from numpy import ndarray
    from numpy.typing import ArrayLike

BATCH_NUMBERS = Limit(
    500_000_000,
    "numbers",
    "The tokens, beliefs and predictions of one batch",
    "It is refused; `batches` gives any number of smaller ones",
)

_SMALLER = "take fewer or shorter sequences at a time"


@dataclass(frozen=True, repr=False, eq=False)
class TokenBatch(Result):
    """Sequences of one length. Beliefs and predictions are what holds after each token."""

    tokens: "ndarray"
    """[sequence, position], as indices into `symbols`."""
    symbols: Symbols
    states: tuple[str, ...]
    """Those of the machine as it was given."""
    seed: int | None = None
    beliefs: "ndarray | None" = None
    """[sequence, position, state]."""
    predictions: "ndarray | None" = None
    """[sequence, position, symbol]: the distribution of the next token."""
    stationary: "ndarray | None" = None
    """The belief before the first token."""

    def arrays(self) -> dict[str, "ndarray"]:
        """What `save` writes."""
        import numpy as np

        arrays = {
            "tokens": self.tokens,
            "beliefs": self.beliefs,
            "predictions": self.predictions,
            "stationary": self.stationary,
            "symbols": np.array(self.symbols),
            "states": None if self.beliefs is None else np.array(self.states),
        }
        return {name: each for name, each in arrays.items() if each is not None}

    def __getitem__(self, name: str) -> "ndarray":
        """One of `arrays`, as from the saved file."""
        return self.arrays()[name]

    def keys(self) -> list[str]:
        return list(self.arrays())

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def save(self, output: str | os.PathLike[str] | BinaryIO, *inputs: object) -> None:
        """Write an .npz file, but over none of `inputs`."""
        import numpy as np

        with writing(output, *inputs) as file:
            np.savez(file, **self.arrays())  # type: ignore[arg-type]

    @property
    def sequences(self) -> list[list[str]]:
        """The tokens by name."""
        return [[self.symbols[token] for token in row] for row in self.tokens.tolist()]

    def __str__(self) -> str:
        """A line for each sequence."""
        return "\n".join(map(separator_of(self.symbols).join, self.sequences))

    @property
    def summary(self) -> str:
        count, length = self.tokens.shape
        size = f"{counted(count, 'sequence')} of {counted(length, 'symbol')}"
        return size if self.beliefs is None else f"{size} with beliefs"

    def __repr__(self) -> str:
        return f"<{self.summary}>" if self.seed is None else f"<{self.summary}, seed {self.seed}>"

    def describe(self) -> Iterator[Block]:
        yield Title(repr(self)[1:-1])
        shapes = [(name, str(list(each.shape))) for name, each in self.arrays().items()]
        yield Table(shapes, ("array", "shape"))

    def document(self) -> dict[str, object]:
        count, length = self.tokens.shape
        arrays = {name: each.tolist() for name, each in self.arrays().items()}
        return {"seed": self.seed, "count": count, "length": length, **arrays}


def sample_batch(
    session: Session,
    ref: Ref,
    length: int,
    count: int = 1,
    seed: int | None = None,
    beliefs: bool = False,
    options: ReadOptions = DEFAULTS,
) -> TokenBatch:
    """`count` independent stationary realizations. The first is the single sample of that seed."""
    subject = _checked(session, ref, length, count, beliefs, options)
    return next(_drawn(subject, length, count, chosen_seed(seed), beliefs, endless=False))


def batches(
    session: Session,
    ref: Ref,
    length: int,
    count: int = 1,
    seed: int | None = None,
    beliefs: bool = True,
    options: ReadOptions = DEFAULTS,
) -> Iterator[TokenBatch]:
    """Batches without end. Together they are the one large batch of that seed."""
    subject = _checked(session, ref, length, count, beliefs, options)
    return _drawn(subject, length, count, chosen_seed(seed), beliefs, endless=True)


def _checked(
    session: Session, ref: Ref, length: int, count: int, beliefs: bool, options: ReadOptions
) -> Subject:
    at_least(0, length=length)
    at_least(1, count=count)
    subject = resolve(session, ref, options)
    _require_room(subject.unrounded or subject.machine, int(count) * max(int(length), 1), beliefs)
    return subject


def _require_room(machine: Machine, tokens: int, beliefs: bool) -> None:
    each = 1 + len(machine) + len(machine.alphabet) if beliefs else 1
    BATCH_NUMBERS.require(tokens * each, "the batch", _SMALLER)


def _drawn(
    subject: Subject, length: int, count: int, seed: int, beliefs: bool, endless: bool
) -> Iterator[TokenBatch]:
    """All that needs the catalog is done at once, so the batches outlive its connection."""
    import numpy as np

    from catalog.theory.words.sampling import Sampler

    given, source = subject.unrounded or subject.machine, subject.for_samples
    # Symbols that only transient states emit are in the given alphabet alone.
    place = {symbol: i for i, symbol in enumerate(given.alphabet)}
    token_of = np.array([place[symbol] for symbol in source.alphabet], dtype=np.int64)
    with located(subject.place):
        # The observer loads the compiler in any case.
        sampler = Sampler(source, seed, np.inf if beliefs or endless else count * length)
        if beliefs:
            from catalog.theory.words.observer import Observer

            observer = Observer(given)

    def draw() -> Iterator[TokenBatch]:
        while True:
            with located(subject.place):
                tokens = sampler.rows(count, length)
                if source.alphabet != given.alphabet:
                    tokens = token_of[tokens]
                if beliefs:
                    known = *observer.follow(tokens, drawn=True), observer.prior.copy()
                    batch = TokenBatch(tokens, given.alphabet, given.states, seed, *known)
                else:
                    batch = TokenBatch(tokens, given.alphabet, given.states, seed)
            yield _in_counting_order(batch)

    return draw()


def _in_counting_order(batch: TokenBatch) -> TokenBatch:
    """A machine's alphabet is sorted as text, but a user's token 2 is the symbol 2."""
    import numpy as np

    order = counting_order(batch.symbols)
    if order == sorted(order):
        return batch
    return replace(
        batch,
        tokens=np.argsort(order)[batch.tokens],
        symbols=tuple(batch.symbols[place] for place in order),
        predictions=None if batch.predictions is None else batch.predictions.take(order, axis=2),
    )


def beliefs(
    session: Session,
    ref: Ref,
    sequences: str | Iterable[object] | None = None,
    tokens: "ArrayLike | None" = None,
    options: ReadOptions = DEFAULTS,
) -> TokenBatch:
    """The beliefs along sequences of symbols by name, or else of `tokens`, which index them."""
    import numpy as np

    from catalog.theory.words.observer import Observer

    if (sequences is None) == (tokens is None):
        raise InputError("give either sequences of symbols, or tokens= with their indices")
    subject = resolve(session, ref, options)
    machine = subject.unrounded or subject.machine
    if not subject.unrounded:
        # This refuses a machine that has no one stationary process.
        _ = subject.process
    with located(subject.place):
        rows = tokens if sequences is None else _indices(sequences, machine.alphabet)
        table = _token_table(rows, len(machine.alphabet))
        if sequences is None:
            table = np.array(counting_order(machine.alphabet))[table]
        _require_room(machine, table.size, beliefs=True)
        observer = Observer(machine)
        found = observer.follow(table)
    batch = TokenBatch(table, machine.alphabet, machine.states, None, *found, observer.prior)
    return _in_counting_order(batch)


def _indices(sequences: str | Iterable[object], alphabet: Symbols) -> list[list[int]]:
    """One sequence, or several, each written as `probability` takes a word."""
    place = {symbol: i for i, symbol in enumerate(alphabet)}
    if hasattr(sequences, "__array__"):
        sequences = sequences.__array__().tolist()
    if not isinstance(sequences, Iterable):
        raise InputError(f"{quoted(sequences)} is no sequence; give text, a list or an array")
    items = [sequences] if isinstance(sequences, str) else list(sequences)
    words = [item for item in items if isinstance(item, Iterable)]
    # A list of single symbols is one sequence.
    if len(words) < len(items) or any(isinstance(word, str) and word in place for word in words):
        words = [items]
    rows = []
    for row, word in enumerate(words):
        symbols = read_word(word, alphabet)
        for position, symbol in enumerate(symbols):
            if symbol not in place:
                raise InputError(
                    f"sequence {row} has {quoted(symbol)} at position {position}, counting from 0, "
                    "and the machine has no such symbol; pass indices as tokens="
                )
        rows.append([place[symbol] for symbol in symbols])
    return rows


def _token_table(rows: "ArrayLike | None", symbols: int) -> "ndarray":
    import numpy as np

    try:
        table = np.atleast_2d(np.asarray(rows))
    except ValueError:
        raise InputError("the sequences differ in length; pass each length apart") from None
    if table.ndim > 2 or (table.size and table.dtype.kind not in "iub"):
        raise InputError("tokens are whole numbers, in one row or in a row for each sequence")
    if table.size and not 0 <= table.min() <= table.max() < symbols:
        row, position = np.argwhere((table < 0) | (table >= symbols))[0]
        raise InputError(
            f"sequence {row} has the token {table[row, position]} at position {position}, "
            f"counting from 0; this machine's tokens are 0 to {symbols - 1}"
        )
    return table.astype(np.int64)
