import numpy as np
import pytest
from scipy import special

from evalreport.report.blocks import Paragraph
from tests.report import factory
from tests.report.filled import blocks, figures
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


def verdict_on(found):
    headline, grounds = blocks(dataset_with(found), "calibration", "m0", Paragraph)[0].content
    return headline.text, grounds


@pytest.mark.parametrize(
    ("rows", "shift", "headline", "grounds"),
    [
        (20_000, 0, "can be trusted", "They could be off by"),
        (60, 0, "on too little data to be sure", "They could be off by"),
        (2_000, 1, "cannot be taken at face value", "They are too high from"),
        (2_000, -1, "cannot be taken at face value", "They are too low from"),
    ],
)
def test_a_sentence_says_whether_probabilities_can_be_trusted(rows, shift, headline, grounds):
    y, chance = sample(rows)
    first, rest = verdict_on(curves(y, special.expit(special.logit(chance) + shift)))
    assert headline in first
    assert grounds in rest


def test_trust_does_not_extend_to_a_rare_classs_few_high_probabilities():
    first, rest = verdict_on(curves(*sample(20_000, 1, centre=-5.5)))
    assert "can be trusted" in first
    assert "too little data to judge them" in rest


@pytest.mark.parametrize(("rows", "faults"), [(4, 0), (5, 1)])
def test_no_fault_describes_fewer_than_five_rows(rows, faults):
    y, chance = np.r_[np.ones(rows), np.arange(100) % 2] > 0, np.r_[np.zeros(rows), [0.5] * 100]
    assert len(curves(y, chance).calibration.faults) == faults


def test_the_diagram_has_a_dot_for_each_bin():
    (calibration,) = figures(factory.dataset(), "calibration", "m0")
    svg = drawn(calibration.chart)
    _, *binned = tipped(svg).values()
    expected = [(p, p**0.9) for p in np.arange(0.05, 1, 0.1)]
    placed = in_units([place(dot) for dot in binned], guide(svg))
    assert placed == pytest.approx(np.array(expected), abs=0.002)
