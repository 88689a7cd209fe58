"""What a build prints."""

import unicodedata

import pytest

from evalreport.report.summary import summary
from tests.report import decided, factory

FORTY = [f"Model {i}" for i in range(40)]


@pytest.fixture(autouse=True)
def _usual_width(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")


def printed(*titles, verbose=False, **more):
    return list(summary(decided.study(decided.dataset(*titles), **more), verbose=verbose))


def squeezed(lines):
    return [" ".join(line.split()) for line in lines]


def width(line):
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in line)


def test_the_decision_comes_first_then_the_leaderboard_then_the_leaders_pairs():
    lines = squeezed(printed("A", "B", "C", "D", hint="B fits fastest."))
    assert " ".join(lines[2:4]) == (
        "A is the safest choice, though it is not shown to beat B or C. With 95% confidence it "
        "gives up at most 0.030 of F1. B fits fastest."
    )
    assert lines[-10:-6] == [
        "2 B 0.880 (0.849 to 0.911) Could be best, at most 0.070 behind",
        "3 C 0.860 (0.829 to 0.891) Could be best, at most 0.090 behind",
        "4 D 0.840 (0.809 to 0.871) Beaten by A",
        "5 Baseline 0.400 (0.369 to 0.431) Beaten by A",
    ]
    assert lines[-5] == "A (adjusted 95% intervals):"
    assert lines[-4].startswith("cannot be told from B +0.02")
    assert "(−0.03" in lines[-4]
    assert lines[-1].startswith("is better than Baseline")


@pytest.mark.parametrize("columns", ["80", "100"])
def test_forty_models_fit_a_screen_that_counts_those_left_out(monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", columns)
    lines = squeezed(printed(*FORTY))
    listed = sum(line.partition(" ")[0].isdigit() and "(" in line for line in lines)
    assert 20 <= len(lines) <= 24
    assert f"And {41 - listed} more models. Use -v to see all." in lines


def test_verbose_prints_every_pair():
    lines = printed(*FORTY[:8], verbose=True)
    assert sum(" p " in line for line in lines) == 8 * 7 // 2 + 8


@pytest.mark.parametrize("verbose", [False, True])
@pytest.mark.parametrize("columns", [40, 60, 80])
def test_long_and_wide_names_wrap_and_are_never_cut(monkeypatch, columns, verbose):
    monkeypatch.setenv("COLUMNS", str(columns))
    lines = printed("木" * 45 + "一", "x" * 90 + "二", verbose=verbose)
    assert max(map(width, lines)) <= columns
    text = "".join(lines)
    assert text.count("木") == 45 * text.count("一") > 0
    assert text.count("x") == 90 * text.count("二") > 0


def test_with_no_terminal_and_no_columns_the_width_is_100(monkeypatch):
    monkeypatch.delenv("COLUMNS")
    monkeypatch.setattr("sys.__stdout__", None)
    assert max(map(width, printed("x" * 300, "B"))) == 100


def test_users_text_is_neither_markup_nor_control_codes():
    lines = printed("[bold]:cat:\x1b[2J\nA", "B")
    assert any(line.startswith(r"1 [bold]:cat:\x1b[2J A 0.900") for line in squeezed(lines))
    assert "\x1b" not in "".join(lines)


def test_a_ranking_gives_its_leaders_pairs_and_with_verbose_all():
    results = factory.ranked(("A", "B", "C"), 2)
    pairs = [sum("won 2" in line for line in summary(results, verbose=v)) for v in (False, True)]
    assert pairs == [2, 3]
