"""Protobuf's own parser reads what the daemon stores, by proto/mife/state.proto."""

import signal
import struct

from harness import eventually, free_port, plant
from wire import Gateway, generated, names

state_pb = generated("mife/state")

ROWS, START_NS = plant(600, 6), 1_767_225_600 * 10**9
DEFAULTS = "defaults: {window: 50, components: 2, memory: 200, settle: %d}\n"
STREAMS = ("streams: {mife: {method: mife, label: x5}, readings: {counters: x3},"
           " unpaced: {label: x5, alarms: {ignore: x1}}%s}\n")


def payloads_in(log):
    for file in sorted(log.glob("*.log")):
        content, offset = file.read_bytes(), 16
        while offset < len(content):
            size, count = struct.unpack_from("<4xI8xI", content, offset)
            offset += 32 + size
            if count:
                yield content[offset - size:offset]


def stored_in(daemon):
    for stream in (daemon.state / "streams").iterdir():
        for name, kind in (("definition", state_pb.Definition), ("checkpoint", state_pb.Checkpoint),
                           ("outputs", state_pb.OutputPositions)):
            if (stream / name).exists():
                yield kind.FromString((stream / name).read_bytes()[16:-4])
        for name, kind in (("journal", state_pb.JournalEntry), ("late", state_pb.LateReadings)):
            yield from map(kind.FromString, payloads_in(stream / name))


def fields_in(message):
    for field, value in message.ListFields():
        yield field.full_name
        if field.message_type:
            for inner in value if field.label == field.LABEL_REPEATED else [value]:
                yield from fields_in(inner)


def test_the_daemon_stores_every_field_of_the_schema_and_no_other(serve, tmp_path):
    daemon, stored = serve(DEFAULTS % 100 + STREAMS % ""), []
    odd = ROWS.copy()
    odd[:, 0], odd[:, 1], odd[:, 2] = range(600), 1, odd[:, 2] > 0
    for stream, rows in (("mi", odd), ("mife", ROWS), ("young", ROWS[:60]), ("resting", 0 * ROWS), ("new", ROWS[:9])):
        Gateway(daemon, stream, names(6)).rows(rows).acknowledged().close()
    readings = [(tag, START_NS + row * 10**9, ROWS[row, tag]) for row in range(9) for tag in range(6)]
    gateway = Gateway(daemon, "readings", names(6)).readings(readings[:30]).flush().readings([(0, START_NS, 7)])
    gateway.readings(readings[30:]).acknowledged().close()
    eventually(lambda: [source["gone"] for source in daemon.status("readings")["sources"][:1]] == [True])
    Gateway(daemon, "unpaced", names(6)).readings(readings[:6]).flush().acknowledged().close()
    (tmp_path / "model").write_bytes(daemon.get_bytes("/api/v1/streams/mi/model"))
    Gateway(daemon, "rates", names(6)).rows(ROWS[:60]).acknowledged().close()
    daemon.model("use", "rates", tmp_path / "model")
    Gateway(daemon, "young", names(7), run=9).rows(plant(10, 7)).acknowledged().close()
    upset = plant(1800, 6)
    upset[1000:1100] += [9, 0, -9, 0, 9, 0]
    upset[1500:, 2] += 20
    gateway = Gateway(daemon, "upset", names(6)).rows(upset[:1300]).acknowledged()
    assert daemon.post("/api/v1/streams/upset/alarms/normal?id=1000", "")[0] == 200
    gateway.rows(upset[1300:1510]).acknowledged().close()
    daemon.model("accept", "mife")
    Gateway(daemon, "mife", names(6), run=9).rows(ROWS[:300]).acknowledged().close()
    daemon.reload(DEFAULTS % 150 + STREAMS % f", rates: {{model: {tmp_path}/model}}"
                  + f"outputs: {{hook: {{type: webhook, url: 'http://127.0.0.1:{free_port()}', streams: mi}}}}")
    eventually(lambda: daemon.status("mi")["outputs"].get("hook", {}).get("stored_row"))
    daemon.restart(signal.SIGKILL, between=lambda: stored.extend(stored_in(daemon)))
    # The tick of the restart is on disk before this is.
    Gateway(daemon, "readings", names(6), run=8).readings(readings[-1:]).acknowledged().close()
    daemon.restart(signal.SIGKILL, between=lambda: stored.extend(stored_in(daemon)))
    daemon.stop()
    stored.extend(stored_in(daemon))

    for message in stored:
        size = message.ByteSize()
        message.DiscardUnknownFields()
        assert len(message.SerializeToString()) == size
    schema = {field.full_name for kind in state_pb.DESCRIPTOR.message_types_by_name.values() for field in kind.fields}
    unseen = {name.removeprefix("mife.state.") for name in schema.difference(*map(fields_in, stored))}
    # A restart's event is deleted at once, this model has no counter, and no plant here changes over.
    assert unseen <= {"JournalEntry.restart", "Restart.definition", "SavedModel.counters", "Episode.shift"}
