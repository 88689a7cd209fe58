"""Markers are planted in every kind of input, and none may be in anything that is published."""

from unittest import mock

import numpy as np
import pandas as pd
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from evalreport.core.toml import toml
from evalreport.results import Results
from evalreport.results.base import Record
from evalreport.results.examples import Examples
from tests.publishing.published import leaks, numbers_in, record_kinds
from tests.topics.history.recorded import after_a_better_build

ROWS = 160
# No word of ours holds this, so each marker can be sought by it alone.
CORE = "zq7xkw9v"
TEAM = """
import json, os, warnings
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

KEY = os.environ["PLANTED_DEFAULT"]
HERE = os.path.dirname(__file__)

def load(dsn, password, options):
    return pd.read_csv(os.path.join(HERE, "people.csv"))

def quote(X):
    rare = X.iloc[X["job"].map(X["job"].value_counts()).argsort()]
    cell, text = rare["job"].iloc[0], X["note"].iloc[0]
    return (
        f"{cell!r} {cell} {json.dumps(cell)} {cell.upper()} x0_{cell} {text[:25]}... "
        f"{X['income'].max()} {X['income'].max():,.2f} {rare.head(2).to_numpy()}\\n{rare.head(2)}"
    )

class Client(ClassifierMixin, BaseEstimator):
    def __init__(self, tenant=KEY, client=None, headers=None, trouble="warn", size=1):
        self.tenant, self.client, self.headers = tenant, client, headers
        self.trouble, self.size = trouble, size

    def fit(self, X, y):
        key = os.getenv("PLANTED_IN_FIT")
        said = f"{self.tenant} {self.client} {self.headers} {key} {__file__}"
        if self.trouble == "raise" or self.size == 2:
            raise RuntimeError(f"{said} {quote(X)}")
        warnings.warn(f"{said} {quote(X)}")
        self.model_ = LogisticRegression().fit(X[["a"]], y)
        self.classes_, self.quoted_ = self.model_.classes_, quote(X)
        return self

    def predict(self, X):
        if len(X) > 170:
            raise KeyError(self.quoted_)
        return self.model_.predict(X[["a"]])

def make(trouble):
    client = os.environ["PLANTED_IN_FACTORY"]
    return Client(client=client, headers={"X-Api-Key": "zq7xkw9v-typed-in-code"}, trouble=trouble)

def undrawn(report):
    raise ValueError(f"{KEY} {__file__} {quote(load(None, None, None))}")

def broken(y_true, y_pred, job, token, sample_weight):
    raise ValueError(f"{token} {sorted(set(map(str, job)))}")
"""
STUDY = """
# {comment}
include = ["common.toml"]
charts.undrawn.function = "team.undrawn"

[datasets.people]
loader = "team.load"
params = {{ dsn = {dsn}, password = {password}, options = {{ auth = [{user}, 7391254] }} }}
target = "y"
features = ["a", "income", "job", "note", "settlement", "size", "stay"]
id = "name"
group = "family"
weight = "weight"
slices = ["town", "income", "size", ["town", "job"]]
protected = ["job"]
external.there = "there.csv"

[datasets.people.evaluation]
metrics = ["accuracy", "cost", "lift", "benefit", "broken"]
split = {{ folds = 2, repeats = 2, test_size = 0.25 }}
explain = true
learning_curve = {{ sizes = [0.5, 1.0] }}

[datasets.answers]
path = {answers}
task = "classification"
target = "y"
id = "name"
features = ["a", "job", "copy"]

[datasets.other]
path = "there.csv"
target = "y"
features = ["a", "job"]

[datasets.sales]
path = "sales.csv"
target = "y"
time = "day"
series = "shop"
features = ["a", "income", "job"]
slices = ["shop", "income"]
evaluation.metrics = ["mae", "mase"]
evaluation.quantiles = [0.1, 0.9]
evaluation.split.folds = 2
evaluation.explain = true

[datasets.items]
task = "scores"
id = "question"
sample = "attempt"
slices = ["topic"]
evaluation.metrics = ["passed", "cents"]

[suite]
weights = {{ people = 0, answers = 1, other = 1, sales = 0, items = 0, folds = 0 }}

[datasets.folds]
task = "scores"
fold = ["attempt", "question"]
test_share = 0.1
evaluation.metrics = ["cents"]

[metrics]
cost = {{ builtin = "cost", params = {{ false_positive = 1, false_negative = 2 }} }}
lift = {{ builtin = "lift", params = {{ top = 0.2 }} }}
benefit = {{ builtin = "net_benefit", params = {{ threshold = 0.3 }} }}
passed = {{ column = "passed", gold = "human", higher_is_better = true }}
cents = {{ column = "cents", higher_is_better = false }}

[metrics.broken]
function = "team.broken"
columns = ["job"]
params = {{ token = {token} }}  # {comment}
higher_is_better = true

[[gates]]
model = "linear"
dataset = "people"
slice = "town"
at_least = 0.99

[[gates]]
model = "client"
dataset = "people"
external = "there"
at_least = 0

[models.linear]
estimator = "LogisticRegression"
steps = ["StandardScaler"]
drop = ["note"]
datasets = ["people"]
threshold = 0.4

[models.halved]
estimator = "DecisionTreeClassifier"
features = ["a", "job"]
datasets = ["people"]
search = {{ grid = {{ max_depth = [1, 2] }}, method = "halving", folds = 2, min_rows = 10 }}

[models.raw]
estimator = "LogisticRegression"
encode = false
datasets = ["people"]

[models.llm]
predictions = {{ path = "said.csv", run = "seed" }}
datasets = ["answers"]

[models.stump]
estimator = "DecisionTreeClassifier"
params = {{ max_depth = 1 }}
features = ["a", "job"]
datasets = ["answers", "other"]

[models.bayes]
estimator = "GaussianNB"
features = ["a", "job"]
datasets = ["answers", "other"]

[models.near]
estimator = "KNeighborsClassifier"
features = ["a", "job"]
datasets = ["answers", "other"]

[models.leaky]
estimator = "GaussianNB"
datasets = ["answers"]

[[comparisons]]
models = ["stump", "bayes"]
method = "bayesian"

[models.ridge]
estimator = "Ridge"
datasets = ["sales"]

[models.banded]
estimator = "QuantileRegressor"
lags = [2]
datasets = ["sales"]

[models.old]
scores = {{ path = "graded.csv", where = {{ model = "old" }} }}
datasets = ["items", "folds"]

[models.new]
scores = {{ path = "graded.csv", where = {{ model = "new" }} }}
datasets = ["items", "folds"]
"""
COMMON = """
[models.client]  # {comment}
estimator = "team.Client"
params = {{ headers = {{ Authorization = {header} }}, client = {address} }}
search = {{ grid = {{ size = [1, 2] }}, folds = 2 }}
encode = false
datasets = ["people"]

[models.made]
factory = "team.make"
params = {{ trouble = "raise" }}
datasets = ["people"]
"""


