"""The few words round a change that models are shown."""

import re
from typing import NamedTuple

from wordflip.core.text import Edit

REACH = 6
"""Words on each side."""

_MARKUP = re.compile(r"</?[a-zA-Z][^<>]{0,200}>|\\[nrt]|\\(?=\")")
_SENTENCE_END = re.compile(r"(?<=\w\w[.!?])\s|(?<=\s[.!?])\s")


class Window(NamedTuple):
    before: str
    old: str
    new: str
    after: str

    def sides(self) -> tuple[str, str]:
        """The original and the edited words."""
        old, new = (" ".join(f"{self.before}{w}{self.after}".split()) for w in (self.old, self.new))
        return old, new


class Reading(NamedTuple):
    """What the models make of a window. "Back" is from the edited words to the original."""

    entails: float
    entails_back: float
    contradicts: float
    contradicts_back: float
    similarity: float
    word_similarity: float
    """Of the old and the new words by themselves."""


def window(text: str, edit: Edit) -> Window:
    """Of the original with this one edit. So it shows no typo or framing that came with it, and it
    is the same in every set of edits, which lets one reading serve a whole search.
    """
    span = 30 * REACH
    before = _MARKUP.sub(" ", text[max(0, edit.start - span) : edit.start])
    after = _MARKUP.sub(" ", text[edit.end : edit.end + span])
    before, after = _SENTENCE_END.split(before)[-1], _SENTENCE_END.split(f"xx{after}")[0][2:]
    words = [match.start() for match in re.finditer(r"\w\S*", before)]
    before = before[words[-REACH] :] if len(words) > REACH else before
    words = [match.end() for match in re.finditer(r"\S*\w", after)]
    after = after[: words[REACH - 1]] if len(words) > REACH else after
    return Window(before, edit.old, edit.new, after)
