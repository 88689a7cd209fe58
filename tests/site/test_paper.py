import re
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalreport.report import tex
from evalreport.report.blocks import Container, Details, Grid, Paragraph, Subheading
from evalreport.report.charts.drawing import draw_chart
from evalreport.report.charts.kinds import DotChart, IntervalRow
from evalreport.report.figures import (
    Cell,
    Figure,
    Fold,
    Footnote,
    Key,
    NotedCell,
    Table,
    TableColumn,
    charts_in,
    headed,
    introduced,
)
from evalreport.report.section import Section
from evalreport.report.view import dataset_views
from evalreport.site import outline
from evalreport.site.methods.paragraph import methods
from evalreport.site.pages import Chapter, render_study
from evalreport.site.paper import figures, selection, tables
from evalreport.site.paper.exhibits import Exhibit, exhibits
from evalreport.site.paper.tex_table import tex_table
from tests.browser.programs import program
from tests.report import decided, factory
from tests.report.drawers import undrawn
from tests.report.filled import words

AWKWARD = '[a] *b* \\input{x} 5% $1 & #2 ~^_ <|> --- "q" Zürich 字 ą 😀\n\x07 var(--ink)'


def exhibits_of(study, model=None):
    return exhibits(study, dataset_views(study), model)


def exhibit(table, figure=None):
    return Exhibit("name", "Data", "Title", table, figure)


def compiled(folder, parts):
    """The log of a document that loads booktabs alone."""
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}\listoftables"
    (folder / "main.tex").write_text("\n".join([start, *parts, r"\end{document}"]), "utf-8")
    # The second run reads the captions back.
    for _ in range(2):
        command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "main.tex"]
        run = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
        assert run.returncode == 0, run.stdout[-1500:]
    return run.stdout


def test_every_figure_of_the_pages_is_an_exhibit_with_a_name_of_its_own():
    study = factory.study(d=factory.dataset())
    chapter = Chapter(dataset_views(study)[0])
    pages = [chapter, *(card for card in chapter.cards if card.model != "baseline")]
    shown = {chart for page in pages for each in page.sections for chart in charts_in(each.html)}
    found = exhibits_of(study)
    assert {chart for each in found if each.figure for chart in each.figure.charts} == shown
    names = [each.name for each in found]
    assert len(set(names)) == len(names)
    assert {"d_curves-roc", "d_m0_curves-roc", "d_m1_mistakes-confusion-matrix"} <= set(names)
    assert {each.name.split("_")[1] for each in exhibits_of(study, "baseline")} == {"baseline"}


def test_a_new_section_is_exported_by_the_fields_of_its_tables(monkeypatch):
    def table(*values, **fields):
        return Table.of(TableColumn("a", ["row"] * len(values)), TableColumn("n", values), **fields)

    long = table("1", "2", fold=Fold(1, "The rest"))
    blocks = [
        *headed("Zürich", introduced("About Zürich.", [long])),
        *headed(
            "../字",
            [
                Grid(
                    [
                        table("3", title="sex"),
                        table("4", title="age"),
                        table("5", title="Years", key="age"),
                    ]
                )
            ],
        ),
    ]
    monkeypatch.setattr(outline, "DATASET", [Section("new", "New", lambda view: blocks)])
    monkeypatch.setattr(outline, "CARD", [])
    found = exhibits_of(factory.study(d=factory.dataset()))
    names = ["d_new-zurich", "d_new-sex", "d_new-age", "d_new-age-2"]
    assert [each.name for each in found] == names
    assert (found[0].title, found[0].table.rows) == ("New: Zürich", [["row", "1"], ["row", "2"]])
    assert [list(each.table.notes) for each in found] == [["About Zürich."], [], [], []]


def with_cohorts():
    """A study whose pages have folded differences, folded slices and a long table of columns."""
    dataset = decided.dataset("A", "B")
    pairs = {"comparisons": dataset["comparisons"]}
    dataset["development"] = factory.cohort("Development", columns=20)
    dataset["cohorts"] = {
        name: factory.cohort(name, columns=20) | pairs for name in ("final", "far")
    }
    for model in dataset["models"].values():
        tested = {"metrics": model["metrics"], "slices": model["slices"]}
        model.update(final=tested, external={"far": tested})
    return decided.study(dataset)


