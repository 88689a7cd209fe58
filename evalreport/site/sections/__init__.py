"""The sections of a dataset's page and of a model's card, in order."""

from evalreport.report.section import Section
from evalreport.report.view import DatasetView
from evalreport.site.sections import (
    authored,
    cohorts,
    comparisons,
    conclusion,
    curves,
    data,
    findings,
    method,
    mistakes,
    pipeline,
    scores,
    variation,
)
from evalreport.topics.examples import section as examples
from evalreport.topics.explain.section import coefficients, dependence, importance
from evalreport.topics.forecast import section as forecast
from evalreport.topics.graded import section as items
from evalreport.topics.learning import section as learning_curve
from evalreport.topics.operating import section
from evalreport.topics.search import section as search
from evalreport.topics.shift import section as shift
from evalreport.topics.slices import section as slices
from evalreport.topics.slices.section import fairness

DATASET: list[Section[[DatasetView]]] = [
    Section("", "", conclusion.of_dataset),
    Section("", "", findings.of_dataset),
    Section("", "", authored.question),
    Section("leaderboard", "Leaderboard", scores.of_dataset),
    Section("comparisons", "Comparisons", comparisons.of_dataset),
    Section("wins", "Against the leader", items.head_to_head),
    Section("cost", "Quality and cost", items.cost),
    Section("difficulty", "Easy and hard items", items.difficulty),
    Section("noise", "More samples or more items", items.noise),
    Section("final", "Final test set", cohorts.final_of_dataset),
    Section("external", "External validation", cohorts.external_of_dataset),
    Section("forecast", "Forecast", forecast.of_dataset),
    Section("shift", "Shift", shift.of_dataset),
    Section("time", "Over time", shift.over_time),
    Section("examples", "Examples", examples.of_dataset),
    Section("curves", "Curves", curves.of_dataset),
    Section("operating", "Where to operate", section.of_dataset),
    Section("slices", "Slices", slices.of_dataset),
    Section("fairness", "Fairness", fairness.of_dataset),
    Section("importance", "What the models rely on", importance.of_dataset),
    Section("variation", "Stability and cost", variation.of_dataset),
    Section("data", "Data", data.of_dataset),
    Section("method", "Method", method.of_dataset),
]

# These are also given the model's name.
CARD: list[Section[[DatasetView, str]]] = [
    Section("", "", findings.voiding_of_model),
    Section("", "", conclusion.of_model),
    Section("", "Gates", findings.gates_of_model),
    Section("", "Findings", findings.of_model),
    Section("", "About", authored.summary),
    Section("use", "Use and limits", authored.use_and_limits),
    Section("", "", authored.unwritten),
    Section("scores", "Scores", scores.of_model),
    Section("items", "Item by item", items.of_model),
    Section("final", "Final test set", cohorts.final_of_model),
    Section("external", "External validation", cohorts.external_of_model),
    Section("forecast", "Forecast", forecast.of_model),
    Section("time", "Over time", shift.over_time_of_model),
    Section("mistakes", "Where it goes wrong", mistakes.of_model),
    Section("examples", "Examples", examples.of_model),
    Section("curves", "Curves", curves.of_model),
    Section("operating", "Where to operate", section.of_model),
    Section("slices", "Slices", slices.of_model),
    Section("fairness", "Fairness", fairness.of_model),
    Section("importance", "What it relies on", importance.of_model),
    Section("coefficients", "Coefficients", coefficients.of_model),
    Section("dependence", "Partial dependence", dependence.of_model),
    Section("learning", "Learning curve", learning_curve.of_model),
    Section("search", "Search", search.of_model),
    Section("pipeline", "Pipeline", pipeline.of_model),
    Section("data", "Data", data.of_model),
]
