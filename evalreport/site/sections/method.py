"""The sections on method and provenance: how scores were computed, and how to reproduce them."""

from collections.abc import Sequence

from evalreport.report.blocks import (
    Blocks,
    Bullets,
    Details,
    Fact,
    Facts,
    Only,
    Paragraph,
    Preformatted,
    Styled,
)
from evalreport.report.prose import effective_rows
from evalreport.report.view import DatasetView
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.results.wording import count
from evalreport.site.methods.paragraph import methods
from evalreport.site.sections.scores import interval_scope


def of_dataset(view: DatasetView) -> Blocks:
    dataset, direction = view.dataset, view.direction(view.dataset.primary_metric)
    facts = [
        Fact("Items" if dataset.graded else "Splits", dataset.split.description),
        Fact("Primary metric", f"{view.metric}; {direction}. It ranks the models."),
    ]
    if dataset.weights:
        text = (
            f"Rows are weighted by “{dataset.weights.column}” in every score, curve and interval. "
            f"Unequal weights tell less, so the {count(dataset.rows, 'row')} are worth "
            f"{effective_rows(view)} equal ones. Counts of rows, and correlations, are not "
            "weighted."
        )
        facts.append(Fact("Weights", text))
    if view.baseline not in ("", BASELINE):
        facts.append(Fact("Baseline", f"{view.label(view.baseline)}, which the others must beat."))
    guess = dataset.models.get(BASELINE)
    if guess:
        predicts = " ".join(guess.notes) or "A model that ignores the features."
        facts.append(Fact(view.label(BASELINE), predicts))
    facts.append(Fact("Confidence", f"{view.level}. {interval_scope(view)}"))
    used = sorted(dataset.methods.items())
    facts += [Fact(view.method_title(key), method.description) for key, method in used]
    yield Facts(facts)
    written = methods(view.study, [view])
    paper = [*map(Paragraph, written.paragraphs), Bullets(written.references)]
    yield Details("A methods paragraph for a paper", paper)


def provenance(study: Results, views: Sequence[DatasetView]) -> Blocks:
    """What reproduces a study, with the hashes of the datasets on this page."""
    made, hashes = study.provenance, []
    for view in views:
        suffix = f" ({view.title})" if len(views) > 1 else ""
        hashes.append(Fact(f"Data hash{suffix}", [Styled(view.dataset.data_hash, "code")]))
        hashes.append(Fact(f"Splits hash{suffix}", [Styled(view.dataset.splits_hash, "code")]))
    facts = [
        Only("markdown", [Fact("Study", [f"{study.title} (", Styled(made.file, "code"), ")"])]),
        Fact("To reproduce", [Styled(made.command, "code")]),
        Fact("Seed", str(made.seed)),
        *hashes,
        Fact("Versions", ", ".join(f"{name}\u00a0{v}" for name, v in made.versions.items())),
    ]
    yield Facts(facts)
    yield Details(f"The study, {made.file}", [Preformatted(made.source, "toml")])
    for name, source in made.included.items():
        yield Details(f"Included: {name}", [Preformatted(source, "toml")])
