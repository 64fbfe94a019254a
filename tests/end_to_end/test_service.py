import contextlib
import ctypes
import json
import os
import signal
import socket
import subprocess
import threading

import numpy as np
import pytest

from harness import MIFE, PATIENCE_S, eventually, plant, run, save, vectors_of
from wire import Consumer, Gateway, names


@pytest.fixture
def manager():
    """A notify socket. An abstract one, as a path could be too long."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listening:
        listening.bind(f"\0mife-test-{os.getpid()}")
        listening.settimeout(PATIENCE_S)
        yield listening


def notifying(manager, watchdog_us=0):
    return {"NOTIFY_SOCKET": "@" + manager.getsockname()[1:].decode(), "WATCHDOG_USEC": str(watchdog_us)}


def is_silent(manager):
    try:
        return not manager.recv(4096)
    except TimeoutError:
        return True


def test_systemd_is_told_of_readiness_reloading_and_stopping(serve, manager):
    daemon = serve(environment=notifying(manager))
    assert manager.recv(4096) == b"READY=1\nSTATUS=Serving"
    assert daemon.get("/healthz") == "ok\n"
    for settings, status in (("", b"Serving"), ("defaults: {bins: 99}", b"the new settings are refused")):
        daemon.reload(settings)
        assert manager.recv(4096).startswith(b"RELOADING=1\nMONOTONIC_USEC=")
        message = manager.recv(4096)
        assert message.startswith(b"READY=1\n") and status in message
    daemon.stop()
    assert manager.recv(4096) == b"STOPPING=1"


@contextlib.contextmanager
def all_threads_halted_but_the_first(pid):
    seize, interrupt, detach, any_thread = 0x4206, 0x4207, 17, 0x40000000
    threads = [int(name) for name in os.listdir(f"/proc/{pid}/task") if int(name) != pid]
    for thread in threads:
        if any(ctypes.CDLL(None).ptrace(request, thread, None, None) for request in (seize, interrupt)):
            pytest.skip("ptrace is not allowed here")
        os.waitpid(thread, any_thread)
    try:
        yield
    finally:
        for thread in threads:
            ctypes.CDLL(None).ptrace(detach, thread, None, None)


@pytest.mark.optimised
def test_the_watchdog_and_the_health_check_notice_a_stuck_worker(serve, manager):
    daemon = serve("stuck_after: 200ms\njournal: false", environment=notifying(manager, 1_000_000))
    assert b"WATCHDOG=1" in [manager.recv(4096) for _ in range(3)]
    with all_threads_halted_but_the_first(daemon.process.pid):
        Gateway(daemon, "s", ["x"]).rows([1]).acknowledged()
        manager.settimeout(1)
        eventually(lambda: is_silent(manager) and "stuck" in daemon.findings("s") and is_silent(manager))
        with pytest.raises(OSError, match="503"):
            daemon.get("/healthz")
    manager.settimeout(PATIENCE_S)
    assert manager.recv(4096) == b"WATCHDOG=1"
    manager.close()  # Unread messages would block the daemon.
    eventually(lambda: "stuck" not in daemon.findings("s"))


def test_under_the_journal_log_lines_start_with_their_priority(tmp_path):
    (tmp_path / "c.yaml").write_text("journal: false\nlisten: {ingest: 'localhost:0', publish: 'localhost:0', "
                                     "http: 'localhost:0'}")
    ours, theirs = socket.socketpair()
    identity = os.fstat(theirs.fileno())
    with subprocess.Popen([MIFE, "serve", "--config", tmp_path / "c.yaml"], stderr=theirs,
                          env={**os.environ, "JOURNAL_STREAM": f"{identity.st_dev}:{identity.st_ino}"}) as daemon:
        ours.settimeout(PATIENCE_S)
        first = ours.makefile().readline()
        daemon.terminate()
    assert first.startswith("<6>listening for ingest on ")


def test_reloads_under_load_lose_no_row_and_no_connection(serve, tmp_path):
    daemon, rows = serve(), plant(30_000, 20)
    gateway, consumer = Gateway(daemon, "s", names(20)), Consumer(daemon, "s")
    reloads = threading.Semaphore(0)

    def send():
        for number, first in enumerate(range(0, len(rows), 100)):
            assert number % 15 or reloads.acquire(timeout=PATIENCE_S)
            gateway.rows(rows[first:first + 100])

    sender = threading.Thread(target=send)
    sender.start()
    for number in range(20):
        reloads.release()
        daemon.reload(f"defaults: {{max_drift: {0.3 + number / 100}, keep: {number + 1}GiB}}" if number % 4 else "[")
    sender.join()
    gateway.acknowledged()
    expected = vectors_of(run("reduce", save(tmp_path / "t.csv", rows), "--as-live").stdout)
    np.testing.assert_allclose(consumer.read_to(len(rows)).vectors(), expected, atol=1e-5)
    assert daemon.status("s")["model"]["max_drift"] == pytest.approx(0.49)


def test_a_reload_applies_what_it_can_and_names_the_rest(serve):
    daemon, rows = serve(), plant(100, 4)
    gateways = [Gateway(daemon, name, names(4)).rows(rows).acknowledged() for name in "ab"]
    logged = daemon.reload("threads: 7\ndefaults: {window: 50}\nstreams: {b: {bins: 4}}")
    assert "changing threads needs a restart" in logged and "`--relearn b`" in logged
    assert len(json.loads(daemon.get("/api/v1/streams"))["findings"]) == 2
    Consumer(daemon, "a", from_row=0).read_to(100)
    assert (daemon.status("b")["window"], gateways[1].rows(rows).acknowledged().sequence) == (500, 2)
    logged = daemon.reload("memory_budget: 1MiB\ndefaults: {window: 50}\nstreams: {b: {window: 500, components: 9}}")
    assert "memory_budget stays" in logged and "9 components need at least as many tags" in logged
    assert "mife.yaml:3: bufer: unknown key" in daemon.reload("bufer: {}")
    assert daemon.status("a")["window"] == 50
    daemon.reload("defaults: {window: 50}")
    assert json.loads(daemon.get("/api/v1/streams"))["findings"] == []
    daemon.restart(signal.SIGKILL)
    Consumer(daemon, "b", from_row=0).read_to(200)


def test_a_reload_adds_changes_and_removes_mqtt_subscriptions(serve, broker):
    daemon = serve()
    for tags, topic in enumerate(("one", "two"), 1):
        daemon.reload(f"mqtt: {{s: {{broker: '127.0.0.1:{broker.port}', topics: {topic}, format: number}}}}")
        eventually(lambda: daemon.log().count("subscribed at") == tags)
        broker.publish([("one", "1"), (topic, "1")])
        eventually(lambda: daemon.status("s")["tags"] == tags)
    eventually(lambda: [source["readings"] for source in daemon.status("s")["sources"][:1]] == [3])
    daemon.reload("")
    eventually(lambda: daemon.status("s")["mqtt"] == {})
