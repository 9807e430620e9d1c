"""Words as people type and read them."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from unicodedata import normalize

from catalog.errors import InputError, quoted

_WHOLE = re.compile("0|-?[1-9][0-9]{0,17}")
ONE_WORD = "give one word at a time, or give `probability` a batch of them as file="


def word_text(symbols: Sequence[str]) -> str:
    """A word for people: spaces go between symbols only where one is longer than a character."""
    return ("" if all(len(symbol) == 1 for symbol in symbols) else " ").join(symbols) or "λ"


def counting_order(alphabet: Sequence[str]) -> list[int]:
    """The places of the symbols as an array has them: by value, if all are whole numbers.

    So the symbol 2 of a user's array keeps the index 2, although `10` comes before it as text.

    >>> counting_order(["0", "1", "10", "2"]), counting_order(["10", "2", "a"])
    ([0, 1, 3, 2], [0, 1, 2])
    """
    places = list(range(len(alphabet)))
    if all(map(_WHOLE.fullmatch, alphabet)):
        places.sort(key=lambda place: int(alphabet[place]))
    return places


def read_word(word: str | Iterable[object], alphabet: Iterable[str]) -> tuple[str, ...]:
    """The symbols of a word as people type it: `0110`, `up down`, `up,down`, or a list.

    An accented letter matches whether it is one character or several, in the word or the alphabet.
    """
    known = set(alphabet)
    spelled = {normalize("NFC", symbol): symbol for symbol in sorted(known)}
    if isinstance(word, str) and word not in known:
        typed = _split_word(normalize("NFC", word), set(spelled))
        return tuple(map(spelled.get, typed, typed))

    # A long word repeats a few items. They are told apart by type too, since 1 == 1.0 == True.
    @lru_cache(maxsize=None, typed=True)
    def read(item: object) -> str:
        symbol = _symbol_of(item, known)
        return symbol if symbol in known else spelled.get(normalize("NFC", symbol), symbol)

    items = [word] if isinstance(word, str) else list(word)
    try:
        symbols = tuple(map(read, items))
    except TypeError:
        symbols = tuple(map(read.__wrapped__, items))
    if items and known.isdisjoint(symbols) and _is_word(items[0], known):
        raise InputError(f"{quoted(symbols[0])} is a word, where one symbol belongs; {ONE_WORD}")
    return symbols


def _is_word(item: object, known: set[str]) -> bool:
    """Whether an item is a sequence itself, as each row of a batch is."""
    if isinstance(item, str):
        return len(item) > 1 and known.issuperset(item)
    return isinstance(item, Sequence) or getattr(item, "ndim", 0) > 0


def _symbol_of(item: object, known: set[str]) -> str:
    """An array of floats or of truth values holds the symbol `1` as `1.0` or `True`."""
    text = str(item)
    if text in known or isinstance(item, str):
        return text
    whole = {"False": "0", "True": "1", "-0.0": "0"}.get(text, text.removesuffix(".0"))
    return whole if whole in known else text


def _split_word(word: str, known: set[str]) -> tuple[str, ...]:
    if word in known:
        return (word,)
    if word in ("", "λ"):
        return ()
    for separator in ", ":
        if separator in word and not any(separator in symbol for symbol in known):
            return tuple(symbol.strip() for symbol in word.split(separator) if symbol.strip())
    for symbol in sorted(known):
        if len(symbol) > 1 and symbol in word:
            raise InputError(
                f"the symbol {quoted(symbol)} is longer than one character, so put spaces or "
                f"commas between the symbols of {quoted(word)}"
            )
    return tuple(word) if any(len(symbol) == 1 for symbol in known) else (word,)
