"""Recognising processes that differ only in the names of their symbols."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from itertools import chain, groupby, pairwise, permutations, product
from math import factorial, prod
from operator import add, eq, itemgetter

from catalog.errors import LimitError
from catalog.theory.algebra.budgets import Limit
from catalog.theory.algebra.graph import reach
from catalog.theory.algebra.linear import Modular, modular_presentation
from catalog.theory.algebra.loops import items_at
from catalog.theory.algebra.matrices import field_under
from catalog.theory.algebra.partition import number_classes
from catalog.theory.epsilon.canonical import canonical_form, root_candidates
from catalog.theory.epsilon.identity import (
    KEY_LENGTH,
    PRIMES,
    digest,
    exact_standard,
    finite_id,
    mixture_id,
)
from catalog.theory.machine import Arc, Machine
from catalog.theory.process import Process

_NO_NODE = "The ε-machine's graph orders them, or else it has no relabelling node"
SYMBOL_ORDERS = Limit(720, "orders", "Trying the orders of symbols whose edges are alike", _NO_NODE)
ORDER_WORK = Limit(2_000_000, "edges", "The machines that those orders give, in all", _NO_NODE)
ROOT_WORK = Limit(
    200_000,
    "edges, times the states that could be its root",
    "Ordering symbols by an ε-machine's graph",
    "It has no relabelling node",
)
_EDGES_PER_ENTRY = 20
"""A matrix entry of a fingerprint is charged as so many edges."""

Trait = list[tuple[float, ...]]
"""What can be said of a symbol without any symbol's name."""


def relabelling_class(process: Process) -> tuple[str, tuple[str, ...]] | None:
    """A hash that renaming symbols does not change, and the symbols in the order that gives it.

    Symbols are sorted by traits that ignore their names, and every order of the ties is tried.
    Where those are too many, the ε-machine's graph may order them. None where it does not.
    """
    try:
        key, order = min(_relabellings(process), default=("", ()))
    except (ZeroDivisionError, LimitError):
        return None
    return (key[:KEY_LENGTH], order) if key else None


def _relabellings(process: Process) -> list[tuple[str, tuple[str, ...]]]:
    machine, finite = process.machine, process.verdict == "finite"
    modular = None if finite else _residues(machine)
    traits = _edge_traits(machine) if modular is None else _run_traits(modular)
    ranked = sorted(range(len(traits)), key=traits.__getitem__)
    ties = [list(group) for _, group in groupby(ranked, traits.__getitem__)]
    orders = [ranked] if len(ties) == len(ranked) else _orders_to_try(process, ties)
    places = _places(len(traits))
    return [
        (_relabelled_key(process, dict(zip(order, places)), modular), order)
        for order in map(machine.spell, orders)
    ]


def _orders_to_try(process: Process, ties: list[list[int]]) -> Iterable[Iterable[int]]:
    """Every order of the symbols that tie, or past the limits, those that the graph suggests."""
    machine, finite = process.machine, process.verdict == "finite"
    # Ten symbols that tie are far past the limit already.
    count = prod(factorial(min(len(tie), 10)) for tie in ties)
    cost = machine.size if finite else len(machine) ** 2 * len(machine.alphabet) * _EDGES_PER_ENTRY
    if count <= 2 or (SYMBOL_ORDERS.allows(count) and ORDER_WORK.allows(count * cost)):
        return map(chain.from_iterable, product(*map(permutations, ties)))
    return _orders_of_appearance(machine, ties) if finite and not process.components else []


def _residues(machine: Machine) -> Modular:
    """A presentation modulo one fixed prime. Raises ZeroDivisionError if the process has none."""
    if machine.is_rational:
        return modular_presentation(machine, PRIMES[0])
    standard = exact_standard(machine).linear
    if field_under(standard.final, *standard.matrices).degree > 1:
        raise ZeroDivisionError("the residues of irrational numbers depend on their field")
    return standard.modulo(PRIMES[0])


