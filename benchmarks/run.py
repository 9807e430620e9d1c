"""Run every benchmark beside its peer: python benchmarks/run.py [--quick] [--write] [WORD...]"""

import argparse
import importlib
import os
import platform
from pathlib import Path

from harness import Case, measure

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "benchmarks.md"
HEADER = """| Work | Ours | Peak | Beside | Theirs | Peak | Ratio | Target | Notes |
|---|--:|--:|---|--:|--:|--:|--:|---|"""


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:,.3g} s"


def row(case: Case) -> str:
    ours = measure(case.ours, case.repeats)
    cells, notes = [case.title, duration(ours.seconds), f"{ours.megabytes:,.0f} MB"], [ours.note]
    if case.theirs:
        theirs = measure(case.theirs, case.repeats)
        ratio = theirs.seconds * case.scale / ours.seconds
        cells += [case.peer, duration(theirs.seconds), f"{theirs.megabytes:,.0f} MB"]
        cells += [f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"]
        cells += [f"{case.target:.3g}×" if case.target else ""]
        notes.append(theirs.note)
        if case.target and ratio < case.target:
            notes.insert(0, "**miss**")
    else:
        cells += ["", "", "", "", duration(case.goal) if case.goal else ""]
        if case.goal and ours.seconds > case.goal:
            notes.insert(0, "**miss**")
    return "| " + " | ".join([*cells, "; ".join(filter(None, notes))]) + " |"


def record(area: str, titles: list[str], line: str) -> None:
    """Put a row in its area's table, which keeps the rows of the cases that were not run."""
    before, opening, rest = PAGE.read_text().partition(f"<!-- {area} -->\n")
    table, closing, after = rest.partition("<!-- end -->")
    by_title = {each.split("|")[1].strip(): each for each in [*table.splitlines(), line]}
    rows = [by_title[title] for title in titles if title in by_title]
    PAGE.write_text(before + opening + "\n".join([HEADER, *rows, closing]) + after)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the areas or titles with one of these")
    parser.add_argument("--quick", action="store_true", help="leave out cases of over a minute")
    parser.add_argument("--write", action="store_true", help=f"update the rows in {PAGE.name}")
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    areas = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    title_words = [word for word in options.words if word not in areas]
    for area in areas:
        every = importlib.import_module(f"bench_{area}").CASES
        is_whole = area in options.words or not options.words
        assert len({case.title for case in every}) == len(every), f"{area} repeats a title"
        cases = [
            case
            for case in every
            if not (options.quick and case.slow)
            and (is_whole or any(word in case.title for word in title_words))
        ]
        if not cases:
            continue
        print(f"\n{area}\n{HEADER}", flush=True)
        for case in cases:
            line = row(case)
            print(line, flush=True)
            if options.write:
                record(area, [each.title for each in every], line)


if __name__ == "__main__":
    main()
