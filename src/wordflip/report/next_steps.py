"""Suggests the commands that follow a run, with its own data, model and folder filled in."""

import os
import shlex
from collections.abc import Container, Iterator
from typing import NamedTuple

from wordflip.core.options import AttackOptions, DataOptions, ModelOptions, flag_name
from wordflip.core.printing import escape_control_codes
from wordflip.report.rewrites_text import ADVICE, calls_for_rewrites
from wordflip.store.findings import SUITE
from wordflip.store.run import StoredRun

LARGE_FAULT = 0.15
"""A rate that an audit without findings should have been able to see."""
_OF_THE_TASK = ("target", "goal_label", "cutoff", "min_confidence", "filter", "tactics", "language")
_NOT_REPEATED = ("first", "sample", "precision")


class Step(NamedTuple):
    purpose: str
    command: str
    """Words in capitals, such as TRAIN, are for the user to fill in."""


def next_steps(run: StoredRun) -> list[Step]:
    """Return the most useful first. An invalid or unfinished run's own message says what to do."""
    if run.faults:
        return []
    data, model = _argument(run.manifest.data.name, "DATA"), run.manifest.model.name
    given = ["--model", _argument(model, "MODEL"), *_flags(run)]
    folder, findings = str(run.folder or "RUN"), run.findings
    if findings is None:
        purpose = "Find out what daily use will cost, and what the flips have in common."
        return [_step(purpose, "audit", data, *given)]
    steps = []
    test = data if run.summary["original_accuracy"] is not None else "LABELLED_DATA"
    if run.is_filter and (run.summary["filter"]["evaded"]["low"] or 0) > LARGE_FAULT:
        purpose = "Guard it against padding and disguises. TRAIN is more of its labelled data."
        more = "--test", test, "--method", "guard", "--out", "guarded"
        steps.append(_step(purpose, "harden", "TRAIN", *given, *more))
    traffic = _traffic_flags(run)
    if findings.rules or traffic:
        purpose = "Fix these faults." if findings.rules else "Teach it your users' wording."
        purpose += " TRAIN is the labelled data that the model was trained on."
        more = "--test", test, "--from", folder, "--out", "hardened"
        steps.append(_step(purpose, "harden", "TRAIN", *given, *traffic, *more))
    weak = findings.power is not None and (findings.power.rate or 1) > LARGE_FAULT
    if not findings.rules and (weak or not findings.proposing_ids):
        purpose = "Audit more texts: these could not rule out a large fault."
        steps.append(_step(purpose, "audit", *_more_rows(run, data), *given))
    if findings.suspects and (log := findings.traffic) and log.labelled < log.texts:
        purpose = (
            "Label the suspects, and audit again with --traffic-labels to narrow the estimate."
        )
        sheet = "--layout", "suspects", "--out", "suspects.xlsx"
        steps.append(_step(purpose, "export", folder, *sheet))
    purpose = "Keep this run, and fail a later model whose audit is worse."
    steps.append(_step(purpose, "check", "LATER_RUN", "--baseline", folder))
    if run.folder and (suite := run.folder / SUITE).exists():
        purpose = "Repeat these checks, and your own, on every commit. It needs no search."
        of_model = [*given[:2], *_flags(run, ModelOptions().identity())]
        steps.append(_step(purpose, "test", str(suite), *of_model))
    if calls_for_rewrites(run):
        steps.append(_step(ADVICE, "audit", data, *given, "--rewriter", "default"))
    if findings.traffic is None:
        purpose = "Estimate the accuracy on a log of your users' messages. It needs no labels."
        steps.append(_step(purpose, "audit", data, *given, "--traffic", "MESSAGES"))
    return steps


def _traffic_flags(run: StoredRun) -> list[str]:
    """Name the audit's log again, if it was a file."""
    if (log := run.manifest.traffic) is None or log.path is None:
        return []
    return ["--traffic", log.path, *(["--traffic-column", log.column] if log.column else [])]


def _more_rows(run: StoredRun, data: str) -> list[str]:
    """Ask for a larger sample, or for other data if the run took all that there was."""
    rows, settings = len(run.results), run.manifest.settings
    took_all = rows < (settings.get("sample") or settings.get("first") or rows + 1)
    return ["MORE_DATA"] if took_all else [data, "--sample", str(max(300, 2 * rows))]


def _step(purpose: str, *words: str) -> Step:
    return Step(purpose, escape_control_codes(shlex.join(["wordflip", *words])))


def _argument(name: str, placeholder: str) -> str:
    """Return a name that a command can take. A Python object's name is none."""
    is_address = os.path.exists(name) or "/" in name or ":" in name  # noqa: PTH110 (any length)
    return name if is_address else placeholder


def _flags(run: StoredRun, only: Container[str] | None = None) -> Iterator[str]:
    """Yield the flags without which the data or the model would be read in another way."""
    defaults = DataOptions().identity() | ModelOptions().identity()
    defaults |= {k: v for k, v in AttackOptions().identity().items() if k in _OF_THE_TASK}
    if run.is_filter:  # whose audit balances its sample unasked
        del defaults["balanced"]
    for name, default in defaults.items():
        value, flag = run.manifest.settings.get(name, default), flag_name(name)
        if value == default or name in _NOT_REPEATED or name not in (only or defaults):
            continue
        if isinstance(value, bool):
            yield flag if value else flag.replace("--", "--no-", 1)
        else:
            for each in value if isinstance(value, list) else [value]:
                yield from (flag, str(each))
