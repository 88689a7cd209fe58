"""A paper's files over several datasets, compiled by pdfLaTeX and read back from the PDF."""

import re
import subprocess

import numpy as np
import pandas as pd
import pytest

from evalreport.report.view import dataset_views
from evalreport.site.paper.exhibits import exhibits
from evalreport.site.paper.tex_table import tex_table
from evalreport.site.paper.texts import texts
from tests.browser.programs import program
from tests.site import suites

pytestmark = pytest.mark.system

TABLE = "study_scores-models-by-datasets"
AWKWARD = '[a] *b* \\input{x} 5% $1 & #2 ~^_ <|> --- "q" Zürich 字'
LONG = "Gradient boosting with calibrated outputs and tuned depth"


def typeset(folder, options=""):
    """The text of each page of a paper that loads only the packages which its table asks for."""
    packages = re.search(r"\\usepackage\{.*?\}", (folder / f"{TABLE}.tex").read_text("utf-8"))[0]
    inputs = (rf"\input{{{name}}}" for name in ("study_claim", TABLE, "study_diagram", "methods"))
    start = rf"\documentclass[{options}]{{article}}{packages}\begin{{document}}"
    (folder / "main.tex").write_text("\n".join([start, *inputs, r"\end{document}"]), "utf-8")
    # A longtable finds the widths of its columns in the first run.
    for _ in range(1 + ("longtable" in packages)):
        command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "main.tex"]
        run = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
        assert run.returncode == 0, run.stdout[-1500:]
    assert not re.findall("Overfull.*|Float too large.*", run.stdout)
    command = [program("pdftotext"), "-layout", "main.pdf", "-"]
    read = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=True)
    return [re.sub(" +", " ", page) for page in read.stdout.split("\f")]


def paper(folder, study, options=""):
    views = dataset_views(study)
    files = {f"{TABLE}.tex": tex_table(exhibits(study, views, None, ())[0])}
    for name, text in (files | texts(study, views, in_tex=True)).items():
        (folder / name).write_text(text, "utf-8")
    return typeset(folder, options)


def test_an_export_compiles_with_the_means_of_its_scores(project):
    random = np.random.default_rng(0)
    items = [(f"b{b}", f"q{b}-{i}", m) for b in range(4) for i in range(200) for m in ("x", "y")]
    frame = pd.DataFrame(items, columns=["bench", "id", "model"])
    frame["passed"] = (random.random(len(frame)) < np.where(frame.model == "x", 0.8, 0.4)) * 1
    project.write("d.csv", frame)
    dataset = '[datasets.{0}]\ntask = "scores"\nid = "id"\nwhere = {{ bench = "{0}" }}\n'
    model = '[models.{0}]\nscores = {{ path = "d.csv", where = {{ model = "{0}" }} }}\n'
    metric = '[metrics]\npassed = { column = "passed", higher_is_better = true }\n'
    tables = [*map(dataset.format, frame.bench.unique()), metric, *map(model.format, "xy")]
    project.write("s.toml", "".join(tables))
    folder = project.folder / "paper"

    def export(*arguments):
        run = project.invoke("export", "s.toml", "-j", "1", "--tables", "paper", *arguments)
        assert run.returncode == 0, run.stderr
        return {file.stem for file in folder.glob("*.tex")}

    assert not any(name.startswith("b") for name in export())
    text = " ".join(" ".join(typeset(folder)).split())
    means = frame.groupby("model").passed.mean()
    printed = re.search(r"Suite score (\S+) (\S+) ", text).groups()
    assert [*map(float, printed)] == pytest.approx([means.x, means.y], abs=0.00051)
    assert "Mean rank 1.00 2.00" in text
    assert f"x had the best suite score, {printed[0]} (95% CI" in text
    assert "Figure 1: Critical-difference diagram" in text
    assert "Table 2" not in text

    # A dataset's table that was once asked for is kept up to date, though it is not usual.
    (own,) = (name for name in export("--exhibit", "b2_leaderboard-p*") if name.startswith("b"))
    project.write("s.toml", "".join(tables) + 'title = "Renamed"\n')
    export()
    assert "Renamed" in (folder / f"{own}.tex").read_text("utf-8")


@pytest.mark.parametrize("options", ["", "twocolumn"])
def test_142_datasets_are_one_table_whose_heads_repeat(tmp_path, options):
    models = ["HC2", "MR-Hydra", "RDST", "H-InceptionTime", "QUANT", "FreshPRINCE"]
    study = suites.drawn(models, [f"ProximalPhalanxOutline{i}" for i in range(142)])
    pages = paper(tmp_path, study, options)
    text = "".join(pages)
    for dataset in study.datasets.values():
        scores = " ".join(f"{dataset.primary(model).value:.3f}" for model in study.suite.models)
        assert f"{dataset.title} {scores}\n" in text
    with_rows = [page for page in pages if "ProximalPhalanx" in page]
    assert len(with_rows) > 2
    assert all("Table 1" in page and "FreshPRINCE" in page for page in with_rows)
    assert re.search("Suite score.*Lower 95%.*Upper 95%.*Mean rank", with_rows[-1], re.DOTALL)


@pytest.mark.parametrize(
    ("models", "datasets"),
    [
        ([AWKWARD, "W" * 60], [AWKWARD, "i" * 90, LONG]),
        ([f"{LONG} {i}" for i in range(50)], [f"{LONG} {i}" for i in range(5)]),
        ([f"MM-{i}" for i in range(24)], [f"Set {i}" for i in range(24)]),
        ([f"Model {i}" for i in range(4)], [f"Set {i}" for i in range(14)]),
    ],
    ids=["awkward", "fifty", "panels", "page of intervals"],
)
def test_any_shape_fits_the_page_and_keeps_every_score(tmp_path, models, datasets):
    study = suites.drawn(models, datasets)
    text = "".join(paper(tmp_path, study))
    values = {d.primary(model).value for d in study.datasets.values() for model in d.models}
    assert {f"{value:.3f}" for value in values} <= {*re.findall(r"\d\.\d{3}", text)}
    assert ("Table 2" in text, "Figure 1" in text) == (False, True)
    assert (r"\input{x} 5% $1 & #2" in " ".join(text.split())) == (AWKWARD in models)
