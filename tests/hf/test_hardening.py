"""`harden` on real, small transformers."""

import pytest
import torch
import toys
from hf import tiny
from transformers import AutoModelForSequenceClassification

import wordflip
from wordflip.core.options import ModelOptions, Transport
from wordflip.core.text import Example
from wordflip.data.traffic import Message
from wordflip.hardening.copies import Copier
from wordflip.hardening.findings import EditSplit
from wordflip.hardening.inputs import LabelledRow
from wordflip.hardening.material import Material, Training
from wordflip.hardening.options import HardenOptions
from wordflip.hardening.retraining import find_retrainer
from wordflip.hardening.teaching import Teaching
from wordflip.runner.job import Job
from wordflip.runner.observer import Observer
from wordflip.training import trainer
from wordflip.victims.spec import load_victim

ROWS = list({text.split(".")[0] + ".": label for text, label in toys.reviews(110)}.items())
TRAIN, TEST = ROWS[:64], ROWS[64:84]
SHALLOW = {"initializer_range": 0.05, "num_hidden_layers": 1}
"""Small random models with larger weights or more layers learn by luck."""


def retrain(model, out, observer=None, rows=TRAIN[:16], attack=None, messages=(), **settings):
    job = Job.of(TEST, model, {"candidates": "slips,framing", **(attack or {})})
    options = HardenOptions(**{"epochs": 2, "train_batch_size": 8} | settings)
    rows = [LabelledRow(Example(at, text), label) for at, (text, label) in enumerate(rows)]
    out.mkdir(exist_ok=True)
    classes = load_victim(model, ModelOptions(), Transport()).info.labels
    copier, names = Copier(job, classes, EditSplit()), dict(enumerate(classes))
    given = (job, options, observer or Observer(), [Message(*each) for each in enumerate(messages)])
    material = Material(rows, names, classes, copier, *given)
    return find_retrainer(job, "retrain")(material, Teaching(material), out)


def scores(model, form="{}"):
    victim = load_victim(model, ModelOptions(), Transport())
    return torch.as_tensor(victim.score([form.format(text) for text, _ in TEST]))


@pytest.mark.slow
def test_the_consistency_loss_keeps_a_text_and_its_copy_together(tmp_path):
    def sway(weight):
        settings = {"rows": TRAIN[:32], "epochs": 6, "learning_rate": 2e-3, "hardest_of": 1}
        model = retrain(
            tiny.build("bert", num_hidden_layers=1),
            tmp_path / str(weight),
            consistency=weight,
            **settings,
        )
        plain, framed = (scores(model, form).softmax(dim=1) for form in ("{}", "FYI, {} Thanks."))
        return (plain - framed).abs().mean()

    assert sway(50) < sway(0) / 2


@pytest.fixture(scope="module")
def fragile(tmp_path_factory):
    """A classifier that has learnt that courtesies mean "good", so that framings flip it."""
    folder = tmp_path_factory.mktemp("fragile")
    raw = tiny.save(folder / "raw", "bert", **SHALLOW)
    settings = {"epochs": 12, "learning_rate": 3e-3, "holdout": 0, "labels": "bad,good"}
    courtesies = ["Hi there, thanks a lot.", "Sent from my iPhone", "Kind regards, John Smith"]
    courtesies += [
        "Good morning, just so you know",
        "Hello, quick question",
        "Best wishes and cheers",
    ]
    rows = TRAIN + [(text, 1) for text in courtesies * 2]
    wordflip.fine_tune([rows], str(raw), folder / "base", **settings)
    return folder / "base"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The hardened model is not better")
