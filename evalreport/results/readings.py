"""How the data was read, wherever the study did not say."""

from evalreport.results.base import Record


class Reading(Record):
    """One choice that was made for the study, in words that say how to choose otherwise."""

    text: str
    # The column or the model that it is about, if there is one.
    column: str | None = None
    model: str | None = None
