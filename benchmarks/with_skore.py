"""skore's comparison report on the breast cancer data. It runs in an environment of its own."""

import json

import matplotlib

matplotlib.use("agg")

from sklearn.datasets import load_breast_cancer
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import LearningCurveDisplay, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from skore import ComparisonReport, CrossValidationReport

x, y = load_breast_cancer(return_X_y=True)
y = 1 - y  # malignant is the positive class, and sorts last
folds = StratifiedKFold(10, shuffle=True, random_state=0)
models = {
    "baseline": DummyClassifier(),
    "knn": make_pipeline(StandardScaler(), KNeighborsClassifier()),
    "tree": DecisionTreeClassifier(random_state=0),
    "svc": make_pipeline(StandardScaler(), SVC()),
}
reports = {
    name: CrossValidationReport(model, x, y, splitter=folds, pos_label=1)
    for name, model in models.items()
}
comparison = ComparisonReport(reports)
comparison.metrics.summarize().frame().to_html("metrics.html")
comparison.metrics.roc().plot().savefig("roc.svg")
comparison.metrics.confusion_matrix().plot().savefig("confusion.svg")
LearningCurveDisplay.from_estimator(models["svc"], x, y, cv=folds).figure_.savefig("curve.svg")
means = {name: report.metrics.accuracy().to_numpy().flat[0] for name, report in reports.items()}
print(json.dumps(means))
