"""The generated reference pages are current, and leave nothing out."""

import json
import re

import pytest

from evalreport.commands.schema import schema
from evalreport.results import Results
from scripts import reference
from tests.docs.manual import read


def sections(name):
    """A generated page's text, by heading. What comes before the first is under ""."""
    opening, *rest = read(reference.FOLDER / name).split("\n## ")
    return {"": opening} | dict(section.split("\n", 1) for section in rest)


def listed(section):
    """The names that begin a section's items."""
    return set(re.findall(r"`(\w+)", " ".join(re.findall(r"^- ([^:\n]*)", section, re.MULTILINE))))


# The lowest typer, beside the newest click, loses the help of arguments.
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.frozen) if name == "commands.md" else name
        for name in reference.PAGES
    ],
)
def test_a_committed_page_is_what_the_source_gives(name):
    assert read(reference.FOLDER / name) == reference.page(name), "Run `make docs`."


def test_each_table_of_a_study_has_an_item_for_each_of_its_keys_and_no_other():
    top, page = schema(), sections("study.md")
    paths = reference.table_paths(top)
    assert paths.keys() == top["$defs"].keys()
    tables = {reference.toml_header(path): top["$defs"][name] for name, path in paths.items()}
    for heading, table in {"": top, **tables}.items():
        assert listed(page[heading]) == table["properties"].keys()
        for key, value in table["properties"].items():
            inherited = top["$defs"].get(value.get("$ref", "").rpartition("/")[2], {})
            assert (inherited | value)["description"], key
            for choice in value.get("enum", ()):
                assert re.search(f'`"?{re.escape(choice)}"?`', page[heading]), (key, choice)


@pytest.mark.parametrize(("name", "command"), reference.commands().items())
def test_a_command_has_its_options_in_the_manual_and_an_example_in_its_help(name, command):
    section = sections("commands.md")[f"`{name}`"]
    assert name in command.epilog
    for parameter in command.params:
        if parameter.opts[0].startswith("-") and not parameter.hidden:
            assert re.search(rf"`{parameter.opts[-1]}[` ]", section), parameter.opts


def test_each_record_of_the_results_has_a_section_with_all_of_its_fields():
    top, page = Results.model_json_schema(), sections("results.md")
    documented = sorted(
        json.dumps(sorted(listed(text))) for heading, text in page.items() if heading
    )
    records = [top, *(record for record in top["$defs"].values() if "properties" in record)]
    assert documented == sorted(json.dumps(sorted(record["properties"])) for record in records)
