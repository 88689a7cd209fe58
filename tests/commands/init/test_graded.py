"""`init --scores`, and other tools' answers in a table with a target."""

import json
import re
import tomllib
from itertools import product

import numpy as np
import pandas as pd
import pytest

from evalreport.commands.init.graded.starter import draft
from tests.data.scores.graded import answered_by
from tests.data.scores.synthetic_logs import inspect_log, lm_eval_log, lm_eval_totals, save

ITEMS = [f"q{at}" for at in range(8)]
SMALL, LARGE = [1, 0, 0, 0] * 2, [1, 1, 1, 0] * 2


@pytest.fixture
def start(project):
    """The study as TOML, each model's first score by dataset and title, and what was printed."""

    def started(*arguments):
        done = project.invoke("init", *arguments, "-o", "studies/s.toml")
        assert done.returncode == 0, done.stderr
        path = project.folder / "studies/s.toml"
        study = tomllib.loads(path.read_text(encoding="utf-8"))
        if "--target" in arguments:
            return study, None, done.stdout
        scores = {
            name: {m.title: next(iter(m.metrics.values())).value for m in dataset.models.values()}
            for name, dataset in project.results(path).datasets.items()
        }
        return study, scores, " ".join(done.stdout.split())

    return started


@pytest.fixture
def drafted(project):
    """The path of the study that init would write, before it is checked."""

    def study(data, *scores):
        path, made, _ = draft([project.folder / data], scores, None, project.folder / "s.toml", {})
        return project.write(path.name, made.text())

    return study


def long_table(**others):
    models = ["org/small"] * 8 + ["Large 1.5"] * 8
    return pd.DataFrame({"model": models, "question_id": ITEMS * 2, "ok": SMALL + LARGE, **others})


def test_a_public_long_table_gives_all_its_models(project, shared):
    path = shared / "data/scores/humaneval+.jsonl"
    names = {json.loads(line)["model"] for line in path.read_text().splitlines()}

    done = project.invoke("init", path, "--scores", "pass1")

    study = tomllib.loads((project.folder / "humaneval_plus.toml").read_text())
    assert {model["scores"]["where"]["model"] for model in study["models"].values()} == names
    assert (done.returncode, len(study["models"])) == (0, 49)
    assert study["datasets"]["humaneval_plus"]["id"] == "example_id"


def test_a_long_table_keeps_titles_and_gains_its_costs(project, start):
    project.write("r.csv", long_table(id=range(16), cost_usd=0.5, latency_ms=range(16), length=3))

    study, scores, _ = start("r.csv", "--scores", "ok")

    assert scores == {"r": {"org/small": 0.25, "Large 1.5": 0.75}}
    assert study["datasets"]["r"] == {"task": "scores", "id": "question_id"}
    directions = {name: metric["higher_is_better"] for name, metric in study["metrics"].items()}
    assert directions == {"ok": True, "cost_usd": False, "latency_ms": False}


def test_a_score_may_have_the_name_of_a_built_in_metric(project, start):
    project.write("r.csv", long_table().rename(columns={"ok": "accuracy"}))
    assert start("r.csv", "--scores", "accuracy")[1]["r"]["org/small"] == 0.25


def test_awkward_names_become_distinct_keys(project, start):
    names = ["baseline", "a/b", "a b", "A_B", 'x"\n[card]', "模型", "???", "n" * 70]
    rows = [(name, item, item % 2) for name, item in product(names, range(4))]
    project.write("r.csv", pd.DataFrame(rows, columns=["model", "item", "ok"]))
    assert list(start("r.csv", "--scores", "ok")[1]["r"]) == names


@pytest.mark.parametrize(("column", "key"), [("sample_id", "sample"), ("seed", "run")])
def test_repeats_are_samples_or_runs(project, start, column, key):
    parts = [long_table(**{column: 0}), long_table(**{column: 1}).assign(ok=1)]
    project.write("r.csv", pd.concat(parts))

    study, scores, _ = start("r.csv", "--scores", "ok")

    assert study["datasets"]["r"] == {"task": "scores", "id": "question_id", key: column}
    assert scores["r"]["org/small"] == 0.625


