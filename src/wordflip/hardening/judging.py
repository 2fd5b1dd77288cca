"""Sets the two models' answers beside the labels, and makes the verdict and the sheet."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from wordflip.checks.planning import Plan
from wordflip.checks.results import SuiteResults
from wordflip.checks.running import run_suite
from wordflip.core.errors import RunStopped
from wordflip.core.text import ModelInput
from wordflip.data.traffic import key_of
from wordflip.hardening.changes import BeforeAfter
from wordflip.hardening.evidence import Answer, Answers
from wordflip.hardening.figures import Answered
from wordflip.hardening.inputs import LabelledRow
from wordflip.hardening.material import Training
from wordflip.hardening.messages import MOST_COMPARED, Messages
from wordflip.hardening.sheet import Compared
from wordflip.hardening.verdict import SuiteChange
from wordflip.runner.job import Job
from wordflip.runner.observer import Observer


@dataclass(frozen=True)
class BothAnswers:
    before: Answers
    after: Answers

    def to(self, rows: Iterable[tuple[int, Sequence[ModelInput]]]) -> list[Answered]:
        """Each row is a label and its texts. Those on which either model failed are left out."""
        found = []
        for label, texts in rows:
            pairs = [(self.before.get(text), self.after.get(text)) for text in texts]
            if both := [(old, new) for old, new in pairs if old and new]:
                found.append(Answered(label, *zip(*both, strict=True)))
        return found

    def compared(self, messages: Messages, training: Training) -> list[Compared]:
        """List the unlabelled messages that have an answer from a model not taught them.

        Without `training.unseen`, no message was taught.
        """
        found = []
        for message in messages.unlabelled[:MOST_COMPARED]:
            old, new, in_scope = self.before.get(message.text), self.after.get(message.text), 1.0
            if message.id in training.unseen:
                label, confidence, in_scope = training.unseen[message.id]
                new = Answer(label, confidence)
            if old and new:
                found.append(Compared(message, old, new, in_scope))
        return found

    def teachers_lead(self, rows: Sequence[LabelledRow], training: Training) -> BeforeAfter | None:
        """Compare the teacher with the new model, on the test rows or those set aside, if more."""
        taught = training.teachers_answers or {}
        known = [(self.after.get(e.text), taught[e.id], y) for e, y in rows if e.id in taught]
        new = [answer is not None and answer.label == label for answer, _, label in known]
        on_tests = BeforeAfter.of("The teacher", new, [own == label for _, own, label in known])
        figures = filter(None, (on_tests, training.teacher))
        return max(figures, key=lambda figure: figure.change.n, default=None)


def labelled_on_sheet(sheet: Sequence[Compared], labels: Mapping[str, int]) -> list[Answered]:
    keyed = ((key_of(row.message.text), row) for row in sheet)
    return [Answered(labels[key], [row.before], [row.after]) for key, row in keyed if key in labels]


def run_on_both(plan: Plan | None, jobs: Sequence[Job], observer: Observer) -> SuiteChange:
    """Run the user's suite on the original and the new model."""
    if plan is None:
        return SuiteChange()
    results: list[SuiteResults] = []
    for job in jobs:
        options, baseline = vars(job.model_options) | vars(job.transport), next(iter(results), None)
        results.append(found := run_suite(plan, job.model, options, baseline, observer))
        if found.problems:
            raise RunStopped(f"The suite is invalid, so there is no verdict. {found.problems[0]}")
    pairs = [*zip(results[0].checks, results[1].checks, strict=True)]
    broken = [new.name for old, new in pairs if not new and (old or new.outcome == "failed")]
    fixed = [new.name for old, new in pairs if old.outcome == "failed" and new and not new.known]
    return SuiteChange(broken, fixed, sum(each.texts_sent for each in results))
