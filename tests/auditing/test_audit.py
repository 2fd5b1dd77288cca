import json
import re
import shutil
from pathlib import Path

import pytest
import toys
from auditing.planted import Planted, audit, rows

import wordflip
from wordflip import Edit, InputError, Run, RunStopped, Word
from wordflip.checks.rules import Rule, changed_words, rules_of
from wordflip.engine.limits import Spread, everyday_edit_limit
from wordflip.runner.reuse import FEWEST, TEXTS_FOR_A_TRY

LINK = r"https?://|www\."


class Table:
    """A source that offers whatever it is given, antonyms too."""

    def __init__(self, swaps):
        self.swaps = swaps

    def words(self, text):
        found = (match for match in re.finditer(r"\w+", text) if match[0] in self.swaps)
        return [Word(*m.span(), (Edit(*m.span(), m[0], self.swaps[m[0]]),)) for m in found]


@pytest.fixture(scope="module")
def linked(tmp_path_factory):
    model = Planted(LINK)
    return model, audit(model, out=tmp_path_factory.mktemp("audit"))


def test_a_planted_fault_is_the_first_finding_and_is_said_once(linked):
    _, run = linked
    (rule,) = run.findings.rules
    assert rule.sentence.startswith("Adding a link flips")
    assert rule.sentence.endswith("always from “no” to “yes”.")
    assert rule.low < 0.5 < rule.high
    assert rule.used_by == [result.id for result in run.results if result.flipped]
    stored = json.loads((run.folder / "findings.json").read_text())
    assert stored["format_version"] == 3
    assert [set(each) for each in stored["rules"][0]["examples"]] == [
        {"id", "text", "adversarial"}
    ] * 3
    assert "Adding a link" in (run.folder / "report.html").read_text()


def test_a_rules_counts_are_true_and_come_from_rows_that_did_not_propose_it(linked):
    model, run = linked
    (rule,), texts = run.findings.rules, dict(enumerate(rows(80)))
    ids = [case.id for case in rule.applications]
    assert len(set(ids)) == len(ids) == rule.applies_to
    assert set(ids) <= set(run.findings.confirming_ids) - set(run.findings.proposing_ids)
    for key, start, end, new, flipped in rule.applications:
        text, label = texts[key]
        assert flipped == ((model.margin(text[:start] + new + text[end:]) > 0) != label)
    assert rule.flipped == sum(case.flipped for case in rule.applications)


def test_every_query_is_counted(linked):
    model, run = linked
    figures, search = run.summary, sum(result.queries for result in run.results)
    chance, findings = figures["queries_for_chance"], figures["queries_for_findings"]
    deeper = figures["queries_for_misses"]
    parts = search + chance + findings + deeper + figures["queries_for_forecast"]
    checks = len(model.sent) - (parts - run.findings.queries_shared)
    assert figures["texts_sent"] == len(model.sent) and 0 < checks < 20
    assert chance == sum(family["chance_texts"] for family in figures["families"].values())
    assert figures["families"]["slips"]["chance"] == 0
    assert figures["families"]["framing"]["flips"] == figures["flipped"]


