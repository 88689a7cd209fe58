"""Each model card as Markdown, for a repository or the Hugging Face Hub."""

from collections.abc import Iterator, Sequence

from evalreport.report import gfm
from evalreport.report.figures.parts import Cell, Table
from evalreport.report.figures.subject import Subject, estimate, span
from evalreport.report.hub import front_matter
from evalreport.report.text import count, parameters
from evalreport.report.views import CardView, DatasetView
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.results.rounding import decimals, number, with_interval
from evalreport.results.slices import RateName, Slices

_RATES: dict[RateName, str] = {
    "selection_rate": "Selection rate",
    "recall": "Recall",
    "false_positive_rate": "False-positive rate",
}


def render_cards(results: Results, views: Sequence[DatasetView]) -> dict[str, str]:
    """The text of each card, by its path in the site."""
    return {
        f"{results.study}/{view.subject.name}/{card.name}.md": gfm.document(_card(results, card))
        for view in views
        for card in view.cards
    }


def _card(results: Results, card: CardView) -> Iterator[str]:
    yield front_matter(card.subject, card.name)
    yield f"# {gfm.escape(card.subject.label(card.name))}"
    yield from _opening(card)
    sections = [
        ("Findings", _findings(card)),
        *((title, [gfm.authored(text)]) for title, text in card.authored),
        ("Scores", _scores(card)),
        ("Against the others", _table(card.comparisons)),
        ("Final test set", _final_test(card)),
        ("Scores by class", _table(card.class_report)),
        ("Slices", (block for each in card.model.slices for block in _slices(card.subject, each))),
        ("Importance", _importance(card)),
        ("Learning curve", _learning(card)),
        ("Search", _search(card)),
        ("Pipeline", _pipeline(card)),
        ("Data", _data(card.subject)),
        ("Provenance", _provenance(results, card.subject)),
    ]
    for title, blocks in sections:
        if written := list(filter(None, blocks)):
            yield from (f"## {title}", *written)
    if card.unwritten:
        yield f"Not written for this card: {', '.join(card.unwritten)}."


def _facts(*facts: tuple[str, str | None]) -> str:
    """A list of names and values, where the values are already Markdown."""
    return gfm.bullets(f"**{name}:** {value}" for name, value in facts if value)


def _table(table: Table | None) -> Iterator[str]:
    def plain(cell: Cell | str) -> str:
        if isinstance(cell, str):
            return cell
        return f"{cell.text} ({cell.detail})" if cell.detail else cell.text

    if table:
        yield gfm.table(
            [plain(cell) for cell in table.columns],
            [[plain(cell) for cell in row] for row in table.rows],
            numbers=set(range(1, len(table.columns))) - set(table.prose),
        )
        yield from map(gfm.escape, table.notes)


def _opening(card: CardView) -> Iterator[str]:
    subject, model, dataset = card.subject, card.model, card.subject.dataset
    if model.status == "failed":
        yield "This model failed, so it has no scores."
        yield gfm.fenced(model.error or "")
    elif card.standing:
        score = subject.primary_text(card.name)
        yield gfm.escape(f"{subject.metric} is {score} on test rows. {card.standing}")
    else:
        reason = dataset.primary(card.name).reason or ""
        yield gfm.escape(f"{subject.metric} is not available, so it is not ranked. {reason}")
    beside = card.name != BASELINE and BASELINE in dataset.models
    yield _facts(
        ("Dataset", gfm.escape(subject.title)),
        ("Baseline", gfm.escape(subject.primary_text(BASELINE)) if beside else None),
        ("Positive class", gfm.escape(dataset.positive or "")),
        ("The study's conclusion", gfm.escape(dataset.conclusion.text)),
        ("Version", gfm.escape(model.card.version or "")),
        ("Licence", gfm.escape(model.card.license or "")),
    )
    yield gfm.authored(model.card.summary or "")
    yield from map(gfm.escape, model.notes)


def _findings(card: CardView) -> Iterator[str]:
    yield gfm.bullets(
        f"**{each.severity.capitalize()}:** {gfm.escape(each.message)} ({gfm.code(each.code)})"
        for each in sorted(card.findings, key=lambda each: each.severity != "warning")
    )


def _scores(card: CardView) -> Iterator[str]:
    if card.metrics:
        subject = card.subject
        yield gfm.escape(
            f"Test scores come from {subject.test_rows}, with {subject.level} intervals. "
            + subject.scope
        )
        yield from _table(card.metrics)


def _final_test(card: CardView) -> Iterator[str]:
    if card.final_test:
        rows = count(card.subject.dataset.split.final_test_size or 0, "row")
        yield (
            f"The model was refitted and scored once on {rows} that were set aside first. "
            "These scores rank and select nothing."
        )
        yield from _table(card.final_test)


