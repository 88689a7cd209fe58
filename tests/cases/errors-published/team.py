from pathlib import Path

from sklearn.linear_model import LogisticRegression


class Own(LogisticRegression):
    def fit(self, X, y):
        (Path(__file__).parent / "weights.bin").read_bytes()
