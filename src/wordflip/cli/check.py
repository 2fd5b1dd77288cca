"""`wordflip check`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from wordflip.cli.flags import Json
from wordflip.cli.report import Folder, share
from wordflip.core.errors import InputError


def check(
    folder: Folder,
    max_success_rate: Annotated[
        float | None,
        typer.Option(metavar="X", callback=share, help="Fail if a larger share flipped (0 to 1)."),
    ] = None,
    min_attacked_accuracy: Annotated[
        float | None,
        typer.Option(
            metavar="X", callback=share, help="Fail if accuracy under attack is lower (0 to 1)."
        ),
    ] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Fail if significantly worse than this earlier run."),
    ] = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the checks as JUnit XML.")
    ] = None,
    as_json: Json = False,
) -> None:
    """The release gate: decide from a run whether a model may ship.

    Exits 0 if it passed, 1 if it failed, and 3 if the run is invalid, incomplete or too thin to
    judge by. Limits are inclusive.

    \b
    Example:
      wordflip check runs/today --max-success-rate 0.3 --baseline runs/released --junit gate.xml
    """
    if max_success_rate is None and min_attacked_accuracy is None and baseline is None:
        raise InputError(
            "There is nothing to check. Give --max-success-rate, --min-attacked-accuracy or "
            "--baseline."
        )
    from rich.console import Console

    from wordflip.report.decision import print_decision, to_junit
    from wordflip.report.gate import decide
    from wordflip.report.saving import save
    from wordflip.store.run import StoredRun

    run = StoredRun.load(folder)
    earlier = None if baseline is None else StoredRun.load(baseline)
    decision = decide(run, max_success_rate, min_attacked_accuracy, earlier)
    if junit is not None:
        save(junit, to_junit(decision), run)
    if as_json:
        print(json.dumps(decision.to_dict()))
    print_decision(Console(stderr=as_json), decision)
    raise typer.Exit(decision.exit_code)
