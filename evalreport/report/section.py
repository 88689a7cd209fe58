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
    html: list[Block]
    markdown: list[Block]

    def without_charts(self) -> "FilledSection":
        """The section with Markdown's blocks for HTML too, since they put charts into tables."""
        return replace(self, html=self.markdown) if any(charts_in(self.html)) else self


@dataclass(frozen=True)
class Section(Generic[_P]):
    """A part of a page, shown where `blocks` yields any. Its `key` ends its public anchor.

    With no key, HTML gives it no heading and no entry in the contents. A topic's section stands
    `after` the shared section with that key.
    """

    # The module of a topic that may list one.
    role: ClassVar[Role] = "section"

    key: str
    title: str
    blocks: Callable[_P, Blocks]
    after: str = ""

    def fill(self, prefix: str, /, *args: _P.args, **kwargs: _P.kwargs) -> FilledSection:
        blocks = list(self.blocks(*args, **kwargs))
        html, markdown = list(visible(blocks, "html")), list(visible(blocks, "markdown"))
        return FilledSection(prefix + self.key if self.key else "", self.title, html, markdown)


class DatasetSection(Section[[DatasetView]]):
    """A section of a dataset's page."""


class CardSection(Section[[DatasetView, str]]):
    """A section of a model's card. Its `blocks` are also given the model's name."""
