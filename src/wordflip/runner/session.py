"""Starts or resumes a run, and takes it as far as it can go."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from wordflip.core.errors import RunStopped, WordflipError
from wordflip.core.names import OTHER
from wordflip.core.requests import Search
from wordflip.core.results import Result
from wordflip.engine.attempt import Attacked, Rules, Task, bare_result, skipped, with_similarity
from wordflip.engine.gateway import Gateway
from wordflip.engine.scheduler import Case, Engine, Executor
from wordflip.rewriting.rewriter import Rewriter
from wordflip.runner.cluster.workers import ray_workers, wants_workers
from wordflip.runner.filters import for_filter
from wordflip.runner.follow_up import FollowUp, FollowUpContext, PreparingExecutor
from wordflip.runner.job import Job
from wordflip.runner.languages import english_only
from wordflip.runner.monitor import (
    ASKED_AGAIN,
    ASKED_ON_THE_WAY,
    MOST_CHECKS,
    MOST_CONTROLS,
    ModelChanged,
    ModelMonitor,
    ModelState,
)
from wordflip.runner.observer import Observer
from wordflip.runner.originals import Originals, score_originals
from wordflip.runner.parts import substitutions
from wordflip.runner.reuse import ReuseCheck, StoredTries, monitor_of
from wordflip.runner.rewriting import RewritingStep
from wordflip.runner.waves import run_waves
from wordflip.search.learned import Learner
from wordflip.store.findings import DEEPER, FINDINGS, PAGE, Findings
from wordflip.store.folder import MEMORY, OF_AN_AUDIT, ORIGINALS, TRIES, RunFolder
from wordflip.store.journal import read_results
from wordflip.store.validity import Answered, assess, clean_problems


class RunSession:
    def __init__(
        self,
        job: Job,
        rules: Rules,
        gateway: Gateway,
        folder: RunFolder,
        observer: Observer,
        follow_up: FollowUp | None,
        rewriter: Rewriter | None = None,
    ) -> None:
        self._rewriting = rewriter and RewritingStep(job, rewriter, folder, observer)
        self._job = job
        self._rules = rules
        self._gateway = gateway
        self._folder = folder
        self._manifest = folder.manifest
        self._observer = observer
        self._finished: dict[int, Result] = {}
        self._on_workers = wants_workers(job.transport)
        self._started = time.perf_counter()
        self._follow_up = follow_up
        self._tries = StoredTries(folder)
        self._tested_classes: tuple[str, ...] = ()
        self._monitor: ModelMonitor | None = None
        self._check_every = self._next_check = max(
            MOST_CHECKS, len(job.data.examples) // MOST_CHECKS
        )
        self._unchecked: list[Result] = []
        """Finished since the model was last seen to be itself."""
        self._originals_checked = False
        self.model_changed = False

    def carry_out(self, search: Search | Learner) -> None:
        manifest = self._manifest
        earlier = self._earlier_results()
        done = self._is_done(search)
        reuse = ReuseCheck(self._job, self._gateway, self._folder, lambda: self._originals)
        reuse.at_start(earlier, self._tries, done)
        if done:
            manifest.texts_sent = self._gateway.meter.sent
            manifest.save(self._folder.path)
            return
        manifest.state, manifest.problems, manifest.stopped = "incomplete", [], None
        self._folder.remove(FINDINGS, *[PAGE] * (self._follow_up is not None))
        try:
            self._attack(search, earlier)
            reuse.at_end(self._room)
            manifest.state = "complete"
            self._warn(*self._gateway.victim.warnings())
            findings = Findings.load(self._folder.path)
            if problems := assess(manifest, list(self._finished.values()), findings).problems:
                manifest.state, manifest.problems = "invalid", list(problems)
        except ModelChanged:
            self._discard_unchecked()
        except WordflipError as error:
            manifest.stopped = str(error)
            raise
        finally:
            self._warn(*self._job.data.warnings)
            attack, detector = self._job.attack, self._job.detector
            self._warn(*substitutions(attack))
            self._warn(*english_only(self._job.data.examples, attack, detector))
            self._warn(*self._job.warnings, *self._gateway.victim.warnings())
            self._warn(*(self._rules.judge.warnings if self._rules.judge else ()))
            now = self._job.part_digests().items() - manifest.files.items()
            manifest.files_at_stop = {
                k: v for k, v in now if not isinstance(getattr(self._job.attack, k), str)
            }
            manifest.texts_sent = self._gateway.meter.sent
            manifest.seconds = round(manifest.seconds + time.perf_counter() - self._started, 3)
            manifest.save(self._folder.path)

    def _is_done(self, search: Search | Learner) -> bool:
        path = self._folder.path
        learnt = isinstance(search, Learner) and (path / ORIGINALS).exists()
        return (
            self._manifest.state == "complete"
            and self._finished.keys() >= set(self._manifest.planned_ids)
            and (not learnt or (path / MEMORY).exists())
            and (self._follow_up is None or self._follow_up.is_done(path))
        )

    def _earlier_results(self) -> list[Result]:
        """Return the saved results, less errors and flips that no longer count, to redo them."""
        stored = [r for r in read_results(self._folder.path) if r.status != "error"]
        if self._manifest.model.classes:
            self._test_neutrality()
        earlier = [result for result in stored if self._is_neutral(result)]
        if len(earlier) < len(stored):
            self._folder.remove(DEEPER)
        for result in earlier:
            self._finished[result.id] = result
            measured = with_similarity(result, self._rules.similarity)
            if measured is not result:
                self._folder.results.append(measured.to_json())
        return earlier

    def _test_neutrality(self) -> None:
        classes = self._manifest.model.classes
        if classes != self._tested_classes:
            neutrality = self._job.neutrality(classes)
            self._rules, self._tested_classes = replace(self._rules, neutrality=neutrality), classes
            self._manifest.shortcuts = neutrality.associations if neutrality else []

    def _is_neutral(self, result: Result) -> bool:
        neutrality, label, answer = self._rules.neutrality, result.label, result.predicted_after
        if neutrality is None or label is None or result.side == "evaded":
            return True
        return not any(neutrality.objection(result.text, e, label, answer) for e in result.edits)

    @cached_property
    def _originals(self) -> Originals:
        job = self._job
        return score_originals(
            job,
            self._gateway,
            self._folder,
            lambda done: self._observer.scoring(done, len(job.data.examples)),
        )

    def _attack(self, search: Search | Learner, earlier: Sequence[Result]) -> None:
        job, examples = self._job, self._job.data.examples
        self._observer.scoring(0, len(examples))
        if job.attack.max_queries == 0:
            for example in examples:
                self._keep(Attacked(bare_result(example, "out_of_budget")))
            return
        originals = self._originals
        sent = self._gateway.meter.sent - self._manifest.texts_sent
        self._pace = (time.perf_counter() - self._started) / max(1, sent)
        """Seconds for each text so far."""
        self._check_originals(originals)
        self._test_neutrality()
        self._rules = for_filter(self._rules, job, originals)
        self._observer.attacking(earlier, len(examples))
        for result in originals.unscored:
            self._keep(Attacked(result))

        engine = Engine(self._gateway, originals.reader, self._rules)
        tasks = originals.tasks
        if not tasks:
            return
        self._gateway.known_good = tasks[0].example.model_input(tasks[0].example.text)
        self._monitor = monitor_of(job, self._gateway, self._folder, self._room)
        if self._gateway.victim.info.remote and self._manifest.model.measured_noise is None:
            self._act_on(self._monitor.measure())
            self._manifest.model.measured_noise = self._monitor.noise
            self._manifest.save(self._folder.path)
        elif len(tasks) > MOST_CHECKS and not self._originals_checked:
            self._check_model(ASKED_ON_THE_WAY)
        if self._rewriting and not self._manifest.problems:
            self._warn(*self._rewriting.fill_in(engine, tasks))
            self._observer.attacking(list(self._finished.values()), len(examples))
        if self._manifest.problems:  # record the skipped, which are free, and attack nothing
            for outcome in filter(None, map(skipped, tasks)):
                self._keep(outcome)
        elif isinstance(search, Learner):
            seen = [(task.example.text, task.scores) for task in tasks]
            search.begin(seen, originals.reader.independent)
            self._lead(engine, tasks, search.search())
            with self._executor(engine) as executor:
                run_waves(search, tasks, self._finished, executor, self._folder, self._keep)
        else:
            self._lead(engine, tasks, search)
            if pending := [task for task in tasks if task.example.id not in self._finished]:
                with self._executor(engine) as executor:
                    for outcome in executor.run(pending, search):
                        self._keep(outcome)
        self._check_model(ASKED_AGAIN)
        if self._monitor.noisy:
            self._confirm_flips(engine)
        if self._follow_up and not assess(self._manifest, list(self._finished.values())).problems:
            last = search.search() if isinstance(search, Learner) else search
            self._follow_up.follow(self._context(engine, tasks, last))
            self._check_model(ASKED_ON_THE_WAY)

    def _context(self, engine: Engine, tasks: Sequence[Task], search: Search) -> FollowUpContext:
        return FollowUpContext(
            engine, tasks, search, self._folder, self._observer, self._tries, self._job
        )

    def _lead(self, engine: Engine, tasks: Sequence[Task], search: Search) -> None:
        if self._follow_up is not None:
            self._follow_up.lead(self._context(engine, tasks, search), self._pace)
            self._observer.attacking(list(self._finished.values()), len(self._job.data.examples))

    @contextmanager
    def _executor(self, engine: Engine) -> Iterator[Executor]:
        def prepared(executor: Executor) -> Executor:
            return PreparingExecutor(executor, self._follow_up) if self._follow_up else executor

        if not self._on_workers:
            yield prepared(engine)
            return
        paused = time.perf_counter()  # starting and stopping workers counts as model loading
        controls = self._monitor.controls[:MOST_CONTROLS] if self._monitor else ()
        with ray_workers(
            self._job, engine, controls, self._manifest.model.measured_noise
        ) as workers:
            self._started += time.perf_counter() - paused
            try:
                yield prepared(workers)
            finally:
                self._warn(*workers.warnings)
                paused = time.perf_counter()
        self._started += time.perf_counter() - paused

    def _keep(self, outcome: Attacked) -> None:
        result = outcome.result
        if result.id not in self._finished:
            self._folder.results.append(result.to_json())
            if outcome.held is not None:
                self._tries.note(result.id, *outcome.held)
            # The verdict needs neither, and they are most of a record's memory.
            self._finished[result.id] = replace(result, adversarial=None, edits=())
            self._observer.finished(result)
            self._unchecked += [self._finished[result.id]] * (result.queries > 1)
            if len(self._unchecked) >= self._next_check and not self._on_workers:  # they look
                self._check_model(ASKED_ON_THE_WAY)

    def _check_originals(self, originals: Originals) -> None:
        manifest, reader = self._manifest, originals.reader
        manifest.model.classes, manifest.model.output = reader.classes, reader.kind
        rows = [
            Answered(task.example.label, task.label, task.goal.answer(task.scores))
            for task in originals.tasks
            if task.example.label is not None
        ]
        if rows:
            manifest.original_accuracy = sum(row.label == row.answer for row in rows) / len(rows)
        answers = [name for name in reader.classes if name != OTHER]
        if self._job.attack.goal_label is not None:
            answers = ["does not apply", "applies"]
        manifest.problems = clean_problems(rows, answers)
        manifest.save(self._folder.path)

    def _room(self, wanted: int) -> int:
        """Limit a check so that it takes no attack past its cap, or past examples x budget."""
        meter, budget = self._gateway.meter, self._job.attack.max_queries
        if budget is not None and self._follow_up is None:
            wanted = max(0, min(wanted, budget * len(self._job.data.examples) - meter.sent))
        return meter.room(wanted)

    def _check_model(self, count: int) -> None:
        try:
            seen = self._monitor.check(count) if self._monitor else "unchecked"
        except RunStopped:
            if len(self._finished) < len(self._manifest.planned_ids):
                raise
            return  # every example is finished, so a server that has gone away loses us nothing
        self._act_on(seen)

    def _act_on(self, seen: ModelState) -> None:
        if seen == "changed":
            raise ModelChanged
        if seen != "unchecked":
            self._unchecked, self._originals_checked = [], True
        self._next_check = len(self._unchecked) + self._check_every
        if seen == "noisy":
            self._warn(
                "The model's scores do not repeat: the same text got different scores twice. "
                "Each flip was asked for twice. Switch off dropout or sampling to find more."
            )

    def _discard_unchecked(self) -> None:
        """Turn all that the changed model may have touched into errors, which a resume redoes."""
        suspect = self._unchecked if self._originals_checked else [*self._finished.values()]
        examples = {example.id: example for example in self._job.data.examples}
        for result in suspect:
            note = "The model's answers changed during the run."
            error = bare_result(examples[result.id], "error", label=result.label, note=note)
            self._folder.results.append(error.to_json())
        self._folder.remove(
            *OF_AN_AUDIT, MEMORY, TRIES, *[ORIGINALS] * (not self._originals_checked)
        )
        where = f"after {len(self._finished) - len(suspect)} examples"
        where += f", from example {suspect[0].id} on" if suspect else ""
        where = where if self._originals_checked else "by the time the originals were scored"
        self.model_changed, self._manifest.state = True, "invalid"
        self._manifest.problems = [
            "The model's answers changed for good during the run: texts that it had scored now "
            f"get other scores. That happened {where}. "
            "It may have fallen back to a default answer, or been replaced. Mend that and run "
            "the same command, which redoes that part."
        ]

    def _confirm_flips(self, engine: Engine) -> None:
        """Ask for a noisy model's flips again, and refuse those that do not happen twice."""
        tasks = {task.example.id: task for task in self._originals.tasks}
        for result in read_results(self._folder.path):
            if result.flipped and result.held is None:
                (again,) = engine.evaluate([Case(tasks[result.id], result.edits)], alone=True)
                held = again.status == "flipped"
                reason = again.reason or "It did not flip when the model was asked again."
                kept = result if held else result.refused(reason)
                self._finished[result.id] = kept = replace(kept, held=held)
                self._folder.results.append(kept.to_json())

    def _warn(self, *warnings: str) -> None:
        self._manifest.warnings = list(dict.fromkeys([*self._manifest.warnings, *warnings]))
