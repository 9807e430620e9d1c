"""From a machine in rounded floats to the process that it stands for.

The steps are those of `process.derive`, at the resolution of the numbers:

1. drop the edges that are only noise (`faint`), and the transient states;
2. undo the splitting of states (`unsplitting`), and in a unifilar class, merge the states that
   differ only by noise (`merging`);
3. reduce any other class to its numerically minimal presentation (`minimal`), and decide there
   (`history`);
4. join the classes that are one process within the noise.

The id takes no part: it stays that of the numbers as rounded. NumPy is loaded only for step 3.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from catalog.errors import LimitError
from catalog.theory.algebra.absorption import visited_classes
from catalog.theory.algebra.graph import recurrent_classes
from catalog.theory.algebra.stationary import exact_stationary
from catalog.theory.epsilon.canonical import canonical_form
from catalog.theory.epsilon.ghmm import with_stationary_start
from catalog.theory.epsilon.refinement import followed
from catalog.theory.machine import Machine, disjoint_union
from catalog.theory.process import Process, mixture
from catalog.theory.rounding.faint import has_faint_edges, without_faint_edges, without_residues
from catalog.theory.rounding.merging import partitions
from catalog.theory.rounding.resolution import NoGapError, resolution_of
from catalog.theory.rounding.unsplitting import merged_by_weight, unsplit

if TYPE_CHECKING:
    from catalog.theory.rounding.minimal import Numerics

_NO_ID = ""
"""A resolved process has no id, since equality within rounding is not transitive."""


@dataclass(frozen=True)
class Resolved:
    """A process at the resolution of the numbers that it was given in."""

    process: Process
    """Its verdict and its machine, whose `noise` is that of its probabilities."""
    source: Machine
    """The presentation that questions of linear algebra are put to."""
    causal_states: Sequence[int | None] = ()
    """For each state of the machine that was given, the causal state with its future, if any."""
    coarse: Sequence[int] = ()
    """For a unifilar machine with no clear gap: the block of each state, where all doubts merge."""
    kept_symbols: bool = True
    """Whether no symbol was dropped as noise, or might have been."""
    parts: Sequence["Resolved"] = ()
    """A mixture's components, in the order of `process.components`."""
    ergodic: bool = True
    """False for a mixture, and for what may be one."""
    known_numerics: "Numerics | None" = None
    blurred: bool = False
    """Whether it is the noise that leaves the verdict undetermined, and not a limit."""

    @cached_property
    def numerics(self) -> "Numerics":
        """Raises LimitError if the source is too large for dense matrices."""
        from catalog.theory.rounding.minimal import numerics_of

        return self.known_numerics or numerics_of(self.source)


def resolve(machine: Machine) -> Resolved:
    """The process that a machine with `noise` stands for.

    Here the Even process has its first state split in two, with weights that had to be rounded:

    >>> from catalog.theory.validation import draft_of, validate
    >>> u, v, w = 0.2**0.5, 0.1**0.5, 0.3**0.5
    >>> edges = [("A", "A", 0, u), ("A", "C", 0, 0.5 - u), ("A", "B", 1, 0.5), ("C", "A", 0, v)]
    >>> edges += [("C", "C", 0, 0.5 - v), ("C", "B", 1, 0.5)]
    >>> edges += [("B", "A", 1, w), ("B", "C", 1, 1 - w)]
    >>> resolve(validate(draft_of(edges)).machine).process.epsilon_machine
    <Machine: A A 0 1/2; A B 1 1/2; B A 1 1>
    """
    given = with_stationary_start(machine)
    try:
        machine = without_residues(given)
    except NoGapError as error:
        return _maybe_mixture(given, str(error))
    classes = _weighted_classes(machine)
    parts = [resolve_ergodic(part) for _, _, part in classes]
    try:
        whole, places = mixed([(weight, part) for (_, weight, _), part in zip(classes, parts)])
    except NoGapError as error:
        return _maybe_mixture(machine, str(error))
    causal_states: list[int | None] = [None] * len(machine)
    if whole.process.verdict == "finite":
        for (states, _, _), part, offset in zip(classes, parts, places):
            for state, causal in zip(states, part.causal_states if offset is not None else ()):
                causal_states[state] = None if causal is None else causal + (offset or 0)
    kept_symbols = machine is given and not machine.generalized
    return replace(whole, causal_states=causal_states, kept_symbols=kept_symbols)


