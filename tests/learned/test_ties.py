import wordflip


def test_an_original_that_is_an_exact_tie_is_searched_like_any_other():
    def tied(texts):
        return [[0.5, 0.5] if "wonderful" in text else [0.1, 0.9] for text in texts]

    result = wordflip.attack("It is a wonderful film.", tied, label=0, judge="rules")
    assert result.flipped and "wonderful" not in result.adversarial
