"""Makes the README's picture of a report: `python scripts/screenshot.py`, with chromium on PATH."""

import io
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import evalreport

ROOT = Path(__file__).resolve().parent.parent
STUDY = ROOT / "studies" / "penguins.toml"
PICTURE = ROOT / "docs" / "images" / "report.png"


def capture(page: Path, chromium: str) -> bytes:
    """The page from its top to the foot of the first chart."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        tab = browser.new_page(
            viewport={"width": 1200, "height": 800}, device_scale_factor=1.5, color_scheme="light"
        )
        tab.goto(page.as_uri())
        chart = tab.locator("figure svg:visible").first.bounding_box()
        height = chart["y"] + chart["height"] + 8
        return tab.screenshot(
            full_page=True, clip={"x": 0, "y": 0, "width": 1200, "height": height}
        )


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("There is no chromium on PATH.")
    with tempfile.TemporaryDirectory() as site:
        (results,) = evalreport.build(STUDY, output=site, cache=None)
        shot = capture(Path(site, results.study, "index.html"), chromium)
    PICTURE.parent.mkdir(exist_ok=True)
    # A palette keeps the file small, and a page has few colours.
    image = Image.open(io.BytesIO(shot)).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(PICTURE, optimize=True)
    print(f"{PICTURE}: {PICTURE.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
