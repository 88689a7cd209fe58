"""How soon `serve` shows an edit."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from benchmarks.cases import STUDIES, Rounds, Setting

# Each round's model is a new one, so that no fit or chart of it is in the cache.
_MODEL = 'bayes{0} = {{ estimator = "GaussianNB", params = {{ var_smoothing = {0}e-9 }} }}\n'


def edit(setting: Setting) -> Rounds:
    """From saving a study with one more model, until its page is served as current."""
    study = Path(shutil.copy(STUDIES / "cancer.toml", setting.folder))
    source, log = study.read_text(), setting.folder / "serve.log"
    command = sys.executable, "-m", "evalreport", "serve", study, "-j", 2, "--port", 0
    with (
        log.open("w") as said,
        subprocess.Popen(**setting.process(command) | {"stdout": said}, stderr=said) as server,
    ):
        try:
            _wait(lambda: "Watching" in log.read_text())
            address = urlsplit(log.read_text().split()[-1]).netloc
            for number in count(1):
                _wait(lambda: _is_idle(server.pid))
                theirs, _ = setting.run(sys.executable, "-c", "import pandas, sklearn")
                version, start = _notice(address)["version"], time.perf_counter()
                study.write_text(source + _MODEL.format(number))
                _wait(partial(_has_ended, address, version))
                page = _get(address, "/cancer/")
                ours = time.perf_counter() - start
                if f"bayes{number}" not in page or 'data-kind=""' not in page.split("<aside")[-1]:
                    raise SystemExit(f"The page is not current:\n{log.read_text()}")
                yield {"our time over importing pandas and scikit-learn": (ours, theirs)}
        finally:
            server.terminate()


def _wait(condition: Callable[[], bool]) -> None:
    """Asks as often as an open page does during a build."""
    deadline = time.monotonic() + 300
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("`serve` did not build.")
        time.sleep(0.05)


def _get(address: str, path: str) -> str:
    with closing(HTTPConnection(address)) as connection:
        connection.request("GET", path)
        return connection.getresponse().read().decode()


def _notice(address: str) -> dict[str, object]:
    return dict(json.loads(_get(address, "/.notice?place=cancer")))


def _has_ended(address: str, version: object) -> bool:
    notice = _notice(address)
    return notice["version"] != version and notice["kind"] != "building"


def _is_idle(server: int) -> bool:
    """Whether the next build has warmed up, as it does while the user reads the last."""

    def seconds() -> float:
        return sum(sum(p.cpu_times()[:2]) for p in psutil.Process(server).children(recursive=True))

    with suppress(psutil.Error):
        before = seconds()
        time.sleep(1)
        return abs(seconds() - before) < 0.03
    return False
