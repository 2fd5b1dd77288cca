"""`check`, `compare`, `export` and `replay` from Python. The commands call these too.

Each takes a `Run` or a run's folder. What the command would print as a warning is a Python warning.
"""

import warnings
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

from wordflip.analysis.comparison import Comparison
from wordflip.analysis.marking import with_marks
from wordflip.core.errors import InputError
from wordflip.core.options import DataOptions, split_options
from wordflip.core.printing import escape_control_codes
from wordflip.gate.decide import Shares, decide
from wordflip.gate.decision import Decision, to_junit
from wordflip.gate.limits import as_share
from wordflip.report.comparison_text import to_markdown
from wordflip.report.page import comparison_page
from wordflip.report.saving import write_export, write_report
from wordflip.report.verdict_text import with_verdict
from wordflip.store.run import StoredRun

Place: TypeAlias = str | PathLike[str]
Source: TypeAlias = StoredRun | Place


def check(
    run: Source,
    *,
    max_success_rate: float | None = None,
    min_attacked_accuracy: float | None = None,
    max_class_success_rate: Shares = None,
    min_class_attacked_accuracy: Shares = None,
    max_chance: Shares = None,
    max_rule_rate: Shares = None,
    max_forecast: Shares = None,
    min_forecast_accuracy: Shares = None,
    min_traffic_accuracy: float | None = None,
    max_evaded: float | None = None,
    max_wrongly_blocked: float | None = None,
    baseline: Source | None = None,
    junit: Place | None = None,
    marks: Place | None = None,
) -> Decision:
    """Run the release gate. The decision is true only if it passed, so a test can assert it.

    A limit on classes, families, rules or styles is one share for all, or a dict by name.
    """
    stored = with_marks(_stored(run), marks)
    limits = {
        "--max-success-rate": max_success_rate,
        "--min-attacked-accuracy": min_attacked_accuracy,
        "--max-class-success-rate": max_class_success_rate,
        "--min-class-attacked-accuracy": min_class_attacked_accuracy,
        "--min-traffic-accuracy": min_traffic_accuracy,
        "--max-evaded": max_evaded,
        "--max-wrongly-blocked": max_wrongly_blocked,
        "--max-chance": max_chance,
        "--max-rule-rate": max_rule_rate,
        "--max-forecast": max_forecast,
        "--min-forecast-accuracy": min_forecast_accuracy,
    }
    decision = decide(stored, None if baseline is None else _stored(baseline), limits)
    if junit is not None:
        write_report(Path(junit), to_junit(decision))
    _warn(decision.warnings)
    return decision


def compare(
    *runs: Source,
    html: Place | None = None,
    markdown: Place | None = None,
    show_columns: str | Iterable[str] | None = None,
) -> dict[str, Any]:
    """Compare runs with the first, and return what `wordflip compare --json` prints."""
    if len(runs) < 2:
        raise InputError("Give two runs or more. For a single run, use `wordflip report`.")
    comparison = Comparison([_stored(run) for run in runs])
    comparison.require_shared()
    if html is not None:
        write_report(Path(html), comparison_page(comparison, show_columns))
    if markdown is not None:
        write_report(Path(markdown), to_markdown(comparison))
    _warn([*comparison.faults, *comparison.warnings])
    return with_verdict(comparison)


def export(
    run: Source,
    out: Place,
    *,
    layout: Literal["results", "textattack", "training", "suspects"] = "results",
    flips_only: bool = False,
    marks: Place | None = None,
) -> Path:
    """Write a run as a .csv, .xlsx, .jsonl or .parquet table, and return the file's path."""
    path, stored = Path(out), with_marks(_stored(run), marks)
    write_export(path, stored, layout, flips_only)
    _warn([*stored.faults, *stored.cautions])
    return path


def replay(
    run: Source,
    model: Any,
    *,
    max_success_rate: float | None = None,
    max_rule_rate: float | None = None,
    sheet: Place | None = None,
    encoding: str = "utf-8",
    label_map: Any = None,
    originals: bool = False,
    **options: Any,
) -> Decision:
    """Score the flips of a run or an exported sheet, and an audit's rules, on a model.

    `options` are the model flags of `wordflip replay`. The counts are in the decision's `figures`.
    """
    from wordflip.replaying import replay as replaying

    limits = {"--max-success-rate": max_success_rate, "--max-rule-rate": max_rule_rate}
    limit, rule_limit = (v if v is None else as_share(v, flag) for flag, v in limits.items())
    (data,) = split_options({"label_map": label_map}, DataOptions)
    source = Path(run) if isinstance(run, str | PathLike) else _stored(run)
    stored, flips = replaying.flips_to_replay(
        source, None if sheet is None else Path(sheet), encoding
    )
    if model is None:
        attacked = stored.manifest.model.name
        raise InputError("Give --model." + f" This run attacked {attacked}." * bool(attacked))
    replayed = replaying.replay(stored, model, options, data.label_map, originals, flips)
    decision = replayed.decision(limit, rule_limit)
    _warn([*decision.figures["problems"], *decision.warnings])
    if limit is None and rule_limit is None and decision and decision.figures["still_flipped"]:
        _warn(["Some flips still work, but with no max_success_rate the decision is true."])
    return decision


def _stored(run: Source) -> StoredRun:
    if not isinstance(run, StoredRun | str | PathLike):
        raise InputError(f"Give a Run or its folder, not a {type(run).__name__}.")
    return run if isinstance(run, StoredRun) else StoredRun.load(run)


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(escape_control_codes(note), stacklevel=3)
