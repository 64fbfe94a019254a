import select
import socket

import numpy as np

from harness import eventually, plant
from wire import Consumer, Gateway, Peer, names, pb

TAGS = names(8)


def test_each_consumer_has_its_own_position(serve):
    daemon, rows = serve(), plant(1500, 8)
    before_any_data = Consumer(daemon, "s")
    ahead = Consumer(daemon, "s", from_row=1234)
    gateway = Gateway(daemon, "s", TAGS).rows(rows[:1000])
    before_any_data.read_to(1000)
    only_new, midway = Consumer(daemon, "s"), Consumer(daemon, "s", from_row=77)
    gateway.rows(rows[1000:])
    whole = before_any_data.read_to(1500).vectors()
    for consumer, start in ((only_new, 1000), (midway, 77), (ahead, 1234)):
        np.testing.assert_array_equal(consumer.read_to(1500).vectors(), whole[start:])
    assert [batch.model for batch in before_any_data.batches for _ in batch.time_ns] == [1] * 1000 + [2] * 500


def test_a_stalled_consumer_slows_nobody_and_gets_a_gap(serve):
    daemon = serve("journal: false\ndefaults: {recent: 1MiB, components: 8, window: 5000}")
    stalled, lively = Consumer(daemon, "s", receive_buffer=4096), Consumer(daemon, "s")
    gateway, rows = Gateway(daemon, "s", TAGS), plant(5000, 8)
    for turn in range(1, 61):
        gateway.rows(rows)
        lively.read_to(5000 * turn)
    assert not lively.gaps
    assert stalled.read_to(300_000).gaps
    assert stalled.batches[-1] == lively.batches[-1]
    assert daemon.status("s")["gaps"] == len(stalled.gaps)
    assert "gap: rows 0 to" in daemon.tail("s", 1).stderr


def test_a_stalled_consumer_does_not_keep_the_daemon_from_stopping(serve):
    daemon = serve("defaults: {components: 8, window: 5000}")
    stalled = Consumer(daemon, "s", receive_buffer=4096)
    Gateway(daemon, "s", TAGS).rows(plant(200_000, 8)).acknowledged()
    daemon.stop()
    assert stalled.read_to().row < 200_000


def test_an_idle_consumer_gets_heartbeats_and_resumes_only_in_this_streams_history(serve):
    daemon = serve()
    Gateway(daemon, "s", TAGS).rows(plant(500, 8))
    eventually(lambda: daemon.status("s")["rows_published"] == 500)
    idle = Consumer(daemon, "s")
    idle.socket.shutdown(socket.SHUT_WR)
    heartbeat = idle.read().heartbeat
    assert heartbeat.next_row == 500 and heartbeat == idle.first.heartbeat
    assert Consumer(daemon, "s", from_row=400, epoch=heartbeat.epoch).read_to(500).batches[0].epoch == heartbeat.epoch
    for row, epoch in ((400, heartbeat.epoch - 1), (501, heartbeat.epoch)):
        assert "not in the history" in Consumer(daemon, "s", from_row=row, epoch=epoch).first.error.message


def test_a_consumer_that_waits_for_a_later_row_gets_heartbeats_while_rows_flow(serve):
    daemon = serve("defaults: {window: 10}")
    waiting, gateway = Consumer(daemon, "s", from_row=10**9), Gateway(daemon, "s", TAGS)
    eventually(lambda: gateway.rows(plant(10, 8)) and select.select([waiting.socket], [], [], 0)[0], patience_s=20)
    assert waiting.read().heartbeat.next_row > 0


def test_a_bad_subscription_gets_an_error(serve):
    daemon = serve()
    assert "a stream's name must be" in Consumer(daemon, "").first.error.message
    assert "malformed frame" in Peer(daemon.publish, pb.Publication).write(b"\x02\xff\xff").error()
