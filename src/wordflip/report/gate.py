"""The release gate. It passes a model only on evidence; docs/release-gate.md lists the rules."""

from collections import Counter
from collections.abc import Iterator, Sequence

from wordflip.core.results import Result
from wordflip.report.attacks import describe_attack, differences, no_weaker
from wordflip.report.comparison import Comparison
from wordflip.report.decision import Check, Decision
from wordflip.report.measures import ATTACKED_ACCURACY, ORIGINAL_ACCURACY, SUCCESS, Measure
from wordflip.store.run import StoredRun
from wordflip.store.summary import graded

FEWEST_ATTACKED = 10
"""With no flip in fewer, the true success rate could still be 30%."""
LEAST_SHARED = 0.5
"""Of the smaller run's examples."""
SATURATED = 0.95


def decide(
    run: StoredRun,
    max_success_rate: float | None = None,
    min_attacked_accuracy: float | None = None,
    baseline: StoredRun | None = None,
) -> Decision:
    checks, warnings = [_soundness("run", run)], list(run.verdict.warnings)
    if checks[0].outcome != "passed":  # its figures mean nothing, so none is shown as passing
        return Decision(checks, warnings)
    if not graded(run.results):
        warnings.append("The data has no labels, so nothing shows that the model is accurate.")
    if (starved := run.summary["out_of_budget"]) > run.summary["attacked"] / 2:
        warnings.append(
            f"The queries ran out on {starved:,} of the attacked examples. The result holds only "
            "against an attacker with as small a budget."
        )
    if max_success_rate is not None:
        checks.append(_limit(run, SUCCESS, max_success_rate, 1, warnings))
    if min_attacked_accuracy is not None:
        checks.append(_limit(run, ATTACKED_ACCURACY, min_attacked_accuracy, -1, warnings))
    if baseline is not None:
        checks.append(_soundness("baseline", baseline))
        if checks[-1].outcome == "passed":
            checks += _regressions(run, baseline, warnings)
    return Decision(checks, warnings)


def _soundness(name: str, run: StoredRun) -> Check:
    reasons = run.faults or list(_thin_evidence(run))
    if reasons:
        return Check(name, "invalid", f"The {name} cannot be relied on. {' '.join(reasons)}")
    attacked = f"{run.summary['attacked']:,} examples attacked ({describe_attack(run)})"
    return Check(name, "passed", f"The {name} is complete and valid: {attacked}.")


def _thin_evidence(run: StoredRun) -> Iterator[str]:
    """What keeps a valid run from supporting a release."""
    answers = {r.predicted_before for r in run.results} | {r.predicted_after for r in run.results}
    if run.verdict.untested:
        yield run.verdict.untested
    elif run.summary["attacked"] < FEWEST_ATTACKED:
        yield (
            f"Too few examples were attacked to judge by: {run.summary['attacked']}, and the gate "
            f"needs {FEWEST_ATTACKED}. Attack more rows."
        )
    elif len(answers - {None}) == 1:
        yield (
            "The model gave the same answer for every text, so it cannot be told from a constant "
            "model. Include examples of another class."
        )
    elif marked := graded(run.results):
        yield from _near_chance(marked, max(2, len(run.manifest.model.classes)))


def _near_chance(marked: Sequence[Result], classes: int) -> Iterator[str]:
    """Chance is Cohen's: the accuracy of the same answers dealt out to the texts at random.

    So a model that nearly always names the commonest class gets no credit for that.
    """
    from scipy.stats import binomtest

    labels = Counter(result.label for result in marked)
    answers = Counter(result.predicted_before for result in marked)
    chance = sum(labels[key] * answers[key] for key in labels) / len(marked) ** 2
    chance = chance if len(labels) > 1 else 1 / classes
    right = sum(result.predicted_before == result.label for result in marked)
    if binomtest(right, len(marked), chance, alternative="greater").pvalue > 0.05:
        yield (
            f"The model's accuracy on the original texts, {right} of {len(marked)}, cannot be told "
            f"from chance ({chance:.0%}). Check the model and its labels, or attack more rows."
        )


