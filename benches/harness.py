"""Starting servers on loopback, and putting load on them with wrk."""

import json
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CONNECTIONS = 16
SECONDS = 5
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class Load:
    per_second: float
    median_ms: float
    p99_ms: float


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def request(url: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    with DIRECT.open(urllib.request.Request(url, data, {"Content-Type": "application/json"})) as reply:
        return json.load(reply)


@contextmanager
def running(command: list[str], port: int, folder: Path) -> Iterator[int]:
    """Runs a server until the block ends, and yields its process id once it listens."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                if process.poll() is not None:
                    raise RuntimeError(f"{command[0]} did not start")
                time.sleep(0.01)
            yield process.pid
        finally:
            process.terminate()


def seconds_until_ready(command: list[str], port: int, folder: Path) -> float:
    started = time.perf_counter()
    with running(command, port, folder), DIRECT.open(f"http://127.0.0.1:{port}/readyz"):
        return time.perf_counter() - started


def load(url: str, bodies: Path | None = None, content_type: str = "text/plain", seconds: int = SECONDS) -> Load:
    script = Path(__file__).with_name("load.lua")
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout=10s", "-s", str(script), url]
    output = subprocess.check_output(command + (["--", str(bodies), content_type] if bodies else []), text=True)
    per_second, median, p99, failures = map(float, output.split("RESULT")[1].split())
    if failures:
        raise RuntimeError(f"{failures:.0f} requests to {url} failed")
    return Load(per_second, median / 1000, p99 / 1000)


def best_of(runs: list[Load]) -> Load:
    """Other work on the machine only ever slows a run, so the fastest is the truest."""
    return max(runs, key=lambda run: run.per_second)


def median_seconds(folder: Path, runs: int, *commands: str, rounds: int = 1) -> list[float]:
    """Each command's best median. Rounds take turns, so that a busy spell can't favour one of them."""
    results = folder / "hyperfine.json"
    shell = "default" if any("|" in command for command in commands) else "none"
    options = ["--warmup=2", f"--runs={runs}", "--ignore-failure", "--output=pipe", f"--shell={shell}"]
    medians = []
    for _ in range(rounds):
        command = ["hyperfine", *options, f"--export-json={results}", *commands]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        medians.append([float(result["median"]) for result in json.loads(results.read_text())["results"]])
    return [min(times) for times in zip(*medians)]


def megabytes(pid: int, field: str) -> float:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status[field].split()[0]) * 1024 / 1e6
