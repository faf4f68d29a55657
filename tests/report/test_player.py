"""A report's videos play wherever they can, and otherwise it says why not."""

import shutil

import pandas as pd
import pytest

PLAYING = "() => video.readyState > 1 && !video.seeking && video.currentTime > 0"


@pytest.fixture
def visit(browser):
    """As `open_page`, but it may reach the test's own server."""
    context, faults = browser.new_context(), []

    def open_address(address):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(address if isinstance(address, str) else address.as_uri())
        return page

    yield open_address
    context.close()
    assert not faults


def play_last_segment(page):
    page.evaluate("video.play = async () => {}")  # so that it stays where it was put
    page.locator("#timeline .name a").nth(1).press("Enter")
    page.locator("#details button:text-is('Play')").last.press("Enter")


def test_it_plays_after_the_folder_is_moved_or_served(moved, served, visit):
    assert "private-home" not in (moved / "report.html").read_text()
    start = pd.read_csv(moved / "segments/my films/v#1.csv").start.iloc[-1] / 25
    for address in (moved / "report.html", served):
        page = visit(address)
        play_last_segment(page)
        page.wait_for_function(PLAYING)
        assert page.evaluate("video.currentTime") == pytest.approx(start, abs=0.05)
    page.keyboard.press("Escape")
    assert page.locator("#player").is_hidden()
    assert page.evaluate("document.activeElement.textContent") == "Play"
    widths = page.eval_on_selector_all("#typical img", "images => images.map(i => i.naturalWidth)")
    assert widths == [96] * 6
    page.locator("#timeline .segment").first.click()
    assert page.inner_text("#playing").startswith("v#1, from")


def test_a_video_that_cannot_play_is_named_with_the_true_cause(filmed, moved, served, visit):
    def cause(address):
        page = visit(address)
        play_last_segment(page)
        page.wait_for_selector("#unplayable")
        return page, page.inner_text("#cause")

    shutil.rmtree(moved / ".hvq")
    assert "server of this page does not have v#1.mp4" in cause(served)[1]
    page, text = cause(moved / "report.html")
    assert "v#1.mp4 is no longer where" in text
    page.set_input_files("#video-file", filmed / "my films/v#0.mp4")
    assert "v#0.mp4 is not this recording's video" in page.inner_text("#cause")
    page.set_input_files("#video-file", filmed / "my films/v#1.mp4")
    page.wait_for_function(PLAYING)
    (moved / "v#1.mp4").write_bytes(b"not a video" * 500)
    assert "cannot play the format of v#1.mp4" in cause(moved / "report.html")[1]
