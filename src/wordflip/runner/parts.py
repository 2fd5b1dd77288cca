"""Turns options into the typed parts that the layers below take."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from inspect import isgeneratorfunction, isroutine, signature
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from wordflip.candidates.base import CandidateSource
from wordflip.candidates.combined import Combined, Sources
from wordflip.candidates.everyday.habits import Habits
from wordflip.candidates.listed import ListedSource, read_synonyms
from wordflip.candidates.own import is_family, own_source
from wordflip.candidates.published.nearest import read_vectors
from wordflip.core.errors import InputError
from wordflip.core.options import AttackOptions, flag_name, split_names
from wordflip.core.plugins import is_reference, load_reference, traced
from wordflip.core.requests import Search
from wordflip.core.text import REWRITES, Edits
from wordflip.language.base import Language
from wordflip.language.choice import LanguageDetector, language_named
from wordflip.runner.registry import ENGLISH_ONLY, EVERYDAY, HABITS, SEARCHES, SELECTORS, SOURCES
from wordflip.search.learned import Learner
from wordflip.search.replace import SelectAndReplace
from wordflip.store.bins import load_bins
from wordflip.store.folder import read_memory
from wordflip.store.traffic import Habit

_GIVEN_BY_THE_RUN = ("labels_only", *vars(AttackOptions()))


def settings_of(name: object, entries: dict[str, str]) -> set[str]:
    """Return the options that a built-in part reads, or none for a user's own part."""
    if not isinstance(name, str) or name not in entries:
        return set()
    own = set(signature(resolve_name(entries[name])).parameters) - {"thesaurus"}  # not in English
    own |= {"mlm_model"} if name == "mlm" else set()
    return own | {"max_tried"} if entries[name] in SELECTORS.values() else own


def substitutions(options: AttackOptions) -> list[str]:
    """Warn of each recipe whose published word resource is replaced by WordNet."""
    names = [name for name in sources_in(options.candidates) if isinstance(name, str)]
    wanting = [name for name in names if "vectors" in settings_of(name, SOURCES)]
    notes = [
        f"{name} takes WordNet's synonyms here, where its paper has counter-fitted vectors. Give "
        "those with --vectors."
        for name in wanting
        if options.vectors is None
    ]
    hownet = "pso takes WordNet's synonyms here, where its paper has HowNet's. Give those as a "
    return notes + [f"{hownet}synonym file, with --candidates."] * ("pso" in names)


def build_search(
    options: AttackOptions, labels_only: bool = False, guide: object = None
) -> Search | Learner:
    name = options.search
    if isinstance(name, str) and is_reference(name):
        name = load_reference(name)
    if callable(name):
        search: Search = with_settings(name, options.search_settings, "--search-settings")
        return search
    if not isinstance(name, str) or name not in SEARCHES:
        raise InputError(f"There is no search '{name}'. Choose from: {', '.join(SEARCHES)}.")
    if labels_only and "labels_only" not in settings_of(name, SEARCHES):
        raise InputError(
            f"--search {name} ranks words and candidates by class scores, and a labels-only "
            "model gives none. Use --search learned or texthacker."
        )
    own = own_settings(SEARCHES[name], options.search_settings, f"--search {name}")
    built: Search = _build(SEARCHES[name], options, labels_only=labels_only, guide=guide, **own)
    # A selector put into a recipe replaces the ranking only: the recipe's rule for keeping stays.
    if name in SELECTORS:
        return SelectAndReplace(built, options.max_tried, options.recipe is not None)  # type: ignore[arg-type]
    return built


def sources_in(candidates: Any) -> list[Any]:
    """List the sources in `a,b` or in a list. A file's name may itself hold a comma."""
    if not isinstance(candidates, str):
        items = list(candidates) if isinstance(candidates, list | tuple) else [candidates]
    elif _is_file(candidates.rpartition(":")[0] if is_reference(candidates) else candidates):
        return [candidates]
    else:
        items = list(split_names(candidates))
    found: list[Any] = []
    for item in items:
        group = EVERYDAY if isinstance(item, str) and item == "everyday" else (item,)
        found += [each for each in group if not isinstance(each, str) or each not in found]
    return found


def has_rewrites(candidates: Any) -> bool:
    return any(isinstance(each, str) and each == REWRITES for each in sources_in(candidates))


def _is_file(name: str) -> bool:
    return os.path.isfile(name)  # noqa: PTH113  (a Path raises on a name that is too long)


def build_candidates(
    options: AttackOptions,
    device: str | None = None,
    detector: LanguageDetector | None = None,
    habits: Sequence[Habit] = (),
    rewrites: Mapping[str, Edits] | None = None,
) -> Combined:
    """`habits` make the family `traffic`, which `everyday` then includes. `rewrites` is the table
    that the family of that name reads.
    """
    wanted = sources_in(options.candidates) or [""]
    if HABITS in wanted and not habits:
        raise InputError(
            f"The family '{HABITS}' is mined from a log, and none was given or it showed no "
            "habits. Give --traffic a longer log, or drop the family."
        )
    mined = habits and (HABITS in wanted or all(family in wanted for family in EVERYDAY))
    wanted = [each for each in wanted if each != HABITS]
    named = language_named(options.language) if options.language else None
    for_all = cache(lambda at: _source(wanted[at], options, device, named))

    def build(language: Language) -> Sources:
        usual = detector is None or language.code == language_named(detector.usual).code
        own = replace(options, thesaurus=options.thesaurus if usual else None)
        if options.judge == "auto" and detector and detector.is_rare(language):
            own = replace(own, judge="rules")  # a few stray rows are not worth a large download
        sources = [
            _source(each, own, device, language, rewrites)
            if follows_language(each)
            else for_all(at)
            for at, each in enumerate(wanted)
            if language.english or not (isinstance(each, str) and each in ENGLISH_ONLY)
        ]
        if mined and usual:
            sources.append((HABITS, _habits(habits, language, options.max_candidates)))
        return [each for each in sources if getattr(each[1], "applies", True)]

    return Combined(build, detector or LanguageDetector(options.language or "en"))


