"""The canonical form of an ε-machine, which no choice of state names can change."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Protocol, Self, TypeVar

from catalog.theory.algebra.graph import breadth_first
from catalog.theory.algebra.loops import as_list
from catalog.theory.arcs import arcs_leaving, renumbering
from catalog.theory.epsilon.refinement import unifilar_emissions
from catalog.theory.machine import Machine, state_names


class Ordered(Protocol):
    """What can be sorted and hashed."""

    def __lt__(self, other: Self, /) -> bool: ...
    def __hash__(self) -> int: ...


Label = TypeVar("Label", bound=Ordered)
Successors = Callable[[int], Sequence[int]]


def root_candidates(labels: Sequence[Label], successors: Successors) -> list[int]:
    """Narrow the states down by a rule that ignores their names.

    Take the first word, shortest first, after which the candidates do not all show the same
    label. Keep the smallest group that agrees, and of equal groups the one with the least label.
    Repeat. Each round at least halves the candidates, and those left have equal futures.
    States of equal label must list their successors by the same symbols.
    """
    candidates = list(range(len(labels)))
    ends: list[int] | None = candidates
    while ends:
        groups: dict[Label, list[int]] = defaultdict(list)
        for candidate, end in zip(candidates, ends):
            groups[labels[end]].append(candidate)
        candidates = min([(len(group), label, group) for label, group in groups.items()])[2]
        ends = _first_disagreement(candidates, labels, successors) if len(candidates) > 1 else None
    return candidates


def _first_disagreement(
    states: list[int], labels: Sequence[Label], successors: Successors
) -> list[int] | None:
    """Where the first word that tells the states apart leads each (Hopcroft and Karp)."""
    leader: dict[int, int] = {}

    def find(state: int) -> int:
        while (above := leader.get(state, state)) != state:
            leader[state] = leader.get(above, above)
            state = leader[state]
        return state

    queue: list[Sequence[int]] = [states]
    for ends in queue:
        label = labels[ends[0]]
        if any(labels[end] != label for end in ends):
            return list(ends)
        # States joined by earlier words can only disagree where those words did first.
        joined, *others = {find(end) for end in ends}
        if others:
            leader.update(dict.fromkeys(others, joined))
            queue.extend(zip(*map(successors, ends)))
    return None


def canonical_form(machine: Machine) -> tuple[Machine, list[int]]:
    """An ε-machine numbered breadth first, by symbol, from its root; and each state's number.

    Two ε-machines are isomorphic just when their canonical forms are equal. docs/ids.md states the
    rule, and ids depend on it.

    >>> from catalog.theory.validation import machine_of
    >>> canonical_form(machine_of("odd even 1; even odd 1; even even 0"))
    (<Machine: A A 0 1/2; A B 1 1/2; B A 1 1>, [1, 0])
    """
    offsets, _, targets, _, _ = machine.columns
    emissions = unifilar_emissions(machine)
    (root,) = root_candidates(emissions, lambda state: targets[offsets[state] : offsets[state + 1]])
    order = breadth_first(machine.sources, targets, len(machine), root)
    number = renumbering(order, len(order))
    arcs = arcs_leaving(machine.columns, order, number)
    canonical = Machine(state_names(len(order)), machine.alphabet, arcs, noise=machine.noise)
    canonical.is_unifilar = True
    return canonical, as_list(number)
