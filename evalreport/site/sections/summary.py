"""Each section's answer in a line: atop a card, and on the printed page that a committee signs."""

from collections.abc import Iterable, Sequence

from evalreport.report import against
from evalreport.report.blocks import Blocks, Box, Fact, Facts, Link, Only, Styled
from evalreport.report.section import CardSection, DatasetSection
from evalreport.report.view import DatasetView
from evalreport.results import Results
from evalreport.results.gates import Gate
from evalreport.site.sections.findings import gates_of, gates_passed
from evalreport.site.sections.leaderboard import could_be_best

_MORE_DATA = "More data"
_TO_SIGN = ("Decision", "Name and signature", "Date")


def of_model(sections: Iterable[CardSection], view: DatasetView, model: str) -> Blocks:
    """The lines of a card's sections, each with a link to its section."""
    lines = {s.title: (s.key, s.glance(view, model)) for s in sections if s.glance}
    # With no learning curve, the comparisons still say what more rows would settle.
    if not lines.get(_MORE_DATA, ("", ""))[1]:
        lines[_MORE_DATA] = "scores", against.to_settle(view, model)
    facts = [
        Fact([Link(title, view.name, model, section=key)], line)
        for title, (key, line) in lines.items()
    ]
    yield Only("html", [Facts(facts, style="glance")])


def signature_of_model(view: DatasetView, model: str) -> Blocks:
    """Where a printed card is signed."""
    yield _to_sign([])


def of_dataset(sections: Iterable[DatasetSection], view: DatasetView) -> Blocks:
    """The end of a dataset's first printed page. It names the data and splits that are signed."""
    data, splits = (
        Styled(h[:12], "code") for h in (view.dataset.data_hash, view.dataset.splits_hash)
    )
    facts = (
        [Fact("Leaderboard", f"{could_be_best(view)}.")]
        if view.crowded and could_be_best(view)
        else []
    )
    facts += [Fact(s.title, s.glance(view)) for s in sections if s.glance]
    facts += _gates(gates_of(view))
    facts.append(Fact("Hashes", ["Of the data, ", data, "; of the splits, ", splits]))
    yield _to_sign(facts)


def of_study(study: Results, views: Sequence[DatasetView]) -> Blocks:
    """The end of the first printed page of a study with several datasets."""
    yield _to_sign(_gates(study.gates))


def _gates(gates: Sequence[Gate]) -> list[Fact]:
    return [Fact("Gates", f"{gates_passed(gates)}.")] if gates else []


def _to_sign(facts: Sequence[Fact]) -> Only:
    blanks = Facts([Fact(name, " ") for name in _TO_SIGN], across=True)
    return Only("html", [Box("summary", [Facts(facts, style="glance"), blanks])])
