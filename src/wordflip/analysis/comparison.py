"""Pairs runs by example. Each figure is over the examples that count for it in every run.

Two random samples of a large file share few examples or none. Then each run's other examples count
too, and a change pools the paired estimate with that from those independent samples.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from wordflip.analysis.attacks import differences, sample_one_file
from wordflip.analysis.intervals import Estimate, pooled, weighted_sum
from wordflip.analysis.measures import FILTER_MEASURES, MEASURES, SHOWN, TESTED_SUCCESS, Measure
from wordflip.analysis.side_by_side import (
    ClassChange,
    FamilyRow,
    RuleRow,
    family_rows,
    rule_rows,
    worse_classes,
)
from wordflip.core.errors import InputError
from wordflip.core.results import Result
from wordflip.store.run import StoredRun

LEAST_SHARED = 0.5
"""The share of the smaller run's examples that pairing alone needs, not counting the target's."""
DIRECTIONS = ("worse", "better", "unclear")


class Transition(NamedTuple):
    direction: str
    title: str
    meaning: str


TRANSITIONS = {
    "now_flips": Transition(
        "worse", "Now flips", "An edit changes the answer, and the search found none before."
    ),
    "now_wrong": Transition("worse", "Now wrong", "Wrong with no edit at all, and right before."),
    "now_resists": Transition(
        "better", "No longer flips", "Edits were tried, and none flipped it."
    ),
    "now_right": Transition("better", "Now right", "Right with no edit, and wrong before."),
    "now_untested": Transition(
        "unclear", "Now untested", "It flipped before. Now no edit was tried, or all were refused."
    ),
    "now_out_of_budget": Transition(
        "unclear", "Now out of budget", "It flipped before. Now the queries ran out first."
    ),
    "unsettled_before": Transition(
        "unclear", "Not settled before", "It flips now. Before, it was untested or out of budget."
    ),
}


def transition(before: Result, after: Result) -> str | None:
    """Return a key of `TRANSITIONS`, or None if nothing changed or the model failed on it."""
    if "error" in (before.status, after.status):
        return None
    if before.labelled and (before.of_target or after.of_target):  # skipped, right or wrong
        was, now = (result.predicted_before == result.label for result in (before, after))
        return None if was == now else "now_right" if now else "now_wrong"
    if before.attacked != after.attacked:
        return "now_right" if after.attacked else "now_wrong"
    if before.flipped == after.flipped:
        return None
    if after.flipped:
        unsettled = before.untested or before.status == "out_of_budget"
        return "unsettled_before" if unsettled else "now_flips"
    if after.untested:
        return "now_untested"
    return "now_out_of_budget" if after.status == "out_of_budget" else "now_resists"


def title_of(measure: Measure) -> str:
    """Say whose success it is, because a model's owner would read it as the model's."""
    return "Tested texts flipped" if measure is TESTED_SUCCESS else measure.title


class Paired(NamedTuple):
    """One figure across the runs."""

    measure: Measure
    estimates: list[Estimate]
    changes: list[Estimate | None]
    """Each run less the first; None for the first itself."""

    @property
    def examples(self) -> int:
        return self.estimates[0].n

    def to_dict(self, at: int) -> dict[str, Any]:
        change = self.changes[at]
        return self.estimates[at]._asdict() | {"change": change and change._asdict()}


@dataclass(frozen=True)
class Comparison:
    runs: Sequence[StoredRun]
    """The first is the one that the others are measured against."""

    @cached_property
    def names(self) -> list[str]:
        """The folders' own names, or whole paths where those would be confused."""
        short = [run.folder.resolve().name if run.folder else "run" for run in self.runs]
        whole = [str(run.folder) for run in self.runs]
        numbered = [f"{name} ({at})" for at, name in enumerate(short, start=1)]
        return next(names for names in (short, whole, numbered) if len(set(names)) == len(names))

    @cached_property
    def shared(self) -> list[tuple[Result, ...]]:
        """Each shared example's result in every run."""
        keyed = [_by_content(run.results) for run in self.runs]
        keys = [key for key in keyed[0] if all(key in other for other in keyed)]
        return [tuple(results[key] for results in keyed) for key in keys]

    @cached_property
    def overlap(self) -> tuple[int, int]:
        """The shared examples and those of the smallest run, without the target's."""
        smallest = min(sum(not r.of_target for r in run.results) for run in self.runs)
        return sum(not row[-1].of_target for row in self.shared), smallest

    @cached_property
    def by_samples(self) -> bool:
        """Whether the runs are random samples of one file, and share too little to pair."""
        shared, smallest = self.overlap
        of_one_file = (sample_one_file(self.runs[0], run) for run in self.runs[1:])
        return shared < LEAST_SHARED * smallest and all(of_one_file)

    @cached_property
    def unpaired(self) -> list[list[Result]]:
        """Each run's examples that count although they are not shared."""
        paired = [{row[at].id for row in self.shared} for at in range(len(self.runs))]
        return [
            [result for result in run.results if self.by_samples and result.id not in ids]
            for run, ids in zip(self.runs, paired, strict=True)
        ]

    def _aligned(self, measure: Measure, at: int) -> list[Result]:
        """Return a run's results on the shared examples that count in every run."""
        return [row[at] for row in self.shared if len(measure.values(row)) == len(row)]

    def counting(self, measure: Measure) -> list[list[Result]]:
        """Return each run's results on the examples that count."""
        others = enumerate(map(measure.counting, self.unpaired))
        return [self._aligned(measure, at) + results for at, results in others]

    def paired(self, measure: Measure) -> Paired | None:
        estimates = [*filter(None, map(measure.estimate, self.counting(measure)))]
        if len(estimates) < len(self.runs):
            return None
        changes = [self._change(measure, at) for at in range(1, len(self.runs))]
        return Paired(measure, estimates, [None, *changes])

    def _change(self, measure: Measure, at: int) -> Estimate | None:
        in_pairs = measure.difference(self._aligned(measure, 0), self._aligned(measure, at))
        old, new = (measure.estimate(self.unpaired[n]) for n in (0, at))
        parts = [*filter(None, (in_pairs, old and new and weighted_sum([(1, new), (-1, old)])))]
        return pooled(parts) if parts else None

    @property
    def of_filters(self) -> bool:
        return all(run.is_filter for run in self.runs)

    @cached_property
    def figures(self) -> dict[Measure, Paired]:
        shown = FILTER_MEASURES if self.of_filters else SHOWN
        return {measure: paired for measure in shown if (paired := self.paired(measure))}

    @cached_property
    def transitions(self) -> list[list[str | None]]:
        """For each shared example, how it fares in each run against the first."""
        return [[transition(row[0], result) for result in row] for row in self.shared]

    def examples(self, at: int, direction: str) -> list[tuple[str, Result, Result]]:
        """List the examples that got `worse`, `better` or `unclear`: how, before and after."""
        rows = zip(self.shared, self.transitions, strict=True)
        found = [(keys[at], row[0], row[at]) for row, keys in rows]
        return [
            (k, old, new) for k, old, new in found if k and TRANSITIONS[k].direction == direction
        ]

    @cached_property
    def worse_classes(self) -> list[list[ClassChange]]:
        """For each run, its classes that fare worse than in the first."""
        return [
            worse_classes(
                run, [(row[0], row[at]) for row in self.shared], self.unpaired[0], self.unpaired[at]
            )
            for at, run in enumerate(self.runs)
        ]

    @cached_property
    def families(self) -> list[FamilyRow]:
        return family_rows(self.runs, self.counting(TESTED_SUCCESS))

    @cached_property
    def rules(self) -> list[RuleRow]:
        return rule_rows(self.runs)

    @property
    def faults(self) -> list[str]:
        """Why some of the runs cannot be trusted."""
        return [
            f"{name} is {run.state}. {reason}"
            for name, run in zip(self.names, self.runs, strict=True)
            for reason in run.faults
        ]

    @property
    def warnings(self) -> list[str]:
        notes = []
        for name, run in zip(self.names, self.runs, strict=True):
            notes += [f"{name}: {warning}" for warning in run.cautions]
            if not self.by_samples and (left_out := len(run.results) - len(self.shared)):
                notes.append(
                    f"{name}: {left_out:,} examples are not in every run and are left out."
                )
            changed = differences(self.runs[0], run).values()
            first = self.runs[0].manifest.model
            if changed and run.manifest.model.fingerprint != first.fingerprint:
                notes.append(
                    f"{name} differs from {self.names[0]} in both model and attack "
                    f"({'; '.join(changed)}), so a change may be due to either."
                )
        return notes

    @property
    def method(self) -> str:
        """Say which examples the figures are over, and how a change is estimated."""
        if self.by_samples:
            return (
                f"The runs are different samples of one file, and share {len(self.shared):,} "
                "examples. Each figure is over a run's own. In a change, a shared example weighs "
                "more, so it is not a plain difference. With the same --seed and --sample, smaller "
                "changes would show."
            )
        return (
            f"Examples shared: {len(self.shared):,}. Each figure is over those that count for it "
            f"in every run. Changes are paired, against {self.names[0]}."
        )

    def require_shared(self) -> None:
        if not self.shared and not self.by_samples:
            raise InputError(
                "These runs have no example in common, and are not samples of one file, so there "
                "is nothing to compare. Attack the same data."
            )

    def to_dict(self) -> dict[str, Any]:
        """Return the figures that `--json` prints. docs/reference.md describes them."""
        runs: list[dict[str, Any]] = [
            {"name": name, "model": run.manifest.model.name, "state": run.state}
            | {"texts_sent": run.manifest.texts_sent}
            for name, run in zip(self.names, self.runs, strict=True)
        ]
        for measure in (TESTED_SUCCESS, *MEASURES, *FILTER_MEASURES * self.of_filters):
            paired = self.paired(measure)
            for at, entry in enumerate(runs):
                entry[measure.key] = paired and paired.to_dict(at)
        for at, entry in enumerate(runs):
            for direction in DIRECTIONS:
                ids = [after.id for _, _, after in self.examples(at, direction)]
                entry[direction], entry[f"{direction}_ids"] = (
                    (len(ids), ids) if at else (None, None)
                )
            entry["worse_classes"] = [c.to_dict() for c in self.worse_classes[at]] if at else None
        tables = {
            "families": [row.to_dict() for row in self.families],
            "rules": [row.to_dict() for row in self.rules],
        }
        notes = {"problems": self.faults, "warnings": self.warnings}
        shared = {"shared": len(self.shared), "by_samples": self.by_samples}
        return {**shared, "runs": runs, **tables, **notes}


def _by_content(results: Sequence[Result]) -> dict[tuple[str, str | None, int], Result]:
    """Key results by their text, because another file has other texts under the same ids."""
    seen: Counter[tuple[str, str | None]] = Counter()
    keyed = {}
    for result in results:
        content = result.text, result.pair
        keyed[*content, seen[content]] = result
        seen[content] += 1
    return keyed
