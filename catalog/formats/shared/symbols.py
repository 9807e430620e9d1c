"""The last look at every machine that is read: are its symbols what they seem?"""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from catalog.errors import InputError, quoted
from catalog.formats.shared.numerals import (
    approximate,
    are_formulas,
    are_probabilities,
    is_fractional,
    is_number,
    respelled,
    sum_to,
)
from catalog.formats.shared.reading import composed, listed, noted
from catalog.theory.algebra.numbers import MAX_ROUNDING
from catalog.theory.unrounded import alphabet_of
from catalog.theory.validation import Draft

_EMBEDDED = re.compile(r"(?<![\w.])(?:\d++ ?%|\d++/\d++|\d*+\.\d++(?:e-?\d++| ?%)?|1(?![\w.]))")


def with_plain_symbols(draft: Draft) -> Draft:
    """The draft with its names in the form NFC, and with a note on symbols that look alike."""
    is_composed, notes = _looked_over(alphabet_of(draft))
    if not is_composed:
        edges = [(composed(s), composed(t), composed(x), p) for s, t, x, p in draft.edges]
        start = draft.start and {composed(state): p for state, p in draft.start.items()}
        draft = draft._replace(edges=edges, start=start)
    return noted(draft, *notes) if notes else draft


@lru_cache(maxsize=64)
def _looked_over(symbols: frozenset[str]) -> tuple[bool, list[str]]:
    plain = frozenset(map(composed, symbols))
    return plain == symbols, look_alikes(plain)


def look_alikes(symbols: Collection[str], kind: str = "symbols") -> list[str]:
    """The note, if any, on symbols that differ only by case or spaces."""
    groups: dict[str, list[str]] = {}
    for symbol in symbols:
        groups.setdefault("".join(symbol.casefold().split()), []).append(symbol)
    alike = [symbol for _, group in sorted(groups.items()) if group[1:] for symbol in sorted(group)]
    if not alike:
        return []
    return [f"kept {listed(alike)} as different {kind}, though only case or spaces differ"]


def hidden_probabilities(draft: Draft) -> str | None:
    """If a machine has no probabilities but its symbols seem to hold them, how to read those."""
    if not draft.edges or draft.edges[0][3] is not None:
        return None
    symbols = {edge[2] for edge in draft.edges}
    if all(map(str.isdecimal, symbols)):
        are_percentages = sum_to(100, _amounts(draft, {symbol: symbol for symbol in symbols}))
        return "--labels probability --normalize" if are_percentages else None
    if are_formulas(symbols):
        return "--labels probability"
    numbers = {symbol: _EMBEDDED.findall(symbol[:100]) for symbol in symbols}
    if not all(numbers.values()):
        return None
    for end in (-1, 0):
        chosen = {symbol: found[end] for symbol, found in numbers.items()}
        if are_probabilities(chosen.values()) and sum_to(1, _amounts(draft, chosen)):
            bare = all(is_number(respelled(symbol)) for symbol in symbols)
            leading = all(symbol.startswith(chosen[symbol]) for symbol in symbols)
            order = "'probability|symbol'" if leading else "'symbol|probability'"
            return f"--labels {'probability' if bare else order}"
    return None


def _amounts(draft: Draft, numbers: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(source, numbers[symbol]) for source, _, symbol, _ in draft.edges]


def refuse_hidden_probabilities(draft: Draft) -> None:
    advice = hidden_probabilities(draft)
    if advice:
        raise InputError(
            f"there are no probabilities, but symbols such as {quoted(draft.edges[0][2])} seem to "
            f"hold them; say what they hold with {advice} or --labels symbol"
        )
    rows = (sum(map(approximate, edge[:3])) for edge in draft.edges)
    if (
        len(draft.edges) == 3
        and is_fractional(draft.edges[0][0])
        and all(abs(s - 1) <= MAX_ROUNDING for s in rows)
    ):
        raise InputError("these edges are the rows of a transition matrix; call it T, not edges")
