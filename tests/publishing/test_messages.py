import pandas as pd
import pytest

from evalreport.publishing.cells import RareCells
from evalreport.publishing.messages import Messages
from evalreport.publishing.secrets import Secrets

PEOPLE = {
    "name": ["Ada O'Neil", "Renée Noé", "张伟", "ab@mail.invalid", *(f"p{n}q" for n in range(36))],
    "blood": ["AB-", *["AB+", "0+", "A+"] * 13],
    "note": ["rang from 5550142 about the late delivery of her pills", *["none"] * 39],
    "age": [104, -37, *[30, 40] * 19],
    "income": [987_654.32, *range(64, 103)],
    "dose": [17.83, *[1, 2, 3] * 13],
    "y": ["yes", "no"] * 20,
}


@pytest.fixture
def cells(project):
    project.write("d.csv", pd.DataFrame(PEOPLE))
    study = '[datasets.d]\npath = "d.csv"\ntarget = "y"\nid = "name"\n'
    return RareCells(project.experiment(study + '[models.m]\nestimator = "GaussianNB"'), ["100"])


def test_a_cell_is_withheld_in_any_form(cells, project):
    messages = Messages(cells, Secrets.of(project.folder, {"KEY": "sk-0123456789abcdefghij"}))
    for said, published in {
        "bad name Ada O'Neil here": "bad name [withheld] here",
        "no one called Renée": "no one called [withheld]",
        'got "Ren\\u00e9e No\\u00e9"': "got [withheld]",
        "unknown: 张伟": "unknown: [withheld]",
        "mail to AB@MAIL.INVALID failed": "mail to [withheld] failed",
        "unknown category 'AB-'": 'unknown category [a value of "blood"]',
        "unknown category 'AB+'": 'unknown category [a value of "blood"]',
        "{'age': 30.0, 'blood': A+}": "{'age': [withheld], 'blood': [a value of \"blood\"]}",
        "   age blood\n7   30    A+": "   age blood\n[withheld]",
        "the patient Ada is ill": "the patient [withheld] is ill",
        "987,654 is too much": "[withheld] is too much",
        "near the late delivery of her p...": "near [withheld]...",
        "cannot dial 5550142": "cannot dial [withheld]",
        "age 104.0 or -37, not 30": "age [withheld] or [withheld], not 30",
        "array=[ 0.25 -1.5 ]": "array=[ [withheld] ]",
        "mean is 3.14159": "mean is [withheld]",
        "answered 'I cannot judge Renée'": "answered 'I cannot judge [withheld]'",
        "dose has outliers: max 17.8": "dose has outliers: max [withheld]",
        "key sk-0123456789abc… is wrong": "key [withheld]… is wrong",
        f"in {project.folder}/a.bin": "in …/a.bin",
        "no file '/srv/my models/a b.bin'": "no file '…/a b.bin'",
    }.items():
        assert messages.withhold(said) == published


def test_what_finds_a_cause_is_kept(cells):
    messages = Messages(cells, Secrets())
    for said in (
        "AttributeError: 'Pipeline' object has no attribute 'predict_proba'",
        "ModuleNotFoundError: No module named 'torch.nn'",
        "KeyError: 'blood'",
        "RateLimitError: {'error': {'message': 'You exceeded your current quota'}}",
        "KeyError: missing key: 'choices'",
        "ValueError: size 64 is different from 7, see https://host.invalid/e/70/age",
        "ValueError: Expected n_neighbors <= n_samples_fit, but n_neighbors = 50, n_samples = 32",
        "ConvergenceWarning: lbfgs failed to converge after 100 iteration(s) (status=1)",
        "FutureWarning: 'penalty' was deprecated in version 1.8 and will be removed in 1.10",
        "ValueError: can't use 'yes', see https://scikit-learn.org/stable/modules/impute.html",
    ):
        assert messages.withhold(said) == said


def test_a_rare_value_is_not_taken_for_a_common_one_that_looks_like_it(cells):
    assert cells.withhold('"AB-" (1 row) and "AB+"') == '[a rare value] (1 row) and "AB+"'


def test_a_printed_estimator_loses_the_rows_in_its_prompt(cells):
    code = "Ada(prompt='Say yes or no.\\nRenée Noé (AB-): yes', solver='auto')"
    assert Messages(cells, Secrets()).withhold_in_code(code) == (
        "Ada(prompt='Say yes or no.\\n[withheld] ([withheld]-): yes', solver='auto')"
    )


def test_a_value_counts_by_the_column_that_a_sentence_names(project):
    table = {"often": ["Always", "no"] * 20, "once": ["Always", *["no"] * 39], "y": PEOPLE["y"]}
    project.write("d.csv", pd.DataFrame(table))
    study = '[datasets.d]\npath = "d.csv"\ntarget = "y"\n[models.m]\nestimator = "GaussianNB"'
    cells = RareCells(project.experiment(study), [])
    assert cells.withhold('"once" (such as "Always") and "often" (such as "Always")') == (
        '"once" (such as [a rare value]) and "often" (such as "Always")'
    )


def test_a_full_name_is_withheld_though_each_of_its_words_is_common(project):
    names = [
        f"{a} {b}"
        for a in ("Gwen", "Bram", "Olu", "Ines", "Ravi")
        for b in ("Ito", "Noor", "Diaz", "Falk", "Bell", "Roy")
    ]
    table = {"text": [f"A call from {name} today" for name in names], "y": ["u", "v"] * 15}
    project.write("d.csv", pd.DataFrame(table))
    study = '[datasets.d]\npath = "d.csv"\ntarget = "y"\nfeatures = ["text"]\n'
    cells = RareCells(project.experiment(study + '[models.m]\nestimator = "GaussianNB"'), [])
    assert Messages(cells, Secrets()).withhold("so Gwen Noor said") == "so [withheld] said"
