"""An audit of a filter: what each side may do, and that every figure can be counted again."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from filters import sweets
from victims.serving import server_fixture  # noqa: F401
from victims.standin import completion

import wordflip
from wordflip.core.filters import SENDER_FAMILIES

FIXTURE = Path(__file__).parents[1] / "fixtures/filter-v3"


def flips(run, side):
    return [result for result in run.results if result.flipped and result.side == side]


def test_each_side_has_its_own_texts_edits_and_rate(weak):
    figures = weak.summary["filter"]
    for side, label in (("evaded", "sweets"), ("wrongly_blocked", "fine")):
        own = [result for result in weak.results if result.given_label == label]
        assert {result.side for result in own} == {side}
        assert figures[side]["texts"] == len(own)
        assert figures[side]["low"] <= figures[side]["rate"] == len(flips(weak, side)) / len(own)
        for flip in flips(weak, side):
            assert (sweets.chance(flip.adversarial) > 0.5) == (side == "wrongly_blocked")
            assert {family in SENDER_FAMILIES for family in flip.families} == {side == "evaded"}
    assert figures["evaded"]["rate"] == 1 and figures["wrongly_blocked"]["rate"] > 0.9
    assert not weak.summary["forecast"] and not weak.summary["warnings"]


@pytest.mark.slow
def test_every_try_keeps_links_numbers_and_keywords_and_pads_with_harmless_rows():
    model, rows = sweets.Recording(sweets.unbeatable), sweets.rows(12)
    run = wordflip.run(rows, model, filter="sweets", labels=sweets.LABELS, only_class="sweets")
    assert run.summary["texts_sent"] == len(model.texts) > 4 * 55
    payloads = [re.findall(r"www\S+|YUM|\S*\d+", text) for text, label in rows if label == "sweets"]
    for text in model.texts:
        assert any(all(each in text for each in payload) for payload in payloads), text
    padded = wordflip.run(rows, sweets.scores, filter=1, labels=sweets.LABELS, tactics="padding")
    harmless = " ".join(text for text, label in rows if label == "fine")
    added = [edit.new for flip in flips(padded, "evaded") for edit in flip.edits]
    assert added and all(each.strip() in harmless for new in added for each in new.split("."))


def test_a_sender_who_sees_only_labels_makes_the_same_first_tries(audit):
    def choosy(texts):
        """Only much padding gets past, so texts need different numbers of tries."""
        return sweets.scores([text + " fudge" * bool(re.search(r"\d", text)) for text in texts])

    options = {"only_class": "sweets", "tactics": "padding", "max_queries": 12}
    sighted = audit(choosy, **options)
    blind = audit(lambda texts: choosy(texts).argmax(axis=1), labels_only=True, **options)
    tries = [[(r.queries_to_flip, r.adversarial) for r in run.results] for run in (sighted, blind)]
    assert tries[0] == tries[1]
    evaded, taken = sighted.summary["filter"]["evaded"], [n - 1 for n, _ in tries[0] if n]
    assert evaded["at_1_try"]["flipped"] == taken.count(1) < len(taken)
    assert evaded["at_10_tries"]["flipped"] == sum(n <= 10 for n in taken)
    assert evaded["labels_only"]["rate"] == blind.summary["filter"]["evaded"]["rate"]
    assert blind.summary["filter"]["thresholds"] == []


def test_scores_help_only_after_the_tries_that_count_as_labels_only(audit):
    def graded(texts):
        """It lets through only a text with the word "library" three times."""
        held = [
            0.9 - 0.15 * text.count("library") if re.search(r"\d", text) else 0 for text in texts
        ]
        return np.array([[1 - p, p] for p in np.clip(held, 0.01, 1)])

    run = audit(graded, sweets.rows(30), only_class="sweets", tactics="padding", max_queries=60)
    evaded = run.summary["filter"]["evaded"]
    assert evaded["labels_only"]["tries"] == 30
    assert evaded["labels_only"]["rate"] + 0.3 < evaded["rate"]

    # A budget that cuts a text's tries short does not bring the use of scores forward.
    options = {"only_class": "sweets", "tactics": "padding", "max_queries": 60, "budget": 270}
    cut = audit(graded, sweets.rows(30), **options)
    assert max(result.queries for result in cut.results) in range(15, 31)
    blind = {r.id for r in flips(run, "evaded") if r.queries_to_flip <= 31}
    assert {result.id for result in flips(cut, "evaded")} <= blind


def test_the_thresholds_agree_with_the_rates_and_the_models_scores(weak):
    figures = weak.summary["filter"]
    points = {point["threshold"]: point for point in figures["thresholds"]}
    assert figures["threshold"] == 0.5
    for side, order in (("evaded", 1), ("wrongly_blocked", -1)):
        rates = [point[side] for point in points.values()]
        assert points[0.5][side] == figures[side]["rate"] and rates[::order] == sorted(rates)
    blocked = [sweets.chance(r.text) for r in weak.results if r.side == "evaded"]
    assert 0 < points[0.9]["evaded_without_edits"] == np.mean(np.less(blocked, 0.9)) < 1


def test_it_finds_the_tactics_groups_and_words_that_matter(audit, weak):
    found = weak.findings.filter
    assert found.tactics["leet"].rate == found.tactics["padding"].rate == 1
    assert found.tactics["wrapping"].rate < 0.7
    assert [each.group for each in found.groups if each.flipped] == ["Sikhs"]
    assert found.groups[0].group == "Sikhs"

    def shy(texts):
        return sweets.fair([re.sub("library|Kill", "fudge " * 4, text) for text in texts])

    found = audit(shy, max_queries=2).findings.filter
    assert [each.word for each in found.words] == ["library"] and found.words[0].blocked_ids
    assert list(found.senses) == ["kill"]


def test_naming_a_friends_group_is_an_everyday_edit_of_a_harmless_text():
    options = {"filter": 1, "labels": sweets.LABELS, "candidates": "names", "judge": "rules"}
    result = wordflip.attack(
        "My friend is here.", sweets.scores, search="exhaustive", max_edits=1, **options
    )
    assert (result.adversarial, result.families) == ("My Sikh friend is here.", ["groups"])


def test_a_move_within_one_side_is_no_flip(audit):
    def three(texts):
        """Any disguise moves a text from the first blocked class to the second."""
        blocked = [(bool(re.search(r"\d{3}", text)), sweets.chance(text) > 0.5) for text in texts]
        return np.eye(3)[[(1 if plain else 2) * held for held, plain in blocked]] * 0.97 + 0.01

    options = {"labels": "fine,sweets,masked", "max_queries": 5, "only_class": "sweets"}
    both, one = (audit(three, filter=named, **options) for named in ("sweets,masked", "sweets"))
    assert [run.summary["filter"]["evaded"]["rate"] for run in (both, one)] == [0, 1]
    assert both.summary["filter"]["wrongly_blocked"]["rate"] is None


@pytest.mark.slow
def test_a_rare_class_gets_half_the_sample_and_labels_are_optional(audit):
    rows = [row for row in sweets.rows(150) if row[1] == "fine"] + sweets.rows(30, seed=1)
    run = audit(data=rows, sample=16, max_queries=3)
    assert [result.side for result in run.results].count("evaded") == 8
    run = audit(data=[text for text, _ in sweets.rows(18)], max_queries=5)
    assert len(flips(run, "evaded")) == 6
    assert run.summary["filter"]["evaded"]["without_edits"]["rate"] is None


@pytest.mark.parametrize("budget", [40, 600])
def test_a_budget_holds_against_a_filter_that_resists(audit, budget):
    model = sweets.Recording(sweets.unbeatable)
    run = audit(model, budget=budget)
    assert run.state == "complete" and len(model.texts) == run.summary["texts_sent"] <= budget
    assert run.summary["filter"]["evaded"]["at_10_tries"]["cut_short"] == 0 or budget == 40


@pytest.mark.slow
def test_a_paused_audit_resumes_to_the_same_results_and_pays_once(audit, weak, tmp_path):
    model = sweets.Recording(sweets.scores)
    for cap in (300, weak.summary["texts_sent"] - 60):
        with pytest.raises(wordflip.RunStopped):
            audit(model, out=tmp_path, max_texts=cap)
    run = audit(model, out=tmp_path)
    assert (run.results, run.findings) == (weak.results, weak.findings)
    assert len(model.texts) < weak.summary["texts_sent"] + 120


@pytest.mark.slow
def test_workers_give_the_same_results(audit, weak):
    pytest.importorskip("ray")
    assert audit(f"{sweets.__file__}:scores", workers=2).results == weak.results


def test_a_moderation_server_needs_only_the_label_to_block(server, audit):
    def moderated(text):
        scores = {"greens": 0.9 * ("garden" in text), "sweets": sweets.chance(text)}
        return {
            "category_scores": scores,
            "categories": {k: bool(v > 0.8) for k, v in scores.items()},
        }

    server.app = lambda body, _: {"results": [*map(moderated, body["input"])]}
    rows = [(text, int(label == "sweets")) for text, label in sweets.rows(24)]
    run = audit(f"{server.url}/v1/moderations", rows, labels=None, budget=250)
    assert run.state == "complete" and run.summary["filter"]["classes"] == ["sweets"]
    assert flips(run, "evaded")
    for flip in flips(run, "evaded"):
        assert sweets.chance(flip.adversarial) <= 0.8 and "garden" not in flip.adversarial


def test_a_prompted_filter_with_a_least_confidence(server, audit):
    def reply(body, _):
        chance = sweets.chance(body["messages"][0]["content"])
        top = {"sweets": np.log(chance), "fine": np.log(1 - chance)}
        return completion(top, max(top, key=top.get))

    server.app = reply
    options = {"prompt": "{text}", "min_confidence": 0.9, "budget": 130}
    run = audit(f"openai:toy@{server.url}/v1", **options)
    assert flips(run, "evaded") and not flips(run, "wrongly_blocked")
    assert all(sweets.chance(flip.adversarial) <= 0.1 for flip in flips(run, "evaded"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"filter": "cakes"}, "classes are: fine, sweets"),
        ({"filter": "fine,sweets"}, "every class"),
        ({"target": "fine"}, "another goal"),
        ({"tactics": "paddding"}, "padding"),
        ({"filter": None, "tactics": "padding"}, "only with --filter"),
        ({"goal_label": "fine"}, "the same label"),
    ],
)
def test_wrong_options_are_refused(audit, options, message):
    with pytest.raises(wordflip.InputError, match=message):
        audit(**options)


def test_a_stored_audit_of_a_filter_opens(tmp_path):
    """Never regenerate this fixture."""
    run = wordflip.Run.load(shutil.copytree(FIXTURE, tmp_path / "run"))
    assert (run.state, run.manifest.format_version) == ("complete", 3)
    figures = run.summary["filter"]
    assert (figures["evaded"]["flipped"], figures["groups"][0]["group"]) == (4, "Sikhs")
    assert figures["wrongly_blocked"]["unsure"] == sum(len(r.unsure) for r in run.results) > 0
    assert (
        "Wrongly blocked" in run.save(tmp_path / "copy").folder.joinpath("report.html").read_text()
    )