def resolve_process(process: Process) -> Resolved:
    """`resolve` for the machine that a process was `rounded_from`, without its `causal_states`.

    As a rule the states of a unifilar machine are clearly distinct, and it is known already.
    """
    given, known = process.rounded_from or process.machine, process.machine
    faint = has_faint_edges(given, given.noise)
    plain = given.is_unifilar and not (given.generalized or known.start or faint)
    if plain and partitions(known, resolution_of(given.noise)).coarse[-1] == len(known) - 1:
        return Resolved(process, known)
    return resolve(given)


def _weighted_classes(machine: Machine) -> list[tuple[list[int], Fraction, Machine]]:
    """The states, the weight and the machine of each recurrent class that the start reaches."""
    classes = recurrent_classes(machine.successors())
    if machine.generalized:
        return _generalized_classes(machine, classes)
    visited = visited_classes(machine, classes)
    return [(states, weight, machine.restricted(states)) for states, weight in visited]


def _generalized_classes(
    machine: Machine, classes: list[list[int]]
) -> list[tuple[list[int], Fraction, Machine]]:
    """A GHMM is taken apart only where its graph falls into pieces of positive weight."""
    start = machine.start or ()
    weights = [sum([start[state] for state in states], Fraction(0)) for states in classes]
    if len(classes) == 1 or sum(map(len, classes)) < len(machine) or min(weights) <= 0:
        return [(list(range(len(machine))), Fraction(1), machine)]
    found = []
    for states, weight in zip(classes, weights):
        part, shares = machine.restricted(states), tuple(start[state] / weight for state in states)
        piece = Machine(part.states, part.alphabet, part.arcs, shares, True, machine.noise)
        found.append((states, weight, piece))
    return found


def stationary_presentation(machine: Machine) -> Machine:
    """A machine of the same process that is irreducible, or has a stationary start."""
    if machine.generalized:
        return with_stationary_start(machine)
    classes = [(weight, unsplit(part)[0]) for _, weight, part in _weighted_classes(machine)]
    if len(classes) == 1:
        return classes[0][1]
    start = [weight * p for weight, part in classes for p in exact_stationary(part)]
    return disjoint_union([part for _, part in classes], start)


def _maybe_mixture(machine: Machine, reason: str) -> Resolved:
    source = stationary_presentation(machine)
    process = Process(_NO_ID, "undetermined", source, reason)
    unmatched = [None] * len(machine)
    return Resolved(process, source, unmatched, kept_symbols=False, ergodic=False, blurred=True)


def resolve_ergodic(machine: Machine) -> Resolved:
    """Of an irreducible HMM, or a GHMM."""
    if machine.is_unifilar and not machine.generalized:
        return _resolve_unifilar(machine)
    lumped, places = (machine, range(len(machine))) if machine.generalized else unsplit(machine)
    if lumped.is_unifilar and not lumped.generalized:
        found = _resolve_unifilar(lumped)
    else:
        found = resolve_numerically(lumped)
    return replace(found, causal_states=followed(places, found.causal_states))


def _resolve_unifilar(machine: Machine) -> Resolved:
    coarse, fine = partitions(machine, resolution_of(machine.noise))
    smaller = merged_by_weight(machine, fine)
    if coarse != fine:
        reason = "some of its states are neither one within the noise nor clearly two"
        process = Process(_NO_ID, "undetermined", smaller, reason)
        blocks = list(dict(zip(fine, coarse)).values())
        return Resolved(process, smaller, [None] * len(machine), blocks, blurred=True)
    canonical, number = canonical_form(smaller)
    return Resolved(Process(_NO_ID, "finite", canonical), canonical, followed(fine, number))


