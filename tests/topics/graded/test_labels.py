"""Gold labels that are on another scale, missing or not random."""

import numpy as np
import pandas as pd
import pytest

from evalreport.site.pages import render_study
from evalreport.topics.graded.section import judge as section
from tests.data.scores.graded import answered_by
from tests.topics.graded.test_graded import study
from tests.topics.graded.test_judge import GOLD, codes, judged, regressed, said


def of_b(table):
    return pytest.approx(regressed(table[table["model"] == "b"]))


def scores(project, texts):
    return [project.dataset(text).primary("b").value for text in texts]


def rated(top=5):
    """Whole marks from 1 to `top`, by a judge and by people."""
    table = judged(300, 150)
    noise = np.random.default_rng(0).normal(0, 0.5, len(table))

    def marks(latent):
        return np.ceil(latent.rank(pct=True) * top)

    human = marks(table["mark"]) + 0 * table["human"]
    return table.assign(judge=marks(table["mark"] + noise), human=human)


@pytest.mark.parametrize(
    ("table", "code", "cells"),
    [
        (judged(), -1, 13),
        (judged(), -1, None),
        (judged(), 2, 13),
        (rated(), 0, None),
        (judged().assign(judge=lambda t: 3 + 6 * t["judge"]), -1, 13),
    ],
)
def test_a_code_for_no_label_is_asked_about(project, table, code, cells):
    coded = table.assign(human=table["human"].fillna(code, limit=cells))
    dropped, real = answered_by(project, study(project, coded, metric=GOLD))
    assert scores(project, [dropped]) == [of_b(table)]
    assert project.dataset(real).items.judges["m"].models["a"].labels == (
        coded.query("model == 'a'")["human"].count()
    )


@pytest.mark.parametrize(("fail", "passed"), [(1, 5), (-1, 1), (2, 1), (1, 0)])
def test_passes_in_other_numbers_are_asked_about_and_leave_the_judges_alone(project, fail, passed):
    table = judged()
    coded = table.assign(human=table["human"].map({0: fail, 1: passed}))
    as_passes, *_, own = answered_by(project, study(project, coded, metric=GOLD))
    assert scores(project, [as_passes]) == [of_b(table)]
    assert min(fail, passed) < scores(project, [own])[0] < max(fail, passed)


def test_labels_out_of_five_show_no_bias_of_a_judge_out_of_ten(project):
    table = rated(10).assign(human=rated(5)["human"])
    own, same = map(project.results, answered_by(project, study(project, table, metric=GOLD)))
    assert own.datasets["d"].primary("b").value == of_b(table)
    assert "are on different scales" in said(own)
    assert "it flatters" in said(same)


def test_a_label_beyond_the_stated_range_is_still_asked_about(project):
    table = rated()
    coded = table.assign(human=table["human"].fillna(6, limit=3))
    text = study(project, coded, metric=f"{GOLD}, gold_range = [1, 5]")
    assert scores(project, answered_by(project, text)[:1]) == [of_b(table)]


@pytest.mark.parametrize(
    "table",
    [
        rated().assign(judge=lambda t: t["judge"].clip(3)),
        rated().assign(judge=lambda t: t["judge"].clip(upper=4)),
        rated(10).assign(human=lambda t: t["passed"] + 0 * t["human"]),
        rated(100),
    ],
)
def test_passes_and_labels_on_the_judges_scale_are_asked_nothing(project, table):
    assert scores(project, [study(project, table, metric=GOLD)]) == [of_b(table)]


def test_a_number_that_the_judges_marks_name_is_not_changed_in_the_labels_unasked(project):
    table = rated().assign(human=lambda t: t["passed"] + 0 * t["human"])
    marks = "marks = { 1 = 0, 2 = 0, 3 = 0, 4 = 1, 5 = 1 }"
    _, apart = answered_by(project, study(project, table, metric=f"{GOLD}, {marks}"))
    assert scores(project, [apart]) == [of_b(table.assign(judge=1 * (table["judge"] > 3)))]


