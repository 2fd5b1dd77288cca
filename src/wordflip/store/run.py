"""A run as read from its folder, with the names of its classes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

from wordflip.core.names import CONVENTIONS, OTHER, as_number, fold, real_classes
from wordflip.core.options import split_names
from wordflip.core.results import Result
from wordflip.data.labels import class_index
from wordflip.store.findings import Findings
from wordflip.store.journal import read_results
from wordflip.store.manifest import Manifest
from wordflip.store.rewrites import summarize_rewrites
from wordflip.store.sides import summarize_filter
from wordflip.store.summary import (
    by_class,
    mean,
    shortcuts,
    summarize,
    summarize_class,
    summarize_families,
    summarize_languages,
)
from wordflip.store.validity import Validity, assess

_AUDIT_COUNTS = {"queries_for_chance", "queries_for_findings", "queries_for_misses"}
_AUDIT_COUNTS |= {"forecast", "queries_for_forecast"}


@dataclass(frozen=True, repr=False)
class StoredRun:
    """The results of a run, finished or not."""

    folder: Path | None
    manifest: Manifest
    results: list[Result]
    """In id order."""
    findings: Findings | None = None
    """None unless the run is a finished audit."""

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        path = Path(folder)
        run = cls(path, Manifest.load(path), read_results(path), Findings.load(path))
        return replace(run, results=list(map(run._with_class_names, run.results)))

    def _with_class_names(self, result: Result) -> Result:
        def name(index: int | None) -> str | None:
            return None if index is None else self.class_name(index)

        return replace(
            result,
            label_name=name(result.label) if result.labelled else None,
            answer_before=name(result.predicted_before),
            answer_after=name(result.predicted_after),
            of_target=self.target is not None and result.label == self.target,
        )

    @cached_property
    def verdict(self) -> Validity:
        return assess(self.manifest, self.results, self.findings)

    @property
    def state(self) -> str:
        """`complete`, `incomplete` or `invalid`."""
        if self.verdict.problems:
            return "invalid"
        return "complete" if self.verdict.ok else "incomplete"

    @property
    def faults(self) -> list[str]:
        """Why the run is invalid or, failing that, incomplete."""
        return list(self.verdict.problems or filter(None, [self.verdict.incomplete]))

    @property
    def cautions(self) -> list[str]:
        """What a reader should know before trusting the figures of a valid run."""
        return list(filter(None, (self.verdict.untested, *self.verdict.warnings)))

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The figures that `--json` prints. docs/reference.md defines each."""
        figures = summarize(self.results)
        groups = by_class(self.results).items()
        classes = {self.class_name(label): summarize_class(group) for label, group in groups}
        if len(self.results) < len(self.manifest.planned_ids):
            # The skipped finish first, so accuracy over the records so far would mislead.
            accuracy = self.manifest.original_accuracy
            rate = mean(r.flipped or r.untested for r in self.results if r.attacked)
            figures["original_accuracy"] = accuracy
            figures["attacked_accuracy"] = None
            if accuracy is not None and rate is not None and self.target is None:
                figures["attacked_accuracy"] = accuracy * (1 - rate)
            for each in classes.values():
                each["original_accuracy"] = each["attacked_accuracy"] = None
        log = self.findings.traffic if self.findings else None
        if self.is_filter:
            probes = self.findings.filter if self.findings else None
            figures["filter"] = {"classes": self.blocked_names} | summarize_filter(
                self.manifest, self.results, self._blocked_columns, probes
            )
            figures |= {"queries_for_filter": probes.queries} if probes else {}
        return figures | {
            "classes": classes,
            "shortcuts": [
                asdict(each)
                | {"sentence": each.sentence(self.class_name), "ids": [r.id for r, _ in flips]}
                for each, flips in shortcuts(self.manifest.shortcuts, self.results).items()
            ],
            "families": summarize_families(self.results, self.findings),
            "languages": summarize_languages(self.results, self.manifest.languages),
            **(self.findings.model_dump(include=_AUDIT_COUNTS) if self.findings else {}),
            **({"traffic": log.model_dump(), "queries_for_traffic": log.queries} if log else {}),
            **({"miss_rate": (m := self.findings.misses) and m.rate} if self.findings else {}),
            **summarize_rewrites(
                self.manifest.rewrites, self.findings.rewrites if self.findings else None
            ),
            "texts_sent": self.manifest.texts_sent,
            "planned": len(self.manifest.planned_ids),
            "state": self.state,
            "largely_untested": self.verdict.untested is not None,
            "problems": list(self.verdict.problems),
            "warnings": list(self.verdict.warnings),
        }

    @cached_property
    def class_names(self) -> tuple[str, ...]:
        """The model's classes. Where it only numbers them, they have the data's names."""
        return class_names(self.manifest, self.results)

    @cached_property
    def labels(self) -> dict[int, str]:
        """Each value that a result's `label` can have, with its name."""
        count = len(self.class_names) if self.manifest.settings.get("goal_label") is None else 2
        return {at: name for at in range(count) if (name := self.class_name(at)) != OTHER}

    @cached_property
    def target(self) -> int | None:
        target = self.manifest.settings.get("target")
        return None if target is None or not self.class_names else self.class_index(target)

    @property
    def is_filter(self) -> bool:
        return self.manifest.settings.get("filter") is not None

    @property
    def blocked_names(self) -> list[str]:
        """The classes that a filter blocks. None is known before the model has answered."""
        return [self.class_names[at] for at in self._blocked_columns]

    @cached_property
    def _blocked_columns(self) -> list[int]:
        if not self.class_names:
            return []
        if self._goal_column is not None:
            return [self._goal_column]
        return sorted({*map(self.class_index, split_names(self.manifest.settings["filter"]))})

    def class_called(self, name: str) -> int:
        """Return the `label` that a user means by a name that the reports show, or a number."""
        for form in (str, fold):
            for index, shown in self.labels.items():
                if form(shown) == form(name):
                    return index
        return class_index(name, list(self.labels.values()), "The class to limit")

    def class_name(self, index: int | None) -> str:
        """Return the name of a result's `label`, `predicted_before` or `predicted_after`."""
        if index is None:
            return "?"
        if (label := self.manifest.settings.get("goal_label")) is not None:
            return str(label) if index else f"not {label}"
        return self.class_names[index] if index < len(self.class_names) else OTHER

    def score(self, scores: Sequence[float] | None, index: int | None) -> float | None:
        """Return the probability that scores give a class, or None for a labels-only model."""
        if scores is None or index is None or self.manifest.model.output == "labels":
            return None
        if self._goal_column is None:
            return scores[index] if index < len(scores) else None  # as for "unsure"
        return scores[self._goal_column] if index else 1 - scores[self._goal_column]

    @cached_property
    def _goal_column(self) -> int | None:
        label = self.manifest.settings.get("goal_label")
        return None if label is None else self.class_index(label)

    def class_index(self, name: str) -> int:
        """Return the index of the class that the run's `target` or `goal_label` names."""
        return class_index(name, self.manifest.model.classes, "The run's goal")

    def __repr__(self) -> str:
        figures = self.summary
        return f"<Run {self.state}: {figures['flipped']} of {figures['attacked']} attacked flipped>"


