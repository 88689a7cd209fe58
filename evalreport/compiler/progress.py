"""A build's progress, warnings and remarks, for a command to show."""

import warnings
from functools import cached_property

from evalreport.inputs.inputs import Inputs


class Progress:
    """Counts the fits that `ran` and those `reused`. It prints nothing; a subclass may."""

    ran = reused = 0

    @cached_property
    def inputs(self) -> list[Inputs]:
        """The inputs of each study that has been read so far, even in a build that fails."""
        return []

    @cached_property
    def _remarked(self) -> set[str]:
        return set()

    @cached_property
    def warnings(self) -> list[str]:
        """Warnings about the site. Warnings about the evaluation are findings in the results."""
        return []

    def start(self, label: str, fits: int) -> None:
        """Called when work on a dataset begins, with the number of fits that it plans."""

    def advance(self, fits: int) -> None:
        """Called when that many more fits have run or been reused."""

    def finish(self) -> None:
        """Called when work on the dataset ends, for whatever reason."""

    def tally(self) -> None:
        """Reports the number of fits, once all are done."""
        self.inform(f"Fits: {self.ran:,} ran, {self.reused:,} reused.")

    def write(self) -> None:
        """Called when the pages are ready, just before the site changes."""

    def warn(self, text: str) -> None:
        self.warnings.append(text)

    def remark(self, text: str) -> None:
        """Reports something about files or the cache, which even a quiet command shows."""

    def inform(self, text: str) -> None:
        """Reports something that went as planned."""
        self.remark(text)

    def remark_once(self, text: str) -> None:
        if text not in self._remarked:
            self._remarked.add(text)
            self.remark(text)


class PythonWarnings(Progress):
    """Reports warnings through `warnings.warn`, for callers of the Python API."""

    def warn(self, text: str) -> None:
        warnings.warn(text, stacklevel=4)
