"""A search for a model's parameters: its candidates, their scores and the winners."""

from typing import Literal

from evalreport.results.base import Number, Params, Record, TunerName


class CandidateScore(Record):
    """A search's candidate, with its mean `score` and `spread` over all inner folds.

    It has neither unless every split tried it on all rows. Its times are of such trials alone.
    """

    params: Params
    score: Number
    spread: Number
    rank: int | None
    wins: int
    fit_time: Number
    fit_time_spread: Number
    predict_time: Number
    predict_time_spread: Number
    error: str | None = None


class SearchRung(Record):
    """What one split tried on the same rows: a `share` of its inner folds' training rows.

    `candidates` are places among the search's, in the order tried. A failure's score is null.
    """

    share: float
    train_rows: int
    validation_rows: int
    folds: int
    candidates: list[int]
    scores: list[Number]


class Search(Record):
    """A search: `chosen` is each outer split's winner, and `best_inner` their mean inner score."""

    kind: Literal["grid", "random"]
    metric: str
    inner: str
    candidates: list[CandidateScore]
    chosen: list[Params]
    recommended: Params
    best_inner: Number
    # The outer, honest score on the search's metric.
    nested: Number = None
    # Whether candidates shared fits, so that each one's times are its part of those.
    times_estimated: bool = False
    method: TunerName = "exhaustive"
    # Unless it is exhaustive: each outer split's, from the fewest rows to all of them.
    rungs: list[list[SearchRung]] = []
    # How many candidates TPE draws at random before it proposes its own.
    startup: int | None = None

    @property
    def tried(self) -> int:
        """The most candidates that one split tried."""
        return max((len(rungs[0].candidates) for rungs in self.rungs), default=len(self.candidates))

    @property
    def halved(self) -> bool:
        """Whether some split began on a subset of its rows."""
        return any(len(rungs) > 1 for rungs in self.rungs)

    @property
    def alike(self) -> bool:
        """Whether every split tried every candidate on all rows, so that mean scores rank them."""
        return all(len(rungs[-1].candidates) == len(self.candidates) for rungs in self.rungs)
