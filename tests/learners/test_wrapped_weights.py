"""Weights reach the estimators inside scikit-learn's wrappers, or are not claimed to."""

import numpy as np
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn import ensemble, multiclass
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.feature_selection import RFE, RFECV
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    LogisticRegressionCV,
    RidgeClassifierCV,
)
from sklearn.metrics import accuracy_score
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    KFold,
    TunedThresholdClassifierCV,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier

from evalreport.learners.learner import Traits
from evalreport.learners.libraries import library_of
from evalreport.learners.libraries.library import Rows

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 2))
Y = 1 * (X[:, 0] + RANDOM.normal(size=120) > 0)
WEIGHTS = 1.0 + 9 * Y


def check_weights(y, sample_weight):
    assert sample_weight is not None
    assert (sample_weight == 1 + 9 * np.asarray(y)).all()


class Spy(LogisticRegression):
    """Fails unless each row comes with its own weight."""

    def fit(self, x, y, sample_weight=None):
        check_weights(y, sample_weight)
        return super().fit(x, y, sample_weight)


class QuickSpy(ClassifierMixin, BaseEstimator):
    """A spy that learns nothing, since wrappers of wrappers fit it many times."""

    def fit(self, x, y, sample_weight=None):
        check_weights(y, sample_weight)
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, x):
        return expit(np.outer(x[:, 0], [-1, 1]))

    def predict(self, x):
        return self.classes_[self.predict_proba(x).argmax(axis=1)]


class Unweighted(TransformerMixin, BaseEstimator):
    """A step that could take weights, and fails if it gets them."""

    def fit(self, x, y=None, sample_weight=None):
        assert sample_weight is None
        self.n_features_in_ = x.shape[1]
        return self

    def transform(self, x):
        return x


class Dropping(ClassifierMixin, BaseEstimator):
    def __init__(self, estimator):
        self.estimator = estimator

    def fit(self, x, y, **options):
        return self


def piped(final):
    return make_pipeline(make_column_transformer((Unweighted(), [0, 1])), Unweighted(), final)


def fitted(estimator):
    assert Traits.of(estimator).takes_weights
    library_of(estimator).fit(estimator, Rows(X, Y, WEIGHTS))
    return estimator


WRAPPERS = {
    "tuned": lambda inner: TunedThresholdClassifierCV(inner, cv=2, thresholds=5),
    "fixed": lambda inner: FixedThresholdClassifier(inner, threshold=0.3),
    "calibrated": lambda inner: CalibratedClassifierCV(inner, cv=2),
    "search": lambda inner: GridSearchCV(inner, {}, cv=2, error_score="raise"),
    "scored search": lambda inner: GridSearchCV(
        inner, {}, cv=2, scoring=["f1", "recall"], refit="f1", error_score="raise"
    ),
    "pipeline": piped,
    "voting": lambda inner: ensemble.VotingClassifier(
        [("a", inner), ("b", QuickSpy())], voting="soft"
    ),
    "stacking": lambda inner: ensemble.StackingClassifier([("a", inner)], QuickSpy(), cv=2),
    "one against the rest": multiclass.OneVsRestClassifier,
}


@pytest.mark.filterwarnings("ignore:The scoring GridSearchCV.score")
@pytest.mark.parametrize("outer", WRAPPERS)
@pytest.mark.parametrize("inner", [None, *WRAPPERS])
def test_they_pass_through_any_two_wrappers_and_reach_no_earlier_step(outer, inner):
    model = fitted(WRAPPERS[outer](WRAPPERS[inner](QuickSpy()) if inner else QuickSpy()))
    assert set(model.predict(X)) <= {0, 1}


@pytest.mark.parametrize("wrapper", [RFE, lambda inner: RFECV(inner, cv=2)])
def test_they_pass_through_feature_elimination(wrapper):
    model = fitted(wrapper(Spy()))
    plain = LogisticRegression().fit(model.transform(X), Y, WEIGHTS)
    assert model.estimator_.coef_ == pytest.approx(plain.coef_)


