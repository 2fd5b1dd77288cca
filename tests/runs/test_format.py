"""Folders of every run format must keep opening and resuming. Never regenerate these fixtures."""

import shutil
from pathlib import Path

import pytest
import toys
from runs.harness import attack

from wordflip import Run
from wordflip.runner.monitor import ASKED_AGAIN
from wordflip.victims.base import Victim, VictimInfo

FIXTURES = Path(__file__).parents[1] / "fixtures/run-v1"
ROWS = [
    ("A good film.", 1),
    ("The plot is dull and the cast is weak", 0),
    ("An awful mess", 1),
    ("A clever story with a naïve ending 😍", 1),
    ("Boring!", 0),
    ("It was a silly idea", 0),
    ("The music is pleasant and the script is funny", 1),
    ("A bad scene in a stupid movie", 0),
]


class Pinned(Victim):
    """Its fingerprint does not change when toys.py does."""

    info = VictimInfo(name="toy", fingerprint="toy-1", labels=("negative", "positive"))

    def __init__(self):
        self.texts = []

    def score(self, texts):
        self.texts += texts
        return toys.sentiment(texts)


class Thresholded(Pinned):
    """Answers "positive" only from a probability of 0.8."""

    def score(self, texts):
        rows = super().score(texts).tolist()
        return [{"label": self.info.labels[row[1] >= 0.8], "scores": row} for row in rows]


def resume(run, scratch, victim):
    return attack(
        ROWS, shutil.copytree(run.folder, scratch / "run"), victim, **run.manifest.settings
    )


def test_a_finished_run_opens_and_only_checks_its_model(tmp_path):
    run = Run.load(FIXTURES / "finished")
    assert (run.state, run.manifest.format_version) == ("complete", 1)
    assert [(result.text, result.label) for result in run.results] == ROWS
    assert [run.summary[key] for key in ("skipped", "flipped", "texts_sent")] == [1, 5, 154]
    assert run.results[0].edits[0].old == "good"
    victim = Pinned()
    again = resume(run, tmp_path, victim)
    assert set(victim.texts[:ASKED_AGAIN]) <= {text for text, _ in ROWS}
    assert sorted(victim.texts[ASKED_AGAIN:]) == sorted(
        r.adversarial for r in run.results if r.flipped
    )
    assert again.summary == run.summary | {"texts_sent": 154 + ASKED_AGAIN + 5}


@pytest.mark.parametrize("search", ["hybrid", "learned"])
def test_a_half_finished_run_resumes(search, tmp_path):
    before = Run.load(FIXTURES / f"half-{search}")
    assert (before.state, len(before.results)) == ("incomplete", 4)
    victim = Pinned()
    run = resume(before, tmp_path, victim)
    assert run.state == "complete"
    assert Run.load(tmp_path / "run").manifest.format_version == 3
    assert set(before.results) < set(run.results)
    assert run.summary["texts_sent"] == before.summary["texts_sent"] + len(victim.texts)
    assert {victim.texts.count(r.adversarial) for r in before.results if r.flipped} == {1}
    if search == "hybrid":
        outcomes = [(r.status, r.queries, r.edits) for r in Run.load(FIXTURES / "finished").results]
        assert [(r.status, r.queries, r.edits) for r in run.results] == outcomes


def test_a_paused_run_of_a_thresholded_model_resumes(tmp_path):
    before = Run.load(FIXTURES.with_name("run-v2") / "half-thresholded")
    assert (before.state, before.manifest.format_version) == ("incomplete", 2)
    assert '"decision"' in (before.folder / "originals.jsonl").read_text()
    assert any(result.flipped for result in before.results)
    run = resume(before, tmp_path, Thresholded())
    assert set(before.results) < set(run.results)
    settings = before.manifest.settings
    assert run.results == attack(ROWS, tmp_path / "whole", Thresholded(), **settings).results
    assert run.results != attack(ROWS, tmp_path / "top score", Pinned(), **settings).results
