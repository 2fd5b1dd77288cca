"""`wordflip audit`"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from wordflip.cli.flags import Json, Model, with_options
from wordflip.cli.running import Data, Out, run_and_show, source_of
from wordflip.core.options import RUN_OPTIONS
from wordflip.core.profiles import AUDIT


@with_options(
    *RUN_OPTIONS, without=("candidates", "recipe", "keep_answer"), defaults=AUDIT.defaults
)
def audit(
    data: Data = None,
    text: Annotated[list[str] | None, typer.Option("--text", hidden=True)] = None,
    model: Model = None,
    families: Annotated[
        str,
        typer.Option(
            metavar="A,B",
            help="The edits: synonyms, misspellings, slips, form, framing, names, phrases and "
            "evasion. With --filter, those for harmless texts.",
        ),
    ] = "everyday",
    budget: Annotated[
        int | None,
        typer.Option(metavar="N", help="Send at most N texts in all. Sets the rows and the depth."),
    ] = None,
    style: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="Forecast the answers that change in these styles: typed, social, spoken, "
            "learner. English gets typed unasked, unless this is none.",
        ),
    ] = None,
    traffic: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="A log of your users' messages, on which to estimate the accuracy. Or pairs of "
            "text and written, to which a style is fitted.",
        ),
    ] = None,
    traffic_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The log's column of messages.")
    ] = None,
    traffic_labels: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The sheet of suspects, with true_label filled in."),
    ] = None,
    suite: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Add the audit's checks to this suite, or create it."),
    ] = None,
    out: Out = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Forecast a model's daily use, and find everyday edits that flip it.

    It writes report.html and suite.toml into the run folder. With no data and no model, it
    audits DistilBERT on built-in reviews.

    \b
    Example:
      wordflip audit reviews.csv --model model.py:predict --out runs/today
    """
    from wordflip.auditing.workflow import audit_job, carry_out, write_page
    from wordflip.data.demo import REVIEWS

    options |= {
        "budget": budget,
        "style": style,
        "traffic": traffic,
        "traffic_column": traffic_column,
        "traffic_labels": traffic_labels,
    }
    source = REVIEWS if (given := source_of(data, text)) is None else given
    run_and_show(
        lambda spec: audit_job(source, spec, families, options, out),
        partial(carry_out, suite=suite),
        model,
        out,
        as_json,
        write_page,
    )
