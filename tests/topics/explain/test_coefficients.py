import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from imblearn.over_sampling import RandomOverSampler
from sklearn.compose import make_column_transformer
from sklearn.inspection import partial_dependence
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from statsmodels.genmod.families import Poisson

from evalreport.execution.explaining import dependence
from tests.topics.explain.linear import (
    FEATURES,
    FORMULA,
    LOGIT,
    NAMES,
    OLS,
    by_name,
    labelled,
    study,
)


def assert_summarises(equation, fits, rel=1e-5):
    terms = by_name(equation)
    assert terms.keys() == NAMES.keys()
    for key, term in terms.items():
        each = np.array([fit[NAMES[key]] for fit in fits])
        expected = [each.mean(), each.min(), each.max(), each.std(ddof=1)]
        found = [term.value, term.least, term.most, term.spread]
        assert found == pytest.approx(expected, abs=rel * abs(each).max())


def encoded(estimator, *steps):
    coder = OneHotEncoder(drop="if_binary", sparse_output=False)
    columns = make_column_transformer(("passthrough", FEATURES[:2]), (coder, FEATURES[2:]))
    return make_pipeline(columns, *steps, estimator)


def test_coefficients_are_statsmodels_in_the_columns_own_units(run, table):
    result, splits = run(table, OLS, split="folds = 3, repeats = 2")
    found = result.coefficients
    assert (found.scale, found.splits, found.penalised) == ("target", 6, False)
    assert_summarises(found.equations[0], [smf.ols(FORMULA, t).fit().params for t, _ in splits])
    references = {term.column: term.reference for term in found.equations[0].terms}
    assert (references["smokes"], references["site"]) == ("no", "north")


def test_weighted_coefficients_are_weighted_least_squares(run, table):
    table["w"] = np.random.default_rng(1).integers(1, 9, len(table))
    result, splits = run(table, OLS, 'weight = "w"')
    fits = [smf.wls(FORMULA, train, weights=train.w).fit().params for train, _ in splits]
    assert_summarises(result.coefficients.equations[0], fits)


@pytest.mark.parametrize(("positive", "other"), [("ill", "well"), ("well", "ill")])
def test_log_odds_are_of_the_positive_class_wherever_it_sorts(run, table, positive, other):
    result, splits = run(labelled(table), LOGIT, f'positive = "{positive}"')
    found = result.coefficients
    assert (found.scale, found.against, found.penalised) == ("log_odds", other, False)
    assert [equation.label for equation in found.equations] == [positive]
    trains = [train.assign(y=(train.y == positive) * 1) for train, _ in splits]
    fits = [smf.logit(FORMULA, train).fit(disp=0).params for train in trains]
    assert_summarises(found.equations[0], fits, 1e-4)


def test_a_multinomial_model_sets_each_class_against_the_commonest(run, table):
    table["y"] = pd.cut(table.y, [-99, -1.5, 1.5, 99], labels=["low", "mid", "high"]).astype(str)
    result, splits = run(table, LOGIT)
    assert result.coefficients.against == "mid"
    trains = [t.assign(y=t.y.map({"mid": 0, "high": 1, "low": 2})) for t, _ in splits]
    fits = [smf.mnlogit(FORMULA, train).fit(disp=0).params for train in trains]
    assert [equation.label for equation in result.coefficients.equations] == ["high", "low"]
    for at, equation in enumerate(result.coefficients.equations):
        assert_summarises(equation, [fit[at] for fit in fits], 1e-4)
    totals = np.sum([each.mean for each in result.dependence.columns[0].responses], axis=0)
    assert totals == pytest.approx(1)


def test_a_log_link_gives_the_logarithms_of_ratios(run, table):
    table["y"] = np.random.default_rng(1).poisson(np.exp(table.y / 4))
    model = """steps = ["StandardScaler"]
estimator = "PoissonRegressor"
params = { alpha = 0, tol = 1e-10 }"""
    result, splits = run(table, model)
    assert result.coefficients.scale == "log_target"
    fits = [smf.glm(FORMULA, train, family=Poisson()).fit().params for train, _ in splits]
    assert_summarises(result.coefficients.equations[0], fits, 1e-4)


