"""What a tool's logs state is followed, and a figure that we cannot reproduce is asked about."""

import json
import re

import numpy as np
import pytest
import statsmodels.api as sm

from tests.data.scores.graded import answered_by
from tests.data.scores.synthetic_logs import (
    DATE,
    inspect_log,
    lm_eval_log,
    lm_eval_totals,
    save,
    stating,
)
from tests.data.scores.test_tables import by_answer, readings, scores


def study(*paths, more=""):
    models = (f'models.{path[0]}.scores = "{path}"' for path in paths)
    return "\n".join(['datasets.d.task = "scores"', *models, more])


def exam(project, folder, tasks, figure=None, **keys):
    """Logs of tasks in one group, whose figure is by default the mean of theirs."""
    for task, marks in tasks.items():
        lm_eval_log(project, list(marks), task, folder)
    means = {task: float(np.mean(marks)) for task, marks in tasks.items()}
    figures = means | {"exam": np.mean([*means.values()]) if figure is None else figure}
    lm_eval_totals(project, folder, figures, **{"group_subtasks": {"exam": [*tasks]}} | keys)


def test_lower_is_better_where_the_log_says_so(project, case):
    dataset = project.dataset(case("lmeval-lower-is-better"))
    assert dataset.conclusion.decision == "Use clean."
    assert "lower is better, as the logs state" in dataset.readings[0].text


def test_a_metrics_own_direction_wins_and_that_is_stated(project, case):
    own = "[metrics.score]\nhigher_is_better = true\n[models.clean]"
    dataset = project.dataset(case("lmeval-lower-is-better", "[models.clean]", own))
    assert dataset.conclusion.decision == "Use toxic."
    assert "the logs state the opposite" in dataset.readings[0].text


def test_logs_that_disagree_on_the_direction_are_asked_about(project):
    for folder, marks, higher in (("a", [1, 1], True), ("b", [0, 1], False)):
        exam(project, folder, {"x": marks}, higher_is_better={"x": {"exact_match": higher}})
    studies = answered_by(project, study("a", "b"))
    assert [project.dataset(own).items.leader for own in studies] == ["a", "b"]


def test_totals_that_change_beside_a_file_of_samples_are_read_again(project):
    lm_eval_log(project, [1, 0], folder="a")
    text = study(f"a/samples_sums_{DATE}.jsonl")
    before = project.cached(text)[0].datasets["d"].metrics["score"]
    lm_eval_totals(project, "a", {"sums": 0.5}, higher_is_better={"sums": {"exact_match": False}})
    after = project.cached(text)[0].datasets["d"].metrics["score"]
    assert (before.higher_is_better, after.higher_is_better) == (True, False)


def test_a_group_whose_tasks_count_the_same_has_the_figure_of_its_log(project, case):
    path = case("lmeval-group-unweighted")
    assert scores(project, path) == pytest.approx([0.25, 0.8125])
    assert "every task counts the same, as in the logs" in readings(project, path)[0]
    plain = path.read_text() + '[metrics.score]\naverage = "items"'
    assert scores(project, plain) == pytest.approx([40 / 55, 25 / 55])
    assert (
        'of 0.25 for the group "bench", but its records give 0.7273' in readings(project, plain)[0]
    )


def test_weights_by_task_get_the_robust_errors_of_statsmodels(project):
    random, sizes = np.random.default_rng(0), {"x": 900, "y": 200, "z": 100}
    marks = {m: {task: random.normal(size=size) for task, size in sizes.items()} for m in "ab"}
    for model, tasks in marks.items():
        exam(project, model, tasks)
    dataset = project.dataset(study("a", "b"))

    a, b = (np.concatenate([*marks[model].values()]) for model in "ab")
    weights = 1 / np.repeat([*sizes.values()], [*sizes.values()])
    for ours, values in ((dataset.primary("a"), a), (dataset.comparisons[0].seen_from("a"), a - b)):
        fit = sm.WLS(values, np.ones(1200), weights).fit(cov_type="HC3", use_t=True)
        assert (ours.low, ours.high) == pytest.approx(fit.conf_int()[0], abs=0.006)


def test_a_group_of_groups_that_weighs_by_size_is_the_plain_mean(project):
    groups = {"exam": ["arts", "y"], "arts": ["x"], "x": []}
    exam(project, "a", {"x": [1, 1, 1], "y": [0]}, 0.75, group_subtasks=groups)
    assert scores(project, study("a")) == [0.75]
    assert "every item counts the same, as in the logs" in readings(project, study("a"))[0]


def test_a_groups_figure_that_no_weighting_gives_is_asked_about(project):
    exam(project, "a", {"x": [1, 1, 1], "y": [0]}, 0.6)
    assert by_answer(project, study("a")) == [[0.75], [0.5]]


def test_a_datasets_own_weights_are_not_weighted_again(project):
    exam(project, "a", {"x": [1, 1, 1, 1], "y": [0, 0]})
    assert scores(project, study("a", more='datasets.d.weight = "doc.level"')) == [2 / 3]