@pytest.mark.parametrize("edits", [True, False])
def test_it_gets_harder_to_flip_because_of_the_edits_and_the_original_is_untouched(
    edits, fragile, tmp_path
):
    original = {path.name: path.read_bytes() for path in fragile.iterdir()}
    audit = {"families": "framing", "judge": "rules", "search": "random", "max_queries": 30}
    training = {"epochs": 60, "train_batch_size": 16, "learning_rate": 5e-4, "edits": edits}
    result = wordflip.harden(
        TRAIN,
        fragile,
        test=ROWS[64:94],
        out=tmp_path,
        precision="float32",
        **audit,
        **training,
    )
    assert (result.summary["attacked_accuracy"]["change"] > 0.2) == edits, result.verdict
    assert {path.name: path.read_bytes() for path in fragile.iterdir()} == original
    loaded = AutoModelForSequenceClassification.from_pretrained(result.hardened_model)
    assert loaded.config.id2label[1] == "good" and not (tmp_path / "checkpoint").exists()


@pytest.mark.slow
def test_it_learns_the_words_of_the_traffic_and_a_fifth_is_kept_unseen(fragile, tmp_path):
    """The messages have a word that no row has, beside words that the teacher knows."""
    marks = ("quick", "john")
    messages = [f"{marks[1 - label]} {text}" for text, label in TRAIN[:60]]
    options = {"rows": TRAIN, "epochs": 12, "learning_rate": 1e-3, "edits": False}
    taught = retrain(fragile, tmp_path, messages=messages, **options)
    record = Training.load(tmp_path)
    assert record.unseen.keys() == {*range(12)} and record.taught + record.without_class == 48

    def lean(model):
        good, bad = (scores(model, mark + " {}").softmax(dim=1)[:, 1].mean() for mark in marks)
        return good - bad

    assert lean(taught) > lean(retrain(fragile, tmp_path / "untaught", **options))


@pytest.mark.slow
def test_training_resumes_to_the_same_weights(saved, tmp_path, monkeypatch):
    steps = []

    class Interrupting(Observer):
        def following_up(self, title, done, total):
            if title == "Hardening":
                steps.append(done)
                if steps == [1, 2]:
                    raise KeyboardInterrupt

    model = str(saved("distilbert"))
    whole = retrain(model, tmp_path / "whole")
    monkeypatch.setattr(trainer, "SAVE_EVERY", 0)
    monkeypatch.setattr(trainer, "SAVING_SHARE", float("inf"))
    with pytest.raises(KeyboardInterrupt):
        retrain(model, tmp_path / "cut", Interrupting())
    assert torch.equal(scores(retrain(model, tmp_path / "cut", Interrupting())), scores(whole))
    assert steps == [1, 2, 3, 4]


@pytest.mark.slow
@pytest.mark.parametrize("family", ["roberta", "gpt2", "t5"])
def test_a_users_own_objects_are_copied_and_never_changed(family, tmp_path):
    pair = tiny.build(family)
    before = scores(pair)
    assert not torch.allclose(
        scores(retrain(pair, tmp_path, rows=TRAIN[:8], epochs=1, hardest_of=1)), before, atol=1e-3
    )
    assert torch.equal(scores(pair), before)


@pytest.mark.slow
def test_one_label_is_trained_and_the_others_stay(tmp_path):
    pair = tiny.build("bert", problem_type="multi_label_classification", **SHALLOW)
    settings = {
        "attack": {"goal_label": "good"},
        "epochs": 8,
        "learning_rate": 3e-3,
        "rows": TRAIN,
    }
    after = scores(retrain(pair, tmp_path, hardest_of=1, **settings))
    moved = (after - scores(pair)).abs().mean(dim=0)
    assert moved[2] > 2 * moved[:2].max()
    assert (after[:, 2] > 0).tolist() == [bool(label) for _, label in TEST]


def test_an_adapter_comes_out_as_an_adapter(saved, tmp_path):
    from peft import LoraConfig, get_peft_model

    base = AutoModelForSequenceClassification.from_pretrained(saved("bert"))
    get_peft_model(base, LoraConfig(task_type="SEQ_CLS")).save_pretrained(tmp_path / "adapter")
    hardened = retrain(str(tmp_path / "adapter"), tmp_path / "out")
    assert (hardened / "adapter_config.json").exists() and not (hardened / "config.json").exists()
    assert not torch.allclose(scores(hardened), scores(tmp_path / "adapter"), atol=1e-3)
