import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from evalreport.stats import glm, sandwich
from evalreport.stats.glm import Observations


def sample(family, rows=120, seed=0):
    random = np.random.default_rng(seed)
    x = np.column_stack([np.ones(rows), random.normal(size=(rows, 2))])
    linear = x @ [0.3, 0.8, -0.4]
    y = {
        "linear": linear + random.normal(size=rows) * (0.5 + abs(x[:, 1])),
        "logistic": random.random(rows) < special.expit(linear),
        "poisson": random.poisson(np.exp(linear)),
    }[family]
    return x, y.astype(float)


def estimate(family, x, y, weights=None, units=None):
    weights = np.ones(len(x)) if weights is None else weights
    observed = Observations(family, x, y.reshape(len(x), -1), weights)
    units = np.arange(len(x)) if units is None else units
    return sandwich.estimate(observed, np.eye(x.shape[1]), units)


def test_weighted_least_squares_has_statsmodels_hc3():
    (x, y), weights = sample("linear"), np.random.default_rng(1).uniform(1, 9, 120)
    ours, theirs = estimate("linear", x, y, weights), sm.WLS(y, x, weights).fit(cov_type="HC3")
    assert ours.estimates[:, 0] == pytest.approx(theirs.params)
    assert ours.errors[:, 0] == pytest.approx(theirs.bse)


@pytest.mark.parametrize("groups", [6, 50])
def test_groups_of_any_size_are_left_out_in_turn(groups):
    (x, y), units = sample("linear"), np.random.default_rng(1).integers(groups, size=120)
    whole = sm.OLS(y, x).fit().params
    moves = [sm.OLS(y[units != g], x[units != g]).fit().params - whole for g in np.unique(units)]
    errors = estimate("linear", x, y, units=units).errors[:, 0]
    assert errors == pytest.approx(np.linalg.norm(moves, axis=0))


@pytest.mark.parametrize(
    ("family", "theirs"), [("logistic", sm.families.Binomial), ("poisson", sm.families.Poisson)]
)
def test_a_rows_influence_is_statsmodels_one_step_estimate(family, theirs):
    x, y = sample(family)
    ours, fit = estimate(family, x, y), sm.GLM(y, x, theirs()).fit(tol=1e-12)
    assert ours.estimates[:, 0] == pytest.approx(fit.params)
    assert ours.errors[:, 0] == pytest.approx(np.linalg.norm(fit.get_influence().d_params, axis=0))


@pytest.mark.parametrize("size", [1, 3, 20])
def test_several_classes_approach_statsmodels_clustered_errors(size):
    random, (x, _) = np.random.default_rng(1), sample("linear", 6000)
    units = np.arange(6000) // size
    noise = random.gumbel(size=(6000, 3)) + random.normal(size=(6000, 3))[units]
    classes = (x[:, [1]] * [0, 1, -0.5] + noise).argmax(axis=1)
    fit = sm.MNLogit(classes, x).fit(disp=0, cov_type="cluster", cov_kwds={"groups": units})
    ours = estimate("logistic", x, classes[:, None] == [1, 2], units=units)
    assert ours.estimates == pytest.approx(fit.params)
    assert ours.errors == pytest.approx(fit.bse, rel=0.01)


def test_several_classes_leave_a_group_out_by_one_newton_step():
    random, (x, _) = np.random.default_rng(1), sample("linear", 60)
    classes, units = random.integers(3, size=60), np.minimum(np.arange(60) // 2, 20)
    best, moves = sm.MNLogit(classes, x).fit(disp=0).params.ravel("F"), []
    for unit in range(21):
        rest = sm.MNLogit(classes[units != unit], x[units != unit])
        moves.append(np.linalg.solve(rest.hessian(best), rest.score(best)))
    ours = estimate("logistic", x, classes[:, None] == [1, 2], units=units)
    assert ours.errors.ravel("F") == pytest.approx(np.linalg.norm(moves, axis=0))


def test_a_separating_column_spoils_only_its_own_coefficient():
    x, y = sample("logistic")
    marked = (np.arange(120) < 20) & (y == 1)
    ours = estimate("logistic", np.column_stack([x, marked]), y)
    rest = estimate("logistic", x[~marked], y[~marked])
    assert ours.separated[:, 0].tolist() == [False, False, False, True]
    assert ours.errors[:3] == pytest.approx(rest.errors, rel=1e-5)
    for units in (None, np.arange(120) // 2, np.arange(120) // 40):
        assert estimate("logistic", x, (x[:, 1] > 0) * 1.0, units=units).separated.all()


def test_a_column_that_one_group_alone_has_rests_on_one_unit():
    (x, y), units = sample("linear"), np.arange(120) // 10
    ours = estimate("linear", np.column_stack([x, units == 0]), y, units=units)
    assert ours.units[3] == 1
    assert (ours.units[:3] > 5).all()


@given(
    family=st.sampled_from(["linear", "logistic", "poisson"]),
    seed=st.integers(0, 1000),
    size=st.integers(1, 12),
    scale=st.sampled_from([1e-6, 1, 1e6]),
)
def test_order_batches_weights_scale_and_a_copied_column_change_nothing(family, seed, size, scale):
    (x, y), units = sample(family, seed=seed), np.arange(120) // size
    plain, order = estimate(family, x, y, units=units), np.random.default_rng(seed).permutation(120)
    with pytest.MonkeyPatch.context() as patch:
        for module in (glm, sandwich):
            patch.setattr(module, "BATCH_CELLS", 100)
        copied = np.column_stack([x, x[:, 2]])[order]
        other = estimate(family, copied, y[order], np.full(120, scale), units[order])
    assert other.collinear[:, 0].tolist() == [False, False, True, True]
    assert other.errors[:2] == pytest.approx(plain.errors[:2], rel=1e-5)
    assert other.units[:2] == pytest.approx(plain.units[:2], rel=1e-5)


@pytest.mark.parametrize(("family", "rows"), [("linear", 30), ("logistic", 60)])
def test_intervals_hold_on_few_rows(family, rows):
    held = []
    for seed in range(300):
        ours = estimate(family, *sample(family, rows, seed))
        reach = ours.errors[1, 0] * stats.t.ppf(0.975, ours.units[1, 0] - 1)
        held.append(abs(ours.estimates[1, 0] - 0.8) < reach)
    assert 0.93 <= np.mean(held) <= 0.99
