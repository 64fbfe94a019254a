"""Runs the built program, and finds the public data sets."""

import collections
import http.client
import io
import json
import os
import re
import signal
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("MIFE_BUILD", "build")
MIFE = str(BUILD / "mife")
SHARED = Path(os.environ.get("MIFE_SHARED", ROOT.parent / "shared"))
PATIENCE_S = int(os.environ.get("MIFE_PATIENCE_S", 60))
ANY = "'127.0.0.1:0'"


def shared(name):
    if not (SHARED / name).exists():
        pytest.skip(f"{SHARED / name} is absent")
    return SHARED / name


def run(*arguments, status=0, **options):
    done = subprocess.run([MIFE, *map(str, arguments)], capture_output=True, text=True, timeout=10 * PATIENCE_S,
                          **options)
    assert done.returncode == status, done.stderr
    return done


def table_of(printed, **options):
    return pd.read_csv(io.StringIO(printed), **options)


def vectors_of(printed):
    return table_of(printed).filter(regex=r"^z\d+$").to_numpy()


def without_time(printed):
    return [line.split(",", 1)[1] for line in printed.splitlines()]


def save(path, values, **more_columns):
    pd.DataFrame(values).add_prefix("x").assign(**more_columns).to_csv(path, index=False)
    return path


def plant(rows, tags, drivers=3, seed=0, noise=0.3):
    random = np.random.default_rng(seed)
    mixed = random.normal(size=(rows, drivers)) @ random.normal(size=(drivers, tags))
    return mixed + noise * random.normal(size=(rows, tags))


def eventually(condition, patience_s=PATIENCE_S):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


def halt(process):
    """Returns once all its threads stand still, which is some time after the signal."""
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)


_reservations = collections.deque()


def free_port():
    """Stays bound here, without listening, so that the kernel gives it to nobody else while its server is down."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    _reservations.append(reservation)
    if len(_reservations) > 100:  # No test needs that many.
        _reservations.popleft().close()
    return reservation.getsockname()[1]


class Daemon:
    def __init__(self, folder, settings="", environment=()):
        self.environment = {**os.environ, **dict(environment)}
        folder.mkdir(exist_ok=True)
        self.config, self.log_path, self.state = folder / "mife.yaml", folder / "log", folder / "state"
        ports = ", ".join(f"{name}: '127.0.0.1:{free_port()}'" for name in ("ingest", "publish", "http"))
        self.config.write_text(f"listen: {{{ports}}}\nstate_dir: {self.state}\n{settings}\n")
        self.start()

    def start(self, *options):
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen([MIFE, "serve", "--config", self.config, *options], stderr=log,
                                            env=self.environment)
        eventually(lambda: "listening for http" in self.log() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log()
        self.ingest, self.publish, self.http = re.findall(r"listening for \w+ on (\S+)", self.log())

    def restart(self, stop=signal.SIGTERM, between=lambda: None):
        self.stop(stop)
        between()
        self.start()

    def reload(self, settings):
        """Replaces all but the ports and the state directory. Returns what the daemon logs of it."""
        before = len(self.log())
        self.config.write_text("".join(self.config.read_text().splitlines(True)[:2]) + settings)
        self.process.send_signal(signal.SIGHUP)
        eventually(lambda: re.search("reloaded the settings|settings are refused", self.log()[before:]))
        return self.log()[before:]

    def log(self):
        return self.log_path.read_text()

    def post(self, path, body, **headers):
        """The status and the body of the answer."""
        connection = http.client.HTTPConnection(self.http, timeout=PATIENCE_S)
        connection.request("POST", path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        with connection.getresponse() as reply:
            return reply.status, reply.read().decode()

    def get(self, path, **headers):
        return self.get_bytes(path, **headers).decode()

    def get_bytes(self, path, **headers):
        request = urllib.request.Request(f"http://{self.http}{path}", headers=headers)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=PATIENCE_S) as reply:
            return reply.read()

    def status(self, stream):
        return next((s for s in json.loads(self.get("/api/v1/streams"))["streams"] if s["name"] == stream), None)

    def resident_mib(self, field="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024

    def send(self, path, stream, *options, **more):
        return run("send", path, "--stream", stream, "--to", self.ingest, *options, **more)

    def tail(self, stream, count, start=0):
        return run("tail", "--stream", stream, "--from", self.publish, "--start", start, "--count", count)

    def model(self, verb, stream, *arguments, **more):
        return run("model", verb, *arguments, "--stream", stream, "--from", self.http, **more)

    def findings(self, stream):
        return {finding["code"]: finding["text"] for finding in (self.status(stream) or {"findings": []})["findings"]}

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        try:
            assert self.process.wait(PATIENCE_S) == (0 if how == signal.SIGTERM else -how), self.log()
        finally:
            self.process.kill()
