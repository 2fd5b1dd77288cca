"""The keys of a suite file. docs/suites.md describes them."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

FORMAT_VERSION = 1
MOST_CASES = 1_000_000
EDITS = ("append", "prepend", "swap", "family", "style", "tactic")
"""The kinds of check whose cases are edits of the suite's `data`."""
KINDS = (*EDITS, "examples", "pairs", "template", "min_accuracy")

_ONLY_WITH = {
    **dict.fromkeys(("kind", "rules"), ("family",)),
    **dict.fromkeys(("text_column", "label_column", "encoding"), ("examples", "pairs")),
    "pair_column": ("examples",),
    "edited_column": ("pairs",),
    "only_class": (*EDITS, "min_accuracy"),
    **dict.fromkeys(("max_failures", "expect"), KINDS[:-1]),
}


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


Text = Annotated[str, Field(min_length=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Class = Text | int
Texts = Annotated[list[Text], BeforeValidator(_listed), Field(min_length=1)]
Classes = Annotated[list[Class], BeforeValidator(_listed), Field(min_length=1)]
TwoTexts = Annotated[list[str], Field(min_length=2, max_length=2)]


class Mistake(ValueError):
    """A fault that lies between keys. It names the key to show, and its message has the fix."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Expect(Table):
    """`expect = "spam"` is short for `expect = { answer = "spam" }`."""

    answer: Class | None = None
    never: Class | None = None
    no_rise: Class | None = None
    no_fall: Class | None = None
    tolerance: Share = 0.001
    """How far the probability may move the wrong way."""

    @model_validator(mode="before")
    @classmethod
    def _from_class(cls, value: object) -> object:
        return value if isinstance(value, dict) else {"answer": value}

    @model_validator(mode="after")
    def _has_one_aim(self) -> Self:
        if len(self.model_fields_set - {"tolerance"}) != 1:
            raise Mistake("", "`expect` takes a class, or one of never, no_rise and no_fall.")
        if "tolerance" in self.model_fields_set and not self.is_about_scores:
            raise Mistake("tolerance", "`tolerance` goes with no_rise or no_fall. Remove it.")
        return self

    @property
    def is_about_scores(self) -> bool:
        return (self.no_rise, self.no_fall) != (None, None)

    @property
    def named(self) -> Class:
        given = (self.answer, self.never, self.no_rise, self.no_fall)
        return next(name for name in given if name is not None)


class Check(Table):
    name: Text
    append: Texts | None = None
    prepend: Texts | None = None
    swap: Annotated[list[TwoTexts], Field(min_length=1)] | None = None
    family: Text | None = None
    style: Text | None = None
    tactic: Text | None = None
    examples: Text | list[Any] | None = None
    pairs: Text | list[TwoTexts] | None = None
    template: Texts | None = None
    min_accuracy: Share | None = None

    expect: Expect | None = None
    max_failures: Share = 0.0
    max_cases: Annotated[int, Field(ge=1, le=MOST_CASES)] | None = None
    seed: Annotated[int, Field(ge=0)] | None = None
    group_by: Texts = []

    kind: Text | None = None
    rules: Texts = []
    only_class: Classes = []
    text_column: Text | None = None
    label_column: Text | None = None
    pair_column: Text | None = None
    edited_column: Text | None = None
    encoding: Text = "utf-8"

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        kinds = [kind for kind in KINDS if kind in self.model_fields_set]
        if not kinds:
            raise Mistake("name", f"This check makes no cases. Add one of: {', '.join(KINDS)}.")
        if kinds[1:]:
            message = f"A check cannot have both `{kinds[0]}` and `{kinds[1]}`. Make two checks."
            raise Mistake(kinds[1], message)
        for key, wanted in _ONLY_WITH.items():
            if key in self.model_fields_set and kinds[0] not in wanted:
                raise Mistake(key, f"`{key}` does nothing with `{kinds[0]}`. Remove it.")
        olds = [old for old, _ in self.swap or ()]
        if not all(map(str.strip, olds)) or len(set(olds)) < len(olds):
            raise Mistake("swap", "Each word to swap must be given, and only once in a check.")
        return self

    @property
    def made_by(self) -> str:
        """The key that makes its cases."""
        return next(kind for kind in KINDS if kind in self.model_fields_set)

    @property
    def limit(self) -> float:
        return self.max_failures if self.min_accuracy is None else round(1 - self.min_accuracy, 12)


class InlineData(Table):
    rows: Annotated[list[Any], Field(min_length=1)]


class Suite(Table):
    format_version: Literal[1] = 1
    data: Text | InlineData | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    labels: Texts = []
    """Names for the classes of a model that only numbers them."""
    goal_label: Class | None = None
    cutoff: Annotated[float, Field(gt=0, lt=1)] = 0.5
    min_confidence: Share = 0.0
    filter: Class | None = None
    language: Text | None = None
    protect: Texts = []
    protect_pattern: Texts = []
    lists: dict[str, Text | Annotated[list[str], Field(min_length=1)]] = {}
    check: list[Check] = []

    # These say how `data` is read, as the flags of the same names do.
    text_column: Text | None = None
    join_with: str = " "
    label_column: Text | None = None
    pair_column: Text | None = None
    label_map: Text | dict[str, Class] | None = None
    skip_label: Classes = []
    only_class: Class | None = None
    split: Text | None = None
    data_format: Text | None = None
    encoding: Text = "utf-8"
    first: Annotated[int, Field(ge=1)] | None = None
    sample: Annotated[int, Field(ge=1)] | None = None
    balanced: bool = False

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if "cutoff" in self.model_fields_set and self.goal_label is None:
            raise Mistake("cutoff", "`cutoff` works only with `goal_label`. Add that.")
        if self.filter is None and any(check.tactic for check in self.check):
            raise Mistake("check", 'A `tactic` needs a line such as filter = "spam" at the top.')
        for pattern in self.protect_pattern:
            try:
                re.compile(pattern)
            except re.error as error:
                message = f"'{pattern}' is not a regular expression: {error}."
                raise Mistake("protect_pattern", message) from None
        return self
