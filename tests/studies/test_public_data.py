"""Studies of public data give the numbers that a textbook printed or scikit-learn computed."""

import json

import pytest


@pytest.mark.system
@pytest.mark.frozen
@pytest.mark.parametrize(
    "study", ["obesity", "obesity_cv", "bank", "energy", "parkinsons", "bikes"]
)
def test_study_gives_the_expected_numbers_and_findings(study, shared, project):
    expected = json.loads((shared / "studies/expected.json").read_text())
    results = project.results(shared / f"studies/{study}.toml")
    cases = [case for case in expected["numbers"] if case["study"] == study]
    assert cases
    for case in cases:
        score = results.datasets[case["dataset"]].models[case["model"]].metrics[case["metric"]]
        assert getattr(score, case["field"]) == pytest.approx(
            case["expected"], abs=case["tolerance"]
        ), case
    for case in (case for case in expected["findings"] if case["study"] == study):
        codes = {finding.code for finding in results.datasets[case["dataset"]].findings}
        assert (case["code"] in codes) == case["present"], case
    assert not [c for dataset in results.datasets.values() for c in dataset.checks if c.reason]
