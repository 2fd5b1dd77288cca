"""Fits a guard's windows to a model of any kind, through a gateway that counts each text."""

from collections.abc import Iterable, Sequence
from copy import copy

from wordflip.core.errors import RunStopped
from wordflip.core.goals import Aim
from wordflip.engine.gateway import Gateway
from wordflip.guard import Guard
from wordflip.guard.windows import Windows
from wordflip.victims.scores import Failure, ScoreReader


def with_windows(
    guard: Guard, gateway: Gateway, reader: ScoreReader, aim: Aim, harmless: Iterable[str]
) -> Guard:
    """Return a copy of the guard with windows. `gateway` leads to the model without any guard."""
    columns = sorted(aim.blocked) if aim.column is None else [aim.column]
    names = [names[at] for names in (reader.keys, reader.classes) for at in columns if names[at:]]
    windows = Windows(tuple(dict.fromkeys([*columns, *names])), reader.independent)
    logits = gateway.victim.info.scores == "logits"

    def score(texts: Sequence[str]) -> list[float]:
        rows = gateway.rows(texts)
        if failure := next((row for row in rows if isinstance(row, Failure)), None):
            raise RunStopped(
                f"The model failed on a text while the guard's windows were fitted. Fix this and "
                f"run the same command again: {failure.reason}"
            )
        return windows.scores(rows, logits)

    fitted = copy(guard)
    fitted.windows = windows.fitted(map(guard, harmless), score)
    return fitted
