"""Gets a run's rewrites, after its originals are scored and before any edit is tried."""

from collections.abc import Hashable, Sequence
from zlib import crc32

from wordflip.core.profiles import AUDIT
from wordflip.core.rewrite_tally import RewriteTally
from wordflip.core.text import REWRITES, Edit, Edits
from wordflip.engine.attempt import Task
from wordflip.engine.scheduler import Engine
from wordflip.rewriting.base import REGISTERS, Request, Variant
from wordflip.rewriting.rewriter import Rewrite, Rewriter
from wordflip.runner.aiming import Aim, Aimer
from wordflip.runner.job import Job
from wordflip.runner.observer import Observer
from wordflip.store.folder import RunFolder
from wordflip.store.rewrites import read_rewrites, save_rewrites

AIMED_AT_ONCE = 64
"""Texts, whose aims are then kept."""
FEWEST_PROBES, PROBING_SHARE = 3, 0.05
"""For one text under a budget: a number, or this share of what a row may cost."""
ENOUGH = 0.5
"""The share of texts with a rewrite, below which a run warns."""


def rewriter_for(job: Job) -> Rewriter:
    options = job.attack
    device = job.model_options.device
    return Rewriter(options.rewriter, options.judge, job.detector, device, job.transport)


class RewritingStep:
    def __init__(self, job: Job, rewriter: Rewriter, folder: RunFolder, observer: Observer) -> None:
        self._job, self._rewriter, self._folder, self._observer = job, rewriter, folder, observer

    def fill_in(self, engine: Engine, tasks: Sequence[Task]) -> list[str]:
        """Put the rewrites into the job's table, from which the family reads. Return warnings."""
        folder, manifest, tally = self._folder, self._folder.manifest, self._rewriter.tally
        if (rewrites := read_rewrites(folder.path)) is None:
            if (paid := manifest.rewrites) is not None:
                tally.texts_sent, tally.tokens = paid.texts_sent, paid.tokens
                tally.seconds, tally.queries = paid.seconds, paid.queries
            manifest.rewrites = tally
            # A filter's blocked texts are not rewritten: that would be to write new abuse.
            distinct = {t.example.text: t for t in tasks[::-1] if t.goal.side != "evaded"}
            rewrites = self._rewrites(engine, [*distinct.values()][::-1])
            tally.texts, tally.seconds = len(distinct), round(tally.seconds, 1)
            manifest.save(folder.path)
            save_rewrites(folder.path, rewrites)
            self._rewriter.writer.close()
        self._job.rewrites.update(rewrites)
        return [*self._rewriter.warnings, *_shortfall(manifest.rewrites or tally)]

    def _rewrites(self, engine: Engine, tasks: Sequence[Task]) -> dict[str, Edits]:
        """Misclassified texts are rewritten too, since the next model may have them right."""
        aims = self._aims(engine, tasks)
        aimed = [task for task in tasks if task.example.text in aims]
        rows = [(task.example.text, _class_of(task)) for task in tasks]
        self._rewriter.learn_classes(self._job.data.reference or rows)
        requests = [self._request(text, aim) for text, aim in aims.items()]
        found = self._rewriter.rewrite(
            requests, [*map(_class_of, aimed)], self._observer.following_up
        )
        return {
            text: tuple(_edit(aim.start, each) for each in own)
            for (text, aim), own in zip(aims.items(), found, strict=True)
        }

    def _aims(self, engine: Engine, tasks: Sequence[Task]) -> dict[str, Aim]:
        """A text keeps the aim that it was first given, so every model meets the same rewrites."""
        rewriter, victim = self._rewriter, engine.gateway.victim
        aimer = Aimer(engine, rewriter.writer.aims, self._most_probes(victim.info.calls_per_text))
        kept, passages = {}, {}
        for task in tasks:
            text, readable = task.example.text, victim.readable(task.example)
            if (known := rewriter.cache.get(self._key(text))) is not None:
                kept[text] = Aim(*known)
            elif spans := rewriter.writer.passages(text, rewriter.detector(text)):
                passages[text] = [span for span in spans if span[0] < readable] or spans[:1]
        pending = [task for task in tasks if task.example.text in passages]
        for at in range(0, len(pending), AIMED_AT_ONCE):
            self._observer.following_up("Aiming rewrites", at, len(pending))
            batch = pending[at : at + AIMED_AT_ONCE]
            texts = [task.example.text for task in batch]
            new = dict(zip(texts, aimer.aims(batch, [passages[t] for t in texts]), strict=True))
            rewriter.cache.put([(self._key(text), aim) for text, aim in new.items()])
            rewriter.tally.queries, aimer.queries = rewriter.tally.queries + aimer.queries, 0
            kept |= new
        return {t.example.text: kept[t.example.text] for t in tasks if t.example.text in kept}

    def _key(self, text: str) -> object:
        return [self._rewriter.fingerprint, "aim", text]

    def _most_probes(self, calls_per_text: int) -> int | None:
        job = self._job
        if job.budget is not None:
            share = int(PROBING_SHARE * job.budget / len(job.data.examples))
            return max(FEWEST_PROBES, share) // calls_per_text
        # An attack's --max-queries bounds all that it sends, and all of that is the search's.
        return 0 if job.attack.max_queries and job.profile != AUDIT.name else None

    def _request(self, text: str, aim: Aim) -> Request:
        first = crc32(text.encode(errors="replace")) % len(REGISTERS)
        registers = (REGISTERS * 2)[first : first + self._rewriter.writer.registers]
        variants = [*(Variant(avoid=(word,)) for word in aim.words), *map(Variant, registers)]
        return Request(text[aim.start : aim.end], tuple(variants))


def _class_of(task: Task) -> Hashable:
    """Its label as the data has it or, without labels, the model's answer."""
    return task.label if task.example.label is None else task.example.label


def _edit(shift: int, rewrite: Rewrite) -> Edit:
    (start, end, old, new), variant = rewrite
    kind = "aimed" if variant.avoid else variant.register
    return Edit(shift + start, shift + end, old, new, REWRITES, kind, 1)


def _shortfall(tally: RewriteTally) -> list[str]:
    if tally.texts_with_rewrites >= ENOUGH * tally.texts:
        return []
    return [
        f"Only {tally.texts_with_rewrites:,} of {tally.texts:,} texts have a rewrite, so the "
        f"others were not tested in other words. Of what {tally.rewriter} gave, {tally.dropped:,} "
        f"were refusals, echoes or chatter, and the judge refused {tally.refused + tally.drifted:,}"
        ". Check that it suits these texts and their language, or try another --rewriter."
    ]
