"""What is on paper, read back from PDFs that the browser saves."""

import re
import subprocess

import numpy as np
import pandas as pd
import pytest

import evalreport
from tests.browser.programs import program

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("browser")]

CLASSES = [f"kind{letter}" for letter in "ABCDEFGHIJKLM"]
WIDE = [[f"{row}{column:02}.125" for column in range(20)] for row in range(1, 4)]
TITLE = 'Tree "</style> \\ 1'
STUDY = f"""
title = "On paper"
mute = ["leaky-feature"]

[datasets.kinds]
path = "kinds.csv"
target = "kind"
description = '''
|{"|".join(f"a_long_heading_with_no_space_{column}" for column in range(20))}|
|{"---|" * 20}
{chr(10).join(f"|{'|'.join(row)}|" for row in WIDE)}
'''

[evaluation]
split = {{ method = "kfold", folds = 2, repeats = 1 }}
learning_curve = false

[models.tree]
title = '{TITLE}'
steps = ["SimpleImputer", "StandardScaler", "MinMaxScaler", "MaxAbsScaler"]
estimator = "DecisionTreeClassifier"
"""
FOLDED = "main details:not([open], figcaption > *) > :not(summary)"


@pytest.fixture(scope="module")
def report(browser, tmp_path_factory):
    """A report with a muted leak, folded tables, a wide authored table and a long pipeline."""
    folder = tmp_path_factory.mktemp("paper")
    codes = np.arange(260) % len(CLASSES)
    noise = np.random.default_rng(0).normal(size=(260, 30))
    table = pd.DataFrame(noise).add_prefix("noise")
    table.assign(leak=codes, kind=np.take(CLASSES, codes)).to_csv(folder / "kinds.csv", index=False)
    (folder / "paper.toml").write_text(STUDY, encoding="utf-8")
    evalreport.build(folder, folder / "site", cache=None, jobs=1)
    return (folder / "site/paper/report.html").as_uri()


def printed(page, **paper):
    """Each page of the PDF as its lines, from the running header to the page number."""
    page.emulate_media(media="print")
    command = [program("pdftotext"), "-layout", "-", "-"]
    pdf = page.pdf(**paper or {"format": "A4"})
    text = subprocess.run(command, input=pdf, capture_output=True, check=True).stdout.decode()
    sheets = text.replace("ﬁ", "fi").replace("ﬂ", "fl").split("\f")[:-1]
    return [[" ".join(s.split()) for s in sheet.splitlines() if s.strip()] for sheet in sheets]


def joined(sheets):
    return "\n".join(line for sheet in sheets for line in sheet)


@pytest.fixture(scope="module")
def sheets(scriptless, report):
    return printed(scriptless.open(report))


def test_without_scripts_folded_blocks_are_printed_but_charts_tables_are_not(sheets):
    text = joined(sheets)
    assert re.search(r"Muted One column alone all but gives.{,99}\bleak\b", text, flags=re.S)
    for name in CLASSES:
        assert re.search(rf"\b{name}( 1\.0+){{3}} 20\b", text, flags=re.M)
    assert re.search(r"\bnoise29 number 0 260 ", text, flags=re.M)
    assert 'mute = ["leaky-feature"]' in text
    assert "Show the numbers" not in text


def test_a_charts_table_is_printed_once_opened_and_no_control_is(tab):
    page = tab.open("regression card")
    before = joined(printed(page))
    page.emulate_media(media="screen")
    page.get_by_text("Show the numbers").first.click()
    text = joined(printed(page))
    assert "Show the numbers" not in text
    assert len(text) > len(before)
    assert not re.search("Interactive|Vega-Lite|Back to top|Model cards", text)


def test_a_browser_that_cannot_unfold_by_style_does_so_by_script(browser, report):
    page = browser.new_page()
    page.add_init_script("CSS.supports = () => false")
    page.goto(report)
    folded = page.locator(FOLDED)
    before = folded.count()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert folded.count() == page.locator("figcaption > [open]").count() == 0
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert folded.count() == before > 0
    page.close()


def test_a_table_that_runs_on_repeats_its_head(tab, report):
    sheets = printed(tab.open(report), width="210mm", height="120mm")
    parts = [joined([sheet]) for sheet in sheets if re.search(r"noise\d+ number", joined([sheet]))]
    assert len(parts) > 1
    assert all("Column Type Missing" in part for part in parts)


def test_a_wide_authored_table_is_printed_whole(sheets):
    for row in WIDE:
        assert " ".join(row) in joined(sheets)


@pytest.mark.parametrize("kind", ["report", "wide"])
def test_every_table_fits_its_place_on_paper(tab, report, kind):
    page = tab.open(report if kind == "wide" else kind, width=680)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    page.emulate_media(media="print")
    excess = "all => all.map(table => table.offsetWidth - table.parentNode.offsetWidth)"
    assert max(page.eval_on_selector_all("table", excess)) <= 1


def test_the_list_of_cards_and_the_running_headers_number_them_alike(sheets):
    listed = rf"Model cards in this file: 1\. {re.escape(TITLE)}; 2\. Baseline"
    assert re.search(listed, joined(sheets))
    headers = [sheet[0] for sheet in sheets]
    cards = [f"On paper Card 1: {TITLE}", "On paper Card 2: Baseline"]
    assert list(dict.fromkeys(headers)) == ["On paper", *cards]
    assert [sheet[-1] for sheet in sheets] == [
        f"{n + 1} / {len(sheets)}" for n in range(len(sheets))
    ]


def test_a_card_with_every_usual_section_takes_about_four_pages(tab):
    page = tab.open("classification card")
    assert 2 <= len(printed(page)) <= 5


def test_running_headers_name_each_dataset(tab, site):
    headers = {sheet[0] for sheet in printed(tab.open((site / "several/report.html").as_uri()))}
    assert {"several sizes", "several sizes · Card 1: line"} <= headers


# Short sheets put a break near every heading and diagram.
@pytest.mark.parametrize("height", ["150mm", "175mm", "200mm"])
def test_no_page_ends_with_a_heading_or_inside_a_pipeline(scriptless, report, height):
    page = scriptless.open(report)
    titles = "main :is(h2, h3, h4, summary, .figure-title)"
    headings = {" ".join(text.split()) for text in page.locator(titles).all_text_contents()}
    sheets = printed(page, width="210mm", height=height)
    assert {"Comparisons Is the gap real?", "Pipeline How is it built?"} <= headings & set(
        joined(sheets).splitlines()
    )
    assert [sheet[-2] for sheet in sheets if sheet[-2] in headings] == []
    diagram = next(joined([sheet]) for sheet in sheets if "Steps, features and times" in sheet)
    for part in ("31 columns", "MaxAbsScaler", "DecisionTreeClassifier", "min_samples_leaf"):
        assert part in diagram


@pytest.mark.parametrize("kind", ["study", "report", "several datasets", "classification card"])
def test_the_first_sheet_is_a_summary_to_sign(tab, kind):
    page = tab.open(kind)
    assert not page.get_by_text("Name and signature").first.is_visible()
    opening = " ".join(
        page.locator(".conclusion, .over-datasets dd").first.inner_text().split()[-2:]
    )
    first, *others = printed(page)
    assert opening in " ".join(first)
    assert "Decision Name and signature Date" in first
    assert "signature" not in joined(others)


@pytest.mark.parametrize("height", range(200, 300, 14))
def test_no_sheet_holds_only_a_footer_or_a_few_references(tab, height):
    sheets = printed(tab.open("study"), width="210mm", height=f"{height}mm")
    assert min(map(len, sheets)) > 10
