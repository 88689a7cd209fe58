"""Coefficients' confidence intervals, through whole studies, against statsmodels."""

import joblib
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.linear_model import LinearRegression

from tests.topics.explain.linear import FORMULA, LOGIT, NAMES, OLS, by_name, labelled

SCALED = 'steps = ["StandardScaler"]\nestimator = '
OWN = """
    from sklearn.compose import make_column_transformer
    from sklearn.feature_selection import SelectKBest
    from sklearn.linear_model import LinearRegression, Ridge
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, TargetEncoder

    def columns(encoder, numbers=("age", "income")):
        return make_column_transformer((encoder, ["site", "smokes"]), (MinMaxScaler(), [*numbers]))

    def searched():
        model = make_pipeline(columns(OneHotEncoder()), Ridge())
        return GridSearchCV(model, {"ridge__alpha": [1e-7, 1e-8]}, cv=2)

    def ageless():
        return make_pipeline(columns(OneHotEncoder(), ["income"]), LinearRegression())

    def selected():
        return make_pipeline(columns(OneHotEncoder()), SelectKBest(k=3), LinearRegression())

    def target_encoded():
        return make_pipeline(columns(TargetEncoder()), LinearRegression())
"""


def terms_of(result):
    return by_name(result.coefficients.equations[0])


def assert_intervals(result, fit, errors, units=None, weights=1, rel=1e-4):
    """Each interval is `fit`'s estimate ± t times `errors`, with t from the rows' leverage."""
    model, terms = fit.model, terms_of(result)
    rows = model.exog * np.sqrt(getattr(model, "weights", np.ones(1)))[:, None]
    shares = pd.DataFrame(np.linalg.pinv(rows).T ** 2, columns=model.exog_names).mul(
        weights, axis=0
    )
    shares = shares if units is None else shares.groupby(np.asarray(units)).sum()
    freedom = np.minimum(shares.sum() ** 2 / (shares**2).sum() - 1, fit.df_resid)
    errors = dict(zip(model.exog_names, errors, strict=True))
    assert terms.keys() == NAMES.keys()
    for key, name in NAMES.items():
        reach = stats.t.ppf(0.975, freedom[name]) * errors[name]
        expected = fit.params[name] + np.array([-reach, 0, reach])
        ours = terms[key].low, terms[key].estimate, terms[key].high
        assert ours == pytest.approx(expected, abs=rel * reach)


def left_out(table, units):
    whole = smf.ols(FORMULA, table).fit().params
    moves = [smf.ols(FORMULA, table[units != u]).fit().params - whole for u in np.unique(units)]
    return np.linalg.norm(moves, axis=0)


@pytest.mark.parametrize(
    "model", [OLS, 'estimator = "LinearRegression"', 'factory = "own.searched"']
)
def test_one_fit_on_all_rows_has_statsmodels_robust_intervals(run, table, project, model):
    project.write("own.py", OWN)
    result, _ = run(table, model)
    fit, ours = smf.ols(FORMULA, table).fit(cov_type="HC3"), result.coefficients
    assert_intervals(result, fit, fit.bse)
    assert (ours.rows, ours.unit, ours.units, ours.no_intervals) == (300, "row", 300, None)


@pytest.mark.parametrize("split", ["folds = 2, repeats = 1, test_size = 0.3", 'method = "holdout"'])
def test_the_fit_that_is_tested_last_is_the_one_with_intervals(run, table, split):
    result, splits = run(table, OLS, split=split)
    fit = smf.ols(FORMULA, splits[-1][0]).fit(cov_type="HC3")
    assert_intervals(result, fit, fit.bse)
    assert result.coefficients.rows == len(splits[-1][0])


def test_weights_count_only_where_the_fit_used_them(run, table):
    table["w"] = np.random.default_rng(1).integers(0, 9, len(table))
    kept = table[table.w > 0]
    fit = smf.wls(FORMULA, kept, weights=kept.w).fit(cov_type="HC3")
    assert_intervals(run(table, OLS, 'weight = "w"')[0], fit, fit.bse, weights=kept.w.to_numpy())
    fit = smf.ols(FORMULA, table).fit(cov_type="HC3")
    assert_intervals(run(table, f"{OLS}\nweighted = false", 'weight = "w"')[0], fit, fit.bse)


@pytest.mark.parametrize("unit", ["group", "time"])
def test_groups_and_stretches_of_time_are_the_independent_units(run, table, unit):
    table["u"] = units = np.arange(300) // (10 if unit == "group" else 1)
    units = units if unit == "group" else units // 30
    table["y"] += np.random.default_rng(1).normal(size=30)[units]
    result, _ = run(table, OLS, f'{unit} = "u"', "folds = 3")
    assert_intervals(result, smf.ols(FORMULA, table).fit(), left_out(table, units), units)
    assert (result.coefficients.unit, result.coefficients.units) == (unit, units.max() + 1)


