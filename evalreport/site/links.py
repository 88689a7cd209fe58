"""The relative URLs between a site's pages."""

from dataclasses import dataclass

from evalreport.site.interactive import BUNDLE


@dataclass(frozen=True)
class Links:
    """Builds one page's relative URLs.

    `folder` is the path from the page to the study's folder, or None in the single-file report.
    """

    folder: str | None
    # Whether each dataset has a page of its own.
    apart: bool = False

    @property
    def root(self) -> str | None:
        return None if self.folder is None else f"{self.folder}../"

    @property
    def bundle(self) -> str:
        return f"{self.root}{BUNDLE}"

    def study(self, anchor: str = "") -> str:
        if not self.folder:
            return f"#{anchor or 'top'}"
        return f"{self.folder}index.html" + (f"#{anchor}" if anchor else "")

    def dataset(self, name: str) -> str:
        if self.apart and self.folder is not None:
            return f"{self.folder}{name}/index.html"
        return self.study(f"{name}.conclusion")

    def card(self, dataset: str, model: str) -> str:
        if self.folder is None:
            return f"#{dataset}.card.{model}"
        return f"{self.folder}{dataset}/{model}.html"

    @staticmethod
    def section(dataset: str, model: str, key: str) -> str:
        """The anchor of a section of a model's card or, with no `model`, of a dataset's page."""
        return f"{dataset}.card.{model}.{key}" if model else f"{dataset}.{key}"
