"""The fields of a record, such as its subject: their names, and their text, numbers and dates.

Text that reads as a number is one, unless that would lose a leading zero or a digit.

>>> [read_value(text) for text in ("7", "007", "0.50", "2026-03-01", '"7"', "")]
[7, '007', 0.5, datetime.date(2026, 3, 1), '7', None]
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime
from math import isfinite, isnan
from numbers import Integral, Real
from typing import TypeAlias
from unicodedata import normalize

from catalog.errors import InputError, quoted

FieldValue: TypeAlias = str | int | float | date
"""A date may be a `datetime`."""
Fields: TypeAlias = Mapping[str, FieldValue]

PREFIX = "fields."
"""Before a field's name, in a query, a column or a sort key."""
LONGEST_NAME, LONGEST_TEXT = 100, 500
"""Together they fit in one row of a PostgreSQL index."""

_EXACT_DIGITS = 15
"""A longer whole number is an identifier, which a float would change."""
_WHOLE = re.compile(r"0|-?[1-9][0-9]*")
_DECIMAL = re.compile(r"-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?P<time>[T ][0-9]{2}:[0-9]{2}\S*)?")
_NOT_IN_A_NAME = re.compile(r"[^\w.-]+|\.\.+")


def field_name(text: object) -> str:
    """A name that a query can spell: the heading `age (days)` becomes `age_days`."""
    words = _NOT_IN_A_NAME.split(normalize("NFC", str(text)).removeprefix(PREFIX))
    name = "_".join(filter(None, words))
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(
            f"{quoted(text)} cannot name a field; use 1 to {LONGEST_NAME} letters and digits"
        )
    return name


def read_value(text: str) -> FieldValue | None:
    """What typed text stands for. Double quotes keep a number as text, and None is no value."""
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] == '"':
        return as_value(text[1:-1])
    if _WHOLE.fullmatch(text):
        return int(text) if len(text.lstrip("-")) <= _EXACT_DIGITS else as_value(text)
    if _DECIMAL.fullmatch(text) and isfinite(float(text)):
        return float(text)
    return as_value(text)


def read_column(texts: Iterable[str]) -> dict[str, FieldValue | None]:
    """The value of each text of one field. They are numbers only if all are, and all differ.

    >>> read_column(["007", "100"]), read_column(["1.1", "1.10"])
    ({'007': '007', '100': '100'}, {'1.1': '1.1', '1.10': '1.10'})
    """
    values = {text: read_value(text) for text in texts}
    known = [value for value in values.values() if value is not None]
    numbers = [value for value in known if isinstance(value, int | float)]
    if len(set(map(value_text, numbers))) == len(known):
        return values
    return {
        text: text.strip() if isinstance(value, int | float) else value
        for text, value in values.items()
    }


def as_value(thing: object) -> FieldValue | None:
    """The value of a Python or NumPy scalar. A string is text, unless it is an ISO date."""
    if getattr(thing, "size", None) == 1 and hasattr(thing, "item"):
        kind = getattr(getattr(thing, "dtype", None), "kind", "")
        if kind == "f" and hasattr(thing, "flat"):
            # A float32 such as 3e-4 stands for its shortest decimal.
            thing = float(str(thing.flat[0]))
        else:
            thing = str(thing) if kind == "M" else thing.item()
    if isinstance(thing, bytes):
        thing = thing.decode(errors="replace")
    if thing is None:
        return None
    if isinstance(thing, bool):
        return str(thing).lower()
    if isinstance(thing, Integral):
        return read_value(str(thing))
    if isinstance(thing, Real):
        number = float(thing)
        return number if isfinite(number) else None if isnan(number) else str(number)
    if not isinstance(thing, str | date):
        raise InputError(f"a field holds text, a number or a date, not {quoted(thing)}")
    return _text_or_date(thing if isinstance(thing, str) else thing.isoformat())


def _text_or_date(text: str) -> str | date | None:
    text = normalize("NFC", " ".join(text.split()))
    if written := _DATE.fullmatch(text):
        with suppress(ValueError):
            return (datetime if written["time"] else date).fromisoformat(text)
    if len(text) > LONGEST_TEXT or not text.isprintable():
        raise InputError(
            f"a field holds up to {LONGEST_TEXT} printable characters, not {quoted(text)}"
        )
    return text or None


def as_fields(things: Mapping[str, object]) -> dict[str, FieldValue | None]:
    return {field_name(name): as_value(thing) for name, thing in things.items()}


def read_settings(settings: Iterable[str]) -> dict[str, FieldValue | None]:
    """The fields in `subject=m03` and the like. With nothing after `=`, one has no value."""
    fields: dict[str, FieldValue | None] = {}
    for setting in settings:
        key, sign, text = setting.partition("=")
        if not sign:
            raise InputError(f"{quoted(setting)} is not KEY=VALUE, such as subject=m03")
        name, value = field_name(key), read_value(text)
        if fields.setdefault(name, value) != value:
            raise InputError(f"the field {name} is given twice; keep one value")
    return fields


def value_text(value: FieldValue) -> str:
    return value.isoformat() if isinstance(value, date) else str(value)


def typed_text(value: FieldValue) -> str:
    """A value as `read_value` reads it back."""
    text = value_text(value)
    return f'"{text}"' if isinstance(value, str) and read_value(text) != value else text


def plain(value: FieldValue) -> str | int | float:
    """A value as JSON or an array holds it. `as_value` turns it back."""
    return value.isoformat() if isinstance(value, date) else value


def fields_text(fields: Fields) -> str:
    """`condition = control, subject = m03`."""
    return ", ".join(f"{name} = {value_text(value)}" for name, value in fields.items())
