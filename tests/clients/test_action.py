"""The GitHub Action against a mock, the workflows against actionlint, and the pre-commit hook."""

import hashlib
import io
import os
import re
import shutil
import subprocess
import tarfile
import tomllib
from pathlib import Path

import pytest
from conftest import ERROR, PROJECT, TERRATA, commit, git, lock_file
from github import BOT, GitHub, run_action

PULL_REQUEST = {"pull_request": {"number": 7}}
DISK = 'resource "acme_disk" "a" {\n  size = 1\n}\n'
LOCATED = 'Error: reading zone: odd reply\n\n  with acme_zone.a,\n  on main.tf line 3, in resource "acme_zone" "a":\n'
TITLE = "title=A disk loses its size%2C 100%25%3A see %3A%3Aerror%3A%3Athis"


@pytest.fixture
def github():
    with GitHub() as github:
        yield github
        github.shutdown()


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


@pytest.fixture
def act(github, workspace, env):
    return lambda inputs, event=PULL_REQUEST: run_action(github, workspace, env, event, inputs)


def test_a_failed_log_is_explained_in_one_comment(act, github, workspace):
    (workspace / "infra").mkdir()
    (workspace / "infra/.terraform.lock.hcl").write_text(lock_file("1.3.0"))
    (workspace / "apply.log").write_text(f"acme_disk.payroll: Creating...\n{ERROR}\n{LOCATED}")
    inputs = {"log": "apply.log", "directory": "infra"}
    run = act(inputs)
    assert (run.status, run.outputs["result"], run.outputs["rerun"]) == (0, "known", "unsafe")
    assert run.commands[0].startswith("::error title=Safe to run again?::Not yet")
    assert run.commands[1] == f"::error {TITLE}::Known bug. You run 1.3.0; fixed in 1.4.0."
    assert run.commands[2].startswith("::warning title=acme_zone,file=infra/main.tf,line=3::")
    ours = github.comments.pop()["body"]
    assert "Leave it out." in run.summary and run.summary in ours
    assert "hush-hush" not in ours + run.printed

    for _ in range(150):
        github.add_comment(ours, {"login": "copycat", "type": "User"})
    github.add_comment("Another workflow's comment", BOT)
    github.add_comment(ours, BOT)
    (workspace / "apply.log").write_text("Apply complete!\n")
    assert act(inputs).outputs["result"] == "no-error"
    assert ["No error was found" in comment["body"] for comment in github.comments] == [False] * 151 + [True]


def test_a_read_only_token_costs_only_the_comment(act, github, workspace):
    (workspace / "apply.log").write_text(ERROR)
    run = act({"log": "apply.log", "github-token": "may-read"})
    assert (run.status, github.comments) == (0, [])
    assert "Known bug" in run.summary and "read-only token" in run.commands[-1]
    for inputs, event in [({"comment": "false"}, PULL_REQUEST), ({}, {"issue": {"number": 7}}), ({}, {})]:
        assert "::notice" not in act({"log": "apply.log"} | inputs, event).printed
    assert github.comments == []


def test_inputs_and_logs_stay_text(act, workspace, env):
    odd = "--help $(touch ran) `touch ran`; 'a\" \n::add-mask::x"
    commit(workspace, env, {f"{odd}/{odd}": ERROR.replace("payroll", 'a["::add-mask::x"]') + f"\nError: {odd}\n"})
    assert act({"log": f"{odd}/{odd}", "directory": odd, "comment-key": odd}).outputs["result"] == "known"
    for name in ["log", "mode", "base-ref", "strict", "server", "binary", "version", "repository", "sha256"]:
        run = act(({"binary": ""} if name in ("version", "repository", "sha256") else {}) | {name: odd})
        assert run.status == (0 if name == "log" else 2), run.printed
        assert [re.match("::(error|warning) ", command) is not None for command in run.commands] == [True], run.printed
    assert not list(workspace.rglob("ran"))


@pytest.mark.parametrize(
    ("lock", "inputs", "status", "result"),
    [
        (lock_file("1.3.0"), {}, 1, "affected"),
        (lock_file("1.3.0"), {"base-ref": "origin/main", "directory": "live/app"}, 1, "affected"),
        (lock_file("1.4.0"), {}, 0, "clean"),
        (lock_file("1.4.0") + lock_file("1.0.0", "example/other"), {}, 3, "incomplete"),
        (lock_file("1.4.0") + lock_file("1.0.0", "example/other"), {"strict": "false"}, 0, "clean"),
    ],
)
def test_the_gate_judges_a_pull_requests_own_change(act, github, workspace, env, lock, inputs, status, result):
    origin = workspace.parent / "origin"
    roots = {
        f"live/{root}/main.tf": DISK + 'resource "other_thing" "a" {}' * ("other" in lock) for root in ("app", "old")
    }
    locks = {f"live/{root}/.terraform.lock.hcl": lock_file("1.1.0") for root in ("app", "old")}
    base = commit(origin, env, roots | locks)
    git(origin, env, "switch", "--create", "bump")
    head = commit(origin, env, {"live/app/.terraform.lock.hcl": lock})
    git(origin, env, "switch", "main")
    commit(origin, env, {"live/old/.terraform.lock.hcl": lock_file("1.2.0")})
    git(origin, env, "switch", "--create", "merged")
    git(origin, env, "merge", "--no-edit", "bump")
    git(workspace, env, "clone", "--depth=1", origin.as_uri(), ".")

    run = act(inputs, {"pull_request": {"number": 7, "base": {"sha": base}, "head": {"sha": head}}})
    assert (run.status, run.outputs["result"]) == (status, result), run.printed
    assert len(github.comments) == (status != 0)
    errors = [command for command in run.commands if command.startswith("::error")]
    place = f"::error {TITLE},file=live/app/main.tf,line=1"
    assert errors == [f"{place}::example/acme 1.3.0 has the known bug acme-size.%0AFixed in 1.4.0."] * (status == 1)


