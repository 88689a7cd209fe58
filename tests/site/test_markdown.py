import html
import re
from dataclasses import replace

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from evalreport.report import gfm
from evalreport.report.blocks import (
    Authored,
    Box,
    Bullets,
    Callout,
    Callouts,
    Details,
    Fact,
    Facts,
    Paragraph,
    Subheading,
)
from evalreport.report.figures import Fold, Table
from evalreport.report.markdown import render_blocks
from evalreport.report.section import FilledSection
from evalreport.report.view import dataset_views
from evalreport.site.markdown_card import front_matter, render_card
from evalreport.site.pages import render_study
from tests.report import factory
from tests.report.drawers import undrawn

# A reader that, like GitHub, lets HTML through.
READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HOSTILE = 'a|b\n---\n# <script>x</script> `t` ``` @team [l](http://x.test) *e* &amp; "q": \\ 猫\x0b'
PIECES = [*"|`\\*_[]()<>!#-+=:~$&;. \n\ta1é", "@a", "#1", "www.", "http://", "<b>", "&lt;", "```"]
STUDY = factory.study(d=factory.dataset())
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def cards(dataset, title="A study"):
    pages = render_study(factory.study(title, d=dataset), undrawn)
    return {path: text for path, text in pages.items() if path.endswith(".md")}


def parts(card):
    _, front, body = re.split(r"^---$", card, maxsplit=2, flags=re.MULTILINE)
    return yaml.safe_load(front), body


def spans(markdown):
    return [child for token in READER.parse(markdown) for child in token.children or ()]


def shown(markdown):
    """The text of each paragraph, heading and cell."""
    inline = [token for token in READER.parse(markdown) if token.type == "inline"]
    return ["".join(child.content for child in token.children) for token in inline]


def test_the_front_matter_is_a_model_index_with_the_exact_scores():
    dataset = factory.dataset()
    dataset["models"]["m0"]["metrics"]["log_loss"] = factory.score(1e-05)
    dataset |= factory.cohorts(final=factory.cohort("Final test set"))
    dataset["models"]["m0"]["final"] = {"metrics": {"f1": factory.score(0.85)}}
    written = cards(dataset)
    assert set(written) == {"demo/d/m0.md", "demo/d/m1.md", "demo/d/baseline.md"}
    (index,) = parts(written["demo/d/m0.md"])[0]["model-index"]
    folds, final = index["results"]
    assert index["name"] == "Forest"
    assert folds == {
        "task": {"type": "tabular-classification"},
        "dataset": {"type": "d", "name": "Plain words.", "split": "cross_validation"},
        "metrics": [
            {"type": "f1", "name": "F1", "value": 0.9},
            {"type": "log_loss", "name": "Log loss", "value": 1e-05},
        ],
    }
    assert (final["dataset"]["split"], final["metrics"][0]["value"]) == ("final_test", 0.85)


def test_a_failed_model_has_no_results_and_a_missing_metric_no_entry():
    dataset = factory.dataset(classes=())
    dataset["models"]["m0"]["metrics"]["log_loss"] = {"reason": "It gives no probabilities."}
    dataset["models"]["m1"] = {"status": "failed", "error": "ValueError: ```\n<b>"}
    dataset["comparisons"] = []
    written = cards(dataset)
    (result,) = parts(written["demo/d/m0.md"])[0]["model-index"][0]["results"]
    assert [metric["type"] for metric in result["metrics"]] == ["f1"]
    front, body = parts(written["demo/d/m1.md"])
    assert front == {"pipeline_tag": "tabular-regression"}
    assert "ValueError: ```\n<b>\n" in [token.content for token in READER.parse(body)]


@pytest.mark.parametrize(
    ("given", "known", "name"),
    [
        ("MIT", "mit", None),
        ("CC BY 4.0", "cc-by-4.0", None),
        ("Acme Terms (internal use), v1.0.", "other", "acme-terms-internal-use-v1.0"),
        ("社内限定", "other", None),
    ],
)
def test_a_licence_that_the_hub_does_not_know_is_other_with_a_name(given, known, name):
    dataset = factory.dataset()
    dataset["models"]["m0"]["card"]["license"] = given
    front, body = parts(cards(dataset)["demo/d/m0.md"])
    assert (front["license"], front.get("license_name")) == (known, name)
    assert f"Licence: {given}" in shown(body)


