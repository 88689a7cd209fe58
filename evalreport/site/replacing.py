"""What a build did to the studies that a site held already."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from evalreport.results import Results
from evalreport.results.wording import count


@dataclass(frozen=True)
class SiteChanges:
    """Studies by name. Each `pruned` one has the count of other people's files left in its folder,
    each `spared` one the reason why it is neither listed nor pruned, and each `replaced` one the
    results that it had from another file. `left` are pages that a rebuilt study no longer has, but
    that were not ours to delete.
    """

    kept: Sequence[str]
    pruned: Mapping[str, int]
    spared: Mapping[str, str]
    replaced: Mapping[str, Results]
    left: Sequence[str]

    def lines(self) -> Iterator[str]:
        if self.kept:
            yield f"Kept from earlier builds: {', '.join(self.kept)}."
        yield from self.warnings()

    def warnings(self) -> Iterator[str]:
        """The lines that even a quiet build prints."""
        if self.pruned:
            names = (
                f"{name} (but for {count(left, 'file')} of yours)" if left else name
                for name, left in self.pruned.items()
            )
            yield f"Pruned: {', '.join(names)}."
        for name, reason in self.spared.items():
            yield f"Spared, and not in the index: {name}. Its results.json {reason}"
        if self.left:
            yield f"Out of date, but left as edited or in use: {', '.join(self.left)}."


def from_another_file(old: Results, new: Results) -> bool:
    """Whether `new` is another study. One that was only moved is not, nor one of unknown place."""
    places = {old.provenance.location, new.provenance.location}
    return len(places - {None}) == 2 and _content(old) != _content(new)


def _content(results: Results) -> object:
    made = results.provenance
    return made.source, made.included, [each.data_hash for each in results.datasets.values()]
