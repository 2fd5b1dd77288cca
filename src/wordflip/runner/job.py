"""A job holds everything that defines a run, and builds the run's rules and manifest."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from wordflip.core.errors import InputError
from wordflip.core.filters import checked_filter
from wordflip.core.identity import object_digest
from wordflip.core.options import (
    AttackOptions,
    DataOptions,
    ModelOptions,
    Transport,
    split_names,
    split_options,
)
from wordflip.core.plugins import file_digest, is_reference, reference_digest
from wordflip.core.profiles import PLAIN, Profile
from wordflip.core.text import Edits
from wordflip.data.dataset import Dataset
from wordflip.data.load import load_data
from wordflip.data.traffic import Traffic
from wordflip.engine.attempt import Rules
from wordflip.engine.limits import Constraints, whole_word
from wordflip.judge.neutrality import Neutrality
from wordflip.judge.similarity import SentenceSimilarity
from wordflip.language.choice import LanguageDetector
from wordflip.rewriting.choice import public_name
from wordflip.runner.languages import detector_for, judge_for, only_listed, own_packs_digest
from wordflip.runner.neutrality import check_kinds, neutrality_of
from wordflip.runner.parts import build_candidates, sources_in
from wordflip.runner.profiles import check_goal, choose_profile, refuse_ignored, with_defaults
from wordflip.store.folder import MEMORY
from wordflip.store.manifest import DataInfo, Manifest, ModelInfo, TrafficInfo
from wordflip.store.traffic import Habit
from wordflip.victims.base import VictimInfo
from wordflip.victims.http.address import is_server
from wordflip.victims.spec import load_victim

_LIBRARIES = ("wordflip", "numpy", "scipy", "sentencex", "torch", "transformers")


@dataclass(frozen=True)
class Job:
    data: Dataset
    model: Any
    """A `--model` value or a Python object: what a worker needs to load the victim itself."""
    data_options: DataOptions
    model_options: ModelOptions
    attack: AttackOptions
    transport: Transport
    detector: LanguageDetector = LanguageDetector()  # noqa: RUF009 (it is frozen)
    profile: str | None = None
    """The name of the profile whose defaults it has."""
    warnings: Sequence[str] = ()
    styles: Sequence[str] = ()
    """Those that an audit is to forecast. They change nothing else, so a resume may add one."""
    began_with_models: bool = False
    """Whether it resumes a run whose English was judged with models, which it then still is."""
    traffic: Traffic | None = None
    habits: Sequence[Habit] = ()
    """Those mined from the traffic, which make the family `traffic`."""
    budget: int | None = None
    """The most texts that an audit may send in all."""
    rewrites: dict[str, Edits] = field(default_factory=dict)
    """By text. It is empty until the run has scored its originals, and goes with it to workers."""

    @classmethod
    def of(
        cls,
        data: Any,
        model: Any,
        options: Mapping[str, Any],
        profile: Profile = PLAIN,
        out: Path | None = None,
    ) -> "Job":
        """Check the keyword options under a profile, and read the data.

        `out` is the run's folder, so that a run from before there were profiles can resume.
        """
        profile = choose_profile(profile, options, out)
        unset = {k: v for k, v in profile.defaults.items() if options.get(k) is None}
        if options.get("first") is not None:
            unset.pop("sample", None)
        data_options, model_options, attack, transport = split_options(
            {**options, **unset}, DataOptions, ModelOptions, AttackOptions, Transport
        )
        attack = with_defaults(attack, options)
        attack = checked_filter(attack, model, model_options)
        check_goal(attack)
        classes = partial(_class_names, model, model_options, transport)
        dataset = load_data(
            data,
            data_options,
            attack.seed,
            goal_label=attack.goal_label,
            classes=classes,
            blocked=attack.filter,
        )
        detector = detector_for(dataset, attack)
        warnings = refuse_ignored(attack, profile, english=detector.usual == "en")
        groups = data_options, model_options, attack, transport
        return cls(dataset, model, *groups, detector, profile.name, warnings)

    def rules(self, keep_trials: bool) -> Rules:
        attack, device = self.attack, self.model_options.device
        protected = [whole_word(word.strip()) for word in attack.protect]
        for pattern in attack.protect_pattern:
            try:
                protected.append(re.compile(pattern))
            except re.error as error:
                raise InputError(
                    f"--protect-pattern '{pattern}' is not a regular expression: {error}."
                ) from None
        candidates = build_candidates(attack, device, self.detector, self.habits, self.rewrites)
        check_kinds(attack, candidates.families)
        similarity = None
        if attack.similarity or attack.min_similarity is not None:
            similarity = SentenceSimilarity(attack.similarity_model, device)
        constraints = Constraints(
            attack.max_edits,
            attack.max_changed,
            tuple(protected),
            attack.min_similarity,
            similarity,
            self.detector,
            attack.everyday_limits,
            bool(attack.round_up),
        )
        judge = None
        if attack.judge != "none":
            listed = only_listed(attack, candidates) and not self.began_with_models
            judge = judge_for(
                attack.judge, self.detector, device, attack.thesaurus, listed, self.rewrites
            )
        return Rules(
            candidates, constraints, attack.max_queries, attack.seed, similarity, keep_trials, judge
        )

    def neutrality(self, classes: Sequence[str]) -> Neutrality | None:
        """Build the test of which edits are neutral, once the model's classes are known."""
        return neutrality_of(self.data, classes, self.attack, self.data_options.label_map)

    def manifest(self, victim: VictimInfo) -> Manifest:
        settings = (
            self.attack.identity() | self.model_options.identity() | self.data_options.identity()
        )
        settings |= {} if self.budget is None else {"budget": self.budget}
        if isinstance(self.attack.rewriter, str):
            settings["rewriter"] = public_name(self.attack.rewriter)
        versions = {}
        for library in _LIBRARIES:
            with suppress(PackageNotFoundError):
                versions[library] = version(library)
        return Manifest(
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            data=DataInfo(
                name=self.data.name,
                hash=self.data.digest(),
                source_hash=self.data.source_digest(),
                class_names=self.data.class_names,
            ),
            traffic=self._traffic_info(),
            model=ModelInfo.model_validate(victim, from_attributes=True),
            profile=self.profile,
            settings=settings,
            files=self.part_digests(),
            versions=versions,
            planned_ids=[example.id for example in self.data.examples],
        )

    def _traffic_info(self) -> TrafficInfo | None:
        if (log := self.traffic) is None:
            return None
        where = {"path": log.path, "column": log.column}
        return TrafficInfo(
            name=log.name, hash=log.digest(), encoding=self.data_options.encoding, **where
        )

    def part_digests(self) -> dict[str, str]:
        """Hash the content of each option that names files or is an object."""
        digests = {}
        for name in ("search", "candidates", "bins", "vectors", "thesaurus", "memory", "rewriter"):
            value = getattr(self.attack, name)
            parts = sources_in(value) if name == "candidates" else [value]
            found = [None if part is None else _digest(part, name) for part in parts]
            if any(found):
                digests[name] = ",".join(d or p for d, p in zip(found, parts, strict=True))
        if packs := own_packs_digest(self.detector, self.attack):
            digests["language"] = packs
        return digests


def _class_names(model: Any, options: ModelOptions, transport: Transport) -> Sequence[str] | None:
    """Return the model's class names, if they can be known without a query."""
    if options.labels:
        return split_names(options.labels)
    victim = load_victim(model, options, transport)
    if victim is not model:
        victim.close()
    return victim.info.labels


def _digest(part: object, option: str) -> str | None:
    if not isinstance(part, str):
        return object_digest(part)
    if is_server(part):
        return None
    if is_reference(part):
        return reference_digest(part)
    path = Path(part, MEMORY) if option == "memory" and Path(part).is_dir() else Path(part)
    return file_digest(path) if path.is_file() else None
