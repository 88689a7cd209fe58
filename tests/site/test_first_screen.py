"""What stands at the top of a study's page and of a card, and what is folded."""

import re

import pytest

from evalreport.report.blocks import Details, Paragraph
from evalreport.report.charts.drawing import draw_chart
from evalreport.report.figures import Table
from evalreport.results.gates import Gate
from evalreport.site.pages import render_study
from tests.report import decided, factory
from tests.report.drawers import undrawn
from tests.report.filled import blocks, figures, flattened, words


def concluded(found, **more):
    return decided.study(found, **more).datasets["d"]


def page(results, path="index.html"):
    return render_study(results, undrawn)[f"demo/{path}"].split("<main")[1]


def in_view(html):
    """The words that a screen shows before anything is unfolded."""
    innermost = r"<details[^>]*>\s*<summary>([^<]*)</summary>(?:(?!<details).)*?</details>"
    while "<details" in html:
        html = re.sub(innermost, r" \1 ", html, flags=re.S)
    return words(html)


def warning(model, message):
    return {"code": "fit-warning", "severity": "warning", "model": model, "message": message}


def gate(model, *, passed, metric="f1"):
    fields = {"dataset": "d", "metric": metric, "rule": "at_least", "bound": 1, "on": "estimate"}
    return Gate(model=model, observed=0.9, passed=passed, message=f"Of {model}.", **fields)


def crash(found, model, error):
    found["models"][model] = {"title": model, "status": "failed", "error": error}


def test_only_a_void_stands_before_the_decision_and_only_failures_before_the_chart():
    found = decided.dataset("A", "B")
    void = {"code": "leaky-feature", "message": "A leak.", "voids": {"m1": "leaks"}}
    found["findings"] = [warning(None, "On the data."), warning(None, "") | void]
    crash(found, "broken", "ValueError: no.")
    gates = [gate("m0", passed=True), gate("m1", passed=False)]
    results = decided.study(found).model_copy(update={"gates": gates})
    marks = ["A leak.", '"conclusion"', "ValueError: no.", "Of m1.", "<figure", "On the data."]
    places = [page(results).index(mark) for mark in [*marks, "Of m0."]]
    assert places == sorted(places)


def test_warnings_about_the_chosen_model_and_the_data_are_in_view_and_the_rest_are_folded():
    found = decided.dataset("A", "B")
    found["findings"] = [warning(m, f"About {m}.") for m in (None, "m0", "m1")]
    html = page(decided.study(found))
    assert "About None." in in_view(html)
    assert "About m0." in in_view(html)
    assert "About m1." in html
    assert "About m1." not in in_view(html)
    assert "1 warning on other models" in in_view(html)
    assert "About m1." in in_view(page(decided.study(found, failing="m0")))


@pytest.mark.parametrize(("gates", "folded"), [(3, []), (4, ["2 more gates failed"])])
def test_many_failures_fold_but_a_crash_and_a_failed_gate_stay_in_view(gates, folded):
    found = decided.dataset("A", "B")
    for name in ("x", "y"):
        crash(found, name, "ValueError: the same.")
    failed = {"gates": [gate("m1", passed=False)] * gates}
    shown = in_view(page(decided.study(found).model_copy(update=failed)))
    assert "x , y have no scores. ValueError: the same." in shown
    assert shown.count("Gate failed") == (2 if folded else 3)
    assert re.findall(r"\d more gates? failed", shown) == folded


def test_one_crash_on_several_datasets_is_one_line_atop_the_study():
    datasets = {name: factory.dataset(text=name.upper() * 2) | {"findings": []} for name in "abc"}
    for name in "ab":
        crash(datasets[name], "x", "ValueError: no.")
    shown = in_view(page(factory.study(**datasets)))
    assert "Failed x, on AA and BB: ValueError: no." in shown[:200]
    assert shown.count("ValueError") == 1


def test_a_failed_gate_explains_a_metric_that_nothing_above_it_has():
    found = decided.dataset("A")
    found["metrics"]["log_loss"]["meaning"] = "an error"
    for metric, explained in (("log_loss", True), ("f1", False)):
        gates = {"gates": [gate("m0", passed=False, metric=metric)]}
        shown = in_view(page(decided.study(found).model_copy(update=gates)))
        assert bool(re.search(r"Of m0\. (Log loss|F1) is", shown)) == explained


