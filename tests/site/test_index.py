"""The list of studies: decisions first, their small charts, and a line for each fault."""

import re

import pytest

from evalreport.report.view import dataset_views
from evalreport.results.gates import Gate
from evalreport.site import podium
from evalreport.site.index import render_index
from tests.report import factory
from tests.report.filled import view_of, words

LEAK = {"code": "leaky-feature", "severity": "warning", "message": "A leak.", "columns": ["x"]}


def dataset(models=2, *findings, recommended=("m0",)):
    made = factory.dataset([f"Model {n}" for n in range(models)])
    made["conclusion"]["recommended"] = list(recommended)
    return made | {"findings": list(findings)}


def warning(model, message="It is weak.", code="weak-slice"):
    return {"code": code, "severity": "warning", "model": model, "message": message}


def scored(*scores):
    """A view of models with these (value, half-width), the last of which is the baseline."""
    made = dataset(len(scores) - 1)
    for model, score in zip(made["models"].values(), scores, strict=True):
        model["metrics"]["f1"] = factory.score(*score)
    return view_of(made)


def page_of(*datasets, gates=()):
    results = factory.study(**{f"d{n}": d | {"title": f"Site {n}"} for n, d in enumerate(datasets)})
    return render_index([results.model_copy(update={"gates": list(gates)})])["index.html"]


def in_view(page):
    return words(re.sub(r"(?s)</summary>.*?</details>", "", page))


def gate(name, bound=1, message="Too low."):
    terms = {"model": "m0", "metric": "f1", "rule": "at_least", "on": "estimate", "observed": 0.9}
    return Gate(dataset=name, bound=bound, passed=False, message=message, **terms)


def crashed(error):
    made = dataset()
    made["models"]["m1"] = {"title": "Model 1", "status": "failed", "error": error}
    return made | {"comparisons": []}


@pytest.mark.parametrize("muted", [False, True])
def test_only_a_finding_that_voids_stands_ahead_of_the_decision(muted):
    leak = LEAK | {"voids": {"m1": "reads a leak"}, "muted": muted}
    text = in_view(page_of(dataset(2, leak, warning("m0")), gates=[gate("d0")]))
    lines = ["Void Model 1: A leak.", "Use Model 0."]
    if muted:
        lines = ["Use Model 0.", "Muted A leak."]
    positions = [text.index(line) for line in [*lines, "Gate failed", "Model 0: It is weak."]]
    assert positions == sorted(positions)


@pytest.mark.parametrize(("model", "is_shown"), [(None, True), ("m0", True), ("m1", False)])
def test_a_warning_is_in_view_unless_it_is_about_a_losing_model(model, is_shown):
    page = page_of(dataset(2, warning(model)))
    assert "It is weak." in page
    assert ("It is weak." in in_view(page)) == is_shown
    assert ("1 warning about another model" in page) != is_shown


def test_a_warning_about_the_leader_of_the_ranking_is_in_view():
    results = factory.ranked(("A", "B"), 3)
    changed = factory.study(d=dataset(2, warning("m0"), recommended=["m1"])).datasets["d"]
    results = results.model_copy(update={"datasets": results.datasets | {"d0": changed}})
    assert "It is weak." in in_view(render_index([results])["index.html"])
    unranked = results.model_copy(update={"ranking": None})
    assert "It is weak." not in in_view(render_index([unranked])["index.html"])


@pytest.mark.parametrize(
    ("messages", "line"),
    [
        (["Weak."] * 7, "Model 0, on all 7 datasets: Weak."),
        (["Weak."] * 2, "Model 0, on both datasets: Weak."),
        (["Weak.", None, "Weak."], "Model 0, on Site 0 and Site 2: Weak."),
        ([None, "Weak.", "Weaker."], "Model 0, on 2 of 3 datasets. On Site 1: Weak."),
    ],
)
def test_a_warning_on_several_datasets_is_one_line_that_says_whose_words_it_quotes(messages, line):
    text = words(page_of(*(dataset(2, *[warning("m0", m)] * bool(m)) for m in messages)))
    assert (text.count("Warning"), line in text) == (1, True)


def test_a_shared_line_quotes_a_dataset_on_which_its_model_is_recommended():
    page = page_of(
        dataset(2, warning("m1", "One.")), dataset(2, warning("m1", "Two."), recommended=["m1"])
    )
    assert "On Site 1: Two." in in_view(page)


