"""Each sentence on probabilities, on both sides of its threshold, and the check beside it."""

from types import SimpleNamespace

import pytest

from evalreport.report.blocks import Paragraph
from evalreport.report.markdown import render_blocks
from evalreport.topics.calibration import section
from evalreport.topics.calibration.checks import poorly_calibrated
from tests.report import factory
from tests.report.filled import blocks, view_of


def record(share=0.5, **fields):
    """A calibration that is trusted, but for these fields."""
    part = {"predicted": share, "observed": share, "low": share - 0.01, "high": share + 0.01}
    spread = {"edges": [0, 0.5, 1], "shares": [0.5, 0.5]}
    sound = {"event": "positive", "error": 0.01, "margin": 0.04, "cases": 500, "spread": spread}
    return sound | {"bins": [part | {"rows": 1000}]} | fields


def fault(predicted, observed, start=None, end=None):
    ends = {"start": start or predicted, "end": end or predicted}
    return {"faults": [ends | {"predicted": predicted, "observed": observed}]}


def fitted(name, value, reach):
    return {name: {"value": value, "low": value - reach, "high": value + reach}}


def binned(error, low):
    part = {"predicted": 0.4, "observed": 0.48, "low": low, "high": 0.55, "rows": 1000}
    return {"error": error, "bins": [part]}


def dataset_of(*records, clinic=None):
    dataset = factory.dataset(["A", "B", "C"][: len(records)]) | {"findings": []}
    for i, calibration in enumerate(records):
        dataset["models"][f"m{i}"]["curves"]["calibration"] = calibration
    if clinic:
        dataset |= factory.cohorts(clinic=factory.cohort("Clinic"))
        curves = dataset["models"]["m0"]["curves"] | {"calibration": clinic}
        dataset["models"]["m0"]["external"] = {"clinic": {"curves": curves}}
    return dataset


def said(dataset, model="m0"):
    return render_blocks(blocks(dataset, "calibration", model, Paragraph))


def notes(dataset):
    result = view_of(dataset).dataset
    remarks = poorly_calibrated(SimpleNamespace(dataset=result, result=result.models["m0"]))
    return remarks and [remark.message for remark in remarks]


OFF, SLIGHT, DOUBT = "cannot be taken at face value", "are slightly off", "are in doubt"
UNKNOWN, TRUSTED = "show no clear error", "can be trusted"


@pytest.mark.parametrize(
    ("calibration", "claim", "grounds"),
    [
        (record(cases=100), TRUSTED, "off by 4.0 percentage points"),
        (record(cases=99), UNKNOWN, "the rarer class has only 99 rows"),
        (record(0.9, event="likeliest", cases=7), UNKNOWN, "is wrong in only 7 rows"),
        (record(0.1, event="likeliest", cases=7), UNKNOWN, "is right in only 7 rows"),
        (record(0.9, event="likeliest", cases=0), UNKNOWN, "is never wrong"),
        (record(margin=0.05), TRUSTED, "5.0 percentage points"),
        (record(margin=0.051), UNKNOWN, "5.1 percentage points"),
        (record(0.055, margin=0.027), TRUSTED, "2.7 percentage points"),
        (record(0.055, margin=0.028), UNKNOWN, "2.8 percentage points"),
        (record(0.945, margin=0.028), UNKNOWN, "2.8 percentage points"),
        (record(**fitted("slope", 0.91, 0.01)), TRUSTED, "could be off"),
        (record(**fitted("slope", 0.89, 0.01)), DOUBT, "too extreme: the calibration slope is"),
        (record(**fitted("slope", 1.3, 0.29)), DOUBT, "too timid"),
        (record(**fitted("slope", 1.3, 0.31)), TRUSTED, "could be off"),
        (record(**fitted("intercept", -0.3, 0.1)), DOUBT, "too high on the whole"),
        (record(**fitted("intercept", 0.3, 0.1)), DOUBT, "too low on the whole"),
        (record(**fault(0.8, 0.6, 0.7, 0.9)), OFF, "too high from 70.0% to 90.0%"),
        (record(**fault(0.2, 0.4)), OFF, "too low near 20.0%: where it says 20.0%, about 40.0%"),
        (record(0.99, event="likeliest", **fault(1, 0.996)), SLIGHT, "about 99.6% are right"),
        (record(0.99, event="likeliest", **fault(1, 0.989)), OFF, "about 98.9% are right"),
        (record(0.11, **fault(0.002, 0.008)), SLIGHT, "about 0.8% are “yes”"),
        (record(0.09, **fault(0.002, 0.008)), OFF, "about 0.8% are “yes”"),
        (record(0.89, **fault(0.998, 0.992)), SLIGHT, "too high"),
        (record(0.91, **fault(0.998, 0.992)), OFF, "too high"),
        (record(**fault(0.002, 0.008, end=0.2)), OFF, "from 0.2% to 20.0%"),
        (record(0.01, **fault(0.0015, 0.001)), OFF, "says 0.15%, about 0.10%"),
        (record(**binned(0.05, 0.431)), OFF, "says 40.0%, about 48.0%"),
        (record(**binned(0.05, 0.429)), TRUSTED, "could be off"),
        (record(**binned(0.049, 0.431)), TRUSTED, "could be off"),
    ],
)
def test_card_glance_page_and_check_give_one_verdict(calibration, claim, grounds):
    dataset = dataset_of(calibration)
    view = view_of(dataset)
    assert said(dataset).startswith(f"**Its probabilities {claim}")
    assert grounds in said(dataset)
    assert section.glance_of_model(view, "m0").startswith(f"Its probabilities {claim}")
    for text in (said(dataset, None), section.glance_of_dataset(view)):
        assert text.startswith(f"The probabilities of A {claim}")
    assert [OFF in note for note in notes(dataset)] == [True] * (claim == OFF)


