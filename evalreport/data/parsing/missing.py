"""The words that people write for a missing value."""

import re
from collections.abc import Sequence

# Missing only among numbers: in a column of text, "NA" and "None" are values like any other.
MISSING_NUMBERS = (
    *("", "na", "n/a", "n.a.", "<na>", "nan", "null", "none", "\\n", "?", ".", "-", "--", "–", "—"),
    *("#n/a", "#div/0!", "#value!", "#num!", "#null!", "#ref!", "#name?"),
)
# The words that pandas.read_csv takes for missing, even in a column of text.
PANDAS_MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None")
_ANSWERS = {"yes", "no", "y", "n", "true", "false", "t", "f"}


def missing_words(labels: Sequence[str]) -> list[str]:
    """The classes that seem to mean "missing", beside two or more that do not."""
    words = [label for label in labels if label.lower() in MISSING_NUMBERS]
    others = [label for label in labels if label not in words]
    answers = {label.lower() for label in others} <= _ANSWERS

    def is_class(word: str) -> bool:
        # "None" goes with "Mild" and "Severe", "-" with "+", "NA" with "EU" and "Na" with "Cl".
        if word.lower() == "none" or not word.strip("-–—."):
            return not answers
        shape = {"NA": "[A-Z]{2,5}", "Na": "[A-Z][a-z]?"}.get(word, "")
        codes = all(re.fullmatch(shape, label) for label in others)
        return codes and any(len(label) == 2 for label in others) and not answers

    return [word for word in words if not is_class(word)] if len(others) > 1 else []
