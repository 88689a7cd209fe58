"""A table with known effects, and studies that explain a model of it."""

import numpy as np

FEATURES = ["age", "income", "smokes", "site"]
FORMULA = "y ~ age + income + smokes + C(site, Treatment('north'))"
# Our terms, by their names in statsmodels.
NAMES = {
    (None, None): "Intercept",
    ("age", None): "age",
    ("income", None): "income",
    ("smokes", "yes"): "smokes[T.yes]",
    ("site", "east"): "C(site, Treatment('north'))[T.east]",
    ("site", "west"): "C(site, Treatment('north'))[T.west]",
}
OLS = 'steps = ["StandardScaler"]\nestimator = "LinearRegression"'
LOGIT = """steps = ["StandardScaler"]
estimator = "LogisticRegression"
params = { C = inf, tol = 1e-10, max_iter = 1000 }"""


def study(model, dataset="", split="folds = 3, repeats = 1"):
    return f"""
[datasets.d]
path = "d.csv"
target = "y"
{dataset}
[evaluation]
explain = true
learning_curve = false
split = {{ {split} }}
[models.m]
{model}
"""


def labelled(table):
    return table.assign(y=np.where(table.y > 0, "ill", "well"))


def by_name(equation):
    return {(term.column, term.category): term for term in equation.terms}
