"""Reads a data file into a table. The format goes by the file's extension."""

import codecs
import json
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from wordflip.core.errors import InputError, describe
from wordflip.core.names import fold
from wordflip.core.options import DataOptions
from wordflip.data.delimited import is_table, read_delimited
from wordflip.data.table import (
    Cells,
    Table,
    class_names_of,
    find_header,
    from_columns,
    from_grid,
    from_items,
    width,
)

LONGEST_LINE = 10_000_000
LARGEST_JSON = 200_000_000
"""A JSON array may be all on one line, and has to be parsed whole."""


def read_file(path: Path, options: DataOptions) -> Table:
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(
            f"Cannot tell how to read {path}. Save it as, or rename it to, one of: "
            f"{', '.join(READERS)}."
        )
    if options.split is not None and reader is not _workbook:
        raise InputError(f"--split is for data sets and workbooks. Leave it out for {path}.")
    try:
        return reader(path, options)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except MemoryError:
        raise InputError(f"{path} does not fit in memory. Save a part of it.") from None


def read_lines(path: Path, encoding: str, longest: int = LONGEST_LINE) -> list[str]:
    """A text file's lines with their ends, and without any byte-order mark."""
    lines: list[str] = []
    try:
        with path.open(encoding=encoding, newline="") as file:
            while line := file.readline(longest + 1):
                if len(line) > longest:
                    raise InputError(
                        f"Line {len(lines) + 1} of {path} is over the limit of {longest:,} "
                        "characters. Split it into shorter texts, one to a line."
                    )
                lines.append(line)
    except LookupError:
        raise InputError(f"There is no --encoding '{encoding}'. Try cp1252 or utf-16.") from None
    except UnicodeError:
        raise _wrong_encoding(path, encoding) from None
    if _garbled(lines, encoding):
        raise _wrong_encoding(path, encoding)
    return [line.removeprefix("\ufeff") for line in lines]


def _garbled(lines: Sequence[str], encoding: str) -> bool:
    """Some wrong encodings decode without an error."""
    if lines and lines[0].count("\0") * 3 > len(lines[0]):
        return True
    if codecs.lookup(encoding).name.startswith("utf-8"):
        return False
    text = "".join(lines)
    raw = text.encode(encoding, "replace").removeprefix(codecs.BOM_UTF16)
    as_utf8 = raw.decode("utf-8", "replace")
    was_utf8 = as_utf8 != text and not re.search("[\0\x1b\ufffd]", as_utf8)
    return was_utf8 or re.search("[\x80-\x9f]", text) is not None


def _wrong_encoding(path: Path, encoding: str) -> InputError:
    return InputError(
        f"{path} is not {encoding} text. Name its encoding with --encoding: usually utf-8, "
        "or cp1252 or utf-16 for a file from Windows."
    )


def _csv(path: Path, options: DataOptions) -> Table:
    return read_delimited(str(path), read_lines(path, options.encoding), options)


def _tsv(path: Path, options: DataOptions) -> Table:
    return read_delimited(str(path), read_lines(path, options.encoding), options, "\t,;|")


def _plain(path: Path, options: DataOptions) -> Table:
    lines = read_lines(path, options.encoding)
    if is_table(lines, options):
        return read_delimited(str(path), lines, options, "\t,;|")
    return Table(["text"], [[line.rstrip("\r\n")] for line in lines if line.strip()])


def _json(path: Path, options: DataOptions) -> Table:
    """Either extension may hold either form: one value to a line, or a single document."""
    longest = LARGEST_JSON if path.suffix.lower() == ".json" else LONGEST_LINE
    lines = read_lines(path, options.encoding, longest)
    values = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                values.append(json.loads(line))
        except (ValueError, RecursionError) as error:
            if values:
                raise _not_json(path, number, error) from None
            try:
                values = [json.loads("".join(lines))]
            except (ValueError, RecursionError) as whole:
                raise _not_json(path, getattr(whole, "lineno", number), whole) from None
            break
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    elif len(values) == 1 and isinstance(values[0], Mapping):
        lists = {key: value for key, value in values[0].items() if isinstance(value, list)}
        records = [value for value in lists.values() if value and isinstance(value[0], Mapping)]
        if len(records) == 1:  # as in {"data": [...]}
            values = records[0]
        elif len(lists) == len(values[0]) and len({len(value) for value in lists.values()}) == 1:
            return from_columns(lists.items())
    return from_items(str(path), values)


def _not_json(path: Path, line: int, error: Exception) -> InputError:
    reason = getattr(error, "msg", "it is too large or too deep")
    return InputError(f"Line {line} of {path} is not valid JSON ({reason}). Fix that line.")


def _parquet(path: Path, options: DataOptions) -> Table:
    from pyarrow.parquet import ParquetFile

    with _damage_named(path, "a Parquet file"), ParquetFile(path) as file:
        table = file.read(use_threads=False)
        notes = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    columns = zip(table.column_names, (c.to_pylist() for c in table.columns), strict=True)
    return from_columns(columns, class_names_of(notes.get("info", {}).get("features", {})))


def _workbook(path: Path, options: DataOptions) -> Table:
    with _damage_named(path, "an Excel workbook"):
        sheets = _sheets(path, computed=False)
        if any(_is_formula(cell) for rows in sheets.values() for row in rows for cell in row):
            # A formula that was never computed is a text that happens to start with "=".
            for title, rows in _sheets(path, computed=True).items():
                for row, values in zip(sheets[title], rows, strict=True):
                    row[:] = [a if b is None else b for a, b in zip(row, values, strict=True)]
    grids = {title: [row for row in rows if width(row)] for title, rows in sheets.items()}
    return from_grid(str(path), grids[_pick_sheet(path, grids, options)], options)


def _sheets(path: Path, computed: bool) -> dict[str, list[list[Any]]]:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    sheets = {}
    with (
        warnings.catch_warnings(action="ignore"),  # about styles and other parts that we skip
        closing(load_workbook(path, read_only=True, data_only=computed)) as book,
    ):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers understate them, which would lose rows
            sheets[sheet.title] = [
                [unescape(cell) if isinstance(cell, str) else cell for cell in row]
                for row in sheet.values
            ]
    return sheets


def _is_formula(cell: object) -> bool:
    return isinstance(cell, str) and cell.startswith("=")


def _pick_sheet(path: Path, grids: Mapping[str, Sequence[Cells]], options: DataOptions) -> str:
    if options.split is not None:
        chosen = [title for title in grids if fold(title) == fold(options.split)]
    else:
        merit = {
            title: (find_header(rows, options).known, len(rows) > 1, any(r[1:] for r in rows))
            for title, rows in grids.items()
        }
        chosen = [title for title in grids if merit[title] == max(merit.values())]
    if len(chosen) != 1:
        raise InputError(f"Choose a sheet of {path} with --split. It has: {', '.join(grids)}.")
    return chosen[0]


@contextmanager
def _damage_named(path: Path, kind: str) -> Iterator[None]:
    """The libraries raise errors of many types for a damaged file."""
    try:
        yield
    except (MemoryError, PermissionError):
        raise
    except Exception as error:
        raise InputError(
            f"{path} is not {kind}, or is damaged ({describe(error)}). Save it again."
        ) from None


READERS: dict[str, Callable[[Path, DataOptions], Table]] = {
    ".jsonl": _json,
    ".ndjson": _json,
    ".json": _json,
    ".csv": _csv,
    ".tsv": _tsv,
    ".txt": _plain,
    ".parquet": _parquet,
    ".xlsx": _workbook,
}
