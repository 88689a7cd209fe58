"""A release's pairings still give the tests that the release made from them."""

import tarfile
from pathlib import Path

import pytest

from evalreport.inference.pairing import paired_test
from evalreport.results import load_results

FORMAT_1 = Path(__file__).parent / "format-1"


@pytest.mark.parametrize(
    ("dataset", "a", "b", "width"),
    [
        pytest.param("folds", "linear", "baseline", 0.3404, id="split scores"),
        pytest.param("forward", "ours", "baseline", 0.191, id="split scores in time"),
        pytest.param("given", "file", "saved", 0.286, id="resamples"),
        pytest.param("items", "new", "old", 0.1803, id="graded items"),
        pytest.param("sales", "ridge", "baseline", 1.0488, id="a sketch"),
    ],
)
def test_two_stored_scores_differ_by_an_interval_of_the_released_width(
    tmp_path, dataset, a, b, width
):
    with tarfile.open(FORMAT_1 / "sections" / "stored.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    stored = (load_results(FORMAT_1).datasets | load_results(tmp_path).datasets)[dataset]
    new, old = stored.primary(a), stored.primary(b)

    low, high = paired_test(new.value - old.value, old.pairing, new.pairing).interval(0.95)

    assert high - low == pytest.approx(width, abs=1e-4)
