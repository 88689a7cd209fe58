"""Writes the made-up tables in studies/data. Run it from the repository's root."""

import numpy as np
import pandas as pd


def loans(random):
    """Sex has no effect of its own on default. It has one on income, which does."""
    rows = 2000
    sex = random.choice(["female", "male"], rows)
    income = random.lognormal(np.where(sex == "male", 10.65, 10.45), 0.4).round(-2)
    amount = random.lognormal(8.9, 0.5, rows).round(-2)
    late = random.poisson(0.5, rows)
    years = random.gamma(2, 3, rows).round()
    home = random.choice(["rents", "mortgage", "owns"], rows, p=[0.45, 0.4, 0.15])
    odds = -1.5 + 1.3 * np.log(5 * amount / income) + 0.8 * late - 0.12 * years
    odds += 0.5 * (home == "rents")
    return {
        "sex": sex,
        "age_band": random.choice(["under 40", "40 and over"], rows),
        "income": income.astype(int),
        "amount": amount.astype(int),
        "late_payments": late,
        "years_employed": years.astype(int),
        "home": home,
        "loss_if_default": (0.6 * amount).astype(int),
        "profit_if_repaid": (0.15 * amount).astype(int),
        "default": random.binomial(1, 1 / (1 + np.exp(-odds))),
    }


def answers(random):
    """Four invented setups answer three sets of sums, three times each."""
    kinds = {"products": (150, "×"), "totals": (100, "+"), "differences": (100, "-")}
    return pd.concat(_sums(random, kind, *shape) for kind, shape in kinds.items())


def _sums(random, kind, items, sign):
    """Sums of one worksheet are alike. `gold` has the truth for a random three answers in ten.

    The judge errs on one answer in twenty, and passes half of the wrong ones that say they checked.
    """
    sheet = np.arange(items) // 5
    digits = 3 + sheet % 2
    a, b = np.sort(random.integers(10 ** (digits - 1), 10**digits, (2, items)), axis=0)[::-1]
    right = {"×": a * b, "+": a + b, "-": a - b}[sign]
    ease = 1.6 * (3.4 - digits) + random.normal(0, 0.4, items)[sheet] + random.normal(0, 1, items)
    labelled = random.permutation(3 * items).reshape(3, items) < 0.3 * 3 * items
    setups = {
        "terse": (0, 0.2, 0.05),
        "stepwise": (1.4, 0.9, 0.05),
        "examples": (0.1, 1.3, 0.05),
        "checked": (0.9, 2.6, 0.5),
    }
    tables = []
    for setup, (skill, cents, flattery) in setups.items():
        own = ease + skill + random.normal(0, 0.6, items)
        for attempt in (1, 2, 3):
            passed = own + random.logistic(size=items) > 0
            misjudged = random.random(items) < np.where(passed, 0.05, flattery)
            table = {
                "kind": kind,
                "item": [f"{kind[0]}{at:03}" for at in range(items)],
                "worksheet": [f"{kind[0]}{at}" for at in sheet],
                "digits": digits,
                "question": [f"{x} {sign} {y}" for x, y in zip(a, b, strict=True)],
                "setup": setup,
                "attempt": attempt,
                "answer": right + np.where(passed, 0, 10 * random.integers(1, 30, items)),
                "judge": (passed ^ misjudged).astype(int),
                "gold": pd.Series(passed, dtype="Int64").where(labelled[attempt - 1]),
                "cents": (cents * digits / 3.5 * random.lognormal(0, 0.5, items)).round(2),
            }
            tables.append(pd.DataFrame(table))
    return pd.concat(tables)


def sales(random):
    """Each store has a level that drifts, a weekly pattern, and promotions that are planned."""
    days = pd.date_range("2024-01-01", periods=364)
    week = np.array([0.85, 0.8, 0.85, 0.95, 1.2, 1.5, 0.85])[days.day_of_week]
    stores = []
    for store, size in {"centre": 210, "harbour": 120, "station": 160, "suburb": 70}.items():
        promotion = random.binomial(1, 0.15, len(days))
        level = size * np.exp(0.0006 * np.arange(len(days)) + random.normal(0, 0.003, 364).cumsum())
        units = random.poisson(level * week * (1 + 0.4 * promotion))
        table = pd.DataFrame({"day": days, "store": store, "promotion": promotion, "units": units})
        # One store opens late, and each is closed on a few days.
        stores.append(table[90 * (store == "suburb") :].sample(frac=0.99, random_state=random))
    return pd.concat(stores).sort_values(["day", "store"])


if __name__ == "__main__":
    for table in (loans, answers, sales):
        columns = table(np.random.default_rng(0))
        pd.DataFrame(columns).to_csv(f"studies/data/{table.__name__}.csv", index=False)
