"""Examples: the only part of the results that holds rows of the data."""

from evalreport.results.base import Number, Record

# A class by its title, or a number.
Value = str | float | None


class Grading(Record):
    """What a row's mark is. `worst` heads the list of a model's worst rows.

    Where a row either has the `perfect` mark or fails, `words` has the word for each.
    `confidence` is the title of what says how sure an answer was.
    """

    title: str
    worst: str
    higher_is_better: bool
    perfect: Number = None
    words: tuple[str, str] | None = None
    confidence: str | None = None

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    def is_like(self, other: "Grading") -> bool:
        """Whether the marks of both measure one thing."""
        return (self.title, self.sign) == (other.title, other.sign)


class ExampleRow(Record):
    """A published row, with a cell for each of the chosen columns."""

    id: str
    cells: list[str]
    truth: Value = None


class ExampleAnswer(Record):
    """A model on one `row`. `text` is as its file had it, and `prediction` what that counts as."""

    row: int
    mark: float
    prediction: Value = None
    text: str | None = None
    unmatched: bool = False
    confidence: Number = None


class ModelExamples(Record):
    """A model's `worst` rows, of so many that are `imperfect`. `marks` go with the `tracked`."""

    grading: Grading
    imperfect: int
    unmatched: int
    worst: list[ExampleAnswer]
    marks: list[float] = []


class Flips(Record):
    """On how many rows `a` did `better` and `worse` than `b`. Some follow, with both answers."""

    a: str
    b: str
    grading: Grading
    better: int
    worse: int
    gains: list[tuple[ExampleAnswer, ExampleAnswer]]
    losses: list[tuple[ExampleAnswer, ExampleAnswer]]


class Examples(Record):
    """The `rows` that are published, by their position among those `tested`.

    A list has at most `limit` of them, and a cell so many `characters`. `tracked` has the ids of
    the rows that two builds are compared on: all that were tested, or a sample.
    """

    unit: str
    limit: int
    characters: int
    tested: int
    id_column: str | None
    columns: list[str]
    rows: dict[int, ExampleRow]
    models: dict[str, ModelExamples]
    pairs: list[Flips]
    pairs_left_out: int = 0
    tracked: dict[int, str] = {}

    def answers(self, model: str) -> dict[int, ExampleAnswer]:
        """All of a model's that are published, by row."""
        found = list(self.models[model].worst)
        for pair in self.pairs:
            if model in (pair.a, pair.b):
                found += [both[model == pair.b] for both in (*pair.gains, *pair.losses)]
        return {answer.row: answer for answer in found}
