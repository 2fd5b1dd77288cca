"""Words that reverse one another: by WordNet, by an affix, by feeling, or on a common scale."""

from functools import cache, lru_cache

from wordflip.judge.english.relatedness import are_in_thesaurus, closeness, lemmas, neighbours
from wordflip.language.en.grammar import ENGLISH
from wordflip.language.en.lexicon import all_senses

CLEAR_FEELING, STRONG_FEELING = 0.3, 0.5

_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non", "anti", "mis")
_POLES = [[frozenset(end.split()) for end in ends] for ends in ENGLISH.table("judge")["scales"]]


@cache
def valences() -> dict[str, float]:
    """Load each word's sentiment, from -1 to 1. `scripts/build_valence.py` builds the table."""
    bands = ENGLISH.table("valence")
    return {word: float(value) for value, words in bands.items() for word in words.split()}


@lru_cache(maxsize=20_000)
def valence(word: str) -> float:
    """Return the sentiment of a word, or else of its base form."""
    table = valences()
    return table.get(word) or max((table.get(w, 0.0) for w in sorted(lemmas(word))), key=abs)


@lru_cache(maxsize=50_000)
def are_opposed(old: str, new: str, indirectly: bool = True) -> bool:
    """`indirectly` counts the synonyms of an antonym too."""
    if lemmas(old) & lemmas(new):
        return False
    for a, b in ((old, new), (new, old)):
        if _negated_by_affix(a, b):
            return True
        if any(one & lemmas(a) and other & lemmas(b) for one, other in _POLES):
            return True
    if closeness(old, new) > 0.3 or are_in_thesaurus(old, new) or ENGLISH.negates(new):
        return False
    if ENGLISH.is_opposite(old, new):
        return True
    unlinked = indirectly and closeness(old, new) == 0
    return unlinked and (_near_antonym(old, new) or _near_antonym(new, old))


def _near_antonym(word: str, other: str) -> bool:
    """Tell whether `other` is a synonym of an antonym: "arrive", "leave", "vanish"."""
    senses = [synset for lemma in lemmas(word) for synset, _ in all_senses(lemma)]
    senses += [similar for synset in senses for similar in synset.related("&")]
    antonyms = {w for synset in senses for antonym in synset.related("!") for w in antonym.lemmas}
    return any(antonyms & neighbours(lemma) for lemma in lemmas(other))


def change_sides(old: str, new: str) -> bool:
    if lemmas(old) & lemmas(new) or are_in_thesaurus(old, new):
        return False
    # WordNet has "awful" with "amazing", so strong feeling outweighs a link.
    least = STRONG_FEELING if closeness(old, new) > 0.3 else CLEAR_FEELING
    feelings = valence(old), valence(new)
    return min(feelings) <= -least and max(feelings) >= least


def _negated_by_affix(plain: str, word: str) -> bool:
    if not ENGLISH.is_word(plain) or closeness(plain, word) > 0:  # as "valuable" and "invaluable"
        return False
    if any(word == prefix + plain for prefix in _PREFIXES) and len(plain) > 2:
        return True
    # These two coin no words, so "ascene" is a slip.
    if word in (f"a{plain}", f"de{plain}") and len(plain) > 4 and ENGLISH.is_word(word):
        return True
    stem, less, ending = word.rpartition("less")
    endings = ("", f"ful{ending}", "y", "s")
    return bool(less) and len(stem) > 2 and plain in [stem + each for each in endings]
