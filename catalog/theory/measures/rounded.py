"""The properties of a process that is known only through rounded numbers.

Most properties move little when the numbers do, or depend on the ε-machine's graph alone. The usual
methods give those, from the machine that `rounding.resolving` found. The rest jump at relations
that rounding breaks, and exact arithmetic would report its artefacts. They have methods here.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from math import inf, log2, sqrt
from typing import TYPE_CHECKING

from catalog.errors import LimitError
from catalog.theory.algebra import graph
from catalog.theory.algebra.budgets import Limit
from catalog.theory.algebra.entropy import entropy
from catalog.theory.algebra.linear import Linear
from catalog.theory.machine import Machine, Word
from catalog.theory.measures.analysis import Analysis, Property
from catalog.theory.measures.combining import combination
from catalog.theory.measures.reversal import is_counifilar, require_affordable, reversed_machine
from catalog.theory.measures.spectra import MINIMAL_STATES, smallest_presentation
from catalog.theory.measures.value import UNKNOWN, Reason, Value, between, bounded, exact, rounded
from catalog.theory.process import Process
from catalog.theory.rounding.balance import is_balanced, is_chain
from catalog.theory.rounding.faint import has_residues
from catalog.theory.rounding.resolution import NoGapError
from catalog.theory.rounding.resolving import (
    Resolved,
    resolve_ergodic,
    resolve_numerically,
    same_presented,
)

if TYPE_CHECKING:
    from catalog.theory.rounding.copies import Copies

REVERSED_MOVES = Limit(
    4_000,
    "(rank × symbols)",
    "Time reversal at the resolution of rounded floats",
    "The reverse's size and Cμ have lower bounds",
)

_OF_THE_GRAPH = ("topological_complexity", "topological_entropy")
"""Amounts of information that no small change in the probabilities moves."""
_OF_THE_REVERSE = ("reverse_complexity", "causal_irreversibility", "bidirectional_complexity")
_OF_THE_STATES = (
    "states",
    "statistical_complexity",
    "topological_complexity",
    "quantum_complexity",
    "crypticity",
    "markov_order",
    "cryptic_order",
    "period",
    "synchronizes",
    "synchronizing_word",
    "reversible",
)
"""These stay open where the noise hides the causal states. The amounts that words give do not."""
_WORTH_TRYING_WORDS = 50
"""With fewer states, comparing a machine with its reverse on all words is as quick as on a few."""
_SAFETY = 2
"""An entropy moves by about the noise in the probabilities. Its error bar is so many times that."""


class RoundedAnalysis(Analysis):
    """An `Analysis` of the process that rounded numbers stand for. See `reported`."""

    is_rounded = True

    def __init__(self, resolved: Resolved) -> None:
        super().__init__(resolved.process)
        self.resolved = resolved

    def reported(self, name: str) -> Value:
        """A property's value, marked as resting on rounding, with room for the noise."""
        known = self[name]
        if name == "symbols" and self.resolved.kept_symbols:
            return known
        error = 0.0
        # A value of exactly 0 comes from the machine's form: no state branches, or none merge.
        if known.kind == "real" and name not in _OF_THE_GRAPH and known.upper != 0:
            size = 1 + abs(known.value or 0)
            noise = self._noise
            if name in _OF_THE_REVERSE and not self.parts and self.backward:
                noise = max(noise, self.backward.machine.noise)
            error = _SAFETY * noise * sqrt(len(self.machine)) * size
            if name == "transient_information":
                error *= size
        return rounded(known, error)

    @cached_property
    def input_error(self) -> float:
        return super().input_error + self._error_per_bit

    @property
    def _error_per_bit(self) -> float:
        return _SAFETY * self._noise * sqrt(len(self.machine))

    def with_input_error(self, known: Value) -> Value:
        return rounded(super().with_input_error(known), self._error_per_bit * (1 + known.upper))

    def afresh(self) -> "RoundedAnalysis":
        return RoundedAnalysis(replace(self.resolved, known_numerics=None))

    @cached_property
    def _noise(self) -> float:
        if self.machine.generalized:
            with suppress(LimitError):
                return max(self.machine.noise, self.resolved.numerics.copies.noise_of_runs())
        return self.machine.noise

    def _computed(self, wanted: Property) -> Value:
        method = _METHODS.get(wanted.name)
        known = method(self) if method else None
        return wanted.compute(self) if known is None else known

    def _why_open(self, wanted: Property) -> Reason:
        reason = super()._why_open(wanted)
        if reason == "out-of-budget" and self._noise_hides(wanted.name):
            return "too-few-digits"
        return reason

    def _noise_hides(self, name: str) -> bool:
        blurred = any(each.blurred for each in self.resolved.parts or [self.resolved])
        if name not in ("reverse_states", *_OF_THE_REVERSE):
            return blurred and name in _OF_THE_STATES
        if self.parts:
            return any(each.reason == "too-few-digits" for each in self.of_parts("reverse_states"))
        return blurred or bool(self.backward and self.backward.resolved.blurred)

    @cached_property
    def parts(self) -> list[tuple[float, Analysis]]:
        weights = [float(weight) for weight, _ in self.process.components]
        return list(zip(weights, map(RoundedAnalysis, self.resolved.parts)))

    @cached_property
    def reduced(self) -> "Copies | None":
        """The numerically minimal presentation of an ergodic process, if it is clear."""
        with suppress(LimitError):
            return self.resolved.numerics.reduced.copies if self.resolved.ergodic else None
        return None

    @cached_property
    def minimal(self) -> Linear | None:
        """`reduced` in rationals, for what moves little with it. Its exact roots mean nothing."""
        if self.reduced and MINIMAL_STATES.allows(self.reduced.dimension):
            return self.reduced.as_linear()
        return None

    @cached_property
    def is_invertible(self) -> bool:
        """Whether every symbol's matrix in `reduced` clearly is."""
        from catalog.theory.rounding.seeds import is_invertible

        return self.reduced is not None and is_invertible(self.reduced)

    @cached_property
    def rank_one_word(self) -> Word | None:
        from catalog.theory.rounding.seeds import rank_one_word

        with suppress(NoGapError):
            if self.reduced and not self.is_invertible:
                return rank_one_word(self.reduced)
        return None

    @property
    def has_fixing_word(self) -> bool:
        return self.rank_one_word is not None

    def as_rounded(self) -> Linear:
        """The exact minimal presentation of the numbers as they are. Raises `LimitError`."""
        return smallest_presentation(self.machine)

    @cached_property
    def complexity(self) -> Value:
        if self.finite or self.parts:
            return super().complexity
        if self.resolved.coarse:
            return self._complexity_between_partitions()
        if self.process.verdict != "infinite" or not self.reduced:
            return UNKNOWN
        if not (self.minimal and self.rank_one_word):
            return UNKNOWN
        from catalog.theory.measures.countable_rounded import rounded_complexity

        return rounded_complexity(self.reduced, self.rank_one_word, self.as_rounded)

    def _complexity_between_partitions(self) -> Value:
        with suppress(LimitError):
            fine, coarse = self.stationary.probabilities, [0.0] * len(self.machine)
            for block, p in zip(self.resolved.coarse, fine):
                coarse[block] += p
            return self.with_stationary_error(between(entropy(coarse), entropy(fine)))
        return UNKNOWN

    @property
    def may_hide_an_edge(self) -> bool:
        """What leaves a GHMM undecided is often a rare edge."""
        return self.machine.generalized and self.process.verdict == "undetermined"

    @cached_property
    def is_reversible(self) -> bool | None:
        """Whether it is its own reverse within the noise, if that is clear."""
        if self.finite and not self.parts and is_chain(self.machine):
            return is_balanced(self.machine, self.stationary)
        with suppress(LimitError):
            if self._counifilar_reverse is not None:
                return same_presented(self.machine, self._counifilar_reverse)
            if self._has_plain_arrow_of_time:
                return False
            from catalog.theory.rounding.equality import agree

            copies = self.reduced or self.resolved.numerics.copies
            same = agree(copies, copies.reversed())
            # A rare edge may be its one arrow of time.
            return None if same and self.may_hide_an_edge else same
        if self.machine.generalized:
            return None
        error = self.stationary.error + self.machine.noise
        return False if self.information.shows_arrow_of_time(error) else None

    @property
    def _has_plain_arrow_of_time(self) -> bool:
        """Whether short words differ from their reverses by far more than the noise."""
        if self.machine.generalized or len(self.machine) < _WORTH_TRYING_WORDS:
            return False
        return self.information.shows_arrow_of_time(self.stationary.error + 2 * self.machine.noise)

    @cached_property
    def _counifilar_reverse(self) -> Machine | None:
        """Where no states merge, the ε-machine reversed is unifilar, and needs no matrices."""
        if self.finite and not self.parts and is_counifilar(self.machine):
            with suppress(LimitError):
                require_affordable(self.process)
                # Each probability is then a product of three noisy numbers.
                return reversed_machine(self.machine).with_noise(3 * self.machine.noise)
        return None

    @cached_property
    def backward(self) -> "RoundedAnalysis | None":
        """Of the reverse of an ergodic process, for its states and their entropy alone."""
        if self["reversible"].value == 1:
            return self
        if self._counifilar_reverse is not None:
            return RoundedAnalysis(resolve_ergodic(self._counifilar_reverse))
        # What left the process itself undecided may hide states of its reverse.
        if self.process.verdict == "undetermined" or not self.reduced:
            return None
        if not REVERSED_MOVES.allows(self.reduced.dimension * self.reduced.symbols):
            return None
        found = resolve_numerically(self.resolved.source, self.resolved.numerics.backward)
        return _ReverseAnalysis(found, self)


