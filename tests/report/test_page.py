"""The pages in a real browser, opened from files as a user would open them."""

import shutil
from dataclasses import replace

import pytest

from wordflip import Run

QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
HOSTILE = "😍 </script><script>document.title='x'</script><img src=x onerror=alert(1)> &amp; $a$"


@pytest.fixture(scope="module")
def tab():
    playwright = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=QUIET.split())
        yield browser.new_page()
        browser.close()


@pytest.fixture
def visit(tab, cli, tmp_path):
    """Opens a command's page. Fails the test if it logs an error or loads anything else."""
    path, trouble = tmp_path / "page.html", []
    listeners = {
        "console": lambda message: trouble.append(message.text),
        "pageerror": lambda error: trouble.append(error),
        "request": lambda request: request.url == path.as_uri() or trouble.append(request.url),
    }

    def open_page(*command, code=0, width=1200):
        assert cli(*command, "--html", path).code == code
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(path.as_uri())
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    open_page.trouble = trouble
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


def shown(page):
    return [int(text[1:]) for text in page.locator(".example .id").all_inner_texts()]


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_page_shows_the_run(visit, weak):
    page, run = visit("report", weak), Run.load(weak)
    assert f"{run.summary['success_rate']:.1%}" in page.inner_text("#success_rate .value")
    assert "95% CI" in page.inner_text("#success_rate")
    assert "not proof of robustness" in page.inner_text("main")
    assert page.locator("polyline").count() == 2
    assert page.locator("[role=alert]").count() == 0
    first = run.results[shown(page)[0]]
    assert page.locator(".example .text").all_inner_texts()[:2] == [first.text, first.adversarial]
    assert f"{max(first.scores_after):.1%}" in page.locator(".after .answer").first.inner_text()


def test_search_filter_and_sort(visit, weak):
    page, results = visit("report", weak), Run.load(weak).results
    page.select_option("#sort", "-queries")
    assert shown(page) == [r.id for r in sorted(results, key=lambda r: -r.queries)][:20]
    page.select_option("#sort", "id")
    page.click("#next")
    assert shown(page) == list(range(20, 40))
    page.select_option("#class", "positive")
    page.select_option("#status", "flipped")
    page.fill("#search", "MUSIC")
    expected = [r.id for r in results if r.label and r.flipped and "music" in r.text]
    assert shown(page) == expected != []
    page.locator("#swaps a").first.click()
    assert len(shown(page)) == int(page.locator("#swaps td.number").first.inner_text())


def test_hostile_text_stays_text(visit, scripted):
    text = f"{HOSTILE} fine \u202e\ud800 {'x' * 200}"
    run = scripted("FR", texts=[text, "fine"], title=f'">{HOSTILE}'.replace("/", ""))
    for command in (("compare", run, run), ("report", run)):
        page = visit(*command, width=360)
        assert page.locator("img, main script").count() == 0
        assert page.title() != "x"
        assert fits(page)
    assert page.inner_text(".example .text") == rf"{HOSTILE} fine \u202e\ud800 {'x' * 200}"
    assert page.inner_text(".example del") == "fine"


def test_the_policy_would_stop_an_injected_script(visit, weak):
    page = visit("report", weak)
    with page.expect_console_message():
        page.evaluate(
            "document.body.append(Object.assign(document.createElement('script'),"
            " {textContent: 'window.ran = 1'}))"
        )
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in visit.trouble.pop()


def test_a_long_text_is_cut_to_its_edits_until_asked_for(visit, scripted):
    text = "Before it. " * 80 + "A fine film." + " After it." * 80
    page = visit("report", scripted("F", texts=[text]))
    assert "A fine film." in page.inner_text(".text")
    assert len(page.inner_text(".text")) < 300
    page.click(".example button")
    assert page.inner_text(".text") == text


def test_broken_runs_say_so_first(visit, scripted, partial):
    for folder, title in ((partial, "Incomplete run"), (scripted("M" * 30), "Invalid run")):
        assert visit("report", folder, code=3).inner_text("main").startswith(title)
    (partial / "results.jsonl").unlink()
    assert "0 of 40" in visit("report", partial, code=3).inner_text("[role=alert]")


def test_ten_thousand_examples_keep_the_document_small(visit, scripted):
    page = visit("report", scripted("FFFRM" * 2000))
    assert page.inner_text("#showing") == "1 to 20 of 10,000 examples"
    assert page.locator("*").count() < 2000
    page.fill("#search", "number 9876.")
    assert shown(page) == [9876]


def test_a_comparison_overlays_its_runs_and_fits_a_phone(visit, weak, strong):
    page = visit("compare", weak, strong, width=360)
    assert page.locator("figure").first.locator("polyline").count() == 2
    assert "significantly lower" in page.inner_text("#success_rate")
    assert fits(page)
    assert fits(visit("report", weak, width=360))


def test_notebook_views_escape_text_and_mark_edits(tab, scripted):
    run = Run.load(scripted("FR", texts=[f"{HOSTILE} fine", "fine"], title=HOSTILE))
    tab.goto("about:blank")
    for thing in (run, replace(run.results[0], pair=HOSTILE, note=HOSTILE)):
        tab.set_content(thing._repr_html_())
        assert f"{HOSTILE} fine okay" in tab.inner_text("body")
        assert tab.locator("img, script").count() == 0
        assert tab.inner_text("ins") == "okay"
