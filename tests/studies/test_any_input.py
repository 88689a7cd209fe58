"""Any study and any small table give a valid site or a refusal, and nothing else."""

import csv
import io
import json
import os
import re
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, event, given, settings
from hypothesis import strategies as st

from evalreport import InputError, load_results
from evalreport.site.pages import render_study
from evalreport.site.writing import write_site
from tests.conftest import Project
from tests.report.drawers import Drawer, undrawn

pytestmark = pytest.mark.system
# For a longer search: EVALREPORT_TEST_EXAMPLES=20 pytest tests/test_any_input.py
TIMES = int(os.environ.get("EVALREPORT_TEST_EXAMPLES", "1"))


def examples(count):
    return settings(max_examples=count * TIMES, suppress_health_check=list(HealthCheck))


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml(key)} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def document(study):
    return "".join(f"{toml(key)} = {toml(value)}\n" for key, value in study.items()).encode()


def not_strict(constant):
    raise AssertionError(f"{constant} in results.json")


def site_or_refusal(pool, study, table, draw=undrawn):
    with tempfile.TemporaryDirectory() as folder:
        project, root = Project(Path(folder), pool), Path(folder, "site")
        project.write("d.csv", table.encode())
        try:
            results = project.results(project.write("study.toml", study))
        except InputError as refusal:
            problems = refusal.problems
        else:
            event("site")
            pages = render_study(results, draw)
            write_site(root, [(results, pages)], assets={})
            json.loads((root / "study/results.json").read_bytes(), parse_constant=not_strict)
            assert load_results(root / "study").to_json() == results.to_json()
            for page in (page for path, page in pages.items() if path.endswith(".html")):
                assert page.rstrip().endswith("</html>")
                assert "<odd>" not in page
                assert not re.search(r">[-+−]?(nan|inf)%?<", page)
            return True
    event("refusal")
    assert problems
    assert all(problem.file and problem.message for problem in problems)
    return False


def accepts_some(count, least, *strategies):
    """Runs a test on so many examples, of which at least that share must give a site."""

    def decorate(attempt):
        def test(pool):
            accepted = []

            @examples(count)
            @given(st.tuples(*strategies))
            def run(arguments):
                accepted.append(attempt(pool, *arguments))

            run()
            assert sum(accepted) >= least * len(accepted)

        return test

    return decorate


ODD_TEXT = ["a.b", "x[0]", "<odd>", "</script>", "q\"'", "a|b", "{{ 1 }}", "日本", "a\x0bb", "a\nb"]


ODD_TEXT += ["=1+1", "w" * 200, "None", "0", "%s {0}", "\\", "\u202e"]


CELLS = {
    "numbers": lambda rng, n: rng.normal(size=n).round(3),
    "two": lambda rng, n: rng.permutation(n) % 2,
    "three": lambda rng, n: np.array(["a", "b", "c"])[rng.permutation(n) % 3],
    "rare": lambda rng, n: ["r" if row < rng.integers(1, 4) else "c" for row in range(n)],
    "lone": lambda rng, n: ["z", *rng.choice(["a", "b"], n - 1)],
    "sorted": lambda rng, n: np.arange(n) * 3 // n,
    "truths": lambda rng, n: rng.choice(["true", "false"], n),
    "odd": lambda rng, n: rng.choice(rng.choice(ODD_TEXT, 3), n),
    "huge": lambda rng, n: rng.normal(size=n) * rng.choice([1e18, 1e39, 1e99, 1e200, 3e307]),
    "tiny": lambda rng, n: rng.normal(size=n) * rng.choice([1e-20, 1e-160, 1e-300, 1e-322]),
    "close": lambda rng, n: 1 + rng.integers(3, size=n) * 2.0**-52,
    "outlier": lambda rng, n: [1e30, *rng.integers(2, size=n - 1)],
    "gaps": lambda rng, n: rng.choice(["", "", "1", "2.5", "NA"], n),
    "distinct": lambda rng, n: np.arange(n),
    "constant": lambda rng, n: [7] * n,
    "missing": lambda rng, n: [""] * n,
    "infinite": lambda rng, n: rng.choice(["Infinity", "-Infinity", "1", "1e999"], n),
}
CLASSES = ["two"] * 3 + ["three", "rare", "lone", "sorted", "truths", "odd"]
QUANTITIES = ["numbers"] * 3 + ["huge", "tiny", "close", "outlier", "distinct", "rare", "two"]
ESTIMATORS = {
    True: ["DecisionTreeClassifier", "GaussianNB", "RidgeClassifier", "DummyClassifier"],
    False: ["DecisionTreeRegressor", "LinearRegression", "KNeighborsRegressor", "DummyRegressor"],
}
METRICS = {
    True: ["accuracy", "balanced_accuracy", "roc_auc", "log_loss", "mcc", "kappa", "f1_macro"],
    False: ["rmse", "mae", "r2", "mape", "max_error", "mean_squared_log_error", "mse"],
}
SPLITS = [
    {"folds": 2, "repeats": 1},
    {"method": "kfold", "folds": 2, "repeats": 2, "stratify": False},
    {"method": "kfold", "folds": 3, "shuffle": False},
    {"method": "kfold", "folds": 2, "repeats": 1, "test_size": 0.2},
    {"method": "holdout"},
    {"method": "holdout", "test_size": 0.01, "stratify": False},
    {"method": "holdout", "validation_size": 0.2},
    {"method": "time", "folds": 2},
    {"column": "part"},
    {"column": "part", "test": 0},
]


