"""Times mife beside its peers in one run, and prints Markdown tables.

    compare.py [PART ...]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

import peers
import report
import served
import workloads


def windows(folder: Path) -> None:
    report.heading("Work (500 rows, 16 components)", "mife", "Peers")
    path = folder / "rows"
    for tags, count in ((52, 200), (304, 100), (2000, 20)):
        workloads.steady(500 * count, tags).tofile(path)
        report.beside(f"Learn and project a window, {tags} tags", peers.core("window", path, tags, components=16),
                      {peer: peers.typical_of("time_peer.py", peer, path, tags, 500, 16)
                       for peer in ("scikit-learn", "oneDAL")})
        report.beside(f"All-pairs MI, {tags} tags", peers.core("mi", path, tags),
                      {"praznik": peers.typical_of("time_praznik.R", path, tags, 500, 8, count // 5)})


def analysis(folder: Path) -> None:
    report.heading("Work", "mife", "Beside it")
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


def daemon(folder: Path) -> None:
    report.heading("Through the daemon, 304 tags", "mife", "Beside it")
    rates = {}
    for journal in ("false", "true"):
        with served.Daemon(folder / journal, f"journal: {journal}") as running:
            running.load("flood", tags=304, rows=50_000)
            seconds = min(running.load("flood", tags=304, rows=400_000)[0] for _ in range(3))
            rates[journal] = 400_000 / seconds
    report.row("Rows a second, journal on", f"{rates['true']:,.0f}",
               f"{rates['true'] / rates['false']:.0%} of the {rates['false']:,.0f} with it off")
    with served.Daemon(folder / "killed") as running:
        restarts = []
        for rows in range(30_000, 130_000, 10_000):
            running.load("flood", tags=304, rows=rows)
            restarts.append(running.kill_and_start())
    report.row("Serving again after kill -9, worst of 10", report.duration(max(restarts)), "")


def main() -> None:
    peers.install()
    parts = {part.__name__: part for part in (windows, analysis, daemon)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
