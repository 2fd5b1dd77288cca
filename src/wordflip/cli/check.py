"""`wordflip check`"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from wordflip.cli.flags import Json
from wordflip.cli.report import Folder, MarksFile
from wordflip.core.errors import InputError


def _shares(metavar: str, help: str) -> Any:
    return typer.Option(metavar=f"[{metavar}=]X", help=f"{help} Repeatable.")


def _by_name(given: list[str] | None, flag: str) -> dict[str, float]:
    """Parse NAME=SHARE items. A bare share applies to every name without its own."""
    shares: dict[str, float] = {}
    for item in given or ():
        name, _, number = item.rpartition("=")
        name = name.strip() or "*"
        if name in shares:
            raise InputError(f"{flag} gives two limits for the same thing. Leave out '{item}'.")
        try:
            shares[name] = float(number)
        except ValueError:
            raise InputError(
                f"Cannot read {flag} '{item}'. Give a share from 0 to 1, such as 0.05, or a name "
                "and a share, as in NAME=0.05."
            ) from None
    return shares


def check(
    folder: Folder,
    max_success_rate: Annotated[
        float | None,
        typer.Option(
            metavar="X", help="Fail if a larger share flipped, on either side of a filter."
        ),
    ] = None,
    min_attacked_accuracy: Annotated[
        float | None, typer.Option(metavar="X", help="Fail if accuracy under attack is lower.")
    ] = None,
    max_class_success_rate: Annotated[
        list[str] | None, _shares("CLASS", "Fail if a larger share of any or this class flipped.")
    ] = None,
    min_class_attacked_accuracy: Annotated[
        list[str] | None, _shares("CLASS", "Fail if any or this class is less right under attack.")
    ] = None,
    max_chance: Annotated[
        list[str] | None,
        _shares("FAMILY", "Audits: fail if one random edit of any or this family flips more."),
    ] = None,
    max_rule_rate: Annotated[
        list[str] | None,
        _shares("KEY", "Audits: fail if any rule or family, or this one, flips more."),
    ] = None,
    max_forecast: Annotated[
        list[str] | None,
        _shares("STYLE", "Audits: fail if more answers change in any or this style."),
    ] = None,
    min_forecast_accuracy: Annotated[
        list[str] | None,
        _shares("STYLE", "Audits: fail if accuracy in any or this style is lower."),
    ] = None,
    min_traffic_accuracy: Annotated[
        float | None,
        typer.Option(metavar="X", help="Audits: fail if the estimate for --traffic is lower."),
    ] = None,
    max_evaded: Annotated[
        float | None, typer.Option(metavar="X", help="Filters: fail if a larger share got through.")
    ] = None,
    max_wrongly_blocked: Annotated[
        float | None,
        typer.Option(metavar="X", help="Filters: fail if more harmless texts were blocked."),
    ] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Fail if significantly worse than this run."),
    ] = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the checks as JUnit XML.")
    ] = None,
    as_json: Json = False,
    marks: MarksFile = None,
) -> None:
    """Decide from a run whether a model may ship: the release gate.

    It exits 0 if the run passed, 1 if it failed, and 3 if it is invalid, incomplete or too small
    to judge by. Limits are inclusive, from 0 to 1.

    \b
    Example:
      wordflip check runs/today --max-success-rate 0.3 --baseline runs/old
    """
    from rich.console import Console

    from wordflip import gating
    from wordflip.gate.decision import print_decision
    from wordflip.report.saving import say_written

    decision = gating.check(
        folder,
        max_success_rate=max_success_rate,
        min_attacked_accuracy=min_attacked_accuracy,
        max_class_success_rate=_by_name(max_class_success_rate, "--max-class-success-rate"),
        min_class_attacked_accuracy=_by_name(
            min_class_attacked_accuracy, "--min-class-attacked-accuracy"
        ),
        max_chance=_by_name(max_chance, "--max-chance"),
        max_rule_rate=_by_name(max_rule_rate, "--max-rule-rate"),
        max_forecast=_by_name(max_forecast, "--max-forecast"),
        min_forecast_accuracy=_by_name(min_forecast_accuracy, "--min-forecast-accuracy"),
        min_traffic_accuracy=min_traffic_accuracy,
        max_evaded=max_evaded,
        max_wrongly_blocked=max_wrongly_blocked,
        baseline=baseline,
        junit=junit,
        marks=marks,
    )
    say_written(junit)
    if as_json:
        print(json.dumps(decision.to_dict()))
    print_decision(Console(stderr=as_json), decision)
    raise typer.Exit(decision.exit_code)
