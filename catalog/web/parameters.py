"""What pages and the API both take from a request."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from flask import current_app, request

from catalog.errors import InputError, quoted
from catalog.formats.options import Layout, ReadOptions
from catalog.service.browse.page import Page
from catalog.service.visitors.site import Site
from catalog.store.syntax import unknown_key
from catalog.theory.measures.properties import PROPERTIES

CONTROLS = {
    "format": "Format",
    "normalize": "The numbers are weights",
    "transpose": "Columns sum to 1",
    "generalized": "Generalized HMM",
    "labels": "Labels hold",
    "axes": "Order of axes",
    "separator": "Between symbols",
    "lines": "Lines are",
    "case": "Letter case",
    "column": "Column",
    "trial": "Column of trials",
    "time": "Column of times",
    "cut": "Cut numbers at",
    "bin": "Width of bins",
}
"""What the form for pasted text calls each option."""
_FLAGS = ("normalize", "transpose", "generalized")


def site() -> Site:
    found: Site = current_app.extensions["catalog"]
    return found


def flag(name: str) -> bool:
    return request.values.get(name, "").lower() not in ("", "0", "false", "no")


def read_options() -> ReadOptions:
    """How a pasted machine is to be read, from the form's fields or the URL's."""
    text = request.values.get
    return ReadOptions(
        format=text("format") or None,
        normalize=flag("normalize"),
        generalized=flag("generalized"),
        labels=text("labels") or None,
        axes=text("axes") or None,
        transpose=flag("transpose"),
    )


def read_layout() -> Layout:
    """How a pasted sequence is to be read."""
    text = request.values.get
    return Layout(
        separator=text("separator") or None,
        column=text("column") or None,
        lines=text("lines") or None,
        trial=text("trial") or None,
        time=text("time") or None,
        cut=text("cut") or None,
        bin=text("bin") or None,
        case=text("case") or None,
    )


def as_parameter(name: str, value: str | None) -> str:
    """An option as the API takes it."""
    return f"{name}={value or ('1' if name in _FLAGS else '...')}"


def as_control(name: str, value: str | None) -> str:
    """An option as the form shows it."""
    if name not in CONTROLS:
        return f"`catalog identify --{name}`"
    return f"“{CONTROLS[name]}”" + (f" set to {value}" if value else "")


def whole_number(name: str, default: int) -> int:
    text = request.args.get(name) or str(default)
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise InputError(f"{name} is a whole number from 0, not {quoted(text)}")
    return int(text)


def public_address(url: str) -> tuple[str, str]:
    """The host name and the path of a public address."""
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    extras = "@" in parts.netloc or parts.query or parts.fragment
    if parts.scheme not in ("http", "https") or not parts.hostname or extras:
        raise InputError("--url is the site's public address, such as https://example.org/catalog")
    return parts.hostname, parts.path.rstrip("/")


class Asked(NamedTuple):
    """A search, under the names that it has in a URL."""

    q: str = ""
    sort: str = ""
    columns: Sequence[str] = ()
    """The properties to show beside the usual ones."""
    undecided: bool = False

    @classmethod
    def now(cls) -> "Asked":
        text = request.args.get
        columns = " ".join(request.args.getlist("columns")).replace(",", " ").split()
        return cls(text("q", "").strip(), text("sort", ""), columns, flag("undecided"))

    def page(self, limit: int | None, offset: int = 0) -> Page:
        """Without a limit, all the matches."""
        for name in self.columns:
            if name not in PROPERTIES:
                raise unknown_key(name, PROPERTIES)
        return site().search(
            self.q,
            sort=self.sort or None,
            columns=self.columns,
            limit=limit,
            offset=offset,
            undecided=self.undecided,
        )

    def arguments(self, **changes: object) -> dict[str, Any]:
        """For a link to this search, or to one like it."""
        merged = {**self._asdict(), **changes}
        return {name: 1 if value is True else value for name, value in merged.items() if value}
