"""The checks that a model's intervals are not too narrow, and that its quantiles do not cross."""

from evalreport.analysis.checks.check import (
    CannotCheck,
    Evaluated,
    Remarks,
    model_check,
    note,
    warning,
)
from evalreport.results.quantiles import held
from evalreport.results.wording import as_percent, count, percent

# Crossed quantiles are a warning, not a note, from this share of the rows.
_MANY = 0.05
# A coverage that has no interval is reported if it falls short by this many tolerances.
_FAR = 2


@model_check("narrow-intervals")
def narrow_intervals(evaluated: Evaluated) -> Remarks:
    """A warning for the first test set, if any, on which they miss by more than the tolerance."""
    dataset, result = evaluated.dataset, evaluated.result
    checks = {"": result.quantiles}
    checks |= {f" {dataset.where(c)}": result.validation(c).quantiles for c in dataset.cohorts}
    for place, check in checks.items():
        if not (check and check.coverage):
            continue
        shortfall = (check.nominal - (check.coverage.value or 0)) / (check.tolerance or 1)
        is_far = shortfall > 1
        if check.trust == "narrow" or (check.trust == "untested" and shortfall > _FAR):
            text = (
                f"Its {as_percent(check.nominal)} intervals hold only {held(check)} of the true "
                f"values{place}. Widen them before anyone plans on them, as conformal prediction "
                "does."
            )
            return [(warning if is_far else note)(text)]
    if not (result.quantiles and result.quantiles.coverage):
        return None
    if result.quantiles.trust == "untested":
        raise CannotCheck(result.quantiles.coverage.reason or "The coverage has no interval.")
    return []


@model_check("crossed-quantiles")
def crossed_quantiles(evaluated: Evaluated) -> Remarks:
    check = evaluated.result.quantiles
    if check is None or len(check.by_level) < 2:
        return None
    share = check.crossed / check.rows
    text = (
        f"In {check.crossed:,} of {count(check.rows, 'test row')} ({percent(share)}), a lower "
        "quantile lies above a higher one. They are scored as they are. Sorting each row's "
        "quantiles before use cannot raise the quantile loss."
    )
    return [(warning if share >= _MANY else note)(text)] if check.crossed else []
