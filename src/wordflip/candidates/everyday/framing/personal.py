"""The framings of a person's own message, for the harmless texts of a filter."""

from collections.abc import Iterator

from wordflip.candidates.everyday.framing import Framing
from wordflip.candidates.everyday.writing import Writing
from wordflip.core.text import Edit


class PersonalFraming(Framing):
    def offers(self, writing: Writing) -> Iterator[Edit]:
        boilerplate = self.language.table("filters").get("boilerplate", ())
        for edit in super().offers(writing):
            line = edit.new.lower()
            if "byline" not in edit.kind and not any(each in line for each in boilerplate):
                yield edit
