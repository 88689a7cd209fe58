import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, f1_score, mean_squared_error
from sklearn.model_selection import RepeatedKFold

from evalreport.inference.estimate import Design
from evalreport.inference.scores import Scorer
from evalreport.metrics.prediction import Prediction
from evalreport.resampling.splits import Split, Splits
from evalreport.tasks.classification import Binary, Multiclass
from evalreport.tasks.regression import Regression

BINARY = Binary(("no", "yes"), 1)
THREE = Multiclass(("a", "b", "c"))
NUMBER = Regression()
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def kfold(rows):
    made = RepeatedKFold(n_splits=5, n_repeats=3, random_state=0).split(np.arange(rows))
    return Splits("kfold", tuple(Split(*each) for each in made), 3)


def holdout(rows):
    return Splits("holdout", (Split(np.arange(rows), np.arange(rows)),))


def score(name, target, y, predicted, splits, seed=0):
    scorer = Scorer(Design(target.truth(y), splits, 0.95, seed))
    test = [predicted.take(s.test) for s in splits.splits]
    train = [(s.train, predicted.take(s.train)) for s in splits.splits]
    return scorer.score(target.metric(name), test, train), scorer.methods


def noisy_labels(rows):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    return y, np.where(rng.random(rows) < 0.8, y, 1 - y)


def test_a_loss_over_folds_is_their_mean_and_training_rows_get_the_corrected_t():
    y, guess = np.random.default_rng(0).normal(size=(2, 100))
    splits = kfold(100)
    found, methods = score("mse", NUMBER, y, Prediction(guess), splits)
    test, train = (
        [mean_squared_error(y[getattr(s, side)], guess[getattr(s, side)]) for s in splits.splits]
        for side in ("test", "train")
    )
    half = stats.t.ppf(0.975, 9) * np.sqrt((1 / 10 + 1 / 4) * np.var(train, ddof=1))
    assert found.splits == pytest.approx(test)
    assert found.train_low == pytest.approx(np.mean(train) - half)
    assert methods[found.method].title == "Rows, training and luck"


def test_a_constants_balanced_accuracy_is_exact_and_its_accuracy_is_not():
    y = (np.arange(200) % 4 == 0).astype(int)
    constant = Prediction(0 * y, np.tile([0.75, 0.25], (200, 1)))
    for splits in (kfold(200), holdout(200)):
        for name in ("balanced_accuracy", "roc_auc"):
            found, _ = score(name, BINARY, y, constant, splits)
            assert (found.value, found.low, found.high) == (0.5, 0.5, 0.5)
        found, _ = score("accuracy", BINARY, y, constant, splits)
        assert found.low < 0.7 < 0.8 < found.high


def test_rows_count_once_however_many_repeats():
    y = np.arange(150) % 2
    found, _ = score("accuracy", BINARY, y, Prediction(y), kfold(150))
    assert [found.low, found.high, found.train_low] == pytest.approx(
        [150 / (150 + stats.t.ppf(0.975, 149) ** 2), 1, 0.96701], 1e-5
    )


def test_hold_out_accuracy_has_wilsons_interval():
    y, guess = noisy_labels(80)
    found, _ = score("accuracy", BINARY, y, Prediction(guess), holdout(80))
    expected = stats.binomtest(int((y == guess).sum()), 80).proportion_ci(method="wilson")
    assert (found.method, found.low, found.high) == pytest.approx(("wilson", *expected))


@pytest.mark.parametrize("rows", [400, 50_000])
def test_one_test_set_gives_a_means_standard_error_in_sorted_rows_too(rows):
    errors = np.sort(np.random.default_rng(0).exponential(size=rows))
    found, _ = score("mae", NUMBER, errors, Prediction(np.zeros(rows)), holdout(rows))
    assert found.high - found.low == pytest.approx(2 * 1.96 * stats.sem(errors), rel=0.08)


def test_the_interval_of_f1_agrees_with_scipys_bootstrap_whatever_the_seed():
    y, guess = noisy_labels(500)
    found, again = (
        score("f1", BINARY, y, Prediction(guess), holdout(500), seed)[0] for seed in (0, 1)
    )
    expected = stats.bootstrap(
        (y, guess),
        lambda t, p, axis: 2 * (t * p).sum(axis) / (t + p).sum(axis),
        paired=True,
        rng=0,
    ).confidence_interval
    assert found.value == pytest.approx(f1_score(y, guess))
    assert (found.low, found.high) == pytest.approx(expected, abs=0.012)
    assert found == again


def test_a_perfect_model_with_three_positives_has_a_pooled_f1_of_one():
    y = (np.arange(100) < 3).astype(int)
    found, methods = score("f1", BINARY, y, Prediction(y), kfold(100))
    assert (found.value, found.aggregation, found.splits) == (1, "pooled", [1, 1, 1])
    assert found.low == pytest.approx(3 / (3 + stats.t.ppf(0.975, 99) ** 2))
    assert methods[found.method].approximate
    assert score("accuracy", BINARY, y, Prediction(y), kfold(100))[0].aggregation == "mean"


@pytest.mark.parametrize("name", ["balanced_accuracy", "f1", "recall", "roc_auc", "mcc"])
def test_a_hold_out_of_one_class_has_no_score_that_depends_on_classes(name):
    y = np.zeros(20, dtype=int)
    found, _ = score(name, BINARY, y, Prediction(y, np.eye(2)[y]), holdout(20))
    assert found.value is None
    assert 'class "no"' in found.reason


def test_a_hold_out_that_lacks_one_of_several_classes_says_so():
    y, guess = noisy_labels(60)
    found, methods = score("balanced_accuracy", THREE, y, Prediction(guess), holdout(60))
    assert found.value == pytest.approx(balanced_accuracy_score(y, guess))
    assert "some classes untested" in methods[found.method].title


def test_one_split_without_a_score_leaves_no_mean_of_the_others():
    y = np.arange(50.0)
    found, _ = score("mape", NUMBER, y, Prediction(y + 1), kfold(50))
    assert (found.value, found.train, found.splits) == (None, None, [])
    assert "zero" in found.reason


def test_precision_with_nothing_predicted_positive_is_zero_with_no_interval():
    y = np.arange(100) % 2
    found, _ = score("precision", BINARY, y, Prediction(0 * y), kfold(100))
    assert (found.value, found.low) == (0, None)
    assert "predicted positive" in found.reason


@pytest.mark.parametrize(
    ("metric", "always", "never"), [("precision", 0, "positive"), ("npv", 1, "negative")]
)
def test_a_rate_of_no_rows_names_the_answer_that_was_never_given(project, metric, always, never):
    project.write("d.csv", "y,p\n" + f"0,{always}\n1,{always}\n" * 20)
    dataset = project.dataset(f"""
        datasets.d = {{ path = "d.csv", target = "y", task = "classification" }}
        evaluation.metrics = ["accuracy", "{metric}"]
        models.m.predictions.column = "p"
    """)
    assert dataset.models["m"].metrics[metric].reason.startswith(f"No row was predicted {never}")


def test_an_auc_over_folds_from_three_positives_has_their_degrees_of_freedom():
    y, scores = (np.arange(100) < 3).astype(int), np.r_[99.5, 90.5, 60.5, np.arange(97)]
    ranked = Prediction(y, None, np.c_[-scores, scores])
    found, _ = score("roc_auc", BINARY, y, ranked, kfold(100))
    placements = [1, 91 / 97, 61 / 97]
    low, _ = stats.t.interval(0.95, 2, np.mean(placements), stats.sem(placements))
    assert found.value == pytest.approx(np.mean(placements))
    assert found.low == pytest.approx(low, abs=0.1)
