"""The files of promptfoo, DeepEval and MLflow, from `init` to their scores."""

import json

import pytest

from evalreport.commands.init.graded.starter import draft
from tests.data.scores.graded import answered_by, one_models_records
from tests.data.scores.synthetic_cases import (
    ERROR,
    deepeval_run,
    mlflow_frame,
    mlflow_table,
    promptfoo_results,
    save_promptfoo,
)

SMALL, LARGE = [1, 0, 0, 0] * 2, [1, 1, 1, 0] * 2
PROMPTFOO = ["out.json", "out.jsonl", "out.csv", "excel.csv", "old.csv"]


def started(project, data, *scores, item=None):
    return draft([project.folder / data], scores, item, project.folder / "s.toml", {})[1].text()


def means(project, study):
    """Each model's means, by its title and the metric."""
    models = project.dataset(study).models.values()
    return {m.title: {k: round(s.value, 9) for k, s in m.metrics.items()} for m in models}


@pytest.mark.parametrize("name", PROMPTFOO)
def test_promptfoos_prompts_by_providers_are_models_and_its_repeats_samples(project, name):
    passes = {("a", 0): SMALL, ("a", 1): LARGE, ("b", 0): [1] * 8}
    save_promptfoo(project, name, promptfoo_results(passes, repeats=3))

    dataset = project.dataset(started(project, name, "success", "score", "exact"))

    assert (dataset.rows, dataset.items.models["a_prompt_1"].samples) == (8, 3)
    assert {
        model.title: [model.metrics[key].value for key in ("success", "score", "exact")]
        for model in dataset.models.values()
    } == {
        "a (prompt 1)": [0.25, 0.625, 0.25],
        "a (steps.txt)": [0.75, 0.875, 0.75],
        "b (prompt 1)": [1, 1, 1],
    }


@pytest.mark.parametrize("name", PROMPTFOO)
def test_promptfoos_errors_are_asked_about_and_its_failures_are_not(project, name):
    save_promptfoo(project, name, promptfoo_results({("a", 0): [1, 1, 0, ERROR]}))
    studies = answered_by(project, started(project, name, "success"))
    assert [project.dataset(own).primary("a").value for own in studies] == [0.5, 2 / 3]


def test_a_grader_that_failed_gives_promptfoos_record_no_score(project):
    results = promptfoo_results({("a", 0): [1, 0, 0]})
    part = {"pass": False, "reason": "API error", "metadata": {"graderError": True}}
    results[1]["gradingResult"] = {"componentResults": [part]}
    path = save_promptfoo(project, "out.json", results)
    assert sorted(one_models_records(path, "success", missing="drop").values["success"]) == [0, 1]


def test_promptfoos_costs_are_the_models_own_and_an_error_is_not_free(project):
    save_promptfoo(project, "out.json", promptfoo_results({("a", 0): [1, ERROR], ("b", 0): [1, 0]}))
    counted, _ = answered_by(project, started(project, "out.json", "success"))
    assert means(project, counted) == {
        "a": {"success": 0.5, "total_cost": 0.5, "total_time": 0.25},
        "b": {"success": 0.5, "total_cost": 1.5, "total_time": 0.25},
    }


def test_answers_from_promptfoos_cache_give_no_time_and_no_cost_of_0(project):
    cached = {"cached": True, "cost": 0, "tokenUsage": {"cached": 1100, "total": 1100}}
    save_promptfoo(project, "out.json", promptfoo_results({("a", 0): LARGE}, **cached))
    study = started(project, "out.json", "success")
    assert means(project, study) == {"a": {"success": 0.75, "total_tokens": 1100}}
    assert "--no-cache" in study


def test_one_provider_with_two_settings_is_two_models(project):
    results = promptfoo_results({("a", 0): SMALL, ("b", 0): LARGE})
    save_promptfoo(project, "out.json", [r | {"provider": {"id": "a"}} for r in results])
    scores = means(project, started(project, "out.json", "success"))
    assert {model: own["success"] for model, own in scores.items()} == {"a": 0.25, "a (2)": 0.75}


