"""Runs mife's timer and the peers, each on one core."""

import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
PEERS = BUILD / "peers"


def install() -> None:
    """From conda-forge, where micromamba is at hand. Without it the peers are reported as absent."""
    if not PEERS.exists() and shutil.which("micromamba"):
        print("Installing the peers", file=sys.stderr)
        packages = ["pandas", "r-praznik", "scikit-learn", "scikit-learn-intelex"]
        subprocess.check_call(["micromamba", "create", "-qy", "-p", str(PEERS), "-c", "conda-forge", *packages])


def on_one_core(*command: object) -> list[float]:
    # A pinned BLAS kernel or another Python's packages would slow or break the peers.
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("OPENBLAS", "PYTHONPATH"))}
    environment.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    core = str(max(os.sched_getaffinity(0)))
    printed = subprocess.check_output(["taskset", "-c", core, *map(str, command)], env=environment, text=True)
    return [float(line) for line in printed.split()]


def typical(seconds: list[float]) -> float:
    """The mean, which counts the dear windows too, after the first quarter has warmed things up."""
    return statistics.mean(seconds[len(seconds) // 4:])


def mife(work: str, path: Path, tags: int, **settings: object) -> float:
    assignments = [f"{key}={value}" for key, value in settings.items()]
    return typical(on_one_core(BUILD / "mife_bench", work, path, tags, *assignments))


def incremental_pca(peer: str, path: Path, tags: int) -> float | None:
    if not PEERS.exists():
        return None
    return typical(on_one_core(PEERS / "bin/python", HERE / "time_peer.py", peer, path, tags, 500, 16))


def praznik_mi(path: Path, tags: int, windows: int) -> float | None:
    if not PEERS.exists():
        return None
    return typical(on_one_core(PEERS / "bin/Rscript", HERE / "time_praznik.R", path, tags, 500, 8, windows))