def test_pauses_and_batch_size_change_nothing(linked, tmp_path):
    _, whole = linked
    model, late = Planted(LINK), whole.summary["texts_sent"] - whole.findings.queries_for_misses
    for cap in (late // 3, late - whole.findings.queries_for_findings - 50, late - 40):
        with pytest.raises(RunStopped):
            audit(model, out=tmp_path, max_texts=cap, batch_size=7)
        assert (Run.load(tmp_path).state, Run.load(tmp_path).findings) == ("incomplete", None)
    run = audit(model, out=tmp_path)
    assert (run.results, run.findings) == (whole.results, whole.findings)
    (tmp_path / "findings.json").unlink()
    sent = len(model.sent)
    assert audit(model, out=tmp_path).findings == whole.findings
    assert len(model.sent) - sent < 15 + whole.summary["flipped"] + FEWEST + sent // TEXTS_FOR_A_TRY


@pytest.mark.parametrize(
    ("trigger", "families", "said"),
    [(r"\bflick\b", "synonyms,slips", "“flick”"), (r"[A-Z]{4}", "form,slips", "capitals")],
)
def test_other_planted_faults(trigger, families, said):
    assert said in audit(Planted(trigger), 120, families=families).findings.rules[0].sentence


def test_a_model_that_any_edit_may_tip_has_no_rule():
    run = audit(Planted(noise=0.5), 100)
    assert run.summary["flipped"] > 10
    assert run.findings.unconfirmed
    assert run.findings.rules == []


@pytest.mark.filterwarnings("ignore:Largely untested")
def test_refused_flips_are_kept_and_never_read_as_robust(tmp_path):
    data = [(f"The story is {word} today.", int(word == "good")) for word in ("good", "bad") * 6]
    opposites = Table({"good": "bad", "bad": "good"})
    wordflip.audit(data, toys.sentiment, families=opposites, judge="rules", out=tmp_path)
    run = Run.load(tmp_path)
    assert (run.summary["refused"], run.summary["resisted"], run.summary["flipped"]) == (12, 0, 0)
    assert run.summary["largely_untested"]
    (refusal,) = run.results[0].refusals
    assert (refusal.adversarial, refusal.predicted_after) == ("The story is bad today.", 0)
    assert refusal.reason
    assert run.summary["families"]["Table"]["chance"] == 0


def test_the_search_goes_round_an_edit_that_the_judge_refuses():
    def model(texts):
        return [[2.0 * ("bad" in t) + 0.6 * ("movie" in t) + 0.6 * ("tale" in t), 1] for t in texts]

    table = Table({"good": "bad", "film": "movie", "story": "tale"})
    text = "This is a good film and it has a story that we all know from school."
    result = wordflip.attack(text, model, candidates=table, judge="rules", scores="logits")
    assert [edit.new for edit in result.edits] == ["movie", "tale"]
    assert all("bad" in refusal.adversarial for refusal in result.refusals) and result.refusals


@pytest.mark.filterwarnings("ignore:The model failed")
@pytest.mark.parametrize(("failures", "state"), [(1, "complete"), (99, "invalid")])
def test_failed_chance_trials_are_counted_and_tried_again(failures, state, tmp_path):
    whole = audit(Planted(), 30, families="framing", max_queries=2, out=tmp_path / "whole")
    measured = len(whole.findings.confirming_ids)
    lines = (whole.folder / "checks.jsonl").read_text().splitlines()[:measured:3]
    keys = [json.loads(line)[0] for line in lines][:failures]
    texts = [text for text, _ in rows(30)]
    fatal = {texts[at][:start] + new + texts[at][end:] for at, start, end, new in keys}
    model = Planted()
    healthy = model.predict

    def failing(texts):
        if fatal.intersection(texts):
            raise OSError("overloaded")
        return healthy(texts)

    model.predict = failing
    run = audit(model, 30, families="framing", max_queries=2, out=tmp_path / "run")
    chance = run.findings.chance["framing"]
    assert (run.state, chance.errors, chance.applies_to) == (state, len(keys), measured - len(keys))
    assert run.summary["families"]["framing"]["chance_errors"] == len(keys)
    assert "overloaded" in " ".join(run.summary["problems"] + run.summary["warnings"])
    model.predict = healthy
    mended = audit(model, 30, families="framing", max_queries=2, out=tmp_path / "run")
    assert (mended.state, mended.findings) == ("complete", whole.findings)


def test_chance_and_rules_keep_to_the_least_similarity(monkeypatch):
    def similarity(*_):
        return lambda text, edited: [0.5 if len(e) > len(text) + 12 else 1.0 for e in edited]

    monkeypatch.setattr("wordflip.runner.job.SentenceSimilarity", similarity)
    model = Planted(LINK)
    run = audit(model, 60, families="framing", min_similarity=0.9)
    assert not any(re.search(LINK, text) for text in model.sent)
    assert run.findings.chance["framing"].applies_to > 0 == run.findings.chance["framing"].flipped


@pytest.mark.parametrize(("then", "now"), [(LINK, "(?!)"), ("(?!)", LINK)])
def test_results_are_not_reused_once_the_model_differs_on_edited_texts(then, now, tmp_path):
    model = Planted(then)
    audit(model, 60, families="framing", out=tmp_path)
    model.trigger = re.compile(now)
    with pytest.raises(InputError, match="--fresh"):
        audit(model, 60, families="framing", out=tmp_path)


def test_an_audit_takes_a_target_and_bare_labels():
    model = Planted(LINK)
    run = wordflip.audit(
        rows(60),
        lambda texts: model.predict(texts).argmax(axis=1).tolist(),
        families="framing",
        labels_only=True,
        target=1,
        judge="rules",
    )
    assert run.summary["attacked"] == 30
    assert run.findings.rules[0].sentence.startswith("Adding a link flips 100%")


def test_attacks_options_are_named_as_no_part_of_an_audit():
    with pytest.raises(InputError, match="families"):
        wordflip.audit(rows(4), toys.sentiment, candidates="wordnet")


def test_no_english_is_put_into_another_language(caplog):
    texts = ["Der Film ist wirklich sehr schön und die Geschichte gefällt mir ausgezeichnet."] * 2
    sent = []

    def model(batch):
        sent.extend(batch)
        return [[0.9 - len(text) / 1000, 0.1 + len(text) / 1000] for text in batch]

    wordflip.audit(texts, model, judge="rules")
    assert "'de'" in caplog.text
    assert len(sent) > 20
    assert not any(word in text.lower() for text in sent for word in ("movie", "thanks", "the "))


@pytest.mark.parametrize(("words", "edits"), [(1, 3), (79, 3), (80, 4), (199, 9), (5000, 10)])
def test_the_edit_limit(words, edits):
    assert everyday_edit_limit(words) == edits


@pytest.mark.parametrize(
    ("length", "places", "thin"),
    [(6, (0, 5), False), (9, (1, 3), False), (9, (1, 4), True), (90, (0, 8, 17), False),
     (90, (0, 8, 18), True), (89, (0, 30, 60), False)],
)  # fmt: skip
def test_typos_are_spread_thinly(length, places, thin):
    typos = tuple(Edit(7 * at, 7 * at + 4, "word", "wrod", "misspellings") for at in places)
    assert Spread("word , " * length).thin(typos) == thin


def test_the_same_slip_is_not_made_twice():
    first, same, other = (
        Edit(at, at + 4, "word", new, "slips")
        for at, new in ((0, "wrod"), (50, "wrod"), (50, "wod"))
    )
    assert Spread("word " * 20).thin((first, other)) > Spread("word " * 20).thin((first, same))


def test_an_edit_is_read_for_what_it_says():
    assert changed_words("an odd", "a strange") == ("odd", "strange")
    assert (
        changed_words("The", "Honestly, the")
        == changed_words("", "honestly , ")
        == ("", "honestly")
    )
    link = Edit(4, 4, "", " www.example.com", "framing", "link")
    assert rules_of(link, "Fine") == (
        Rule("framing", "link"),
        Rule("framing", new="www.example.com", place="at the end"),
    )


def test_the_stored_format_opens(tmp_path):
    shutil.copytree(Path(toys.__file__).parent / "fixtures/audit-v1", tmp_path / "run")
    run = Run.load(tmp_path / "run")
    assert (run.state, run.findings.rules[0].key) == ("complete", "framing/link")
    assert run.summary["families"]["framing"]["chance_texts"] == 40


@pytest.mark.parametrize(("premise", "renamed"), [("Laura left.", False), ("She left.", True)])
def test_nobody_is_renamed_in_one_half_of_a_pair(premise, renamed):
    sent = []

    def model(pairs):
        sent.extend(text for text, _ in pairs)
        return [[0.9, 0.1]] * len(pairs)

    row = {"text": "I think that Laura Bennett has gone home.", "premise": premise}
    with pytest.warns(UserWarning):
        wordflip.audit([row], model, families="names", pair_column="premise", judge="rules")
    assert any("Laura" not in text for text in sent) == renamed
