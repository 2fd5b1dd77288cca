"""Compares runs by family, by rule and by class, because a total can hide a change in one.

Each class is tested by McNemar's exact test, one-sided, for more flips and for less accuracy. Texts
that only one run has make a further stratum, as in the exact Cochran-Mantel-Haenszel test. The
tests are corrected together by Tarone's form of Bonferroni's correction (Biometrics 46, 1990), so
the chance of any false positive is at most 5%, however many classes there are.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from math import comb
from statistics import fmean
from typing import Any, Literal, NamedTuple

from wordflip.analysis.intervals import LEVEL, Estimate, chance_of_as_many, share_interval
from wordflip.analysis.measures import ORIGINAL_ACCURACY, TESTED_SUCCESS, Measure, estimate_of
from wordflip.core.filters import SENDER_FAMILIES
from wordflip.core.results import Result
from wordflip.store.findings import Findings, RuleFinding
from wordflip.store.run import StoredRun
from wordflip.store.summary import distinct


def _record(estimate: Estimate | None) -> dict[str, Any] | None:
    return estimate and estimate._asdict()


class FamilyRow(NamedTuple):
    family: str
    chances: list[Estimate | None]
    flips: list[Estimate | None]
    """The share of the texts tested in every run whose flip uses it. None if it was not used."""

    def to_dict(self) -> dict[str, Any]:
        pairs = zip(self.chances, self.flips, strict=True)
        runs = [{"chance": _record(chance), "flips": _record(flips)} for chance, flips in pairs]
        return {"family": self.family, "runs": runs}


class RuleStatus(NamedTuple):
    """What one run found of a rule. A rule that was not tested there may still hold."""

    status: Literal["confirmed", "unconfirmed", "merged", "not_tested"]
    rate: Estimate | None = None

    @property
    def title(self) -> str:
        titles = {"unconfirmed": "not confirmed", "merged": "confirmed within another rule"}
        return titles.get(self.status, self.status.replace("_", " "))

    @property
    def confirmed(self) -> bool:
        return self.status in ("confirmed", "merged")


class RuleRow(NamedTuple):
    key: str
    phrase: str
    by_run: list[RuleStatus]

    def new_in(self, at: int) -> bool:
        return self.by_run[at].status == "confirmed" and not self.by_run[0].confirmed

    def worse_in(self, at: int) -> bool:
        """Tell whether a run confirmed it, with an interval wholly above the first run's."""
        old, new = self.by_run[0].rate, self.by_run[at].rate
        apart = old is not None and new is not None and (new.low or 0) > (old.high or 1)
        return apart and self.by_run[at].confirmed

    def to_dict(self) -> dict[str, Any]:
        runs = [{"status": status, "rate": _record(rate)} for status, rate in self.by_run]
        return {"key": self.key, "phrase": self.phrase, "runs": runs}


def family_rows(runs: Sequence[StoredRun], tested: Sequence[Sequence[Result]]) -> list[FamilyRow]:
    rows = []
    for family in dict.fromkeys(name for run in runs for name in run.summary["families"]):
        row = FamilyRow(family, [], [])
        for run, results in zip(runs, tested, strict=True):
            chance = run.findings.chance.get(family) if run.findings else None
            tried = chance.applies_to > 0 if chance else family in run.summary["families"]
            side = "evaded" if family in SENDER_FAMILIES else "wrongly_blocked"
            uses = (family in r.families for r in results if r.side in (side, None))
            row.chances.append(estimate_of(chance))
            row.flips.append(share_interval(uses) if tried else None)
        rows.append(row)
    return rows


def rule_rows(runs: Sequence[StoredRun]) -> list[RuleRow]:
    """Return a row for each rule that a run confirmed. Each rate is on its own run's rows."""
    rules = {rule.key: rule for run in runs if run.findings for rule in run.findings.rules}
    return [
        RuleRow(k, r.phrase, [_status(r, run.findings) for run in runs]) for k, r in rules.items()
    ]


