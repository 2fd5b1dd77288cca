"""Keeps an audit's search within its budget, and estimates the texts and the time that are left."""

import math
import time
from collections.abc import Iterator, Sequence
from statistics import fmean

from wordflip.auditing.plan import Plan
from wordflip.engine.attempt import Task, skipped
from wordflip.runner.follow_up import FollowUpContext
from wordflip.search.evading.tactics import most_padding

BATCH = 6
"""Texts searched between two looks at a budget."""
PRIOR_ROWS = 8
"""The plan's figures for the search count for as much as so many searched rows."""
FREE_SEARCH = 2
"""With no budget, a search takes about so many times its share of the plan."""
SEARCH_SLOWDOWN = 2
"""With a local model, the guide and the judge take about as long as the search's queries."""


def calls_per_text(context: FollowUpContext) -> int:
    """Return the calls to plan for each query. A guard's windows take most on a padded text, and
    under a budget every text is taken to be padded.
    """
    victim = context.engine.gateway.victim
    if (splitter := victim.splitter) is None:
        return victim.info.calls_per_text

    def parts(task: Task) -> int:
        text = task.example.text
        padded = task.goal.side == "evaded" or context.job.budget is not None
        text += " word" * (most_padding(text) if padded else 0)
        return len(splitter.parts(task.example.model_input(text)))

    return victim.info.calls_per_text * math.ceil(fmean(map(parts, context.tasks)))


class Pacer:
    def __init__(
        self, context: FollowUpContext, plan: Plan, rows: int, seconds_per_text: float
    ) -> None:
        """`rows` are still to be searched."""
        self._gateway, self._observer = context.engine.gateway, context.observer
        self._budget = context.job.budget
        self._plan, self._rows, self._seconds_per_text = plan, rows, seconds_per_text
        self._calls = calls_per_text(context)
        slowdown = 1 if self._gateway.victim.info.remote else SEARCH_SLOWDOWN
        self._searched = PRIOR_ROWS
        self._texts = PRIOR_ROWS * self._calls * plan.search / plan.originals
        self._texts *= FREE_SEARCH if self._budget is None else 1
        self._seconds = self._texts * seconds_per_text * slowdown

    def room(self, kept: int) -> int | None:
        """Return the texts that the budget allows, keeping some for later steps and the checks."""
        if self._budget is None:
            return None
        checks = (
            self._plan.checks * (self._rows + self._plan.originals) // (2 * self._plan.originals)
        )
        return max(0, (self._budget - self._gateway.meter.sent) // self._calls - kept - checks)

    def batches(self, tasks: Sequence[Task]) -> Iterator[Sequence[Task]]:
        """Under a budget, cap each text's queries so that the later texts keep most of theirs."""
        step = max(1, len(tasks)) if self._budget is None else BATCH
        for at in range(0, len(tasks), step):
            batch = tasks[at : at + step]
            rows = sum(not skipped(task) for task in batch)
            later = max(0, self._rows - rows) * self._plan.search // self._plan.originals
            later //= 1 if self._plan.filter else 2  # a sender's first tries are a figure too
            if (room := self.room(self._plan.after_search + later)) is not None:
                # A model that batches roughly has its flip scored once more.
                room = max(0, room - rows * bool(self._gateway.victim.info.noise))
                each = room // max(1, rows - sum(map(_opens_with_a_flip, batch)))
                batch = [
                    task._replace(most_texts=0 if _opens_with_a_flip(task) else each)
                    for task in batch
                ]
            sent, started = self._gateway.meter.sent, time.perf_counter()
            yield batch
            self._rows, self._searched = max(0, self._rows - rows), self._searched + rows
            self._texts += self._gateway.meter.sent - sent
            self._seconds += time.perf_counter() - started
            self.report(self._plan.after_search)

    def report(self, others: int) -> None:
        """Tell the observer what is left: the search, and so many texts for other steps."""
        share, sent = self._rows / self._searched, self._gateway.meter.sent
        others *= self._calls
        total = sent + round(others + share * self._texts)
        seconds = others * self._seconds_per_text + share * self._seconds
        self._observer.expecting(min(total, self._budget or total), seconds)


def _opens_with_a_flip(task: Task) -> bool:
    return bool(task.opening) and task.goal.met(task.opening[-1][1])
