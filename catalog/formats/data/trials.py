"""Readings, which every layout of data ends in, and the checks that make symbols of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from catalog.errors import InputError, quoted
from catalog.formats.shared.reading import CUT_SHORT, DECIMAL, composed, saved_symbol
from catalog.theory.algebra.budgets import Limit
from catalog.theory.inference.data import Floats, Sequences, sequences_of

ALPHABET = Limit(4_096, "different symbols", "A data file")

BLANK = frozenset({"", '""'})
MISSING = BLANK | {"NA", "N/A", "N/a", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT"}
MISSING |= {"None", "null", "NULL"}
"""What R, pandas, MATLAB, spreadsheets and databases write for a missing value."""

_FAILED = frozenset({"inf", "-inf", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"})
NO_VALUE = MISSING | _FAILED
_ALSO_WORDS = {
    "NA": re.compile(r"[A-Z]{2}"),
    "NULL": re.compile(r"[A-Z]{2,}"),
    "None": re.compile(r"(?!True|False)[A-Z][a-z].*"),
    "null": re.compile(r"(?!true|false)[a-z]{2}.*"),
}
"""Marks that may be symbols beside others that are spelled like them, as `NA` is beside `EU`."""
_TYPED_GAPS = frozenset({"-", "--", "–", "—", "?", "??", ".", "na", "Na", "n.a."})
"""What people type for a missing value. Among letters or numbers, these are symbols as often."""
_WORD = re.compile(r"[^\W\d]{3}")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+(?:[eE][+-]?\d+)?")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3}){1,2}(?:\.\d+)?")
_MANY_COMMAS = 50
"""Among so many decimals, some would have fewer than three places if others have none."""
_EMOJI_PARTS = "\ufe0e\ufe0f\u20e3\U0001f3fb-\U0001f3ff"
"""Selectors of style, the keycap and skin tones, which belong to the character before them."""
_FLAG_HALF = "\U0001f1e6-\U0001f1ff"
_JOINED = re.compile(f"[{_EMOJI_PARTS}{_FLAG_HALF}\u200d]")
_CHARACTER = re.compile(f"(?s)[{_FLAG_HALF}]{{2}}|.(?:[{_EMOJI_PARTS}]|\u200d.)*")
_MOST_LEVELS = 16
"""More different decimals than this are measurements, and no alphabet."""
_MOST_CODES = 100
"""So are more different whole numbers than this, if they seldom repeat."""
_TO_SYMBOLS = (
    "make symbols of measurements with --cut median or at your own thresholds, "
    "or count event times in bins with --bin WIDTH"
)


@dataclass(frozen=True, repr=False, eq=False)
class Readings:
    """Trials laid end to end, whose items are `tokens[code]`: symbols, numbers or gaps."""

    tokens: Sequence[str] | Floats
    codes: NDArray[np.integer]
    lengths: Sequence[int]
    notes: tuple[str, ...] = ()
    """What the reader left out or assumed."""
    owners: Sequence[tuple[str, ...]] = ()
    """For each trial, the data set that it belongs to, if they are told apart."""
    are_cells: bool = False
    """Whether they stood in a column, where people type the same letter in either case."""

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def trial_owners(self) -> Sequence[tuple[str, ...]]:
        return self.owners or [()] * len(self.lengths)


def with_notes(data: Readings, *notes: str) -> Readings:
    return replace(data, notes=(*notes, *data.notes))


def from_characters(trials: Sequence[str]) -> Readings:
    """Trials in which each character is a symbol."""
    points = np.frombuffer("".join(trials).encode("utf-32-le", "replace"), dtype=np.uint32)
    seen = np.zeros(int(points.max(initial=0)) + 1, dtype=bool)
    seen[points] = True
    characters = list(map(chr, np.flatnonzero(seen)))
    if _JOINED.search("".join(characters)):
        return from_tokens(list(map(characters_of, trials)))
    codes = (np.cumsum(seen, dtype=np.int32) - 1)[points]
    return Readings(characters, codes, list(map(len, trials)))


def characters_of(text: str) -> list[str]:
    """The characters as people see them: an emoji is one, however many code points spell it."""
    return _CHARACTER.findall(text) if _JOINED.search(text) else list(text)


def from_tokens(trials: Sequence[Sequence[str]]) -> Readings:
    cells = trials[0] if len(trials) == 1 else list(chain.from_iterable(trials))
    return Readings(*numbered(cells), list(map(len, trials)))


def numbered(cells: Sequence[str]) -> tuple[list[str], NDArray[np.intp]]:
    """The different cells, and the place of each cell among them."""
    number = {cell: i for i, cell in enumerate(dict.fromkeys(cells))}
    return list(number), np.fromiter(map(number.__getitem__, cells), np.intp, len(cells))


def as_numbers(tokens: Sequence[str] | Floats) -> Floats:
    """The numbers that are written so, with NaN for each missing value."""
    try:
        numbers = np.array(tokens, dtype=float)
    except ValueError:
        names = [str(token).strip().strip('"').replace("−", "-") for token in tokens]
        names = without_thousands(names)
        with_comma = [name for name in names if "," in name]
        may_be_thousands = all(map(THOUSANDS.fullmatch, with_comma))
        numbers = np.array([_as_number(name, may_be_thousands) for name in names])
    if np.isinf(numbers).any():
        raise InputError("a number is infinite; mend it, or write NaN if the value is missing")
    return numbers


def without_thousands(names: list[str]) -> list[str]:
    """The numbers without their commas, if those cannot mark decimals.

    >>> without_thousands(["1,257.3", "782.1"]), without_thousands(["1,257", "782"])
    (['1257.3', '782.1'], ['1,257', '782'])
    """
    with_comma = {name for name in names if "," in name}
    if not all(map(THOUSANDS.fullmatch, with_comma)):
        return names
    are_no_decimals = not all(map(_DECIMAL_COMMA.fullmatch, with_comma))
    if are_no_decimals or (len(with_comma) >= _MANY_COMMAS and any(map(str.isdecimal, names))):
        return [name.replace(",", "") for name in names]
    return names


def _as_number(name: str, may_be_thousands: bool) -> float:
    if name in MISSING:
        return np.nan
    if may_be_thousands and THOUSANDS.fullmatch(name):
        raise InputError(
            f"the comma in {quoted(name)} may mark decimals or thousands; "
            "use a point for decimals, and nothing for thousands"
        )
    if not (DECIMAL.fullmatch(name) or _DECIMAL_COMMA.fullmatch(name)):
        raise InputError(f"{quoted(name)} is not a number; mend it, or write NaN if it is missing")
    return float(name.replace(",", "."))


def with_symbols(data: Readings, may_be_measurements: bool) -> Readings:
    """The readings with each token as the name of a symbol, or blank for a missing value."""
    if may_be_measurements:
        _refuse_measurements(data)
    ALPHABET.require(len(data.tokens), "it", _TO_SYMBOLS)
    names = [plain_name(str(token)) for token in data.tokens]
    if "..." in names:
        raise InputError(CUT_SHORT)
    symbols = set(names) - MISSING
    if not symbols:
        raise InputError("it holds no symbols")
    faults = {i: _fault(name, symbols, data.are_cells) for i, name in enumerate(names)}
    if any(faults.values()):
        place = int(np.isin(data.codes, [i for i, fault in faults.items() if fault]).argmax())
        code = int(data.codes[place])
        raise InputError(f"symbol {place + 1:,}, {quoted(names[code])}, {faults[code]}")
    notes = (*data.notes, *gaps_note(data, names))
    return replace(data, tokens=["" if name in MISSING else name for name in names], notes=notes)


def _refuse_measurements(data: Readings) -> None:
    if len(data.tokens) <= _MOST_LEVELS:
        return
    try:
        numbers = as_numbers(data.tokens)
    except InputError:
        return
    numbers = np.unique(numbers[~np.isnan(numbers)])
    are_decimals = len(numbers) > _MOST_LEVELS and (numbers % 1).any()
    never_repeat = len(numbers) == len(data) > _MOST_LEVELS
    if are_decimals or never_repeat or len(numbers) > max(_MOST_CODES, len(data) / 2):
        raise InputError(
            f"are its {len(numbers):,} different numbers measurements? If so, {_TO_SYMBOLS}; "
            "if each is a symbol, say --cut none"
        )


def gaps_note(data: Readings, names: Sequence[str]) -> list[str]:
    """The note, if any, on the readings whose names mark a missing value."""
    gaps = int(np.array([name in MISSING for name in names])[data.codes].sum())
    marks = " or ".join(name or "blank" for name in sorted(MISSING.intersection(names)))
    cells = "1 cell is" if gaps == 1 else f"{gaps:,} cells are"
    return [f"{cells} {marks}, and so missing; each gap ends a trial"] if gaps else []


def _fault(name: str, symbols: set[str], are_cells: bool) -> str | None:
    """Why a name can be taken neither for one of these symbols nor for a missing value."""
    if _CONTROL.search(name):
        return (
            "holds a line break or another control character; "
            "remove it, and save the data as plain UTF-8 text"
        )
    if name in _FAILED:
        return "is a computation that failed; mend it, or write NaN if the value is missing"
    is_like_others = name in _ALSO_WORDS and any(map(_ALSO_WORDS[name].fullmatch, symbols))
    is_other_case = name in MISSING and name.lower() in map(str.lower, symbols)
    is_odd = are_cells and name in _TYPED_GAPS and _are_words(symbols - _TYPED_GAPS)
    if is_like_others or is_other_case or is_odd:
        return "may be a symbol or a missing value; rename the symbol, or write NaN for a gap"
    return None


def _are_words(symbols: set[str]) -> bool:
    return len(symbols) > 1 and all(map(_WORD.match, symbols))


def parted_at_gaps(
    names: Sequence[str], codes: NDArray[np.integer], lengths: Sequence[int]
) -> Sequences:
    """A blank ends its trial. Closing the gap would make up words that never occurred."""
    occurs = np.bincount(codes, minlength=len(names)) > 0
    is_symbol = occurs & np.array(list(map(bool, names)))
    if (occurs & ~is_symbol).any():
        present = is_symbol[codes]
        gaps = np.flatnonzero(~present)
        ends = np.concatenate([np.cumsum([0, *lengths]), gaps])
        lengths = np.diff(np.unique(ends - np.searchsorted(gaps, ends))).tolist()
        codes = codes[present]
    if not is_symbol.all():
        codes = (np.cumsum(is_symbol, dtype=np.int32) - 1)[codes]
    return sequences_of([names[i] for i in np.flatnonzero(is_symbol).tolist()], codes, lengths)


def plain_name(token: str) -> str:
    """A symbol without its padding and quotation marks."""
    token = token.strip()
    if len(token) > 1 and token[0] == token[-1] == '"':
        token = token[1:-1].strip()
    return saved_symbol(composed(token))