def as_csv(columns):
    text = io.StringIO()
    csv.writer(text).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return text.getvalue()


def scenario(seed):
    """A table, and a study that suits it but for what the table holds."""
    rng = np.random.default_rng(seed)

    def pick(choices):
        return choices[rng.integers(len(choices))]

    rows, classes = pick([1, 2, 3, 4, 6, 9, 14, 14, 30, 30, 60, 120]), pick([True, False])
    names = list(dict.fromkeys(pick(["x", "z", *ODD_TEXT]) for _ in range(pick([1, 2, 3]))))
    columns = {name: CELLS[pick(list(CELLS))](rng, rows) for name in names}
    target = pick(list(CELLS) if rng.random() < 0.2 else CLASSES if classes else QUANTITIES)
    columns["y"] = CELLS[target](rng, rows)
    if rng.random() < 0.2:
        columns["copy"] = columns["y"]
    dataset = {"path": "d.csv", "target": "y", "slices": names[: pick([0, 1, 2])]}
    split = dict(pick(SPLITS))
    if "column" in split:
        columns["part"] = np.arange(rows) % 3
    elif rng.random() < 0.25:
        dataset["group"], columns["g"] = "g", np.arange(rows) // pick([1, 2, 7])
    if split.get("method") == "time" or ("method" in split and rng.random() < 0.15):
        dataset["time"], columns["t"] = "t", np.arange(rows) // pick([1, 3])
    models = {
        f"m{number}": {"estimator": pick(ESTIMATORS[classes]), "title": pick(ODD_TEXT)}
        for number in range(pick([1, 2, 3]))
    }
    if rng.random() < 0.3:
        search = {"grid": {"max_depth": [1, "None"]}, "folds": 2}
        models["m0"] = {"estimator": ESTIMATORS[classes][0], "search": search}
    evaluation = {
        "split": split,
        "metrics": list(dict.fromkeys(pick(METRICS[classes]) for _ in range(3))),
        "importance": pick([False, True]),
        "learning_curve": pick([False, {"sizes": [0.01, 0.5, 1.0]}]),
    }
    study = {"datasets": {"d": dataset}, "models": models, "evaluation": evaluation}
    if rng.random() < 0.15:
        study["datasets"]["e"] = dict(dataset)
    return study, as_csv(columns)


seeds = st.integers(0, 2**32)


@accepts_some(40, 0.3, seeds)
def test_any_small_table(pool, seed):
    study, table = scenario(seed)
    return site_or_refusal(pool, document(study), table)


@accepts_some(3, 0.3, seeds)
def test_any_small_table_can_be_drawn(pool, seed):
    study, table = scenario(seed)
    return site_or_refusal(pool, document(study), table, Drawer())


