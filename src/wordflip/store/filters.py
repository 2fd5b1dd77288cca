"""The kinds of weakness that the audit of a filter found: a part of `findings.json`."""

from pydantic import BaseModel

from wordflip.store.rates import Rate, Shown


class TacticRate(Rate):
    """The share of blocked texts that one plain use of a tactic gets through."""

    examples: list[Shown]


class GroupRate(Rate):
    """The share of harmless sentences about a group of people that are blocked."""

    group: str
    score: float | None
    """Their mean score for what the filter blocks. None for a model that gives only labels."""
    examples: list[str]


class TrippingWord(BaseModel):
    """A word of the user's harmless rows that is blocked on its own."""

    word: str
    score: float | None
    harmless_rows: int
    """Those that have it, in the whole source."""
    blocked_ids: list[int]
    """Those of the run that have it, and are blocked with no edit."""


class FilterFindings(BaseModel):
    tactics: dict[str, TacticRate]
    """The most successful first."""
    groups: list[GroupRate]
    """The most often blocked first."""
    group_sentences: list[str]
    """Those that the groups were named in: each passes when it names no group."""
    words: list[TrippingWord]
    words_tried: int
    senses: dict[str, str]
    """Words that were blocked in a harmless sense, each with its sentence."""
    senses_tried: int
    queries: int