class _ReverseAnalysis(RoundedAnalysis):
    def __init__(self, resolved: Resolved, forward: RoundedAnalysis) -> None:
        super().__init__(resolved)
        self.forward = forward

    @cached_property
    def is_invertible(self) -> bool:
        """Its matrices are the transposes of the forward ones, in another basis."""
        return self.forward.is_invertible

    def as_rounded(self) -> Linear:
        return self.forward.as_rounded().transposed()


def of_any_generator(machine: Machine, names: Sequence[str]) -> dict[str, Value] | None:
    """The properties of an irreducible HMM, without its ε-machine. None if they need that.

    A unifilar machine gives hμ in closed form, whether or not its states are distinct.
    """
    if set(names) != {"entropy_rate"} or not machine.is_unifilar:
        return None
    if machine.noise and has_residues(machine):
        return None
    process = Process("", "finite", machine)
    analysis = RoundedAnalysis(Resolved(process, machine)) if machine.noise else Analysis(process)
    return {name: analysis.reported(name) for name in names}


def reversed_presentation(resolved: Resolved) -> Machine:
    """The ε-machine of the time-reversed process if that is finite, or else some presentation."""
    analysis = RoundedAnalysis(resolved)
    if not resolved.parts and analysis.backward and analysis.backward.finite:
        return analysis.backward.machine
    require_affordable(resolved.process)
    return reversed_machine(resolved.process.machine)


