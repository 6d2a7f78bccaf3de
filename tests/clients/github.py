"""Stand-ins for GitHub: its comments and releases, and the runner of a composite action."""

import json
import re
import subprocess
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import yaml
from conftest import PROJECT, TERRATA

BOT = {"login": "github-actions[bot]", "type": "Bot"}
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())


class GitHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.comments, self.downloads = [], {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def add_comment(self, body, user):
        self.comments.append({"id": len(self.comments), "body": body, "user": user})


class Handler(BaseHTTPRequestHandler):
    def reply(self, status, body=b"{}"):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        address = urlsplit(self.path)
        if address.path in self.server.downloads:
            return self.reply(200, self.server.downloads[address.path])
        if address.path != "/repos/team/infra/issues/7/comments":
            return self.reply(403 if address.path == "/user" else 404)
        page, size = (int(parse_qs(address.query)[name][0]) for name in ("page", "per_page"))
        return self.reply(200, json.dumps(self.server.comments[(page - 1) * size : page * size]).encode())

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]
        if self.headers["Authorization"] != "Bearer may-write":
            return self.reply(403)
        if (self.command, self.path) == ("POST", "/repos/team/infra/issues/7/comments"):
            self.server.add_comment(body, BOT)
        else:
            self.server.comments[int(self.path.removeprefix("/repos/team/infra/issues/comments/"))]["body"] = body
        return self.reply(200)

    do_PATCH = do_POST


@dataclass
class Run:
    status: int
    outputs: dict
    summary: str
    path: str
    printed: str

    @property
    def commands(self):
        """The lines that the runner would obey."""
        live = re.sub(r"(?ms)^::stop-commands::(\w+)$.*?^::\1::$", "", self.printed)
        return [line for line in live.splitlines() if line.strip().startswith("::") or "##[" in line]


def run_action(github, workspace, env, event, inputs):
    """Runs the steps of action.yml as the runner does, as far as its expressions go."""
    temporary = workspace.parent / "runner temp"
    temporary.mkdir(exist_ok=True)
    files = {name: temporary / name for name in ["GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"]}
    for file in files.values():
        file.write_text("")
    (temporary / "event").write_text(json.dumps(event))
    context = {"github.token": "may-write", "github.action_repository": "makers/terrata"}

    def evaluate(text):
        def first_set(found):
            return next(filter(None, (context.get(name.strip()) for name in found[1].split("||"))), "")

        return re.sub(r"\$\{\{(.*?)}}", first_set, text)

    assert set(inputs) <= set(ACTION["inputs"])
    for name, declared in ACTION["inputs"].items():
        context[f"inputs.{name}"] = ({"binary": TERRATA} | inputs).get(name, evaluate(declared.get("default", "")))
    runner = {name: str(file) for name, file in files.items()} | {
        "GITHUB_ACTION_PATH": str(PROJECT),
        "GITHUB_API_URL": github.url,
        "GITHUB_SERVER_URL": github.url,
        "GITHUB_EVENT_PATH": str(temporary / "event"),
        "GITHUB_REPOSITORY": "team/infra",
        "RUNNER_TEMP": str(temporary),
        "RUNNER_OS": "Linux",
        "RUNNER_ARCH": "X64",
    }
    printed = ""
    for step in ACTION["runs"]["steps"]:
        assert "${{" not in step["run"]
        variables = env | runner | {name: evaluate(value) for name, value in step["env"].items()}
        shell = [step["shell"], "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(shell, cwd=workspace, env=variables, capture_output=True, text=True, check=False)
        printed += done.stdout + done.stderr
        for line in files["GITHUB_OUTPUT"].read_text().splitlines():
            name, value = line.split("=", 1)
            context[f"steps.{step['id']}.outputs.{name}"] = value
        if done.returncode != 0:
            break
    outputs = {name: evaluate(output["value"]) for name, output in ACTION["outputs"].items()}
    summary, path = (files[name].read_text().strip() for name in ["GITHUB_STEP_SUMMARY", "GITHUB_PATH"])
    return Run(done.returncode, outputs, summary, path, printed)
