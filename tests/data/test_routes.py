"""The same rows get the same predictions by every route, however their file spells them."""

import io
import unicodedata
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedKFold, cross_val_score

import evalreport
from evalreport.compiler.progress import Progress
from evalreport.core.cache import Cache
from evalreport.execution.phases import run_experiment

MODELS = {
    "linear": 'estimator = "Ridge"',
    "native": 'estimator = "lightgbm.LGBMRegressor"\nencode = false\ndrop = ["day"]\n'
    "params = { n_estimators = 8, min_child_samples = 3, min_data_per_group = 3 }",
    "own": 'estimator = "Ridge"\nencode = { city = "TargetEncoder" }',
}


def rows(count, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "amount": (rng.normal(2000, 900, count)).round(2),
            "share": rng.integers(1, 99, count) / 100,
            "city": rng.choice(["Zürich", "New York", "Rome", "None"], count),
            "zip": rng.choice(["01234", "02110", "10001"], count),
            "size": rng.choice(["1", "2", "3+"], count),
            "member": rng.choice(["yes", "no"], count),
            "flag": rng.integers(0, 2, count),
            "day": pd.Timestamp("2024-01-13") + pd.to_timedelta(rng.integers(0, 300, count), "D"),
        }
    )
    effects = sum(pd.factorize(table[name], sort=True)[0] for name in list(table)[2:7])
    table["y"] = (
        effects + table.amount / 900 + table.day.dt.month + rng.normal(0, 3, count)
    ).round(3)
    table.loc[::7, "amount"] = np.nan
    return table


def cells(columns, change):
    return lambda table: table.assign(
        **{name: table[name].map(change, na_action="ignore") for name in columns.split()}
    )


def every_other(change):
    return lambda table: table.where(
        pd.Series(table.index % 2 == 0, table.index), change(table), axis=0
    )


# At most one of each list is applied, since they change the same cells.
SPELLINGS = [
    [
        cells("city member", str.upper),
        every_other(cells("city member", str.lower)),
        cells("city member", " {}  ".format),
        cells("city", lambda text: unicodedata.normalize("NFD", text).replace(" ", "\u00a0")),
        cells("member", lambda word: word[0].upper()),
        cells("member", lambda word: word == "yes"),
        lambda table: table.replace({"city": {"None": ""}}),
    ],
    [cells("zip", int), cells("zip", float), cells("size", lambda x: x if "+" in x else f"{x}.0")],
    [cells("flag", bool), cells("flag", float), cells("flag", ["No", "Yes"].__getitem__)],
    [
        cells("amount", "{:,.2f}".format),
        cells("amount", "${:,.2f}".format),
        cells("amount", "{:e}".format),
        cells("share", "{:.0%}".format),
        lambda table: table.assign(amount=table.amount.astype(object).fillna("N/A")),
        lambda table: table.assign(amount=table.amount.astype(object).fillna("?")),
    ],
    [
        cells("day", lambda day: day.strftime("%Y-%m-%dT%H:%M:%S")),
        cells("day", lambda day: day.strftime("%Y/%m/%d")),
    ],
    [
        lambda table: table[list(table)[::-1]],
        lambda table: table.rename(columns=str.upper),
        lambda table: table.rename(columns=" {} ".format),
    ],
]
SAVED = [
    {},
    {"sep": ";"},
    {"sep": "\t"},
    {"quoting": 1, "lineterminator": "\r\n"},
    {"encoding": "utf-8-sig"},
]
HOLDOUT = '{ method = "holdout" }'


def study(model, keys=""):
    return f"""
[datasets.d]
path = "train.csv"
target = "y"
categorical = ["size"]
{keys}
[evaluation]
learning_curve = false
importance = false
split = {"{}" if "test_path" in keys else HOLDOUT}
[models.m]
{model}
"""


def exported(project, text, split, model="m"):
    """A model's predictions for the first test rows, or for the external set of that name."""
    evaluation = project.prepare(text)[-1]
    with evaluation.runner(project.pool, Cache(None), Progress()) as runner:
        fits = run_experiment(evaluation.experiment.only([model]), runner)[model].outer
    return (fits.test[0] if split == "0" else fits.results[-1].external[split]).values


