"""The shape of a process: its ε-machine without the probabilities."""

from functools import lru_cache
from itertools import pairwise

from catalog.theory.algebra.budgets import Limit
from catalog.theory.algebra.loops import Column, filled, items_at, packed, run_loop
from catalog.theory.epsilon.canonical import root_candidates
from catalog.theory.epsilon.identity import KEY_LENGTH, alphabet_text, digest
from catalog.theory.process import Process

SHAPE_WORK = Limit(
    2_000_000,
    "edges, times the states that could be its root",
    "The shape of an ε-machine",
    "It has no shape node",
)
_REMEMBERED_EDGES = 32
"""Small shapes are few, so they recur among the machines of a large import."""

Indices = tuple[int, ...]


def shape_key(process: Process) -> str | None:
    """The key of a process's shape node, or None if it has none.

    Two finite ε-machines have one key just when some map of states takes the edges of one, with
    their symbols, onto those of the other. The key is a hash of the least numbering of the states.

    >>> from catalog.theory.process import derive
    >>> from catalog.theory.validation import machine_of
    >>> coins = [derive(machine_of(f"A A 0 {p}/9; A A 1 {9 - p}/9")).process for p in (1, 2)]
    >>> shape_key(coins[0]) == shape_key(coins[1])
    True
    """
    if process.verdict != "finite":
        return None
    if process.components:
        keys = [shape_key(part) for _, part in process.components]
        return digest(sorted(map(str, keys)))[:KEY_LENGTH] if all(keys) else None
    offsets, symbols, targets, _, _ = process.machine.columns
    if len(targets) <= _REMEMBERED_EDGES:
        return _remembered_key(process.alphabet, tuple(offsets), tuple(symbols), tuple(targets))
    return _graph_key(process.alphabet, offsets, tuple(symbols), targets)


def _graph_key(
    alphabet: tuple[str, ...], offsets: Column, emitted: Indices, targets: Column
) -> str | None:
    symbols = [emitted[first:end] for first, end in pairwise(offsets)]
    # Without probabilities, states may share a future, so several roots can remain.
    if len(set(symbols)) == 1:
        roots = list(range(len(symbols)))
    else:
        roots = root_candidates(symbols, lambda state: targets[offsets[state] : offsets[state + 1]])
    if len(roots) > 1 and not SHAPE_WORK.allows(len(roots) * len(targets)):
        return None
    order, ends = run_loop(_least_numbering, packed(targets), offsets, roots)
    # This is the `repr` of a list of (symbols, [targets]), without a list for each state.
    form = f"[{', '.join(map(_pattern, items_at(symbols, order)))}]" % tuple(ends)
    return digest([alphabet_text(alphabet), form])[:KEY_LENGTH]


def _least_numbering(targets: Column, offsets: Column, roots: Column) -> tuple[Column, Column]:
    """The states breadth first and their edges' new targets, from the root that makes these least.

    The roots have one future, so the targets alone tell two numberings apart. Most roots fall
    behind within a few edges, and are given up there.
    """
    states = len(offsets) - 1
    least_order, least, edges = filled(0, 0), filled(states, len(targets)), 0
    for root in roots:
        order, number = filled(root, states), filled(-1, states)
        number[root], done, found, place, lead = 0, 0, 1, 0, 0
        while done < found and lead >= 0:
            for edge in range(offsets[order[done]], offsets[order[done] + 1]):
                target = targets[edge]
                if number[target] < 0:
                    number[target], order[found], found = found, target, found + 1
                if lead == 0:
                    lead = least[place] - number[target]
                if lead > 0:
                    least[place] = number[target]
                place += 1
            done += 1
        if lead > 0:
            least_order, edges = order[:found], place
    return least_order, least[:edges]


@lru_cache(maxsize=4_096)
def _pattern(symbols: Indices) -> str:
    return f"({symbols}, [{', '.join(['%d'] * len(symbols))}])"


_remembered_key = lru_cache(maxsize=4_096)(_graph_key)
