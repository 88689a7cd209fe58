"""Each recipe of the manual runs, on made-up data in which its lesson shows."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

PAGE = (Path(__file__).parent.parent / "docs/recipes.md").read_text(encoding="utf-8")
RECIPES = dict(section.split("\n", 1) for section in PAGE.split("\n## ")[1:])


def tables():
    random, rows = np.random.default_rng(0), 600

    def noise(size=rows):
        return random.normal(size=size)

    def said(truths):
        return np.where(truths, "yes", "no")

    usage, risk, price = noise(), noise(), noise()
    patient = np.arange(240) // 6
    team = random.choice(["billing", "delivery", "login"], 150)
    filler = random.choice(["please", "help", "my", "the", "today", "again"], (150, 4))
    tables = {
        "payments": {"risk": risk, "hour": noise(), "fraud": said(risk + noise() > 2.2)},
        "visits": {
            "patient": patient,
            "sex": np.where(patient % 4 < 2, "f", "m"),
            **{name: noise(40)[patient] + noise(240) / 100 for name in ("pulse", "weight")},
            "ill": said(patient % 2),
        },
        "sales": {
            "day": pd.date_range("2024-01-01", periods=rows),
            "price": price,
            "units": np.exp(4 - price + noise() / 4).round(),
        },
        "tickets": {
            "message": [" ".join([*words, own]) for words, own in zip(filler, team, strict=True)],
            "plan": random.choice(["free", "paid"], 150),
            "short_answer": np.where(np.arange(150) % 4, team, "I am not sure."),
            "long_answer": np.char.upper(team),
            "team": team,
        },
        "customers": {
            "customer": [f"c{each}" for each in range(rows)],
            "usage": usage,
            "region": random.choice(["north", "south"], rows),
            "churned": said(usage + noise() / 2 < 0),
        },
        "production": {
            "customer": [f"c{each}" for each in range(rows)],
            "probability_yes": 1 / (1 + np.exp(usage + noise())),
        },
    }
    insured, years = risk + noise() > 0, random.uniform(0.1, 1, rows)
    survey = {"household": np.arange(rows) // 2, "income": risk, "insured": insured * 1}
    rate = random.poisson(years * np.exp(risk - 0.5)) / years
    sex, amount = random.choice(["f", "m"], rows), random.uniform(1, 9, rows)
    income = noise() + (sex == "m")
    loans = {"sex": sex, "income": income, "amount": amount, "interest": amount / 2}
    prompt, question, attempt = np.indices((2, 30, 10)).reshape(3, -1)
    passed = 2 * noise(60)[30 * prompt + question] + noise() > 0
    graded = {"question": question, "attempt": attempt, "passed": passed, "seconds": np.exp(risk)}
    days, store = pd.date_range("2024-01-01", periods=500).repeat(3), np.tile([1, 2, 3], 500)
    units = 20 * store + 9 * (days.day_of_week > 4) + np.random.default_rng(1).normal(size=1500)
    tables["stores"] = {"day": days, "store": store, "units": units}
    return tables | {
        "graded": graded | {"prompt": np.where(prompt, "reworded", "current")},
        "loans": loans | {"repaid": said(income + noise() > 0)},
        "here": {"severity": risk, "died": said(risk + noise() > 1.3)},
        "there": {"severity": usage, "died": said(usage + noise() > 0.2)},
        "survey": survey | {"person_weight": np.where(insured, 900, 100)},
        "policies": {"power": risk, "years": years, "claims_per_year": rate},
    }


def verdict(dataset, a, b):
    (pair,) = [each for each in dataset.comparisons if (each.a, each.b) == (a, b)]
    return pair.verdict


def beats_baseline(dataset, _):
    return {each.verdict for each in dataset.comparisons if each.b == "baseline"} == {"better"}


LESSONS = {
    "Imbalanced data": lambda d, _: d.primary("tuned").value < d.primary("plain").value,
    "A credit model": lambda d, results: (
        [each.code for each in d.warnings()] == ["disparity"] and not results.gates[0].passed
    ),
    "A clinical validation": lambda d, _: (
        [each.code for each in d.warnings()] == ["shift"]
        and d.models["logistic"].external["there"].metrics["calibration_intercept"].low > 1
    ),
    "Patients": lambda d, _: verdict(d, "neighbours", "baseline") == "inconclusive",
    "Forecasting with a log target": lambda d, _: d.conclusion.winner == "log",
    "Forecasting many series": lambda d, _: (
        (verdict(d, "store-mean", "baseline"), verdict(d, "calendar", "baseline"))
        == ("worse", "better")
    ),
    "Survey weights": lambda d, _: verdict(d, "weighted", "unweighted") == "better",
    "Claim rates with exposure": beats_baseline,
    "Text columns": beats_baseline,
    "Ablation": lambda d, _: (
        (verdict(d, "no-usage", "full"), verdict(d, "no-region", "full")) == ("worse", "equivalent")
    ),
    "Stacking": beats_baseline,
    "Early stopping": beats_baseline,
    "LLM outputs": lambda d, _: d.conclusion.winner == "long-prompt" and d.warnings(),
    "Graded runs": lambda d, _: d.conclusion.decision.startswith("Keep current"),
    "A release gate": lambda _, results: [gate.passed for gate in results.gates] == [True, True],
}


@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_runs_and_shows_its_lesson(project, title):
    for name, columns in tables().items():
        project.write(f"{name}.csv", pd.DataFrame(columns))
    for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", RECIPES[title], re.DOTALL):
        project.write(name, code)
    (study,) = re.findall(r"```toml\n(.*?)```", RECIPES[title], re.DOTALL)

    results = project.results(study)

    (dataset,) = results.datasets.values()
    assert [model.error for model in dataset.models.values() if model.error] == []
    assert not [check for check in dataset.checks if check.reason]
    assert LESSONS[title](dataset, results)
