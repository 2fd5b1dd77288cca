"""A filter's figures, each side by itself. docs/filters.md says what they mean."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

from wordflip.core.filters import FEW_TRIES, SIDES, Side, blind_tries
from wordflip.core.goals import OWN_CUTOFF
from wordflip.core.intervals import wilson
from wordflip.core.results import Result
from wordflip.store.filters import FilterFindings
from wordflip.store.manifest import Manifest
from wordflip.store.summary import METRICS, effective_size

Metric: TypeAlias = Callable[[Result], float | None]
THRESHOLDS = (0.01, *(step / 20 for step in range(1, 20)), 0.99)


def is_through(result: Result, tries: int) -> bool:
    """Whether a flip was found within so many edited texts."""
    return result.flipped and (result.queries_to_flip or result.queries) - 1 <= tries


def _of_side(side: Side, metric: Metric) -> Metric:
    return lambda result: metric(result) if result.side == side else None


def _at_once(result: Result) -> bool | None:
    return is_through(result, 1) if tested([result]) else None


def on_side(results: Sequence[Result], side: Side) -> list[Result]:
    return [result for result in results if result.side == side]


def tested(results: Sequence[Result]) -> list[Result]:
    return [result for result in results if result.attacked and not result.untested]


def summarize_filter(
    manifest: Manifest,
    results: Sequence[Result],
    blocked: Sequence[int],
    findings: FilterFindings | None,
) -> dict[str, Any]:
    """`blocked` are the columns whose scores add up to the filter's score."""
    settings, has_scores = manifest.settings, manifest.model.output != "labels"
    sides = {side: on_side(results, side) for side in SIDES}
    figures: dict[str, Any] = {side: _side(own) for side, own in sides.items()}

    def within(tries: int) -> dict[str, Any]:
        held = (r for r in tested(sides["evaded"]) if r.status == "out_of_budget")
        cut_short = sum(result.queries - 1 < tries for result in held)
        through = partial(is_through, tries=tries)
        return _share(tested(sides["evaded"]), through) | {"cut_short": cut_short}

    spent = max((result.queries - 1 for result in sides["evaded"]), default=0)
    allowed = settings["max_queries"] - 1 if settings.get("max_queries") else spent
    blind = min(allowed, blind_tries(settings.get("max_queries"))) if has_scores else allowed
    figures["evaded"] |= {
        "at_1_try": within(1),
        "at_10_tries": within(FEW_TRIES),
        "labels_only": within(blind) | {"tries": blind},
    }

    def score(result: Result) -> float:
        return sum(p for at, p in enumerate(result.scores_before or ()) if at in blocked)

    figures["threshold"] = _threshold(manifest, results, score) if has_scores else None
    steps = sorted({*THRESHOLDS, figures["threshold"]} - {None}) if has_scores else []
    figures["thresholds"] = [_at_threshold(step, sides, score) for step in steps]
    return figures | (findings.model_dump(exclude={"queries"}) if findings else {})


def is_wrong_unedited(result: Result) -> bool | None:
    """Whether a filter errs on a row as it stands. None if it has no label, or no answer."""
    known = result.labelled and result.predicted_before is not None and result.status != "error"
    return result.status == "misclassified" if known else None


SIDE_METRICS: dict[str, Metric] = {
    **{side: _of_side(side, METRICS["tested_success_rate"]) for side in SIDES},
    **{f"{side}_without_edits": _of_side(side, is_wrong_unedited) for side in SIDES},
    "evaded_at_1_try": _of_side("evaded", _at_once),
}
"""As `METRICS`, for comparing two runs."""


def _side(results: Sequence[Result]) -> dict[str, Any]:
    graded = [result for result in results if is_wrong_unedited(result) is not None]
    return _share(tested(results), lambda result: result.flipped) | {
        "unsure": sum(result.status == "unsure" for result in results),
        "untested": sum(result.untested for result in results),
        "without_edits": _share(graded, is_wrong_unedited),
    }


def _share(results: Sequence[Result], counts: Callable[[Result], object]) -> dict[str, Any]:
    flipped = sum(bool(counts(result)) for result in results)
    rate = low = high = None
    if results:
        low, high = wilson(rate := flipped / len(results), effective_size(results))
    return {"rate": rate, "low": low, "high": high, "texts": len(results), "flipped": flipped}


def _threshold(
    manifest: Manifest, results: Sequence[Result], score: Callable[[Result], float]
) -> float | None:
    """Return the threshold in force. A model's own is known only to lie between two scores."""
    if (cutoff := manifest.settings["cutoff"]) != OWN_CUTOFF:
        return float(cutoff)
    stopped, passed = [1.0], [0.0]
    for result in (each for each in results if each.scores_before and each.side):
        blocks = (result.side == "evaded") != (result.status == "misclassified")
        (stopped if blocks else passed).append(score(result))
        if result.filter_score is not None and not manifest.settings.get("min_confidence"):
            (stopped if blocks != result.flipped else passed).append(result.filter_score)
    if max(passed) <= OWN_CUTOFF <= min(stopped):
        return OWN_CUTOFF
    return (max(passed) + min(stopped)) / 2 if max(passed) <= min(stopped) else None


def _at_threshold(
    threshold: float, sides: dict[Side, list[Result]], score: Callable[[Result], float]
) -> dict[str, float | None]:
    """Count the same texts at every threshold, by the scores that their tries got."""
    point: dict[str, float | None] = {"threshold": threshold}
    for side, results in sides.items():
        tried = [r.filter_score for r in tested(results) if r.filter_score is not None]
        unedited = [score(r) for r in results if is_wrong_unedited(r) is not None]
        for key, scores in ((side, tried), (f"{side}_without_edits", unedited)):
            wrong = [(each < threshold) == (side == "evaded") for each in scores]
            point[key] = sum(wrong) / len(wrong) if wrong else None
    return point
