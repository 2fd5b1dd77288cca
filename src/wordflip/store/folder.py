"""The files of a run folder, and writing to it: one writer at a time, and only for the same run."""

import json
import os
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from wordflip.core.errors import InputError, RunStopped
from wordflip.core.options import (
    AttackOptions,
    DataOptions,
    ModelOptions,
    flag_name,
    public_settings,
)
from wordflip.core.text import ModelInput
from wordflip.core.writing import refuse_other_files, write_atomically, writing
from wordflip.store.findings import CHECKS, DEEPER, FINDINGS, PAGE, SUITE
from wordflip.store.forecast import FORECAST_ANSWERS
from wordflip.store.journal import RESULTS, Journal, read_results, read_versioned
from wordflip.store.manifest import MANIFEST, TEXTS_SENT, Manifest
from wordflip.store.rewrites import REWRITES_FILE
from wordflip.store.traffic import TRAFFIC_ANSWERS

LOCK = ".lock"
ORIGINALS = "originals.jsonl"
LESSONS = "lessons.jsonl"
TRIES = "tries.jsonl"
CACHE = "cache.sqlite"
MEMORY = "memory.json.gz"
HANG = "hang.json"
EVIDENCE = "evidence.jsonl"
"""The model's answers to the texts that judge a hardening."""
OF_AN_AUDIT = (CHECKS, DEEPER, FORECAST_ANSWERS, TRAFFIC_ANSWERS, EVIDENCE, FINDINGS, PAGE)
OF_A_RUN = (
    RESULTS,
    ORIGINALS,
    LESSONS,
    TRIES,
    MEMORY,
    TEXTS_SENT,
    CACHE,
    HANG,
    REWRITES_FILE,
    *OF_AN_AUDIT,
)
HANG_VERSION = 1


class RunFolder:
    def __init__(self, path: Path, wanted: Manifest, stack: ExitStack, fresh: bool) -> None:
        self.path = path
        self._stack = stack
        if fresh and (path / MANIFEST).exists():
            self.remove(*OF_A_RUN)
            wanted.save(path)
        self.manifest = self._reconcile(wanted) if (path / MANIFEST).exists() else wanted
        self.manifest.save(path)
        self.results = self.journal(RESULTS)
        with writing(path, RunStopped):
            self._count = stack.enter_context((path / TEXTS_SENT).open("wb", buffering=0))
        self.record_texts_sent(self.manifest.texts_sent)

    def journal(self, name: str) -> Journal:
        return self._stack.enter_context(closing(Journal(self.path / name)))

    def remove(self, *names: str) -> None:
        with writing(self.path):
            for name in names:
                (self.path / name).unlink(missing_ok=True)

    def record_texts_sent(self, count: int) -> None:
        """Overwrites a fixed-width number in place: cheap enough to do before every call."""
        with writing(self.path, RunStopped):
            self._count.seek(0)
            self._count.write(b"%20d\n" % count)

    def _reconcile(self, wanted: Manifest) -> Manifest:
        stored = Manifest.load(self.path)
        changes = _changes(stored, wanted)
        if not changes:
            stored.traffic = wanted.traffic  # the same log may have moved
            return stored
        if not _failed_at_the_start(self.path, stored):
            raise InputError(
                f"{self.path} holds a run with other settings: {'; '.join(changes)}. "
                "Use the same settings to resume it, another --out for a new run, or --fresh to "
                "replace it."
            )
        # No edit was tried, as after a wrong label map, so the corrected command may start over.
        self.remove(*(name for name in OF_A_RUN if name != CACHE))
        return wanted


def _failed_at_the_start(path: Path, stored: Manifest) -> bool:
    failed = stored.state == "invalid" or not stored.model.classes
    return failed and not any(result.queries > 1 for result in read_results(path))


def predates_profiles(path: Path) -> bool:
    """Return whether the folder holds a run to resume that was begun without a profile."""
    if not os.path.isfile(path / MANIFEST):  # noqa: PTH113  (a Path raises if it is unreadable)
        return False
    stored = Manifest.load(path)
    return stored.profile is None and not _failed_at_the_start(path, stored)


def check_usable(path: Path) -> None:
    """Refuse a folder that is neither empty nor a run of ours."""
    if (path / MANIFEST).exists():
        Manifest.load(path)
    else:
        refuse_other_files(path, "run", LOCK, MANIFEST + ".tmp")


