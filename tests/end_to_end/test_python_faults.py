"""The Python package against scripted peers, for faults that a real daemon cannot be made to show on cue."""

import pickle
import socket
import ssl
import subprocess
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest

import mife
from harness import PATIENCE_S
from wire import Peer, frame, pb

pytestmark = pytest.mark.optimised

PATIENT = mife.Patience(PATIENCE_S, PATIENCE_S, PATIENCE_S)
TOKEN = "open-sesame"
UNKNOWN_KIND = frame(b"\x7a\x00")


class Client(Peer):
    """The daemon's end of a connection."""

    def __init__(self, connection, request_type):
        self.socket, self.reply_type, self.input = connection, request_type, connection.makefile("rb")

    def publish(self, **kind):
        return self.write(frame(pb.Publication(**kind)))

    def reply(self, **kind):
        return self.write(frame(pb.IngestReply(**kind)))

    def welcome(self, last_sequence=0, max_frame_bytes=1 << 24):
        hello = self.read().hello
        self.reply(welcome={"last_sequence": last_sequence, "max_frame_bytes": max_frame_bytes})
        return hello


class Stage:
    def __init__(self, listener, pool):
        self.listener, self.start = listener, pool.submit
        self.address = f"127.0.0.1:{listener.getsockname()[1]}"

    def accept(self, request_type=pb.Subscribe, tls=None):
        connection, _ = self.listener.accept()
        connection.settimeout(PATIENCE_S)
        return Client(tls.wrap_socket(connection, server_side=True) if tls else connection, request_type)

    def subscription(self):
        """With the daemon's end of it, after the first heartbeat."""
        subscribing = self.start(mife.subscribe, self.address, "s", 0, patience=PATIENT)
        client = self.accept()
        client.read()
        client.publish(heartbeat={})
        return subscribing.result(), client


@pytest.fixture
def stage():
    with ThreadPoolExecutor() as pool, socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE_S)
        yield Stage(listener, pool)


def row(number, epoch=7):
    return pb.Vectors(first_row=number, epoch=epoch, width=1, time_ns=[0], values=[number], coverage=[1], residual=[1])


def test_a_silent_daemon_is_left_and_half_a_frame_is_asked_for_again(stage, caplog):
    def read():
        return list(mife.subscribe(stage.address, "s", 0, stop=3, patience=mife.Patience(PATIENCE_S, PATIENCE_S, 0.1)))

    reading = stage.start(read)
    stage.listener.settimeout(0.01)
    # Each connection gets one row and a part of the next. On a slow machine the client may give some up unanswered.
    while not reading.done():
        with suppress(OSError):
            client = stage.accept()
            first = client.read().from_row
            heartbeat, whole, cut = (frame(pb.Publication(**kind)) for kind in (
                {"heartbeat": {}}, {"vectors": row(first)}, {"vectors": row(first + 1)}))
            client.write(heartbeat + UNKNOWN_KIND + whole + cut[:-3]).read()
    assert [batch.vectors.item() for batch in reading.result()] == [0, 1, 2]
    assert caplog.text.count("no heartbeat") >= 2


def test_another_epoch_is_raised_for_as_long_as_it_is_not_accepted(stage):
    subscription, client = stage.subscription()
    client.publish(vectors=row(0)).publish(heartbeat={"next_row": 1, "epoch": 8}).publish(vectors=row(1, epoch=8))
    next(subscription)
    with pytest.raises(mife.EpochChanged, match="row 1 is of epoch 8") as raised:
        next(subscription)
    change = pickle.loads(pickle.dumps(raised.value))
    assert (change.expected, change.position, subscription.position) == (7, (1, 8), (1, 7))
    again = stage.start(next, subscription)
    client = stage.accept()
    assert client.read().from_row == 1
    client.publish(heartbeat={"next_row": 2, "epoch": 8}).publish(vectors=row(1, epoch=8))
    assert isinstance(again.exception(), mife.EpochChanged)


@pytest.mark.parametrize("sent, complaint", [
    (b"\xff" * 9, "over 16 MiB"), (frame(b"\x0a\x7f"), "not a message"),
    (frame(pb.Publication(vectors=row(5))), "row 5 when row 0 was due"),
    (frame(pb.Publication(vectors={"width": 2, "time_ns": [0], "values": [1]})), "disagree")],
    ids=["size", "bytes", "row", "lengths"])
def test_nonsense_is_an_error(stage, sent, complaint):
    subscription, client = stage.subscription()
    client.write(sent)
    with pytest.raises(mife.ProtocolError, match=complaint):
        next(subscription)


def test_patience_runs_out():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        with pytest.raises(mife.ConnectionLost, match="Is `mife serve` running"):
            mife.subscribe(f"127.0.0.1:{not_listening.getsockname()[1]}", "s", patience=mife.Patience(at_first=0.05))
    with pytest.raises(ValueError, match="HOST:PORT"):
        mife.subscribe("localhost", "s")


