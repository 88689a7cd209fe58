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
    """A table, or a `figure` with its numbers. `subject` names its dataset and any model."""

    name: str
    subject: str
    title: str
    table: Table
    figure: Figure | None

    @property
    def heading(self) -> str:
        return f"{self.subject}. {self.title}"


def exhibits(study: Results, views: Sequence[DatasetView], model: str | None) -> list[Exhibit]:
    """The exhibits of each dataset and every model but the baseline, or of one `model` alone."""
    collected: list[Exhibit] = []
    if model is None and len(views) == len(study.datasets):
        blocks = ranking.of_study(study, views)
        collected += _of_section("study", study.title, "ranking", "Ranking", blocks)
    for view in views:
        if model is None:
            for section in outline.DATASET:
                blocks = section.blocks(view)
                collected += _of_section(view.name, view.title, section.key, section.title, blocks)
        for name in view.leaderboard:
            if name == model or (model is None and name != BASELINE):
                owner, subject = f"{view.name}_{name}", f"{view.title}, {view.label(name)}"
                for card in outline.CARD:
                    blocks = card.blocks(view, name)
                    collected += _of_section(owner, subject, card.key, card.title, blocks)
    return list(_numbered(collected))


def _of_section(
    owner: str, subject: str, key: str, title: str, blocks: Blocks
) -> Iterator[Exhibit]:
    for block in leaves(visible(blocks, "html")):
        if not isinstance(block, Table | Figure):
            continue
        name = f"{owner}_{_slug(f'{key} {block.key or block.title}') or 'table'}"
        heading = ", ".join(filter(None, [block.group, block.title]))
        if isinstance(block, Figure):
            # The caption says which rows the numbers come from, and what their intervals are.
            notes = [*block.table.notes, f"As a figure: {block.whole_caption}"]
            yield Exhibit(name, subject, heading, replace(block.table, notes=notes), block)
        else:
            table = replace(block, notes=[block.lead, *block.notes]) if block.lead else block
            yield Exhibit(name, subject, ": ".join(filter(None, [title, heading])), table, None)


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


def _slug(text: str) -> str:
    unaccented = "".join(
        char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char)
    )
    words = re.findall("[a-z0-9]+", unaccented.lower())
    # A section's key is often the first word of its heading.
    return "-".join(words[1:] if words[:1] == words[1:2] else words)[:_LONGEST_SLUG].rstrip("-")
