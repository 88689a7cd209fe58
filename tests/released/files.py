"""The data of the stored studies, made by arithmetic so that no library's version can change it."""

import joblib
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression


def write_files(folder):
    row = np.arange(180)
    a, b, noise = ((row * step % 101 - 50) / 25 for step in (37, 59, 83))
    ill = a + noise / 2 > 0
    table = pd.DataFrame(
        {
            "key": [f"p{n // 3}_{n}" for n in row],
            "a": a,
            "b": b,
            "zone": row % 3,
            "note": np.where(ill ^ (row % 5 == 0), "très pâle", "fine today"),
            "day": pd.date_range("2024-01-01", periods=len(row)).strftime("%d/%m/%Y"),
            "part": row % 2,
            "chance": (a + 2) / 4,
            "amount": a + noise / 4,
            "ill": np.where(ill, "yes", "no"),
        }
    )
    text = table.to_csv(index=False, sep=";", decimal=",")
    (folder / "visits.csv").write_bytes(f"Visits\n{text}".encode("cp1252"))
    table.to_excel(folder / "visits.xlsx", sheet_name="rows", index=False)
    table[:100].to_csv(folder / "train.csv", index=False)
    table[100:].to_csv(folder / "test.csv", index=False)
    table[["a", "part", "ill"]].to_csv(folder / "bare.csv", index=False, header=False)
    answers = {"id": table["key"], "model": "old", "said": np.where(b > 0, "yes", "no")}
    pd.DataFrame(answers).to_csv(folder / "answers.csv", index=False)
    fitted = LogisticRegression().fit(table[["a"]][:100], ill[:100].astype(int))
    joblib.dump(fitted, folder / "model.joblib")
