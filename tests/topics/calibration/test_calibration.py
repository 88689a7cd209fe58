import numpy as np
import pytest
from scipy import special

from evalreport.topics.calibration import section
from tests.report import factory
from tests.report.filled import figures, view_of
from tests.report.svg import drawn, guide, in_units, place, tipped
from tests.topics.scored import curves, dataset_with, sample


def test_the_calibration_slope_and_its_interval_equal_those_of_statsmodels():
    sm = pytest.importorskip("statsmodels.api")
    (y, chance), groups = sample(600), np.arange(600) // 3
    model = sm.GLM(y, sm.add_constant(special.logit(chance)), sm.families.Binomial())
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)
    slope = curves(y, chance, groups=groups).calibration.slope
    expected = [fit.params[1], *fit.conf_int()[1]]
    assert [slope.value, slope.low, slope.high] == pytest.approx(expected, abs=1e-3)


def test_true_probabilities_are_seldom_faulted():
    samples = (sample(400, seed, centre=-(seed % 4)) for seed in range(40))
    assert sum(bool(curves(*each).calibration.faults) for each in samples) <= 3


@pytest.mark.parametrize(
    ("rows", "shift", "headline", "grounds"),
    [
        (20_000, 0, "can be trusted", "No range is clearly off"),
        (60, 0, "too few rows", "they could be off by"),
        (2_000, 1, "cannot be taken at face value", "They are too high from about"),
        (2_000, -1, "cannot be taken at face value", "They are too low from about"),
    ],
)
def test_a_sentence_says_whether_probabilities_can_be_trusted(rows, shift, headline, grounds):
    y, chance = sample(rows)
    found = curves(y, special.expit(special.logit(chance) + shift))
    first, rest = section.trust(view_of(dataset_with(found)), "m0").content
    assert headline in first.text
    assert grounds in rest


def test_trust_does_not_extend_to_a_rare_classs_few_high_probabilities():
    found = curves(*sample(20_000, 1, centre=-5.5))
    first, rest = section.trust(view_of(dataset_with(found)), "m0").content
    assert "can be trusted" in first.text
    assert "too few rows to tell" in rest


def test_the_diagram_has_a_dot_for_each_bin():
    *_, calibration, _ = figures(factory.dataset(), "curves", "m0")
    svg = drawn(calibration.chart)
    _, *binned = tipped(svg).values()
    expected = [(p, p**0.9) for p in np.arange(0.05, 1, 0.1)]
    placed = in_units([place(dot) for dot in binned], guide(svg))
    assert placed == pytest.approx(np.array(expected), abs=0.002)
