import gc
import io
import os
import re
import shutil
import subprocess
import sys
import textwrap
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from evalreport import InputError, cli
from evalreport.analysis.checks.check import DEBUG
from evalreport.compiler.build import evaluate
from evalreport.compiler.load import load
from evalreport.compiler.progress import Progress
from evalreport.compiler.render import Renderer
from evalreport.core.cache import DEFAULT_FOLDER, Cache
from evalreport.execution.pool import Pool
from tests.users import user_with

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")
# A check that raises then fails its test, in any process.
os.environ[DEBUG] = "1"
# As the command line sets it: the libraries' many objects make each collection slow.
gc.set_threshold(100_000)


def pytest_collection_finish():
    """Spares the garbage collector the libraries and the tests, which live to the end."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """Tests run side by side, and thread pools that compete for cores crawl."""
    import sklearn.ensemble  # noqa: F401

    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session", autouse=True)
def _own_user_cache(tmp_path_factory):
    with mock.patch.dict(os.environ, user_with(tmp_path_factory.mktemp("user"))):
        yield


@pytest.fixture(scope="session")
def shared():
    folder = os.environ.get("EVALREPORT_TEST_DATA")
    if not folder:
        pytest.skip("EVALREPORT_TEST_DATA is not set, so the public data sets are not at hand")
    return Path(folder).resolve()


class Project:
    """A folder to write studies and data in, and ways to run them without drawing any page."""

    def __init__(self, folder, pool):
        self.folder = folder
        self.pool = pool

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if hasattr(content, "to_csv"):
            content.to_csv(path, index=False)
        elif isinstance(content, bytes):
            path.write_bytes(content)
        else:
            path.write_text(textwrap.dedent(content), encoding="utf-8")
        return path

    def prepare(self, study):
        path = study if isinstance(study, Path) else self.write("study.toml", study)
        return load(path)[0]

    def experiment(self, study):
        """The only dataset of a study, ready to run."""
        (evaluation,) = self.prepare(study)
        return evaluation.experiment

    def results(self, study):
        return evaluate(self.prepare(study), self.pool, Cache(None), Progress())

    def cached(self, study):
        """The results by way of the folder's cache, and how many fits ran."""
        cache = Cache(self.folder / ".evalreport")
        path = study if isinstance(study, Path) else self.write("study.toml", study)
        progress = Progress()
        return evaluate(load(path, cache)[0], self.pool, cache, progress), progress.ran

    def keep_script(self):
        """Puts the charts' script in the user's cache, as any earlier build would have."""
        here = SimpleNamespace(call_apart=lambda function: function())
        Renderer(here, Cache(self.folder / DEFAULT_FOLDER), None).assets()

    def run(self, *arguments, python=(), **env):
        """The command line, in a process of its own."""
        return subprocess.run(
            [sys.executable, *python, "-m", "evalreport", *arguments],
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | env,
        )

    def invoke(self, *arguments, terminal=False):
        """The command line in this process, which has the libraries loaded, and on one core."""
        if arguments[0] == "build":
            self.keep_script()
            arguments = (*arguments, "-j", "1")
        with (
            chdir(self.folder),
            mock.patch("sys.argv", ["evalreport", *map(str, arguments)]),
            redirect_stdout(io.StringIO()) as out,
            redirect_stderr(io.StringIO()) as error,
            mock.patch.object(out, "isatty", return_value=terminal),
            pytest.raises(SystemExit) as end,
        ):
            cli.main()
        status = end.value.code or 0
        return subprocess.CompletedProcess(arguments, status, out.getvalue(), error.getvalue())

    def dataset(self, study):
        """The results of a study's only dataset."""
        (dataset,) = self.results(study).datasets.values()
        return dataset

    def questions(self, study):
        """The answers that each question of a study offers, as the lines to add."""
        with pytest.raises(InputError) as refused:
            self.prepare(study)
        assert all(problem.answers for problem in refused.value.problems), refused.value
        return [[answer.line for answer in problem.answers] for problem in refused.value.problems]

    def problems(self, study):
        """Each problem of a study that is refused, as "key: message"."""
        with pytest.raises(InputError) as refused:
            self.prepare(study)
        return [f"{problem.key}: {problem.message}" for problem in refused.value.problems]


@pytest.fixture(scope="session")
def numbers():
    """Results as plain values, without the timings that differ from run to run."""

    def without_times(value):
        if isinstance(value, dict):
            return {k: without_times(v) for k, v in value.items() if not re.search("tim(e|ing)", k)}
        return [*map(without_times, value)] if isinstance(value, list) else value

    return lambda results: without_times(results.model_dump(mode="json"))


@pytest.fixture(scope="session")
def pool():
    """One for all tests, since a worker process takes seconds to start."""
    with Pool(1) as pool:
        yield pool


@pytest.fixture
def case(project):
    """Copies a folder of tests/cases, and gives its study, with any `old` text made `new`."""

    def study(name, old="", new="", file="study.toml"):
        shutil.copytree(Path(__file__).parent / "cases" / name, project.folder, dirs_exist_ok=True)
        text = (project.folder / file).read_text(encoding="utf-8")
        assert old in text
        return project.write(file, text.replace(old, new, 1))

    return study


@pytest.fixture
def project(tmp_path, pool):
    return Project(tmp_path, pool)
