import shutil

import pytest

PHONE, DESKTOP, A4 = 360, 1200, 672  # the last is what the page's margins leave
# Whatever reaches past the page's edge without being inside a table's own scroller.
BEYOND = """() => [...document.body.querySelectorAll('*')].filter(element => {
    const holder = element.parentElement.closest('.scroll');
    const scrolls = holder && getComputedStyle(holder).overflowX == 'auto';
    return !scrolls && element.checkVisibility() && element.getBoundingClientRect().right > innerWidth + 1;
}).map(element => element.outerHTML.slice(0, 120))"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize("study", ["full", "awkward", "crowded", "incremental", "failed", "not begun"])
def test_the_page_has_no_errors_no_requests_and_nothing_overflowing(browser, studied, study):
    page, events = browser.new_page(), []
    for event in ("request", "console", "pageerror", "dialog"):
        page.on(event, lambda one: events.append(getattr(one, "url", one)))
    address = (studied(study).folder / "report.html").as_uri()
    page.goto(address)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    for width, media in ((PHONE, "screen"), (DESKTOP, "screen"), (A4, "print")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        assert page.evaluate(BEYOND) == [], width
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert events == [address]


def test_markup_in_names_is_shown_and_not_run(browser, studied):
    results, page = studied("awkward"), browser.new_page()
    page.goto((results.folder / "report.html").as_uri())
    text, manifest = page.inner_text("body"), results.manifest
    for name in (*manifest.classes, *manifest.models, *manifest.sources, *manifest.subjects, *manifest.spans):
        assert name in text
    assert page.locator("script").count() == 0
