"""The manual's examples run, its tables are complete, and its links lead somewhere."""

import re
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import typer.main
from markdown_it import MarkdownIt

import evalreport
from evalreport.cli.program import app
from evalreport.commands.schema import schema
from evalreport.metrics.table import known_names
from evalreport.results.findings import CODES

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
PENGUINS = ROOT / "studies" / "data" / "penguins.csv"

# The heading in docs/studies.md under which each table's keys stand.
SECTIONS = {
    "StudySpec": "Top level",
    "DatasetSpec": "`[datasets.NAME]`",
    "ReadSpec": "`[datasets.NAME.read]`",
    "ExternalSpec": "`[datasets.NAME.external.NAME]`",
    "EvaluationSpec": "`[evaluation]`",
    "SplitSpec": "`[evaluation.split]`",
    "BaselineSpec": "`[evaluation.baseline]`",
    "CurveSpec": "`[evaluation.learning_curve]`",
    "ExamplesSpec": "`[evaluation.examples]`",
    "ModelSpec": "`[models.NAME]`",
    "StepSpec": "`[[models.NAME.steps]]`",
    "SearchSpec": "`[models.NAME.search]`",
    "StoppingSpec": "`[models.NAME.early_stopping]`",
    "RangeSpec": "`[models.NAME.search]`",
    "ThresholdSpec": "`[models.NAME.threshold]`",
    "PredictionsSpec": "`[models.NAME.predictions]`",
    "FittedSpec": "`[models.NAME.fitted]`",
    "ScoresSpec": "`[models.NAME.scores]`",
    "GateSpec": "`[[gates]]`",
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


def test_every_complete_study_passes_checking(project, tmp_path):
    shutil.copy(PENGUINS, tmp_path)
    # These have data of their own, and are run in test_recipes.py.
    for page in (page for page in PAGES if page.stem != "recipes"):
        for index, text in enumerate(blocks(page, "toml")):
            if {"datasets", "models"} <= tomllib.loads(text).keys():
                (tmp_path / f"{page.stem}-{index}.toml").write_text(text, encoding="utf-8")
    assert (tmp_path / "README-0.toml").exists()
    done = project.invoke("check", tmp_path)
    assert done.returncode == 0, done.stderr


def test_the_obesity_example_passes_checking_on_a_table_with_its_columns(project, tmp_path):
    study = shutil.copy(DOCS / "examples" / "obesity.toml", tmp_path)
    dataset = tomllib.loads(read(Path(study)))["datasets"]["obesity"]
    table = pd.DataFrame({name: range(60) for name in dataset["features"]})
    table[dataset["target"]] = ["low", "normal", "high"] * 20
    table.to_csv(tmp_path / dataset["path"], index=False)
    done = project.invoke("check", tmp_path)
    assert done.returncode == 0, done.stderr


def test_the_tutorial_builds_and_its_python_reads_the_result(
    project, tmp_path, monkeypatch, capsys
):
    tutorial = DOCS / "tutorial.md"
    monkeypatch.chdir(tmp_path)
    project.keep_script()
    shutil.copy(PENGUINS, tmp_path)
    Path("birds.toml").write_text("\n".join(blocks(tutorial, "toml")), encoding="utf-8")

    (results,) = evalreport.build(["birds.toml"], output="site", jobs=1)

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


@pytest.mark.parametrize("heading", dict.fromkeys(SECTIONS.values()))
def test_the_reference_has_a_row_for_each_key_of_the_schema_and_no_other(heading):
    made = schema()
    tables = {**made["$defs"], "StudySpec": made}
    sections = dict(
        section.split("\n", 1) for section in read(DOCS / "studies.md").split("\n## ")[1:]
    )
    rows = "".join(re.findall(r"^\| Key\b.*\n(?:\|.*\n)+", sections[heading], re.MULTILINE))
    listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|(.*?)\|", rows, re.MULTILINE)))

    assert tables.keys() == SECTIONS.keys()
    own = [tables[name]["properties"] for name in tables if SECTIONS[name] == heading]
    assert set(listed) == {key for keys in own for key in keys}
    for key, described in (pair for keys in own for pair in keys.items()):
        inherited = tables.get(described.get("$ref", "").rpartition("/")[2], {})
        assert (inherited | described)["description"], key
        for choice in described.get("enum", ()):
            assert re.search(f'`"?{re.escape(choice)}"?`', sections[heading]), (key, choice)


def test_every_command_and_option_is_in_the_manual_and_has_an_example():
    page = read(DOCS / "commands.md") + read(DOCS / "cache.md")
    commands = dict(typer.main.get_command(app).commands)
    commands |= {f"cache {k}": each for k, each in commands.pop("cache").commands.items()}
    for name, command in commands.items():
        assert f"evalreport {name}" in page
        assert f"evalreport {name}" in command.epilog
        for option in (
            each.opts[-1] for each in command.params if each.opts[0][0] == "-" and not each.hidden
        ):
            assert re.search(rf"{option}\b", page), (name, option)


def test_every_finding_has_its_paragraph():
    assert anchors(DOCS / "findings.md") >= set(CODES)


def test_every_metric_is_listed():
    listed = set(re.findall(r"`(\w+)`", read(DOCS / "evaluation.md") + read(DOCS / "studies.md")))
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