class Planter:
    """Makes texts and numbers that one row alone has, and keeps the numbers."""

    def __init__(self, before, after, seed):
        self.before, self.after, self.rng = before, after, np.random.default_rng(seed)
        self.made, self.numbers = 0, set()

    def text(self):
        self.made += 1
        return f"{self.before}{CORE.title()}{self.made}n{self.after}".strip()

    def texts(self, rows):
        return [self.text() for _ in range(rows)]

    def among(self, values, rows, rare=8):
        """Common values, with some that one to four rows have."""
        cells = self.rng.choice(values, rows).astype(object)
        places = iter(self.rng.permutation(rows))
        for times in range(rare):
            cell = self.text()
            for _ in range(1 + times % 4 // 3 * 3):
                cells[next(places)] = cell
        return cells

    def amounts(self, rows):
        amounts = self.rng.lognormal(10, 0.5, rows).round(6)
        self.numbers |= set(amounts.tolist())
        return amounts

    def people(self, rows):
        rng, a = self.rng, self.rng.normal(size=rows)
        settlement = np.zeros(rows)
        settlement[0] = self.amounts(1)[0]
        # Its mean would give it away too.
        self.numbers.add(settlement.mean())
        return pd.DataFrame(
            {
                "name": self.texts(rows),
                "family": np.repeat(self.texts(rows // 2), 2),
                "a": a,
                "income": self.amounts(rows),
                "job": self.among(["clerk", "nurse"], rows, 12),
                "town": self.among(["north", "south"], rows),
                "note": [
                    f"{text} came in on day {n} of May" for n, text in enumerate(self.texts(rows))
                ],
                "settlement": settlement,
                "size": np.where(np.arange(rows) == 1, 7391254, rng.integers(1, 4, rows)),
                "stay": [f"{n} kg" for n in 7391254000 + np.arange(rows)],
                "weight": rng.choice([1, 2], rows),
                "y": np.where(a + rng.normal(size=rows) > 0, "yes", "no"),
            }
        )

    def sales(self):
        shops = [*np.repeat(["east", "west", "north", "south"], 40), *[self.text()] * 3]
        days = pd.date_range("2024-01-01", periods=40)
        table = self.people(len(shops) + 1)[["a", "income", "job"]][:-1]
        return table.assign(shop=shops, day=[*[*days] * 4, *days[-3:]], y=self.amounts(len(shops)))

    def graded(self):
        items = pd.DataFrame({"question": self.texts(60), "topic": self.among(["law", "art"], 60)})
        runs = pd.DataFrame({"model": ["old", "old", "new", "new"], "attempt": [1, 2, 1, 2]})
        table = items.merge(runs, how="cross")
        ease = np.repeat(self.rng.choice([0, 0.5, 1], 60), 4)
        passed = (self.rng.random(240) < ease).astype(int)
        human = np.where(np.arange(240) // 4 % 2, self.rng.random(240) < ease, np.nan)
        return table.assign(passed=passed, human=human, cents=self.rng.integers(1, 9, 240))


def planted(project, planter):
    people, there = planter.people(ROWS), planter.people(180)
    people["copy"] = people.y == "yes"
    there.loc[::2, "income"] = -9
    said = people[["name"]].rename(columns={"name": "id"})
    said["prediction"] = planter.among(["yes", "no"], ROWS)
    said = pd.concat([said.assign(seed=1), said.assign(seed=2)])
    tables = {
        "people": people,
        "there": there,
        "said": said,
        "sales": planter.sales(),
        "graded": planter.graded(),
    }
    for name, table in tables.items():
        project.write(f"{name}.csv", table)
    secrets = {name: planter.text() for name in ("password", "user", "token")}
    secrets["header"] = f"Bearer {planter.text()}"
    secrets["dsn"] = f"postgres://{CORE}:{CORE}/p@ss@db.invalid/x?sslkey={CORE}"
    secrets["address"] = f"https://api.invalid/v1?key={CORE}&tenant={CORE}"
    secrets["answers"] = str(project.folder / "people.csv")
    values = {name: toml(value) for name, value in secrets.items()} | {"comment": planter.text()}
    project.write("team.py", TEAM)
    project.write("common.toml", COMMON.format(**values))
    names = "PLANTED_DEFAULT", "PLANTED_IN_FACTORY", "PLANTED_IN_FIT"
    environment = {name: planter.text() for name in names}
    with mock.patch.dict("os.environ", environment):
        results = project.results(STUDY.format(**values))
    return after_a_better_build(results, project.folder)


def _records(value):
    if isinstance(value, Record):
        yield type(value)
        value = dict(value)
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _records(item)


# What cells, names and keys hold besides letters.
AROUND = st.lists(st.sampled_from([*" '\"\\,#@/:=é字_-.<&(", "de ", "O'"]), max_size=4).map("".join)


# An example takes seconds, so a failure is shown as it was found.
@settings(max_examples=2, phases=[Phase.explicit, Phase.generate])
@given(before=AROUND, after=AROUND, seed=st.integers(0, 1000))
@example(before="é", after="=\\字:", seed=999)
@example(before='Dr "', after="'s \\ é, (x", seed=1)
def test_no_marker_is_in_any_published_file(project, before, after, seed):
    planter = Planter(before, after, seed)
    results = planted(project, planter)

    digits = "7391254", "7,391,254", *(f"{max(planter.numbers):{form}}" for form in ("", ",.0f"))
    assert leaks(results, CORE, str(project.folder), *digits) == []
    assert CORE not in (project.folder / "history/study.jsonl").read_text().lower()
    assert numbers_in(results.model_dump(mode="json")) & planter.numbers == set()

    # A record that these studies do not fill would go unchecked, so a new one must be added here.
    unfilled = record_kinds(Results) - record_kinds(Examples) - set(_records(results))
    assert unfilled == set()
    people = results.datasets["people"]
    assert {name for name, model in people.models.items() if model.error} == {"raw", "made"}
    codes = {finding.code for each in results.datasets.values() for finding in each.findings}
    assert codes >= {"fit-warning", "unseen-values", "unmatched-answers", "short-series"}
