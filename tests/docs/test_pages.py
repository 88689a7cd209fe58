"""The manual is complete, its snippets are valid, and its links lead somewhere."""

import re
import shlex
import shutil
import tomllib

import pandas as pd
import pytest

import evalreport
from evalreport.metrics.table import known_names
from evalreport.results.findings import CODES
from evalreport.study.schema.study import StudySpec
from scripts.reference import commands
from tests.docs.manual import (
    DOCS,
    PAGES,
    anchors,
    blocks,
    is_builtin,
    links,
    page_id,
    read,
    whole_studies,
)

REFERENCE = DOCS / "reference"


def test_every_study_of_a_builtin_dataset_passes_checking(project, tmp_path):
    for index, (page, study) in enumerate(whole_studies()):
        if is_builtin(study):
            project.write(f"{page.stem}-{index}.toml", study.text)
    assert (tmp_path / "README-0.toml").exists()
    done = project.invoke("check", tmp_path)
    assert done.returncode == 0, done.stderr


def test_the_obesity_example_passes_checking_on_a_table_with_its_columns(project, tmp_path):
    study = DOCS / "guides" / "obesity.toml"
    shutil.copy(study, tmp_path)
    dataset = tomllib.loads(read(study))["datasets"]["obesity"]
    table = pd.DataFrame({name: range(60) for name in dataset["features"]})
    table[dataset["target"]] = ["low", "normal", "high"] * 20
    table.to_csv(tmp_path / dataset["path"], index=False)
    done = project.invoke("check", tmp_path)
    assert done.returncode == 0, done.stderr


def test_every_toml_block_has_valid_keys():
    snippets = [block.text for page in PAGES for block in blocks(page, "toml")]
    for snippet in snippets:
        tables = tomllib.loads(snippet)
        # A model that has only a card amends one of an earlier block.
        for model in tables.get("models", {}).values():
            if model.keys() == {"card"}:
                model["estimator"] = "Ridge"
        assert StudySpec.model_validate(tables).model_fields_set == tables.keys()


def test_every_shell_line_is_a_command_and_ours_take_those_arguments():
    lines = [line for p in PAGES for block in blocks(p, "sh") for line in block.text.splitlines()]
    ours = commands()
    for line in lines:
        program, subcommand, *arguments = shlex.split(line, comments=True)
        assert program in {"evalreport", "make", "pip", "python", "dask", "mkdir", "cp", "cd"}, line
        if program == "evalreport":
            ours[f"evalreport {subcommand}"].make_context(subcommand, arguments)


def test_every_finding_has_its_paragraph():
    assert anchors(REFERENCE / "findings.md") >= set(CODES)


def test_every_metric_is_listed():
    listed = set(re.findall(r"`(\w+)`", read(REFERENCE / "metrics.md")))
    assert {re.sub("_(macro|micro|weighted)$", "", name) for name in known_names()} <= listed


def test_every_public_python_name_is_listed():
    assert set(evalreport.__all__) <= set(re.findall(r"`(\w+)", read(REFERENCE / "python.md")))


def test_the_index_leads_to_every_page():
    listed = {target for target, _ in links(DOCS / "README.md")}
    assert set(DOCS.glob("*/*.md")) <= listed


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_relative_links_resolve(page):
    for target, anchor in links(page):
        assert target.exists(), target
        assert not anchor or anchor in anchors(target), (target, anchor)
