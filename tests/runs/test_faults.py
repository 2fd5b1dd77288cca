"""Each fault gets a clear message, no traceback, and loses nothing."""

import ctypes
import json
import os
import resource
import subprocess
import sys

import pytest
import toys
from runs.harness import PAPER_FLAGS, attack, message_of, snapshot, summary_of, write_model

from wordflip import Run
from wordflip.core.errors import InputError
from wordflip.runner.execute import Observer

ROWS = toys.reviews(24)


@pytest.fixture
def command(tmp_path):
    """Attacks rows.jsonl into `out`, from the test's folder."""
    toys.write_jsonl(tmp_path / "rows.jsonl", ROWS)

    def run(*flags, data="rows.jsonl", model=toys.MODEL, before=None):
        line = toys.command("attack", data, "--model", model, "--out", "out", "--json")
        return subprocess.run(
            [*line, *PAPER_FLAGS, *map(str, flags)],
            capture_output=True,
            text=True,
            cwd=tmp_path,
            preexec_fn=before,
            env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        )

    return run


@pytest.mark.parametrize("room", [100, 5000])
def test_a_full_disk(room, command, tmp_path):
    """A limit on file size makes the system refuse writes part-way, just as a full disk does."""
    done = command(before=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert "Free some space" in message_of(done, 3)
    if room > 1000:
        assert 0 < summary_of(done, 3)["examples"] < len(ROWS)
    assert attack(ROWS, tmp_path / "out").results == attack(ROWS, tmp_path / "whole").results


def obey_permissions():
    """Root ignores file modes, unless it gives up CAP_DAC_OVERRIDE (1) by PR_CAPBSET_DROP (24)."""
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(24, 1, 0, 0, 0) == 0


@pytest.mark.parametrize("begun", [False, True])
def test_a_read_only_folder(begun, command, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    if begun:
        attack(ROWS, out)
        (out / "results.jsonl").write_text("")
    before = snapshot(out)
    out.chmod(0o555)
    assert "Cannot write to out" in message_of(command(before=obey_permissions), 2)
    assert snapshot(out) == before


def test_two_runs_on_one_folder(command, tmp_path):
    second = []

    class Intruder(Observer):
        def finished(self, result):
            second.append(second[0] if second else command())

    first = attack(ROWS, tmp_path / "out", observer=Intruder())
    assert "Another run is writing to out" in message_of(second[0], 2)
    assert first.results == attack(ROWS, tmp_path / "alone").results


def replace_line(path, content):
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([lines[0], content + b"\n", *lines[2:]]))


def change_field(path, name, value):
    record = json.loads(path.read_bytes().splitlines()[1])
    replace_line(path, json.dumps(record | {name: value}).encode())


def change_manifest(out, **fields):
    path = out / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


DAMAGE = {
    "newer": (lambda out: change_manifest(out, format_version=4), "Upgrade wordflip"),
    "manifest field": (lambda out: change_manifest(out, planned_ids=None), "is damaged"),
    "manifest cut": (lambda out: os.truncate(out / "manifest.json", 50), "is damaged"),
    "manifest gone": (lambda out: (out / "manifest.json").unlink(), "not a run folder"),
    "bytes": (lambda out: replace_line(out / "results.jsonl", b"\xff\x00"), "Line 2 of"),
    "no record": (lambda out: replace_line(out / "results.jsonl", b"[1]"), "Line 2 of"),
    "status": (lambda out: change_field(out / "results.jsonl", "status", "won"), "Line 2 of"),
    "queries": (lambda out: change_field(out / "results.jsonl", "queries", "many"), "Line 2 of"),
    "id": (lambda out: change_field(out / "results.jsonl", "id", None), "Line 2 of"),
    "original": (lambda out: change_field(out / "originals.jsonl", "output", 3), "Line 2 of"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_or_newer_folder(kind, tmp_path):
    attack(ROWS[:4], tmp_path)
    results = tmp_path / "results.jsonl"
    results.write_bytes(b"".join(results.read_bytes().splitlines(keepends=True)[:3]))
    damage, said = DAMAGE[kind]
    damage(tmp_path)
    kept = snapshot(tmp_path)["results.jsonl"]
    with pytest.raises(InputError, match=said):
        attack(ROWS[:4], tmp_path)
    assert snapshot(tmp_path)["results.jsonl"] == kept


def test_an_out_that_is_something_else(command, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/thesis.tex").write_text("years of work")
    assert "holds other files, such as thesis.tex" in message_of(command(), 2)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["thesis.tex"]
    with pytest.raises(InputError, match="Not a directory"):
        attack(ROWS, tmp_path / "out/thesis.tex")
    assert (tmp_path / "out/thesis.tex").read_text() == "years of work"


def test_a_model_that_prints_leaves_the_json_clean(command, tmp_path):
    chatty = """
        if calls == 1:
            print("from print")
            sys.__stdout__.write("from the first stdout")
            os.system("echo from a child")
    """
    done = command(model=write_model(tmp_path, chatty))
    assert summary_of(done, 0)["examples"] == len(ROWS)
    assert done.stderr.count("from ") == 3


def test_a_model_that_calls_sys_exit_is_no_success(command, tmp_path):
    done = command(model=write_model(tmp_path, "if calls > 5: sys.exit(0)"))
    assert summary_of(done, 3)["state"] == "incomplete"
    assert "SystemExit: 0" in message_of(done, 3)


def test_a_paused_run_prints_its_summary(command, tmp_path):
    done = command("--max-texts", 10)
    assert summary_of(done, 3) == Run.load(tmp_path / "out").summary
    assert message_of(done, 3).count("--max-texts 10") == 1


MISTAKES = {
    "no file": ({"data": "nowhere.csv"}, (), "nowhere.csv"),
    "no column": ({}, ("--text-column", "body"), "body"),
    "no model": ({"model": "nowhere.py:predict"}, (), "no file nowhere.py"),
    "unknown label": ({}, ("--labels", "sad,glad", "--label-map", "0=sad,1=mad"), "mad"),
    "wrong shape": ({"model": "mine.py:short"}, (), "Expected one row"),
    "exits on import": ({"model": "script.py:predict"}, (), "script.py failed to load"),
    "broken search": ({}, ("--search", "mine.py:search"), "Your search failed"),
}


@pytest.mark.parametrize("kind", MISTAKES)
def test_a_mistake_gets_one_message(kind, command, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def short(texts): return [[0.2, 0.8]]\ndef search(problem): yield problem.wrods"
    )
    (tmp_path / "script.py").write_text("import sys; sys.exit(0)")
    given, flags, said = MISTAKES[kind]
    done = command(*flags, **given)
    assert said in message_of(done, 2)
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)


BARE = """
import os, runpy, sys

def no_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        os._exit(99)

class CoreOnly:
    def find_spec(self, name, path, target=None):
        if name in ("torch", "transformers", "sentence_transformers", "datasets", "sklearn", "ray"):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)

sys.addaudithook(no_network)
sys.meta_path.insert(0, CoreOnly())
import wordflip
assert "numpy" not in sys.modules
runpy.run_module("wordflip", run_name="__main__")
"""


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        (["attack", "--help"], 0, "--max-queries"),
        (["attack", "--text", "a good film", "--model", toys.MODEL, "--json"], 0, '"attacked": 1'),
        (["attack", "--text", "a good film"], 2, 'pip install ".[hf]"'),
        (["attack", "--text", "good", "--model", toys.MODEL, "--workers", "2"], 2, '".[ray]"'),
    ],
)
def test_with_no_extras_and_no_network(line, code, said, tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", BARE, *line], capture_output=True, text=True, cwd=tmp_path
    )
    assert said in message_of(done, code) + done.stdout
