import json

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("browser")]


def test_the_slider_starts_at_the_confusion_matrix_and_moves_to_flagging_all(tab, site):
    results = json.loads((site / "one/results.json").read_text(encoding="utf-8"))
    dataset = results["datasets"]["pets"]
    matrix = dataset["models"]["linear"]["class_report"]["confusion"]
    yes = dataset["classes"].index(dataset["positive"])
    caught, missed, alarms = matrix[yes][yes], matrix[yes][1 - yes], matrix[1 - yes][yes]
    slider = tab.open("classification card").locator(".slider")
    cells = slider.locator("dd")
    assert cells.all_inner_texts()[:4] == ["0.5 (in use)", *map(str, (caught, missed, alarms))]
    slider.get_by_role("slider", name="Threshold").press("Home")
    everything = (0, caught + missed, 0, sum(matrix[1 - yes]))
    assert cells.all_inner_texts()[:4] == [*map(str, everything)]
    assert tab.errors == []


def test_without_scripts_there_is_no_slider(scriptless):
    slider = scriptless.open("classification card").locator(".slider")
    expect(slider).to_have_count(1)
    expect(slider).to_be_hidden()
