"""Generates the JSON Schema of study files from the pydantic models that parse them."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from evalreport.inference.choices import CHOICES
from evalreport.metrics.table import known_names
from evalreport.study.schema.study import StudySpec


class _ForToml(GenerateJsonSchema):
    """Generates a schema without nulls, which TOML lacks, and without titles for keys."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        generated = super().default_schema(schema)
        return {key: value for key, value in generated.items() if value is not None}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema() -> dict[str, Any]:
    """The JSON Schema of a study file."""
    generated = StudySpec.model_json_schema(schema_generator=_ForToml)
    tables = generated["$defs"]
    tables["ComparisonSpec"]["properties"]["method"]["enum"] = list(CHOICES)
    # Any string is allowed too, since a study may define custom metrics.
    metric = {"anyOf": [{"enum": known_names()}, {"type": "string"}]}
    tables["EvaluationSpec"]["properties"]["metrics"]["items"] = metric
    for table in ("SearchSpec", "ComparisonSpec", "GateSpec"):
        tables[table]["properties"]["metric"] |= metric
    tables["ThresholdSpec"]["properties"]["tune"] |= metric
    return {"$schema": _ForToml.schema_dialect, **generated, "title": "evalreport study"}
