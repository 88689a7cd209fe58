"""The workflows, and the one that users copy, run only what exists and hold few permissions."""

import os
import re
import shlex
from pathlib import Path

import pytest
import typer.main
import yaml

from evalreport.cli import app

ROOT = Path(__file__).parent.parent
(COPIED,) = re.findall(
    r"```yaml\n(.*?)```", (ROOT / "docs/publishing.md").read_text(encoding="utf-8"), re.DOTALL
)
WORKFLOWS = {
    "copied": yaml.safe_load(COPIED),
    **{file.stem: yaml.safe_load(file.read_bytes()) for file in ROOT.glob(".github/workflows/*")},
}


def steps(name):
    return [step for job in WORKFLOWS[name]["jobs"].values() for step in job["steps"]]


def test_the_workflow_to_copy_is_ours_but_for_how_it_installs():
    assert yaml.safe_load(re.sub("pip install .*", "pip install .", COPIED)) == WORKFLOWS["pages"]


def test_the_build_is_a_real_command_and_its_site_is_what_is_uploaded():
    (line,) = [s["run"] for s in steps("copied") if s.get("run", "").startswith("evalreport b")]
    _, command, *arguments = shlex.split(line)
    parsed = typer.main.get_command(app).commands[command].make_context(command, arguments).params
    (upload,) = [step for step in steps("copied") if step.get("id") == "upload"]
    assert upload["with"]["path"] == str(parsed["output"])
    assert f"'{parsed['output']}/index.html'" in upload["if"]
    assert all((ROOT / path).is_dir() for path in parsed["paths"])


def test_the_tests_workflow_runs_every_check():
    (script,) = [step["run"] for step in steps("tests") if "run" in step]
    assert script == ".ci/run"
    assert os.access(ROOT / script, os.X_OK)


@pytest.mark.parametrize("name", WORKFLOWS)
def test_a_job_that_runs_code_can_only_read(name):
    workflow = WORKFLOWS[name]
    for job in workflow["jobs"].values():
        runs = any("run" in step for step in job["steps"])
        allowed = {"contents": "read"} if runs else {"pages": "write", "id-token": "write"}
        assert job.get("permissions", workflow["permissions"]) == allowed