def test_different_faults_keep_their_own_lines():
    twice = dataset(2, warning("m0", "One."), warning("m0", "Two."))
    other = dataset(2, warning("m0", "Three.", "overfitting"))
    text = in_view(page_of(twice, other, gates=[gate("d0", 1, "Four."), gate("d1", 2, "Five.")]))
    assert all(f": {said}." in text for said in ("One", "Two", "Three", "Four", "Five"))


def test_a_crash_and_a_gate_on_seven_datasets_are_a_line_each_with_the_cause():
    page = page_of(
        *[crashed("ValueError: no. Not <b>this</b>.")] * 7, gates=[gate(f"d{n}") for n in range(7)]
    )
    text = in_view(page)
    assert "Failed Model 1, on all 7 datasets: ValueError: no. Not <b>this</b>." in text
    assert (text.count("ValueError"), text.count("Too low.")) == (1, 1)


def test_a_crash_and_a_failed_gate_follow_the_first_decision_and_warnings_the_last():
    text = in_view(page_of(dataset(2, warning("m0")), crashed("KeyError"), gates=[gate("d1")]))
    lines = ["Use Model 0.", "Too low.", "KeyError"]
    positions = [*map(text.index, lines), text.rindex(lines[0]), text.index("It is weak.")]
    assert positions == sorted(positions)


@pytest.mark.parametrize(("gates", "more"), [(4, False), (5, True)])
def test_many_failed_gates_fold_but_never_hide_a_crash(gates, more):
    text = in_view(page_of(crashed("KeyError"), gates=[gate("d0", n) for n in range(gates)]))
    assert (text.count("Too low."), "1 more failed gate" in text) == (4, more)
    assert "KeyError" in text


def test_every_recommended_model_is_charted_with_the_leaders_and_the_baseline():
    chart = podium.of_dataset(view_of(dataset(12, recommended=["m0", "m7", "m9"])))
    assert [p.link.model for p in chart.places] == ["m0", "m1", "m2", "m3", "m7", "m9", "baseline"]
    assert [p.link.model for p in chart.places if p.is_recommended] == ["m0", "m7", "m9"]
    assert chart.heading == "6 of 12 models"
    assert podium.of_dataset(view_of(dataset(4))).heading == "4 models"


def test_dots_and_bars_lie_where_their_scores_do():
    chart = podium.of_dataset(scored((0.9, 0.1), (0.7, 0.05), (0.5, 0)))
    assert [(p.dot, p.bar) for p in chart.places] == [(80, (60, 100)), (40, (30, 50)), (0, None)]
    assert chart.reference == 0


@pytest.mark.parametrize(("baseline", "arrow", "reference"), [(0.61, "", 0), (0.59, "←", None)])
def test_a_score_far_from_the_leaders_becomes_an_arrow(baseline, arrow, reference):
    chart = podium.of_dataset(scored((0.88, 0.02), (0.82, 0.02), (baseline, 0)))
    assert (chart.places[-1].arrow, chart.reference) == (arrow, reference)


def test_equal_exact_scores_share_the_middle_of_the_scale():
    assert [p.dot for p in podium.of_dataset(scored((0.5, 0), (0.5, 0))).places] == [50, 50]


def test_the_ranking_is_charted_from_the_first_rank_to_the_last():
    results = factory.ranked(tuple("ABCDE"), 3)
    chart = podium.of_ranking(results.ranking, dataset_views(results)[0])
    assert ([p.dot for p in chart.places], chart.heading) == ([0, 25, 50, 75], "4 of 5 models")


@pytest.mark.parametrize(("datasets", "decisions"), [(2, 2), (5, 3), (6, 0)])
def test_a_ranking_speaks_for_the_datasets_only_if_there_are_enough(datasets, decisions):
    page = render_index([factory.ranked(("A", "B"), datasets)])["index.html"]
    assert (in_view(page).count("Use A."), page.count("Use A.")) == (decisions, datasets)
    assert f"Over {datasets} datasets" in in_view(page)


def test_the_key_names_a_level_only_if_all_datasets_share_it():
    assert "is the 95% interval" in words(page_of(dataset(), dataset()))
    assert "is the interval" in words(page_of(dataset(), dataset() | {"confidence": 0.9}))
