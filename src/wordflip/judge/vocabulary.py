"""What the judge knows about words, from a language's pack. English grammar adds to it."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple, TypeAlias

import regex
from rapidfuzz.distance import OSA, Prefix

from wordflip.judge.terms import is_spelt, keys, terms_of
from wordflip.language.base import Language
from wordflip.language.letters import IN_TWO_KEYS, TONE_MARKS, UPPER_AND_LOWER_VOWELS, converted
from wordflip.language.segments import letters_of
from wordflip.language.slips import WITHOUT_STROKE

NEUTRAL_EMOJI = frozenset("👀💬🗨💭👋🙋🙏🙂📝📌📎🔗📱📞📧✉📩📰📣📢👇👉➡")
SHORTEST_MISTYPED = 5
"""With no dictionary, a shorter word's typo may well be another word."""
WRITTEN, FAMILIAR = 2.5, 3.0
"""The Zipf frequency from which a string is some name or slang, and that of a well-known word."""
LONG_WORD = 9
SHORTEST_STEM = 4

_OTHER_WIDTH = re.compile("[\uff00-\uffef]+")
_TONE_FIRST = re.compile(f"({TONE_MARKS})({UPPER_AND_LOWER_VOWELS})")
_OPTIONAL = regex.compile(
    r"'|(?<=\p{L}\p{M}*)[\u0300-\u036f\u0591-\u05c7\u064b-\u0655]|(?<=\p{Arabic})\u200c"
)

Words: TypeAlias = Sequence[str]
"""The keys of terms."""


class Likeness(NamedTuple):
    """What tables say of a rewording. Each is from 0 to about 1, and 0 is best."""

    unrelated: float = 0.0
    """0 for a close synonym or another form of the same word, 1 where no link is known."""
    misfit: float = 0.0
    """Another part of speech, or another inflection."""
    rarer: float = 0.0
    feeling: float = 0.0
    """The change in how warm or cold the words are."""


