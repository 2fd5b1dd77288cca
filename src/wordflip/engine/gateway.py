"""The one door to the victim: batching, counting, caching, and containing its faults."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TypeAlias

from wordflip.core.errors import RetryLater, RunStopped, WordflipError, describe
from wordflip.core.options import Transport
from wordflip.core.text import ModelInput
from wordflip.engine.cache import ScoreCache, worth_keeping
from wordflip.engine.meter import Meter
from wordflip.victims.base import Victim
from wordflip.victims.scores import BadOutput, Failure, Row, to_rows

Answered: TypeAlias = tuple[Sequence[ModelInput], Sequence[Row | Failure]]

GIVE_UP_AFTER = 20
"""Texts that fail in a row, each sent alone, before we ask whether the model is down."""


class Gateway:
    """A call that raises is halved until the texts at fault stand alone; only those fail."""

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
        self._labels_only = labels_only
        self._failures_in_a_row = 0
        self._caller = None
        if info.remote:
            from wordflip.victims.pacing import PacedCaller

            self.batch_size = min(self.batch_size, info.batch_limit)
            self._caller = PacedCaller(transport)

    @property
    def width(self) -> int:
        """The texts that it takes to keep the victim busy."""
        return self.batch_size * self.concurrency

    def rows(self, texts: Sequence[ModelInput]) -> list[Row | Failure]:
        """The victim's output for each text. A text is sent once however often it is listed."""
        wanted = list(dict.fromkeys(texts))
        found: dict[ModelInput, Row | Failure] = {}
        if self.cache is not None:
            found.update(self.cache.get(wanted))
            wanted = [text for text in wanted if text not in found]
        affordable = self.meter.room(len(wanted))
        for sent, rows in self._send_all(wanted[:affordable]):
            found.update(zip(sent, rows, strict=True))
            if self.cache is not None:
                answered = zip(sent, rows, strict=True)
                self.cache.put((text, row) for text, row in answered if worth_keeping(row))
        if affordable < len(wanted):
            raise self.meter.paused()
        return [found[text] for text in texts]

    def rescore(self, text: ModelInput) -> Row | Failure:
        """Score one text afresh, alone and as exactly as the victim can."""
        return self._send([text], lambda texts: self.victim.rescore(texts[0]))[0]

    def _batches(self, texts: Sequence[ModelInput], most: int) -> Iterator[Sequence[ModelInput]]:
        done = 0
        while done < len(texts):  # the batch size may shrink on the way
            batch = texts[done : done + min(most, self.batch_size)]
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

    def _send(
        self, texts: Sequence[ModelInput], score: Callable[[Sequence[ModelInput]], object]
    ) -> list[Row | Failure]:
        try:
            output = self._call(texts, score)
            rows: list[Row | Failure] = [*to_rows(output, len(texts), self._labels_only)]
        except BadOutput as error:
            if self.known_good is None:
                raise
            reason = str(error)
        except WordflipError:
            raise
        except RetryLater as error:
            raise RunStopped(
                f"The server did not recover within the retries allowed ({error}). "
                "Run the same command again once it is back."
            ) from error
        except (Exception, SystemExit) as error:  # a model's sys.exit(0) must not pass for ours
            reason = describe(error)
            if isinstance(error, MemoryError) or "out of memory" in reason.lower():
                self.batch_size = max(1, min(self.batch_size, len(texts) // 2))
        else:
            self.known_good = texts[0]
            self._failures_in_a_row = 0
            return rows
        if len(texts) > 1:
            parts = self._batches(texts, (len(texts) + 1) // 2)
            return [row for part in parts for row in self._send(part, score)]
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= GIVE_UP_AFTER:
            self._check_alive(texts[0], reason)
        return [Failure(reason)]

    def _check_alive(self, failed: ModelInput, reason: str) -> None:
        """One example's probes may all fail on a healthy model, so try a text that once worked."""
        if self.known_good is None or self.known_good == failed:
            raise RunStopped(
                f"The model failed on {GIVE_UP_AFTER} texts in a row. Fix this, then run the "
                f"same command again: {reason}"
            )
        self._send([self.known_good], self.victim.score)

    def _call(
        self, texts: Sequence[ModelInput], score: Callable[[Sequence[ModelInput]], object]
    ) -> object:
        def counted() -> object:
            self.meter.add(len(texts))
            try:
                return score(texts)
            except RetryLater as error:
                if not error.reached:
                    self.meter.add(-len(texts))
                raise

        return counted() if self._caller is None else self._caller.call(counted)