def test_every_metric_and_the_baseline_are_explained_once():
    found = decided.dataset("A", "B")
    found["metrics"]["log_loss"]["meaning"] = "an error"
    found["models"]["baseline"]["notes"] = ["It always says no."]
    for path in ("index.html", "d/m0.html"):
        shown = in_view(page(decided.study(found), path))
        for sentence in ("F1 is a score", "Log loss is an error.", "It always says no."):
            assert shown.count(sentence) == 1


def test_methods_are_named_only_under_method():
    found = decided.dataset("A", "B")
    found["methods"]["t"] |= {"title": "Our own rule", "own": True}
    found["comparisons"].append(factory.comparison("m0", "m1", 0.02, "comparison 1"))
    for path, anchor in (("index.html", "d.method"), ("d/m0.html", "d.card.m0.method")):
        before, under = page(decided.study(found), path).split(f'id="{anchor}"')
        assert "Our own rule" not in before
        assert "family" not in words(before)
        assert re.search("Our own rule .* Used for F1, log loss and comparisons", words(under))


@pytest.mark.parametrize(
    ("train", "said"),
    [
        (0.930, "Its F1 on training rows is not clearly better than on test rows."),
        (0.932, "It fits its training rows better than new ones: F1 0.932 against 0.900."),
        (1.0, "It fits its training rows better than new ones: F1 1.000 against 0.900."),
    ],
)
def test_a_training_score_past_the_test_interval_is_said_to_be_better(train, said):
    found = decided.dataset("A")
    found["models"]["m0"]["metrics"]["f1"]["train"] = train
    (lead,) = [p.content for p in blocks(found, "scores", "m0", Paragraph) if p.style == "lead"]
    assert said in lead
    assert "no sign" not in lead


@pytest.mark.parametrize(("train", "is_better"), [(0.27, False), (0.26, True)])
def test_for_a_loss_the_lower_end_decides(train, is_better):
    found = decided.dataset("A") | {"primary_metric": "log_loss"}
    found["models"]["m0"]["metrics"]["log_loss"]["train"] = train
    lead = blocks(found, "scores", "m0", Paragraph)[0].content
    assert ("better than new ones" in lead) == is_better


@pytest.mark.parametrize(("low", "said"), [(0.911, True), (0.912, False)])
def test_the_caption_speaks_of_overlap_only_where_a_beaten_bar_overlaps(low, said):
    found = decided.dataset("A", "B")
    found["models"]["m0"]["metrics"]["f1"] |= {"value": 0.95, "low": low, "high": 0.99}
    found["models"]["m1"]["metrics"]["f1"]["high"] = 0.911
    found["comparisons"][0].update(low_adjusted=0.01, verdict="better")
    assert ("can overlap" in figures(concluded(found), "leaderboard")[0].caption) == said


def many(models):
    found = decided.dataset(*(f"M{i}" for i in range(models)))
    found["models"]["baseline"]["metrics"]["f1"] = factory.score(-0.2)
    return concluded(found)


@pytest.mark.parametrize(("models", "headings"), [(6, []), (7, ["3 of 7 could be the best"])])
def test_from_seven_models_those_that_could_be_best_are_counted(models, headings):
    figure = figures(many(models), "leaderboard")[0]
    assert [row.heading for row in figure.chart.rows if row.heading][:1] == headings
    assert ("could be the best" in figure.caption) == bool(headings)


def test_49_models_are_divided_and_their_comparisons_folded():
    dataset = many(49)
    rows = figures(dataset, "leaderboard")[0].chart.rows
    headings = {row.label: row.heading for row in rows if row.heading}
    assert headings == {"M0": "3 of 49 could be the best", "M3": "Beaten by a model above"}
    assert [row.hollow for row in rows] == [False] * 3 + [True] * 47
    assert {row.label: row.remark for row in rows if row.remark} == {"M0": "Recommended"}
    section = blocks(dataset, "comparisons")
    folded = {id(b) for d in section if isinstance(d, Details) for b in flattened(d.content)}
    assert {type(block) for block in section if id(block) not in folded} == {Paragraph, Details}


