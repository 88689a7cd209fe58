"""The sizes past which input is refused, and the limit on this process's memory."""

import sys

from evalreport.core.errors import Refused

STUDY_BYTES = 1_000_000
NESTING = 30
DATASETS = 200
MODELS = 200
COMPARISONS = 100
GATES = 1_000
INCLUDED_FILES = 100
DATA_FILES = 10_000
PAIRS = 20_000
CURVE_SIZES = 100
CANDIDATES = 10_000
SPLITS = 10_000
INNER_SPLITS = 50_000
FITS = 1_000_000
CLASSES = 1_000
QUANTILES = 99
LAGS = 1_000
# How far past a series' last known value a model here forecasts.
STEPS_AHEAD = 100_000
EXAMPLE_ROWS = 200
EXAMPLE_COLUMNS = 20
IMAGE_BYTES = 2_000_000
IMAGE_BYTES_IN_ALL = 10_000_000
CHARTS = 50
# The rows that a study's own chart draws, and those of each frame that it is given.
CHART_ROWS = 5_000
CHART_SOURCE_ROWS = 100_000
UNPACKED_BYTES = 4_000_000_000
# Each of these is 4 GB, at eight bytes a number.
ENCODED_CELLS = 500_000_000
PREDICTED_CELLS = 500_000_000
INNER_ROWS = 500_000_000


def check(count: int, limit: int, what: str, advice: str = "", key: str = "") -> None:
    """Raises `Refused` if `count` exceeds `limit`. `what` is a template, as in "has {} splits"."""
    if count > limit:
        shown = f"{count:,}" if count < 10**18 else "over 10^18"
        message = f"{what.format(shown)}, past the limit of {limit:,}. {advice}"
        raise Refused(message.rstrip(), key, "past-limit")


def memory_limit() -> str | None:
    """This process's limit on memory in words, or None if it has none."""
    if sys.platform != "win32":
        import resource

        for flag, kind in (("-v", resource.RLIMIT_AS), ("-d", resource.RLIMIT_DATA)):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                return f"a memory limit of {limit / 1e9:.3g} GB (ulimit {flag})"
    return None