def test_a_datasets_source_and_citation_are_markdown_as_on_the_pages():
    dataset = factory.dataset()
    dataset |= {"source": "From [the archive](https://x.test/a)", "citation": "*A title*, <b>"}
    page = READER.render(parts(cards(dataset)["demo/d/m0.md"])[1])
    assert 'From <a href="https://x.test/a">the archive</a>' in page
    assert "<em>A title</em>, &lt;b&gt;" in page


@pytest.mark.parametrize("write", [gfm.escape, gfm.authored])
@pytest.mark.parametrize("text", ["$x^2$", "from $5 to 6$", ":8ball:", ":1st_place_medal:", ":+1:"])
def test_mathematics_and_emoji_are_set_as_code(write, text):
    assert shown(write(text)) == [text]
    assert not any(re.search("[$:]", s.content) for s in spans(write(text)) if s.type == "text")


def test_a_time_of_day_is_not_taken_for_an_emoji():
    assert gfm.escape("10:30:15 to 10:30-11:45") == "10:30:15 to 10:30-11:45"


def test_a_card_gives_the_answer_first_and_then_its_evidence():
    dataset = factory.dataset()
    share = {"value": 0.5, "low": 0.4, "high": 0.6, "rows": 9, "hits": 4}
    young = {"label": "young", "rows": 9, "small": True, "value": 0.7, "low": 0.5, "high": 0.8}
    young |= {"small_because": "only 9 rows", "rates": dict.fromkeys(factory.RATES, share)}
    gap = {"rate": "recall", "highest": "old", "lowest": "young", "difference": 0.2}
    column = {"column": "age", "loss": 0.125, "spread": 0.01, "least": 0.1, "most": 0.15}
    dataset["models"]["m0"].update(
        slices=[
            {
                "column": "age",
                "overall": 0.9,
                "slices": [{**young, "baseline": 0.3}],
                "gaps": [{**gap, "low": 0.1, "high": 0.3}],
            }
        ],
        importance={"metric": "f1", "columns": [column], "shuffles": 5, "rows": 500},
    )
    _, body = parts(cards(dataset)["demo/d/m0.md"])
    assert shown(body)[1] == "Void: Plain words. duplicate-rows"
    assert shown(body)[2].startswith("F1 is 0.900 (0.869 to 0.931) on test rows, against the")
    assert "| 0.900 (0.869 to 0.931) | 0.400 (0.369 to 0.431) |" in body
    assert "| young (9 rows, small) | 0.70 (0.50 to 0.80) | 0.30 |" in body
    assert "| 50.0% (4/9; 40.0% to 60.0%) |" in body
    assert "0.20 (0.10 to 0.30) higher for “old” than for “young”" in body
    assert "| age | 0.125 | 0.010 | 0.100 to 0.150 |" in body
    for expected in ("### Intended use", "### Against the others", "duplicate-rows", "ab12" * 16):
        assert expected in body


def test_a_card_stands_alone_and_leaves_out_charts_and_times():
    _, body = parts(cards(factory.dataset())["demo/d/m0.md"])
    assert re.findall(r"^## (.*)", body, flags=re.MULTILINE) == [
        *("About", "Use and limits", "Scores", "Over time", "Mistakes", "Calibration"),
        *("Threshold", "Slices", "ROC curves", "What it relies on", "More data", "Search"),
        *("Pipeline", "Data", "Method", "Provenance"),
    ]
    alone = {"Dataset: Plain words.", "Splits: 5 folds", "Study: A study (demo.toml)"}
    assert alone | {"More rows would help."} <= set(shown(body))
    assert "The study's decision: Use Forest." in shown(body)
    assert not re.search(r"Fit time|Fold 1|\d\sms", body)


def test_users_text_stays_text_throughout_a_card():
    dataset = factory.dataset([HOSTILE, "1e3"], classes=("<i>", HOSTILE), text=HOSTILE)
    # These two are Markdown.
    dataset |= {"source": None, "citation": None}
    for model in dataset["models"].values():
        model["card"] = {"version": HOSTILE, "license": HOSTILE}
    written = cards(dataset, HOSTILE)
    front, body = parts(written["demo/d/m0.md"])
    title = " ".join(HOSTILE.replace("\x0b", "␋").split())
    assert front["model-index"][0]["name"] == shown(body)[0] == title
    assert 'name: "1e3"' in written["demo/d/m1.md"]
    assert {span.type for span in spans(body)} == {
        "text",
        "code_inline",
        "strong_open",
        "strong_close",
    }
    assert "<script" not in READER.render(body)
    assert READER.render(body).count("<h1>") == 1


