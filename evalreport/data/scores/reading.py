"""Selects one model's graded records, and collects problems and notes from parsing them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from evalreport.core.errors import Answer, Refused, question
from evalreport.core.toml import key
from evalreport.data.scores.grades import GradeColumn
from evalreport.data.scores.item_text import text_column
from evalreport.data.scores.selection import Keys, check_logs, chosen_rows, keys_of, listing
from evalreport.data.scores.source import Log, ScoreSource
from evalreport.data.scores.values import ScoreColumn, find_scores
from evalreport.metrics.prediction import Array
from evalreport.results.findings import Reading
from evalreport.study.problems import Problems
from evalreport.study.schema.scores import ScoresSpec


@dataclass(frozen=True, eq=False)
class Chosen:
    """One model's records: its `rows` of a source, before their cells are read as grades."""

    model: str
    spec: ScoresSpec
    source: ScoreSource
    rows: Array
    keys: Keys
    # The column that names the items.
    item: str
    # Where each score is found, by the column name that the metrics ask for.
    scores: dict[str, ScoreColumn]
    # Hashes of the items, which show whether two models' records with one id are about one item.
    hashes: Array | None
    # Whether a log's epochs are the samples. False if the study selects one or uses them as runs.
    has_epochs: bool

    @property
    def place(self) -> tuple[str, ...]:
        """The path of the model's `scores` table in the study."""
        return "models", self.model, "scores"

    def grades(self, column: str) -> GradeColumn:
        return self.source.grades(self.scores[column].column).take(self.rows)

    def logs(self, column: str) -> dict[str, Log]:
        """The model's logs in which this column is a score, not a field such as the time."""
        logs = self.source.logs_of(self.rows).items()
        return {file: log for file, log in logs if self.scores[column].name in log.scores}


def choose(model: str, spec: ScoresSpec, source: ScoreSource, columns: Sequence[str]) -> Chosen:
    """The records that `spec` chooses, with the score for each of the metrics' `columns`."""
    rows, tool = chosen_rows(source, spec.where), source.tool
    sample, run = (source.table.find(name) if name else None for name in (spec.sample, spec.run))
    table = table_of("models", model, "scores")
    if tool:
        check_logs(source, rows, [name for name in (sample, run) if name], spec.where, table)
    item = _id_column(source, spec.id[0] if spec.id else None)
    if item == sample:
        # If the id column is also the sample column, the question's text identifies the item.
        item = text_column(source.cells.take(rows)) or item
    scores = find_scores(source, rows, columns, spec.column, table)
    graded = {*(score.column for score in scores.values()), *source.scores_of(rows).values()}
    keys = keys_of(source, rows, (item, sample, run), spec.where, table, graded)
    hashes = _hashes(source, rows, id_is_named=spec.id is not None)
    taken = {run, *(source.table.find(name) for name in spec.where if source.table.has(name))}
    has_epochs = bool(tool and tool.sample and tool.sample not in taken)
    return Chosen(model, spec, source, rows, keys, item, scores, hashes, has_epochs)


def _id_column(source: ScoreSource, named: str | None) -> str:
    if source.tool and (named is None or (named == "id" and not source.table.has(named))):
        return source.tool.id
    if named is None and not source.table.has("id"):
        raise Refused(
            f'{source.name} has no column "id". Name the one that tells the items apart with the '
            f'dataset\'s id = "NAME". It has {listing(source.table.names)}.',
            code="unknown-name",
            suggestion="id",
        )
    return source.table.find(named or "id")


def _hashes(source: ScoreSource, rows: Array, *, id_is_named: bool) -> Array | None:
    """The log's hash of each record's item, or None if any record lacks one.

    A hash that evalreport computes only verifies automatic ids, so is unused if `id_is_named`.
    """
    tool = source.tool
    if not tool or not tool.hash or tool.hash not in source.table.names:
        return None
    hashes = source.text(tool.hash, rows)
    return None if (hashes == "").any() or (tool.hash_is_ours and id_is_named) else hashes


def table_of(*names: str) -> str:
    """The name of a table in the study, as its TOML header spells it."""
    return ".".join(map(key, names))


@dataclass(frozen=True)
class Inquiry:
    """Collects the problems, and the notes for the user, from reading a dataset's scores.

    After an ambiguity, reading continues with a likely answer, so that all are reported at once.
    """

    problems: Problems
    readings: list[Reading] = field(default_factory=list)

    def ask(self, place: tuple[str, ...], cause: str, *answers: tuple[str, str, object]) -> None:
        """Reports an ambiguity. Each answer is (condition, key, value) for the table `place`."""
        lines = (Answer(*answer, table_of(*place)) for answer in answers)
        self.refuse(place, question(cause, *lines))

    def refuse(self, place: tuple[str, ...], refusal: Refused) -> None:
        self.problems.at(*place).add(refusal)

    def state(self, text: str, column: str | None = None, model: str | None = None) -> None:
        """Records how something was read, for `check` and the study's page."""
        reading = Reading(text=text, column=column, model=model)
        if reading not in self.readings:
            self.readings.append(reading)
