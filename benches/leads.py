#!/usr/bin/env python3
"""Scores strong leads against the bundled bugs' fix versions, and prints a Markdown table.

Usage: benches/leads.py BINARY

Each bug with one fix, and with a path or a crash, is asked at a version seen to fail and again at its fix.
Leads are made from fixes alone, so the bug's own record plays no part in the answer.
"""

import json
import os
import subprocess
import sys
import tempfile
import zlib
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from harness import free_port, request, running

GROUPS = ["Providers that the rules were tuned on", "Providers that were kept out", "aws, from its changelog alone"]


def group_of(provider: str) -> str:
    if provider == "hashicorp/aws":
        return GROUPS[2]
    return GROUPS[zlib.crc32(provider.encode()) % 3 == 0]


def strong_lead(diagnostics: list[Any]) -> str | None:
    return next((fix["version"] for it in diagnostics for fix in it["fixes"] if fix["strength"] == "strong"), None)


def score(bug: dict[str, Any], url: str) -> Counter[str]:
    fixes = [span["fixed"] for span in bug.get("affected", []) if span.get("fixed")]
    if len(fixes) != 1 or not bug.get("seen_in") or not bug.get("samples"):
        return Counter()
    failing, fixed = (
        request(url, {"text": bug["samples"][0], "provider_version": version})["diagnostics"]
        for version in (bug["seen_in"][0], fixes[0])
    )
    if not any(it["path"] or it["kind"] == "plugin-crash" for it in failing):
        return Counter()
    lead = strong_lead(failing)
    return Counter(asked=1, given=lead is not None, right=lead == fixes[0], quiet=strong_lead(fixed) is None)


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / max(whole, 1):.0%})"


def main() -> None:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as scratch:
        terrata, port = [os.path.abspath(sys.argv[1]), f"--data-dir={scratch}"], free_port()
        exported = subprocess.run([*terrata, "export"], capture_output=True, check=True).stdout
        with running([*terrata, "serve", f"--listen=127.0.0.1:{port}", "--log=warn"], port, Path(scratch)):
            for bug in map(json.loads, exported.splitlines()):
                totals[group_of(bug["provider"])] += score(bug, f"http://127.0.0.1:{port}/api/v1/match")
    print("| Bugs of | Fix found | Right, of those given | Silent once fixed |\n|---|--:|--:|--:|")
    for group in GROUPS:
        asked, given, right, quiet = (totals[group][name] for name in ("asked", "given", "right", "quiet"))
        print(f"| {group} | {share(right, asked)} | {share(right, given)} | {share(quiet, asked)} |")


if __name__ == "__main__":
    main()