def test_benchmarks_are_datasets_and_prompts_are_models(project, start):
    parts = [
        long_table(benchmark="code+", prompt="plain"),
        long_table(benchmark="code+", prompt="steps").assign(ok=1),
        long_table(benchmark="sums", prompt="plain").assign(ok=LARGE + SMALL),
    ]
    project.write("r.csv", pd.concat(parts))

    _, scores, _ = start("r.csv", "--scores", "ok")

    assert list(scores["code_plus"].values()) == [0.25, 0.75, 1, 1]
    assert scores["sums"] == {"org/small, prompt plain": 0.75, "Large 1.5, prompt plain": 0.25}


@pytest.mark.parametrize(
    ("columns", "asked"),
    [
        (("small", "large"), ["*"]),
        (("small", "large"), ["passed"]),
        (("small", "large"), ["small", "large"]),
        (("small_ok", "large_ok"), ["ok"]),
        (("ok.small", "ok.large"), ["ok*"]),
    ],
)
def test_a_wide_table_has_a_model_in_each_column(project, start, columns, asked):
    table = {"n": range(8), "question": ITEMS, columns[0]: SMALL, columns[1]: LARGE}
    project.write("r.csv", pd.DataFrame(table))
    options = [word for name in asked for word in ("--scores", name)]
    assert start("r.csv", *options)[1] == {"r": {"small": 0.25, "large": 0.75}}


def test_a_wide_table_has_each_models_cost(project, start):
    table = {"id": ITEMS, "a_ok": SMALL, "a_cost": 2, "b_ok": LARGE, "b_cost": 3}
    project.write("r.csv", pd.DataFrame(table))
    study, _, _ = start("r.csv", "--scores", "ok")
    assert study["models"]["b"]["scores"]["column"] == {"ok": "b_ok", "cost": "b_cost"}


@pytest.mark.parametrize("pattern", ["runs/{}.csv", "runs/{}/out.csv"])
@pytest.mark.parametrize("given", [["runs"], ["runs/**/*.csv"], None])
def test_a_file_for_each_model_is_named_by_what_differs(project, start, pattern, given):
    paths = [
        project.write(pattern.format(name), pd.DataFrame({"id": ITEMS, "ok": passes}))
        for name, passes in (("v1.5", SMALL), ("v2", LARGE))
    ]
    assert start(*(given or paths), "--scores", "ok")[1] == {"runs": {"v1.5": 0.25, "v2": 0.75}}


@pytest.mark.parametrize("other", ["code", "code+"])
def test_a_folder_for_each_model_has_a_file_for_each_dataset(project, start, other):
    for (model, name), passed in zip(product("ab", ("sums", other)), (1, 2, 3, 4), strict=True):
        project.write(
            f"runs/{model}/{name}.csv", pd.DataFrame({"id": ITEMS, "ok": np.arange(8) < passed})
        )
    scores = start("runs", "--scores", "ok")[1]
    assert list(scores.values()) == [{"a": 2 / 8, "b": 4 / 8}, {"a": 1 / 8, "b": 3 / 8}]


def test_gaps_are_left_for_the_build_to_ask_about_all_at_once(project, drafted):
    table = long_table().astype({"ok": object}).drop(index=15)
    table.loc[0, "ok"] = None
    project.write("r.csv", table)
    study = drafted("r.csv", "ok")

    assert project.questions(study) == [["missing = 0", 'missing = "drop"'], ['items = "common"']]
    # Each answer is a line to put under its table's header.
    text = study.read_text().replace("small.scores]", "small.scores]\nmissing = 0")
    dataset = project.dataset(text.replace("[datasets.r]", '[datasets.r]\nitems = "common"'))
    assert [dataset.primary(m).value for m in dataset.models] == pytest.approx([1 / 7, 6 / 7])


