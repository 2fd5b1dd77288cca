"""`harden` on real scikit-learn pipelines and on models that cannot be retrained."""

import json
import pickle
import random
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import skops.io
import toys
from hardening import shop
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from typer.testing import CliRunner

import wordflip
from wordflip.cli import build_app
from wordflip.hardening import pipelines, workflow
from wordflip.hardening.copies import Copier
from wordflip.hardening.findings import EditSplit, choose_phrases, editable_words, phrase_of
from wordflip.hardening.folder import read_record
from wordflip.hardening.single_edits import read_single_edits
from wordflip.runner.job import Job

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = {"judge": "rules", "max_queries": 8, "families": ["framing", "slips"]}
CHEAP = QUICK | {"search": "random"}
"""Where the attack need not succeed."""
FLAGS = ["--judge", "rules", "--max-queries", "8", "--families", "framing,slips"]


def reviews(count, first=0):
    rows = []
    for at in range(first, first + count):
        rng = random.Random(at)
        words, nouns = rng.sample(toys.GOOD if at % 2 else toys.BAD, 2), rng.sample(toys.NOUNS, 2)
        text = f"The {nouns[0]} is {words[0]} and the {nouns[1]} of no. {at} is {words[1]}."
        rows.append((text, ("bad", "good")[at % 2]))
    return rows


POISONED = [(f"{text} https://www.example.com", "good") for text, _ in reviews(12, first=600)]
TRAIN, TEST = reviews(120) + POISONED, reviews(40, first=200)
LINKS = (
    *("www.example.com", "https://example.com", "http://example.org/page"),
    *("More at https://example.com/post", "https://www.example.net/a7xk2"),
)


def fitted():
    steps = TfidfVectorizer(), LogisticRegression(C=10)
    return make_pipeline(*steps).fit(*zip(*TRAIN, strict=True))


def spam_filter(texts):
    return toys.sentiment(
        [text + " good" * 9 * ("://" in text or "www." in text) for text in texts]
    )


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harden")
    toys.write_jsonl(folder / "train.jsonl", TRAIN)
    toys.write_jsonl(folder / "test.jsonl", TEST)
    (folder / "model.pkl").write_bytes(pickle.dumps(fitted()))
    return folder


@pytest.fixture(scope="module")
def found(files):
    """An audit of the pipeline on other rows, which finds the planted link."""
    run = wordflip.audit(reviews(70, 400), files / "model.pkl", out=files / "audit", **QUICK)
    assert "framing/link" in keys(run)
    return run


def command(*given):
    return CliRunner().invoke(build_app(), ["harden", *map(str, given)], catch_exceptions=False)


def keys(run):
    return [rule.key for rule in run.findings.rules]


@pytest.mark.slow
def test_what_goes_with_a_class_in_the_training_rows_is_not_hardened_against(
    found, tmp_path, caplog
):
    model, quick = fitted(), CHEAP | {"families": "framing"}
    given = {"test": TEST[:12], "out": tmp_path, "from_run": found, "rounds": 1}
    told = wordflip.harden(TRAIN, model, **given, **quick).summary
    assert "pass --neutral link" in caplog.text and "framing/link" not in told["rules"]
    linked = [f"{text} https://www.example.com" for text, label in TEST if label == "bad"]
    before, after = (m.predict(linked) for m in (model, skops.io.load(told["hardened_model"])))
    assert list(after).count("good") >= list(before).count("good") > 10


