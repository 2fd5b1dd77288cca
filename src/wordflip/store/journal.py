"""Reads what is stored: files with a format version, and journals of one record a line.

A journal is only appended to, so it survives a kill at any moment.
"""

import json
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from wordflip.core.associations import SetApart
from wordflip.core.errors import InputError, RunStopped
from wordflip.core.results import Refusal, Result, Unsure
from wordflip.core.text import Edit
from wordflip.core.writing import writing

T = TypeVar("T")
Edited = TypeVar("Edited", Result, Refusal, SetApart, Unsure)

RESULTS = "results.jsonl"

_RESULT = TypeAdapter(Result)
_EDITED_TEXTS: dict[str, TypeAdapter[Any]] = {
    "refusals": TypeAdapter(Refusal),
    "set_apart": TypeAdapter(SetApart),
    "unsure": TypeAdapter(Unsure),
}
_SPAN = TypeAdapter(tuple[int, int, str, str])
Stored = TypeVar("Stored", bound=BaseModel)


def read_journal(path: Path, parse: Callable[[Any], T]) -> Iterator[T]:
    """Yield every whole record. A last line with no newline was cut by a kill, and is dropped."""
    try:
        file = path.open("rb")
    except FileNotFoundError:
        return
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    with file:
        for number, line in enumerate(file, start=1):
            if not line.endswith(b"\n") or line.isspace():
                continue
            try:
                yield parse(json.loads(line))
            except (ValueError, KeyError, TypeError, IndexError) as error:
                raise InputError(
                    f"Line {number} of {path} is damaged. Delete that line and resume the run, "
                    "or restore the file from a copy. Nothing was changed."
                ) from error


def read_results(folder: Path, name: str = RESULTS) -> list[Result]:
    """Read a run's results in id order. The last record for an id wins."""
    latest = {r.id: r for r in read_journal(folder / name, _result)}
    return [latest[key] for key in sorted(latest)]


def _result(record: Any) -> Result:
    known = {**record}
    texts: dict[str, Any] = {
        name: tuple(_with_edits(adapter, each) for each in known.pop(name))
        for name, adapter in _EDITED_TEXTS.items()
        if name in known
    }
    result = _with_edits(_RESULT, known)
    return replace(result, **texts) if texts else result


def _with_edits(adapter: TypeAdapter[Edited], record: Any) -> Edited:
    known = {**record}
    edits = known.pop("edits", ())
    return replace(adapter.validate_python(known), edits=tuple(map(stored_edit, edits)))


def stored_edit(record: Any) -> Edit:
    span = _SPAN.validate_python([record[name] for name in Edit._fields])
    return Edit(*span, record.get("family", ""), record.get("kind", ""), int(record.get("size", 1)))


class Journal:
    """Appends records, each handed to the operating system at once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with writing(path, RunStopped):
            self._file = path.open("a+b", buffering=0)
            with path.open("rb") as lines:
                whole = sum(len(line) for line in lines if line.endswith(b"\n"))
            self._file.truncate(whole)

    def append(self, record: str) -> None:
        left = memoryview(record.encode() + b"\n")
        with writing(self._path, RunStopped):
            while left:
                left = left[self._file.write(left) :]

    def close(self) -> None:
        self._file.close()


def read_versioned(
    path: Path, kind: type[Stored], newest: int, problem: str, advice: str, toml: bool = False
) -> Stored:
    """Read and validate a file. `problem` and `advice` word the error for one that is unusable."""
    try:
        content = path.read_bytes()
        stored = tomllib.loads(content.decode("utf-8-sig")) if toml else json.loads(content)
        if stored.get("format_version", newest) > newest:
            raise InputError(
                f"{path} was written by a newer wordflip. Upgrade wordflip to read it."
            )
        return kind.model_validate(stored)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValidationError as error:
        # A misspelt key is both extra and missing, and the extra one says more.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        where = " ".join(f"#{at + 1}" if isinstance(at, int) else at for at in first["loc"])
        reason = f"at {where}: {first['msg']}"
    except UnicodeDecodeError:
        reason = "it must be saved as UTF-8 text"
    except (AttributeError, TypeError):
        reason = "it has no format version"
    except (RecursionError, ValueError) as error:
        reason = str(error)
    raise InputError(f"{path} {problem} ({reason}). {advice}")
