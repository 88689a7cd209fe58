"""The synthetic table of the speed benchmarks: 12 numbers, some missing, and 8 categories."""

import numpy as np
import pandas as pd

LEVELS = (2, 3, 4, 5, 6, 8, 12, 20)


def mixed_table(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    numbers = random.normal(size=(rows, 12))
    signal = numbers[:, :6] @ np.linspace(1, 0.2, 6) + numbers[:, 0] * numbers[:, 1] - 1
    numbers[:, ::3][random.random((rows, 4)) < 0.05] = np.nan
    table = pd.DataFrame(numbers.round(4), columns=[f"number_{n}" for n in range(12)])
    for n, levels in enumerate(LEVELS):
        codes = random.integers(levels, size=rows)
        signal += 0.4 * np.sin(codes)
        table[f"category_{n}"] = pd.Categorical.from_codes(
            codes, [f"level_{code:02}" for code in range(levels)]
        )
    return table.assign(y=(signal + random.logistic(size=rows) > 0).astype(int))
