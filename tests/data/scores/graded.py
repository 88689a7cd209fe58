"""Ways to read one model's graded records, and to answer a study's question."""

import tomllib

import pytest

from evalreport.core.errors import InputError, Refused
from evalreport.core.toml import key, toml
from evalreport.data.scores.grading import GradeReader
from evalreport.data.scores.opening import open_source
from evalreport.data.scores.reading import Inquiry, choose
from evalreport.data.scores.records import records_of
from evalreport.study.problems import Problems
from evalreport.study.schema.scores import ScoresSpec


def one_models_records(path, *columns, **keys):
    """The records of a model "m" with these keys of scores. Its first question is raised."""
    spec, inquiry = ScoresSpec(path=path.name, **keys), Inquiry(Problems(""))
    source = open_source(path, spec.format, (spec.id or ["id"])[0], spec.read, spec.records)
    model = choose("m", spec, source, columns or ["score"])
    grades = {
        column: GradeReader(column, column, {}, inquiry)([model])["m"] for column in model.scores
    }
    records = records_of(model, grades, inquiry)
    if inquiry.problems:
        raise Refused(inquiry.problems.found[0].message)
    return records


def answered_by(project, study):
    """The study with each answer to its only question in turn."""
    path = project.write("study.toml", study) if isinstance(study, str) else study
    with pytest.raises(InputError) as refused:
        project.prepare(path)
    (problem,) = refused.value.problems
    assert problem.answers, problem
    text = path.read_text(encoding="utf-8")
    return [_with_answer(text, answer) for answer in problem.answers]


def _with_answer(text, answer):
    table = tables = tomllib.loads(text)
    for name in answer.table.split("."):
        if isinstance(table.setdefault(name, {}), str):
            table[name] = {"path": table[name]}
        table = table[name]
    table.update(tomllib.loads(answer.line))
    return "\n".join(f"{key(name)} = {toml(value)}" for name, value in tables.items())
