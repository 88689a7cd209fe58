"""Every figure and table of a study's sections, each with a title and a name of its own."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from evalreport.report.blocks import Blocks, leaves, visible
from evalreport.report.figures import Figure, Table
from evalreport.report.view import DatasetView
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.site import outline
from evalreport.site.sections import ranking

_LONGEST_SLUG = 70


@dataclass(frozen=True)
class Exhibit:
    """A table, or a `figure` with its numbers. `subject` names its dataset and any model.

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

    @property
    def heading(self) -> str:
        return f"{self.subject}. {self.title}"


@dataclass(frozen=True)
class _Page:
    """The study's page, a dataset's or a model's card, as its exhibits name it."""

    subject: str
    dataset: str = ""
    model: str = ""


def exhibits(study: Results, views: Sequence[DatasetView], model: str | None) -> list[Exhibit]:
    """The exhibits of each dataset and every model but the baseline, or of one `model` alone."""
    collected: list[Exhibit] = []
    if model is None and len(views) == len(study.datasets):
        blocks = ranking.of_study(study, views)
        collected += _of_section(_Page(study.title), "ranking", "Ranking", blocks)
    for view in views:
        if model is None:
            page = _Page(view.title, view.name)
            for section in outline.DATASET:
                collected += _of_section(page, section.key, section.title, section.blocks(view))
        for name in view.leaderboard:
            if name == model or (model is None and name != BASELINE):
                page = _Page(f"{view.title}, {view.label(name)}", view.name, name)
                for card in outline.CARD:
                    collected += _of_section(page, card.key, card.title, card.blocks(view, name))
    return list(_numbered(collected))


def _of_section(page: _Page, section: str, title: str, blocks: Blocks) -> Iterator[Exhibit]:
    owner = "_".join(filter(None, [page.dataset, page.model])) or "study"
    for block in leaves(visible(blocks, "html")):
        if isinstance(block, Figure):
            # The caption says which rows the numbers come from, and what their intervals are.
            notes = [*block.table.notes, f"As a figure: {block.whole_caption}"]
            table, figure = replace(block.table, notes=notes), block
            parts = [block.group, block.title]
        elif isinstance(block, Table):
            notes = [*filter(None, [block.lead]), *block.notes]
            table, figure = replace(block, notes=notes), None
            parts = [title, block.group, block.title]
        else:
            continue
        key = block.key or block.title
        yield Exhibit(
            f"{owner}_{_slug(f'{section} {key}') or 'table'}",
            page.subject,
            _said_once(parts),
            table,
            figure,
            page.dataset,
            page.model,
            section,
            "-".join(_words(key)),
        )


def _said_once(parts: Sequence[str]) -> str:
    """A title made of its parts, from the widest to the narrowest, less any that another has."""

    def has(whole: str, part: str) -> bool:
        # Only a capital that opens the whole may differ, or a set called "A" would be lost in "a".
        words = rf"(?<!\w){re.escape(part)}(?!\w)"
        return bool(re.search(words, whole) or re.match(words, whole, re.IGNORECASE))

    kept: list[str] = []
    for part in filter(None, parts):
        if not any(has(earlier, part) for earlier in kept):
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
