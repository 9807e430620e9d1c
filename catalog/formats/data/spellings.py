"""Names in data that differ only as typing does: one name that was typed two ways, or two names."""

from collections.abc import Collection, Mapping
from unicodedata import normalize

from catalog.errors import InputError
from catalog.formats.shared.reading import DECIMAL, listed

_SHORTEST_WORD = 3
"""With fewer letters, case often has a meaning, as in the genotypes `AA` and `aa`."""


def usual_spellings(
    counts: Mapping[str, int], case: str | None, are_cells: bool = True
) -> tuple[dict[str, str], list[str]]:
    """For each name that stands for a commoner one, that one; and the note on them.

    `case` is the user's `keep` or `ignore`. Without it, words are one name, and single letters
    are two unless they were typed into cells. Any others are asked about.

    >>> usual_spellings({"Left": 1, "left": 7, "right": 5}, None)[0]
    {'Left': 'left'}
    """
    groups: dict[str, list[str]] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        groups.setdefault(_essence(name, are_cells), []).append(name)
    usual: dict[str, str] = {}
    for commonest, *others in groups.values():
        is_text = len(commonest) == 1 and not are_cells
        if not others or case == "keep" or (is_text and not case):
            continue
        if not case and not all(map(_is_word, [commonest, *others])):
            raise InputError(
                f"{listed([commonest, *others])} differ only by letter case or spaces; if they "
                "mean the same, say --case ignore, and if they do not, --case keep"
            )
        usual |= dict.fromkeys(others, commonest)
    if not usual:
        return {}, []
    meant = listed(dict.fromkeys(usual.values()))
    return usual, [f"read {listed(usual)} as {meant}; --case keep tells them apart"]


def plain_spellings(names: Collection[str]) -> dict[str, str]:
    """For each name that only adds a plus sign or an emoji's invisible selector to another, that.

    >>> plain_spellings({"+1", "1", "+2"})
    {'+1': '1'}
    """
    plain = {
        name: name.removeprefix("+") if DECIMAL.fullmatch(name) else name.replace("\ufe0f", "")
        for name in names
    }
    return {
        name: other for name, other in plain.items() if other and other != name and other in names
    }


def _essence(name: str, are_cells: bool) -> str:
    """The name without case or spacing. A word in a cell also loses wide letters and a stop."""
    if are_cells and _is_word(name):
        name = normalize("NFKC", name).removesuffix(".")
    return " ".join(name.lower().split())


def _is_word(name: str) -> bool:
    """Whether it is cased as words are, which `AaBb` is not."""
    is_plain = name in (name.lower(), name.upper(), name.capitalize(), name.title())
    return is_plain and sum(map(str.isalpha, name)) >= _SHORTEST_WORD
