"""Gets the rewrites of texts from a writer or the cache, and keeps those that the judge accepts."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import compress
from typing import Literal, NamedTuple, Self

from wordflip.core.errors import InputError
from wordflip.core.options import Transport
from wordflip.core.rewrite_tally import RewriteTally
from wordflip.core.text import Edit
from wordflip.judge.choice import vocabulary_of
from wordflip.judge.drift import Drift
from wordflip.judge.paraphrase import LocalModels, Pair, ParaphraseJudge, differing_sentences
from wordflip.language.base import Language
from wordflip.language.choice import LanguageDetector, language_named
from wordflip.rewriting.base import SHORT, Request, Variant
from wordflip.rewriting.cache import CachedModels, RewriteCache
from wordflip.rewriting.choice import load_writer
from wordflip.rewriting.cleaning import cleaned, in_style_of, wording
from wordflip.rewriting.words import lacks

JUDGED_AT_ONCE = 128
"""Texts."""

Progress = Callable[[str, int, int], None]
"""Is told a step's title, the texts done and their total."""


class Rewrite(NamedTuple):
    edit: Edit
    """Of the request's text."""
    variant: Variant
    """What was asked for, less any words to avoid that it still has."""


class Rewriter:
    """A writer with the cache and the judge. Close it, or use it in a `with` block."""

    def __init__(
        self,
        spec: object = None,
        judge: Literal["auto", "rules", "model", "none"] = "auto",
        detector: LanguageDetector = LanguageDetector(),  # noqa: B008 (it is frozen)
        device: str | None = None,
        transport: Transport = Transport(),  # noqa: B008
    ) -> None:
        """`spec` is a `--rewriter` value, or None for the default model."""
        self.detector, self._device = detector, device
        self._language = language_named(detector.usual)
        self.warnings: list[str] = []
        self.writer = load_writer(spec, device, transport)
        self.tally = RewriteTally(self.writer.name, self._available(judge))
        self.cache = RewriteCache.open()
        own = self.writer.fingerprint()
        self.fingerprint: str = self.cache.get([own, "was"]) or own
        self._judge_of = cache(self._judge_for)
        self._drift: Drift | None = None

    def learn_classes(self, rows: Iterable[tuple[str, Hashable]]) -> None:
        """Take labelled texts, by which to refuse a rewrite that drifts to another class."""
        if self.tally.judge == "model":
            self._drift = Drift(rows, self._models(self._language).vectors)

    def fitted(self, variants: Iterable[Variant]) -> tuple[Variant, ...]:
        """Drop from the variants what the writer cannot be told, and then the repeats."""
        writer = self.writer
        found = (
            Variant(
                register * bool(writer.registers), avoid * writer.aims, sample * writer.is_model
            )
            for register, avoid, sample in variants
        )
        return tuple(dict.fromkeys(found)) or (Variant(),)

    def rewrite(
        self,
        requests: Sequence[Request],
        labels: Sequence[Hashable] | None = None,
        progress: Progress = lambda *_: None,
        same_meaning: bool = True,
    ) -> list[list[Rewrite]]:
        """Return each request's accepted rewrites.

        Without `same_meaning` they need only keep their label, which is enough to train on. That
        takes the judge's models and `learn_classes`.
        """
        requests = [Request(text, self.fitted(variants)) for text, variants in requests]
        started, found = time.perf_counter(), list[list[Rewrite]]()
        try:
            drafts = self._drafts(requests, progress)
            for at in range(0, len(requests), JUDGED_AT_ONCE):
                progress("Judging rewrites", at, len(requests))
                batch = requests[at : at + JUDGED_AT_ONCE]
                groups = [[*self._cleaned(each, drafts)] for each in batch]
                found += self._judged(groups, same_meaning or self._drift is None)
            for at, label in enumerate(labels or ()):
                found[at] = [each for each in found[at] if not self._has_drifted(each, label)]
        finally:
            self.tally.seconds += time.perf_counter() - started
        self.tally.texts += len(found)
        self.tally.texts_with_rewrites += sum(map(bool, found))
        self.tally.accepted += sum(map(len, found))
        return found

    def close(self) -> None:
        self.writer.close()
        self.cache.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _available(self, judge: str) -> str:
        if judge in ("auto", "model"):
            try:
                LocalModels(self._language.english).fetch()
                return "model"
            except InputError as error:
                if judge == "model":
                    raise
                self.warnings.append(
                    f"Rewrites were judged by rules alone, which is less sure. {error}"
                )
        return "none" if judge == "none" else "rules"

    def _models(self, language: Language) -> CachedModels:
        return CachedModels(LocalModels(language.english, self._device), self.cache)

    def _judge_for(self, language: Language) -> ParaphraseJudge:
        """A few stray rows in another language are not worth a large download."""
        by_models = self.tally.judge == "model" and not self.detector.is_rare(language)
        models = self._models(language) if by_models else None
        return ParaphraseJudge(vocabulary_of(language), models, strict=self.writer.aims)

    def _drafts(
        self, requests: Sequence[Request], progress: Progress
    ) -> dict[tuple[str, Variant], Sequence[str]]:
        """Ask the writer for what the cache lacks, and keep each answer as it comes."""
        drafts, missing = {}, defaultdict(list)
        for key in dict.fromkeys((text, each) for text, own in requests for each in own):
            if (kept := self.cache.get([self.fingerprint, *key])) is None:
                missing[key[0]].append(key[1])
            else:
                drafts[key] = kept
        if not missing:
            return drafts
        wanted = [Request(text, tuple(variants)) for text, variants in missing.items()]
        progress("Rewriting", 0, len(wanted))
        before = self.tally.texts_sent
        for done, ((text, variants), written) in enumerate(self.writer.write(wanted), 1):
            new = {(text, each): own for each, own in zip(variants, written, strict=True)}
            self.cache.put([([self.fingerprint, *key], own) for key, own in new.items()])
            drafts |= new
            self.tally.texts_sent += 1
            self.tally.tokens, self.writer.tokens = self.tally.tokens + self.writer.tokens, 0
            progress("Rewriting", done, len(wanted))
        self.tally.texts_sent = before + len(wanted)  # with those that a server did not take
        # A function that counts or remembers its calls has changed by now, but is still itself.
        self.cache.put([([self.writer.fingerprint(), "was"], self.fingerprint)])
        return drafts

    def _cleaned(
        self, request: Request, drafts: dict[tuple[str, Variant], Sequence[str]]
    ) -> Iterator[Rewrite]:
        text, seen = request.text, set()
        language = self.detector(text)
        for variant in request.variants:
            for draft in drafts.get((text, variant)) or [""]:
                new = cleaned(draft, text)
                if new is None or wording(new) in seen or self.detector(new) != language:
                    self.tally.dropped += 1
                    continue
                seen.add(wording(new))
                new = in_style_of(text, new) if self.writer.is_model else new
                edit = Edit(0, len(text), text, new)
                if language.count_words(text) > SHORT:
                    edit = differing_sentences(text, new, language)
                avoided = tuple(word for word in variant.avoid if lacks(new, [word]))
                yield Rewrite(edit, variant._replace(avoid=avoided))

    def _judged(self, groups: list[list[Rewrite]], same_meaning: bool) -> list[list[Rewrite]]:
        if self.tally.judge == "none":
            return groups
        by_language, accepted = defaultdict(list), set[Pair]()
        for edit, _ in (each for group in groups for each in group):
            by_language[self.detector(edit.old)].append((edit.old, edit.new))
        for language, pairs in by_language.items():
            judge = self._judge_of(language)
            if same_meaning or judge.models is None:
                accepted.update(compress(pairs, (each.accepted for each in judge.review(pairs))))
            else:
                accepted.update(compress(pairs, judge.stay_on_topic(pairs)))
        kept = [[each for each in group if each.edit[2:] in accepted] for group in groups]
        self.tally.refused += sum(map(len, groups)) - sum(map(len, kept))
        return kept

    def _has_drifted(self, rewrite: Rewrite, label: Hashable) -> bool:
        old, new = rewrite.edit.old, rewrite.edit.new
        drifted = self._drift is not None and self._drift.has_drifted(old, new, label)
        self.tally.drifted += drifted
        return drifted
