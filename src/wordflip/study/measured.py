"""Reads finished cells into rows of figures, each with its interval."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wordflip.report import measures
from wordflip.report.intervals import Estimate, mean_interval
from wordflip.report.measures import Measure
from wordflip.runner.parts import SEARCH_SETTINGS
from wordflip.store.journal import read_texts_sent
from wordflip.store.manifest import MANIFEST, Manifest
from wordflip.store.run import StoredRun
from wordflip.study.plan import Cell, Plan
from wordflip.study.published import Published, published

PER_SUCCESS = Measure("queries_per_success", "Queries per success", "count", "flipped")
PER_FAILURE = Measure("queries_per_failure", "Queries per failure", "count", "resisted")
MEASURES = {measure.key: measure for measure in (*measures.MEASURES, PER_SUCCESS, PER_FAILURE)}


@dataclass(frozen=True)
class Measured:
    """A cell that is not complete and valid has no figures."""

    state: str
    notes: tuple[str, ...] = ()
    figures: Mapping[str, Estimate | None] = field(default_factory=dict)
    queries: Mapping[int, int] = field(default_factory=dict)
    """Of each attacked example."""
    texts_sent: int = 0


@dataclass(frozen=True)
class TableRow:
    cell: Cell
    measured: Measured
    paper: Published | None
    saving: Estimate | None
    """The change in queries per attack from the baseline's, as a share of them."""


def measure(cell: Cell, failed: Container[Path] = ()) -> Measured:
    if not (cell.folder / MANIFEST).is_file():
        return Measured("failed" if cell.folder in failed else "not run")
    run = StoredRun.load(cell.folder)
    verdict, sent = run.verdict, run.manifest.texts_sent
    if not verdict.ok:
        return Measured(run.state, verdict.problems, texts_sent=sent)
    if cell.folder in failed:  # what the folder holds is of another model or another file
        return Measured("failed", texts_sent=sent)
    return Measured(
        run.state,
        tuple(filter(None, (verdict.untested, *verdict.warnings))),
        {key: each.estimate(run.results) for key, each in MEASURES.items()},
        {result.id: result.queries for result in run.results if result.attacked},
        sent,
    )


def texts_sent(plan: Plan) -> int:
    """All that has reached the models for these cells and their bins, finished or not."""
    manifests = [cell.folder / MANIFEST for cell in plan.cells]
    manifests += [path for cell in plan.calibrations for path in cell.folder.glob(f"*/{MANIFEST}")]
    folders = [path.parent for path in manifests if path.is_file()]
    return sum(read_texts_sent(folder, Manifest.load(folder).texts_sent) for folder in folders)


def table_rows(cells: Sequence[Cell], measured: Mapping[Path, Measured]) -> list[TableRow]:
    """A row's baseline is the first that differs from it in nothing but the search."""
    baselines: dict[tuple[str, str], Measured] = {}
    rows = []
    for cell in cells:
        subject, own = cell.subject, measured[cell.folder]
        of_search = {"search", *SEARCH_SETTINGS} - {"max_tried"}
        rest = [(k, v) for k, v in cell.setting.items() if k not in of_search]
        baseline = baselines.setdefault((subject.title, repr(rest)), own)
        paper = published(subject.data, subject.entry.paper or subject.entry.name, cell.setting)
        rows.append(TableRow(cell, own, paper, None if baseline is own else _saving(baseline, own)))
    return rows


def _saving(baseline: Measured, own: Measured) -> Estimate | None:
    """A ratio of means less one, paired by example, with the delta method's interval."""
    ids = sorted(baseline.queries.keys() & own.queries.keys())
    pairs = [(baseline.queries[key], own.queries[key]) for key in ids]
    if not (total := sum(before for before, _ in pairs)):
        return None
    ratio = sum(after for _, after in pairs) / total
    residuals = ((after - ratio * before) * len(pairs) / total for before, after in pairs)
    return mean_interval((ratio - 1 + residual for residual in residuals), least=-1)
