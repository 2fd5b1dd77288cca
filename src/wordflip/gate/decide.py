"""Decides whether a model may ship, and passes it only on evidence. See docs/gate.md."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from wordflip.analysis.attacks import describe_attack, differences, no_weaker
from wordflip.analysis.comparison import LEAST_SHARED, Comparison
from wordflip.analysis.intervals import chance_of_as_many
from wordflip.analysis.measures import (
    ATTACKED_ACCURACY,
    BY_SIDE,
    CHANGED,
    FEWEST_TEXTS,
    FILTER_MEASURES,
    ORIGINAL_ACCURACY,
    TESTED_SUCCESS,
)
from wordflip.core.errors import InputError
from wordflip.core.filters import Side
from wordflip.core.results import Result
from wordflip.gate.audit_limits import check_chance, check_rules
from wordflip.gate.decision import Check, Decision
from wordflip.gate.filter_limits import check_sides
from wordflip.gate.forecast_limits import check_forecasts
from wordflip.gate.limits import as_share, as_shares, check_classes, check_total
from wordflip.gate.traffic_limits import check_traffic
from wordflip.store.run import StoredRun
from wordflip.store.summary import distinct, graded

Shares: TypeAlias = float | Mapping[str, float] | None
"""One limit for every class, family or rule, or one for each name, where `*` is the rest."""
SATURATED = 0.95
"""A success rate that leaves no room to get worse. The size of the flips is then tested too."""
_TOTALS = {"--max-success-rate": TESTED_SUCCESS, "--min-attacked-accuracy": ATTACKED_ACCURACY}
_SIDES: dict[str, Side] = {"--max-evaded": "evaded", "--max-wrongly-blocked": "wrongly_blocked"}
_TRAFFIC = "--min-traffic-accuracy"
_BY_NAME: dict[str, Callable[[StoredRun, Mapping[str, float], list[str]], list[Check]]] = {
    "--max-class-success-rate": partial(check_classes, TESTED_SUCCESS),
    "--min-class-attacked-accuracy": partial(check_classes, ATTACKED_ACCURACY),
    "--max-chance": check_chance,
    "--max-rule-rate": check_rules,
    "--max-forecast": check_forecasts,
    "--min-forecast-accuracy": partial(check_forecasts, accuracy=True),
}


def decide(run: StoredRun, baseline: StoredRun | None, limits: Mapping[str, Shares]) -> Decision:
    """Check a run against a baseline and against limits, each under the name of its flag."""
    given = {flag: limit for flag, limit in limits.items() if limit is not None and limit != {}}
    totals = {m: as_share(given.pop(flag), flag) for flag, m in _TOTALS.items() if flag in given}
    sides = {s: as_share(given.pop(flag), flag) for flag, s in _SIDES.items() if flag in given}
    on_traffic = as_share(given.pop(_TRAFFIC), _TRAFFIC) if _TRAFFIC in given else None
    by_name = {flag: as_shares(limit, flag) for flag, limit in given.items()}
    if baseline is None and not (totals or sides or by_name) and on_traffic is None:
        raise InputError(
            "There is nothing to check. Give --baseline or a limit, such as --max-success-rate, "
            "--min-attacked-accuracy or --max-forecast."
        )
    checks, warnings = [_check_validity("run", run)], list(run.verdict.warnings)
    if checks[0].outcome != "passed":  # its figures mean nothing, so none is shown as passing
        return Decision(checks, warnings)
    if not graded(run.results):
        warnings.append("The data has no labels, so nothing shows that the model is accurate.")
    if (out_of_budget := run.summary["out_of_budget"]) > run.summary["attacked"] / 2:
        warnings.append(
            f"The queries ran out on {out_of_budget:,} of the attacked examples. The result holds "
            "only against an attacker with as small a budget."
        )
    if run.is_filter and TESTED_SUCCESS in totals:
        sides = dict.fromkeys(_SIDES.values(), totals.pop(TESTED_SUCCESS)) | sides
    accuracy = totals.pop(ATTACKED_ACCURACY, None) if run.is_filter else None
    checks += [check_total(run, measure, share, warnings) for measure, share in totals.items()]
    checks += check_sides(run, sides, accuracy, warnings)
    for flag, shares in by_name.items():
        checks += _BY_NAME[flag](run, shares, warnings)
    if on_traffic is not None:
        checks.append(check_traffic(run, on_traffic, warnings))
    if baseline is not None:
        checks.append(_check_validity("baseline", baseline))
        if checks[-1].outcome == "passed":
            checks += check_baseline(run, baseline, warnings)
    return Decision(checks, list(dict.fromkeys(warnings)))


def _check_validity(name: str, run: StoredRun) -> Check:
    reasons = run.faults or list(_insufficient_evidence(run))
    if reasons:
        return Check(name, "invalid", f"The {name} cannot be relied on. {' '.join(reasons)}")
    figures = run.summary
    counts = [f"{figures['attacked']:,} examples attacked"]
    if figures["distinct_texts"] < figures["attacked"]:
        counts.append(f"{figures['distinct_texts']:,} distinct")
    if figures["untested"]:
        counts.append(f"{figures['untested']:,} untested")
    attacked = f"{', '.join(counts)} ({describe_attack(run)})"
    return Check(name, "passed", f"The {name} is complete and valid: {attacked}.")


def _insufficient_evidence(run: StoredRun) -> Iterator[str]:
    """Yield the reasons why a valid run cannot support a release."""
    answers = {r.predicted_before for r in run.results} | {r.predicted_after for r in run.results}
    texts = distinct(TESTED_SUCCESS.counting(run.results))
    if run.verdict.untested:
        yield run.verdict.untested
    elif len(texts) < FEWEST_TEXTS:
        yield (
            f"Too few distinct texts were attacked to judge by: {len(texts)}, and the gate "
            f"needs {FEWEST_TEXTS}. Attack more rows, with different texts."
        )
    elif len(answers - {None}) == 1:
        yield (
            "The model gave the same answer for every text, so it cannot be told from a constant "
            "model. Include examples of another class."
        )
    elif labelled := distinct(graded(run.results)):
        yield from _near_chance(labelled, max(2, len(run.manifest.model.classes)))


def _near_chance(labelled: Sequence[Result], classes: int) -> Iterator[str]:
    """Test accuracy against Cohen's chance level: that of the same answers, shuffled.

    So a model that nearly always names the commonest class gets no credit for that.
    """
    labels = Counter(result.label for result in labelled)
    answers = Counter(result.predicted_before for result in labelled)
    chance = sum(labels[key] * answers[key] for key in labels) / len(labelled) ** 2
    chance = chance if len(labels) > 1 else 1 / classes
    right = sum(result.predicted_before == result.label for result in labelled)
    if chance_of_as_many(right, len(labelled), chance) > 0.05:
        yield (
            f"The model's accuracy on the original texts, {right} of {len(labelled)}, cannot be "
            f"told from chance ({chance:.0%}). Check the model and its labels, or attack more rows."
        )


def check_baseline(run: StoredRun, baseline: StoredRun, warnings: list[str]) -> list[Check]:
    """Test for regressions, in accuracy too: a less accurate model has fewer texts to flip."""
    # Repeats of one text could hide a regression in the others, or cause a false positive.
    comparison = Comparison([replace(r, results=distinct(r.results)) for r in (baseline, run)])
    tested = [TESTED_SUCCESS, ORIGINAL_ACCURACY, ATTACKED_ACCURACY]
    if (success := comparison.paired(TESTED_SUCCESS)) and success.estimates[0].value >= SATURATED:
        tested.append(CHANGED)
    if comparison.of_filters:
        tested = [*FILTER_MEASURES]
    checks = []
    for measure in tested:
        # A flip that went untested is no gain.
        attacked = measure is ATTACKED_ACCURACY or measure.over != "labelled"
        paired = comparison.paired(replace(measure, tested_only=attacked))
        if paired is None or (change := paired.changes[1]) is None:
            continue
        (old, new), regressed = paired.estimates, change.direction == measure.worse
        rows = f"{old.n:,} and {new.n:,}" if comparison.by_samples else f"{old.n:,} shared"
        message = (
            f"{measure.title} went from {old.value:.1%} to {new.value:.1%} on {rows} examples: "
            f"{measure.show_difference(change)}, "
            f"{'a' if regressed else 'no'} significant regression."
        )
        checks.append(Check.of(f"baseline_{measure.name}", regressed, message))
    checks += [
        Check(f"baseline_{each.measure.name}[{each.name}]", "failed", each.sentence)
        for each in comparison.worse_classes[1]
    ]
    warnings += [comparison.method] * comparison.by_samples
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
    """Yield the reasons why finding no regression would mean nothing."""
    baseline, run = comparison.runs
    shared, smaller = comparison.overlap
    attacked = len(comparison.counting(TESTED_SUCCESS)[0])
    if not comparison.by_samples and (shared < LEAST_SHARED * smaller or attacked < FEWEST_TEXTS):
        yield (
            f"The run and the baseline share too few examples: {shared:,} of {smaller:,}, with "
            f"{attacked:,} attacked in both. Attack the same rows, or random samples of one file."
        )
    for measure in BY_SIDE.values() if comparison.of_filters else ():
        then, compared = measure.counting(baseline.results), comparison.counting(measure)[1]
        if len(compared) < min(FEWEST_TEXTS, len(then)):
            yield f"{measure.title} rests on {len(compared)} texts of both runs. Audit more rows."
    if bool(graded(baseline.results)) != bool(graded(run.results)):
        yield "Only one of the run and the baseline has labels. Attack the same labelled data."
    if changed:
        yield (
            f"The attack may be weaker than the baseline's: {'; '.join(changed)}. "
            "Attack both models with the same settings."
        )
