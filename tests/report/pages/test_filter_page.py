"""A filter's pages fold its texts away, and keep its sides apart."""

import pytest
from filters import sweets

import wordflip


@pytest.mark.slow
def test_the_pages_fold_texts_away_and_follow_marks(tab, visit, tmp_path):
    def shows_sweets():
        return any(word in tab.inner_text("body") for word in sweets.SWEETS)

    options = {"labels": sweets.LABELS, "filter": "sweets", "families": "framing", "max_queries": 6}
    weak, strict = (
        wordflip.audit(sweets.rows(45), model, out=tmp_path / model.__name__, **options)
        for model in (sweets.scores, sweets.unbeatable)
    )
    for command in (("compare", strict.folder, weak.folder), ("report", weak.folder)):
        visit(*command)
        assert not shows_sweets()
        tab.check("input[data-side=evaded]")
        assert shows_sweets()
    tab.uncheck("input[data-side=evaded]")
    assert tab.locator("#thresholds polyline").count() == 4
    assert "aimed at one threshold, 0.5" in tab.inner_text("#thresholds")
    tab.click("#evaded a")
    assert tab.locator("#list .example").count() == 15 and not shows_sweets()
    tab.click("#list summary")
    tab.click("#list .mark")
    assert shows_sweets() and "14 of 14" in tab.inner_text("#evaded")
    assert "of 30" in tab.inner_text("#wrongly_blocked")
