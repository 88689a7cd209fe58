"""Collects a dataset's questions and readings while its scores are read."""

from dataclasses import dataclass, field

from evalreport.core.errors import Answer, Refused, question
from evalreport.core.toml import key
from evalreport.results.findings import Reading
from evalreport.study.problems import Problems


def table_of(*names: str) -> str:
    """A table of the study, as its header spells it."""
    return ".".join(map(key, names))


@dataclass(frozen=True)
class Inquiry:
    """After a question, reading goes on with a likely answer, so that all are asked at once."""

    problems: Problems
    readings: list[Reading] = field(default_factory=list)

    def ask(self, place: tuple[str, ...], cause: str, *answers: tuple[str, str, object]) -> None:
        """Each answer is the `when`, the key and the value of a line for the table at `place`."""
        lines = (Answer(*answer, table_of(*place)) for answer in answers)
        self.refuse(place, question(cause, *lines))

    def refuse(self, place: tuple[str, ...], refusal: Refused) -> None:
        self.problems.at(*place).add(refusal)

    def state(self, text: str, column: str | None = None, model: str | None = None) -> None:
        if (reading := Reading(text=text, column=column, model=model)) not in self.readings:
            self.readings.append(reading)
