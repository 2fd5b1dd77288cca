"""The words of a text that a rewrite may be asked to do without."""

from collections.abc import Collection, Iterable
from functools import lru_cache

from wordflip.judge.choice import vocabulary_of
from wordflip.judge.english.relatedness import lemmas
from wordflip.judge.invariants import names_in
from wordflip.judge.terms import Term, is_spelt, terms_of
from wordflip.language.base import Language
from wordflip.language.segments import UNSPACED, word_spans

_COURTESIES = frozenset({"please", "would", "could"})


def avoidable(text: str, language: Language) -> list[Term]:
    """List each content word once. Names, numbers and negations must stay, and are left out."""
    known, names = vocabulary_of(language), {term.key for term in names_in(text, language)}
    terms: Iterable[Term] = terms_of(text)
    if UNSPACED.search(text):  # where a term is a single character
        spans = word_spans(text)
        terms = (Term(a, b, text[a:b], text[a:b].lower(), False, False) for a, b in spans)
    found: dict[str, Term] = {}
    for term in terms:
        word = term.key
        if len(word) < 2 or not is_spelt(word) or "'" in word or word in names | _COURTESIES:
            continue
        fixed = known.figures([word]) or known.negations([word]) or language.is_protected(word)
        if not fixed and word not in language.stopwords:
            found.setdefault(word, term)
    return list(found.values())


def has_form_of(words: Iterable[str], others: Collection[str]) -> bool:
    """Tell whether any of the lower-case words is one of the others, or an inflection of one."""
    return any(not _forms(word).isdisjoint(_forms(other)) for word in words for other in others)


def lacks(text: str, avoided: Collection[str]) -> bool:
    if any(UNSPACED.search(word) and word in text for word in avoided):
        return False
    return not has_form_of((term.key.partition("'")[0] for term in terms_of(text)), avoided)


@lru_cache(maxsize=50_000)
def _forms(word: str) -> frozenset[str]:
    return lemmas(word) | {word.removesuffix("s")} if word.isascii() else frozenset({word})
