"""Loads a pickled classifier head without letting the file name any code but a head's own."""

import sys
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import joblib

from wordflip.core.errors import InputError

_KNOWN = {
    "joblib": {"NumpyArrayWrapper"},
    "numpy": {"ndarray", "dtype", "scalar", "_reconstruct"},
    "sklearn": {
        *("LogisticRegression", "LabelBinarizer"),
        *("OneVsRestClassifier", "MultiOutputClassifier", "ClassifierChain"),
    },
}
_MODULES = {
    *("joblib.numpy_pickle", "numpy", "numpy.core.multiarray", "numpy._core.multiarray"),
    *("sklearn.linear_model._logistic", "sklearn.preprocessing._label"),
    *("sklearn.multiclass", "sklearn.multioutput"),
}
_guarded: ContextVar[Path | None] = ContextVar("guarded", default=None)


def load_head(file: Path, trusted: bool) -> Any:
    if trusted:
        return joblib.load(file)
    _listen()
    mark = _guarded.set(file)
    try:
        return joblib.load(file)
    finally:
        _guarded.reset(mark)


@cache
def _listen() -> None:
    """joblib takes no unpickler of ours, but every unpickler announces a name before using it."""
    sys.addaudithook(_check)


def _check(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "pickle.find_class" and (file := _guarded.get()) is not None:
        module, name = arguments
        if module not in _MODULES or name not in _KNOWN[module.partition(".")[0]]:
            raise InputError(
                f"{file} is a pickle that holds {module}.{name}, which could run code. If you "
                "trust the file, pass --trust-remote-code."
            )
