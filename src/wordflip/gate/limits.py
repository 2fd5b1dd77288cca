"""Checks a run's figures against fixed limits, in total and for each class."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

from wordflip.analysis.intervals import Estimate
from wordflip.analysis.measures import FEWEST_TEXTS, TESTED_SUCCESS, Measure, with_interval
from wordflip.core.errors import InputError
from wordflip.core.printing import MOST_LISTED, listed
from wordflip.core.results import Result
from wordflip.gate.decision import Check, Outcome
from wordflip.store.run import StoredRun
from wordflip.store.summary import by_class, distinct

EVERY = "*"
"""Stands for each class, family or rule that has no limit of its own."""
_NO_LABELS = "The data has no labels, so there is no accuracy. Attack labelled data."


class Limit(NamedTuple):
    share: float
    worse: int = 1
    """1 if a higher figure is worse, and -1 if a lower one is."""

    def __str__(self) -> str:
        return f"{100 * self.share:g}%"

    def broken_by(self, value: float | None) -> bool:
        return value is not None and self.worse * value > self.worse * self.share

    def check(self, name: str, title: str, estimate: Estimate, warnings: list[str]) -> Check:
        within = not self.broken_by(estimate.value)
        worst = estimate.high if self.worse > 0 else estimate.low
        if within and self.broken_by(worst):
            warnings.append(
                f"{title} is within its limit, but its confidence interval reaches {worst:.1%}. "
                "Other examples might fail; more of them would settle it."
            )
        side = "within" if within else "above" if self.worse > 0 else "below"
        message = f"{title} is {with_interval(estimate)}, {side} the limit of {self}."
        return Check.of(name, not within, message)


def as_share(value: Any, option: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(
            f"{option} takes a share from 0 to 1, such as 0.25 for 25%, not {value!r}."
        )
    return float(value)


def as_shares(value: Any, option: str) -> dict[str, float]:
    """Read an option that is one share for all, or a share for each name."""
    named = value if isinstance(value, Mapping) else {EVERY: value}
    return {str(name).strip(): as_share(share, option) for name, share in named.items()}


def condensed(name: str, checks: Mapping[str, Check]) -> list[Check]:
    """Merge many checks with one outcome, as of 77 classes. They must come worst first."""
    outcomes: dict[Outcome, dict[str, Check]] = {}
    for subject, check in checks.items():
        outcomes.setdefault(check.outcome, {})[subject] = check
    brief: list[Check] = []
    for outcome, group in outcomes.items():
        first, *others = group
        if len(group) <= 2 * MOST_LISTED:
            brief += group.values()
        else:
            message = f"{group[first].message} Likewise: {listed(others, 2 * MOST_LISTED)}."
            brief.append(Check(f"{name}[{len(group)} {outcome}]", outcome, message))
    return brief


def check_total(run: StoredRun, measure: Measure, share: float, warnings: list[str]) -> Check:
    if not measure.counting(run.results):
        return Check(measure.name, "invalid", _NO_LABELS)
    title, limit = measure.title, Limit(share, measure.worse)
    if measure is not TESTED_SUCCESS and run.target is not None:
        title += f" without the target ({run.class_name(run.target)})"
    check = check_rows(measure.name, title, measure, share, run.results, warnings)
    failing = [
        f"{run.class_name(label)} at {estimate.value:.1%} of {estimate.n:,}"
        for label, estimate in measure.by_class(run.results).items()
        if limit.broken_by(estimate.value)
    ]
    if failing and check.outcome == "passed":
        which = "a class that fails" if len(failing) == 1 else f"{len(failing)} classes that fail"
        flag = "--max-class-success-rate" if measure.worse > 0 else "--min-class-attacked-accuracy"
        warnings.append(
            f"{measure.title} passes in total, but hides {which} the same limit: "
            f"{listed(failing)}. To limit every class, give {flag} {share:g}."
        )
    return check


def check_rows(
    name: str, title: str, measure: Measure, share: float, rows: list[Result], warnings: list[str]
) -> Check:
    """Check one figure. A pass may rest neither on repeated texts nor on left-out errors."""
    limit, counted = Limit(share, measure.worse), measure.counting(rows)
    estimate, once = measure.estimate(counted), measure.estimate(distinct(counted))
    assert estimate is not None and once is not None
    if limit.broken_by(once.value) and not limit.broken_by(estimate.value):
        return limit.check(name, f"{title}, with each repeated text counted once,", once, warnings)
    errors = sum(result.status == "error" and not result.of_target for result in rows)
    worst = (sum(measure.values(counted)) + errors * (limit.worse > 0)) / (estimate.n + errors)
    if limit.broken_by(worst) and not limit.broken_by(estimate.value):
        message = (
            f"{title} is {estimate.value:.1%}, but the {errors:,} examples on which the model "
            f"failed could take it to {worst:.1%}, past the limit. Run the same command to retry."
        )
        return Check(name, "invalid", message)
    return limit.check(name, title, estimate, warnings)


def check_classes(
    measure: Measure, run: StoredRun, shares: Mapping[str, float], warnings: list[str]
) -> list[Check]:
    groups = by_class(run.results)
    if not measure.counting(run.results):
        return [Check(f"class_{measure.name}", "invalid", _NO_LABELS)]

    def check(label: int, share: float, notes: list[str]) -> Check:
        name, limit = run.class_name(label), Limit(share, measure.worse)
        key, results = f"{measure.name}[{name}]", groups.get(label, [])
        estimate = measure.estimate(results)
        tested = len(distinct(TESTED_SUCCESS.counting(results)))
        # A few texts can show that a class is weak, but never that it is sound.
        if estimate and (tested >= FEWEST_TEXTS or limit.broken_by(measure.best(estimate))):
            return check_rows(key, f"{measure.title} for {name}", measure, share, results, notes)
        if label == run.target:
            return Check(key, "invalid", f"{name} is the run's target, so it was not attacked.")
        message = (
            f"Too few texts of {name} were tested to judge by: {tested}, and the gate needs "
            f"{FEWEST_TEXTS}. Attack more of them."
        )
        return Check(key, "invalid", message)

    own = {run.class_called(name): share for name, share in shares.items() if name != EVERY}
    checks = [check(label, share, warnings) for label, share in own.items()]
    if EVERY in shares:
        notes: list[str] = []
        order = dict.fromkeys([*measure.by_class(run.results), *groups])
        others = [label for label in order if label not in own and label != run.target]
        each = {run.class_name(label): check(label, shares[EVERY], notes) for label in others}
        checks += condensed(measure.name, each)
        warnings += notes[:MOST_LISTED]
        absent = [name for at, name in run.labels.items() if at not in {*groups, *own, run.target}]
        if absent and not any(each.outcome == "failed" for each in checks):
            message = (
                f"The run has no text of these classes to check: {listed(absent)}. Attack some, "
                "or limit the other classes by name."
            )
            checks.append(Check(f"{measure.name}[absent]", "invalid", message))
    return checks
