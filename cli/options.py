"""The arguments and options that commands share."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, cast

import click

from catalog.cli.parameters import Usage, argument, flag, option
from catalog.errors import CatalogError
from catalog.formats.options import DataOptions, Layout, ReadOptions, data_options
from catalog.formats.table import format_names
from catalog.service.opening import open_session
from catalog.service.output.files import check_output
from catalog.service.refs import known_names


def _complete_ref(ctx: click.Context, _parameter: click.Parameter, incomplete: str) -> list[str]:
    """Names, and files that start alike. Offered nothing, the shell completes paths itself."""
    if "/" in incomplete:
        return []
    with suppress(CatalogError, OSError):
        db = ctx.params.get("db") or ctx.find_root().params.get("db")
        names = [each for each in known_names(open_session(db)) if each.startswith(incomplete)]
        if names:
            files = (path.name for path in Path().iterdir() if not path.name.startswith("."))
            return [*names, *(each for each in files if each.startswith(incomplete))]
    return []


def _ref(metavar: str, help: str = "A file, a name, an id, or an example: even:p=1/3.") -> Usage:
    return argument(metavar, help, _complete_ref)


_DB = "The catalog: a path or a postgresql:// URL. Default: $CATALOG_DB, or your own."
_OUTPUT = "The file to write, or - for standard output."
_REFS = "Files, folders, names, examples, or - for a pipe."
_WORD = "Such as 0110, or 'up down up' for longer symbols."
_VALUES = "What symbols stand for: up=1,down=-1. Numbers stand for themselves."
_SEPARATORS = ("none", "space", "comma", "semicolon", "tab", "line")

Db = Annotated[str | None, option("PATH_OR_URL", _DB, "--db")]
Csv = Annotated[bool, flag("Print CSV.")]
Json = Annotated[bool, flag("Print one JSON document.")]
Values = Annotated[list[str] | None, option("X=V,X=V", _VALUES)]
Ref = Annotated[str, _ref("REF")]
OptionalRef = Annotated[str | None, _ref("REF")]
Refs = Annotated[list[str], _ref("REF...", _REFS)]
OptionalRefs = Annotated[list[str] | None, _ref("REF...", _REFS)]
Word = Annotated[str | None, argument("WORD", _WORD)]
Given = Annotated[str, option("PAST", "Condition on this past.")]
Length = Annotated[int, option("N", "The number of symbols.", min=0)]
Output = Annotated[Path | None, option("FILE", _OUTPUT, "--output", "-o")]
Query = Annotated[str | None, option("QUERY", "Take the matches of a query, not a REF.", "--query")]
Jobs = Annotated[int | None, option("N", "Worker processes. Default: one a core.", min=1)]
Scheduler = Annotated[str | None, option("ADDRESS", "Run on the Dask cluster with this scheduler.")]


def keyword(name: str, annotation: object, default: object = None) -> Parameter:
    """A parameter that is added to a command's own."""
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _reading(
    name: str, help: str, metavar: str = "", among: Iterable[str] = (), panel: str = "Reading files"
) -> Parameter:
    if not metavar:
        return keyword(name, Annotated[bool, flag(help, section=panel)], False)
    return keyword(name, Annotated[str | None, option(metavar, help, among=among, section=panel)])


READING = (
    _reading("normalize", "Read the numbers as weights."),
    _reading("generalized", "Allow negative entries: the machine is a GHMM."),
    _reading("labels", "DOT labels: 'symbol|probability' or the reverse.", "ORDER"),
    _reading("transpose", "A matrix's columns, not its rows, sum to 1."),
    _reading("axes", "An array's axes. Default: symbol,from,to.", "ORDER"),
    _reading("input_format", "Where the file's name does not say.", "FORMAT", format_names()),
)


def read_options(arguments: dict[str, Any]) -> ReadOptions:
    """Take the `READING` options out of a command's arguments."""
    given = {each.name: arguments.pop(each.name) for each in READING}
    return ReadOptions(format=given.pop("input_format"), **given)


_data = partial(_reading, panel="Reading data")
LAYOUT = (
    _data("column", "The table's column of data, by heading or number, or all.", "NAME"),
    _data("trial", "The columns that tell trials apart.", "NAME,..."),
    _data("time", "The column that orders the rows, or none.", "NAME"),
    _data("cut", "Make symbols of numbers: 0.5, -1,1, median or 25%,75%.", "AT,..."),
    _data("bin", "Count event times in bins. Also FROM:TO:WIDTH.", "WIDTH"),
    _data("separator", f"Between symbols: {', '.join(_SEPARATORS)}.", "KIND", _SEPARATORS),
    _data("lines", "trials (one a line) or joined.", "KIND", ("trials", "joined")),
    _data("case", "keep or ignore the letter case of symbols.", "KIND", ("keep", "ignore")),
)


def layout_options(arguments: dict[str, Any]) -> DataOptions:
    """Take the `LAYOUT` options out of a command's arguments."""
    return data_options(cast(Layout, {each.name: arguments.pop(each.name) for each in LAYOUT}))


def data_files(names: Iterable[str]) -> list[str | Path]:
    """On the command line, data are always files, or - for a pipe."""
    return [name if name == "-" else Path(name) for name in names]


def destination(output: Path | None, *inputs: object) -> Path | None:
    """The file that -o names, checked before the work starts. None is standard output."""
    if output is None or output == Path("-"):
        return None
    check_output(output, *inputs)
    return output
