import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalreport.tasks.labels import UNMATCHED, match

STUDY = """
    datasets.d = { path = "d.csv", target = "y", task = "classification" }
    evaluation.metrics = ["accuracy", "f1_macro", "mcc"]
    models.m.predictions.column = "p"
    """
WHOLE = ["{}", "{:03}", "{}.0", "{}.00", "{:+}", " {} ", "{},0"]
HALVES = ["{}", "{:.2f}", "{:.4f}", "{:06.2f}", "{:e}"]
WORDS = [str, str.upper, str.title, " {} ".format, lambda word: word.replace(" ", "  ")]


def spellings(values, ways):
    way = st.sampled_from([getattr(each, "format", each) for each in ways])
    return st.tuples(st.lists(values, min_size=2, max_size=5, unique=True), way, way)


@settings(max_examples=40)
@given(
    spellings(st.integers(0, 120), WHOLE)
    | spellings(st.integers(0, 40).map(lambda halves: halves / 2), HALVES)
    | spellings(st.sampled_from(["no", "yes", "not sure", "ré", "a b"]), WORDS)
)
def test_perfect_answers_score_1_however_the_labels_are_spelt(project, drawn):
    labels, target, answer = drawn
    project.write(
        "d.csv", pd.DataFrame([(target(x), answer(x)) for x in labels * 3], columns=["y", "p"])
    )
    dataset = project.dataset(STUDY)
    assert len(dataset.classes) == len(labels)
    assert [score.value for score in dataset.models["m"].metrics.values()] == [1, 1, 1]


NAMES = st.sampled_from(["1", "01", "1.0", "1.1", "1.10", "10", "1e1", "a", "A", "True", "-", "z"])


@pytest.fixture
def with_plain_names():
    """The scores that every example is held to, which the first example fills in."""
    return []


@settings(max_examples=25)
@given(st.lists(NAMES.filter("-".__ne__), min_size=3, max_size=3, unique=True))
def test_renaming_the_classes_changes_no_score(project, with_plain_names, names):
    random = np.random.default_rng(0)
    y = np.arange(60) % 3
    table = pd.DataFrame({"x": y + random.normal(size=60), "y": y, "fold": np.arange(60) % 2})
    table["p"] = np.where(random.random(60) < 0.7, y, random.integers(3, size=60))
    study = (
        STUDY.replace("task =", 'read.exact = ["y"], task =')
        + """
    evaluation.split.column = "fold"
    evaluation.learning_curve = false
    models.lda.estimator = "LinearDiscriminantAnalysis"
    """
    )

    def scored(labels):
        project.write("d.csv", table.assign(y=np.take(labels, y), p=np.take(labels, table.p)))
        models = project.dataset(study).models
        return [score.value for name in ("m", "lda") for score in models[name].metrics.values()]

    if not with_plain_names:
        with_plain_names += scored(["u", "v", "w"])
    assert scored(names) == pytest.approx(with_plain_names)


@given(st.lists(NAMES | st.text(max_size=4).map(str.strip), unique=True))
def test_a_column_matches_itself_value_for_value(labels):
    assert match(labels, labels).tolist() == list(range(len(labels)))


def test_two_spellings_of_a_number_among_the_answers_do_not_share_a_class():
    assert match(["1.1", "1.10", "1.20"], ["1.1", "1.2"]).tolist() == [0, UNMATCHED, 1]
    assert match(["1,000", "12e3456789"], ["1", "13e3456789"]).tolist() == [UNMATCHED] * 2


def test_a_test_file_may_spell_the_classes_in_its_own_way(project):
    rows = pd.DataFrame({"x": [0, 1] * 10, "y": ["No", "Yes"] * 10})
    project.write("train.csv", rows)
    project.write("test.csv", rows.assign(y=rows.y.str.lower()))
    dataset = project.dataset("""
        datasets.d = { path = "train.csv", test_path = "test.csv", target = "y" }
        models.m.estimator = "DecisionTreeClassifier"
        """)
    assert (dataset.classes, dataset.primary("m").value) == (["No", "Yes"], 1)
