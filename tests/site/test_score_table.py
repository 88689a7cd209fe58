"""The table of datasets by models: what it marks, and what its caption says of that."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalreport.report.figures import Cell
from evalreport.report.view import dataset_views
from evalreport.site.paper import selection, tables, tex_width
from evalreport.site.paper.exhibits import exhibits
from evalreport.site.paper.tex_table import tex_table
from evalreport.site.sections import ranking
from tests.site import suites

NAME = "study_scores-models-by-datasets"


def exhibit(study):
    return next(e for e in exhibits(study, dataset_views(study), None, ()) if e.name == NAME)


def markdown(study):
    """The table's rows without their intervals, by heading, and its caption."""
    _, grid, caption = tables.markdown_table(exhibit(study)).strip().split("\n\n")
    rows = (
        re.sub(r" \([\d.−]+ to .*?\)", "", line)[2:-2].split(" | ") for line in grid.split("\n")
    )
    return {head: cells for head, *cells in rows}, caption


def test_bold_is_the_best_and_those_not_told_from_it_with_the_suite_and_rank_at_the_foot():
    rows, caption = markdown(suites.study([0.9, 0.89, 0.7], [0.6, 0.8, 0.79], [0.8, 0.7, 0.5]))
    assert [*rows][2:] == ["Set 0", "Set 1", "Set 2", "Suite score", "Mean rank"]
    assert rows["Dataset"] == ["B", "A", "C"]
    assert rows["Set 0"] == ["**0.890**", "**0.900**", "0.700"]
    assert rows["Set 1"] == ["**0.800**", "0.600", "**0.790**"]
    assert rows["Suite score"] == ["**0.797**", "0.767", "0.663"]
    assert rows["Mean rank"] == ["1.67", "1.67", "2.67"]
    assert "at the 5% level, adjusted for multiple comparisons, using the corrected t." in caption
    assert "the mean of its F1 over the 3 datasets, with a 95% interval" in caption
    assert not re.search("dash|void|‡", caption)


def test_with_no_tests_only_the_best_is_bold_and_never_prints_like_the_next():
    rows, caption = markdown(suites.study([0.9001, 0.9, 0.7], [0.8, 0.8, 0.6], width=0))
    assert rows["Set 0"] == ["**0.9001**", "0.9000", "0.7000"]
    assert rows["Set 1"] == ["**0.800**", "**0.800**", "0.600"]
    assert [cell.startswith("**") for cell in rows["Suite score"]] == [True, False, False]
    assert "only the best score on each dataset: no difference within a dataset was" in caption
    assert not re.search("interval|level|‡", caption)


def test_a_perfect_score_costs_its_row_no_decimal():
    rows, _ = markdown(suites.study([1, 0.853], [0.9, 0.8], width=0))
    assert rows["Set 0"] == ["**1.000**", "0.853"]


def test_an_untested_dataset_among_tested_ones_is_flagged():
    made = [suites.dataset(t, [0.9, 0.89], "AB", width=w) for t, w in [("X", 0.03), ("Y", 0)]]
    rows, caption = markdown(suites.of_datasets(*made))
    assert (rows["X"], rows["Y‡"]) == (["**0.900**", "**0.890**"], ["**0.900**", "0.890"])
    assert "On a dataset with ‡" in caption


def test_a_void_score_is_never_bold_and_a_missing_one_is_a_dash():
    first = suites.dataset("X", [0.7, 0.6, 0.99, 0.5], "ABCD", void=[2])
    rows, caption = markdown(
        suites.of_datasets(first, suites.dataset("Y", [0.7, 0.6, 0.5, None], "ABCD"))
    )
    assert rows["X"] == ["**0.700**", "0.600", "0.990†", "0.500"]
    assert rows["Suite score"] == ["**0.700**", "0.600", "0.745†", "–"]
    assert (rows["Y"][3], rows["Mean rank"][2:]) == ("–", ["–", "–"])
    assert "† marks a void score" in caption
    assert "A dash" in caption


