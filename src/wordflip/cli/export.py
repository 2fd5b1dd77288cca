"""`wordflip export`"""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from wordflip.cli.report import Folder
from wordflip.core.errors import InputError, RunStopped


def export(
    folder: Folder,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A .csv, .jsonl or .parquet file. Default: JSONL on standard output.",
        ),
    ] = None,
    layout: Annotated[
        Literal["results", "textattack", "training"],
        typer.Option(
            help="results: every example. textattack: the columns of TextAttack's CSV log. "
            "training: the flips with their true labels, for `wordflip train`."
        ),
    ] = "results",
) -> None:
    """Write a run as a table, or its flips as a training set.

    \b
    Examples:
      wordflip export runs/today --out results.csv
      wordflip export runs/today --layout training --out flips.jsonl
    """
    from rich.console import Console

    from wordflip.report.export import FORMATS, LAYOUTS, to_jsonl
    from wordflip.report.saving import save
    from wordflip.report.terminal import print_verdict
    from wordflip.store.run import StoredRun

    if out is not None and out.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot tell the format of {out}. End its name in {', '.join(FORMATS)}.")
    run = StoredRun.load(folder)
    table = LAYOUTS[layout](run)
    if out is None:
        sys.stdout.write(to_jsonl(table).decode())
    else:
        save(out, FORMATS[out.suffix.lower()](table), run)
    print_verdict(Console(stderr=True), run)
    raise typer.Exit(0 if run.verdict.ok else RunStopped.exit_code)
