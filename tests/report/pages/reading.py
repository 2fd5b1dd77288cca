"""Reads a page as a person would, and writes runs for it to show."""

from pathlib import Path

from wordflip.core.results import Result
from wordflip.core.text import Edit, render

FIXTURES = Path(__file__).parents[2] / "fixtures"
AUDIT = FIXTURES / "audit-v1"
"""Any link turns its model's "no" to "yes": the even rows of 40 flip, and 15 of a rule's 28."""
HOSTILE = "😍 </script><script>document.title='x'</script><img src=x onerror=alert(1)> &amp; $a$"


def texts(page, selector):
    return page.locator(selector).all_inner_texts()


def shown(page):
    return [int(text[1:]) for text in texts(page, ".example .id")]


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def focused(page):
    return page.evaluate("document.activeElement.id || document.activeElement.innerText")


def result(at, text, old=None, new=None, family="synonyms", label=0, **fields):
    """A flip, if it is given a change, and otherwise a text that resisted."""
    known = {"status": "resisted", "queries": 5 + at % 7, "scores_moved": True}
    known |= {"predicted_before": label, "scores_before": (0.6 + at % 30 / 100,) * 77}
    if old is not None:
        start = text.index(old)
        edits = (Edit(start, start + len(old), old, new, family=family),)
        known |= {"status": "flipped", "edits": edits, "adversarial": render(text, edits)}
        known |= {"predicted_after": int(not label), "scores_after": (0.7,) * 77}
    return Result(id=at, text=text, label=label, words=len(text.split()), **known | fields)
