"""Scores that lie anywhere in a JSON document."""

import json

import pandas as pd
import pytest

from evalreport.commands.init.graded.starter import draft
from evalreport.core.errors import Refused
from tests.data.scores.graded import answered_by, one_models_records

SCORES = {"q1": 1, "q2": 0, "q3": 0.5}
ROWS = [{"id": item, "score": score} for item, score in SCORES.items()]
FRAME = pd.DataFrame(ROWS)


def read(project, document, column="score", name="out.json", **keys):
    text = document if isinstance(document, str) else json.dumps(document)
    records = one_models_records(project.write(name, text), column, **keys)
    return dict(zip(records.ids, records.values[column], strict=True))


@pytest.mark.parametrize(
    "records",
    [
        ROWS,
        {item: {"score": score, "note": "x"} for item, score in SCORES.items()},
        {item: {"score": score} for item, score in SCORES.items()},
        *(json.loads(FRAME.to_json(orient=form)) for form in ("split", "columns", "index")),
        json.loads(FRAME.set_index("id").to_json()),
        FRAME.to_dict("list"),
    ],
)
def test_every_form_of_records_is_read_at_a_path_or_found_alone(project, records):
    nested = {"run": {"v1.5": records, "name": "x"}}
    assert read(project, nested, records="run.v1.5") == SCORES
    assert read(project, nested) == SCORES
    assert read(project, records) == SCORES


def test_an_object_may_give_each_id_its_score(project):
    assert read(project, {"marks": SCORES}, records="marks") == SCORES
    assert read(project, SCORES, records="") == SCORES


def test_a_path_goes_through_arrays_and_keys_and_keeps_their_labels_but_not_totals(project):
    runs = [{"model": "a", "score": 9, "rows": ROWS}, {"model": "b", "rows": ROWS[:1]}]
    lines = "\n".join(map(json.dumps, runs))
    assert read(project, runs, records="rows", where={"model": "a"}) == SCORES
    assert read(project, lines, name="a.jsonl", records="rows", where={"model": "a"}) == SCORES
    assert read(project, runs, records="1.rows") == {"q1": 1}
    keyed = {run["model"]: run for run in runs}
    assert read(project, keyed, records="*.rows", where={"key": "b"}) == {"q1": 1}
    with pytest.raises(Refused, match='no column "total"'):
        read(project, [{"total": 1, "rows": ROWS}], "total", records="rows")


def test_lists_by_id_are_samples(project):
    path = project.write("a.json", json.dumps({"eval": {"q": [{"score": 1}, {"score": 0}]}}))
    records = one_models_records(path, records="eval", id="key", sample="sample")
    assert ([*records.ids], [*records.values["score"]]) == (["q", "q"], [1, 0])


def test_named_scores_are_columns_unless_their_name_is_used_twice(project):
    def scored(*names):
        stats = [{"name": name, "mean": at / 4} for at, name in enumerate(names)]
        return [{"id": "q", "stats": stats}]

    assert read(project, scored("em", "f1"), "f1") == {"q": 0.25}
    assert read(project, scored("em", "f1"), "stats.f1.mean") == {"q": 0.25}
    splits = scored(*({"name": "f1", "split": split} for split in ("dev", "test")))
    assert read(project, splits, "f1,test") == {"q": 0.25}
    for document in (splits, scored("f1", "f1")):
        with pytest.raises(Refused, match='no column "f1"'):
            read(project, document, "f1")


def test_several_sets_of_records_are_asked_about_with_lines_that_work(project):
    project.write("out.json", json.dumps({"a": {"dev": ROWS[:1], "test": ROWS}}))
    study = 'datasets.d.task = "scores"\nmodels.m.scores = "out.json"'
    assert project.questions(study) == [['records = "a.test"', 'records = "a.dev"']]
    assert [project.dataset(own).primary("m").value for own in answered_by(project, study)] == [
        0.5,
        1,
    ]


def test_a_wrong_path_names_the_right_ones(project):
    with pytest.raises(Refused, match=r'no records at "run.row". Records lie at "run.rows"'):
        read(project, {"run": {"rows": ROWS}}, records="run.row")
    with pytest.raises(Refused, match="is for JSON"):
        read(project, "id,score\n1,1\n", name="a.csv", records="rows")


@pytest.mark.parametrize("name", ["runner", "split", "two-arrays", "named-list"])
def test_init_finds_the_records_in_each_kind_of_document(project, case, name):
    case("nested-json-scores")
    files, study = [project.folder / f"{name}.json"], project.folder / "s.toml"
    (model,) = project.dataset(draft(files, ["success"], None, study, {})[1].text()).models.values()
    assert model.metrics["success"].value == pytest.approx(2 / 3)


def test_a_runners_document_needs_no_path_to_its_records(project, case):
    assert project.dataset(case("nested-json-scores")).primary("small").value == pytest.approx(
        2 / 3
    )


def test_init_takes_several_sets_of_scores_for_models(project):
    file = project.write(
        "out.json", json.dumps({"old": ROWS, "new": [r | {"score": 1} for r in ROWS]})
    )
    _, made, remarks = draft([file], ["score"], None, project.folder / "s.toml", {})
    dataset = project.dataset(made.text())
    assert [dataset.primary(name).value for name in ("old", "new")] == [0.5, 1]
    assert "for a model" in remarks[0]
