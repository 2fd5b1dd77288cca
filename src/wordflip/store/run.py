"""A run as read from its folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

from wordflip.core.results import Result
from wordflip.data.labels import class_index
from wordflip.store.findings import Findings
from wordflip.store.journal import read_results, read_texts_sent
from wordflip.store.manifest import Manifest
from wordflip.store.summary import summarize, summarize_families
from wordflip.store.verdict import Verdict, assess

_AUDIT_COUNTS = {"queries_for_chance", "queries_for_findings"}


@dataclass(frozen=True, repr=False)
class StoredRun:
    """The results of a run, finished or not."""

    folder: Path | None
    manifest: Manifest
    results: list[Result]
    """In id order."""
    findings: Findings | None = None
    """Of an audit."""

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        path = Path(folder)
        manifest = Manifest.load(path)
        manifest.texts_sent = read_texts_sent(path, manifest.texts_sent)
        return cls(path, manifest, read_results(path), Findings.load(path))

    @cached_property
    def verdict(self) -> Verdict:
        return assess(self.manifest, self.results)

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
        """What else to know before trusting its figures."""
        return list(filter(None, (self.verdict.untested, *self.verdict.warnings)))

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The figures that `--json` prints. docs/run-folder.md defines each."""
        verdict = self.verdict
        figures = summarize(self.results)
        if len(self.results) < len(self.manifest.planned_ids):
            # The skipped finish first, so accuracy over the records so far would mislead.
            accuracy, rate = self.manifest.original_accuracy, figures["success_rate"]
            figures["original_accuracy"] = accuracy
            known = accuracy is not None and rate is not None
            figures["attacked_accuracy"] = accuracy * (1 - rate) if known else None
        return figures | {
            "families": summarize_families(self.results, self.findings),
            **(self.findings.model_dump(include=_AUDIT_COUNTS) if self.findings else {}),
            "texts_sent": self.manifest.texts_sent,
            "planned": len(self.manifest.planned_ids),
            "state": self.state,
            "largely_untested": verdict.untested is not None,
            "problems": list(verdict.problems),
            "warnings": list(verdict.warnings),
        }

    def class_name(self, index: int | None) -> str:
        """The name of a result's `label`, `predicted_before` or `predicted_after`."""
        if index is None:
            return "?"
        if (label := self.manifest.settings.get("goal_label")) is not None:
            return str(label) if index else f"not {label}"
        classes = self.manifest.model.classes
        return classes[index] if index < len(classes) else str(index)

    def score(self, scores: Sequence[float] | None, index: int | None) -> float | None:
        """The probability that a result's scores give a class. None for a labels-only model."""
        if scores is None or index is None or self.manifest.model.output == "labels":
            return None
        if self._goal_column is None:
            return scores[index]
        return scores[self._goal_column] if index else 1 - scores[self._goal_column]

    @cached_property
    def _goal_column(self) -> int | None:
        label = self.manifest.settings.get("goal_label")
        return None if label is None else self.class_index(label)

    def class_index(self, name: str) -> int:
        """The class that the run's `target` or `goal_label` stands for."""
        return class_index(name, self.manifest.model.classes, "The run's goal")

    def __repr__(self) -> str:
        figures = self.summary
        return f"<Run {self.state}: {figures['flipped']} of {figures['attacked']} attacked flipped>"
