"""Tables of graded items."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from evalreport.core.errors import Refused
from evalreport.data.scores import opening
from evalreport.study.schema.scores import ScoresSpec
from tests.data.scores.graded import one_models_records

LONG = "model,id,passed\na,1,1\na,2,0\nb,1,0\nb,2,0\n"


@pytest.fixture
def read(project):
    def records(content, columns=("passed",), name="s.csv", **keys):
        if isinstance(content, list):
            name, content = "s.jsonl", "\n".join(map(json.dumps, content))
        path = project.folder / name if content is None else project.write(name, content)
        return one_models_records(path, *columns, **keys)

    return records


@pytest.fixture
def refusal(read):
    def message(*arguments, **keys):
        with pytest.raises(Refused) as refused:
            read(*arguments, **keys)
        return str(refused.value)

    return message


def cells(*scores):
    return "id;passed\n" + "".join(f"{at};{cell}\n" for at, cell in enumerate(scores))


def test_every_model_of_a_public_long_table_has_the_mean_of_its_lines(shared):
    path, passes = shared / "data/scores/humaneval+.jsonl", defaultdict(list)
    for line in map(json.loads, path.read_text().splitlines()):
        passes[line["model"]].append(line["pass1"])

    with mock.patch.object(opening, "read_file", wraps=opening.read_file) as reader:
        for model, expected in passes.items():
            found = one_models_records(path, "pass1", id="example_id", where={"model": model})
            assert found.values["pass1"].tolist() == expected

    assert len(passes) == 49
    assert reader.call_count <= 1


def test_a_file_is_parsed_once_until_it_changes(read, project):
    path = project.write("s.csv", LONG)
    with mock.patch.object(opening, "read_file", wraps=opening.read_file) as reader:
        assert [read(None, where={"model": m}).values["passed"].sum() for m in "ab"] == [1, 0]
        assert reader.call_count == 1
        later = path.stat().st_mtime_ns + 10**9
        path.write_text(LONG.replace("b,2,0", "b,2,1"))
        os.utime(path, ns=(later, later))
        assert read(None, where={"model": "b"}).values["passed"].sum() == 1


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["TRUE", "false", "Yes", "no", "PASS", "Fail", "correct", "0"], [1, 0] * 4),
        (["C", "i", "P", "N"], [1, 0, 0.5, 0]),
        (["P", "F", "p"], [1, 0, 1]),
        (["Y", "N"], [1, 0]),
        (["0,5", "1", "0,25", "yes"], [0.5, 1, 0.25, 1]),
        (["50%", "0", "12,5 %"], [0.5, 0, 0.125]),
    ],
)
def test_scores_are_read_as_people_write_them(read, written, meant):
    assert read(cells(*written)).values["passed"].tolist() == meant


@pytest.mark.parametrize("cell", ["timeout", "3 of 5", "inf", "B"])
def test_text_that_is_no_score_is_refused_with_its_line(refusal, cell):
    assert f'"{cell}" in line 3 of "passed" in s.csv is no score' in refusal(cells(1, cell, 0))


def test_a_letter_means_the_same_for_a_model_that_never_fails(read):
    table = "model,id,passed\na,1,P\na,2,P\nb,1,P\nb,2,F\n"
    assert read(table, where={"model": "a"}).values["passed"].tolist() == [1, 1]


def test_another_models_faults_do_not_matter(read):
    table = LONG + "c,1,crashed\nc,,\n"
    assert read(table, where={"model": "a"}).values["passed"].tolist() == [1, 0]


def test_ids_are_one_text_however_a_number_is_spelt(read):
    lines = [{"id": id, "passed": True} for id in (1, 2.0, "3", "4.0", "1.10", "1.1", "007")]
    assert read(lines).ids.tolist() == ["1", "2", "3", "4", "1.10", "1.1", "007"]


def test_where_and_columns_reach_into_json(read):
    lines = [
        {"id": 1, "meta": {"shots": shots, "chat": chat}, "usage": {"cost": shots + chat}}
        for shots in (0, 5)
        for chat in (False, True)
    ]
    found = read(lines, ["usage.cost"], where={"meta": {"shots": 5.0}, "meta.chat": True})
    assert found.values["usage.cost"].tolist() == [6]
    assert found.table.frame["meta.shots"].tolist() == [5]


def test_a_where_that_matches_nothing_lists_the_values(refusal):
    assert 'has model = "c". It has "a", "b".' in refusal(LONG, where={"model": "c"})


def test_a_version_is_not_taken_for_another_with_the_same_value(read):
    table = "v,id,passed\n3.1,1,0\n3.10,1,1\n"
    assert read(table, where={"v": "3.10"}).values["passed"].tolist() == [1]


@pytest.mark.parametrize(
    ("column", "hint"),
    [
        ("model", 'If "0" is meant, set where = { model = "0" } in [models.m.scores].'),
        ("attempt", 'set sample = "attempt"'),
        ("seed", 'run = "seed"'),
        ("prompt", '{ prompt = "1" } in [models.m.scores]. If one model answered several times'),
    ],
)
def test_a_repeated_id_is_refused_with_what_tells_its_records_apart(refusal, column, hint):
    frame = pd.DataFrame({"id": [1, 2, 3] * 2, "ms": range(6), column: [0] * 3 + [1] * 3})
    message = refusal(frame.assign(passed=1))
    assert 'line 2 and line 5 of s.csv both have the id "1"' in message
    assert hint in message


def test_a_sample_that_repeats_is_refused(refusal):
    assert "Remove the repeats" in refusal("id,k,passed\n1,0,1\n1,0,1\n", sample="k")


def test_each_file_of_a_glob_can_be_a_run(read, project):
    for seed in (1, 2):
        project.write(f"seed{seed}.csv", cells(1, seed - 1))
    found = read(None, name="seed*.csv", run="file")
    assert found.runs.tolist() == ["seed1.csv"] * 2 + ["seed2.csv"] * 2


def test_a_record_without_a_score_is_never_dropped_in_silence(read, refusal):
    table = cells(1, "", "n/a", 1)
    fact = '2 of 4 records have no "passed" ("1" and "2")'

    zero, dropped = read(table, missing=0), read(table, missing="drop")

    assert f"{fact}. If each is a failure that scores 0, set missing = 0" in refusal(table)
    assert (zero.values["passed"].tolist(), zero.notes) == (
        [1, 0, 0, 1],
        [f"{fact}, and count as 0."],
    )
    assert (dropped.ids.tolist(), dropped.notes) == (["0", "3"], [f"{fact}, and are left out."])
    assert dropped.table.frame["id"].tolist() == ["0", "3"]


def test_missing_goes_by_column(read, refusal):
    table, both = "id,passed,ms\n1,,5\n2,1,\n3,1,7\n", ["passed", "ms"]
    found = read(table, both, missing={"passed": 0, "ms": "drop"})
    assert {k: v.tolist() for k, v in found.values.items()} == {"passed": [0, 1], "ms": [5, 7]}
    assert 'has no "ms"' in refusal(table, both, missing={"passed": 0})


def test_an_empty_column_is_not_scored_as_zeros(refusal):
    assert 'has a "passed"' in refusal(cells("", ""), missing=0)


def test_a_models_own_column_replaces_the_metrics(read, refusal):
    wide, both = "id,a,a_ms,b\n1,1,20,0\n", ["passed", "ms"]
    assert read(wide, column="b").values["passed"].tolist() == [0]
    assert read(wide, [], column="a").values["score"].tolist() == [1]
    assert read(wide, both, column={"passed": "a", "ms": "a_ms"}).values["ms"].tolist() == [20]
    assert "Say which it replaces" in refusal(wide, both, column="a")
    assert 'Did you mean "passed"?' in refusal(wide, column={"pased": "a"})


def test_a_table_without_the_usual_names_lists_its_columns(read, refusal):
    assert read("ID,Score\n1,3\n", []).values["score"].tolist() == [3]
    assert 'It has "id", "passed".' in refusal(cells(1), [])
    assert 'no column "id"' in refusal("q,passed\n1,1\n")
    assert read("q,passed\n7,1\n", id="q").ids.tolist() == ["7"]


def test_names_are_put_into_the_path_once():
    spec = ScoresSpec(path="{dataset}/{model}/{other}.csv")
    assert spec.path_for("{model}", "m") == "{model}/m/{other}.csv"


@pytest.mark.parametrize("keys", [{"missing": "zero"}, {"missing": True}, {"column": {"a": 1}}])
def test_keys_of_the_wrong_kind_are_refused(keys):
    with pytest.raises(ValidationError):
        ScoresSpec(path="s.csv", **keys)


@settings(max_examples=15)
@given(
    st.dictionaries(
        st.tuples(st.sampled_from("ab"), st.integers(0, 5), st.integers(0, 2)),
        st.integers(-999, 999).map(lambda number: number / 100),
        min_size=1,
    ),
    st.sampled_from([(",", "."), (";", ","), ("\t", ".")]),
)
def test_any_long_table_gives_back_what_was_written(tmp_path_factory, marks, style):
    model = next(iter(marks))[0]
    frame = pd.DataFrame([(*k, v) for k, v in marks.items()], columns=["model", "id", "k", "mark"])
    path = tmp_path_factory.mktemp("long") / "s.csv"
    frame.to_csv(path, sep=style[0], decimal=style[1], index=False)

    found = one_models_records(path, "mark", sample="k", where={"model": model})

    keys = [(model, int(id), int(k)) for id, k in zip(found.ids, found.samples, strict=True)]
    assert keys == [key for key in marks if key[0] == model]
    assert np.array_equal(found.values["mark"], [marks[key] for key in keys])


@pytest.mark.system
def test_reading_scores_does_not_import_scikit_learn():
    code = "import sys, evalreport.data.graded; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
