"""Handles the Markdown in a study file: embeds its images, and warns of dead links."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

from evalreport.core import limits
from evalreport.report.images import embed, is_file, is_whole, path_of, size_of
from evalreport.report.text import addresses
from evalreport.results.models import SECTIONS
from evalreport.study.problems import Problems
from evalreport.study.study import Study


@dataclass(frozen=True)
class _Passage:
    """The Markdown at one key, and how many `times` report.html may show it."""

    key: str
    text: str
    times: int


def _passages(study: Study) -> Iterator[_Passage]:
    spec = study.spec
    passages = [("description", spec.description, 1)]
    for name, dataset in spec.datasets.items():
        for key in ("description", "source", "license", "citation"):
            passages.append((f"datasets.{name}.{key}", getattr(dataset, key), 1))
    cards = [card for dataset in spec.datasets for card in study.models(dataset).items()]
    for key in dict.fromkeys(["summary", *SECTIONS]):
        overriding = [name for name, model in cards if getattr(model.card, key) is not None]
        passages.append((f"card.{key}", getattr(spec.card, key), len(cards) - len(overriding)))
        for name in dict.fromkeys(overriding):
            text = getattr(spec.models[name].card, key)
            passages.append((f"models.{name}.card.{key}", text, overriding.count(name)))
    return (_Passage(key, text, times) for key, text, times in passages if text and times)


def _images(study: Study, problems: Problems) -> Iterator[tuple[_Passage, Path, str]]:
    """Yields (passage, base folder, address) for each image that refers to a local file."""
    for passage in _passages(study):
        # An address is relative to the folder of the TOML file that contains it.
        start = Path(problems.at(passage.key).place()[0]).parent
        for address in filter(is_file, addresses(passage.text, "image")):
            yield passage, start, address


def image_files(study: Study, problems: Problems) -> list[Path]:
    """The files of the images that the study's text shows."""
    return [start / path_of(address) for _, start, address in _images(study, problems)]


def with_images(study: Study, problems: Problems) -> Study:
    """The study with the images that its text shows embedded."""
    images: dict[str, str] = {}
    total = 0
    for passage, start, address in _images(study, problems):
        at_key = problems.at(passage.key)
        with at_key.catching():
            image = embed(address, start, study.folder, "the study's")
            total += size_of(image) * passage.times
            if images.setdefault(address, image) != image:
                at_key.add(
                    f'"{path_of(address)}" names another image in another of the study\'s '
                    "files. Rename one."
                )
    with problems.catching():
        advice = "An image counts once for each card that shows it. Use fewer, or smaller ones."
        limits.check(total, limits.IMAGE_BYTES_IN_ALL, "shows {} bytes of images", advice)
    return replace(study, images=images)


class _Anchors(HTMLParser):
    """Collects the `id` attributes of an HTML page in `ids`."""

    def __init__(self, page: str) -> None:
        super().__init__()
        self.ids: set[str | None] = set()
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.ids.update(value for name, value in attrs if name == "id")


def dead_links(study: Study, report: str) -> Iterator[str]:
    """Yields a warning for each link in the study's text that is dead in the HTML `report`."""
    # A report is long, and is parsed only if a link names an anchor.
    anchors = cache(lambda: _Anchors(report).ids)
    for passage in _passages(study):
        for address in dict.fromkeys(addresses(passage.text, "link")):
            if is_whole(address) or address in ("", "#"):
                continue
            shown = unquote(address)
            if not address.startswith("#"):
                reason = "which is read without the files around it. Give a full https:// address"
            elif shown[1:] not in anchors():
                reason = "which has no such anchor. Click a heading there to get its address"
            else:
                continue
            yield (
                f'{study.path}: {passage.key}: the link "{shown}" will be dead in report.html, '
                f"{reason}."
            )


def unembedded(study: Study) -> Iterator[str]:
    """A note on each image that is on the web, and so cannot be embedded."""
    for passage in _passages(study):
        for address in dict.fromkeys(addresses(passage.text, "image")):
            if not is_file(address) and not address.startswith("data:"):
                yield (
                    f'{study.path}: {passage.key}: the image "{address}" is shown as a link, since '
                    "pages load nothing from a network. To embed it, save it in the study's folder."
                )