def test_copies_of_rows_do_not_shorten_an_interval(run, table):
    once, twice = (run(rows, OLS)[0] for rows in (table, pd.concat([table, table])))
    assert twice.coefficients.unit == "copies"
    assert terms_of(twice)["age", None].low == pytest.approx(terms_of(once)["age", None].low)


@pytest.mark.parametrize("weighing", ["", '"balanced"', "{ ill = 3, well = 1 }"])
@pytest.mark.parametrize("positive", ["ill", "well"])
def test_log_odds_have_statsmodels_robust_intervals(run, table, positive, weighing):
    table = labelled(table)
    model = LOGIT.replace("C = inf", f"C = inf, class_weight = {weighing}") if weighing else LOGIT
    result, _ = run(table, model, f'positive = "{positive}"')
    by_class = {"": {"ill": 1, "well": 1}, '"balanced"': 150 / table.y.value_counts()}
    weights = table.y.map(by_class.get(weighing, {"ill": 3, "well": 1}))
    coded, family = table.assign(y=(table.y == positive) * 1), sm.families.Binomial()
    fit = smf.glm(FORMULA, coded, family=family, var_weights=weights).fit(cov_type="HC0")
    for key, term in terms_of(result).items():
        assert term.estimate == pytest.approx(fit.params[NAMES[key]], rel=1e-3)
        assert (term.low + term.high) / 2 == pytest.approx(term.estimate, rel=1e-3)
        # Leverage and Student's t add a little to statsmodels' large-sample interval.
        assert 1 < (term.high - term.low) / np.ptp(fit.conf_int().loc[NAMES[key]]) < 1.08


def test_each_class_has_intervals_against_the_commonest(run, table):
    table["y"] = pd.cut(table.y, [-99, -1.5, 1.5, 99], labels=["low", "mid", "high"]).astype(str)
    result, _ = run(table, LOGIT)
    coded = table.assign(y=table.y.map({"mid": 0, "high": 1, "low": 2}))
    fit = smf.mnlogit(FORMULA, coded).fit(disp=0, cov_type="HC0")
    for index, equation in enumerate(result.coefficients.equations):
        for key, term in by_name(equation).items():
            assert term.estimate == pytest.approx(fit.params[index][NAMES[key]], rel=1e-3)
            assert 1 < (term.high - term.low) / (2 * 1.96 * fit.bse[index][NAMES[key]]) < 1.1


def test_a_mild_penalty_stretches_the_unpenalised_interval_by_its_shrinkage(run, table):
    free, shrunk = (run(labelled(table), m)[0] for m in (LOGIT, f'{SCALED}"LogisticRegression"'))
    free, shrunk = terms_of(free)["age", None], terms_of(shrunk)["age", None]
    shift = shrunk.estimate - free.estimate
    assert 0 < -shift / free.estimate < 0.1
    ends = free.low + min(shift, 0), free.high + max(shift, 0)
    assert (shrunk.low, shrunk.high) == pytest.approx(ends, rel=1e-4)


def test_a_search_is_run_again_for_the_fit_on_all_rows(run, table):
    result, _ = run(table, f'{SCALED}"Ridge"\nsearch.grid.alpha = [1e4, 1e-8]')
    fit = smf.ols(FORMULA, table).fit(cov_type="HC3")
    assert_intervals(result, fit, fit.bse)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (f'{SCALED}"Ridge"\nparams.alpha = 300', "The penalty shrinks some of them too far"),
        (f'{SCALED}"Lasso"\nparams.alpha = 0.01', "Lasso chooses columns"),
        (f'{SCALED}"HuberRegressor"', "HuberRegressor is no plain"),
        (f"{OLS}\nparams.positive = true", "held above 0"),
        (f"{OLS}\nsearch.grid.fit_intercept = [true, false]", "A search chose fit_intercept"),
        ('estimator = "RFE"\nparams.estimator = { estimator = "Ridge" }', "RFE chooses columns"),
        (OLS.replace("StandardScaler", "SelectKBest"), "SelectKBest chooses columns"),
        ('factory = "own.selected"', "SelectKBest chooses columns"),
        ('factory = "own.target_encoded"', "TargetEncoder may learn from the target"),
        (LOGIT.replace('["', '["RandomOverSampler", "'), "A sampler changes"),
        (LOGIT.replace("max_iter = 1000", "max_iter = 1"), "stopped short"),
        (
            f'{SCALED}"LogisticRegression"\n'
            'params = { penalty = "elasticnet", l1_ratio = 0.5, solver = "saga" }',
            "L1 penalty",
        ),
    ],
)
def test_where_no_interval_is_valid_the_estimates_stand_alone(run, table, project, model, reason):
    project.write("own.py", OWN)
    result, _ = run(labelled(table) if "Logistic" in model else table, model)
    assert reason in result.coefficients.no_intervals
    for term in terms_of(result).values():
        assert (term.estimate is not None, term.low, term.high) == (True, None, None)


