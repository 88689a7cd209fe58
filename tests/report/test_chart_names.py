import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalreport.report.charts.lettering import width, wrap, wrap_names
from evalreport.report.text import distinct, isolated
from tests.report import factory
from tests.report.filled import figures
from tests.report.svg import drawn, place

TEXT = st.text("ab WM_/-猫犬、", max_size=80)


def test_a_chinese_or_japanese_letter_is_an_em_wide():
    assert width("信用卡カード", 12) == 6 * 12
    assert wrap("信用卡申请通过", 50, 12) == ["信用卡申", "请通过"]


def test_a_line_ends_between_words_or_after_a_joining_sign():
    assert wrap("stage III of the lung", 60) == ["stage III of", "the lung"]
    assert wrap("mean_wing_length", 75) == ["mean_wing_", "length"]


@settings(derandomize=True, max_examples=100)
@given(TEXT, st.integers(20, 200))
def test_wrapping_loses_no_letter_and_keeps_to_the_room(text, room):
    lines = wrap(text, room)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(width(line) <= room for line in lines)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(TEXT, st.sets(st.text("abW猫", min_size=1, max_size=4), min_size=2, max_size=6), TEXT)
def test_names_too_long_for_their_lines_never_look_alike(start, middles, end):
    names = [f"{start}{middle}{end}" for middle in middles]
    found = wrap_names(names, 96, most_lines=2)
    assert len({tuple(lines) for lines in found.values()}) == len(names)
    assert max(map(len, found.values())) <= 2


def test_names_that_differ_in_the_middle_keep_their_middle():
    names = [f"Gradient boosting, depth {n} with calibrated outputs and more" for n in (3, 12)]
    shallow, deep = distinct(names, 30)
    assert "depth 3 " in shallow
    assert "depth 12 " in deep
    assert max(len(shallow), len(deep)) <= 30


def test_a_large_matrix_keeps_its_columns_names_distinct_and_a_line_apart():
    svg = drawn(figures(factory.crowded(2), "mistakes", "m0")[0].chart)
    heads = [t for t in svg.iter("text") if "rotate" in t.get("transform", "") and place(t)[1] < 0]
    assert len({head.text for head in heads}) == len(heads) == 26
    assert place(heads[1])[0] - place(heads[0])[0] > 12


def test_a_legend_gives_long_titles_whole():
    titles = [f"Gradient boosting of depth {n}, with calibrated outputs and more" for n in (3, 6)]
    roc = figures(factory.dataset(titles), "curves")[0]
    assert [key.text.split(" · ")[0] for key in roc.legend[:2]] == titles


@pytest.mark.parametrize(
    ("name", "text"), [("יער", "\u2068יער\u2069"), ("forêt", "forêt"), ("猫", "猫")]
)
def test_only_a_right_to_left_name_is_isolated_and_only_once(name, text):
    assert isolated(name) == isolated(text) == text
