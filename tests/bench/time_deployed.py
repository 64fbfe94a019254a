"""What TLS and a cluster cost, beside a single daemon in the clear."""

import json
import socket
import statistics
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import peers
import report
import served

TAGS, ROWS = 304, 100_000


def tls(folder: Path) -> None:
    certificate = folder / "server.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=mife", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-keyout", certificate, "-out", certificate],
                   check=True, capture_output=True)
    report.heading("Rows a second, journal on", "With TLS", "Of the rate without")
    for tags, rows in ((52, 1_000_000), (TAGS, ROWS), (2000, 10_000)):
        with (served.Daemon(folder / f"plain{tags}") as plain,
              served.Daemon(folder / f"tls{tags}", f"tls: {{certificate: {certificate}}}") as secure):
            turns = [(plain.load("flood", tags, rows)[0], secure.load("flood", tags, rows, 1, certificate)[0])
                     for _ in range(6)]
        without, within = (statistics.median(turn[side] for turn in turns[1:]) for side in (0, 1))
        report.row(f"{tags} tags", f"{rows / within:,.0f}", f"{without / within:.0%}")


@contextmanager
def nats_servers(folder: Path) -> Iterator[tuple[str, list[int]]]:
    """Three of them. Gives the daemons' settings and the servers' process ids."""
    with ExitStack() as probes:
        ports = [probes.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(6)]
    routes = [f"nats://127.0.0.1:{port}" for port in ports[3:]]
    servers = [subprocess.Popen(
        [peers.BUILD / "nats/usr/sbin/nats-server", "-js", "-sd", folder / f"n{port}", "-n", f"n{port}", "-a",
         "127.0.0.1", "-p", str(port), "--cluster_name", "c", "--cluster", route, "--routes", ",".join(routes)],
        stderr=subprocess.DEVNULL) for port, route in zip(ports, routes)]
    try:
        addresses = json.dumps([f"127.0.0.1:{port}" for port in ports[:3]])
        yield f"cluster: {{servers: {addresses}}}", [s.pid for s in servers]
    finally:
        for server in servers:
            server.kill()
            server.wait()


def cluster(folder: Path) -> None:
    def measure(name: str, entry: served.Daemon, daemons: list[served.Daemon], servers: list[int]) -> None:
        def cpu() -> list[float]:
            return [sum(daemon.cpu_seconds() for daemon in daemons), sum(map(served.cpu_seconds, servers))]

        entry.load("flood", TAGS, 5000)
        before, seconds = cpu(), [entry.load("flood", TAGS, ROWS)[0] for _ in range(3)]
        per_window = [report.duration((now - then) * 500 / 3 / ROWS) for now, then in zip(cpu(), before)]
        rates.append(ROWS / statistics.median(seconds))
        delay = statistics.median(entry.load("paced", TAGS, 3000)[1000:])
        report.row(name, f"{rates[-1]:,.0f} ({rates[-1] / rates[0]:.0%})", *per_window, report.duration(delay))

    rates: list[float] = []
    report.heading(f"One stream of {TAGS} tags", "Rows a second", "CPU per window: mife", "NATS", "Median delay")
    with served.Daemon(folder / "single") as single:
        measure("A single daemon", single, [single], [])
    with nats_servers(folder) as (settings, servers), served.Daemon(folder / "owner", settings) as owner:
        measure("At its owner, on three NATS servers", owner, [owner], servers)
        with served.Daemon(folder / "other", settings) as other:
            measure("Through another daemon", other, [owner, other], servers)
