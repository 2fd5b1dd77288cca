"""Writes a guard for a model that cannot be retrained here, and rows to retrain it on elsewhere."""

import json
import logging
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from wordflip.checks.offers import seeded_rng
from wordflip.checks.scoring import opened
from wordflip.core.errors import InputError
from wordflip.core.writing import writing
from wordflip.engine.cache import DiskCache
from wordflip.engine.gateway import Gateway
from wordflip.engine.meter import Meter
from wordflip.guard import Guard
from wordflip.hardening.folder import (
    AUDITS,
    AUGMENTED,
    CHECKPOINT,
    GUARD,
    REPLACED,
    drafted,
    remove,
)
from wordflip.hardening.material import Material, Training, WindowCosts
from wordflip.runner.originals import settle_originals
from wordflip.runner.windows import with_windows
from wordflip.store.manifest import MANIFEST, Manifest

COPIES_OF_A_KIND = 2
ROWS_FOR_FINDINGS, HARMLESS_ROWS, ROWS_TO_READ_BY = 500, 2000, 64

_log = logging.getLogger("wordflip")


def write_guard(material: Material, out: Path) -> Guard:
    if not (out / GUARD).exists():
        with drafted(out / AUGMENTED) as draft, draft.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(r, ensure_ascii=False) + "\n" for r in _augmented(material))
        texts = (f"{row.example.text} {row.example.pair or ''}" for row in material.rows)
        guard = Guard.fitted(texts, material.job.detector.usual)
        guard = guard.undoing(_kinds_found(material))
        if material.job.attack.filter is not None and material.rows[0].example.pair is None:
            guard = _with_windows(guard, material, out)
        guard.save(out / GUARD)
    remove(out, CHECKPOINT)
    guard, after = Guard.load(out / GUARD), out / AUDITS[1]
    audited = Manifest.load(after).model if (after / MANIFEST).is_file() else None
    if audited and guard.fingerprint not in audited.fingerprint:
        _log.warning("The guard has changed since its audit, which moves to %s.", out / REPLACED)
        remove(out, REPLACED)
        with writing(out):
            after.replace(out / REPLACED)
    return guard


def _with_windows(guard: Guard, material: Material, out: Path) -> Guard:
    """Fit windows to the harmless rows. Its answers are kept until the guard is written."""
    job, record = material.job, Training.load(out)

    def count(sent: int) -> None:
        record.texts_sent = sent
        record.save(out)

    material.observer.following_up("Fitting the guard's windows", 0, 1)
    rows = seeded_rng(material.copier.seed, "windows").sample(material.rows, len(material.rows))
    labels_only = job.model_options.labels_only
    with (
        opened(job.model, job.model_options, job.transport) as victim,
        closing(DiskCache(out / CHECKPOINT, victim.info.fingerprint, labels_only)) as cache,
    ):
        meter = Meter(record.texts_sent, job.transport.max_texts, count)
        gateway = Gateway(victim, job.transport, meter, cache, labels_only)
        first = {example.id: example.text for example, _ in rows[:ROWS_TO_READ_BY]}
        answers = dict(zip(first, gateway.rows([*first.values()]), strict=True))
        known = settle_originals(job, victim.info, answers)
        harmless = [row.example.text for row in rows if row.label not in known.aim.blocked]
        try:
            guard = with_windows(guard, gateway, known.reader, known.aim, harmless[:HARMLESS_ROWS])
        except InputError as error:
            _log.warning("The guard has no windows, so it does nothing against padding. %s", error)
    if guard.windows:
        record.windows = WindowCosts.model_validate(guard.windows, from_attributes=True)
    record.save(out)
    return guard


def _augmented(material: Material) -> Iterator[dict[str, object]]:
    """Yield each row and then its copies, labelled as in TRAIN. No query is spent."""
    copier, labels = material.copier, {row.label: row.example.label for row in material.rows[::-1]}
    for at, row in enumerate(material.rows):
        rng, example = seeded_rng(copier.seed, "augmented", at), row.example
        copies = [copier.styled(example.text, rng) for _ in range(COPIES_OF_A_KIND)]
        copies += [copier.with_finding(row, rng) for _ in range(COPIES_OF_A_KIND)]
        copies += [each.example.text for each in material.rewrites_of([row])]
        pair = {} if example.pair is None else {"pair": example.pair}
        label = labels[row.label] if example.label is None else example.label
        for text in dict.fromkeys([example.text, *copies]):
            yield {"text": text, **pair, "label": label, "row": example.id}


def _kinds_found(material: Material) -> set[str]:
    """Return the kinds of the edits that the findings make in the training rows."""
    copier = material.copier
    rows = material.rows[: ROWS_FOR_FINDINGS if copier.split.findings else 0]
    edits = (edit for row in rows for edit in copier.everyday_edits(row.example.text).findings)
    return {kind for edit in edits for kind in edit.kind.split()}
