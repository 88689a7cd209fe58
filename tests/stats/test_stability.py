import numpy as np
import pytest
from scipy.stats import chi2_contingency, norm

from evalreport.stats.stability import design_effect, p_value

TENTHS = norm.ppf(np.arange(1, 10) / 10, scale=np.sqrt(2))


def compared(rng, groups, size=10, move=0.0):
    """The p of 60 groups against some more. Half of a value's variance is its group's."""
    counts, effects = [], []
    for count, mean in ((60, 0), (groups, move)):
        group = np.repeat(np.arange(count), size)
        bins = np.searchsorted(
            TENTHS, rng.normal(mean, 1, count)[group] + rng.normal(size=len(group))
        )
        counts.append(np.bincount(bins, minlength=10))
        effects.append(design_effect(bins, np.ones(len(bins)), group))
    return p_value(*counts, effects)


def test_independent_rows_get_pearsons_test():
    table = np.array([[30, 50, 20], [10, 12, 18]])
    effects = [design_effect(np.repeat(range(3), row), np.ones(row.sum()), None) for row in table]
    assert p_value(*table, effects) == pytest.approx(chi2_contingency(table).pvalue)


@pytest.mark.parametrize(("groups", "size"), [(6, 10), (15, 10), (15, 100)])
def test_groups_that_are_alike_seldom_seem_to_move(groups, size):
    rng = np.random.default_rng(0)
    assert np.mean([compared(rng, groups, size) <= 0.01 for _ in range(500)]) <= 0.02


def test_groups_that_move_are_found():
    rng = np.random.default_rng(0)
    assert np.mean([compared(rng, 15, move=1.5) <= 0.01 for _ in range(100)]) > 0.8


def test_groups_summed_in_blocks_keep_their_design_effect():
    bins = np.repeat(np.random.default_rng(0).integers(10, size=5000), 4)
    effect = design_effect(bins, np.ones(len(bins)), np.repeat(np.arange(5000), 4))
    assert effect.inflation == pytest.approx(4, rel=0.1)
