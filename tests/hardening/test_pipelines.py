"""The changes to scikit-learn pipelines, and the rows that are set aside to judge them."""

import random

import numpy as np
import pandas as pd
import pytest
from hardening import shop
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import (
    CountVectorizer,
    HashingVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from wordflip.core.text import Example
from wordflip.hardening import pipelines
from wordflip.hardening.inputs import LabelledRow
from wordflip.hardening.set_aside import ALWAYS, SetAside, Unseen, folds_of

TEXTS, LABELS = zip(*shop.TRAIN, strict=True)
LIVE = [text for text, _ in shop.UNSEEN]
STEPS = {
    "tf-idf": (TfidfVectorizer(stop_words="english"), LogisticRegression(C=10)),
    "counts, then tf-idf": (CountVectorizer(), TfidfTransformer(), LinearSVC()),
    "counts": (CountVectorizer(), MultinomialNB()),
    "hashing": (HashingVectorizer(n_features=2**10), CalibratedClassifierCV(LinearSVC())),
    "union": (make_union(TfidfVectorizer(), CountVectorizer()), LogisticRegression(C=10)),
    "no weights": (TfidfVectorizer(), KNeighborsClassifier()),
    "frame": (make_column_transformer((TfidfVectorizer(), "text")), LogisticRegression(C=10)),
}


@pytest.mark.parametrize("kind", STEPS)
def test_character_n_grams_join_the_words_and_scaling_changes_no_answer(kind):
    given = pd.DataFrame({"text": TEXTS}) if kind == "frame" else TEXTS
    original = make_pipeline(*STEPS[kind]).fit(given, LABELS)
    before, classes = repr(original), list(original.classes_)
    rows = [pipelines.WeightedRow(text, classes.index(y), 0.9) for text, y in shop.TRAIN]
    new = pipelines.fit_clone(pipelines.with_characters(original), original, rows, random.Random(0))

    def accuracy(model):
        answers = model.classes_[pipelines.logits_of(model, LIVE).argmax(axis=1)]
        return np.mean(answers == [label for _, label in shop.UNSEEN])

    assert accuracy(new) > accuracy(original) + 0.3 and repr(original) == before
    assert pipelines.with_characters(new) is None
    logits = pipelines.logits_of(new, LIVE)
    pipelines.scale_logits(new, 0.5)
    scaled = pipelines.logits_of(new, LIVE)
    factor = 0.5 if pipelines.can_scale(new) else 1
    assert scaled - scaled[:, :1] == pytest.approx(factor * (logits - logits[:, :1]))


@pytest.mark.parametrize("seed", range(5))
def test_folds_keep_repeats_together_and_every_class_in_training(seed):
    rng = random.Random(seed)
    numbers = [rng.randrange(60) for _ in range(100)]
    rows = [LabelledRow(Example(0, rng.choice(("Row ", "row  ")) + str(n)), n % 9) for n in numbers]
    folds = folds_of(rows, 4, seed)
    assert len(set(zip(numbers, folds, strict=True))) == len(set(numbers))
    assert {row.label for row, f in zip(rows, folds, strict=True) if f == ALWAYS} == {*range(9)}
    assert set(folds) == {ALWAYS, 0, 1, 2, 3}


def test_sharpness_undoes_a_rise_in_confident_mistakes_and_in_answers_without_a_class():
    rng = np.random.default_rng(0)
    labels, logits, messages = rng.integers(3, size=200), *rng.normal(size=(2, 800, 3))
    aside = SetAside(labels, logits, 0.7)
    assert aside.sharpness(logits) == 1 and aside.sharpness(2 * logits) == pytest.approx(0.5)
    assert aside.is_overconfident(2 * logits, 1) and not aside.is_overconfident(2 * logits, 0.5)
    for factor in (0.8, 2):
        assert aside.matching_sharpness(factor * logits) == pytest.approx(1 / factor, abs=0.021)
    for in_scope, sharpness in ((0.0, 0.5), (1.0, 1.0)):
        unseen = Unseen(messages, 2 * messages, np.full(800, in_scope))
        assert SetAside(labels, logits, 0.7, unseen).sharpness(logits) == pytest.approx(sharpness)
