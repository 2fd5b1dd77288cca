"""One language's rules must not reach into another's texts."""

import pytest

import wordflip
from wordflip.language.choice import language_named

CHINESE = "这部电影非常好看，演员的表演也很出色，我很喜欢。"


def leaning_on(word):
    return lambda texts: [[0.1, 0.9] if word in text else [0.9, 0.1] for text in texts]


@pytest.mark.parametrize("language", [None, "fr", "FR_ca"])
@pytest.mark.parametrize("candidates", [{"bon": ["excellent"]}, {"bon": ["excellent"]}.get])
def test_a_french_verb_is_not_mended_as_an_english_article(candidates, language):
    options = {"candidates": candidates, "language": language}
    result = wordflip.attack("Il a bon goût.", leaning_on("bon"), **options)
    assert result.adversarial == "Il a excellent goût."


@pytest.mark.parametrize("text", ["It is a good film.", "a good one", "A good café, a good crêpe"])
def test_an_english_article_is_mended_as_part_of_one_edit(text):
    options = {"candidates": {"good": ["excellent"]}, "max_edits": text.count("good")}
    result = wordflip.attack(text, leaning_on("good"), **options)
    assert result.adversarial == text.replace(" good", "n excellent")


@pytest.mark.parametrize("language", [None, "zh"])
def test_one_swap_is_a_small_share_of_a_chinese_sentence(language):
    options = {"candidates": {"好看": ["精彩"]}, "max_changed": 0.2, "language": language}
    result = wordflip.attack(CHINESE, leaning_on("好看"), **options)
    assert result.adversarial == CHINESE.replace("好看", "精彩")
    assert 0.05 < result.changed_share < 0.12


def test_a_function_is_offered_the_accented_words_of_the_language_named():
    options = {"candidates": {"génial": ["formidable"]}.get, "language": "fr"}
    result = wordflip.attack("Ce film est génial.", leaning_on("génial"), **options)
    assert result.adversarial == "Ce film est formidable."


def test_english_negations_are_not_protected_in_another_language():
    """In Portuguese, "no" is "in the"."""
    options = {"candidates": {"no": ["neste"]}, "language": "pt"}
    result = wordflip.attack("Gostei de tudo no filme.", leaning_on(" no "), **options)
    assert result.adversarial == "Gostei de tudo neste filme."


def test_sentences_end_as_their_language_ends_them():
    assert language_named("zh").sentence_starts("很好看。我喜欢。") == [0, 4]
    assert language_named("en").sentence_starts("Mr. Li left. We stayed.") == [0, 13]


def test_a_language_must_be_a_code():
    with pytest.raises(wordflip.InputError, match=r"--language .* fr"):
        wordflip.attack("Il a bon goût.", leaning_on("bon"), language="Frenchish")
