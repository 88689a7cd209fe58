"""Examples: the only part of the results that holds rows of the data."""

from evalreport.results.base import Number, Record

# A class by its title, or a number.
Value = str | float | None


class Grading(Record):
    """What the `mark` of an `ExampleAnswer` measures."""

    title: str
    worst: str
    """The heading of the worst rows."""
    higher_is_better: bool
    perfect: Number = None
    words: tuple[str, str] | None = None
    """The labels for a perfect and an imperfect mark, if marks are binary."""
    confidence: str | None = None
    """The title of an answer's confidence."""
    by_judge: bool = False
    """Whether the marks are a judge's own, though gold labels correct the score."""

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    def is_like(self, other: "Grading") -> bool:
        """Whether two gradings measure the same thing."""
        return (self.title, self.sign) == (other.title, other.sign)


class ExampleRow(Record):
    """A published row, with a cell for each of the chosen columns."""

    id: str
    cells: list[str]
    truth: Value = None


class ExampleAnswer(Record):
    """A model's answer on one row."""

    row: int
    mark: float
    """1 if right and 0 if wrong, or else the absolute error, or the item's grade."""
    prediction: Value = None
    text: str | None = None
    """The answer as its file had it."""
    unmatched: bool = False
    """Whether the answer matches no class."""
    confidence: Number = None


class ModelExamples(Record):
    """A model's worst rows, and how many it got wrong."""

    grading: Grading
    imperfect: int
    unmatched: int
    worst: list[ExampleAnswer]
    marks: list[float] = []
    """The mark on each row of `Examples.tracked`."""


class Flips(Record):
    """On how many rows `a` did better and worse than `b`, with both answers for some."""

    a: str
    b: str
    grading: Grading
    better: int
    worse: int
    gains: list[tuple[ExampleAnswer, ExampleAnswer]]
    losses: list[tuple[ExampleAnswer, ExampleAnswer]]
    gated: bool = False
    """Whether a gate holds `a` against `b`."""


class Examples(Record):
    """Published rows of the data, keyed by their position among the test rows."""

    unit: str
    limit: int
    """The most rows in a list."""
    characters: int
    """The most characters in a cell."""
    tested: int
    id_column: str | None
    columns: list[str]
    rows: dict[int, ExampleRow]
    models: dict[str, ModelExamples]
    pairs: list[Flips]
    pairs_left_out: int = 0
    tracked: dict[int, str] = {}
    """The ids of the rows that `diff` compares: all, or a fixed sample of 10,000."""

    def answers(self, model: str) -> dict[int, ExampleAnswer]:
        """A model's published answers, by row."""
        answers = list(self.models[model].worst)
        for pair in self.pairs:
            if model in (pair.a, pair.b):
                answers += [both[model == pair.b] for both in (*pair.gains, *pair.losses)]
        return {answer.row: answer for answer in answers}
