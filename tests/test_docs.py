"""The manual's examples run, its tables are complete, and its links lead somewhere."""

import re
import shutil
import subprocess
import sys
import tomllib
import typing
from pathlib import Path

import pandas as pd
import pytest
from markdown_it import MarkdownIt

import evalreport
from evalreport.metrics.table import known_names
from evalreport.results.findings import CODES
from evalreport.study.schema.models import RangeSpec
from evalreport.study.schema.study import StudySpec
from evalreport.study.schema.tables import Table

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
PENGUINS = ROOT / "studies" / "data" / "penguins.csv"

# The heading in docs/studies.md under which each table's keys stand.
SECTIONS = {
    "StudySpec": "Top level",
    "DatasetSpec": "`[datasets.NAME]`",
    "ReadSpec": "`[datasets.NAME.read]`",
    "EvaluationSpec": "`[evaluation]`",
    "SplitSpec": "`[evaluation.split]`",
    "BaselineSpec": "`[evaluation.baseline]`",
    "CurveSpec": "`[evaluation.learning_curve]`",
    "ModelSpec": "`[models.NAME]`",
    "StepSpec": "`[[models.NAME.steps]]`",
    "SearchSpec": "`[models.NAME.search]`",
    "RangeSpec": "`[models.NAME.search]`",
    "CardSpec": "`[card]`",
    "GroupSpec": "Groups and time",
    "TimeSpec": "Groups and time",
    "MetricSpec": "`[metrics.NAME]`",
    "ComparisonSpec": "`[[comparisons]]`",
}


def read(page):
    return page.read_text(encoding="utf-8")


def tokens(page):
    return MarkdownIt().enable("table").parse(read(page))


def blocks(page, language):
    return [t.content for t in tokens(page) if t.type == "fence" and t.info == language]


def anchors(page):
    found = tokens(page)
    headings = [found[i + 1].content for i, t in enumerate(found) if t.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def tables_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Table):
        yield annotation
        for field in annotation.model_fields.values():
            yield from tables_in(field.annotation)
    for argument in typing.get_args(annotation):
        yield from tables_in(argument)


def check(folder):
    command = shutil.which("evalreport", path=Path(sys.executable).parent)
    return subprocess.run([command, "check", folder], capture_output=True, text=True)


def test_every_complete_study_passes_checking(tmp_path):
    shutil.copy(PENGUINS, tmp_path)
    for page in PAGES:
        for index, text in enumerate(blocks(page, "toml")):
            if {"datasets", "models"} <= tomllib.loads(text).keys():
                (tmp_path / f"{page.stem}-{index}.toml").write_text(text, encoding="utf-8")
    assert (tmp_path / "README-0.toml").exists()
    done = check(tmp_path)
    assert done.returncode == 0, done.stderr


def test_the_obesity_example_passes_checking_on_a_table_with_its_columns(tmp_path):
    study = shutil.copy(DOCS / "examples" / "obesity.toml", tmp_path)
    dataset = tomllib.loads(read(Path(study)))["datasets"]["obesity"]
    table = pd.DataFrame({name: range(60) for name in dataset["features"]})
    table[dataset["target"]] = ["low", "normal", "high"] * 20
    table.to_csv(tmp_path / dataset["path"], index=False)
    done = check(tmp_path)
    assert done.returncode == 0, done.stderr


def test_the_tutorial_builds_and_its_python_reads_the_result(tmp_path, monkeypatch, capsys):
    tutorial = DOCS / "tutorial.md"
    monkeypatch.chdir(tmp_path)
    shutil.copy(PENGUINS, tmp_path)
    Path("birds.toml").write_text("\n".join(blocks(tutorial, "toml")), encoding="utf-8")

    (results,) = evalreport.build(["birds.toml"], output="site")

    models = results.datasets["penguins"].models
    assert {name: model.status for name, model in models.items()} == dict.fromkeys(
        ["logistic", "tree", "baseline"], "ok"
    )
    assert "Checking the species recorded" in read(Path("site/birds/report.html"))
    capsys.readouterr()
    (snippet,) = blocks(tutorial, "python")
    exec(snippet, {})
    value, low, high = map(float, capsys.readouterr().out.split())
    assert low < value == models["tree"].metrics["f1_macro"].value < high


@pytest.mark.parametrize(
    "table", dict.fromkeys([*tables_in(StudySpec), RangeSpec]), ids=lambda table: table.__name__
)
def test_every_key_has_a_row_in_its_section(table):
    sections = dict(
        section.split("\n", 1) for section in read(DOCS / "studies.md").split("\n## ")[1:]
    )
    first_cells = re.findall(r"^\|(.*?)\|", sections[SECTIONS[table.__name__]], re.MULTILINE)
    assert set(table.model_fields) <= set(re.findall(r"`(\w+)`", " ".join(first_cells)))


def test_every_finding_has_its_paragraph():
    assert anchors(DOCS / "findings.md") >= set(CODES)


def test_every_metric_is_listed():
    listed = set(re.findall(r"`(\w+)`", read(DOCS / "studies.md")))
    assert {re.sub("_(macro|micro|weighted)$", "", name) for name in known_names()} <= listed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    for link in (child.attrs["href"] for child in inline if child.type == "link_open"):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link
