"""What a build tells whoever is watching."""


class Progress:
    """Says nothing. The command line overrides it."""

    def start(self, label: str, fits: int) -> None:
        """Work on one dataset begins."""

    def advance(self, fits: int) -> None:
        """That many more rows of its plan are settled."""

    def finish(self) -> None:
        """Work on the dataset has ended, for whatever reason."""
