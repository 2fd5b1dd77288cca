"""English words, as the judge's tables know them."""

import re
from statistics import fmean

from rapidfuzz.distance import OSA

from wordflip.judge.english import forms, remarks
from wordflip.judge.english.opposites import are_opposed, change_sides, valence
from wordflip.judge.english.relatedness import (
    are_everyday,
    are_in_thesaurus,
    are_related,
    closeness,
    fit,
    is_derived,
    roles,
    shared_synonyms,
)
from wordflip.judge.terms import is_spelt
from wordflip.judge.vocabulary import (
    FAMILIAR,
    SHORTEST_MISTYPED,
    WRITTEN,
    Likeness,
    Vocabulary,
    Words,
    digits_in,
    is_slip,
)
from wordflip.language.en.grammar import ENGLISH, NUMBERS
from wordflip.language.en.lexicon import all_senses
from wordflip.language.en.substitutes import is_gradable
from wordflip.language.en.vectors import vector_sum

USUAL = 3.5
"""The `zipf` from which a word is never too rare."""
SHARED_SENSE, SHARED_SYNONYMS = 0.2, 2
IN_THESAURUS, RELATED = 0.9, 0.2
"""How close these links make two words, where a shared main sense is 1."""

_DATES = re.compile(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:jan|febr)uary|april|june|july|august|october"
    r"|(?:sept|nov|dec)ember|yesterday|tomorrow|twice|half|dozen"
)
_DENIALS = re.compile(r"\b(?:far from|anything but|less than|(?:fail|refuse?)(?:s|ed|ing)? to)\b")
_NEED_APOSTROPHE = frozenset({"we're", "we'll", "he'll", "she'll", "she'd", "we'd", "who're"})
_UNITS = re.compile(r"(second|minute|hour|day|week|month|year|inch|yard|mile|gram|ounce)(?:e?s)?")
_DEGREES = remarks.CUES["degrees"]
_ARTICLES = ("a", "an", "the", "that")
_OPENS_CLAUSE = ("i", "we", "you", "he", "she", "it", "they", "there", "this", "the")
_SOUNDS = [("ph", "f"), ("ck|q|c(?![eiyh])", "k"), ("[cz]", "s"), ("(?<=.)[aeiouyh]+", "")]


class EnglishVocabulary(Vocabulary):
    def readings(self, words: Words) -> frozenset[str]:
        return forms.readings(tuple(words)) | super().readings(words)

    def is_word(self, word: str) -> bool:
        if ENGLISH.is_ordinary(word):
            return ENGLISH.zipf(word) >= 2 or bool(all_senses(word))
        return ENGLISH.is_word(word) and ENGLISH.zipf(word) >= USUAL

    def makes_another_word(self, old: Words, new: Words) -> bool:
        # "Re-sign" is not "resign".
        again = ("re" in old) != ("re" in new) and all(map(ENGLISH.is_word, (*old, *new)))
        bare = any(word.replace("'", "") in new for word in _NEED_APOSTROPHE.intersection(old))
        return again or bare

    def is_typo(self, old: str, new: str) -> bool:
        """Tell whether it is a typo or its correction. One that spells a word or name is not."""
        if self.negations([old]) < self.negations([new]) or self.opposed([old], [new]):
            return False
        return _garbles(old, new) or (
            ENGLISH.is_ordinary(new) and is_slip(new, old) and _garbles(new, old)
        )

    def is_grammar(self, word: str) -> bool:
        return word in ENGLISH.stopwords

    def is_plain_word(self, word: str) -> bool:
        word = word.removesuffix("'s")
        return is_spelt(word) and (ENGLISH.is_ordinary(word) or "'" in word or word == "ok")

    def is_filler(self, words: Words) -> bool:
        return bool(remarks.FILLER.fullmatch(" ".join(words)))

    def is_optional(self, words: Words, following: str) -> bool:
        if len(words) != 1:
            return False
        if words[0] in remarks.CUES["emphasis"]:
            return is_gradable(following)
        return words[0] == "that" and following.partition("'")[0] in _OPENS_CLAUSE

    def may_move(self, word: str) -> bool:
        if remarks.is_negation(word) or word in ("only", "almost", "nearly", "too"):
            return False
        return roles(word).get("r", 0) > 0.5 or bool(_DATES.fullmatch(word)) or _is_day(word)

    def are_listed(self, old: Words, new: Words) -> bool:
        before, after = " ".join(old), " ".join(new)
        negated = before.replace("not ", "un") == after.replace("not ", "un")  # "not sure"
        pair = len(old) == 3 and old[1] == "and" and tuple(new) == tuple(old[::-1])
        pair = pair and all("a" in roles(word) for word in old[::2])  # "warm and funny"
        return ((negated or pair) and before != after) or are_everyday(before, after)

    def are_synonyms(self, old: Words, new: Words) -> bool:
        if not (old and new):
            return all(word in _DEGREES or word in _ARTICLES for word in (*old, *new))
        units = [_UNITS.fullmatch(" ".join(side)) for side in (old, new)]
        if units[0] and units[1]:  # WordNet has "minute" and "second" together, for "moment"
            return units[0][1] == units[1][1]
        if are_in_thesaurus(" ".join(old), " ".join(new)):
            return True
        return _mean_the_same("_".join(old), "_".join(new))

    def negations(self, words: Words) -> int:
        return sum(map(remarks.is_negation, words)) + len(_DENIALS.findall(" ".join(words)))

    def figures(self, words: Words) -> list[str]:
        # "One" is more often a pronoun than a count.
        spelled = [str(NUMBERS[w]) for w in words if w in NUMBERS and w != "one"]
        return sorted([*digits_in(words), *spelled, *filter(_DATES.fullmatch, words)])

    def opposed(self, old: Words, new: Words) -> bool:
        return any(are_opposed(a, b) for a, b in _swapped(old, new))

    def reverses(self, old: str, new: str) -> bool:
        if are_opposed(old, new, indirectly=False):
            return True
        return change_sides(old, new) and fit(old, new) > 0.5 and self.nearness(old, new) < 1

    def change_sides(self, old: Words, new: Words) -> bool:
        return any(change_sides(a, b) for a, b in _swapped(old, new))

    def opinion(self, words: Words) -> str | None:
        return remarks.opinion(words)

    def nearness(self, old: str, new: str) -> float:
        if are_in_thesaurus(old, new) or are_everyday(old, new) or is_derived(new, old):
            return 1.0
        cosine = float(vector_sum([old]) @ vector_sum([new]))
        return min(1.0, max(closeness(old, new), cosine, super().nearness(old, new)))

    def likeness(self, old: Words, new: Words) -> Likeness:
        feeling = min(1.5, abs(sum(map(valence, old)) - sum(map(valence, new))))
        if not (old and new):
            if all(word in _DEGREES or word in ENGLISH.stopwords for word in (*old, *new)):
                return Likeness(unrelated=0.3)
            return Likeness(unrelated=1.0, feeling=feeling)
        gone, come = _content(old), _content(new)
        near = fmean(max(closeness(a, b) for b in come) for a in gone)
        near = max(near, closeness("_".join(old), "_".join(new)))
        if are_in_thesaurus(" ".join(old), " ".join(new)):
            near = max(near, IN_THESAURUS)
        elif near < RELATED and any(are_related(a, b) for a in gone for b in come):
            near = RELATED
        misfit = 1 - fit(old[0], new[0]) if len(old) == len(new) == 1 else 0.0
        rarer = min(USUAL + 0.5, *map(ENGLISH.zipf, old)) - min(map(ENGLISH.zipf, new))
        return Likeness(1 - near, misfit, max(0.0, rarer) / 2.5, feeling)


