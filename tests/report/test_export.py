import csv
import json

import pandas as pd
import pytest
import toys

from wordflip import Run
from wordflip.core.options import DataOptions
from wordflip.data.load import load_data

AWKWARD = [
    "=1+1 fine",
    "+1 fine",
    "-1 fine",
    "@SUM(A1) fine",
    " =1+1 fine",
    "\t=1+1 fine",
    "\r=1+1 fine",
    'fine, "quoted";=1+1\r\nand a second line 😍',
    "fine [bold]\x1b[2J\x9b\u202e\ud800",
]


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_each_format_holds_the_frame(cli, weak, tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    assert cli("export", weak, "--out", path).code == 0
    readers = {"csv": pd.read_csv, "parquet": pd.read_parquet}
    table = readers[suffix](path) if suffix in readers else pd.read_json(path, lines=True)
    run = Run.load(weak)
    frame = run.to_frame()
    pd.testing.assert_frame_equal(table.astype(frame.dtypes), frame)
    assert frame.queries.mean() == pytest.approx(run.summary["queries_per_attack"])
    assert list(frame.text) == [text for text, _ in toys.reviews(40)]


@pytest.mark.parametrize("layout", ["results", "textattack", "training"])
def test_no_cell_is_a_formula(cli, scripted, tmp_path, layout):
    run = scripted("F" * len(AWKWARD), texts=AWKWARD, title="=cmd|calc")
    assert cli("export", run, "--layout", layout, "--out", tmp_path / "out.csv").code == 0
    rows = read_csv(tmp_path / "out.csv")
    assert len(rows) == len(AWKWARD)
    cells = [cell for row in rows for cell in row.values()]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    assert "'=1+1 okay" in cells
    assert AWKWARD[7].replace("fine", "okay") in cells


def test_jsonl_is_exact_and_safe_to_print(cli, scripted, tmp_path):
    run = scripted("F" * len(AWKWARD), texts=AWKWARD)
    printed = cli("export", run).out
    assert [json.loads(line)["text"] for line in printed.splitlines()] == AWKWARD
    assert printed.replace("\n", "").isprintable()
    assert cli("export", run, "--out", tmp_path / "out.parquet").code == 0
    assert list(pd.read_parquet(tmp_path / "out.parquet").text)[:-1] == AWKWARD[:-1]


def test_the_terminal_shows_markup_and_control_codes_as_text(cli, scripted):
    printed = cli("report", scripted("FF", texts=AWKWARD[-2:], title="[/x]\x1b]0;t\x07")).out
    assert r"okay [bold]\x1b[2J\x9b\u202e\ud800" in printed
    assert printed.replace("\n", "").isprintable()


def test_textattack_columns(cli, scripted, tmp_path):
    cli("export", scripted("FRME"), "--layout", "textattack", "--out", tmp_path / "log.csv")
    flipped, *others = pd.read_csv(tmp_path / "log.csv").to_dict("records")
    assert flipped == {
        "original_text": "A fine film, number 0.",
        "perturbed_text": "A okay film, number 0.",
        "original_score": pytest.approx(0.1),
        "perturbed_score": pytest.approx(0.9),
        "original_output": 0,
        "perturbed_output": 1,
        "ground_truth_output": 0,
        "num_queries": 2,
        "result_type": "Successful",
    }
    assert [row["result_type"] for row in others] == ["Failed", "Skipped"]


@pytest.mark.parametrize(
    ("labels", "mapping"), [((0, 1), "0=1,1=0"), (("no", "yes"), "no=1,yes=0")]
)
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_training_set_has_the_datas_labels(cli, attack, model, tmp_path, labels, mapping, suffix):
    rows = [(text, labels[label]) for text, label in toys.reviews(8)]
    run = attack(model("reversed_order"), rows, label_map=mapping)
    path = tmp_path / f"flips.{suffix}"
    assert cli("export", run, "--layout", "training", "--out", path).code == 0
    expected = [(r.adversarial, rows[r.id][1]) for r in Run.load(run).results if r.flipped]
    assert len({label for _, label in expected}) == 2
    assert [(e.text, e.label) for e in load_data(path, DataOptions()).examples] == expected


@pytest.mark.parametrize(
    ("outcomes", "labelled", "code"), [("FR", False, 2), ("RR", True, 2), ("FFEE", True, 3)]
)
def test_no_training_set_without_true_flips(cli, scripted, tmp_path, outcomes, labelled, code):
    run, path = scripted(outcomes, labelled=labelled), tmp_path / "flips.jsonl"
    assert cli("export", run, "--layout", "training", "--out", path).code == code
    assert not path.exists()


def test_nothing_that_a_run_rests_on_is_overwritten(cli, attack, tmp_path):
    data = toys.write_jsonl(tmp_path / "reviews.jsonl", toys.reviews(4))
    run = attack(data=data)
    for path in (data, run / "results.jsonl"):
        before = path.read_bytes()
        assert cli("export", run, "--out", path).code == 2
        assert path.read_bytes() == before
    assert cli("report", run, "--html", tmp_path).code == 2
    assert ".parquet" in cli("export", run, "--out", tmp_path / "out.xls").err


def test_an_unfinished_run_is_exported_but_says_so(cli, partial):
    done = cli("export", partial)
    assert (done.code, len(done.out.splitlines())) == (3, 25)
    assert "Incomplete" in done.err
