"""Measures what an open status page costs a flooded daemon, and prints a Markdown table.

    time_page.py [ROUNDS]
"""

import http.client
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import report
import served

STREAM = "/api/v1/streams/s0"
SPELL_S = 20  # A whole number of the page's periods at both sizes, so that each request has its true weight.


def ask_repeatedly(address: str, path: str, period_s: float) -> None:
    connection = http.client.HTTPConnection(address)
    start = time.monotonic()
    for turn in range(round(SPELL_S / period_s)):
        time.sleep(max(0, start + turn * period_s - time.monotonic()))
        connection.request("GET", path)
        with connection.getresponse() as reply:
            body = reply.read()
            if reply.status != 200:
                raise RuntimeError(f"{path}: {reply.status} {body!r}")
    connection.close()


def requests_of_page(tags: int) -> dict[str, float]:
    """Each path with its period in seconds, as in page.js."""
    return {"/api/v1/streams": 1, f"{STREAM}/trace?rows=2000": 1, f"{STREAM}/structure": max(5, tags / 100)}


def flooded_spell(running: served.Daemon, tags: int, rows: int, requests: dict[str, float]) -> tuple[float, float]:
    """The wall and the CPU seconds per flood."""
    floods = []
    cpu, end = running.cpu_seconds(), time.monotonic() + SPELL_S
    with ThreadPoolExecutor() as pool:
        askers = [pool.submit(ask_repeatedly, running.http, *request) for request in requests.items()]
        while time.monotonic() < end:
            floods.append(running.load("flood", tags, rows)[0])
        for asker in askers:
            asker.result()
    return statistics.mean(floods), (running.cpu_seconds() - cpu) / len(floods)


def page(folder: Path, rounds: int = 3) -> None:
    report.heading("An open page, one worker flooded", "Throughput lost", "The same by the daemon's CPU time")
    for tags, rows in ((304, 200_000), (2000, 10_000)):
        with served.Daemon(folder / f"page{tags}", "threads: 1") as running:
            running.load("flood", tags, 120_000)  # Until it has settled, which changes what a window costs.
            # In turns, so that a change in the machine's speed falls on both alike.
            spells = [(flooded_spell(running, tags, rows, {}),
                       flooded_spell(running, tags, rows, requests_of_page(tags))) for _ in range(rounds)]
        losses = ([1 - unwatched[clock] / watched[clock] for unwatched, watched in spells] for clock in (0, 1))
        report.row(f"{tags:,} tags",
                   *(f"{statistics.median(each):.1%} ({min(each):.1%} to {max(each):.1%})" for each in losses))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        page(Path(scratch), *map(int, sys.argv[1:]))
