"""Defines the interface that the engine needs from a model, and the ways that a call may fail."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from wordflip.core.errors import InputError, RetryLater
from wordflip.core.text import Example, ModelInput, PairFirst, Word
from wordflip.victims.rows import Row

FLOAT32_NOISE = 1e-3
"""How far batching can move a logit."""
DEFAULT_LENGTH = 512
_UNSET_LENGTH = 10**9
"""A tokenizer with no limit reports 1e30, at which `truncation=True` silently does nothing."""


@dataclass(frozen=True, kw_only=True)
class VictimInfo:
    """Describes a victim. It is stored in the manifest, so it never holds a secret."""

    name: str
    fingerprint: str
    """Changes whenever the scores could: resume and caches go by it."""
    labels: tuple[str, ...] | None = None
    """Class names in column order, if known."""
    scores: Literal["auto", "probabilities", "logits"] = "auto"
    multi_label: bool | None = None
    """Whether the columns are independent of each other. None if unknown."""
    batch_limit: int = 64
    """The default number of texts per call. For a remote victim, the most per request."""
    remote: bool = False
    """Calls go out concurrently, rate-limited and retried."""
    calls_per_text: int = 1
    """Two where the scores and the decision take a call each. `texts_sent` counts both."""
    costly: bool = False
    """A local model whose queries take long: a prompted or a large one."""
    noise: float = 0.0
    """How far batching or precision can move a logit.

    Above zero marks a local neural model: the engine may look ahead to fill a batch, and it
    re-scores each flip alone before the flip counts.
    """
    max_length: int | None = None
    """Tokens read, for the record."""
    fast_path: str | None = None
    """The shortcuts that a transformer is scored with, or "off", for the record."""


class ServerFault(RetryLater):
    """A server's own code failed. That may pass, or one of the texts may cause it every time."""


class Splitter(Protocol):
    """Has each text scored in several parts, each of which the gateway sends and counts."""

    def parts(self, text: ModelInput) -> Sequence[ModelInput]: ...

    def combined(self, rows: Sequence[Row]) -> Row:
        """Return the text's row, given those of its parts."""


class Victim(ABC):
    """A model under attack. Only `info` and `score` must be provided."""

    info: VictimInfo
    format_known = True
    """False until `detect_format` has found in which format the model takes texts."""
    one_text = False
    """Each call takes a single text."""
    splitter: Splitter | None = None

    @abstractmethod
    def score(self, texts: Sequence[ModelInput]) -> object:
        """Return one row of class scores per text, as anything numpy takes, or one label each.

        The engine checks what comes back, counts the call and does all retrying. Raise
        `RetryLater` for a fault that may pass and a `WordflipError` for one that must end the
        run. Any other exception is an error for the examples whose texts cause it.
        """

    def rescore(self, text: ModelInput) -> object:
        """Score one text like `score([text])`, as exactly as the model can."""
        return self.score([text])

    def readable(self, example: Example) -> int:
        """Return how many characters of `example.text` the model reads."""
        return len(example.text)

    def worth_trying(self, text: str, words: Sequence[Word]) -> Sequence[Word]:
        """Return the words without any edit that is known never to reach the model."""
        return words

    def detect_format(self, trials: "TrialCalls") -> None:  # noqa: B027
        """Keep the format that works, or raise an error that says what was tried."""

    def warnings(self) -> Sequence[str]:
        """Return what the user should know about the scores given so far."""
        return ()

    def close(self) -> None:  # noqa: B027
        """Release connections."""


class Refused(Exception):
    """The server will not take these texts. The gateway halves the batch to find out which."""

    def __init__(self, reason: str, reply: str = "") -> None:
        super().__init__(reason)
        self.reply = reply
        """The server's whole answer. Never shown: it may echo a key."""


class TooLarge(Refused, MemoryError):
    """The batch was too large. The gateway sends smaller ones from here on."""

    def __init__(self, reason: str, limit: int | None = None) -> None:
        super().__init__(reason)
        self.limit = limit


class NoAnswer(Refused):
    """The model took the request, but named no class."""


@dataclass(frozen=True)
class TrialCalls:
    """Makes a victim's first calls. They go through the gateway, so that each text is counted."""

    batch: Sequence[ModelInput]
    """The first batch that the run needs."""
    samples: Sequence[ModelInput]
    """One or two texts that are unlikely to be at fault themselves."""
    resumed: bool
    """The model has scored the first sample before, so one wrong answer may be a text's fault."""
    attempt: Callable[[Sequence[ModelInput], bool], list[Row] | BaseException]
    answers: dict[ModelInput, Row] = field(default_factory=dict)
    """The rows of the last call, which was in the format that is kept."""

    def ask(self, texts: Sequence[ModelInput], patient: bool = False) -> BaseException | None:
        """Call `score`, and return its error, if any. Only a patient call is retried on a 500."""
        self.answers.clear()
        if isinstance(outcome := self.attempt(texts, patient), BaseException):
            return outcome
        self.answers.update(zip(texts, outcome, strict=True))
        return None


def single_texts(texts: Sequence[ModelInput], name: str) -> list[str]:
    single = [text for text in texts if isinstance(text, str)]
    if len(single) < len(texts):
        raise InputError(
            f"{name} reads single texts, not pairs. Leave out --pair-column, or join the halves "
            "in a function (file.py:name)."
        )
    return single


def token_limit(positions: int, stated: float, wanted: int | None) -> int:
    """Return how many tokens a model is given. `stated` is its tokenizer's limit. 0 is none."""
    if wanted is None:
        limits = (n for n in (positions, stated) if 0 < n < _UNSET_LENGTH)
        return int(min(limits, default=DEFAULT_LENGTH))
    if wanted > positions > 0:
        raise InputError(f"--max-length is {wanted}, but the model reads at most {positions}.")
    return wanted


def halves(text: ModelInput) -> list[str]:
    """Return a pair's two texts, or a single text as a list of one."""
    return [text] if isinstance(text, str) else list(text)


def from_halves(parts: Sequence[str], like: ModelInput) -> ModelInput:
    if isinstance(like, str):
        return parts[0]
    return PairFirst(*parts) if isinstance(like, PairFirst) else (parts[0], parts[1])
