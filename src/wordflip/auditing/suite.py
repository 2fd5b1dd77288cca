"""Writes an audit's checks as a suite, or adds them to an owner's suite."""

import logging
import os
import textwrap
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit

from wordflip.auditing.suite_checks import Entry, class_key, entries_of
from wordflip.checks.format import FORMAT_VERSION, KINDS, Check, Suite
from wordflip.checks.suite_file import SuiteFile
from wordflip.core.errors import InputError
from wordflip.core.options import AttackOptions, DataOptions, ModelOptions, flag_name, split_names
from wordflip.core.printing import counted, escape_control_codes
from wordflip.core.results import Result
from wordflip.core.writing import write_output
from wordflip.data.arrow import hub_id
from wordflip.runner.job import Job
from wordflip.store.findings import SUITE
from wordflip.store.run import StoredRun

_IN_MEMORY = ("texts", "data frame", "data set")
_OPENING = """\
# Checks from an audit. Edit them, add your own, and commit this file. To run them:
#   wordflip test suite.toml --model MODEL
"""
_OWN = """\
# A check of your own might read:
# [[check]]
# name = "our mail footer"
# append = " Sent from the Acme app."
# max_failures = 0.02
"""


def check_suites(out: Path, own: Path | None) -> None:
    """Find a mistake in a suite that will be added to, before any query is spent."""
    for path in filter(None, (out / SUITE, own)):
        if os.path.exists(path):  # noqa: PTH110 (a Path raises if the folder is unreadable)
            SuiteFile.load(path)


def write_suites(job: Job, out: Path, own: Path | None, kept: bool) -> None:
    """Write the run's suite, and add to the owner's. One that was edited is only added to."""
    path, run = out / SUITE, StoredRun.load(out)
    if path.exists() and not _is_unedited(path.read_bytes()):
        _add(job, run, path)
    else:
        text = _whole(job, run, out if kept else None).encode()
        write_output(path, text + _stamp(text))
    if own is not None and not run.faults:
        added = counted(_add(job, run, own), "check")
        logging.getLogger("wordflip").warning("Added %s to %s.", added, own)


def _add(job: Job, run: StoredRun, path: Path) -> int:
    """Add the checks that a suite lacks, and return their number. No line of it is changed.

    A check whose name the file still has, if only in a comment, is not added again.
    """
    entries = entries_of(run)
    if not path.exists():
        write_output(path, _whole(job, run, path.parent).encode())
        return len(entries)
    file = SuiteFile.load(path)
    had = [_cases_of(check) for check in file.suite.check]
    entries = [
        entry
        for entry in entries
        if _toml({"name": entry.keys["name"]}).strip() not in file.text
        and entry.keys["name"] not in (check.name for check in file.suite.check)
        and _cases_of(Check(**entry.keys)) not in had
    ]
    if not entries:
        return 0
    settings, rows = _data(job, run, path.parent) if file.suite.data is None else ({}, "")
    start = _toml({k: v for k, v in settings.items() if k not in file.suite.model_fields_set})
    end = "\n" * (not file.text.endswith("\n")) + "".join(map(_written, entries)) + rows
    line_end = "\r\n" if "\r\n" in file.text else "\n"
    text = start.replace("\n", line_end) + file.text + end.replace("\n", line_end)
    try:
        SuiteFile.parse(path, text)
    except InputError:
        raise InputError(
            f"Cannot add to {path}, whose checks are not written as [[check]] tables. Copy the "
            f"new ones from the audit's {SUITE}. Nothing was changed."
        ) from None
    write_output(path.resolve(), text.encode())
    return len(entries)


def _whole(job: Job, run: StoredRun, folder: Path | None) -> str:
    given = (k for k, v in vars(job.model_options).items() if v != getattr(ModelOptions, k))
    flags = [flag_name(name) for name in given if name not in ("precision", "labels")]
    note = f"Give {', '.join(flags)} as you did to the audit." * bool(flags)
    note += " The audit was invalid, so it gave no checks." * bool(run.faults)
    settings, rows = _data(job, run, folder)
    head = _OPENING + _comment(note.strip()) + _toml({"format_version": FORMAT_VERSION} | settings)
    return f"{head}{''.join(map(_written, entries_of(run)))}\n{_OWN}{rows}"


def _data(job: Job, run: StoredRun, folder: Path | None) -> tuple[dict[str, Any], str]:
    """Return the keys that lead to the audit's rows or, if they have no file, the rows."""
    settings = _changed(job.attack, AttackOptions())
    if job.model_options.labels:
        settings["labels"] = [*split_names(job.model_options.labels)]
    name = job.data.name
    lasting = name not in _IN_MEMORY and not name.startswith("/dev/")
    if lasting and (os.path.exists(name) or hub_id(name)):  # noqa: PTH110
        reading = _changed(job.data_options, DataOptions())
        return {"data": _place(name, folder)} | reading | settings, ""
    lines = []
    for result in run.results:
        row = tomlkit.inline_table()
        row.update(_row(result, run))
        lines.append(f"  {row.as_string()},\n")
    if any(result.pair is not None for result in run.results):
        settings |= {"text_column": "text", "pair_column": "pair"}
    note = 'The audit had no file, so these are its rows. To use a file, set data = "FILE" instead.'
    return settings, f"\n{_comment(note)}[data]\nrows = [\n{''.join(lines)}]\n"


def _row(result: Result, run: StoredRun) -> dict[str, Any]:
    row: dict[str, Any] = {"text": result.text}
    if result.pair is not None:
        row = {"pair": result.pair} | row if result.pair_first else row | {"pair": result.pair}
    if result.labelled and result.label is not None:
        row["label"] = class_key(run, result.label)
    return row


def _changed(options: object, usual: object) -> dict[str, Any]:
    given = {k: v for k, v in vars(options).items() if v != getattr(usual, k)}
    return {k: v for k, v in given.items() if k in Suite.model_fields}


def _place(name: str, folder: Path | None) -> str:
    """Write a path from the suite's folder, unless it was given in full and lies elsewhere."""
    if not os.path.exists(name):  # noqa: PTH110
        return name
    path = Path(os.path.abspath(name))  # noqa: PTH100 (a link in a project is to stay one)
    if folder is None or (Path(name).is_absolute() and not path.is_relative_to(Path.cwd())):
        return path.as_posix()
    try:
        return Path(os.path.relpath(path, folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def _cases_of(check: Check) -> object:
    made = check.model_dump(include={*KINDS, "kind", "rules"} - {"min_accuracy"})
    side = check.only_class if check.min_accuracy is not None else []
    return check.made_by, made, side


def _written(entry: Entry) -> str:
    return f"\n{_comment(entry.comment)}[[check]]\n{_toml(entry.keys)}"


def _toml(keys: Mapping[str, Any]) -> str:
    def item(value: Any) -> Any:
        if isinstance(value, dict):
            (table := tomlkit.inline_table()).update(value)
            return table
        if isinstance(value, Sequence) and not isinstance(value, str):
            (array := tomlkit.array()).extend(value)
            return array.multiline(len(array.as_string()) > 80)
        return value

    return tomlkit.dumps({key: item(value) for key, value in keys.items()})


def _comment(text: str) -> str:
    return "".join(f"# {line}\n" for line in textwrap.wrap(escape_control_codes(text), 98))


def _stamp(text: bytes) -> bytes:
    return (
        b"\n# Until this file is edited, an audit in its folder replaces it (%08x).\n"
        % zlib.crc32(text)
    )


def _is_unedited(content: bytes) -> bool:
    size = len(_stamp(b""))
    return content[-size:] == _stamp(content[:-size])
