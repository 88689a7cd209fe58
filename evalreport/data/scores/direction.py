"""What a score's values and its files' names show of the way in which it is better."""

import re
from collections.abc import Sequence

from evalreport.data.scores.names import is_loss, is_only_loss, says_negated
from evalreport.metrics.prediction import Array

# These can be below 0 as they stand: a density's likelihood, or whatever a search minimised.
_MAY_BE_NEGATIVE = re.compile(r"(?i)nll|(?<!log)(?<!log.)loss")
_SAYS_NOTHING = re.compile(r"(?i)(mean.)?(test.)?(scores?|results?|values?)")


def are_negative(values: Array) -> bool:
    """Whether some of these scores are below 0, and none above."""
    return bool((values < 0).any() and not (values > 0).any())


def is_negated_loss(name: str, values: Array) -> bool:
    """Whether scores are a loss with its sign changed, as scikit-learn gives: higher is better."""
    cannot_be_negative = is_only_loss(name) and not _MAY_BE_NEGATIVE.search(name)
    return are_negative(values) and (cannot_be_negative or (says_negated(name) and is_loss(name)))


def loss_in_files(column: str, files: Sequence[str]) -> str | None:
    """The name of a file, less its suffix, if all name a loss and their `column` says nothing."""
    stems = [file.partition(".")[0] for file in files]
    return stems[0] if _SAYS_NOTHING.fullmatch(column) and all(map(is_loss, stems)) else None
