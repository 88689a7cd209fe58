"""A model's price, and the tokens that each tool and provider counts."""

import json
from pathlib import Path

import pandas as pd
import pytest

from tests.data.scores.graded import answered_by
from tests.data.scores.synthetic_cases import (
    ERROR,
    deepeval_run,
    mlflow_frame,
    mlflow_table,
    promptfoo_results,
    save_promptfoo,
)
from tests.data.scores.synthetic_logs import inspect_log, save

PRICE = "{ input = 3, output = 15, cached_input = 0.5, cache_write = 4 }"
# 600 fresh tokens, 400 from the cache, and 100 of output, of which 30 are reasoning.
BILL = (600 * 3 + 400 * 0.5 + 100 * 15) / 1e6
UNCACHED = (1000 * 3 + 100 * 15) / 1e6
OPENAI = {
    "prompt_tokens": 1000,
    "completion_tokens": 100,
    "prompt_tokens_details": {"cached_tokens": 400},
    "completion_tokens_details": {"reasoning_tokens": 30},
}
ANTHROPIC = {"input_tokens": 600, "output_tokens": 100, "cache_read_input_tokens": 400}
GOOGLE = {
    "promptTokenCount": 1000,
    "cachedContentTokenCount": 400,
    "candidatesTokenCount": 70,
    "thoughtsTokenCount": 30,
}


def study(path, price=PRICE, keys=""):
    return f"""
        datasets.d.task = "scores"
        models.a = {{ scores = {{ path = "{path}"{keys} }}, price = {price} }}
    """


def cost(project, text):
    return project.dataset(text).models["a"].metrics["cost"].value


def lines(project, *records):
    rows = ({"id": at, "score": 1} | record for at, record in enumerate(records))
    return project.write("a.jsonl", "\n".join(map(json.dumps, rows))).name


@pytest.mark.parametrize(
    "usage",
    [
        OPENAI,
        OPENAI | {"total_tokens": 1100},
        # Reasoning that only the total shows.
        OPENAI | {"completion_tokens": 70, "completion_tokens_details": {}, "total_tokens": 1100},
        OPENAI | {"completion_tokens": 70, "total_tokens": 1100},
        {
            "input_tokens": 1000,
            "output_tokens": 100,
            "input_tokens_details": {"cached_tokens": 400},
        },
        {"prompt_tokens": 1000, "completion_tokens": 100, "cache_read_input_tokens": 400},
        ANTHROPIC,
        ANTHROPIC | {"total_tokens": 1100},
        GOOGLE,
        GOOGLE | {"totalTokenCount": 1100},
    ],
)
def test_the_same_call_costs_the_same_however_its_tokens_are_counted(project, usage):
    record = {"usage": usage, "judge": {"usage": OPENAI}}
    assert cost(project, study(lines(project, record))) == pytest.approx(BILL)


def test_tokens_written_to_the_cache_have_their_own_price_or_that_of_input(project):
    path = lines(project, ANTHROPIC | {"cache_creation_input_tokens": 2000})
    assert cost(project, study(path)) == pytest.approx(BILL + 2000 * 4 / 1e6)
    plain = study(path, "{ input = 3, output = 15 }")
    assert cost(project, plain) == pytest.approx(UNCACHED + 2000 * 3 / 1e6)
    readings = project.experiment(plain).dataset.metadata.readings
    assert sum("as much as other input" in reading.text for reading in readings) == 2


@pytest.mark.parametrize(
    "counts",
    [
        {"input_tokens": 600, "output_tokens": 100},
        # Older versions count OpenAI's cache inside the input, and Google's thoughts beside.
        {"input_tokens": 1000, "output_tokens": 100},
        {"input_tokens": 1000, "output_tokens": 70},
    ],
)
def test_inspects_tokens_are_priced_without_the_graders(project, counts):
    usage = counts | {"total_tokens": 1100, "input_tokens_cache_read": 400, "reasoning_tokens": 30}
    used = {"org/small": usage, "grader": {"input_tokens": 9000, "output_tokens": 900}}
    save(project, "a.json", inspect_log(["CI"], model_usage=used))
    assert cost(project, study("a.json")) == pytest.approx(BILL)


def test_the_other_tools_tokens_are_priced_without_the_graders(project):
    usage = {"prompt": 1000, "completion": 100, "total": 1100}
    usage["completionDetails"] = {"reasoning": 30, "cacheReadInputTokens": 400}
    results = promptfoo_results({("a", 0): [1, 0]}, tokenUsage=usage)
    save_promptfoo(project, "p.json", results)
    save_promptfoo(project, "p.jsonl", results)
    project.write("m.csv", mlflow_frame([1, 0], "a"))
    project.write("d.json", json.dumps(deepeval_run([1, 0])))
    studies = (
        study("p.json"),
        study("p.jsonl", keys=', id = "testIdx"'),
        study("m.csv"),
        study("d.json", keys=', column = "success"'),
    )
    assert [cost(project, own) for own in studies] == pytest.approx([BILL, BILL, BILL, UNCACHED])


