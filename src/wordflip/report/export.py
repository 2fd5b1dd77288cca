"""Turns a run into a table: every result, TextAttack's log, or a training set."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from wordflip.core.errors import InputError, RunStopped
from wordflip.core.names import fold
from wordflip.core.results import Refusal, Result
from wordflip.report.formats import Sheet
from wordflip.report.suspects_sheet import suspects_table
from wordflip.store.run import StoredRun

Columns: TypeAlias = dict[str, tuple[str, Callable[[Result], Any]]]
"""Each column's pandas type, and its cell for a result."""


def results_table(run: StoredRun, flips_only: bool = False) -> Sheet:
    def edits(result: Result) -> str:
        return "; ".join(f"{edit.old} -> {edit.new}" for edit in sorted(result.edits))

    columns: Columns = {
        "id": ("Int64", lambda r: r.id),
        "status": ("string", lambda r: r.status),
        "text": ("string", lambda r: r.text),
        "adversarial": ("string", lambda r: r.adversarial),
        "pair": ("string", lambda r: r.pair),
        "label": ("Int64", lambda r: r.label if r.labelled else None),
        "label_name": ("string", lambda r: r.label_name),
        "answer_before": ("string", lambda r: r.answer_before),
        "answer_after": ("string", lambda r: r.answer_after),
        "confidence_before": ("float64", lambda r: run.score(r.scores_before, r.predicted_before)),
        "confidence_after": ("float64", lambda r: run.score(r.scores_after, r.predicted_after)),
        "changes": ("string", lambda r: edits(r) or None),
        "words": ("Int64", lambda r: r.words),
        "words_changed": ("Int64", lambda r: r.words_changed if r.flipped else None),
        "changed_share": ("float64", lambda r: r.changed_share),
        "similarity": ("float64", lambda r: r.similarity),
        "queries": ("Int64", lambda r: r.queries),
        "queries_to_flip": ("Int64", lambda r: r.queries_to_flip),
        "note": ("string", lambda r: r.note),
        "families": ("string", lambda r: ", ".join(r.families) or None),
        "refused_text": ("string", lambda r: (best := _refusal(r)) and best.adversarial),
        "refusal_reason": ("string", lambda r: (best := _refusal(r)) and best.reason),
    }
    if run.is_filter:
        columns["side"] = ("string", lambda r: r.side)
    columns |= _goal_columns(run)
    columns |= _own_columns(run.results, [*columns, *_FOR_REPLAY])
    return _sheet(columns, [r for r in run.results if r.flipped or not flips_only], for_people=True)


def _sheet(columns: Columns, results: Sequence[Result], for_people: bool = False) -> Sheet:
    rows = [tuple(cell(result) for _, cell in columns.values()) for result in results]
    return Sheet({title: kind for title, (kind, _) in columns.items()}, rows, for_people)


def _refusal(result: Result) -> Refusal | None:
    """Return the refused flip that came nearest to acceptance, if all were refused."""
    refusals = result.refusals if result.status == "refused" else ()
    return max(refusals, key=lambda refusal: refusal.score, default=None)


_FOR_REPLAY = (
    "pair_first",
    "goal_target",
    "goal_target_name",
    "goal_label",
    "goal_label_name",
    "goal_cutoff",
)


def _goal_columns(run: StoredRun) -> Columns:
    """Return the columns that `replay` needs to read the table without its run, if any."""
    settings = run.manifest.settings
    columns: Columns = {}
    if any(result.pair is not None for result in run.results):
        columns["pair_first"] = ("boolean", lambda r: r.pair_first)
    title = "goal_label" if settings.get("target") is None else "goal_target"
    goal = settings.get("goal_label") if title == "goal_label" else settings["target"]
    if goal is not None and run.class_names:
        index = run.class_index(goal)
        columns[title] = ("Int64", lambda r: index)
        columns[f"{title}_name"] = ("string", lambda r: run.class_names[index])
        if title == "goal_label":
            columns["goal_cutoff"] = ("float64", lambda r: settings["cutoff"])
    return columns


