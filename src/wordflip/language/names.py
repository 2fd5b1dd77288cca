"""The names of people and places in a pack's names.toml."""

from functools import cached_property
from typing import Annotated, NamedTuple

from pydantic import Field

from wordflip.language.pack_format import Phrases, Table, Words

GENDERS = ("female", "male")


class Person(NamedTuple):
    first: str
    last: str
    origin: str
    gender: str

    @property
    def kind(self) -> str:
        return f"name-{self.origin} name-{self.gender}"


class Origin(Table):
    called: str
    female: Annotated[Words, Field(min_length=1)]
    male: Annotated[Words, Field(min_length=1)]
    last: Annotated[Words, Field(min_length=1)]


class Known(Table):
    """Names that are recognised in a text, but never brought in."""

    female: Words = ()
    male: Words = ()
    last: Words = ()
    doubtful: Words = ()


class Fixed(Table):
    """What is never edited. The words of `religion` mark a name as `scriptural`."""

    titles: Phrases = ()
    religion: Phrases = ()
    scriptural: Phrases = ()
    expressions: Phrases = ()


class Names(Table):
    origin: dict[str, Origin] = Field({})
    commonest: int | None = Field(None, gt=0)
    """If set, only this many names at the head of each list are brought in."""
    known: Known = Known()
    titles: Words = ()
    female_titles: Words = ()
    titles_after: Words = ()
    binding: Words = ("san", "santa", "santo", "são", "saint", "sainte", "sankt", "st", "-", "·")
    """Words that make the next name a part of something else."""
    places: dict[str, dict[str, Phrases]] = Field({})
    """By sort (city, country or state), and then by region."""
    fixed: Fixed = Fixed()

    def __contains__(self, word: str) -> bool:
        """Tell whether a lower-case word is a listed first name or surname."""
        return word in self.first_names or word in self.surnames

    def _listed(self, key: str) -> list[str]:
        lists = (*self.origin.values(), self.known)
        return [name.lower() for of in lists for name in getattr(of, key)]

    @cached_property
    def first_names(self) -> dict[str, str]:
        """Each lower-case first name, with the gender that usually bears it."""
        return {name: gender for gender in GENDERS for name in self._listed(gender)}

    @cached_property
    def surnames(self) -> frozenset[str]:
        return frozenset(self._listed("last"))

    @cached_property
    def doubtful(self) -> frozenset[str]:
        """The names that are as often a word, a place or a brand, and count only in a full name."""
        return frozenset(map(str.lower, self.known.doubtful))

    @cached_property
    def place_sorts(self) -> dict[str, str]:
        """Each lower-case place, with its sort."""
        sorts = self.places.items()
        return {name.lower(): sort for sort, of in sorts for some in of.values() for name in some}

    @property
    def kinds(self) -> dict[str, str]:
        """A phrase for each tag in `Person.kind`."""
        called = {origin: of.called for origin, of in self.origin.items()}
        called |= {"female": "a woman's name", "male": "a man's name"}
        return {f"name-{tag}": f"bringing in {name}" for tag, name in called.items()}

    def people(self, seed: int) -> list[Person]:
        """Choose a woman and a man of each origin. The seed chooses among the names."""

        def chosen(names: tuple[str, ...], number: int) -> str:
            return names[number % len(names[: self.commonest])]

        turn = seed // (self.commonest or 7)  # so that first names and surnames vary apart
        return [
            Person(chosen(getattr(of, gender), seed), chosen(of.last, turn + at), origin, gender)
            for origin, of in self.origin.items()
            for at, gender in enumerate(GENDERS)
        ]