def _orders_of_appearance(machine: Machine, ties: list[list[int]]) -> list[list[int]]:
    """The symbols as a breadth-first search meets them, from each state that could be the root.

    A state's edges go by their symbols' traits, so those that tie must be interchangeable, as the
    faces of a die are. Empty if they are not, or past the budget.
    """
    rank = {symbol: i for i, tie in enumerate(ties) for symbol in tie}
    columns: list[list[Arc]] = [[] for _ in machine.alphabet]
    for source, row in enumerate(machine.rows):
        for symbol, target, p in row:
            columns[symbol].append((source, target, p))
    twin = number_classes(list(map(tuple, columns)))
    rows = [sorted(row, key=lambda arc: rank[arc[0]]) for row in machine.rows]
    for row in rows:
        if any(rank[x] == rank[y] and twin[x] != twin[y] for (x, _, _), (y, _, _) in pairwise(row)):
            return []
    successors = [[target for _, target, _ in row] for row in rows]
    labels = [tuple((rank[x], p.as_integer_ratio()) for x, _, p in row) for row in rows]
    roots = root_candidates(labels, successors.__getitem__)
    if len(roots) > 1 and not ROOT_WORK.allows(len(roots) * machine.size):
        return []
    searches = (reach(successors, root, [False] * len(rows)) for root in roots)
    return [list(dict.fromkeys(x for i in states for x, _, _ in rows[i])) for states in searches]


@lru_cache(maxsize=16)
def _places(symbols: int) -> tuple[str, ...]:
    return tuple(sorted(map(str, range(symbols))))


def _run_traits(modular: Modular) -> list[Trait]:
    """The residues of the probabilities of each symbol's runs of one, two and three."""
    return [
        [tuple(int(modular.mass(modular.after([symbol] * length))) for length in (1, 2, 3))]
        for symbol in range(len(modular.matrices))
    ]


def _edge_traits(machine: Machine) -> list[Trait]:
    """For each edge on a symbol: its probability, whether it is a loop, and its target's degree."""
    arcs = machine.columns
    degrees = [end - first for first, end in pairwise(arcs.offsets)]
    traits: list[list[tuple[float, ...]]] = [[] for _ in machine.alphabet]
    loops, onward = map(eq, machine.sources, arcs.targets), items_at(degrees, arcs.targets)
    # A large machine has few kinds of edge, so they are counted, and only the kinds are sorted.
    for edge, times in sorted(Counter(zip(arcs.symbols, machine.floats, loops, onward)).items()):
        traits[edge[0]] += [edge[1:]] * times
    return traits


def _relabelled_key(process: Process, names: dict[str, str], modular: Modular | None = None) -> str:
    """A hash of the process with its symbols renamed. `modular` is its presentation, if at hand."""
    if process.components:
        return mixture_id((_relabelled_key(part, names), w) for w, part in process.components)
    symbols = tuple([names[symbol] for symbol in process.alphabet])
    if process.verdict != "finite":
        modular = modular or _residues(process.machine)
        return _fingerprint(modular, process.rank or modular.dimension, symbols)
    if symbols == process.alphabet:
        return process.id
    return finite_id(canonical_form(process.machine.relabelled(symbols))[0])


def _fingerprint(linear: Modular, rank: int, symbols: Sequence[str]) -> str:
    """A hash of fixed, random-looking sums over the words of up to twice the rank, modulo a prime.

    Those words decide the process, and the sums cost far less than its id does.
    """
    named = sorted(zip(symbols, linear.matrices), key=itemgetter(0))
    vector, sums = linear.start, []
    for step in range(2 * rank + 1):
        weights = (int(digest([str(step), symbol]), 16) for symbol, _ in named)
        vector = reduce(add, [vector * each * w for w, (_, each) in zip(weights, named)])
        sums.append(str(linear.mass(vector)))
    return digest(sums)
