"""Redacts rare values and secrets from a dataset's results before they are published.

Every string of every record passes through here, so new fields are covered too. Numbers are not
checked: they are protected where they are computed, by `stats.disclosure`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin

from evalreport.core.errors import foreign_parts, without_markers
from evalreport.execution.experiment import Experiment
from evalreport.publishing.cells import RareCells, rare_values
from evalreport.publishing.messages import Messages
from evalreport.publishing.secrets import Secrets
from evalreport.results.base import Record
from evalreport.results.datasets import DatasetResult
from evalreport.results.gates import Gate
from evalreport.results.wording import Abridged

_Value = TypeVar("_Value")
# Fields with the parameters of users' code.
_PARAMETERS = {
    *("Step.params", "MetricInfo.params"),
    *("CandidateScore.params", "Search.chosen", "Search.recommended", "Search.refit"),
}
_PRINTED, _DEFAULTS = "Step.printed", "Step.defaults"
_CODE = {*_PARAMETERS, _PRINTED, _DEFAULTS}
# The rows that a study asks to have published.
_EXAMPLES = "DatasetResult.examples"
# Records and fields whose strings are evalreport's own terms, so are never a rare data value.
_OWN_TERMS = {
    *("Step", "MetricInfo", "MethodInfo", "Score", "Pairing", "Comparison", "Gate"),
    *("Finding", "Check", "Search", "Shift", "Cohort", "Forecast", "ForecastPoint", "Period"),
    *("Slices.method", "Slices.rate_method", "DatasetResult.methods", "Stability.column"),
    "SplitSummary.final_from",
}


def publish(
    experiment: Experiment, result: DatasetResult, gates: Sequence[Gate], secrets: Secrets
) -> tuple[DatasetResult, list[Gate]]:
    """Returns redacted copies of a dataset's results and gates."""
    code = [*_code(result)]
    cells, secrets = RareCells(experiment, _public(result, code)), secrets.learning(code)
    boundary = _Boundary(cells, Messages(cells, secrets), secrets)
    return boundary.screen(result), boundary.screen(list(gates))


@dataclass(frozen=True)
class _Boundary:
    """Copies results, redacting each string by the rule for its field."""

    cells: RareCells
    messages: Messages
    secrets: Secrets

    def screen(self, value: _Value, *, own_terms: bool = False) -> _Value:
        screened: Any = value
        if isinstance(value, str):
            screened = self._text(value, own_terms)
        elif isinstance(value, Record):
            screened = self._record(value)
        elif isinstance(value, dict):
            screened = {
                self.screen(key, own_terms=own_terms): self.screen(item, own_terms=own_terms)
                for key, item in value.items()
            }
        elif isinstance(value, list | tuple) and value and not isinstance(value[0], int | float):
            screened = type(value)(self.screen(item, own_terms=own_terms) for item in value)
        return screened  # type: ignore[no-any-return]

    def _record(self, record: Record) -> Record:
        kind, changes = type(record).__name__, {}
        for name, field in type(record).model_fields.items():
            value, place = getattr(record, name), f"{kind}.{name}"
            if value is None or isinstance(value, int | float) or place == _EXAMPLES:
                continue
            if place in _PARAMETERS:
                screened = self.secrets.parameters(value)
            elif place == _PRINTED:
                screened = self.messages.withhold_in_code(self.secrets.code(value))
            elif place == _DEFAULTS:
                screened = {
                    key: self.messages.withhold_in_text(item) if isinstance(item, str) else item
                    for key, item in self.secrets.parameters(value).items()
                }
            else:
                is_ours = kind in _OWN_TERMS or place in _OWN_TERMS or _is_literal(field.annotation)
                screened = self.screen(value, own_terms=is_ours)
            if screened is not value:
                changes[name] = screened
        return record.model_copy(update=changes) if changes else record

    def _text(self, text: str, own_terms: bool) -> str:
        if not own_terms and self.cells.is_rare(text):
            return Abridged(rare_values([text]), text)
        published = "".join(
            self.messages.withhold(part)
            if is_foreign
            else self.cells.withhold(self.cells.cut(self.secrets.without_folders(part)))
            for part, is_foreign in foreign_parts(text)
        )
        return text if published == text else Abridged(published, without_markers(text))


def _is_literal(annotation: Any) -> bool:
    """Whether a type's texts come from a fixed list, as those of `dict[RateName, Share]` do."""
    inner = getattr(annotation, "__args__", ())
    return get_origin(annotation) is Literal or any(map(_is_literal, inner))


def _code(value: Any) -> Iterator[list[Any]]:
    """The parameters and printed estimators in some results, at any depth."""
    if isinstance(value, Record):
        for name in _fields_with_code(type(value)):
            if f"{type(value).__name__}.{name}" in _CODE:
                # Wrap each in a list, or "--token" would flag the next value as a secret.
                yield [getattr(value, name)]
            else:
                yield from _code(getattr(value, name))
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _code(item)


@cache
def _fields_with_code(kind: type[Record]) -> list[str]:
    """The fields of a record that may contain a `_CODE` field, so that the rest need no walk."""
    return [
        name
        for name, field in kind.model_fields.items()
        if f"{kind.__name__}.{name}" in _CODE or _leads_to_code(field.annotation)
    ]


def _leads_to_code(annotation: Any) -> bool:
    if isinstance(annotation, type) and issubclass(annotation, Record):
        return bool(_fields_with_code(annotation))
    return any(map(_leads_to_code, get_args(annotation)))


def _public(result: DatasetResult, code: Any) -> Iterator[str]:
    """The names and numbers that the study states, and the sizes that its pages give."""
    split = result.split
    yield from (*result.models, *result.metrics, *result.cohorts)
    yield from map(str, (result.rows, *split.train_sizes, *split.test_sizes))
    yield from _words(code)


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        yield from _words([*value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _words(item)
    elif isinstance(value, float):
        yield f"{value:.15g}"
    elif " " not in str(value):
        # Only single words are public: code may have built a longer string from the data.
        yield str(value)
