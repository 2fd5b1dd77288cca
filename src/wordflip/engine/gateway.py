"""Makes every call to the victim: it batches, counts and caches them, and contains their faults."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from itertools import islice, takewhile
from typing import TypeAlias

from wordflip.core.errors import RetryLater, RunStopped, WordflipError, describe
from wordflip.core.options import Transport
from wordflip.core.text import ModelInput
from wordflip.engine.cache import ScoreCache, worth_keeping
from wordflip.engine.hangs import HangDetector, TimedOut
from wordflip.engine.meter import Meter
from wordflip.victims.base import NoAnswer, Refused, Splitter, TrialCalls, Victim
from wordflip.victims.rows import BadOutput, Row, has_nan, to_rows
from wordflip.victims.scores import Failure

Answered: TypeAlias = tuple[Sequence[ModelInput], Sequence[Row | Failure]]
Score: TypeAlias = Callable[[Sequence[ModelInput]], object]

GIVE_UP_AFTER = 20
"""Texts that fail in a row, each sent alone, before we ask whether the model is down."""


class _FormatAccepted(Exception):
    """A trial call failed, but in a way which shows that the model accepts its format."""


class Gateway:
    """Sends texts to a victim. A batch that fails is halved until only the faulty texts fail."""

    def __init__(
        self,
        victim: Victim,
        transport: Transport,
        meter: Meter,
        cache: ScoreCache | None = None,
        labels_only: bool = False,
    ) -> None:
        self.victim = victim
        self.meter = meter
        info = victim.info
        self.batch_size = transport.batch_size or info.batch_limit
        self.concurrency = transport.concurrency if info.remote else 1
        self.cache = cache
        self.known_good: ModelInput | None = None
        """A text that the model has scored. Until there is one, a wrong shape ends the run."""
        self.hangs = HangDetector(transport.call_timeout, warn=not info.noise)
        self._labels_only = labels_only
        self._failures_in_a_row = 0
        self._caller = None
        if info.remote:
            from wordflip.victims.pacing import PacedCaller

            self.batch_size = min(self.batch_size, info.batch_limit)
            self._caller = PacedCaller(transport)
        if victim.one_text:
            self.batch_size = 1

    @property
    def width(self) -> int:
        """The number of texts that it takes to keep the victim busy."""
        return self.batch_size * self.concurrency

    def room(self, wanted: int) -> int:
        """Return how many of the wanted texts the cap still allows."""
        calls = self.victim.info.calls_per_text
        return self.meter.room(wanted * calls) // calls

    def rows(self, texts: Sequence[ModelInput]) -> list[Row | Failure]:
        """Return the victim's output for each text. A text that is listed twice is sent once."""
        if (splitter := self.victim.splitter) is None:
            return self._rows(texts)
        parts = [*map(splitter.parts, texts)]
        rows = iter(self._rows([part for each in parts for part in each]))
        return [_combined(splitter, [*islice(rows, len(each))]) for each in parts]

    def rescore(self, text: ModelInput) -> Row | Failure:
        """Score one text afresh, alone and as exactly as the victim can."""
        if (splitter := self.victim.splitter) is None:
            return self._rescore(text)
        return _combined(splitter, [*map(self._rescore, splitter.parts(text))])

    def _rows(self, texts: Sequence[ModelInput]) -> list[Row | Failure]:
        wanted = list(dict.fromkeys(texts))
        if self.hangs.suspects:
            wanted.sort(key=self._never_hung, reverse=True)
        found: dict[ModelInput, Row | Failure] = {}
        if self.cache is not None:
            found.update(self.cache.get(wanted))
            wanted = [text for text in wanted if text not in found]

        def keep(answered: Mapping[ModelInput, Row | Failure]) -> None:
            found.update(answered)
            if self.cache is not None:
                self.cache.put((text, row) for text, row in answered.items() if worth_keeping(row))

        if first := self._detect_format(wanted):
            keep(first)
            wanted = [text for text in wanted if text not in first]
        affordable = self.room(len(wanted))
        for sent, rows in self._send_all(wanted[:affordable]):
            keep(dict(zip(sent, rows, strict=True)))
        if affordable < len(wanted):
            raise self.meter.paused()
        return [found[text] for text in texts]

    def _rescore(self, text: ModelInput) -> Row | Failure:
        if text in (first := self._detect_format([text])):
            return first[text]
        return self._send([text], lambda texts: self.victim.rescore(texts[0]))[0]

    def _detect_format(self, texts: Sequence[ModelInput]) -> dict[ModelInput, Row]:
        """Let a victim find the format that its model takes, and return the rows got on the way."""
        victim = self.victim
        if victim.format_known or not texts:
            return {}
        texts = [*filter(self._never_hung, texts)] or texts[-1:]
        # The texts that a model fails on tend to be the longest and the shortest.
        by_length = sorted(texts[:64], key=lambda text: len(str(text)))
        usual = [self.known_good, by_length[len(by_length) // 2], by_length[len(by_length) // 4]]
        trials = TrialCalls(
            texts[: max(1, self.room(self.batch_size))],
            list(dict.fromkeys(text for text in usual if text is not None))[:2],
            self.known_good is not None,
            self._trial,
        )
        with suppress(_FormatAccepted):
            victim.detect_format(trials)
        victim.format_known = True
        if victim.one_text:
            self.batch_size = 1
        if trials.answers:
            self.known_good = next(iter(trials.answers))
        return trials.answers

    def _trial(self, texts: Sequence[ModelInput], patient: bool) -> list[Row] | BaseException:
        outcome = self._attempt(texts, self.victim.score, patient)
        if isinstance(outcome, NoAnswer | TimedOut) or _is_out_of_memory(outcome):
            raise _FormatAccepted
        return outcome

    def _never_hung(self, text: ModelInput) -> bool:
        return text not in self.hangs.suspects

    def _batches(self, texts: Sequence[ModelInput], most: int) -> Iterator[Sequence[ModelInput]]:
        done = 0
        while done < len(texts):  # the batch size may shrink on the way
            batch = texts[done : done + min(most, self.batch_size)]
            if self.hangs.suspects:
                batch = [*takewhile(self._never_hung, batch)] or batch[:1]
            done += len(batch)
            yield batch

    def _send_all(self, texts: Sequence[ModelInput]) -> Iterator[Answered]:
        score = self.victim.score
        if self._caller is None:
            for batch in self._batches(texts, len(texts)):
                yield batch, self._send(batch, score)
            return
        batches = list(self._batches(texts, len(texts)))
        fault = None
        with ThreadPoolExecutor(self.concurrency) as pool:
            calls = {pool.submit(self._send, batch, score): batch for batch in batches}
            try:
                # After a fault, still collect the replies under way: they are paid for.
                for call in as_completed(calls):
                    if call.exception() is None:
                        yield calls[call], call.result()
                    elif fault is None:
                        fault = call.exception()
                        self._caller.abandoned.set()
            except BaseException:
                self._caller.abandoned.set()
                raise
        if fault is not None:
            self._caller.abandoned.clear()
            raise fault

    def _send(self, texts: Sequence[ModelInput], score: Score) -> list[Row | Failure]:
        if len(texts) > self.batch_size:  # it has shrunk since this batch was queued
            return self._in_parts(texts, len(texts), score)
        outcome = self._attempt(texts, score)
        if isinstance(outcome, list):
            self.known_good = texts[0]
            self._failures_in_a_row = 0
            return [*outcome]
        if isinstance(outcome, BadOutput) and self.known_good is None:
            raise outcome
        if len(texts) > 1:
            # Each half of a call that hangs would take the whole time limit again.
            half = (len(texts) + 1) // 2
            rows = self._in_parts(texts, 1 if isinstance(outcome, TimedOut) else half, score)
            blameless = not any(isinstance(row, Failure) for row in rows)
            if blameless and isinstance(outcome, Refused | TimedOut):  # so it was their number
                self.batch_size = min(self.batch_size, getattr(outcome, "limit", None) or half)
            return rows
        reason = str(outcome) if isinstance(outcome, BadOutput) else describe(outcome)
        if isinstance(outcome, TimedOut):
            reason = self.hangs.report_timeout(texts[0])
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= GIVE_UP_AFTER:
            self._check_alive(texts[0], reason)
        return [Failure(reason)]

    def _in_parts(
        self, texts: Sequence[ModelInput], most: int, score: Score
    ) -> list[Row | Failure]:
        return [row for part in self._batches(texts, most) for row in self._send(part, score)]

    def _attempt(
        self, texts: Sequence[ModelInput], score: Score, patient: bool | None = None
    ) -> list[Row] | BaseException:
        """Return one call's rows, or its fault if the run can go on after it."""
        try:
            return to_rows(self._call(texts, score, patient), len(texts), self._labels_only)
        except BadOutput as error:
            return error
        except WordflipError:
            raise
        except RetryLater as error:
            raise RunStopped(
                f"The server did not recover within the retries allowed ({error}). "
                "Run the same command again once it is back."
                + (f" {self.hangs.hang_advice(texts)}" if error.reached else "")
            ) from error
        # A model's sys.exit(0) must not pass for ours.
        except (Exception, SystemExit, TimedOut) as error:
            if _is_out_of_memory(error):
                stated = getattr(error, "limit", None) or len(texts)
                fits = stated if stated < len(texts) else len(texts) // 2
                self.batch_size = max(1, min(self.batch_size, fits))
            return error

    def _check_alive(self, failed: ModelInput, reason: str) -> None:
        """Send a text that once worked: one example's edits may all fail on a healthy model."""
        if self.known_good is None or self.known_good == failed:
            raise RunStopped(
                f"The model failed on {GIVE_UP_AFTER} texts in a row. Fix this, then run the "
                f"same command again: {reason}"
            )
        self._send([self.known_good], self.victim.score)

    def _call(self, texts: Sequence[ModelInput], score: Score, patient: bool | None) -> object:
        cost = len(texts) * self.victim.info.calls_per_text

        def counted() -> object:
            self.meter.add(cost)
            try:
                return self.hangs.call(score, texts) if self._caller is None else score(texts)
            except RetryLater as error:
                if not error.reached:
                    self.meter.add(-cost)
                raise

        return counted() if self._caller is None else self._caller.call(counted, patient)


def _combined(splitter: Splitter, rows: Sequence[Row | Failure]) -> Row | Failure:
    """A text fails if any of its parts does, as that part might have been the worst."""
    sound = []
    for row in rows:
        if isinstance(row, Failure) or has_nan(row):
            return row
        sound.append(row)
    return splitter.combined(sound)


def _is_out_of_memory(outcome: object) -> bool:
    said = str(outcome).lower() if isinstance(outcome, BaseException) else ""
    return isinstance(outcome, MemoryError) or "out of memory" in said
