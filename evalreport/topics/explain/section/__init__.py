"""The sections on what a model relies on, and how."""

from evalreport.report import hooks
from evalreport.report.section import CardSection, DatasetSection
from evalreport.topics.explain.section import coefficients, dependence, importance

PARTS = [
    DatasetSection(
        "importance",
        "What the models rely on",
        importance.of_dataset,
        after="curves",
        question="Which columns matter?",
    ),
    CardSection(
        "importance",
        "What it relies on",
        importance.of_model,
        after="curves",
        question="Which columns matter?",
    ),
    CardSection(
        "coefficients",
        "Coefficients",
        coefficients.of_model,
        after="curves",
        question="What is its equation?",
    ),
    CardSection(
        "dependence",
        "Partial dependence",
        dependence.of_model,
        after="curves",
        question="How does a column move its predictions?",
    ),
    hooks.METHODS_OF_EVIDENCE.answered_by(importance.methods),
    hooks.METHODS_OF_EVIDENCE.answered_by(coefficients.methods),
]
