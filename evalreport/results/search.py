"""A search for a model's parameters: its candidates, their scores and the winners."""

from typing import Literal

from evalreport.results.base import Number, Params, Record, TunerName


class CandidateScore(Record):
    """A candidate of a search."""

    params: Params
    score: Number
    """Its mean inner cross-validation score, if every split tried it on all rows."""
    spread: Number
    rank: int | None
    """By `score` if every split tried every candidate on all rows, and else by `wins`."""
    wins: int
    """How many splits chose it."""
    fit_time: Number
    fit_time_spread: Number
    predict_time: Number
    predict_time_spread: Number
    error: str | None = None


class SearchRung(Record):
    """The candidates that one split tried on the same share of its rows."""

    share: float
    train_rows: int
    validation_rows: int
    folds: int
    candidates: list[int]
    """Positions among the search's candidates."""
    scores: list[Number]
    """One for each candidate, null for a failure."""


class Search(Record):
    """A search for parameters."""

    kind: Literal["grid", "random"]
    metric: str
    inner: str
    candidates: list[CandidateScore]
    chosen: list[Params]
    """Each split's winner."""
    recommended: Params
    """The candidate that ranks first over the splits. A later fit may choose another."""
    refit: Params | None = None
    """The winner of the search for the fit that the final test set or external sets judge.
    `evalreport fit` saves that fit."""
    best_inner: Number
    """The winners' mean inner score."""
    nested: Number = None
    """The tuned model's score on test rows, by the search's metric."""
    times_estimated: bool = False
    """Whether times are estimates, because candidates shared fits."""
    method: TunerName = "exhaustive"
    rungs: list[list[SearchRung]] = []
    """For halving and TPE: each split's rungs, the fewest rows first."""
    startup: int | None = None
    """How many candidates TPE drew at random."""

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
