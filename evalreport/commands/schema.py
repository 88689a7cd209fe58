"""The study language as JSON Schema, made from the classes that read it."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from evalreport.inference.choices import CHOICES
from evalreport.metrics.table import known_names
from evalreport.study.schema.study import StudySpec


class _ForToml(GenerateJsonSchema):
    """TOML has no null, and a key's name needs no title."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        made = super().default_schema(schema)
        return {key: value for key, value in made.items() if value is not None}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema() -> dict[str, Any]:
    made = StudySpec.model_json_schema(schema_generator=_ForToml)
    tables = made["$defs"]
    tables["ComparisonSpec"]["properties"]["method"]["enum"] = list(CHOICES)
    # Any other name may be a metric of the study's own.
    metric = {"anyOf": [{"enum": known_names()}, {"type": "string"}]}
    tables["EvaluationSpec"]["properties"]["metrics"]["items"] = metric
    for table in ("SearchSpec", "ComparisonSpec", "GateSpec"):
        tables[table]["properties"]["metric"] |= metric
    tables["ThresholdSpec"]["properties"]["tune"] |= metric
    return {"$schema": _ForToml.schema_dialect, **made, "title": "evalreport study"}
