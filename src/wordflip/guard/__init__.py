"""A small text normaliser to put in front of a model that cannot be retrained, and for a filter
the windows that catch a padded text.

It loads no model, engine or data reader, so a service can import it alone.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import asdict, dataclass
from itertools import accumulate, pairwise
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Self

from wordflip.core.errors import InputError
from wordflip.core.names import fold
from wordflip.core.writing import write_output, writing
from wordflip.guard.disguises import joined_letters, visible
from wordflip.guard.spelling import Speller
from wordflip.guard.windows import EXTRA_BLOCKED, Windows
from wordflip.guard.words import KINDS, Corrector, normalised
from wordflip.language.choice import language_named
from wordflip.language.tokens import LETTERS

FORMAT_VERSION = 3
"""Version 3 added windows. A guard without them is written as version 2, and so keeps the
fingerprint by which its runs resume."""
FEWEST_USES = 2
"""How many of the user's texts must have a word for it to count. A typo is rarely in two."""

_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


class Guard:
    """Undoes typos, invisible characters, look-alikes and spaced-out letters. It drops no word.

    `words` are those of your own texts, with their counts. They are never corrected, and a typo
    is likelier to be read as one of them.
    """

    def __init__(self, language: str = "en", words: Mapping[str, int] | None = None) -> None:
        self.language = language
        self.words = dict(words or {})
        self.windows: Windows | None = None
        self._kinds: list[str] = []
        self._speller = Speller(language_named(language), self.words)
        self._corrected = Corrector(self._speller)

    @classmethod
    def fitted(cls, texts: Iterable[str], language: str = "en") -> Self:
        """Make a guard that knows the names and jargon of these texts."""
        uses = Counter(word for text in texts for word in set(LETTERS.findall(text.lower())))
        words = {word: n for word, n in sorted(uses.items()) if n >= FEWEST_USES and len(word) > 1}
        return cls(language, words)

    def undoing(self, kinds: Iterable[str]) -> Self:
        """Make a copy that also undoes these kinds of edit, as far as that loses nothing."""
        guard = copy(self)
        guard._kinds = sorted(KINDS.intersection(kinds))
        return guard

    def with_windows(
        self,
        model: Any,
        harmless: Iterable[str],
        blocked: int | str | Iterable[int | str],
        extra_blocked: float = EXTRA_BLOCKED,
    ) -> Self:
        """Make a copy that also scores windows of each text, and blocks on the worst.

        `model` is a function of a list of texts, or a scikit-learn pipeline. `blocked` is the
        class to block: its column or, if the model names its classes, its name. The windows block
        about `extra_blocked` more of texts like the `harmless` ones, which should be new to it.
        """
        if not 0 < extra_blocked < 1:
            raise InputError(f"extra_blocked is a share such as 0.005, not {extra_blocked!r}.")
        windows = Windows(_named(blocked, [*map(fold, getattr(model, "classes_", ()))]))

        def score(texts: Sequence[str]) -> list[float]:
            return windows.scores(*_answers(model, texts))

        guard = copy(self)
        guard.windows = windows.fitted(map(self, harmless), score, extra_blocked)
        return guard

    def parts(self, text: str) -> list[str]:
        """Return all that the model should score: the cleaned text, and then its windows."""
        cleaned = self(text)
        return [cleaned, *(self.windows.of(cleaned) if self.windows else ())]

    def __call__(self, text: str) -> str:
        """Return the text as the model should see it."""
        text = joined_letters(visible(text, self._speller), self._speller)
        return normalised(self._corrected(text), self._kinds)

    def before(self, model: Any) -> "Guarded":
        """Put this guard before a model. `audit` and `run` take the pair as one model."""
        return Guarded(self, model)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self._stored()).hexdigest()[:16]

    def save(self, file: str | PathLike[str]) -> None:
        """Write the guard. It replaces an earlier guard, and refuses any other file."""
        path = Path(file)
        with writing(path):
            taken = path.exists() and (not path.is_file() or path.stat().st_size > 0)
        try:
            if taken:
                self.load(path)
        except InputError:
            raise InputError(
                f"{path} exists, and is no guard that this wordflip reads. Choose another name. "
                "Nothing was changed."
            ) from None
        write_output(path.resolve(), self._stored())

    def _stored(self) -> bytes:
        version = FORMAT_VERSION if self.windows else 2
        record = {"format_version": version, "language": self.language, "words": self.words}
        record |= {"faults": {"kinds": self._kinds}}
        return json.dumps(
            record | ({"windows": asdict(self.windows)} if self.windows else {})
        ).encode()

    @classmethod
    def load(cls, file: str | PathLike[str]) -> Self:
        try:
            record = json.loads(Path(file).read_bytes())
            if record["format_version"] <= FORMAT_VERSION:
                guard = cls(record["language"], {w: int(n) for w, n in record["words"].items()})
                if stored := record.get("windows"):
                    guard.windows = Windows(**stored | {"blocked": tuple(stored["blocked"])})
                # Version 1 also lists phrases to cut or swap, which would lose words.
                return guard.undoing(record["faults"]["kinds"])
        except OSError as error:
            raise InputError(f"Cannot read the guard {file}: {error.strerror}.") from error
        except (*_DAMAGE, InputError) as error:
            raise InputError(
                f"{file} is damaged, or is no guard. Name the guard.json that harden wrote."
            ) from error
        raise InputError(f"{file} was written by a newer wordflip. Upgrade to read it.")

    def __reduce__(self) -> tuple[Any, ...]:
        return (
            type(self),
            (self.language, self.words),
            {"_kinds": self._kinds, "windows": self.windows},
        )


@dataclass(frozen=True)
class Guarded:
    guard: Guard
    model: Any

    def __call__(self, texts: str | Iterable[str]) -> Any:
        """Call the model with the texts cleaned. With windows, each gets its worst answer."""
        guard, windows = self.guard, self.guard.windows
        if windows is None:
            return self.model(guard(texts) if isinstance(texts, str) else [*map(guard, texts)])
        if isinstance(texts, str) and callable(self.model):
            rows = [self.model(part) for part in guard.parts(texts)]
            return rows[windows.worst(windows.scores(rows))]
        if isinstance(texts, str):
            return self([texts])[0]
        parts = [*map(guard.parts, texts)]
        answers, logits = _answers(self.model, [part for each in parts for part in each])
        chosen = [
            start + windows.worst(windows.scores(answers[start:end], logits))
            for start, end in pairwise(accumulate(map(len, parts), initial=0))
        ]
        return answers[chosen] if hasattr(answers, "shape") else [answers[at] for at in chosen]


def _named(blocked: Any, classes: Sequence[str]) -> tuple[int | str, ...]:
    """List the classes to block, with a pipeline's names for them turned into its columns."""
    given = [blocked] if isinstance(blocked, Integral | str) else blocked
    names = (each if isinstance(each, str) else int(each) for each in given)
    return tuple(classes.index(fold(name)) if fold(name) in classes else name for name in names)


def _answers(model: Any, texts: Sequence[str]) -> tuple[Any, bool]:
    """Return a row for each text from a function or a pipeline, and whether they are logits."""
    logits = not hasattr(model, "predict_proba") and hasattr(model, "decision_function")
    rows = getattr(model, "decision_function" if logits else "predict_proba", model)(list(texts))
    rows = rows.to_dict("records") if hasattr(rows, "columns") else rows
    rows = rows if hasattr(rows, "shape") else list(rows)
    if len(rows) != len(texts):
        raise InputError(f"The model gave {len(rows)} answers for {len(texts)} texts.")
    return rows, logits
