"""What a study's authored text points to: images to embed, and links that may lead nowhere."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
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
    found = [("description", spec.description, 1)]
    for name, dataset in spec.datasets.items():
        for key in ("description", "source", "license", "citation"):
            found.append((f"datasets.{name}.{key}", getattr(dataset, key), 1))
    cards = [card for dataset in spec.datasets for card in study.models(dataset).items()]
    for key in dict.fromkeys(["summary", *SECTIONS]):
        own = [name for name, model in cards if getattr(model.card, key) is not None]
        found.append((f"card.{key}", getattr(spec.card, key), len(cards) - len(own)))
        for name in dict.fromkeys(own):
            text = getattr(spec.models[name].card, key)
            found.append((f"models.{name}.card.{key}", text, own.count(name)))
    return (_Passage(key, text, times) for key, text, times in found if text and times)


def _images(study: Study, problems: Problems) -> Iterator[tuple[_Passage, Path, str]]:
    """The address of each image in a file, with its passage and the folder that it leads from."""
    for passage in _passages(study):
        # As with every path, that is the folder of the file that holds it.
        start = Path(problems.at(passage.key).place()[0]).parent
        for address in filter(is_file, addresses(passage.text, "image")):
            yield passage, start, address


def image_files(study: Study, problems: Problems) -> list[Path]:
    return [start / path_of(address) for _, start, address in _images(study, problems)]


def with_images(study: Study, problems: Problems) -> Study:
    """The study with the images that it shows."""
    images: dict[str, str] = {}
    total = 0
    for passage, start, address in _images(study, problems):
        here = problems.at(passage.key)
        with here.catching():
            image = embed(address, start, study.folder, "the study's")
            total += size_of(image) * passage.times
            if images.setdefault(address, image) != image:
                here.add(
                    f'"{path_of(address)}" names another image in another of the study\'s '
                    "files. Rename one."
                )
    with problems.catching():
        advice = "An image counts once for each card that shows it. Use fewer, or smaller ones."
        limits.check(total, limits.IMAGE_BYTES_IN_ALL, "shows {} bytes of images", advice)
    return replace(study, images=images)


def dead_links(study: Study, report: str) -> Iterator[str]:
    """A warning for each authored link that leads nowhere once `report` is alone."""
    for passage in _passages(study):
        for address in dict.fromkeys(addresses(passage.text, "link")):
            if is_whole(address) or address in ("", "#"):
                continue
            shown = unquote(address)
            if not address.startswith("#"):
                reason = "which is read without the files around it. Give a full https:// address"
            elif not re.search(f' id="{re.escape(html.escape(shown[1:]))}"', report):
                reason = "which has no such anchor. Click a heading there to get its address"
            else:
                continue
            yield (
                f'{study.path}: {passage.key}: the link "{shown}" will be dead in report.html, '
                f"{reason}."
            )


def unembedded(study: Study) -> Iterator[str]:
    """A note on each image that is on the web."""
    for passage in _passages(study):
        for address in dict.fromkeys(addresses(passage.text, "image")):
            if not is_file(address) and not address.startswith("data:"):
                yield (
                    f'{study.path}: {passage.key}: the image "{address}" is shown as a link, since '
                    "pages load nothing from a network. To embed it, save it in the study's folder."
                )
