"""The thresholds that a card offers, and its sentences on them."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.metrics import confusion_matrix, roc_curve

from evalreport.report import benefit
from evalreport.report.blocks import Paragraph
from evalreport.report.figures import Table
from evalreport.report.view import dataset_views
from evalreport.topics.operating.section import of_model, points, thresholds
from tests.report import factory
from tests.report.filled import blocks, figures, view_of
from tests.topics.operating.test_operating import metric
from tests.topics.scored import curves, dataset_with, sample


def opening(dataset, model="m0"):
    return blocks(dataset, "operating", model, Paragraph)[0].content


def ranked(outcomes, flagged):
    """Rows with falling probabilities, of which the first `flagged` are over one half."""
    chance = 0.5 + (flagged - 0.5 - np.arange(len(outcomes))) / (4 * len(outcomes))
    return np.array([*outcomes]) == "1", chance


@pytest.mark.parametrize("places", [2, 17])
@pytest.mark.parametrize("weighted", [False, True])
def test_each_round_recall_has_the_best_threshold_on_scikit_learns_curve(places, weighted):
    y, chance = sample(10_000, centre=-5.5)
    chance = chance.round(places)
    weights = np.random.default_rng(1).integers(1, 4, len(y)).astype(float) if weighted else None
    dataset = dataset_with(curves(y, chance, weights=weights))
    (table,) = blocks(dataset, "operating", "m0", Table)
    alarm_rates, recalls, cuts = roc_curve(
        y, chance, sample_weight=weights, drop_intermediate=False
    )

    assert places == 2 or [row[0] for row in table.rows] == [
        "50%",
        "60%",
        "70%",
        "80%",
        "90%",
        "95%",
    ]
    for target, threshold, caught, alarms in table.rows:
        fewest = alarm_rates[recalls >= int(target[:-1]) / 100 - 1e-9].min()
        flagged = chance >= cuts[alarm_rates == fewest].min()
        assert np.array_equal(chance >= float(threshold), flagged)
        (_, false), (_, true) = confusion_matrix(y, flagged)
        assert (caught, alarms) == (f"{true:,}", f"{false:,}")
    assert len({len(row[1]) for row in table.rows}) == 1


def test_the_lowest_cost_is_the_lowest_of_every_threshold():
    y, chance = sample(2000)
    found = curves(y, chance, metric("cost", false_positive=1, false_negative=7)).thresholds
    every = [((chance >= cut) & ~y).mean() + 7 * ((chance < cut) & y).mean() for cut in chance]
    assert min(found.costs["cost"].values) == pytest.approx(min(every))


@pytest.mark.parametrize(
    ("outcomes", "flagged", "sentence"),
    [
        ("1111111010011000", 7, "Catching 80% of them would take 1 false alarm."),
        ("1111111101001000", 8, "Catching 90% of them would take 1 false alarm."),
        ("1111111011001000", 7, "Catching at least 80% of them would take 1 false alarm."),
        ("1111111110001000", 9, "Catching all of them would take 3 false alarms."),
        ("1111111110001000", 13, "it catches all “b” rows here, with 3 false alarms."),
    ],
)
def test_the_card_says_what_the_next_round_recall_would_take(outcomes, flagged, sentence):
    assert opening(dataset_with(curves(*ranked(outcomes, flagged)))).endswith(sentence)


def test_a_model_with_no_threshold_of_its_own_has_no_counts_in_use():
    dataset = dataset_with(curves(*ranked("1111111010011000", 7)))
    dataset["models"]["m0"]["curves"]["thresholds"]["used"] = None
    assert opening(dataset) == "Catching 80% of the “b” rows here would take 1 false alarm."


@pytest.mark.parametrize(
    ("outcomes", "flagged", "miss", "advice"),
    [
        ("11101000", 3, 0.5, "at the threshold that it uses, 0.5."),
        ("11101000", 3, 5, "near a threshold of 0.44; it uses 0.5."),
        ("00011111", 3, 5, "when it flags every row; it uses 0.5."),
        ("00011111", 3, 0.1, "when it flags no row; it uses 0.5."),
    ],
)
def test_the_page_says_where_cost_is_lowest_and_what_mistakes_cost(outcomes, flagged, miss, advice):
    cost = metric("cost", false_positive=1, false_negative=miss)
    dataset = dataset_with(curves(*ranked(outcomes, flagged), cost), cost)
    assert opening(dataset, None) == f"On these rows, A has its lowest cost {advice}"
    assert f"a false alarm costs 1 and a miss {miss}" in cost.meaning


def test_a_void_model_is_not_said_to_catch_anything():
    dataset = dataset_with(curves(*sample(300)))
    dataset["models"]["m0"]["void"] = [{"code": "duplicate-rows", "reason": "saw copies"}]
    assert opening(dataset).startswith("Its score is void")


@pytest.mark.parametrize(("at_ends", "stretched"), [(51, True), (49, False)])
def test_the_axis_is_stretched_if_most_rows_are_near_0_or_1(at_ends, stretched):
    chance = np.r_[np.resize([0.01, 0.99], at_ends), np.linspace(0.1, 0.9, 100 - at_ends)]
    assert points.is_stretched(curves(np.arange(100) % 3 == 0, chance).thresholds) == stretched


@pytest.mark.parametrize(
    ("threshold", "exact", "text"),
    [
        (0.217345678912345, False, "0.217"),
        (0.999961234567891, False, "0.9999612"),
        (0.000000001, True, "0.000000001"),
        (0.9999999999995, True, "0.9999999999995"),
    ],
)
def test_a_threshold_is_never_rounded_to_0_or_1(threshold, exact, text):
    assert points.threshold_text(threshold, exact=exact) == text


STUDY = """
[datasets.d]
path = "d.csv"
target = "y"
positive = 1
features = ["x"]
{dataset}
[evaluation]
metrics = ["loss", "benefit"]
learning_curve = false
split.repeats = 1
[metrics.loss]
builtin = "cost"
params = {{ false_positive = 1, false_negative = 4 }}
[metrics.benefit]
builtin = "net_benefit"
params.threshold = 0.3
[models.m]
estimator = "LogisticRegression"
threshold = {threshold}
"""


def built(project, threshold, dataset=""):
    y, chance = sample(600, centre=-1)
    table = pd.DataFrame({"x": special.logit(chance), "y": 1 * y, "w": np.arange(600) % 3})
    project.write("d.csv", table)
    project.write("clinic.csv", table[:200].assign(y=1 * (np.arange(200) < 130)))
    return dataset_views(project.results(STUDY.format(threshold=threshold, dataset=dataset)))[0]


@pytest.mark.parametrize(
    ("threshold", "label"), [("0.2", "0.2"), ('{ tune = "loss" }', "as tuned")]
)
def test_the_threshold_in_use_has_the_confusion_matrixs_counts(project, threshold, label):
    view = built(project, threshold)
    (_, alarms), (missed, caught) = view.dataset.models["m"].class_report.confusion
    every = points.points_of(view, "m", view.internal)
    figure = thresholds.figure(view, "m", view.internal.curves("m").thresholds, every)

    stop = figure.slider.stops[figure.slider.start]
    (row,) = [row for row in figure.table.rows if row[0].detail == "in use"]
    assert stop[:4] == (f"{label} (in use)", str(caught), str(missed), str(alarms))
    assert stop[1:] == tuple(row[1:-1])
    assert f"catches {caught} of {caught + missed} " in next(iter(of_model(view, "m"))).content
    assert float(stop[-1]) == pytest.approx((alarms + 4 * missed) / 600, abs=5e-4)


@pytest.mark.parametrize("threshold", ["0.2", '{ tune = "loss" }'])
def test_with_weights_the_threshold_has_weighted_rates_and_no_counts(project, threshold):
    view = built(project, threshold, 'weight = "w"')
    scores = view.dataset.models["m"].class_report.classes[1]
    every, sweep = points.points_of(view, "m", view.internal), view.internal.curves("m").thresholds
    slider = thresholds.figure(view, "m", sweep, every).slider

    assert slider.stops[slider.start][1:3] == (f"{scores.recall:.3f}", f"{scores.precision:.3f}")
    assert "Caught" not in repr([slider, thresholds.by_recall(view, sweep, every)])
    assert (
        f"by weight, {scores.recall:.1%} of “1” rows, with {1 / scores.precision - 1:.1f} false "
        "alarms for each one caught."
    ) in thresholds.trade_off(view, "m", every)


def test_treating_everyone_stands_beside_net_benefit_on_an_external_set(project):
    view = built(project, "0.2", 'external.Clinic = "clinic.csv"')
    everyone = f"{(130 - 70 * 3 / 7) / 200:.{view.cohorts[0].places('benefit')}f}"
    clause = f"{everyone} at 30% in Clinic, and treating no one 0."
    for model in (None, "m"):
        tables = blocks(view.dataset.model_dump(), "external", model, Table)
        scored = [t for t in tables if "Net benefit" in repr([t.columns, t.rows])]
        assert scored
        assert all(any(clause in note for note in table.notes) for table in scored)


@pytest.mark.parametrize("void", [[], [{"code": "duplicate-rows", "reason": "saw copies"}]])
def test_the_page_gives_a_sound_models_net_benefit_beside_treating_everyone(void):
    (y, chance), named = sample(300), metric("net_benefit", threshold=0.2)
    dataset = dataset_with(curves(y, chance, named), named)
    dataset["models"]["m0"]["metrics"]["net_benefit"] = factory.score(0.412)
    dataset["models"]["m0"]["void"] = void
    everyone = np.where(y, 1, -0.25).mean()
    assert opening(dataset, None).startswith("A has a net benefit of 0.412 at 20%.") == (not void)
    sentence = f"everyone has a net benefit of {everyone:.3f} at 20%"
    assert sentence in opening(dataset, None)
    assert sentence in " ".join(blocks(dataset, "scores", "m0", Table)[0].notes)


def test_without_a_net_benefit_nothing_is_said_of_treating_everyone():
    view = view_of(factory.dataset())
    assert benefit.reference(view, [view.internal]) == ""
    assert not figures(factory.dataset(), "operating")
