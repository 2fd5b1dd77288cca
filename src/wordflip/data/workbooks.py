"""Excel workbooks."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from io import BytesIO
from typing import Any

from wordflip.core.errors import InputError
from wordflip.core.names import fold
from wordflip.core.options import DataOptions
from wordflip.data.header import find_header, from_grid
from wordflip.data.stored import File, damage_named
from wordflip.data.table import Cells, Table, width


def read_workbook(file: File, options: DataOptions) -> Table:
    with damage_named(file.name, "an Excel workbook"):
        sheets = _sheets(file, computed=False)
        if any(_is_formula(cell) for rows in sheets.values() for row in rows for cell in row):
            # A formula that was never computed is a text that happens to start with "=".
            for title, rows in _sheets(file, computed=True).items():
                for row, values in zip(sheets[title], rows, strict=True):
                    row[:] = [a if b is None else b for a, b in zip(row, values, strict=True)]
    grids = {title: [row for row in rows if width(row)] for title, rows in sheets.items()}
    grid = grids[_pick_sheet(file.name, grids, options)]
    return from_grid(file.name, lambda: grid, options)


def _sheets(file: File, computed: bool) -> dict[str, list[list[Any]]]:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    sheets = {}
    with (
        warnings.catch_warnings(action="ignore"),  # about styles and other parts that we skip
        file.open() as raw,
        closing(load_workbook(BytesIO(raw.read()), read_only=True, data_only=computed)) as book,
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


def _pick_sheet(name: str, grids: Mapping[str, Sequence[Cells]], options: DataOptions) -> str:
    if options.split is not None:
        chosen = [title for title in grids if fold(title) == fold(options.split)]
    else:
        merit = {
            title: (find_header(rows, options).known, len(rows) > 1, any(r[1:] for r in rows))
            for title, rows in grids.items()
        }
        chosen = [title for title in grids if merit[title] == max(merit.values())]
    if len(chosen) != 1:
        raise InputError(f"Choose a sheet of {name} with --split. It has: {', '.join(grids)}.")
    return chosen[0]
