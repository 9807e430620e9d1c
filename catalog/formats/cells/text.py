"""Text files: edges as CMPy writes them, `source target symbol probability`, or a matrix."""

import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO

from catalog.errors import InputError
from catalog.formats.cells import delimited, latex, prism
from catalog.formats.cells.blocks import sum_to_one
from catalog.formats.cells.columns import HEADER, is_header, to_columns
from catalog.formats.cells.grid import could_be_matrix, from_cells, from_matrix
from catalog.formats.cells.printed import Bracketed, literals_in, unwrapped
from catalog.formats.cells.rows import TITLE, Row, text_of
from catalog.formats.graphs import edge_list
from catalog.formats.guard import guarded, unguarded
from catalog.formats.options import ReadOptions, Written
from catalog.formats.shared.fields import fields_of
from catalog.formats.shared.numerals import (
    are_formulas,
    are_probabilities,
    holds_number,
    with_expressions_whole,
)
from catalog.formats.shared.reading import (
    decoded,
    noted,
    refuse_if_cut_short,
    saved_symbol,
    unused,
)
from catalog.formats.table import ARROWS
from catalog.theory.validation import Draft

_TOKEN = re.compile(r'"((?:[^"]|"")*+)"|(#.*|;)|([^\s;]+)')
_BARE = re.compile(r'[^\s;#",|\[{]+')
_MAY_BE_DATA = re.compile(r"\s*(?:>|\d+ \d+\s*\n)")
_BARE_SYMBOLS = re.compile(
    r"\s*+(?:\w{25,}+\s*+(?:\Z|(?<=\n))|(?:\w++\r?\n){25}|(?:\w++[ ,]++){25,}+\w*+\s*+\Z)"
)
"""A long run of symbols, many lines of one each, or a single line of many."""
_FOR_DATA = "`catalog identify` fits one to them, and `catalog identify A B --by file` compares two"
_SPACED_FORMULA = re.compile(r"(?=.*\b[^\W\d])(?!.*[\w.)] [\w.(])[-+*/()\w. ]+")
"""Arithmetic with a parameter in it, in which no space stands between two operands."""
_LAST_COMMENT = re.compile(
    r"\s*+(?:#.*+\s*+(?=#))*+(?P<line>#(?P<comment>[^\r\n]*+))\s++(?P<row>[^\r\n#]++)"
)
"""The last comment at the top of a text, and the row below it."""
_CELL = re.compile(r"[^\s,;]+")
_BETWEEN_CELLS = re.compile(r"[\s,;]+")
_EDGE_WITH_DICT = re.compile(r"""(?:\s|#.*)*+[^\n{"]++(?<=[\s,;])\{['"][\w ]++['"]: ?[^\n]*\}""")
_SIZE_OR_COUNTS = re.compile(r"\s*([34])[ \t]+\1\s")
"""The size of a matrix whose rows are as long as PRISM's, which begins with two counts too."""
_PAUTOMAC = re.compile(r"\s*I: \(state\)")


def read(content: bytes, options: ReadOptions) -> Iterator[Draft]:
    yield from_text(decoded(content), options)


def from_text(text: str, options: ReadOptions, is_csv: bool = False) -> Draft:
    """The machine in any text. Its cells may be parted by a delimiter, or by spaces."""
    if _PAUTOMAC.match(text):
        raise InputError(
            "this is a PAutomaC model, which is not read: it gives probabilities to strings that "
            "end, and a process never ends; list its edges without the final probabilities"
        )
    if prism.is_transition_list(text) and not _is_sized_matrix(text):
        return prism.from_text(text)
    if _EDGE_WITH_DICT.match(text):
        return edge_list.from_text(text, options)
    if latex.has_matrix(text):
        return _from_latex(text, options)
    literals, around = literals_in(text)
    if literals:
        return noted(_from_literals(literals, options), *unused("line", around))
    text = _with_header_uncommented(text)
    delimiter = delimited.delimiter_of(text, is_csv)
    try:
        if delimiter:
            draft = from_cells(delimited.rows_in(text, delimiter), options)
        else:
            rows = _with_whole_formulas(_without_arrows(list(spaced_rows(text))))
            draft = from_cells(_set_apart(unwrapped(rows)), options)
    except InputError:
        refuse_if_cut_short(text)
        _refuse_if_data(text)
        if "matrix(c(" in text:
            raise InputError("this is R code, which is not run; give what R prints of it") from None
        raise
    return noted(draft, *_commented_header(text, draft))


def _with_header_uncommented(text: str) -> str:
    """`numpy.savetxt` writes a header as a comment: one that names each column of the edges."""
    found = _LAST_COMMENT.match(text)
    if not found:
        return text
    names, cells = (_CELL.findall(found[part]) for part in ("comment", "row"))
    if not is_header(names) or len(fields_of(names)) != len(names) or is_header(cells):
        return text
    # A remark may list the columns with other marks between them than the rows have.
    marks = set(_BETWEEN_CELLS.findall(found["row"].strip()))
    if len(cells) != len(names) or len({mark.strip(" ") for mark in marks}) != 1:
        return text
    header = (min(marks).strip(" ") or " ").join(names)
    return text[: found.start("line")] + header + text[found.end("line") :]


def _is_sized_matrix(text: str) -> bool:
    return bool(_SIZE_OR_COUNTS.match(text)) and sum_to_one(list(spaced_rows(text))[1:])