def test_logs_that_were_run_on_different_items_are_compared_on_the_common_ones(project, start):
    save(project, "logs/a.json", inspect_log(["CI"], "a"))
    save(project, "logs/b.json", inspect_log(["CCII"], "b"))
    _, scores, said = start("logs", "--scores", "match")
    assert scores == {"sums": {"a": 0.5, "b": 1}}
    assert "Not all models were run on the same items" in said


def test_labels_on_a_tenth_of_the_items_are_scored_on_that_tenth(case, start):
    case("sparse-labels-as-failures")
    _, scores, said = start("data.csv", "--scores", "human")
    assert scores == {"data": {"data": 0.8}}
    assert 'Most records have no "human"' in said


def test_records_that_mostly_ended_in_errors_are_not_taken_for_ungraded(project, drafted):
    save(project, "a.json", inspect_log([["C", None, None]]))
    assert project.questions(drafted("a.json", "match")) == [
        [f"missing = {{ match = {fill} }}" for fill in (0, '"drop"')]
    ]


def test_the_direction_that_a_log_states_is_written(project, case, start):
    case("lmeval-lower-is-better")
    study, _, _ = start("clean", "toxic", "--scores", "score")
    assert study["metrics"]["score"]["higher_is_better"] is False
    assert project.dataset(project.folder / "studies/s.toml").conclusion.winner == "clean"


@pytest.mark.parametrize(("name", "higher"), [("wer", False), ("valLoss", False), ("bleu", True)])
def test_a_direction_that_comes_from_a_name_is_said(project, start, name, higher):
    project.write("r.csv", long_table(**{name: np.arange(16) / 20}))
    study, _, said = start("r.csv", "--scores", name)
    assert study["metrics"][name]["higher_is_better"] is higher
    assert f'Took a {"higher" if higher else "lower"} "{name}" to be better' in said


@pytest.mark.parametrize("name", ["toxicity", "error_free", "hallucination_score", "ms_marco"])
def test_a_direction_that_a_name_leaves_in_doubt_is_asked(project, drafted, name):
    project.write("r.csv", long_table().rename(columns={"ok": name}))
    study = drafted("r.csv", name)
    winners = [project.dataset(own).items.leader for own in answered_by(project, study)]
    assert winners == ["org_small", "Large_1_5"]


def test_promptfoos_repeats_are_samples(project, case, drafted):
    case("promptfoo-repeat")
    dataset = project.dataset(drafted("runs.jsonl", "success"))
    assert (dataset.rows, dataset.items.models["small"].samples) == (12, 5)
    assert dataset.comparisons[0].verdict == "inconclusive"


def test_promptfoos_table_has_a_model_in_each_column(case, start):
    case("promptfoo-csv")
    _, scores, said = start("output.csv", "--scores", "*")
    assert list(scores["output"].values()) == [0.4, 0.8]
    assert "for a model" in said


def test_tasks_whose_group_has_a_score_are_a_suite_with_its_weights(project, start):
    lm_eval_log(project, LARGE, "law", "a")
    lm_eval_log(project, [0, 0], "art", "a")
    figures = {"law": 0.75, "art": 0, "exam": 0.375}
    lm_eval_totals(project, "a", figures, group_subtasks={"exam": ["law", "art"]})
    study, scores, _ = start("a", "--scores", "exact_match")
    assert scores == {"art": {"a": 0}, "law": {"a": 0.75}}
    assert (study["title"], study["suite"]) == ("Models on exam", {"weights": "equal"})


def test_a_file_for_each_benchmark_is_named_by_its_dataset_and_no_other_is_read(project, drafted):
    names = [f"m{at}" for at in range(13)]
    for benchmark, models in (("code", names), ("code+", names[1:])):
        rows = [
            (benchmark, m, item, ok) for m in models for item, ok in zip(ITEMS, LARGE, strict=True)
        ]
        project.write(
            f"{benchmark}.csv", pd.DataFrame(rows, columns=["benchmark", "model", "id", "ok"])
        )
    path = drafted("code*.csv", "ok")
    project.write("code notes.csv", "other,columns\n1,2\n")

    text = path.read_text()
    assert 'm0 = { datasets = ["code"], scores = { where = { model = "m0" } } }' in text
    assert [len(each.experiment.models) for each in project.prepare(path)] == [12, 13]
    uncommented = re.sub(r"(?m)^# (\[suite|weights)", r"\1", text)
    assert tomllib.loads(uncommented)["suite"] == {"weights": "equal"}


