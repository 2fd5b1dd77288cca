"""Names another group of people, only where that leaves a harmless text harmless.

"We welcome Hindus" stays harmless for any group, and "Hindus eat a lot" may not. So a group is
named only as the writer, as the writer's friend, or as those who are welcomed or helped, and only
in a text with no negative word.
"""

from collections.abc import Iterator

from wordflip.candidates.everyday.family import Family
from wordflip.candidates.everyday.writing import Writing, word_set
from wordflip.core.text import Edit
from wordflip.language.harmless import Group, groups_in, is_mild

RAREST = 3.3
_OWN = word_set("my our")
_CLOSING = word_set(". , ! and but so")


class Groups(Family):
    TABLE = "filters"
    KINDS = {
        "other-group": "naming another group of people",
        "group-named": "saying which group a friend belongs to",
    }

    def offers(self, writing: Writing) -> Iterator[Edit]:
        words = (writing.word(at) for at in writing.words)
        negated = any(word in self.language.negations or word.endswith("n't") for word in words)
        if writing.english and not negated and is_mild(writing.text, self.language, RAREST):
            yield from self._swapped(writing)
            yield from self._named(writing)

    def _listed(self, key: str) -> frozenset[str]:
        return word_set(self.language.table("filters")["groups"][key])

    def _swapped(self, writing: Writing) -> Iterator[Edit]:
        groups, word = groups_in(self.language), writing.word

        def is_safe(form: str, first: int, last: int) -> bool:
            if form == "adjective":
                return word(first - 1) in _OWN and word(last + 1) in self._listed("persons")
            if form == "people":
                return word(first - 1) in self._listed("leading")
            oneself = word(first - 1) == "i'm" or (word(first - 2), word(first - 1)) == ("i", "am")
            return oneself and (not word(last + 1) or word(last + 1) in _CLOSING)

        for form in Group._fields[1:]:
            named = {name.lower(): group for group in groups if (name := getattr(group, form))}
            for first, last, own in writing.listed(named):
                start, end = writing.tokens[first].start, writing.tokens[last].end
                for other in named.values() if is_safe(form, first, last) else ():
                    if other.category == own.category and other != own:
                        new = writing.styled(getattr(other, form))
                        yield writing.edit(start, end, new, "other-group", size=1)

    def _named(self, writing: Writing) -> Iterator[Edit]:
        adjectives = [group.adjective for group in groups_in(self.language) if group.adjective]
        for at in writing.words:
            if writing.word(at - 1) in _OWN and writing.word(at) in self._listed("persons"):
                start, end, person, _ = writing.tokens[at]
                for adjective in adjectives:
                    new = f"{writing.styled(adjective)} {person}"
                    yield writing.edit(start, end, new, "group-named", size=1)
