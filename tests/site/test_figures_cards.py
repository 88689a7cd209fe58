from evalreport.report.blocks import Bullets
from evalreport.results.rounding import score_text
from tests.report import factory
from tests.report.filled import blocks, figures, view_of
from tests.report.test_drawing import drawn, place, tips
from tests.site.test_pages import pages_of


def dots(svg):
    return [place(path) for path in svg.iter("path") if path.find("title") is not None]


def texts(svg):
    return {text.text: text for text in svg.iter("text")}


def test_the_matrix_gives_counts_over_row_shares_and_the_commonest_mistakes_in_words():
    dataset = factory.dataset(classes=("cat", "dog"))
    dataset["models"]["m0"]["class_report"] = factory.report_of(
        dataset["classes"], [[18, 2], [6, 24]]
    )
    (matrix,) = figures(dataset, "mistakes", "m0")
    at = texts(drawn(matrix.chart))
    for rows, share in [("18", "90%"), ("2", "10%"), ("6", "20%"), ("24", "80%")]:
        (x, y), (share_x, share_y) = place(at[rows]), place(at[share])
        assert x == share_x
        assert 0 < share_y - y < 20
    assert matrix.table.rows[1] == ["dog", "6 (20%)", "24 (80%)"]
    assert blocks(dataset, "mistakes", "m0", Bullets)[0].content == [
        "“dog” is taken for “cat” in 6 rows: 20% of that class, and 75% of all mistakes.",
        "“cat” is taken for “dog” in 2 rows: 10% of that class, and 25% of all mistakes.",
    ]


def test_slices_keep_their_order_and_a_small_one_is_marked():
    dataset = factory.dataset()
    dataset["models"]["m0"]["slices"][0]["slices"][2].update(value=0.99, low=0.6, high=1)
    svg = drawn(figures(dataset, "slices", "m0")[0].chart)
    basic, plus, small = dots(svg)
    assert basic[1] < plus[1] < small[1]
    assert plus[0] < basic[0] < small[0]
    assert tips(svg)[2] == "Plain words.: 0.99 (0.60 to 1.00); 9 rows, small; baseline 0.40"


def test_a_gap_says_whether_its_interval_excludes_zero():
    text = pages_of(factory.dataset())["d/m0.html"]
    gap = "higher for “plus” than for “basic”. The interval"
    assert f"Selection rate is 0.050 (0.010 to 0.120) {gap} excludes 0" in text
    assert f"Recall is 0.050 (−0.020 to 0.120) {gap} includes 0" in text
    assert "plus 199 rows 0.25 0.21 to 0.29" in text


def test_slices_without_scores_give_their_reason():
    dataset = factory.dataset()
    for part in dataset["models"]["m0"]["slices"][0]["slices"]:
        part.update(value=None, low=None, high=None, reason="It has one class.")
    pages = pages_of(dataset)
    assert "[1] It has one class." in pages["d/m0.html"]
    assert "basic 200 rows 0.400 not available [1] 0.880 0.830 to 0.930" in pages["index.html"]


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


def test_error_by_size_has_a_dot_for_each_band_beside_the_baselines():
    svg = drawn(figures(factory.dataset(classes=()), "mistakes", "m0")[-1].chart)
    assert len(tips(svg)) == 4
    assert tips(svg)[1] == "50 to 100: MAE 11.0, baseline 35.0; 125 rows"


def test_the_pipeline_marks_samplers_and_each_steps_tuned_parameters():
    dataset = factory.dataset(text="rbf")
    model = dataset["models"]["m0"]
    model["pipeline"].insert(0, {"name": "smote", "estimator": "SMOTE", "role": "sampler"})
    model["search"]["recommended"]["smote.k"] = 3
    assert (
        "Features 2 columns Sampler SMOTE Training rows only: test rows pass it by. Tuned k = 3 "
        "Estimator SVC C 1.5 Tuned depth = 0 Tuned kind = rbf"
    ) in pages_of(dataset)["d/m0.html"]


def test_a_learning_curve_is_captioned_with_its_reading():
    assert figures(factory.dataset(), "learning", "m0")[0].caption.startswith("More rows would")


def test_the_leaders_score_reads_the_same_in_the_conclusion_and_on_its_card():
    dataset = factory.dataset()
    dataset["models"]["m0"]["metrics"]["f1"] = factory.score(0.914, width=0.07)
    view = view_of(dataset)
    assert view.primary_text("m0") == score_text(view.dataset.primary("m0"))
