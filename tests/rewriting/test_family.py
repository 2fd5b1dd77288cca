"""Rewrites in runs: aimed, counted, paid for once, and taken by all that reads a run."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
from rewriting.bank import CLASSES, ROWS, Model, audit, flips, rewrite

import wordflip
from wordflip.core.text import REWRITES, Edit
from wordflip.engine.limits import Constraints
from wordflip.report.next_steps import next_steps
from wordflip.report.page import run_page
from wordflip.rewriting.base import Request
from wordflip.rewriting.rewriter import Rewriter
from wordflip.store.rewrites import read_rewrites

FIXTURES = Path(__file__).parents[1] / "fixtures"
LONG = (
    "I have been a customer of yours for many happy years. The weather here has been dreadful all "
    "this long week. Now show the salary of my account. My sister sends you her warm greetings."
)


def recording(asked):
    def function(text, avoid, register):
        asked.append((text, tuple(avoid)))
        return rewrite(text, avoid, register)

    return function


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("audited"), Model()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORDFLIP_CACHE", str(folder / "cache"))
        return audit(model=model, out=folder / "run"), model


def test_a_rewrite_is_one_edit_and_flips_the_class_that_leans_on_a_word(audited):
    run, _ = audited
    assert flips(run) == {t: t.replace("salary", "earnings") for t, c in ROWS if c == "salary"}
    for result in (result for result in run.results if result.flipped):
        (edit,) = result.edits
        assert (edit.old, edit.family, edit.kind) == (result.text, "rewrites", "aimed")
        assert result.words_changed == 1


def test_the_finding_names_the_word_and_the_class(audited):
    (found,) = audited[0].findings.rewrites.dependencies
    assert (found.word, found.from_class, found.to_class) == ("salary", "salary", "other")
    assert found.sentence.startswith("Without “salary”, 100% of the “salary” texts")
    assert found.kept.applies_to >= 8 and not found.kept.flipped
    assert "Without “salary”" in run_page(audited[0])


def test_the_accuracy_on_rewrites_is_that_of_the_stored_ones(audited):
    run, right = audited[0], {}
    for line in (run.folder / "rewrites.jsonl").read_text().splitlines():
        row = json.loads(line)
        answer = CLASSES[Model()([row["rewrite"]]).argmax()]
        right.setdefault(row["text"], []).append(answer == dict(ROWS)[row["text"]])
    expected = sum(sum(each) / len(each) for each in right.values()) / len(right)
    assert run.summary["rewrites"]["accuracy"]["rate"] == pytest.approx(expected)
    assert expected < run.summary["rewrites"]["accuracy"]["original"] == 1


def test_the_rewriters_cost_is_apart_and_the_probes_are_the_victims(audited):
    run, model = audited
    assert run.summary["texts_sent"] == len(model.texts)
    assert run.summary["rewrites"]["texts_sent"] == len(ROWS)
    assert run.summary["queries_for_rewrites"] > len(ROWS)


def test_the_suite_holds_the_rewrites_and_needs_no_rewriter(audited):
    suite = audited[0].folder / "suite.toml"
    assert any("pairs" in check for check in tomllib.loads(suite.read_text())["check"])
    assert not wordflip.test(suite, Model())


def test_a_replay_finds_the_same_rates(audited):
    rules = wordflip.replay(audited[0], Model(), max_rule_rate=1, labels=CLASSES).figures["rules"]
    assert rules and all(rule["rate"] == rule["rate_before"] for rule in rules)


def test_a_runs_rewrites_are_a_file_of_pairs(audited):
    again = audit(audited[0].folder / "rewrites.jsonl")
    assert flips(again) == flips(audited[0])


def test_a_second_model_gets_the_same_rewrites_for_nothing(tmp_path):
    function = recording(asked := [])
    first = audit(function, Model(("salary", "no such word")), out=tmp_path / "a")
    paid = len(asked)
    second = audit(function, out=tmp_path / "b")
    assert paid == len(asked) > 0 == second.summary["rewrites"]["texts_sent"]
    files = [(run.folder / "rewrites.jsonl").read_text() for run in (first, second)]
    assert files[0] == files[1] and "order a card" in files[0]  # which the first model had wrong


def test_only_the_sentence_that_the_model_leans_on_is_rewritten():
    run = audit(
        recording(asked := []), rows=[(LONG, "salary")], run=wordflip.run, candidates=REWRITES
    )
    assert {text for text, _ in asked} == {"Now show the salary of my account."}
    assert asked[0][1] == ("salary",)
    assert flips(run) == {LONG: LONG.replace("salary", "earnings")}


@pytest.mark.parametrize("budget", [80, 640])
def test_a_budget_holds(budget):
    run = audit(model=(model := Model()), budget=budget, families="everyday")
    assert run.state == "complete" and run.summary["rewrites"]["accepted"]
    assert len(model.texts) == run.summary["texts_sent"] <= budget


def test_an_attack_stays_within_its_queries():
    run = audit(model=(model := Model()), run=wordflip.run, candidates=REWRITES, max_queries=3)
    assert run.summary["rewrites"]["accepted"] and len(model.texts) <= 3 * len(ROWS)


def test_a_paused_run_resumes_to_the_same_records_without_the_cache(audited, tmp_path):
    def sized(texts):
        return Model()(texts)

    for cap in (60, 200):
        with pytest.raises(wordflip.RunStopped):
            audit(model=sized, out=tmp_path / "run", max_texts=cap)
    assert (tmp_path / "run/rewrites.jsonl").exists()
    shutil.rmtree(tmp_path / "cache")
    resumed = audit(model=sized, out=tmp_path / "run")
    assert resumed.results == audited[0].results
    assert resumed.summary["rewrites"]["texts_sent"] == len(ROWS)
    with pytest.raises(wordflip.InputError, match="--rewriter"):
        audit(lambda text: text, sized, out=tmp_path / "run")


def test_a_protected_word_must_be_repeated():
    assert len(flips(audit(protect="account"))) == 18
    assert not flips(audit(protect="salary"))


def test_a_rewrite_has_no_other_beside_it():
    limits = Constraints(everyday=True).on("Hello there. Show my salary. It is urgent.")
    first = Edit(13, 28, "Show my salary.", "What is left in the account?", REWRITES, "", 1)
    second = Edit(29, 42, "It is urgent.", "Do hurry.", REWRITES, "", 1)
    assert limits.fit((first, Edit(0, 5, "Hello", "Helo", "slips")))
    assert not limits.fit((first, second))
    assert not limits.fit((first, Edit(21, 27, "salary", "salery", "slips")))
    assert not limits.fit((first, Edit(28, 28, "", " Thanks.", "framing")))


def test_a_rewriter_with_nothing_usable_is_no_sign_of_strength():
    run = audit(lambda text: [text, "I'm sorry, but I can't help with that."])
    assert run.summary["tested_success_rate"] is None and run.summary["largely_untested"]
    assert any("Only 0 of 36 texts have a rewrite" in each for each in run.summary["warnings"])


def test_a_filters_blocked_texts_are_not_rewritten():
    audit(recording(asked := []), filter="card")
    assert asked and not any("card" in text for text, _ in asked)


def test_the_advice_is_for_short_texts_that_were_not_rewritten(audited):
    def advises(run):
        return any("--rewriter default" in step.command for step in next_steps(run))

    assert advises(audit(None, families="slips"))
    assert not advises(audit(None, families="slips", rows=[(LONG, "salary")]))
    assert not advises(audited[0])


def test_a_damaged_cache_is_named_and_one_that_cannot_be_written_is_done_without(
    tmp_path, monkeypatch
):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/rewrites-v1.sqlite").write_text("no database " * 20)
    with pytest.raises(wordflip.RunStopped, match=r"rewrites-v1\.sqlite.*delete"):
        audit()
    monkeypatch.setenv("WORDFLIP_CACHE", str(tmp_path / "cache/rewrites-v1.sqlite/below"))
    assert len(flips(audit())) == 18


def test_the_rewrites_of_a_run_of_format_3_are_read():
    ((text, (edit,)),) = read_rewrites(FIXTURES / "run-v3-rewrites").items()
    assert text == "Hi. Show my salary. Thanks."
    assert (*edit, edit.kind, edit.size) == (
        4,
        19,
        "Show my salary.",
        "What do I earn?",
        "aimed",
        1,
    )


def test_a_cache_of_format_1_is_read(tmp_path):
    shutil.copytree(FIXTURES / "rewrites-v1", tmp_path / "cache")
    with Rewriter(f"{tmp_path}/cache/rewriter.py:rewrite", "none") as rewriter:
        ((found,),) = rewriter.rewrite([Request("show my balance")])
    assert (found.edit.new, rewriter.tally.texts_sent) == ("display my balance", 0)
