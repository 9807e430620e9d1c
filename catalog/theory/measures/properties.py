"""Every property of a process, defined once. Queries, pages and the reference all read this table.

Importing this module loads no NumPy, SciPy, networkx or numba: `show` and `list` need it. The
methods are in the modules beside it, and what is proved of their results in `ranges`.
S is the causal state, and X₀:L the L symbols from time 0.

A new property is one function here, under `register`. It needs no migration: catalogs see that
their entries lack it, and `compute` fills it in.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from math import inf, lcm, log2

from catalog.errors import LimitError
from catalog.theory.algebra import graph
from catalog.theory.algebra.stationary import is_dense
from catalog.theory.measures import gaps, orders, ranges, spectra
from catalog.theory.measures.analysis import PROPERTIES, Analysis, Property, register
from catalog.theory.measures.combining import combination
from catalog.theory.measures.value import UNKNOWN, Value, between, bounded, exact
from catalog.theory.process import Process, same_process

__all__ = ["PROPERTIES", "Analysis", "Property", "analysis_of", "measure"]

_WORTH_NUMPY = 100_000
"""A sum over fewer edges takes less time than loading NumPy does."""
_LARGEST_COUNT = 2**53
"""Values are stored as floats, which hold every integer up to this."""

_MACHINES = "Travers and Crutchfield, Equivalence of History and Generator ε-Machines"
_EXACTNESS = "Travers and Crutchfield, Exact Synchronization for Finite-State Sources"
_UPPER = (
    "Upper, Theory and Algorithms for Hidden Markov Models and Generalized Hidden Markov Models"
)
_CONVERGENCE = (
    "Crutchfield and Feldman, Regularities Unseen, Randomness Observed (cond-mat/0102181)"
)
_CALCULI = "Crutchfield, The Calculi of Emergence (Physica D 75, 11–54)"
_ARROW = "Crutchfield, Ellison and Mahoney, Time's Barbed Arrow (arXiv:0902.1209)"
_HIDDEN = (
    "Mahoney, Ellison, James and Crutchfield, How Hidden are Hidden Processes? (arXiv:1108.1510)"
)
_ANATOMY = "James, Ellison and Crutchfield, Anatomy of a Bit (arXiv:1105.2988)"
_STROP = "Mahoney, Aghamohammadi and Crutchfield, Occam's Quantum Strop (arXiv:1508.02760)"
_SHIFTS = "Standard in symbolic dynamics; for shifts and their covers, Travers and Crutchfield"


def measure(process: Process, names: Iterable[str] | None = None) -> dict[str, Value]:
    """The named properties of a process; by default, all.

    >>> from catalog.theory.process import derive
    >>> from catalog.theory.validation import machine_of
    >>> even = derive(machine_of("A A 0 1/2; A B 1 1/2; B A 1 1")).process
    >>> measure(even, ["entropy_rate", "markov_order"])
    {'entropy_rate': <0.6666667, exact>, 'markov_order': <∞, exact>}
    """
    analysis = analysis_of(process)
    return {name: analysis.reported(name) for name in (PROPERTIES if names is None else names)}


def analysis_of(process: Process) -> Analysis:
    """Of the process itself, or if it came from rounded floats, of what those stand for."""
    if process.rounded_from is None:
        return Analysis(process)
    from catalog.theory.measures.rounded import RoundedAnalysis
    from catalog.theory.rounding.resolving import resolve_process

    return RoundedAnalysis(resolve_process(process))


@lru_cache
def _count(number: int) -> Value:
    """A census makes the same few counts millions of times."""
    return exact(number).of_kind("integer")


@register(
    "|S|", "", "integer", _MACHINES, "Counted; at least the rank if undetermined.", cheap=True
)
def states(analysis: Analysis) -> Value:
    """The number of recurrent causal states."""
    if analysis.finite:
        return _count(len(analysis.machine))
    infinite = analysis.process.verdict == "infinite"
    return bounded(inf if infinite else analysis["rank"].lower, inf)


@register("|X|", "", "integer", _MACHINES, "Counted.", cheap=True)
def symbols(analysis: Analysis) -> Value:
    """The number of symbols of positive probability."""
    return _count(len(analysis.machine.alphabet))


@register("r", "", "integer", _UPPER, "Exact linear algebra.")
def rank(analysis: Analysis) -> Value:
    """The dimension of the span of the process states: the size of the smallest GHMM."""
    if analysis.parts:
        return combination((1, each) for each in analysis.of_parts("rank"))
    if analysis.finite:
        return spectra.machine_rank(analysis.machine)
    known = analysis.process.rank
    return exact(known) if known else bounded(2, len(analysis.machine))


@register(
    "hμ",
    "bits/symbol",
    "real",
    _CONVERGENCE,
    "Closed form on a finite ε-machine. Otherwise between H[X_L | X₀:L] with and without a "
    "hidden state. For a GHMM, or where those bounds are wide, an estimate from sums over words "
    "or from seeded runs.",
    version=2,
    ranges=ranges.of_entropy_rate,
    cheap=True,
)
def entropy_rate(analysis: Analysis) -> Value:
    """The entropy of the next symbol, given the whole past."""
    if analysis.finite and analysis.machine.size < _WORTH_NUMPY and not is_dense(analysis.machine):
        rows = zip(analysis.stationary.probabilities, analysis.machine.float_rows)
        rate = 0.0 - sum([w * p * log2(p) for w, row in rows for _, _, p in row if p])
        return analysis.with_stationary_error(exact(rate))
    if analysis.parts and not analysis.finite:
        return analysis.mixed(analysis.of_parts("entropy_rate"))
    return analysis.with_stationary_error(analysis.information.entropy_rate())


@register(
    "Cμ",
    "bits",
    "real",
    _ARROW,
    "From the stationary distribution. Countable states are listed from a synchronizing word, "
    "and the rest bounded. Otherwise at least E.",
    version=2,
    ranges=ranges.of_complexity,
    no_method=gaps.UNLISTED,
    cheap=True,
)
def statistical_complexity(analysis: Analysis) -> Value:
    """The entropy of the causal state, H[S]."""
    return analysis.complexity


@register("C₀", "bits", "real", _CALCULI, "From the number of states.")
def topological_complexity(analysis: Analysis) -> Value:
    """log₂ of the number of recurrent causal states."""
    count = analysis["states"]
    return bounded(log2(count.lower), log2(count.upper))


@register(
    "E",
    "bits",
    "real",
    _CONVERGENCE,
    "Closed form where no states merge, or the mixed or the reverse states are few. Otherwise "
    "bounds from a walk over beliefs or words. For a GHMM, or where the bounds are wide, a seeded "
    "estimate.",
    version=2,
    ranges=ranges.of_excess_entropy,
)
def excess_entropy(analysis: Analysis) -> Value:
    """The mutual information between the past and the future."""
    if analysis.parts:
        return analysis.mixed(analysis.of_parts("excess_entropy"), with_choice=True)
    return analysis.with_stationary_error(analysis.information.excess_entropy())


@register(
    "χ",
    "bits",
    "real",
    _ARROW,
    "Cμ − E.",
    version=2,
    ranges=ranges.of_crypticity,
    no_method=gaps.UNLISTED,
)
def crypticity(analysis: Analysis) -> Value:
    """The entropy of the causal state, given the whole future."""
    terms = (1, analysis["statistical_complexity"]), (-1, analysis["excess_entropy"])
    return combination(terms)


@register(
    "T",
    "bit·symbols",
    "real",
    _CONVERGENCE,
    "Closed form where the mixed states are few, and bounds for other finite ε-machines. "
    "Otherwise a series with an estimate of its rest.",
    version=2,
    ranges=ranges.of_transient_information,
)
def transient_information(analysis: Analysis) -> Value:
    """The sum over L ≥ 0 of E + L hμ − H[X₀:L], the block entropy's distance from its asymptote."""
    known = analysis.information.transient_information(analysis["excess_entropy"])
    return analysis.with_stationary_error(known)


