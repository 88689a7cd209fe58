"""The workflows, and the one that users copy, run only what exists and hold few permissions."""

import os
import re
import shlex
import shutil
import subprocess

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


@pytest.mark.system
@pytest.mark.skipif(os.name == "nt" or not shutil.which("git"), reason="needs bash and git")
def test_the_history_outlives_each_run_and_a_rerun_of_an_old_one_loses_nothing(tmp_path):
    restore, record = (step["run"] for step in steps("copied") if "git " in step.get("run", ""))
    env = os.environ | {"GITHUB_SHA": "abc", "GIT_CONFIG_GLOBAL": os.devnull}

    def shell(script, folder, **more):
        subprocess.run(["bash", "-ec", script], cwd=folder, env=env | more, check=True)

    def checkout(name):
        shell(f"git clone -q origin {name}", tmp_path)
        return tmp_path / name

    def run(name, line):
        """What the build finds, once the line that it adds is recorded."""
        shell(restore, built := checkout(name))
        file = built / "_history/my study.jsonl"
        found = file.read_text() if file.exists() else ""
        (tmp_path / name / "history").mkdir()
        (tmp_path / name / "history" / file.name).write_text(found + line)
        shell(record, checkout(f"{name}-record"), RUNNER_TEMP=str(built))
        return found

    start = "git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m start"
    shell(f"git init -q -b main origin; cd origin; {start}", tmp_path)

    assert [run("first", "1\n"), run("second", "2\n"), run("same", "")] == ["", "1\n", "1\n2\n"]
    shell(record, checkout("again"), RUNNER_TEMP=str(tmp_path / "first"))
    assert run("last", "") == "1\n2\n"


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
    for key, job in workflow["jobs"].items():
        if key == "record":
            # It may push, so it runs no program that a study or a package could supply.
            (script,) = [step["run"] for step in job["steps"] if "run" in step]
            programs = set(re.findall(r"(?m)(?:^|[|&;]) *(?:\w+=\S+ )?([\w./-]+)(?= |$)", script))
            assert programs == {"git", "mkdir", "for", "do", "done", "touch", "sort"}
            assert job["permissions"] == {"contents": "write"}
            continue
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
