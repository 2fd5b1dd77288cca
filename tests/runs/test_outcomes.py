"""Counts, budgets and statuses, and runs that must not look like a robust model."""

import csv
import json
import random

import numpy as np
import pytest
import toys
from runs.harness import PAPER_FLAGS, attack, calls, summary_of, tally, write_model

from wordflip.core.text import render

ROWS = toys.reviews(24)


@pytest.mark.parametrize("search", ["greedy", "sentence", "learned"])
def test_texts_sent_is_the_tally_and_batching_changes_no_record(search, tmp_path):
    runs = []
    for size in (1, 64):
        (folder := tmp_path / str(size)).mkdir()
        runs.append(
            attack(ROWS, folder / "out", write_model(folder), search=search, batch_size=size)
        )
        assert runs[-1].summary["texts_sent"] == tally(folder)
        assert max(texts for texts, _ in calls(folder)) <= size
    assert runs[0].results == runs[1].results
    assert runs[0].summary["flipped"] > 0


@pytest.mark.parametrize("search", ["greedy", "hybrid", "learned"])
@pytest.mark.parametrize("budget", [0, 1, 2, 10])
def test_a_budget_is_never_exceeded(search, budget, tmp_path):
    text = " ".join(["a good and clever film"] * 40)
    (tmp_path / "tally").touch()
    run = attack(
        [(text, 1)], tmp_path / "out", write_model(tmp_path), search=search, max_queries=budget
    )
    (result,) = run.results
    assert result.status == "out_of_budget" or (result.flipped and budget > 1)
    assert result.queries <= budget
    assert run.summary["texts_sent"] == tally(tmp_path) <= budget
    if budget < 2:
        assert run.state == "invalid" or run.summary["largely_untested"]


def test_each_way_to_end_has_its_own_status(tmp_path):
    rows = {
        "flipped": ("good", 1),
        "resisted": ("good, great, excellent, wonderful, movie", 1),
        "out_of_budget": (" ".join(["a good film"] * 30), 1),
        "misclassified": ("awful", 1),
        "nothing_to_edit": ("good! great!", 1),
    }
    run = attack(list(rows.values()), tmp_path, search="greedy", max_queries=60)
    assert [result.status for result in run.results] == list(rows)
    assert [run.summary[key] for key in ("skipped", "attacked", "success_rate")] == [1, 4, 0.25]


def test_every_row_already_wrong_has_no_success_rate(tmp_path):
    data = toys.write_jsonl(tmp_path / "rows.jsonl", [(t, 1 - label) for t, label in ROWS[:5]])
    done = toys.cli("attack", data, "--model", toys.MODEL, *PAPER_FLAGS, "--json", cwd=tmp_path)
    summary = summary_of(done, 3)
    assert (summary["success_rate"], summary["skipped"], summary["state"]) == (None, 5, "invalid")


def test_a_sample_of_a_label_sorted_file_is_seeded_and_recorded(tmp_path):
    rows = sorted(toys.reviews(400), key=lambda row: row[1])
    data = toys.write_jsonl(tmp_path / "rows.jsonl", rows)
    first, again, other = (
        attack(data, tmp_path / str(at), sample=100, seed=seed, max_queries=2)
        for at, seed in enumerate((1, 1, 2))
    )
    assert first.manifest.planned_ids == again.manifest.planned_ids != other.manifest.planned_ids
    assert [result.id for result in first.results] == first.manifest.planned_ids
    assert all((result.text, result.label) == rows[result.id] for result in first.results)
    assert 35 < sum(result.label for result in first.results) < 65


def test_awkward_text_is_saved_by_default_and_exactly(tmp_path):
    """From a CSV with a byte-order mark, its own column names and named labels."""
    texts = ['=1+1 a good , "good"\nfilm', "<script>alert(1)</script> a bad \x1b[2J\u2028 film"]
    with (tmp_path / "rows.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([("Body", "Mood"), (texts[0], "glad"), (texts[1], "sad")])
    done = toys.cli(
        *("attack", "rows.csv", "--model", toys.MODEL, "--labels", "sad,glad", *PAPER_FLAGS),
        *("--text-column", "Body", "--label-column", "Mood"),
        cwd=tmp_path,
    )
    assert done.returncode == 0, done.stderr
    assert "\x1b[2J" not in done.stdout + done.stderr
    (saved,) = tmp_path.glob("wordflip-runs/*/results.jsonl")
    records = sorted(map(json.loads, saved.read_text().splitlines()), key=lambda r: r["id"])
    assert [(record["text"], record["label"]) for record in records] == [
        (texts[0], 1),
        (texts[1], 0),
    ]


@pytest.mark.parametrize("search", ["hybrid", "learned"])
def test_every_saved_flip_still_flips(search, tmp_path):
    flips = [result for result in attack(ROWS, tmp_path, search=search).results if result.flipped]
    assert len(flips) > 10
    for flip in flips:
        assert flip.adversarial == render(flip.text, flip.edits)
        (scores,) = toys.sentiment([flip.adversarial])
        assert scores.argmax() == flip.predicted_after != flip.label
        assert flip.scores_after == pytest.approx(scores)
        assert flip.queries_to_flip <= flip.queries


def test_work_on_a_rare_long_word_is_bounded(tmp_path):
    text = "a good pneumonoultramicroscopicsilicovolcanoconiosis" + "q" * 5000
    (result,) = attack([(text, 1)], tmp_path, candidates="typos", max_candidates=5).results
    assert 1 < result.queries <= 30


@pytest.mark.parametrize("rows", [ROWS, [("a good film", 0)]])
def test_a_constant_model_is_invalid(rows, tmp_path):
    run = attack(rows, tmp_path, lambda texts: [[0.7, 0.3]] * len(texts))
    assert run.state == run.manifest.state == "invalid"
    assert "constant model" in run.summary["problems"][0]


def test_a_model_that_raises_on_one_call_in_ten_never_resists_by_it(tmp_path):
    model = write_model(tmp_path, "if calls % 10 == 0: raise OSError('hiccup')")
    run = attack(ROWS, tmp_path / "out", model, batch_size=1)
    assert run.state == "invalid"
    assert run.summary["texts_sent"] == tally(tmp_path)
    for result, sound in zip(run.results, attack(ROWS, tmp_path / "sound").results, strict=True):
        assert result == sound or (result.status, result.note) == ("error", "OSError: hiccup")


def test_scores_that_do_not_repeat_are_warned_of(tmp_path):
    rng = random.Random(0)
    run = attack(
        ROWS[:4], tmp_path, lambda texts: toys.logits(texts) * np.float64(1 + rng.random())
    )
    assert "do not repeat" in run.summary["warnings"][0]


def test_an_empty_text_is_never_sent(tmp_path):
    model = write_model(tmp_path, "assert all(text.strip() for text in texts)")
    run = attack([(" ", 1), ("good", 1)], tmp_path / "out", model)
    assert [result.status for result in run.results] == ["nothing_to_edit", "flipped"]


def test_one_label_throughout_a_few_texts_is_untested_but_not_invalid(tmp_path):
    rows, model = [("a good film", 1)], lambda texts: [1] * len(texts)
    run = attack(rows, tmp_path, model, search="learned", labels_only=True, max_queries=20)
    assert (run.state, run.summary["largely_untested"]) == ("complete", True)


def test_a_budget_spent_on_probes_alone_is_no_sign_of_robustness(tmp_path):
    run = attack([(" ".join(["a good film"] * 30), 1)], tmp_path, search="greedy", max_queries=30)
    assert (run.results[0].queries, run.results[0].edit_tried) == (30, False)
    assert run.summary["largely_untested"]
