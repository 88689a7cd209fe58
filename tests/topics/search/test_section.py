"""What a card, the methods and `evalreport fit` make of a search."""

import re
from pathlib import Path

import pytest

import evalreport
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from evalreport.execution.phases import tune
from evalreport.report.blocks import Details, Flow, Paragraph
from evalreport.report.figures import Table
from evalreport.report.view import dataset_views
from evalreport.site.methods.paragraph import methods
from evalreport.site.pages import render_study
from tests.report import factory
from tests.report.drawers import undrawn
from tests.report.filled import blocks, figures, pages_of, words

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


def searched(wins, **fields):
    """Made-up results in which the candidate of depth `i` won `wins[i]` splits."""
    dataset = factory.dataset()
    search = dataset["models"]["m0"]["search"]
    for depth, candidate in enumerate(search["candidates"]):
        candidate.update(params={"depth": depth}, wins=wins.get(depth, 0))
    chosen = [{"depth": depth} for depth, won in wins.items() for _ in range(won)]
    search.update(chosen=chosen, recommended={"depth": 0}, **fields)
    return dataset


def paragraphs(dataset):
    """The text of the section's paragraphs, with code in backticks."""
    return [
        "".join(part if isinstance(part, str) else f"`{part.text}`" for part in paragraph.content)
        for paragraph in blocks(dataset, "search", "m0", Paragraph)
    ]


@pytest.mark.parametrize(
    ("wins", "said"),
    [
        ({2: 1}, "Its one split chose `depth = 2`."),
        ({2: 5}, "All 5 splits chose `depth = 2`."),
        ({0: 1, 2: 4}, "The splits most often chose `depth = 2` (4 of 5)."),
        ({0: 1, 1: 1, 2: 2}, "The splits most often chose `depth = 2` (2 of 4)."),
        ({0: 2, 1: 1, 2: 2}, "The 5 splits chose 3 different candidates, none more than 2 times."),
        ({0: 1, 1: 1, 2: 1}, "Each of the 3 splits chose a different candidate."),
    ],
)
def test_a_card_says_what_the_splits_chose_and_that_fit_may_differ(wins, said):
    afresh = "“evalreport fit” searches again, and may choose otherwise."
    assert paragraphs(searched(wins))[0] == f"{said} {afresh}"


def test_the_refits_parameters_come_first_and_are_the_only_ones_in_the_diagram():
    dataset = searched({0: 5}, refit={"depth": 7}) | factory.cohorts(final=factory.cohort("Final"))
    answer = paragraphs(dataset)[0]
    assert answer.startswith("It uses `depth = 7` in the fit that the final test judges")
    assert answer.endswith("All 5 splits chose `depth = 0`.")
    assert blocks(dataset, "pipeline", "m0", Flow)[0].content[-1].tuned == {"depth": "7"}
    # Results that an older version stored have a final test, but not its parameters.
    del dataset["models"]["m0"]["search"]["refit"]
    assert "It uses" not in paragraphs(dataset)[0]
    assert blocks(dataset, "pipeline", "m0", Flow)[0].content[-1].tuned == {"depth": ""}


def test_a_tie_for_the_best_inner_score_and_failures_are_counted():
    dataset = searched({0: 5})
    candidates = dataset["models"]["m0"]["search"]["candidates"]
    assert "for depth = 0. " in paragraphs(dataset)[-1]
    assert blocks(dataset, "search", "m0", Details)[0].summary == "The 12 candidates"
    candidates[1]["rank"] = 1
    candidates[5].update(error="No.", score=None, rank=None)
    assert "for depth = 0 and 1 other." in paragraphs(dataset)[-1]
    assert blocks(dataset, "search", "m0", Details)[0].summary.endswith("of which 1 failed")
    for candidate in candidates:
        candidate.update(score=None, rank=None)
    assert paragraphs(dataset)[-1].startswith("No candidate has a score in every split")


def test_a_void_test_score_is_not_one_to_quote():
    dataset = factory.dataset() | {"findings": []}
    assert "the one to quote" in pages_of(dataset)["d/m0.html"]
    dataset["models"]["m0"]["void"] = [{"code": "leaky-feature", "reason": "reads a leak"}]
    assert "the one to quote" not in pages_of(dataset)["d/m0.html"]


def test_a_void_models_card_says_so_where_it_offers_a_fit():
    dataset = factory.dataset() | {"findings": []}
    dataset["models"]["m0"]["command"] = "evalreport fit demo.toml --model m0"
    assert "To fit and save it:" in pages_of(dataset)["d/m0.html"]
    dataset["models"]["m0"]["void"] = [{"code": "leaky-feature", "reason": "reads a leak"}]
    assert "Its void scores say nothing of how it will do." in pages_of(dataset)["d/m0.html"]


def test_a_markdown_card_lists_the_candidates_without_their_times():
    study = factory.study(d=factory.dataset())
    card = render_study(study, undrawn)["demo/d/m0.md"]
    head, _, *rows = card[card.index("| Rank") :].split("\n\n")[0].splitlines()
    assert head.endswith("| Splits won |")
    assert len(rows) == len(study.datasets["d"].models["m0"].search.candidates)


def test_hundreds_of_candidates_are_cut_short_but_for_winners_and_never_drawn():
    dataset = factory.dataset()
    search = dataset["models"]["m0"]["search"]
    search["candidates"] = [search["candidates"][1]] * 399 + [search["candidates"][2]]
    (table,) = blocks(dataset, "search", "m0", Table)
    assert len(table.rows) == 301
    assert "the best 300 of 400" in table.notes[-1]
    assert figures(dataset, "search", "m0") == []


def test_candidates_whose_scores_read_alike_sort_by_them():
    dataset = factory.dataset()
    first, second, *_ = dataset["models"]["m0"]["search"]["candidates"]
    second["score"] = first["score"] - 1e-7
    (table,) = blocks(dataset, "search", "m0", Table)
    column, values = table.columns.index("Inner score"), table.sort_values()
    assert table.rows[0][column] == table.rows[1][column]
    assert float(values[0, column]) > float(values[1, column])


def test_a_card_says_which_candidate_is_best_on_average(project):
    results = project.results("""
        datasets.d.builtin = "diabetes"
        evaluation = { learning_curve = false, split.repeats = 1 }
        models.near.estimator = "KNeighborsRegressor"
        models.near.search.grid.n_neighbors = [10, 15, 20, 25]
    """)
    pages = render_study(results, undrawn)
    near, search = words(pages["study/d/near.html"]), results.datasets["d"].models["near"].search
    best = min(search.candidates, key=lambda candidate: candidate.score)
    assert best.params == search.recommended
    said = re.search(r"best inner score of one candidate is ([\d.]+\d)", near)
    assert float(said[1]) == pytest.approx(best.score, abs=0.5)


@pytest.mark.parametrize(
    ("alphas", "outcome"),
    [([1, 10], "unchecked"), ([1, 10, 100], "note"), ([0, 0.1, 10, 100], "passed")],
)
def test_an_edge_is_checked_only_among_three_values(project, alphas, outcome):
    dataset = project.dataset(f"""
        datasets.d.builtin = "diabetes"
        evaluation = {{ learning_curve = false, split.repeats = 1 }}
        models.m = {{ estimator = "Ridge", search.grid.alpha = {alphas} }}
    """)
    notes = [finding.message for finding in dataset.findings if finding.code == "search-at-edge"]
    said = "Averaged over the splits, the search does best at alpha = 1, the smallest value tried"
    assert [note.startswith(said) for note in notes] == [True] * (outcome == "note")
    assert ("search-at-edge" in {check.code for check in dataset.checks}) == (outcome == "passed")