def test_diff_does_not_pair_two_weightings(project):
    exam(project, "a", {"x": [1, 0, 1] * 9, "y": [0, 1] * 4})
    old, new = (
        project.results(study("a", more=m)) for m in ("", 'metrics.score.average = "items"')
    )
    before, after = (own.datasets["d"].primary("a").pairing for own in (old, new))
    assert before.key != after.key


def test_a_figure_of_the_harness_that_is_no_mean_is_asked_about(project):
    lm_eval_log(project, [1, 0, 0, 0], folder="a", stated=0.4)
    assert "states exact_match of 0.4, but its records give 0.25" in project.problems(study("a"))[0]
    assert by_answer(project, study("a")) == [[0.25]]


def test_a_rounded_figure_and_a_part_of_a_log_are_not_asked_about(project):
    lm_eval_log(project, [1, 0, 0], folder="a", stated=0.3333)
    assert scores(project, study("a", more="datasets.d.where.doc.level = 0")) == [0.5]


def test_a_figure_of_inspect_that_is_no_mean_is_asked_about(project):
    results = stating(3, name="style", scorer="judge")
    save(project, "a.json", inspect_log([[{"judge": {"style": 4}}] * 2], results=results))
    assert by_answer(project, study("a.json")) == [[4]]


def test_the_reducer_of_a_log_is_followed_unless_the_metric_has_its_own(project, case):
    path = case("inspect-reducer")
    assert scores(project, path) == pytest.approx([20 / 30, 28 / 30])
    assert 'reduced by "max", as the logs state' in readings(project, path)[0]
    plain = path.read_text() + '[metrics.score]\nreducer = "mean"'
    assert scores(project, plain)[1] == pytest.approx(28 / 90)


# By item: C I I I, P I I P, C C P I and I I I I.
EPOCHS = ["CPCI", "IICI", "IIPI", "IPII"]


@pytest.mark.parametrize(
    ("reducer", "marks"),
    [
        ("mean", [0.25, 0.25, 0.625, 0]),
        ("max", [1, 0.5, 1, 0]),
        ("median", [0, 0.25, 0.75, 0]),
        ("mode", [0, 0.5, 1, 0]),
        ("at_least_2", [0, 0, 1, 0]),
        ("pass_at_1", [0.25, 0, 0.5, 0]),
        ("pass_at_2", [0.5, 0, 5 / 6, 0]),
        ("pass_k_2", [0, 0, 1 / 6, 0]),
    ],
)
def test_each_of_inspects_reducers_gives_its_marks_and_leaves_costs_alone(project, reducer, marks):
    log = inspect_log(EPOCHS, results=stating(np.mean(marks), reducer=reducer))
    for sample in log["samples"]:
        sample["working_time"] = sample["epoch"]
    save(project, "a.json", log)
    metrics = """
        metrics.match = { column = "match", higher_is_better = true }
        metrics.time = { column = "working_time", higher_is_better = false }
    """
    grades = project.experiment(study("a.json", more=metrics)).dataset.metadata.grades
    assert (
        pytest.approx(np.array([marks, [2.5] * 4]))
        == grades.models["a"].prediction.grades[:, :, 0].T
    )


def test_repeated_logs_are_each_reduced_alone(project):
    for name, epochs, figure in (("1", ["CI", "II"], 0.5), ("2", ["II", "II"], 0)):
        save(project, f"a/{name}.json", inspect_log(epochs, results=stating(figure, reducer="max")))
    assert by_answer(project, study("a")) == [[0.25], [0.25]]


def test_one_epoch_that_the_study_picks_is_not_reduced(project):
    save(project, "a.json", inspect_log(EPOCHS, results=stating(0.25, reducer="at_least_2")))
    assert scores(project, study("a.json", more="datasets.d.where.epoch = 1")) == [0.625]


def test_reducers_that_differ_or_are_unknown_are_asked_about(project):
    for name, figure, reducer in (("a", 0.5, "max"), ("b", 0.25, None), ("c", 0.9, "vote")):
        log = inspect_log(["CI", "II"], results=stating(figure, reducer=reducer))
        save(project, f"{name}.json", log)
    assert by_answer(project, study("a.json", "b.json")) == [[0.25, 0.25], [0.5, 0.5]]
    assert by_answer(project, study("c.json")) == [[0.25]]


def test_a_reducer_with_a_threshold_of_its_own_is_asked_about(project):
    save(project, "a.json", inspect_log(EPOCHS, results=stating(0.5, reducer="at_least_2")))
    assert by_answer(project, study("a.json")) == [[0.25], [1.125 / 4]]


def test_inspects_p_is_always_partial(project):
    save(project, "a.json", inspect_log(["PP"]))
    assert scores(project, study("a.json")) == [0.5]


