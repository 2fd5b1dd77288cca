"""Writes a report where the user asked, unless that would destroy what it was made from."""

import sys
from pathlib import Path

from wordflip.core.errors import InputError
from wordflip.core.writing import write_atomically
from wordflip.report.terminal import inert
from wordflip.store.findings import CHECKS, FINDINGS
from wordflip.store.journal import RESULTS
from wordflip.store.manifest import MANIFEST
from wordflip.store.run import StoredRun

_RUN_FILES = (MANIFEST, RESULTS, "originals.jsonl", "lessons.jsonl", CHECKS, FINDINGS)


def save(path: Path, content: str | bytes, *sources: StoredRun) -> None:
    """For the command line, which says what it wrote."""
    write_report(path, content, *sources)
    print(f"Wrote {inert(str(path))}", file=sys.stderr)


def write_report(path: Path, content: str | bytes, *sources: StoredRun) -> None:
    target = path.resolve()
    in_a_run = target.name in _RUN_FILES and (target.parent / MANIFEST).exists()
    is_data = any(target == Path(run.manifest.data.name).resolve() for run in sources)
    if in_a_run or (is_data and target.exists()):
        what = "belongs to a run" if in_a_run else "is the data that was attacked"
        raise InputError(f"{path} {what}. Choose another name. Nothing was changed.")
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is a folder or a device. Give the name of a file to write.")
    write_atomically(target, content if isinstance(content, bytes) else content.encode())