def _status(rule: RuleFinding, found: Findings | None) -> RuleStatus:
    if found is None:
        return RuleStatus("not_tested")
    for other in (*found.rules, *found.unconfirmed):
        if other.key == rule.key:
            return RuleStatus(
                "confirmed" if other in found.rules else "unconfirmed", estimate_of(other)
            )
    merged = any(rule.phrase in other.merged or rule.keys[0] in other.keys for other in found.rules)
    return RuleStatus("merged" if merged else "not_tested")


class ClassChange(NamedTuple):
    name: str
    measure: Measure
    before: float
    after: float
    n: int
    p_value: float
    least_p_value: float
    """That of the worst outcome that these counts allow."""

    @property
    def sentence(self) -> str:
        what = (
            "share of texts flipped" if self.measure is TESTED_SUCCESS else "accuracy with no edit"
        )
        return (
            f"For the class {self.name}, the {what} went from {self.before:.1%} to "
            f"{self.after:.1%} of {self.n:,}, a significant regression."
        )

    def to_dict(self) -> dict[str, Any]:
        shares = {"before": self.before, "after": self.after, "n": self.n}
        return {"class": self.name, "figure": self.measure.key, **shares, "p_value": self.p_value}


def worse_classes(
    run: StoredRun,
    pairs: Sequence[tuple[Result, Result]],
    only_old: Sequence[Result],
    only_new: Sequence[Result],
) -> list[ClassChange]:
    """List the classes that got worse, by p-value. Each pair is a text's old and new result."""
    once = {result.id for result in distinct(new for _, new in pairs)}
    changes = []
    for measure in (TESTED_SUCCESS, ORIGINAL_ACCURACY):
        groups: dict[str, _Values] = defaultdict(lambda: _Values([], [], []))
        for old, new in pairs:
            if new.id in once and len(both := measure.values((old, new))) == 2:
                groups[run.class_name(new.label)].pairs.append(both)
        for old in measure.counting(distinct(only_old)):
            groups[run.class_name(old.label)].old.extend(measure.values([old]))
        for new in measure.counting(distinct(only_new)):
            groups[run.class_name(new.label)].new.extend(measure.values([new]))
        for name, values in groups.items():
            before = [pair[0] for pair in values.pairs] + values.old
            after = [pair[1] for pair in values.pairs] + values.new
            if before and after:
                shares = fmean(before), fmean(after), len(after)
                changes.append(ClassChange(name, measure, *shares, *values.p_values(measure)))
    # A class in which too few texts changed for any outcome to be significant is no test.
    least = [change.least_p_value for change in changes]
    tests = next(k for k in count(1) if sum(p <= (1 - LEVEL) / k for p in least) <= k)
    found = [change for change in changes if change.p_value <= (1 - LEVEL) / tests]
    return sorted(found, key=lambda change: change.p_value)


class _Values(NamedTuple):
    """A class's values of 0 or 1: for the shared texts, and for those that one run alone has."""

    pairs: list[list[float]]
    old: list[float]
    new: list[float]

    def p_values(self, measure: Measure) -> tuple[float, float]:
        """Return the p-value of so many bad outcomes in the new run, and the least possible."""
        bad = measure.worse > 0
        changed = [after for before, after in self.pairs if before != after]
        size, drawn = len(self.old) + len(self.new), len(self.new)
        total = (self.old + self.new).count(bad)
        # The hypergeometric chance that so many of the unshared bad outcomes are the new run's.
        chances = {
            k: comb(total, k) * comb(size - total, drawn - k) / comb(size, drawn)
            for k in range(min(total, drawn) + 1)
        }

        def of_at_least(hits: int) -> float:
            return sum(
                chance * chance_of_as_many(max(0, hits - k), len(changed), 0.5)
                for k, chance in chances.items()
                if hits - k <= len(changed)
            )

        seen = (changed + self.new).count(bad)
        return of_at_least(seen), of_at_least(len(changed) + max(chances))