def test_mixed_metrics_are_each_marked_in_their_own_direction():
    loss = suites.dataset("Y", [0.7, 0.2], "AB", metric="log_loss")
    study = suites.of_datasets(suites.dataset("X", [0.7, 0.2], "AB"), loss)
    rows, _ = markdown(study)
    assert rows["Y (Log loss (lower is better))"] == ["0.700", "**0.200**"]
    assert "Suite score" not in rows
    assert r"Y (Log loss~\ensuremath{\downarrow})" in tex_table(exhibit(study))


@pytest.mark.parametrize(("models", "datasets"), [(3, 4), (4, 60), (20, 3), (25, 25)])
def test_every_form_marks_the_same_scores(models, datasets):
    study = suites.drawn([f"M{i}" for i in range(models)], [f"D{i}" for i in range(datasets)])
    expected = [
        f"{dataset.primary(model).value:.3f}"
        for dataset in study.with_suite().values()
        for model in dataset.conclusion.best_set
    ]
    table = exhibit(study)
    in_csv = [
        row[i - 1] for row in tables.csv_rows(table) for i, c in enumerate(row) if c[:1] == "*"
    ]
    in_tex = re.findall(r"\\best\{([\d.]+)\}", tex_table(table))
    in_markdown = re.findall(r"\*\*([\d.]+)\*\*", tables.markdown_table(table))
    assert sorted(expected) == sorted(in_csv) == sorted(in_tex) == sorted(in_markdown)


@pytest.mark.parametrize(
    ("models", "datasets", "packages", "corner", "has_intervals"),
    [
        (3, 4, "booktabs", "Dataset", True),
        (3, 30, "booktabs", "Dataset", False),
        (3, 142, "booktabs,longtable", "Dataset", False),
        (9, 12, "booktabs,graphicx", "Dataset", False),
        (15, 2, "booktabs", "Model", True),
    ],
)
def test_tex_takes_the_plainest_shape_that_fits(models, datasets, packages, corner, has_intervals):
    study = suites.drawn([f"Method{i}" for i in range(models)], [f"D{i}" for i in range(datasets)])
    written = tex_table(exhibit(study))
    assert written.startswith(rf"% Needs \usepackage{{{packages}}}.")
    assert len(re.findall(r"\\begin\{(?:long)?table\*?\}", written)) == 1
    assert f"\\toprule\n{corner} &" in written
    assert (r"with 95\% intervals" in written) == has_intervals == (r"Lower 95\%" not in written)


def test_tex_pads_scores_so_that_their_points_line_up():
    wide = suites.dataset("Y", [0.7, 0.2], "AB", width=0.2)
    written = tex_table(exhibit(suites.of_datasets(suites.dataset("X", [0.7, 0.2], "AB"), wide)))
    assert r"\best{0.700}\\" in written
    assert r"\best{0.70}\phantom{0}\\" in written


@given(st.text(st.sampled_from("aW i-_/字é")), st.floats(6, 20))
def test_a_wrapped_name_fits_and_loses_no_letter(name, room):
    lines = tex_width.wrap(name, room)
    assert "".join(lines).replace(" ", "") == name.replace(" ", "")
    assert max(map(tex_width.ems, lines)) <= room


@pytest.mark.parametrize(("datasets", "is_folded"), [(16, False), (17, True)])
def test_a_page_folds_a_long_table_but_not_its_foot(datasets, is_folded):
    study = suites.drawn("AB", [f"D{i}" for i in range(datasets)])
    start, tail = ranking.models_by_datasets(study, dataset_views(study)).unfolded()
    assert {"Suite score", "Mean rank"} <= {Cell.of(row[0]).text for row in start.rows}
    assert (tail and tail.summary) == ("8 more datasets" if is_folded else None)


@pytest.mark.parametrize(("models", "tables_written"), [(10, 2), (11, 1)])
def test_the_pairs_of_many_models_are_no_usual_table(models, tables_written):
    study = suites.drawn([f"M{i}" for i in range(models)], "WXYZ")
    views = dataset_views(study)
    usual = selection.usual(exhibits(study, views, None, ()), views, None)
    assert (NAME in usual.tables, len(usual.tables)) == (True, tables_written)
