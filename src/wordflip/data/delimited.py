"""CSV and its kin. The separator is the one under which the file makes the best table."""

import csv
from collections.abc import Sequence

from wordflip.core.errors import InputError
from wordflip.core.options import DataOptions
from wordflip.data.table import HEAD, Cells, Table, find_header, from_grid, width

SEPARATORS = ",;\t|"


def read_delimited(
    name: str, lines: Sequence[str], options: DataOptions, separators: str = SEPARATORS
) -> Table:
    """The first of the separators wins a tie."""
    csv.field_size_limit(max(csv.field_size_limit(), *map(len, lines), 10_000_000))
    head = lines[: 2 * HEAD]
    separator = max(separators, key=lambda s: _merit(_split(head, s), options))
    rows = _split(head, separator)
    at = find_header(rows, options).at
    names = rows[at or 0] if rows else ()
    # A text's leading space is kept, unless the header shows that every separator has one.
    padded = [cell.startswith(" ") for cell in names[: width(names)]]
    spaced = len(padded) > 1 and all(padded[1:]) and not padded[0]

    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    rows, done = [], 0
    try:
        for row in reader:
            done = reader.line_num
            if width(row):
                rows.append(row)
    except csv.Error as error:
        if separator != "\t":
            raise InputError(
                f"The row that starts on line {done + 1} of {name} has a stray or unclosed quote "
                f'({error}). Put quotes round the whole text, and write each " in it as "".'
            ) from None
        rows = []
    if separator == "\t" and _is_unquoted(lines, rows):
        rows = _split(lines, separator, quoted=False)
    return from_grid(name, rows, options)


def is_table(lines: Sequence[str], options: DataOptions) -> bool:
    """Whether a .txt file has columns, as when a spreadsheet is saved as text."""
    head = [line for line in lines[:HEAD] if line.strip()]
    if len(head) > 1 and all("\t" in line.strip() for line in head):
        return True
    return any(find_header(_split(head[:5], s), options).known > 1 for s in SEPARATORS)


def _split(lines: Sequence[str], separator: str, quoted: bool = True) -> list[Cells]:
    if not quoted:
        return [row for line in lines if width(row := line.rstrip("\r\n").split(separator))]
    short = (line if len(line) < 100_000 else line[:100_000] + "\n" for line in lines)
    return [row for row in csv.reader(short, delimiter=separator) if width(row)]


def _merit(rows: Sequence[Cells], options: DataOptions) -> tuple[int, bool, float]:
    at, known = find_header(rows, options)
    body = rows[at or 0 :]
    if not body:
        return 0, False, 0.0
    fitting = sum(len(row) == len(body[0]) for row in body) / len(body)
    return known, len(body[0]) > 1 and fitting > (0.9 if at is None else 0.5), fitting


def _is_unquoted(lines: Sequence[str], rows: Sequence[Cells]) -> bool:
    """Many TSV files, GLUE's among them, have no quoting: their quote marks are only text."""
    tabs = [line.count("\t") for line in lines if line.strip()]
    return not rows or (len(rows) < len(tabs) and len(set(tabs)) == 1 and tabs[0] > 0)
