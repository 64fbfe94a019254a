"""Times mife beside its peers in one run, and prints Markdown tables.

    compare.py [PART ...]

The parts are named in `main`.
"""

import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import brokered
import peers
import report
import served
import workloads
from time_deployed import cluster, tls
from time_page import page
from time_outputs import outputs
from time_python_client import python
from time_windows import curve, memory, mi, variants, windows


def watch(folder: Path) -> None:
    report.heading("One core", "mife", "Peak memory")
    for rows, tags in ((10_000, 52), (100_000, 52), (10_000, 520)):
        table = workloads.save_csv(folder / "t.csv", workloads.steady(rows, tags))
        done = peers.run(peers.MIFE, "watch", table, keep_output=False)
        report.row(f"`mife watch`, {rows:,} rows × {tags} tags", report.duration(done.seconds),
                   f"{done.peak_mb:.0f} MB")
        labelled = workloads.steady(rows, tags)
        table = workloads.save_csv(folder / "t.csv", np.column_stack([labelled, np.roll(labelled[:, 3], 9)]))
        done = peers.run(peers.MIFE, "select", table, "--label", tags + 1, "--max-delay", 30, keep_output=False)
        report.row("`mife select --max-delay 30`, the same", report.duration(done.seconds), f"{done.peak_mb:.0f} MB")


