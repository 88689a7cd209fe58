"""A history gives the verdicts of `diff`, and only between builds that measure one thing."""

from pathlib import Path

import pytest

from evalreport import load_results
from evalreport.analysis.changes import study_changes
from evalreport.report.blocks import Paragraph
from evalreport.report.charts.xy import Dots, Polyline, Rings, Rule
from evalreport.report.figures import Cell, Table
from evalreport.report.view import dataset_views
from evalreport.results.findings import Void
from evalreport.site.paper.exhibits import exhibits
from tests.report import filled
from tests.topics.history.recorded import after_a_better_build, recorded, scaled, with_dataset

pytestmark = pytest.mark.xdist_group("history")
SECOND = '[datasets.e]\nbuiltin = "wine"'
# There are not so many features, which only a fit finds.
FAILING = 'steps = [{ estimator = "PCA", params.n_components = 9 }]'


def after(folder, *builds):
    """The dataset's results at the last of these builds, which are labelled a, b, c and so on."""
    for place, results in enumerate(builds):
        shown = recorded(results, folder, chr(ord("a") + place))
    return shown.datasets["d"]


def answer(dataset):
    return filled.blocks(dataset, "history", kind=Paragraph)[0].content


def rows(dataset):
    (table,) = filled.blocks(dataset, "history", kind=Table)
    return [[Cell.of(cell).text.rpartition("\xa0")[2] for cell in row[:3]] for row in table.rows]


def layers(dataset, kind):
    chart = filled.figures(dataset, "history")[0].chart
    return [layer for layer in chart.layers if isinstance(layer, kind)]


def line(dataset, series):
    """The builds that a model's line passes through, with None at each gap."""
    (drawn,) = layers(dataset, Polyline)
    return [None if p.y is None else round(p.x) for p in drawn.points if p.series == series]


def with_tree(results, **fields):
    return with_dataset(
        results, lambda d: {"models": d.models | {"tree": d.models["tree"].with_fields(fields)}}
    )


def test_every_verdict_and_interval_is_that_of_diff_also_over_several_datasets(built, tmp_path):
    variants = {}, {"depth": 2}, {"leaf": 300, "smoothing": 0.5}
    builds = [built(more=SECOND, **variant) for variant in variants]
    for results in builds:
        shown = recorded(results, tmp_path)

    verdicts = set()
    for name, dataset in shown.datasets.items():
        history = dataset.history
        pairs = [(history.builds[1].step, 1), (history.builds[2].step, 2), (history.recent, 2)]
        assert [comparison.against for comparison, _ in pairs] == [0, 1, 0]
        for comparison, place in pairs:
            changes = study_changes(builds[comparison.against], builds[place]).datasets
            expected = {
                s.model: (s.verdict, s.difference, *s.interval)
                for d in changes
                for s in d.scores
                if d.name == name and s.primary
            }
            moves = comparison.moves.items()
            assert {n: (m.verdict, m.difference, m.low, m.high) for n, m in moves} == expected
            verdicts |= {move.verdict for _, move in moves}
    assert verdicts >= {"worse", "inconclusive"}
    assert not study_changes(builds[-1], shown)


def test_the_answer_comes_first_and_says_no_more_than_was_shown(built, tmp_path):
    assert answer(after(tmp_path / "1", built())).startswith("There is no earlier build")
    worse = after(tmp_path / "2", built(), built(leaf=300))
    old, new = (f"{built(leaf=n).datasets['d'].primary('tree').value:.2f}" for n in (1, 300))
    assert answer(worse).startswith(
        f"Since a, the build before, Tree got worse on accuracy: it went from {old} to {new}, a "
        "change of −0.2"
    )
    assert "Tree got better" in answer(after(tmp_path / "3", built(leaf=300), built()))
    noise = answer(after(tmp_path / "4", built(), built(depth=2)))
    assert "no model's accuracy is shown to have moved" in noise
    assert noise.endswith("which could be noise.")


