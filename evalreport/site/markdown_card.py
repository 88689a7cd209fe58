"""A model card as Markdown, with the front matter that the Hugging Face Hub reads."""

import math
import re
from collections.abc import Iterable

from evalreport.report import gfm
from evalreport.report.gfm import one_line
from evalreport.report.markdown import render_blocks
from evalreport.report.section import FilledSection
from evalreport.report.view import DatasetView, TestSetView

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


_STRING = "tag:yaml.org,2002:str"


class _Quoted(str):
    """Text that YAML must quote, since its versions disagree on which bare words are text."""


def render_card(view: DatasetView, model: str, sections: Iterable[FilledSection]) -> str:
    parts = [front_matter(view, model), f"# {gfm.escape(view.label(model))}"]
    for section in sections:
        body = render_blocks(section.markdown)
        if section.title and body:
            parts.append(f"## {gfm.escape(section.title)}")
        parts.append(body)
    return gfm.document(parts)


def front_matter(view: DatasetView, model: str) -> str:
    # Imported late, since a build that finds its pages in the cache writes none.
    import yaml

    class Dumper(yaml.SafeDumper):
        pass

    Dumper.add_representer(
        _Quoted, lambda dumper, text: dumper.represent_scalar(_STRING, one_line(text), style='"')
    )
    fields = _metadata(view, model)
    text = yaml.dump(fields, Dumper=Dumper, sort_keys=False, allow_unicode=True, width=math.inf)
    return f"---\n{text if fields else ''}---"


def _metadata(view: DatasetView, model: str) -> dict[str, object]:
    result = view.dataset.models[model]
    fields: dict[str, object] = {} if view.dataset.graded else {"pipeline_tag": _task(view)}
    fields |= _licence(result.card.license or "")
    results = [*filter(None, (_result(view, model, s) for s in [view.internal, *view.cohorts]))]
    # Void scores are omitted, since the Hub would show them without the warning.
    if results and not result.void:
        fields["model-index"] = [{"name": _Quoted(view.label(model)), "results": results}]
    return fields


def _task(view: DatasetView) -> str:
    """The Hub's name for the task. Graded items do not say what theirs was."""
    return "other" if view.dataset.graded else f"tabular-{view.dataset.task}"


def _licence(given: str) -> dict[str, str]:
    identifier = "-".join(given.lower().split())
    if not identifier:
        return {}
    if identifier in _LICENSES.split():
        return {"license": _Quoted(identifier)}
    # The Hub refuses a name with any other character.
    name = "-".join(re.findall(r"[a-z0-9.]+", identifier)).strip(".-")
    return {"license": _Quoted("other")} | ({"license_name": _Quoted(name)} if name else {})


def _result(view: DatasetView, model: str, test_set: TestSetView) -> dict[str, object] | None:
    """A model's scores on one test set, if it has any."""
    split: str
    if test_set.is_internal:
        split, suffix = "test" if view.one_split else "cross_validation", ""
    elif test_set.is_final:
        split, suffix = "final_test", " (final test)"
    else:
        split, suffix = _Quoted(f"external_{test_set.name}"), f" ({test_set.title})"
    metrics = [
        {
            "type": _Quoted(name),
            "name": _Quoted(view.metric_title(name) + suffix),
            "value": score.value,
        }
        for name, score in test_set.scores(model).items()
        if score.value is not None
    ]
    if not metrics:
        return None
    identifier = re.sub(r"[^A-Za-z0-9_-]", "_", view.name)
    dataset = {"type": _Quoted(identifier), "name": _Quoted(view.title), "split": split}
    return {"task": {"type": _task(view)}, "dataset": dataset, "metrics": metrics}
