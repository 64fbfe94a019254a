"""Times each output against its real peer on loopback: ten rows from gateway to peer, and a backlog."""

import contextlib
import json
import statistics
import sys
import time
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "end_to_end"))

import report  # noqa: E402
from harness import Daemon, plant  # noqa: E402
from mqtt_peers import Broker  # noqa: E402
from output_peers import InfluxDb, WebServer  # noqa: E402
from wire import Gateway, names  # noqa: E402

ROWS, TAGS, START_NS = 200_000, 16, 1_767_225_600 * 10**9
MODEL = "defaults: {components: 8}\n"


def await_delivery(daemon: Any, row: int, pause_s: float) -> None:
    while (output := daemon.status("s")["outputs"]["out"])["row"] < row:
        assert not output["failing"], output["last_error"]
        time.sleep(pause_s)


def time_output(daemon: Any, gateway: Any, output: dict[str, Any]) -> tuple[str, str]:
    def send(values: Any) -> int:
        first: int = daemon.status("s")["rows_in"]
        gateway.rows(values, [START_NS + row * 10**9 for row in range(first, first + len(values))]).acknowledged()
        return first + len(values)

    values = plant(ROWS, TAGS)
    if not daemon.status("s")["rows_in"]:
        for first in range(3000, ROWS, 1000):
            values[first:first + 50, first % 7] += 10 * values[:3000, first % 7].std()
        for first in range(0, ROWS, 10_000):
            send(values[first:first + 10_000])
    while (rows := daemon.status("s")["rows_published"]) < daemon.status("s")["rows_in"]:
        time.sleep(0.1)
    daemon.reload(MODEL)
    began = time.perf_counter()
    daemon.reload(MODEL + f"outputs: {json.dumps({'out': {**output, 'start': 'oldest'}})}")
    await_delivery(daemon, rows, 0.01)
    backlog_s, sent = time.perf_counter() - began, daemon.status("s")["outputs"]["out"]["sent"]
    small_s = []
    for row in range(0, 500, 10):
        began = time.perf_counter()
        await_delivery(daemon, send(values[row:row + 10]), 0)
        small_s.append(time.perf_counter() - began)
    return report.duration(statistics.median(small_s)), f"{report.duration(backlog_s)}, as {sent:,} messages"


def outputs(folder: Path) -> None:
    report.heading("Output", "Ten rows, gateway to peer", f"A backlog of {ROWS:,} rows")
    with contextlib.ExitStack() as stack:
        def running(peer: Any) -> Any:
            stack.callback(peer.stop)
            return peer

        broker, server = running(Broker(folder, "set_tcp_nodelay false")), running(InfluxDb(folder))
        hook, daemon = running(WebServer().start()), running(Daemon(folder / "daemon", MODEL))
        server.query("CREATE DATABASE plant")
        gateway = Gateway(daemon, "s", names(TAGS))
        for output in ({"type": "mqtt", "broker": f"127.0.0.1:{broker.port}", "send": "vectors"},
                       {"type": "influx", "url": server.url, "database": "plant", "send": "vectors"},
                       {"type": "webhook", "url": hook.url}):
            report.row(output["type"], *time_output(daemon, gateway, output))