def test_the_answer_denies_no_verdict_of_a_single_build(built, tmp_path):
    assert answer(after(tmp_path, built(leaf=300), built(), built(leaf=300))) == (
        "Since a, 2 builds ago, Tree got better in b, and Tree got worse in c. From first to last, "
        "no model's accuracy has changed."
    )
    recovered = answer(after(tmp_path / "2", built(), built(leaf=300), built(), built(depth=2)))
    assert recovered.startswith(
        "Since a, 3 builds ago, Tree got worse in b, and Tree got better in c. From first to last, "
        "no model's accuracy is shown to have moved: Tree went from"
    )

    def renamed(d):
        return {"models": {n.replace("tree", "oak"): m for n, m in d.models.items()}}

    oak = with_dataset(with_tree(built(leaf=300), title="Oak"), renamed)
    assert answer(after(tmp_path / "3", built(), built(leaf=300), oak)) == (
        "Since a, 2 builds ago, Tree got worse in b. From first to last, no comparable model's "
        "accuracy has changed. Oak is new."
    )


@pytest.mark.parametrize("then", ["absent", "failing", "void"])
def test_a_model_is_tested_from_its_first_sound_score(built, project, study, tmp_path, then):
    first = {
        "absent": lambda: project.results(study().partition("[models.tree]")[0]),
        "failing": lambda: built(steps=FAILING),
        "void": lambda: with_tree(built(), void=[Void(code="leaky-feature", reason="leaks")]),
    }[then]()
    last = scaled(built(leaf=300), 0.9999, ["bayes"])
    dataset = after(tmp_path, first, built(), built(leaf=300), last)

    old, new = (results.datasets["d"].primary("tree").value for results in (built(), last))
    move = dataset.history.recent.moves["tree"]
    assert (move.against, move.verdict, move.difference) == (1, "worse", pytest.approx(new - old))
    assert answer(dataset).startswith(
        f"Since a, 3 builds ago, Tree got worse on accuracy: it went from {old:.2f} in b to "
        f"{new:.2f}"
    )
    assert answer(dataset).endswith(").")


def upgraded(results):
    versions = results.provenance.versions | {"evalreport": "9.0"}
    provenance = results.provenance.with_fields({"versions": versions})
    return results.with_fields({"provenance": provenance})


def regrouped(results):
    score = results.datasets["d"].primary("baseline")
    score = score.with_fields({"pairing": score.pairing.with_fields({"key": "another"})})
    baseline = results.datasets["d"].models["baseline"]
    baseline = baseline.with_fields({"metrics": baseline.metrics | {"accuracy": score}})
    return with_dataset(results, lambda d: {"models": d.models | {"baseline": baseline}})


@pytest.mark.parametrize(
    ("cause", "change"),
    [
        ("the data", lambda built: with_dataset(built(leaf=300), lambda _: {"data_hash": "new"})),
        ("the positive class", lambda built: built(more='positive = "benign"')),
        ("the splits", lambda built: built(seed=1, leaf=300)),
        ("evalreport's version", lambda built: upgraded(built(leaf=300))),
        ("the way of scoring", lambda built: regrouped(built(leaf=300))),
    ],
)
def test_a_change_of_what_is_measured_is_marked_and_breaks_the_line(built, tmp_path, cause, change):
    dataset = after(tmp_path, built(depth=2), built(), change(built))

    assert (
        answer(dataset) == f"The scores cannot be compared with those of b, since {cause} changed."
    )
    assert line(dataset, "Tree") == [0, 1, None, 2]
    assert [rule.x for rule in layers(dataset, Rule)] == [1.5]
    assert f"at build 3, {cause} changed" in filled.figures(dataset, "history")[0].caption
    assert [row[2] for row in rows(dataset)] == ["not comparable", "inconclusive"]


