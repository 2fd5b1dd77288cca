"""Expands a study file into cells: one run for each data set, model and setting.

A cell that several tables list is run once. All input is checked here, before any query.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from wordflip.core.errors import InputError
from wordflip.core.options import AttackOptions, ModelOptions, names_of
from wordflip.data.dataset import Dataset
from wordflip.runner.job import Job
from wordflip.runner.parts import build_search
from wordflip.study.file import NAME, ModelEntry, TableEntry, check_known, locate, read_study
from wordflip.study.published import MODELS
from wordflip.study.sample import SELECTING, Sample, Training
from wordflip.study.settings import CALIBRATED, Setting, canonical, expand, folder_name, label

BINS_FILE = "bins.json"

_ATTACK = names_of(AttackOptions)
_FILES = ("vectors", "thesaurus", "memory", "mlm_model", "similarity_model")
_FILES_OR_NAMES = ("search", "candidates", "bins", "rewriter")
_NOT_CALIBRATED = ("branches", "threshold", "bins", "max_tried", "max_edits", "similarity")


@dataclass(frozen=True, eq=False)
class Subject:
    """One model on one data set."""

    sample: Sample
    entry: ModelEntry
    spec: str
    training: Training | None
    options: Mapping[str, Any]
    folder: Path

    @property
    def data(self) -> str:
        return self.sample.entry.name

    @property
    def title(self) -> str:
        return f"{self.entry.name} on {self.data}"


@dataclass(frozen=True, eq=False)
class Cell:
    subject: Subject
    setting: Setting
    job: Job
    folder: Path
    calibration: "Cell | None" = None
    """The cell on the validation rows that learns this one's bins, with a run for each N."""
    name: str | None = None
    """The name of its row, if the study gives one."""
    judge: Literal["rules", "model"] | None = None
    """The judge that reviews its flips after the run."""

    @property
    def title(self) -> str:
        name = self.name or label(self.setting)
        return f"{self.subject.title}, {name} ({self.setting['candidates']})"


@dataclass(frozen=True)
class Plan:
    title: str
    out: Path
    tables: list[tuple[TableEntry, list[Cell]]] = field(default_factory=list)

    @property
    def cells(self) -> list[Cell]:
        """List each distinct cell once, with every measure that any of its tables asks for."""
        distinct: dict[Path, Cell] = {}
        for cell in (cell for _, cells in self.tables for cell in cells):
            first = distinct.get(cell.folder, cell)
            kept = cell if cell.job.attack.similarity else first
            distinct[cell.folder] = replace(kept, judge=first.judge or cell.judge)
        return list(distinct.values())

    @property
    def calibrations(self) -> list[Cell]:
        return list({c.folder: c for cell in self.cells if (c := cell.calibration)}.values())


def plan_study(
    path: Path,
    out: Path,
    tables: list[str] | None = None,
    rows: int | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Plan:
    """Plan a study, cut down to `tables` and `rows`. `overrides` beat the file's options."""
    study, home = read_study(path), path.parent
    check_known(tables, [table.name for table in study.tables], "--table")
    subjects = []
    for data in study.data:
        replaced = SELECTING if data.options.keys() & SELECTING else ()
        shared = {key: value for key, value in study.options.items() if key not in replaced}
        sample = Sample(data, shared | data.options, home)
        subjects += [
            _subject(sample, model, out, overrides or {})
            for model in study.models
            if model.data is None or data.name in model.data
        ]
    plan = Plan(study.title, out)
    for table in study.tables:
        if tables and table.name not in tables:
            continue
        try:
            plan.tables.append((table, _cells(table, subjects, rows)))
        except InputError as error:
            raise InputError(f"In the table '{table.name}': {error}") from None
    return plan


def _subject(sample: Sample, model: ModelEntry, out: Path, overrides: Mapping[str, Any]) -> Subject:
    data = sample.entry.name
    if model.paper is not None:
        check_known([model.paper], MODELS, f"`paper` in the model '{model.name}'")
    options = {**sample.options, **model.options, **overrides}
    spec = locate(model.model, data, sample.home)
    folder = out / "runs" / data / model.name
    training = None
    if model.train is not None:
        training = Training.of(sample, model, spec, folder, options.get("device"))
        spec, folder = str(training.folder), training.folder.parent
    return Subject(sample, model, spec, training, options, folder)


def _cells(table: TableEntry, subjects: list[Subject], rows: int | None) -> list[Cell]:
    cells: dict[Path, Cell] = {}
    for subject in subjects:
        if table.data is not None and subject.data not in table.data:
            continue
        if table.models is not None and subject.entry.name not in table.models:
            continue
        most = min(filter(None, (rows, table.rows, subject.entry.rows)), default=None)
        samples: dict[int, Sample] = {}
        inherited = {key: value for key, value in subject.options.items() if key in _ATTACK}
        # The table's own keys change slowest, so that rows which can be compared stand together.
        for shared in expand(table.options):
            for own in (own for grid in table.grids for own in expand(grid)):
                name = own.pop(NAME, None)
                setting = canonical(inherited, shared | own)
                sample = subject.sample
                if table.resample:
                    seed = setting.get("seed", 0)
                    sample = samples.setdefault(
                        seed, replace(sample, options={**sample.options, "seed": seed})
                    )
                cell = _calibrated_cell(subject, setting, sample.part(most), rows)
                cell = replace(cell, name=name and str(name), judge=table.judged)
                cells.setdefault(cell.folder, cell)
    if not cells:
        raise InputError("None of its models goes with any of its data. Check `data` and `models`.")
    return list(cells.values())


def _calibrated_cell(subject: Subject, setting: Setting, data: Dataset, rows: int | None) -> Cell:
    calibration = None
    if setting.get("bins") == CALIBRATED:
        plain = {k: v for k, v in setting.items() if k not in _NOT_CALIBRATED} | {"search": "nary"}
        held_out = subject.sample.validation.select(None, rows, setting.get("seed", 0))
        calibration = _build_cell(subject, plain, held_out, "bins")
    cell = _build_cell(subject, setting, data, label(setting), calibration)
    # The bins do not exist yet, and any will do to show that the search can be built.
    trial = replace(cell.job.attack, bins="imdb") if calibration else cell.job.attack
    build_search(trial, cell.job.model_options.labels_only)
    return cell


def _build_cell(
    subject: Subject, setting: Setting, data: Dataset, name: str, calibration: Cell | None = None
) -> Cell:
    options = {key: value for key, value in subject.options.items() if key not in _ATTACK}
    if data.examples != subject.sample.whole.examples or subject.sample.entry.paper_sample:
        options = {key: value for key, value in options.items() if key not in SELECTING}
    for key, value in setting.items():
        # A bare name such as "hybrid" is never a file, whatever lies beside the study.
        named = key in _FILES_OR_NAMES and not value.replace("-", "_").isidentifier()
        named = named or key in _FILES
        options[key] = locate(value, subject.data, subject.sample.home) if named else value
    if calibration is not None:
        options["bins"] = str(calibration.folder / BINS_FILE)
    job = Job.of(data, subject.spec, options)

    model = dict(job.model_options.identity().items() - ModelOptions().identity().items())
    identity = {key: value for key, value in setting.items() if key != "similarity"}
    learnt = calibration.folder.name if calibration else None
    folder = folder_name(name, identity, model, job.data_options.label_map, data.digest(), learnt)
    return Cell(subject, setting, job, subject.folder / folder, calibration)
