"""Terrata as other programs meet it: terminals, OpenTofu, MCP clients, GitHub's runner and pre-commit."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

TERRATA = os.environ["TERRATA"]
PROJECT = Path(__file__).resolve().parents[2]
ERROR = """Error: Provider produced inconsistent result after apply

When applying changes to acme_disk.payroll, provider "provider[\\"registry.terraform.io/example/acme\\"]" produced an unexpected new value: .size: was cty.StringVal("hush-hush"), but now null.
"""
BUG = {
    "id": "acme-size",
    "provider": "example/acme",
    "title": "A disk loses its size, 100%: see ::error::this",
    "samples": [ERROR.replace("hush-hush", "a")],
    "affected": [{"introduced": "1.2.0", "fixed": "1.4.0"}],
    "workarounds": [{"text": "Leave it out."}],
}


def lock_file(version, provider="example/acme"):
    return f'provider "registry.terraform.io/{provider}" {{\n  version = "{version}"\n}}\n'


@pytest.fixture
def env(tmp_path):
    """The settings of an instance that knows one bug."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("TERRATA", "GIT", "GH_"))}
    identity = {f"GIT_{role}_{field}": "test" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}
    (tmp_path / "tofurc").touch()
    inherited["TF_CLI_CONFIG_FILE"] = str(tmp_path / "tofurc")
    own = {"TERRATA_DATA_DIR": str(tmp_path / "data"), "TERRATA_BUNDLED": "false", "CHECKPOINT_DISABLE": "1"}
    env = inherited | identity | own | {"no_proxy": "*", "NO_PROXY": "*"}
    subprocess.run([TERRATA, "import", "records", "-"], input=json.dumps(BUG), text=True, env=env, check=True)
    return env


@pytest.fixture
def server(env, tmp_path):
    log = tmp_path / "server.log"
    process = subprocess.Popen([TERRATA, "serve", "--listen=127.0.0.1:0"], env=env, stderr=log.open("w"))
    while not (address := re.search(r"listening on (\S+) ", log.read_text())):
        assert process.poll() is None, log.read_text()
        time.sleep(0.05)
    yield address[1]
    process.kill()
    process.wait()


def git(folder, env, *arguments):
    done = subprocess.run(["git", *arguments], cwd=folder, env=env, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit(folder, env, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, env, "init", "--initial-branch=main")
    git(folder, env, "add", "--all")
    git(folder, env, "commit", "--message=change")
    return git(folder, env, "rev-parse", "HEAD")
