"""Commas in a column of numbers, which may mark decimals or thousands, or part two columns."""

import re

from catalog.errors import InputError, quoted
from catalog.formats.data.marks import SAMPLED_LINES
from catalog.formats.data.trials import THOUSANDS, without_thousands
from catalog.formats.options import DataOptions

_TWO_NUMBERS = re.compile(r"[+-]?\d+(?:,\d+)?")


def ungrouped_lines(spaced: list[str], layout: DataOptions) -> list[str]:
    """One number a line, as in `1,257.3` and `782.1`, without the commas that would part it."""
    grouped = [line for line in spaced if "," in line]
    if not grouped or not all(map(THOUSANDS.fullmatch, grouped)):
        return spaced
    # A line may well hold several numbers if all lines have a comma, or if they are whole times.
    all_have_one = not any(line[:1].isdigit() for line in spaced if "," not in line)
    are_whole_times = layout.bin and not any("." in line for line in grouped)
    plain = spaced if all_have_one or are_whole_times else without_thousands(spaced)
    if plain == spaced and not (layout.lines or layout.names_columns):
        raise InputError(
            f"the comma in {quoted(grouped[0])} could be part of a number or part two; "
            "say which with --separator line, --column NUMBER or --lines trials"
        )
    return plain


def refuse_decimal_commas(rows: list[str]) -> None:
    """Two columns of whole numbers may be one of decimals, as much of the world writes them."""
    sample = rows[1 : 1 + SAMPLED_LINES]
    heads_two_columns = "," in rows[0] and not _TWO_NUMBERS.fullmatch(rows[0])
    if heads_two_columns or not all(map(_TWO_NUMBERS.fullmatch, sample)):
        return
    decimals = [row for row in sample if len(row.partition(",")[2]) > 1]
    if decimals:
        raise InputError(
            f"the comma in {quoted(decimals[0])} could mark decimals or part two columns; "
            "say which with --separator line or --column NUMBER"
        )
