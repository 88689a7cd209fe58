"""A perfect score is no proof of a perfect model, on any metric and any kind of split."""

import numpy as np
import pytest
from scipy import stats
from sklearn.model_selection import GroupKFold, RepeatedKFold, TimeSeriesSplit

from evalreport.core.errors import Refused
from evalreport.inference.choices import CHOICES
from evalreport.inference.comparisons import Family, compare
from evalreport.inference.estimate import Design
from evalreport.inference.scores import Scorer
from evalreport.metrics.prediction import Prediction
from evalreport.metrics.table import known_names
from evalreport.resampling.splits import Split, Splits
from evalreport.tasks.classification import Binary, Multiclass
from evalreport.tasks.regression import Regression
from tests.inference.refusals import refusal

ROWS = np.arange(120)
GROUPS = ROWS // 6
BINARY = Binary((0, 1), 1)
TRUTHS = {
    "binary": (BINARY, ROWS % 2),
    "three classes": (Multiclass((0, 1, 2)), ROWS % 3),
    # Too few positives for every fold to have one, so metrics are pooled.
    "rare class": (BINARY, np.isin(ROWS, [30, 70, 110]).astype(int)),
    "regression": (Regression(), ROWS + 1.0),
}
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def made(kind, pairs, repeats=1):
    return Splits(kind, tuple(Split(*each) for each in pairs), repeats)


HOLDOUT = made("holdout", [(ROWS[:60], ROWS[60:])])
DESIGNS = {
    "k-fold": (made("kfold", RepeatedKFold(n_repeats=2, random_state=0).split(ROWS), 2), None),
    "grouped k-fold": (made("kfold", GroupKFold(5).split(ROWS, groups=GROUPS)), GROUPS),
    "hold-out": (HOLDOUT, None),
    "grouped hold-out": (HOLDOUT, GROUPS),
    "time": (made("time", TimeSeriesSplit(5).split(ROWS)), None),
}


def metrics(target):
    found = {}
    for name in known_names():
        try:
            metric = target.metric(name)
        except Refused:
            continue
        found[metric.title] = metric
    return found.values()


def perfect(target, y, parts):
    predicted = Prediction(y, np.eye(len(target.classes))[y] if target.classes else None)
    return [predicted.take(rows) for rows in parts]


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("truth", TRUTHS)
def test_a_perfect_score_has_a_wide_interval_or_a_reason_for_none(truth, design):
    (target, y), (splits, groups) = TRUTHS[truth], DESIGNS[design]
    scorer = Scorer(Design(target.truth(y, groups=groups), splits, 0.95, 0))
    test = perfect(target, y, [split.test for split in splits.splits])
    trained = [split.train for split in splits.splits]
    train = perfect(target, y, trained)
    for metric in metrics(target):
        found = scorer.score(metric, test, list(zip(trained, train, strict=True)))
        if found.low is None:
            assert found.reason, metric.name
            assert metric.size is None, metric.name
        else:
            assert found.high - found.low > 0.01, metric.name
        if found.train_low is not None:
            assert found.train_high - found.train_low > 0.01, metric.name


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("truth", TRUTHS)
def test_no_method_is_certain_that_two_perfect_models_are_equal(truth, design):
    (target, y), (splits, groups) = TRUTHS[truth], DESIGNS[design]
    scorer = Scorer(Design(target.truth(y, groups=groups), splits, 0.95, 0))
    answers = dict.fromkeys("ab", perfect(target, y, [split.test for split in splits.splits]))
    for metric in metrics(target):
        for method in (name for name in CHOICES if not refusal(name, metric, scorer)):
            family = Family("f", (("a", "b"),), metric, method, margin=0.001)
            (found,) = compare(scorer, family, answers)
            assert found.verdict == "inconclusive", (metric.name, method)
            for ends in ((found.low, found.high), found.a_interval, found.b_interval):
                if ends and ends[0] is not None:
                    assert ends[1] - ends[0] > 0.01, (metric.name, method)


def test_the_overlap_rule_gives_a_perfect_model_wilsons_interval():
    target, y = TRUTHS["binary"]
    answers = dict.fromkeys("ab", perfect(target, y, [ROWS[60:]]))
    family = Family("f", (("a", "b"),), target.metric("accuracy"), "overlap")
    (found,) = compare(Scorer(Design(target.truth(y), HOLDOUT, 0.95, 0)), family, answers)
    assert found.a_interval == pytest.approx(stats.binomtest(60, 60).proportion_ci(method="wilson"))
    assert "Wilson" in found.note