def test_a_margin_is_never_called_log_odds(run, table):
    model = 'steps = ["StandardScaler"]\nestimator = "LinearSVC"'
    result, splits = run(labelled(table), model, 'positive = "ill"')
    assert (result.coefficients.scale, result.dependence.scale) == ("score", "share")
    fits = [encoded(LinearSVC(), StandardScaler()).fit(t[FEATURES], t.y) for t, _ in splits]
    slopes = [-fit[-1].coef_[0, 0] / fit[-2].scale_[0] for fit in fits]
    assert by_name(result.coefficients.equations[0])["age", None].value == pytest.approx(
        np.mean(slopes)
    )


def test_each_split_counts_the_candidate_that_it_chose(run, table):
    model = 'steps = ["StandardScaler"]\nestimator = "Ridge"\nsearch.grid.alpha = [3, 10, 20, 40]'
    result, splits = run(table, model)
    alphas = [chosen["alpha"] for chosen in result.search.chosen]
    assert len(set(alphas)) > 1
    slopes = []
    for alpha, (train, _) in zip(alphas, splits, strict=True):
        fit = encoded(Ridge(alpha), StandardScaler()).fit(train[FEATURES], train.y)
        slopes.append(fit[-1].coef_[0] / fit[-2].scale_[0])
    age = by_name(result.coefficients.equations[0])["age", None]
    assert [age.value, age.least] == pytest.approx([np.mean(slopes), min(slopes)])
    assert result.coefficients.penalised


def test_coefficients_after_a_sampler_are_those_of_the_resampled_fit(run, table):
    model = LOGIT.replace('["', '[{ estimator = "RandomOverSampler" }, "')
    result, splits = run(table.assign(y=(table.y > 1) * 1), model)
    trains = [RandomOverSampler(random_state=0).fit_resample(t, t.y)[0] for t, _ in splits]
    fits = [smf.logit(FORMULA, train).fit(disp=0).params for train in trains]
    assert_summarises(result.coefficients.equations[0], fits, 1e-4)


def test_a_factorys_own_encoding_is_seen_through(run, table, project):
    project.write(
        "own.py",
        """
        from sklearn.compose import make_column_transformer
        from sklearn.linear_model import LinearRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

        def make():
            columns = make_column_transformer(
                (OneHotEncoder(drop="first"), ["site", "smokes"]), remainder=MinMaxScaler()
            )
            return make_pipeline(columns, LinearRegression())
        """,
    )
    result, splits = run(table, 'factory = "own.make"')
    fits = [smf.ols(FORMULA, train).fit().params for train, _ in splits]
    assert_summarises(result.coefficients.equations[0], fits)


def test_the_fit_that_an_external_set_judges_is_given_too(run, table, project):
    project.write("e.csv", table.head(60))
    result, _ = run(table, OLS, 'external.other = { path = "e.csv" }')
    whole = smf.ols(FORMULA, table).fit().params
    terms = by_name(result.coefficients.equations[0])
    assert {NAMES[key]: term.refit for key, term in terms.items()} == pytest.approx(dict(whole))
    assert {term.splits for term in terms.values()} == {3}


def test_missing_values_and_rare_categories_are_told_apart(run, table):
    table.loc[:29, "age"] = table.loc[30:59, "income"] = np.nan
    table.loc[60:89, "site"], table.loc[90, "site"] = None, "moon"
    indicator = '{ estimator = "SimpleImputer", params = { add_indicator = true } }'
    result, splits = run(table, f"{OLS}\nencode.income = [{indicator}]")
    found = result.coefficients
    terms = {(t.kind, t.column, t.category): t for t in found.equations[0].terms}
    assert found.imputed == ["age"]
    assert ("category", "site", "moon") not in terms
    assert found.abridged == ["site"]
    gaps, unknown = [], []
    for train, _ in splits:
        filled = train.fillna({"age": train.age.median(), "income": train.income.median()})
        filled = filled.fillna({"site": "none"}).assign(gap=train.income.isna() * 1)
        fit = smf.ols(f"{FORMULA} + gap", filled).fit().params
        gaps.append(fit["gap"])
        unknown.append(fit["C(site, Treatment('north'))[T.none]"])
    assert terms["missing", "income", None].value == pytest.approx(np.mean(gaps))
    assert terms["category", "site", None].value == pytest.approx(np.mean(unknown))
    site = next(each for each in result.dependence.columns if each.column == "site")
    assert (site.categories, site.left_out) == (["east", "north", "west", None], 1)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ('steps = ["StandardScaler", "PCA"]\nestimator = "Ridge"', "PCA mixes the columns"),
        ('steps = ["StandardScaler", "PolynomialFeatures"]\nestimator = "Ridge"', "or combine"),
        (f'{OLS}\nencode.age = ["SplineTransformer"]', "bend or combine"),
        (f'{OLS}\nencode.site = ["TfidfVectorizer"]', "belong to its words"),
        ('estimator = "DecisionTreeRegressor"', "DecisionTreeRegressor has none"),
    ],
)
def test_where_no_coefficient_belongs_to_a_column_it_says_why(run, table, model, reason):
    result, _ = run(table, model)
    assert reason in result.coefficients.reason
    assert result.coefficients.equations == []
    assert len(result.dependence.columns) == 4


