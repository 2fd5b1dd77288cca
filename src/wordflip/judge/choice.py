"""Builds the judge that a run asks for, and gives each text to that of its own language."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Literal

from wordflip.core.errors import InputError
from wordflip.core.text import Edits
from wordflip.judge.base import Judge, Ruling
from wordflip.judge.english.words import EnglishVocabulary
from wordflip.judge.models import keeps_meaning, read_window
from wordflip.judge.paraphrase import SAME_IN_OTHER_WORDS, LocalModels, ParaphraseJudge
from wordflip.judge.review import Reviewer
from wordflip.judge.vocabulary import Vocabulary
from wordflip.language.base import Language
from wordflip.language.choice import LanguageDetector, language_named
from wordflip.neural.fetching import ENTAILMENT, PARAPHRASES, SIMILARITY, fetch


def vocabulary_of(
    language: Language, thesaurus: Callable[[str, str], bool] | None = None
) -> Vocabulary:
    return (EnglishVocabulary if language.english else Vocabulary)(language, thesaurus)


def load_judge(
    wanted: Literal["auto", "rules", "model"],
    language: Language,
    device: str | None,
    thesaurus: Callable[[str, str], bool] | None = None,
) -> Judge:
    """Build a language's judge. `auto` takes the models where it can, and otherwise warns."""
    english, known = language.english, vocabulary_of(language, thesaurus)
    by_rules = Reviewer(known, paraphrases=ParaphraseJudge(known))
    # Without a pack no word is replaced, so a large download would be of no use.
    if wanted == "rules" or (wanted == "auto" and not language.folders):
        return by_rules
    try:
        fetch((ENTAILMENT, SIMILARITY) if english else (PARAPHRASES,), "The model judge")
    except InputError as error:
        if wanted == "model":
            raise
        return replace(by_rules, warnings=(f"Judged by rules alone. {error}",))
    paraphrases = ParaphraseJudge(known, LocalModels(english, device))
    if not english:
        return Reviewer(
            known, keeps_meaning=partial(keeps_meaning, device), paraphrases=paraphrases
        )
    if device is not None:
        from wordflip.neural.hardware import pick_device

        pick_device(device)  # to refuse a device that is not there now, and not in mid-run
    return Reviewer(known, partial(read_window, device=device), paraphrases=paraphrases)


class JudgeByLanguage:
    def __init__(
        self,
        load: Callable[[Language], Judge],
        detector: LanguageDetector,
        rewrites: Mapping[str, Edits] | None = None,
    ) -> None:
        """`rewrites` are a run's, by text, which were judged before they were offered."""
        self._rewrites = {} if rewrites is None else rewrites
        self.of, self._detector = cache(load), detector
        usual = self.of(language_named(detector.usual))
        self.name, self.warnings = usual.name, usual.warnings

    def review(self, text: str, edits: Edits) -> Ruling:
        judged = self._rewrites.get(text, ())
        others = tuple(edit for edit in edits if edit not in judged)
        if edits and not others:
            return Ruling(1.0, True, SAME_IN_OTHER_WORDS)
        return self.of(self._detector(text)).review(text, others)
