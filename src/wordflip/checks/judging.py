"""Holds a check's counts, and those of each of its groups, to its limit and to a baseline."""

import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from wordflip.checks.expectations import Expectation
from wordflip.checks.format import Check
from wordflip.checks.results import (
    CheckResult,
    Counts,
    Digests,
    FailedCase,
    GroupResult,
    Judged,
    SuiteResults,
)
from wordflip.checks.rows import groups_of
from wordflip.checks.scoring import UNEDITED, Tally
from wordflip.core.printing import counted, listed, percent
from wordflip.core.text import render
from wordflip.engine.evaluator import Evaluation
from wordflip.engine.scheduler import Case

FAILURES_KEPT = 50
_NO_CASES = {
    "swap": "no row that the model has right holds one of the words",
    "style": "the style changes no row that the model has right",
    "tactic": "no row that the filter rightly blocks takes such an edit",
    "family": "no row that the model has right takes such an edit",
}


class Measured(NamedTuple):
    check: Check
    expectation: Expectation
    cases: Sequence[Case]
    evaluations: Sequence[Evaluation]
    possible: int


def digest(case: Case) -> str:
    """Identify a case by its text and edits, whatever its row number and whatever the model."""
    row = case.task.example
    content = row.text if row.pair is None else f"{row.text}\0{row.pair}"
    for start, end, _, new in case.edits:
        content += f"\0{start} {end} {new}"
    return zlib.crc32(content.encode()).to_bytes(4).hex()


def judge_check(
    result: CheckResult, measured: Measured, baseline: SuiteResults | None
) -> tuple[CheckResult, Digests]:
    check, _, cases, evaluations, possible = measured
    keys = list(map(digest, cases))
    earlier, before = None, dict[str, bool]()
    if baseline is not None and (stored := baseline.digests.get(check.name)):
        earlier = next((each for each in baseline.checks if each.name == check.name), None)
        before = dict.fromkeys(stored.passed.split(), False)
        before |= dict.fromkeys(stored.failed.split(), True)

    def judged(places: Sequence[int], then: Judged | None) -> dict[str, Any]:
        own = [evaluations[at] for at in places]
        return _judged(own, [before.get(keys[at]) for at in places], check.limit, then)

    members: dict[tuple[str, str], list[int]] = defaultdict(list)
    for at, case in enumerate(cases) if check.group_by else ():
        for group in groups_of(case.task.example, check.group_by):
            members[group].append(at)
    known = {
        (each.column, each.name): each for each in (earlier.groups if earlier is not None else ())
    }
    groups = [
        GroupResult(column=column, name=name, **judged(places, known.get((column, name))))
        for (column, name), places in members.items()
    ]
    groups.sort(key=lambda each: (check.group_by.index(each.column), -(each.rate or 0), each.name))
    result = result.model_copy(update=judged(range(len(cases)), earlier))
    result.groups = groups = [each for each in groups if each.cases or each.errors]
    if result.outcome == "passed":  # a total must not hide a group
        outcomes = {each.outcome for each in groups}
        result.outcome = next((o for o in ("failed", "invalid") if o in outcomes), "passed")
        result.known = bool(result) and any(each.known for each in (result, *groups))
    result.sampled_from = possible if possible > len(cases) and _is_sampled(check) else None
    result.message = _message(result, baseline is not None)
    result.failures = _failures(measured, keys, before)
    passed, failed = (
        " ".join(
            [key for key, each in zip(keys, evaluations, strict=True) if each.status in statuses]
        )
        for statuses in (("held", "unsure"), ("flipped",))
    )
    return result, Digests(passed=passed, failed=failed)


def _is_sampled(check: Check) -> bool:
    return bool(check.template or check.max_cases)


