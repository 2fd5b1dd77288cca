"""A run as a table: every result, TextAttack's log, or a training set."""

import csv
import json
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from wordflip.core.errors import InputError, RunStopped
from wordflip.core.results import Result
from wordflip.store.run import StoredRun

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")


class Sheet(NamedTuple):
    types: dict[str, str]
    """Each column's pandas type, so that a gap or an empty table does not change it."""
    rows: list[tuple[Any, ...]]


def results_table(run: StoredRun) -> Sheet:
    def name(index: int | None) -> str | None:
        return None if index is None else run.class_name(index)

    def edits(result: Result) -> str:
        return "; ".join(f"{edit.old} -> {edit.new}" for edit in sorted(result.edits))

    columns: dict[str, tuple[str, Callable[[Result], Any]]] = {
        "id": ("Int64", lambda r: r.id),
        "status": ("string", lambda r: r.status),
        "text": ("string", lambda r: r.text),
        "adversarial": ("string", lambda r: r.adversarial),
        "pair": ("string", lambda r: r.pair),
        "label": ("Int64", lambda r: r.label if r.labelled else None),
        "label_name": ("string", lambda r: name(r.label) if r.labelled else None),
        "answer_before": ("string", lambda r: name(r.predicted_before)),
        "answer_after": ("string", lambda r: name(r.predicted_after)),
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
    }
    rows = [tuple(value(result) for _, value in columns.values()) for result in run.results]
    return Sheet({title: kind for title, (kind, _) in columns.items()}, rows)


def textattack_table(run: StoredRun) -> Sheet:
    """The columns of TextAttack's CSV log, with plain texts. It has no row type for an error."""
    target = run.manifest.settings.get("target")

    def score(result: Result, scores: Sequence[float] | None) -> float | None:
        if target is not None and scores is not None:
            return run.score(scores, run.class_index(target))
        true = run.score(scores, result.label)
        return None if true is None else 1 - true

    def whole(result: Result, text: str) -> str:
        if result.pair is None:
            return text
        return "<SPLIT>".join((result.pair, text) if result.pair_first else (text, result.pair))

    types = (
        dict.fromkeys(("original_text", "perturbed_text"), "string")
        | dict.fromkeys(("original_score", "perturbed_score"), "float64")
        | dict.fromkeys(("original_output", "perturbed_output", "ground_truth_output"), "Int64")
        | {"num_queries": "Int64", "result_type": "string"}
    )
    rows = [
        (
            whole(r, r.text),
            whole(r, r.text if r.adversarial is None else r.adversarial),
            score(r, r.scores_before),
            score(r, r.scores_after or r.scores_before),
            r.predicted_before,
            r.predicted_after if r.flipped else r.predicted_before,
            r.label,
            r.queries,
            "Successful" if r.flipped else "Failed" if r.attacked else "Skipped",
        )
        for r in run.results
        if r.status != "error"
    ]
    return Sheet(types, rows)


def training_table(run: StoredRun) -> Sheet:
    """The flips under the data's own labels and column names, so that they can be added to it."""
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
    columns: dict[str, list[Any]] = {
        settings.get("text_column") or "text": [result.adversarial for result in flips]
    }
    if first.pair is not None:
        pairs = {settings.get("pair_column") or "pair": [result.pair for result in flips]}
        columns = pairs | columns if first.pair_first else columns | pairs
    types = dict.fromkeys(columns, "string")
    label = settings.get("label_column") or "label"
    columns[label] = [r.label if r.given_label is None else r.given_label for r in flips]
    types[label] = "Int64" if all(isinstance(value, int) for value in columns[label]) else "string"
    return Sheet(types, list(zip(*columns.values(), strict=True)))


LAYOUTS = {"results": results_table, "textattack": textattack_table, "training": training_table}


def to_frame(table: Sheet, text: Callable[[str], str] = str) -> "pd.DataFrame":
    """`text` is applied to every string. Arrow cannot hold a lone surrogate, so those are spelt."""
    import pandas as pd

    def cell(value: Any) -> Any:
        if isinstance(value, str):
            return text(value.encode(errors="backslashreplace").decode())
        return value

    return pd.DataFrame(
        {
            cell(title): pd.Series([cell(row[at]) for row in table.rows], dtype=kind)
            for at, (title, kind) in enumerate(table.types.items())
        }
    )


def to_jsonl(table: Sheet) -> bytes:
    lines = (json.dumps(dict(zip(table.types, row, strict=True))) + "\n" for row in table.rows)
    return "".join(lines).encode()


def to_csv(table: Sheet) -> bytes:
    """A leading apostrophe makes a spreadsheet take a would-be formula as text.

    All text is quoted, or a spreadsheet that splits at semicolons could find one mid-cell.
    """
    frame = to_frame(table, lambda text: f"'{text}" if _FORMULA.match(text) else text)
    return frame.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").encode()


def to_parquet(table: Sheet) -> bytes:
    return to_frame(table).to_parquet(index=False)


FORMATS = {".csv": to_csv, ".jsonl": to_jsonl, ".parquet": to_parquet}
