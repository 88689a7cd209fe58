import pandas as pd


def load(dsn, password):
    return pd.read_csv("data.csv")
