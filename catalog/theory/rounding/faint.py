"""Edges so faint that they may be only what arithmetic left of a zero, such as 1 − 0.7 − 0.3."""

from math import frexp, ldexp

from catalog.theory.algebra.graph import recurrent_classes
from catalog.theory.algebra.ratios import shares
from catalog.theory.algebra.stationary import stationary
from catalog.theory.arcs import Arcs, arcs_at, without_unused_symbols
from catalog.theory.machine import Machine
from catalog.theory.rounding.resolution import (
    DOUBLE,
    FAINTEST,
    SINGLE,
    WITHIN,
    NoGapError,
    resolution_of,
)

_FAINTEST_RESIDUE = 1e-4
"""Cancellation leaves a zero, or else at least this share of the absolute noise."""
_RESIDUE_BITS = 6
"""The difference of two float32s that agree to their last few bits has no more bits than this."""
_DOUBLE_RESIDUE_BITS = 16
"""The same for float64s, from 1 down to a thousandth."""


def has_faint_edges(machine: Machine, noise: float) -> bool:
    """Whether an HMM has an edge that numbers with this noise cannot tell from 0."""
    return not machine.generalized and min(machine.floats) < faint_below(noise)


def faint_below(noise: float) -> float:
    """An edge of less probability cannot be told from 0."""
    return WITHIN * resolution_of(noise).absolute


def without_faint_edges(machine: Machine, noise: float) -> Machine:
    """An HMM without any edge that is within this noise of 0. Raises as `without_residues` does."""
    if not has_faint_edges(machine, noise):
        return machine
    least = faint_below(noise)
    return _cleared(machine, [p >= least for p in machine.floats])


def without_residues(machine: Machine) -> Machine:
    """An HMM without the faint edges that arithmetic may have left. It keeps all its states.

    Any other faint edge is a rare event, and stays. All stay if they change how often states are
    visited. Raises NoGapError if they decide which states are visited at all.

    >>> from catalog.theory.validation import machine_of
    >>> without_residues(machine_of("A A 0 1; A A 1 5.551115123125783e-17"))
    <Machine: A A 0 1>
    """
    if not has_faint_edges(machine, machine.noise):
        return machine
    kept = [not _is_residue(p, machine) for p in machine.floats]
    return machine if all(kept) else _cleared(machine, kept)


def has_residues(machine: Machine) -> bool:
    """Whether an HMM has an edge that arithmetic may have left of a zero."""
    floats = machine.arrays.floats
    faint = floats[floats < faint_below(machine.noise)]
    return any(_is_residue(p, machine) for p in faint.tolist())


def _is_residue(p: float, machine: Machine) -> bool:
    """A float32 is often a float64 that was cast, so it may hold the residues of either type."""
    if p < FAINTEST:
        # A fit leaves edges of any smallness where it means none, and is seldom unifilar.
        if not machine.is_unifilar:
            return True
        could_cancel = p >= _FAINTEST_RESIDUE * DOUBLE.absolute
        return could_cancel and _has_few_bits(p, _DOUBLE_RESIDUE_BITS, machine.noise)
    could_cancel = _FAINTEST_RESIDUE * SINGLE.absolute <= p < faint_below(machine.noise)
    return could_cancel and _has_few_bits(p, _RESIDUE_BITS, machine.noise)


def _has_few_bits(p: float, most: int, noise: float) -> bool:
    bits = ldexp(frexp(p)[0], most)
    return abs(bits - round(bits)) <= WITHIN * noise * bits


def _cleared(machine: Machine, kept: list[bool]) -> Machine:
    """With only the edges that are kept, if it then visits the same states, and as often."""
    cleared = _with_edges(machine, kept)
    before, after = (recurrent_classes(each.successors()) for each in (machine, cleared))
    if before == after:
        return machine if any(_reweighs(machine, cleared, each) for each in before) else cleared
    # A fit may leave states that only faint edges enter. They go too, if nothing stays in them.
    if len(before) == len(after) == 1 and not machine.is_unifilar:
        weights = dict(zip(before[0], stationary(machine.restricted(before[0])).probabilities))
        staying = sum(weights.get(state, 0.0) for state in after[0])
        if staying > 1 - resolution_of(machine.noise).relative:
            return cleared
    raise NoGapError("edges that are within the noise of 0 decide which states it visits")


def _reweighs(machine: Machine, cleared: Machine, states: list[int]) -> bool:
    """Whether the dropped edges change how often these states are visited.

    They do where they carry a share of the flow between parts that seldom meet.
    """
    old, new = (stationary(each.restricted(states)).probabilities for each in (machine, cleared))
    change = sum(abs(float(p) - float(q)) for p, q in zip(old, new))
    return change > max(machine.noise, DOUBLE.relative)


def _with_edges(machine: Machine, kept: list[bool]) -> Machine:
    """With each state's remaining edges rescaled to sum to 1."""
    old, new = machine.arcs, Arcs([0], [], [], [], [])
    for row in old.by_state(list(range(machine.size))):
        places = [place for place in row if kept[place]]
        _, symbols, targets, above, below = arcs_at(old, places, [])
        if len(places) < len(row):
            above, below = shares(above, below)
        for column, added in zip(new[1:], (symbols, targets, above, below)):
            column.extend(added)
        new.offsets.append(len(new.symbols))
    alphabet, arcs = without_unused_symbols(machine.alphabet, new)
    return Machine(machine.states, alphabet, arcs, machine.start, noise=machine.noise)
