import posixpath
import re
import subprocess
import sys
from collections import Counter

import pytest

from evalreport.results.rounding import score_text
from evalreport.site.index import render_index
from evalreport.site.pages import render_study
from tests.report import factory
from tests.report.drawers import Drawer, undrawn
from tests.report.filled import html_of, pages_of, view_of, words

HOSTILE = '<script>x</script> {{ 7*7 }} "a.b[0]"\x0b\n& 猫'


@pytest.fixture(scope="module")
def draw():
    return Drawer()


@pytest.fixture(scope="module")
def site(draw):
    results = factory.study(d=factory.dataset(), e=factory.dataset(classes=()))
    return render_study(results, draw) | render_index([results])


def test_there_is_a_page_for_the_index_the_study_and_each_card(site):
    cards = {
        f"demo/{d}/{m}.{kind}"
        for d in "de"
        for m in ("m0", "m1", "baseline")
        for kind in ("html", "md")
    }
    assert set(site) == cards | {"index.html", "demo/report.html"} | {
        f"demo/{folder}index.html" for folder in ("", "d/", "e/")
    }


def test_every_link_resolves_and_no_id_repeats(site):
    ids = {path: Counter(re.findall(r' id="([^"]+)"', page)) for path, page in site.items()}
    for path, page in html_of(site).items():
        assert set(ids[path].values()) == {1}
        links = re.findall(r'<a [^>]*href="([^"]+)"', page)
        assert links
        for link in links:
            file, _, anchor = link.partition("#")
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), file))
            target = target if file else path
            assert target in site or target == "demo/results.json", (path, link)
            assert not anchor or anchor in ids[target], (path, link)


def test_the_one_file_report_needs_no_other_file(site):
    assert "vega.js" not in site["demo/report.html"]
    addresses = re.findall(r' (?:href|src)="([^"]*)"', site["demo/report.html"])
    assert {address for address in addresses if not address.startswith("#")} == {"data:,"}


def test_every_figure_has_marks_with_tooltips_a_caption_and_its_numbers(site):
    figures = re.findall(r"<figure.*?</figure>", site["demo/report.html"], flags=re.S)
    assert len(figures) > 30
    for figure in figures:
        assert re.search(r"<path [^>]*><title>", figure)
        assert re.search(r"<figcaption><p>\w.*<details>.*<td", figure, flags=re.S)
        assert not re.search("NaN|undefined|None", figure)


def test_a_voiding_warning_and_the_conclusion_come_before_the_evidence():
    text = pages_of(factory.dataset())["index.html"]
    assert text.index("duplicate-rows") < text.index("Use Forest.") < text.index("Scores on the")


def test_previous_and_next_walk_every_card_across_datasets(site):
    def walk(path, relation):
        link = re.search(f'rel="{relation}" href="../([^"]+)"', site[f"demo/{path}"])
        return [path, *(walk(link[1], relation) if link else [])]

    cards = [f"{d}/{m}.html" for d in "de" for m in ("m0", "m1", "baseline")]
    assert walk(cards[0], "next") == cards
    assert walk(cards[-1], "prev") == cards[::-1]


def test_a_card_states_its_provenance(site):
    text = words(site["demo/d/m0.html"]).partition("To reproduce")[2]
    facts = ["evalreport build demo.toml", "Seed 0", "ab12" * 16, "cd34" * 16, "scikit-learn 1.9.1"]
    assert [fact for fact in [*facts, "title = 'A study'"] if fact not in text] == []


def test_the_same_results_give_the_same_pages(draw):
    results = factory.study(d=factory.dataset(titles=["Only"]))
    assert render_study(results, draw) == render_study(results, Drawer())


def test_markup_and_control_characters_stay_text(draw):
    results = factory.study(HOSTILE, d=factory.dataset([HOSTILE], [HOSTILE, "__proto__"], HOSTILE))
    for page in html_of(render_study(results, draw) | render_index([results])).values():
        assert "<script>" not in page
        assert "\x0b" not in page
        assert '<script>x</script> {{ 7*7 }} "a.b[0]"␋ & 猫' in words(page)


def test_authored_text_is_markdown_that_loads_and_runs_nothing():
    text = "# Big\n**bold** ![a](https://example.org/a.png) <img src=x> [b](javascript:alert(1))"
    page = render_study(factory.study(d=factory.dataset(text=text)), undrawn)["demo/d/m0.html"]
    assert "<strong>bold</strong>" in page
    assert page.count("<h1") == 1
    assert "<img" not in page
    assert 'href="javascript' not in page


def test_a_failed_model_shows_its_error_even_when_all_fail():
    dataset = factory.dataset()
    failed = {"status": "failed", "error": "ValueError: too few rows"}
    dataset.update(models=dict.fromkeys(dataset["models"], failed), comparisons=[])
    for text in pages_of(dataset).values():
        assert "ValueError: too few rows" in text


