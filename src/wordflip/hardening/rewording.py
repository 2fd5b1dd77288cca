"""Has a rewriter say some training rows in other words."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from wordflip.core.goals import Aim
from wordflip.core.rewrite_tally import RewriteTally
from wordflip.data.labels import class_index
from wordflip.hardening.inputs import LabelledRow
from wordflip.rewriting.training import training_rewrites
from wordflip.runner.job import Job
from wordflip.runner.observer import Observer
from wordflip.runner.rewriting import rewriter_for


class Rewording:
    """The rows are rewritten once, when first asked for."""

    def __init__(
        self, job: Job, rows: Sequence[LabelledRow], classes: Sequence[str], observer: Observer
    ) -> None:
        # A filter's blocked texts are not rewritten: that would be to write new abuse.
        aim = Aim.of(vars(job.attack), lambda name, flag: class_index(name, classes, flag))
        self._rows = [row for row in rows if row.label not in aim.blocked]
        self._job, self._observer = job, observer
        self.tally: RewriteTally | None = None

    def of(self, rows: Sequence[LabelledRow]) -> list[LabelledRow]:
        """Return the rewrites of these rows, as rows."""
        return [
            LabelledRow(replace(example, text=text), label)
            for example, label in rows
            for text in self._written.get(example.id, ())
        ]

    @cached_property
    def _written(self) -> Mapping[int, Sequence[str]]:
        texts, labels = [row.example.text for row in self._rows], [row.label for row in self._rows]
        with rewriter_for(self._job) as rewriter:
            found = training_rewrites(rewriter, texts, labels, self._observer.following_up)
        self.tally, warn = rewriter.tally, logging.getLogger("wordflip").warning
        for warning in rewriter.warnings:
            warn(warning)
        if not any(found):
            warn("No training row has a rewrite that keeps its label. Check --rewriter.")
        return {row.example.id: own for row, own in zip(self._rows, found, strict=True)}
