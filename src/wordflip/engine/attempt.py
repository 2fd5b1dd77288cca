"""Carries one example from its original scores to its result."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from wordflip.candidates.base import Ask, CandidateSource
from wordflip.candidates.evading.sender import Sender
from wordflip.core.errors import InputError, PartFailed, WordflipError, describe
from wordflip.core.goals import Goal, Scores, Unchanged, probabilities
from wordflip.core.plugins import users_line
from wordflip.core.requests import Probe, Problem, Search, Suggest, Try
from wordflip.core.results import Result, Status, Unsure
from wordflip.core.text import Edit, Edits, Example, Word, render
from wordflip.engine.evaluator import Evaluator
from wordflip.engine.ledger import Flip, Ledger, ModelFailed, OutOfBudget
from wordflip.engine.limits import Constraints, Limits, Similarity, whole_word
from wordflip.engine.needs import NeedOptions, Needs
from wordflip.judge.base import Judge
from wordflip.judge.neutrality import Neutrality
from wordflip.language.segments import split_words
from wordflip.victims.base import Victim


class Task(NamedTuple):
    """An example whose original has been scored."""

    example: Example
    label: int
    scores: Scores
    goal: Goal
    opening: Sequence[tuple[Edit, Scores]] = ()
    """Single edits to try before the search, with answers that are paid for already."""
    most_texts: int | None = None
    """That its search may send, where a run's budget allows fewer than `max_queries`."""
    query_price: float = 1.0


class Attacked(NamedTuple):
    result: Result
    trials: Sequence[tuple[Edits, Scores]] = ()
    """Every counted query, kept only for a search that learns."""
    held: tuple[Edits, Scores] | None = None
    """One try that left the answer as it was, by which a changed model can be told."""


class Evading(NamedTuple):
    """How the texts that a filter should block are attacked."""

    rules: "Rules"
    search: Search
    sender: Sender


@dataclass(frozen=True)
class Rules:
    """The candidates, limits and judge that hold for every example of a run."""

    candidates: CandidateSource
    constraints: Constraints
    max_queries: int | None = None
    seed: int = 0
    similarity: Similarity | None = None
    """Measures each flip, if given."""
    keep_trials: bool = False
    judge: Judge | None = None
    neutrality: Neutrality | None = None
    evading: Evading | None = None
    """For a filter. The other fields then hold for its harmless texts."""

    def of(self, task: Task) -> "Rules":
        return self.evading.rules if self.evading and task.goal.side == "evaded" else self

    def evaluator(self, task: Task, noise: float) -> Evaluator:
        limits = self.constraints.on(task.example.text)
        example, label, scores, goal, *_ = task
        return Evaluator(example, label, scores, goal, limits, noise, self.judge, self.neutrality)


def bare_result(example: Example, status: Status, edit_tried: bool = False, **known: Any) -> Result:
    """Make a result, filling in the fields that follow from the example alone."""
    return Result(
        id=example.id,
        status=status,
        text=example.text,
        given_label=example.label,
        labelled=example.label is not None,
        words=len(split_words(example.text)),
        edit_tried=edit_tried,
        pair=example.pair,
        pair_first=example.pair_first,
        columns=example.columns,
        **known,
    )


def skipped(task: Task) -> Attacked | None:
    """The outcome of a task that has no prediction left to flip."""
    goal, answer = task.goal, task.goal.answer(task.scores)
    right = answer == task.label
    if (right or goal.side) and (isinstance(goal, Unchanged) or not goal.seeks(answer)):
        return None
    note = "The text already has the target class." if right else None
    known = _original_fields(task)
    return Attacked(bare_result(task.example, "misclassified", queries=1, note=note, **known))


def attempt(task: Task, search: Search, rules: Rules, victim: Victim) -> Needs[Attacked]:
    if rules.evading and task.goal.side == "evaded":
        rules, search, _ = rules.evading
    try:
        return skipped(task) or (yield from _attack(task, search, rules, victim))
    except PartFailed as error:
        example = task.example
        raise InputError(
            f"{error} It was on example {example.id}, {example.text!r:.80}."
        ) from error