def _own_columns(results: Sequence[Result], ours: Sequence[str]) -> Columns:
    """Return the data's other columns. One whose name is taken, as `id` is, becomes `data_id`."""

    def key(title: str) -> str:
        return fold(title).replace(" ", "_")

    def column(name: str) -> tuple[str, Callable[[Result], Any]]:
        cells = [cell for result in results if (cell := result.columns.get(name)) is not None]
        return _type_of(cells), lambda result: result.columns.get(name)

    names = dict.fromkeys(name for result in results for name in result.columns)
    columns: Columns = {}
    for name in names:
        title = name
        while key(title) in ours or title in columns or (title != name and title in names):
            title = f"data_{title}"
        columns[title] = column(name)
    return columns


def _type_of(cells: Sequence[Any]) -> str:
    """Choose a pandas type that holds all the cells exactly."""
    kinds = {type(cell) for cell in cells}
    largest = max((abs(cell) for cell in cells if type(cell) is int), default=0)
    if kinds == {bool}:
        return "boolean"
    if kinds == {int} and largest < 2**63:
        return "Int64"
    return "float64" if kinds <= {int, float} and largest < 2**53 else "string"


def textattack_table(run: StoredRun, flips_only: bool = False) -> Sheet:
    """Return TextAttack's CSV log, with plain texts. It has no row type for an error."""
    target = run.manifest.settings.get("target")

    def score(result: Result, scores: Sequence[float] | None) -> float | None:
        if target is not None and scores is not None:
            return run.score(scores, run.class_index(target))
        true = run.score(scores, result.label)
        return None if true is None else 1 - true

    def whole(result: Result, edited: str | None = None) -> str:
        text = result.text if edited is None else edited
        if result.pair is None:
            return text
        return "<SPLIT>".join((result.pair, text) if result.pair_first else (text, result.pair))

    def answer(result: Result) -> int | None:
        return result.predicted_after if result.flipped else result.predicted_before

    def kind(result: Result) -> str:
        return "Successful" if result.flipped else "Failed" if result.attacked else "Skipped"

    columns: Columns = {
        "original_text": ("string", whole),
        "perturbed_text": ("string", lambda r: whole(r, r.adversarial)),
        "original_score": ("float64", lambda r: score(r, r.scores_before)),
        "perturbed_score": ("float64", lambda r: score(r, r.scores_after or r.scores_before)),
        "original_output": ("Int64", lambda r: r.predicted_before),
        "perturbed_output": ("Int64", answer),
        "ground_truth_output": ("Int64", lambda r: r.label),
        "num_queries": ("Int64", lambda r: r.queries),
        "result_type": ("string", kind),
    }
    rows = [r for r in run.results if r.flipped or not (flips_only or r.status == "error")]
    return _sheet(columns, rows)


def training_table(run: StoredRun) -> Sheet:
    """Return the flips with the data's own labels and column names, ready to be added to it."""
    if run.verdict.problems:
        raise RunStopped(f"An invalid run gives no training set. {run.verdict.problems[0]}")
    flips = [result for result in run.results if result.flipped]
    if not flips:
        raise InputError("This run has no flips, so there is nothing to train on.")
    if not all(result.labelled for result in flips):
        raise InputError(
            "This run's data had no labels, so its flips have no true label to train on. "
            "Attack labelled data."
        )
    settings, first = run.manifest.settings, flips[0]
    columns: Columns = {settings.get("text_column") or "text": ("string", lambda r: r.adversarial)}
    if first.pair is not None:
        pairs: Columns = {settings.get("pair_column") or "pair": ("string", lambda r: r.pair)}
        columns = pairs | columns if first.pair_first else columns | pairs
    labels = {r.id: r.label if r.given_label is None else r.given_label for r in flips}
    kind = "Int64" if all(isinstance(label, int) for label in labels.values()) else "string"
    columns[settings.get("label_column") or "label"] = (kind, lambda r: labels[r.id])
    return _sheet(columns, flips)


def table_of(run: StoredRun, layout: str = "results", flips_only: bool = False) -> Sheet:
    if layout == "training":
        return training_table(run)
    if layout == "suspects":
        return suspects_table(run)
    if layout not in ("results", "textattack"):
        raise InputError(
            f"There is no layout '{layout}'. Give results, textattack, training or suspects."
        )
    return (results_table if layout == "results" else textattack_table)(run, flips_only)