@pytest.mark.parametrize(
    ("columns", "rows", "reason"), [(40, 30, "30 rows are too few"), (201, 30, "the limit is 200")]
)
def test_a_wide_table_gets_no_intervals(run, columns, rows, reason):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns + 1))).add_prefix("x")
    result, _ = run(
        table.rename(columns={"x0": "y"}), OLS, split='method = "holdout", test_size = 0.2'
    )
    assert reason.replace("30", "24") in result.coefficients.no_intervals


def test_an_exact_fit_and_a_saved_model_get_no_intervals(run, table, project):
    result, _ = run(table.assign(y=table.age + table.income), OLS)
    assert result.coefficients.no_intervals == "The columns give the target exactly."
    saved = LinearRegression().fit(table[["age"]], table.y)
    joblib.dump(saved, project.folder / "m.joblib")
    result, _ = run(table, 'fitted = "m.joblib"', split='method = "all"')
    assert "fitted elsewhere" in result.coefficients.no_intervals
    assert terms_of(result)["age", None].estimate == pytest.approx(saved.coef_[0])


def test_a_term_that_the_rows_do_not_determine_has_no_interval(run, table, project):
    table = labelled(table).assign(months=12 * table.age, spike=np.arange(300) / 300)
    table.loc[0, "spike"] = 100
    table.loc[table.index[table.y == "ill"][:8], "site"] = "ward"
    terms = terms_of(run(table, LOGIT)[0])
    assert {key: term.no_interval for key, term in terms.items() if term.low is None}.items() >= {
        ("age", None): "collinear",
        ("months", None): "collinear",
        ("site", "ward"): "separated",
    }.items()
    assert terms["smokes", "yes"].low < terms["smokes", "yes"].high
    table["y"] = table.age + np.random.default_rng(1).normal(size=300)
    assert terms_of(run(table, OLS)[0])["spike", None].no_interval == "few"
    project.write("own.py", OWN)
    assert terms_of(run(table, 'factory = "own.ageless"')[0])["age", None].no_interval == "fixed"


def test_a_category_with_under_five_of_the_fits_rows_has_no_estimate(run, table):
    table.loc[[0, 1, 297, 298, 299], "site"] = "moon"
    table["part"] = np.where(table.index < 200, "early", "late")
    result, _ = run(table, OLS, split='column = "part", test = "late"')
    moon = terms_of(result)["site", "moon"]
    assert (moon.estimate, moon.low, moon.high) == (None, None, None)


def test_missing_numbers_and_no_intercept_are_seen_through(run, table):
    table.loc[:39, "income"] = np.nan
    indicator = '{ estimator = "SimpleImputer", params = { add_indicator = true } }'
    model = f'estimator = "LinearRegression"\nencode.income = [{indicator}]'
    # Without an intercept, the site's three columns stand in for one.
    result, _ = run(table, f"{model}\nparams.fit_intercept = false\nsteps = ['MaxAbsScaler']")
    filled = table.fillna({"income": table.income.median()}).assign(gap=table.income.isna() * 1)
    fit = smf.ols(f"{FORMULA} + gap", filled).fit(cov_type="HC3")
    (gap,) = [term for term in result.coefficients.equations[0].terms if term.kind == "missing"]
    assert gap.estimate == pytest.approx(fit.params["gap"])
    # Student's t for about 40 rows.
    assert (gap.high - gap.estimate) / fit.bse["gap"] == pytest.approx(2.01, abs=0.02)


def test_a_log_link_has_statsmodels_robust_intervals(run, table):
    table["y"] = np.random.default_rng(1).poisson(np.exp(table.y / 4))
    result, _ = run(table, f'{SCALED}"PoissonRegressor"\nparams = {{ alpha = 0, tol = 1e-10 }}')
    fit = smf.glm(FORMULA, table, family=sm.families.Poisson()).fit(cov_type="HC0")
    for key, term in terms_of(result).items():
        assert 1 < (term.high - term.low) / np.ptp(fit.conf_int().loc[NAMES[key]]) < 1.1
