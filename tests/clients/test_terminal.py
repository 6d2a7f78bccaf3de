"""`terrata run` on a pseudo-terminal, with OpenTofu itself."""

import io
import json
import re
import signal
import subprocess
import sys

import pexpect
import pytest
from conftest import ERROR, TERRATA

PROVISIONED = """
resource "terraform_data" "disk" {
  provisioner "local-exec" {
    command = %s
  }
}
"""


def in_terminal(folder, env, *command):
    session = pexpect.spawn(command[0], list(command[1:]), cwd=folder, env=env, timeout=120, dimensions=(40, 71))
    session.logfile_read = io.BytesIO()
    return session


def finish(session):
    session.expect(pexpect.EOF)
    session.close()
    return session.exitstatus, session.logfile_read.getvalue().decode()


def configure(folder, script):
    folder.mkdir(exist_ok=True)
    (folder / "main.tf").write_text(PROVISIONED % json.dumps(script))


def test_a_prompted_apply_looks_the_same_as_without_terrata(env, tmp_path):
    screens = []
    for name, prefix in [("alone", []), ("watched", [TERRATA, "run", "--"])]:
        configure(tmp_path / name, "true")
        session = in_terminal(tmp_path / name, env, *prefix, "tofu", "apply")
        session.expect("Enter a value:[^ ]* [^y]*\\[0m$")
        session.sendline("yes")
        status, screen = finish(session)
        assert status == 0
        screens.append(re.sub(r"after \d+s \[id=[^]]*]", "", screen))
    assert screens[0] == screens[1]
    assert "\x1b[32m" in screens[1]


def test_a_failed_apply_keeps_its_status_and_gets_an_answer(env, tmp_path):
    configure(tmp_path / "infra", "exit 9")
    apply = [TERRATA, "run", "--", "tofu", "-chdir=infra", "apply", "-auto-approve"]
    status, screen = finish(in_terminal(tmp_path, env, *apply))
    assert status == 1
    assert screen.index("local-exec provisioner error") < screen.index("\x1b[1mSafe to run again?")
    assert "terraform_data.disk" in screen.split("Safe to run again?")[1]

    plan = [TERRATA, "run", "--", "tofu", "-chdir=infra", "plan", "-detailed-exitcode"]
    planned = subprocess.run(plan, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
    assert (planned.returncode, planned.stderr) == (2, "")


@pytest.mark.parametrize("stop", [lambda session: session.sendintr(), lambda session: session.kill(signal.SIGTERM)])
def test_opentofu_is_interrupted_once_and_saves_its_state(env, tmp_path, stop):
    configure(tmp_path, "echo $((6 * 7)) started; exec sleep 600")
    session = in_terminal(tmp_path, env, TERRATA, "run", "--", "tofu", "apply", "-auto-approve")
    session.expect("42 started")
    stop(session)
    status, screen = finish(session)
    assert status == 1
    assert "Gracefully shutting down" in screen
    assert "Two interrupts" not in screen
    assert json.loads((tmp_path / "terraform.tfstate").read_text())["resources"][0]["name"] == "disk"


def test_the_command_has_the_terminal_its_size_and_each_ctrl_c(env, tmp_path):
    script = f"""
import os, signal, sys, time
signal.signal(signal.SIGINT, lambda *_: os.write(1, b"interrupted\\n"))
print([os.isatty(stream) for stream in range(3)], os.get_terminal_size(1).columns, flush=True)
while os.get_terminal_size(2).columns != 99:
    time.sleep(0.01)
print("resized", flush=True)
input()
time.sleep(1)
sys.exit({ERROR!r})
"""
    session = in_terminal(tmp_path, env, TERRATA, "run", "--", sys.executable, "-c", script)
    session.expect_exact("[True, True, True] 71\r\n")
    session.setwinsize(40, 99)
    session.expect("resized")
    for _ in range(3):
        session.sendintr()
        session.expect("interrupted")
    session.sendline()
    status, screen = finish(session)
    assert (status, screen.count("interrupted")) == (1, 3)
    assert "acme-size" in screen
    assert "\r\r" not in screen
