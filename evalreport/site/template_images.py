"""Embeds the images that a user's templates name, and finds their links that will be dead."""

import re
from collections.abc import Mapping
from pathlib import Path

from markupsafe import Markup

from evalreport.core import limits
from evalreport.core.errors import InputError, Problem, Refused
from evalreport.report.images import embed, is_file, size_of
from evalreport.site.references import Reference, rewrite

_JINJA = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}", re.DOTALL)
_COMPUTED = "\0"


class TemplateImages:
    """The images of a templates' folder. Every address leads from the top of that folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read: dict[str, str] = {}

    def embedded(self, block: str) -> Markup:
        """A rendered block, with its images inside it."""
        try:
            return Markup(rewrite(str(block), self._embed))
        except Refused as refusal:
            raise InputError([refusal.problem(self._folder)]) from None

    def review(self, sources: Mapping[Path, str]) -> list[str]:
        """Checks each address that these templates spell out, and returns the warnings."""
        problems: list[Problem] = []
        warnings, total = [], 0
        for file, source in sources.items():
            for line, reference in _spelt_out(file, source):
                try:
                    image = self._embed(reference)
                except Refused as refusal:
                    problems.append(refusal.problem(file, f"line {line}"))
                    continue
                if image:
                    total += size_of(image)
                elif reference.address and is_file(reference.address):
                    warnings.append(
                        f'{file}: line {line}: the link "{reference.address}" will be dead in '
                        "report.html, which is read without the files around it. Give a full "
                        "https:// address, use {{ home }}, or {% include %} the file."
                    )
        try:
            limits.check(total, limits.IMAGE_BYTES_IN_ALL, "shows {} bytes of images")
        except Refused as refusal:
            problems.append(refusal.problem(self._folder))
        if problems:
            raise InputError(problems)
        return list(dict.fromkeys(warnings))

    def _embed(self, reference: Reference) -> str | None:
        address = reference.address
        if not (reference.is_image and address and is_file(address)):
            return None
        if address not in self._read:
            self._read[address] = embed(address, self._folder, self._folder, "the templates'")
        return self._read[address]


def _spelt_out(file: Path, source: str) -> list[tuple[int, Reference]]:
    """A template's addresses that no Jinja computes, each with its line."""
    markup = _JINJA.sub(lambda code: _COMPUTED + "\n" * code[0].count("\n"), source)
    if file.suffix in (".css", ".js"):
        tag = "style" if file.suffix == ".css" else "script"
        markup = f"<{tag}>{markup}</{tag}>"
    found: list[Reference] = []
    rewrite(markup, found.append)
    return [
        (markup.count("\n", 0, reference.offset) + 1, reference)
        for reference in found
        if _COMPUTED not in reference.address
    ]
