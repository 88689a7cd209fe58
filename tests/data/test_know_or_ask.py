"""Each guess about a table is a plain reading, which is stated, or a question with its answers."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from evalreport.core.errors import InputError
from evalreport.data.parsing.missing import missing_code
from evalreport.site.pages import render_study
from tests.report.drawers import undrawn

STUDY = """
[datasets.d]
path = "data.csv"
target = "y"
{}
[evaluation]
learning_curve = false
importance = false
[models.m]
estimator = "DecisionTreeClassifier"
"""


def write(project, rows=120, **columns):
    rng = np.random.default_rng(0)
    table = {"x": rng.normal(size=rows).round(3), "y": rng.choice(["no", "yes"], rows)}
    table |= {name: np.resize(np.array(cells, object), rows) for name, cells in columns.items()}
    project.write("data.csv", pd.DataFrame(table))


def read(project, keys="", **columns):
    write(project, **columns)
    return project.experiment(STUDY.format(keys)).dataset


def stated(dataset):
    return " ".join(reading.text for reading in dataset.readings)


@pytest.mark.parametrize("name", ["yes-no-spellings", "one-and-one-point-zero", "na-as-class"])
def test_the_cases_have_two_classes_and_say_why(project, case, name):
    results = project.results(case(name))
    (reading,) = results.datasets["d"].readings
    assert len(results.datasets["d"].classes) == 2
    assert reading.text in project.invoke("check", "study.toml").stdout
    assert "How the data was read" in render_study(results, undrawn)["study/index.html"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["Rome", "Rome", "ROME", "rome", "Oslo"], ["Oslo", "Rome"]),
        (["New York", "New York", "New  York", "New\u00a0York", "Bern"], ["Bern", "New York"]),
        (["Zürich", "Zürich", unicodedata.normalize("NFD", "Zürich"), "Bern"], ["Bern", "Zürich"]),
        (["yes", "no", "Y", "N", "maybe"], ["maybe", "no", "yes"]),
        (["yes", "no", "TRUE", "0"], ["no", "yes"]),
        (["M", "M", "F", "F", "m", "f"], ["F", "M"]),
        (["1", "1.0", "many", "few", "some"], ["1", "few", "many", "some"]),
        (["1.1", "1.10", "new", "old", "odd"], ["1.1", "1.10", "new", "odd", "old"]),
        (["Y", "N", "X", "yes", "no"], ["N", "X", "Y", "no", "yes"]),
    ],
)
def test_spellings_of_one_value_are_one_in_a_feature_and_in_the_target(project, cells, values):
    assert list(read(project, c=cells).columns["c"].categories) == values
    assert read(project, y=cells).task.labels == values
    exact = read(project, 'read.exact = ["c", "y"]', c=cells, y=cells)
    assert sorted(exact.columns["c"].categories) == exact.task.labels == sorted(set(cells))


@pytest.mark.parametrize(
    ("cells", "joined"),
    [
        (["a", "A", "b"], 2),
        (["Aa", "aa", "AA", "Bb"], 2),
        (["250", "250.0", "250.00", "V57", "E8"], 3),
        (["AaBb", "aabb", "CcDd"], 2),
    ],
)
def test_where_spelling_may_be_the_meaning_a_target_asks_and_a_feature_stays_apart(
    project, cells, joined
):
    assert len(read(project, 'categorical = ["c"]', c=cells).columns["c"].categories) == len(cells)
    write(project, y=cells)
    ((same, apart),) = project.questions(STUDY.format(""))
    assert len(read(project, same, y=cells).task.classes) == joined
    assert len(read(project, apart, y=cells).task.classes) == len(cells)


def test_a_word_for_missing_is_a_class_only_among_like_codes_or_if_listed(project):
    assert read(project, y=["EU", "NA", "AS"]).task.labels == ["AS", "EU", "NA"]
    dataset = read(project, y=["low", "high", "?", "NaN"])
    assert (dataset.task.labels, dataset.metadata.rows_without_target) == (["high", "low"], 60)
    listed = read(project, 'classes = ["low", "high", "NA"]', y=["low", "high", "NA", "?"])
    assert (listed.task.labels, listed.metadata.rows_without_target) == (["low", "high", "NA"], 30)


@pytest.mark.parametrize(
    ("common", "rare"),
    [("Positive", "Negative"), ("pos", "neg"), ("Y", "N"), ("t", "f"), ("+", "-")],
)
def test_the_labels_name_the_positive_class_however_common_it_is(project, common, rare):
    dataset = read(project, y=[common, common, rare])
    assert (dataset.task.positive_label, dataset.metadata.readings) == (common, ())


def test_statas_code_one_is_the_positive_class(project):
    table = pd.DataFrame({"x": np.arange(30) / 7, "y": np.int8([1, 1, 0] * 10)})
    labels = {"y": {0: "healthy", 1: "diseased"}}
    table.to_stata(project.folder / "data.dta", value_labels=labels, write_index=False)
    study = STUDY.format("").replace("data.csv", "data.dta")
    assert project.experiment(study).dataset.task.positive_label == "diseased"


def test_a_probability_of_the_positive_class_is_read_as_such(project, case):
    assert project.dataset(case("positive-default")).primary("m").value == 1


@pytest.mark.parametrize(("negative", "positive"), [("good", "bad"), ("1", "2")])
def test_a_bare_probability_asks_whose_it_is(project, case, negative, positive):
    study = case("positive-default")
    table = pd.read_csv(project.folder / "data.csv").replace(
        {"negative": negative, "positive": positive}
    )
    project.write("data.csv", table)
    (answers,) = project.questions(study)
    assert sorted(answers) == sorted(f'positive = "{label}"' for label in (negative, positive))
    text = study.read_text().replace("[models", f'positive = "{positive}"\n[models')
    assert project.dataset(text).primary("m").value == 1


def test_a_probability_that_is_named_for_the_rarer_class_asks_nothing(project):
    write(project, y=["ham", "ham", "spam"], p_spam=[0.1, 0.2, 0.9])
    dataset = project.dataset("""
        datasets.d = { path = "data.csv", target = "y", task = "classification" }
        models.m.predictions.probability = "p_spam"
    """)
    assert dataset.primary("m").value == 1
    assert '"spam"' in stated(dataset)


def test_a_counter_is_no_feature_unless_it_is_named(project, case):
    dataset = project.dataset(case("id-as-feature"))
    assert dataset.models["m"].features == ["a"]
    assert dataset.primary("m").value < 0.6
    assert '"id" only names or counts the rows' in stated(dataset)
    named = project.dataset(
        case("id-as-feature", "[evaluation]", 'features = ["id", "a"]\n[evaluation]')
    )
    assert named.primary("m").value > 0.8
    assert "id-like-feature" in [finding.code for finding in named.warnings()]


def test_a_model_that_names_an_identifier_gets_it_alone(project):
    write(project, row=range(120))
    more = '[models.own]\nestimator = "GaussianNB"\nfeatures = ["row"]\n'
    more += '[models.less]\nestimator = "GaussianNB"\ndrop = ["row"]'
    models = project.experiment(STUDY.format("") + more).models
    assert [models[name].learner.features for name in ("m", "own", "less")] == [
        ("x",),
        ("row",),
        ("x",),
    ]


def test_what_only_looks_like_an_identifier_stays_a_feature(project):
    distinct = np.random.default_rng(0).permutation(120)
    dataset = read(
        project,
        customerID=[f"C{n}" for n in distinct],
        order_id=distinct * 977,
        year=distinct + 1900,
        income=distinct * 977,
        surname=[f"N{n}" for n in distinct],
        store_id=[1, 2, 3],
    )
    assert dataset.features == ("x", "year", "income", "surname", "store_id")


@pytest.mark.parametrize("keys", ["", 'drop = ["patient_id"]\n'])
def test_subjects_that_repeat_are_asked_about_even_if_dropped(project, case, keys):
    def study(line):
        return case("repeated-subjects", "[evaluation]", f"{keys}{line}\n[evaluation]")

    ((grouped, apart),) = project.questions(study(""))
    assert (grouped, apart) == ('group = "patient_id"', "group = false")
    table = pd.read_csv(project.folder / "data.csv")
    expected = cross_val_score(
        DecisionTreeClassifier(random_state=0),
        table[["a", "b"]],
        table.y,
        groups=table.patient_id,
        cv=GroupKFold(),
    )
    assert project.dataset(study(grouped)).primary("m").value == pytest.approx(
        expected.mean(), abs=0.15
    )
    assert project.dataset(study(apart)).primary("m").value > 0.95


def test_subjects_whose_rows_are_not_alike_are_not_asked_about(project):
    assert read(project, patient_id=[f"P{n}" for n in range(30)]).groups is None


def test_rows_of_another_model_and_dataset_are_asked_about_at_once(project, case):
    (dataset,), (model,) = project.questions(case("other-models-predictions"))
    answered = f'predictions.path = "preds.csv"\n{dataset}\n{model}'
    study = case("other-models-predictions", 'predictions = "preds.csv"', answered)
    assert project.results(study).gates[0].passed


@pytest.mark.parametrize("cells", [["a,b", "b,a", "a"], ["['a']", "['a', 'b']"], ["x|y", "y|x"]])
def test_a_target_of_lists_is_refused(project, case, cells):
    assert "holds lists of labels" in project.problems(case("multilabel-as-classes"))[0]
    write(project, y=cells)
    assert "holds lists of labels" in project.problems(STUDY.format(""))[0]


def test_ranges_and_phrases_are_no_lists(project):
    assert (
        len(read(project, y=["[0, 10]", "[10, 20]", "Yes, often", "1,2", "2,1"]).task.classes) == 5
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("file", ["study.toml", "listed.toml"])
def test_a_model_may_know_a_class_that_the_rows_lack(project, case, file):
    more = '"roc_auc_ovo", "balanced_accuracy", "f1_macro", "brier", "kappa", "mcc"'
    results = project.results(case("class-absent", '"roc_auc_ovo"', more, file))
    y, chances = (
        pd.read_csv(project.folder / "data.csv").y,
        pd.read_csv(project.folder / "pred.csv"),
    )
    labels, chances = np.array(["cat", "dog", "fox", "owl"]), chances.to_numpy()[:, 1:]
    answers = labels[chances.argmax(axis=1)]
    expected = {
        "accuracy": 0.7333,
        "log_loss": 0.7709,
        "balanced_accuracy": metrics.balanced_accuracy_score(y, answers),
        "f1_macro": metrics.f1_score(y, answers, average="macro"),
        "brier": ((chances - (y.to_numpy()[:, None] == labels)) ** 2).sum(axis=1).mean(),
        "kappa": metrics.cohen_kappa_score(y, answers),
        "mcc": metrics.matthews_corrcoef(y, answers),
    }
    scores = results.datasets["d"].models["a"].metrics
    assert {name: scores[name].value for name in expected} == pytest.approx(expected, abs=2e-4)
    assert "owl" in render_study(results, undrawn)[f"{results.study}/d/a.html"]


def test_a_feature_of_dates_gives_its_trend_unless_it_is_categorical(project, case):
    dataset = project.dataset(case("dates-as-categories"))
    assert dataset.primary("m").value < dataset.primary("baseline").value / 5
    assert '"day" holds dates' in stated(dataset)
    named = project.dataset(
        case("dates-as-categories", "[models.m]", '[models.m]\nencode.day = "calendar"')
    )
    assert named.primary("m").splits == dataset.primary("m").splits
    apart = project.dataset(
        case("dates-as-categories", "[evaluation]", 'categorical = ["day"]\n[evaluation]')
    )
    assert apart.primary("m").value > dataset.primary("baseline").value


def test_dates_that_could_be_day_first_or_month_first_are_asked_about(project):
    cells = ["01/02/2024", "03/04/2024", "05/06/2024"]
    write(project, seen=cells)
    (answers,) = project.questions(STUDY.format(""))
    firsts = {
        line: read(project, line, seen=cells).columns["seen"].categories[0] for line in answers
    }
    assert firsts == {
        "read.day_first = true": "2024-02-01",
        "read.day_first = false": "2024-01-02",
        'categorical = ["seen"]': "01/02/2024",
    }


@pytest.mark.parametrize("odd", ["unknown", "0000-00-00"])
def test_a_stray_cell_among_dates_is_asked_about(project, odd):
    cells = [*pd.date_range("2024-01-01", periods=39).astype(str), odd]
    write(project, seen=cells)
    ((missing, _),) = project.questions(STUDY.format(""))
    dataset = read(project, missing, seen=cells)
    assert (dataset.metadata.schema.dates, dataset.columns["seen"].missing.sum()) == (["seen"], 3)


def test_missing_marks_may_go_by_column(project):
    dataset = read(
        project, 'read.missing = { "*" = [-9], chol = [0] }', chol=[0, 200, -9], z=[0, 1, -9]
    )
    assert [dataset.columns[name].missing.sum() for name in ("chol", "z")] == [80, 40]
    (problem,) = project.problems(STUDY.format("read.missing.col = [0]"))
    assert problem.startswith('datasets.d.read.missing: there is no column "col"')


@pytest.mark.parametrize("key", ["", 'test_path = "new.csv"', 'external.new = "new.csv"'])
def test_classes_that_differ_in_a_full_stop_are_asked_about_by_every_route(project, key):
    rng = np.random.default_rng(0)
    x = rng.normal(size=200).round(3)
    table = pd.DataFrame({"x": x, "y": np.where(x + rng.normal(size=200) > 0, ">50K", "<=50K")})

    def accuracy(stop, answer=""):
        new = table[120:].assign(y=table.y + stop)
        project.write("data.csv", table[:120] if key else pd.concat([table[:120], new]))
        project.write("new.csv", new)
        model = project.dataset(STUDY.format(f"{key}\n{answer}")).models["m"]
        return model.external.get("new", model).metrics["accuracy"].value

    expected = accuracy("")
    with pytest.raises(InputError) as asked:
        accuracy(".")
    assert accuracy(".", asked.value.problems[0].answers[0].line) == expected


@pytest.mark.parametrize("spelling", ["a.", "A"])
def test_an_answer_on_the_target_keeps_the_other_exact_columns(project, spelling):
    write(project, y=["a", spelling, "b"], code=["x", "X"])
    ((_, different),) = project.questions(STUDY.format('read.exact = ["code"]'))
    assert different == 'read.exact = ["code", "y"]'


def test_another_exact_column_does_not_settle_an_external_sets_classes(project):
    write(project, y=["a.", "b."], code=["x", "X"])
    (project.folder / "data.csv").rename(project.folder / "new.csv")
    write(project, y=["a", "b"], code=["x", "X"])
    study = STUDY.format('external.new = "new.csv"\nread.exact = ["code"]')
    ((same,),) = project.questions(study)
    dataset = project.experiment(study.replace("external", f"{same}\nexternal")).dataset
    assert dataset.externals["new"].y.tolist() == dataset.y.tolist()


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ([-200] * 3 + [*np.linspace(0.1, 8, 40)], -200),
        ([-200] * 3 + [*range(2, 1500, 40)], -200),
        ([9999, *range(40)], 9999),
        ([-99.99] * 3 + [*np.linspace(-20, 30, 40)], -99.99),
        ([-1] * 5 + [*np.linspace(0, 8, 40)], -1),
        ([-1] * 3 + [0] * 9 + [*range(40)], None),
        ([99] * 3 + [*range(60, 99)], None),
        ([-100] * 3 + [*range(-90, 90, 5)], None),
        ([-200, *range(40)], None),
        ([99, *range(40)], None),
        ([-1] * 3 + [0, 1] * 9, None),
    ],
)
def test_a_code_for_missing_stands_apart_from_a_targets_values(values, code):
    assert missing_code(np.array(values, float)) == code


def test_a_code_in_a_target_of_numbers_is_asked_about(project):
    write(project, y=[-200, *range(1, 30)])
    study = STUDY.replace("Classifier", "Regressor")
    (answers,) = project.questions(study.format(""))
    missing, real = (project.experiment(study.format(line)).dataset.y for line in answers)
    assert (len(missing), missing.min(), len(real), real.min()) == (116, 1, 120, -200)


@pytest.mark.parametrize("other", ["not fraud", "Non-Fraud", "no_fraud"])
def test_of_a_word_and_its_denial_the_word_is_positive(project, other):
    dataset = read(project, y=["fraud", "fraud", other])
    assert (dataset.task.positive_label, stated(dataset.metadata)) == ("fraud", "")


def test_a_group_is_one_in_either_letter_case(project):
    ids = [f"{letter}{number}" for letter in "pP" for number in range(30)]
    assert len(read(project, 'group = "patient"', patient=ids).groups.categories) == 30
    exact = 'group = "patient"\nread.exact = ["patient"]'
    assert len(read(project, exact, patient=ids).groups.categories) == 60


def test_the_size_of_a_household_is_no_subject(project):
    dataset = read(project, household=range(1, 7), y=["no"] * 3 + ["yes"] * 3)
    assert "household" in dataset.features


@pytest.mark.parametrize("split", ["", 'evaluation.split.method = "kfold"'])
def test_coarse_columns_and_those_derived_from_them_make_no_copies(project, split):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"adults": rng.integers(1, 6, 600), "children": rng.integers(0, 6, 600)})
    table = table.eval("size = adults + children").eval("ratio = children / adults")
    table = table.eval("pairs = adults * children")
    table["y"] = np.where(table.adults + rng.normal(0, 1.5, 600) > 3, "yes", "no")
    project.write("data.csv", table)
    dataset = project.dataset(STUDY.format(split))
    expected = cross_val_score(
        DecisionTreeClassifier(), table.iloc[:, :-1], table.y, scoring="balanced_accuracy"
    )
    assert dataset.primary("m").value == pytest.approx(expected.mean(), abs=0.03)
    assert (dataset.readings, dataset.models["m"].void) == ([], [])


def test_copies_that_each_have_a_reference_stay_in_one_fold(project):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(100, 3)).round(3)).add_prefix("x")
    twice = pd.concat([table.assign(y=rng.choice(["no", "yes"], 100))] * 2)
    project.write("data.csv", twice.assign(ref=[f"R{at}" for at in range(200)]))
    assert project.dataset(STUDY.format("")).primary("m").value < 0.6
