import numpy as np
import pandas as pd


def sales():
    row = np.arange(180)
    day, store = row // 3, row % 3
    return pd.DataFrame(
        {
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"),
            "store": np.array(["north", "south", "west"])[store],
            "price": row * 37 % 11,
            "units": 20 + 5 * store + 3 * (day % 7) + row * 59 % 13 - row * 37 % 11,
        }
    )
