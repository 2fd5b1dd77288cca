"""`harden` with a log of messages: teaching, people's labels, and the sheet that settles it."""

import csv
import json
import shutil
from pathlib import Path

import pytest
import skops.io
from hardening import shop

import wordflip
from wordflip.core.options import DataOptions
from wordflip.core.text import Example
from wordflip.data.dataset import Dataset
from wordflip.data.traffic import Message, key_of, load_traffic
from wordflip.hardening import pipelines
from wordflip.hardening.evidence import Answer
from wordflip.hardening.folder import read_record
from wordflip.hardening.material import Training
from wordflip.hardening.messages import distinct_messages, divide
from wordflip.hardening.sheet import Compared, most_telling, write_sheet

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TEXTS = [text for text, _ in shop.LOG]
QUICK = {"judge": "rules", "search": "random", "max_queries": 2, "families": "slips", "rounds": 1}


def harden(out, model=None, **options):
    options = {"test": shop.TEST[:16], "traffic": TEXTS, "out": out} | QUICK | options
    return wordflip.harden(shop.TRAIN, model or shop.fitted(), **options)


def fill_in(sheet, label):
    rows = list(csv.DictReader(sheet.open(encoding="utf-8-sig")))
    with sheet.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | {"true_label": label(row)} for row in rows)
    return rows


def truth(row):
    return shop.LOG[int(row["id"])][1]


@pytest.fixture(scope="module")
def hardenings(tmp_path_factory):
    return tmp_path_factory.mktemp("taught")


@pytest.fixture
def taught(hardenings, tmp_path):
    """A copy of a finished hardening whose sheet is still empty."""
    if not (hardenings / "out").exists():
        harden(hardenings / "out")
    return shutil.copytree(hardenings / "out", tmp_path / "out")


@pytest.mark.slow
def test_teaching_helps_on_other_messages_and_the_gain_is_called_unproven(taught):
    result, original = harden(taught), shop.fitted()
    new = skops.io.load(result.model)
    assert shop.accuracy(new) > shop.accuracy(original) + 0.4
    assert (new.predict_proba(shop.OUTSIDE[1::2]).max(axis=1) < 0.7).all()
    assert result.outcome == "unproven" and result and "fill in true_label" in result.verdict
    told = result.summary
    assert told["taught"] > 80 and told["taught"] + told["without_class"] == len(TEXTS)
    assert told["traffic_accuracy"] is None and told["sheet"] == str(taught / "to-label.csv")
    kept = "".join(p.read_text("latin-1") for p in taught.rglob("*.js*n*") if p.is_file())
    assert not any(text in kept for text in TEXTS)


@pytest.mark.slow
@pytest.mark.parametrize("given_apart", [False, True])
def test_the_labelled_sheet_settles_it_with_no_more_training_or_queries(
    given_apart, taught, tmp_path
):
    sent, model = read_record(taught)["texts_sent"], (taught / "model.skops").read_bytes()
    sheet, options = taught / "to-label.csv", {}
    if given_apart:
        options["traffic_labels"] = sheet = shutil.copy(sheet, tmp_path / "labelled.csv")
    assert len(fill_in(sheet, truth)) == 50
    result = harden(taught, **options)
    assert result.outcome == "better" and result.summary["traffic_accuracy"]["low"] > 0
    assert result.summary["sheet"] is None and result.verdict.endswith("model.skops")
    assert (taught / "model.skops").read_bytes() == model
    assert result.summary["texts_sent"] - sent <= 2 * 25  # each audit checks its saved flips
    assert harden(taught, **options).verdict == result.verdict


@pytest.mark.slow
def test_labels_that_side_with_the_original_turn_the_verdict_and_are_never_lost(taught):
    original, sheet = shop.fitted(), taught / "to-label.csv"
    fill_in(sheet, lambda row: original.predict([row["text"]])[0])
    labelled, result = sheet.read_bytes(), harden(taught, original)
    assert result.outcome == "not_better" and result.model is original
    assert result.verdict.endswith("Keep the original.")
    with pytest.raises(wordflip.InputError, match="has your labels"):
        harden(taught, fresh=True)
    assert sheet.read_bytes() == labelled


