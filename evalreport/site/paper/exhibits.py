"""Every figure and table of a study's sections, each with a title and a name of its own."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from evalreport.report.blocks import Blocks, leaves, visible
from evalreport.report.charts.kinds import RankChart
from evalreport.report.figures import Figure, Table
from evalreport.report.view import DatasetView
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.site import outline
from evalreport.site.methods.inference import pair_test
from evalreport.site.paper import notes
from evalreport.site.paper.claim import diagram_caption
from evalreport.site.paper.score_caption import Marks, caption, flagged_rows
from evalreport.site.sections import charts, overview, ranking, suite
from evalreport.site.sections.score_table import ScoreTable, score_table, starred

_LONGEST_SLUG = 70
# Sections whose tables' titles need no section's title before them.
_WHOLE_TITLES = {"leaderboard", "mistakes", "operating", "variation", "data", "noise"}
# Papers refer to files by name, so those of these sections and keys are named for another section.
_FILED_UNDER = {
    ("calibration", "calibration"): "curves",
    ("operating", "choosing-a-threshold"): "curves",
    ("fairness", "rates-by-*"): "slices",
}


@dataclass(frozen=True)
class Exhibit:
    """A table, or a `figure` with its numbers. `subject` names any dataset and model.

    It comes from the `section` of a `dataset`'s page, of a `model`'s card or, with neither, of the
    study's page. `key` is its block's, in lower case with hyphens.
    """

    name: str
    subject: str
    title: str
    table: Table
    figure: Figure | None
    dataset: str = ""
    model: str = ""
    section: str = ""
    key: str = ""
    # The source of the table of datasets by models, which TeX and Markdown set in their own way.
    scores: ScoreTable | None = None

    @property
    def heading(self) -> str:
        return f"{self.subject}. {self.title}" if self.subject else self.title


def exhibits(
    study: Results,
    views: Sequence[DatasetView],
    model: str | None,
    datasets: Collection[str] | None = None,
) -> list[Exhibit]:
    """The exhibits of the study, its datasets and every model but the baseline, or of one `model`.

    Given some `datasets`, the pages and cards of the others are not made.
    """
    collected: list[Exhibit] = []
    if model is None and len(views) == len(study.datasets) > 1:
        page, scores = _Page(_own_title(study)), score_table(study, views)
        (table,) = _of_section(page, "scores", "Scores by dataset", [_as_text(scores)])
        collected.append(replace(table, scores=scores))
        for exhibit in _of_section(page, "ranking", "Ranking", ranking.of_study(study, views)):
            collected.append(_for_paper(exhibit, study))
        collected += _of_section(page, "suite", "Suite", suite.of_study(study, views))
        for part in overview.FURTHER:
            collected += _of_section(page, part.key, part.title, part.blocks(study, views))
    for view in views:
        if datasets is not None and view.name not in datasets:
            continue
        if model is None:
            page = _Page(_subject(view), view)
            for section in outline.DATASET:
                collected += _of_section(page, section.key, section.title, section.blocks(view))
        for name in view.leaderboard:
            if name == model or (model is None and name != BASELINE):
                page = _Page(_subject(view, name), view, name)
                for card in outline.CARD:
                    collected += _of_section(page, card.key, card.title, card.blocks(view, name))
    return list(_numbered(collected))


def _as_text(scores: ScoreTable) -> Table:
    """The table of datasets by models for a medium that has no bold."""
    text = caption(scores, Marks(best="A star", void="The word “void”"))
    return replace(scores.table(starred, flagged_rows(scores)), notes=[text])


def _for_paper(exhibit: Exhibit, study: Results) -> Exhibit:
    """One of the ranking's exhibits, which names its test, as a page does only under Method."""
    assert study.ranking
    if exhibit.figure is None:
        note = f"Pairs were compared over the datasets by {pair_test(study.ranking)}."
        return replace(exhibit, table=replace(exhibit.table, notes=[note, *exhibit.table.notes]))
    if not isinstance(exhibit.figure.chart, RankChart):
        return exhibit
    figure = replace(exhibit.figure, caption=diagram_caption(study.ranking), detail="")
    note = "Each model's rank on each dataset. 1 is best, and models that tie share their mean."
    return replace(exhibit, figure=figure, table=replace(exhibit.table, notes=[note]))


