"""`findings.json`: what an audit learnt beyond its records. docs/reference.md lists its keys."""

import json
import math
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel, Field, computed_field

from wordflip.core.errors import RunStopped
from wordflip.core.text import Edit
from wordflip.core.writing import write_atomically
from wordflip.store.filters import FilterFindings
from wordflip.store.forecast import Forecast
from wordflip.store.journal import read_versioned
from wordflip.store.rates import Rate as Rate
from wordflip.store.rates import Shown as Shown
from wordflip.store.rewrites import RewriteFindings
from wordflip.store.traffic import Labelling, Suspect, TrafficFindings

FORMAT_VERSION = 3
"""Version 2 added optional fields: the power, groups of rules, forecasts and traffic. Version 3
added `rewrites`, and `filter`, beside which the rules and chance rates are of harmless texts."""
FINDINGS = "findings.json"
CHECKS = "checks.jsonl"
"""The answers behind the findings, kept so that a resumed audit pays for none twice."""
DEEPER = "deeper.jsonl"
"""The records of the deeper search, kept for the same reason."""
PAGE = "report.html"
SUITE = "suite.toml"
"""It may hold its owner's lines, so it is never removed with the run."""


class Application(NamedTuple):
    """One edit made to one example, and whether it flipped."""

    id: int
    start: int
    end: int
    new: str
    flipped: bool

    def edit(self, text: str) -> Edit:
        return Edit(self.start, self.end, text[self.start : self.end], self.new)


class RuleFinding(Rate):
    """A rule and its rate, measured on rows that played no part in proposing it."""

    key: str
    """The same for the same rule in any run."""
    phrase: str
    """What is done to a text, as in "adding a link"."""
    sentence: str
    family: str
    affected: float
    """The share of all attacked texts that it is expected to flip."""
    background: float
    """The rate of ordinary edits, which it had to beat."""
    p_value: float
    from_class: str | None
    to_class: str | None
    examples: list[Shown]
    members: list[str] = Field(default_factory=list)
    """For a group of similar edits that were measured together, each one's key."""
    merged: list[str] = Field(default_factory=list)
    """The phrases of those edits, and of other confirmed rules that say the same."""
    used_by: list[int] = Field(default_factory=list)
    """The examples whose own flip has an edit of this rule."""
    applications: list[Application]

    @property
    def keys(self) -> list[str]:
        return self.members or [self.key]


class Misses(Rate):
    """What a deeper search flipped, of a random few of the texts that the audit did not."""

    unflipped: int
    """The texts that they were drawn from."""
    ids: list[int]
    max_queries: int
    """The budget for each text."""
    examples: list[Shown]


class Power(BaseModel):
    """The least rates that the audit would have found 19 times in 20. None if there is none."""

    rate: float | None
    traceless_rate: float | None
    """For an edit that leaves the scores of most texts as they are, which the race cannot see."""
    background: float
    """The rate of ordinary edits, from which a rule had to be told."""
    keys: list[str]
    """Of the rules that this holds for: those that fit most texts."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def sentence(self) -> str:
        if self.rate is None:
            return "The audit had too few texts or queries to rule out even a large fault."
        rate, traceless = (
            math.ceil(100 * (each or 1) - 1e-9) for each in (self.rate, self.traceless_rate)
        )
        unless = ", unless it leaves the scores of the others unmoved" * (traceless > rate)
        return (
            f"An edit on offer that flips {rate}% of texts would have been found 19 times in 20"
            f"{unless}."
        )


class FragileWord(BaseModel):
    word: str
    sentence: str
    texts: int
    """Attacked texts that hold it."""
    ids: list[int]
    """Those that an edit of this word alone flipped."""


class Confusion(BaseModel):
    from_class: str
    to_class: str
    sentence: str
    attacked: int
    ids: list[int]


class Findings(BaseModel):
    format_version: int = FORMAT_VERSION
    rules: list[RuleFinding]
    """Confirmed, best first."""
    unconfirmed: list[RuleFinding]
    """Tested on the confirming rows, and not significantly above ordinary edits."""
    chance: dict[str, Rate]
    """For each family, what one random edit does."""
    fragile_words: list[FragileWord]
    confusions: list[Confusion]
    rules_screened: int
    proposing_ids: list[int]
    confirming_ids: list[int]
    queries_for_chance: int
    queries_for_findings: int
    queries_shared: int = 0
    """Of those two, the ones that a search opened with. They are in its `queries` too."""
    power: Power | None = None
    misses: Misses | None = None
    """None if no text resisted, the search was exhaustive, or a budget left no room."""
    queries_for_misses: int = 0
    forecast: dict[str, Forecast] = {}
    """By style, the one to lead with first."""
    queries_for_forecast: int = 0
    errors: int = 0
    """Texts for chance and findings on which the model failed."""
    error: str | None = None
    """The reason for one of them."""
    traffic: TrafficFindings | None = None
    """None unless a log of messages was given."""
    suspects: list[Suspect] = []
    """The messages that the model most probably gets wrong, worst first."""
    labelling: Labelling | None = None
    filter: FilterFindings | None = None
    rewrites: RewriteFindings | None = None

    def save(self, folder: Path) -> None:
        write_atomically(folder / FINDINGS, json.dumps(self.model_dump()).encode(), RunStopped)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """Return None for a run that is no audit, or has not got that far."""
        if not (path := folder / FINDINGS).exists():
            return None
        advice = (
            "Delete it and run the same audit again, which rebuilds it from the saved answers. "
            "Nothing was changed."
        )
        return read_versioned(path, cls, FORMAT_VERSION, "is damaged", advice)