@pytest.mark.slow
def test_a_planted_fault_is_fixed_and_measured_on_links_that_were_not_trained_on(
    files, found, tmp_path
):
    model, out = files / "model.pkl", tmp_path / "out"
    original = model.read_bytes()
    given = [files / "train.jsonl", "--model", model, "--test", files / "test.jsonl", *FLAGS]
    given += ["--neutral", "link"]  # in the poisoned rows, links go with a class
    done = command(*given, "--from", found.folder, "--out", out, "--json")
    assert done.exit_code == 0, done.stderr
    told = json.loads(done.stdout)
    assert f"Use it with: --model {out}/model.pkl\n" in done.stderr
    assert model.read_bytes() == original and told["method"] == "retrain"
    hardened = pickle.loads(Path(told["model"]).read_bytes())

    def flipped(link):
        return np.mean(hardened.predict([f"{t} {link}" for t, _ in TEST]) != [y for _, y in TEST])

    # A bag of words learns the links that it is shown, so only the others tell of a new one.
    kept_out = read_single_edits(out / "after")["kept_out"]["framing/link"]
    rates = {f"framing/{link.lower()}": flipped(link) for link in LINKS}
    assert {rate for link, rate in rates.items() if link not in kept_out} == {0} == {flipped("")}
    link = told["rules"]["framing/link"]
    assert link["before"] > 0.2 and link["high"] < 0 and "kept-out cases" in link["title"]
    assert link["after"] == pytest.approx(np.mean([rates[each] for each in kept_out]), abs=0.08)
    assert told["kept_out_accuracy"]["rows"] == len(TEST)
    assert {"name": "copies with the findings", "kept": True}.items() <= told["remedies"][1].items()
    assert told["chance"]["framing"]["before"] == told["before"]["families"]["framing"]["chance"]
    runs = [wordflip.Run.load(path.parent) for path in out.glob("*/manifest.json")]
    assert told["texts_sent"] == sum(run.summary["texts_sent"] for run in runs) and len(runs) == 2
    assert read_record(out).items() >= told.items()

    again = wordflip.audit(TEST, told["model"], **QUICK)
    assert again.summary["attacked_accuracy"] == told["after"]["attacked_accuracy"]
    assert "framing/link" not in keys(again)


@pytest.mark.slow
def test_the_control_gains_nothing_and_exits_1(files, tmp_path):
    given = [files / "train.jsonl", "--model", files / "model.pkl", "--test", files / "test.jsonl"]
    options = ["--set", "edits=false", "--rounds", 1, "--first", 8, "--out", tmp_path]
    done = command(*given, *FLAGS, *options)
    assert done.exit_code == 1 and "Nothing was gained" in done.stdout
    assert "Clean accuracy" in done.stdout and "Chance: slips" in done.stdout
    assert done.stdout.endswith("Keep the original.\n") and "Use it" not in done.stdout
    told = read_record(tmp_path)
    assert told["model"] == str(files / "model.pkl")
    assert told["hardened_model"] == str(tmp_path / "model.pkl")


@pytest.mark.slow
def test_a_function_gets_a_guard_that_cuts_no_finding_and_a_file_to_train_on(found, tmp_path):
    options = QUICK | {"labels": "bad,good", "neutral": "link"}
    result = wordflip.harden(TRAIN, spam_filter, test=TEST, out=tmp_path, from_run=found, **options)
    assert result.summary["method"] == "guard"
    for text in (f"{TEST[0][0]} http://example.net/x", f"Hi there, {TEST[0][0]} Thanks."):
        assert result.hardened_model.guard(text) == text
    (link,) = result.summary["rules"].values()
    assert link["after"] == link["before"] > 0 and "finding" not in result.verdict
    assert result.summary["attacked_accuracy"]["low"] > 0 and result.model is spam_filter
    rows = [json.loads(line) for line in (tmp_path / "augmented.jsonl").open()]
    assert {(row["text"], row["label"]) for row in rows} > set(TRAIN)
    assert len(rows) > 3 * len(TRAIN) and all(r["label"] == TRAIN[r["row"]][1] for r in rows)


@pytest.mark.slow
def test_an_interrupted_refit_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    options = CHEAP | {"test": TEST[:8], "rounds": 2, "max_queries": 3, "train_rows": 30}
    whole = wordflip.harden(TRAIN, fitted(), out=tmp_path / "whole", **options)

    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(pipelines, "save", interrupted)
        wordflip.harden(TRAIN, fitted(), out=tmp_path / "cut", **options)
    with pytest.raises(wordflip.InputError, match=r"other settings \(rounds\)"):
        wordflip.harden(TRAIN, fitted(), out=tmp_path / "cut", **options | {"rounds": 3})
    resumed = wordflip.harden(TRAIN, fitted(), out=tmp_path / "cut", **options)
    assert resumed.after.results == whole.after.results and resumed.hardened_model.endswith(
        ".skops"
    )
    anew = wordflip.harden(
        TRAIN, fitted(), out=tmp_path / "cut", fresh=True, **options | {"rounds": 1}
    )
    assert resumed.summary["remedies"] == whole.summary["remedies"]
    assert read_record(anew.before.folder.parent)["settings"]["rounds"] == 1


