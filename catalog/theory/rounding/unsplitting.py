"""Undoing the splitting of an HMM's states, where rounding hides it from `refinement.simplify`.

States are joined if they give each symbol and block the same probability within the noise: looking
forward, or looking backward by Bayes' rule. Only sums and products of positive numbers take part,
so a rare edge is as sharp here as any other, which it is not in linear algebra.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from math import log

from catalog.errors import LimitError
from catalog.theory.algebra.partition import number_classes
from catalog.theory.algebra.stationary import stationary
from catalog.theory.epsilon.refinement import followed, merged, simplify
from catalog.theory.machine import Machine
from catalog.theory.rounding.merging import cut_at_gaps, spread_is_within
from catalog.theory.rounding.rationals import plain_row
from catalog.theory.rounding.resolution import WITHIN, resolution_of

_MOST_TURNS = 8
"""Of joining forward and then backward. Linear algebra finds what they leave."""
_MOST_ROUNDS = 30
"""Of refining a partition. States that only a longer word parts are left to linear algebra too."""

Edge = tuple[int, int, int, float]
"""(source, symbol, target, probability)"""


def unsplit(machine: Machine) -> tuple[Machine, Sequence[int | None]]:
    """`simplify`, within the noise of an irreducible HMM.

    >>> from catalog.theory.validation import machine_of
    >>> u, v = 0.2**0.5, 0.1**0.5
    >>> unsplit(machine_of(f"A A 0 {u/7}; A B 0 {1/3 - u/7}; A A 1 2/3;"
    ...                    f"B A 0 {v/7}; B B 0 {1/3 - v/7}; B B 1 2/3"))
    (<Machine: A A 0 1/3; A A 1 2/3>, [0, 0])
    """
    machine, places = simplify(machine)
    with suppress(LimitError):
        for _ in range(_MOST_TURNS if machine.noise else 0):
            states = len(machine)
            for join in (_joined_by_future, _joined_by_past):
                if not machine.is_unifilar:
                    machine, moved = join(machine)
                    places = followed(places, moved)
            if len(machine) == states:
                break
    return machine, places


def merged_by_weight(machine: Machine, block_of: list[int]) -> Machine:
    """A unifilar machine with each block as one state, which is visited as often as they were.

    Rare edges may agree within the noise and yet be many times one another. One state's cannot then
    stand for the rest, since they decide how long the process stays in each of its parts.
    """
    if max(block_of) + 1 < len(machine) and min(machine.floats) > 0:
        rows = machine.arcs.by_state(list(map(log, machine.floats)))
        if not spread_is_within(rows, block_of, WITHIN * machine.noise):
            with suppress(LimitError):
                if min(weights := stationary(machine).probabilities) > 0:
                    return _averaged(machine, block_of, weights)
    return merged(machine, block_of)


def _edges(machine: Machine) -> list[Edge]:
    arcs = machine.arcs
    return list(zip(arcs.sources(), arcs.symbols, arcs.targets, machine.floats))


def _joined_by_future(machine: Machine) -> tuple[Machine, Sequence[int | None]]:
    block_of = _blocks(_edges(machine), len(machine), machine.noise)
    return _averaged(machine, block_of, [1.0] * len(machine)), block_of


def _joined_by_past(machine: Machine) -> tuple[Machine, Sequence[int | None]]:
    """States that are joined get no new number, since their average has another future."""
    solved = stationary(machine)
    weights = solved.probabilities
    if min(weights) <= solved.error / machine.noise:
        return machine, range(len(machine))
    backward = [(j, x, i, p * weights[i] / weights[j]) for i, x, j, p in _edges(machine)]
    block_of = _blocks(backward, len(machine), machine.noise)
    sizes = Counter(block_of)
    kept = [block if sizes[block] == 1 else None for block in block_of]
    return _averaged(machine, block_of, weights), kept


def _blocks(edges: list[Edge], states: int, noise: float) -> list[int]:
    """The coarsest lumpable partition across clear gaps. If there is none, each state is alone."""
    alone = list(range(states))
    if min(p for _, _, _, p in edges) <= 0:  # Too small for a float.
        return alone
    block_of = [0] * states
    for _ in range(_MOST_ROUNDS):
        sums: list[dict[tuple[int, int], float]] = [{} for _ in alone]
        for source, symbol, target, p in edges:
            key = symbol, block_of[target]
            sums[source][key] = sums[source].get(key, 0.0) + p
        allowed = number_classes([(block, *sorted(row)) for block, row in zip(block_of, sums)])
        rows = [[log(row[key]) for key in sorted(row)] for row in sums]
        finer = cut_at_gaps(rows, allowed, resolution_of(noise).gap * noise)
        if finer in (block_of, alone):
            return finer if spread_is_within(rows, finer, WITHIN * noise) else alone
        block_of = finer
    return alone


def _averaged(machine: Machine, block_of: list[int], weights: Sequence[float]) -> Machine:
    """Each block as one state, whose edges are the weighted average of its members' edges."""
    blocks = max(block_of) + 1
    if blocks == len(machine):
        return machine
    totals = [0.0] * blocks
    names: dict[int, str] = {}
    for name, block, weight in zip(machine.states, block_of, weights):
        totals[block] += weight
        names.setdefault(block, name)
    sums: list[dict[tuple[int, int], float]] = [{} for _ in totals]
    for source, symbol, target, p in _edges(machine):
        block, key = block_of[source], (symbol, block_of[target])
        sums[block][key] = sums[block].get(key, 0.0) + p * weights[source] / totals[block]
    rows = [
        plain_row([(*key, row[key]) for key in sorted(row)], [0.0] * len(row), machine.noise)
        for row in sums
    ]
    return Machine(tuple(names.values()), machine.alphabet, rows, noise=machine.noise)
