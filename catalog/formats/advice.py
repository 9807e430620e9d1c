"""Advice on options, in the words of the place where it is shown.

Readers name options as the command line does. Python has keywords for them, and the site a form.
"""

import re
from collections.abc import Callable

Spelling = Callable[[str, str | None], str]
"""How a place spells an option, given its name as a keyword, and its value if it has one."""

_FLAGS = "normalize|generalized|transpose"
_VALUED = {
    "labels": r"'[\w|]+'|symbol|probability",
    "axes": r"\w+(?:,\w+)+",
    "input-format": r"jsonl",
    "column": r"'[^']*'|NUMBER|all",
    "separator": r"line|none|space",
    "lines": r"trials|joined",
    "trial": r"'[^']*'",
    "time": r"'[^']*'|none",
    "by": r"file",
    "cut": r"median|none",
    "bin": r"WIDTH",
    "case": r"keep|ignore",
}
_OPTION = re.compile(
    rf"(?<![\w'-])--({_FLAGS}|{'|'.join(_VALUED)})\b(?: ({'|'.join(_VALUED.values())})(?!\w))?"
)
_FOR_DATA = ("column", "separator", "lines", "trial", "time", "by", "cut", "bin", "case")
_NO_SUCH_OPTION = "that option is not taken here, so import the file with it, and give its name"


def respelled(message: str, spelling: Spelling) -> str:
    """The message with each option spelled for another place."""
    return _OPTION.sub(lambda option: spelling(*_parts(option)), message)


def with_keywords(message: str, renamed_format: str = "format") -> str:
    """The message, followed by the Python keywords for the options that it advises.

    >>> with_keywords("say which with --labels symbol or --transpose")
    "say which with --labels symbol or --transpose (in Python: labels='symbol', transpose=True)"
    """
    keywords = []
    for name, value in map(_parts, _OPTION.finditer(message)):
        keyword = renamed_format if name == "format" else name
        unset = "True" if re.fullmatch(_FLAGS, name) else "..."
        keywords.append(f"{keyword}={unset if value in (None, 'NUMBER', 'WIDTH') else repr(value)}")
    return f"{message} (in Python: {', '.join(dict.fromkeys(keywords))})" if keywords else message


def without_options(message: str) -> str:
    """The message for a command that takes none of the options on reading a machine."""
    names = {name for name, _ in map(_parts, _OPTION.finditer(message))}
    return f"{message}; {_NO_SUCH_OPTION}" if names.difference(_FOR_DATA) else message


def _parts(option: re.Match[str]) -> tuple[str, str | None]:
    return option[1].removeprefix("input-"), option[2] and option[2].strip("'")
