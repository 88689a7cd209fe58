"""Each whole study in the guides runs, on made-up data in which its lesson shows."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.docs.manual import blocks, is_builtin, whole_studies


def recipes():
    """Each whole study that needs the reader's own data, with its page, by heading."""
    for page, study in whole_studies():
        if page.name != "tutorial.md" and not is_builtin(study):
            yield pytest.param(page, study, id=study.heading)


def tables():
    random, rows = np.random.default_rng(0), 600

    def noise(size=rows):
        return random.normal(size=size)

    def yes_no(truths):
        return np.where(truths, "yes", "no")

    usage, risk, price = noise(), noise(), noise()
    patient = np.arange(240) // 6
    team = random.choice(["billing", "delivery", "login"], 150)
    filler = random.choice(["please", "help", "my", "the", "today", "again"], (150, 4))
    tables = {
        "payments": {"risk": risk, "hour": noise(), "fraud": yes_no(risk + noise() > 2.2)},
        "visits": {
            "patient": patient,
            "sex": np.where(patient % 4 < 2, "f", "m"),
            **{name: noise(40)[patient] + noise(240) / 100 for name in ("pulse", "weight")},
            "ill": yes_no(patient % 2),
        },
        "sales": {
            "day": pd.date_range("2024-01-01", periods=rows),
            "price": price,
            "units": np.exp(4 - price + noise() / 4).round(),
        },
        "tickets": {
            "message": [" ".join([*words, name]) for words, name in zip(filler, team, strict=True)],
            "plan": random.choice(["free", "paid"], 150),
            "short_answer": np.where(np.arange(150) % 4, team, "I am not sure."),
            "long_answer": np.char.upper(team),
            "team": team,
        },
        "customers": {
            "customer": [f"c{row}" for row in range(rows)],
            "usage": usage,
            "region": random.choice(["north", "south"], rows),
            "churned": yes_no(usage + noise() / 2 < 0),
        },
        "production": {
            "customer": [f"c{row}" for row in range(rows)],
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
    history = pd.DataFrame({"unique_id": store, "ds": days, "y": units})
    backtest = history[-420:].assign(cutoff=days[-421:-1:42].repeat(42))
    mean = 20 * backtest.unique_id + 9 * (backtest.ds.dt.day_of_week > 4)
    backtest = backtest.assign(**{"ETS": mean, "ETS-lo-80": mean - 0.6, "ETS-hi-80": mean + 0.6})
    return tables | {
        "history": history,
        "backtest": backtest,
        "graded": graded | {"prompt": np.where(prompt, "reworded", "current")},
        "loans": loans | {"repaid": yes_no(income + noise() > 0)},
        "here": {"severity": risk, "died": yes_no(risk + noise() > 1.3)},
        "there": {"severity": usage, "died": yes_no(usage + noise() > 0.2)},
        "survey": survey | {"person_weight": np.where(insured, 900, 100)},
        "policies": {"power": risk, "years": years, "claims_per_year": rate},
        "applications": {
            "applied": pd.date_range("2021-10-01", periods=rows),
            "debt": risk,
            "points": (600 - 20 * (risk + price)).round(),
            "default": yes_no(risk + usage / 2 > 0.3),
        },
    }


def verdict(dataset, a, b):
    (pair,) = [pair for pair in dataset.comparisons if (pair.a, pair.b) == (a, b)]
    return pair.verdict


def beats_baseline(dataset, _):
    return {pair.verdict for pair in dataset.comparisons if pair.b == "baseline"} == {"better"}


LESSONS = {
    "A rare class": lambda d, _: d.primary("tuned").value < d.primary("plain").value,
    "Protected groups": lambda d, results: (
        [finding.code for finding in d.warnings()] == ["disparity"] and not results.gates[0].passed
    ),
    "External validation": lambda d, _: (
        [finding.code for finding in d.warnings()] == ["shift"]
        and d.models["logistic"].external["there"].metrics["calibration_intercept"].low > 1
    ),
    "Several rows for each subject": lambda d, _: (
        verdict(d, "neighbours", "baseline") == "inconclusive"
    ),
    "A backtest": lambda d, _: (
        verdict(d, "ets", "baseline") == "better" and d.models["ets"].quantiles.trust == "narrow"
    ),
    "Many series": lambda d, _: (
        (verdict(d, "store-mean", "baseline"), verdict(d, "calendar", "baseline"))
        == ("worse", "better")
        and verdict(d, "lagged", "baseline") == "better"
    ),
    "Survey weights": lambda d, _: verdict(d, "weighted", "unweighted") == "better",
    "Rates with exposure": beats_baseline,
    "Encoding": beats_baseline,
    "Ablation": lambda d, _: (
        (verdict(d, "no-usage", "full"), verdict(d, "no-region", "full")) == ("worse", "equivalent")
    ),
    "Your own pipeline": beats_baseline,
    "Early stopping": beats_baseline,
    "Predictions in columns": lambda d, _: d.conclusion.winner == "long-prompt" and d.warnings(),
    "A study of graded answers": lambda d, _: d.conclusion.decision.startswith("Keep current"),
    "A champion, out of time": lambda d, results: (
        d.conclusion.winner == "challenger" and [g.passed for g in results.gates] == [True, True]
    ),
    "A release gate": lambda _, results: [gate.passed for gate in results.gates] == [True, True],
}


def test_every_lesson_has_its_study():
    assert sorted(recipe.id for recipe in recipes()) == sorted(LESSONS)


@pytest.mark.parametrize(("page", "study"), [*recipes()])
def test_a_recipe_runs_and_shows_its_lesson(project, page, study):
    for name, columns in tables().items():
        if f'"{name}.csv"' in study.text:
            project.write(f"{name}.csv", pd.DataFrame(columns))
    for module in blocks(page, "python"):
        project.write(re.match(r"# (\S+)", module.text)[1], module.text)
    lesson = LESSONS[study.heading]
    # No lesson needs a learning curve, and beating the baseline shows in one repeat.
    repeats = "split.repeats = 1" if lesson is beats_baseline else ""
    project.write("quick.toml", f"[evaluation]\nlearning_curve = false\n{repeats}")

    results = project.results(f'include = ["quick.toml"]\n{study.text}')

    (dataset,) = results.datasets.values()
    assert [model.error for model in dataset.models.values() if model.error] == []
    assert not [check for check in dataset.checks if check.reason]
    assert lesson(dataset, results)