def _from_latex(text: str, options: ReadOptions) -> Draft:
    rows, around = latex.matrix_rows(text)
    draft = (
        from_cells(rows, options) if rows and is_header(rows[0][1]) else from_matrix(rows, options)
    )
    return noted(draft._replace(edge_lines=None), *unused("line", around))


def _refuse_if_data(text: str) -> None:
    if _BARE_SYMBOLS.match(text):
        raise InputError(f"these are data, and no machine; {_FOR_DATA}")
    if _MAY_BE_DATA.match(text):
        from catalog.formats.data.records import from_records

        if from_records(text):
            raise InputError(
                f"these are data, such as FASTA or a PAutomaC sample, and no machine; {_FOR_DATA}"
            )


def _from_literals(literals: Sequence[Bracketed], options: ReadOptions) -> Draft:
    first = literals[0].nested
    table = [[x for x in row if isinstance(x, str)] for row in first if isinstance(row, list)]
    if len(literals) == 1 and table == first and all(table):
        return from_cells(list(enumerate(table, 1)), options)._replace(edge_lines=None)
    from catalog.formats.arrays.named import from_document

    # MATLAB's syntax makes a vector a matrix of one row.
    named = {name or "T": nested[0] if len(nested) == 1 else nested for name, nested in literals}
    if len(named) < len(literals):
        raise InputError(
            f"there are {len(literals)} matrices; give each a file of its own, "
            "or for an HMM, write `T = ` before the one and `E = ` before the other"
        )
    return from_document(named if len(named) > 1 else {"T": first}, options)


def spaced_rows(text: str) -> Iterator[Row]:
    """Spaces part cells, and semicolons or line ends part rows."""
    for number, line in enumerate(StringIO(text, newline=None), 1):
        if '"' in line or "#" in line:
            rows: Iterable[list[str]] = _quoted_rows(line, number)
        else:
            rows = map(str.split, line.split(";"))
        for cells in rows:
            if cells:
                yield number, with_expressions_whole(cells) if len(cells) > len(HEADER) else cells


def _with_whole_formulas(rows: list[Row]) -> list[Row]:
    """An edge's probability, such as `1 - p`, is one cell for all its spaces."""
    longer = [i for i, (_, cells) in enumerate(rows) if len(cells) > len(HEADER)]
    states = {cells[0] for _, cells in rows} if longer else ()
    for i in longer:
        line, cells = rows[i]
        if cells[1] in states and _SPACED_FORMULA.fullmatch(" ".join(cells[3:])):
            rows[i] = line, [*cells[:3], " ".join(cells[3:])]
    return rows


def _quoted_rows(line: str, number: int) -> list[list[str]]:
    rows: list[list[str]] = [[]]
    for inside, end, bare in _TOKEN.findall(line):
        if bare.startswith('"'):
            raise InputError(f"line {number}: a quotation mark is never closed")
        if end:
            rows.append([])
        else:
            rows[-1].append(bare or inside.replace('""', '"'))
    return rows


def _without_arrows(rows: list[Row]) -> list[Row]:
    """`a -> b: 0.9` is the edge `a b 0.9`, unless some state is called `->`."""
    if not all(len(cells) > 3 and cells[1] in ARROWS for _, cells in rows):
        return rows
    if any(cells[0] in ARROWS for _, cells in rows):
        return rows
    return [(line, [cells[0], cells[2].removesuffix(":"), *cells[3:]]) for line, cells in rows]


def _set_apart(rows: Sequence[Row]) -> Sequence[Row]:
    """Words with a blank line below them are a title, however many columns they could label."""
    top: list[Row] = []
    for row, below, further in zip(rows, rows[1 : TITLE.size], rows[2 : TITLE.size]):
        if len(row[1]) >= len(below[1]) and holds_number(row[1][-1]):
            break
        apart = below[0] - row[0] > max(further[0] - below[0], 1)
        if apart and not is_header(row[1]) and holds_number(below[1][0]):
            top.append((row[0], [text_of(row)]))
        else:
            top.append(row)
    return [*top, *rows[len(top) :]] if top else rows


def _commented_header(text: str, draft: Draft) -> list[str]:
    """`numpy.savetxt` writes its header as a comment, which cannot be told from any other."""
    if not text.startswith("#") or not any("numbered" in note for note in draft.corrections):
        return []
    return ["a comment names no states; to name them in a header, remove its #"]


def write(draft: Draft, name: str | None) -> Written:
    columns = to_columns(draft, _kept)
    header, rows = list(columns), list(zip(*columns.values()))
    misleading = (
        are_probabilities({row[2] for row in rows})
        or are_formulas({row[2] for row in rows})
        or any(map(is_header, rows[: TITLE.size]))
        or any(are_probabilities([state]) for row in rows[:1] + rows[-1:] for state in row[:2])
        or could_be_matrix(rows)
    )
    plain = header == HEADER[: len(header)] and not misleading
    lines = [" ".join(map(_cell, row)) + "\n" for row in (rows if plain else [header, *rows])]
    return Written("".join(lines).encode())


def _kept(name: str) -> str:
    """Text needs the guard only where the reader would change the name without it."""
    return name if unguarded(name) == saved_symbol(name) == name else guarded(name)


def _cell(text: str) -> str:
    return text if _BARE.fullmatch(text) else '"' + text.replace('"', '""') + '"'
