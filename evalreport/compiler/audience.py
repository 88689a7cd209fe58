"""The progress of a build whose pages someone has open, as under `serve`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from evalreport.compiler.progress import Progress


class Audience(Progress, ABC):
    """Is given the open pages as soon as each is rendered, ahead of the rest of the site."""

    @abstractmethod
    def open_pages(self) -> Sequence[str]:
        """The open pages' paths in the site, the most wanted first."""

    @abstractmethod
    def show(self, path: str, text: str) -> None:
        """Called with the new text of an open page, before the site changes."""
