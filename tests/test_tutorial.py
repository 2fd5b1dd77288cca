"""The tutorial's commands, run in order as a reader would."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_tutorial_works_as_written(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    ran, printed = [], ""
    for language, block in blocks:
        if language == "python":
            (tmp_path / "fixed.py").write_text(block)
        elif language == "text":
            assert block.strip() in " ".join(printed.split())
        else:
            for line in block.splitlines():
                words = shlex.split(line, comments=True)
                done = subprocess.run(
                    [sys.executable, "-m", *words], cwd=tmp_path, capture_output=True, text=True
                )
                assert done.returncode == line.endswith("# exits 1"), done.stdout + done.stderr
                printed = done.stdout
                ran.append(words[1])
    assert ran == ["audit", "check", "replay", "audit", "compare", "check"]
    assert (tmp_path / "runs/today/report.html").exists()
