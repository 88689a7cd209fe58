"""The charts of a study's pages by name, as Altair charts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evalreport.core.errors import InputError, Problem
from evalreport.report.charts.own import with_model_colours
from evalreport.report.charts.vega import Spec
from evalreport.report.portable import portable
from evalreport.report.text import printable
from evalreport.report.view import DatasetView, dataset_views
from evalreport.results import Results
from evalreport.site.palette import with_real_colours
from evalreport.site.paper.exhibits import Exhibit, exhibits
from evalreport.site.paper.figures import chart_of
from evalreport.site.sections import charts

if TYPE_CHECKING:
    import altair as alt

# Sections of unlike charts, which go by their own keys. Any other lends its key to its first chart.
_MIXED = {"curves", "mistakes", "operating"}


@dataclass(frozen=True)
class _Entry:
    """A chart under the name that is listed. It also answers to its `aliases`."""

    name: str
    aliases: Sequence[str]
    exhibit: Exhibit


def chart_names(results: Results) -> list[str]:
    """The name of each chart of the study's page, then of the cards, and then the study's own."""
    entries = _entries(exhibits(results, dataset_views(results), None))
    ours = [entry.name for entry in sorted(entries, key=lambda entry: bool(entry.exhibit.model))]
    return [*dict.fromkeys([*ours, *(n for n, own in results.charts.items() if own.spec)])]


def as_altair(
    results: Results, name: str, dataset: str | None, model: str | None
) -> "alt.TopLevelMixin":
    """A chart by its name. A study's own chart hides one of ours that has the same name."""
    views = dataset_views(results)
    if dataset is not None and dataset not in results.datasets:
        raise _refusal(f'There is no dataset "{dataset}".', [*results.datasets])
    if name in results.charts and dataset is None and model is None:
        return _altair(with_real_colours(_own(results, views, name)))
    views = [view for view in views if dataset in (None, view.name)]
    model = None if model is None else _model_named(model, views)
    exhibit = _exhibit(results, views, name, dataset, model)
    assert exhibit.figure
    spec: Spec = with_real_colours(portable(chart_of(exhibit.figure), exhibit.figure.legend))
    title = {"text": printable(exhibit.title)}
    # Side by side, two cards' or datasets' charts would look alike.
    if exhibit.model or (exhibit.dataset and len(results.datasets) > 1):
        title["subtitle"] = printable(exhibit.subject)
    return _altair(spec | {"title": title, "description": printable(exhibit.figure.whole_caption)})


def _altair(spec: Spec) -> "alt.TopLevelMixin":
    """A chart of Altair's own classes at each level. `from_dict` gives parts that lack methods."""
    import altair as alt

    parts = dict(spec)
    if "mark" in spec:
        parts["mark"] = alt.MarkDef(**spec["mark"])
        parts["encoding"] = alt.FacetedEncoding(**spec["encoding"])
        return alt.Chart(**parts)
    if "facet" in spec:
        parts["spec"] = _altair(spec["spec"])
        return alt.FacetChart(**parts)
    compounds: dict[str, Callable[..., alt.TopLevelMixin]] = {
        "layer": alt.LayerChart,
        "concat": alt.ConcatChart,
        "hconcat": alt.HConcatChart,
        "vconcat": alt.VConcatChart,
    }
    (key,) = spec.keys() & compounds.keys()
    return compounds[key](**spec | {key: [*map(_altair, spec[key])]})


def _own(results: Results, views: Sequence[DatasetView], name: str) -> Spec:
    chart = results.charts[name]
    if chart.spec is None:
        raise _refusal(f'The chart "{name}" is missing, since {chart.error}')
    return {"title": chart.title} | with_model_colours(chart.spec, charts.model_colours(views))


def _entries(available: Sequence[Exhibit]) -> list[_Entry]:
    """Our own charts among some exhibits, each with a name that no other on its page has."""
    entries, taken = [], set[tuple[str, str, str]]()
    for exhibit in available:
        if exhibit.figure and exhibit.section != charts.KEY:
            # As the name of its file in a paper, without the dataset and model.
            filed = exhibit.name.rpartition("_")[2]
            short = exhibit.key if exhibit.section in _MIXED else exhibit.section
            page = exhibit.dataset, exhibit.model
            name = short if short and (*page, short) not in taken else filed
            taken.add((*page, name))
            entries.append(_Entry(name, (filed, exhibit.key, exhibit.section), exhibit))
    return entries


def _exhibit(
    results: Results,
    views: Sequence[DatasetView],
    name: str,
    dataset: str | None,
    model: str | None,
) -> Exhibit:
    entries = _entries(exhibits(results, views, model))
    # On each page, a chart of that name comes before one that only answers to it.
    by_page: dict[tuple[str, str], Exhibit] = {}
    for entry in sorted(entries, key=lambda entry: entry.name != name):
        if name == entry.name or (name and name in entry.aliases):
            by_page.setdefault((entry.exhibit.dataset, entry.exhibit.model), entry.exhibit)
    if not by_page:
        raise _unknown(results, name, dataset, model, [entry.name for entry in entries])
    if ("", "") in by_page:
        return by_page["", ""]
    if len(views) > 1:
        datasets = [of_dataset for of_dataset, _ in by_page]
        raise _refusal(f'The chart "{name}" is drawn for each dataset, so give dataset=.', datasets)
    page = views[0].name, model or ""
    if page not in by_page:
        models = [of_model for _, of_model in by_page]
        raise _refusal(f'The chart "{name}" is on the models\' cards, so give model=.', models)
    return by_page[page]


def _unknown(
    results: Results, name: str, dataset: str | None, model: str | None, names: Sequence[str]
) -> InputError:
    if dataset is None and model is None:
        return _refusal(f'There is no chart "{name}".', chart_names(results))
    place = f'The card of "{model}"' if model else f'The dataset "{dataset}"'
    message = f'{place} has no chart "{name}".'
    if name in chart_names(results):
        message += f" Another page has: change or leave out {'model' if model else 'dataset'}=."
    return _refusal(message, names)


def _model_named(given: str, views: Sequence[DatasetView]) -> str:
    """The name of the model that has this name or, failing that, this title."""
    titles = {model: view.plain_label(model) for view in views for model in view.leaderboard}
    titled = [model for model, title in titles.items() if title == given]
    if given in titles:
        return given
    if len(titled) > 1:
        raise _refusal(f'Several models have the title "{given}", so give a name.', titled)
    if not titled:
        raise _refusal(f'There is no model "{given}".', [*titles])
    return titled[0]


def _refusal(message: str, choices: Sequence[str] = ()) -> InputError:
    listed = f" Choose from: {', '.join(dict.fromkeys(choices))}." if choices else ""
    return InputError([Problem("", "", message + listed, "unknown-name")])