def _habits(habits: Sequence[Habit], language: Language, most: int | None) -> Habits:
    respellings: dict[str, dict[str, list[str]]] = {}
    for habit in habits:
        if habit.standard is not None:
            forms = respellings.setdefault(habit.kind, {})
            forms.setdefault(habit.standard, []).append(habit.written)
    lines = (tuple(h.written for h in habits if h.kind == kind) for kind in ("opener", "sign-off"))
    return Habits(language, most, respellings, *lines)


def follows_language(source: object) -> bool:
    """Tell whether what a source offers depends on the language of each text."""
    if isinstance(source, str) and source in SOURCES:
        return source in ENGLISH_ONLY or "language" in settings_of(source, SOURCES)
    return is_family(
        load_reference(source) if isinstance(source, str) and is_reference(source) else source
    )


def _source(
    wanted: Any,
    options: AttackOptions,
    device: str | None,
    language: Language | None,
    rewrites: Mapping[str, Edits] | None = None,
) -> tuple[str, CandidateSource]:
    """Build a source, and return it with the name of its family."""
    most = options.max_candidates

    def own(given: Any) -> CandidateSource:
        made = with_settings(given, options.candidate_settings, "--candidate-settings")
        return own_source(made, most, language)

    if not isinstance(wanted, str):
        return getattr(wanted, "__name__", type(wanted).__name__), own(wanted)
    if wanted in SOURCES:
        return wanted, _build(
            SOURCES[wanted], options, device, language=language, rewrites=rewrites
        )
    if is_reference(wanted):
        return wanted.rpartition(":")[2], own(load_reference(wanted))
    if _is_file(wanted):
        return Path(wanted).stem, ListedSource(read_synonyms(Path(wanted)), most, language)
    raise InputError(
        f"--candidates '{wanted}' is neither a source nor a file. Choose from: "
        f"{', '.join(SOURCES)}, everyday, a synonym file, or file.py:name."
    )


def _build(entry: str, options: AttackOptions, device: str | None = None, **known: Any) -> Any:
    """Call a registry entry with its options. An unset option leaves the entry's default."""
    loaders: dict[str, Callable[[str], object]] = {
        "bins": load_bins,
        "memory": read_memory,
        "vectors": read_vectors,
        "mlm_model": lambda name: resolve_name("wordflip.candidates.masked_lm:load_masked_lm")(
            name, device
        ),
    }
    known |= {"device": device, "masked_lm": options.mlm_model}
    make, settings = resolve_name(entry), {}
    for name in signature(make).parameters:
        if (value := known.get(name, getattr(options, name, None))) is not None:
            settings[name] = loaders[name](value) if name in loaders else value
    return partial(make, **settings) if isgeneratorfunction(make) else make(**settings)


def _parsed(given: str | None, flag: str) -> dict[str, Any]:
    try:
        settings = json.loads(given or "{}")
    except ValueError:
        settings = None
    if not isinstance(settings, dict):
        raise InputError(f'{flag} is {given!r:.60}. Give a JSON object, as in {{"width": 2}}.')
    return settings


def with_settings(part: Any, given: str | None, flag: str) -> Any:
    """Pass the settings to a user's class when it is made, or to a function on each call."""
    if not (settings := _parsed(given, flag)):
        return part
    name = getattr(part, "__name__", type(part).__name__)
    try:
        if isinstance(part, type):
            return part(**settings)
        if isroutine(part):
            signature(part).bind(None, **settings)
            return partial(part, **settings)
    except Exception as error:
        raise InputError(f"{name} does not take {flag} {given}: {traced(error)}.") from error
    raise InputError(f"{flag} is for a class or a function, and {name} is made already.")


def own_settings(entry: str, given: str | None, what: str) -> dict[str, Any]:
    """Check the settings of a built-in search, each of which is a positive whole number."""
    settings = _parsed(given, "--search-settings")
    given_to_it = ("problem", "space", *_GIVEN_BY_THE_RUN)
    known = [n for n in signature(resolve_name(entry)).parameters if n not in given_to_it]
    for name, value in settings.items():
        if name not in known:
            advice = f"It has {', '.join(known)}." if known else "It has none."
            advice = f"Use {flag_name(name)}." if name in _GIVEN_BY_THE_RUN else advice
            raise InputError(f"{what} has no setting '{name}'. {advice}")
        if type(value) is not int or value < 1:
            raise InputError(f"The setting '{name}' is {value!r}. Give a whole number from 1.")
    return settings