def test_many_marks_share_one_sentence(built, tmp_path):
    dataset = after(tmp_path, built(), built(seed=1), built(), upgraded(built(depth=2)))
    caption = filled.figures(dataset, "history")[0].caption
    assert "Dashed: where the splits or evalreport's version changed." in caption


def test_every_kind_of_stored_study_has_a_history_that_reads(tmp_path):
    results = load_results(Path(__file__).parents[2] / "released/format-1")
    shown = after_a_better_build(results, tmp_path)
    for view in dataset_views(shown):
        assert answer(view.dataset).startswith("Since before, the build before, ")
        assert filled.figures(view.dataset, "history")


def test_scores_of_another_primary_metric_are_not_drawn_on_this_ones_axis(built, tmp_path):
    dataset = after(tmp_path, built(metrics='["recall", "accuracy"]'), built(), built(leaf=300))

    assert {round(point.x) for point in layers(dataset, Dots)[0].points} == {1, 2}
    assert answer(dataset).startswith("Since b, the build before, Tree got worse")
    assert rows(dataset)[1] == ["b", "The primary metric", "not comparable"]


def test_a_void_score_is_marked_and_neither_it_nor_the_next_gets_a_verdict(built, tmp_path):
    void = with_tree(built(), void=[Void(code="leaky-feature", reason="reads a leak")])

    dataset = after(tmp_path, built(leaf=300), void)
    assert answer(dataset).endswith("no comparable model's accuracy has changed. Tree is void.")
    assert dataset.history.recent.moves["tree"].verdict is None
    assert [point.tip[-6:] for point in layers(dataset, Rings)[0].points] == [", void"]

    dataset = recorded(built(depth=2), tmp_path, "c").datasets["d"]
    assert rows(dataset) == [["c", "Tree", "no longer void"], ["b", "Tree", "void"]]
    assert line(dataset, "Tree") == [0, None, 2]


def test_models_that_come_go_and_fail_are_named(built, project, study, tmp_path):
    fewer = project.results(study().partition("[models.tree]")[0])
    dataset = after(tmp_path, fewer, built(), built(steps=FAILING), built(), fewer)

    assert [row[2] for row in rows(dataset)] == ["removed", "no longer fails", "fails", "added"]
    assert line(dataset, "Tree (removed)") == [1, None, 3]
    assert answer(after(tmp_path / "2", built(), built(steps=FAILING))).endswith("Tree fails.")
    assert answer(after(tmp_path / "3", fewer, built())).endswith("Tree is new.")


def test_many_builds_of_many_models_stay_short_and_look_back_five_builds(built, tmp_path):
    def copies(d):
        return {"models": {f"m{n}": d.models["tree"] for n in range(17)} | d.models}

    crowd = with_dataset(built(), copies)
    for number in range(1, 34):
        shown = recorded(scaled(crowd, 1 - number / 1000), tmp_path, f"v{number}", number < 33)
        if number == 32:
            assert len(shown.datasets["d"].history.builds) == 30
    dataset = shown.datasets["d"]

    assert answer(dataset).startswith("Since v28, 5 builds ago")
    assert len(answer(dataset).split()) < 50
    first, *_, last = figures = filled.figures(dataset, "history")
    assert "the last 30 of 33 builds" in first.caption
    assert "4 more models" in last.caption
    assert max(len(figure.legend) for figure in figures) <= 6
    (table,) = filled.blocks(dataset, "history", kind=Table)
    assert len(table.unfolded()[0].rows) == 5


def test_the_figure_exports_and_a_study_without_a_history_has_no_section(built, tmp_path):
    assert filled.blocks(built().datasets["d"], "history") == []
    recorded(built(), tmp_path, "<b>old</b>")
    shown = recorded(built(leaf=300), tmp_path)

    names = {exhibit.name for exhibit in exhibits(shown, dataset_views(shown), None)}
    assert names >= {"d_history-score-by-build", "d_history-changes-by-build"}
    assert (
        "Since <b>old</b>, the build before" in filled.pages_of(shown.datasets["d"])["index.html"]
    )
