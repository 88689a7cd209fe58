import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score, roc_curve

from evalreport.results.geometry import Curve, averaged, heights, thinned


def noisy_roc(seed, rows):
    rng = np.random.default_rng(seed)
    truth = rng.random(rows) < 0.3
    scores = truth * seed / 2 + rng.normal(size=rows)
    x, y, _ = roc_curve(truth, scores)
    return Curve(x=x.tolist(), y=y.tolist()), roc_auc_score(truth, scores)


def test_the_area_under_an_averaged_curve_is_the_mean_of_the_areas():
    curves, areas = zip(*(noisy_roc(seed, 400) for seed in (1, 2, 5)), strict=True)
    mean = averaged(curves)
    assert np.trapezoid(mean.y, mean.x) == pytest.approx(np.mean(areas), abs=0.003)


def test_a_thinned_curve_keeps_its_ends_and_its_area():
    curve, area = noisy_roc(3, 5000)
    short = thinned(curve.x, curve.y, 20, tolerance=0.0015, places=4)
    assert len(short.x) == 20
    assert (short.x[0], short.y[0], short.x[-1], short.y[-1]) == (0, 0, 1, 1)
    assert np.trapezoid(short.y, short.x) == pytest.approx(area, abs=0.003)


def test_a_curve_is_read_along_its_joins_and_at_the_top_of_a_step():
    curve = Curve(x=[0, 0.5, 0.5, 1], y=[1, 0.8, 0.4, 0.2])
    assert heights(curve, [0, 0.25, 0.5, 0.75, 1]) == pytest.approx([1, 0.9, 0.8, 0.3, 0.2])


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.booleans(), min_size=1, max_size=40))
def test_with_room_to_spare_a_staircase_keeps_its_area_and_every_corner(rises):
    up = np.array(rises)
    x, y = np.append(0, np.cumsum(~up)), np.append(0, np.cumsum(up))
    corners = [0, *(np.flatnonzero(up[1:] != up[:-1]) + 1), len(up)]
    short = thinned(x, y, 50, tolerance=1e-9, places=5)
    assert set(zip(short.x, short.y, strict=True)) >= {(x[i], y[i]) for i in corners}
    assert np.trapezoid(short.y, short.x) == np.trapezoid(y, x)