# Each of these gives None where the property's usual method holds.


def _states(analysis: RoundedAnalysis) -> Value | None:
    coarse = analysis.resolved.coarse
    return bounded(max(coarse) + 1, len(coarse)) if coarse else None


def _rank(analysis: RoundedAnalysis) -> Value | None:
    resolved, finite, n = analysis.resolved, analysis.finite, len(analysis.machine)
    if analysis.parts or (finite and is_counifilar(analysis.machine)):
        return None
    if not resolved.ergodic:
        return bounded(1, n)
    try:
        reduced = resolved.numerics.reduced
    except LimitError:
        return bounded(2 if finite else 1, n)
    if finite:
        return bounded(max(reduced.least_rank, 2), min(reduced.most_rank, n))
    # What left the verdict undecided may also have hidden a dimension.
    decided = analysis.process.verdict == "infinite"
    return bounded(reduced.least_rank, reduced.most_rank if decided else n)


def _as_if_finite(name: str) -> "Method":
    """For what any unifilar machine gives in closed form, even if its states are not distinct."""

    def method(analysis: RoundedAnalysis) -> Value | None:
        if not analysis.resolved.coarse:
            return None
        return Analysis(replace(analysis.process, verdict="finite"))[name]

    return method


def _topological_entropy(analysis: RoundedAnalysis) -> Value | None:
    if not (analysis.resolved.ergodic or analysis.parts):
        return between(0, log2(len(analysis.machine.alphabet)))
    return _as_if_finite("topological_entropy")(analysis)


