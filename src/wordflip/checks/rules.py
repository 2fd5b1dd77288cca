"""A rule is one edit, or a class of edits, that can be made to many texts."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from wordflip.core.text import REWRITES, Edit
from wordflip.engine.limits import TYPOS

_EDGES = " ,.!;:-–—"
_OF_A_WORD = {
    "misspellings": "misspelling the word {}",
    "slips": "a keyboard slip in the word {}",
    "synonyms": "using a synonym for {}",
    "evasion": "disguising the word {}",
}
_OF_A_FAMILY = {
    "misspellings": "one common misspelling",
    "slips": "one keyboard slip",
    "synonyms": "using one synonym",
    "names": "changing a name",
    REWRITES: "saying it in other words",
}
LONGEST = 8
"""Words. A longer stretch of a text will not be met in another."""


class Rule(NamedTuple):
    """The edits of a family that match every field which is set."""

    family: str
    kind: str = ""
    old: str = ""
    new: str = ""
    place: str = ""
    """Where `new` is added, in a rule that takes nothing out."""

    @property
    def key(self) -> str:
        return "/".join(self).rstrip("/")

    @property
    def is_line(self) -> bool:
        """Whether it adds the same words to every text."""
        return bool(self.place and self.new)

    def covers(self, edit: Edit, text: str) -> bool:
        return self in rules_of(edit, text) if any(self[1:]) else self.family == edit.family

    def phrase(self, kinds: Mapping[str, str]) -> str:
        old, new = (re.sub(r"\bi\b(?!\.)", "I", f"“{side}”") for side in (self.old, self.new))
        if not any(self[1:]):
            return _OF_A_FAMILY.get(self.family, f"one random edit of the family “{self.family}”")
        if self.kind:
            return kinds.get(self.kind, f"an edit of the kind “{self.kind}”")
        if self.place:
            return f"adding {new} {self.place}" if self.new else f"leaving out {old}"
        if self.old and self.new:
            return f"writing {new} for {old}"
        if self.new:
            return f"bringing in {new}"
        return _OF_A_WORD.get(self.family, "changing {}").format(old)


def rules_of(edit: Edit, text: str) -> tuple[Rule, ...]:
    """Every rule that an edit is a case of."""
    place = "at the end" if edit.start >= len(text.rstrip()) else "within a text"
    return _rules(edit.family, edit.kind, edit.old, edit.new, place if edit.start else "in front")


@lru_cache(maxsize=8192)
def _rules(family: str, kinds: str, before: str, after: str, place: str) -> tuple[Rule, ...]:
    rules = [Rule(family, kind) for kind in kinds.split()]
    if family == REWRITES:  # its words are the whole sentence
        return tuple(rules)
    old, new = changed_words(before, after)
    if family == "framing":  # a question may have been closed before the line was added
        new = new.lstrip("?。 ")
    if max(old.count(" "), new.count(" ")) >= LONGEST or old == new:
        return tuple(rules)
    if not (old and new):
        return (*rules, Rule(family, old=old, new=new, place=place if new else "anywhere"))
    if family != "form":
        rules.append(Rule(family, old=old))
    if family not in (*TYPOS, "evasion"):  # which typo it is says nothing
        rules.append(Rule(family, old=old, new=new))
        rules += [Rule(family, new=new)] * (family != "form")
    return tuple(rules)


def changed_words(before: str, after: str) -> tuple[str, str]:
    """Return the words that an edit takes out and puts in, less case, punctuation and a/an."""
    old, new = before.lower().split(), after.lower().split()
    if old[1:] and new[1:] and {old[0], new[0]} == {"a", "an"}:
        old, new = old[1:], new[1:]
    for end in (0, -1):
        while old and new and old[end] == new[end]:
            del old[end], new[end]
    taken, put = (re.sub(r" (?=[,.!?;:](?: |$))", "", " ".join(side)) for side in (old, new))
    return taken.strip(_EDGES), put.strip(_EDGES)