def resolve_numerically(machine: Machine, numerics: "Numerics | None" = None) -> Resolved:
    """Step 3. `numerics` may present another process on the machine's alphabet: its reverse."""
    from catalog.theory.rounding.history import decide
    from catalog.theory.rounding.minimal import numerics_of

    unmatched = [None] * len(machine)
    try:
        numerics = numerics or numerics_of(machine)
    except LimitError as error:
        return Resolved(Process(_NO_ID, "undetermined", machine, str(error)), machine, unmatched)
    found = decide(machine, numerics)
    if not (found.machine and found.causal_states):
        process = Process(_NO_ID, found.verdict, machine, found.reason)
        return Resolved(process, machine, unmatched, known_numerics=numerics, blurred=found.blurred)
    canonical, number = canonical_form(found.machine)
    causal_states = followed(found.causal_states, number)
    process = Process(_NO_ID, "finite", canonical)
    return Resolved(process, machine, causal_states, known_numerics=numerics)


def mixed(parts: Sequence[tuple[Fraction, Resolved]]) -> tuple[Resolved, list[int | None]]:
    """Step 4: the mixture, and where in its machine each part begins, unless it joined another."""
    if len(parts) == 1:
        return parts[0][1], [0]
    weights: dict[int, Fraction] = {}
    for place, (weight, part) in enumerate(parts):
        first = next((i for i in weights if _one_process(parts[i][1], part)), place)
        weights[first] = weights.get(first, 0) + weight
    offsets: list[int | None] = [None] * len(parts)
    if len(weights) == 1:
        return parts[0][1], [0, *offsets[1:]]
    # Numbers stand in for the ids by which a mixture tells its components apart.
    whole = mixture(
        [(w, replace(parts[i][1].process, known_id=str(i + 1))) for i, w in weights.items()]
    )
    places = [int(component.id) - 1 for _, component in whole.components]
    offset = 0
    for place in places:
        offsets[place] = offset
        offset += len(parts[place][1].process.machine)
    members = [parts[place][1] for place in places]
    return Resolved(whole, whole.machine, parts=members, ergodic=False), offsets


def _one_process(first: Resolved, second: Resolved) -> bool:
    same = same_presented(first.source, second.source)
    if same is None:
        raise NoGapError("two of its components are neither one within the noise nor clearly two")
    return same


def same_within_rounding(first: Machine, second: Machine) -> bool | None:
    """Whether two machines, not both exact, give every word one probability within their noise.

    It is None where the numbers show no clear gap, or the machines are too large to tell.

    >>> from catalog.theory.validation import machine_of
    >>> coin = machine_of("A A 0 1/1000003; A A 1 1000002/1000003")
    >>> floats = machine_of(f"A A 0 {1 / 1000003}; A A 1 {1000002 / 1000003}")
    >>> coin == floats, same_within_rounding(coin, floats)
    (False, True)
    """
    same = same_presented(stationary_presentation(first), stationary_presentation(second))
    if same:
        return True
    # One may have an edge that the other lacks, if it is within the noise of 0.
    noise = max(first.noise, second.noise)
    if not (has_faint_edges(first, noise) or has_faint_edges(second, noise)):
        return same
    cleared = same_presented(_without_faint(first, noise), _without_faint(second, noise))
    return cleared or (None if same is None else cleared)


def _without_faint(machine: Machine, noise: float) -> Machine:
    try:
        return stationary_presentation(without_faint_edges(machine, noise))
    except NoGapError:
        return stationary_presentation(machine)


def same_presented(first: Machine, second: Machine) -> bool | None:
    """`same_within_rounding` for stationary presentations, whose faint edges are real."""
    if not (_is_generator(first) and _is_generator(second)):
        from catalog.theory.rounding.equality import machines_agree

        try:
            return machines_agree(first, second)
        except LimitError:
            first, second = (_smallest(each) for each in (first, second))
            if not (_is_generator(first) and _is_generator(second)):
                return None
    # Irreducible unifilar machines are one process just when some state of each has one future.
    union = disjoint_union([first, second])
    coarse, fine = partitions(union, resolution_of(union.noise))
    if not set(fine[: len(first)]).isdisjoint(fine[len(first) :]):
        return True
    return False if set(coarse[: len(first)]).isdisjoint(coarse[len(first) :]) else None


def _is_generator(machine: Machine) -> bool:
    return machine.is_unifilar and not machine.start


def _smallest(machine: Machine) -> Machine:
    return resolve(machine).process.machine if machine.noise else machine
