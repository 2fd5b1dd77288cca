"""Reads a log of people's messages, and labels for some of them. Only a sample is ever held."""

import hashlib
import heapq
import json
import os
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from wordflip.core.errors import InputError
from wordflip.core.masking import mask_private
from wordflip.core.names import LABEL_NAMES, as_label, fold, loosely
from wordflip.core.options import DataOptions
from wordflip.data.columns import Column, Columns, listed
from wordflip.data.dataset import Label
from wordflip.data.examples import Rows
from wordflip.data.exports import from_chats
from wordflip.data.files import explain_read_errors, read_file
from wordflip.data.load import read_object
from wordflip.data.table import Cells, Split, Table, is_blank

MOST_MESSAGES, MOST_PAIRS = 10_000, 5_000
MOST_OTHER_LABELS = 2_000
"""Labels that are kept for messages outside the sample."""
LONGEST = 10_000
"""The characters that are kept of a message."""
TRUE_LABEL, CHOSEN_AS = "true_label", "chosen_as"
"""Two columns of a sheet of messages to label."""
SPOT_CHECK = "spot check"
"""How a message was chosen, if at random."""
_SENDERS = ("role", "sender", "speaker", "from", "author")
_BOTS = frozenset({"bot", "chatbot", "assistant", "system", "agent"})


class Message(NamedTuple):
    id: int
    """Its row in the file, from 0."""
    text: str


