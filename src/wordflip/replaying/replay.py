"""Scores a run's saved flips and an audit's confirmed rules again, on this model or another."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from itertools import starmap
from pathlib import Path
from typing import Any

from wordflip.analysis.intervals import LEVEL, chance_of_as_many
from wordflip.analysis.measures import rate_of
from wordflip.checks.scoring import engine_for, gateway_to, opened, whole_edit
from wordflip.core.errors import InputError
from wordflip.core.goals import Aim
from wordflip.core.names import loosely, real_classes
from wordflip.core.options import ModelOptions, Transport, split_options
from wordflip.core.results import Result
from wordflip.core.text import REWRITES, Edit, Edits, Example, ModelInput, render
from wordflip.engine.attempt import Task
from wordflip.engine.scheduler import Case, Engine
from wordflip.judge.base import Judge
from wordflip.judge.filters import HonestJudge
from wordflip.language.choice import LanguageDetector
from wordflip.replaying.model_checks import control_rows, match_classes, unsound
from wordflip.replaying.sheet import flips_kept, read_flips, run_of
from wordflip.replaying.summary import Replay, Replayed, ReplayedRule
from wordflip.runner.languages import judge_for
from wordflip.store.findings import RuleFinding
from wordflip.store.run import StoredRun
from wordflip.store.validity import MOST_ERRORS
from wordflip.victims.base import VictimInfo
from wordflip.victims.reading import build_reader
from wordflip.victims.rows import Row
from wordflip.victims.scores import Failure, ScoreReader
from wordflip.victims.spec import public_name

Edited = list[tuple[Result, Edits]]
LEAST_KEPT = 0.5
"""The share of a rule's rows that the model must still get right for the rule to be judged."""


def flips_to_replay(
    source: StoredRun | Path, sheet: Path | None = None, encoding: str = "utf-8"
) -> tuple[StoredRun, list[Result] | None]:
    """Load the flips from a run, from a run and a sheet that picks among them, or a sheet."""
    if isinstance(source, Path) and not source.is_dir() and source.suffix:
        if sheet is not None:
            raise InputError(f"With --sheet, give the run's folder and not {source}.")
        return run_of(source, read_flips(source, encoding)), None
    run = StoredRun.load(source) if isinstance(source, Path) else source
    return run, None if sheet is None else flips_kept(run, read_flips(sheet, encoding))


def replay(
    run: StoredRun,
    model: Any,
    options: Mapping[str, Any],
    label_map: str | None = None,
    originals: bool = False,
    flips: Sequence[Result] | None = None,
) -> Replay:
    """Score each flip again with one query, and with `originals` its original text too.

    A few originals are scored in any case, to see that the model is sound. An audit's confirmed
    rules cost one query for each of their rows, and one for each edit.
    """
    flips = flips or [result for result in run.results if result.flipped]
    rules = _rule_cases(run)
    trials = [case for _, cases in rules for case in cases]
    # A rule's originals are scored too: a model that gets one wrong has fixed nothing.
    rule_rows = [row for row, _ in trials]
    unedited = {r.id: r for r in (*control_rows(run), *rule_rows, *(flips if originals else ()))}
    same_name = isinstance(model, str) and public_name(model) == run.manifest.model.name
    settings, transport = _options(run, options, inherit=same_name)
    with opened(model, settings, transport) as victim:
        info = victim.info
        if not flips and not trials:
            return Replay(run, info.name, [], 0, [], ["The run has no flips to replay."])
        same = info.fingerprint == run.manifest.model.fingerprint
        if same:
            settings, _ = _options(run, options, inherit=True)
        gateway = gateway_to(victim, settings, transport)
        # A sheet holds no spans, so each flip is one edit of the whole text.
        of_flips = [(flip, whole_edit(flip.text, flip.adversarial or "")) for flip in flips]
        flipped = [*dict.fromkeys(starmap(model_input, of_flips))]
        # A flip was confirmed alone, and a batch can move a near tie back across the line.
        rows = {text: gateway.rescore(text) for text in flipped if info.noise}
        texts = (*map(model_input, unedited.values()), *flipped, *starmap(model_input, trials))
        batched = [text for text in texts if text not in rows]
        rows.update(zip(batched, gateway.rows(batched), strict=True))

        reader = _reader(run, info, settings, list(rows.values()), same)
        scores = dict(zip(rows, reader.read(list(rows.values())), strict=True))
        index = match_classes(run, reader.classes, label_map, [*unedited.values(), *flips])
        aim = Aim.of(run.manifest.settings, lambda name, _: index[run.class_index(name)])

        def task_of(result: Result) -> Task:
            """Build the task. It has no scores if the original was not scored, or failed."""
            label = index[result.label or 0] if aim.column is None else result.label or 0
            before = scores.get(model_input(result), ())
            known = () if isinstance(before, Failure) else before
            return Task(example_of(result), label, known, aim.goal(label))

        def cases_of(edited: Edited) -> list[Case]:
            return [
                Case(task_of(row), edits, scores[model_input(row, edits)]) for row, edits in edited
            ]

        names = real_classes(reader.classes) if aim.column is None else list(run.labels.values())
        problems = unsound(run, [(r, task_of(r)) for r in unedited.values()], names)
        # The flips have met the run's limits and its judge. A rule's edits that held have not.
        found = engine_for(gateway, reader).evaluate(cases := cases_of(of_flips))
        replayed = [
            Replayed(flip, each, _is_wrong(case.task) if originals else None)
            for flip, case, each in zip(flips, cases, found, strict=True)
        ]
        judging = engine_for(gateway, reader, _judge(run, settings) if trials else None)
        by_family = {REWRITES: engine_for(gateway, reader)}  # judged before they were offered
        of_rules = [
            _replayed(rule, cases_of(own), by_family.get(rule.family, judging), not problems)
            for rule, own in rules
        ]
        warnings = list(victim.warnings())
    return Replay(run, info.name, replayed, gateway.meter.sent, problems, warnings, of_rules)


