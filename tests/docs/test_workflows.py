"""The workflows, and the one that users copy, run only what exists and hold few permissions."""

import os
import re
import shlex

import pytest
import typer.main
import yaml

from evalreport.cli.program import app
from tests.docs.manual import DOCS, ROOT, blocks

(COPIED,) = (block.text for block in blocks(DOCS / "guides/publishing.md", "yaml"))
(PULL,) = (block.text for block in blocks(DOCS / "guides/gates.md", "yaml"))
WORKFLOWS = {
    "pull request": yaml.safe_load(PULL),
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
    jobs = WORKFLOWS["tests"]["jobs"]
    (script,) = [step["run"] for step in jobs["tests"]["steps"] if "run" in step]
    assert script == ".ci/run"
    assert os.access(ROOT / script, os.X_OK)


def test_no_test_imports_what_windows_lacks_before_it_can_be_skipped():
    posix = re.compile(r"^(import|from) (fcntl|grp|pty|pwd|resource|termios|tty)\b", re.MULTILINE)
    files = (*ROOT.glob("tests/**/*.py"), *ROOT.glob("evalreport/**/*.py"))
    assert [file for file in files if posix.search(file.read_text("utf-8"))] == []


@pytest.mark.parametrize("name", WORKFLOWS)
def test_a_job_that_runs_code_can_only_read(name):
    workflow = WORKFLOWS[name]
    for job in workflow["jobs"].values():
        runs = any("run" in step for step in job["steps"])
        allowed = {"contents": "read"} if runs else {"pages": "write", "id-token": "write"}
        assert job.get("permissions", workflow["permissions"]) == allowed


def test_the_pull_request_workflow_gives_a_fork_nothing_and_compares_what_it_built():
    # YAML 1.1 reads the key "on" as true.
    assert WORKFLOWS["pull request"][True] == "pull_request"
    assert "secrets" not in str(WORKFLOWS["pull request"])
    assert PULL.count("persist-credentials: false") == PULL.count("actions/checkout") == 2
    lines = [step["run"] for step in steps("pull request") if "run" in step]
    assert not any("${{" in line for line in lines)
    commands = typer.main.get_command(app).commands
    base, branch, compared = (
        commands[command].make_context(command, arguments).params
        for _, command, *arguments in (shlex.split(line.split(">>")[0]) for line in lines[1:])
    )
    assert (compared["old"], compared["new"]) == (base["output"], branch["output"])
    assert base["cache"] == branch["cache"]
