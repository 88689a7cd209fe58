import re
from pathlib import Path

import pandas as pd
import pytest

from evalreport.core import limits

IRIS = 'datasets.d.builtin = "iris"\n'
FILE = 'datasets.d = { path = "d.csv", target = "y" }\n'
TREE = 'models.m.estimator = "DecisionTreeClassifier"\n'
ROWS = {
    "Study file": "STUDY_BYTES",
    "Learning-curve sizes": "CURVE_SIZES",
    "One image": "IMAGE_BYTES",
    "All images": "IMAGE_BYTES_IN_ALL",
    "Predictions": "PREDICTED_CELLS",
    "Rows in inner splits": "INNER_ROWS",
}


def many(line, count):
    return "".join(line.replace("#", str(number)) + "\n" for number in range(count))


def models(count, search=""):
    return many(f'models.m# = {{ estimator = "DecisionTreeClassifier", {search} }}', count)


def grid(keys):
    return many(f"models.m.search.grid.k# = {list(range(10))}", keys)


def split(folds, repeats):
    return f"evaluation.split = {{ folds = {folds}, repeats = {repeats} }}\n"


def search(folds):
    return f"models.m.search = {{ grid.max_depth = [1], folds = {folds} }}\n"


RANDOM = "search = { random.max_depth = { low = 1, high = 9 }, candidates = %d }"
PAST = [
    ("STUDY_BYTES", IRIS + TREE + "#" * 1_000_000),
    ("NESTING", IRIS + TREE + "models.m.params.a = " + "[" * 40 + "]" * 40),
    ("NESTING", "a = " + "[" * 100_000),
    ("NESTING", "a." * 100_000 + "a = 1"),
    ("DATASETS", many('datasets.d#.builtin = "iris"', 5_000) + TREE),
    ("MODELS", IRIS + models(5_000)),
    ("COMPARISONS", IRIS + TREE + "[[comparisons]]\n" * 5_000),
    ("PAIRS", IRIS + models(100) + "[[comparisons]]\n" * 5),
    ("CURVE_SIZES", IRIS + TREE + f"evaluation.learning_curve.sizes = {[0.5] * 5_000}"),
    ("CANDIDATES", IRIS + TREE + grid(9)),
    ("CANDIDATES", IRIS + TREE + grid(5_000)),
    ("CHARTS", IRIS + TREE + many('charts.c#.function = "team.c"', 51)),
    ("CANDIDATES", IRIS + models(1, RANDOM % 10**9)),
    ("SPLITS", IRIS + TREE + split(10**18, 1)),
    ("SPLITS", IRIS + TREE + split(2, 10**9)),
    ("INNER_SPLITS", IRIS + TREE + split(5, 200) + search(100)),
    ("FITS", IRIS + TREE + search(10**18)),
    ("FITS", IRIS + models(200, RANDOM % 10_000)),
    ("FITS", IRIS + models(200) + split(10, 1_000)),
]


def test_the_page_states_every_limit_as_the_code_has_it():
    page = (Path(__file__).parents[2] / "docs/reference/limits.md").read_text(encoding="utf-8")
    stated = {
        ROWS.get(what, what.upper().replace(" ", "_")): int(number.replace(",", ""))
        for what, number in re.findall(r"^\| (.+?) \| ([\d,]+) \|", page, re.MULTILINE)
    }
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}


@pytest.mark.parametrize(("limit", "study"), PAST, ids=[limit for limit, _ in PAST])
def test_a_study_past_a_limit_is_refused_with_that_limit(project, limit, study):
    (problem,) = project.problems(study)
    assert re.search(rf"past the limit of {getattr(limits, limit):,}[ .]", problem)


@pytest.mark.parametrize("number", ["9" * 30, "0x" + "f" * 5_000], ids=["decimal", "hex"])
def test_a_whole_number_has_64_bits(project, number):
    (problem,) = project.problems(IRIS + TREE + split(number, 1))
    assert problem.startswith("evaluation.split.folds: is past the limit of 64 bits")


@pytest.mark.parametrize(
    ("classes", "more", "cause"),
    [
        (1_001, "", "limit of 1,000 classes"),
        (1_000, split(5, 10), "1,000,000,000 predictions"),
        (2, split(5, 2) + search(4_000), "800,000,000 rows in its inner splits"),
    ],
)
def test_data_past_a_limit_is_refused(project, classes, more, cause):
    project.write("d.csv", "x,y\n" + "".join(f"{i},{i % classes}\n" for i in range(20_000)))
    (problem,) = project.problems(FILE + TREE + more)
    assert cause in problem


def test_a_quantity_is_no_target_for_a_classifier(project):
    project.write("d.csv", pd.DataFrame({"x": range(300), "y": [i % 30 / 7 for i in range(300)]}))
    (problem,) = project.problems(FILE + TREE)
    assert "use regressors" in problem


def test_cells_are_counted_after_encoding(project, monkeypatch):
    project.write("d.csv", "x,y\n" + "".join(f"c{i},{i % 2}\n" for i in range(100)))
    monkeypatch.setattr(limits, "ENCODED_CELLS", 100 * 50)
    assert project.experiment(FILE + TREE).dataset.features == ("x",)
    monkeypatch.setattr(limits, "ENCODED_CELLS", 100 * 50 - 1)
    (problem,) = project.problems(FILE + TREE)
    assert "5,000 cells, past the limit of 4,999" in problem


def test_the_most_models_may_all_be_compared(project):
    experiment = project.experiment(IRIS + models(limits.MODELS) + "[[comparisons]]")
    assert len(experiment.families[0].pairs) == 19_900