@pytest.mark.slow
def test_a_few_labels_settle_nothing_and_a_wrong_one_is_named(taught):
    sheet = taught / "to-label.csv"
    first = fill_in(sheet, lambda _: "")[0]["id"]
    fill_in(sheet, lambda row: truth(row) if row["id"] == first else "")
    assert harden(taught).outcome == "unproven"
    fill_in(sheet, lambda _: "refnud")
    with pytest.raises(wordflip.InputError, match="'refnud'"):
        harden(taught)
    with pytest.raises(wordflip.InputError, match=r"other settings \(traffic\)"):
        sheet.unlink()
        harden(taught, traffic=TEXTS[:60])


@pytest.mark.slow
def test_no_message_is_judged_by_a_model_that_was_trained_on_it(tmp_path, monkeypatch):
    fits, asked, fit, score = {}, [], pipelines.fit_clone, pipelines.logits_of

    def fitting(template, original, rows, rng):
        model = fit(template, original, rows, rng)
        fits[id(model)] = model, {row.text for row in rows}
        return model

    def scoring(model, texts):
        asked.append((fits.get(id(model), (model, set()))[1], texts))
        return score(model, texts)

    monkeypatch.setattr(pipelines, "fit_clone", fitting)
    monkeypatch.setattr(pipelines, "logits_of", scoring)
    log = [{"text": t, "true_label": y if at < 60 else ""} for at, (t, y) in enumerate(shop.LOG)]
    result = harden(tmp_path, traffic=[*log, {"text": shop.TEST[0][0], "true_label": ""}])
    assert all(trained.isdisjoint(set(texts) & {*TEXTS}) for trained, texts in asked)
    assert len(Training.load(tmp_path).unseen) == len(TEXTS) - 60
    trained = set().union(*(texts for _, texts in fits.values()))
    judged = result.summary["traffic_accuracy"]["rows"]
    assert 20 < judged == len({*TEXTS[:60]} - trained) < 40
    assert trained.isdisjoint(text for text, _ in shop.TEST)
    assert result.outcome == "better" and result.summary["sheet"] is None


@pytest.mark.slow
def test_the_model_learns_no_ones_number_or_address_and_a_misread_sheet_is_named(tmp_path):
    log = [f"{text} 0171 5550123 jo.bloggs@mail.test é" for text in TEXTS[:60]]
    new = skops.io.load(harden(tmp_path, traffic=log).hardened_model)
    learnt = " ".join(new[0].get_feature_names_out())
    assert "example" in learnt and "5550123" not in learnt and "bloggs" not in learnt
    (tmp_path / "to-label.csv").write_bytes("text,true_label\ncafé,refund\n".encode("cp1252"))
    with pytest.raises(wordflip.InputError, match=r"to-label\.csv.*as CSV in UTF-8"):
        harden(tmp_path, traffic=log)


def test_suspects_are_trained_on_and_only_spot_checks_judge():
    why = ["suspect", "spot check", "labelled before", "models differ"]
    sheet = [
        {"text": t, "true_label": "refund", "chosen_as": w}
        for t, w in zip(TEXTS, why * 5, strict=False)
    ]
    traffic = load_traffic(TEXTS, DataOptions(), 0, labels=sheet)
    distinct = distinct_messages(traffic, Dataset("test", [Example(0, TEXTS[0].upper())]))
    messages = divide(distinct, traffic, dict.fromkeys(traffic.labels, 0))
    assert {text for text, _ in messages.judging} == {*TEXTS[1:20:4]}
    assert {text for text, _ in messages.training} == {*TEXTS[1:20]} - {*TEXTS[1:20:4]}
    assert {message.text for message in messages.unlabelled} == {*TEXTS[20:]}


