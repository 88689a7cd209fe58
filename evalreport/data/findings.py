"""What could be wrong with a dataset or its splits."""

import numpy as np

from evalreport.data.splitter import Splitter
from evalreport.results.findings import Check, Finding

_FEW_GROUPS = 20


def data_findings(splitter: Splitter) -> tuple[list[Finding], list[Check]]:
    messages = {"shuffled-time": _shuffled_time(splitter), "few-groups": _few_groups(splitter)}
    found = [Finding(code=c, severity="warning", message=m) for c, m in messages.items() if m]
    return found, []


def _shuffled_time(splitter: Splitter) -> str | None:
    if splitter.dataset.times is None or splitter.in_time:
        return None
    return (
        "The rows have a time, and this split trains on rows that are no earlier than its test "
        'rows, so scores can flatter a forecast. Use split = { method = "time" }.'
    )


def _few_groups(splitter: Splitter) -> str | None:
    if (groups := splitter.dataset.groups) is None:
        return None
    tested = np.concatenate([split.test for split in splitter.outer[0].first_repeat])
    if (count := len(np.unique(groups.values[tested]))) >= _FEW_GROUPS:
        return None
    return (
        f"The test rows hold only {count} groups. Below {_FEW_GROUPS}, intervals are rough and "
        "one unusual group can decide a verdict. Test on more groups, as kfold does."
    )
