"""Why scores that were computed elsewhere may have no interval, and their pairs no verdict."""

ONE_SCORE = "With one score for each model, there are no intervals or verdicts."
NO_TEST_SHARE = (
    "Intervals and verdicts need the dataset's test_share, the share of the rows that a fold "
    "tested."
)


def obstacle(folds: int, test_share: float | None) -> str:
    """A sentence on why so many folds' scores get no interval, or "" if they get one."""
    if folds == 1:
        return ONE_SCORE
    return "" if test_share else NO_TEST_SHARE
