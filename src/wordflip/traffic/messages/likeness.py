"""How alike two texts are, from 0 to 1: by their letters, their words and, with torch, meaning."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import numpy as np
import regex
from scipy import sparse

from wordflip.core.errors import needs_extra
from wordflip.language.base import Language
from wordflip.language.choice import language_of, sample_of
from wordflip.language.en.grammar import ENGLISH
from wordflip.language.en.vectors import vector_sum
from wordflip.language.segments import split_words

Encode: TypeAlias = Callable[[Sequence[str]], np.ndarray]
"""Gives a vector of unit length for each text."""

MOST_WORDS = 100
"""A longer text is known by its start and its end."""
LETTERS, WORD_VECTORS, MEANING = 0.7, 0.3, 0.65
"""The first two share what the third leaves."""
FUNCTION_WORD = 6.0
"""The Zipf frequency at which a word's vector counts half."""
MIXED = 0.1
"""The share of messages in other languages from which the multilingual encoder is used."""
_BLOCK = 500
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]{1,40}")
_DIGIT = regex.compile(r"\d")


def language_counts(texts: Sequence[str], usual: Language) -> Counter[str]:
    return Counter(language_of(text, usual.code).code for text in sample_of(texts))


def is_english(texts: Sequence[str], usual: Language) -> bool:
    codes = language_counts(texts, usual)
    return usual.english and codes[usual.code] >= (1 - MIXED) * codes.total()


def sentence_encoder(english: bool, device: str | None) -> tuple[str, Encode]:
    """Return an encoder with its name. Raises `InputError` without the hf extra or a download."""
    with needs_extra("hf", "Reading their meaning"):
        from wordflip.neural.encoder import Encoder
        from wordflip.neural.fetching import PARAPHRASES, SIMILARITY, fetch

        fetch([name := SIMILARITY if english else PARAPHRASES], "Reading their meaning")
    return name, Encoder(name, device)


def _terms(text: str) -> list[str]:
    """Split a text into lower-case words, with 0 for every digit."""
    words = _WORD.findall(_DIGIT.sub("0", " ".join(split_words(text.lower()))))
    half = MOST_WORDS // 2
    return words if len(words) <= MOST_WORDS else words[:half] + words[-half:]


class Likeness:
    """A positive semi-definite kernel on a list of texts."""

    def __init__(self, texts: Sequence[str], encode: Encode | None) -> None:
        words = [_terms(text) for text in texts]
        self._letters, _ = _tf_idf(map(_letter_grams, words))
        counts, vocabulary = _tf_idf(words)
        vectors = [
            vector_sum([w]) / (1 + 10 ** (ENGLISH.zipf(w) - FUNCTION_WORD)) for w in vocabulary
        ]
        summed = counts @ np.array(vectors or np.zeros((0, 1)), np.float32)
        self._vectors = summed / np.linalg.norm(summed, axis=1, keepdims=True).clip(1e-9)
        self._meanings = None if encode is None else np.asarray(encode(texts), np.float32)

    def between(self, rows: range, columns: range) -> np.ndarray:
        right = slice(columns.start, columns.stop)
        letters = self._letters[right].T.tocsr()
        found = np.empty((len(rows), len(columns)), np.float32)
        for at in range(0, len(rows), _BLOCK):
            left = slice(rows[at], min(rows[at] + _BLOCK, rows.stop))
            part = LETTERS * (self._letters[left] @ letters).toarray()
            part += WORD_VECTORS * (self._vectors[left] @ self._vectors[right].T) ** 2
            if (meanings := self._meanings) is not None:
                part = (1 - MEANING) * part + MEANING * (meanings[left] @ meanings[right].T) ** 2
            found[at : at + _BLOCK] = part
        return found


def _letter_grams(words: Sequence[str]) -> Iterable[str]:
    for word in words:
        padded = f" {word} "
        # In a script of syllables or ideographs, one or two characters say as much.
        for size in (3, 4, 5) if word[0] < "\u0900" else (2, 3, 4):
            yield from (padded[at : at + size] for at in range(len(padded) + 1 - size))


def _tf_idf(documents: Iterable[Iterable[str]]) -> tuple[sparse.csr_array, list[str]]:
    """Return a row of unit length for each document, and the term of each column."""
    places: dict[str, int] = {}
    rows = [
        np.array([places.setdefault(term, len(places)) for term in dict.fromkeys(terms)], np.int32)
        for terms in documents
    ]
    columns, sizes = np.concatenate(rows), [len(row) for row in rows]
    weights = 1 + np.log((1 + len(rows)) / (1 + np.bincount(columns)))[columns]
    owners = np.repeat(np.arange(len(rows)), sizes)
    weights /= np.sqrt(np.bincount(owners, weights**2))[owners]
    shape = (len(rows), len(places))
    return sparse.csr_array((weights.astype(np.float32), (owners, columns)), shape), list(places)