def _slices(subject: Subject, sliced: Slices) -> Iterator[str]:
    places = subject.places(subject.dataset.primary_metric)
    rates = [rate for rate in _RATES if any(rate in each.rates for each in sliced.slices)]
    rows: list[list[Cell | str]] = []
    for each in sliced.slices:
        shares = [each.rates.get(rate) for rate in rates]
        rows.append(
            [
                Cell(each.label, "small" * each.small),
                count(each.rows),
                estimate(each.value, each.low, each.high, places),
                number(each.baseline, places),
                *(with_interval(s.value, s.low, s.high) if s else "n/a" for s in shares),
            ]
        )
    notes = [
        f"{subject.metric} is {number(sliced.overall, places)} over all slices, on "
        f"{subject.counted_rows}."
        + " A small slice has too few rows to rank."
        * any(each.small for each in sliced.slices)
    ]
    heads = ["Slice", "Rows", subject.metric, "Baseline", *(_RATES[rate] for rate in rates)]
    yield f"### By {gfm.escape(sliced.column)}"
    yield from _table(Table(heads, rows, notes=notes))
    remarks = [
        f'The largest gap in {_RATES[gap.rate].lower()} is between "{gap.highest}" (highest) and '
        f'"{gap.lowest}": {with_interval(gap.difference, gap.low, gap.high)}.'
        for gap in sliced.gaps
    ]
    remarks += [f"{each.label}: {each.reason}" for each in sliced.slices if each.reason]
    yield gfm.bullets(map(gfm.escape, remarks))


def _importance(card: CardView) -> Iterator[str]:
    if (importance := card.model.importance) is None:
        return
    if columns := importance.columns:
        places = decimals(max(abs(each.loss or 0) for each in columns))
        yield gfm.escape(
            f"How much worse {card.subject.metric_title(importance.metric)} gets on "
            f"{count(importance.rows, 'test row')} when one column is shuffled, "
            f"{count(importance.shuffles, 'time')} in each split. It shows what this model uses, "
            "not what causes the target, and correlated columns hide each other."
        )
        rows = [
            [
                each.column,
                number(each.loss, places),
                number(each.spread, places),
                span(each.least, each.most, places),
            ]
            for each in columns
        ]
        yield from _table(Table(["Column", "Loss", "Standard deviation", "Range"], rows))
    yield gfm.escape(importance.reason or "")


def _learning(card: CardView) -> Iterator[str]:
    if (curve := card.model.learning_curve) and curve.reading:
        yield gfm.escape(curve.reading.text)


def _search(card: CardView) -> Iterator[str]:
    if search := card.model.search:
        candidates = count(len(search.candidates), "candidate")
        yield gfm.escape(
            f"A {search.kind} search over {candidates}, tuned on "
            f"{card.subject.metric_title(search.metric)} inside each split's training rows "
            f"({search.inner})."
        )
        yield _facts(("Recommended", gfm.code(parameters(search.recommended))))


def _pipeline(card: CardView) -> Iterator[str]:
    if steps := card.model.pipeline:
        rows = [
            [
                step.estimator,
                step.role + ", on training rows only" * (step.role == "sampler"),
                parameters(step.params),
            ]
            for step in steps
        ]
        yield gfm.table(["Step", "Role", "Parameters"], rows)
        yield _facts(("Features", ", ".join(map(gfm.escape, card.model.features))))


def _data(subject: Subject) -> Iterator[str]:
    dataset = subject.dataset
    yield _facts(
        ("Rows", count(dataset.rows)),
        ("Target", gfm.escape(dataset.target)),
        ("Splits", gfm.escape(dataset.split.description)),
        ("Source", gfm.escape(dataset.source or dataset.origin)),
        ("Licence", gfm.escape(dataset.license or "")),
        ("Citation", gfm.escape(dataset.citation or "")),
    )


def _provenance(results: Results, subject: Subject) -> Iterator[str]:
    provenance = results.provenance
    versions = ", ".join(f"{name} {version}" for name, version in provenance.versions.items())
    yield _facts(
        ("Study", f"{gfm.escape(results.title)} ({gfm.code(provenance.file)})"),
        ("To reproduce", gfm.code(provenance.command)),
        ("Seed", str(provenance.seed)),
        ("Data hash", gfm.code(subject.dataset.data_hash)),
        ("Splits hash", gfm.code(subject.dataset.splits_hash)),
        ("Versions", gfm.escape(versions)),
    )
    yield gfm.fenced(provenance.source, "toml")
