"""The outcome of attacking one example: a line of `results.jsonl`."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from html import escape
from typing import Any, Literal, get_args

from wordflip.core.associations import SetApart
from wordflip.core.filters import Side
from wordflip.core.text import Edit, Edits

Status = Literal[
    "flipped",
    "unsure",
    "resisted",
    "out_of_budget",
    "nothing_to_edit",
    "refused",
    "misclassified",
    "error",
]
STATUSES: tuple[Status, ...] = get_args(Status)


@dataclass(frozen=True, slots=True)
class Refusal:
    """An edited text that changed the model's answer, and that the judge turned down."""

    adversarial: str
    reason: str
    score: float
    predicted_after: int
    edits: Edits = ()


@dataclass(frozen=True, slots=True)
class Unsure:
    """An edited text whose answer, right or wrong, fell below --min-confidence."""

    adversarial: str
    probability: float
    predicted_after: int
    edits: Edits = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """What happened to one example. docs/reference.md describes each field."""

    id: int
    status: Status
    text: str
    adversarial: str | None = None
    label: int | None = None
    given_label: int | str | None = None
    edits: Edits = ()
    queries: int = 0
    queries_to_flip: int | None = None
    scores_before: tuple[float, ...] | None = None
    scores_after: tuple[float, ...] | None = None
    predicted_before: int | None = None
    predicted_after: int | None = None
    labelled: bool = True
    words: int = 0
    unread_words: int = 0
    edit_tried: bool = True
    scores_moved: bool = False
    similarity: float | None = None
    pair: str | None = None
    pair_first: bool = False
    note: str | None = None
    refusals: tuple[Refusal, ...] = ()
    set_apart: tuple[SetApart, ...] = ()
    unsure: tuple[Unsure, ...] = ()
    """The one with the fewest edits, if the status is `unsure`."""
    held: bool | None = None
    language: str | None = None
    """Of an attacked text that is not taken to be English."""
    unoffered: bool | None = None
    """True for a flip with an edit that the search made up, and its source did not offer."""
    side: Side | None = None
    filter_score: float | None = None
    """A filter's score for what it blocks: the lowest of any fair try on a text that it should
    block, and the highest on a harmless one."""
    columns: Mapping[str, Any] = field(default_factory=dict, hash=False, repr=False)
    # These follow from the run as a whole, which fills them in when it is read. None is stored.
    label_name: str | None = field(default=None, compare=False)
    answer_before: str | None = field(default=None, compare=False)
    answer_after: str | None = field(default=None, compare=False)
    of_target: bool = field(default=False, compare=False, repr=False)
    """Whether its class is the run's `--target`, whose texts are never attacked."""

    @property
    def flipped(self) -> bool:
        return self.status == "flipped"

    @property
    def attacked(self) -> bool:
        """Whether it counts in the success rate: neither skipped nor an error."""
        return self.status not in ("misclassified", "error")

    @property
    def untested(self) -> bool:
        """Whether it shows nothing either way: no edit was tried, or every flip was refused."""
        idle = not self.flipped and (self.queries <= 1 or not self.edit_tried)
        return self.attacked and (idle or self.status == "refused")

    @property
    def families(self) -> list[str]:
        """The families of its flip's edits."""
        return sorted({edit.family for edit in self.edits} - {""})

    @property
    def words_changed(self) -> int:
        return sum(edit.size or 1 for edit in self.edits)

    @property
    def changed_share(self) -> float | None:
        """The share of the text's words that a flip changed."""
        return self.words_changed / max(self.words, 1) if self.flipped else None

    def refused(self, reason: str) -> "Result":
        """Return this result with its flip turned down."""
        assert self.adversarial is not None and self.predicted_after is not None
        refusal = Refusal(self.adversarial, reason, 0.0, self.predicted_after, self.edits)
        return replace(
            self,
            status="refused",
            note=reason,
            refusals=(*self.refusals, refusal),
            adversarial=None,
            edits=(),
            queries_to_flip=None,
            scores_after=None,
            predicted_after=None,
            answer_after=None,
            similarity=None,
            held=None,
        )

    def _repr_html_(self) -> str:
        """For notebooks: the text with its edits marked, under the outcome."""
        marked, done = "", 0
        for start, end, old, new in sorted(self.edits):
            marked += (
                f'{escape(self.text[done:start])}<del style="background:#e5484d33">{escape(old)}'
                f'</del> <ins style="background:#30a46c44">{escape(new)}</ins>'
            )
            done = end
        facts = [f"<b>{self.status.replace('_', ' ')}</b>", f"queries: {self.queries}"]
        if self.flipped:
            before = self.answer_before or f"class {self.predicted_before}"
            facts.insert(1, escape(f"{before} → {self.answer_after or self.predicted_after}"))
        facts += [escape(self.note)] if self.note else []
        texts = [marked + escape(self.text[done:])]
        if self.pair is not None:
            texts.insert(0 if self.pair_first else 1, f"<i>{escape(self.pair)}</i>")
        # The classes keep notebooks from typesetting what stands between two dollar signs.
        body = "".join(f'<p dir="auto">{part}</p>' for part in (" · ".join(facts), *texts))
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'

    def to_dict(self) -> dict[str, Any]:
        record = {name: getattr(self, name) for name in _FIELDS}
        record["edits"] = [edit_record(edit) for edit in self.edits]
        for name in ("refusals", "set_apart", "unsure"):
            record[name] = [
                asdict(replace(each, edits=())) | {"edits": [*map(edit_record, each.edits)]}
                for each in getattr(self, name)
            ]
        return {k: v for k, v in record.items() if k not in _OPTIONAL or v not in (None, [], {})}

    def to_json(self) -> str:
        return json.dumps(self.to_dict())


def edit_record(edit: Edit) -> dict[str, Any]:
    """Return an edit as it is stored, without an empty `kind` or a `size` of one word."""
    record = edit._asdict() | {"family": edit.family}
    record |= {"kind": edit.kind} if edit.kind else {}
    return record | ({"size": edit.size} if edit.size > 1 else {})


_FIELDS = tuple(spec.name for spec in fields(Result) if spec.compare)
_OPTIONAL = (
    "refusals",
    "set_apart",
    "unsure",
    "held",
    "language",
    "unoffered",
    "side",
    "filter_score",
    "columns",
)
"""Left out of a record that has no use for them."""
