"""Which languages a run meets, and what it can do in each."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from wordflip.candidates.combined import Combined
from wordflip.core.errors import InputError
from wordflip.core.options import AttackOptions
from wordflip.core.plugins import file_digest
from wordflip.core.text import REWRITES, Edits, Example
from wordflip.data.dataset import REFERENCE_ROWS, Dataset
from wordflip.engine.attempt import Rules
from wordflip.judge.base import Judge
from wordflip.judge.choice import JudgeByLanguage, load_judge
from wordflip.language.base import Language
from wordflip.language.choice import (
    PACKS,
    LanguageDetector,
    language_named,
    language_of,
    sample_of,
)
from wordflip.language.segments import WordCounts
from wordflip.runner.parts import follows_language, sources_in
from wordflip.runner.registry import ENGLISH_ONLY, EVERYDAY, SOURCES
from wordflip.store.manifest import LanguageInfo, Manifest

PACK_FILES = (".toml", ".json.gz", "stopwords.txt")


def detector_for(data: Dataset, options: AttackOptions) -> LanguageDetector:
    texts = [example.text for example in data.examples]
    own_words = WordCounts([text for text, _ in data.reference] or texts[:REFERENCE_ROWS])
    if options.language is not None:
        return LanguageDetector(language_named(options.language).code, own_words=own_words)
    if not any(map(follows_language, sources_in(options.candidates))):
        return LanguageDetector()
    return LanguageDetector.of(texts, own_words)


def own_packs_digest(detector: LanguageDetector, options: AttackOptions) -> str | None:
    """Hash the user's own packs, so that a run is not resumed after one of them has changed."""
    if not (home := os.environ.get(PACKS)) or not (detector.detected or options.language):
        return None
    files = (file for file in sorted(Path(home).glob("*/*")) if file.name.endswith(PACK_FILES))
    content = [options.language, *(f"{f.relative_to(home)} {file_digest(f)}" for f in files)]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def judge_for(
    wanted: Literal["auto", "rules", "model"],
    detector: LanguageDetector,
    device: str | None,
    thesaurus: str | None = None,
    listed: bool = False,
    rewrites: Mapping[str, Edits] | None = None,
) -> JudgeByLanguage:
    """Build the judge for each language. A thesaurus applies to the usual language only.

    Where English edits are all `listed` in tables, `auto` takes the rules: the models would cost a
    download and a gigabyte of memory, and refuse almost nothing that the rules accept. So it does
    in a language of only a few texts, which get no synonyms from a model.
    """

    def load(language: Language) -> Judge:
        if listed and wanted == "auto" and (language.english or detector.is_rare(language)):
            return load_judge("rules", language, device)
        if thesaurus is None or language.english or language.code != detector.usual:
            return load_judge(wanted, language, device)
        from wordflip.candidates.everyday.synonyms.agreeing import AgreeingSynonyms

        synonyms = AgreeingSynonyms(language, judge="rules", thesaurus=thesaurus)
        return load_judge(wanted, language, device, synonyms.lists)

    return JudgeByLanguage(load, detector, rewrites)


def only_listed(options: AttackOptions, candidates: Combined) -> bool:
    """Tell whether all of a run's English edits come from the tables that the rules read too.

    Rewrites have a judge of their own.
    """
    names = *sources_in(options.candidates), *candidates.families
    return all(name in (*EVERYDAY, "evasion", REWRITES) for name in names)


def judged_with_models(out: Path) -> bool:
    """Tell whether the folder has a run in which models judged English."""
    with suppress(InputError):  # no run, or a damaged one, which opening it will report
        stored = Manifest.load(out)
        return stored.languages.get("en", stored).judge == "model"
    return False


def languages_in(examples: Sequence[Example], rules: Rules) -> dict[str, LanguageInfo]:
    """Describe each language of the examples, the commonest first."""
    source, judge = rules.candidates, rules.judge
    assert isinstance(source, Combined)
    counts = Counter(rules.constraints.detector(example.text) for example in examples)
    return {
        language.code: LanguageInfo(
            texts=texts,
            families=list(dict(source.sources(language))),
            judge=judge.of(language).name if isinstance(judge, JudgeByLanguage) else None,
        )
        for language, texts in counts.most_common()
    }


def english_only(
    examples: Sequence[Example], options: AttackOptions, detector: LanguageDetector
) -> list[str]:
    """Warn if the chosen sources know only English, and the texts are in another language."""
    wanted = [each for each in sources_in(options.candidates) if isinstance(each, str)]
    english = [name for name in wanted if name in SOURCES]
    if not english or any(follows_language(name) and name not in ENGLISH_ONLY for name in wanted):
        return []
    texts = sample_of([example.text for example in examples])
    of = detector if options.language or detector.detected else language_of
    others = Counter(code for text in texts if (code := of(text).code) != "en")
    if others.total() < max(1, len(texts) / 50):
        return []
    code = others.most_common(1)[0][0]
    result = (
        "are left as they are" if all(map(follows_language, english)) else "may get English words"
    )
    return [
        f"--candidates {','.join(english)} is for English, but {others.total() / len(texts):.0%} "
        f"of the texts seem to be in another language, mostly '{code}'. They {result}. Use "
        f"--candidates everyday, or wordflip audit, which suit each text's language."
    ]
