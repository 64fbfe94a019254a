"""Times the work of a window: in the library, through the daemon, and on rows that are not steady."""

import statistics
import tempfile
from pathlib import Path

import numpy as np

import peers
import plot
import report
import served
import workloads

YOUNG, WINDOWS = 50, 400
PEERS = ("scikit-learn", "oneDAL")


def ages_of(path: Path, tags: int, threads: int = 1, **settings: object) -> tuple[float, float]:
    """The mean seconds of a young stream's windows, and of those after."""
    seconds = peers.core_times("window", path, tags, threads, components=16, **settings)
    return statistics.mean(seconds[:YOUNG]), statistics.mean(seconds[YOUNG:])


def peer_seconds(folder: Path, tags: int) -> dict[str, float | None]:
    workloads.steady(500 * max(8, 16_000 // tags), tags).tofile(folder / "few")
    return {peer: peers.typical_of("time_peer.py", peer, folder / "few", tags, 500, 16) for peer in PEERS}


def served_seconds(folder: Path, tags: int) -> tuple[float, float]:
    """As `ages_of`, of all the daemon's CPU time."""
    with served.Daemon(Path(tempfile.mkdtemp(dir=folder)) / "daemon", "threads: 1") as running:
        marks = [running.cpu_seconds()]
        for count in (YOUNG, WINDOWS - YOUNG):
            running.load("file", tags, 500 * count, 1, folder / "rows")
            marks.append(running.cpu_seconds())
    return (marks[1] - marks[0]) / YOUNG, (marks[2] - marks[1]) / (WINDOWS - YOUNG)


def windows(folder: Path) -> None:
    report.heading("A window, and times the faster peer", "The faster peer", "`alarms: false`", "Young",
                   "Alarms on", "Young", "The daemon", "Young")
    path = folder / "rows"
    for tags in (52, 304, 2000):
        workloads.steady(500 * WINDOWS, tags).tofile(path)
        for name in peers.instruction_sets():
            timed = {seconds: peer for peer, seconds in peer_seconds(folder, tags).items() if seconds}
            best = min(timed, default=np.nan)
            ours = [ages_of(path, tags), ages_of(path, tags, alarms="true"), served_seconds(folder, tags)]
            report.row(f"{tags:,} tags, {name}", f"{timed[best]} {report.duration(best)}" if timed else "absent",
                       *(cell for young, later in ours
                         for cell in (f"{report.duration(later)} ({best / later:.1f}×)", f"{best / young:.1f}×")))
    report.heading("2,000 tags on two threads", "mife", "Beside it")
    for alarms in ("false", "true"):
        one, two = (ages_of(path, 2000, threads, alarms=alarms)[1] for threads in (1, 2))
        report.beside(f"A window with `alarms: {alarms}`", two, {"one thread": one})


def curve(folder: Path) -> None:
    curves: dict[str, dict[int, float]] = {name: {} for name in ("mife", *PEERS)}
    for tags in (16, 52, 128, 304, 1000, 2000):
        workloads.steady(500 * WINDOWS, tags).tofile(folder / "rows")
        curves["mife"][tags] = ages_of(folder / "rows", tags)[1]
        for name, seconds in peer_seconds(folder, tags).items():
            curves[name].update({tags: seconds} if seconds else {})
    (peers.BUILD / "cost.svg").write_text(plot.svg({name: points for name, points in curves.items() if points}))


def mi(folder: Path) -> None:
    report.heading("All-pairs MI, one core", "mife", "Beside it")
    path = folder / "rows"
    for name in peers.instruction_sets():
        for tags, count in ((304, 120), (2000, 20)):
            workloads.steady(500 * count, tags).tofile(path)
            report.beside(f"500 rows × {tags:,} tags, {name}", peers.core("mi", path, tags),
                          {"praznik": peers.typical_of("time_praznik.R", path, tags, 500, 8, count // 6)})
        (values := workloads.steady(4000, 1000)).tofile(path)
        table = workloads.save_csv(folder / "t.csv", values)
        runs = [peers.run(peers.MIFE, "mi", table, "--threads", 1, keep_output=False).seconds for _ in range(5)]
        report.beside(f"The whole `mife mi`, 4,000 rows × 1,000 tags, {name}", statistics.median(runs),
                      {"praznik": peers.typical_of("time_praznik.R", path, 1000, 4000, 8, 1)})
    table = workloads.save_csv(folder / "t.csv", workloads.steady(5000, 10_000))
    done = peers.run(peers.MIFE, "mi", table, "--pairs", 100, "--threads", 1)
    report.row("`mife mi --pairs 100`, 5,000 rows × 10,000 tags", report.duration(done.seconds),
               f"{done.peak_mb:.0f} MB at most")


def variants(folder: Path) -> None:
    report.heading("A window, `alarms: false`, one core", "mife", "Over the steady case")
    path = folder / "rows"

    def timed(values: workloads.Rows, skipped_rows: int = 500 * YOUNG, window: int = 500, bins: int = 8) -> float:
        np.ascontiguousarray(values).tofile(path)
        seconds = peers.core_times("window", path, values.shape[1], components=16, window=window, bins=bins)
        return statistics.mean(seconds[skipped_rows // window:]) * 500 / window

    values = workloads.steady(500 * WINDOWS, 304)
    steady = timed(values)
    cases = {kind.__name__.replace("_", " "): timed(kind(*values.shape))
             for kind in (workloads.drifting, workloads.with_holes, workloads.mostly_constant)}
    cases |= {f"500 rows with `window: {rows}`": timed(values, window=rows) for rows in (50, 5000)}
    cases |= {f"`bins: {bins}`": timed(values, bins=bins) for bins in (4, 16)}
    for name, seconds in cases.items():
        report.row(f"304 tags, {name}", report.duration(seconds), f"{seconds / steady:.2f}×")
    for real in (peers.SHARED / "data" / name
                 for name in ("labelled/tep_faults.csv", "labelled/gas_drift.csv", "sensors/dow.csv.gz")):
        if real.exists():
            values = np.genfromtxt(real, delimiter=",", skip_header=1)[:, :-1]
            seconds = timed(values, 0)
            report.row(f"{real.name.split('.')[0]}, {values.shape[1]} tags", report.duration(seconds),
                       f"{seconds / timed(workloads.steady(*values.shape), 0):.2f}×")


def memory(folder: Path) -> None:
    report.heading("The daemon at its defaults", "Rows a second", "Young", "Peak memory", "Checkpoint")
    for tags, kind in ((52, "stepped"), (304, "stepped"), (2000, "stepped"), (2000, "flood"), (10_000, "flood")):
        with served.Daemon(folder / f"{tags}-{kind}") as running:
            young, later = (rows / running.load(kind, tags, rows)[0] for rows in (500 * YOUNG, 100_000))
            report.row(f"{tags:,} tags{', flooded' if kind == 'flood' else ''}", f"{later:,.0f}", f"{young:,.0f}",
                       f"{running.peak_mb():,.0f} MB", f"{running.stop_for_checkpoint_mb():.1f} MB")