def _markov_order(analysis: RoundedAnalysis) -> Value | None:
    if analysis.process.verdict != "undetermined":
        return None
    from catalog.theory.rounding.proofs import remembers_forever

    if analysis.reduced and remembers_forever(analysis.reduced):
        return exact(inf)
    return bounded(int(analysis["states"].lower > 1), inf)


def _period(analysis: RoundedAnalysis) -> Value | None:
    machine = analysis.machine
    if analysis.finite or analysis.parts:
        return None
    if not analysis.resolved.ergodic:
        return UNKNOWN
    most = len(machine)
    if not machine.generalized:
        most = graph.period(machine.successors(), range(len(machine)))
    if most > 1 and analysis.reduced and not analysis.resolved.coarse:
        from catalog.theory.rounding.proofs import spectral_period

        if found := spectral_period(analysis.reduced):
            return bounded(1, found) if analysis.may_hide_an_edge else exact(found)
    return bounded(1, most)


def _synchronizes(analysis: RoundedAnalysis) -> Value | None:
    if analysis.finite or analysis.parts:
        return None
    if analysis.resolved.coarse or not analysis.reduced or analysis["rank"].width:
        return UNKNOWN
    if analysis.rank_one_word is not None:
        return exact(1)
    return exact(0) if analysis.reduced.dimension > 1 and analysis.is_invertible else UNKNOWN


def _synchronizing_word(analysis: RoundedAnalysis) -> Value | None:
    if analysis.finite or analysis["synchronizes"].value != 1:
        return None
    word = analysis.machine.spell(analysis.rank_one_word or ())
    return exact(len(word), word)


def _reverse_states(analysis: RoundedAnalysis) -> Value:
    if analysis.parts:
        return combination((1, each) for each in analysis.of_parts("reverse_states"))
    return (
        analysis.backward["states"] if analysis.backward else bounded(analysis["rank"].lower, inf)
    )


def _reverse_complexity(analysis: RoundedAnalysis) -> Value:
    if analysis.parts:
        return analysis.mixed(analysis.of_parts("reverse_complexity"), with_choice=True)
    return analysis.backward.complexity if analysis.backward else UNKNOWN


def _causal_irreversibility(analysis: RoundedAnalysis) -> Value:
    forward = analysis["statistical_complexity"]
    if analysis["reversible"].value == 1 and forward.upper < inf:
        return exact(0.0)
    return combination([(1, forward), (-1, analysis["reverse_complexity"])])


def _reversible(analysis: RoundedAnalysis) -> Value:
    known = analysis.is_reversible
    return UNKNOWN if known is None else exact(int(known))


Method = Callable[[RoundedAnalysis], Value | None]

_METHODS: dict[str, Method] = {
    "states": _states,
    "rank": _rank,
    "entropy_rate": _as_if_finite("entropy_rate"),
    "topological_entropy": _topological_entropy,
    "markov_order": _markov_order,
    "period": _period,
    "synchronizes": _synchronizes,
    "synchronizing_word": _synchronizing_word,
    "reverse_states": _reverse_states,
    "reverse_complexity": _reverse_complexity,
    "causal_irreversibility": _causal_irreversibility,
    "reversible": _reversible,
}