def test_a_gateway_keeps_within_its_bounds_and_resends_only_what_the_daemon_lacks(stage):
    def send():
        with mife.Gateway(stage.address, "s", ["a"], patience=PATIENT, max_unacknowledged_bytes=2500) as gateway:
            gateway.send(np.arange(600.0).reshape(-1, 1), np.arange(600))

    sending = stage.start(send)
    first = stage.accept(pb.IngestRequest)
    hello = first.welcome(max_frame_bytes=1000)
    requests = [first.read() for _ in range(3)]
    first.socket.shutdown(socket.SHUT_WR)
    assert first.read() is None  # The third frame passed the bound, so no fourth came.
    second = stage.accept(pb.IngestRequest)
    assert second.welcome(last_sequence=2, max_frame_bytes=1000) == hello
    del requests[2]
    while request := second.read():
        requests.append(request)
        second.reply(ack={"sequence": request.sequence})
    sending.result()
    assert [request.sequence for request in requests] == list(range(1, len(requests) + 1))
    assert [value for request in requests for value in request.rows.values] == list(range(600))
    assert max(request.ByteSize() for request in requests) <= 1000


@pytest.fixture
def certificate(tmp_path):
    """A server's context, and a client's that trusts it."""
    key, public = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-keyout", key,
                    "-out", public, "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(public, key)
    return server, ssl.create_default_context(cafile=public)


def test_a_token_travels_over_tls_and_shows_nowhere(stage, certificate):
    server, trusting = certificate
    options = {"token": TOKEN, "tls": trusting, "patience": PATIENT}
    connecting = stage.start(mife.Gateway, stage.address, "s", ["a"], **options)
    client = stage.accept(pb.IngestRequest, server)
    assert client.welcome().token == TOKEN
    with connecting.result() as gateway:
        gateway.send([1.5])
        assert client.read().rows.values == [1.5]
        client.reply(ack={"sequence": 1})

    subscribing = stage.start(mife.subscribe, stage.address, "s", **options)
    client = stage.accept(tls=server)
    assert client.read().token == TOKEN
    client.publish(heartbeat={}).publish(error={"message": f"{TOKEN} is not allowed"})
    with pytest.raises(mife.Refused, match="is not allowed") as refused:
        next(subscribing.result())
    with pytest.raises(ValueError, match="token") as mistyped:
        mife.subscribe(stage.address, "s", token=TOKEN.encode())
    errors = traceback.format_exception(refused.value) + traceback.format_exception(mistyped.value)
    assert TOKEN not in f"{gateway!r} {subscribing.result()!r} {errors}"


def test_an_untrusted_certificate_is_not_tried_again(stage, certificate):
    subscribing = stage.start(mife.subscribe, stage.address, "s", tls=True, patience=PATIENT)
    with pytest.raises(OSError):
        stage.accept(tls=certificate[0])
    with pytest.raises(mife.TlsFailed, match="certificate verify failed"):
        subscribing.result()


def test_a_daemon_that_ignores_the_time_is_refused(stage):
    subscribing = stage.start(mife.subscribe, stage.address, "s", since=5, patience=PATIENT)
    client = stage.accept()
    assert client.read().since_ns == 5
    client.publish(heartbeat={"next_row": 9})
    with pytest.raises(mife.Refused, match="too old"):
        subscribing.result()


def test_a_reconnect_asks_for_what_follows_the_last_alarm_or_heartbeat(stage):
    reading = stage.start(lambda: list(mife.subscribe_alarms(stage.address, "s", since=5, stop=90, patience=PATIENT)))
    asked = []
    for heartbeat, alarms in (({"from_row": 20, "is_seeking": True}, []), ({"from_row": 25}, [{"raised_row": 30}]),
                              ({"from_row": 31}, [{"raised_row": 30, "end": {"row": 40}}]), ({"from_row": 90}, [])):
        client = stage.accept()
        request = client.read()
        asked.append((request.from_row, request.since_ns, request.epoch, request.only_alarms))
        client.publish(heartbeat={"next_row": 90, "epoch": 7, **heartbeat})
        for alarm in alarms:
            client.publish(alarm=alarm)
        client.close()
    assert len(reading.result()) == 2
    assert asked == [(0, 5, 0, True), (20, 5, 7, True), (31, 0, 7, True), (41, 0, 7, True)]


def test_only_what_is_sent_as_normal_is_marked_so(stage):
    def send():
        with mife.Gateway(stage.address, "s", ["a"], patience=PATIENT) as gateway:
            gateway.send([1.0], normal=True)
            gateway.send([2.0])
            gateway.send_readings("a", 3.0, normal=True)
            gateway.flush(settle=True)

    sending = stage.start(send)
    client = stage.accept(pb.IngestRequest)
    client.welcome()
    requests = [client.read() for _ in range(4)]
    client.reply(ack={"sequence": 4})
    sending.result()
    assert [request.is_normal for request in requests] == [True, False, True, False] and requests[3].flush.settles