def _is_wrong(task: Task) -> bool | None:
    return task.goal.seeks(task.goal.answer(task.scores)) if task.scores else None


def _judge(run: StoredRun, options: ModelOptions) -> Judge | None:
    """Load the judge that the run used."""
    manifest = run.manifest
    if manifest.judge is None:
        return None
    usual = next(iter(manifest.languages), "en")
    detector = LanguageDetector(usual, detected=len(manifest.languages) > 1)
    judge = judge_for("rules" if manifest.judge == "rules" else "auto", detector, options.device)
    return HonestJudge(judge) if run.is_filter else judge


def _options(run: StoredRun, given: Mapping[str, Any], inherit: bool) -> list[Any]:
    """Merge the options. With `inherit`, the run's own apply where no flag says otherwise."""
    values = dict(given)
    for spec in fields(ModelOptions) if inherit else ():
        stored = run.manifest.settings.get(spec.name, spec.default)
        if spec.metadata["identity"] and values.get(spec.name, spec.default) == spec.default:
            values[spec.name] = stored
    return split_options(values, ModelOptions, Transport)


def _reader(
    run: StoredRun,
    info: VictimInfo,
    options: ModelOptions,
    rows: Sequence[Row | Failure],
    same: bool,
) -> ScoreReader:
    then = run.manifest.model
    if same:
        info = replace(info, labels=then.classes)
    if (
        info.scores == "auto"
        and (same or info.name == then.name)
        and "logits" in (then.output or "")
    ):
        info = replace(info, scores="logits")  # near the boundary, logits look like probabilities
    known = real_classes(then.classes)
    # The flips may not draw out every class, but a foreign name must not pass for one.
    familiar = {loosely(str(row)) for row in rows} & set(map(loosely, known))
    seen = {str(len(known) - 1), *(known if familiar else ())}
    return build_reader(
        rows, info, options, run.manifest.settings.get("goal_label") is not None, seen
    )


def example_of(result: Result) -> Example:
    return Example(result.id, result.text, None, result.pair, result.pair_first)


def model_input(result: Result, edits: Edits = ()) -> ModelInput:
    return example_of(result).model_input(render(result.text, edits))


def _rule_cases(run: StoredRun) -> list[tuple[RuleFinding, Edited]]:
    """Return each confirmed rule with the rows and the edits that it was measured on."""
    rows = {result.id: result for result in run.results}

    def cases(rule: RuleFinding) -> Edited:
        known = ((rows[case.id], case) for case in rule.applications if case.id in rows)
        return [(row, (Edit(*case.edit(row.text), rule.family),)) for row, case in known]

    return [(rule, cases(rule)) for rule in (run.findings.rules if run.findings else ())]


def _replayed(rule: RuleFinding, cases: list[Case], engine: Engine, sound: bool) -> ReplayedRule:
    """Call a rule fixed if its rate has halved and is not significantly above ordinary edits'."""
    cases = [case for case in cases if _is_wrong(case.task) is False]
    flips = {
        case.task.example.id: each.status == "flipped"
        for case, each in zip(cases, engine.evaluate(cases), strict=True)
        if each.scores is not None
    }
    flipped, rows = sum(flips.values()), len(flips)
    once_flipped = {case.id for case in rule.applications if case.flipped}
    judged = (
        sound
        and rows >= max(LEAST_KEPT * rule.applies_to, (1 - MOST_ERRORS) * len(cases))
        and len(once_flipped & flips.keys()) >= LEAST_KEPT * len(once_flipped)
    )
    ordinary = chance_of_as_many(flipped, rows, rule.background) > 1 - LEVEL
    fixed = ordinary and 2 * flipped * rule.applies_to <= rule.flipped * rows
    return ReplayedRule(
        **rule.model_dump(include={"key", "phrase", "family"}),
        **rate_of(flips.values()),
        status="remains" if rows and not fixed else "fixed" if judged else "unknown",
        rate_before=rule.rate,
        judged=judged,
    )
