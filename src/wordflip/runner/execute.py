"""Takes a job to a finished run folder, from wherever it last stopped."""

import gc
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from wordflip.core.errors import RunStopped, WordflipError
from wordflip.core.requests import Search
from wordflip.core.results import Result
from wordflip.engine.attempt import Attacked, Rules, Task, bare_result, skipped, with_similarity
from wordflip.engine.cache import DiskCache, ScoreCache
from wordflip.engine.gateway import Gateway
from wordflip.engine.meter import Meter
from wordflip.engine.scheduler import Engine, Executor
from wordflip.runner.cluster.workers import ray_workers, wants_workers
from wordflip.runner.job import Job
from wordflip.runner.originals import Originals, score_originals
from wordflip.runner.parts import build_search, ignored_options
from wordflip.runner.waves import run_waves
from wordflip.search.learner import Learner
from wordflip.store.folder import CACHE, RunFolder, check_usable, open_folder
from wordflip.store.journal import read_results
from wordflip.store.verdict import Answered, assess, clean_problems
from wordflip.victims.base import Victim
from wordflip.victims.scores import OTHER, Failure
from wordflip.victims.spec import load_victim

REPEAT_CHECKS = 3
"""Originals scored a second time at the end, to see whether the model repeats itself."""


class Observer:
    """Hears how a run is going. This one does nothing."""

    def scoring(self, done: int, total: int) -> None:
        """That many original texts have been scored."""

    def attacking(self, finished: Sequence[Result], total: int) -> None:
        """The attack starts, with these results kept from before."""

    def finished(self, result: Result) -> None:
        """One more example is finished and saved."""