@pytest.mark.parametrize(
    "wording", ["Other words", "More rows", "Show the rest", "Against the others"]
)
def test_rewording_summaries_headings_and_leads_changes_no_export(monkeypatch, wording):
    def reworded(block):
        if isinstance(block, Container):
            block = replace(block, content=[*map(reworded, block.content)])
        if isinstance(block, Table) and block.fold:
            return replace(block, fold=replace(block.fold, summary=wording))
        if isinstance(block, Details):
            return replace(block, summary=wording)
        return (
            replace(block, content=wording) if isinstance(block, Subheading | Paragraph) else block
        )

    def section_reworded(section):
        return replace(section, blocks=lambda *args: map(reworded, section.blocks(*args)))

    def exported():
        return [(each.name, tables.markdown_table(each)) for each in exhibits_of(study)]

    study = with_cohorts()
    before = exported()
    for name in ("DATASET", "CARD"):
        monkeypatch.setattr(outline, name, [*map(section_reworded, getattr(outline, name))])

    assert exported() == before
    names = {"d_final-differences", "d_external-far-slices", "d_m0_scores-against-the-others"}
    assert names <= dict(before).keys()


def test_a_table_that_a_page_folds_is_exported_whole():
    study = with_cohorts()
    (table,) = [each.table for each in exhibits_of(study) if each.name == "d_external-the-cohorts"]
    assert [row[0].text for row in table.rows[2:]] == [f"x{i}" for i in range(20)]
    page = words(render_study(study, undrawn)["demo/index.html"])
    assert page.index("x11 ") < page.index("More columns") < page.index("x12 ")


def test_footnotes_are_numbered_row_by_row_and_each_once():
    def cells(*reasons):
        return [NotedCell(["none", Footnote(reason)]) for reason in reasons]

    table = Table.of(
        TableColumn("A", cells("x.", "z.")),
        None,
        TableColumn("B", cells("y.", "x."), prose=True),
        notes=["Last."],
    )
    assert [[cell.text for cell in row] for row in table.rows] == [
        ["none [1]", "none [2]"],
        ["none [3]", "none [1]"],
    ]
    assert (table.notes, table.prose) == (["[1] X.", "[2] Y.", "[3] Z.", "Last."], [1])


def test_a_figure_holds_its_title_and_legend_in_print_colours():
    chart = DotChart([IntervalRow("var(--m1)", 3, "3", "tip", "var(--m0)")], "Rows")
    keys = [Key("<b> & co", "var(--m2)", "dashed"), Key("long " * 30, "var(--baseline)", "ring")]
    figure = Figure("Title", "A caption.", chart, Table([], []), keys)
    svg = figures.standalone(exhibit(figure.table, figure), draw_chart(chart).svg)
    root = ElementTree.fromstring(svg)
    texts = list(root.iter("{http://www.w3.org/2000/svg}text"))
    written = [each.text for each in texts]
    assert {"Title", "Data", "<b> & co", "var(--m1)"} <= set(written)
    assert " ".join(written).count("long") == 30
    assert float(texts[-1].get("y")) + 14 < float(root.get("height"))
    values = {value for element in root.iter() for value in element.attrib.values()}
    assert {"#0072b2", "#009e73", "#868e99", "#fff"} <= values
    assert not any("var(" in value for value in values)
    assert figures.converted(svg, "pdf").startswith(b"%PDF")
    assert figures.converted(svg, "png").startswith(b"\x89PNG")


@given(st.text(st.sampled_from("\\{}$&#^_~%[]a \n") | st.characters()))
def test_no_text_leaves_a_special_character_of_tex_bare(text):
    known = r"\\ensuremath\{[^{}]*\}|\\[#$%&_{}~^]"
    bare = re.sub(known, "", tex.escape(text.replace("\u00a0", "")))
    assert not re.search(r"[#$%&_^~\n]|\\\\", bare)
    assert bare.count("{") == bare.count("}")


def test_tex_spells_out_commands_ligatures_and_accents():
    assert tex.escape(r"\input{x} a--b é −1") == (
        r"\textbackslash{}input\{x\} a-{}-b \'{e} \ensuremath{-}1"
    )


@pytest.mark.system
def test_all_tables_and_the_methods_compile_together_whatever_the_names(tmp_path):
    data = factory.dataset((AWKWARD, "W" * 60), ("[no]", "*yes"), AWKWARD)
    study = factory.study(AWKWARD, a_b=data, c=factory.dataset(), d=factory.dataset(classes=()))
    parts = [*map(tex_table, exhibits_of(study)), methods(study, dataset_views(study)).tex()]
    assert len(parts) > 60
    signs = "".join(map(chr, [*range(0x250), *range(0x391, 0x3CA), *range(0x2010, 0x2030)]))
    assert "Float too large" not in compiled(tmp_path, [*parts, tex.escape(signs + "≤≥≈→∞€")])


