"""Reads and checks all that a hardening is given, before any query is spent or file is written."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from wordflip.auditing.workflow import audit_job
from wordflip.checks.planning import Plan, plan_suite
from wordflip.checks.suite_file import SuiteFile
from wordflip.core.errors import InputError
from wordflip.core.options import names_of, split_options
from wordflip.core.printing import counted
from wordflip.core.text import REWRITES
from wordflip.data.dataset import Dataset
from wordflip.data.traffic import Traffic
from wordflip.hardening import folder
from wordflip.hardening.findings import load_audit
from wordflip.hardening.inputs import load_sources
from wordflip.hardening.options import AUDITED_ROWS, TEST_ROWS, HardenOptions
from wordflip.rewriting.choice import DEFAULT
from wordflip.runner.job import Job
from wordflip.runner.parts import has_rewrites, sources_in
from wordflip.runner.registry import SOURCES
from wordflip.runner.rewriting import rewriter_for
from wordflip.store.manifest import MANIFEST, Manifest
from wordflip.store.run import StoredRun
from wordflip.traffic.messages.step import with_traffic
from wordflip.training.folder import check_apart

_FILE_OPTIONS = (
    "search",
    "bins",
    "memory",
    "thesaurus",
    "vectors",
    "mlm_model",
    "similarity_model",
)
_INPUTS = ("traffic", "traffic_column", "traffic_labels", "suite", "from_run")

_log = logging.getLogger("wordflip")


@dataclass(frozen=True)
class Setup:
    options: HardenOptions
    audit: Job
    """Of the original, and as anyone's would be."""
    tested: Job
    """It has the rows of the verdict, which may be more."""
    training: Job
    """It has the training rows and the traffic. The test labels too say what is neutral."""
    all_tests: Dataset
    dropped: int
    found_by: StoredRun | None
    """The audit of --from."""
    suite: Plan | None

    @property
    def traffic(self) -> Traffic | None:
        return self.training.traffic

    @classmethod
    def of(
        cls, train: Any, model: Any, test: Any, out: Path, families: Any, given: Mapping[str, Any]
    ) -> Self:
        given = {name: value for name, value in given.items() if value is not None}
        for name in given.keys() & {"budget", "style"}:
            raise InputError(f"harden has no option '{name}'. Give it to an audit of the result.")
        own = {name: given.pop(name) for name in names_of(HardenOptions) & given.keys()}
        (options,) = split_options(own, HardenOptions)
        traffic, column, labels, suite, from_run = (given.pop(name, None) for name in _INPUTS)
        found_by = None if from_run is None else load_audit(from_run)
        families = _with_families_of(found_by, families)
        # Rewrites are dear, so the audits have them only if the family is named.
        rewriter = given.pop("rewriter", DEFAULT if has_rewrites(families) else None)
        given |= {"rewriter": rewriter} if has_rewrites(families) else {}
        chosen = bool(given.keys() & {"first", "sample"})
        of_verdict = given if chosen else {"sample": TEST_ROWS, "balanced": False} | given

        tested = audit_job(test, model, families, of_verdict)
        inputs = [model, train, test, traffic, suite, rewriter, found_by and found_by.folder]
        inputs += [getattr(tested.attack, name) for name in _FILE_OPTIONS]
        inputs += [] if _is_own_sheet(labels, out) else [labels]
        check_apart(out, [*inputs, *sources_in(tested.attack.candidates)])
        data, tests, dropped = load_sources(train, test, tested)
        if dropped:
            _log.warning("Dropped %s that the training data has too.", counted(dropped, "test row"))
            tested = audit_job(test := tests, model, families, of_verdict)
        audit = tested
        if not chosen:
            audit = audit_job(test, model, families, given | {"sample": _audited(out, given)})

        data = data.select(None, options.train_rows, audit.attack.seed)
        pooled = replace(data, reference=[*audit.data.reference, *data.reference])
        training = replace(audit, data=pooled, attack=replace(audit.attack, rewriter=rewriter))
        training = with_traffic(training, traffic, column, labels)
        if rewriter is not None:
            rewriter_for(training).close()  # so that a wrong one is named at once
        plan = None if suite is None else plan_suite(SuiteFile.load(Path(suite)))
        return cls(options, audit, tested, training, tests, dropped, found_by, plan)


def _with_families_of(audit: StoredRun | None, families: Any) -> Any:
    """Add the family of every finding to the edits."""
    chosen, findings = sources_in(families or "everyday"), audit and audit.findings
    rules = findings.rules if findings else []
    more = [r.family for r in rules if r.family in SOURCES and r.family not in (*chosen, REWRITES)]
    return [*chosen, *dict.fromkeys(more)] if more else families


def _audited(out: Path, given: Mapping[str, Any]) -> Any:
    """Return the audits' sample. A folder goes on with its own, as the default was once another."""
    first = out / folder.AUDITS[0]
    if given.get("fresh") or not (first / MANIFEST).is_file():
        return AUDITED_ROWS
    return Manifest.load(first).settings.get("sample")


def _is_own_sheet(labels: Any, out: Path) -> bool:
    return isinstance(labels, str | Path) and Path(labels).resolve() == out.resolve() / folder.SHEET