@pytest.mark.parametrize(
    "inner",
    [
        LogisticRegressionCV(Cs=2, cv=2, scoring="neg_log_loss"),
        LogisticRegressionCV(Cs=1, cv=2),
        ensemble.HistGradientBoostingClassifier(max_iter=3),
        ensemble.RandomForestClassifier(3, random_state=0),
        ensemble.BaggingClassifier(LogisticRegression(), 3, random_state=0),
        LGBMClassifier(n_estimators=3, verbose=-1, n_jobs=1),
        XGBClassifier(n_estimators=3, n_jobs=1),
    ],
    ids=lambda inner: type(inner).__name__,
)
@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:X does not have valid feature names")
def test_a_threshold_wrapper_holds_the_plain_weighted_fit(inner):
    model = fitted(FixedThresholdClassifier(clone(inner)))
    expected = clone(inner).fit(X, Y, sample_weight=WEIGHTS).predict_proba(X)
    assert model.predict_proba(X) == pytest.approx(expected)


def test_an_estimator_whose_routing_depends_on_the_version_is_fitted_as_the_card_says():
    model = FixedThresholdClassifier(RidgeClassifierCV())
    weights = WEIGHTS if Traits.of(model).takes_weights else None
    library_of(model).fit(model, Rows(X, Y, WEIGHTS))
    assert model.estimator_.coef_ == pytest.approx(RidgeClassifierCV().fit(X, Y, weights).coef_)


def test_a_wrapper_tunes_its_threshold_by_weight():
    folds, cuts = KFold(2), np.linspace(0.1, 0.9, 9)
    model = fitted(TunedThresholdClassifierCV(Spy(), scoring="accuracy", cv=folds, thresholds=cuts))
    scores = np.zeros(len(cuts))
    for train, test in folds.split(X):
        chances = Spy().fit(X[train], Y[train], WEIGHTS[train]).predict_proba(X[test])[:, 1]
        scores += [accuracy_score(Y[test], chances >= c, sample_weight=WEIGHTS[test]) for c in cuts]
    assert model.best_score_ == pytest.approx(scores.max() / 2, abs=0.01)
    assert model.best_threshold_ < 0.65


@pytest.mark.parametrize("inner", [None, make_pipeline("passthrough", LinearRegression())])
def test_they_pass_through_a_target_transformer(inner):
    expected = LinearRegression().fit(X, Y, WEIGHTS).predict(X)
    assert fitted(TransformedTargetRegressor(inner)).predict(X) == pytest.approx(expected)


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("inner", [KNeighborsClassifier(), Dropping(Spy())], ids=["knn", "own"])
def test_no_wrapper_is_called_weighted_if_its_estimator_takes_none(wrapper, inner):
    assert not Traits.of(WRAPPERS[wrapper](inner)).takes_weights


@pytest.mark.parametrize("inner", [ensemble.AdaBoostClassifier(), CatBoostClassifier()])
def test_an_estimator_without_routing_is_weighted_only_where_none_is_needed(inner):
    assert Traits.of(WRAPPERS["calibrated"](inner)).takes_weights
    assert Traits.of(piped(inner)).takes_weights
    assert not Traits.of(WRAPPERS["fixed"](inner)).takes_weights


def test_a_tuned_threshold_wrapper_is_fitted_with_weights(project, case):
    study = case("weights-threshold-wrapper", "cv = 3", "cv = 3, thresholds = 5")
    study.write_text(study.read_text() + '\n[models.plain]\nestimator = "LogisticRegression"')
    dataset = project.dataset(study)
    assert dataset.primary("tuned").splits == pytest.approx(dataset.primary("plain").splits)
    assert round(dataset.primary("tuned").value, 4) == 0.2828
    assert not any("without the weights" in note for note in dataset.models["tuned"].notes)