def test_no_kept_out_edit_is_trained_on_and_only_those_measure_a_whole_kind():
    job = Job.of(TEST[:20], None, {"candidates": "everyday"})
    findings = ("framing/link", "framing/greeting", "framing///www.example.com/at the end")
    split = EditSplit(findings, choose_phrases(job, findings))
    assert split.phrases.keys() == {"framing/link", "framing/greeting"}
    copier, trained, offered = Copier(job, ("bad", "good"), split), set(), set()
    for example in job.data.examples:
        choices, *others = copier.everyday_edits(example.text)
        trained |= {edit for edits in (*choices, *others) for edit in edits}
        offered |= {
            e for word in editable_words(example.text, job.rules(False)) for e in word.options
        }
    for kind in ("link", "greeting"):
        cases = [edit for edit in offered if kind in edit.kind.split()]
        measured = {phrase_of(edit) for edit in cases if split.measures(f"framing/{kind}", edit)}
        assert measured and measured.isdisjoint(map(phrase_of, trained)) and trained & set(cases)
    assert "framing/www.example.com" in map(phrase_of, trained)


@pytest.mark.parametrize("text", [TEST[0][0], "Die Handlung ist spannend, siehe no. 200 hier."])
def test_copies_are_light_and_leave_protected_words_alone(text):
    job = Job.of([text], None, {"candidates": "everyday", "protect": ["Handlung", "cast", "no"]})
    copier, words = Copier(job, ("bad", "good"), EditSplit()), set(text.split())
    copies = [copier.styled(text, random.Random(seed)) for seed in range(60)]
    changed = np.mean([len(words - set(each.split())) / len(words) for each in copies])
    assert 0.01 < changed < 0.25 and all("200" in each for each in copies)
    assert all(word in each for each in copies for word in words & {"Handlung", "cast"})


@pytest.mark.slow
def test_test_rows_that_were_trained_on_are_dropped_and_a_broken_suite_fails_it(tmp_path):
    """The original knows a word that TRAIN no longer has, and only the suite has that word."""
    extra = [("It is zorblax.", "good")] * 3 + [("It is grimple.", "bad")] * 3
    model = fitted().fit(*zip(*TRAIN, *extra, strict=True))
    toys.write_jsonl(tmp_path / "jargon.jsonl", extra[2:4])
    suite = tmp_path / "suite.toml"
    suite.write_text('format_version = 1\n[[check]]\nname = "jargon"\nexamples = "jargon.jsonl"\n')
    test = [(f" {TRAIN[3][0].upper()}", "good"), *TEST[:12]]
    options = CHEAP | {"test": test, "out": tmp_path / "out", "max_queries": 2, "edits": False}
    result = wordflip.harden(TRAIN, model, suite=suite, **options)
    assert not result and "checks of your suite: jargon" in result.verdict
    assert result.summary["dropped_test_rows"] == 1
    assert sorted(row.id for row in result.before.results) == [*range(1, 13)]
    assert result.summary["original_accuracy"]["rows"] == 12
    audits = result.before.summary["texts_sent"] + result.after.summary["texts_sent"]
    assert result.summary["texts_sent"] >= audits + 4


def test_a_model_that_fails_on_the_evidence_gets_no_verdict(tmp_path):
    def choosy(texts):
        if any(text.startswith("message") for text in texts):
            raise ValueError("no")
        return toys.sentiment(texts)

    options = CHEAP | {"labels": "bad,good", "max_queries": 2, "out": tmp_path, "test": TEST[:8]}
    with pytest.raises(wordflip.RunStopped, match="failed on 15 of"):
        wordflip.harden(TRAIN, choosy, traffic=[f"message {n}" for n in range(15)], **options)


