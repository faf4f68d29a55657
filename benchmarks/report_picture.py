"""Take the README's picture of the report, on the synthetic demo data.

python -m benchmarks.report_picture docs/report.png
"""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from pipeline.commands.run import run_pipeline
from pipeline.config import Config

WIDTH, RECORDINGS = 1200, 4


def take_picture(path):
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        run_pipeline(Config().updated({"run.jobs": 1}), Path(scratch), None)
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": WIDTH, "height": 900})
        page.goto(Path(scratch, "report.html").as_uri() + "#activity=repot-plant&sort=most+unusual")
        last = page.locator("#timeline .recording").nth(RECORDINGS - 1).bounding_box()
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": last["y"] + last["height"] + 4}
        page.screenshot(path=path, full_page=True, clip=clip)


if __name__ == "__main__":
    take_picture(Path(sys.argv[1]))