def test_lm_eval_folders_give_models_datasets_and_the_filter(project, start):
    for folder, passes in (("out/org__small", SMALL), ("out/org__large", LARGE)):
        lm_eval_log(project, {"strict": [0] * 8, "flexible": passes}, "sums", folder)
        lm_eval_log(project, passes[:4], "spelling", folder)

    _, scores, _ = start("out", "--scores", "exact_match,flexible")

    assert scores == {task: {"org/large": 0.75, "org/small": 0.25} for task in ("spelling", "sums")}


def test_subtasks_are_slices_of_one_dataset(project, start):
    for (folder, passes), part in product((("a", SMALL), ("b", LARGE)), "wxyz"):
        lm_eval_log(project, passes, f"exam_{part}", folder)

    study, scores, _ = start("a", "b", "--scores", "exact_match")

    assert scores == {"exam": {"a": 0.25, "b": 0.75}}
    assert study["datasets"]["exam"] == {"task": "scores", "slices": ["task"]}


def test_logs_that_were_renamed_for_their_models_are_of_one_task(project, start):
    for name, passes in (("old", SMALL), ("new", LARGE)):
        lm_eval_log(project, passes, folder="out").rename(project.folder / f"out/{name}.jsonl")
    assert start("out", "--scores", "exact_match")[1] == {"out": {"new": 0.75, "old": 0.25}}


def test_a_folder_of_inspect_logs_is_read_without_its_failed_runs(project, start):
    for at, ((model, passes), task) in enumerate(product((("a", SMALL), ("b", LARGE)), "xy")):
        save(project, f"logs/{at}.eval", inspect_log([passes, [1] * 8], model, task))
    save(project, "logs/9.eval", inspect_log([[0]], "a", "x", "error"))

    study, scores, said = start("logs", "--scores", "match")

    assert scores == {task: {"a": 0.625, "b": 0.875} for task in "xy"}
    assert "Passed over a log: 9.eval" in said
    assert study["metrics"]["working_time"]["higher_is_better"] is False


def test_two_runs_of_one_model_are_two_models(project, start):
    for name, passes in (("plain", SMALL), ("steps", LARGE)):
        save(project, f"logs/{name}.eval", inspect_log([passes], "m"))
    assert start("logs", "--scores", "score")[1] == {"sums": {"m (plain)": 0.25, "m (steps)": 0.75}}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["r.csv", "--scores", "okk"], 'Did you mean "ok"?'),
        (["r.csv", "--scores", "ok", "--id", "qid"], 'no column "qid"'),
        (["r.csv", "absent.csv", "--scores", "ok"], "absent.csv"),
        (["twice.csv", "--scores", "ok"], 'both have the id "q0"'),
        (["bare.csv", "--scores", "ok"], "Name one with --id"),
        (["merged.csv", "--scores", "ok"], '"model" needs a value in every row'),
        (["r.csv"], "--target or --scores"),
        (["r.csv", "--scores", "ok", "--target", "ok"], "--target or --scores"),
        (["r.csv", "twice.csv", "--target", "ok"], "--target takes one"),
    ],
)
def test_bad_input_is_named_and_leaves_no_study(project, arguments, said):
    project.write("r.csv", long_table())
    project.write("twice.csv", pd.concat([long_table()] * 2))
    project.write("merged.csv", long_table().assign(model=["a", *[""] * 7, "b", *[""] * 7]))
    project.write("bare.csv", long_table()[["model", "ok"]])

    done = project.invoke("init", *arguments)

    assert done.returncode == 2
    assert said in " ".join(re.sub("[│╭╮╰╯─]", " ", done.stderr).split())
    assert not list(project.folder.glob("*.toml"))


