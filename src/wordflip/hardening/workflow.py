"""Runs a hardening: audit, retrain or guard, audit again, and judge the two models."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from wordflip.analysis.comparison import Comparison
from wordflip.auditing.workflow import write_page
from wordflip.checks.offers import seeded_rng
from wordflip.core.errors import RunStopped
from wordflip.core.masking import replace_private
from wordflip.core.text import Example, ModelInput
from wordflip.core.writing import write_atomically
from wordflip.data.traffic import digest_of, key_of
from wordflip.hardening import folder, sheet
from wordflip.hardening.copies import KEPT_OUT_STYLES, Copier
from wordflip.hardening.evidence import Answers, EvidenceStep, inputs_of, styled_rows
from wordflip.hardening.figures import Answered, Figures, on_labelled_texts, with_audits
from wordflip.hardening.findings import EditSplit, choose_phrases, findings_to_fix
from wordflip.hardening.guarding import write_guard
from wordflip.hardening.inputs import LabelledRow, labelled_rows, training_rows
from wordflip.hardening.judging import BothAnswers, labelled_on_sheet, run_on_both
from wordflip.hardening.material import Material, Training, confidence_threshold
from wordflip.hardening.messages import Messages, distinct_messages, divide, messages_to_score
from wordflip.hardening.outcome import Outcome
from wordflip.hardening.retraining import Retrainer, find_retrainer, needs_trust
from wordflip.hardening.rewording import Rewording
from wordflip.hardening.setup import Setup
from wordflip.hardening.single_edits import read_single_edits
from wordflip.hardening.teaching import Teaching
from wordflip.hardening.verdict import Verdict
from wordflip.report.page import comparison_page
from wordflip.rewriting.choice import public_name
from wordflip.runner.execute import execute
from wordflip.runner.job import Job
from wordflip.runner.observer import Observer
from wordflip.store.run import StoredRun
from wordflip.traffic.forecast import Forecaster
from wordflip.traffic.messages.labels import NO_CLASS, classes_given, has_catch_all
from wordflip.traffic.styles import STYLES
from wordflip.victims.guarded import GUARD


def harden(
    train: Any,
    model: Any,
    test: Any,
    out: Path,
    families: Any,
    given: Mapping[str, Any],
    observer: Observer,
) -> Outcome:
    hardening = Hardening(Setup.of(train, model, test, out, families, given), out, observer)
    with folder.opened(out):
        return hardening.carry_out()


class Hardening:
    def __init__(self, setup: Setup, out: Path, observer: Observer) -> None:
        self._setup, self._out, self._observer = setup, out, observer
        self._fresh, job = setup.audit.transport.fresh, setup.audit
        self._job = replace(job, transport=replace(job.transport, fresh=False))
        if self._fresh:
            sheet.refuse_to_lose_labels(out)
        self._retrain = find_retrainer(job, setup.options.method)
        self._choose_findings()
        # A guard is trained on no style, so all are kept out.
        self._styled = styled_rows(setup.tested, KEPT_OUT_STYLES if self._retrain else [*STYLES])
        self._distinct = distinct_messages(setup.traffic, setup.all_tests)
        record = {} if self._fresh else folder.read_record(out) or {}
        self._sheet_ids = set(record.get("sheet_ids", ()))
        self._on_sheet = {key_of(m.text) for m in self._distinct if m.id in self._sheet_ids}
        self._pairs = Forecaster.of(setup.training, setup.traffic.pairs if setup.traffic else ())

    def _choose_findings(self) -> None:
        """Go on as the first audit measured. Release 0.1 fixed every finding, and kept out none."""
        audit = self._setup.found_by
        findings = audit.findings.rules if audit and audit.findings else []
        earlier = {} if self._fresh else read_single_edits(self._out / folder.AUDITS[0])
        if audit and (not earlier or "kept_out" in earlier):
            findings = findings_to_fix(audit, self._setup.training)
        self._findings = [each for each in findings if each.key != each.family]  # chance has those
        keys = tuple(key for finding in self._findings for key in finding.keys)
        to_keep_out = choose_phrases(self._job, keys) if self._retrain else {}
        self._split = EditSplit(keys, earlier.get("kept_out", {}) if earlier else to_keep_out)
        self._trained_on = to_keep_out.keys() - self._split.phrases.keys()

    def carry_out(self) -> Outcome:
        setup, out = self._setup, self._out
        rows = [*inputs_of(setup.tested.data.examples), *chain(*self._styled.values())]
        compared = inputs_of(messages_to_score(self._distinct, setup.traffic, self._on_sheet))
        # What --fresh replaces is kept until the model and the rows have proved usable.
        if self._fresh:
            folder.remove(out, folder.DRAFT)
        first = out / (folder.DRAFT if self._fresh else folder.AUDITS[0])
        before = self._audit(self._job, first, "Auditing the original", [*rows, *compared])
        messages, labels_of_sheet = self._divide_messages(before)
        material = self._material(before, messages)
        if self._fresh:
            folder.start_again(out)
            write_page(before := StoredRun.load(out / folder.AUDITS[0]))
        folder.record_settings(out, settings := self._settings(messages))

        new, training = self._new_model(material), Training.load(out)
        asked = [each.text for each in messages.judging] if training.unseen else compared
        after = self._audit(new, out / folder.AUDITS[1], "Auditing the new model", [*rows, *asked])
        suite = run_on_both(setup.suite, (self._job, new), self._observer)

        both = BothAnswers(*(Answers(out / name) for name in folder.AUDITS))
        candidates = both.compared(messages, training)
        on_sheet = [each for each in candidates if each.message.id in self._sheet_ids]
        settling = labelled_on_sheet(on_sheet, labels_of_sheet)
        judging = [*both.to((label, [text]) for text, label in messages.judging), *settling]
        verdict = Verdict(
            self._figures((before, after), both, judging, training),
            training,
            suite,
            has_messages=bool(self._distinct),
            sheet_is_labelled=len(settling) >= max(1, sheet.LABELLED * len(on_sheet)),
            max_accuracy_drop=setup.options.max_accuracy_drop,
            is_guard=self._retrain is None,
        )
        if verdict.wants_labels:
            on_sheet = on_sheet or sheet.most_telling(candidates, material.threshold)
            if on_sheet and not (out / folder.SHEET).exists():
                sheet.write_sheet(out, on_sheet, before.labels)

        outcome = Outcome(
            self._job.model,
            new.model,
            new.model_options.trust_remote_code,
            before,
            after,
            verdict,
            setup.dropped,
            out / folder.SHEET if verdict.wants_labels and on_sheet else None,
        )
        write_atomically(out / folder.PAGE, comparison_page(Comparison((before, after))).encode())
        ids = sorted(each.message.id for each in on_sheet)
        folder.write_record(out, {"settings": settings, "sheet_ids": ids, **outcome.to_dict()})
        return outcome

    def _figures(
        self,
        audits: Sequence[StoredRun],
        both: BothAnswers,
        messages: Sequence[Answered],
        training: Training,
    ) -> Figures:
        model = audits[0].manifest.model
        tested = labelled_rows(self._setup.tested.data, model.classes, self._job)
        figures = on_labelled_texts(
            both.to((label, inputs_of([example])) for example, label in tested),
            both.to((label, self._styled.get(example.id, ())) for example, label in tested),
            messages,
            audits[0].labels,
            None if model.output == "labels" else confidence_threshold(self._job),
        )
        phrases = {finding.key: finding.phrase for finding in self._findings}
        figures = with_audits(figures, audits, phrases, self._trained_on)
        return replace(figures, teacher=both.teachers_lead(tested, training))

    def _audit(self, job: Job, out: Path, title: str, texts: Sequence[ModelInput]) -> StoredRun:
        step = EvidenceStep(self._split, {each.key: each.keys for each in self._findings}, texts)
        execute(job, out, self._observer.titled(title), follow_up=step)
        write_page(run := StoredRun.load(out))
        if run.faults:
            raise RunStopped(
                f"The audit in {out} is {run.state}, so there is no verdict. {run.faults[0]}"
            )
        Answers(out).check(step.texts)
        return run

    def _divide_messages(self, before: StoredRun) -> tuple[Messages, dict[str, int]]:
        """Also return the labels of the sheet. They judge the model, and so never train it."""
        if (traffic := self._setup.traffic) is None:
            return Messages(), {}
        written = sheet.labels_on_sheet(self._out)
        given = {**traffic.labels, **{k: v for k, v in written.items() if k in self._on_sheet}}
        labels = classes_given(given, self._setup.training, before)
        of_sheet = {key: labels.pop(key) for key in self._on_sheet & labels.keys()}
        return divide(self._distinct, traffic, labels), of_sheet

    def _material(self, before: StoredRun, messages: Messages) -> Material:
        job, classes = self._setup.training, before.manifest.model.classes
        rows = training_rows(job.data, classes, job)
        # A model's vocabulary, or its weights, would give away what it was trained on.
        private = partial(replace_private, rng=seeded_rng(job.attack.seed, "private"))
        labelled = [(private(text), label) for text, label in messages.training]
        with_class = ((text, label) for text, label in labelled if label != NO_CLASS)
        numbered = enumerate(with_class, job.data.source_rows or len(rows))
        rows += [LabelledRow(Example(at, text), label) for at, (text, label) in numbered]
        return Material(
            rows,
            before.labels,
            classes,
            Copier(job, classes, self._split, self._pairs.asked),
            job,
            self._setup.options,
            self._observer,
            [message._replace(text=private(message.text)) for message in messages.unlabelled],
            [text for text, label in labelled if label == NO_CLASS],
            has_catch_all(job, before),
            None if job.attack.rewriter is None else Rewording(job, rows, classes, self._observer),
        )

    def _settings(self, messages: Messages) -> dict[str, Any]:
        """Return what the new model depends on."""
        setup, labelled = self._setup, [*messages.training, *messages.judging]
        rewriter = setup.training.attack.identity()["rewriter"]
        return {
            "rewriter": rewriter and public_name(rewriter),
            "training rows": setup.training.data.digest(),
            "findings": self._split.findings,
            "traffic": setup.traffic and setup.traffic.digest(),
            "traffic labels": digest_of(labelled) if labelled else None,
            **setup.options.identity(),
        }

    def _new_model(self, material: Material) -> Job:
        """Retrain the model or guard it, and return the job that audits the result."""
        new = self._retrained(self._retrain, material) if self._retrain else self._guarded(material)
        if material.rewording and (tally := material.rewording.tally):
            Training.load(self._out).model_copy(update={"rewrites": tally}).save(self._out)
        return new

    def _guarded(self, material: Material) -> Job:
        job, guard = self._job, write_guard(material, self._out)
        if isinstance(job.model, str | os.PathLike):
            return replace(job, model=f"{GUARD}{self._out / folder.GUARD}:{os.fspath(job.model)}")
        return replace(job, model=guard.before(job.model))

    def _retrained(self, retrain: Retrainer, material: Material) -> Job:
        job, out = self._job, self._out
        path = retrain(material, teaching := Teaching(material), out)
        if (training := Training.load(out)).remedies and training.teachers_answers is None:
            training.teachers_answers = teaching.answers_to(self._setup.tested.data.examples)
            training.save(out)
        folder.remove(out, folder.CHECKPOINT, folder.PARTIAL_CHECKPOINT)
        # A pipeline's new file is our own copy of a model that was loaded already.
        trust = needs_trust(path) if path.is_file() else job.model_options.trust_remote_code
        options = replace(job.model_options, trust_remote_code=trust)
        return replace(job, model=str(path), model_options=options)
