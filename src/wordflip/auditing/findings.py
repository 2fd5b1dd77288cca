"""What surrounds an audit's search: the rules and chance rates, the miss rate, `findings.json`."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse, takewhile
from pathlib import Path

from wordflip.analysis.measures import rate_of
from wordflip.auditing.describing import describe_rules
from wordflip.auditing.experiment import Experiment, as_answered
from wordflip.auditing.filters import FilterProbes
from wordflip.auditing.misses import search_deeper
from wordflip.auditing.offers import Offers
from wordflip.auditing.pacing import Pacer, calls_per_text
from wordflip.auditing.patterns import confusions, fragile_words
from wordflip.auditing.plan import plan_of
from wordflip.auditing.rewrites import RewriteTrials
from wordflip.auditing.trials import EditTester, Trial
from wordflip.core.text import ModelInput
from wordflip.data.traffic import Traffic
from wordflip.engine.attempt import Task, skipped
from wordflip.runner.follow_up import FollowUpContext
from wordflip.store.filters import FilterFindings
from wordflip.store.findings import Findings, Rate
from wordflip.store.journal import read_results
from wordflip.store.run import StoredRun
from wordflip.traffic.forecast import Forecaster
from wordflip.traffic.messages.step import is_measured, measure_traffic, texts_wanted

OPENING = 5
"""The most edits, of those already tried on a text, that its search opens with."""


class FindingsStep:
    def __init__(
        self, forecaster: Forecaster | None = None, traffic: Traffic | None = None
    ) -> None:
        self._forecaster = forecaster or Forecaster()
        self._traffic = traffic
        self._kept: Findings | None = None
        """A finished audit's findings, of which only those on the traffic are out of date."""

    def is_done(self, folder: Path) -> bool:
        """Whether the findings are saved, with no text left on which the model failed."""
        if (findings := Findings.load(folder)) is None or findings.errors:
            return False
        self._kept = findings if self._forecaster.is_done(findings.forecast) else None
        return self._kept is not None and is_measured(self._traffic, findings)

    def lead(self, context: FollowUpContext, seconds_per_text: float) -> None:
        engine, job = context.engine, context.job
        attacked, others = _attacked_and_others(context.tasks)
        # Everyday edits, and so rules and chance, are for a filter's harmless texts alone.
        self.tasks, probes = (
            [t for t in ts if t.goal.side != "evaded"] for ts in (attacked, others)
        )
        of_filter = engine.rules.evading is not None
        rows = len(job.data.examples)
        asked = texts_wanted(job) + self._forecaster.texts_wanted(rows)
        self._plan = plan = plan_of(rows, asked, job.budget, calls_per_text(context), of_filter)
        done = {r.id for r in read_results(context.folder.path) if r.status != "error"}
        rows = sum(not skipped(task) and task.example.id not in done for task in context.tasks)
        self._pacer = Pacer(context, plan, rows, seconds_per_text)
        self._tester = EditTester(context)
        self._pacer.report(max(0, plan.before_search - self._tester.saved) + plan.after_search)

        self._of_filter: FilterFindings | None = None
        self._filter_errors: list[str] = []
        if of_filter:
            evading = [task for task in attacked if task.goal.side == "evaded"]
            self._of_filter = (prober := FilterProbes(context)).measure(evading, plan.filter)
            self._filter_errors = prober.tester.errors()

        offers = Offers(engine, [*self.tasks, *probes])
        self._kinds = getattr(engine.rules.candidates, "families", {})
        self._experiment = experiment = Experiment(self.tasks, probes, offers, self._tester)
        families = dict.fromkeys((*self._kinds, *offers.by_family))
        experiment.before_search(families, plan, job.budget is not None)
        self._rewrites = RewriteTrials(context, self._tester, self.tasks, probes, plan)
        self._pacer.report(plan.after_search)

        most = min(OPENING, (engine.rules.max_queries or 3 * OPENING) // 3)
        trials = self._rewrites.added_to(experiment.trials())
        self._openings = {key: _opening(each, most) for key, each in trials.items()}
        flipped = sum(any(t.flipped for t in trials.get(k.example.id, ())) for k in self.tasks)
        self._price = plan.query_price(flipped, len(self.tasks))

    def batches(self, tasks: Sequence[Task]) -> Iterator[Sequence[Task]]:
        def opened(task: Task) -> Task:
            opening = self._openings.get(task.example.id, ())
            return task._replace(
                opening=[(trial.edit, trial.scores) for trial in opening], query_price=self._price
            )

        return self._pacer.batches([*map(opened, tasks)])

    def follow(self, context: FollowUpContext) -> None:
        folder, plan, pacer = context.folder, self._plan, self._pacer
        if self._kept is not None:
            again = measure_traffic(context, pacer.room(0))
            self._kept.model_copy(update=again._asdict()).save(folder.path)
            return
        experiment, tester = self._experiment, self._tester
        results = [result for result in read_results(folder.path) if result.side != "evaded"]
        run = StoredRun(folder.path, folder.manifest, results)
        room = pacer.room(plan.forecast + plan.misses)
        tested = experiment.after_search(run.results, plan.suggested if room is None else room // 2)
        pacer.report(plan.forecast + plan.misses)

        room, for_traffic = pacer.room(plan.misses), texts_wanted(context.job)
        share = for_traffic / max(1, for_traffic + self._forecaster.texts_wanted(plan.originals))
        forecast = self._forecaster.forecast(context, room and int(room * (1 - share)))
        traffic = measure_traffic(context, pacer.room(plan.misses))
        pacer.report(plan.misses)
        misses, for_misses = search_deeper(
            context, self.tasks, run.results, plan.misses, pacer.room(0)
        )
        rules, unconfirmed = describe_rules(run, tested, self._kinds)
        families = experiment.confirmer.families
        measured = [trial for each in (*families.values(), *tested) for trial in each.trials]
        ids = [task.example.id for task in self.tasks]
        Findings(
            rules=rules,
            unconfirmed=unconfirmed,
            chance={
                family: Rate(**rate_of([t.flipped for t in each.trials]), errors=each.errors)
                for family, each in families.items()
            },
            power=experiment.power(tested),
            forecast=forecast,
            queries_for_forecast=sum(each.queries for each in forecast.values()),
            **traffic._asdict(),
            fragile_words=fragile_words(run, measured),
            confusions=confusions(run),
            rules_screened=len(experiment.race.promises),
            proposing_ids=sorted(ids[: experiment.cut]),
            confirming_ids=sorted(ids[experiment.cut :]),
            queries_for_chance=experiment.for_chance,
            queries_for_findings=tester.queries - experiment.for_chance - self._rewrites.queries,
            rewrites=self._rewrites.findings(run),
            queries_shared=sum(
                min(len(self._openings.get(result.id, ())), max(0, result.queries - 1))
                for result in run.results
            ),
            misses=misses,
            queries_for_misses=for_misses,
            filter=self._of_filter,
            errors=len(errors := tester.errors() + self._filter_errors),
            error=next(iter(errors), None),
        ).save(folder.path)


def _attacked_and_others(tasks: Sequence[Task]) -> tuple[list[Task], list[Task]]:
    """Each distinct text is listed once, as a repeat is no new evidence."""
    distinct: dict[ModelInput, Task] = {}
    for task in tasks:
        distinct.setdefault(task.example.model_input(task.example.text), task)
    others = (as_answered(task) for task in distinct.values() if skipped(task))
    return [*filterfalse(skipped, distinct.values())], [*filterfalse(skipped, others)]


def _opening(trials: Sequence[Trial], most: int) -> list[Trial]:
    """Take the first few up to a flip, or else end with a later flip, so that none is lost."""
    distinct = list({trial.edit: trial for trial in trials}.values())
    held = list(takewhile(lambda trial: not trial.flipped, distinct))
    return held[:most] + distinct[len(held) : len(held) + 1]
