"""The sheet of messages on which the two models most need telling apart."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from wordflip.core.errors import InputError, RunStopped
from wordflip.core.masking import mask_private
from wordflip.core.options import DataOptions
from wordflip.core.writing import write_atomically
from wordflip.data.dataset import Label
from wordflip.data.traffic import CHOSEN_AS, TRUE_LABEL, Message, read_sheet
from wordflip.hardening.evidence import Answer
from wordflip.hardening.folder import SHEET
from wordflip.report.formats import Sheet, to_csv

SIZE = 50
LABELLED = 0.8
"""The share of its rows from which a sheet settles the verdict."""
_TYPES = {"id": "Int64", **dict.fromkeys(("text", TRUE_LABEL, "suggestions", CHOSEN_AS), "string")}


class Compared(NamedTuple):
    message: Message
    before: Answer
    after: Answer
    """By a model that was not taught this message."""
    in_scope: float


def most_telling(compared: Sequence[Compared], threshold: float) -> list[Compared]:
    """Choose the messages on which the answers differ, and then those of which one model is sure.

    Nothing here asks which answer the teacher prefers, or the sheet would favour its pupil.
    """

    def rank(each: Compared) -> tuple[bool, bool, bool]:
        sure = {answer.confidence >= threshold for answer in (each.before, each.after)}
        differ = each.before.label != each.after.label
        return differ and each.in_scope >= 0.5, len(sure) > 1 and each.in_scope < 0.5, differ

    return sorted((each for each in compared if any(rank(each))), key=rank, reverse=True)[:SIZE]


def write_sheet(out: Path, rows: Sequence[Compared], names: Mapping[int, str]) -> None:
    """The two answers are in alphabetical order, so that a reader cannot tell whose each is."""
    table = [
        (
            row.message.id,
            mask_private(row.message.text),
            None,
            " or ".join(sorted({names.get(a.label, "?") for a in (row.before, row.after)})),
            "models differ",
        )
        for row in sorted(rows)
    ]
    write_atomically(out / SHEET, to_csv(Sheet(_TYPES, table, for_people=True)), RunStopped)


def labels_on_sheet(out: Path) -> dict[str, Label]:
    """Read the sheet as UTF-8, in which it was written, whatever the data's encoding."""
    if not (path := out / SHEET).is_file():
        return {}
    try:
        return read_sheet(path, DataOptions(), "text", ())[0]
    except InputError as error:
        cause = str(error).partition(". ")[0]
        raise InputError(f"{cause}. Save the sheet as CSV in UTF-8, with its columns.") from error


def refuse_to_lose_labels(out: Path) -> None:
    if labels_on_sheet(out):
        raise InputError(
            f"--fresh would replace {out / SHEET}, which has your labels. Move it out of the "
            "folder, and give it as --traffic-labels to train on them."
        )
