"""A text is the original string plus character-span edits, rendered late."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeAlias

ModelInput: TypeAlias = str | tuple[str, str]
"""What a victim scores: one text, or a sentence pair."""

TOKEN = re.compile(r"\S+")
REWRITES = "rewrites"
"""The family whose edits say a whole sentence anew. Each counts as one edit."""


class _Replacement(NamedTuple):
    start: int
    end: int
    old: str
    new: str


class Edit(_Replacement):
    """Replace `text[start:end]`, which reads `old`, with `new`. An empty span inserts.

    It unpacks and compares as those four values. The rest describes it.
    """

    family: str = ""
    """The source that offered it."""
    kind: str = ""
    """What sort of edit it is within its family, if the family has several."""
    size: int = 0
    """The words that it changes. Left at zero, it is measured once its source has offered it."""

    def __new__(
        cls,
        start: int,
        end: int,
        old: str,
        new: str,
        family: str = "",
        kind: str = "",
        size: int = 0,
    ) -> Self:
        edit = tuple.__new__(cls, (start, end, old, new))
        edit.family, edit.kind, edit.size = family, kind, size
        return edit

    def overlaps(self, other: "Edit") -> bool:
        """The one test for conflict: they share a character, one inserts inside the other, or
        both insert at one place.
        """
        return (self[0] < other[1] and other[0] < self[1]) or self[:2] == other[:2]


Edits: TypeAlias = tuple[Edit, ...]
"""Edits that do not overlap, in any order. Offsets always refer to the original text."""


class Word(NamedTuple):
    """A site: a span that a search may select, with the edits on offer there, best first.

    Sites may overlap, as a word, a phrase round it and the gap before it do.

    `options` is None where they depend on the edits made so far and must be asked for. An
    option may reach beyond its word, as when "a good" becomes "an excellent".
    """

    start: int
    end: int
    options: Edits | None


class Conflict(ValueError):
    """Two edits of a set overlap."""


class PairFirst(NamedTuple):
    """A sentence pair whose second half is the edited one, for victims that must know which."""

    pair: str
    text: str

    @property
    def pair_first(self) -> bool:
        return True


@dataclass(frozen=True, slots=True)
class Example:
    """One row of data. `id` is its index in the file and `label` is as the file gives it."""

    id: int
    text: str
    label: int | str | None = None
    pair: str | None = None
    """The other half of a sentence pair, which is never edited."""
    pair_first: bool = False
    columns: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The row's other cells, such as the user's own id, as JSON values."""

    def model_input(self, text: str) -> ModelInput:
        """What the victim receives when the editable part reads `text`."""
        if self.pair is None:
            return text
        return PairFirst(self.pair, text) if self.pair_first else (text, self.pair)


def render(text: str, edits: Iterable[Edit]) -> str:
    """Apply the edits. Everything outside them is kept exactly."""
    parts = []
    done, last = 0, None
    for edit in sorted(edits):
        start, end, _, new = edit
        if start <= done and last and last.overlaps(edit):
            raise Conflict(f"two edits overlap at character {start}")
        parts.append(text[done:start])
        parts.append(new)
        done, last = end, edit
    parts.append(text[done:])
    return "".join(parts)


def deletion(text: str, start: int, end: int) -> Edit:
    """The edit that removes a span, and one side's white space so that no double gap is left."""
    if end < len(text) and text[end].isspace() and (start == 0 or text[start - 1].isspace()):
        while end < len(text) and text[end].isspace():
            end += 1
    elif end == len(text):
        start = len(text[:start].rstrip())
    return Edit(start, end, text[start:end], "")


def with_edit(edits: Edits, edit: Edit) -> Edits:
    """Add an edit, dropping any that it overlaps."""
    start, end = edit[:2]
    return (*[e for e in edits if e[1] < start or end < e[0] or not e.overlaps(edit)], edit)
