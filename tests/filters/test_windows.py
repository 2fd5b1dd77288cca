"""The guard's windows, in a service and under attack."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from filters import sweets
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import wordflip
from wordflip import Guard
from wordflip.core.goals import Aim
from wordflip.core.options import ModelOptions, Transport
from wordflip.engine.gateway import Gateway
from wordflip.engine.meter import Meter
from wordflip.runner.windows import with_windows
from wordflip.victims.scores import ScoreReader
from wordflip.victims.spec import load_victim

pytestmark = pytest.mark.filterwarnings("ignore:The guard scores windows")

HARMLESS = [text for text, label in sweets.rows(420, seed=5) if label == "fine"]
PADDED = f"{HARMLESS[0]} Get toffee and fudge now. {HARMLESS[1]}"
PADDING = {"filter": "sweets", "labels": sweets.LABELS, "tactics": "padding"}


@pytest.fixture(scope="module")
def guard():
    return Guard().with_windows(sweets.fair, HARMLESS, 1)


def by_name(texts):
    return [dict(zip(("fine", "sweets"), row, strict=True)) for row in sweets.fair(texts)]


@pytest.mark.parametrize(
    ("model", "blocked", "is_blocked"),
    [
        (sweets.fair, 1, lambda row: row[1] > 0.5),
        (lambda texts: np.log(sweets.fair(texts)) + 3, 1, lambda row: row[1] > row[0]),
        (lambda texts: sweets.fair(texts)[:, 1], 1, lambda score: score > 0.5),
        (by_name, "sweets", lambda row: row["sweets"] > 0.5),
        (lambda texts: [max(r, key=r.get) for r in by_name(texts)], "sweets", "sweets".__eq__),
    ],
)
def test_a_padded_text_gets_its_worst_windows_answer(model, blocked, is_blocked):
    guarded = Guard().with_windows(model, HARMLESS, blocked).before(model)
    assert not is_blocked(model([PADDED])[0])
    assert [*map(is_blocked, guarded([HARMLESS[2], PADDED, "fudge"]))] == [False, True, True]


@pytest.mark.parametrize("classifier", [LogisticRegression(C=100), LinearSVC()])
def test_a_pipeline_is_asked_by_the_name_of_its_class(classifier):
    texts, labels = zip(*sweets.rows(60), strict=True)
    numbers = [1 if label == "sweets" else 2 for label in labels]
    model = make_pipeline(TfidfVectorizer(), classifier).fit(texts, numbers)
    guarded, padded = Guard().with_windows(model, HARMLESS, 1).before(model), PADDED + HARMLESS[2]
    padded = padded.replace("Get toffee and fudge now.", texts[0])
    assert (guarded.guard.windows.blocked, model.predict([padded])[0]) == ((0,), 2)
    second = np.ravel(guarded(padded))[-1]
    assert second < (0.5 if hasattr(model, "predict_proba") else 0)


def test_the_threshold_keeps_extra_blocks_within_the_allowance():
    texts = [f"{text} {'Try the fudge.' * (at % 9 == 0)}" for at, text in enumerate(HARMLESS)]
    guard = Guard().with_windows(sweets.fair, texts, 1)
    assert guard.windows.threshold > 0.6 and guard.windows.extra_blocked <= 0.005
    model = sweets.Recording(sweets.fair)
    assert (guard.before(model)(distinct := [*dict.fromkeys(texts)])[:, 1] > 0.5).sum() == 0
    assert guard.windows.calls == pytest.approx(len(model.texts) / len(distinct))
    with pytest.raises(wordflip.InputError, match="Give 200"):
        Guard().with_windows(sweets.fair, texts[:50], 1)
    with pytest.raises(wordflip.InputError, match="the model scores fine, sweets"):
        Guard().with_windows(by_name, texts, "cakes")


def test_padding_fails_under_attack_and_every_window_is_counted(guard, tmp_path):
    rows, model = sweets.rows(18), sweets.Recording(sweets.fair)
    options = PADDING | {"only_class": "sweets", "max_queries": 12}
    assert wordflip.run(rows, sweets.fair, **options).summary["filter"]["evaded"]["rate"] == 1
    run = wordflip.run(rows, guard.before(model), **options)
    assert run.summary["filter"]["evaded"]["rate"] == 0
    assert run.summary["texts_sent"] == len(model.texts) > 3 * 6 * 12

    guard.save(tmp_path / "guard.json")
    spec = f"guard:{tmp_path}/guard.json:{sweets.__file__}:fair"
    run = wordflip.audit(rows, spec, budget=1500, families="framing", **PADDING)
    assert run.state == "complete" and run.summary["texts_sent"] <= 1500


def test_a_gateway_fits_the_same_windows(guard):
    victim = load_victim(sweets.fair, ModelOptions(), Transport())
    gateway = Gateway(victim, Transport(), Meter())
    reader, aim = ScoreReader("probabilities", ("fine", "sweets"), 2), Aim(blocked=frozenset([1]))
    fitted = with_windows(Guard(), gateway, reader, aim, HARMLESS).windows
    assert (fitted.threshold, fitted.calls) == (guard.windows.threshold, guard.windows.calls)
    assert fitted.blocked == (1, "sweets") and gateway.meter.sent > len(set(HARMLESS))


def test_windows_are_saved_and_pickled_and_a_stored_guard_opens(guard, tmp_path):
    guard.undoing(["capitals"]).save(tmp_path / "guard.json")
    stored = Guard.load(Path(__file__).parents[1] / "fixtures/guard-v3.json")
    for copy in (Guard.load(tmp_path / "guard.json"), pickle.loads(pickle.dumps(guard))):
        assert copy.windows == guard.windows
    assert stored.before(sweets.fair)([PADDED])[0, 1] > 0.5
    assert stored.fingerprint != Guard().fingerprint


def test_saving_replaces_only_a_guard(guard, tmp_path):
    for name in ("rows.json", "guard.json.tmp"):
        (tmp_path / name).write_text('{"mine": 1}')
    for path in (tmp_path / "rows.json", tmp_path):
        with pytest.raises(wordflip.InputError, match="Nothing was changed"):
            guard.save(path)
    Guard().save(tmp_path / "guard.json")
    guard.save(tmp_path / "guard.json")
    assert Guard.load(tmp_path / "guard.json").windows == guard.windows
    assert {(tmp_path / n).read_text() for n in ("rows.json", "guard.json.tmp")} == {'{"mine": 1}'}
