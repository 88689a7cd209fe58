"""What is stated, and what is asked, of tables of graded items. Every answer is tried."""

import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.sound_graded import sound_graded
from evalreport.data.scores.grading import likely_codes
from tests.data.scores.graded import answered_by


def wide(project, more="", dataset="", **columns):
    """A study with a model for each column whose name is one letter."""
    size = len(next(iter(columns.values())))
    project.write("s.csv", pd.DataFrame({"id": range(size), **columns}))
    models = [f'models.{m}.scores = {{ path = "s.csv", column = "{m}" }}' for m in columns]
    models = [line for line, name in zip(models, columns, strict=True) if len(name) == 1]
    return "\n".join([*models, more, "[datasets.d]", 'task = "scores"', dataset])


def scores(project, study):
    dataset = project.dataset(study)
    return [dataset.primary(name).value for name in dataset.models]


def by_answer(project, study):
    return [pytest.approx(scores(project, own)) for own in answered_by(project, study)]


def readings(project, study):
    return [reading.text for reading in project.experiment(study).readings]


def test_a_model_that_always_passes_has_the_alphabet_of_the_others(project, case):
    study = case("all-pass-is-half")
    assert scores(project, study) == [0.75, 1]
    (said,) = readings(project, study)
    assert '"P" counts as 1, since it stands beside "F"' in said


def test_each_models_own_letters_come_first(project):
    assert scores(project, wide(project, a=[*"PPFF"], b=[*"CPII"], c=[*"YYYN"])) == [
        0.5,
        0.375,
        0.75,
    ]
    assert scores(project, wide(project, a=[*"PPPP"], b=[*"CCII"])) == [0.5, 0.5]


@pytest.mark.parametrize("others", [{}, {"b": [*"PN"]}, {"b": [*"PF"], "c": [*"CI"]}])
def test_a_p_that_no_letter_explains_is_asked(project, others):
    study = wide(project, a=[*"PP"], **others)
    assert [scores(project, own)[0] for own in answered_by(project, study)] == [1, 0.5]


def test_school_grades_count_as_the_study_says_and_c_is_no_pass(project):
    grades = {"a": [*"AB"], "b": [*"CC"]}
    assert (
        'marks = { "A" = NUMBER } in [metrics.score]'
        in project.problems(wide(project, **grades))[0]
    )
    (problem,) = project.problems(wide(project, "metrics.score.marks = { A = 4, B = 3 }", **grades))
    assert '"C" in line 2' in problem
    marks = "metrics.score.marks = { A = 4, B = 3, c = 2 }"
    assert scores(project, wide(project, marks, **grades)) == [3.5, 2]


@pytest.mark.parametrize("word", ["timeout", "pass"])
def test_a_word_among_marks_is_asked(project, word):
    study = wide(project, a=[8, word, 4, 6], b=[5, 9, 5, 5])
    assert by_answer(project, study) == [[4.5, 6], [6, 5]]


def test_a_judges_code_for_no_score_is_asked(project, case):
    dropped, kept = map(project.dataset, answered_by(project, case("judge-minus-one")))
    marks = pd.read_csv(project.folder / "judged.csv").pivot_table("score", "question_id", "model")

    assert dropped.primary("better").value == pytest.approx(8.32, abs=0.005)
    assert dropped.primary("worse").value == pytest.approx(
        marks.query("better > 0")["worse"].mean()
    )
    assert (dropped.rows, [w.code for w in dropped.warnings()]) == (31, ["missing-items"])
    assert kept.primary("better").value == pytest.approx(marks["better"].mean())


def test_a_code_that_the_model_names_as_missing_is_not_asked(project, case):
    keys = 'read.missing = [-1], missing = "drop", where'
    study = case("judge-minus-one", 'judged.csv", where', f'judged.csv", {keys}')
    assert scores(project, study)[0] == pytest.approx(8.32, abs=0.005)


@pytest.mark.parametrize(
    ("marks", "codes"),
    [
        ([-1, 1, 2, 5], [-1]),
        ([-1, *range(11)], [-1]),
        ([-1, 0.1, 0.25, 0.5, 0.93], [-1]),
        ([999, 0, 1], [999]),
        ([-99, -2, 0, 2], [-99]),
        ([-9, 0, 1], [-9]),
        ([99, -1, 1, 3, 5], [99, -1]),
        ([0, 0, 0, 6, 7, 9, 10], [0]),
        ([1, 2, 3, 4, 5, 9], [9]),
        ([1, 2, 3, 4, 8, 9], [9, 8]),
        ([-2, 1, 2, 3, 4, 5, 98], [98, -2]),
        ([1, 2, 3, 4, 5, 7, 9], []),
        ([-1, 0, 1], []),
        ([-1, 1], []),
        ([-2, -1, 0, 1, 2], []),
        ([-1, -0.3, 0.2, 0.7, 1], []),
        ([99, 60, 70, 75], []),
        ([0, 0, 0, 2, 3, 4, 5], []),
        ([0, 0, 0, 4, 7, 10], []),
        ([0, 6, 7, 9, 10], []),
        ([0, 0, 0, 6.13, 7.2, 9.9], []),
    ],
)
def test_only_a_usual_code_that_stands_apart_is_taken_for_one(marks, codes):
    assert likely_codes(np.array(marks, float), is_cost=False) == codes


