"""What a build tells whoever is watching."""

from functools import cached_property

from evalreport.inputs.inputs import Inputs


class Progress:
    """Counts the fits that `ran` and those `reused`. It says nothing; the command line does."""

    ran = reused = 0

    @cached_property
    def inputs(self) -> list[Inputs]:
        """Those of each study so far, even in a build that fails."""
        return []

    @cached_property
    def _remarked(self) -> set[str]:
        return set()

    @cached_property
    def warnings(self) -> list[str]:
        """What is amiss with the site. Warnings about the evaluation are in the results."""
        return []

    def start(self, label: str, fits: int) -> None:
        """Work on one dataset begins."""

    def advance(self, fits: int) -> None:
        """That many more rows of its plan are settled."""

    def finish(self) -> None:
        """Work on the dataset has ended, for whatever reason."""

    def tally(self) -> None:
        """All fits are settled."""
        self.inform(f"Fits: {self.ran:,} ran, {self.reused:,} reused.")

    def write(self) -> None:
        """The pages are ready, and the site is about to change."""

    def warn(self, text: str) -> None:
        self.warnings.append(text)

    def remark(self, text: str) -> None:
        """Something about files or the cache, which even a quiet command says."""

    def inform(self, text: str) -> None:
        """What went as planned."""
        self.remark(text)

    def remark_once(self, text: str) -> None:
        if text not in self._remarked:
            self._remarked.add(text)
            self.remark(text)
