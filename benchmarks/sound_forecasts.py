"""Forecasts with nothing wrong in them, for `sound_data`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from evalreport.core.toml import toml

_DAYS = ("%Y-%m-%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y")
_HOURS = ("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%d %b %Y %H:%M", "%b %d, %Y %I:%M %p")


@dataclass(frozen=True)
class Kind:
    """A clock: its times, the seasons that people state for it, and their ways to write it."""

    frequency: str
    fewest: int
    most: int
    periods: tuple[int, ...]
    spellings: tuple[str, ...]
    # The share of its times that no series has, such as holidays.
    closed: float = 0


KINDS = {
    "daily": Kind("D", 60, 800, (7, 7, 14), _DAYS),
    "business days": Kind("B", 60, 600, (5, 5, 7, 21), _DAYS, closed=0.04),
    "weekly": Kind("W", 120, 400, (4, 52), ("%Y-%m-%d", "%G-W%V", "%G%V", "%d/%m/%Y")),
    "monthly": Kind("MS", 40, 240, (12,), ("%Y-%m-%d", "%Y-%m", "%Y%m", "%b %Y", "%YM%m")),
    "month ends": Kind("ME", 40, 240, (12,), _DAYS),
    "quarterly": Kind("QS", 24, 120, (4,), ("%Y-%m-%d", "%Y Q{quarter}", "Q{quarter} %Y")),
    "hourly": Kind("h", 400, 1500, (24, 168), _HOURS),
    "opening hours": Kind("bh", 200, 1200, (8, 40, 24), _HOURS),
}


def sound_forecast(rng: np.random.Generator, folder: Path) -> Path:
    """Writes a random study with nothing wrong in it, and its data. Returns the study's path."""
    name = str(rng.choice(list(KINDS)))
    kind = KINDS[name]
    start = pd.Timestamp("1990-01-01") + pd.Timedelta(days=int(rng.integers(11_000)))
    length, period = int(rng.integers(kind.fewest, kind.most)), int(rng.choice(kind.periods))
    times = pd.date_range(start, periods=length, freq=kind.frequency)
    spelling = str(rng.choice(kind.spellings))
    cells = np.array([time.strftime(spelling).format(quarter=time.quarter) for time in times])
    is_open = rng.random(length) >= kind.closed + rng.choice([0, 0, 0.01])
    stores, missing, parts = int(rng.choice([1, 1, 3, 8])), rng.choice([0, 0, 0.02, 0.1]), []
    offers, intermittent = rng.choice([0.1, 0.5, 0.9]), rng.random() < 0.2
    for store in range(stores):
        x, noise = rng.normal(size=(2, length))
        season = np.sin(2 * np.pi * np.arange(length) / period)
        offer = (rng.random(length) < offers).astype(int)
        y = rng.uniform(5, 50) * (10 + 2 * season + x + offer + noise)
        if intermittent:
            y = rng.poisson(y / y.mean() / 2)
        opens = rng.integers(length // 4) if store and rng.random() < 0.3 else 0
        kept = is_open & (rng.random(length) >= missing) & (np.arange(length) >= opens)
        columns = {"when": cells, "store": f"s{store}", "x": x, "offer": offer, "y": y}
        parts.append(pd.DataFrame(columns)[kept])
    table = pd.concat(parts).round(3)
    table.drop(columns=[] if stores > 1 else ["store"]).to_csv(folder / "data.csv", index=False)
    baselines = ["best", "naive", *[{"strategy": "seasonal_naive", "period": period}] * 3]
    study = folder / "study.toml"
    study.write_text(
        f"""title = "{name}"
[datasets.d]
path = "data.csv"
target = "y"
time = "when"
{'series = "store"' if stores > 1 else ""}
[evaluation]
metrics = {toml(["mase", "mae"] if rng.random() < 0.7 else ["mae"])}
split = {{ folds = 3, horizon = {max(length // 20, 2)} }}
baseline = {toml(baselines[rng.integers(len(baselines))])}
learning_curve = false
[models.ridge]
estimator = "Ridge"
""",
        encoding="utf-8",
    )
    return study
