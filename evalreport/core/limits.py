"""The sizes past which input is refused, before anything is allocated for it."""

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
EXAMPLE_ROWS = 200
EXAMPLE_COLUMNS = 20
IMAGE_BYTES = 2_000_000
IMAGE_BYTES_IN_ALL = 10_000_000
UNPACKED_BYTES = 4_000_000_000
# Each of these is 4 GB, at eight bytes a number.
ENCODED_CELLS = 500_000_000
PREDICTED_CELLS = 500_000_000
INNER_ROWS = 500_000_000


def check(count: int, limit: int, what: str, advice: str = "", key: str = "") -> None:
    """Refuses a count past its limit. `what` has a place for the count, as in "has {} splits"."""
    if count > limit:
        shown = f"{count:,}" if count < 10**18 else "over 10^18"
        message = f"{what.format(shown)}, past the limit of {limit:,}. {advice}"
        raise Refused(message.rstrip(), key, "past-limit")
