"""A model card as Markdown, with the front matter that the Hugging Face Hub reads."""

import json
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from evalreport.report import gfm
from evalreport.report.gfm import one_line
from evalreport.report.markdown import render_block
from evalreport.report.section import FilledSection
from evalreport.report.view import DatasetView
from evalreport.results.cohorts import FINAL

# The Hub refuses a card whose licence is not one of its identifiers. These are its general ones.
_LICENSES = """
    afl-3.0 agpl-3.0 apache-2.0 artistic-2.0 bigcode-openrail-m bigscience-bloom-rail-1.0
    bigscience-openrail-m bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear bsl-1.0 c-uda cc
    cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0
    cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0
    cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0
    creativeml-openrail-m ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 gfdl gpl gpl-2.0 gpl-3.0 isc
    lgpl lgpl-2.1 lgpl-3.0 lgpl-lr lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openrail
    openrail++ osl-3.0 other pddl postgresql unknown unlicense wtfpl zlib
"""


def render_card(view: DatasetView, model: str, sections: Iterable[FilledSection]) -> str:
    parts = [front_matter(view, model), f"# {gfm.escape(view.label(model))}"]
    for section in sections:
        if section.title and section.markdown:
            parts.append(f"## {gfm.escape(section.title)}")
        parts += map(render_block, section.markdown)
    return gfm.document(parts)


def front_matter(view: DatasetView, name: str) -> str:
    lines = [] if view.dataset.graded else [f"pipeline_tag: {_task(view)}"]
    lines += _licence(view.dataset.models[name].card.license or "")
    # The Hub would show a void score with nothing beside it.
    cohorts = () if view.dataset.models[name].void else ("", FINAL, *view.externals)
    if results := [line for on in cohorts for line in _result(view, name, on)]:
        lines += ["model-index:", f"- name: {_text(view.label(name))}", "  results:", *results]
    return "\n".join(["---", *lines, "---"])


def _task(view: DatasetView) -> str:
    """Scores do not say what was graded."""
    return "other" if view.dataset.graded else f"tabular-{view.dataset.task}"


def _licence(given: str) -> Iterator[str]:
    identifier = "-".join(given.lower().split())
    if identifier in _LICENSES.split():
        yield f"license: {_text(identifier)}"
    elif identifier:
        yield 'license: "other"'
        # The Hub refuses a name with any other character.
        if name := "-".join(re.findall(r"[a-z0-9.]+", identifier)).strip(".-"):
            yield f"license_name: {_text(name)}"


def _result(view: DatasetView, name: str, cohort: str) -> Iterator[str]:
    scores = view.scores(name, cohort)
    values = {metric: score.value for metric, score in scores.items() if score.value is not None}
    if not values:
        return
    split, suffix = "test" if view.one_split else "cross_validation", ""
    if cohort == FINAL:
        split, suffix = "final_test", " (final test)"
    elif cohort:
        split, suffix = _text(f"external_{cohort}"), f" ({view.cohort_title(cohort)})"
    identifier = re.sub(r"[^A-Za-z0-9_-]", "_", view.name)
    yield "  - task:"
    yield f"      type: {_task(view)}"
    yield "    dataset:"
    yield f"      type: {_text(identifier)}"
    yield f"      name: {_text(view.title)}"
    yield f"      split: {split}"
    yield "    metrics:"
    for metric, value in values.items():
        yield f"    - type: {_text(metric)}"
        yield f"      name: {_text(view.metric_title(metric) + suffix)}"
        # YAML 1.1 reads 1e-05 as text.
        yield f"      value: {Decimal(repr(value)):f}"


def _text(text: str) -> str:
    """A YAML string. It is quoted, since versions disagree on which bare words are text."""
    return json.dumps(one_line(text), ensure_ascii=False)