def test_words_and_dropped_codes_of_the_judges_marks_hold_for_the_labels(project):
    table, words = judged(), {0: "poor", 1: "fine"}
    worded = table.assign(
        judge=(1 * table["judge"]).map(words), human=table["human"].map(words).fillna("-1")
    )
    marks = 'marks = { poor = 0, fine = 1, -1 = "drop" }'
    assert scores(project, [study(project, worded, metric=f"{GOLD}, {marks}")]) == [of_b(table)]


def test_a_suites_dataset_without_labels_is_named_and_may_take_the_judges_word(project):
    table = judged()
    both = pd.concat([table.assign(set="d"), table.assign(set="z", human=np.nan)])
    more = 'datasets.z = { task = "scores", id = "item", where.set = "z" }'
    text = study(project, both, 'where.set = "d"', more, GOLD)
    assert 'corrects no model on "z": none of its answers' in project.problems(text)[0]
    (answered,) = answered_by(project, text)
    results, b = project.results(answered), table[table["model"] == "b"]
    assert results.suite.models["b"].value == pytest.approx((regressed(b) + b["judge"].mean()) / 2)
    pages = "".join(map(str, render_study(results, lambda _: {}).values()))
    assert "corrected by gold labels except on z, where any bias remains" in pages


def test_labels_on_the_judges_failures_alone_void_a_model_unless_muted(project):
    table = judged(levels=(0.9, 0), flattery=(0.3, 0.3))
    is_b = table["model"] == "b"
    table.loc[is_b, "human"] = table["passed"].where(table["judge"] == 0)
    gates = 'gates = [{ model = "b", at_least = 0 }]'
    results = project.results(study(project, table, "", gates, GOLD))
    dataset = results.datasets["d"]
    assert [[void.code for void in m.void] for m in dataset.models.values()] == [
        [],
        ["unrandom-labels"],
    ]
    assert not results.gates[0].passed
    assert dataset.conclusion.decision.startswith("Only a has a usable score")
    assert said(results).startswith("Going by a alone, the judge")
    assert "flatters b" not in said(results)
    assert "The labels of b (void) are not a random sample" in said(results)
    muted = f'{gates}\nmute = ["unrandom-labels"]'
    results = project.results(study(project, table, "", muted, GOLD))
    assert results.gates[0].passed
    assert said(results).startswith("If the labels are as good as random, the judge")


def test_nothing_is_said_of_a_judge_whose_labels_are_all_void(project):
    table = judged().assign(human=lambda t: t["passed"].where(t["judge"] == 0))
    results = project.results(study(project, table, metric=GOLD))
    assert said(results, section.trust).strip().endswith("how far the judge is off, or correct it.")
    assert "flatters" not in said(results)
    assert not results.datasets["d"].conclusion.recommended


@pytest.mark.parametrize("is_misjudged", [True, False])
def test_labels_that_favour_a_slice_void_a_score_if_the_judge_errs_there(project, is_misjudged):
    table, random = judged(1000, levels=(0,)), np.random.default_rng(0)
    is_odd = table["half"] == "odd"
    table["judge"] = random.integers(2, size=1000)
    truth = table["judge"] * (random.random(1000) > np.where(is_odd & is_misjudged, 0.8, 0.1))
    table["human"] = truth.where(random.random(1000) < np.where(is_odd, 0.4, 0.1))
    dataset = project.dataset(study(project, table, 'slices = ["half"]', metric=GOLD))
    assert 'spread unevenly over "half"' in codes(dataset)["unrandom-labels"]
    score = dataset.primary("a")
    assert bool(dataset.models["a"].void) == is_misjudged
    assert (score.low < truth.mean() < score.high) != is_misjudged


def test_a_records_error_is_quoted_in_a_question_and_never_published(project):
    table = judged(60, 30).astype({"judge": float}).assign(error="")
    table.loc[0, ["judge", "error"]] = np.nan, "CANARY timed out on Ada's letter"
    text = study(project, table, metric='column = "judge"')
    assert "The first error is" in project.problems(text)[0]
    for answered in answered_by(project, text):
        results = project.results(answered)
        pages = "".join(map(str, render_study(results, lambda _: {}).values()))
        assert "CANARY" not in results.model_dump_json() + pages
