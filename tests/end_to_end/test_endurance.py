import os
import resource
import socket
import time

import pytest

from harness import eventually, plant
from wire import Consumer, Gateway, names, rows_frame, varint

SECONDS = float(os.environ.get("MIFE_SOAK_SECONDS", 8))


def descriptors(daemon):
    return len(os.listdir(f"/proc/{daemon.process.pid}/fd"))


@pytest.mark.optimised
def test_a_thousand_gateways_and_a_hundred_consumers_keep_memory_flat_and_leak_no_descriptor(serve):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    daemon, rows, tags = serve("defaults: {components: 4, recent: 256KiB}"), plant(10_000, 20), names(20)
    at_start = descriptors(daemon)
    gateways = [Gateway(daemon, f"s{index % 10}", tags, run=index + 1) for index in range(1000)]
    stopped = Consumer(daemon, "s0", receive_buffer=4096)
    consumers = [Consumer(daemon, f"s{index % 10}") for index in range(99)]
    memory, turns, end = [], 0, time.monotonic() + SECONDS
    while time.monotonic() < end or turns < 16:
        for index in range(turns % 20, 1000, 20):
            gateways[index].close()
            gateways[index] = Gateway(daemon, f"s{index % 10}", tags, run=index + 1)
        for index, gateway in enumerate(gateways):
            gateway.rows(rows[10 * index:][:10])
        for gateway in gateways:
            gateway.acknowledged()
        turns += 1
        for consumer in consumers:
            assert not consumer.read_to(1000 * turns).gaps
            consumer.batches.clear()
        memory.append(daemon.resident_mib())
        time.sleep(min(1, SECONDS / 600))
    print("turns", turns, "MiB at each quarter", [round(max(memory[:len(memory) * n // 4])) for n in range(1, 5)])
    assert max(memory) < 1.2 * max(memory[:len(memory) // 2]) + 5
    for peer in (*gateways, *consumers, stopped):
        peer.close()
    eventually(lambda: descriptors(daemon) <= at_start + 2 * 10)  # Each stream keeps its two logs open.


@pytest.mark.optimised
def test_senders_that_are_held_back_do_not_each_hold_a_frame(serve):
    daemon, frame = serve("buffer: {level_size: 1MiB}"), rows_frame(plant(150_000, 12))
    Gateway(daemon, "s", names(12)).rows(plant(1, 12)).acknowledged()
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (10_000, resource.RLIM_INFINITY))
    gateways = [Gateway(daemon, "s", names(12), run=0) for _ in range(20)]
    for gateway in gateways:
        gateway.socket.settimeout(0.1)
        try:
            gateway.write(frame)
        except socket.timeout:
            pass
    assert daemon.resident_mib() < 130


@pytest.mark.optimised
def test_a_peer_that_says_nothing_is_closed(serve):
    daemon = serve()
    silent = [socket.create_connection(address.split(":"), timeout=30) for address in (daemon.ingest, daemon.publish)]
    silent[1].sendall(varint(100))
    assert all(b"timed out" in peer.recv(1000) for peer in silent)
