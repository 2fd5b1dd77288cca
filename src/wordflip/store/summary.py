"""Every metric, defined once for one example, and the summary that `--json` prints."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any

from wordflip.core.results import STATUSES, Result


def mean(values: Iterable[float | None]) -> float | None:
    """Of the values that exist. A mean of nothing has no meaning."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _right_before(result: Result) -> bool | None:
    """Accuracy is measured on the results that are labelled, scored, and not errors."""
    graded = result.labelled and result.predicted_before is not None and result.status != "error"
    return result.predicted_before == result.label if graded else None


def graded(results: Iterable[Result]) -> list[Result]:
    return [result for result in results if _right_before(result) is not None]


METRICS: dict[str, Callable[[Result], float | None]] = {
    "original_accuracy": _right_before,
    "attacked_accuracy": lambda r: _right_before(r) and not r.flipped,
    "success_rate": lambda r: r.flipped if r.attacked else None,
    "queries_per_success": lambda r: r.queries if r.flipped else None,
    "queries_per_failure": lambda r: r.queries if r.attacked and not r.flipped else None,
    "queries_per_attack": lambda r: r.queries if r.attacked else None,
    "changed_share": lambda r: r.changed_share,
    "similarity": lambda r: r.similarity,
}
"""An example's value, or None where it does not count. A run's figure is the mean."""


def summarize(results: Sequence[Result]) -> dict[str, Any]:
    """Shares are 0 to 1, and a figure that has no meaning is None."""
    counts = Counter(result.status for result in results)
    return {
        "examples": len(results),
        "skipped": counts["misclassified"],
        "attacked": sum(result.attacked for result in results),
        **{status: counts[status] for status in STATUSES if status != "error"},
        "errors": counts["error"],
        **{name: mean(map(of, results)) for name, of in METRICS.items()},
    }
