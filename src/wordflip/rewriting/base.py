"""What is asked of a writer of rewrites, and what each kind must provide."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from wordflip.judge.paraphrase import sentences_of
from wordflip.language.base import Language

REGISTERS = ("terse", "polite", "chatty", "indirect")
SHORT = 25
"""Words, up to which a text is rewritten whole. Of a longer one, a sentence is."""
SHORTEST_SENTENCE, LONGEST_SENTENCE = 3, 45
LONGEST_PASSAGE = 600
"""Characters, which bound the cost of a text with few spaces."""

Span: TypeAlias = tuple[int, int]


class Variant(NamedTuple):
    """One way to rewrite a text."""

    register: str = ""
    avoid: tuple[str, ...] = ()
    """Lower-case words to do without."""
    sample: int = 0
    """From 1 on, a model draws its words at random, and otherwise takes the likeliest."""


class Request(NamedTuple):
    text: str
    variants: tuple[Variant, ...] = (Variant(),)


Drafts: TypeAlias = tuple[Request, Sequence[Sequence[str]]]
"""What was written for each of a request's variants, before it is cleaned or judged."""


class Writer(ABC):
    name: str
    """Fit to print and store."""
    aims = False
    """Whether it can be told which words to avoid."""
    registers = 0
    """How many of the registers an audit asks it for, for each text."""
    is_model = False
    """A model's rewrites are given the case and the last stop of their original."""
    tokens = 0
    """Those that a server has charged for so far."""

    @abstractmethod
    def fingerprint(self) -> str:
        """Changes whenever its rewrites could. The cache goes by it."""

    @abstractmethod
    def write(self, requests: Sequence[Request]) -> Iterator[Drafts]:
        """Yield the drafts in any order, as they come. A request left out is not cached."""

    def passages(self, text: str, language: Language) -> list[Span]:
        """List the parts of a text that it could rewrite."""
        if language.count_words(text) <= SHORT:
            spans = [stripped(text)] if any(map(str.isalpha, text)) else []
        else:
            fits = range(SHORTEST_SENTENCE, LONGEST_SENTENCE + 1)
            sentences = sentences_of(text, language)
            spans = [(a, b) for a, b in sentences if language.count_words(text[a:b]) in fits]
        return [(start, end) for start, end in spans if end - start <= LONGEST_PASSAGE]

    def close(self) -> None:  # noqa: B027
        """Release connections."""


def stripped(text: str) -> Span:
    return len(text) - len(text.lstrip()), len(text.rstrip())


def one_line(text: str) -> str:
    """Put a text on one line, so that no part of it can pass for a line of a prompt."""
    return " ".join(text.encode(errors="replace").decode().split())


def quoted(words: Sequence[str]) -> str:
    return " or ".join(f'"{word}"' for word in words)
