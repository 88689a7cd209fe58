"""The sizes past which input is refused, before anything is allocated for it."""

STUDY_BYTES = 1_000_000
NESTING = 30
FITS = 1_000_000
CANDIDATES = 10_000
SPLITS = 10_000
CLASSES = 1_000
ENCODED_CELLS = 1_000_000_000
