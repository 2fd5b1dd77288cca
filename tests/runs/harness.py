"""Shared by the tests of runs."""

import json
import textwrap
from pathlib import Path

import toys

from wordflip import Run
from wordflip.runner.execute import execute
from wordflip.runner.job import Job

PAPER = {"search": "hybrid", "candidates": "wordnet"}
PAPER_FLAGS = ("--search", "hybrid", "--candidates", "wordnet")

MODEL_FILE = """
import os, signal, sys
from pathlib import Path
sys.path.append({tests!r})
import toys

HERE = Path(__file__).parent
calls = 0

def once(name):
    '''True for the first process to ask.'''
    try:
        (HERE / name).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True

def predict(texts):
    global calls
    calls += 1
    with (HERE / "tally").open("a") as file:
        file.write(f"{{len(texts)}} {{os.getpid()}}\\n")
{body}
    return toys.sentiment(texts)
"""


def write_model(folder, body=""):
    """A --model value for the toy model, which keeps a tally and runs `body` in each call."""
    body = textwrap.indent(textwrap.dedent(body), "    ")
    (folder / "model.py").write_text(
        MODEL_FILE.format(tests=str(Path(toys.__file__).parent), body=body)
    )
    return f"{folder / 'model.py'}:predict"


def calls(folder):
    """(texts, process id) for each call of that model."""
    return [tuple(map(int, line.split())) for line in (folder / "tally").read_text().splitlines()]


def tally(folder):
    return sum(size for size, _ in calls(folder))


def attack(rows, out, model=toys.MODEL, observer=None, **options):
    execute(Job.of(rows, model, PAPER | options), out, observer)
    return Run.load(out)


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


def summary_of(done, code):
    """Checks that a --json command ended cleanly, with nothing but the summary as its output."""
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout)


def message_of(done, code):
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == code, done.stderr
    return " ".join(done.stderr.split())
