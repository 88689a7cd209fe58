"""Where lm-evaluation-harness keeps a log's totals. It needs no pandas, so the cache can ask."""

import glob
import re
from pathlib import Path

SAMPLES_NAME = re.compile(
    r"samples_(?P<task>.+?)(_(?P<date>\d{4}-\d\d-\d\dT[\d.-]*\d))?\.jsonl?(\.\w+)?"
)


def totals_beside(file: Path) -> list[Path]:
    """The files that may hold the totals of the run that wrote this file of samples."""
    named = SAMPLES_NAME.fullmatch(file.name)
    if not named or not named["date"]:
        return []
    return sorted(file.parent.glob(f"*_{glob.escape(named['date'])}.json"))
