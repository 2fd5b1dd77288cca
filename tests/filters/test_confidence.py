"""--min-confidence, against direct counts of the model's own probabilities."""

import re

import numpy as np
import pytest
import toys

import wordflip
from wordflip.language.en.grammar import ENGLISH

SYNONYMS = dict.fromkeys(toys.GOOD + toys.BAD, toys.GOOD[:3] + toys.BAD[:3])
ROWS = toys.reviews(40)


def three_classes(texts):
    """The toy model, with a third class that takes the texts near its boundary."""
    odds = np.exp(np.column_stack([2 * toys.logits(texts), np.full(len(texts), -0.5)]))
    return odds / odds.sum(axis=1, keepdims=True)


def swap_adjectives(word):
    return SYNONYMS.get(word, [])


def attack(model, **options):
    return wordflip.run(ROWS, model, candidates=swap_adjectives, **options)


@pytest.mark.parametrize("model", [toys.sentiment, three_classes])
def test_statuses_agree_with_a_direct_count(model):
    run = attack(model, search="exhaustive", max_edits=1, min_confidence=0.7)
    for result in filter(lambda result: result.attacked, run.results):
        text = result.text
        edited = [
            text[: word.start()] + new + text[word.end() :]
            for word in re.finditer(r"\w+", text)
            for new in swap_adjectives(word[0])
            if not ENGLISH.is_opposite(word[0], new)
        ]
        scores = model(edited)
        wrong, sure = scores.argmax(axis=1) != result.label, scores.max(axis=1) >= 0.7
        pushed = ~sure & (wrong | (model([text]).max() >= 0.7))
        expected = "flipped" if (wrong & sure).any() else "unsure" if pushed.any() else "resisted"
        assert result.status == expected
    assert run.summary["flipped"] and run.summary["unsure"] and run.summary["resisted"]
    assert run.summary["untested"] == 0


@pytest.mark.slow
@pytest.mark.parametrize("model", [toys.sentiment, three_classes])
def test_the_learned_search_goes_on_to_a_confident_flip(model, tmp_path):
    run = attack(model, min_confidence=0.8, max_edits=2, out=tmp_path)
    possible = attack(model, min_confidence=0.8, max_edits=2, search="exhaustive")
    assert run.summary["flipped"] >= 0.9 * possible.summary["flipped"] > 0
    assert all(model([r.adversarial]).max() >= 0.8 for r in run.results if r.flipped)
    unsure = [each for result in wordflip.Run.load(tmp_path).results for each in result.unsure]
    assert len(unsure) == run.summary["unsure"] > 0
    for each in unsure:
        assert each.edits
        assert model([each.adversarial]).max() == pytest.approx(each.probability)
        assert each.probability < 0.8


def test_a_goal_label_must_be_passed_by_as_much():
    run = attack(toys.sentiment, goal_label=1, min_confidence=0.9)
    scores = toys.sentiment([result.adversarial for result in run.results if result.flipped])
    assert len(scores) and (scores.max(axis=1) >= 0.9).all()


def test_a_model_without_scores_is_refused_before_any_query():
    def never_called(texts):
        raise AssertionError

    with pytest.raises(wordflip.InputError, match="--labels-only"):
        attack(never_called, labels_only=True, min_confidence=0.7)


def test_a_suite_counts_only_confident_failures_of_edited_cases(tmp_path):
    toys.write_jsonl(tmp_path / "rows.jsonl", rows := [*ROWS, ("A dull idea, but good.", 1)])
    (suite := tmp_path / "suite.toml").write_text(
        'data = "rows.jsonl"\nmin_confidence = 0.9\n'
        '[[check]]\nname = "blame"\nappend = " Bad, bad, bad, bad."\n'
        '[[check]]\nname = "accuracy"\nmin_accuracy = 1\n'
    )
    blame, accuracy = wordflip.test(suite, toys.sentiment).checks
    right = [(t, label) for t, label in rows if toys.sentiment([t]).argmax() == label]
    after = [toys.sentiment([f"{t} Bad, bad, bad, bad."])[0, 1 - label] for t, label in right]
    assert (blame.cases, blame.failed) == (len(right), sum(p >= 0.9 for p in after))
    assert 0 < blame.failed < sum(p > 0.5 for p in after)
    assert accuracy.failed == len(rows) - len(right) > 0
