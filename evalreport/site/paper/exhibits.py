"""Every figure and table of a study's sections, each with a title and a name of its own."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from evalreport.report.blocks import (
    Block,
    Blocks,
    Container,
    Details,
    Paragraph,
    Subheading,
    Text,
    visible,
)
from evalreport.report.figures import Cell, Figure, Table
from evalreport.report.view import DatasetView
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.site import outline
from evalreport.site.sections import ranking

_LONGEST_SLUG = 70
# Subheadings of one table, after which their section goes on.
_OF_ONE_TABLE = {("Against the others",)}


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


@dataclass(frozen=True)
class _Found:
    """A block with the headings above it, and the paragraph that introduces it."""

    headings: tuple[str, ...]
    lead: str
    table: Table
    figure: Figure | None = None


def exhibits(study: Results, views: Sequence[DatasetView], model: str | None) -> list[Exhibit]:
    """Those of each dataset and of every model but the baseline, or of the one that is named."""
    found: list[Exhibit] = []
    if model is None and len(views) == len(study.datasets):
        blocks = ranking.of_study(study, views)
        found += _of_section("study", study.title, "ranking", "Ranking", blocks)
    for view in views:
        for section in outline.DATASET if model is None else ():
            blocks = section.blocks(view)
            found += _of_section(view.name, view.title, section.key, section.title, blocks)
        for name in view.leaderboard:
            if name == model or (model is None and name != BASELINE):
                owner, subject = f"{view.name}_{name}", f"{view.title}, {view.label(name)}"
                for card in outline.CARD:
                    blocks = card.blocks(view, name)
                    found += _of_section(owner, subject, card.key, card.title, blocks)
    return list(_numbered(found))


def _of_section(
    owner: str, subject: str, key: str, title: str, blocks: Blocks
) -> Iterator[Exhibit]:
    found = _told_apart(_rejoined(_walk(visible(blocks, "html"), (), "")))
    for each in found:
        said = ", ".join(each.headings)
        table = each.table
        if each.figure:
            # It says which rows the numbers come from, and what their intervals are.
            table = replace(table, notes=[*table.notes, f"As a figure: {each.figure.caption}"])
        elif each.lead:
            table = replace(table, notes=[each.lead, *table.notes])
        yield Exhibit(
            name=f"{owner}_{_slug(f'{key} {said}') or 'table'}",
            subject=subject,
            title=said if each.figure else ": ".join(filter(None, [title, said])),
            table=table,
            figure=each.figure,
        )


def _walk(blocks: Iterable[Block | None], above: tuple[str, ...], lead: str) -> Iterator[_Found]:
    subheading: tuple[str, ...] = ()
    label: tuple[str, ...] = ()
    # What introduces one subheading's blocks says nothing of the next one's.
    shared = lead
    for block in blocks:
        headings = (*above, *subheading)
        match block:
            case Subheading(text):
                subheading, label, lead = (text,), (), shared
            case Paragraph(text, "figure-title"):
                label = (_plain(text),)
            case Paragraph(text, "lead"):
                lead = _plain(text)
                shared = shared if subheading else lead
            case Figure():
                yield _Found((*headings, block.title), lead, block.table, block)
            case Table():
                yield _Found((*headings, *label), lead, block)
                subheading, label = () if subheading in _OF_ONE_TABLE else subheading, ()
            case Details(summary, content):
                noun = re.sub(r"^(Show the|Show|Its) ", "", summary)
                yield from _walk(content, (*headings, noun), lead)
            case _ if isinstance(block, Container):
                yield from _walk(block.content, headings, lead)


def _rejoined(found: Iterable[_Found]) -> list[_Found]:
    """A page folds the end of a long table under "More …". Here it is one table again."""
    whole: list[_Found] = []
    for each in found:
        continues = each.headings and each.headings[-1].startswith("More ") and not each.figure
        if continues and whole and (start := whole[-1].table).columns == each.table.columns:
            table = replace(start, rows=[*start.rows, *each.table.rows])
            whole[-1] = replace(whole[-1], table=table)
        else:
            whole.append(each)
    return whole


def _told_apart(found: list[_Found]) -> list[_Found]:
    """Tables under the same headings are also named for a first or second column that differs."""

    def head(each: _Found, at: int) -> str:
        return "".join(c.text if isinstance(c, Cell) else c for c in each.table.columns[at:][:1])

    def extended(each: _Found, at: int) -> _Found:
        heads = {head(other, at) for other in found if other.headings == each.headings}
        if each.figure or len(heads) == 1:
            return each
        return replace(each, headings=(*each.headings, head(each, at)))

    for at in (0, 1):
        found = [extended(each, at) for each in found]
    return found


def _numbered(found: Iterable[Exhibit]) -> Iterator[Exhibit]:
    """Names that differ even on a file system that ignores case."""
    taken: set[str] = set()
    for exhibit in found:
        name, number = exhibit.name, 1
        while name.casefold() in taken:
            number += 1
            name = f"{exhibit.name}-{number}"
        taken.add(name.casefold())
        yield replace(exhibit, name=name)


def _plain(text: Text) -> str:
    return "".join(piece if isinstance(piece, str) else piece.text for piece in text)


def _slug(text: str) -> str:
    unaccented = "".join(
        char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char)
    )
    words = re.findall("[a-z0-9]+", unaccented.lower())
    # A section's key is often the first word of its heading.
    return "-".join(words[1:] if words[:1] == words[1:2] else words)[:_LONGEST_SLUG].rstrip("-")
