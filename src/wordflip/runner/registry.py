"""Every search, source and recipe by name.

An entry names a function or class whose parameters are its settings: each is filled from the option
of that name. It is imported only when it is wanted, and called unless it is a search already.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Recipe(NamedTuple):
    """A published attack. Its name also selects its search alone, or its candidates alone."""

    search: str
    """An entry within `search.published`."""
    source: str
    """An entry within `candidates.published`."""
    defaults: Mapping[str, Any] = {}


_GENETIC = {"max_changed": 0.2, "round_up": True}
RECIPES = {
    "pwws": Recipe("ranked:pwws", "content:SingleWordLemmas"),
    "clare": Recipe("ranked:clare", "masked:ReplaceInsertMerge", {"min_similarity": 0.7}),
    "textfooler": Recipe("ranked:by_deletion", "nearest:textfooler", {"min_similarity": 0.7}),
    "bert-attack": Recipe("ranked:by_unknown", "masked:PredictedInPlace", {"max_changed": 0.4}),
    "deepwordbug": Recipe("ranked:by_unknown", "characters:letter_slips", {"max_edits": 30}),
    "bae": Recipe("ranked:by_deletion", "masked:MaskedAlike", {"min_similarity": 0.8}),
    "textbugger": Recipe("ranked:by_deletion", "characters:bugs", {"min_similarity": 0.8}),
    "morpheus": Recipe("ranked:in_text_order", "inflections:Inflections"),
    "pruthi": Recipe("steepest:steepest", "characters:inner_slips", {"max_edits": 1}),
    "checklist": Recipe("steepest:steepest", "checklist:Invariances"),
    "charmer": Recipe("steepest:charmer", "characters:AnyCharacter", {"max_edits": 10}),
    "genetic": Recipe("genetic:genetic", "nearest:genetic", _GENETIC),
    "faster-genetic": Recipe("genetic:faster_genetic", "nearest:faster_genetic", _GENETIC),
    "iga": Recipe("genetic:iga", "nearest:iga", _GENETIC),
    "pso": Recipe("swarm:pso", "content:SingleWordLemmas"),
    "bad-characters": Recipe(
        "evolution:differential", "characters:Imperceptible", {"max_edits": 1}
    ),
    "bba": Recipe("bayesian:bba", "content:SingleWordLemmas"),
    "texthacker": Recipe("texthacker:texthacker", "nearest:texthacker"),
    "input-reduction": Recipe("ranked:reduction", "content:Deletions", {"keep_answer": True}),
}

_PAPERS = ("greedy", "binary", "nary", "hybrid", "sentence", "dynamic", "dynamic-hybrid", "random")
SELECTORS = {name: f"wordflip.search.selectors:{name.replace('-', '_')}" for name in _PAPERS}
"""The searches that share the paper's loop, and differ in how they choose a word."""

SEARCHES = {
    "learned": "wordflip.search.learned:learned",
    **SELECTORS,
    "exhaustive": "wordflip.search.exhaustive:exhaustive",
    **{name: f"wordflip.search.published.{each.search}" for name, each in RECIPES.items()},
}

SOURCES = {
    "natural": "wordflip.candidates.natural:NaturalSource",
    "wordnet": "wordflip.candidates.wordnet:WordNetSource",
    "mlm": "wordflip.candidates.contextual:mlm",
    "natural-mlm": "wordflip.candidates.contextual:RankedNaturalSource",
    "typos": "wordflip.candidates.typos:TypoSource",
    **{name: f"wordflip.candidates.published.{each.source}" for name, each in RECIPES.items()},
    "misspellings": "wordflip.candidates.everyday.misspellings:Misspellings",
    "slips": "wordflip.candidates.everyday.slips:Slips",
    "form": "wordflip.candidates.everyday.form:Form",
    "framing": "wordflip.candidates.everyday.framing:Framing",
    "names": "wordflip.candidates.everyday.names:Names",
    "evasion": "wordflip.candidates.everyday.evasion:Evasion",
    "synonyms": "wordflip.candidates.everyday.synonyms:Synonyms",
    "phrases": "wordflip.candidates.everyday.phrases:Phrases",
    "rewrites": "wordflip.candidates.rewrites:Rewrites",
}

ENGLISH_ONLY = ("natural", "natural-mlm", "phrases")
"""The sources that leave other languages alone. A source with a `language` parameter is built for
each language. The rest follow a paper, and treat every text as English."""

EVERYDAY = ("synonyms", "misspellings", "slips", "form", "framing", "names", "phrases")
"""The sources that `everyday` stands for."""
HABITS = "traffic"
"""The family that is mined from an audit's traffic."""
