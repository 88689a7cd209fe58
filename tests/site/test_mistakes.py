from evalreport.report.blocks import Bullets
from tests.report import factory
from tests.report.filled import blocks, figures
from tests.report.svg import drawn, place, texts, tips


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


def test_error_by_size_has_a_dot_for_each_band_beside_the_baselines():
    svg = drawn(figures(factory.dataset(classes=()), "mistakes", "m0")[-1].chart)
    assert len(tips(svg)) == 4
    assert tips(svg)[1] == "50 to 100: MAE 11.0, baseline 35.0; 125 rows"
