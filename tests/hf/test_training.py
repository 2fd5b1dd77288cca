import json
import shutil
from pathlib import Path

import pytest
import torch
import toys
from hf import tiny
from transformers import AutoModel
from typer.testing import CliRunner

from wordflip.cli import build_app
from wordflip.core.errors import InputError
from wordflip.core.options import DataOptions
from wordflip.training import fine_tune, trainer
from wordflip.training.corpus import load_corpus
from wordflip.training.folder import check_replaceable
from wordflip.training.options import TrainOptions

ROWS = [
    (f"{noun} is" + f" {word}" * times, label)
    for noun in toys.NOUNS
    for label, word in (("no", "bad"), ("yes", "good"))
    for times in (2, 3, 4)
]
QUICK = {"epochs": 10, "learning_rate": 0.005, "holdout": 0.2}


def corpus(*sources, labels=None, **options):
    return load_corpus(sources, DataOptions(**options), TrainOptions(labels=labels))


@pytest.mark.slow
@pytest.mark.parametrize(
    "family", ["distilbert", "deberta-v2", "gpt2", "gpt_neo", "t5", "llama", "xlnet"]
)
def test_each_family_learns_from_a_base_without_a_head(tmp_path, family):
    scale = {} if family == "t5" else {"initializer_range": 0.02}
    base = tiny.save(tmp_path / "base", family, AutoModel, **scale)
    rows = [*ROWS, ("a </s> is <|endoftext|> good", "yes"), ("", "no")]
    trained = fine_tune([rows], str(base), tmp_path / "out", **QUICK)
    assert trained.labels == ("no", "yes")
    assert trained.training_rows + trained.held_out_rows == 61
    assert 12 <= trained.held_out_rows <= 15  # near copies are held out together
    assert trained.accuracy > 0.9


def test_a_step_is_one_batch_however_many_gpus_or_passes_there_are(saved, tmp_path, monkeypatch):
    sizes, steps, logits = [], [], trainer.Trainer.logits

    def counted(self, rows):
        sizes.append(len(rows) * torch.is_grad_enabled())
        return logits(self, rows)

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr(trainer.Trainer, "logits", counted)
    monkeypatch.setattr(trainer, "TOKENS_PER_PASS", 16)
    options = {"epochs": 1, "batch_size": 10, "holdout": 0}
    fine_tune(
        [ROWS], saved("bert"), tmp_path, on_step=lambda *_: steps.append(sum(sizes)), **options
    )
    assert steps == [10, 20, 30, 40, 50, 60] and max(sizes) < 10


def test_training_resumes_to_the_same_weights_unless_the_settings_changed(
    saved, tmp_path, monkeypatch
):
    def weights(name, stop=None, **options):
        steps = []

        def on_step(done, total):
            steps.append(done)
            if done == stop:
                raise KeyboardInterrupt

        fine_tune(
            [ROWS], saved("bert"), tmp_path / name, on_step=on_step, epochs=1, holdout=0, **options
        )
        assert not list((tmp_path / name).glob("unfinished*"))
        return steps, (tmp_path / name / "model.safetensors").read_bytes()

    _, whole = weights("whole")
    monkeypatch.setattr(trainer, "SAVE_EVERY", 0)
    monkeypatch.setattr(trainer, "SAVING_SHARE", float("inf"))
    for options, steps in (({}, [3, 4]), ({"learning_rate": 1e-3}, [1, 2, 3, 4])):
        with pytest.raises(KeyboardInterrupt):
            weights("cut", stop=2, **options)
        assert weights("cut") == (steps, whole)


