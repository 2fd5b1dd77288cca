"""Which judge a run gets."""

from functools import partial
from typing import TYPE_CHECKING, Literal

from wordflip.core.errors import InputError, needs_extra
from wordflip.judge.base import Judge
from wordflip.judge.english.words import EnglishVocabulary
from wordflip.judge.review import Reviewer
from wordflip.judge.vocabulary import Vocabulary
from wordflip.judge.windows import Reading, Window
from wordflip.language.base import Language

if TYPE_CHECKING:
    from wordflip.judge.readers import Readers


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
        return Reviewer(Vocabulary(language), warnings=(limit,))

    known = EnglishVocabulary(language)
    if wanted == "rules":
        return Reviewer(known)
    try:
        with needs_extra("hf", "The model judge"):
            from wordflip.judge.checkpoints import fetch_models

            fetch_models()
    except InputError as error:
        if wanted == "model":
            raise
        return Reviewer(known, warnings=(f"Judged by rules alone. {error}",))
    if device is not None:
        _readers(device)  # to refuse a device that is not there now, and not in mid-run
    return Reviewer(known, partial(_read, device))


def _readers(device: str | None) -> "Readers":
    """Imported late: torch takes seconds, and typos and framings never need it."""
    from wordflip.judge.readers import readers

    return readers(device)


def _read(device: str | None, window: Window) -> Reading:
    return _readers(device).read(window)
