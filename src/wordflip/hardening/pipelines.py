"""Changes, fits, scores and saves scikit-learn pipelines. They load with scikit-learn alone."""

import pickle
import random
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
import skops.io
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import (
    CountVectorizer,
    HashingVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import has_fit_parameter

from wordflip.core.errors import explaining
from wordflip.core.text import ModelInput
from wordflip.hardening.folder import MODEL, drafted
from wordflip.victims.sklearn import as_input

MOST_NGRAMS = 50_000
_VECTORIZERS = (CountVectorizer, HashingVectorizer)
_LOGIT_WEIGHTS = {
    LogisticRegression: ("coef_", "intercept_"),
    SGDClassifier: ("coef_", "intercept_"),
    MultinomialNB: ("feature_log_prob_", "class_log_prior_"),
    ComplementNB: ("feature_log_prob_",),
}
"""The attributes to which a classifier's logits are proportional."""


class WeightedRow(NamedTuple):
    text: ModelInput
    label: int
    weight: float = 1.0


def with_characters(model: Any) -> Any | None:
    """Return an unfitted copy that has character n-grams beside its words, if it has only words."""
    parts = model.get_params().values()
    words = [part for part in parts if isinstance(part, _VECTORIZERS)]
    if not isinstance(model, Pipeline) or {part.analyzer for part in words} != {"word"}:
        return None
    steps = clone(model).steps
    for at, (name, step) in enumerate(steps):
        if isinstance(step, _VECTORIZERS):
            end = at + 1 + isinstance(steps[at + 1][1], TfidfTransformer)
            own = step if end == at + 1 else Pipeline(steps[at:end])
            both = FeatureUnion([("words", own), ("characters", _characters(step, parts))])
            return clone(model).set_params(steps=[*steps[:at], (name, both), *steps[end:]])
        if isinstance(step, FeatureUnion) and _first_vectorizer(step.transformer_list):
            step.transformer_list.append(("characters", _characters(words[0], parts)))
            return clone(model).set_params(steps=steps)
        if isinstance(step, ColumnTransformer) and (own := _first_vectorizer(step.transformers)):
            step.transformers.append(("characters", _characters(own[1], parts), own[2]))
            return clone(model).set_params(steps=steps)
    return None


def _first_vectorizer(entries: Sequence[Any]) -> Any:
    return next((entry for entry in entries if isinstance(entry[1], _VECTORIZERS)), None)


def _characters(words: Any, parts: Any) -> Any:
    """Prepare texts as the words' vectoriser does. Beside raw counts, TF-IDF would have no say."""
    shared = {name: getattr(words, name) for name in ("lowercase", "preprocessor", "strip_accents")}
    shared |= {"analyzer": "char_wb", "ngram_range": (2, 4), "max_features": MOST_NGRAMS}
    if any(isinstance(p, TfidfVectorizer | TfidfTransformer | HashingVectorizer) for p in parts):
        return TfidfVectorizer(sublinear_tf=True, **shared)
    return CountVectorizer(binary=True, **shared)


def fit_clone(template: Any, original: Any, rows: Sequence[WeightedRow], rng: random.Random) -> Any:
    """A classifier that takes no weights gets each row with its weight as the chance."""
    path, last = _classifier(template)
    weighted = has_fit_parameter(last, "sample_weight") and any(row.weight != 1 for row in rows)
    rows = rows if weighted else [row for row in rows if rng.random() < row.weight]
    texts, labels, weights = zip(*rows, strict=True)
    given = {f"{path}sample_weight": np.array(weights)} if weighted else {}
    classes = np.asarray(original.classes_)[list(labels)]
    quiet = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
    with quiet, explaining("The pipeline cannot be refitted", "Fix that, or pass --method guard."):
        return clone(template).fit(as_input(original, texts), classes, **given)


def logits_of(model: Any, texts: Sequence[ModelInput]) -> np.ndarray:
    if not texts:
        return np.zeros((0, len(model.classes_)))
    given = as_input(model, texts)
    if hasattr(model, "predict_proba"):
        return np.asarray(np.log(np.maximum(model.predict_proba(given), 1e-300)))
    if hasattr(model, "decision_function"):
        scores = np.asarray(model.decision_function(given), float)
        return scores if scores.ndim > 1 else np.column_stack([-scores, scores]) / 2
    return np.asarray(np.asarray(model.predict(given))[:, None] == model.classes_, float)


def can_scale(model: Any) -> bool:
    return hasattr(model, "predict_proba") and type(_classifier(model)[1]) in _LOGIT_WEIGHTS


def scale_logits(model: Any, factor: float) -> None:
    """Make a fitted model less sure, and change none of its answers."""
    last = _classifier(model)[1]
    for name in _LOGIT_WEIGHTS.get(type(last), ()):
        setattr(last, name, factor * getattr(last, name))


def _classifier(model: Any) -> tuple[str, Any]:
    """Return the last step, after the prefix of its parameters."""
    path = ""
    while hasattr(model, "steps"):
        name, model = model.steps[-1]
        path += f"{name}__"
    return path, model


def save(model: Any, suffix: str | None, out: Path) -> Path:
    """`suffix` is that of the original's file, if it came from one."""
    advice = "Replace any lambda in it with a named function."
    kinds = (pickle.PicklingError, AttributeError, TypeError)
    with explaining("The refitted pipeline cannot be saved", advice, *kinds):
        if suffix is None:
            unsafe = skops.io.get_untrusted_types(data=skops.io.dumps(model))
            suffix = ".joblib" if unsafe else ".skops"
        with drafted(out / (MODEL + suffix)) as draft:
            if suffix in (".pkl", ".pickle"):  # plain pickle cannot read joblib's files
                draft.write_bytes(pickle.dumps(model))
            else:
                (skops.io.dump if suffix == ".skops" else joblib.dump)(model, draft)
    return out / (MODEL + suffix)
