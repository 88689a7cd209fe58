"""The sections on method and provenance: how scores were computed, and how to reproduce them."""

from collections.abc import Sequence

from evalreport import topics
from evalreport.report import hooks
from evalreport.report.blocks import (
    Blocks,
    Box,
    Bullets,
    Details,
    Fact,
    Facts,
    Only,
    Paragraph,
    Preformatted,
    Styled,
)
from evalreport.report.prose import effective_rows, listed, metric_name
from evalreport.report.view import DatasetView
from evalreport.results import Results
from evalreport.results.base import BASELINE
from evalreport.results.full_fit import trained_on
from evalreport.results.wording import count
from evalreport.site.methods.paragraph import methods


def of_dataset(view: DatasetView) -> Blocks:
    yield from _protocol(view, [*view.dataset.models])
    written = methods(view.study, [view])
    paper = [*map(Paragraph, written.paragraphs), Bullets(written.references, "references")]
    yield Details("A methods paragraph for a paper", paper)


def of_model(view: DatasetView, model: str) -> Blocks:
    if view.internal.scores(model):
        yield from _protocol(view, [model])


def _protocol(view: DatasetView, models: Sequence[str]) -> Blocks:
    """How these models were tested, and how the intervals were made."""
    dataset = view.dataset
    if dataset.has_one_score:
        return
    yield Paragraph(" ".join([f"{dataset.split.description}.", *_training(view, models)]))
    if dataset.weights:
        yield Paragraph(
            f"Rows are weighted by “{dataset.weights.column}” in every score, curve and interval. "
            f"Unequal weights tell less, so the {count(dataset.rows, 'row')} are worth "
            f"{effective_rows(view)} equal ones. Counts of rows, and correlations, are not "
            "weighted."
        )
    if BASELINE in models and view.baseline != BASELINE:
        predicts = " ".join(dataset.models[BASELINE].notes) or "It ignores the features."
        yield Paragraph(f"{view.label(BASELINE)} is measured too. {predicts}")
    if dataset.untestable:
        return
    facts = [
        Fact(view.method_title(key), f"{method.description} {_uses(view, key)}".strip())
        for key, method in sorted(dataset.methods.items())
    ]
    yield Details(f"What the {view.level} intervals mean", [Paragraph(_scope(view)), Facts(facts)])


def _training(view: DatasetView, models: Sequence[str]) -> list[str]:
    """The sentence on the size of the training sets, if any of the `models` is fitted here."""
    rivals = [view.dataset.models[m] for m in models if m != BASELINE]
    fitted = [model.timing is not None for model in rivals if model.status == "ok"]
    if not any(fitted):
        return []
    scores = "Scores" if all(fitted) else "Except for models from elsewhere, scores"
    subject = "a model" if view.one_split and len(fitted) == 1 else "models"
    return [f"{scores} are for {subject} trained on {trained_on(view.dataset)}."]


def _uses(view: DatasetView, method: str) -> str:
    """A sentence on which scores and comparisons a method gave, or "" if it gave none."""
    uses = []
    for test_set in [view.internal, *view.cohorts]:
        scores = (pair for model in view.leaderboard for pair in test_set.scores(model).items())
        items = [metric_name(view, metric) for metric, score in scores if score.method == method]
        pairs = view.pairs if test_set.is_internal else test_set.cohort.comparisons
        items += ["comparisons"] * any(pair.method == method for pair in pairs)
        if items:
            where = "" if test_set.is_internal else f" {view.dataset.where(test_set.name)}"
            uses.append(listed(items) + where)
    return f"Used for {'; '.join(uses)}." if uses else ""


def _scope(view: DatasetView) -> str:
    """Sentences on what the intervals describe, and what they leave out."""
    sentences = topics.gather(hooks.INTERVAL_SCOPE, view)
    if sentences:
        return " ".join(sentences)
    if view.one_split:
        return (
            "Intervals describe one fitted model on new rows like these. "
            "They leave out how much it would change if trained again."
        )
    scores = [s for model in view.dataset.models.values() for s in model.metrics.values()]
    text = (
        "Intervals describe the training procedure, not one fitted model: "
        "how well models trained this way do on new rows like these."
    )
    if any(score.aggregation == "pooled" for score in scores):
        text += " Those of pooled scores allow for the variation between fits only roughly."
    return text


def provenance(study: Results, views: Sequence[DatasetView]) -> Blocks:
    """What reproduces a study, with the hashes of the datasets on this page."""
    made, hashes = study.provenance, []
    for view in views:
        suffix = f" ({view.title})" if len(views) > 1 else ""
        hashes.append(Fact(f"Data hash{suffix}", [Styled(view.dataset.data_hash, "code")]))
        hashes.append(Fact(f"Splits hash{suffix}", [Styled(view.dataset.splits_hash, "code")]))
    origin = Fact("Study", [f"{study.title} (", Styled(made.file, "code"), ")"])
    command = Fact("To reproduce", [Styled(made.command, "code")])
    if not made.file:
        origin = Fact("Study", study.title)
        command = Fact("To reproduce", "Run the Python code that made it. It has no study file.")
    versions = ", ".join(f"{name}\u00a0{v}" for name, v in made.versions.items())
    yield Facts([Only("markdown", [origin]), command])
    facts = Facts([Fact("Seed", str(made.seed)), *hashes, Fact("Versions", versions)])
    sources = {f"The study, {made.file or 'as Python gave it'}": made.source}
    sources |= {f"Included: {name}": source for name, source in made.included.items()}
    folds = [Details(title, [Preformatted(source, "toml")]) for title, source in sources.items()]
    yield Box("folded", [Details("Seed, hashes and versions", [facts]), *folds])
