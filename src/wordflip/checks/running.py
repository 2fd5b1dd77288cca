"""Runs a suite on a model. There is no search and no judge, so the counts are always the same."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from wordflip.checks.editing import constraints_of
from wordflip.checks.expectations import Expectation
from wordflip.checks.judging import Measured, digest, judge_check
from wordflip.checks.offers import seeded_rng
from wordflip.checks.originals import Originals, step_of
from wordflip.checks.planning import Plan, PlannedCheck
from wordflip.checks.results import CheckResult, SuiteResults
from wordflip.checks.scoring import UNEDITED, engine_for, first_error, gateway_to, opened
from wordflip.core.errors import RunStopped
from wordflip.core.filters import TACTICS
from wordflip.core.options import ModelOptions, Transport, split_options
from wordflip.core.printing import counted
from wordflip.engine.attempt import Task
from wordflip.engine.evaluator import Evaluation
from wordflip.engine.gateway import Gateway
from wordflip.engine.scheduler import Case, Engine
from wordflip.runner.execute import rare_collections
from wordflip.runner.filters import sender_of, with_sender
from wordflip.runner.observer import Observer
from wordflip.victims.rows import BadOutput
from wordflip.victims.scores import Failure

NOT_TAKEN = ("workers", "ray_address", "max_texts", "fresh", "fail_rows")
"""The options of a run that a suite has no use for."""
_EMPTY = "The suite has no checks. Add a [[check]] to it."
_CONSTANT = (
    "The model gave the same output for every text, so it cannot be told from a constant model, "
    "which is not robust. Check that it receives the texts, or add examples of another class."
)
_ONE_ANSWER = (
    "The model gave the same answer for every text, as a model that always does would. Add "
    "examples of another class, so that such a model cannot pass."
)


def run_suite(
    plan: Plan,
    model: Any,
    options: Mapping[str, Any],
    baseline: SuiteResults | None = None,
    observer: Observer | None = None,
) -> SuiteResults:
    settings, transport = split_options(options, ModelOptions, Transport)
    results = SuiteResults(
        suite=str(plan.file.path), baseline=None if baseline is None else baseline.model
    )
    results.filter = plan.file.suite.filter is not None
    if not plan.checks:
        results.problems.append(_EMPTY)
        return results
    sources = {id(each.rows): each.rows for each in plan.checks}.values()
    results.warnings += [note for data in sources for note in data.warnings]
    measured: list[Measured] = []
    with opened(model, settings, transport) as victim, rare_collections():
        results.model, gateway = victim.info.name, gateway_to(victim, settings, transport)
        try:
            if any(row.text.strip() for data in sources for row in data.examples):
                measured = _measure(plan, gateway, settings, observer or Observer(), results)
        except (RunStopped, BadOutput) as error:
            results.problems.append(str(error))
        results.texts_sent = gateway.meter.sent
        results.warnings += victim.warnings()
    for at, planned in enumerate(plan.checks):
        name, limit = planned.check.name, planned.check.limit
        result = CheckResult(name=name, kind=planned.check.made_by, limit=limit)
        if measured:
            result, results.digests[name] = judge_check(result, measured[at], baseline)
        results.checks.append(result.spoilt() if results.problems else result)
    if baseline is not None and (
        gone := baseline.digests.keys() - {each.name for each in results.checks}
    ):
        results.warnings.append(f"The baseline has a check that the suite lacks: {min(gone)}.")
    return results


def _measure(
    plan: Plan, gateway: Gateway, options: ModelOptions, observer: Observer, results: SuiteResults
) -> list[Measured]:
    """Evaluate every check's cases, and note in `results` what is wrong with the model."""
    originals = Originals(plan, gateway, options, observer)
    expectations = []
    for at, planned in enumerate(plan.checks):  # so that a wrong class costs no further query
        with plan.file.blaming("check", at, "expect"):
            expectation = Expectation(planned.check.expect, originals.classes, bool(planned.editor))
        with plan.file.blaming("check", at, "only_class"):
            only = set(map(originals.classes.index, planned.check.only_class))
        expectations.append((expectation, only))
        place = ["data"] if planned.rows is plan.data else ["check", at, planned.check.made_by]
        with plan.file.blaming(*place):
            originals.of(planned.rows)
    results.problems += originals.problems([each.answer for each, _ in expectations])
    if results.problems:
        return []
    engine, measured = engine_for(gateway, originals.classes.reader), []
    offering = engine
    if any(planned.check.tactic for planned in plan.checks):
        offering = _with_tactics(plan, originals, engine)
    for planned, (expectation, only) in zip(plan.checks, expectations, strict=True):
        cases, possible = _cases(planned, originals, expectation, only, offering)
        evaluations: list[Evaluation] = []
        for at in range(0, len(cases), step := step_of(gateway)):
            observer.following_up(planned.check.name, at, len(cases))
            evaluations += engine.evaluate(cases[at : at + step])
        measured.append(Measured(planned.check, expectation, cases, evaluations, possible))
        if reason := first_error(evaluations):
            errors = counted(sum(each.status == "error" for each in evaluations), "case")
            results.warnings.append(
                f"The model failed on {errors} of '{planned.check.name}'. One error: {reason}"
            )
    scores = [each.scores for check in measured for each in check.evaluations]
    if originals.is_constant(scores):
        results.problems.append(_CONSTANT)
    elif originals.has_one_answer(scores):
        results.warnings.append(_ONE_ANSWER)
    return measured


