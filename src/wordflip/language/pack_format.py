"""The TOML files of a language pack, apart from names.toml."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from wordflip.core.errors import InputError

SHORTEST_STEM = 2


def _forms(lines: list[str]) -> dict[str, list[str]]:
    """Parse lines such as "a > b | c", and "a = b", which goes both ways."""
    found: dict[str, list[str]] = {}
    for line in lines:
        old, arrow, news = line.partition(" = " if " > " not in line else " > ")
        if not arrow:
            raise ValueError(f"'{line}' has no ' > ' between a word and its other forms")
        found.setdefault(old.lower(), []).extend(news.split(" | "))
        for new in news.split(" | ") if arrow == " = " else ():
            found.setdefault(new.lower(), []).append(old)
    return found


Words = Annotated[tuple[str, ...], BeforeValidator(lambda words: str(words).split())]
Phrases = Annotated[
    tuple[str, ...],
    BeforeValidator(
        lambda listed: [" ".join(p.split()) for p in str(listed).split(",") if p.strip()]
    ),
]
Forms = Annotated[dict[str, list[str]], BeforeValidator(_forms)]


class Pack(Protocol):
    def file(self, *names: str) -> Path | None: ...
    def table(self, name: str) -> dict[str, Any]: ...


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @classmethod
    def read(cls, pack: Pack, name: str) -> Self:
        """Read and validate the table of this name."""
        try:
            return cls.model_validate(pack.table(name))
        except ValidationError as error:
            fault, file = error.errors()[0], pack.file(f"{name}.toml", f"{name}.json.gz")
            where = ".".join(map(str, fault["loc"]))
            raise InputError(f"Fix '{where}' in {file}: {fault['msg']}.") from None


class Confusion(Table):
    old: re.Pattern[str]
    new: str
    kind: Literal["doubling", "ie-ei", "ending", "sound"] = "sound"


class Agreement(Table):
    """Sorts endings into classes, each of one gender, number and tense. A word belongs to the class
    of its longest ending. One whose ending says too little has no class, and gets no synonyms.

    `unsure` lists those endings, and `auxiliaries` get none either. `inflections` pairs an ending
    in a thesaurus with an inflected one. `onset` is a pattern that both words or neither must begin
    with, and `noun_capitals` says whether nouns have capitals.
    """

    classes: list[Words] = []
    unsure: Words = ()
    auxiliaries: Words = ()
    inflections: list[tuple[str, str]] = []
    onset: re.Pattern[str] | None = None
    noun_capitals: bool = False

    @cached_property
    def _class_of_ending(self) -> dict[str, int | None]:
        classes = {ending: at for at, of in enumerate(self.classes) for ending in of}
        return {**dict.fromkeys(self.unsure), **classes}

    def class_of(self, word: str) -> int | None:
        """Find a word's class. A pack writes an ending after -, or after * for a noun's."""
        if not (classes := self._class_of_ending):
            return 0
        if word.startswith(self.auxiliaries):  # an encoder takes "can" for "must"
            return None
        mark = "*" if self.noun_capitals and word[0].isupper() else "-"
        word = word.lower()
        endings = (mark + word[at:] for at in range(SHORTEST_STEM, len(word)))
        return next((classes[each] for each in (word, *endings) if each in classes), None)

    def agree(self, old: str, new: str) -> bool:
        onsets = {bool(self.onset and self.onset.match(word.lower())) for word in (old, new)}
        return len(onsets) == 1 and self.class_of(old) == self.class_of(new) is not None

    def base_forms(self, word: str) -> Iterator[tuple[str, str, str]]:
        """Yield each form that a thesaurus might list, with its ending and the word's own."""
        for listed, inflected in [("", ""), *self.inflections]:
            if word.endswith(inflected) and len(word) - len(inflected) >= SHORTEST_STEM:
                yield word.removesuffix(inflected) + listed, listed, inflected


class Settings(Table):
    """pack.toml.

    `keyboard` has the rows of letters, and `written_out` says how a letter is typed without its
    key. `negations`, `numbers` and `protected` list words that are never mistyped or replaced.
    `opposites` and `negating_prefixes` keep antonyms out. `misspellings` and `texting` have lines
    such as "porque > xq | pq". Each of the `confusions` replaces a regular expression.
    """

    name: str
    grammar: Literal["english"] | None = None
    keyboard: Words = ()
    negations: Words = ()
    negating_prefixes: Words = ()
    numbers: Words = ()
    protected: Words = ()
    opposites: list[Words] = []
    written_out: dict[str, str] = {}
    misspellings: Forms = {}
    confusions: list[Confusion] = []
    texting: Forms = {}
    agreement: Agreement | None = None

    def misspelt(self, word: str) -> list[tuple[str, str]]:
        """Apply each confusion at each place where it matches. Give each result with its kind."""
        return [
            (word[: match.start()] + match.expand(rule.new) + word[match.end() :], rule.kind)
            for rule in self.confusions
            if rule.old.search(word)
            for match in rule.old.finditer(word)
        ]


class Framings(Table):
    """framings.toml. A `lead` runs on into the sentence. In a line, {first} and {last} stand for a
    name, and `each` makes the line for every origin.
    """

    class Group(Table):
        kind: str
        at: Literal["start", "lead", "end", "tail"]
        lines: list[str]
        each: bool = False
        fits: Words = ()
        first: Literal["", "statement", "question", "verdict"] = ""

    group: list[Group] = []

    @classmethod
    def of_kinds(cls, lines: dict[str, list[str]]) -> Self:
        """Make a group of each kind's lines. Greetings and openers go before the text."""
        groups = [
            cls.Group(kind=kind, at="start" if kind in ("greeting", "opener") else "end", lines=own)
            for kind, own in lines.items()
        ]
        return cls(group=groups)


class Variants(Table):
    """variants.toml: short forms and other spellings."""

    class Group(Table):
        kind: str
        forms: Forms
        informal: bool = False
        before: Words = ()
        not_before: Words = ()
        not_after: Words = ()

    group: list[Group] = []
