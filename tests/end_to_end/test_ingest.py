import signal
import socket
import threading
import urllib.error

import numpy as np
import pytest

from harness import eventually, plant
from wire import Consumer, Gateway, Peer, frame, names, pb, rows_frame, varint

TAGS = names(4)


def hello(**fields):
    return frame(pb.IngestRequest(hello=pb.Hello(**{"stream": "s", "tags": TAGS, **fields})))


def test_tags_are_matched_by_name_across_connections(serve):
    daemon, rows, order = serve(), plant(700, 4), [2, 0, 3, 1]
    Gateway(daemon, "plain", TAGS).rows(rows).acknowledged()
    Gateway(daemon, "mixed", TAGS).rows(rows[:300]).acknowledged()
    Gateway(daemon, "mixed", [TAGS[i] for i in order], run=2).rows(rows[300:, order]).acknowledged()
    plain, mixed = (Consumer(daemon, name, from_row=0).read_to(700).vectors() for name in ("plain", "mixed"))
    np.testing.assert_array_equal(plain, mixed)


def test_many_connections_to_many_streams_lose_nothing_and_keep_each_ones_order(serve):
    daemon = serve("threads: 3\ndefaults: {window: 50, components: 2}")
    gateways = [Gateway(daemon, f"s{index % 10}", TAGS, run=index + 1) for index in range(100)]
    for turn in range(10):
        for index, gateway in enumerate(gateways):
            gateway.rows(plant(5, 4, seed=turn), time_ns=1000 * index + 5 * turn + np.arange(5))
    for gateway in gateways:
        gateway.acknowledged()
    for stream in range(10):
        times = Consumer(daemon, f"s{stream}", from_row=0).read_to(500).times()
        for index in range(stream, 100, 10):
            assert list(times[times // 1000 == index] % 1000) == list(range(50))


def test_a_resend_is_acknowledged_and_ignored_but_a_new_run_is_not_a_resend(serve):
    daemon, rows = serve(), plant(10, 4)
    first = Gateway(daemon, "s", TAGS, run=7).rows(rows).rows(rows).acknowledged()
    again = Gateway(daemon, "s", TAGS, run=7)
    assert (again.welcome.last_sequence, again.welcome.max_frame_bytes) == (2, 16 << 20)
    assert "replaced" in first.error()
    assert again.write(rows_frame(rows, 2)).read().ack.sequence == 2
    assert daemon.status("s")["rows_in"] == 20
    Gateway(daemon, "s", TAGS, run=8).rows(rows).acknowledged()
    assert (daemon.status("s")["rows_in"], daemon.status("s")["resends"]) == (30, 1)


def test_without_sequence_numbers_rows_are_taken_and_not_acknowledged(serve):
    daemon = serve()
    gateway = Gateway(daemon, "s", TAGS, run=0).write(rows_frame(plant(500, 4)))
    gateway.socket.shutdown(socket.SHUT_WR)
    assert gateway.read() is None
    assert len(Consumer(daemon, "s", from_row=0).read_to(500).vectors()) == 500


BAD_INPUT = [
    (hello() + frame(b"\xff\xff\xff"), "malformed frame"),
    (hello() + b"\xff" * 11, "not a varint"),
    (hello() + varint((16 << 20) + 1) + bytes(1 << 20), "16777217 bytes are more than the limit of 16777216"),
    (hello() + rows_frame(np.ones(40))[:-3], "truncated frame"),
    (hello() + b"\x80", "truncated frame"),
    (hello() + rows_frame(np.ones(7)), "7 values are not whole rows of 4 tags"),
    (hello() + rows_frame(np.ones(8), time_ns=[1, 2, 3]), "3 times came with 8 values"),
    (hello() + rows_frame(np.ones(4), sequence=1), "needs Hello.run"),
    (hello() + frame(b""), "it is empty"),
    (hello() + hello(), "only one Hello"),
    (rows_frame(np.ones(4)), "first request must be Hello"),
    (b"GET / HTTP/1.1\r\n\r\n", "truncated frame"),
    (hello(stream="../etc"), "a stream's name must be"),
    (hello(tags=[]), "no tags"),
    (hello(tags=["a", "b\n", "b\n"]), 'the tag "b\\n" twice'),
    (hello(tags=["a", "b" * 257]), "257 bytes"),
    (hello(tags=["ab"]).replace(b"ab", b"\xff\xfe"), "UTF-8"),
    (hello(stream="wide", tags=names(10_001)), "limit of 10000"),
    (hello(tags=TAGS[:3]) + rows_frame(np.ones(3)), "send Readings instead"),
    (hello(tags=[*TAGS, "more"]) + rows_frame(np.ones(5)), "send Readings instead"),
    (hello() + frame(pb.IngestRequest(readings=pb.Readings())), "takes no single Readings"),
]


def test_bad_input_gets_an_error_that_names_the_cause_and_ends_only_that_connection(serve):
    daemon = serve()
    bystander = Gateway(daemon, "s", TAGS).rows(plant(3, 4)).acknowledged()
    for data, cause in BAD_INPUT:
        peer = Peer(daemon.ingest).write(data)
        peer.socket.shutdown(socket.SHUT_WR)
        assert cause in peer.error()
        bystander.rows(plant(3, 4)).acknowledged()
    assert daemon.status("s")["rows_in"] == 3 + 3 * len(BAD_INPUT)


def test_requests_before_a_bad_one_are_kept_and_acknowledged(serve):
    gateway = Gateway(serve(), "s", TAGS).write(rows_frame(np.ones(8), 1) + rows_frame(np.ones(5), 2))
    assert gateway.read().ack.sequence == 1
    assert "wrong length" in gateway.error()


def test_a_stream_over_the_memory_budget_is_refused_with_the_figures_and_the_remedy(serve):
    daemon = serve("memory_budget: 400MiB")
    first = Gateway(daemon, "first", names(2000))
    message = Gateway(daemon, "second", names(2000), welcomed=False).error()
    assert "2000 tags need" in message and "memory budget of 400.0 MiB" in message
    assert "Split the tags" in message
    assert daemon.status("second") is None
    first.close()


def test_a_hello_that_brings_no_rows_claims_nothing(serve):
    daemon = serve()
    Gateway(daemon, "s", ["mistyped"]).close()
    eventually(lambda: daemon.status("s") is None)
    assert Gateway(daemon, "s", TAGS).rows(plant(1, 4)).acknowledged() and daemon.status("s")["tags"] == 4


@pytest.mark.optimised
def test_the_widest_stream_works(serve):
    daemon, tags = serve("memory_budget: 1500MiB\ndefaults: {window: 100, components: 3}"), 10_000
    rows = plant(200, tags)
    Gateway(daemon, "wide", names(tags)).rows(rows[:100]).rows(rows[100:]).acknowledged()
    vectors = Consumer(daemon, "wide", from_row=0).read_to(200).vectors()[100:]
    regressors = np.column_stack([vectors, np.ones(100)])
    unexplained = np.linalg.lstsq(regressors, rows[100:], rcond=None)[1].sum()
    assert unexplained < 0.1 * np.square(rows[100:]).sum()


# So short a memory takes a fit at every window, and a gateway then outruns the worker.
BURST = """
threads: 1
buffer: {level_size: 8MiB, sustain: 10ms, rate_threshold: %s}
defaults: {window: 100, components: 2, bins: 16, memory: 200, alarms: false}
"""


def burst(daemon, frames):
    gateway, rows = Gateway(daemon, "s", names(300)), plant(100, 300)
    for _ in range(frames):
        gateway.rows(rows)
    gateway.acknowledged()


@pytest.mark.optimised
def test_a_burst_raises_the_levels_to_eight_loses_nothing_and_gives_the_memory_back(serve):
    daemon = serve(BURST % "1MiB/s")
    burst(daemon, 30)
    eventually(lambda: daemon.status("s")["rows_published"] == 3000)
    at_rest = daemon.resident_mib()
    consumer = Consumer(daemon, "s", from_row=0)
    gateway, rows = Gateway(daemon, "s", names(300)), plant(100, 300)
    for _ in range(600):
        gateway.rows(rows)
    assert 40 < daemon.resident_mib() - at_rest < 8 * 8 + 16
    assert not consumer.read_to(63_000).gaps
    buffer = daemon.status("s")["buffer"]
    assert (buffer["peak_levels"], buffer["levels"], buffer["bytes"]) == (8, 1, 0)
    assert buffer["held_at_cap"] > 0
    eventually(lambda: daemon.resident_mib() < at_rest + 12, patience_s=10)


@pytest.mark.optimised
def test_a_checkpoint_takes_no_second_copy_of_the_model(serve):
    daemon = serve("defaults: {window: 10, components: 2, checkpoint_after: 1MiB, alarms: false}")
    rows = plant(10, 4000)
    Gateway(daemon, "s", names(4000)).rows(rows).acknowledged()
    daemon.restart()
    gateway = Gateway(daemon, "s", names(4000), run=2).rows(rows).acknowledged()
    eventually(lambda: daemon.status("s")["rows_published"] == 20)
    before = daemon.resident_mib("VmHWM")
    for _ in range(4):
        gateway.rows(rows)
    eventually(lambda: daemon.status("s")["rows_published"] == 60 and daemon.status("s")["checkpoints"] > 0)
    assert (daemon.state / "streams/s/checkpoint").stat().st_size > 30 << 20
    assert daemon.resident_mib("VmHWM") - before < 15


@pytest.mark.optimised
def test_under_the_threshold_senders_are_held_back_and_no_level_is_added(serve):
    daemon = serve(BURST % "1TiB/s")
    burst(daemon, 100)
    assert not Consumer(daemon, "s", from_row=0).read_to(10_000).gaps
    buffer = daemon.status("s")["buffer"]
    assert buffer["peak_levels"] == 1 and buffer["held_slow"] > 0


def test_sigterm_under_load_delivers_every_acknowledged_row_and_exits_0(serve):
    daemon = serve("threads: 1\nbuffer: {level_size: 256KiB}\ndefaults: {window: 100, components: 2}")
    consumer, gateway, rows = Consumer(daemon, "s"), Gateway(daemon, "s", names(100)), plant(70, 100)

    def push():
        try:
            for _ in range(20_000):
                gateway.rows(rows)
        except OSError:
            pass

    pusher = threading.Thread(target=push)
    pusher.start()
    while (last := gateway.read()).ack.sequence < 20:
        pass
    daemon.process.send_signal(signal.SIGTERM)
    *_, last = last, *iter(gateway.read, None)
    gateway.socket.shutdown(socket.SHUT_RDWR)
    pusher.join()
    assert consumer.read_to().row == 70 * last.ack.sequence
    assert not consumer.gaps
    assert daemon.process.wait(60) == 0


def test_http_answers_for_health_but_not_to_a_page_under_another_name(serve):
    daemon = serve()
    assert daemon.get("/healthz") == "ok\n"
    with pytest.raises(urllib.error.HTTPError, match="403"):
        daemon.get("/api/v1/streams", Host="page.example:7403")