def test_rewards_are_not_asked_and_their_minus_one_is_stated(project):
    study = wide(project, a=[-1, 0, 1, 1])
    assert scores(project, study) == [0.25]
    assert "-1 counts as a mark below 0" in readings(project, study)[0]


def test_failures_are_not_made_of_a_column_that_is_mostly_empty(project, case):
    assert by_answer(project, case("sparse-labels-as-failures")) == [[0.8], [0.08]]


def test_one_model_may_fail_on_most_items_that_another_was_graded_on(project):
    study = wide(project, a=[1, None, None, None], b=[1, 1, 0, 1])
    assert by_answer(project, study) == [[1, 1], [0.25, 0.75]]


def test_a_cost_that_is_lacking_is_never_offered_as_0(project):
    project.write("s.csv", "id,ok,cost\n1,,2\n2,1,\n3,1,4\n4,1,6\n")
    study = """
        datasets.d.task = "scores"
        models.a.scores = "s.csv"
        metrics.ok = { column = "ok", higher_is_better = true }
        metrics.cost = { column = "cost", higher_is_better = false }
    """
    assert project.questions(study)[0][0] == 'missing = { ok = 0, cost = "drop" }'
    assert by_answer(project, study) == [[2 / 3], [1]]


def test_all_of_a_datasets_questions_are_asked_at_once(project):
    texts = [f"What is {at % 3}?" for at in range(6)]
    study = wide(project, 'metrics.m.column = "m"', a=[-1, 3, 4, 5, 4, None], question=texts)
    keys = [answers[0].partition(" ")[0] for answers in project.questions(study)]
    assert keys == ["marks", "missing", "higher_is_better", "group"]


def test_repeated_questions_are_asked_and_then_decide_nothing(project, case):
    grouped, sampled, apart = map(project.dataset, answered_by(project, case("promptfoo-repeat")))

    assert (grouped.items.groups, sampled.rows, apart.rows) == (12, 12, 60)
    assert sampled.items.models["small"].samples == 5
    assert grouped.primary("small").value == pytest.approx(sampled.primary("small").value)
    assert {d.comparisons[0].verdict for d in (grouped, sampled)} == {"inconclusive"}
    assert apart.comparisons[0].p == pytest.approx(0.00006, abs=0.000005)


def test_repeats_can_be_grouped_where_a_table_of_items_lacks_their_text(project):
    project.write("items.csv", pd.DataFrame({"id": np.arange(20.0)}))
    texts = [f"What is {at % 5}?" for at in range(20)]
    study = wide(project, dataset='path = "items.csv"', a=[0, 1] * 10, prompt=texts)
    assert [project.dataset(own).items.groups for own in answered_by(project, study)] == [5, None]


def test_a_few_repeats_are_only_stated(project):
    study = wide(project, a=[0, 1] * 50, question=[f"What is {at % 97}?" for at in range(100)])
    (said,) = readings(project, study)
    assert '100 items have only 97 different texts in "question"' in said


@pytest.mark.parametrize(
    "columns",
    [
        {"question": ["Which is true?", "Which is false?"] * 10, "choices": range(20)},
        {"question": ["What is it?", "Who is it?"] * 10, "image_id": range(20)},
        {"prompt": ["Describe what you see."] * 20},
        {"problem": ["sums", "long division"] * 10},
    ],
)
def test_a_shared_wording_is_no_repeat(project, columns):
    assert readings(project, wide(project, a=[0, 1] * 10, **columns)) == []


def test_items_of_one_source_are_asked_about_if_their_marks_are_alike(project):
    turns = np.arange(40) // 2
    study = wide(project, a=turns % 2, conversation_id=turns)
    assert [project.dataset(own).items.groups for own in answered_by(project, study)] == [20, None]
    assert scores(project, wide(project, a=[0, 1] * 20, conversation_id=turns)) == [0.5]


@pytest.mark.parametrize(
    ("column", "expected"),
    [("prompt", [1, 0, 0.5, 0.5]), ("seed", [0.5, 0.5, 1, 0]), ("provider.model", [1, 0])],
)
def test_every_way_to_tell_repeated_ids_apart_works(project, column, expected):
    project.write("s.csv", f"id,{column},score\n1,x,1\n2,x,1\n1,y,0\n2,y,0\n")
    study = 'datasets.d.task = "scores"\nmodels.a.scores = "s.csv"'
    assert by_answer(project, study) == [[value] for value in expected]