def predicted(project, data, model="m.joblib"):
    done = project.invoke("predict", model, data)
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout)).prediction.to_numpy(), done.stderr


def fitted(project, path, model="m", output="m.joblib", **options):
    with warnings.catch_warnings(action="ignore"):
        evalreport.fit(path, model, output=project.folder / output, cache=None, jobs=1, **options)
    return joblib.load(project.folder / output)


def by_every_route(project, model, pipeline, **options):
    return {
        "test_path": exported(project, study(model, 'test_path = "new.csv"'), "0"),
        "external": exported(project, study(model, 'external.new = "new.csv"'), "new"),
        "predict": predicted(project, "new.csv")[0],
        "pipeline": pipeline.predict(pd.read_csv(project.folder / "new.csv", **options)),
    }


@pytest.mark.parametrize("model", MODELS)
def test_every_route_gives_the_predictions_of_the_clean_file(project, model):
    project.write("train.csv", rows(150, 0))
    pipeline = fitted(project, project.write("fit.toml", study(MODELS[model])))
    new = rows(12, 1)
    new.loc[3, "city"] = "Oslo"
    project.write("new.csv", new)
    expected = exported(project, study(MODELS[model], 'external.new = "new.csv"'), "new")
    assert len(set(expected.round(6))) > 6

    @settings(max_examples=12, phases=[Phase.generate])
    @given(st.tuples(*(st.sampled_from([None, *own]) for own in SPELLINGS)), st.sampled_from(SAVED))
    def agree(changes, options):
        table = new
        for change in filter(None, changes):
            table = change(table)
        table.to_csv(project.folder / "new.csv", index=False, **options)
        routes = by_every_route(project, MODELS[model], pipeline, sep=options.get("sep", ","))
        for route, values in routes.items():
            assert values == pytest.approx(expected), route

    agree()


