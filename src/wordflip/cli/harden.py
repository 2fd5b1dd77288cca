"""`wordflip harden`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wordflip.cli.flags import Json, with_options
from wordflip.core.options import RUN_OPTIONS
from wordflip.core.profiles import AUDIT
from wordflip.hardening.options import AUDITED_ROWS, TEST_ROWS, HardenOptions

if TYPE_CHECKING:
    from wordflip.hardening.outcome import Outcome


@with_options(
    HardenOptions,
    *RUN_OPTIONS,
    without=("candidates", "recipe", "keep_answer", "sample"),
    defaults=AUDIT.defaults,
)
def harden(
    train: Annotated[str, typer.Argument(metavar="TRAIN", help="Labelled rows to train on.")],
    model: Annotated[str, typer.Option(metavar="SPEC", help="The model. It is never changed.")],
    test: Annotated[str, typer.Option(metavar="DATA", help="Other rows, for the verdict.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For the new model; the same one resumes.")
    ] = Path("hardened"),
    traffic: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A log of your users' messages to teach, or pairs."),
    ] = None,
    traffic_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The log's column of messages.")
    ] = None,
    traffic_labels: Annotated[
        str | None, typer.Option(metavar="FILE", help="Messages with true_label filled in.")
    ] = None,
    suite: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A suite that the new model must not break.")
    ] = None,
    from_run: Annotated[
        Path | None, typer.Option("--from", metavar="RUN", help="An audit whose findings to fix.")
    ] = None,
    families: Annotated[
        str, typer.Option(metavar="A,B", help="The audits' edits. A transformer trains on them.")
    ] = "everyday",
    sample: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help=f"Test rows. Default: {TEST_ROWS:,}, of which {AUDITED_ROWS} audited.",
        ),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Retrain a model for people's text, or put a guard before it.

    It tries several remedies, judges the result on labelled rows, and exits 1 if the new model is
    not better. Most flags of `wordflip audit` work here too.

    \b
    Example:
      wordflip harden train.csv --model ./my-bert --test test.csv --traffic log.csv
    """
    from wordflip.cli.progress import showing_progress
    from wordflip.hardening import workflow

    options |= {"sample": sample, "from_run": from_run, "suite": suite, "traffic": traffic}
    options |= {"traffic_column": traffic_column, "traffic_labels": traffic_labels}
    with showing_progress() as bar:
        outcome = workflow.harden(train, model, test, out, families, options, bar)
    if as_json:
        print(json.dumps(outcome.to_dict()))
    _show(outcome, out, as_json)
    raise typer.Exit(0 if outcome.verdict.passed else 1)


def _show(outcome: "Outcome", out: Path, as_json: bool) -> None:
    from rich.console import Console

    from wordflip.analysis.measures import ATTACKED_ACCURACY
    from wordflip.core.printing import percent, plain, print_notes
    from wordflip.hardening.folder import AUGMENTED, PAGE
    from wordflip.report.terminal import print_grid

    console, verdict = Console(stderr=as_json), outcome.verdict
    if remedies := verdict.training.remedies:
        tried = [[each.name, percent(each.accuracy), "kept" * each.kept] for each in remedies]
        print_grid(console, [["Remedies, in turn", "On rows set aside", ""], *tried])
        console.print()
    figures = {"Evidence": verdict.figures.evidence, "Our own edits": verdict.figures.of_own_edits}
    for heading, some in figures.items():
        lines = [[heading, "Rows", "Before", "After", "Change in points (95%)"]]
        for title, before, after, change, *_ in some:
            moved = ATTACKED_ACCURACY.show_difference(change).replace(" points", "")
            lines.append([title, f"{change.n:,}", percent(before), percent(after), moved])
        print_grid(console, lines)
        console.print()
    cautions = dict.fromkeys(outcome.before.cautions + outcome.after.cautions)
    print_notes(console, "", (), list(cautions))
    written = {"The new model": outcome.to_dict()["hardened_model"], "The two audits": out / PAGE}
    if verdict.is_guard:
        written["Training rows with copies"] = out / AUGMENTED
    if cost := verdict.training.rewrites:
        written["Rewriting"] = (
            f"{cost.texts_sent:,} texts sent to {cost.rewriter}, {cost.seconds:.0f} s"
        )
    if outcome.sheet:
        written["Messages to label"] = outcome.sheet
    for title, place in written.items():
        console.print(plain(f"{title}: {place}"), soft_wrap=True)
    console.print()
    colour = {"better": "green", "unproven": "yellow", "not_better": "red"}[verdict.outcome]
    console.print(plain(verdict.headline, f"bold {colour}"), soft_wrap=True)
    console.print(plain(" ".join(verdict.reasons)), soft_wrap=True)
    console.print(plain(outcome.advice, "bold"), soft_wrap=True)
