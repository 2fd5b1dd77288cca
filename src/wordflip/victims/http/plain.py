"""The plain JSON form, and MLflow's scoring server, whose replies are one case of it."""

from collections.abc import Sequence
from typing import Any

from wordflip.core.options import ModelOptions
from wordflip.core.text import ModelInput
from wordflip.victims.http.client import Client
from wordflip.victims.http.served import Served
from wordflip.victims.rows import SCORE_FIELDS

_ANSWER_FIELDS = (*SCORE_FIELDS, "predictions", "outputs", "results", "output", "data", "labels")
"""Best first: a reply may hold both scores and the labels that they imply."""
_NAME_FIELDS = ("classes", "class_names")
"""Not `labels`: with as many texts as classes, that could be one answer for each text."""


class PlainJson(Served):
    """Posts `{"texts": [...]}`."""

    def __init__(self, client: Client, options: ModelOptions) -> None:
        super().__init__(client, options)
        self.info = self.describe()

    def score(self, texts: Sequence[ModelInput]) -> object:
        names = self.input_names() or ("texts",)
        body = {names[0]: list(texts)} if len(names) == 1 else self.columns(texts, names)
        return self.rows(self.post(self.client.address.url, body), self.options.output_name)

    def rows(self, reply: Any, field: str | None) -> list[Any]:
        found, holder, key = reply, None, None
        for _ in range(2):  # as in {"data": {"scores": [...]}}
            if isinstance(found, dict):
                fields = (field,) if field in found else _ANSWER_FIELDS
                lists = [key for key, value in found.items() if isinstance(value, list)]
                key = next((f for f in fields if f in found), lists[0] if len(lists) == 1 else None)
                holder, found, field = found, found.get(key), None if key == field else field
        if field is not None and isinstance(found, list):  # then each row must have it
            has_it = all(isinstance(row, dict) and field in row for row in found)
            found = [row[field] for row in found] if has_it else None
        if not isinstance(found, list):
            raise self.unexpected(
                "a list with one row of scores for each text",
                reply,
                "Name the field that holds them with --output-name, or see docs/servers.md.",
            )
        if key in SCORE_FIELDS:  # JavaScript and Go write a score of 1.0 as 1, like a label
            found = [float(row) if type(row) is int else row for row in found]
        return _with_names(found, holder)


class Mlflow(PlainJson):
    def score(self, texts: Sequence[ModelInput]) -> object:
        body: dict[str, Any] = {"inputs": list(texts)}
        if names := self.input_names():
            rows = zip(*self.columns(texts, names).values(), strict=True)
            body = {"dataframe_split": {"columns": names, "data": list(rows)}}
        return self.rows(self.post(self.endpoint("/invocations"), body), self.options.output_name)


def _with_names(rows: list[Any], holder: dict[str, Any] | None) -> list[Any]:
    """Uses a list of class names beside the scores."""
    if holder is None or not rows or not all(isinstance(row, list) for row in rows):
        return rows
    for key in _NAME_FIELDS:
        names = holder.get(key)
        if isinstance(names, list) and all(len(row) == len(names) for row in rows):
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
    return rows
