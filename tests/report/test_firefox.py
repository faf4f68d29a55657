"""What depends on the browser, once more in Firefox."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from marionette_driver import By, Wait, keys
from marionette_driver.marionette import Marionette


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if executable is None:
        pytest.skip("Firefox is not on PATH")
    folder = tmp_path_factory.mktemp("firefox")
    driver = Marionette(
        bin=str(Path(executable).resolve()),
        port=0,
        headless=True,
        workspace=str(folder),
        gecko_log=str(folder / "log.txt"),
    )
    driver.start_session()
    driver.set_window_rect(width=1280, height=900)
    yield driver
    driver.cleanup()


def find(firefox, selector):
    return firefox.find_element(By.CSS_SELECTOR, selector)


def value(firefox, expression):
    return firefox.execute_script(f"return {expression}", sandbox=None)


def test_the_page_draws_and_keeps_its_place(awkward, names, firefox):
    firefox.navigate((awkward / "report.html").as_uri())
    assert all(name in find(firefox, ".order").text for name in names)
    for part in ("#flow svg", "#durations .range", "#groups td", "#lengths svg", "#tree .codes"):
        assert find(firefox, part).rect["height"] > 10
    find(firefox, "#next").click()
    find(firefox, "#unusual a").send_keys(keys.Keys.ENTER)
    firefox.refresh()
    assert "is overlong" in find(firefox, "#details li").text
    blip = find(firefox, "#timeline .row:nth-of-type(n + 4) .lane:not(.thin) .segment:last-child")

    def tip(_):  # the scroll to the chosen recording may still be due, and hides the tip
        mouse = firefox.actions.sequence("pointer", "mouse")
        mouse.pointer_move(-3, 1, origin=blip).pointer_move(-3, 0, origin=blip).perform()
        return find(firefox, "#tip").text

    assert "duration 0.2 s" in Wait(firefox, 5).until(tip)
    firefox.go_back()
    assert find(firefox, "#page").text == "13–16 of 16"


def test_a_video_plays_or_its_cause_is_named(moved, served, firefox):
    def play(address):
        firefox.navigate("about:blank")
        firefox.navigate(f"{address}#recording=v%232")
        value(firefox, "video.play = async () => {}")  # so that it stays where it was put
        find(firefox, "#details tbody tr:last-child button:last-child").send_keys(keys.Keys.ENTER)
        settled = "cause.textContent || (video.readyState > 1 && video.currentTime)"
        return Wait(firefox, 15).until(lambda _: value(firefox, settled))

    start = pd.read_csv(moved / "segments/my films/v#2.csv").start.iloc[-1] / 25
    on_disk = (moved / "report.html").as_uri()
    hidden = (moved / ".hvq").rename(moved / "away")
    assert "v#2.webm has moved, or" in play(on_disk) and "does not have" in play(served)
    (moved / "v#2.webm").write_bytes(b"not a video" * 500)
    assert "cannot play the format of v#2.webm" in play(served)
    hidden.rename(moved / ".hvq")
    assert [play(on_disk), play(served)] == pytest.approx([start, start], abs=0.05)
    find(firefox, "#close-player").send_keys(keys.Keys.ESCAPE)
    assert not find(firefox, "#player").is_displayed()
