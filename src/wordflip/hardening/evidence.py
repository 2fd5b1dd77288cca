"""Asks a model about the texts that judge a hardening. Each answer is counted and saved."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from wordflip.checks.offers import seeded_rng
from wordflip.core.errors import RunStopped
from wordflip.core.text import Example, ModelInput, render
from wordflip.hardening.findings import EditSplit, training_rules
from wordflip.hardening.single_edits import SingleEditsStep
from wordflip.runner.follow_up import FollowUpContext
from wordflip.runner.job import Job
from wordflip.store.folder import EVIDENCE
from wordflip.store.journal import read_journal
from wordflip.store.validity import MOST_ERRORS
from wordflip.traffic.answers import text_key
from wordflip.traffic.styles import built_in_style
from wordflip.victims.scores import Failure

STYLED_TEXTS, MOST_DRAWS = 1500, 6
"""Rows are written in each style as often as it takes to reach so many texts in all."""


class Answer(NamedTuple):
    label: int
    confidence: float


class Answers:
    """One model's saved answers. A text is saved only as its hash."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._saved = folder, dict(read_journal(folder / EVIDENCE, _decode))

    def get(self, text: ModelInput) -> Answer | None:
        """Return None if the model failed on the text."""
        return self._saved.get(text_key(text))

    def check(self, texts: Sequence[ModelInput]) -> None:
        """Refuse to judge by a model that fails often, as any other would look better."""
        if (failed := sum(self.get(text) is None for text in texts)) > MOST_ERRORS * len(texts):
            raise RunStopped(
                f"The model of {self._folder} failed on {failed:,} of {len(texts):,} texts, so "
                "there is no verdict. Mend it and run the same command."
            )


def styled_rows(job: Job, styles: Sequence[str]) -> dict[int, list[ModelInput]]:
    """Write each row that is in the styles' language a few times. A copy may be unchanged."""
    protected, examples = training_rules(job).constraints.protected, job.data.examples
    draws = min(MOST_DRAWS, max(1, STYLED_TEXTS // (len(styles) * len(examples))))
    found: dict[int, list[ModelInput]] = {}
    for style in map(built_in_style, styles):
        for e in examples:
            if e.text.strip() and job.detector(e.text).code == style.language.code:
                rng = seeded_rng(job.attack.seed, "kept out", style.name, e.id)
                copies = (render(e.text, style.edits(e.text, rng, protected)) for _ in range(draws))
                found.setdefault(e.id, []).extend(map(e.model_input, filter(str.strip, copies)))
    return found


def inputs_of(examples: Iterable[Example]) -> list[ModelInput]:
    return [e.model_input(e.text) for e in examples if e.text.strip()]


class EvidenceStep(SingleEditsStep):
    """Also saves the model's answers to some texts."""

    def __init__(
        self, split: EditSplit, findings: Mapping[str, Sequence[str]], texts: Sequence[ModelInput]
    ) -> None:
        super().__init__(split, findings)
        self.texts = [*dict.fromkeys(texts)]

    def is_done(self, folder: Path) -> bool:
        return super().is_done(folder) and not self._pending(folder)

    def follow(self, context: FollowUpContext) -> None:
        engine, goal = context.engine, context.tasks[0].goal
        journal, pending = context.folder.journal(EVIDENCE), self._pending(context.folder.path)
        known = {task.example.model_input(task.example.text): task.scores for task in context.tasks}
        step = max(256, engine.gateway.width)
        for at in range(0, len(pending), step):
            context.observer.following_up("Scoring the evidence", at, len(pending))
            new = [text for text in pending[at : at + step] if text not in known]
            with engine.gateway.hangs.keeping_no_text():  # some are people's messages
                read = dict(zip(new, engine.reader.read(engine.gateway.rows(new)), strict=True))
            for text in pending[at : at + step]:
                if not isinstance(scores := known.get(text) or read[text], Failure):
                    label = goal.answer(scores)
                    journal.append(
                        json.dumps([text_key(text), label, goal.probability(scores, label)])
                    )
        super().follow(context)

    def _pending(self, folder: Path) -> list[ModelInput]:
        saved = Answers(folder)
        return [text for text in self.texts if saved.get(text) is None]


def _decode(record: Any) -> tuple[str, Answer]:
    key, label, confidence = record
    return str(key), Answer(int(label), float(confidence))
