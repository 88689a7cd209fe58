"""A dataset's primary scores over the builds that `--history` has recorded."""

from evalreport.results.base import Number, Record
from evalreport.results.scores import Verdict


class PastScore(Record):
    """A model's primary score in one build."""

    value: Number = None
    low: Number = None
    high: Number = None
    void: bool = False
    failed: bool = False


class ScoreMove(Record):
    """A score that differs from an earlier build's: new minus old, as `diff` tests it."""

    difference: Number = None
    low: Number = None
    high: Number = None
    verdict: Verdict | None = None
    """Null if there was no test, as for a void score."""
    reason: str | None = None
    against: int | None = None
    """In `recent`, for a model that had no sound score then: the place of its first one since."""


class BuildComparison(Record):
    """A build beside an earlier one."""

    against: int
    """The earlier build's place in `builds`."""
    changed: list[str] = []
    """Which of `data`, `positive`, `splits`, `metric`, `weights`, `method` and `evalreport`
    differ. Any rules out a test.
    `positive` is the positive class, and hides whether the data differ too. `method` is
    the metric's code, the groups, or the kind of test."""
    moves: dict[str, ScoreMove] = {}
    """By model, if nothing `changed`. A model that kept its score is left out."""


class PastBuild(Record):
    """One build of the study."""

    label: str
    date: str | None = None
    """The day in UTC. Null for a build that was not recorded."""
    evalreport: str
    """Its version."""
    metric: str
    """The title of its primary metric."""
    same_metric: bool = True
    """Whether that is the present primary metric, with the same parameters."""
    confidence: float
    scores: dict[str, PastScore]
    step: BuildComparison | None = None
    """Against the build that it followed. After a merge, that may not be the one listed before."""


class ScoreHistory(Record):
    """The latest builds of a dataset, oldest first. The last has the present numbers."""

    builds: list[PastBuild]
    total: int
    """How many builds there were. The latest 30 are kept, and all since the last one's parent."""
    titles: dict[str, str]
    """Each model's latest title, also for models that were removed."""
    recent: BuildComparison | None = None
    """The last build against the earliest of the five that led to it from which nothing `changed`,
    or else against the build that it followed."""