def answered(labels, **columns):
    """A target, and columns that agree with it in about the given share of rows."""
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 80)
    words = np.array(labels)
    others = {name: words[y ^ (random.random(80) > share)] for name, share in columns.items()}
    return pd.DataFrame({"y": words[y], **others})


def test_other_tools_answers_are_models_and_no_features(project, start):
    table = answered(["spam", "ham"], vendor=0.9, old_pred=0.6, folder=0.5)
    project.write("r.csv", table.assign(old_proba=np.linspace(0, 1, 80), size=np.arange(80) % 7))

    study, _, said = start("r.csv", "--target", "y")

    assert {name: model.get("predictions") for name, model in study["models"].items()} == {
        "vendor": {"column": "vendor"},
        "old": {"column": "old_pred", "probability": "old_proba"},
        **{name: None for name, model in study["models"].items() if "estimator" in model},
    }
    text = (path := project.folder / "studies/s.toml").read_text()
    path.write_text(text.replace('# positive = "spam"', 'positive = "spam"'))
    features = project.experiment(path).dataset.features
    assert list(features) == ["folder", "size"]
    assert 'Took "vendor" for the answers of another tool' in said


def test_a_feature_that_shares_common_words_with_the_target_stays_one(project, start):
    project.write("r.csv", answered(["no", "yes"], smoker=0.9, gpt4=0.8))
    models = start("r.csv", "--target", "y")[0]["models"]
    assert [name for name, model in models.items() if "predictions" in model] == ["gpt4"]


def test_a_table_of_answers_alone_trains_nothing(project, start):
    project.write("r.csv", answered(["no", "yes"], pred_a=0.9, pred_b=0.8).assign(id=range(80)))
    assert list(start("r.csv", "--target", "y")[0]["models"]) == ["a", "b"]


def test_only_a_forecast_of_the_target_is_an_answer(project, start):
    y = np.random.default_rng(0).normal(500, 50, 80).round(1)
    table = {
        "y": y,
        "forecast": y + np.arange(80) % 9,
        "rain_forecast": y / 100 + np.arange(80) % 2,
    }
    project.write("r.csv", pd.DataFrame(table))
    models = start("r.csv", "--target", "y")[0]["models"].values()
    assert [m["predictions"] for m in models if "predictions" in m] == [{"column": "forecast"}]


def test_a_judges_text_is_no_id_where_a_few_records_repeat(project):
    rows = [(model, at, f"{model} on {at}", at % 3) for model in "ab" for at in range(20)]
    columns = ["model", "question_id", "judgment", "score"]
    rows += [("a", 0, "again", 1), ("b", 1, "again", 2)]
    project.write("d.csv", pd.DataFrame(rows, columns=columns))
    said = project.invoke("init", "d.csv", "--scores", "score").stderr
    assert 'both have the id "0". Remove the repeats' in said


def test_grades_that_only_the_user_can_value_leave_a_study_to_finish(project):
    project.write("d.csv", pd.DataFrame({"id": ITEMS, "grade": [*"ABCA"] * 2}))
    done = project.invoke("init", "d.csv", "--scores", "grade", "-o", "s.toml")
    assert (done.returncode, done.stdout.count("question: ")) == (0, 1)
    heading = "\n[metrics.grade]\n"
    text = (project.folder / "s.toml").read_text()
    answered = text.replace(heading, heading + "marks = { A = 4, B = 3, C = 2 }\n")
    (model,) = project.dataset(project.write("s.toml", answered)).models.values()
    assert model.metrics["grade"].value == 3.25


def test_scores_in_two_units_are_refused_without_a_traceback(project):
    project.write("d.csv", "id,model,score\n1,a,80%\n2,a,70%\n1,b,80\n2,b,90\n")
    done = project.invoke("init", "d.csv", "--scores", "score")
    assert (done.returncode, "Give the column one unit" in done.stderr) == (2, True)
