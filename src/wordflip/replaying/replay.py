"""Scores a run's saved flips again, on the same model or on another."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from wordflip.core.errors import InputError
from wordflip.core.goals import Aim, Goal, Scores
from wordflip.core.names import loosely
from wordflip.core.options import ModelOptions, Transport, split_options
from wordflip.core.results import Result
from wordflip.engine.gateway import Gateway
from wordflip.engine.meter import Meter
from wordflip.replaying.classes import match_classes, real_classes
from wordflip.replaying.rules import RuleReplay, model_input
from wordflip.replaying.sheet import flips_kept, read_flips, run_of
from wordflip.report.replayed import Replay, Replayed
from wordflip.store.run import StoredRun
from wordflip.store.verdict import Answered, clean_problems
from wordflip.victims.base import VictimInfo
from wordflip.victims.reading import settle_reader
from wordflip.victims.scores import Failure, Row, ScoreReader
from wordflip.victims.spec import load_victim, public_name


def flips_to_replay(
    source: StoredRun | Path, sheet: Path | None = None, encoding: str = "utf-8"
) -> tuple[StoredRun, list[Result] | None]:
    """From a run, a run and the sheet that picks among its flips, or a sheet alone."""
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
    """One query for each flip, and with `originals` one more for the text that it came from.

    An audit's confirmed rules cost one for each of their rows, and one for each edit.
    """
    flips = flips or [result for result in run.results if result.flipped]
    texts = [model_input(flip, flip.adversarial or "") for flip in flips]
    texts += [model_input(flip, flip.text) for flip in flips if originals]
    rules = RuleReplay(run)
    of_flips, texts = len(texts), [*texts, *rules.texts()]
    namesake = isinstance(model, str) and public_name(model) == run.manifest.model.name
    settings, transport = _options(run, options, inherit=namesake)
    with ExitStack() as stack:
        victim = load_victim(model, settings, transport)
        if victim is not model:
            stack.callback(victim.close)
        info = victim.info
        same = info.fingerprint == run.manifest.model.fingerprint
        if same:
            settings, _ = _options(run, options, inherit=True)
        gateway = Gateway(victim, transport, Meter(), labels_only=settings.labels_only)
        # A flip was confirmed alone, and a batch can move a near tie back across the line.
        alone = of_flips if info.noise else 0
        rows = [*map(gateway.rescore, texts[:alone]), *gateway.rows(texts[alone:])]
        warnings = list(victim.warnings())
    if not texts:
        return Replay(run, info.name, [], 0, [], ["The run has no flips to replay."])

    reader = _reader(run, info, settings, rows, same)
    index, guessed = match_classes(run, reader.classes, label_map)
    scores = reader.read(rows)
    befores = scores[len(flips) : of_flips] if originals else [None] * len(flips)
    aim = Aim.of(run.manifest.settings, lambda name, _: index[run.class_index(name)])
    by_threshold = aim.column is not None

    def label_of(result: Result) -> int:
        return (result.label or 0) if by_threshold else index[result.label or 0]

    replayed, answered = [], []
    for flip, after, before in zip(flips, scores[: len(flips)], befores, strict=True):
        label = label_of(flip)
        goal = aim.goal(label)
        replayed.append(_replayed(flip, goal, after, before))
        if before is not None and not isinstance(before, Failure):
            answered.append(Answered(run.class_name(flip.label), label, goal.answer(before)))
    names = [run.class_name(0), run.class_name(1)] if by_threshold else real_classes(reader.classes)
    if guessed and not same and not originals:
        warnings.append(
            "The classes were matched by position, as they are not named on both sides. If this "
            "model orders them differently, pass --label-map; --originals would check."
        )
    of_rules = rules.read(dict(zip(texts, scores, strict=True)), lambda r: aim.goal(label_of(r)))
    problems = clean_problems(answered, names)
    return Replay(run, info.name, replayed, gateway.meter.sent, problems, warnings, of_rules)


def _options(run: StoredRun, given: Mapping[str, Any], inherit: bool) -> list[Any]:
    """The attacked model is read as the run read it, except where a flag says otherwise."""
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
    return settle_reader(
        rows, info, options, run.manifest.settings.get("goal_label") is not None, seen
    )


def _replayed(
    flip: Result, goal: Goal, after: Scores | Failure, before: Scores | Failure | None
) -> Replayed:
    if isinstance(after, Failure):
        return Replayed(flip, "error", note=after.reason)
    already = None if before is None or isinstance(before, Failure) else goal.met(before)
    return Replayed(flip, "still_flips" if goal.met(after) else "fixed", after, already)