@register(
    "R",
    "symbols",
    "integer",
    _HIDDEN,
    "The longest path among sets or pairs of states. Infinite with infinitely many states.",
)
def markov_order(analysis: Analysis) -> Value:
    """The least L for which the last L symbols fix the causal state: H[S_L | X₀:L] = 0."""
    if analysis.finite:
        return orders.markov_order(analysis.machine)
    if analysis.process.verdict == "infinite":
        return exact(inf)
    if analysis.minimal and spectra.remembers_forever(analysis.minimal):
        return exact(inf)
    return bounded(1, inf)


@register(
    "k",
    "symbols",
    "integer",
    _HIDDEN,
    "The longest path among pairs of states that go on to merge. Infinite with infinitely many "
    "states.",
)
def cryptic_order(analysis: Analysis) -> Value:
    """The least k for which the future fixes the causal state k steps on: H[S_k | X₀:∞] = 0."""
    if analysis.finite:
        return orders.cryptic_order(analysis.machine, analysis["markov_order"])
    # The states that k symbols could lead to would have independent futures, so be finitely many.
    return exact(inf) if analysis.process.verdict == "infinite" else UNKNOWN


@register(
    "h₀",
    "bits/symbol",
    "real",
    _SHIFTS,
    "log₂ of the spectral radius of the ε-machine's graph, or else of the Fischer cover.",
    version=2,
)
def topological_entropy(analysis: Analysis) -> Value:
    """The growth rate of the number of allowed words: lim log₂ N(L) / L."""
    from catalog.theory.measures.topology import path_growth, support_growth

    machine = analysis.machine
    if analysis.parts:
        rates = analysis.of_parts("topological_entropy")
        return bounded(max(rate.lower for rate in rates), max(rate.upper for rate in rates))
    if analysis.finite:
        return path_growth(machine.columns.offsets, machine.columns.targets)
    if not machine.generalized:
        with suppress(LimitError):
            return support_growth(machine, analysis.information.arcs)
    least = 0.0
    with suppress(LimitError):
        least = analysis.information.proved_rate().lower
    most = log2(len(machine.alphabet))
    return between(min(least, most), most)


