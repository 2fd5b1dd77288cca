"""Tries remedies on a scikit-learn pipeline in turn, and refits it with those that help."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wordflip.checks.offers import seeded_rng
from wordflip.core.errors import InputError
from wordflip.core.text import ModelInput
from wordflip.hardening import pipelines
from wordflip.hardening.folder import MODEL
from wordflip.hardening.inputs import LabelledRow
from wordflip.hardening.material import Material, Remedy, Training
from wordflip.hardening.remedies import ASKED_FOR, MUST_HELP, TEACHING, Refitter, remedies_for
from wordflip.hardening.set_aside import (
    ALWAYS,
    TOLERANCE,
    SetAside,
    Unseen,
    fold_size,
    folds_of,
    probes_of,
    record_messages,
)
from wordflip.hardening.teaching import Teaching
from wordflip.victims.sklearn import SUFFIXES

FOLDS, ENOUGH_ROWS, ENOUGH_MESSAGES = 4, 600, 300
"""Cross-validation stops once so many rows, or messages, have been set aside."""
MOST_CHARACTERS = 300_000
"""Of the rows on which remedies are tried. The last fit has all."""


class Fold(NamedTuple):
    refitter: Refitter
    aside: list[LabelledRow]
    probes: list[ModelInput]


def refit_pipeline(
    original: Any, suffix: str | None, material: Material, teaching: Teaching, out: Path
) -> Path:
    """`suffix` is that of the pipeline's file, if it came from one."""
    for known in SUFFIXES:
        if (out / (MODEL + known)).exists():
            return out / (MODEL + known)
    # A search for settings would meet a row's copies on both sides of its folds.
    original = getattr(original, "best_estimator_", original)
    if missing := sorted({*range(len(original.classes_))} - {row.label for row in material.rows}):
        raise InputError(
            f"No training row has the class '{original.classes_[missing[0]]}', so a refit would "
            "forget it. Give all the rows that the model was fitted on."
        )
    folds = _folds(original, material, teaching)
    labels = np.array([row.label for fold in folds for row in fold.aside])
    aside = SetAside(labels, _logits(folds, (), material), material.threshold)
    scalable = pipelines.can_scale(original)

    kept, current, best = list[str](), aside.nothing, aside.nothing
    tried = [Remedy(name="nothing", accuracy=aside.change(best, best).after, kept=False)]
    for name in remedies_for(original, material, teaching):
        logits = _logits(folds, [*kept, name], material)
        step, from_best = aside.change(current, logits), aside.change(best, logits)
        helps = step.change.value > 0 if name in MUST_HELP else not from_best.falls(by=TOLERANCE)
        sharpness = aside.sharpness(logits) if scalable else 1
        if name in ASKED_FOR or (helps and not aside.is_overconfident(logits, sharpness)):
            kept, current = [*kept, name], logits
            best = logits if from_best.change.value > 0 or name in ASKED_FOR else best
        tried.append(Remedy(name=name, accuracy=step.after, kept=name in kept))
    tried[0].kept = not kept
    training = Training(remedies=tried, set_aside=aside.change(aside.nothing, current))
    if len(folds) == FOLDS and teaching.suits_short_texts:  # such few rows need all the evidence
        votes = [teaching.votes(fold.refitter.rows, [*map(str, fold.probes)]) for fold in folds]
        training.teacher = aside.change(current, np.concatenate(votes), "The teacher")

    refitter = Refitter(original, material, teaching, material.rows)
    material.observer.following_up("Refitting", 0, 1)
    model = refitter.fit(kept)
    unseen = _unseen(original, refitter, kept, model, material)
    if scalable and kept:
        training.sharpness = replace(aside, unseen=unseen).sharpness(current)
        pipelines.scale_logits(model, training.sharpness)
    if unseen is not None:
        taught = range(len(material.messages) if TEACHING in kept else 0)
        record_messages(training, material, unseen, taught)
    training.save(out)
    return pipelines.save(model, suffix, out)


def _folds(original: Any, material: Material, teaching: Teaching) -> list[Fold]:
    seed, rows = material.copier.seed, material.rows
    placed = [*zip(rows, folds_of(rows, FOLDS, seed), strict=True)]
    seeded_rng(seed, "tried").shuffle(placed)
    sizes = accumulate(len(row.example.text) for row, _ in placed)
    count = max(ENOUGH_ROWS, sum(size <= MOST_CHARACTERS for size in sizes))
    placed = [each for at, each in enumerate(placed) if at < count or each[1] == ALWAYS]
    folds = []
    for number in range(min(FOLDS, math.ceil(FOLDS * ENOUGH_ROWS / len(placed)))):
        if aside := [row for row, fold in placed if fold == number]:
            others = [row for row, fold in placed if fold != number]
            refitter = Refitter(original, material, teaching, others)
            folds.append(Fold(refitter, aside, probes_of(aside, material)))
    return folds


def _logits(folds: Sequence[Fold], remedies: Sequence[str], material: Material) -> np.ndarray:
    found, title = [], f"Trying {remedies[-1]}" if remedies else "Refitting as it is"
    for at, (refitter, _, probes) in enumerate(folds):
        material.observer.following_up(title, at, len(folds))
        model = refitter.fit(remedies) if remedies else refitter.unchanged
        found.append(pipelines.logits_of(model, probes))
    return np.concatenate(found)


def _unseen(
    original: Any, refitter: Refitter, kept: Collection[str], model: Any, material: Material
) -> Unseen | None:
    """Answer the first messages by copies of the new model that were not taught them."""
    if (taught := refitter.taught) is None:
        return None
    texts, found = [message.text for message in material.messages], []
    size, wanted = fold_size(len(texts), FOLDS), min(len(texts), ENOUGH_MESSAGES)
    for start in range(0, wanted, size):
        material.observer.following_up("Trying it on untaught messages", start, wanted)
        copy = refitter.fit(kept, range(start, start + size)) if TEACHING in kept else model
        found.append(pipelines.logits_of(copy, texts[start : start + size]))
    after = np.concatenate(found)
    return Unseen(pipelines.logits_of(original, texts[: len(after)]), after, taught.in_scope)