@pytest.mark.system
def test_a_large_table_is_cut_to_fit_the_page_and_keeps_every_cell(tmp_path):
    rows = [[f"row {r}", *(Cell(f"{r}.{c:02}", "1 to 2") for c in range(26))] for r in range(45)]
    written = tex_table(exhibit(Table(["", *(f"Class {c}" for c in range(26))], rows)))
    assert sorted(re.findall(r"(\d+\.\d\d)\\par", written)) == sorted(
        cell.text for row in rows for cell in row[1:]
    )
    assert not re.search("Overfull|too large", compiled(tmp_path, [written]))


@pytest.mark.system
def test_notes_take_their_share_of_the_page(tmp_path):
    rows = [
        [f"row {r}", Cell("1", "0 to 2"), Cell(f"Remark {r}.", style="note")] for r in range(60)
    ]
    written = tex_table(exhibit(Table(["Model", "n", "Note"], rows, prose=[2])))
    assert re.findall(r"Remark (\d+)", written) == [*map(str, range(60))]
    assert not re.search("Overfull|too large", compiled(tmp_path, [written]))


@pytest.mark.parametrize("rows", range(30, 42))
def test_a_few_notes_never_stand_alone(rows):
    table = Table(["Model", "n"], [["a", "1"]] * rows, notes=["One.", "Two.", "Three."])
    written = tex_table(exhibit(table))
    assert written.count(r"\begin{table}") == written.count(r"\begin{tabular}")


def test_every_part_of_a_split_table_names_both_models_of_a_pair_and_has_no_empty_row():
    heads = ["Model", "Against", *(f"n{c}" for c in range(8))]
    rows = [["a", "b", *["123,456,789"] * 8], ["a", "c", "1", *[""] * 7]]
    parts = tex_table(exhibit(Table(heads, rows, prose=[1]))).split(r"\midrule")[1:]
    pairs = [re.findall(r"raggedright (\w) & \\raggedright (\w) ", part) for part in parts]
    assert pairs == [[("a", "b"), ("a", "c")], [("a", "b")]]


def test_long_names_wrap_at_their_joints_before_a_table_is_split():
    name = "opencode-interpreter-ds-33b-instruct"
    row = [name, name, "inconclusive", Cell("+0.02", "−0.13 to +0.17"), "< 0.001"]
    written = tex_table(exhibit(Table([*"abcde"], [row], prose=[1, 2])))
    assert "continued" not in written
    assert r"opencode-\allowbreak{}interpreter-\allowbreak{}ds" in written


def test_in_tex_a_column_of_remarks_becomes_footnotes():
    rows = [
        [name, "1", Cell(text, style="note")]
        for name, text in zip("abc", ["Hm.", "", "Hm."], strict=True)
    ]
    written = tex_table(exhibit(Table(["Model", "n", "Note"], rows, prose=[2])))
    assert re.findall(r"^\\raggedright (.*?) &", written, re.MULTILINE) == [
        "Model",
        "a (1)",
        "b",
        "c (1)",
    ]
    assert ("Note" in written, written.count("Hm."), "(1) Hm." in written) == (False, 1, True)


def test_markdown_and_csv_keep_text_as_text_and_numbers_as_numbers():
    rows = [["1,000", Cell("−1,234.5", "−2 to 1")], ["*a*|b", "n/a"]]
    one = exhibit(Table(["<Name>", Cell("Gap", "signed")], rows))
    assert list(tables.csv_rows(one)) == [
        ["<Name>", "Gap (signed)", "Gap (signed): detail"],
        ["1,000", "-1234.5", "−2 to 1"],
        ["*a*|b", "n/a", ""],
    ]
    assert r"| \*a\*\|b | n/a |" in tables.markdown_table(one)


def test_a_ranking_over_datasets_is_exported_and_described_once():
    study = factory.ranked(("A", "B", "C"), 7)
    views = dataset_views(study)
    names = [each.name for each in exhibits_of(study)]
    assert names.count("study_ranking-critical-difference-diagram") == 1
    text = methods(study, views)
    assert len(text.paragraphs) == 2
    assert "each of 7 datasets" in text.paragraphs[-1]
    assert any(each.startswith("Demšar") for each in text.references)
    assert "Demšar" not in methods(study, views[:1]).markdown()


def usual(study, model=None):
    return selection.usual(exhibits_of(study, model), dataset_views(study), model)


def test_one_dataset_has_its_results_and_the_chosen_models_mistakes():
    chosen = usual(decided.study(decided.dataset("A", "B")))
    curves = {"d_curves-roc", "d_curves-calibration", "d_m0_mistakes-confusion-matrix"}
    both = {"d_leaderboard-f1-on-test-rows", "d_comparisons-between-models-f1-difference"}
    assert chosen.figures - chosen.tables == curves
    assert both | {"d_leaderboard-every-metric-on-test-rows"} <= chosen.tables
    assert len(chosen.figures | chosen.tables) == 7