@register(
    "p",
    "symbols",
    "integer",
    _SHIFTS,
    "From the ε-machine's graph, or else the eigenvalues of the minimal presentation.",
)
def period(analysis: Analysis) -> Value:
    """The number of phases that the process cycles through: for a finite ε-machine, the greatest
    common divisor of its cycle lengths. For a mixture, the least common multiple.
    """
    machine = analysis.machine
    if analysis.parts:
        periods = analysis.of_parts("period")
        least = lcm(*[int(each.lower) for each in periods])
        if least > _LARGEST_COUNT:
            return bounded(_LARGEST_COUNT, inf)
        return bounded(least, inf if any(each.width for each in periods) else least)
    most = len(machine)
    if not machine.generalized:
        most = graph.period(machine.successors(), range(len(machine)))
    if analysis.finite or most == 1:
        return exact(most)
    return (
        exact(spectra.spectral_period(analysis.minimal)) if analysis.minimal else bounded(1, most)
    )


@register(
    "sync",
    "",
    "boolean",
    _EXACTNESS,
    "A search among pairs of states. With infinitely many: yes if a word's matrix has rank one, "
    "no if all are invertible.",
    no_method=gaps.NO_TEST,
)
def synchronizes(analysis: Analysis) -> Value:
    """Whether it synchronizes exactly: almost surely, some finite word fixes the causal state."""
    if analysis.finite:
        known = analysis.synchronization.synchronizes
        return UNKNOWN if known is None else exact(int(known))
    if analysis.process.rank_one_word is not None:
        return exact(1)
    if any(each.upper == 0 for each in analysis.of_parts("synchronizes")):
        return exact(0)
    return exact(0) if analysis.minimal and spectra.is_invertible(analysis.minimal) else UNKNOWN


@register(
    "w",
    "",
    "word",
    _EXACTNESS,
    "For a small ε-machine a shortest one, by breadth-first search; otherwise built greedily.",
    no_method=gaps.NO_TEST,
)
def synchronizing_word(analysis: Analysis) -> Value:
    """A word after which the causal state is known, if the process synchronizes exactly."""
    if (known := analysis["synchronizes"]).value != 1:
        return exact(inf) if known.value == 0 else UNKNOWN
    word = analysis.process.rank_one_word or ()
    if analysis.finite:
        word = analysis.machine.spell(analysis.synchronization.word or ())
    return exact(len(word), word)


@register("|S⁻|", "", "integer", _ARROW, "The ε-machine of the reversed presentation is derived.")
def reverse_states(analysis: Analysis) -> Value:
    """The number of recurrent causal states of the time-reversed process."""
    if analysis.backward and analysis.backward.process.verdict != "undetermined":
        return analysis.backward["states"]
    return bounded(analysis["rank"].lower, inf)


@register(
    "Cμ⁻",
    "bits",
    "real",
    _ARROW,
    "As for Cμ, on the reversed process.",
    version=2,
    ranges=ranges.of_reverse_complexity,
    no_method=gaps.REVERSE_UNLISTED,
)
def reverse_complexity(analysis: Analysis) -> Value:
    """The statistical complexity of the time-reversed process."""
    if analysis.reverse == analysis.process:
        return analysis["statistical_complexity"]
    return analysis.backward.complexity if analysis.backward else UNKNOWN


@register("Ξ", "bits", "real", _ARROW, "Cμ − Cμ⁻.", version=2, no_method=gaps.EITHER_UNLISTED)
def causal_irreversibility(analysis: Analysis) -> Value:
    """How much more memory it takes to predict than to retrodict."""
    forward = analysis["statistical_complexity"]
    if analysis.reverse == analysis.process and forward.upper < inf:
        return exact(0.0)
    return combination([(1, forward), (-1, analysis["reverse_complexity"])])


