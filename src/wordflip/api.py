"""Attack one text, or run many, from Python."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wordflip.core.profiles import ATTACK
from wordflip.core.results import Result
from wordflip.core.writing import explaining_no_temporary_folder, temporary_folder
from wordflip.runner.execute import execute
from wordflip.runner.job import Job
from wordflip.store.folder import pack, unpack
from wordflip.store.run import StoredRun

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Run(StoredRun):
    """The results of a run, finished or not."""

    _files: Mapping[str, bytes] = field(default_factory=dict, compare=False, kw_only=True)
    """The files of a run that has no folder, kept so that it can still be saved."""

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> "Run":
        """Write the run's folder, as `out=` would have, and return the run as read from there."""
        path = Path(folder)
        if self.folder is None or self.folder.resolve() != path.resolve():
            files = self._files if self.folder is None else pack(self.folder)
            unpack(files, self.manifest, path, overwrite)
        saved = Run.load(path)
        if saved.findings is not None:
            from wordflip.auditing.workflow import write_page

            write_page(saved)
        return saved

    def to_frame(self) -> "pd.DataFrame":
        """Return a data frame with a row for each example. docs/reference.md lists the columns."""
        from wordflip.report.export import results_table
        from wordflip.report.formats import to_frame

        return to_frame(results_table(self))

    def _repr_html_(self) -> str:
        from wordflip.report.page import notebook_view

        return notebook_view(self)


def run(data: Any, model: Any, *, out: str | PathLike[str] | None = None, **options: Any) -> Run:
    """Attack many texts.

    `data` is a file, a Hub data set, a data frame, or a list of texts or (text, label) pairs.
    `model` is any `--model` value, or a function, estimator, pipeline or (model, tokenizer).
    `options` are the flags of `wordflip attack` with underscores, such as `max_queries=100`.
    Unless they name `candidates` or a `recipe`, the edits, limits and judge are an audit's.
    With `out` the run is saved there, and the same call resumes it.

    An invalid run is returned with a warning: see `Run.state` and `Run.summary["problems"]`.
    """
    job = Job.of(data, model, options, ATTACK, None if out is None else Path(out))
    return _finished(partial(execute, job), out)


def audit(
    data: Any,
    model: Any,
    *,
    families: Any = "everyday",
    style: str | Iterable[str] | None = None,
    traffic: Any = None,
    suite: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None,
    **options: Any,
) -> Run:
    """Find the weaknesses that a model will meet in daily use, and what they have in common.

    `data`, `model` and `out` are as for `run`, and `options` are the flags of `wordflip audit`.
    `style` names the styles to forecast, and `summary["forecast"]` has their figures.
    `traffic` is a log of messages: a file, a data frame or a list. So is `traffic_labels`.
    `suite` is a suite of your own, to which the audit adds its checks.
    The result has `findings`. With `out`, that folder holds them, `report.html` and `suite.toml`.
    """
    from wordflip.auditing import workflow

    options["style"] = style
    options["traffic"] = traffic
    job = workflow.audit_job(data, model, families, options, None if out is None else Path(out))
    own = None if suite is None else Path(suite)
    finished = _finished(partial(workflow.carry_out, job, suite=own, kept=out is not None), out)
    if out is not None:
        workflow.write_page(finished)
    return finished


@dataclass(frozen=True, repr=False)
class Hardened:
    """A hardened model, and whether it is better than the original."""

    model: Any
    """The one to ship, as `audit`, `run` and `--model` take it: the original, unless `passed`."""
    passed: bool
    verdict: str
    before: Run
    after: Run
    summary: Mapping[str, Any]
    """What `wordflip harden --json` prints."""
    hardened_model: Any = None
    """The new model, whether or not it passed."""

    @property
    def outcome(self) -> str:
        """`better`, `unproven` or `not_better`. The first two pass."""
        return str(self.summary["outcome"])

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"<Hardened: {self.verdict}>"


def harden(
    train: Any,
    model: Any,
    *,
    test: Any,
    out: str | PathLike[str],
    from_run: "Run | str | PathLike[str] | None" = None,
    families: Any = "everyday",
    traffic: Any = None,
    suite: str | PathLike[str] | None = None,
    **options: Any,
) -> Hardened:
    """Retrain a copy of a model for people's text, or put a guard before it, and judge the result.

    `train`, `test` and `model` are as for `run`, and `traffic` as for `audit`. `from_run` is an
    audit whose findings are to be fixed, and the new model must not break `suite`. `options` are
    the flags of `wordflip harden`. The same call resumes.
    """
    from wordflip.hardening import workflow
    from wordflip.hardening.folder import AUDITS
    from wordflip.runner.observer import Observer

    options |= {"from_run": from_run, "traffic": traffic, "suite": suite}
    with explaining_no_temporary_folder():
        outcome = workflow.harden(train, model, test, Path(out), families, options, Observer())
    before, after = (Run.load(Path(out, name)) for name in AUDITS)
    summary = outcome.to_dict()
    if not summary["passed"]:
        warnings.warn(summary["verdict"], stacklevel=2)
    passed, verdict = summary["passed"], summary["verdict"]
    return Hardened(outcome.model, passed, verdict, before, after, summary, outcome.hardened)


def _finished(work: Callable[[Path], None], out: str | PathLike[str] | None) -> Run:
    if out is None:
        with temporary_folder() as scratch:
            work(Path(scratch))
            finished = replace(Run.load(scratch), folder=None, _files=pack(Path(scratch)))
    else:
        with explaining_no_temporary_folder():
            work(Path(out))
        finished = Run.load(out)
    for note in (*finished.verdict.problems, *finished.cautions):
        warnings.warn(note, stacklevel=3)
    return finished


def attack(text: str, model: Any, *, label: int | str | None = None, **options: Any) -> Result:
    """Attack one text: against its `label` if given, otherwise the model's own prediction.

    `model` and `options` are as for `run`.
    """
    return run([text if label is None else (text, label)], model, **options).results[0]
