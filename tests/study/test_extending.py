"""Runs the examples of docs/extending.md as they are printed."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from wordflip.cli import build_app

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
FILES = re.findall(r"```(?:python|toml)\n# (\S+)\n(.*?)```", PAGE, re.DOTALL)
COMMANDS = re.findall(r"```sh\nwordflip (.*)\n```", PAGE)


def test_no_example_is_passed_over():
    assert len(FILES) + len(COMMANDS) == PAGE.count("```") // 2 > 0


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_finds_flips(command, tmp_path, monkeypatch):
    for name, content in FILES:
        (tmp_path / name).write_text(content)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    done = CliRunner().invoke(build_app(), [*shlex.split(command), "--json"])
    assert done.exit_code == 0, (done.exception, done.output)
    printed = json.loads(done.stdout)
    summaries = printed["tables"]["searches"] if "tables" in printed else [printed]
    assert all(summary["success_rate"] > 0 for summary in summaries)
    assert len({summary["queries_per_attack"] for summary in summaries}) == len(summaries)
