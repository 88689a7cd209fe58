import pytest

from evalreport.report.figures import Cell, Table
from evalreport.site.pages import render_study
from tests.report import factory
from tests.report.drawers import undrawn
from tests.report.filled import blocks, figures, pages_of
from tests.report.svg import dots, drawn, place, texts, tips


def with_one_fit(dataset, **fields):
    coefficients = dataset["models"]["m0"]["coefficients"]
    coefficients.update({"rows": 400, "unit": "group", "units": 80} | fields)
    terms = coefficients["equations"][0]["terms"]
    for term in terms:
        term["estimate"] = 2 * term["value"]
    return terms


def test_odds_ratios_name_their_reference_and_come_with_their_own_interval():
    dataset = factory.explained(factory.dataset(classes=("well", "ill")))
    intercept, income, category = with_one_fit(dataset)
    intercept.update(no_interval="separated")
    income.update(low=0.00001, high=0.00007)
    category.update(low=-3, high=5.77)
    (table,) = blocks(dataset, "coefficients", "m0", Table)
    intercept, income, category = table.rows
    assert intercept[1].detail == "no interval: some rows' outcomes are predicted perfectly"
    assert intercept[2:] == ["", Cell("−5.00")]
    assert income[2] == Cell("1.000040", "1.000010 to 1.000070")
    assert category[1:3] == [Cell("(missing), against north"), Cell("4.00", "0.05 to 320.54")]
    page = pages_of(dataset)["d/m0.html"]
    assert "the odds of “ill” against “well”" in page
    assert "from one fit on all 400 rows" in page
    assert "take the 80 groups to be independent" in page


def test_a_card_says_why_it_has_no_intervals():
    dataset = factory.explained(factory.dataset())
    with_one_fit(dataset, unit=None, no_intervals="Lasso chooses columns.")
    page = pages_of(dataset)["d/m0.html"]
    assert "They have no confidence intervals. Lasso chooses columns." in page
    assert "sandwich" not in page


def test_stored_results_show_their_mean_and_never_their_range_over_splits():
    dataset = factory.explained(factory.dataset(classes=("well", "ill")))
    (table,) = blocks(dataset, "coefficients", "m0", Table)
    assert [row[2:] for row in table.rows[1:]] == [
        ["1.000020", Cell("0.0000200")],
        ["2.00", Cell("0.693")],
    ]
    assert "the mean over 10 fits" in pages_of(dataset)["d/m0.html"]


def test_a_regression_has_no_odds_ratios():
    page = pages_of(factory.explained(factory.dataset(classes=())))["d/m0.html"]
    assert "what a term adds to the prediction" in page
    assert "odds" not in page.lower()


def test_a_card_says_why_it_has_no_coefficients_and_only_if_they_were_asked_for():
    dataset = factory.dataset()
    dataset["models"]["m0"]["coefficients"] = {"reason": "PCA mixes the columns."}
    pages = pages_of(dataset)
    assert "No coefficients are given. PCA mixes the columns." in pages["d/m0.html"]
    assert "oefficients" not in pages["d/m1.html"]
    assert "Partial dependence" not in pages["d/m1.html"]


def test_numbers_are_drawn_to_scale_and_categories_by_name():
    numbers, categories = figures(factory.explained(factory.dataset()), "dependence", "m0")
    (a, a_y), (b, b_y), (c, c_y) = dots(drawn(numbers.chart))
    assert [(b - a) / (c - a), (b_y - a_y) / (c_y - a_y)] == pytest.approx([0.25, 0.25], abs=0.01)
    assert numbers.caption == "It is lowest at 0.5 (0.200) and highest at 2.5 (0.600)."
    assert tips(drawn(categories.chart))[1].endswith("0.300 (splits: 0.250 to 0.350)")


def test_many_classes_get_a_table_each_and_three_lines():
    dataset = factory.explained(factory.dataset(classes=tuple("abcdef")))
    assert len(blocks(dataset, "coefficients", "m0", Table)) == 5
    numbers, _ = figures(dataset, "dependence", "m0")
    assert [key.label for key in numbers.legend] == ["b", "c", "d"]
    assert "the 3 classes that it moves most" in numbers.caption


def test_users_text_stays_text():
    dataset = factory.explained(factory.dataset(), "<blink>a|b")
    pages = render_study(factory.study(d=dataset), undrawn)
    assert "&lt;blink&gt;a|b" in pages["demo/d/m0.html"]
    assert "<blink>" not in pages["demo/d/m0.html"]
    assert "a\\|b" in pages["demo/d/m0.md"]
    assert "a|b" not in pages["demo/d/m0.md"]


def test_importance_draws_the_top_columns_and_says_what_it_leaves_out():
    dataset = factory.widened(factory.dataset())
    (figure,) = figures(dataset, "importance", "m0")
    xs, ys = zip(*dots(drawn(figure.chart)), strict=True)
    assert len(xs) == 20
    assert (list(xs), list(ys)) == (sorted(xs, reverse=True), sorted(ys))
    assert "The top 20 of 200 are drawn. Correlated columns" in figure.caption
    assert len(tips(drawn(figures(dataset, "importance")[0].chart))) == 40


def test_the_heatmap_leaves_blank_a_column_that_a_model_lacks():
    dataset = factory.dataset()
    dataset["models"]["m1"]["importance"] = factory.importance(["age"], 0.5)
    svg = drawn(figures(dataset, "importance")[0].chart)
    assert tips(svg) == ["age, Forest: 0.221", "age, Tree: 0.121", "Plain words., Forest: 0.108"]
    at = texts(svg)
    assert place(at["0.12"]) == (place(at["Tree"])[0], place(at["age"])[1])


def test_importance_draws_its_interval_where_there_is_one():
    found = factory.dataset()
    assert "standard deviation" in figures(found, "importance", "m0")[0].caption
    found["models"]["m0"]["importance"]["columns"][0].update(low=0.1, high=0.3)
    (figure,) = figures(found, "importance", "m0")
    assert [(row.low, row.high) for row in figure.chart.rows] == [(0.1, 0.3), (None, None)]
    assert "95% interval" in figure.caption
