"""A section: one part of a page, with its HTML, its Markdown and its entry in the contents."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Generic, ParamSpec

from evalreport.core.hooks import Role
from evalreport.report.blocks import Block, Blocks, visible
from evalreport.report.figures import charts_in
from evalreport.report.view import DatasetView

_P = ParamSpec("_P")


@dataclass(frozen=True)
class FilledSection:
    """A section's blocks for one dataset or model. It is left out of a medium where it has none."""

    anchor: str
    title: str
    question: str
    html: list[Block]
    markdown: list[Block]

    def without_charts(self) -> "FilledSection":
        """The section with its Markdown blocks used for HTML too, so that tables replace charts."""
        return replace(self, html=self.markdown) if any(charts_in(self.html)) else self


@dataclass(frozen=True)
class Section(Generic[_P]):
    """A part of a page, shown if `blocks` yields anything. Its HTML anchor ends with `key`.

    With an empty key it has no heading or entry in the contents. A topic's section is placed after
    the shared section whose key is `after`. The `title` is the field's name for it, and stands in
    the contents; the heading adds the reader's `question`. `glance` answers that question in one
    line, or gives "": it is shown at the top of a card, and in a dataset's printed summary.
    """

    # The topic module whose `PARTS` may list a section.
    role: ClassVar[Role] = "section"

    key: str
    title: str
    blocks: Callable[_P, Blocks]
    after: str = ""
    question: str = ""
    glance: Callable[_P, str] | None = None

    def fill(self, prefix: str, /, *args: _P.args, **kwargs: _P.kwargs) -> FilledSection:
        blocks = list(self.blocks(*args, **kwargs))
        html, markdown = list(visible(blocks, "html")), list(visible(blocks, "markdown"))
        anchor = prefix + self.key if self.key else ""
        return FilledSection(anchor, self.title, self.question, html, markdown)


class DatasetSection(Section[[DatasetView]]):
    """A section of a dataset's page."""


class CardSection(Section[[DatasetView, str]]):
    """A section of a model's card. Its `blocks` are also given the model's name."""
