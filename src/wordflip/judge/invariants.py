"""What a paraphrase must keep, whatever its words: numbers, names, negation and direction."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from wordflip.judge.english.remarks import unanswered_feeling
from wordflip.judge.rules import DOUBTFUL, GARBLES, REVERSES, Fault, quote
from wordflip.judge.terms import Term, Terms, is_spelt, keys, terms_of
from wordflip.judge.vocabulary import FAMILIAR, Vocabulary, Words
from wordflip.language.base import Language
from wordflip.language.en.grammar import ORDINALS

_SENTENCE_START = re.compile(r"(?:\A|[.!?:\n\"“¿¡])\W*\Z")
_MEASURES = re.compile(
    r"(second|minute|hour|day|week|month|year|inch|yard|mile|gram|kilo|ounce|pound|dollar|euro"
    r"|yen|rupee|cent|percent|morning|afternoon|evening|night)(?:e?s)?"
)
_AFTER_DIGITS = re.compile(r"(?<=\d) ?([ap]m|kg|lb|km|[kmgt]b)s?\b")
_SIGNS = {"$": "dollar", "£": "pound", "€": "euro", "¥": "yen", "₹": "rupee", "%": "percent"}
_ARTICLES = ("the", "a", "an", "my", "our", "your", "his", "her", "their", "this", "that")
_OWN = frozenset({"my", "our", "mine"})
_YOURS = frozenset({"your", "yours"})


def broken_invariants(old: str, new: str, known: Vocabulary) -> Iterator[Fault]:
    before, after = keys(terms_of(old)), keys(terms_of(new))
    if added := known.negations(after) - known.negations(before):
        yield Fault(REVERSES, f"The rewrite {'adds' if added > 0 else 'drops'} a negation.")
    if set(known.figures(before)) != set(known.figures(after)):
        yield Fault(GARBLES, "The rewrite changes a number or a date.")
    for verb, text, other in (("drops", old, new), ("brings in", new, old)):
        for name in _names_missing(text, other, known.language):
            yield Fault(DOUBTFUL, f"The rewrite {verb} a name or a code ({quote(name)}).")
    for word in words_lost(after, before, known) if known.language.has_word_list else ():
        if not known.is_word(word) and known.language.zipf(word) < FAMILIAR:
            yield Fault(GARBLES, f"The rewrite has {quote(word)}, which is no word.")
    gone, come = set(before) - set(after), set(after) - set(before)
    for one, other in product(sorted(gone), sorted(come)):
        if known.reverses(one, other):
            yield Fault(REVERSES, f"{quote(other)} for {quote(one)} says the opposite.")
    if _trade_places(before, after):
        yield Fault(REVERSES, "Two words trade places, and so their roles.")
    if known.language.english:
        yield from _english(before, after)


def changed_feelings(old: str, new: str) -> Iterator[Fault]:
    """Find praise or blame that only one side has. Models see that better, where there are any."""
    before, after = keys(terms_of(old)), keys(terms_of(new))
    for verb, words, other in (("drops", before, after), ("adds", after, before)):
        if word := unanswered_feeling(words, other):
            yield Fault(GARBLES, f"The rewrite {verb} a feeling ({quote(word)}).")


def words_lost(old: Words, new: Words, known: Vocabulary) -> list[str]:
    """List the content words of `old` that `new` lacks."""
    kept = {word.partition("'")[0] for word in new}
    stems = dict.fromkeys(word.partition("'")[0] for word in old if is_spelt(word))
    return [w for w in stems if len(w) > 1 and w not in kept and w not in known.language.stopwords]


def names_in(text: str, language: Language) -> list[Term]:
    """Find the names, codes, links and placeholders. Numbers and signs are none."""
    terms = terms_of(text)
    agreement = language.settings.agreement
    by_capitals = not (agreement and agreement.noun_capitals) and _capitals_tell(terms)

    def is_name(term: Term) -> bool:
        word = term.key.partition("'")[0]
        if not is_spelt(term.key):
            return any(map(str.isalpha, word)) and not word[0].isdigit() and "/" not in word[:2]
        if len(word) < 2 or word in language.stopwords:
            return False
        opens = _SENTENCE_START.search(text, max(0, term.start - 8), term.start)
        if by_capitals and term.text[0].isupper() and not opens:
            return True
        names = language.names
        if word in names.place_sorts or (word in names.first_names and word not in names.doubtful):
            return True
        proper = language.english and language.is_word(word) and not language.is_ordinary(word)
        return proper and len(word) > 3

    return [term for term in terms if term.link or is_name(term)]


def _capitals_tell(terms: Terms) -> bool:
    """In a headline, or a text in capitals, they mark no names."""
    return any(term.text.islower() for term in terms)


def _names_missing(text: str, other: str, language: Language) -> Iterator[str]:
    words = [key.partition("'")[0] for key in keys(terms_of(other))]
    run_together, initials = "".join(words), "".join(word[:1] for word in words)
    for term in names_in(text, language):
        name = term.key.partition("'")[0]
        spelt_out = term.text.isupper() and len(name) > 2 and name in initials
        respaced = len(name) > 4 and name.removesuffix("s") in run_together
        if not (name in words or spelt_out or respaced):
            yield term.text


def _trade_places(before: Words, after: Words) -> bool:
    """Tell whether two words are exchanged and nothing else, as in "the man bit the dog"."""
    if sorted(before) != sorted(after):
        return False
    moved = [at for at, word in enumerate(before) if word != after[at]]
    return len(moved) == 2 and before[moved[0] + 1 : moved[1]] not in ((), ("and",), ("or",))


def _english(before: Words, after: Words) -> Iterator[Fault]:
    for kind, of in (("a unit", _units), ("a position in an order", _ordinals)):
        if of(before) - of(after) and of(after) - of(before):
            yield Fault(GARBLES, f"The rewrite changes {kind}.")
    sources, goals = ([_after(mark, side) for side in (before, after)] for mark in ("from", "to"))
    if (sources[0] & goals[1]) - goals[0] or (goals[0] & sources[1]) - sources[0]:
        yield Fault(REVERSES, "The rewrite turns “from” and “to” round.")
    for own, other in ((_OWN, _YOURS), (_YOURS, _OWN)):
        owned = _following(own, before) - _following(other, before)
        if owned & _following(other, after) - _following(own, after):
            yield Fault(DOUBTFUL, "The rewrite changes whose thing is meant.")


def _units(words: Words) -> set[str]:
    found = {match[1] for match in map(_MEASURES.fullmatch, words) if match}
    found.update(_AFTER_DIGITS.findall(" ".join(words)))
    return found | {_SIGNS[sign] for sign in _SIGNS.keys() & "".join(words)}


def _ordinals(words: Words) -> set[str]:
    return {word for word in words if word in ORDINALS or word in ("last", "next")}


def _after(mark: str, words: Words) -> set[str]:
    return _following({mark}, [word for word in words if word not in _ARTICLES])


def _following(marks: frozenset[str] | set[str], words: Sequence[str]) -> set[str]:
    return {word for mark, word in pairwise(words) if mark in marks}
