"""A run's rewrites, in `rewrites.jsonl`, and what an audit found with them."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from wordflip.core.errors import RunStopped
from wordflip.core.rewrite_tally import RewriteTally
from wordflip.core.text import REWRITES, Edit, Edits, render
from wordflip.core.writing import write_atomically
from wordflip.store.journal import read_journal
from wordflip.store.rates import Rate, Shown

REWRITES_FILE = "rewrites.jsonl"
"""It is a file of pairs too, which `--rewriter` takes."""


class Dependency(Rate):
    """How often the texts of a class flip when they are rewritten without a word."""

    word: str
    from_class: str
    to_class: str | None
    """Where most of them go, if they go one way."""
    kept: Rate
    """The same for those texts' rewrites that keep the word."""
    sentence: str
    ids: list[int]
    examples: list[Shown]


class Accuracy(BaseModel):
    """On the rewrites, with equal weight for each row that has any."""

    rate: float
    low: float
    high: float
    original: float
    """On those rows as they stand."""
    rows: int


class RewriteFindings(BaseModel):
    accuracy: Accuracy | None
    """None without labels, or for a target or a filter."""
    dependencies: list[Dependency]
    queries: int
    """For the rewrites that no other step had tried."""


def summarize_rewrites(tally: RewriteTally | None, found: RewriteFindings | None) -> dict[str, Any]:
    """Return the summary's keys, of which a run without the family has none."""
    if tally is None:
        return {}
    figures = asdict(tally)
    queries = figures.pop("queries") + (found.queries if found else 0)
    figures |= found.model_dump(include={"accuracy"}) if found else {}
    return {"rewrites": figures, "queries_for_rewrites": queries}


def save_rewrites(folder: Path, rewrites: Mapping[str, Edits]) -> None:
    records = (
        {
            "text": text,
            "rewrite": render(text, (e,)),
            "kind": e.kind,
            "start": e.start,
            "end": e.end,
        }
        for text, edits in rewrites.items()
        for e in edits
    )
    lines = "".join(f"{json.dumps(record)}\n" for record in records)
    write_atomically(folder / REWRITES_FILE, lines.encode(), RunStopped)


def read_rewrites(folder: Path) -> dict[str, Edits] | None:
    """Return None if the run has not got that far."""
    if not (folder / REWRITES_FILE).exists():
        return None
    found: dict[str, Edits] = defaultdict(tuple)
    for text, edit in read_journal(folder / REWRITES_FILE, _decode):
        found[text] += (edit,)
    return found


def _decode(record: Any) -> tuple[str, Edit]:
    text, rewrite, start, end = (record[key] for key in ("text", "rewrite", "start", "end"))
    new = rewrite[start : len(rewrite) - len(text[end:])]
    return text, Edit(start, end, text[start:end], new, REWRITES, record["kind"], 1)
