"""The candidates of BERT-Attack (Li et al. 2020, arXiv 2004.09984).

The masked LM predicts at a word that it can see, which keeps its guesses near in meaning. For
a word of several pieces the original ranks every combination of pieces, which can take hours;
here such a word is masked, and replaced by one whole word.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from wordflip.candidates.base import Ask
from wordflip.candidates.published.content import content_words, swaps
from wordflip.core.text import Edits, Word
from wordflip.language.en.grammar import stopwords

if TYPE_CHECKING:
    from wordflip.candidates.masked_lm import MaskedLM

TOP = 48


@dataclass(frozen=True)
class PredictedInPlace:
    mlm_model: "MaskedLM"
    max_candidates: int | None = None

    def words(self, text: str) -> list[Word]:
        return content_words(text)

    def suggest(self, asks: Sequence[Ask]) -> list[Edits]:
        """As in the original, the predictions are made on the unedited text."""
        gaps = [(text[: word.start], text[word.end :]) for text, word, _ in asks]
        shown = [text[word.start : word.end] for text, word, _ in asks]
        fills = self.mlm_model.fill(gaps, self.max_candidates or TOP, shown)
        stop = stopwords()
        return [
            swaps(text, word, (new for new, _ in found if new.lower() not in stop))
            for (text, word, _), found in zip(asks, fills, strict=True)
        ]