@register(
    "C±",
    "bits",
    "real",
    _ARROW,
    "Cμ + Cμ⁻ − E.",
    ranges=ranges.of_bidirectional_complexity,
    no_method=gaps.EITHER_UNLISTED,
)
def bidirectional_complexity(analysis: Analysis) -> Value:
    """The joint entropy of the forward and the reverse causal state, H[S⁺, S⁻]."""
    return combination([(1, analysis["reverse_complexity"]), (1, analysis["crypticity"])])


@register(
    "Cq",
    "qubits",
    "real",
    _STROP,
    "For a finite ε-machine, from the overlaps of its signal states in the limit of long words. "
    "Otherwise between E and Cμ.",
    ranges=ranges.of_quantum_complexity,
    no_method=gaps.NOT_FINITE,
)
def quantum_complexity(analysis: Analysis) -> Value:
    """The von Neumann entropy of the q-machine, which holds each causal state as a quantum state.
    Another quantum model of the process may need less.
    """
    if analysis.parts:
        return analysis.mixed(analysis.of_parts("quantum_complexity"), with_choice=True)
    if not analysis.finite:
        return UNKNOWN
    return analysis.with_stationary_error(analysis.information.quantum_complexity())


@register(
    "rev",
    "",
    "boolean",
    _ARROW,
    "Exact comparison with the reversed process. Past its budget, short words can still refute it.",
)
def reversible(analysis: Analysis) -> Value:
    """Whether every word has the same probability as that word read backwards."""
    reverse = analysis.reverse
    # Short words are the quicker test where the reverse's id may not settle it.
    by_words = not analysis.machine.generalized and (
        not reverse or reverse.verdict == "undetermined"
    )
    if by_words and analysis.information.shows_arrow_of_time(analysis.stationary.error):
        return exact(0)
    return exact(int(same_process(analysis.process, reverse))) if reverse else UNKNOWN


@register(
    "H[1]",
    "bits",
    "real",
    _ANATOMY,
    "From the stationary distribution.",
    ranges=ranges.of_symbol_entropy,
)
def symbol_entropy(analysis: Analysis) -> Value:
    """The entropy of one symbol, H[X₀]."""
    return analysis.with_stationary_error(exact(analysis.information.symbol_entropy))


@register(
    "ρμ", "bits", "real", _ANATOMY, "H[X₀] − hμ.", version=2, ranges=ranges.of_predicted_information
)
def predicted_information(analysis: Analysis) -> Value:
    """The part of a symbol's entropy that the past accounts for: I[X₀; past]."""
    return combination([(1, analysis["symbol_entropy"]), (-1, analysis["entropy_rate"])])


@register(
    "bμ",
    "bits/symbol",
    "real",
    _ANATOMY,
    "As for E, from the belief that a causal state gives about the next. With infinitely many "
    "states, from views of the past and future with and without hidden states. For a GHMM, "
    "an estimate from views or from seeded runs.",
    version=2,
    ranges=ranges.of_bound_information,
)
def bound_information(analysis: Analysis) -> Value:
    """The part of a symbol's new information that the future shares: I[X₀; future | past]."""
    if analysis.parts:
        return analysis.mixed(analysis.of_parts("bound_information"))
    known = analysis.information.bound_information(analysis["entropy_rate"])
    return analysis.with_stationary_error(known)


@register(
    "rμ",
    "bits/symbol",
    "real",
    _ANATOMY,
    "hμ − bμ.",
    version=2,
    ranges=ranges.of_ephemeral_information,
)
def ephemeral_information(analysis: Analysis) -> Value:
    """The part of a symbol's entropy that neither past nor future shares: H[X₀ | past, future]."""
    terms = (1, analysis["entropy_rate"]), (-1, analysis["bound_information"])
    return combination(terms)


@register("qμ", "bits/symbol", "real", _ANATOMY, "ρμ − bμ.")
def enigmatic_information(analysis: Analysis) -> Value:
    """What a symbol, the past and the future all share: I[past; X₀; future]. It can be negative."""
    terms = (1, analysis["predicted_information"]), (-1, analysis["bound_information"])
    return combination(terms)


@register(
    "wμ", "bits/symbol", "real", _ANATOMY, "H[1] − rμ.", ranges=ranges.of_exogenous_information
)
def exogenous_information(analysis: Analysis) -> Value:
    """The part of a symbol's entropy that the past or the future shares: I[X₀; past, future]."""
    return combination([(1, analysis["symbol_entropy"]), (-1, analysis["ephemeral_information"])])


@register("σμ", "bits", "real", _ANATOMY, "E − ρμ.", ranges=ranges.of_elusive_information)
def elusive_information(analysis: Analysis) -> Value:
    """What the past and the future share that the present symbol lacks: I[past; future | X₀]."""
    if analysis["markov_order"].upper <= 1:
        return exact(0.0)
    return combination([(1, analysis["excess_entropy"]), (-1, analysis["predicted_information"])])
