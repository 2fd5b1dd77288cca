"""`wordflip report`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wordflip.cli.flags import Json
from wordflip.core.errors import RunStopped

if TYPE_CHECKING:
    from wordflip.store.run import StoredRun

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")]
Html = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write a self-contained web page.")
]
ShowColumns = Annotated[
    str | None,
    typer.Option(metavar="NAMES", help="Put these other columns of the data on the page."),
]
MarksFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Leave out the flips marked unfair on the run's page."),
]


def report(
    folder: Folder,
    html: Html = None,
    examples: Annotated[int, typer.Option(min=0, metavar="N", help="Flips to show.")] = 3,
    as_json: Json = False,
    marks: MarksFile = None,
    show_columns: ShowColumns = None,
) -> None:
    """Show a run's figures and flips, or write them as a web page.

    \b
    Examples:
      wordflip report runs/today --examples 10
      wordflip report runs/today --html report.html
    """
    from wordflip.analysis.marking import with_marks
    from wordflip.store.run import StoredRun

    run = with_marks(StoredRun.load(folder), marks)
    if html is not None:
        from wordflip.report.page import run_page
        from wordflip.report.saving import say_written, write_report

        write_report(html, run_page(run, show_columns), page_of=run)
        say_written(html)
    show_run(run, as_json, examples)
    raise typer.Exit(0 if run.verdict.ok else RunStopped.exit_code)


def show_run(run: "StoredRun", as_json: bool, examples: int = 3) -> None:
    from rich.console import Console

    from wordflip.report.audit_text import print_audit
    from wordflip.report.filter_terminal import print_filter
    from wordflip.report.forecast_text import print_forecasts
    from wordflip.report.shortcuts import print_shortcuts
    from wordflip.report.terminal import print_run, print_verdict
    from wordflip.report.traffic_text import print_traffic

    if as_json:
        print(json.dumps(run.summary))
        print_verdict(Console(stderr=True), run)
    else:
        console = Console()
        print_traffic(console, run)
        print_forecasts(console, run)
        (print_filter if run.is_filter else print_run)(console, run, examples)
        print_shortcuts(console, run)
        if run.findings is not None:
            print_audit(console, run, run.findings)
        print_verdict(console, run)
