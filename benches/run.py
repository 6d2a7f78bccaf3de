#!/usr/bin/env python3
"""Measures Terrata at 100,000 bugs, side by side with its yardsticks, and prints a Markdown table.

Usage: benches/run.py target/release/terrata [--no-peers]
Needs Linux, wrk, hyperfine and GNU time, and for the peers PostgreSQL, meilisearch and tofu.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import peers
import shapes
from harness import best_of, free_port, load, median_seconds, megabytes, request, running, seconds_until_ready
from synthetic import Defect, World

BUGS, FEWER_BUGS, IMPORTED, PASTES = 100_000, 10_000, 20_000, 2000
# In the provider with the most bundled bugs and fixes, so that every kind of lead is looked for.
UNRECORDED_ERRORS = [
    'When applying changes to aws_lambda_function.a, provider "registry.terraform.io/hashicorp/aws" produced an unexpected new value: .made_up[0].name: block count changed from 0 to 1.\n',
    "Error: reading the firewall policy: unexpected state of a cluster instance group\n\n  with aws_made_up.a,\n",
]


def row(measure: str, figures: str, ratio: float, low: float = 0, high: float = float("inf")) -> None:
    target = f"at least {low:g}" if low else f"at most {high:g}"
    print(
        f"| {measure} | {figures} | {ratio:.3g} | {target} | {'yes' if low <= ratio <= high else '**no**'} |",
        flush=True,
    )


def timed_row(measure: str, ours: float, yardstick: float, high: float) -> None:
    row(measure, f"{ours * 1000:.1f} : {yardstick * 1000:.1f} ms", ours / yardstick, high=high)


class Bench:
    def __init__(self, binary: str, folder: Path) -> None:
        self.binary, self.folder, self.world = binary, folder, World(seed=2026)
        self.defects = [self.world.defect(number) for number in range(BUGS)]
        # Drawn from the bugs that both knowledge bases hold.
        self.asked = self.world.random.sample(self.defects[:FEWER_BUGS], PASTES)
        self.known = self.file("known", "\0".join(map(self.world.paste, self.asked)))
        self.unknown = self.file("unknown", "\0".join(self.world.paste(self.world.unknown()) for _ in range(PASTES)))

    def file(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name

    def command(self, data: str, *arguments: str) -> list[str]:
        return [self.binary, "--bundled=false", f"--data-dir={self.folder / data}", *arguments]

    def importing(self, data: str, defects: list[Defect]) -> "subprocess.Popen[bytes]":
        records = self.file("records.jsonl", "".join(json.dumps(defect.record()) + "\n" for defect in defects))
        return subprocess.Popen(self.command(data, "import", "records", str(records)), stderr=subprocess.DEVNULL)

    @contextmanager
    def server(self, data: str, size: int) -> Iterator[tuple[str, int]]:
        self.importing(data, self.defects[:size]).wait()
        port = free_port()
        with running(self.command(data, "serve", f"--listen=127.0.0.1:{port}", "--log=warn"), port, self.folder) as pid:
            url = f"http://127.0.0.1:{port}/api/v1/match"
            for pastes, status in [(self.known, "known"), (self.unknown, "unknown")]:
                answers = {
                    request(url, {"text": text})["diagnostics"][0]["status"]
                    for text in pastes.read_text().split("\0")[:200]
                }
                if answers != {status}:
                    raise RuntimeError(f"the {status} pastes were answered as {answers}")
            yield url, pid

    def serving(self) -> float:
        with self.server("large", BUGS) as (url, pid), self.server("small", FEWER_BUGS) as (small_url, _):
            targets: list[tuple[str, Path | None]] = [(url.replace("/api/v1/match", "/healthz"), None)]
            targets += [(each, pastes) for each in (url, small_url) for pastes in (self.known, self.unknown)]
            rounds = [[load(*target) for target in targets] for _ in range(2)]
            health, known, unknown, small_known, small_unknown = (best_of(list(runs)) for runs in zip(*rounds))
            memory = megabytes(pid, "VmRSS")
            importer = self.importing("large", [self.world.defect(BUGS + number) for number in range(IMPORTED)])
            busy = load(url, self.known)
            importer.wait()
        for name, run, low in [("known", known, 0.33), ("unknown", unknown, 0.025)]:
            row(
                f"Matches a second, {name} errors, against `/healthz`",
                f"{run.per_second:,.0f} : {health.per_second:,.0f}",
                run.per_second / health.per_second,
                low=low,
            )
        for name, large, small, high in [("known", known, small_known, 1.5), ("unknown", unknown, small_unknown, 5)]:
            row(
                f"Median time, {name} errors, 100,000 bugs against 10,000",
                f"{large.median_ms:.2f} : {small.median_ms:.2f} ms",
                large.median_ms / small.median_ms,
                high=high,
            )
        row(
            f"p99 time during an import of {IMPORTED:,} bugs, against idle",
            f"{busy.p99_ms:.1f} : {known.p99_ms:.1f} ms",
            busy.p99_ms / known.p99_ms,
            high=3,
        )
        row("The server's resident memory after the load, against 150 MB", f"{memory:.0f} MB", memory / 150, high=1)
        return known.per_second

    def restarts(self) -> None:
        port = free_port()
        serve = self.command("large", "serve", f"--listen=127.0.0.1:{port}")
        shutil.rmtree(self.folder / "large/terrata.index")
        rebuild, restart = (seconds_until_ready(serve, port, self.folder) for _ in range(2))
        measure = "A restart until `/readyz`, against a start that must rebuild the index"
        row(measure, f"{restart:.2f} : {rebuild:.2f} s", restart / rebuild, high=0.1)

    def against_scrub(self, flags: str, pastes: list[str], exit_status: int) -> tuple[float, float]:
        """The times of `match` and of `scrub`, for the paste on which `match` compares worst."""
        commands = []
        for number, paste in enumerate(pastes):
            file = self.file(f"paste-{number}.txt", paste)
            commands += [f"{self.binary} {flags} match {file}", f"{self.binary} scrub {file}"]
            answered = subprocess.run(commands[-2].split(), cwd=self.folder, capture_output=True, check=False)
            if answered.returncode != exit_status:
                raise RuntimeError(f"`match` exited with {answered.returncode} for:\n{paste}")
        times = median_seconds(self.folder, 20, *commands, rounds=3)
        return max(zip(times[::2], times[1::2]), key=lambda pair: pair[0] / pair[1])

    def commands_on_the_bundle(self) -> None:
        (tofu,) = median_seconds(self.folder, 20, "tofu version", rounds=3)
        for name, pastes, exit_status in [("known", [shapes.ERROR], 0), ("unknown", UNRECORDED_ERRORS, 1)]:
            match, scrub = self.against_scrub("--data-dir=nowhere", pastes, exit_status)
            timed_row(f"`match` with no data folder, {name} error, against `scrub`", match, scrub, high=3)
            timed_row("The same against `tofu version`", match, tofu, high=0.33)
        if (self.folder / "nowhere").exists():
            raise RuntimeError("`match` made a data folder")

    def commands_on_imports(self) -> None:
        for name, file, exit_status in [("known", self.known, 0), ("unknown", self.unknown, 1)]:
            pastes = file.read_text().split("\0")[:10]
            match, scrub = self.against_scrub("--bundled=false --data-dir=large", pastes, exit_status)
            timed_row(f"`match` with 100,000 imported bugs, {name} error, against `scrub`", match, scrub, high=5)

    def peak_megabytes(self, command: str, feeder: str = "true", check: bool = False) -> float:
        timed = f"{feeder} | /usr/bin/time --quiet -f %M -o peak {command}"
        subprocess.run(
            timed, shell=True, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=check
        )
        return int((self.folder / "peak").read_text()) * 1024 / 1e6

    def large_logs(self, match: str) -> None:
        of_match, of_run = [], []
        for size in (50, 500):
            self.world.write_log(self.folder / "trace.log", size, shapes.ERROR)
            of_match.append(self.peak_megabytes(match, "cat trace.log", check=True))
            of_run.append(self.peak_megabytes(f"{self.binary} --data-dir=nowhere run -- cat trace.log missing"))
        ours, grep = median_seconds(self.folder, 5, f"cat trace.log | {match}", "cat trace.log | grep -c Error")
        row("`match` on a 500 MB log, against `grep -c Error`", f"{ours:.2f} : {grep:.2f} s", ours / grep, high=2)
        for measure, (small, large) in [
            ("Its peak memory, against a 50 MB log", of_match),
            ("The same for `run`", of_run),
        ]:
            row(measure, f"{large:.0f} : {small:.0f} MB", large / small, high=1.2)

    def awkward_pastes(self, match: str) -> None:
        """Each row is of the shape that does worst in it."""
        self.file("ordinary.log", shapes.ORDINARY(8_000_000))
        growth, slowness, memory = [], [], []
        for name, shape in shapes.AWKWARD.items():
            self.file("small.log", shape(800_000))
            self.file("large.log", shape(8_000_000))
            commands = [f"{match} {file}.log" for file in ("small", "large", "ordinary")]
            small, large, ordinary = median_seconds(self.folder, 5, *commands)
            growth.append((large / small, large, small, name))
            slowness.append((large / ordinary, large, ordinary, name))
            memory.append((self.peak_megabytes(commands[1]), name))
        for yardstick, times, high in [("0.8 MB of it", growth, 12), ("8 MB of ordinary errors", slowness, 3)]:
            _, ours, theirs, name = max(times)
            timed_row(f"8 MB of the worst shape ({name}), against {yardstick}", ours, theirs, high)
        peak, name = max(memory)
        row(f"Peak memory for the worst shape ({name}), against 200 MB", f"{peak:.0f} MB", peak / 200, high=1)


def main() -> None:
    binary, has_peers = os.path.abspath(sys.argv[1]), "--no-peers" not in sys.argv
    for name in [name for name in os.environ if name.startswith("TERRATA_")]:
        del os.environ[name]
    os.environ["CHECKPOINT_DISABLE"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(binary, Path(scratch))
        print("| Measure | Figures | Ratio | Target | Met |\n|---|---|--:|---|---|")
        ours = bench.serving()
        for name, peer, low in (
            [("Meilisearch", peers.meilisearch, 15), ("PostgreSQL full-text search", peers.postgresql, 3)]
            if has_peers
            else []
        ):
            theirs = peer(bench.folder, bench.defects, bench.asked)
            row(
                f"Matches a second, known errors, against {name}",
                f"{ours:,.0f} : {theirs:,.0f}",
                ours / theirs,
                low=low,
            )
        bench.restarts()
        bench.commands_on_imports()
        bench.commands_on_the_bundle()
        match = f"{binary} --data-dir=nowhere match"
        bench.large_logs(match)
        bench.awkward_pastes(match)


if __name__ == "__main__":
    main()