def flood(folder: Path, settings: str, tags: int, rows: int, streams: int = 1) -> tuple[float, float]:
    """The wall and the CPU seconds per window, at the best of three."""
    with served.Daemon(Path(tempfile.mkdtemp(dir=folder)) / "daemon", settings) as running:
        running.load("flood", tags, max(3000, rows // 1000 * 500), streams)
        times = []
        for _ in range(3):
            cpu = running.cpu_seconds()
            times.append((running.load("flood", tags, rows, streams)[0], running.cpu_seconds() - cpu))
    wall, cpu = min(times)
    return 500 * wall / rows / streams, 500 * cpu / rows / streams


def daemon(folder: Path) -> None:
    report.heading("Through the daemon, journal on", "mife", "Beside it")
    on, off = (500 / flood(folder, f"journal: {journal}", 304, 200_000)[0] for journal in ("true", "false"))
    report.row("Rows a second, 304 tags", f"{on:,.0f}", f"{on / off:.0%} of the rate with the journal off")
    for tags, rows, streams in ((2000, 50_000, 1), (52, 10_000, 100)):
        one, two = (flood(folder, f"threads: {threads}", tags, rows, streams)[0] for threads in (1, 2))
        report.beside(f"A window on two threads, {streams} × {tags} tags", two, {"one thread": one})
    with served.Daemon(folder / "paced") as running:
        delays = sorted(running.load("paced", 304, 10_000)[2500:])
        report.row("A row from gateway to consumer at 1,000 a second, 304 tags",
                   f"median {report.duration(statistics.median(delays))}",
                   f"99th percentile {report.duration(delays[len(delays) * 99 // 100])}")
        time.sleep(3)
        cpu = running.cpu_seconds()
        time.sleep(3)
        report.row("At rest after that", f"{running.resident_mb():.0f} MB",
                   f"{(running.cpu_seconds() - cpu) / 3:.2%} CPU")
        restarts = []
        for rows in range(30_000, 130_000, 20_000):
            running.load("flood", 304, rows)
            restarts.append(running.kill_and_start())
        report.row("Serving again after kill -9, worst of 5", report.duration(max(restarts)), "")


def protocols(folder: Path) -> None:
    report.heading("Readings per second of the daemon's CPU, 100 tags", "Small", "Ten times as many")
    for name, fields, small in (("Native `Readings`", 0, 30_000), ("Line protocol, 10 fields a line", 10, 5000),
                                ("Line protocol, 1 field a line", 1, 5000)):
        rates = []
        for rows in (small, 10 * small):
            with served.Daemon(folder / f"{fields}-{rows}", "threads: 1", "wait: 0s") as running:
                if fields:
                    bodies = workloads.line_protocol(workloads.steady(rows, 100), fields)
                    running.post("/write?db=s&precision=s", bodies)
                    running.wait_for_rows(rows - 1)
                else:
                    running.load("readings", 100, rows)
                rates.append(f"{100 * rows / running.cpu_seconds() / 1e6:.1f} million")
        report.row(name, *rates)
    for name, messages in (("Kepware JSON", brokered.kepware), ("Sparkplug B", brokered.sparkplug)):
        rates = []
        for rows in (2000, 20_000):
            with brokered.broker(folder) as port:
                source = f"mqtt: {{s: {{broker: '127.0.0.1:{port}', topics: '#', format: {messages.__name__}}}}}"
                with served.Daemon(folder / f"{name}-{rows}", f"threads: 1\n{source}", "wait: 0s") as running:
                    brokered.publish(port, messages(workloads.steady(rows, 100)), running.log)
                    running.wait_for_rows(rows - 1)
                    rates.append(f"{100 * rows / running.cpu_seconds() / 1e6:.1f} million")
        report.row(f"MQTT, {name}, a scan to a message", *rates)


def files(folder: Path) -> None:
    report.heading("CSV of 304 tags", "mife", "Beside it")
    values = workloads.steady(10_000, 304)
    for copies, size in ((3, "100 MB"), (33, "1 GB")):
        path = workloads.save_csv(folder / "t.csv", values, copies)
        if copies == 3:
            pandas = peers.script("time_pandas.py", "read", path)
            report.beside(f"`mife inspect`, {size}, one core", peers.run(peers.MIFE, "inspect", path).seconds,
                          {"pandas.read_csv": pandas[0] if pandas else None})
        done = peers.run(peers.MIFE, "reduce", path, "--components", 16, cores=2, keep_output=False)
        pandas = peers.script("time_pandas.py", "reduce", path, cores=2)
        report.beside(f"`mife reduce`, {size}, two cores, in {done.peak_mb:.0f} MB", done.seconds,
                      {"pandas and scikit-learn": pandas[0] if pandas else None})
        done = peers.run(peers.MIFE, "mi", path, cores=2, keep_output=False)
        report.row(f"`mife mi`, {size}, two cores, in {done.peak_mb:.0f} MB", report.duration(done.seconds), "")
        with served.Daemon(folder / f"daemon{copies}") as running:
            for command in (("send", path, "--to", running.ingest),
                            ("tail", "--from", running.publish, "--start", 0, "--count", copies * len(values))):
                done = peers.run(peers.MIFE, *command, "--stream", "s", cores=2, keep_output=False)
                report.row(f"`mife {command[0]}`, {size}, two cores, in {done.peak_mb:.0f} MB",
                           report.duration(done.seconds), "")


def analysis(folder: Path) -> None:
    report.heading("One core", "mife", "Beside it")
    table = workloads.save_csv(folder / "t.csv", workloads.steady(5000, 304))
    adlpca, lpca = (peers.run(peers.MIFE, "dimension", table, "--method", name).seconds for name in ("adlpca", "lpca"))
    report.beside("`mife dimension`, 5,000 rows × 304 tags", adlpca, {"LPCA on 400 neighbourhoods": lpca})

    codes = workloads.discrete(100_000, 200)
    codes.tofile(folder / "rows")
    praznik = peers.script("time_praznik_mrmr.R", folder / "rows", 201, 100_000)
    report.beside("mRMR, 20 of 200 tags over 100,000 rows", peers.core("mrmr", folder / "rows", 201, window=100_000),
                  {"praznik": praznik[0] if praznik else None})
    done = peers.run(peers.MIFE, "select", workloads.save_csv(table, codes), "--label", 201, "--count", 20, "--json")
    same = praznik and json.loads(done.printed)["selected"] == [f"x{column:.0f}" for column in praznik[1:]]
    report.row("The same as `mife select`, with reading", report.duration(done.seconds),
               "praznik absent" if not praznik else f"praznik's picks are {'the same' if same else 'DIFFERENT'}")

    rows = np.column_stack([workloads.steady(100_000, 24), codes[:, -1]])
    for copies in (10, 100):
        done = peers.run(peers.MIFE, "select", workloads.save_csv(table, rows, copies), "--label", 25, "--method", "iv")
        report.row(f"`mife select --method iv`, {copies // 10} million rows × 24 tags", report.duration(done.seconds),
                   f"{done.peak_mb:.0f} MB at most")


def main() -> None:
    peers.install()
    every: list[Callable[[Path], None]] = [
        windows, curve, mi, variants, memory, watch, daemon, protocols, outputs, files, analysis, python, page, tls,
        cluster]
    parts = {part.__name__: part for part in every}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
