"""English words, as the judge's tables know them."""

import re
from collections.abc import Sequence
from statistics import fmean

from rapidfuzz.distance import OSA

from wordflip.judge.english import forms, remarks
from wordflip.judge.english.kinship import are_akin, closeness, fit, roles
from wordflip.judge.english.listed import are_everyday, are_in_thesaurus
from wordflip.judge.english.opposites import are_opposed, change_sides, valence
from wordflip.judge.vocabulary import Likeness, Vocabulary, Words
from wordflip.language.en.frequency import is_ordinary, is_word, zipf
from wordflip.language.en.grammar import stopwords
from wordflip.language.en.lexicon import lexicon

USUAL = 3.5
"""The `zipf` from which a word is never too rare."""
OBSCURE = 2.8
IN_THESAURUS, AKIN = 0.9, 0.2
"""How close these links make two words, where a shared main sense is 1."""

_DATES = re.compile(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:jan|febr)uary|april|june|july|august|october"
    r"|(?:sept|nov|dec)ember|yesterday|tomorrow|twice|half|dozen"
)
_DENIALS = re.compile(r"\b(?:far from|anything but|less than|(?:fail|refuse?)(?:s|ed|ing)? to)\b")
_SOUNDS = [("ph", "f"), ("ck|q|c(?![eiyh])", "k"), ("[cz]", "s"), ("(?<=.)[aeiouyh]+", "")]


class EnglishVocabulary(Vocabulary):
    @property
    def has_tables(self) -> bool:
        return True

    def readings(self, words: Words) -> frozenset[str]:
        return forms.readings(tuple(words)) | super().readings(words)

    def is_word(self, word: str) -> bool:
        if is_ordinary(word):
            return zipf(word) >= 2 or bool(lexicon().synsets(word))
        return is_word(word) and zipf(word) >= USUAL

    def is_read_as(self, written: str, meant: str) -> bool:
        rare = zipf(written) < min(OBSCURE, zipf(meant) - 1.5) and not valence(written)
        return rare and OSA.distance(written, meant) == 1 and closeness(meant, written) < 1

    def are_names(self, old: Sequence[str], new: Sequence[str]) -> bool:
        # In a text without capitals, a name that no dictionary has is known by what it replaces.
        unknown = [word.isalpha() and len(word) > 3 and not is_word(word) for word in new]
        return all(map(self._is_name, old)) and all(
            strange or self._is_name(word) for word, strange in zip(new, unknown, strict=True)
        )

    def _is_name(self, written: str) -> bool:
        word = written.lower().replace("’", "'").removesuffix("'s")
        if not word.isalpha() or len(word) < 3 or word in stopwords() or _DATES.fullmatch(word):
            return False
        if not is_ordinary(word):
            return is_word(word) or written.istitle()
        # A dictionary has "john" and "paris" in lower case too.
        senses = lexicon().synsets(word)
        proper = [synset.pos == "n" and word.title() in synset.lemmas for synset in senses]
        if written.istitle():
            return not senses or (any(proper) and not lexicon().senses(word, "a"))
        return 2 * sum(proper) > len(proper)

    def is_filler(self, words: Words) -> bool:
        return bool(remarks.FILLER.fullmatch(" ".join(words)))

    def may_move(self, word: str) -> bool:
        if remarks.is_negation(word) or word in ("only", "almost", "nearly", "too"):
            return False
        return roles(word).get("r", 0) > 0.5 or bool(_DATES.fullmatch(word)) or _is_day(word)

    def are_listed(self, old: Words, new: Words) -> bool:
        before, after = " ".join(old), " ".join(new)
        negated = before.replace("not ", "un") == after.replace("not ", "un")  # "not sure"
        return (negated and before != after) or are_everyday(before, after)

    def sound(self, word: str) -> str:
        for letters, sound in _SOUNDS:
            word = re.sub(letters, sound, word)
        return super().sound(word.replace("'", ""))

    def negations(self, words: Words) -> int:
        return sum(map(remarks.is_negation, words)) + len(_DENIALS.findall(" ".join(words)))

    def figures(self, words: Words) -> list[str]:
        # "One" is more often a pronoun than a count.
        spelled = [str(forms.NUMBERS[w]) for w in words if w in forms.NUMBERS and w != "one"]
        return sorted([*super().figures(words), *spelled, *filter(_DATES.fullmatch, words)])

    def opposed(self, old: Words, new: Words) -> bool:
        return any(are_opposed(a, b) for a, b in _swapped(old, new))

    def change_sides(self, old: Words, new: Words) -> bool:
        return any(change_sides(a, b) for a, b in _swapped(old, new))

    def opinion(self, words: Words) -> str | None:
        return remarks.opinion(words)

    def likeness(self, old: Words, new: Words) -> Likeness:
        feeling = min(1.5, abs(sum(map(valence, old)) - sum(map(valence, new))))
        if not (old and new):
            if all(word in remarks.DEGREES or word in stopwords() for word in (*old, *new)):
                return Likeness(unrelated=0.3)
            return Likeness(unrelated=1.0, feeling=feeling)
        gone, come = _content(old), _content(new)
        near = fmean(max(closeness(a, b) for b in come) for a in gone)
        near = max(near, closeness("_".join(old), "_".join(new)))
        if are_in_thesaurus(" ".join(old), " ".join(new)):
            near = max(near, IN_THESAURUS)
        elif near < AKIN and any(are_akin(a, b) for a in gone for b in come):
            near = AKIN
        misfit = 1 - fit(old[0], new[0]) if len(old) == len(new) == 1 else 0.0
        rarer = max(0.0, min(USUAL + 0.5, *map(zipf, old)) - min(map(zipf, new))) / 2.5
        return Likeness(1 - near, misfit, rarer, feeling)


def _swapped(old: Words, new: Words) -> list[tuple[str, str]]:
    if len(old) > 1 or len(new) > 1:  # in a phrase, "up" or "off" is no longer itself
        old, new = _content(old), _content(new)
    return [(a, b) for a in old for b in new if a not in new and b not in old]


def _is_day(word: str) -> bool:
    return bool(re.fullmatch(r"[1-3]?\d(?:st|nd|rd|th)?", word))


def _content(words: Words) -> Words:
    return ([word for word in words if word not in stopwords()] or words)[:20]