@dataclass(frozen=True)
class Vocabulary:
    language: Language

    thesaurus: Callable[[str, str], bool] | None = None
    """Whether the user's thesaurus has the second word for the first."""

    @cached_property
    def _variants(self) -> frozenset[tuple[str, str]]:
        settings, groups = self.language.settings, self.language.variants.group
        tables = settings.texting, settings.misspellings, *(group.forms for group in groups)
        pairs = ((old, new) for table in tables for old, news in table.items() for new in news)
        found = {(_joined(old), _joined(new)) for old, new in pairs}
        spelling = self.language.table("spelling")
        found.update(*(spelling.get(kind, {}).items() for kind in ("british", "american")))
        return frozenset(found | {(new, old) for old, new in found})

    @cached_property
    def _framings(self) -> re.Pattern[str]:
        """Matches up to three of the pack's lines in a row, with any of its names in them."""
        names = *self.language.names.first_names, *self.language.names.surnames
        name = "|".join(re.escape(each.casefold()) for each in names)
        lines = (line for group in self.language.framings.group for line in group.lines)
        parts = (map(_joined, re.split(r"\{first\}|\{last\}", line)) for line in lines)
        choices = "|".join(f"(?:{name})".join(map(re.escape, each)) for each in parts)
        return re.compile(f"(?:{choices}){{0,3}}")

    def plain(self, text: str) -> str:
        """Rewrite a text with one form of each letter, and in one script if there are two."""
        text = _OTHER_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
        for letter, two_keys in IN_TWO_KEYS.items():
            text = text.replace(two_keys, letter)
        text = _TONE_FIRST.sub(r"\2\1", text)
        # Both ways, as several Traditional characters share a Simplified one.
        return converted(converted(text, "s2tw"), "tw2s") if self.language.code == "zh" else text

    def readings(self, words: Words) -> frozenset[str]:
        """List what the words may stand for, whatever their spacing, accents or abbreviations."""
        written_out = str.maketrans(self.language.settings.written_out)
        return frozenset({_bare(words), _bare([word.translate(written_out) for word in words])})

    def are_same(self, old: Words, new: Words) -> bool:
        """Tell whether they are the same words, written another way."""
        same = not self.readings(old).isdisjoint(self.readings(new))
        return same and not self.makes_another_word(old, new)

    def makes_another_word(self, old: Words, new: Words) -> bool:
        """Tell whether an accent or an apostrophe is all that tells two different words apart."""
        if not len(old) == len(new) == 1 or old[0] == new[0]:
            return False
        return self.is_word(new[0]) and self.language.zipf(new[0]) > self.language.zipf(old[0]) - 1

    def are_variants(self, old: Words, new: Words) -> bool:
        """Tell whether a table of short forms and spellings has one for the other."""
        return ("".join(old), "".join(new)) in self._variants

    def is_word(self, word: str) -> bool:
        """Tell whether a reader takes it for a word. Any single Chinese character would be one."""
        return len(word) > 1 and self.language.is_word(word)

    def is_typo(self, old: str, new: str) -> bool:
        """Tell whether a reader would take `new` for a typo of `old`."""
        language, elided = self.language, old[: old.rfind("'") + 1]  # as in "l'eau"
        if new.startswith(elided):
            old, new = old.removeprefix(elided), new.removeprefix(elided)
        if language.is_protected(old) or language.is_protected(new) or self.opposed([old], [new]):
            return False
        if len(old) == len(new) == 1:
            return new in language.same_sound.get(old, "")
        if self.is_word(new) or language.own_words[new]:
            return False
        if new in dict(language.settings.misspelt(old)):
            return True
        if not self.language.has_word_list:
            return _is_doubled_or_swapped(old, new)
        readable = self.is_word(old) or language.zipf(old) >= FAMILIAR or len(old) >= LONG_WORD
        return readable and language.zipf(new) < WRITTEN and is_slip(old, new)

    def is_filler(self, words: Words) -> bool:
        """Tell whether the words are known to say nothing, wherever they stand."""
        return bool(self._framings.fullmatch("".join(w for w in words if not is_wordless(w))))

    def is_optional(self, words: Words, following: str) -> bool:
        """Tell whether they can come or go before the following word, as an article can."""
        return False

    def may_move(self, word: str) -> bool:
        """Tell whether it means the same a few words away, as an adverb or part of a date does."""
        return False

    def are_listed(self, old: Words, new: Words) -> bool:
        """Tell whether a table of everyday rewordings has one for the other."""
        return self.thesaurus is not None and self.thesaurus("".join(old), "".join(new))

    def are_synonyms(self, old: Words, new: Words) -> bool:
        """Tell whether any table knows them to mean the same."""
        return False

    def is_grammar(self, word: str) -> bool:
        """Tell whether it is a function word, such as "but", whose change models barely notice."""
        return False

    def is_plain_word(self, word: str) -> bool:
        """Tell whether it is no name, brand, code or symbol, which no other can stand for."""
        known = len(word) == 1 or self.language.zipf(word.rpartition("'")[2]) > 0
        return is_spelt(word) and (known or not self.language.has_word_list)

    def negations(self, words: Words) -> int:
        return sum(word.partition("'")[0] in self.language.negations for word in words)

    def figures(self, words: Words) -> list[str]:
        """List the numbers and dates in the words."""
        numbers = self.language.settings.numbers
        return sorted([*digits_in(words), *(word for word in words if word in numbers)])

    def opposed(self, old: Words, new: Words) -> bool:
        pairs = [*product(old, new), ("".join(old), "".join(new))]
        return any(self.language.is_opposite(a, b) for a, b in pairs)

    def reverses(self, old: str, new: str) -> bool:
        """Tell whether two words are opposites, where `new` need not stand in `old`'s place."""
        return self.language.is_opposite(old, new)

    def change_sides(self, old: Words, new: Words) -> bool:
        """Tell whether praise becomes blame, or blame praise."""
        return False

    def opinion(self, words: Words) -> str | None:
        """Find a word by which a remark may say something of its own."""
        said = (word for word in words if not is_wordless(word))
        return None if self.is_filler(words) else next(said)

    def nearness(self, old: str, new: str) -> float:
        """Score from 0 to 1 how well one word of a paraphrase may stand for another."""
        stem = Prefix.similarity(old, new)
        return float(stem >= max(SHORTEST_STEM, min(len(old), len(new)) - 2))

    def likeness(self, old: Words, new: Words) -> Likeness:
        return Likeness(unrelated=0.5)


def is_wordless(key: str) -> bool:
    """Tell whether a term is a link, an address, a mention or an emoji that takes no side."""
    return key in NEUTRAL_EMOJI or any(term.link for term in terms_of(key))


def is_slip(old: str, new: str) -> bool:
    return len(old) > 2 and is_spelt(old) and is_spelt(new) and OSA.distance(old, new) == 1


def digits_in(words: Words) -> list[str]:
    return re.findall(r"(?<![^\s$£€])-?\d[\d.:/]*", " ".join(words).replace(",", ""))


def _is_doubled_or_swapped(old: str, new: str) -> bool:
    """Recognise the two typos that are sure to be readable, even with no dictionary to check."""
    letters, typed = letters_of(old), letters_of(new)
    doubled = ([*letters[: at + 1], *letters[at:]] for at in range(len(letters)))
    swapped = OSA.distance(letters, typed) == 1 and sorted(letters[1:]) == sorted(typed[1:])
    swapped = swapped and letters[0] == typed[0]
    return len(old) >= SHORTEST_MISTYPED and is_spelt(old) and (swapped or typed in doubled)


def _bare(words: Words) -> str:
    letters = unicodedata.normalize("NFD", "".join(words))
    if any(map(str.isdigit, letters)):
        return " ".join(re.sub(r",(?=\d{3}\b)", "", word) for word in words)
    return _OPTIONAL.sub("", letters).translate(WITHOUT_STROKE)


def _joined(text: str) -> str:
    return "".join(keys(terms_of(text)))
