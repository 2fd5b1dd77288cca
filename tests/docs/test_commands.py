"""Runs each page's commands and Python blocks in order, as a reader would."""

import os
import re
import runpy
import shutil
import socket
import sys
import threading
import tomllib

import joblib
import pandas as pd
import pytest
import skops.io
import uvicorn
from doc_pages import CLI, PAGES, ROOT, blocks, command_lines, name, words
from filters import sweets
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from wordflip.cli import main

STAND_INS = {
    "./my-bert": "my-bert.skops",
    "./my-next-bert": "my-next-bert.skops",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": "my-bert.skops",
}
ONLY_PARSED = {
    "$MATERIAL": "needs the benchmark material",
    "wordflip study studies/": "needs Hub data sets and large models",
    "wordflip train": "trains a transformer",
    "--model prompt:": "needs a language model",
    "--model openai:": "needs a chat server",
    "--rewriter default": "needs a large language model",
    "--ray-address": "needs a cluster",
}
SERVER = "127.0.0.1:8000"


@pytest.fixture(scope="module")
def readers_files(tmp_path_factory):
    """Small versions of the data and models that the docs take the reader to have."""
    folder = tmp_path_factory.mktemp("reader")
    shutil.copytree(ROOT / "examples", folder / "examples")
    reviews = pd.read_csv(ROOT / "examples/reviews.csv").sample(frac=1, random_state=0)
    for file, start in (("reviews.csv", 0), ("train.csv", 12), ("test.csv", 24)):
        reviews[start : start + 12].to_csv(folder / file, index=False)
    for file, strength in (("my-bert.skops", 10), ("my-next-bert.skops", 11)):
        pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression(C=strength))
        skops.io.dump(pipeline.fit(reviews.text, reviews.label), folder / file)
    reviews[36:76][["text"]].to_csv(folder / "log.csv", index=False)
    reviews[36:46].to_csv(folder / "labelled.csv", index=False)
    (folder / "pairs.jsonl").write_text('{"text": "A good film.", "adversarial": "A bad film."}\n')
    messages = pd.DataFrame(sweets.rows(420), columns=["text", "label"]).drop_duplicates()
    messages["label"] = messages.label.map({"fine": "ham", "sweets": "spam"})
    messages[:36].to_csv(folder / "messages.csv", index=False)
    messages[36:].to_csv(folder / "more-messages.csv", index=False)
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10))
    joblib.dump(pipeline.fit(messages.text[36:], messages.label[36:]), folder / "filter.joblib")
    return folder


class Reader:
    """Follows one page in the working folder."""

    def __init__(self, request, monkeypatch, capsys):
        self.request, self.monkeypatch, self.capsys = request, monkeypatch, capsys
        self.printed = ""

    def follow(self, language, block):
        if file := re.match(r"# (\w+\.(?:py|toml))\n", block):
            (self.folder / file[1]).write_text(block, "utf-8")
        elif language == "python":
            self.run_python(block)
        elif language == "text":
            assert block.strip() in " ".join(self.printed.split())
        else:
            assert language in ("sh", "yaml"), f"This block would go untested:\n{block}"
            for line in command_lines(language, block):
                if is_run(line):
                    self.run_command(line)

    @property
    def folder(self):
        return self.request.getfixturevalue("tmp_path")

    def run_python(self, block):
        names = {}
        exec(block, names)
        for test in [names[key] for key in names if key.startswith("test_")]:
            test(self.folder / "pytest")
        self.printed = self.capsys.readouterr().out

    def run_command(self, line):
        if SERVER in line:
            line = line.replace(SERVER, self.serve())
        command = [STAND_INS.get(word, word) for word in words(line)]
        names_edits = "--recipe" in command or "--candidates" in command  # so it has no judge
        if command[1] in ("audit", "attack", "harden", "judge") and not names_edits:
            command += ["--judge", "rules"]
        self.monkeypatch.setattr(sys, "argv", command)
        with pytest.raises(SystemExit) as stop:
            main()
        self.printed, errors = self.capsys.readouterr()
        expected = {1} if line.endswith("# exits 1") else {0}
        if command[1] == "harden":  # twelve rows are too few to show a gain
            expected = {0, 1}
        assert stop.value.code in expected, f"{line}\n{self.printed}\n{errors}"
        if "runs/today" in command and command[1] == "audit":
            shutil.copytree("runs/today", "released")  # the baseline of the example for CI

    def serve(self):
        """Serves the page's app.py on a free loopback port, and returns its address."""
        listener = socket.create_server(("127.0.0.1", 0))
        server = uvicorn.Server(uvicorn.Config(runpy.run_path("app.py")["app"], log_config=None))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        self.request.addfinalizer(thread.join)
        self.request.addfinalizer(lambda: setattr(server, "should_exit", True))
        return f"127.0.0.1:{listener.getsockname()[1]}"


def is_run(line):
    return words(line)[0] == "wordflip" and not any(part in line for part in ONLY_PARSED)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")  # the gate warns of so few rows
@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_page_works_as_written(page, readers_files, tmp_path, request, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(readers_files, tmp_path, dirs_exist_ok=True))
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(os, "environ", os.environ | {"WORDFLIP_CACHE": str(tmp_path / "cache")})
    monkeypatch.setattr("wordflip.hardening.teaching.RAREST_WORD", 5.0)  # fewer words to encode
    reader = Reader(request, monkeypatch, capsys)
    for language, block in blocks(page):
        reader.follow(language, block)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_every_command_parses(page):
    for line in (line for block in blocks(page) for line in command_lines(*block)):
        match words(line):
            case ["wordflip", command, *arguments]:
                CLI[command].make_context(command, arguments)
            case ["make", target]:
                assert f"\n{target}:" in (ROOT / "Makefile").read_text(), line
            case ["pip", "install", requirement]:
                project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
                assert requirement.strip(".[]") in project["optional-dependencies"], line
            case ["python", script, *arguments] if script.endswith(".py"):
                source = (ROOT / script).read_text("utf-8")
                assert all(f'"{word}"' in source for word in arguments if word[:2] == "--"), line
            case [program, *_]:
                assert program == "export" or "textattack-env" in line, f"Unchecked: {line}"
