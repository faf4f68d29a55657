"""The report of a run, as its reader uses it."""

import json
import re
import subprocess
import sys

import pandas as pd
from helpers import write_data

from pipeline.report.colours import colour

SLOW = "trial1"  # a prefix of trial10 and others


def shown(page):
    return page.locator("#timeline .name a").all_text_contents()


def test_the_page_is_small_stored_once_and_fit_to_share(awkward):
    (page,) = awkward.rglob("report.html")
    text = page.read_text()
    assert len(text) < 500_000 and "Mike Bostock" in text and "Permission to use" in text
    assert "tax-return" not in text and "private-home" not in text


def test_no_two_steps_share_a_colour():
    assert len({colour(step) for step in range(1100)}) == 1100


def test_it_opens_offline_with_the_procedure_in_plain_words(awkward, names, open_page):
    page = open_page(awkward / "report.html")
    assert page.locator("h2").first.inner_text() == "The procedure"
    assert "3 steps in 16 recordings" in page.inner_text("#overview")
    assert page.locator(".order li").all_text_contents() == names
    assert page.locator("#flow .box title").all_text_contents() == ["start", *names, "end"]
    times = (
        pd.read_csv(awkward / "durations.csv").query("activity == '<b>one' and step == 1").seconds
    )
    cells = page.locator("#durations tbody tr").nth(1).locator("td").all_text_contents()
    assert cells[1:3] == [f"{times.median():g} s", f"{times.min():g}–{times.max():g} s"]
    score = json.loads((awkward / "scores.json").read_text())["mof"]
    assert re.search(rf"Frames that are right \(mof\)\s+{score:.1f}", page.inner_text("#scores"))
    assert "<i>late" in page.inner_text("#groups") and "differs" in page.inner_text("#groups")
    assert page.locator("main img, main i:not(.named i)").count() == 0
    # The label that no step overlaps keeps a colour of its own.
    legend = page.locator("#legend .named").all_text_contents()
    assert legend == [*(f"{name} = s{step}" for step, name in enumerate(names)), "blip"]


def test_links_sort_and_activity_survive_back_and_reload(awkward, names, open_page):
    page = open_page(awkward / "report.html")
    page.select_option("#sort", "longest")
    page.click("#next")
    assert page.inner_text("#page") == "13–16 of 16"
    listed = shown(page)
    page.click(f"#unusual a:text-is('{SLOW}')")
    for _ in range(2):
        assert shown(page) == [SLOW] and page.locator("#timeline .mark").count() == 1
        assert "a typical recording" in page.inner_text("#timeline")
        assert f"“{names[1]}” is overlong" in page.inner_text("#details li")
        page.reload()
    page.evaluate("history.back()")
    page.wait_for_selector("#browse")
    assert shown(page) == listed and page.input_value("#sort") == "longest"
    page.click("nav button:last-child")
    page.reload()
    assert page.inner_text("#page") == "1–6 of 6" and page.locator("#labelled").is_hidden()


def test_a_short_segment_is_found_by_pointer_and_keyboard_in_a_narrow_window(awkward, open_page):
    page = open_page(awkward / "report.html")
    page.set_viewport_size({"width": 390, "height": 900})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    truth = page.locator("#timeline .lane:not(.thin)").nth(1)
    truth.scroll_into_view_if_needed()
    assert truth.bounding_box()["width"] > 270
    blip = truth.locator(".segment").last.bounding_box()
    page.wait_for_timeout(100)  # scrolling hides the tip
    page.mouse.move(blip["x"] - 2, blip["y"] + 8)
    assert "blip" in page.inner_text("#tip") and "duration 0.2 s" in page.inner_text("#tip")

    page.locator("#timeline .name a").first.press("Enter")
    row = page.locator("#details tr", has_text="blip")
    assert row.locator("td").all_text_contents()[1:4] == ["6", "6.2", "0.2"]
    row.locator("button").press("Enter")
    box = page.locator("#timeline .segment", has_text="blip").bounding_box()
    assert box["width"] > 12 and 0 < box["x"] < 390


def test_a_cut_list_says_so_and_offers_the_rest(awkward, open_page):
    page = open_page(awkward / "report.html")
    count = len(pd.read_csv(awkward / "groups.csv"))
    assert f"The first 8 of {count}." in page.inner_text("#groups")
    page.click("#groups button")
    assert page.locator("#groups tbody tr").count() == count


def test_it_prints_small_and_within_the_paper(awkward, open_page):
    page = open_page(awkward / "report.html")
    assert len(page.pdf(format="A4")) < 600_000
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 900})  # A4 less the margins
    assert page.evaluate("document.documentElement.scrollWidth") <= 688


def test_a_chart_is_saved_only_where_it_can_be(awkward, open_page, tmp_path):
    page = open_page(awkward / "report.html")
    with page.expect_download() as download:
        page.click("#flow a")
    assert ">start<" in download.value.path().read_text()
    (tmp_path / "frame.html").write_text("<iframe sandbox='allow-scripts'></iframe>")
    page = open_page(tmp_path / "frame.html")
    page.eval_on_selector(  # as MLflow shows it
        "iframe",
        "(frame, text) => frame.src = URL.createObjectURL(new Blob([text], {type: 'text/html'}))",
        (awkward / "report.html").read_text(),
    )
    frame = page.frame_locator("iframe")
    frame.locator("#unusual a").first.click()
    assert frame.locator("#details").is_visible() and not frame.locator("a[download]").count()


def test_what_training_concluded_comes_first(hvq, open_page, tmp_path):
    write_data(tmp_path / "data")
    hvq("run", "data", "--out", "out", "--no-tracking", "-Sdata.fps=10", "-Strain.method=equal")
    path = tmp_path / "out/.hvq/run/trained/data/0/history.json"
    said = {"warnings": ["No steps."], "conclusions": ["It takes 1,030 frames."]}
    said |= {"examples": ["r2"], "label_next": ["r4", "r1"]}
    path.write_text(json.dumps(json.loads(path.read_text()) | said))
    (tmp_path / "names.txt").write_text("0 pour\n1 pour\n2 stir\n")
    hvq("name", "out", "names.txt")
    page = open_page("out/report.html")
    assert page.inner_text("#warnings") == "No steps." and "It takes 103 s." in page.inner_text(
        "#overview"
    )
    assert page.locator(".order li").all_text_contents() == ["pour", "stir"]
    assert page.locator("#timeline .name", has_text="example").inner_text().startswith("r2")
    assert page.locator("#label-next a").all_text_contents() == ["r4", "r1"]
    assert pd.read_csv("out/durations.csv")["count"].tolist() == [1] * 12


def test_the_analysis_loads_no_slow_library():
    code = "import sys, pipeline.workflow.findings; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "pandas", "torch", "matplotlib", "sklearn"} & set(loaded)