@dataclass(frozen=True)
class Traffic:
    name: str
    rows: int
    """The messages or pairs in the whole file, less empty ones."""
    messages: Sequence[Message] = field(default=(), repr=False)
    """A random sample in random order, so that its first few are a random sample too."""
    pairs: Sequence[tuple[str, str]] = field(default=(), repr=False)
    """A sample of standard texts, each with what a person wrote for it."""
    labels: Mapping[str, Label] = field(default_factory=dict, repr=False)
    """By `key_of` a message."""
    column: str | None = None
    """The column of messages, if a flag named it."""
    path: str | None = None
    """Where the file can be read again."""
    notes: tuple[str, ...] = ()
    chosen_as: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Why each labelled message was on its sheet, where that says."""

    def digest(self) -> str:
        """Hash all that a run takes from the file, but for its labels."""
        return digest_of([self.rows, *self.messages, *self.pairs])

    def labels_digest(self) -> str:
        return digest_of(sorted(self.labels.items()))


def key_of(text: str) -> str:
    """Return what a message shares with its repeats, and with its masked copy on a sheet."""
    return fold(mask_private(text)).lstrip("'")  # a spreadsheet may add or drop an apostrophe


def load_traffic(
    source: Any, options: DataOptions, seed: int, column: str | None = None, labels: Any = None
) -> Traffic:
    """Sample a file, data frame or list. Rows with `text` and `written` are pairs.

    Of the data's `options`, the encoding applies, and the text column if the traffic has it too.
    Only a column called `true_label` is taken for the truth: in a log, `intent` or `label` is
    usually the model's own answer.
    """
    with _opened(source, options, "--traffic") as (name, table):
        columns = Columns(name, table)
        if columns.named(CHOSEN_AS) and columns.named(TRUE_LABEL):
            raise InputError(
                f"{name} is a sheet of suspects, which are no fair sample of the traffic. Give it "
                "as --traffic-labels, with the log that it came from as --traffic."
            )
        if column is None and (written := columns.named("written")) and written.has_words:
            if labels is not None:
                raise InputError(f"{name} holds pairs, which need no --traffic-labels. Drop that.")
            return _pairs(columns, written, seed)
        own = options.text_column if columns.named(options.text_column or "") else None
        rows = _rows(columns, column or own)
        count, messages = _sample(_messages(columns, rows), MOST_MESSAGES, seed)
        if not count:
            raise InputError(f"Every message in {name} is empty. Check --traffic-column.")
        found = _labels(columns, rows, _column(columns, TRUE_LABEL), messages)
        unused = [c for c in columns.top if c.ends_in(LABEL_NAMES) and c.cells]
    notes, chosen_as = [], dict[str, str]()
    if labels is not None:
        returned, chosen_as = read_sheet(labels, options, column or own, messages)
        if not returned:
            raise InputError(
                f"{labels if _is_named(labels) else 'The sheet'} has no labels. Fill in its column "
                f"{TRUE_LABEL}, with 'none' for a message that fits no class."
            )
        found |= returned
    elif unused and not found:
        notes.append(
            f"The column {listed(unused[:1])} of {name} was not used, as it may hold a model's "
            f"answers. If people checked it, rename it {TRUE_LABEL}."
        )
    path = str(Path(name).resolve()) if _is_named(source) and Path(name).is_file() else None
    return Traffic(name, count, messages, (), found, column or own, path, tuple(notes), chosen_as)


def _is_named(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


@contextmanager
def _opened(source: Any, options: DataOptions, flag: str) -> Iterator[tuple[str, Table]]:
    own = DataOptions(encoding=options.encoding)
    name = os.fspath(source) if _is_named(source) else "the traffic"
    with explain_read_errors(name), ExitStack() as stack:
        if not _is_named(source):
            _, table = read_object(_with_gaps_filled(source), Split(None))
        elif os.path.isdir(name) or not os.path.exists(name):  # noqa: PTH110, PTH112
            raise InputError(f"{flag} takes a file, and there is no file {name[:200]}.")
        else:
            table = read_file(Path(name), own, Split(None), stack, as_log=True)
        if not table.count:
            raise InputError(f"There are no rows in {name}. Give {flag} some messages.")
        yield name, from_chats(name, table, own) or table


def _with_gaps_filled(source: Any) -> Any:
    """Make missing values empty texts, which keep their places in the numbering of the rows."""
    if hasattr(source, "fillna") and (source.ndim == 1 or source.shape[1] == 1):
        return source.astype(object).fillna("")
    if isinstance(source, list | tuple):
        return ["" if item is None or item != item else item for item in source]  # NaN
    return source


def _column(columns: Columns, name: str) -> Column | None:
    return next((c for c in columns.top if loosely(c.name) == loosely(name)), None)


def _rows(columns: Columns, column: str | None) -> Rows:
    none = {"label_column": "none", "pair_column": "none", "keep_columns": "none"}
    options = replace(DataOptions(text_column=column), **none)  # type: ignore[arg-type]
    try:
        return Rows(columns.source, columns.table, options, None)
    except InputError:
        if column is None or not all(map(columns.named, column.split("+"))):
            raise InputError(
                f"Cannot tell which column of {columns.source} holds the messages. Give "
                f"--traffic-column one of: {listed([*columns.top, *columns.nested])}."
            ) from None
        raise


def _text(cell: object) -> str:
    """Cut a text to `LONGEST`, and replace any half of an emoji, as logs that cut texts leave."""
    text = "" if cell is None else str(cell)[:LONGEST]
    return text if text.isascii() else text.encode(errors="replace").decode()


def _messages(columns: Columns, rows: Rows) -> Iterator[Message | None]:
    """Yield each row's message, or None where it is empty or the bot's own."""
    sender, ids = columns.table.find(*_SENDERS), columns.table.ids
    for at, (_, row) in enumerate(rows):
        text = rows.text(row)
        if text.strip() and (sender is None or str(row[sender]).lower() not in _BOTS):
            yield Message(ids[at] if ids else at, _text(text))
        else:
            yield None


def _sample(items: Iterable[Any], most: int, seed: int) -> tuple[int, list[Any]]:
    """Count the items that are not None, and keep those that draw the highest random numbers."""
    rng, count = random.Random(seed), 0
    kept: list[tuple[float, Any]] = []
    for item in items:
        draw = rng.random()
        if item is not None:
            count += 1
            (heapq.heappush if count <= most else heapq.heappushpop)(kept, (draw, item))
    return count, [item for _, item in sorted(kept, reverse=True)]


def _pairs(columns: Columns, written: Column, seed: int) -> Traffic:
    if (standard := columns.named("text")) is None:
        raise InputError(
            f"{columns.source} has a column 'written', but no 'text' for the standard form of each "
            "message. Add that, or if these are no pairs, give --traffic-column written."
        )

    def pair(row: Cells) -> tuple[str, str] | None:
        sides = _text(standard.cell(row)), _text(written.cell(row))
        return sides if all(map(str.strip, sides)) else None

    count, pairs = _sample(map(pair, columns.table.rows()), MOST_PAIRS, seed)
    if not count:
        raise InputError(f"No row of {columns.source} has both 'text' and 'written'. Fill them in.")
    return Traffic(columns.source, count, pairs=pairs)


def read_sheet(
    source: Any, options: DataOptions, column: str | None, sample: Sequence[Message]
) -> tuple[dict[str, Label], dict[str, str]]:
    """Read the labels that people gave some messages, and why each was chosen, by `key_of` it."""
    with _opened(source, options, "--traffic-labels") as (name, table):
        columns = Columns(name, table)
        truth = _column(columns, TRUE_LABEL) or _column(columns, "label")
        rows = _rows(columns, column if columns.named(column or "") else None)
        chosen_as = _labels(columns, rows, _column(columns, CHOSEN_AS), sample)
        return _labels(columns, rows, truth, sample), {k: fold(v) for k, v in chosen_as.items()}


def _labels(
    columns: Columns, rows: Rows, truth: Column | None, sample: Sequence[Message]
) -> dict[str, Label]:
    """Read the labels of the sample's messages, and of the first few others."""
    if truth is None:
        return {}
    sampled, others = {key_of(message.text) for message in sample}, 0
    found: dict[str, Label] = {}
    for _, row in rows:
        if not is_blank(cell := truth.cell(row)) and (key := key_of(_text(rows.text(row)))):
            others += key not in sampled
            if key in sampled or others <= MOST_OTHER_LABELS:
                found[key] = as_label(cell)
    return found


def digest_of(items: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for item in items:
        digest.update(json.dumps(item).encode())
    return digest.hexdigest()[:16]