@pytest.mark.parametrize("classifies", [True, False])
def test_partial_dependence_is_scikit_learns_on_weighted_test_rows(run, table, classifies):
    pytest.importorskip("sklearn", "1.7", reason="partial_dependence takes no custom_values")
    table["w"] = np.random.default_rng(1).integers(1, 9, len(table))
    kind = DecisionTreeClassifier if classifies else DecisionTreeRegressor
    model = f'estimator = "{kind.__name__}"\nparams.min_samples_leaf = 15'
    dataset = 'weight = "w"' + '\npositive = "ill"' * classifies
    result, splits = run(labelled(table) if classifies else table, model, dataset)
    found = result.dependence
    assert [c.column for c in found.columns] == [c.column for c in result.importance.columns]
    assert (found.rows, found.splits) == (300, 3)
    for column in found.columns:
        curves = []
        for train, test in splits:
            fit = encoded(tree := kind(min_samples_leaf=15, random_state=0))
            fit.fit(
                train[FEATURES], train.y, **{f"{kind.__name__.lower()}__sample_weight": train.w}
            )
            values = {column.column: np.array(column.numbers or column.categories)}
            curve = partial_dependence(
                fit,
                test[FEATURES],
                [column.column],
                sample_weight=test.w,
                custom_values=values,
                categorical_features=FEATURES[2:],
            )["average"][0]
            # scikit-learn's is for the class that sorts last.
            curves.append(1 - curve if hasattr(tree, "classes_") else curve)
        (response,), totals = column.responses, [test.w.sum() for _, test in splits]
        assert response.mean == pytest.approx(np.average(curves, axis=0, weights=totals))
        assert response.least == pytest.approx(np.min(curves, axis=0))
        assert response.most == pytest.approx(np.max(curves, axis=0))


def test_a_wide_table_keeps_its_top_columns(run, table, monkeypatch):
    monkeypatch.setattr(dependence, "MOST_VARIED", 2)
    result, _ = run(table.assign(y=table.y + table.age + 9 * (table.site == "east")), OLS)
    assert [column.column for column in result.dependence.columns] == ["age", "site"]


def test_explaining_changes_no_score_and_comes_back_from_the_cache(project, table, numbers):
    project.write("d.csv", labelled(table).assign(said="ill"))
    text = study(f'{LOGIT}\n[models.outside]\npredictions = {{ column = "said" }}')
    plain, _ = project.cached(text.replace("explain = true", ""))
    first, _ = project.cached(text)
    again, ran = project.cached(text.replace("explain = true", "explain = true\nconfidence = 0.9"))
    before, models, cached = (each.datasets["d"].models for each in (plain, first, again))
    assert ran == 0
    wide, narrow = (each["m"].coefficients.equations[0].terms for each in (models, cached))
    for at_95, at_90 in zip(wide, narrow, strict=True):
        assert at_95.low < at_90.low < at_90.high < at_95.high
        assert at_90.model_copy(update={"low": at_95.low, "high": at_95.high}) == at_95
    assert cached["m"].dependence == models["m"].dependence
    assert models["m"].coefficients.equations
    assert models["m"].metrics == before["m"].metrics
    for model in (before["m"], models["baseline"], models["outside"]):
        assert (model.coefficients, model.dependence, model.importance) == (None, None, None)
