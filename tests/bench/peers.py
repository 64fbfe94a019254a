"""Runs mife's timer, its commands and the peers, each on one core."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
PEERS = BUILD / "peers"
MIFE = BUILD / "mife"
SHARED = Path(os.environ.get("MIFE_SHARED", HERE.parents[2] / "shared"))


@dataclass
class Finished:
    printed: str
    seconds: float
    peak_mb: float

    def numbers(self) -> list[float]:
        return [float(word) for word in self.printed.split()]


# What keeps mife and the peers from using more than AVX2. OpenBLAS is left its best, since 0.3.34 crashes when held.
ONLY_AVX2 = {"LD_PRELOAD": str(BUILD / "tests/libmife_only_avx2.so"),
             "MKL_ENABLE_INSTRUCTIONS": "AVX2", "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR"}
limits: dict[str, str] = {}


def instruction_sets() -> Iterator[str]:
    """The machine's best, and then AVX2 if that is less. What is started meanwhile keeps to it."""
    flags = Path("/proc/cpuinfo").read_text()
    yield "AVX-512" if "avx512bw" in flags else "AVX2" if "avx2" in flags else "this CPU"
    if "avx512bw" in flags:
        limits.update(ONLY_AVX2)
        yield "AVX2"
        limits.clear()


def install() -> None:
    """From conda-forge, where micromamba is at hand. Without it the peers are reported as absent."""
    if not PEERS.exists() and shutil.which("micromamba"):
        print("Installing the peers", file=sys.stderr)
        packages = ["pandas", "r-praznik", "scikit-learn", "scikit-learn-intelex"]
        subprocess.check_call(["micromamba", "create", "-qy", "-p", str(PEERS), "-c", "conda-forge", *packages])


def run(*command: object, cores: int = 1, keep_output: bool = True) -> Finished:
    # A pinned BLAS kernel or another Python's packages would slow or break the peers.
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("OPENBLAS", "PYTHONPATH"))}
    environment.update(limits, OMP_NUM_THREADS=str(cores), MKL_NUM_THREADS=str(cores), OPENBLAS_NUM_THREADS=str(cores))
    pinned = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[-cores:]))]
    start = time.perf_counter()
    done = subprocess.run([*pinned, "/usr/bin/time", "-f", "%M", *map(str, command)], env=environment, text=True,
                          stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return Finished(done.stdout, time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e6)


def typical(seconds: list[float]) -> float:
    """The mean, which counts the dear windows too, after the first quarter has warmed things up."""
    return statistics.mean(seconds[len(seconds) // 4:])


def core_times(work: str, path: Path, tags: int, threads: int = 1, **settings: object) -> list[float]:
    settings.setdefault("alarms", "false")
    assignments = [f"{key}={value}" for key, value in settings.items()]
    return run(BUILD / "mife_bench", work, path, tags, f"threads={threads}", *assignments, cores=threads).numbers()


def core(work: str, path: Path, tags: int, **settings: object) -> float:
    return typical(core_times(work, path, tags, 1, **settings))


def script(name: str, *arguments: object, cores: int = 1) -> list[float] | None:
    """The numbers that a peer's script prints, or None if the peers are absent."""
    if not PEERS.exists():
        return None
    interpreter = PEERS / "bin" / ("Rscript" if name.endswith(".R") else "python")
    return run(interpreter, HERE / name, *arguments, cores=cores).numbers()


def typical_of(name: str, *arguments: object) -> float | None:
    seconds = script(name, *arguments)
    return typical(seconds) if seconds else None
