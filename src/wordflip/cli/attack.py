"""`wordflip attack`"""

import sys
import time
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from wordflip.cli.flags import Json, Model, with_options
from wordflip.cli.report import show_run
from wordflip.core.errors import InputError, RunStopped
from wordflip.core.options import DEMO_MODEL, AttackOptions, DataOptions, ModelOptions, Transport


@with_options(AttackOptions, DataOptions, ModelOptions, Transport)
def attack(
    data: Annotated[
        str | None,
        typer.Argument(
            metavar="[DATA]",
            help="A file, a Hub data set, or imdb, yelp, ag_news or rotten_tomatoes.",
        ),
    ] = None,
    text: Annotated[
        list[str] | None,
        typer.Option("--text", metavar="TEXT", help="Attack this text. Repeatable."),
    ] = None,
    model: Model = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The run folder; the same one resumes. Default: a new one."
        ),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Find word swaps that flip a model's predictions.

    With no data and no model, attacks DistilBERT on some built-in reviews.

    \b
    Examples:
      wordflip attack --text "A warm and funny film."
      wordflip attack reviews.csv --model model.py:predict --sample 200 --out runs/today
      wordflip attack imdb --model ./my-bert --search hybrid --candidates wordnet
    """
    from wordflip.cli.progress import showing_progress
    from wordflip.data.demo import DEMO
    from wordflip.runner.execute import execute
    from wordflip.runner.job import Job
    from wordflip.store.run import StoredRun

    if data is not None and text:
        raise InputError("Give a data file or --text, not both.")
    out = out or _new_folder()
    stop = None
    with showing_progress() as bar:
        try:
            job = Job.of(data if data is not None else text or DEMO, model or DEMO_MODEL, options)
            if model is None:
                print(f"No --model given, so attacking {DEMO_MODEL}.", file=sys.stderr)
            execute(job, out, bar)
            del job  # the results read below hold the same texts
        except KeyboardInterrupt:
            saved = ". Every finished example is saved." if bar.began else " before the run began."
            stop = RunStopped(f"Interrupted{saved}")
        except RunStopped as error:
            stop = error
    if stop is not None and not bar.began:
        raise stop
    run = StoredRun.load(out)
    print(f"Run folder: {out}", file=sys.stderr)
    show_run(run, as_json)
    if stop is not None and run.manifest.stopped != str(stop):  # or the report has just said why
        raise stop
    raise typer.Exit(0 if run.verdict.ok else RunStopped.exit_code)


def _new_folder() -> Path:
    stamp = time.strftime("%Y%m%d-%H%M%S")
    paths = (Path("wordflip-runs", f"{stamp}-{n}" if n else stamp) for n in count())
    return next(path for path in paths if not path.exists())