def test_logs_whose_only_scorers_differ_are_asked_about(project):
    save(project, "a.json", inspect_log(["CI"]))
    save(project, "b.json", inspect_log([[{"judge": "C"}] * 2]))
    assert by_answer(project, study("a.json", "b.json")) == [[0.5, 1]]


def test_every_choice_of_a_filter_or_a_scorer_works(project):
    lm_eval_log(project, {"strict": [1, 0], "flexible": [1, 1]}, folder="a")
    save(project, "b.json", inspect_log([[{"match": "I", "judge": "C"}] * 2]))
    assert by_answer(project, study("a")) == [[0.5], [1]]
    assert by_answer(project, study("b.json")) == [[0], [1]]


def test_ifevals_instructions_all_count_and_intervals_count_prompts(project, case):
    prompts = 'prompt = { column = "prompt_level_strict_acc", higher_is_better = true }'
    dataset = project.dataset(
        case("ifeval-list-scores", "[models.one]", f"{prompts}\n[models.one]")
    )
    assert [dataset.primary(m).value for m in dataset.models] == pytest.approx([2 / 3, 11 / 19])

    (log,) = project.folder.glob("one/*.jsonl")
    lines = [*map(json.loads, log.read_text().splitlines())]
    passed = np.mean([line["prompt_level_strict_acc"] for line in lines])
    assert dataset.models["one"].metrics["prompt"].value == pytest.approx(passed)
    # Ten copies of each instruction are no more evidence.
    tenfold = (
        line | {"inst_level_strict_acc": line["inst_level_strict_acc"] * 10} for line in lines
    )
    log.write_text("\n".join(map(json.dumps, tenfold)))
    before, after = (
        dataset.primary("one"),
        project.dataset(project.folder / "study.toml").primary("one"),
    )
    assert (after.low, after.high) == pytest.approx((before.low, before.high))


def test_a_pair_on_lists_has_the_jackknifes_error_of_two_ratios(project):
    random, counts = np.random.default_rng(0), {}
    for model in "ab":
        lists = [(random.random(size) < 1 / size).tolist() for size in random.integers(1, 6, 800)]
        lm_eval_log(project, lists, folder=model)
        counts[model] = np.array([(sum(passes), len(passes)) for passes in lists])
    pair = project.dataset(study("a", "b")).comparisons[0].seen_from("a")

    a, b = (np.divide(*(own.sum(axis=0) - own).T) for own in counts.values())
    error = np.sqrt(799 * (a - b).var())
    assert pair.difference == pytest.approx((a - b).mean(), abs=1e-5)
    assert (pair.high - pair.low) / 2 == pytest.approx(1.96 * error, rel=0.03)


@pytest.mark.parametrize(("metric", "answer"), [("acc", "cat"), ("acc_norm", "a very large dog")])
def test_the_answer_is_the_option_that_the_metric_chose(project, case, metric, answer):
    path = case("lmeval-acc-norm-answer", 'column = "acc_norm"', f'column = "{metric}"')
    assert project.experiment(path).dataset.metadata.grades.answers["a"][1] == answer


@pytest.mark.parametrize(
    ("metric", "answer"), [("acc", "a"), ("acc_bytes", "é"), ("acc_mutual_info", "c")]
)
def test_other_metrics_choose_by_bytes_or_by_mutual_information(project, metric, answer):
    options = [["Q", " a"], ["Q", " é"], ["Q", " c"], ["", " a"], ["", " é"], ["", " c"]]
    responses = [[likelihood, False] for likelihood in (-2, -3, -4, -1, -1, -9)]
    marks = dict.fromkeys(["acc", "acc_bytes", "acc_mutual_info"], 1)
    keys = {"arguments": options, "filtered_resps": responses, "metrics": [*marks], **marks}
    lm_eval_log(project, [1, 1], folder="a", **keys)
    text = study("a", more=f'metrics.m = {{ column = "{metric}", higher_is_better = true }}')
    assert project.experiment(text).dataset.metadata.grades.answers["a"][0] == answer


def test_marks_that_give_the_logs_own_figure_settle_the_question(project):
    save(project, "a.json", inspect_log([[2, 1, 0, 2]], results=stating(0.625)))
    assert "state those in the metric's marks" in project.problems(study("a.json"))[0]
    marked = study("a.json", more="metrics.score.marks = { 2 = 1, 1 = 0.5 }")
    assert scores(project, marked) == [0.625]


def test_an_older_log_gets_the_names_of_its_filters_from_the_totals(project):
    path = lm_eval_log(project, {"strict": [1, 0, 0, 0], "flexible": [1, 1, 1, 0]}, folder="a")
    path.write_text(re.sub(r'"filter": "\w+", ', "", path.read_text()))
    totals = {
        "results": {"sums": {"exact_match,strict": 0.25, "exact_match,flexible": 0.75}},
        "configs": {"sums": {"filter_list": [{"name": "strict"}, {"name": "flexible"}]}},
    }
    project.write(f"a/results_{DATE}.json", json.dumps(totals))
    assert by_answer(project, study("a")) == [[0.25], [0.75]]