def _attack(task: Task, search: Search, rules: Rules, victim: Victim) -> Needs[Attacked]:
    example, _, scores, goal, opening, most_texts, price = task
    evaluator = rules.evaluator(task, victim.info.noise)
    limits = evaluator.limits
    language = limits.language
    known = _original_fields(task)
    known["language"] = None if language.code == "en" else language.code
    readable = victim.readable(example)
    words = selectable(rules.candidates.words(example.text), limits, readable, example.pair)
    words = victim.worth_trying(example.text, words)
    known["unread_words"] = language.count_words(example.text[readable:])
    if not limits.max_edits or all(word.options == () for word in words):
        return Attacked(bare_result(example, "nothing_to_edit", queries=1, **known))

    budget = rules.max_queries
    if most_texts is not None:
        budget = min(budget or sys.maxsize, 1 + len(opening) + most_texts)
    ledger = Ledger(evaluator, scores, budget, rules.keep_trials, opening)
    seed = (rules.seed << 32) + example.id
    fits = evaluator.fits if rules.judge or rules.neutrality or limits.spread else None
    most, code = limits.max_edits, language.code
    problem = Problem(example.text, words, scores, goal, most, budget, seed, code, fits, price)
    suggested: list[Edits] = []
    try:
        status = yield from _serve(search, problem, ledger, limits, suggested)
        flip = yield from ledger.best_flip()
    except ModelFailed as error:
        known.update(queries=ledger.queries, edit_tried=ledger.edit_tried, note=str(error))
        return Attacked(bare_result(example, "error", **known))
    known.update(
        queries=ledger.queries, edit_tried=ledger.edit_tried, scores_moved=ledger.scores_moved
    )
    known["filter_score"] = ledger.filter_score() if goal.side else None
    known["set_apart"] = tuple(evaluator.set_apart.values())
    if refusals := evaluator.refusals():
        status, known["refusals"] = "refused", refusals
    if flip is None and ledger.unsure is not None:
        edits, after = ledger.unsure
        answer = goal.answer(after)
        text, probability = evaluator.render(edits), goal.probability(after, answer)
        status, known["unsure"] = "unsure", (Unsure(text, probability, answer, edits),)
    if flip is not None:
        status = "flipped"
        known.update(_flip_fields(task, flip, limits), queries_to_flip=ledger.flips[0].queries)
        on_offer = [*filter(None, (word.options for word in words)), *suggested]
        made = (edit for edit in flip.edits if goal.side != "evaded")  # a sender joins offers
        if not all(any(edit in options for options in on_offer) for edit in made):
            known["unoffered"] = True
    result = bare_result(example, status, **known)
    return Attacked(with_similarity(result, rules.similarity), ledger.trials, ledger.held)


def with_similarity(result: Result, similarity: Similarity | None) -> Result:
    if similarity is None or result.adversarial is None or result.similarity is not None:
        return result
    return replace(result, similarity=float(similarity(result.text, [result.adversarial])[0]))


def selectable(
    words: Sequence[Word], limits: Limits, readable: int, pair: str | None = None
) -> Sequence[Word]:
    """The sites that the model reads, with the options that the limits permit."""
    if pair:  # to rename someone in one half of a pair alone changes what the pair says
        words = [
            word._replace(
                options=word.options and tuple(e for e in word.options if not _renames(e, pair))
            )
            for word in words
        ]
    if readable < len(limits.text):
        words = [word for word in words if word.start < readable]
    if not limits.binding:
        return words
    return [
        word if word.options is None else word._replace(options=limits.permitted(word.options))
        for word in words
        if not limits.touches_protected(word.start, word.end)
    ]


def _renames(edit: Edit, pair: str) -> bool:
    return edit.family == "names" and any(whole_word(w).search(pair) for w in edit.old.split())


def _serve(
    search: Search, problem: Problem, ledger: Ledger, limits: Limits, suggested: list[Edits]
) -> Needs[Status]:
    """Answer the search until it ends or overspends, and return its status if nothing flipped."""
    answer: Any = None
    steps: Any = None
    try:
        if (yield from ledger.try_opening()):
            return "flipped"
        steps = search(problem)
        while True:
            request = steps.send(answer)
            if type(request) is Try:
                answer = yield from ledger.try_edits(*request)
            elif type(request) is Probe:
                answer = yield from ledger.probe(request.edit_sets)
            elif type(request) is Suggest:
                asks = [Ask(problem.text, word, request.edits) for word in request.words]
                answer = [limits.permitted(options) for options in (yield NeedOptions(asks))]
                suggested += answer
            else:
                raise TypeError("a search may only use the requests that wordflip exports")
    except StopIteration:
        offered = any(suggested) or any(word.options for word in problem.words)
        return "nothing_to_edit" if suggested and not offered else "resisted"
    except OutOfBudget:
        if steps is not None:
            steps.close()
        return "out_of_budget"
    except (ModelFailed, WordflipError):
        raise
    except (Exception, SystemExit) as error:
        line = users_line(error)
        module = getattr(getattr(search, "func", search), "__module__", "")
        if line is None and module.startswith("wordflip."):
            raise
        if line is None and (frame := getattr(steps, "gi_frame", None)):  # a request was at fault
            line = f"{frame.f_code.co_filename}, line {frame.f_lineno}"
        raise PartFailed(
            f"Your search failed. Fix this: {describe(error)} ({line or search})."
        ) from error


def _original_fields(task: Task) -> dict[str, Any]:
    return {
        "label": task.label,
        "side": task.goal.side,
        "scores_before": probabilities(task.scores),
        "predicted_before": task.goal.answer(task.scores),
    }


def _flip_fields(task: Task, flip: Flip, limits: Limits) -> dict[str, Any]:
    text = task.example.text
    for edit in flip.edits:
        if text[edit.start : edit.end] != edit.old:
            raise PartFailed(f"{edit} does not match its text. Offsets refer to the original.")
    return {
        "adversarial": render(text, flip.edits),
        "edits": tuple(Edit(*e, e.family, e.kind, limits.size((e,))) for e in flip.edits),
        "scores_after": probabilities(flip.scores),
        "predicted_after": task.goal.answer(flip.scores),
    }