def test_the_sheet_has_differing_answers_first_and_keeps_text_as_text(tmp_path):
    def compared(at, text, after, in_scope=0.9):
        return Compared(Message(at, text), Answer(0, 0.5), after, in_scope)

    same = [compared(at, "same", Answer(0, 0.6)) for at in range(100, 200)]
    outside = [compared(at, "hm", Answer(1, 0.5), 0.1) for at in range(200, 300)]
    telling = [compared(7, "=cmd() me@example.com", Answer(1, 0.5))]
    chosen = most_telling([*same, *outside, *telling], 0.7)
    assert chosen == [*telling, *outside[:49]]
    write_sheet(tmp_path, chosen, {0: "refund", 1: "cancel"})
    row = next(csv.DictReader((tmp_path / "to-label.csv").open()))
    assert row["text"].startswith("'=") and "example.com" not in row["text"]
    assert row["suggestions"] == "cancel or refund"
    assert key_of(row["text"]) == key_of(telling[0].message.text)


@pytest.mark.slow
def test_an_encoder_teaches_related_words_that_no_row_has(encoder, tmp_path):
    rows = [("money back for my lamp", "refund"), ("please send a lamp", "delivery")]
    rows += [("fix my lamp", "repair"), ("stop my lamp", "cancel")]
    result = harden(tmp_path, traffic=None)
    assert {"name": "related words", "kept": True}.items() <= result.summary["remedies"][-1].items()
    new = skops.io.load(result.hardened_model)
    assert shop.accuracy(new, rows) >= 0.75 > shop.accuracy(shop.fitted(), rows)
    assert result.summary["teacher_accuracy"]["after"] > 0.9


@pytest.mark.slow
def test_a_guard_gets_a_sheet_too_and_every_text_is_counted(tmp_path):
    model, sent = shop.fitted(), []

    def served(texts):
        sent.extend(texts)
        return model.predict_proba(texts)

    mistyped = [
        text.replace("cancel", "cnacel").replace("repair", "repiar") for text, _ in shop.ROWS
    ]
    result = harden(
        tmp_path, served, traffic=mistyped[200:], labels=model.classes_, test=shop.ROWS[120:200]
    )
    assert result.summary["method"] == "guard" and result.summary["texts_sent"] == len(sent)
    rows = fill_in(tmp_path / "to-label.csv", lambda _: "")
    assert rows and all("cnacel" in row["text"] or "repiar" in row["text"] for row in rows)


def test_the_second_format_of_the_record_opens():
    folder = Path(__file__).parents[1] / "fixtures/hardening-v2"
    record, training = read_record(folder), Training.load(folder)
    assert record["outcome"] == "unproven" and len(record["sheet_ids"]) == 50
    assert training.unseen.keys() >= {*record["sheet_ids"]} and training.set_aside.rises(0.5)
    assert json.loads(training.model_dump_json())["remedies"] == record["remedies"]


@pytest.mark.slow
def test_rewrites_of_the_training_rows_teach_other_words_and_are_paid_for_once(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("WORDFLIP_CACHE", str(tmp_path / "cache"))
    others = {"refund": "reimburse", "deliver": "courier", "cancel": "annul", "repair": "overhaul"}

    def rewriter(texts):
        return [" ".join(others.get(word, word) for word in text.split()) for text in texts]

    reworded = [(rewriter([t])[0], y) for t, y in shop.ROWS[160:] if rewriter([t]) != [t]]
    options = {"traffic": None, "rewriter": rewriter, "judge": "none"}
    first, again = (harden(tmp_path / name, **options) for name in ("first", "again"))
    new = skops.io.load(first.hardened_model)
    assert shop.accuracy(new, reworded) > 0.95 > 0.6 > shop.accuracy(shop.fitted(), reworded)
    assert [each.summary["rewrites"]["texts_sent"] for each in (first, again)] == [120, 0]
    assert "rewrites" not in first.before.summary["families"]
