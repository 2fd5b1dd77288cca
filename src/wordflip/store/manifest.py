"""`manifest.json`: what a run is, and how far it got. It never holds a secret."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from wordflip.core.associations import Association
from wordflip.core.errors import InputError, RunStopped
from wordflip.core.options import FAST_PATH_DROPPED
from wordflip.core.rewrite_tally import RewriteTally
from wordflip.core.writing import write_atomically
from wordflip.store.journal import read_versioned

FORMAT_VERSION = 3
"""Version 2 added the model's decision to stored rows, and optional files and fields. Version 3
added the status `unsure`, the sides of a filter, and `rewrites`."""
MANIFEST = "manifest.json"
TEXTS_SENT = "texts_sent"
"""The running count, which is ahead of the manifest's after a kill."""


class DataInfo(BaseModel):
    name: str
    hash: str
    source_hash: str | None = None
    """The same for any sample of one file. A run of release 0.1 has none."""
    class_names: tuple[str, ...] | None = None
    """What its whole-number labels stand for, where the source says."""


class TrafficInfo(BaseModel):
    name: str
    hash: str
    path: str | None = None
    """With `column` and `encoding`, how the same sample can be read again."""
    column: str | None = None
    encoding: str = "utf-8"


class ModelInfo(BaseModel):
    name: str
    fingerprint: str
    max_length: int | None = None
    fast_path: str | None = None
    classes: tuple[str, ...] = ()
    """Empty until the model has answered."""
    output: str | None = None
    """How its rows are read: a `wordflip.victims.scores.Kind`."""
    measured_noise: float | None = None
    """How far a server's scores moved between calls at the start, in logits."""


class LanguageInfo(BaseModel):
    texts: int
    families: list[str]
    """The sources of edits that were tried in it."""
    judge: str | None = None


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    state: Literal["incomplete", "complete", "invalid"] = "incomplete"
    problems: list[str] = []
    """Why the run is invalid."""
    warnings: list[str] = []
    stopped: str | None = None
    """Why an incomplete run stopped, where that is known."""
    created: str
    data: DataInfo
    traffic: TrafficInfo | None = None
    model: ModelInfo
    profile: str | None = None
    """attack, audit or a recipe. A study's cell and a run of release 0.1 have none."""
    settings: dict[str, Any]
    """Every option that can change a result."""
    files: dict[str, str] = {}
    """For each option that names a file or is an object, a hash of its content."""
    files_at_stop: dict[str, str] = {}
    """The last hashes of the objects that changed as they ran, as one with a cache does."""
    code: str | None = None
    """A hash of the code of a study cell's parts."""
    judge: str | None = None
    """The judge that was used, `rules` or `model`, where the settings may say `auto`."""
    guide: str | None = None
    """The encoder that guided the search, if any."""
    rewrites: RewriteTally | None = None
    """What they cost, apart from the victim's texts."""
    languages: dict[str, LanguageInfo] = {}
    """By code, the commonest first."""
    shortcuts: list[Association] = []
    """The features that go with a class in the labelled rows, strongest first."""
    original_accuracy: float | None = None
    """Over all planned examples: known before any is attacked."""
    texts_sent: int = 0
    seconds: float = 0.0
    """Time spent attacking, model loading apart."""
    versions: dict[str, str] = {}
    planned_ids: list[int]

    def save(self, folder: Path) -> None:
        self.format_version = FORMAT_VERSION  # a resumed run is written in the present format
        if FAST_PATH_DROPPED in self.warnings:  # these come from every worker and every resume
            self.model.fast_path = "off"
        lines = (f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in self.model_dump().items())
        content = "{\n" + ",\n".join(lines) + "\n}\n"
        write_atomically(folder / MANIFEST, content.encode(), RunStopped)

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        if not path.is_file():
            raise InputError(
                f"{folder} is not a run folder: there is no {MANIFEST} in it. "
                "Give the --out folder of an audit or an attack."
            )
        advice = "Restore it from a copy, or start again with another --out. Nothing was changed."
        read = read_versioned(path, cls, FORMAT_VERSION, "is damaged, or is not wordflip's", advice)
        with suppress(OSError, ValueError):
            read.texts_sent = max(read.texts_sent, int((folder / TEXTS_SENT).read_bytes()))
        return read
