"""Upper's reconstruction of a GHMM from a sample, through its Hankel matrix.

H[u, v] is the probability of the history u followed by the future v, and Hₓ[u, v] that of u x v.
The rank of H is the rank of the process. If P H Q is the identity of that size, the matrices P Hₓ Q
present the process. P and Q come from the canonical correlations of histories and futures, and the
rank is the number of those that stand out from sampling error, plus one for the constant.

Sampling error is measured, not assumed: the sample is cut into batches, and their deviations from
the whole are summed with random signs.

That error leaves forbidden words near 0, on either side, so `as_process` mends the result.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import chain, islice, takewhile
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat
from numpy.typing import NDArray

from catalog.errors import InputError, LimitError
from catalog.theory.algebra.budgets import Limit
from catalog.theory.algebra.matrices import identity, left_kernel, stack, to_fractions
from catalog.theory.epsilon.nearness import comparison_length
from catalog.theory.inference.data import Floats, Sequences
from catalog.theory.inference.frequencies import Windows, windows
from catalog.theory.inference.positivity import fitted_hmm, is_hmm, is_process, with_noise
from catalog.theory.machine import Arc, Machine, Word, state_names
from catalog.theory.states.beliefs import FloatArcs

SAMPLE_SYMBOLS = Limit(128, "different symbols", "The data for `reconstruct`")
RECONSTRUCTED_RANK = Limit(64, "states", "The rank that `reconstruct` looks for")
HISTORY_LENGTH = Limit(16, "symbols", "The histories that `reconstruct` looks at")
HISTORIES = Limit(512, "different histories", "A Hankel matrix with a chosen `--history`")

_USUAL_HISTORIES = 128
"""The most different histories, where their length is not chosen by the user."""
_LONGER_TRIES = 2
"""After a bad fit, histories of up to so many more symbols are tried."""
_BATCHES, _REPLICATES = 40, 30
"""The sample is cut into so many parts, whose deviations are summed with so many sets of signs."""
_MARGIN = 1.1
"""A correlation is kept if it is this many times the largest that those errors make."""
_SMOOTHING = 20
"""Occurrences that are added to each word's count before scaling by it."""
_PER_CELL = 30
"""Histories are well sampled with so many occurrences for each cell of H that is not 0."""
_NOISE_FLOOR = 1e-8
"""A correlation below this is rounding."""
_PLACES = 10
"""The decimal places of the machine's entries."""
_AS_CLOSE = 1.25
"""An HMM is preferred unless it is this many times as far from the data as the estimated GHMM."""
_NOISE_LEVELS = 30
_RAREST = 1e-3
"""An HMM's edge that is taken so small a share of `smoothing` was not taken at all."""


class WordFit(NamedTuple):
    """How a model's words of one length compare with the data's."""

    length: int
    distance: float
    """In total variation."""
    sampling_error: float
    """The distance that a right model would be expected to have."""

    @property
    def fits(self) -> bool:
        """Whether the distance is within twice what sampling explains."""
        return self.distance <= 2 * self.sampling_error + 1e-6


class Reconstructed(NamedTuple):
    """A GHMM that was built from word frequencies, and how well it has them."""

    machine: Machine
    """Generalized, with as many states as its rank."""
    history: int
    """The length of the histories in the Hankel matrix."""
    fit: WordFit
    exact: bool = False
    correlations: tuple[float, ...] = ()
    """The leading canonical correlations: one for each state, and then the first few left out."""
    noise: float = 0.0
    """What sampling error alone could make of the first one left out."""


class HankelEstimate(NamedTuple):
    """A GHMM in floats, as the Hankel matrices give it."""

    transitions: Floats
    start: Floats
    correlations: tuple[float, ...]
    noise: float
    shifted: Floats
    """Hₓ, for each symbol x."""
    smoothing: float


def reconstruct(
    data: Sequences, rank: int | None = None, history: int | None = None
) -> Reconstructed:
    """The GHMM of this rank, or of the rank that the data support.

    Short histories may not tell the states apart. So after a bad fit, longer ones are tried.
    """
    SAMPLE_SYMBOLS.require(len(data.alphabet), "the sequence", "merge them into fewer")
    if rank is not None and not 1 <= rank <= RECONSTRUCTED_RANK.size:
        raise InputError(f"--rank goes from 1 to {RECONSTRUCTED_RANK.size}")
    judge, tried = _judge(data), []
    for histories in _histories(data, rank or 1, history):
        estimate = _estimate(data, histories, rank)
        tried.append(as_process(estimate, histories.words, histories.words, data.alphabet, judge))
        if tried[-1].fit.fits:
            break
    return min(tried, key=lambda each: each.fit.distance)


def _estimate(data: Sequences, histories: Windows, rank: int | None) -> HankelEstimate:
    """Count the Hankel matrices, with the same words as histories and as futures."""
    words, at = histories
    symbols, length, size = len(data.alphabet), len(words[0]), len(words)
    places = _places(data, 2 * length + 1)
    pasts, futures = at[places].astype(np.int64), at[places + length]
    later = np.append(at, 0)[places + length + 1]
    cells = (data.symbols[places + length] * size + pasts) * size + later
    shifted = np.bincount(cells, minlength=symbols * size**2).reshape(-1, size, size) / len(places)
    hankel, errors = _with_errors(pasts * size + futures, size**2)
    return from_hankel(
        hankel.reshape(size, size),
        shifted,
        errors.reshape(-1, size, size),
        _SMOOTHING / len(places),
        rank,
    )


