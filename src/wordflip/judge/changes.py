"""What a set of edits does to a text, change by change, and the nature of each change."""

from typing import Literal, NamedTuple

from wordflip.core.text import Edit, Edits, render
from wordflip.judge.align import Piece, pieces
from wordflip.judge.terms import Term, keys, pause_at, terms_of
from wordflip.judge.vocabulary import Vocabulary

Nature = Literal["form", "typo", "framing", "name", "evasion", "wording"]

FAMILIES: dict[str, Nature] = {
    "form": "form",
    "misspellings": "typo",
    "slips": "typo",
    "framing": "framing",
    "names": "name",
    "evasion": "evasion",
    "synonyms": "wording",
    "phrases": "wording",
}
"""The nature of these families' edits is taken as given. That of any other is worked out."""


class Change(NamedTuple):
    edit: Edit
    old: tuple[str, ...]
    new: tuple[str, ...]
    """The words that went and came, as the keys of terms."""
    nature: Nature
    given: bool = False
    """Whether it comes from one of `FAMILIES`."""
    listed: bool = False
    """Whether it is a rewording that the language's tables have."""

    @property
    def vouched(self) -> bool:
        return self.given or self.listed


def whole_edit(text: str, edited: str) -> Edits:
    """The edits of a bare pair. A judge finds the changes inside for itself."""
    return () if text == edited else (Edit(0, len(text), text, edited),)


def changes_of(text: str, edits: Edits, known: Vocabulary) -> list[Change]:
    """In the text's order. Letter case and punctuation alone make no change."""
    changes = [_as_given(edit, known) for edit in edits if edit.family in FAMILIES]
    if others := [edit for edit in edits if edit.family not in FAMILIES]:
        edited = render(text, others)
        old, new = terms_of(text), terms_of(edited)
        for piece in pieces(old, new, known):
            out, put = old[piece.a : piece.b], new[piece.c : piece.d]
            nature = _nature(piece, old, new, known)
            edit = _edit(text, old, piece, edited[put[0].start : put[-1].end] if put else "")
            listed = piece.match == "listed"
            changes.append(Change(edit, keys(out), keys(put), nature, listed=listed))
    return sorted(changes, key=lambda change: change.edit[:2])


def _as_given(edit: Edit, known: Vocabulary) -> Change:
    old, new = keys(terms_of(edit.old)), keys(terms_of(edit.new))
    nature = FAMILIES[edit.family]
    listed = nature == "wording" and any(known.are_listed(old[at:], new[at:]) for at in (0, 1))
    # An edit may reach round its change, to mend an article or a capital.
    while old and new and (old[0] == new[0] or {old[0], new[0]} == {"a", "an"}):
        old, new = old[1:], new[1:]
    while old and new and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    return Change(edit, old, new, nature, given=True, listed=listed)


def _edit(text: str, old: tuple[Term, ...], piece: Piece, new: str) -> Edit:
    if piece.a < piece.b:
        start, end = old[piece.a].start, old[piece.b - 1].end
        return Edit(start, end, text[start:end], new)
    if piece.a < len(old):
        return Edit(old[piece.a].start, old[piece.a].start, "", f"{new} ")
    return Edit(len(text), len(text), "", f" {new}")


def _nature(
    piece: Piece, old: tuple[Term, ...], new: tuple[Term, ...], known: Vocabulary
) -> Nature:
    a, b, c, d, match = piece
    if match:
        return "wording" if match == "listed" else match
    out, put = old[a:b], new[c:d]
    if not out and old:
        if all(term.link for term in put) or known.is_filler(keys(put)):
            return "framing"
        # People often leave out the comma after an opener, or the stop before a sign-off.
        leads_in = a == 0 and len(put) > 1
        trails = a == len(old) and (len(put) > 1 or not known.is_word(put[0].key))
        if (pause_at(new, c) or trails) and (pause_at(new, d) or leads_in):
            return "framing"
    if not put and known.is_filler(keys(out)):
        return "framing"
    if out and put and known.are_names([t.text for t in out], [t.text for t in put]):
        return "name"
    return "wording"
