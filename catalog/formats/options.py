"""What a reader is told, and what readers and writers hand back besides machines."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypedDict


class ReadOptions(NamedTuple):
    """What a file cannot say for itself."""

    format: str | None = None
    normalize: bool = False
    generalized: bool = False
    labels: str | None = None
    """What edge labels hold: `symbol|probability`, `probability|symbol`, or one of the two."""
    axes: str | None = None
    """The order of an array's axes, such as `symbol,from,to`."""
    transpose: bool = False
    """Whether a matrix has a column, and not a row, for each state that is left."""


DEFAULTS = ReadOptions()


class Interpreting(TypedDict, total=False):
    """`Reading` without `format`, for a method that has that word for what it writes."""

    normalize: bool
    generalized: bool
    labels: str | None
    axes: str | None
    transpose: bool


class Reading(Interpreting, total=False):
    """`ReadOptions` as keywords, which the library's methods take."""

    format: str | None


Names = str | int | Sequence[str | int]
"""One column of a table, or several: as a list, or with commas between them."""


class Layout(TypedDict, total=False):
    """`DataOptions` as keywords, which the library's methods take."""

    separator: str | None
    column: str | int | None
    lines: str | None
    trial: Names | None
    time: str | int | None
    cut: str | float | Sequence[str | float] | None
    bin: str | float | None
    case: str | None


class ReadingBoth(Reading, Layout, total=False):
    """The keywords of a method that reads a machine and data."""


class DataOptions(NamedTuple):
    """What a file of data cannot say for itself."""

    separator: str | None = None
    """What stands between symbols."""
    column: str | None = None
    """The column of a table that holds the data, by heading or by number from 1."""
    lines: str | None = None
    """`trials`, or `joined` for one wrapped trial."""
    trial: tuple[str, ...] = ()
    """The columns that tell trials apart."""
    by: tuple[str, ...] = ()
    """The columns that tell data sets apart, such as `subject`."""
    time: str | None = None
    """The column that orders the rows, or `none`."""
    cut: tuple[str, ...] = ()
    """The thresholds that make symbols of numbers, or `none`."""
    bin: str | None = None
    """The bins in which events are counted, if the data are their times."""
    case: str | None = None
    """`keep` or `ignore`: whether letter case tells symbols and labels apart."""

    @property
    def are_numbers(self) -> bool:
        """Whether the data are measurements or times, and not yet symbols."""
        return bool(self.bin) or self.cut not in ((), ("none",))

    @property
    def names_columns(self) -> bool:
        """Whether these options make sense only for a table."""
        return bool(self.column or self.trial or self.by or self.time not in (None, "none"))


NO_LAYOUT = DataOptions()
BY_FILE = "file"
"""What `--by` takes, besides columns, to keep the files apart."""


def data_options(layout: Layout, by: Names | None = None) -> DataOptions:
    """The options that these keywords stand for."""
    given: dict[str, Any] = {key: layout.get(key) for key in Layout.__annotations__} | {"by": by}
    options: dict[str, Any] = {}
    for key, value in given.items():
        if value is not None and key in ("trial", "by", "cut"):
            parts = value.split(",") if isinstance(value, str) else value
            parts = parts if isinstance(parts, Iterable) else [parts]
            options[key] = tuple(str(part).strip() for part in parts)
        elif value is not None:
            options[key] = str(value)
    return DataOptions(**options)


class Unreadable(NamedTuple):
    """One bad machine in a file of many; the others can still be read."""

    line: int | None
    message: str


class Written(NamedTuple):
    """A file's content, and what its reader should know that the format cannot hold."""

    content: bytes
    notes: tuple[str, ...] = ()
