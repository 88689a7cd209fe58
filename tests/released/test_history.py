"""A history file that a release wrote opens, gives its verdicts, and can be added to."""

import shutil
from pathlib import Path

import pytest

from evalreport import load_results
from evalreport.results.builds import HISTORY_FORMAT
from tests.topics.history.recorded import recorded

HERE = Path(__file__).parent


@pytest.mark.parametrize("number", range(1, HISTORY_FORMAT + 1))
def test_a_stored_history_keeps_its_scores_and_verdicts(number, tmp_path):
    stored, file = HERE / f"additions/history-{number}.jsonl", tmp_path / "history/study.jsonl"
    file.parent.mkdir()
    shutil.copyfile(stored, file)
    results = load_results(HERE / "format-1")
    results = results.with_fields({"datasets": {"d": next(iter(results.datasets.values()))}})

    builds = recorded(results, tmp_path, "now").datasets["d"].history.builds

    assert [b.label for b in builds] == [
        "first",
        "reseeded",
        "shallow",
        "guessing",
        "failing",
        "now",
    ]
    _, reseeded, shallow, guessing, failing, _ = builds
    assert reseeded.step.changed == ["splits"]
    assert shallow.step.moves["tree"].verdict == "inconclusive"
    fall = guessing.step.moves["tree"]
    assert fall.verdict == "worse"
    # Of 143 test rows, it got 127 right, and then 90.
    assert guessing.scores["tree"].value == pytest.approx(90 / 143)
    assert fall.difference == pytest.approx(-37 / 143)
    assert (fall.low, fall.high) == pytest.approx((-0.340, -0.179), abs=0.005)
    assert failing.scores["tree"].failed
    assert file.read_bytes().startswith(stored.read_bytes())
