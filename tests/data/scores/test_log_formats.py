"""The logs of lm-evaluation-harness and Inspect."""

import json
import re
import zipfile

import pandas as pd
import pytest

from evalreport.core.errors import Refused
from tests.data.scores.graded import one_models_records as read
from tests.data.scores.synthetic_logs import DATE, inspect_log, lm_eval_log, save, stating


def refusal(*arguments, **keys):
    with pytest.raises(Refused) as refused:
        read(*arguments, **keys)
    return str(refused.value)


def mean(records):
    return pd.Series(records.values["score"]).groupby(records.ids).mean().mean()


@pytest.mark.parametrize("name", ["data_arc_qwen.json", "data_arc_sonnet.json"])
def test_a_public_inspect_log_has_the_accuracy_and_the_tokens_that_it_states(shared, name):
    path = shared / "data/scores" / name
    log = json.loads(path.read_text())

    found = read(path, "score", "total_tokens")

    (usage,) = log["stats"]["model_usage"].values()
    assert mean(found) == pytest.approx(log["results"]["scores"][0]["metrics"]["accuracy"]["value"])
    assert found.values["total_tokens"].sum() == usage["total_tokens"]
    assert found.table.frame["answer"].iloc[0] == log["samples"][0]["output"]["completion"]
    assert (found.samples, len(found.notes)) == (None, 1)


def test_a_public_lm_eval_log_gives_its_scores_hashes_and_task(shared):
    (path,) = (shared / "data/scores").glob("samples_*.jsonl")
    lines = [*map(json.loads, path.read_text().splitlines())]

    found = read(path)

    assert found.values["score"].tolist() == [line["exact_match"] for line in lines]
    assert found.hashes.tolist() == [line["doc_hash"] for line in lines]
    assert set(found.table.frame["task"]) == {"math_perturbed_full"}
    assert found.table.frame["question"].tolist() == [line["doc"]["problem"] for line in lines]


def test_two_filters_are_refused_until_one_is_chosen(project):
    path = lm_eval_log(project, {"strict": [1, 0], "flexible": [1, 1]})

    found = read(path, where={"filter": "flexible"})

    assert '2 filters: "strict", "flexible". If "strict" is meant, set where = {' in refusal(path)
    assert mean(found) == 1
    assert 'the filter "flexible"' in found.notes[0]


def test_two_metrics_are_refused_until_one_is_chosen(project):
    path = lm_eval_log(project, [1, 0], metrics=["exact_match", "f1"], f1=0.75)
    assert '2 metrics. If "exact_match" is meant, set column = "exact_match"' in refusal(path)
    assert 'Its metrics: "exact_match", "f1"' in refusal(path, "acc")
    assert mean(read(path, column="f1")) == 0.75


@pytest.mark.parametrize(("name", "value"), [("bleu", ["a b", "a c"]), ("perplexity", -3.2)])
def test_a_metric_that_is_no_mean_is_refused(project, name, value):
    path = lm_eval_log(project, [1, 0], metrics=[name], **{name: value})
    assert "cannot be compared item by item" in refusal(path)


@pytest.mark.parametrize("pattern", ["org__small", "org__small/*", "**/samples_*.jsonl"])
def test_subtasks_keep_their_ids_apart(project, pattern):
    lm_eval_log(project, [1, 0], "exam_law", stated=0.5)
    lm_eval_log(project, [1], "exam_art")

    found = read(project.folder / pattern)

    assert found.ids.tolist() == ["exam_art/0", "exam_law/0", "exam_law/1"]
    assert found.table.frame["task"].tolist() == ["exam_art", "exam_law", "exam_law"]


def test_two_runs_of_a_task_are_refused_unless_they_are_declared(project):
    folder = lm_eval_log(project, [1, 0]).parent
    lm_eval_log(project, [1, 1], date="2026-02-02T03-04-05.1")

    assert 'matches 2 runs of the task "sums"' in refusal(folder / "samples_*")
    assert mean(read(folder, sample="date")) == 0.75
    assert set(read(folder, run="date").runs) == {DATE, "2026-02-02T03-04-05.1"}


def test_the_totals_alone_are_refused_with_the_way_to_get_samples(project):
    folder = lm_eval_log(project, [1], stated=1).parent
    assert "--log_samples" in refusal(folder / "results_*.json")


def test_a_log_that_was_cut_off_is_refused(project):
    path = lm_eval_log(project, [1, 0])
    path.write_text(path.read_text()[:-20])
    assert "line 2 is not valid JSON" in refusal(path)


def test_multiple_choice_shows_the_likeliest_option(project):
    options = {f"gen_args_{at}": {"arg_0": "Q", "arg_1": o} for at, o in enumerate([" a", " b"])}
    responses = [["-0.5", "False"], ["-10.5", "False"]]
    path = lm_eval_log(project, [0], arguments=options, filtered_resps=responses)
    assert read(path).table.frame[["target", "answer"]].to_numpy().tolist() == [["b", "a"]]


@pytest.mark.parametrize(("name", "zstd"), [("a.json", False), ("a.eval", False), ("a.eval", True)])
def test_epochs_are_samples_in_every_kind_of_inspect_log(project, name, zstd):
    log = inspect_log([["C", "I", "P"], ["C", "C", "N"]], results=stating(1.75 / 3))

    found = read(save(project, name, log, zstd))

    assert found.ids.tolist() == ["1", "1", "2", "2", "3", "3"]
    assert found.samples.tolist() == ["1", "2"] * 3
    assert found.values["score"].tolist() == [1, 1, 0, 1, 0.5, 0]
    assert found.notes == ['Read from Inspect: the task "sums"; the scorer "match".']


