from types import SimpleNamespace

from evalreport.report import summary
from evalreport.results.datasets import DatasetResult
from evalreport.results.findings import Finding


def test_each_warning_gets_a_line_and_notes_get_none():
    findings = [
        Finding(code="few-groups", severity="warning", message="Only 5 groups."),
        Finding(code="overfitting", severity="warning", model="tree", message="A gap."),
        Finding(code="constant-feature", severity="note", message="One value."),
        Finding(code="rare-class", severity="warning", message="One row.", muted=True),
    ]
    dataset = DatasetResult.model_construct(findings=findings)
    results = SimpleNamespace(study="s", datasets={"d": dataset})
    assert list(summary.warnings(results)) == [
        "warning: s/d: Only 5 groups. [few-groups]",
        "warning: s/d/tree: A gap. [overfitting]",
    ]