def execute(
    job: Job,
    out: Path,
    observer: Observer | None = None,
    victim: Victim | None = None,
    cache: ScoreCache | None = None,
) -> None:
    """Run or resume the job in `out`. A study passes in the victim and cache that it shares."""
    check_usable(out)
    search = build_search(job.attack, labels_only := job.model_options.labels_only)
    rules = job.rules(keep_trials=isinstance(search, Learner))
    with ExitStack() as stack:
        if victim is None:
            victim = load_victim(job.model, job.model_options, job.transport)
            if victim is not job.model:
                stack.callback(victim.close)
        info, cap = victim.info, job.transport.max_texts
        capped = cap is not None or (out / CACHE).exists()  # now, or when it was paused
        folder = stack.enter_context(open_folder(out, job.manifest(info)))
        meter = Meter(folder.manifest.texts_sent, cap, folder.record_texts_sent)
        with ExitStack() as running:
            # Where queries are dear, a stop must not waste those of the unfinished examples.
            if cache is None and (info.remote or info.noise or capped):
                key = f"{info.fingerprint} labels" if labels_only else info.fingerprint
                cache = running.enter_context(closing(DiskCache(out / CACHE, key)))
            gateway = Gateway(victim, job.transport, meter, cache, labels_only)
            running.enter_context(_rare_collections())
            _Run(job, rules, gateway, folder, observer or Observer()).carry_out(search)
        if folder.manifest.state == "complete":
            (out / CACHE).unlink(missing_ok=True)


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Searches make many small tuples and no cycles. Looking for cycles after every 700 of them,
    as Python does, takes a fifth of the engine's time.
    """
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], 50_000), *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)


class _Run:
    def __init__(
        self, job: Job, rules: Rules, gateway: Gateway, folder: RunFolder, observer: Observer
    ) -> None:
        self._job = job
        self._rules = rules
        self._gateway = gateway
        self._folder = folder
        self._manifest = folder.manifest
        self._observer = observer
        self._finished: dict[int, Result] = {}
        self._on_workers = wants_workers(job.transport)
        self._started = time.perf_counter()

    def carry_out(self, search: Search | Learner) -> None:
        manifest = self._manifest
        earlier = self._earlier_results()
        if manifest.state == "complete" and self._finished.keys() >= set(manifest.planned_ids):
            return
        manifest.state, manifest.problems, manifest.stopped = "incomplete", [], None
        try:
            self._attack(search, earlier)
            manifest.state = "complete"
            if problems := assess(manifest, list(self._finished.values())).problems:
                manifest.state, manifest.problems = "invalid", list(problems)
        except WordflipError as error:
            manifest.stopped = str(error)
            raise
        finally:
            self._warn(*ignored_options(self._job.attack), *self._gateway.victim.warnings())
            now = self._job.part_digests().items() - manifest.files.items()
            manifest.files_at_stop = {
                k: v for k, v in now if not isinstance(getattr(self._job.attack, k), str)
            }
            manifest.texts_sent = self._gateway.meter.sent
            manifest.seconds = round(manifest.seconds + time.perf_counter() - self._started, 3)
            manifest.save(self._folder.path)

    def _earlier_results(self) -> list[Result]:
        """Errors are left out, so that they are tried again."""
        earlier = [r for r in read_results(self._folder.path) if r.status != "error"]
        for result in earlier:
            self._finished[result.id] = result
            measured = with_similarity(result, self._rules.similarity)
            if measured is not result:
                self._folder.results.append(measured.to_json())
        return earlier

    def _attack(self, search: Search | Learner, earlier: Sequence[Result]) -> None:
        job, examples = self._job, self._job.data.examples
        self._observer.scoring(0, len(examples))
        if job.attack.max_queries == 0:
            for example in examples:
                self._keep(Attacked(bare_result(example, "out_of_budget")))
            return
        originals = score_originals(
            job, self._gateway, self._folder, lambda n: self._observer.scoring(n, len(examples))
        )
        self._check(originals)
        self._observer.attacking(earlier, len(examples))
        for result in originals.unscored:
            self._keep(Attacked(result))

        engine = Engine(self._gateway, originals.reader, self._rules)
        tasks = originals.tasks
        if not tasks:
            return
        self._gateway.known_good = tasks[0].example.model_input(tasks[0].example.text)
        if self._manifest.problems:  # record the skipped, which are free, and attack nothing
            for outcome in filter(None, map(skipped, tasks)):
                self._keep(outcome)
        elif isinstance(search, Learner):
            seen = [(task.example.text, task.scores) for task in tasks]
            search.begin(seen, originals.reader.independent)
            with self._executor(engine) as executor:
                run_waves(search, tasks, self._finished, executor, self._folder, self._keep)
        elif pending := [task for task in tasks if task.example.id not in self._finished]:
            with self._executor(engine) as executor:
                for outcome in executor.run(pending, search):
                    self._keep(outcome)
        self._check_repeatable(originals)

    @contextmanager
    def _executor(self, engine: Engine) -> Iterator[Executor]:
        if not self._on_workers:
            yield engine
            return
        paused = time.perf_counter()  # starting and stopping workers counts as model loading
        with ray_workers(self._job, engine) as workers:
            self._started += time.perf_counter() - paused
            try:
                yield workers
            finally:
                self._warn(*workers.warnings)
                paused = time.perf_counter()
        self._started += time.perf_counter() - paused

    def _keep(self, outcome: Attacked) -> None:
        result = outcome.result
        if result.id not in self._finished:
            self._folder.results.append(result.to_json())
            # The verdict needs neither, and they are most of a record's memory.
            self._finished[result.id] = replace(result, adversarial=None, edits=())
            self._observer.finished(result)

    def _check(self, originals: Originals) -> None:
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

    def _check_repeatable(self, originals: Originals) -> None:
        """Skipped where it would take the run past its cap, or past examples x budget."""
        meter, budget = self._gateway.meter, self._job.attack.max_queries
        spare = meter.room(REPEAT_CHECKS)
        if budget is not None:
            spare = min(spare, budget * len(self._job.data.examples) - meter.sent)
        try:
            differs = any(
                self._differs(task, originals) for task in originals.tasks[: max(0, spare)]
            )
        except RunStopped:
            return  # every example is finished, so a server that has gone away loses us nothing
        if differs:
            self._warn(
                "The model's scores do not repeat: the same text got different scores twice. "
                "Some flips may be noise. Switch off dropout or sampling."
            )

    def _differs(self, task: Task, originals: Originals) -> bool:
        row = self._gateway.rescore(task.example.model_input(task.example.text))
        (again,) = originals.reader.read([row])
        if isinstance(again, Failure):
            return False
        tolerance = max(0.01, self._gateway.victim.info.noise)
        return abs(task.goal.margin(again) - task.goal.margin(task.scores)) > tolerance

    def _warn(self, *warnings: str) -> None:
        self._manifest.warnings = list(dict.fromkeys([*self._manifest.warnings, *warnings]))