@pytest.mark.parametrize(
    ("reaches", "where"),
    [
        ([0.21, 0.1, 0.1, 0.21, 0.21], "under 10.0% and above 70.0%."),
        ([0.1, 0.1, 0.21, 0.1, 0.21], "near 50.0% and above 90.0%."),
        ([0.1, 0.21, 0.21, 0.21, 0.1], "from 30.0% to 70.0%."),
        ([0.19] * 5, ""),
    ],
)
def test_stretches_of_little_data_are_named_apart(reaches, where):
    x = [0.1, 0.3, 0.5, 0.7, 0.9]
    band = {"x": x, "low": [a - b for a, b in zip(x, reaches, strict=True)], "high": x}
    assert said(dataset_of(record(band=band))).partition("to judge them ")[2] == where


def test_the_page_names_models_by_verdict_and_begins_with_the_recommended_one():
    dataset = dataset_of(record(), record(**fault(0.8, 0.6)), record())
    dataset["conclusion"]["recommended"] = ["m1"]
    assert said(dataset, None) == (
        f"The probabilities of B {OFF}. Those of A and C {TRUSTED} on rows like these."
    )


@pytest.mark.parametrize("is_off", [True, False])
def test_a_fault_on_an_external_set_reaches_the_glance_the_page_and_the_check(is_off):
    dataset = dataset_of(record(), clinic=record(**fault(0.2, 0.6)) if is_off else record(cases=9))
    glance = section.glance_of_model(view_of(dataset), "m0")
    for text in (said(dataset), said(dataset, None), glance, "".join(notes(dataset))):
        assert (f"{OFF} in Clinic" in text) == is_off


@pytest.mark.parametrize("is_doubted", [True, False])
def test_the_section_opens_with_the_glances_verdict_and_trusts_nothing_beside_a_fault(is_doubted):
    dataset = dataset_of(record(), clinic=record(**fitted("slope", 0.8 if is_doubted else 1, 0.1)))
    claim = f"{DOUBT} in Clinic" if is_doubted else TRUSTED
    assert section.glance_of_model(view_of(dataset), "m0").startswith(f"Its probabilities {claim}")
    assert said(dataset).startswith(f"**Its probabilities {claim}")
    assert said(dataset, None).startswith(f"The probabilities of A {claim}")
    assert (said(dataset) + said(dataset, None)).count(TRUSTED) == (0 if is_doubted else 2)


def test_one_fault_on_several_external_sets_is_one_sentence():
    dataset = dataset_of(record(), clinic=record(**fault(0.2, 0.6)))
    dataset["cohorts"]["ward"] = factory.cohort("Ward")
    external = dataset["models"]["m0"]["external"]
    external["ward"] = external["clinic"]
    assert said(dataset, None) == f"The probabilities of A {OFF} in Clinic and in Ward."


def test_a_void_model_is_faulted_but_never_trusted():
    dataset = dataset_of(record(), record(**fault(0.8, 0.6)))
    for model in ("m0", "m1"):
        dataset["models"][model]["void"] = [{"code": "duplicate-rows", "reason": "saw copies"}]
    glance = section.glance_of_model(view_of(dataset), "m0")
    assert TRUSTED not in said(dataset) + said(dataset, None) + glance
    assert "void" in said(dataset)
    assert OFF in said(dataset, "m1")


def test_without_probabilities_there_is_no_section_glance_or_check():
    dataset = dataset_of(None)
    view = view_of(dataset)
    assert said(dataset) == said(dataset, None) == ""
    assert section.glance_of_model(view, "m0") == section.glance_of_dataset(view) == ""
    assert notes(dataset) is None