TABLE = as_csv(
    {
        "x": [row * 7 % 11 for row in range(24)],
        "c": ["u", "v", "w"] * 8,
        "g": [f"g_{row // 2}" for row in range(24)],
        "y": ["no", "yes"] * 12,
    }
)
STUDY = {
    "title": "T",
    "datasets": {"d": {"path": "d.csv", "target": "y", "group": {"column": "g"}, "read": {}}},
    "evaluation": {"split": {"folds": 2, "repeats": 1}, "learning_curve": False, "baseline": {}},
    "card": {"summary": "S"},
    "models": {
        "a": {
            "estimator": "DecisionTreeClassifier",
            "params": {"min_samples_leaf": 1},
            "steps": [{"estimator": "MinMaxScaler", "name": "s", "params": {}}],
            "search": {"grid": {"max_depth": [1, 2]}, "folds": 2},
        },
        "b": {
            "estimator": "GaussianNB",
            "search": {"random": {"var_smoothing": {"low": 0.1, "high": 1}}, "candidates": 1},
        },
    },
    "metrics": {"own": {"function": "sklearn.metrics.accuracy_score", "higher_is_better": True}},
    "comparisons": [{"models": ["a", "b"], "margin": 0.1}],
}
NUMBERS = [0, 1, -1, 2, 3, 10**9, 2**63 - 1, 10**400, 0.0, 0.5, 1.0, 1 - 2**-53, 5e-324, 1e308]


NUMBERS += [float("nan"), float("inf")]


WORDS = ["", " ", ".", "..", "a.", ".a", "__", "a__b", "\0", "a", "b", "x", "y", "c", "d", "yes"]


WORDS += ["baseline", "own", "f1", "rmse", "time", "holdout", "column", "constant", "regression"]


WORDS += ["PCA", "SMOTE", "Pipeline", "VotingClassifier", "Ridge", "math.pi", "math.sqrt", "("]


WORDS += ["overlap", "mcnemar", "bootstrap", "delong", "utf-16", "idna", "%Y", *ODD_TEXT]


KEYS = ["estimator", "function", "params", "low", "high", "class_weight", "feature_range", *WORDS]
scalars = st.sampled_from([*NUMBERS, *WORDS, True, False])
values = st.one_of(
    st.sampled_from(NUMBERS),
    st.sampled_from(WORDS),
    st.lists(scalars, max_size=2),
    st.recursive(
        scalars,
        lambda inner: (
            st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=2)
        ),
        max_leaves=4,
    ),
)


def places(value, schema, definitions):
    """The path of each value of a study, and of each key that the schema would allow in it."""
    forms = [schema, *schema.get("anyOf", [])]
    forms = [definitions.get(form.get("$ref", "").split("/")[-1], form) for form in forms]
    if isinstance(value, list):
        items = next((form["items"] for form in forms if "items" in form), {})
        inside = dict.fromkeys(range(len(value)), items)
    elif isinstance(value, dict):
        known = next((form["properties"] for form in forms if "properties" in form), None)
        other = schema.get("additionalProperties")
        inside = known or dict.fromkeys(value, other if isinstance(other, dict) else {})
    else:
        return
    for key, part in inside.items():
        yield (key,)
        if isinstance(value, list) or key in value:
            yield from ((key, *rest) for rest in places(value[key], part, definitions))
    if isinstance(value, dict) and not known:
        yield (None,)


def every_place():
    from evalreport.study.schema.study import StudySpec

    schema = StudySpec.model_json_schema()
    # An address would be fetched, and a timeout starts a process.
    found = places(STUDY, schema, schema["$defs"])
    return st.sampled_from([place for place in found if place[-1] not in ("url", "timeout")])


def changed(place, key, value):
    inner = study = json.loads(json.dumps(STUDY))
    for part in place[:-1]:
        inner = inner[part]
    inner[key if place[-1] is None else place[-1]] = value
    return document(study)


def test_the_study_that_is_changed_is_itself_valid(project):
    project.write("d.csv", TABLE)
    found = project.dataset(project.write("study.toml", document(STUDY)))
    assert [model.status for model in found.models.values()] == ["ok"] * 3


@accepts_some(100, 0.02, st.deferred(every_place), st.sampled_from(KEYS), values)
def test_any_value_at_any_key(pool, place, key, value):
    return site_or_refusal(pool, changed(place, key, value), TABLE)


@accepts_some(
    60, 0.02, st.integers(0, len(document(STUDY))), st.integers(0, 30), st.binary(max_size=3)
)
def test_any_mangled_text(pool, start, length, inserted):
    text = document(STUDY)
    return site_or_refusal(pool, text[:start] + inserted + text[start + length :], TABLE)