def test_the_gate_does_not_pass_on_a_checkout_of_the_base(act, workspace, env):
    base = commit(workspace, env, {"main.tf": DISK, ".terraform.lock.hcl": lock_file("1.1.0")})
    env |= {"GITHUB_EVENT_NAME": "pull_request_target", "GITHUB_SHA": base}
    run = act({}, {"pull_request": {"number": 7, "base": {"sha": base}}})
    assert run.status == 2 and "no change to audit" in run.commands[0]


def test_a_download_is_used_only_if_its_checksum_holds(act, github):
    archive, program = io.BytesIO(), b"#!/bin/sh\necho released\n"
    with tarfile.open(fileobj=archive, mode="w:gz") as packed:
        entry = tarfile.TarInfo("terrata")
        entry.size, entry.mode = len(program), 0o755
        packed.addfile(entry, io.BytesIO(program))
    version = tomllib.loads((PROJECT / "Cargo.toml").read_text())["package"]["version"]
    release, name = f"/makers/terrata/releases/download/v{version}", "terrata-x86_64-unknown-linux-gnu.tar.gz"
    checksum = hashlib.sha256(archive.getvalue()).hexdigest()
    github.downloads[f"{release}/{name}"] = archive.getvalue()

    def install(listed, **inputs):
        github.downloads[f"{release}/SHA256SUMS"] = f"{'1' * 64}  terrata-other.tar.gz\n{listed}".encode()
        return act({"mode": "install", "binary": ""} | inputs)

    for run in [install(f"{checksum}  {name}\n"), install("", sha256=checksum.upper(), version=version)]:
        assert subprocess.check_output([f"{run.path}/terrata"]) == b"released\n"
    for run, cause in [
        (install(f"{'0' * 64}  {name}\n"), "checksum"),
        (install(""), "checksum"),
        (install(f"{checksum}  {name}\n", sha256="0" * 64), "checksum"),
        (install("", version="v99.0.0"), "could not be downloaded"),
    ]:
        assert (run.status, run.path) == (2, "") and cause in run.commands[0]


def test_the_workflows_and_the_manuals_examples_pass_actionlint(workspace, env):
    examples = re.findall(r"(?s)```yaml\n(on: .*?)```", (PROJECT / "docs/ci.md").read_text())
    assert len(examples) == 2
    files = {f".github/workflows/{at}.yml": re.sub(r"OWNER/REPO@\S+", "./", text) for at, text in enumerate(examples)}
    files |= {name: (PROJECT / name).read_text() for name in ["action.yml", ".github/workflows/release.yml"]}
    commit(workspace, env, files)
    linted = subprocess.run(["actionlint"], cwd=workspace, env=env, capture_output=True, text=True, check=False)
    assert (linted.returncode, linted.stdout) == (0, "")


def test_the_hook_stops_a_commit_that_walks_into_a_bug(workspace, env, tmp_path):
    env |= {"PATH": f"{Path(TERRATA).parent}{os.pathsep}{env['PATH']}", "PRE_COMMIT_HOME": str(tmp_path / "cache")}
    hooks = tmp_path / "hooks"
    revision = commit(hooks, env, {".pre-commit-hooks.yaml": (PROJECT / ".pre-commit-hooks.yaml").read_text()})
    settings = f"repos: [{{repo: '{hooks}', rev: '{revision}', hooks: [{{id: terrata-audit}}]}}]"
    lock = "live/.terraform.lock.hcl"
    git(workspace, env, "init")
    subprocess.run([shutil.which("pre-commit"), "install"], cwd=workspace, env=env, check=True)
    commit(workspace, env, {".pre-commit-config.yaml": settings, "live/main.tf": DISK, lock: lock_file("1.1.0")})
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        commit(workspace, env, {lock: lock_file("1.3.0")})
    assert "walks into 1 known bug" in refusal.value.stderr
    commit(workspace, env, {lock: lock_file("1.4.0")})
