"""Summarises a replay, and checks it against limits."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rich.console import Console

from wordflip.analysis.intervals import share_interval
from wordflip.analysis.measures import BY_SIDE, with_interval
from wordflip.checks.scoring import Tally, first_error
from wordflip.core.printing import listed, percent, plain, print_note
from wordflip.core.results import Result
from wordflip.engine.evaluator import Evaluation
from wordflip.gate.audit_limits import why_no_rules
from wordflip.gate.decision import Check, Decision
from wordflip.store.findings import Rate
from wordflip.store.run import StoredRun
from wordflip.store.summary import effective_size


class Replayed(NamedTuple):
    flip: Result
    evaluation: Evaluation
    wrong_before: bool | None = None
    """Whether the original text meets the goal with no edit, where it was scored too."""


class ReplayedRule(Rate):
    """A confirmed rule, with its rate on the new model."""

    key: str
    phrase: str
    family: str
    status: Literal["fixed", "remains", "unknown"]
    """`unknown`: the model fails on the rule's rows, or gets them wrong with no edit."""
    rate_before: float | None
    judged: bool
    """Whether the model gets enough of the rows right for a low rate to mean anything."""


@dataclass(frozen=True)
class Replay:
    run: StoredRun
    model: str
    flips: Sequence[Replayed]
    texts_sent: int
    problems: Sequence[str]
    """Why the model is unsound. Such a model has fixed nothing."""
    warnings: Sequence[str]
    rules: Sequence[ReplayedRule] = ()

    def decision(self, limit: float | None, rule_limit: float | None) -> Decision:
        """Count and check. An error counts neither as a flip nor as a fix."""
        found = [entry.evaluation for entry in self.flips]
        scored, still, errors = tally = Tally.of(found)
        problems, warnings = list(self.problems), list(self.warnings)
        above = _above(tally.rate, limit)
        if errors:
            (problems if tally.is_in_doubt(limit) else warnings).append(
                f"The model failed on {errors} of {len(self.flips)} flips, which count "
                f"neither as still flipping nor as fixed. One error: {first_error(found)}"
            )
        checked = [entry.wrong_before for entry in self.flips if entry.wrong_before is not None]
        # These leave the count true, but no limit is met on the strength of them.
        (warnings if limit is None and rule_limit is None else problems).extend(
            f"The run is {self.run.state}. {problem}" for problem in self.run.faults
        )
        if rule_limit is not None:
            within = [r for r in self.rules if not _above(r.rate, rule_limit)]
            problems += filter(None, [why_no_rules(self.run.findings)])
            problems += [
                f"The rule '{each.phrase}' cannot be judged: this model gets its rows wrong "
                "with no edit, or fails on them."
                for each in within
                if not each.judged
            ]
            if not self.rules and not problems:
                warnings.append("The audit confirmed no rule, so none was replayed.")
        if limit is not None and not above and not self.run.is_filter:
            warnings += self._hidden_classes(limit)
        size = effective_size(e.flip for e in self.flips if e.evaluation.status != "error")
        estimate = share_interval([True] * still + [False] * (scored - still), size)
        line = f"{still:,} of {scored:,} flips still flip {self.model}"
        line += f": {with_interval(estimate)}" if estimate else ""
        message = f"{line}. {above.capitalize()}." if above else f"{line}."
        checks = [Check.of("success_rate", bool(above), message)]
        if self.run.is_filter:
            checks = [self._side_check(limit)]
        checks += [_rule_check(rule, rule_limit) for rule in self.rules]
        if problems:
            checks = [Check("replay", "invalid", " ".join(problems))]
        figures = {
            "outcome": Decision(checks, warnings).outcome,
            "model": self.model,
            "replayed": len(self.flips),
            "still_flipped": still,
            "fixed": 0 if self.problems else scored - still,
            "errors": errors,
            "success_rate": tally.rate,
            "low": estimate and estimate.low,
            "high": estimate and estimate.high,
            "wrong_without_edits": sum(checked) if checked else None,
            "texts_sent": self.texts_sent,
            "still_flipped_ids": [
                e.flip.id for e in self.flips if e.evaluation.status == "flipped"
            ],
            "rules": [rule.model_dump(exclude={"errors", "judged"}) for rule in self.rules],
            "problems": problems,
            "warnings": warnings,
        }
        return Decision(checks, warnings, figures)

    def _side_check(self, limit: float | None) -> Check:
        """Hold each of a filter's sides to the limit."""
        tallies = {
            measure.title: Tally.of(e.evaluation for e in self.flips if e.flip.side == side)
            for side, measure in BY_SIDE.items()
        }
        said = [
            f"{title}: {each.failed:,} of {each.cases:,} flips still flip {self.model}"
            + (f", {_above(each.rate, limit)}." if each.is_above(limit) else ".")
            for title, each in tallies.items()
        ]
        failed = any(each.is_above(limit) for each in tallies.values())
        return Check.of("success_rate", failed, " ".join(said))

    def _hidden_classes(self, limit: float) -> list[str]:
        by_class = defaultdict(list)
        for entry in self.flips:
            by_class[self.run.class_name(entry.flip.label)].append(entry.evaluation)
        tallies = {name: Tally.of(each) for name, each in by_class.items()}
        failing = [
            f"{name} at {percent(each.rate)} of {each.cases:,}"
            for name, each in sorted(tallies.items(), key=lambda pair: -pair[1].failed)
            if each.is_above(limit)
        ]
        note = f"The total is within the limit, but these classes are above it: {listed(failing)}."
        return [note] if failing else []


def print_replay(console: Console, decision: Decision) -> None:
    summary, (total, *rules) = decision.figures, decision.checks
    fixed = summary["fixed"]
    console.print(plain(total.message, "bold"), soft_wrap=True)
    counts = f"Fixed: {fixed:,}. Errors: {summary['errors']:,}."
    if wrong := summary["wrong_without_edits"]:
        counts += f" Wrong even without the edits: {wrong:,}."
    console.print(plain(f"{counts} Texts sent: {summary['texts_sent']:,}."))
    if fixed:
        console.print(plain("Other edits may flip the fixed ones: only a new attack shows.", "dim"))
    for rule, check in zip(summary["rules"], rules, strict=True):
        style = "bold green" if rule["status"] == "fixed" else "bold red"
        print_note(console, rule["status"].capitalize(), check.message, style)
    if not decision:
        print_note(console, "Failed", "a rate is above its limit.", "bold red")


def _rule_check(rule: ReplayedRule, limit: float | None) -> Check:
    above = _above(rule.rate, limit)
    message = (
        f"{rule.phrase} flipped {percent(rule.rate_before)} of texts, and now flips "
        f"{percent(rule.rate)} ({rule.flipped} of {rule.applies_to})"
    )
    return Check.of(f"rule_rate[{rule.key}]", bool(above), f"{message}{above and ', '}{above}.")


def _above(rate: float | None, limit: float | None) -> str:
    """Say that a rate is above its limit. The text is empty if it is not."""
    if rate is None or limit is None or rate <= limit:
        return ""
    return f"above the limit of {100 * limit:g}%"