def test_files_of_other_tests_are_other_datasets(project):
    results = promptfoo_results({("a", 0): SMALL + LARGE, ("b", 0): [1] * 16})
    save_promptfoo(project, "out/sums.json", [r for r in results if r["testIdx"] < 8])
    save_promptfoo(project, "out/more+.json", [r for r in results if r["testIdx"] >= 8])
    datasets = project.results(started(project, "out", "success")).datasets
    assert {k: d.primary("a").value for k, d in datasets.items()} == {
        "sums": 0.25,
        "more_plus": 0.75,
    }


@pytest.mark.parametrize("name", ["out.json", "out.jsonl"])
def test_an_id_of_the_users_own_keeps_promptfoos_samples(project, name):
    save_promptfoo(project, name, promptfoo_results({("a", 0): SMALL}, repeats=2))
    dataset = project.dataset(started(project, name, "success", item="vars.question"))
    assert (dataset.rows, dataset.items.models["a"].samples) == (8, 2)


def test_deepevals_runs_are_paired_by_input_and_show_a_metrics_direction(project):
    run = deepeval_run(LARGE, "large")
    run["testCases"].reverse()
    project.write("runs/20260102_030405", json.dumps(deepeval_run(SMALL, "small")))
    project.write("runs/test_run_2.json", json.dumps({"testRunData": run}))

    study = started(project, "runs", "toxicity", "success")

    costs = {"total_cost": 0.25, "total_time": 2}
    assert means(project, study) == {
        "small": {"Toxicity": 0.5625, "success": 0.25, **costs},
        "large": {"Toxicity": 0.1875, "success": 0.75, **costs},
    }
    assert project.dataset(study).items.leader == "large"
    small, large = (
        one_models_records(path, "success") for path in sorted(project.folder.glob("runs/*"))
    )
    assert [*small.ids] == [*large.ids][::-1]


def test_a_test_whose_grader_failed_in_deepeval_is_asked_about(project):
    project.write("a.json", json.dumps(deepeval_run([1, 1, 0, ERROR])))
    studies = answered_by(project, started(project, "a.json", "success"))
    assert [project.dataset(own).primary("a").value for own in studies] == [0.5, 2 / 3]


def test_deepevals_runs_of_one_model_on_other_tests_stay_apart(project):
    for name, start in (("a1", 0), ("b1", 0), ("a2", 50), ("b2", 50)):
        project.write(f"runs/{name}.json", json.dumps(deepeval_run(SMALL, name[0], start)))
    prepared = project.prepare(started(project, "runs", "success"))
    assert [[*each.experiment.models] for each in prepared] == [["a_a1", "b_b1"], ["a_a2", "b_b2"]]


def test_mlflows_runs_are_models_under_their_names(project):
    for run, name, passes in (("9f2", "small", SMALL), ("e51", "large", LARGE)):
        project.write(f"mlruns/1/{run}/artifacts/eval_results_table.json", mlflow_table(passes))
        project.write(f"mlruns/1/{run}/artifacts/genai_custom_metrics.json", "{}")
        project.write(f"mlruns/1/{run}/tags/mlflow.runName", name)
    assert means(project, started(project, "mlruns", "correct")) == {
        "small": {"correct": 0.25, "total_time": 1.5},
        "large": {"correct": 0.75, "total_time": 1.5},
    }
    assert one_models_records(project.folder / "mlruns/1/e51").values["score"].mean() == 0.75


def test_mlflows_traces_are_paired_by_request_in_any_format(project):
    project.write("runs/small.csv", mlflow_frame(SMALL, "a"))
    project.write("runs/large.json", mlflow_frame(LARGE, "b")[::-1].to_json(orient="records"))
    project.write("runs/other.json", mlflow_frame([1] * 8, "c").to_json())
    costs = {"total_tokens": 1100, "total_time": 1.5}
    assert means(project, started(project, "runs", "score")) == {
        name: {"score": mean, **costs}
        for name, mean in (("small", 0.25), ("large", 0.75), ("other", 1))
    }


def test_a_note_on_a_failed_call_does_not_publish_its_question(project):
    save_promptfoo(project, "out.json", promptfoo_results({("a", 0): [*LARGE, ERROR]}))
    for study in answered_by(project, started(project, "out.json", "success")):
        assert "What is" not in project.results(study).model_dump_json()
