"""The decision, the best set and the verdicts tell one story, on every kind of page."""

import re

import pytest

from evalreport.report.blocks import Bullets, Details, Paragraph
from evalreport.report.charts.drawing import draw_chart
from evalreport.report.figures import Table
from evalreport.site.index import render_index
from evalreport.site.pages import render_study
from tests.report import decided, factory
from tests.report.drawers import undrawn
from tests.report.filled import blocks, figures, words


def site(results):
    pages = render_study(results, undrawn) | {"list": render_index([results])["index.html"]}
    return {path.removeprefix(f"{results.study}/"): page for path, page in pages.items()}


def concluded(found, **more):
    return decided.study(found, **more).datasets["d"]


def remarks(dataset):
    return [row.remark for row in figures(dataset, "leaderboard")[0].chart.rows]


def test_the_decision_stands_apart_from_its_support_and_from_fit_times():
    results = decided.study(decided.dataset("A", "B"), hint="B fits fastest.")
    pages, decision = site(results), results.datasets["d"].conclusion.decision
    assert f'"conclusion">{decision}</p>' in pages["index.html"]
    assert re.search(r'"support">[^<]*has F1 0.900[^<]* B fits fastest.', pages["index.html"])
    assert decision in pages["list"]
    assert "fits fastest" not in pages["d/m0.md"]


def test_each_datasets_page_says_once_what_brackets_and_each_metric_mean():
    custom = factory.dataset() | {"primary_metric": "log_loss"}
    custom["metrics"]["log_loss"]["title"] = "our cost"
    results = factory.study(d=factory.dataset(), e=factory.dataset(), f=custom)
    built = site(results)
    pages = [words(built[f"{name}/index.html"]) for name in "def"]
    said = ["Brackets hold a 95% interval", "F1 is a score", "For Our cost, lower is better."]
    counts = [[page.count(sentence) for sentence in said] for page in pages]
    assert counts == [[1, 1, 0], [1, 1, 0], [1, 1, 1]]


def test_the_interval_beside_a_verdict_is_the_adjusted_one():
    found = decided.dataset("A", "B", "C")
    figure = figures(found, "comparisons")[0]
    first = figure.chart.rows[0]
    assert (first.low, first.high) == pytest.approx((-0.03, 0.07))
    assert "adjusted for 3 comparisons" in figure.caption
    assert "The verdict is better or worse exactly when a bar misses" in figure.detail
    pages = site(decided.study(found))
    for path in ("index.html", "d/m0.html", "d/m0.md"):
        assert "−0.03 to +0.07" in pages[path].replace("\\", "")
        assert not re.search(r"\+0\.010? to \+0\.03", pages[path].replace("\\", ""))


def test_an_end_close_to_zero_keeps_its_sign():
    found = decided.dataset("A", "B")
    found["comparisons"][0].update(low_adjusted=0.00021, high_adjusted=0.04, verdict="better")
    assert figures(found, "comparisons")[0].chart.rows[0].text == "+0.020 (+0.0002 to +0.040)"


def test_a_pair_with_a_difference_but_no_test_is_never_inconclusive():
    found = decided.dataset("A")
    found["comparisons"][0].update(
        dict.fromkeys(["low", "high", "low_adjusted", "high_adjusted", "p", "p_adjusted"]),
        verdict="inconclusive",
        note="It does not vary.",
    )
    assert figures(found, "comparisons")[0].chart.rows[0].remark == "Not tested"
    pages = site(decided.study(found))
    assert "A against Baseline: not tested. It does not vary." in pages["index.html"]
    for path in ("index.html", "d/m0.html", "d/m0.md"):
        assert not re.search(r"\binconclusive\b|cannot tell it", words(pages[path]))


def test_an_exact_score_has_no_interval():
    found = factory.dataset()
    found["models"]["baseline"]["metrics"]["f1"] = factory.score(0.5, width=0)
    for path, page in site(factory.study(d=found)).items():
        assert "0.500 to 0.500" not in page
        assert path == "list" or re.search(r"0\.500 \(?exact", words(page))


def test_the_leaderboard_and_the_cards_say_who_could_be_best_and_what_beats_the_rest():
    found = decided.dataset("A", "B", "C", "D")
    assert remarks(concluded(found)) == [
        "Could be best, at most 0.030 behind",
        "Could be best, at most 0.070 behind",
        "Could be best, at most 0.090 behind",
        "Beaten by A",
        "Beaten by A",
    ]
    pages = site(decided.study(found))
    for kind in ("html", "md"):
        assert "It could be the best; if not, it trails by at most 0.030." in pages[f"d/m0.{kind}"]
        assert "A beats it, and it trails the best by at most 0.11." in pages[f"d/m3.{kind}"]


def test_a_best_model_that_fails_a_gate_is_not_recommended_anywhere():
    found = decided.dataset("A", "B")
    found["comparisons"][0].update(low_adjusted=0.01, high_adjusted=0.03, verdict="better")
    assert remarks(concluded(found, failing="m0"))[:2] == [
        "Scores best, but fails a gate",
        "Recommended, though beaten by A",
    ]
    pages = site(decided.study(found, failing="m0"))
    for kind in ("html", "md"):
        assert "It scores best. But it fails a gate." in pages[f"d/m0.{kind}"]
        assert "A beats it, but fails a gate." in pages[f"d/m1.{kind}"]
    assert remarks(concluded(found))[:2] == ["Best", "Beaten by A"]


