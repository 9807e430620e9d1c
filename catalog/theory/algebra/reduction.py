"""State reduction: the stationary distribution of an irreducible chain, over any field.

The method is that of Grassmann, Taksar and Heyman (GTH). Watch the chain only while it is outside
a state k. What is seen is again a chain, with the same stationary weights, in which

    rate(i → j)  gains  rate(i → k) · rate(k → j) / leaving(k),    leaving(k) = Σⱼ rate(k → j).

Remove states until one is left, and give it weight 1. Then put them back in reverse order, each
with the weight that balances its flows: weight(k) · leaving(k) = Σᵢ weight(i) · rate(i → k).

Nothing is ever subtracted, so in floating point every weight has a small relative error, however
slowly the chain mixes. `dense` does the same to whole blocks of states.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from math import inf
from operator import add
from typing import Generic, Protocol, Self, TypeVar

from catalog.theory.algebra.forward import Ring


class Field(Ring, Protocol):
    """Numbers that also divide: floats, decimals, rationals, residues, rational functions."""

    def __truediv__(self, other: Self, /) -> Self: ...


Scalar = TypeVar("Scalar", bound=Field)

Rates = list[dict[int, Scalar]]
"""For each state, the probability of moving to each other state. Loops play no part."""

ROUNDS = (4, 9, 20, 50, 132)
"""The most edges that one removal may reroute, round by round. Cheap states go first, which keeps
the chain sparse. Past the last round, a dense solver costs less."""

SAFE = 1e-90
"""While float weights and rates of leaving stay above this, a path that underflow loses is too
rare to matter."""


def rates_of(rows: Iterable[Iterable[tuple[int, int, Scalar]]]) -> Rates[Scalar]:
    """The chain on a machine's states: its edges without their symbols, and without loops."""
    rates: Rates[Scalar] = []
    for source, row in enumerate(rows):
        leaving: dict[int, Scalar] = {}
        for _, target, p in row:
            if target != source:
                leaving[target] = leaving[target] + p if target in leaving else p
        rates.append(leaving)
    return rates


Removal = tuple[int, list[tuple[int, Scalar]], Scalar]
"""A state as it was removed: itself, (source, rate) for each edge into it, and its leaving rate."""


class Reduction(Generic[Scalar]):
    """A chain from which states are being removed. It changes the rates that it is given."""

    def __init__(self, rates: Rates[Scalar]) -> None:
        self.rates = rates
        self.kept = list(range(len(rates)))
        self.removals: list[Removal[Scalar]] = []
        self._sources: list[set[int]] = [set() for _ in rates]
        for source, row in enumerate(rates):
            for target in row:
                self._sources[target].add(source)

    def remove_states(self, most_edges: float = inf) -> None:
        """Remove each state in turn whose removal reroutes at most so many edges. One stays."""
        rates, sources, kept = self.rates, self._sources, []
        for state in self.kept:
            if 0 < len(rates[state]) * len(sources[state]) <= most_edges:
                self._remove(state)
            else:
                kept.append(state)
        self.kept = kept

    def remove_if_narrow(self, most_edges: int) -> None:
        """Remove all states but one, if the chain has a `narrow_order`."""

        def neighbours(layer: Sequence[int]) -> Iterable[int]:
            return (j for i in layer for j in (*self.rates[i], *self._sources[i]))

        if order := narrow_order(self.kept[0], neighbours, most_edges):
            self.kept = order
            self.remove_states()

    def _remove(self, state: int) -> None:
        rates, sources = self.rates, self._sources
        leaving = reduce(add, rates[state].values())
        entering = [(source, rates[source].pop(state)) for source in sources[state]]
        for target, onward in rates[state].items():
            share, into = onward / leaving, sources[target]
            into.remove(state)
            for source, p in entering:
                if source in into:
                    rates[source][target] += p * share
                elif source != target:
                    rates[source][target] = p * share
                    into.add(source)
        self.removals.append((state, entering, leaving))

    def least_operations(self) -> int:
        """The arithmetic that it takes to remove these states, put them back and normalise."""
        return sum(
            (len(entering) + 1) * (len(self.rates[state]) + 1)
            for state, entering, _ in self.removals
        )

    def remaining(self) -> Rates[Scalar]:
        """The chain on the states that are kept, numbered in their order."""
        number = {state: i for i, state in enumerate(self.kept)}
        return [{number[j]: p for j, p in self.rates[i].items()} for i in self.kept]

    def restored(self, kept_weights: Sequence[Scalar]) -> list[Scalar]:
        """The stationary weights of all states, in the scale of those of the remaining chain."""
        weights = [kept_weights[0]] * len(self.rates)
        for state, weight in zip(self.kept, kept_weights):
            weights[state] = weight
        for state, entering, leaving in reversed(self.removals):
            weights[state] = reduce(add, [weights[i] * p for i, p in entering]) / leaving
        return weights


def narrow_order(
    root: int, neighbours: Callable[[Sequence[int]], Iterable[int]], most_edges: int
) -> list[int] | None:
    """An order of removal that reroutes only about so many edges in all, if one is at hand.

    That is so for a long, narrow chain. Its states lie in small layers by their distance from
    one of them, and removing the farthest layer adds edges only within the next.
    """
    order, layer, seen, edges = [], [root], {root}, 0
    while layer:
        order += layer
        layer = sorted(set(neighbours(layer)) - seen)
        seen.update(layer)
        edges += len(layer) ** 3
        if edges > most_edges:
            return None
    return order[::-1]


def normalised(weights: Sequence[Scalar]) -> list[Scalar]:
    """The weights divided by their sum."""
    mass = reduce(add, weights)
    return [weight / mass for weight in weights]


def stationary_over(rows: Iterable[Iterable[tuple[int, int, Scalar]]], one: Scalar) -> list[Scalar]:
    """The stationary distribution of an irreducible machine's rows, in the field of `one`.

    Modulo a prime it raises ZeroDivisionError if the prime divides a state's rate of leaving.

    >>> from fractions import Fraction
    >>> half, one = Fraction(1, 2), Fraction(1)
    >>> stationary_over([[(0, 0, half), (1, 1, half)], [(1, 0, one)]], one)
    [Fraction(2, 3), Fraction(1, 3)]
    """
    reduction = Reduction(rates_of(rows))
    for most_edges in (*ROUNDS, inf):
        reduction.remove_states(most_edges)
    return normalised(reduction.restored([one]))
