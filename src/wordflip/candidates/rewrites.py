"""The family `rewrites`. It offers what the run's rewriter has written and the judge accepted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from wordflip.core.text import Edit, Edits, Word
from wordflip.language.base import Language
from wordflip.language.en.grammar import ENGLISH
from wordflip.language.segments import word_spans


@dataclass(frozen=True)
class Rewrites:
    rewrites: Mapping[str, Edits] = field(default_factory=dict)
    """By text. A run fills it in once it has scored the originals."""
    language: Language = ENGLISH
    """A source that takes one makes its run detect each text's language, as the judge needs."""
    max_candidates: int | None = None

    kinds: ClassVar[Mapping[str, str]] = {
        "aimed": "saying it without one of its key words",
        "terse": "saying it tersely",
        "polite": "saying it politely",
        "chatty": "saying it casually",
        "indirect": "saying it indirectly",
    }

    def words(self, text: str) -> list[Word]:
        sites: dict[tuple[int, int], list[Edit]] = {}
        for edit in self.rewrites.get(text, ())[: self.max_candidates]:
            sites.setdefault(_site(edit), []).append(edit)
        return [Word(*span, tuple(sites[span])) for span in sorted(sites)]


def _site(edit: Edit) -> tuple[int, int]:
    """Find the longest word that a rewrite drops, by which the paper's searches can weigh it."""
    old, new = edit.old.lower(), edit.new.lower()
    spans = word_spans(edit.old)
    start, end = max(spans, key=lambda s: (old[s[0] : s[1]] not in new, s[1] - s[0]))
    return edit.start + start, edit.start + end
