"""The rules of docs/explanation/architecture.md that import-linter cannot hold."""

import ast
import re
import sys
from collections import Counter
from pathlib import Path

import evalreport
from evalreport.analysis.authored import card_check
from evalreport.analysis.checks.check import data_check, model_check
from evalreport.execution.plan import outer_fits
from evalreport.execution.worker import Worker
from evalreport.results.findings import CODES
from evalreport.topics import TOPICS
from evalreport.tuning.tuner import Trial
from evalreport.usercode.versions import FIT_CODE, PAGES_CODE, RESULTS_CODE

PACKAGE = Path(evalreport.__file__).parent
STUDY = """
[datasets.d]
builtin = "breast_cancer"
features = ["mean radius", "mean area"]
[evaluation]
metrics = ["roc_auc"]
split = { method = "holdout" }
importance = true
[models.m]
steps = ["StandardScaler", "SMOTE"]
estimator = "LogisticRegression"
threshold = 0.3
"""


def sources(*skipped):
    for file in sorted(PACKAGE.rglob("*.py")):
        if not (name := file.relative_to(PACKAGE).as_posix()).startswith(skipped):
            yield name, ast.parse(file.read_text(encoding="utf-8"))


def test_only_tasks_and_the_schema_ask_which_task_it_is():
    asking = re.compile(
        r"\btask(\.name|\.cells)? (==|!=|in) |positive is (not )?None|'(classification|regression)'"
        r"|^isinstance\(.*\b(Binary|Multiclass|Classification|Regression)\b"
    )
    found = [
        (name, text)
        for name, tree in sources("tasks/", "study/schema/")
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare)
        or getattr(getattr(node, "func", None), "id", "") == "isinstance"
        if asking.search(text := ast.unparse(node))
    ]
    assert found == []


def test_only_one_module_names_another_librarys_private_parts():
    private = re.compile(r"(sklearn|imblearn|pandas|scipy|numpy|loky)(\.\w+)*\._|pandas\.io")
    for name, tree in sources("core/internals.py"):
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not private.search(ast.unparse(node).replace(" import ", ".")), name
            elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "hasattr"):
                assert not re.match(r"'_[a-z]", ast.unparse(node.args[1])), name


def test_a_fits_key_covers_the_code_that_a_fit_runs_and_no_page(project):
    experiment, ran = project.experiment(STUDY), set()
    untuned = [Trial({}, threshold=0.3)]
    fits = [f for m in experiment.models.values() for f in outer_fits(experiment, m, untuned)]
    worker = Worker(experiment.workload)

    sys.setprofile(lambda frame, *_: ran.add(Path(frame.f_code.co_filename)))
    try:
        worker.run(fits)
    finally:
        sys.setprofile(None)

    ours = {file.relative_to(PACKAGE).as_posix() for file in ran if file.is_relative_to(PACKAGE)}
    assert {name.partition("/")[0] for name in ours} <= set(FIT_CODE)
    assert len(ours) > 15
    assert not {"report", "site", "cli", "commands"} & set(RESULTS_CODE)
    assert not {"analysis", "topics", "inference"} & set(FIT_CODE)
    assert set(FIT_CODE) < set(RESULTS_CODE)
    assert all((PACKAGE / folder).is_dir() for folder in (*RESULTS_CODE, *PAGES_CODE))


def test_every_topics_folder_is_registered():
    folders = {file.parent.name for file in PACKAGE.glob("topics/*/__init__.py")}
    assert sorted(TOPICS) == sorted(folders)


def test_no_class_name_is_defined_twice():
    classes = (
        node for _, tree in sources() for node in tree.body if isinstance(node, ast.ClassDef)
    )
    assert [
        name for name, times in Counter(node.name for node in classes).items() if times > 1
    ] == []


def test_every_findings_code_has_one_check(project):
    project.results(STUDY)
    registered = [
        code for checks in (data_check, model_check, card_check) for code in checks.registered
    ]
    assert sorted(registered) == sorted(CODES)


def test_cells_are_held_in_a_type_that_pandas_2_has():
    # Models alone get "str", which is then what their users' own tables hold.
    for name, tree in sources("learners/"):
        assert not re.search(r"(dtype=|astype\()'str'", ast.unparse(tree)), name


def test_only_a_topic_and_the_results_import_its_record():
    strangers = [
        (name, node.module)
        for name, tree in sources("results/")
        for node in ast.walk(tree)
        for topic in TOPICS
        if isinstance(node, ast.ImportFrom) and node.module == f"evalreport.results.{topic}"
        if not name.startswith(f"topics/{topic}/")
    ]
    assert strangers == []
