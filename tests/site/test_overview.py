"""The page of a study of several datasets."""

import pytest

from evalreport.report.blocks import Details, visible
from evalreport.report.figures import Cell, Figure
from evalreport.report.view import dataset_views
from evalreport.results.findings import Void
from evalreport.site.pages import render_study
from evalreport.site.sections import overview, ranking
from tests.report import factory
from tests.report.drawers import undrawn
from tests.report.filled import flattened, words


def ranked(models, datasets):
    return factory.ranked([f"Model {n}" for n in range(models)], datasets)


def changed(results, name, **fields):
    dataset = results.datasets[name].model_copy(update=fields)
    return results.model_copy(update={"datasets": results.datasets | {name: dataset}})


def deciding(results, *recommended):
    """The results with a decision of its own on each dataset, which recommends these models."""
    for (name, dataset), models in zip(results.datasets.items(), recommended, strict=True):
        fields = {"decision": f"Decided on {name}.", "recommended": models}
        results = changed(results, name, conclusion=dataset.conclusion.model_copy(update=fields))
    return results


def scores(results):
    return ranking.models_by_datasets(results, dataset_views(results))


def opening(results):
    return list(visible(ranking.of_study(results, dataset_views(results)), "html"))


def decisions(results):
    sections = overview.sections(results, dataset_views(results))
    return next(section.html for section in sections if section.anchor == "datasets")


def plain(cells):
    return [Cell.of(cell).plain for cell in cells]


def test_each_score_has_its_interval_and_a_star_if_it_could_be_the_best():
    table = scores(ranked(2, 2))
    assert plain(table.columns) == ["Dataset", "Model 0", "Model 1", "Baseline"]
    assert plain(table.rows[0])[1:3] == ["0.900 (* 0.869 to 0.931)", "0.880 (0.849 to 0.911)"]
    assert table.notes == [
        "F1 (higher is better) on test rows, with 95% intervals. "
        "A model marked * could be the best on that dataset."
    ]
    assert table.key == "models-by-datasets"


def test_a_model_with_no_rival_gets_no_star():
    table = scores(ranked(1, 2))
    assert "*" not in "".join([*plain(table.rows[0]), *table.notes])


def test_mixed_metrics_and_levels_are_not_summed_up_as_one():
    table = scores(changed(ranked(2, 2), "d1", primary_metric="log_loss", confidence=0.9))
    assert [row[0].detail for row in table.rows] == [
        "F1 (higher is better)",
        "Log loss (lower is better)",
        "",
    ]
    assert table.notes[0].startswith("Scores on test rows, with intervals.")


def test_a_score_that_is_void_failed_or_not_run_says_so():
    results = ranked(3, 2)
    models = results.datasets["d1"].models
    void = models["m0"].model_copy(update={"void": [Void(code="leaky-feature", reason="leaks")]})
    failed = void.model_copy(update={"status": "failed", "metrics": {}})
    table = scores(changed(results, "d1", models={"m0": void, "m1": failed}))
    assert plain(table.rows[1])[1:4] == ["0.900 (void)", "failed", "not run"]
    assert "A void score" in table.notes[0]


@pytest.mark.parametrize(
    ("models", "datasets", "first"), [(6, 2, "Dataset"), (7, 2, "Model"), (7, 8, "Dataset")]
)
def test_many_models_go_down_the_table(models, datasets, first):
    assert scores(ranked(models, datasets)).columns[0] == first


@pytest.mark.parametrize(("models", "rows", "summary"), [(15, 16, None), (16, 11, "6 more models")])
def test_a_long_table_folds_its_last_models_but_not_the_baseline(models, rows, summary):
    start, tail = scores(ranked(models, 2)).unfolded()
    assert (len(start.rows), tail and tail.summary) == (rows, summary)
    assert [row[0] for row in start.rows[:2]] == ["Baseline", "Model 0"]


@pytest.mark.parametrize(
    ("models", "key", "rows"), [(10, "critical-difference-diagram", 10), (11, "leading-models", 6)]
)
def test_the_decision_is_followed_by_a_chart_that_fits_the_screen(models, key, rows):
    blocks = opening(ranked(models, 2))
    assert (blocks[0].style, blocks[1].key, len(blocks[1].chart.rows)) == ("conclusion", key, rows)
    figures = [block for block in flattened(blocks) if isinstance(block, Figure)]
    assert len(figures[-1].chart.rows) == models
    assert all(len(figure.caption) <= 150 for figure in figures)


@pytest.mark.parametrize(("datasets", "has_bar"), [(6, True), (7, False)])
def test_the_caption_explains_a_bar_only_if_there_is_one(datasets, has_bar):
    figure = opening(ranked(3, datasets))[1]
    assert (bool(figure.chart.cliques), "thick bar" in figure.caption) == (has_bar, has_bar)


@pytest.mark.parametrize(("models", "is_adjusted"), [(2, False), (3, True)])
def test_one_pair_is_not_called_adjusted(models, is_adjusted):
    text = words(render_study(ranked(models, 2), undrawn)["demo/index.html"])
    said = ["Adjusted p", "allow for testing", "Holm", "Friedman"]
    assert [phrase in text for phrase in said] == [is_adjusted] * 4


def test_a_decision_on_several_datasets_is_said_once():
    (facts,) = decisions(ranked(2, 7))
    (fact,) = facts.content
    assert fact.content == "Use Model 0."
    assert [link.dataset for link in fact.name[::2]] == [f"d{n}" for n in range(7)]


@pytest.mark.parametrize(("datasets", "is_folded"), [(5, False), (6, True)])
def test_decisions_fold_only_if_there_are_enough_datasets_to_rank(datasets, is_folded):
    blocks = decisions(deciding(ranked(2, datasets), *[["m0"]] * datasets))
    assert isinstance(blocks[-1], Details) == is_folded


def test_the_tally_counts_the_datasets_that_recommend_each_model():
    results = deciding(ranked(2, 6), ["m1"], ["m1"], ["m1", "m0"], ["m0"], ["m1"], [])
    tally = "Model 1 is recommended on 4 of 6 datasets and Model 0 on 2."
    assert decisions(results)[0].content == tally
    assert len(decisions(deciding(ranked(2, 6), *[[]] * 6))) == 1


def test_with_no_ranking_the_decisions_come_first():
    results = ranked(1, 2).model_copy(update={"description": "Our question."})
    page = render_study(results, undrawn)["demo/index.html"]
    assert page.index("Use Model 0.") < page.index("Our question.") < page.index('id="scores"')
