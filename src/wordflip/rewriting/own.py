"""The user's own rewrites: from a function, or from a file of pairs."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from inspect import Parameter, signature
from pathlib import Path
from typing import Any

from wordflip.core.errors import InputError
from wordflip.core.identity import object_digest
from wordflip.core.plugins import file_digest, traced
from wordflip.data.pairs import read_pairs
from wordflip.judge.paraphrase import sentences_of
from wordflip.language.base import Language
from wordflip.rewriting.base import REGISTERS, Drafts, Request, Span, Variant, Writer, stripped

BATCH = 32
MOST_DRAFTS = 20
"""For one text. Each costs the judge's time and a query."""

_OF_MANY = re.compile("texts|sentences|messages|inputs|batch|rows")
_A_LIST = re.compile(r"(?i)\b(?:list|sequence|iterable)\b")


class FunctionWriter(Writer):
    """Calls `rewrite(text)`, or `rewrite(texts)` with a list if that is its parameter's name.

    A function of one text that has the parameters `avoid` or `register` is given those too.
    """

    def __init__(self, function: Any, name: str, digest: str | None = None) -> None:
        if isinstance(function, type) or not callable(function):
            raise InputError(
                f"The rewriter {name} is no function. Give a function of a text, a model's name, "
                "a chat server or a file of pairs."
            )
        self._function: Callable[..., Any] = function
        self.name, self._digest = name, digest
        parameters: list[Parameter] = []
        with suppress(TypeError, ValueError):
            parameters = [*signature(function).parameters.values()]
        self._batched = any(map(_takes_many, parameters[:1]))
        self._keywords = {each.name for each in parameters[1:] if not self._batched}
        self.aims = "avoid" in self._keywords
        self.registers = len(REGISTERS) * ("register" in self._keywords)

    def fingerprint(self) -> str:
        return self._digest or object_digest(self._function)

    def write(self, requests: Sequence[Request]) -> Iterator[Drafts]:
        if not self._batched:
            for request in requests:
                yield request, [self._one(request.text, each) for each in request.variants]
            return
        for at in range(0, len(requests), BATCH):
            batch = requests[at : at + BATCH]
            given = self._called([request.text for request in batch])
            if not isinstance(given, list) or len(given) != len(batch):
                raise InputError(
                    f"The rewriter {self.name} was given {len(batch)} texts and returned "
                    f"{given!r:.80}. Return one rewrite, or one list of them, for each text."
                )
            for request, drafts in zip(batch, given, strict=True):
                yield request, [self._strings(drafts)]

    def _one(self, text: str, variant: Variant) -> list[str]:
        known = {"avoid": [*variant.avoid], "register": variant.register or None}
        keywords = {name: value for name, value in known.items() if name in self._keywords}
        return self._strings(self._called(text, **keywords))

    def _called(self, texts: object, **keywords: object) -> object:
        try:
            return _listed(self._function(texts, **keywords))
        except (Exception, SystemExit) as error:
            raise InputError(
                f"The rewriter {self.name} failed on {texts!r:.80}. Fix this: {traced(error)}."
            ) from error

    def _strings(self, given: object) -> list[str]:
        drafts = [] if given is None else [given] if isinstance(given, str) else _listed(given)
        if not isinstance(drafts, list) or not all(isinstance(each, str) for each in drafts):
            raise InputError(
                f"The rewriter {self.name} returned {drafts!r:.80} for a text. Return a string, "
                "a list of strings, or None."
            )
        return drafts[:MOST_DRAFTS]


def _takes_many(parameter: Parameter) -> bool:
    annotated = _A_LIST.search(str(parameter.annotation).partition("|")[0])
    return bool(_OF_MANY.fullmatch(parameter.name) or annotated)


def _listed(given: object) -> object:
    if isinstance(given, set | frozenset):
        return sorted(given, key=str)
    many = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    return list(given) if many else given  # type: ignore[call-overload]


class FileWriter(Writer):
    """Looks up a text or else its sentences, in any case and spacing."""

    def __init__(self, path: Path) -> None:
        self.name, self._digest = str(path), file_digest(path)
        self._rewrites: dict[str, dict[str, None]] = defaultdict(dict)
        try:
            pairs = read_pairs(path, None, None)
        except InputError as error:
            if "-column" not in str(error):
                raise
            raise InputError(
                f"{path} is no file of pairs. Give it the columns 'text' and 'rewrite', with one "
                "rewrite in each row."
            ) from None
        for text, rewrite, unusable in pairs:
            if not unusable:
                self._rewrites[_key(text)][rewrite] = None

    def fingerprint(self) -> str:
        return self._digest

    def passages(self, text: str, language: Language) -> list[Span]:
        if _key(text) in self._rewrites:
            return [stripped(text)]
        return [
            (a, b) for a, b in sentences_of(text, language) if _key(text[a:b]) in self._rewrites
        ]

    def write(self, requests: Sequence[Request]) -> Iterator[Drafts]:
        for request in requests:
            yield request, [[*self._rewrites.get(_key(request.text), ())][:MOST_DRAFTS]]


def _key(text: str) -> str:
    return " ".join(text.casefold().split())
