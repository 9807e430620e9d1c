"""A column of times as numbers: plain ones, dates, or times of day."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from catalog.errors import InputError, quoted
from catalog.formats.data.trials import MISSING, as_numbers, numbered, plain_name
from catalog.formats.shared.dates import DATES, HOURS
from catalog.theory.inference.data import Floats

_SPELLINGS = ("", "%Y-%m", *HOURS, *DATES)
"""The first is ISO 8601."""
_ELAPSED = re.compile(r"(?:(\d+):|(?=.*\.))(\d+):(\d\d(?:\.\d+)?)")
"""`h:mm:ss`, or `mm:ss` with a fraction. Without one, that could be hours and minutes."""
_DATED = re.compile(r"\d{4}-\d\d-\d\d")


def times_in(cells: list[str]) -> Floats | None:
    """The time in each cell, or NaN. None for other text, or dates whose order is open.

    >>> np.diff(times_in(["31/01/2024", "01/02/2024"])).tolist(), times_in(["early", "late"])
    ([86400.0], None)
    """
    written, codes = numbered(cells)
    with suppress(InputError):
        return as_numbers(written)[codes]
    names = list(map(plain_name, written))
    readings = []
    for spelling in _SPELLINGS:
        with suppress(ValueError):
            readings.append(np.array([_seconds(name, spelling) for name in names]))
    # 01/02/2024 has two readings. One under which the rows are in order is the right one.
    in_order = [times for times in readings if not (np.diff(times) < 0).any()]
    if not in_order and len({np.argsort(times).tobytes() for times in readings}) != 1:
        return None
    return np.asarray(min(in_order or readings, key=np.nanstd)[codes])


def event_times(tokens: Sequence[str] | Floats) -> Floats:
    """The numbers, or else the seconds that readings of a clock stand for.

    >>> event_times(["1:02.5", "1:00:00"]).tolist()
    [62.5, 3600.0]
    """
    try:
        return as_numbers(tokens)
    except InputError:
        names = [plain_name(str(token)) for token in tokens]
        if not any(":" in name or _DATED.match(name) for name in names):
            raise
    return np.array(list(map(_event_seconds, names)))


def _event_seconds(name: str) -> float:
    elapsed = _ELAPSED.fullmatch(name)
    if elapsed:
        return 3_600 * float(elapsed[1] or 0) + 60 * float(elapsed[2]) + float(elapsed[3])
    try:
        return _seconds(name, "")
    except ValueError:
        raise InputError(
            f"the time {quoted(name)} cannot be told; write times as numbers, "
            "as h:mm:ss, or as 2024-01-31 14:05:09"
        ) from None


def _seconds(name: str, spelling: str) -> float:
    if name in MISSING:
        return np.nan
    moment = datetime.strptime(name, spelling) if spelling else datetime.fromisoformat(name)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
