"""Finds out whether a model can be retrained here, and how."""

import logging
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from wordflip.core.errors import InputError, needs_extra
from wordflip.core.options import ModelOptions
from wordflip.core.plugins import is_reference, load_reference
from wordflip.hardening.material import Material
from wordflip.hardening.teaching import Teaching
from wordflip.runner.job import Job
from wordflip.victims.guarded import GUARDED
from wordflip.victims.http.address import is_server
from wordflip.victims.prompts import PROMPTED
from wordflip.victims.saved import load_estimator, saved_kind
from wordflip.victims.sklearn import SUFFIXES
from wordflip.victims.spec import is_of_transformers
from wordflip.victims.zero_shot import ZERO_SHOT

_log = logging.getLogger("wordflip")

Retrainer: TypeAlias = Callable[[Material, Teaching, Path], Path]
"""Trains a copy of the model, going on from what the folder holds, and returns where it is."""


def find_retrainer(job: Job, method: str) -> Retrainer | None:
    """Return the way to retrain the model, or None if it is to get a guard."""
    found = None if method == "guard" else _retrainer(job)
    if found is None and method == "retrain":
        raise InputError(
            "Only a transformer classifier, a LoRA adapter or a scikit-learn pipeline with one "
            "label for each text can be retrained. Leave out --method to put a guard before it."
        )
    if found is None and method == "auto":
        _log.warning("This model cannot be retrained here, so it gets a guard.")
    return found


def _retrainer(job: Job) -> Retrainer | None:
    model, suffix = job.model, None
    if isinstance(model, str | os.PathLike):
        spec = os.fspath(model).strip()
        path = Path(os.path.expanduser(spec))  # noqa: PTH111 (never raises)
        if is_server(spec) or GUARDED.match(spec) or spec.startswith((PROMPTED, ZERO_SHOT)):
            return None
        if is_reference(spec):
            model = load_reference(spec)
        elif path.suffix.lower() in SUFFIXES and path.is_file():
            model, suffix = load_estimator(path, job.model_options), path.suffix.lower()
        else:
            return _for_transformer(spec) if saved_kind(path) in (None, "lora") else None
    parts = model if isinstance(model, tuple | list) else [model]
    if any(map(is_of_transformers, parts)):
        asked = job.model_options.prompt or job.model_options.label_words
        plain = getattr(model, "task", None) != "zero-shot-classification" and not asked
        weights = [part.model if hasattr(part, "task") else part for part in parts]
        trainable = plain and any("ForSequenceClass" in type(each).__name__ for each in weights)
        return _for_transformer(model) if trainable else None
    # Under --goal-label the rows give one label, and a refit would forget the others.
    refittable = all(hasattr(model, name) for name in ("get_params", "fit", "classes_"))
    if job.attack.goal_label or not refittable:
        return None
    with needs_extra("sklearn", "Refitting a scikit-learn pipeline"):
        from wordflip.hardening.refitting import refit_pipeline

    return partial(refit_pipeline, model, suffix)


def _for_transformer(model: Any) -> Retrainer:
    with needs_extra("hf", "Retraining a transformer"):
        from wordflip.hardening.transformer import retrain_transformer

    return partial(retrain_transformer, model)


def needs_trust(pipeline: Path) -> bool:
    """Say whether a saved pipeline loads only with --trust-remote-code."""
    try:
        load_estimator(pipeline, ModelOptions())
    except InputError:
        return True
    return False