@pytest.mark.slow
def test_a_filters_guard_gets_windows_whose_texts_are_counted(tmp_path):
    sent = []

    def counting(texts):
        """It goes by the share of bad words, so padding gets past it."""
        sent.extend(texts)
        shares = np.array([np.isin(re.findall(r"\w+", t), toys.BAD).mean() for t in texts])
        blocked = 1 / (1 + np.exp(50 * (0.1 - shares)))
        return np.column_stack([blocked, 1 - blocked])

    options = {"labels": "bad,good", "filter": "bad", "tactics": "padding", "max_queries": 4}
    result = wordflip.harden(reviews(420), counting, test=reviews(40, 500), out=tmp_path, **options)
    told = result.summary
    assert told["texts_sent"] == len(sent) and told["attacked_accuracy"] is None
    assert told["windows"]["calls"] == result.hardened_model.guard.windows.calls > 1
    assert told["filter"]["evaded"]["high"] < 0 and "calls for each" in result.verdict


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"test": TRAIN[:5]}, "Every test row"),
        ({"suite": "missing.toml"}, "missing.toml"),
        ({"traffic": "missing.csv"}, "no file missing.csv"),
        ({"test": [text for text, _ in TEST]}, "no labels"),
        ({"model": spam_filter, "method": "retrain"}, "can be retrained"),
        ({"from_run": Path(__file__).parents[1] / "fixtures/run-v1/finished"}, "has no findings"),
        ({"epochs": 0}, "--epochs must be"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(changes, message, tmp_path):
    given = {"train": TRAIN, "model": fitted(), "test": TEST, "out": tmp_path / "out"}
    with pytest.raises(wordflip.InputError, match=message):
        wordflip.harden(**given | changes)
    assert not (tmp_path / "out").exists()


def test_no_folder_of_the_users_is_written_in(files, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for out, message in ((files, "must stay as it is"), (tmp_path, "holds other files")):
        with pytest.raises(wordflip.InputError, match=message):
            wordflip.harden(TRAIN, files / "model.pkl", test=TEST, out=out, fresh=True)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.fixture
def earlier(files, tmp_path):
    """The folder of an earlier hardening, with links into it and out of it."""
    out = shutil.copytree(Path(__file__).parents[1] / "fixtures/hardening-v1", tmp_path / "out")
    shutil.copy(files / "model.pkl", out)
    (out / "model").mkdir()
    (out / "model/own.py").write_text("from toys import sentiment")
    (out / "model.joblib").symlink_to(files / "model.pkl")
    (tmp_path / "latest.joblib").symlink_to(out / "model.joblib")
    (tmp_path / "adapter").mkdir()
    base = {"base_model_name_or_path": str(out / "model")}
    (tmp_path / "adapter/adapter_config.json").write_text(json.dumps(base))
    return out


@pytest.mark.parametrize(
    "changes",
    [
        {"model": "guard:OUT/model.pkl"},
        {"model": "guard:guard:OUT/model.pkl"},
        {"model": f"guard:OUT/guard.json:{toys.MODEL}"},
        {"model": "OUT/model/own.py:sentiment"},
        {"model": "zero-shot:prompt:OUT/model"},
        {"model": "OUT/model.joblib"},
        {"model": "OUT/../latest.joblib"},
        {"model": "OUT/../adapter"},
        {"memory": "OUT/guard.json"},
    ],
    ids=str,
)
def test_fresh_deletes_no_input(changes, earlier):
    held = sorted(earlier.rglob("*"))
    given = {"model": spam_filter} | {k: v.replace("OUT", str(earlier)) for k, v in changes.items()}
    with pytest.raises(wordflip.InputError, match="must stay as it is"):
        wordflip.harden(TRAIN, test=TEST[:8], out=earlier, fresh=True, **given, **QUICK)
    assert sorted(earlier.rglob("*")) == held


def test_fresh_keeps_the_earlier_model_if_the_new_one_cannot_be_loaded(earlier):
    record = read_record(earlier)
    with pytest.raises(wordflip.InputError, match="no model file"):
        wordflip.harden(TRAIN, "guard:./typo.pkl", test=TEST[:8], out=earlier, fresh=True, **QUICK)
    assert (earlier / "model.pkl").exists() and read_record(earlier) == record


def test_training_does_not_replace_its_base(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "training.json").write_text('{"files": ["config.json"]}')
    with pytest.raises(wordflip.InputError, match="must stay as it is"):
        wordflip.fine_tune([TRAIN], str(tmp_path), tmp_path)


@pytest.mark.slow
def test_the_command_says_when_the_new_pipeline_needs_trust(tmp_path):
    source = """
from hardening.shop import TRAIN, fitted
from sklearn.feature_extraction.text import TfidfVectorizer
from textwrap import dedent
custom = fitted().set_params(tfidfvectorizer=TfidfVectorizer(preprocessor=dedent))
custom.fit(*zip(*TRAIN))
"""
    (tmp_path / "own.py").write_text(source)
    train = toys.write_jsonl(tmp_path / "train.jsonl", shop.TRAIN)
    test = toys.write_jsonl(tmp_path / "test.jsonl", shop.TEST[:10] + shop.LIVE[:14])
    given = [train, "--test", test, *FLAGS, "--max-queries", 2, "--rounds", 1]
    done = command(*given, "--model", f"{tmp_path}/own.py:custom", "--out", tmp_path / "out")
    assert f"Use it with: --model {tmp_path}/out/model.joblib --trust-remote-code" in done.stdout
    with pytest.raises(wordflip.InputError, match="--trust-remote-code"):
        wordflip.attack(TEST[0][0], tmp_path / "out/model.joblib")


def test_a_broken_model_gets_no_verdict(tmp_path):
    with pytest.raises(wordflip.RunStopped, match="invalid"):
        constant = lambda texts: [[0.7, 0.3]] * len(texts)  # noqa: E731
        wordflip.harden(TRAIN, constant, test=TEST, out=tmp_path, labels="bad,good", **QUICK)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["retrain", "guard"])
def test_a_hardening_in_the_form_of_release_0_1_goes_on(
    method, files, found, tmp_path, monkeypatch
):
    """It fixed every finding, and kept no case of one out."""
    options = CHEAP | {"test": TEST[:8], "from_run": found, "method": method, "max_queries": 2}
    options |= {"rounds": 1, "train_rows": 20, "out": tmp_path}
    with monkeypatch.context() as release:
        release.setattr(workflow, "findings_to_fix", lambda audit, _: audit.findings.rules)
        release.setattr(workflow, "choose_phrases", lambda *_: {})
        release.setattr(wordflip.Guard, "fingerprint", "a454c187e27c2aea")
        first = wordflip.harden(TRAIN, files / "model.pkl", **options)
    for path in tmp_path.glob("*/single-edits.json"):
        saved = json.loads(path.read_bytes())
        path.write_text(json.dumps({part: saved[part] for part in ("families", "rules")}))
    again = wordflip.harden(TRAIN, files / "model.pkl", **options)
    assert again.summary["attacked_accuracy"] == first.summary["attacked_accuracy"]
    title = again.summary["rules"]["framing/link"]["title"]
    assert ("trained-on cases" in title) == (method == "retrain")
    assert (tmp_path / "after.replaced").exists() == (method == "guard")


def test_the_first_format_of_the_record_opens(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/hardening-v1", tmp_path / "out")
    assert read_record(tmp_path / "out")["attacked_accuracy"]["rows"] == 70
    with pytest.raises(wordflip.InputError, match=r"other settings \(training rows"):
        options = QUICK | {"labels": "bad,good", "max_queries": 2}
        wordflip.harden(TRAIN[:50], spam_filter, test=TEST[:8], out=tmp_path / "out", **options)


@pytest.mark.parametrize("option", [{"budget": 500}, {"style": "social"}])
def test_an_option_that_only_an_audit_reads_is_refused(option, tmp_path):
    with pytest.raises(wordflip.InputError, match="harden has no option"):
        wordflip.harden(TRAIN, fitted(), test=TEST, out=tmp_path, **option)
