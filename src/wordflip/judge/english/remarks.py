"""Tells a remark that only frames a text from one that says something of its own."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from wordflip.judge.english.opposites import valence, valences
from wordflip.judge.english.relatedness import lemmas, roles
from wordflip.judge.vocabulary import is_wordless
from wordflip.language.en.grammar import ENGLISH
from wordflip.language.en.lexicon import all_senses
from wordflip.language.tokens import LETTERS

MILD, STRONG = 0.3, 0.5
"""The valence from which an adjective takes a side, and that from which any word does."""
MOST_TOPICS = 1
"""The most words of a remark that are no small talk. One about writing may have three."""

FILLER = re.compile(
    r"(?:(?:really|actually|just|honestly|basically|frankly|literally|simply|personally|so"
    r"|um+|uh+|hm+|oh|anyways?|tbh|imo|imho|btw|fyi|fwiw|ngl|lol|please|pls|also|indeed"
    r"|hi|hey|hello|thanks|you know|i mean|i think|i guess|i feel|i believe|of course|in fact"
    r"|cheers|regards|bye"
    r"|rt|to be (?:honest|fair)|overall|apparently|seriously)(?: |$))+"
)
CUES = ENGLISH.cues("remarks")
_TURNS = re.compile(ENGLISH.table("judge")["turns"], re.VERBOSE)
_VERDICTS = re.compile(ENGLISH.table("judge")["verdicts"], re.VERBOSE)
_PEOPLE = 18
"""The number of WordNet's lexicographer file for people."""
_POLITE = frozenset({"kindly", "appreciate", "grateful", "like", "trouble"})
"""Their feeling is most often a courtesy, as in "I would like to"."""
_JOINING = frozenset("&/+#-")
_SMILE_OR_CLITIC = re.compile(r":-?\)|'\w+")
_RETRACTIONS = re.compile(
    r"\b(?:(?:just|only) (?:kidding|joking)|jk|yeah right|as if$|sarcas\w+|the opposite)\b"
)


def is_negation(word: str) -> bool:
    return ENGLISH.negates(word) or word in CUES["near_negations"]


def opinion(words: Sequence[str]) -> str | None:
    words = [word for word in words if not is_wordless(word)]
    for word, after in pairwise([*words, ""]):
        joins = word in _JOINING and after[:1].isalnum() and (word != "+" or after[0].isdigit())
        if not (word[0].isalnum() or joins or _SMILE_OR_CLITIC.fullmatch(word)):
            return word
    if group := next(filter(_names_a_group, words), None):
        return group
    unnamed = [
        word
        for word in words
        if ENGLISH.is_ordinary(word) or not ENGLISH.is_word(word) or "'" in word
    ]
    rest = _TURNS.sub("_", " ".join(unnamed))
    rest = re.sub(r"_ (?:so much |a lot )?:-?[)d]$", "_", rest)  # a smile is part of a courtesy
    if verdict := _VERDICTS.search(rest) or _RETRACTIONS.search(" ".join(words)):
        return verdict[0]
    said = rest.split()
    about_itself = said[-1:] == ["but"] or any(CUES["speaking"] & lemmas(word) for word in said)
    predicates = len(said) == 1 or any(w in CUES["leads"] or w.endswith("ly") for w in said[-3:-1])
    point = said[-1] if predicates and not about_itself else None
    for word in said:
        if is_negation(word):
            if not about_itself:
                return word
        elif not CUES["speaking"] & lemmas(word) and _takes_a_side(word, last=word == point):
            return word
    topics = [word for word in said if word.isalpha() and not _is_small_talk(word)]
    on_writing = any(CUES["writing"] & lemmas(word) for word in said)
    return topics[0] if len(topics) > MOST_TOPICS * (1 + 2 * on_writing) else None


def unanswered_feeling(words: Sequence[str], other: Sequence[str]) -> str | None:
    """Find strong praise or blame among the words, where the other text has none on that side."""
    theirs = [*map(valence, other)]
    words = [word for word in words if not _is_small_talk(word)]
    strong = (w for w in words if abs(valence(w)) >= STRONG and w not in _POLITE)
    return next((w for w in strong if not any(each * valence(w) > 0 for each in theirs)), None)


def _names_a_group(word: str) -> bool:
    """Tell whether a word names a group of people, as "Muslims" does."""
    senses = all_senses(word) if word.endswith("s") and not ENGLISH.is_ordinary(word) else []
    return any(each.topic == _PEOPLE and word[:-1].title() in each.lemmas for each, _ in senses)


def _is_small_talk(word: str) -> bool:
    known = word in ENGLISH.stopwords or word in ENGLISH.names
    return known or FILLER.fullmatch(word) is not None or not _small_talk().isdisjoint(lemmas(word))


@cache
def _small_talk() -> frozenset[str]:
    """Collect the words of small talk, with those of the `framing` family's own lines."""
    lines = " ".join(line for group in ENGLISH.framings.group for line in group.lines)
    return CUES["small_talk"].union(CUES["speaking"], LETTERS.findall(lines.lower()))


def _takes_a_side(word: str, last: bool) -> bool:
    """Tell whether a word praises or blames. A mild one does if it is last: "what a bore"."""
    strength = abs(valences().get(word, 0.0))
    return strength >= STRONG or (strength >= MILD and (last or roles(word).get("a", 0) > 0.7))