def _limit(
    run: StoredRun, measure: Measure, limit: float, worse: int, warnings: list[str]
) -> Check:
    """`worse` is 1 if a higher figure is worse, and -1 if a lower one is."""
    estimate = measure.estimate(run.results)
    if estimate is None:
        advice = "The data has no labels, so there is no accuracy. Attack labelled data."
        return Check(measure.key, "invalid", advice)
    within = worse * estimate.value <= worse * limit
    worst = estimate.high if worse > 0 else estimate.low
    if within and worst is not None and worse * worst > worse * limit:
        warnings.append(
            f"{measure.title} is within its limit, but its interval reaches {worst:.1%}. "
            "Other examples might fail; more of them would settle it."
        )
    side = "within" if within else "above" if worse > 0 else "below"
    message = (
        f"{measure.title} is {measure.show(estimate.value)} (95% interval "
        f"{measure.show_bounds(estimate)}), {side} the limit of {100 * limit:g}%."
    )
    return Check(measure.key, "passed" if within else "failed", message)


def _regressions(run: StoredRun, baseline: StoredRun, warnings: list[str]) -> list[Check]:
    """Accuracy is checked too: a model that gets hard examples wrong has fewer left to flip."""
    comparison = Comparison([baseline, run])
    checks = []
    for measure, worse in ((SUCCESS, 1), (ORIGINAL_ACCURACY, -1), (ATTACKED_ACCURACY, -1)):
        paired = comparison.paired(measure)
        if paired is None or (change := paired.changes[1]) is None:
            continue
        old, new = (estimate.value for estimate in paired.estimates)
        regressed = change.direction == worse
        message = (
            f"{measure.title} went from {old:.1%} to {new:.1%} on {paired.examples:,} shared "
            f"examples: {measure.show_difference(change)}, "
            f"{'a' if regressed else 'no'} significant regression."
        )
        checks.append(
            Check(f"baseline_{measure.key}", "failed" if regressed else "passed", message)
        )
        if measure is SUCCESS and old >= SATURATED:
            warnings.append(
                f"The attack already flipped {old:.0%} in the baseline, which leaves little room "
                "to show a regression. Limit both attacks with --max-edits or --max-queries."
            )
    then, now = (each.manifest.versions.get("wordflip") for each in comparison.runs)
    if then != now:
        warnings.append(f"The baseline was made by wordflip {then}, and the run by {now}.")
    changed = differences(baseline, run)
    harmless = {name: changed.pop(name) for name in [*changed] if no_weaker(name, baseline, run)}
    warnings += [f"The attack differs from the baseline's: {note}." for note in harmless.values()]
    doubts = list(_mismatches(comparison, list(changed.values())))
    if any(check.outcome == "failed" for check in checks):  # a doubt is no reason to excuse it
        warnings += doubts
    elif doubts:
        return [Check("baseline_match", "invalid", " ".join(doubts))]
    return checks


def _mismatches(comparison: Comparison, changed: Sequence[str]) -> Iterator[str]:
    """Why the absence of a regression would mean nothing."""
    baseline, run = comparison.runs
    smaller, shared = min(len(baseline.results), len(run.results)), len(comparison.shared)
    attacked = len(comparison.counting(SUCCESS)[0])
    if shared < LEAST_SHARED * smaller or attacked < FEWEST_ATTACKED:
        yield (
            f"The run and the baseline share too few examples: {shared:,} of {smaller:,}, with "
            f"{attacked:,} attacked in both. Attack the same rows of the same data."
        )
    if bool(graded(baseline.results)) != bool(graded(run.results)):
        yield "Only one of the run and the baseline has labels. Attack the same labelled data."
    if changed:
        yield (
            f"The attack may be weaker than the baseline's: {'; '.join(changed)}. "
            "Attack both models with the same settings."
        )