def _with_tactics(plan: Plan, originals: Originals, engine: Engine) -> Engine:
    """Return an engine that offers a sender's edits, learnt from the rows as in an audit."""
    assert plan.data is not None
    reader, aim, label_map = (
        originals.classes.reader,
        originals.classes.aim,
        originals.classes.label_map,
    )
    tasks = []
    for row, label, scores in originals.of(plan.data):
        if not isinstance(scores, Failure):
            label = aim.goal(0).answer(scores) if label is None else label
            tasks.append(Task(row, label, scores, aim.goal(label)))
    rules = replace(engine.rules, constraints=constraints_of(plan.file.suite, plan.data))
    language = rules.constraints.detector.usual
    sender = sender_of(plan.data, tasks, reader, aim, [*TACTICS], label_map, language)
    return replace(engine, rules=with_sender(rules, sender, labels_only=False))


def _cases(
    planned: PlannedCheck,
    originals: Originals,
    expectation: Expectation,
    only: set[int],
    engine: Engine,
) -> tuple[list[Case], int]:
    """Return a check's cases, and the number that they were drawn from."""
    aim, cases = originals.classes.aim, []
    answer_of = aim.goal(0).answer
    for row, label, scores in originals.of(planned.rows):
        if isinstance(scores, Failure):  # what might have been its cases are errors
            lost = planned.editor(engine, row) if planned.editor else [UNEDITED]
            cases += [Case(Task(row, 0, (), aim.goal(0)), edits, scores) for edits in lost]
            continue
        answer = answer_of(scores)
        label = answer if label is None else label
        task = Task(row, label, scores, expectation.goal(label, scores))
        if (only and label not in only) or (
            planned.check.tactic and aim.goal(label).side != "evaded"
        ):
            continue
        if planned.editor is None:
            cases.append(Case(task, UNEDITED, scores))
        elif answer == label != expectation.never:
            cases += [Case(task, edits) for edits in planned.editor(engine, row)]
    most = planned.check.max_cases or len(cases)
    if len(cases) <= most:
        return cases, planned.possible or len(cases)
    # A case's chance depends on itself alone, so that other rows can change around it.
    drawn = sorted(cases, key=lambda case: seeded_rng(planned.seed, digest(case)).random())
    return drawn[:most], len(cases)
