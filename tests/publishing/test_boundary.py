"""The boundary names records and fields by string, so a rename could silently drop a guard."""

import pytest

from evalreport.publishing import boundary
from evalreport.results import Results
from evalreport.results.datasets import DatasetResult
from tests.publishing.published import record_kinds


def test_every_record_and_field_that_the_boundary_names_exists():
    kinds = record_kinds(Results)
    names = {kind.__name__ for kind in kinds}
    names |= {f"{kind.__name__}.{field}" for kind in kinds for field in kind.model_fields}
    assert {*boundary._CODE, *boundary._OWN_TERMS, boundary._EXAMPLES} - names == set()


def walked(kind):
    """Each field that the search for parameters enters."""
    for name in boundary._fields_with_code(kind):
        yield f"{kind.__name__}.{name}"
        for inner in record_kinds(kind.model_fields[name].annotation):
            yield from walked(inner)


@pytest.mark.parametrize("place", sorted(boundary._CODE))
def test_the_search_for_parameters_reaches_each_field_that_holds_some(place):
    assert place in set(walked(DatasetResult))


def test_the_search_for_parameters_enters_no_scores_or_curves():
    entered = {place.partition(".")[0] for place in walked(DatasetResult)}
    assert entered == {
        *("DatasetResult", "ModelResult", "Step", "MetricInfo", "Search", "CandidateScore")
    }