def test_a_missing_metric_gives_its_reason_and_a_pooled_one_is_marked():
    dataset = factory.dataset()
    dataset["models"]["m0"]["metrics"]["log_loss"] = {"reason": "It gives no probabilities."}
    dataset["models"]["m0"]["metrics"]["f1"]["aggregation"] = "pooled"
    pages = pages_of(dataset)
    for text in (pages["index.html"], pages["d/m0.html"]):
        assert "0.900 0.869 to 0.931, pooled [1]" in text
        assert "not available [2]" in text
        assert "[2] It gives no probabilities." in text


def test_a_card_has_test_and_train_intervals_beside_the_baselines():
    row = "0.900 0.869 to 0.931 0.400 0.369 to 0.431 0.940 0.920 to 0.960"
    pages = pages_of(factory.dataset())
    assert row in pages["d/m0.html"]
    assert "0.400 0.369 to 0.431 0.440 0.420 to 0.460" in pages["d/baseline.html"]


def test_a_card_states_comparisons_from_its_own_side():
    text = pages_of(factory.dataset())["d/m1.html"]
    assert "Forest inconclusive p = 0.60 −0.020 −0.060 to +0.020" in text


def test_a_pair_with_no_difference_is_untested_rather_than_inconclusive():
    dataset = factory.dataset()
    dataset["comparisons"][0].update(difference=None, low=None, high=None, p_adjusted=None)
    assert "Tree not tested" in pages_of(dataset)["d/m0.html"]


def test_a_card_gives_its_rank_and_its_verdict_against_the_baseline():
    assert "It ranks 1st of 3 and beats the baseline." in pages_of(factory.dataset())["d/m0.html"]


def test_the_final_test_set_stands_apart_and_does_not_reorder_models():
    dataset = factory.dataset()
    dataset["split"]["final_test_size"] = 77
    dataset |= factory.cohorts(final=factory.cohort("Final test set"))
    for name, value in [("m0", 0.611), ("m1", 0.755)]:
        dataset["models"][name]["final"] = {"metrics": {"f1": factory.score(value)}}
    before, after = pages_of(dataset)["index.html"].split("77 rows were set aside before")
    assert "0.755" not in before
    assert after.index("Forest 0.611") < after.index("Tree 0.755")


def test_pages_say_what_an_interval_describes():
    dataset = factory.dataset()
    assert "describe the training procedure" in pages_of(dataset)["index.html"]
    dataset["split"].update(method="holdout", folds=1, train_sizes=[400], test_sizes=[100])
    text = pages_of(dataset)["index.html"]
    assert "describe one fitted model" in text
    assert "training procedure" not in text


def test_two_methods_on_one_pair_are_shown_side_by_side():
    dataset = factory.dataset()
    overlap = {"a": "m1", "b": "m0", "metric": "f1", "difference": -0.02, "method": "overlap"}
    overlap.update(family="comparison 2", verdict="worse")
    overlap.update(a_interval=(0.71, 0.89), b_interval=(0.895, 0.999))
    dataset["comparisons"].append(overlap)
    row = (
        "inconclusive +0.020 (−0.020 to +0.060), p = 0.60 better 0.90 to 1.00 against 0.71 to 0.89"
    )
    assert row in pages_of(dataset)["index.html"]


@pytest.mark.parametrize("hardest", [factory.crowded, factory.scattered])
def test_pages_stay_small_when_every_cell_of_a_matrix_is_filled(draw, hardest):
    pages = render_study(factory.study(d=hardest(4)), draw)
    assert len(pages["demo/d/m0.html"].encode()) <= 300_000
    assert len(pages["demo/report.html"].encode()) <= 1_000_000


@pytest.mark.system
def test_the_index_is_rendered_without_the_chart_renderer():
    code = (
        "import sys; from evalreport.site.index import render_index; render_index([]);"
        "print('vl_convert' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_the_pipeline_marks_samplers_and_each_steps_tuned_parameters():
    dataset = factory.dataset(text="rbf")
    model = dataset["models"]["m0"]
    model["pipeline"].insert(0, {"name": "smote", "estimator": "SMOTE", "role": "sampler"})
    model["search"]["recommended"]["smote.k"] = 3
    model["search"]["refit"] = model["search"]["recommended"]
    assert (
        "Features 2 columns Sampler SMOTE Training rows only: test rows pass it by. Tuned k = 3 "
        "Estimator SVC C 1.5 Tuned depth = 0 Tuned kind = rbf"
    ) in pages_of(dataset)["d/m0.html"]


def test_the_leaders_score_reads_the_same_in_the_conclusion_and_on_its_card():
    dataset = factory.dataset()
    dataset["models"]["m0"]["metrics"]["f1"] = factory.score(0.914, width=0.07)
    view = view_of(dataset)
    assert view.primary_text("m0") == score_text(view.dataset.primary("m0"))
