import os

from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

KEY = os.environ.get("FAKE_KEY_A")


class Client(ClassifierMixin, BaseEstimator):
    def __init__(self, api_key=KEY):
        self.api_key = api_key

    def fit(self, X, y):
        self.m_ = LogisticRegression().fit(X, y)
        self.classes_ = self.m_.classes_
        return self

    def predict(self, X):
        return self.m_.predict(X)


def make():
    return Client(api_key=os.environ["FAKE_KEY_B"])
