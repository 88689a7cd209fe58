"""What a card, the methods and `evalreport fit` make of an adaptive search."""

import re
from pathlib import Path

import pytest

import evalreport
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from evalreport.execution.phases import tune
from evalreport.report.view import dataset_views
from evalreport.site.methods.paragraph import methods
from evalreport.site.pages import render_study
from tests.report import factory
from tests.report.drawers import undrawn
from tests.report.filled import figures, words
from tests.report.svg import drawn, tips

STUDY = """
    datasets.d.builtin = "diabetes"
    [evaluation]
    metrics = ["mae"]
    learning_curve = false
    split = {{ {split} }}
    [models.halved]
    estimator = "Ridge"
    search = {{ method = "halving", min_rows = 20, grid.alpha = [1e3, 0.1, 1e2, 1, 10, 1e4] }}
    [models.whole]
    estimator = "Ridge"
    search = {{ method = "halving", grid.alpha = [1e3, 0.1, 1e2, 1, 10, 1e4] }}
    [models.proposed]
    estimator = "Ridge"
    [models.proposed.search]
    method = "tpe"
    random.alpha = {{ low = 1e-4, high = 1, log = true }}
    candidates = 14
"""


def test_cards_and_methods_say_what_was_tried_and_dropped(project):
    results = project.results(STUDY.format(split="folds = 2, repeats = 1"))
    pages = {Path(path).name: text for path, text in render_study(results, undrawn).items()}
    halved, whole, proposed = (pages[f"{name}.md"] for name in ("halved", "whole", "proposed"))
    assert "| 1 | 49 | 221 | 3 | 6 | 4 |\n| 2 | 147 | 221 | 3 | 2 | 1 |" in halved
    assert "| Won | Out at rung 2 | Out at rung 1 |" in halved
    assert "| 10000 | 0 | 0 | 2 |" in halved
    assert "Halving saved nothing here" in whole
    assert "successive halving" not in whole
    assert "TPE over 14 candidates a split" in proposed
    assert proposed.count(" of 14 |") == 2
    assert "Scores at each rung" in pages["halved.html"]
    assert "Scores in the order tried" in pages["proposed.html"]
    written = methods(results, dataset_views(results))
    assert written.paragraphs[0].count("Successive halving") == 1
    assert "(Akiba et al., 2019) of 14 candidates" in written.paragraphs[0]
    assert {"Akiba", "Bergstra", "Jamieson"} <= {each.split()[0] for each in written.references}


@pytest.mark.parametrize("model", ["halved", "proposed"])
def test_fit_picks_the_winner_that_the_final_test_judged(project, model):
    path = project.write("s.toml", STUDY.format(split="folds = 2, repeats = 1, test_size = 0.2"))
    (evaluation,) = project.prepare(path)
    with evaluation.runner(project.pool, Cache(None), Progress()) as runner:
        winner = tune(evaluation.experiment.only([model]), runner)[model].winners[-1]
    assert evalreport.fit(path, model, jobs=1, cache=None)[-1].alpha == winner.candidate["alpha"]


def test_hundreds_of_candidates_and_equal_times_still_draw():
    dataset = factory.dataset()
    search = dataset["models"]["m0"]["search"]
    search["candidates"] = [{**search["candidates"][1], "fit_time": 0}] * 400
    by_rank, by_time = figures(dataset, "search", "m0")
    assert [len(tips(drawn(figure.chart))) for figure in (by_rank, by_time)] == [100, 100]
    assert "the best 300 of 400" in by_rank.table.notes[-1]


def test_candidates_whose_scores_read_alike_sort_by_them():
    dataset = factory.dataset()
    first, second, *_ = dataset["models"]["m0"]["search"]["candidates"]
    second["score"] = first["score"] - 1e-7
    table = figures(dataset, "search", "m0")[0].table
    column, values = table.columns.index("Inner score"), table.sort_values()
    assert table.rows[0][column] == table.rows[1][column]
    assert float(values[0, column]) > float(values[1, column])


def test_a_card_says_how_its_candidate_was_chosen_and_whether_it_overfits(project):
    results = project.results("""
        datasets.d.builtin = "diabetes"
        evaluation = { learning_curve = false, split.repeats = 1 }
        models.deep.estimator = "DecisionTreeRegressor"
        models.near.estimator = "KNeighborsRegressor"
        models.near.search.grid.n_neighbors = [10, 15, 20, 25]
    """)
    pages = render_study(results, undrawn)
    near, search = words(pages["study/d/near.html"]), results.datasets["d"].models["near"].search
    best = min(search.candidates, key=lambda candidate: candidate.score)
    assert best.params == search.recommended
    said = re.search(r"best inner score over all splits together, ([\d.]+\d)", near)
    assert float(said[1]) == pytest.approx(best.score, abs=0.5)
    assert "no sign of overfitting" in near
    assert "no sign of overfitting" not in pages["study/d/deep.html"]