NOTATIONS = [{}, {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"}]


@pytest.mark.parametrize("own", NOTATIONS)
def test_each_file_may_have_its_own_notation(project, own):
    model, new = MODELS["linear"], rows(12, 1)
    project.write("train.csv", rows(150, 0))
    project.write("new.csv", new)
    expected = exported(project, study(model, 'external.new = "new.csv"'), "new")

    rows(150, 0).to_csv(project.folder / "train.csv", index=False, **own)
    pipeline = fitted(project, project.write("fit.toml", study(model)))
    for other in NOTATIONS:
        new.to_csv(project.folder / "new.csv", index=False, **other)
        options = {"sep": other.get("sep", ","), "decimal": other.get("decimal", ".")}
        if other and not own:
            options |= {"parse_dates": ["day"], "date_format": other["date_format"]}
        for route, values in by_every_route(project, model, pipeline, **options).items():
            assert values == pytest.approx(expected), (route, other)


def test_one_cell_in_another_case_changes_no_other_rows_prediction(project, case):
    model = project.dataset(case("external-two-spellings")).models["lin"]
    assert [round(own.metrics["accuracy"].value, 3) for own in model.external.values()] == [
        0.978
    ] * 4
    half = project.dataset(project.folder / "crash.toml").models["lin"].external["half"]
    assert round(half.metrics["accuracy"].value, 3) == 0.978


@pytest.mark.parametrize("model", ["linear", "lgb"])
def test_codes_find_their_category_and_unseen_ones_are_counted(project, case, model):
    pipeline = fitted(project, case("predict-category-spelling"), model)
    (same,), _ = predicted(project, "same.csv")
    assert model == "lgb" or same == pytest.approx(250)
    for file in ("same.csv", "floats.csv", "stripped.csv"):
        values, said = predicted(project, file)
        assert values == pytest.approx([same])
        assert "never seen" not in said
        assert pipeline.predict(pd.read_csv(project.folder / file)) == pytest.approx([same])
    said = predicted(project, "unseen.csv")[1]
    for column, value in [("plan", "9"), ("zip", "99999"), ("size", "XL")]:
        told = f'1 of 1 row has a value of "{column}" that the model has never seen: "{value}"'
        assert f"unseen.csv: {told}" in said


def test_a_lone_number_is_read_in_the_tables_notation(project, case):
    done = project.invoke("fit", case("predict-thousands"), "--model", "linear", "-o", "m.joblib")
    assert "give pandas.read_csv its separator and dtype=str" in done.stderr
    assert predicted(project, "new.csv")[0] == pytest.approx([5030])
    assert predicted(project, "two.csv")[0][0] == pytest.approx(5030)
    pipeline = joblib.load(project.folder / "m.joblib")
    for options in ({"decimal": ",", "thousands": "."}, {"dtype": str}):
        table = pd.read_csv(project.folder / "new.csv", sep="\t", **options)
        assert pipeline.predict(table) == pytest.approx([5030])


@pytest.mark.parametrize("model", ["hgb", "lgb"])
def test_the_saved_model_is_the_studys_own_fit(project, case, model):
    import sklearn

    study = case("fit-early-stopping-gaps")
    if sklearn.__version__.startswith("1.6"):
        text = study.read_text().replace('Regressor"\nearly_stopping = true', 'Regressor"', 1)
        project.write("study.toml", text)
    fitted(project, study, model, dataset="gaps")
    fitted(project, study, model, dataset="full")
    own = exported(project, study, "new", model)
    assert predicted(project, "new.csv")[0] == pytest.approx(own)


def test_a_saved_pipeline_prints_briefly(project):
    project.write("train.csv", rows(150, 0))
    pipeline = fitted(project, project.write("fit.toml", study(MODELS["linear"])))
    assert "casefold" not in pipeline[0].__repr__(N_CHAR_MAX=10**6)


def test_codes_for_missing_reach_the_saved_pipeline(project):
    table = rows(150, 0)
    project.write("train.csv", table.fillna({"amount": -200}))
    pipeline = fitted(
        project, project.write("fit.toml", study(MODELS["linear"], "read.missing = [-200]"))
    )
    assert pipeline.predict(table.fillna({"amount": -200})) == pytest.approx(
        pipeline.predict(table)
    )


def test_the_options_that_fit_prints_give_the_pipeline_what_predict_reads(project):
    table = cells("amount", lambda x: f"{x:,.0f}".replace(",", "."))(rows(150, 0))
    table["zip"] = table.zip.map(lambda code: f"90071992547{code}").mask(table.index == 1)
    table.to_csv(
        project.folder / "train.csv", index=False, sep=";", decimal=",", date_format="%d.%m.%Y"
    )
    path = project.write("fit.toml", study(MODELS["linear"]).replace('["size"]', '["size", "zip"]'))
    said = project.invoke("fit", path, "--model", "m", "-o", "m.joblib").stderr
    assert "give pandas.read_csv its separator and dtype=str." in said
    as_advised = pd.read_csv(project.folder / "train.csv", sep=";", dtype=str)
    assert joblib.load(project.folder / "m.joblib").predict(as_advised) == pytest.approx(
        predicted(project, "train.csv")[0]
    )


def test_codes_for_missing_mean_the_same_in_any_spelling(project):
    def with_markers(table, *markers):
        columns = dict(zip(["amount", "city", "size", "day"], markers, strict=True))
        table = table.astype({"day": str}).astype(dict.fromkeys(columns, object))
        table.loc[::3, list(columns)] = markers
        return table

    model = (
        MODELS["linear"] + '\n[datasets.d.read]\nmissing = ["n.d.", "unknown", 99, "1900-01-01"]'
    )
    project.write("train.csv", with_markers(rows(150, 0), "n.d.", "unknown", "99", "1900-01-01"))
    pipeline = fitted(project, project.write("fit.toml", study(model)))
    project.write("new.csv", with_markers(rows(12, 1), "", "", "", ""))
    expected = predicted(project, "new.csv")[0]
    project.write(
        "new.csv", with_markers(rows(12, 1), "N.D.", "UNKNOWN", "99.0", "1900-01-01 00:00:00")
    )
    for route, values in by_every_route(project, model, pipeline, keep_default_na=False).items():
        assert values == pytest.approx(expected), route
    assert "never seen" not in predicted(project, "new.csv")[1]


def test_dates_kept_as_numbers_are_refused_before_any_fit(project, case):
    (problem,) = project.problems(case("external-date-serial"))
    assert problem.startswith('datasets.d.external.far: column "joined" holds dates, but "45411"')


def test_percentages_without_their_sign_are_refused_and_errors_name_the_data(project):
    project.write("train.csv", cells("share", "{:.0%}".format)(rows(150, 0)))
    fitted(project, project.write("fit.toml", study(MODELS["linear"])))
    project.write("new.csv", cells("share", lambda share: round(100 * share))(rows(5, 1)))
    done = project.invoke("predict", "m.joblib", "new.csv")
    assert done.stderr.startswith('error: new.csv: column "share" has no percent sign')
    project.write("new.csv", "amount,share\n1,2,3\n")
    assert project.invoke("predict", "m.joblib", "new.csv").stderr.startswith(
        "error: new.csv: line 2"
    )


OWN_TRANSFORMER = """
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer


def lettered(table):
    text = table.select_dtypes(include=["object", "string"])
    return table.select_dtypes("number").join(text == "a")


def make():
    return make_pipeline(FunctionTransformer(lettered), LogisticRegression())
"""


@pytest.mark.parametrize("team", [None, OWN_TRANSFORMER])
def test_a_selector_of_text_by_dtype_finds_it(project, case, team):
    path = case("fit-drops-text-silently", "[evaluation]", "[evaluation]\nimportance = false")
    code = project.write("team.py", team or (project.folder / "team.py").read_text()).read_text()
    exec(code, module := {})
    table = pd.read_csv(project.folder / "data.csv")
    x, folds = table.drop(columns="y"), StratifiedKFold(3, shuffle=True, random_state=0)
    expected = cross_val_score(module["make"](), x, table.y, cv=folds, scoring="roc_auc")
    assert project.dataset(path).primary("m").splits == pytest.approx(expected)
    theirs = module["make"]().fit(x, table.y).predict_proba(x)
    assert project.invoke("fit", path, "--model", "m", "-o", "m.joblib").returncode == 0
    chances = pd.read_csv(io.StringIO(project.invoke("predict", "m.joblib", "data.csv").stdout))
    assert chances.probability_1.to_numpy() == pytest.approx(theirs[:, 1])


def test_a_selector_that_still_finds_nothing_voids_the_score(project, case):
    path = case("fit-drops-text-silently")
    code = (project.folder / "team.py").read_text().replace('["object", "string"]', '"datetime"')
    project.write("team.py", code)
    (void,) = project.dataset(path).models["m"].void
    assert (void.code, void.reason) == ("ignored-columns", 'ignores "plan" by accident')


@pytest.mark.parametrize("spelt", [" $ ({:.2f})", "(${:.2f})", "￥({:.2f})"])
def test_an_accountants_negative_amounts_are_numbers_to_the_study_and_its_pipeline(project, spelt):
    amounts = np.arange(-20, 20) * 1.5
    sign = "￥" if "￥" in spelt else "$"
    written = [spelt.format(-x) if x < 0 else f" {sign} {x:.2f} " for x in amounts]
    project.write("d.csv", table := pd.DataFrame({"amount": written, "y": 2 * amounts + 1}))
    study = project.write(
        "s.toml",
        """
        datasets.d = { path = "d.csv", target = "y" }
        models.m.estimator = "LinearRegression"
        mute = ["leaky-feature"]
    """,
    )

    assert project.experiment(study).dataset.columns["amount"].values.tolist() == amounts.tolist()
    pipeline = evalreport.fit(study, "m", jobs=1, cache=None)
    assert pipeline.predict(table[["amount"]]) == pytest.approx(table.y.to_numpy())
