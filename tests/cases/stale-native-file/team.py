from pathlib import Path

import xgboost
from sklearn.base import BaseEstimator, ClassifierMixin


class Saved(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.m_ = xgboost.XGBClassifier()
        self.m_.load_model(Path(__file__).parent / "model.json")
        self.classes_ = self.m_.classes_
        return self

    def predict(self, X):
        return self.m_.predict(X)
