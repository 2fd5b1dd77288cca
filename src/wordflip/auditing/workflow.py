"""Runs an audit: an ordinary run under the audit's profile, followed by its findings."""

import random
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from wordflip.auditing.findings import FindingsStep
from wordflip.auditing.plan import (
    ASKED_SHARE,
    FEWEST_TEXTS,
    MOST_GROWTH,
    SMALLEST_BUDGET,
    WINDOW_CALLS,
    Plan,
    rows_for,
)
from wordflip.auditing.suite import check_suites, write_suites
from wordflip.core.errors import InputError
from wordflip.core.profiles import AUDIT
from wordflip.core.writing import write_atomically
from wordflip.report.page import run_page
from wordflip.runner.execute import execute
from wordflip.runner.job import Job
from wordflip.runner.observer import Observer
from wordflip.store.findings import PAGE
from wordflip.store.run import StoredRun
from wordflip.traffic.forecast import Forecaster
from wordflip.traffic.messages.step import with_traffic
from wordflip.traffic.styles import NONE, style_names
from wordflip.victims.guarded import has_windows


def audit_job(
    data: Any, model: Any, families: Any, options: Mapping[str, Any], out: Path | None = None
) -> Job:
    """Build the job of an audit, which is to run in the folder `out`."""
    given = {name: value for name, value in options.items() if value is not None}
    for name in ("candidates", "recipe", "keep_answer"):
        if name in given:
            raise InputError(f"An audit has no option '{name}'. Choose its edits with 'families'.")
    styles = style_names(given.pop("style", ()))
    traffic = [given.pop(name, None) for name in ("traffic", "traffic_column", "traffic_labels")]
    budget = given.pop("budget", None)
    asks_more = traffic[0] is not None or bool(set(styles) - {NONE})
    if (of_filter := "filter" in given) and not asks_more:
        # Each side needs texts of its own, and a forecast would be a total over both.
        styles, given = (NONE,), {"balanced": "first" not in given} | given
    if of_filter and families == "evasion":  # which is a sender's, whatever this option says
        families = "everyday"
    rows = None if budget is None else _rows_within(budget, asks_more, of_filter)
    if rows is not None and has_windows(model):
        rows = max(min(rows, FEWEST_TEXTS), rows // WINDOW_CALLS)
    if rows is not None and "first" not in given:
        given["sample"] = min(rows, given.get("sample", rows))
    job = Job.of(data, model, given | {"candidates": families or None}, AUDIT, out)
    job = replace(with_traffic(job, *traffic), styles=styles, budget=budget)
    # Files are often sorted by class, and every measurement takes the rows in this order.
    examples = list(job.data.examples)
    random.Random(job.attack.seed).shuffle(examples)
    job = replace(job, data=replace(job.data, examples=examples[:rows]))
    if budget is not None:  # a budget that the rows cannot use goes to a deeper search
        planned = Plan.for_rows(len(job.data.examples), of_filter).total
        depth = min(MOST_GROWTH, max(1, budget // planned))
        queries = given.get("max_queries", depth * AUDIT.defaults["max_queries"])
        job = replace(job, attack=replace(job.attack, max_queries=queries))
    return job


def _rows_within(budget: object, asks_more: bool, of_filter: bool) -> int:
    if not isinstance(budget, int) or budget < SMALLEST_BUDGET:
        raise InputError(
            f"--budget is the most texts to send in all, and must be a whole number of at least "
            f"{SMALLEST_BUDGET}, not {budget!r}. Finding rules takes about 1,000."
        )
    return max(1, rows_for(budget - asks_more * int(ASKED_SHARE * budget), of_filter))


def carry_out(
    job: Job,
    out: Path,
    observer: Observer | None = None,
    suite: Path | None = None,
    kept: bool = True,
) -> None:
    """Audit, and add the checks to the owner's `suite`. `out` is temporary unless it is `kept`."""
    check_suites(out, suite)
    pairs = job.traffic.pairs if job.traffic else ()
    execute(job, out, observer, follow_up=FindingsStep(Forecaster.of(job, pairs), job.traffic))
    write_suites(job, out, suite, kept)


def write_page(run: StoredRun) -> Path:
    assert run.folder is not None
    write_atomically(run.folder / PAGE, run_page(run).encode())
    return run.folder / PAGE