@given(st.text() | st.sampled_from(["no", "1e3", "~", "0o7", "1:30", "---", "a: b", "*x", "😀"]))
def test_any_title_is_text_in_the_front_matter(title):
    view = dataset_views(STUDY)[0]
    view = replace(view, dataset=view.dataset.model_copy(update={"title": title}))
    front, body = parts(front_matter(view, "m0"))
    assert front["model-index"][0]["results"][0]["dataset"]["name"] == gfm.one_line(title or "d")
    assert body == ""


@settings(max_examples=300)
@given(texts)
def test_escaped_text_reads_back_as_itself_and_mentions_nobody(text):
    plain = " ".join(text.split())
    escaped = gfm.escape(text)
    if plain:
        for markdown in (escaped, f"# {escaped}", gfm.bullets([escaped])):
            assert shown(markdown) == [plain]
        assert shown(f"({gfm.code(text)})") == [f"({plain})"]
    assert shown(gfm.table([text, "b"], [["c", text]])) == [plain, "b", "c", plain]
    for span in spans(escaped):
        assert span.type == "code_inline" or not re.search(r"@a|#1|www\.|://|\$", span.content)


@settings(max_examples=300)
@given(texts)
def test_authored_text_holds_no_html_and_ends_with_its_section(text):
    markdown = gfm.document([gfm.authored(text), "## Next"])
    kinds = {token.type for token in [*READER.parse(markdown), *spans(markdown)]}
    assert not kinds & {"html_block", "html_inline", "image"}
    assert READER.render(markdown).endswith("<h2>Next</h2>\n")


def test_authored_markdown_keeps_its_meaning():
    text = (
        "Some *soft* and **strong** `<code>`, and [a link](https://x.test/a_(b)).\n\n"
        "3. one\n4. two\n\n> quoted\n>\n> twice\n\n- a\n- b\n\n"
        "| x | y |\n|---|---|\n| `a\\|b` | c\\|d |\n\n```python\nx = '<b>'\n```\n"
    )
    assert READER.render(gfm.authored(text)) == READER.render(text)
    assert READER.render(gfm.authored("# Big\n\n<b>x</b> ![i](u) ![w](https://x.test/w)")) == (
        "<h4>Big</h4>\n<p>&lt;b&gt;x&lt;/b&gt; Image: i (<code>u</code>) "
        '<a href="https://x.test/w">w</a></p>\n'
    )


def test_a_fold_is_a_real_one_whose_body_is_markdown():
    table = Table(["a", "n"], [["x", "1"], ["y", "2"]], fold=Fold(1, "1 more"))
    listed = Callouts([Callout("Note", "One.", "note"), Details("More", [table], open=True)])
    page = READER.render(render_blocks([listed, Paragraph("After.")]))
    tags = re.findall(r"<(/?(?:details|summary|table|ul|p)\b[^>]*)>", page)
    assert " ".join(tags) == (
        "ul /ul details open summary /summary table /table "
        "details summary /summary table /table /details /details p /p"
    )


@settings(max_examples=200)
@given(texts)
def test_a_folds_summary_stays_text(text):
    page = READER.render(gfm.document([gfm.fold(text, "*Body*"), "## Next"]))
    summary, rest = page.removeprefix("<details>\n<summary>").split("</summary>")
    assert rest == "\n<p><em>Body</em></p>\n</details>\n<h2>Next</h2>\n"
    assert html.unescape(re.sub("</?code>", "", summary)) == " ".join(text.split())
    assert not re.search(r"[<$]|@a|#1|www\.|://", re.sub("<code>.*?</code>", "", summary))


def test_no_heading_stands_over_nothing():
    title, text = Paragraph("Title", "figure-title"), Paragraph("Text.")
    empty = [Subheading("Gone"), Box("full", [title]), Details("Gone", [Subheading("Gone")])]
    assert render_blocks([*empty, Subheading("Kept"), title, title, text, *empty]) == (
        "### Kept\n\n**Title**\n\nText."
    )
    sections = [
        FilledSection("", name, "", [], body) for name, body in (("A", empty), ("B", [text]))
    ]
    assert shown(parts(render_card(dataset_views(STUDY)[0], "m0", sections))[1]) == [
        *("Forest", "B", "Text.")
    ]


def test_facts_are_one_list_and_never_under_an_authored_facts_heading():
    facts = Facts([Fact("A", "1"), Fact("Owners", Authored("- us")), Fact("B", "2")])
    assert render_blocks([Bullets(["x", ""]), facts]) == (
        "- x\n- **A:** 1\n- **B:** 2\n\n### Owners\n\n- us"
    )
