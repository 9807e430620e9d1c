"""From numbers to symbols: measurements cut at thresholds, and event times counted in bins."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from math import isfinite, nan

import numpy as np

from catalog.errors import InputError, quoted
from catalog.formats.data.trials import Readings, with_notes
from catalog.theory.algebra.budgets import Limit
from catalog.theory.inference.data import Floats

BINS = Limit(200_000_000, "bins", "The event times of one file, with `--bin`")

_QUANTILES = {"median": 2, "terciles": 3, "quartiles": 4, "quintiles": 5}
_EDGE = 1e-6
"""An event this fraction of a bin before its edge is on it: in floats, 0.3 / 0.1 is below 3."""


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return nan


def thresholds(cut: Iterable[str], values: Floats) -> Floats:
    """The thresholds that these numbers, percentiles and words mean for the values.

    >>> thresholds(["-1", "median", "75%"], np.arange(9.0)).tolist()
    [-1.0, 4.0, 6.0]
    """
    fixed, shares = [], []
    for each in cut:
        number = _number(each.removesuffix("%"))
        if each.lower() in _QUANTILES:
            parts = _QUANTILES[each.lower()]
            shares += [i / parts for i in range(1, parts)]
        elif each.endswith("%") and 0 < number < 100:
            shares.append(number / 100)
        elif not each.endswith("%") and isfinite(number):
            fixed.append(number)
        else:
            raise InputError(
                "--cut takes thresholds such as 0.5 or -1,1, percentiles such as 25%,75%, "
                f"or one of {', '.join(_QUANTILES)}; not {quoted(each)}"
            )
    return np.sort(np.append(fixed, np.quantile(values, shares) if shares else []))


def in_levels(data: Readings, cut: Iterable[str]) -> Readings:
    """Each number as the count of the thresholds below it."""
    numbers = np.asarray(data.tokens, dtype=float)
    known = ~np.isnan(numbers)
    wanted = thresholds(cut, numbers[data.codes[known[data.codes]]])
    edges = np.unique(wanted)
    levels = np.where(known, np.searchsorted(edges, numbers), len(edges) + 1)
    codes = levels[data.codes]
    counts = np.bincount(codes, minlength=len(edges) + 2)[:-1]
    at = ", ".join(f"{edge:.6g}" for edge in edges)
    if np.count_nonzero(counts) < 2:
        span = f"{numbers[known].min():.6g} to {numbers[known].max():.6g}"
        raise InputError(f"a cut at {at} leaves all the values, {span}, on one side; move it")
    shares = ", ".join(f"{count / counts.sum():.0%}" for count in counts)
    tied = "; some thresholds coincide" if len(edges) < len(wanted) else ""
    note = f"cut at {at}, into the symbols 0 to {len(edges)} ({shares}){tied}"
    names = [*map(str, range(len(edges) + 1)), ""]
    return with_notes(replace(data, tokens=names, codes=codes), note)


def in_bins(events: Readings, bins: str) -> Readings:
    """The number of events in each bin. `bins` is `WIDTH`, or `FROM:TO:WIDTH`.

    Without a window, a trial runs from just after its first event to its last. It then holds whole
    intervals; with the first event too, every short trial would seem to begin with a burst.
    """
    *window, width = map(_number, bins.split(":"))
    is_window = len(window) == 2 and isfinite(sum(window)) and window[1] - window[0] >= width
    if not (0 < width < np.inf and (is_window or not window)):
        raise InputError(f"--bin takes a width such as 0.01, or FROM:TO:WIDTH; not {quoted(bins)}")
    times = np.asarray(events.tokens, dtype=float)[events.codes]
    trials = [times[begin:end] for begin, end in pairwise(np.cumsum([0, *events.lengths]))]
    counts, owners, outside, total, is_sorted = [], [], 0, 0, True
    for trial, owner in zip(trials, events.trial_owners):
        for run in _runs(trial[~np.isnan(trial)]):
            is_sorted &= bool((np.diff(run) >= 0).all() or (np.diff(run) <= 0).all())
            # Times since 1970 are rounded more coarsely than that.
            edge = _EDGE + 2 * np.spacing(np.abs([*window, *run[-1:], 0]).max()) / width
            places = np.floor((run - (window[0] if window else 0)) / width + edge)
            if window:
                size = np.floor((window[1] - window[0]) / width + edge)
            elif len(run):
                places -= places.min() + 1
                size = places.max() + 1
            else:
                size = 0
            total += int(min(size, 1e18))
            BINS.require(total, "it", "give wider bins, in the unit of the times")
            inside = places[(places >= 0) & (places < size)].astype(np.intp)
            outside += len(run) - len(inside)
            counts.append(np.bincount(inside, minlength=int(size)).astype(np.int32))
            owners.append(owner)
    if not total:
        raise InputError(f"no trial spans two bins of {width:g}; give narrower ones")
    codes = np.concatenate(counts)
    if window:
        notes = [f"left out the events outside the bins: {outside:,}"] if outside else []
    else:
        notes = [
            "each trial runs from just after its first event to its last; "
            "--bin FROM:TO:WIDTH gives the time that was recorded"
        ]
    if len(counts) > len(trials):
        notes.append(f"the times start again, and so make {len(counts):,} trials")
    if not is_sorted:
        notes.append("the times are not in order; if they are intervals, give their running sum")
    numbers = np.arange(codes.max() + 1.0)
    return Readings(numbers, codes, list(map(len, counts)), (*events.notes, *notes), owners)


def _runs(times: Floats) -> list[Floats]:
    """Times that mostly rise begin a new trial where they go back. Others are merely unsorted."""
    back = np.flatnonzero(np.diff(times) < 0) + 1
    return np.split(times, back) if 3 * len(back) < len(times) > 20 else [times]
