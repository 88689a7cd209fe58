"""From estimators and a frame to a table of scores: `python -m benchmarks.from_memory SIDE SIZE`.

The clock starts once the objects are made and the tool is imported, which is timed apart. Both
sides use their defaults, and the same folds.
"""

import json
import sys
import time

from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.table import mixed_table


def small():
    """The breast cancer data: a table, its models, one more model, and the number of folds."""
    x, y = load_breast_cancer(return_X_y=True, as_frame=True)
    models = {
        "knn": make_pipeline(StandardScaler(), KNeighborsClassifier()),
        "tree": DecisionTreeClassifier(random_state=0),
        "svc": make_pipeline(StandardScaler(), SVC()),
    }
    return x.assign(y=1 - y), models, GaussianNB(), 10


def large():
    """The like for 20,000 rows of numbers and categories."""
    columns = make_column_transformer(
        (
            make_pipeline(SimpleImputer(), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        (OneHotEncoder(sparse_output=False), make_column_selector(dtype_include="category")),
    )
    models = {
        "logistic": make_pipeline(columns, LogisticRegression()),
        "tree": make_pipeline(columns, DecisionTreeClassifier(max_depth=8, random_state=0)),
        "boosting": HistGradientBoostingClassifier(random_state=0),
    }
    return mixed_table(20_000), models, make_pipeline(columns, GaussianNB()), 5


def with_skore(table, models, _, folds):
    begun = time.perf_counter()
    from skore import ComparisonReport, CrossValidationReport

    x, y = table.drop(columns="y"), table["y"]
    splitter = StratifiedKFold(folds, shuffle=True, random_state=0)
    start = time.perf_counter()
    reports = {
        name: CrossValidationReport(model, x, y, splitter=splitter, pos_label=1)
        for name, model in {"baseline": DummyClassifier(), **models}.items()
    }
    ComparisonReport(reports).metrics.summarize().frame()
    seconds = time.perf_counter() - start
    scores = {name: reports[name].metrics.accuracy().to_numpy().flat[0] for name in models}
    return {"seconds": seconds, "import": start - begun, "scores": scores}


def with_ours(table, models, another, folds, **keys):
    begun = time.perf_counter()
    from evalreport import compare

    keys |= {"target": "y", "positive": 1, "split": {"folds": folds, "repeats": 1}}
    start = time.perf_counter()
    report = compare(models, table, **keys)
    scores, _ = report.scores(), report.comparisons()
    middle = time.perf_counter()
    compare({**models, "another": another}, table, **keys).scores()
    again = time.perf_counter() - middle
    accuracy = scores.query("metric == 'accuracy' and part == 'test'").set_index("model")["value"]
    times = {"seconds": middle - start, "import": start - begun, "again": again}
    return {**times, "scores": accuracy.to_dict()}


if __name__ == "__main__":
    side, size = sys.argv[1:]
    case = {"small": small, "large": large}[size]()
    keys = {"learning_curve": True} if side == "curve" else {}
    print(json.dumps(with_skore(*case) if side == "skore" else with_ours(*case, **keys)))