def _garbles(word: str, typo: str) -> bool:
    """Tell whether `typo` is read as `word`. A less familiar word allows fewer slips."""
    if ENGLISH.is_word(typo):
        return False
    if typo in ENGLISH.table("spelling")["misspelt"].get(word, "").split():
        return True
    if ENGLISH.zipf(typo) > max(WRITTEN, ENGLISH.zipf(word) - 1) or not is_spelt(word + typo):
        return False
    if not (ENGLISH.is_ordinary(word) or "'" in word):
        familiar = ENGLISH.is_word(word) or ENGLISH.zipf(word) > WRITTEN
        return familiar and len(word) >= SHORTEST_MISTYPED and is_slip(word, typo)
    slips = OSA.distance(word, typo, score_cutoff=4)
    if slips == 1 or len(word) < 3:
        return is_slip(word, typo) and (len(typo) >= 3 or typo[0] == word[0])
    if ENGLISH.zipf(word) < FAMILIAR:
        return False
    if _sound(word) == _sound(typo):
        return slips <= max(2, len(word) // 2) or set(word) == set(typo)
    if word[0] == typo[0] and word[-1] == typo[-1] and sorted(word) == sorted(typo):
        return slips <= 3
    return slips == 2 and len(word) >= 6 and word[0] == typo[0]


def _sound(word: str) -> str:
    """Reduce a word to a key that spellings which sound alike have in common."""
    for letters, sound in _SOUNDS:
        word = re.sub(letters, sound, word)
    return re.sub(r"(.)\1+", r"\1", word.replace("'", ""))


def _mean_the_same(old: str, new: str) -> bool:
    """Tell synonyms from words that are only of one kind, such as "daily" and "weekly". Those
    can stand for each other only if both praise or both blame.
    """
    if closeness(old, new, siblings=False) >= SHARED_SENSE:
        return True
    if shared_synonyms(old, new) >= SHARED_SYNONYMS or is_derived(old, new) or is_derived(new, old):
        return True
    alike = valence(old) * valence(new) > 0 and fit(old, new) > 0.5
    return alike and (closeness(old, new) > 0 or shared_synonyms(old, new) > 0)


def _swapped(old: Words, new: Words) -> list[tuple[str, str]]:
    if len(old) > 1 or len(new) > 1:  # in a phrase, "up" or "off" is no longer itself
        old, new = _content(old), _content(new)
    return [(a, b) for a in old for b in new if a not in new and b not in old]


def _is_day(word: str) -> bool:
    return bool(re.fullmatch(r"[1-3]?\d(?:st|nd|rd|th)?", word))


def _content(words: Words) -> Words:
    return ([word for word in words if word not in ENGLISH.stopwords] or words)[:20]