def test_a_sample_that_was_written_again_counts_once(project):
    path = save(project, "a.eval", inspect_log([[None, "I"]]))
    with zipfile.ZipFile(path, "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr("samples/1_epoch_1.json", json.dumps(inspect_log([["C"]])["samples"][0]))
    assert read(path).values["score"].tolist() == [1, 0]


def test_scorers_and_their_values_are_chosen_by_name(project):
    scores = {"answer": "C", "judge": {"style": 4, "facts": "P"}}
    path = save(project, "a.eval", inspect_log([[scores]]))

    found = read(path, "answer", "judge.style", "facts")

    assert re.findall('column = "(.*?)"', refusal(path)) == ["answer", "judge.style", "judge.facts"]
    assert [values[0] for values in found.values.values()] == [1, 4, 0.5]


@pytest.mark.parametrize("lacking", [None, float("nan")])
def test_a_sample_without_a_score_needs_a_decision(project, lacking):
    path = save(project, "a.eval", inspect_log([["C", lacking, "I"]], results=stating(0.5)))

    assert '1 of 3 records has no "match" ("2")' in refusal(path)
    assert ("Timeout()" in refusal(path)) == (lacking is None)
    assert mean(read(path, missing="drop")) == 0.5
    assert mean(read(path, missing=0)) == pytest.approx(1 / 3)
    assert len(read(path, missing=0).notes) == 2


@pytest.mark.parametrize(
    ("status", "said"),
    [("started", "not finished"), ("cancelled", "cancelled"), ("error", "failed")],
)
@pytest.mark.parametrize("epochs", [[["I"]], []])
def test_an_unfinished_run_is_refused_or_passed_over_on_request(project, status, said, epochs):
    path = save(project, "logs/a.eval", inspect_log(epochs, status=status))
    save(project, "logs/b.eval", inspect_log([["C"]]))

    assert said in refusal(path)
    assert 'where = { status = "success" }' in refusal(path.parent)
    assert mean(read(path.parent, where={"status": "success"})) == 1


def test_a_log_that_lacks_records_says_so(project):
    path = save(project, "a.json", inspect_log([["C"]], results={"total_samples": 5}))
    assert "only 1 of the run's 5 records" in read(path).notes[1]
    assert "holds no samples" in refusal(save(project, "b.json", inspect_log([])))


def test_logs_of_two_models_are_never_pooled(project):
    save(project, "logs/a.json", inspect_log([["C"]], "one", "sums"))
    save(project, "logs/b.json", inspect_log([["I"]], "two", "spelling"))
    folder = project.write("logs/logs.json", '{"a.json": {"eval": {"run_id": "r"}}}').parent

    assert '2 models: "one", "two"' in refusal(folder / "*.json")
    assert mean(read(folder, where={"model": "two"})) == 0


def test_a_graders_tokens_and_the_system_prompt_are_not_the_models(project):
    log = inspect_log(
        [["C"]],
        model_usage={"org/small": {"total_tokens": 7}, "org/judge": {"total_tokens": 90}},
        input=[
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": [{"type": "text", "text": "attachment://x"}]},
        ],
        attachments={"x": "Why?"},
    )
    found = read(save(project, "a.eval", log), "total_tokens")
    assert (found.values["total_tokens"][0], found.table.frame["question"].iloc[0]) == (7, "Why?")


def call(tokens, model="org/small", **keys):
    return {"event": "model", "model": model, "output": {"usage": {"total_tokens": tokens}}, **keys}


SPANS = [
    {"event": "span_begin", "id": "s", "type": "scorer"},
    {"event": "span_begin", "id": "t", "type": "tool", "parent_id": "s"},
]


@pytest.mark.parametrize(
    "grading",
    [
        [*SPANS, call(60, span_id="s"), call(30, span_id="t")],
        [{"event": "step", "type": "scorer", "action": "begin"}, call(90)],
        [call(90, role="grader")],
    ],
)
def test_a_graders_tokens_do_not_count_when_it_is_the_same_model(project, grading):
    events = [call(3), call(500, cache="read"), call(4, span_id="solver"), *grading]
    log = inspect_log([["C"]], model_usage={"org/small": {"total_tokens": 97}}, events=events)
    assert read(save(project, "a.eval", log), "total_tokens").values["total_tokens"].tolist() == [7]


def test_a_sample_that_the_log_marks_as_invalid_has_no_score(project):
    log = inspect_log([["C", "I", "C"]])
    log["samples"][0]["invalidation"] = {"reason": "The sandbox held the answer."}
    path = save(project, "a.eval", log)
    assert '1 of 3 records has no "match" ("1")' in refusal(path)
    assert mean(read(path, missing="drop")) == 0.5


def test_numbered_samples_are_told_apart_by_their_input(project):
    same, again, other = (
        save(project, f"{at}.eval", inspect_log([["C"]], input=text))
        for at, text in enumerate(["Why?", "Why?", "How?"])
    )
    assert read(same).hashes == read(again).hashes != read(other).hashes
    assert read(other, id="id").hashes is None


@pytest.mark.parametrize(
    ("content", "keys", "said"),
    [
        (b"PK not a zip", {}, "a.eval cannot be read"),
        (b'{"rows": []}', {"format": "lm-eval"}, "line 1 has no doc_id"),
    ],
)
def test_a_file_that_is_no_log_is_refused(project, content, keys, said):
    assert said in refusal(project.write("a.eval", content), **keys)
