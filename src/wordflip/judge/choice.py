"""Which judge a run gets."""

from typing import Literal

from wordflip.core.errors import InputError, needs_extra
from wordflip.judge.base import Judge
from wordflip.judge.english.words import EnglishVocabulary
from wordflip.judge.review import Reviewer
from wordflip.judge.scoring import calibration
from wordflip.judge.vocabulary import Vocabulary
from wordflip.language.base import Language


def load_judge(
    wanted: Literal["auto", "rules", "model"], language: Language, device: str | None
) -> Judge:
    """`auto` takes the model judge where it can, and warns where it cannot."""
    if language.code != "en":
        if wanted == "model":
            raise InputError(
                f"The model judge reads English only, and the language is '{language.code}'. "
                "Pass --judge rules, or --language en if the texts are English."
            )
        limit = (
            f"The judge has no word tables for '{language.code}'. It checks spelling, numbers and "
            "how much is changed, but may pass a word with another meaning. Read the flips."
        )
        return Reviewer(Vocabulary(language), calibration("rules"), warnings=(limit,))

    known = EnglishVocabulary(language)
    if wanted == "rules":
        return Reviewer(known, calibration("rules"))
    try:
        with needs_extra("hf", "The model judge"):
            from wordflip.judge.readers import readers
        return Reviewer(known, calibration("model"), readers(device).read)
    except InputError as error:
        if wanted == "model":
            raise
        return Reviewer(known, calibration("rules"), warnings=(f"Judged by rules alone. {error}",))