def _own_title(study: Results) -> str:
    """The title that a study's author gave it, or "" if it goes by its file's name."""
    return "" if study.title == study.study else study.title


def _subject(view: DatasetView, model: str = "") -> str:
    """A dataset and any model, by title. A bare name is given only if needed, after its kind."""
    subject = view.title
    if subject == view.name:
        subject = f"Dataset {subject}" if len(view.study.datasets) > 1 else _own_title(view.study)
    if not model:
        return subject
    label = view.label(model)
    if view.plain_label(model) == model:
        label = f"{'model' if subject else 'Model'} {label}"
    return f"{subject}, {label}" if subject else label


@dataclass(frozen=True)
class _Page:
    """A dataset's page, a `model`'s card or, with no `view`, the page of several datasets."""

    subject: str
    view: DatasetView | None = None
    model: str = ""


def _of_section(page: _Page, section: str, title: str, blocks: Blocks) -> Iterator[Exhibit]:
    dataset = page.view.name if page.view else ""
    owner = "_".join(filter(None, [dataset, page.model])) or "study"
    for block in leaves(visible(blocks, "html")):
        if not isinstance(block, Table | Figure):
            continue
        key, own = "-".join(_words(block.key or block.title)), [block.group, block.title]
        if isinstance(block, Figure):
            note = notes.of_numbers(page.view, section, block)
            table, figure = replace(block.table, notes=[note, *block.table.notes]), block
            # A figure that is named for its section leaves that name to the section's heading.
            is_bare_metric = page.view is not None and block.title == page.view.metric
            is_named_for_section = key.split("-")[0] == section
            needs_title = section != charts.KEY and (is_named_for_section or is_bare_metric)
        else:
            lead = block.lead or notes.lead(page.view, section)
            table = replace(block, notes=[*filter(None, [lead]), *block.notes])
            figure, needs_title = None, section not in _WHOLE_TITLES or not any(own)
        slug = _slug(f"{_filed_under(section, key)} {key}")
        yield Exhibit(
            f"{owner}_{slug or 'table'}",
            page.subject,
            _said_once([title, *own] if needs_title else own),
            table,
            figure,
            dataset,
            page.model,
            section,
            key,
        )


def _filed_under(section: str, key: str) -> str:
    """The section that an exhibit's name gives."""
    for (own, pattern), other in _FILED_UNDER.items():
        if own == section and fnmatchcase(key, pattern):
            return other
    return section


def _said_once(parts: Sequence[str]) -> str:
    """A title made of its parts, from the widest to the narrowest, less any that another has."""

    def has(whole: str, part: str) -> bool:
        # Only a capital that opens the whole may differ, or a set called "A" would be lost in "a".
        words = rf"(?<!\w){re.escape(part)}(?!\w)"
        return bool(re.search(words, whole) or re.match(words, whole, re.IGNORECASE))

    kept: list[str] = []
    for part in filter(None, ": ".join(parts).split(": ")):
        if not any(has(earlier, part) for earlier in kept if earlier != part):
            kept = [*(earlier for earlier in kept if not has(part, earlier)), part]
    first, *rest = kept or [""]
    return f"{first}: {', '.join(rest)}" if rest else first


def _numbered(unnumbered: Iterable[Exhibit]) -> Iterator[Exhibit]:
    """The exhibits, numbered where need be so that names differ even if case is ignored."""
    taken: set[str] = set()
    for exhibit in unnumbered:
        name, number = exhibit.name, 1
        while name.casefold() in taken:
            number += 1
            name = f"{exhibit.name}-{number}"
        taken.add(name.casefold())
        yield replace(exhibit, name=name)


def _words(text: str) -> list[str]:
    unaccented = "".join(
        char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char)
    )
    return re.findall("[a-z0-9]+", unaccented.lower())


def _slug(text: str) -> str:
    words = _words(text)
    # A section's key is often the first word of its heading.
    return "-".join(words[1:] if words[:1] == words[1:2] else words)[:_LONGEST_SLUG].rstrip("-")
