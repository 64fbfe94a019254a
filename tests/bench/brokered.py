"""A broker on loopback, and the messages that gateways would send through it."""

import contextlib
import json
import runpy
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import paho.mqtt.publish

import peers
from workloads import Rows

Messages = list[tuple[str, bytes, int]]
FIRST_MS = 1_700_000_000_000


@contextlib.contextmanager
def broker(folder: Path) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port: int = probe.getsockname()[1]
    config = folder / "mosquitto.conf"
    config.write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0\nset_tcp_nodelay true\n")
    with subprocess.Popen(["/usr/sbin/mosquitto", "-c", config], stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stderr or [] if "running" in line)
            yield port
        finally:
            process.terminate()


def publish(port: int, messages: Messages, daemon_log: Path) -> None:
    for _ in range(1000):
        if "subscribed" in daemon_log.read_text():
            paho.mqtt.publish.multiple(messages, "127.0.0.1", port)
            return
        time.sleep(0.01)
    raise TimeoutError(daemon_log.read_text())


def kepware(values: Rows) -> Messages:
    scans = ([{"id": f"x{tag}", "v": value, "q": True, "t": FIRST_MS + 1000 * row} for tag, value in enumerate(scan)]
             for row, scan in enumerate(values.round(5).tolist()))
    return [("line", json.dumps({"values": scan}).encode(), 1) for scan in scans]


def sparkplug(values: Rows) -> Messages:
    schema = runpy.run_path(str(peers.BUILD / "proto/sparkplug/payload_pb2.py"))
    messages = []
    for row, scan in enumerate(values.tolist()):
        payload = schema["Payload"](time_ms=FIRST_MS + 1000 * row, seq=row % 256)
        for tag, value in enumerate(scan):
            birth = {} if row else {"name": f"x{tag}".encode(), "type": 10}
            payload.metrics.add(alias=tag, real64=value, **birth)
        messages.append((f"spBv1.0/g/{'NDATA' if row else 'NBIRTH'}/n", payload.SerializeToString(), 1))
    return messages
