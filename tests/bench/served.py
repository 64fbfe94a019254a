"""A daemon to measure, on loopback ports of its own."""

import http.client
import json
import os
import re
import subprocess
import time
from pathlib import Path

import peers


def cpu_seconds(pid: int) -> float:
    """Of all its threads, in the kernel too."""
    return sum(int(thread.read_text().split()[0]) for thread in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


class Daemon:
    def __init__(self, folder: Path, settings: str = "", stream: str = "") -> None:
        folder.mkdir()
        self.config, self.log = folder / "mife.yaml", folder / "log"
        ports = ", ".join(f"{name}: '127.0.0.1:0'" for name in ("ingest", "publish", "http"))
        self.config.write_text(f"listen: {{{ports}}}\nstate_dir: {folder}/state\n"
                               f"defaults: {{components: 16, {stream}}}\n{settings}\n")
        self.start()

    def __enter__(self) -> "Daemon":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def start(self) -> None:
        with self.log.open("w") as log:
            self.process = subprocess.Popen([peers.MIFE, "serve", "--config", self.config], stderr=log,
                                            env={**os.environ, **peers.limits})
        while "listening for http" not in self.log.read_text():
            if self.process.poll() is not None:
                raise RuntimeError(self.log.read_text())
            time.sleep(0.002)
        self.ingest, self.publish, self.http = re.findall(r"listening for \w+ on (\S+)", self.log.read_text())

    def kill_and_start(self) -> float:
        self.__exit__()
        start = time.perf_counter()
        self.start()
        return time.perf_counter() - start

    def load(self, kind: str, tags: int, rows: int, streams: int = 1, *file: Path) -> list[float]:
        cores = len(os.sched_getaffinity(0))
        return peers.run(peers.BUILD / "mife_load", kind, self.ingest, self.publish, tags, rows, streams, *file,
                         cores=cores).numbers()

    def post(self, path: str, bodies: list[bytes]) -> None:
        connection = http.client.HTTPConnection(self.http)
        for body in bodies:
            for _ in range(1000):
                connection.request("POST", path, body)
                with connection.getresponse() as reply:
                    if reply.read() == b"":
                        break
        connection.close()

    def wait_for_rows(self, rows: int) -> None:
        for _ in range(6000):
            connection = http.client.HTTPConnection(self.http)
            connection.request("GET", "/api/v1/streams")
            if json.load(connection.getresponse())["streams"][0]["rows_published"] >= rows:
                return
            time.sleep(0.01)
        raise TimeoutError(self.log.read_text())

    def cpu_seconds(self) -> float:
        return cpu_seconds(self.process.pid)

    def peak_mb(self) -> float:
        return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[0]) * 1024 / 1e6

    def stop_for_checkpoint_mb(self) -> float:
        self.process.terminate()
        self.process.wait()
        return max(file.stat().st_size for file in self.config.parent.rglob("checkpoint")) / 1e6

    def resident_mb(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6
