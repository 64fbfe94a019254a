"""A fault in what one stream has stored is told, and costs nothing else."""

import collections
import contextlib
import re
import signal
import struct
import time
import urllib.error

import pytest

from harness import PATIENCE_S, Daemon, eventually, plant
from stored_state import LoneNats
from wire import Consumer, Gateway, names

SETTINGS = "defaults: {window: 100, components: 3, recent: 1KiB}\n"
TAGS, ROWS = names(12), plant(2000, 12)

Record = collections.namedtuple("Record", "end_position payload end_offset")


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def record(position, count, payload):
    """As in docs/storage.md. A record has no version of its own, so it suits a file of any."""
    head = struct.pack("<4sIQIII", b"\xd1rec", len(payload), position, count, 1, crc32c(payload))
    return head + struct.pack("<I", crc32c(head)) + payload


def last_record(log):
    """Before the seal."""
    content, last = b"".join(file.read_bytes() for file in sorted(log.glob("*.log"))[-1:]), Record(0, b"", 16)
    while len(content) >= (start := last.end_offset + 32):
        size, position, count = struct.unpack_from("<4xIQI", content, last.end_offset)
        if count == 0:
            break
        last = Record(position + count, content[start:start + size], start + size)
    return last


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def spoiled(serve):
    """A stopped daemon, and the vectors of its streams. The journal of `bad` has a whole record that means nothing."""
    daemon = serve(SETTINGS)
    for name in ("bad", "good"):
        Gateway(daemon, name, TAGS).rows(ROWS[:300]).acknowledged().close()
    daemon.stop()
    daemon.start()
    for name in ("bad", "good"):
        Gateway(daemon, name, TAGS).rows(ROWS[300:500]).flush().acknowledged().close()
    before = {name: Consumer(daemon, name, from_row=0).read_to(500).batches for name in ("bad", "good")}
    folder = daemon.state / "streams/bad"
    eventually(lambda: last_record(folder / "vectors").end_position == 500)
    daemon.stop(signal.SIGKILL)

    flush, file = last_record(folder / "journal"), max((folder / "journal").glob("*.log"))
    position = flush.end_position
    file.write_bytes(file.read_bytes()[:flush.end_offset] + record(position, 1, b"\xff" * 40) +
                     record(position + 1, 1, flush.payload) + record(position + 2, 0, b""))
    return daemon, before


def test_a_journal_that_cannot_be_replayed_fails_its_stream_alone_and_is_left_as_it_is(spoiled):
    daemon, before = spoiled
    files = files_in(daemon.state / "streams/bad")
    daemon.start()
    assert Gateway(daemon, "good", TAGS).rows(ROWS[500:600]).acknowledged().welcome.last_sequence == 3
    assert Consumer(daemon, "good", from_row=0).read_to(600).batches[:len(before["good"])] == before["good"]
    assert "failed" not in daemon.findings("good")

    assert daemon.status("bad")["state"] == "failed" and "--relearn" in daemon.findings("bad")["failed"]
    with pytest.raises(urllib.error.HTTPError) as health:
        daemon.get("/healthz")
    assert health.value.code == 503
    assert Gateway(daemon, "bad", TAGS, welcomed=False).read().error.message
    for start in ({}, {"from_row": 0}):
        assert Consumer(daemon, "bad", **start).first.error.message
    assert daemon.post("/write?db=bad", "m v=1")[0] == 503
    daemon.stop()
    assert files_in(daemon.state / "streams/bad") == files


def test_a_stream_whose_journal_cannot_be_replayed_is_relearned_with_its_row_numbers_and_vectors(spoiled):
    daemon, before = spoiled
    daemon.start("--relearn", "bad")
    assert "damage" in daemon.findings("bad") and "failed" not in daemon.findings("bad")
    Gateway(daemon, "bad", TAGS, run=2).rows(ROWS[500:600]).acknowledged().close()
    after = Consumer(daemon, "bad", from_row=0).read_to(600)
    assert not after.gaps and after.batches[:-1] == before["bad"]
    assert after.batches[-1].epoch > before["bad"][-1].epoch
    assert daemon.get("/healthz") == "ok\n"

    daemon.stop()
    daemon.start()
    assert "failed" not in daemon.findings("bad"), "once is enough"
    for name, batches in (("bad", after.batches), ("good", before["good"])):
        assert Consumer(daemon, name, from_row=0).read_to(100 * len(batches)).batches == batches


@pytest.fixture
def cluster(tmp_path):
    with contextlib.ExitStack() as stack:
        nats = LoneNats(tmp_path, max_payload="4KB")  # So that the vectors take many messages.
        stack.callback(nats.stop)
        daemon = Daemon(tmp_path, SETTINGS + nats.settings("a"))
        stack.callback(daemon.stop)
        yield nats, daemon


@pytest.mark.cluster
def test_a_consumer_of_rows_that_nats_has_lost_is_told_the_row_and_the_cause(cluster):
    nats, daemon = cluster
    Gateway(daemon, "s", TAGS).rows(ROWS).acknowledged().close()
    daemon.stop()  # Then all vectors are in NATS, and none in memory.
    daemon.start()
    eventually(lambda: daemon.status("s"))
    nats.ask("MSG.DELETE", "mife~s~vectors", seq=nats.ask("INFO", "mife~s~vectors")["state"]["last_seq"] // 2)

    consumer, row, deadline = Consumer(daemon, "s", from_row=0), 0, time.monotonic() + PATIENCE_S
    while not (publication := consumer.read()).HasField("error"):
        row += len(publication.vectors.time_ns)
        assert row < len(ROWS) and not publication.HasField("gap")
        assert time.monotonic() < deadline, f"the consumer gets only heartbeats at row {row}"
    told = rf"\brow {row}\b.*NATS"
    assert re.search(told, publication.error.message)
    eventually(lambda: re.search(told, daemon.log()))

    Gateway(daemon, "s", TAGS).rows(ROWS[:100]).acknowledged().close()
    assert not Consumer(daemon, "s", from_row=len(ROWS)).read_to(len(ROWS) + 100).gaps