def locked(path: Path, name: str = LOCK) -> AbstractContextManager[object]:
    """Create a folder if need be, and keep other writers out of it."""
    with writing(path):
        path.mkdir(parents=True, exist_ok=True)
        try:
            return FileLock(path / name, timeout=0).acquire()
        except Timeout:
            raise InputError(
                f"Another run is writing to {path}. Wait for it, or use another --out."
            ) from None


def refuse_run_file(path: Path) -> None:
    """Refuse an output that would replace a run's own file, even one that is not there yet."""
    for each in (path, path.resolve()):
        if each.name in (*OF_A_RUN, MANIFEST, LOCK) and (each.parent / MANIFEST).exists():
            raise InputError(f"{path} belongs to a run. Choose another name. Nothing was changed.")


@contextmanager
def open_folder(path: Path, wanted: Manifest, fresh: bool = False) -> Iterator[RunFolder]:
    check_usable(path)
    if os.path.realpath(wanted.data.name) in (os.path.realpath(path / name) for name in OF_A_RUN):
        raise InputError(
            f"The data, {wanted.data.name}, is a file of the run in {path}, which this run would "
            "replace. Give another --out. Nothing was changed."
        )
    with locked(path), ExitStack() as stack:
        yield RunFolder(path, wanted, stack, fresh)


def _changes(stored: Manifest, wanted: Manifest) -> list[str]:
    # An option newer than the folder counts as having had its default.
    before = DataOptions().identity() | ModelOptions().identity() | AttackOptions().identity()
    before |= public_settings(stored.settings)
    changes = []
    for name, now in wanted.settings.items():
        if name in stored.files and name in wanted.files:
            if wanted.files[name] not in (stored.files[name], stored.files_at_stop.get(name)):
                changes.append(f"the content of {flag_name(name)} differs")
        elif before.get(name) != now:
            changes.append(f"{flag_name(name)} was {before.get(name)} and is now {now}")
    if stored.judge != wanted.judge and not changes:
        changes.append(f"the judge was '{stored.judge}' and is now '{wanted.judge}'")
    if stored.guide != wanted.guide and not changes:
        changes.append(
            f"the guide was {stored.guide or 'none'} and is now {wanted.guide or 'none'}"
        )
    if stored.model.fingerprint != wanted.model.fingerprint:
        changes.append(f"the model differs from {stored.model.name} as it was then")
    if stored.data.hash != wanted.data.hash:
        changes.append(f"the rows differ from those read from {stored.data.name}")
    if (stored.traffic and stored.traffic.hash) != (wanted.traffic and wanted.traffic.hash):
        then = f"{stored.traffic.name} as it was then" if stored.traffic else "not given"
        changes.append(f"--traffic was {then}")
    return changes


def read_memory(name: str) -> bytes:
    """Read a learned search's memory. `name` is its run folder, or the file from one."""
    path = Path(name, MEMORY) if Path(name).is_dir() else Path(name)
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(
            f"Cannot read a memory at {path}: {error.strerror}. Give --memory the folder of a "
            "finished run of the learned search."
        ) from error


class _Hang(BaseModel):
    texts: list[ModelInput]


def read_hang(folder: Path) -> set[ModelInput]:
    if not (path := folder / HANG).exists():
        return set()
    return set(read_versioned(path, _Hang, HANG_VERSION, "is damaged", "Delete it.").texts)


def save_hang(folder: Path, texts: Collection[ModelInput]) -> None:
    """Keep the texts of a model call that hung when the run stopped, for the resume to handle."""
    if texts:
        content = json.dumps({"format_version": HANG_VERSION, "texts": sorted(texts, key=str)})
        write_atomically(folder / HANG, content.encode(), RunStopped)
    else:
        with writing(folder, RunStopped):
            (folder / HANG).unlink(missing_ok=True)


def pack(folder: Path) -> dict[str, bytes]:
    """Read and compress all of a run's files but its cache."""
    Manifest.load(folder)
    paths = (folder / name for name in (*OF_A_RUN, MANIFEST, SUITE) if name != CACHE)
    try:
        return {path.name: zlib.compress(path.read_bytes(), 1) for path in paths if path.exists()}
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error


def unpack(files: Mapping[str, bytes], manifest: Manifest, folder: Path, overwrite: bool) -> None:
    if (folder / MANIFEST).exists() and not overwrite:
        raise InputError(
            f"{folder} already holds a run. Choose another folder, or pass overwrite=True. "
            "Nothing was changed."
        )
    # Until its own manifest is written, last, the folder reads as an unfinished run.
    with open_folder(folder, manifest.model_copy(update={"state": "incomplete"}), fresh=True):
        for name, content in files.items():
            write_atomically(folder / name, zlib.decompress(content))