def _histories(data: Sequences, rank: int, history: int | None) -> Iterator[Windows]:
    """The longest words that are well sampled and short beside the trials, then a few longer."""
    typical = int(np.quantile(data.lengths, 0.5, weights=data.lengths, method="inverted_cdf"))
    room = min(HISTORY_LENGTH.size, (typical - 1) // 2)
    if history is not None and not 1 <= history <= room:
        raise InputError(f"--history must be at least 1, and for these data at most {room}")
    if typical < 3:
        raise InputError("the trials are too short: reconstruction needs words of 3 symbols")
    found = islice(windows(data), 1, (history or min(HISTORY_LENGTH.size, typical // 3)) + 1)
    chosen = next(found)
    spare: Iterable[Windows] = ()
    for length, longer in enumerate(found, 2):
        size = len(longer.words)
        if history and not HISTORIES.allows(size):
            raise LimitError(f"for these data, --history goes up to {length - 1}")
        if not history and size > 4 * rank and not _well_sampled(longer, length):
            spare = chain([longer], islice(found, _LONGER_TRIES - 1))
            break
        chosen = longer
    yield chosen
    yield from takewhile(lambda each: len(each.words) <= _USUAL_HISTORIES, spare)


def _well_sampled(found: Windows, length: int) -> bool:
    size = len(found.words)
    if size > _USUAL_HISTORIES:
        return False
    cells = np.bincount(found.at[:-length] * (size + 1) + found.at[length:])
    return bool(np.count_nonzero(cells) * _PER_CELL <= len(found.at))


def _places(data: Sequences, length: int) -> NDArray[np.intp]:
    """Where a word of this length starts and ends in one trial."""
    inside = np.ones(len(data), dtype=bool)
    for back in range(1, length):
        inside[data.bounds[1:][data.lengths >= back] - back] = False
    return np.flatnonzero(inside)


def _with_errors(codes: NDArray[np.integer], size: int) -> tuple[Floats, Floats]:
    """The frequency of each code, and some errors such as sampling could have made in it."""
    batches = np.array_split(codes, min(_BATCHES, len(codes)))
    counts = np.array([np.bincount(batch, minlength=size) for batch in batches], dtype=float)
    frequencies = counts.sum(axis=0) / len(codes)
    deviations = counts - counts.sum(axis=1, keepdims=True) * frequencies
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (_REPLICATES, len(batches)))
    return frequencies, signs @ deviations / len(codes)


def from_hankel(
    hankel: Floats,
    shifted: Floats,
    errors: Floats,
    smoothing: float,
    rank: int | None,
) -> HankelEstimate:
    """The GHMM, the leading correlations, and the noise on the first that is left out.

    `smoothing` is added to each word's probability before scaling by it, so that a rare history
    with a rare future is not taken for a perfect correlation.
    """
    past, future = hankel.sum(axis=1), hankel.sum(axis=0)
    # These scale each word by its standard deviation, and take out the constant.
    left = (np.eye(len(past)) - past[:, None]) / np.sqrt(past + smoothing)[:, None]
    right = (np.eye(len(future)) - future) / np.sqrt(future + smoothing)
    u, correlations, vt = np.linalg.svd(left @ hankel @ right)
    errors = left @ errors @ right

    def noise(kept: int) -> float:
        rest = u[:, kept:].T @ errors @ vt[kept:].T
        return _MARGIN * float(np.linalg.norm(rest, 2, axis=(1, 2)).max()) + _NOISE_FLOOR

    if rank is None:
        most = min(len(correlations), RECONSTRUCTED_RANK.size) - 1
        kept = next((i for i in range(most) if correlations[i] <= noise(i)), most)
    else:
        kept, most = rank - 1, int((correlations > _NOISE_FLOOR).sum())
    if kept > most:
        raise InputError(f"these data show no rank above {most + 1}; give a lower --rank")
    rows = np.vstack([np.ones(len(past)), (u[:, :kept] / correlations[:kept]).T @ left])
    columns = np.column_stack([np.ones(len(future)), right @ vt[:kept].T])
    basis = _typical_futures(hankel @ columns, smoothing)
    inverse = np.linalg.inv(basis)
    transitions = basis @ rows @ shifted @ columns @ inverse
    leading = (1.0, *correlations[: kept + 3].tolist())
    return HankelEstimate(transitions, inverse[0], leading, noise(kept), shifted, smoothing)


def as_process(
    estimate: HankelEstimate,
    pasts: Sequence[Word],
    futures: Sequence[Word],
    alphabet: tuple[str, ...],
    judge: Callable[[Machine], WordFit],
) -> Reconstructed:
    """A machine of the estimate's rank that an import accepts, and that is close to the data.

    An ordinary HMM is best, since none of its words can be negative. Some processes have no HMM of
    their rank. They get the GHMM, with the least noise that leaves no negative word in sight.
    """
    transitions, start, correlations, noise, shifted, smoothing = estimate
    estimated = _rounded(transitions, start, alphabet)
    fit = judge(estimated)
    machine = estimated
    if not is_hmm(estimated):
        hmm = fitted_hmm(transitions, start, shifted, pasts, futures, _RAREST * smoothing)
        machine = _rounded(*hmm, alphabet)
        distance = judge(machine).distance
        if distance > max(_AS_CLOSE * fit.distance, fit.sampling_error):
            machine = _least_noisy(estimate, alphabet, judge, distance) or machine
    return Reconstructed(machine, len(pasts[0]), judge(machine), False, correlations, noise)


def _least_noisy(
    estimate: HankelEstimate,
    alphabet: tuple[str, ...],
    judge: Callable[[Machine], WordFit],
    rival: float,
) -> Machine | None:
    """None if the noise that it takes leaves it farther from the data than the `rival` distance."""
    frequencies = estimate.shifted.sum(axis=(1, 2))
    levels = (0, *np.geomspace(_RAREST * estimate.smoothing, 1, _NOISE_LEVELS))
    noisy = (with_noise(estimate.transitions, estimate.start, x, frequencies) for x in levels)
    machines = (_rounded(each, estimate.start, alphabet) for each in noisy)
    near = list(takewhile(lambda machine: judge(machine).distance < rival, machines))
    # The exact check is slow, and more noise leaves fewer negative words.
    if not (near and is_process(near[-1])):
        return None
    return near[bisect_left(near, True, hi=len(near) - 1, key=is_process)]


def _typical_futures(futures: Floats, smoothing: float) -> Floats:
    """The futures of the most extreme common histories. With these as states, rows sum to 1."""
    rest, chosen = futures / (futures[:, :1] + 25 * smoothing), []
    for _ in range(futures.shape[1]):
        best = int(np.argmax((rest**2).sum(axis=1)))
        chosen.append(best)
        rest = rest - np.outer(rest @ rest[best], rest[best]) / (rest[best] @ rest[best])
    return np.asarray(futures[chosen] / futures[chosen, :1])


def _rounded(transitions: Floats, start: Floats, alphabet: tuple[str, ...]) -> Machine:
    """A machine in short decimals whose rows sum to exactly 1, with its exact stationary start."""
    scale, states = 10**_PLACES, len(start)
    entries = np.rint(transitions * scale).astype(np.int64).swapaxes(0, 1)
    rows: list[list[Arc]] = []
    for row in entries:
        row.flat[np.abs(row).argmax()] += scale - row.sum()
        rows.append([(x, j, Fraction(int(row[x, j]), scale)) for x, j in np.argwhere(row).tolist()])
    total = fmpq_mat(entries.sum(axis=1).tolist()) / scale
    fixed = stack(left_kernel(total - identity(states)))
    # A mixture has several fixed vectors. Take the one nearest to the data's.
    guess = fmpq_mat([[fmpq(round(weight * scale), scale) for weight in start.tolist()]])
    weights = to_fractions(guess * fixed.transpose() * (fixed * fixed.transpose()).inv() * fixed)
    mass = sum(weights)
    if not mass:
        raise InputError("no stationary machine of this rank fits the data; give a lower --rank")
    exact_start = tuple(weight / mass for weight in weights)
    whole = Machine(state_names(states), alphabet, rows, exact_start, generalized=True)
    return _without_unused_symbols(whole)


def _without_unused_symbols(machine: Machine) -> Machine:
    """A symbol that occurs only at the very ends of the trials leaves no trace in Hₓ."""
    used = sorted({symbol for row in machine.rows for symbol, _, _ in row})
    rows = [[(used.index(x), j, p) for x, j, p in row] for row in machine.rows]
    return Machine(machine.states, machine.spell(used), rows, machine.start, generalized=True)


def _judge(data: Sequences) -> Callable[[Machine], WordFit]:
    length = min(comparison_length(len(data.alphabet)), int(np.median(data.lengths)))
    words, at = next(islice(windows(data), length, None))
    frequencies, errors = _with_errors(at[at < len(words)], len(words))
    error = float(np.abs(errors).sum(axis=1).mean()) / 2
    return partial(word_fit, data.alphabet, dict(zip(words, frequencies.tolist())), error)


def word_fit(
    alphabet: tuple[str, ...], observed: Mapping[Word, float], error: float, machine: Machine
) -> WordFit:
    """Compare a machine with the frequencies of the words of one length."""
    length = len(next(iter(observed)))
    transitions = np.zeros((len(machine), len(alphabet), len(machine)))
    transitions[:, list(map(alphabet.index, machine.alphabet))] = FloatArcs.of(machine).tensor
    vectors = np.array(machine.start, dtype=float)
    for _ in range(length):
        vectors = np.tensordot(vectors, transitions, 1)
    difference = vectors.sum(axis=-1)
    for word, frequency in observed.items():
        difference[word] -= frequency
    return WordFit(length, float(np.abs(difference).sum()) / 2, error)