def test_the_scores_on_a_single_metric_are_one_table():
    dataset = decided.dataset("A", "B")
    for record in (dataset, *dataset["models"].values()):
        del record["metrics"]["log_loss"]
    names = [name for name in usual(decided.study(dataset)).tables if "leaderboard" in name]
    assert names == ["d_leaderboard-f1-on-test-rows"]


def test_a_void_leader_has_no_exhibit_of_its_own():
    dataset = factory.dataset()
    for name in ("m0", "m1"):
        dataset["models"][name]["void"] = [{"code": "duplicate-rows", "reason": "saw copies"}]
    assert not any("mistakes" in name for name in usual(factory.study(d=dataset)).figures)


@pytest.mark.parametrize(("void", "is_usual"), [(["m2"], True), (["m1", "m2"], False)])
def test_a_table_in_which_every_pair_is_void_is_not_usual(void, is_usual):
    dataset = decided.dataset("A", "B", "C")
    for name in void:
        dataset["models"][name]["void"] = [{"code": "duplicate-rows", "reason": "saw copies"}]
    study = decided.study(dataset)
    assert ("d_comparisons-between-models-f1-difference" in usual(study).tables) == is_usual
    assert "d_comparisons-against-the-baseline-f1-difference" in usual(study).tables
    assert "d_m0_scores-against-the-others" in usual(study, "m0").tables
    assert "d_m2_scores-against-the-others" not in usual(study, "m2").tables


def test_the_pairs_without_the_leader_are_not_usual_and_say_that_they_are_cut():
    study = decided.study(decided.dataset(*(f"Model {n}" for n in range(20))))
    (others,) = [each for each in exhibits_of(study) if each.key.endswith("other-pairs")]
    assert others.name not in usual(study).tables
    assert (len(others.table.rows), "first 100" in " ".join(others.table.notes)) == (100, True)


@pytest.mark.parametrize(
    ("study_title", "titles", "model_title", "subjects"),
    [
        ("demo", [""], "", ("", "Model m0")),
        ("demo", ["d0"], "Forest", ("", "Forest")),
        ("Churn", [""], "", ("Churn", "Churn, model m0")),
        ("Churn", ["Iris"], "Forest", ("Iris", "Iris, Forest")),
        ("demo", ["", ""], "", ("Dataset d0", "Dataset d0, model m0")),
    ],
)
def test_a_caption_never_opens_with_a_bare_name(study_title, titles, model_title, subjects):
    made = factory.dataset((model_title, "Tree"))
    study = factory.study(
        study_title, **{f"d{i}": made | {"title": t} for i, t in enumerate(titles)}
    )
    by_name = {each.name: each for each in exhibits_of(study)}
    assert (by_name["d0_curves-roc"].subject, by_name["d0_m0_curves-roc"].subject) == subjects
    assert not any(each.heading.startswith((".", "demo")) for each in by_name.values())


def test_a_few_datasets_are_shown_one_by_one_and_more_only_together():
    together = {"study_scores-models-by-datasets", "study_ranking"}
    few, many = (usual(factory.ranked(("A", "B"), count)) for count in (3, 4))
    assert together | {"d2_leaderboard-f1-on-test-rows"} < few.tables
    assert (many.tables, many.figures) == (together, {"study_ranking-critical-difference-diagram"})
    one_model = usual(factory.ranked(("A", "B"), 4), "m1")
    assert one_model.tables == {f"d{i}_m1_scores" for i in range(4)}


@pytest.mark.parametrize(
    ("group", "title", "heading"),
    [
        ("", "", "New"),
        ("Every one", "Every one", "New: Every one"),
        ("", "New rows", "New rows"),
        ("north", "ROC: north", "New: ROC, north"),
        ("Elsewhere: north", "ROC: north", "New: Elsewhere, ROC, north"),
        ("A", "Choosing a threshold", "New: A, Choosing a threshold"),
        ("", "Newest", "New: Newest"),
    ],
)
def test_a_title_says_a_thing_once(monkeypatch, group, title, heading):
    table = Table(["a"], [["b"]], group=group, title=title)
    monkeypatch.setattr(outline, "DATASET", [Section("new", "New", lambda view: [table])])
    assert exhibits_of(factory.study(d=factory.dataset()))[0].title == heading


def test_a_usual_table_speaks_of_no_mark_and_no_exhibit_of_a_control():
    study = with_cohorts()
    default = usual(study).tables
    for each in exhibits_of(study):
        text = " ".join([each.title, *each.table.notes])
        assert not re.search(r"(?i)\b(click|hover|slider|show the numbers)\b", text), each.name
        if each.name in default:
            assert not re.search(r"(?i)\b(dots?|bars?|dashed|hollow|figure)\b", text), each.name
