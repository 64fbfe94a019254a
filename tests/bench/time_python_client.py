"""Times the Python package reading from a daemon, beside the classes that protoc generates."""

import importlib.util
import socket
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import mife
import peers
import report
import served
import workloads

TAGS = [f"x{number}" for number in range(32)]


def generated_classes() -> Any:
    spec = importlib.util.spec_from_file_location("stream_pb2", peers.BUILD / "proto/mife/v1/stream_pb2.py")
    assert spec and spec.loader
    module = sys.modules.setdefault(spec.name, importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    return module


def read_with_package(address: str, rows: int) -> int:
    """The number of batches."""
    return sum(1 for _ in mife.subscribe(address, "s", 0, stop=rows))


def read_with_generated_classes(address: str, rows: int, pb: Any) -> None:
    """Makes the same four arrays of each batch."""
    host, port = address.rsplit(":", 1)
    with socket.create_connection((host, int(port))) as connection, connection.makefile("rb") as received:
        request = pb.Subscribe(stream="s", from_row=0).SerializeToString()
        connection.sendall(bytes([len(request)]) + request)
        while rows > 0:
            size = shift = 0
            while (byte := received.read(1)[0]) > 127:
                size, shift = size | (byte & 127) << shift, shift + 7
            vectors = pb.Publication.FromString(received.read(size | byte << shift)).vectors
            *_, times = (np.fromiter(field, kind, len(field)) for field, kind in (
                (vectors.values, "f4"), (vectors.coverage, "f4"), (vectors.residual, "f4"), (vectors.time_ns, "i8")))
            rows -= len(times)


def fill(running: served.Daemon, rows: int, batch_rows: int) -> None:
    """Each request waits for the last one's vectors, or the daemon would join them into larger batches."""
    values = workloads.steady(5000, len(TAGS))
    with mife.Gateway(running.ingest, "s", TAGS) as gateway, mife.subscribe(running.publish, "s", 0) as vectors:
        while (first := gateway.taken) < rows:
            gateway.send(values[first % len(values):][:batch_rows if first else 500])
            while vectors.position.row < gateway.taken:
                next(vectors)


def best_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def python(folder: Path) -> None:
    report.heading("Rows a second read in Python, 16 components", "mife.subscribe", "Generated protobuf classes")
    pb = generated_classes()
    for batch_rows, rows in ((500, 500_000), (10, 100_000), (1, 20_000)):
        with served.Daemon(folder / f"daemon{batch_rows}") as running:
            fill(running, rows, batch_rows)
            batches = read_with_package(running.publish, rows)
            ours = best_seconds(lambda: read_with_package(running.publish, rows))
            theirs = best_seconds(lambda: read_with_generated_classes(running.publish, rows, pb))
        report.row(f"Batches of {rows / batches:.0f}", f"{rows / ours:,.0f}",
                   f"{rows / theirs:,.0f} ({theirs / ours:.1f}×)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        python(Path(scratch))
