import numpy as np
import pandas as pd


def loss(y_true, y_pred, amount, sample_weight):
    return np.average((y_true != y_pred) * np.abs(amount), weights=sample_weight)


def sales():
    days = pd.date_range("2024-01-01", periods=30).repeat(2)
    return pd.DataFrame({"day": days, "store": ["a", "b"] * 30, "units": range(60)})