def is_numbered(classes: Sequence[str]) -> bool:
    return all(name.casefold() in (str(at), f"label_{at}") for at, name in enumerate(classes))


def class_names(manifest: Manifest, results: Sequence[Result]) -> tuple[str, ...]:
    """Name each class by the model's name for it or, where that is a bare number, the data's."""
    classes, settings = manifest.model.classes, manifest.settings
    real = real_classes(classes)
    if not is_numbered(real) or settings.get("goal_label") is not None:
        return classes
    of_numbers = dict(enumerate(manifest.data.class_names or ()))
    given = defaultdict(set)
    for label, index in {(result.given_label, result.label) for result in results}:
        if label is not None and index is not None:
            given[index].add(of_numbers.get(label, label) if isinstance(label, int) else label)
    names = {
        index: min(map(str, labels))
        for index, labels in given.items()
        if len(set(map(fold, labels))) == 1 and as_number(next(iter(labels))) is None
    }
    if names and not settings.get("label_map"):  # a class with no example is named by the others
        for order in (manifest.data.class_names or (), *CONVENTIONS):
            known = dict(enumerate(order))
            agrees = all(fold(known.get(at)) == fold(name) for at, name in names.items())
            if len(order) == len(real) and agrees:
                names = known | names
                break
    shown = tuple(names.get(at, name) for at, name in enumerate(classes))
    return shown if len(set(shown)) == len(shown) else classes