def test_records_that_a_where_narrowly_misses_are_stated(project):
    project.write("s.csv", "model,id,score\na,1,1\na,2,0\nb,1,0\nA,3,1\n,4,1\n,5,0\n")
    study = 'datasets.d.task = "scores"\nmodels.a.scores = { path = "s.csv", where.model = "a" }'
    assert readings(project, study) == [
        'Not read: 1 record of s.csv with model = "A", which where leaves out.',
        'Not read: 2 records of s.csv with no "model", which where leaves out.',
    ]


def test_the_only_score_is_asked_about_if_it_is_named_like_a_loss(project):
    project.write("s.csv", "id,a_wer,b_wer\n1,0.1,0.4\n2,0.2,0.6\n")
    models = (f'models.{m}.scores = {{ path = "s.csv", column = "{m}_wer" }}' for m in "ab")
    study = "\n".join(['datasets.d.task = "scores"', *models])
    assert [project.dataset(own).items.leader for own in answered_by(project, study)] == ["a", "b"]


def test_higher_marks_are_better_by_default_and_that_is_stated(project):
    assert readings(project, wide(project, a=[0, 1])) == []
    assert "higher_is_better = false" in readings(project, wide(project, a=[2, 3]))[0]


def test_scores_without_a_path_are_in_the_datasets_own_table(project, case):
    assert scores(project, case("scores-without-path")) == pytest.approx([2 / 3, 1])
    (problem, _) = project.problems(case("scores-without-path", 'path = "runs.csv"', ""))
    assert problem == 'models.small.scores.path: is required, since "d" has no table of its own.'


def test_the_datasets_own_table_may_have_a_row_for_each_model(project):
    rows = "".join(f"a;1{n};x;0,5\na;2{n};y;1\nb;1{n};x;0\nb;2{n};y;0,5\n" for n in range(5))
    project.write("s.csv", f"m;id;kind;score\n{rows}")
    dataset = project.dataset("""
        datasets.d = { task = "scores", path = "s.csv", slices = ["kind"] }
        models = { a.scores.where.m = "a", b.scores.where.m = "b" }
    """)
    assert [dataset.primary(name).value for name in "ab"] == [0.75, 0.25]
    assert [part.value for part in dataset.models["b"].slices[0].slices] == [0, 0.5]


def test_promptfoos_verdicts_are_read_and_its_errors_asked(project, case):
    assert scores(project, case("promptfoo-csv")) == [0.4, 0.8]
    cells = ["[PASS] (0.70, tone: 0.40)\n\nIt is [FAIL].", "[FAIL] (0.50)\n\n4", "[ERROR] (0.00)"]
    assert by_answer(project, wide(project, a=cells)) == [[1 / 3], [0.5]]


def test_lists_of_passes_in_a_table_are_asked_about_if_their_lengths_differ(project):
    def study(*lists):
        lines = (json.dumps({"id": at, "score": passes}) for at, passes in enumerate(lists))
        project.write("s.jsonl", "\n".join(lines))
        return 'datasets.d.task = "scores"\nmodels.a.scores = "s.jsonl"'

    assert scores(project, study([True, False], [True, True])) == [0.75]
    assert by_answer(project, study([True], [True, False, False, False])) == [[0.4], [0.625]]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('reducer = "best"', "must be mean, median"),
        ('reducer = "max", pass_at = 1', "cannot be used together"),
        ('reducer = "at_least_2"', "needs 2 samples"),
        ('average = "tasks"', 'no column "task"'),
        ('average = "parts"', "no score is a list"),
        ("marks = [1]", "must give each cell a number"),
    ],
)
def test_keys_of_a_metric_that_cannot_hold_are_refused(project, keys, said):
    (problem,) = project.problems(wide(project, f"metrics.score = {{ {keys} }}", a=[0, 1]))
    assert said in problem


@pytest.mark.parametrize("seed", range(12))
def test_a_sound_study_is_asked_nothing(project, seed):
    study = sound_graded(np.random.default_rng(seed), project.folder)
    assert len(project.experiment(study).dataset.ids) >= 10


def test_a_call_that_promptfoo_marks_as_an_error_has_no_score(project):
    study = wide(project, a=[1, 0, 0, 1], failureReason=[0, 1, 2, 0])
    assert by_answer(project, study) == [[0.5], [2 / 3]]


def test_repeats_are_never_told_apart_by_their_score(project):
    project.write("s.csv", pd.DataFrame({"id": [*range(8)] * 2, "score": [0] * 8 + [1] * 8}))
    (problem,) = project.problems('models.a.scores = "s.csv"\ndatasets.d.task = "scores"')
    assert problem.endswith("number them in a column for sample.")