def test_a_price_breaks_a_tie_with_no_more_keys(project):
    rows = pd.DataFrame({"id": range(40), "score": [0, 1] * 20, "ms": 5, "output_tokens": 10})
    dear = rows.assign(model="dear", prompt_tokens=range(1000, 1040))
    project.write("r.csv", pd.concat([dear, rows.assign(model="cheap", input_tokens=2000)]))
    text = """
        datasets.d.task = "scores"
        metrics.score = { column = "score", higher_is_better = true }
        metrics.ms = { column = "ms", higher_is_better = false }
        models.dear.scores = { path = "r.csv", where.model = "dear" }
        models.dear.price = { input = 10, output = 30 }
        models.cheap.scores = { path = "r.csv", where.model = "cheap" }
        models.cheap.price = { input = 1, output = 2 }
    """
    dataset = project.dataset(text)
    costs = [model.metrics["cost"].value for model in dataset.models.values()]
    assert costs == pytest.approx([(10195 + 300) / 1e6, (2000 + 20) / 1e6])
    assert (dataset.cost_metric, dataset.conclusion.recommended) == ("cost", ["cheap"])
    assert project.experiment(f'evaluation.cost = "ms"\n{text.replace("  ", "")}').cost.name == "ms"


def test_a_model_with_no_price_beside_a_priced_one_is_refused_unless_it_is_free(project):
    project.write("b.csv", "id,score\n0,1\n")
    text = study(lines(project, OPENAI)) + '    models.b.scores = "b.csv"\n'
    (problem,) = project.problems(text)
    assert problem.startswith('models.b: has no price, and "a" has one')
    free = project.dataset(text + "        models.b.price = { input = 0, output = 0 }")
    assert free.models["b"].metrics["cost"].value == 0


def test_records_that_count_no_tokens_never_cost_0(project):
    project.write("eval_results_table.json", mlflow_table([1, 0]))
    cached = {"cached": True, "tokenUsage": {"prompt": 0, "completion": 0, "total": 1100}}
    save_promptfoo(project, "p.json", promptfoo_results({("a", 0): [1, 0]}, **cached))
    replay = [{"event": "model", "model": "org/small", "cache": "read"}]
    used = {"org/small": {"input_tokens": 5, "output_tokens": 1}}
    save(project, "i.json", inspect_log(["CI"], events=replay, model_usage=used))
    zeros = lines(project, {"input_tokens": 0, "output_tokens": 0})
    for path in ("eval_results_table.json", "p.json", "i.json", zeros):
        (problem,) = project.problems(study(path, keys=", missing = 0"))
        assert "do not count input and output tokens" in problem
        assert ("cache" in problem) == (path in ("p.json", "i.json"))


def test_a_gap_in_the_tokens_is_asked_about_even_if_missing_scores_count_as_0(project):
    path = lines(project, OPENAI, {"score": 0})
    studies = answered_by(project, study(path, keys=", missing = 0"))
    metrics = [project.dataset(own).models["a"].metrics for own in studies]
    assert [own["score"].value for own in metrics] == [0.5, 1]
    assert [own["cost"].value for own in metrics] == pytest.approx([BILL, BILL])


def test_a_failed_call_costs_the_mean_and_still_counts_as_a_failure(project):
    save_promptfoo(project, "p.json", promptfoo_results({("a", 0): [1, ERROR]}))
    metrics = project.dataset(study("p.json", keys=", missing = 0")).models["a"].metrics
    assert (metrics["score"].value, metrics["cost"].value) == (0.5, pytest.approx(UNCACHED))


def test_several_sets_of_tokens_go_by_the_models_name_or_are_asked_about(project):
    other = {"input_tokens": 1000, "output_tokens": 100}
    assert cost(project, study(lines(project, {"a": OPENAI, "b": other}))) == pytest.approx(BILL)
    studies = answered_by(project, study(lines(project, {"first": OPENAI, "second": other})))
    assert [cost(project, own) for own in studies] == pytest.approx([BILL, UNCACHED])


def test_the_stored_study_of_prices_builds(project):
    stored = Path(__file__).parents[2] / "released/additions/added-tools.toml"
    rows = [{"id": 1, "score": 1, "usage": ANTHROPIC}]
    project.write("out.json", json.dumps({"run": {"rows": rows}}))
    assert cost(project, stored.read_text()) == pytest.approx((1800 + 120 + 1500) / 1e6)
