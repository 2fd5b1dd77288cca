"""Selects a run's rows: by their labels, then the first ones or a seeded sample."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, TypeVar

from wordflip.core.errors import InputError
from wordflip.core.names import FASTTEXT_PREFIX, as_label, fold, loosely
from wordflip.core.options import DataOptions, split_names
from wordflip.core.text import Example
from wordflip.data.dataset import MOST_LABELS, REFERENCE_ROWS, Dataset, Label, draw_rows
from wordflip.data.labels import class_index, listed_in, mapped_labels, match_labels, match_presence

Row = TypeVar("Row")

_YES = ("1", "true", "yes")
_END = 1_000
"""Characters kept from each end of a long text in the reference rows."""


@dataclass(frozen=True)
class Selection:
    options: DataOptions
    seed: int
    goal_label: str | None
    classes: Callable[[], Sequence[str] | None]
    """The model's. Asked for only if the data alone cannot say what a label means."""
    blocked: str | None = None
    """A filter's classes. A balanced sample then has two groups, and needs no labels."""

    def take(
        self,
        data: Dataset,
        rows: Iterable[tuple[Label | None, Row]],
        count: int,
        example: Callable[[int, Label | None, Row], Example],
        text: Callable[[Row], str],
    ) -> Dataset:
        """Return `data` with the chosen rows. `rows` is read up to twice; no others are kept."""
        options, rng = self.options, random.Random(self.seed)
        if self.blocked and options.balanced and any(label is None for label, _ in islice(rows, 1)):
            unbalanced = replace(self, options=replace(options, balanced=False))
            return unbalanced.take(data, rows, count, example, text)
        groups: Mapping[Any, Label] | None = None
        sizes: Counter[Label] = Counter({"": count})
        skipped: set[Label] = set()
        unskipped = count
        if options.skip_label or options.only_class is not None or options.balanced:
            counts = self._count_labels(data, rows)
            data, skipped = self._skipped(data, counts)
            unskipped -= sum(counts[label] for label in skipped)
            data, kept = self._kept(data, [label for label in counts if label not in skipped])
            groups = self._groups(data, kept) if options.balanced else dict.fromkeys(kept, "")
            sizes = Counter()
            for member, whole in groups.items():
                sizes[whole] += counts[member]
        data, shares = self._shares(data, sizes)
        wanted = {g: iter(draw_rows(sizes[g], *shares[g], rng)) for g in sorted(sizes, key=str)}
        upcoming = {group: next(positions, None) for group, positions in wanted.items()}

        seen = dict.fromkeys(sizes, 0)
        labels: set[Label | None] = set()
        examples = []
        reference = [row for row in data.reference if row[1] not in skipped]
        size = 0 if data.reference else REFERENCE_ROWS
        in_reference, position = set(draw_rows(unskipped, None, size, random.Random(0))), 0
        for at, (label, row) in enumerate(rows):
            if label is not None and label not in skipped:
                if position in in_reference and 0 < len(str(label)) < 1000:
                    reference.append((_ends(text(row)), label))
                position += 1
            if groups is None and len(labels) < MOST_LABELS and len(str(label)) < 1000:
                labels.add(label)
            if (group := "" if groups is None else groups.get(label)) is not None:
                if seen[group] == upcoming[group]:
                    examples.append(example(at, label, row))
                    upcoming[group] = next(wanted[group], None)
                seen[group] += 1
        return replace(
            data,
            examples=examples,
            reference=tuple(reference),
            source_rows=data.source_rows or count,
            source_labels=data.source_labels or frozenset(x for x in labels if x is not None),
        )

    def _count_labels(
        self, data: Dataset, rows: Iterable[tuple[Label | None, Any]]
    ) -> Counter[Label]:
        counts: Counter[Label] = Counter()
        for label, _ in rows:
            if label is None or len(counts) > MOST_LABELS:
                raise InputError(
                    f"--only-class, --balanced and --skip-label need labels, and {data.name} has "
                    f"{'none' if label is None else 'too many to be classes'}. Name their column "
                    "with --label-column."
                )
            counts[label] += 1
        return counts

    def _skipped(self, data: Dataset, counts: Counter[Label]) -> tuple[Dataset, set[Label]]:
        labels, warnings = [*data.source_labels, *counts], list(data.warnings)
        skipped: set[Label] = set()
        for value in self.options.skip_label:
            for name in [value] if _labels_named(value, labels, data) else split_names(value):
                skipped.update(found := _labels_named(name, labels, data))
                if not found and data.source_rows is None:  # else they were left out before
                    warnings.append(
                        f"--skip-label '{name}' left out no row: the labels of {data.name} are "
                        f"{_list(counts)}."
                    )
        if counts.keys() <= skipped:
            raise InputError(f"--skip-label leaves no rows of {data.name}.")
        known = frozenset(labels) - skipped
        return replace(data, source_labels=known, warnings=tuple(warnings)), skipped

    def _kept(self, data: Dataset, labels: list[Label]) -> tuple[Dataset, list[Label]]:
        if (only := self.options.only_class) is None or only == data.only_class:
            return data, labels
        if not (chosen := self._of_class(only, labels, data)):
            raise InputError(
                f"No row of {data.name} has the class '{only}'. Give --only-class one of its "
                f"labels: {_list(labels)}. Or name the model's classes, in order, with --labels."
            )
        return replace(data, only_class=only), chosen

    def _of_class(self, name: str, labels: Sequence[Label], data: Dataset) -> list[Label]:
        label_map = self.options.label_map
        meant = {label: label for label in labels} | mapped_labels(labels, data, label_map)
        if self.goal_label is not None and _same(name, self.goal_label):
            return self._with_goal(meant, data)
        mapped_to_it = [label for label in labels if _same(name, meant[label])]
        if found := _labels_named(name, labels, data) or mapped_to_it:
            return found
        classes = self.classes() or [str(n) for n in range(max(2, len(set(meant.values()))))]
        try:
            index = class_index(name, classes, "--only-class")
        except InputError:
            return []
        indices = match_labels(set(labels), data, classes, label_map)
        return [label for label in labels if indices[label] == index]

    def _with_goal(self, meant: Mapping[Label, Label], data: Dataset) -> list[Label]:
        """Return the labels under which the goal's class applies. `meant` is after --label-map."""
        goal, lists = str(self.goal_label), {k: listed_in(v) for k, v in meant.items()}
        numbers = {item for each in lists.values() for item in each if isinstance(item, int)}
        if numbers and (max(numbers) > 1 or any(len(each) > 1 for each in lists.values())):
            classes = self.classes() or [str(n) for n in range(min(max(numbers), MOST_LABELS) + 1)]
            column = class_index(goal, classes, "--goal-label")
            found = match_presence(meant.keys(), data, classes, column, self.options.label_map)
            return [label for label in meant if found[label]]
        return [
            label
            for label, items in lists.items()
            if fold(meant[label]) in _YES or any(_same(goal, item) for item in items)
        ]

    def _groups(self, data: Dataset, labels: Sequence[Label]) -> dict[Label, Label]:
        """Group the labels that mean one class, which share its part of a balanced sample."""
        meant = {label: label for label in labels}
        meant |= mapped_labels(labels, data, self.options.label_map)
        if (goal := self.goal_label) is not None and (having := set(self._with_goal(meant, data))):
            return {label: goal if label in having else f"not {goal}" for label in labels}
        names = split_names(self.blocked) if self.blocked else ()
        if blocked := {label for name in names for label in self._of_class(name, labels, data)}:
            return {label: "blocked" if label in blocked else "allowed" for label in labels}
        first: dict[str, Label] = {}
        return {label: first.setdefault(_key(value), value) for label, value in meant.items()}

    def _shares(
        self, data: Dataset, sizes: Mapping[Label, int]
    ) -> tuple[Dataset, dict[Label, tuple[int | None, int | None]]]:
        """Divide --first or --sample among the groups."""
        first, sample = self.options.first, self.options.sample
        wanted = first or sample
        if not self.options.balanced or (first and sample) or (data.balanced and not wanted):
            return data, dict.fromkeys(sizes, (first, sample))
        left = wanted or min(sizes.values()) * len(sizes)
        shares: dict[Label, int] = {}
        for group in sorted(sizes, key=lambda group: (sizes[group], str(group))):
            shares[group] = min(sizes[group], left // (len(sizes) - len(shares)))
            left -= shares[group]
        most = max(shares.values())
        short = [group for group in shares if shares[group] < most - 1]
        if short and not data.balanced and not self.blocked:
            counts = ", ".join(f"'{group}' has {sizes[group]:,}" for group in short[:10])
            note = f"The sample is not even: other classes give up to {most:,} rows, but {counts}."
            data = replace(data, warnings=(*data.warnings, note))
        each = {group: (n, None) if first else (None, n) for group, n in shares.items()}
        return replace(data, balanced=True), dict(each)


def _ends(text: str) -> str:
    """Keep a long text's start and end, and drop any half of a surrogate pair."""
    text = text if len(text) <= 2 * _END else f"{text[:_END]} {text[-_END:]}"
    return text.encode(errors="ignore").decode()


def _key(label: Label) -> str:
    """Normalise a label so that `neg` matches `Negative`, but `A+` does not match `A-`."""
    text = fold(as_label(label)).removeprefix(FASTTEXT_PREFIX)
    return loosely(text) if text.isalpha() else text


def _same(name: str, label: Label) -> bool:
    return _key(name) == _key(label)


def _labels_named(name: str, labels: Sequence[Label], data: Dataset) -> list[Label]:
    """Return the labels with this spelling, or with this name in the source."""
    names: dict[Label, str] = dict(enumerate(data.class_names or ()))
    return [x for x in labels if _same(name, x) or (x in names and _same(name, names[x]))]


def _list(labels: Iterable[Label]) -> str:
    names = sorted(str(label)[:60] for label in labels)
    return ", ".join(f"'{name}'" for name in names[:20]) + (" and more" if names[20:] else "")