def test_the_command_trains_further_on_exported_flips_and_keeps_the_head(saved, tmp_path):
    names = {"no": "bad", "yes": "good"}
    own = tmp_path / "own.csv"
    own.write_text(
        "body,verdict\nIt is fine,fair\n" + "".join(f"{t},{names[n]}\n" for t, n in ROWS)
    )
    flips = toys.write_jsonl(tmp_path / "flips.jsonl", [("The film is estimable", "good")])
    out = tmp_path / "out"
    flags = ["--text-column", "body", "--label-column", "verdict", "--epochs", 1, "--json"]
    command = ["train", own, flips, "--model", saved("bert"), "--out", out, *flags]
    for _ in range(2):  # its own earlier output may be replaced
        done = CliRunner().invoke(build_app(), list(map(str, command)), catch_exceptions=False)
        summary = json.loads(done.stdout)
    assert summary["kept_head"]
    assert summary["training_rows"] + summary["held_out_rows"] == len(ROWS) + 2
    assert "no better than" in done.stderr  # four small steps cannot teach a random model
    assert tiny.load(out).info.labels == tiny.LABELS
    assert not list(tmp_path.glob(".*"))


def test_a_failed_training_leaves_the_earlier_model_whole(saved, tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    base, out = str(saved("distilbert")), tmp_path / "out"
    assert not fine_tune([ROWS], base, out, epochs=1).kept_head  # it has three other classes
    before = {path: path.read_bytes() for path in out.iterdir()}
    with pytest.raises(KeyboardInterrupt):
        fine_tune([ROWS], base, out, on_step=interrupt)
    assert {path: path.read_bytes() for path in tmp_path.glob("*/*")} == before


def test_only_what_training_wrote_may_be_overwritten(saved, tmp_path):
    with pytest.raises(InputError, match="holds other files"):
        fine_tune([ROWS], "unused", saved("bert"))
    shutil.copy(Path(__file__).parents[1] / "fixtures/training-v1.json", tmp_path / "training.json")
    (tmp_path / "config.json").touch()
    check_replaceable(tmp_path)
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match=r"notes\.txt"):
        check_replaceable(tmp_path)
    with pytest.raises(InputError, match="is a file"):
        check_replaceable(tmp_path / "notes.txt")


@pytest.mark.parametrize(
    ("given", "options", "classes", "indices"),
    [
        ([1, 0, 10], {}, ("0", "1", "10"), [1, 0, 2]),
        ([2, 1, 2], {}, ("1", "2"), [1, 0, 1]),
        ([1, -1, 1], {}, ("-1", "1"), [1, 0, 1]),
        (["Spam", "ham", "spam"], {}, ("ham", "Spam"), [1, 0, 1]),
        ([0, 1, 0], {"labels": "pos,neg"}, ("pos", "neg"), [0, 1, 0]),
        ([1, 5, 4], {"label_map": "1=neg,4=pos,5=pos"}, ("neg", "pos"), [0, 1, 1]),
    ],
)
def test_classes_come_from_the_data_or_the_flags(given, options, classes, indices):
    found = corpus(list(zip("abc", given, strict=True)), **options)
    assert found.classes == classes
    assert [row.label for row in found.rows()[0]] == indices


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["one", "two"], "no labels"),
        ([("one", 1), ("two", 1)], "only one"),
        ([("one", "a"), ("two", "b"), ("three", "")], "a blank in row 2"),
        ([(f"text {n}", n) for n in range(50)], "cannot be classes"),
    ],
)
def test_data_that_cannot_be_learnt_from_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        corpus(rows)


def test_a_held_out_text_is_never_trained_on_even_if_it_is_repeated():
    training, held_out = corpus(ROWS * 2, [*ROWS, ("extra", "no")]).split(0.25, seed=1)
    assert {row.label for row in held_out} == {0, 1}
    assert not {row.text for row in training} & {row.text for row in held_out}
    assert "extra" in {row.text for row in training}


def test_a_data_set_gives_its_train_split_and_its_class_names():
    import datasets

    names = datasets.ClassLabel(names=["ham", "eggs"])
    splits = {
        split: datasets.Dataset.from_dict({"text": [split, "more"], "label": [1, 0]})
        for split in ("test", "train")
    }
    found = corpus(datasets.DatasetDict(splits).cast_column("label", names))
    assert found.classes == ("ham", "eggs")
    assert found.rows() == [[("train", 1), ("more", 0)]]