def test_a_model_that_is_recommended_over_the_leader_is_marked():
    assert remarks(concluded(decided.dataset("A", "B"), failing="m0"))[:2] == [
        "Could be best, at most 0.030 behind, but fails a gate",
        "Could be best, at most 0.070 behind, and recommended",
    ]


def test_ties_share_a_rank_in_the_leaderboard_and_on_cards():
    found = decided.dataset("A", "B", "C")
    found["models"]["m1"]["metrics"]["f1"] = factory.score(0.9 + 1e-15)
    table = figures(found, "leaderboard")[0].table
    assert [row[1].text for row in table.rows] == ["1", "1", "3", "4"]
    pages = site(decided.study(found))
    assert all("ranks joint 1st of 4" in pages[f"d/{model}.html"] for model in ("m0", "m1"))


def test_of_undeclared_pairs_the_leaders_and_those_that_beat_a_model_are_drawn():
    found = decided.dataset("A", "B", "C", "D")
    found["undeclared"], found["comparisons"] = found["comparisons"][:6], found["comparisons"][6:]
    found["undeclared"][3].update(low_adjusted=0.01, high_adjusted=0.03, verdict="better")
    dataset = concluded(found)
    assert remarks(dataset)[2] == "Beaten by B"
    drawn = [f"{row.label} {row.detail}" for row in figures(dataset, "comparisons")[0].chart.rows]
    assert drawn == ["A minus B", "A minus C", "A minus D", "B minus C"]
    assert [len(table.rows) for table in blocks(dataset, "comparisons", kind=Table)] == [2, 4]
    assert "B worse" in words(site(decided.study(found))["d/m2.html"])


def test_with_many_models_the_leaders_pairs_lead_and_the_rest_are_folded():
    dataset = concluded(decided.dataset(*"ABCDEFGH"))
    assert {row.label for row in figures(dataset, "comparisons")[0].chart.rows} == {"A"}
    folded = [each.summary for each in blocks(dataset, "comparisons", kind=Details)]
    assert folded == [
        "Between models: 13 inconclusive, 15 better",
        "21 pairs without the leader",
        "Against the baseline: 8 better",
    ]
    _, shown, rest = blocks(dataset, "scores", "m7", Table)
    assert [row[0].text for row in shown.rows] == ["A", "B", "C", "Baseline"]
    assert [row[0].text for row in rest.rows] == [*"DEFG"]


def test_every_note_shows_whichever_model_is_listed_first():
    found = decided.dataset("A", "B", "C", "D")
    found["comparisons"][0] = factory.comparison("m1", "m0", -0.02, "all pairs")
    for at, pair in enumerate(found["comparisons"][:6]):
        pair["note"] = f"Note {at}."
    notes = [note for each in blocks(found, "comparisons", kind=Bullets) for note in each.content]
    assert [note[-7:] for note in notes] == [f"Note {at}." for at in range(6)]
    assert notes[0].startswith("A against B")
    pages = site(decided.study(found))
    assert all("Note 0." in pages[f"d/{card}"] for card in ("m0.html", "m1.html", "m1.md"))


def test_advice_names_its_pair_and_metric_and_says_what_is_ruled_out():
    found = decided.dataset("A", "B")
    step = {"detectable": None, "unit": "rows", "available": 5, "needed": 9, "text": "Get more."}
    found["comparisons"][0].update(next_step=step, note="Mind this.")
    page = words(site(decided.study(found))["index.html"])
    assert (
        "What next? A against B, on F1. Mind this. These data rule out a difference of more than "
        "0.07. Get more."
    ) in page


def test_the_final_test_gives_the_leaders_pairs():
    found = decided.dataset("A", "B")
    for model in found["models"].values():
        model["final"] = {"metrics": model["metrics"]}
    pairs = [factory.comparison("m1", "m0", 0.1, "final test"), *found["comparisons"][1:]]
    found |= factory.cohorts(final=factory.cohort("Final") | {"comparisons": pairs})
    assert blocks(found, "final", kind=Paragraph)[1].content == (
        "On these rows alone, A is better than the baseline; it is worse than B."
    )
    assert blocks(found, "final", kind=Table)[-2].rows[0][2].detail == "−0.140 to −0.060"


def test_long_names_wrap_in_the_leaderboard_and_stay_whole():
    names = [f"決定木モデル、深さ無制限、剪定なし、全特徴量を使用、第{n}版" for n in "一二"]
    for chart in figures(concluded(decided.dataset(*names)), "leaderboard")[0].charts:
        written = "".join(re.findall(r">([^<]*)</text>", draw_chart(chart).svg))
        assert "…" not in written
        assert all(name in written for name in names)


def test_each_page_says_once_how_many_rows_the_scored_fits_had_and_what_all_would_gain():
    found = decided.dataset("A", "B")
    found["rows"] = 500
    found["split"] |= {"train_sizes": [400] * 5, "final_test_size": None}
    found["models"]["m0"]["learning_curve"]["full_fit_gain"] = 0.0234
    pages = site(decided.study(found))
    for path in ("index.html", "d/m0.html", "d/m0.md", "d/m1.html"):
        page = words(pages[path].replace("\\", ""))
        assert page.count("Scores are for models trained on 400 (80%) of the 500 rows.") == 1
        assert page.count("probably better by about 0.02 of F1.") == (path != "d/m1.html")


def test_no_training_size_is_claimed_for_a_model_from_elsewhere():
    found = decided.dataset("A", "B")
    found["models"]["m1"]["timing"] = None
    pages = site(decided.study(found))
    assert "Except for models from elsewhere, scores are for models" in pages["index.html"]
    assert "are for models trained on" not in pages["d/m1.html"]