@pytest.mark.parametrize("width", [0, 1])
@pytest.mark.parametrize("models", [4, 49])
def test_no_row_of_a_leaderboard_is_a_screen_from_an_axis(models, width):
    svg = draw_chart(figures(many(models), "leaderboard")[0].charts[width]).svg
    height = float(re.search(r'viewBox="0 0 \d+ (\d+)', svg)[1])
    axes = len(re.findall(r">0\.80?</text>", svg)) or len(re.findall(r">0\.5</text>", svg))
    assert axes == 1 if models == 4 else height / axes < 500


def test_a_pair_with_a_void_score_has_no_verdict():
    found = decided.dataset("A", "B", "C", "D")
    found["models"]["m0"]["void"] = [{"code": "leaky-feature", "reason": "leaks"}]
    dataset = concluded(found)
    rows = figures(dataset, "comparisons")[0].chart.rows
    assert {row.remark for row in rows if "void" in row.label + row.detail} == {"Void"}
    assert {row[1].text for row in blocks(dataset, "scores", "m0", Table)[1].rows} == {"void"}
    assert blocks(dataset, "comparisons", kind=Paragraph)[0].content.startswith(
        "B is better than the baseline; it cannot be told from C and D."
    )


@pytest.mark.parametrize(("void", "remark"), [("m0", "Best of the rest"), ("m1", "Best")])
def test_a_model_under_a_void_score_is_only_the_best_of_the_rest(void, remark):
    found = decided.dataset("A", "B")
    found["models"][void]["void"] = [{"code": "leaky-feature", "reason": "leaks"}]
    assert figures(concluded(found), "leaderboard")[0].chart.rows[0].remark == remark


def test_a_cards_lines_lead_to_its_sections():
    html = page(decided.study(decided.dataset("A", "B")), "d/m0.html")
    (glance,) = re.findall(r'<dl class="facts glance">.*?</dl>', html, flags=re.S)
    links = dict(re.findall(r'href="#([^"]+)">([^<]+)', glance))
    assert {"Calibration", "Slices", "More data"} <= set(links.values())
    assert all(f'id="{anchor}"' in html for anchor in links)


@pytest.mark.parametrize(("needed", "lines"), [(900, 1), (None, 0)])
def test_with_no_learning_curve_the_line_on_more_data_is_what_would_settle_a_pair(needed, lines):
    found = decided.dataset("A", "B")
    found["models"]["m0"]["learning_curve"] = None
    step = {"detectable": None, "unit": "rows", "available": 500, "needed": needed}
    found["comparisons"][0]["next_step"] = step
    shown = in_view(page(decided.study(found), "d/m0.html"))
    assert shown.count("More data About 900 rows (now 500) would tell it from B") == lines
    assert shown.count("More data") == lines


@pytest.mark.parametrize(
    ("model", "failing", "said"),
    [("m0", None, "this model"), ("m1", None, "A"), ("m0", "m0", "B")],
)
def test_a_card_says_which_model_the_study_recommends(model, failing, said):
    results = decided.study(decided.dataset("A", "B"), failing=failing)
    assert f"The study recommends {said}." in words(page(results, f"d/{model}.html"))


def test_a_baselines_card_is_a_few_lines_and_keeps_its_scores():
    html = page(decided.study(decided.dataset("A", "B")), "d/baseline.html")
    assert len(in_view(html).split()) < 90
    assert "<figure" not in html
    assert "Log loss" in html


@pytest.mark.parametrize("model", ["m0", "m1"])
def test_a_disparity_that_the_decision_states_has_no_box_beside_it(model):
    found = decided.dataset("A", "B")
    found["findings"] = [warning(model, "Unlike.") | {"code": "disparity", "columns": ["sex"]}]
    results = decided.study(found)
    is_stated = "treats people" in results.datasets["d"].conclusion.decision
    assert (is_stated, "Unlike." in page(results)) == (model == "m0", model == "m1")
    card = in_view(page(results, f"d/{model}.html"))
    assert ("reservations: A treats people" in card, "Unlike." in card) == (
        is_stated,
        not is_stated,
    )