def _judged(
    evaluations: Sequence[Evaluation],
    failed_before: Sequence[bool | None],
    limit: float,
    then: Judged | None,
) -> dict[str, Any]:
    """Above its limit, a check still passes if the baseline knows it and it is no worse.

    It is worse if a larger share fails, or if more of the cases that both have fail.
    """
    tally = Tally.of(evaluations)
    found: dict[str, Any] = tally._asdict()
    allowed = limit
    if then is not None:
        shared = [
            (was, each.status == "flipped")
            for was, each in zip(failed_before, evaluations, strict=True)
            if was is not None and each.scores is not None
        ]
        newly_failed, fixed = shared.count((False, True)), shared.count((True, False))
        found |= {"shared": len(shared), "newly_failed": newly_failed, "fixed": fixed}
        found["baseline"] = Counts(cases=then.cases, failed=then.failed)
        if shared and newly_failed <= fixed and then.outcome != "invalid":
            allowed = max(limit, then.rate or 0)
    if not tally.cases or tally.is_in_doubt(allowed):
        return found | {"outcome": "invalid"}
    if tally.is_above(allowed):
        return found | {"outcome": "failed"}
    return found | {"outcome": "passed", "known": tally.is_above(limit)}


def _message(result: CheckResult, has_baseline: bool) -> str:
    if not result.cases and not result.errors:
        reason = _NO_CASES.get(result.kind, "there is no row that it applies to")
        return f"It has no cases, as {reason}."
    limit = f"the limit of {100 * result.limit:g}%"
    side = "above" if (result.rate or 0) > result.limit else "within"
    failed = f"{result.failed:,} of {counted(result.cases, 'case')} failed"
    said = [f"{failed} ({percent(result.rate)}), {side} {limit}."]
    if result.kind == "min_accuracy" and result.rate is not None:
        side = "below" if side == "above" else "not below"
        said = [
            f"The accuracy is {percent(1 - result.rate)} on {counted(result.cases, 'row')}, "
            f"{side} the limit of {100 * (1 - result.limit):g}%."
        ]
    if failing := [each for each in result.groups if each.outcome == "failed"]:
        names = listed([f"{each.name} at {percent(each.rate)}" for each in failing])
        said.append(f"{len(failing):,} of {counted(len(result.groups), 'group')} failed: {names}.")
    if result.baseline is not None and result.shared:
        said.append(
            f"In the baseline, {result.baseline.figure} failed. Newly failing: "
            f"{result.newly_failed:,}. Fixed: {result.fixed:,}."
        )
    elif has_baseline:
        said.append("The baseline has none of these cases.")
    if result.errors:
        doubt = ", so the check cannot be judged" * (result.outcome == "invalid")
        said.append(f"The model gave an error for {result.errors:,} more{doubt}.")
    if result.sampled_from:
        said.append(f"The cases are a sample of {result.sampled_from:,}.")
    return " ".join(said)


def _failures(
    measured: Measured, keys: Sequence[str], before: Mapping[str, bool]
) -> list[FailedCase]:
    """Keep some distinct failures: the new ones first, and from each group in turn."""
    check, expectation, cases, evaluations, _ = measured
    failing = {keys[at]: at for at, each in enumerate(evaluations) if each.status == "flipped"}
    turns: dict[object, list[int]] = defaultdict(list)
    for at in sorted(failing.values(), key=lambda at: len(cases[at].task.example.text) // 200):
        first = groups_of(cases[at].task.example, check.group_by[:1]) if check.group_by else ()
        turns[tuple(first)].append(at)
    in_turn = (at for at in chain.from_iterable(zip_longest(*turns.values())) if at is not None)
    kept = []
    for at in islice(sorted(in_turn, key=lambda at: before.get(keys[at], False)), FAILURES_KEPT):
        (row, label, scores, *_), edits, _ = cases[at]
        expected, got = expectation.describe(label, scores, evaluations[at].scores or ())
        edits = () if edits is UNEDITED else edits
        kept.append(
            FailedCase(
                row=row.id,
                text=render(row.text, edits),
                original=row.text if edits else None,
                pair=row.pair,
                edits=[(edit.start, edit.end, edit.new) for edit in sorted(edits)],
                expected=expected,
                got=got,
                groups=[name for _, name in groups_of(row, check.group_by)],
                baseline=None
                if keys[at] not in before
                else "failed"
                if before[keys[at]]
                else "passed",
            )
        )
    return kept
