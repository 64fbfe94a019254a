import re
import signal
import socket
import subprocess
import tarfile
import time

import numpy as np
import pandas as pd
import pytest

from certificates import Authority
from harness import ROOT, Daemon, eventually, free_port, plant, run, vectors_of
from mqtt_peers import Broker
from output_peers import InfluxDb, Listener, WebServer
from output_steps import START_NS, fails_with, influx, mqtt, outputs, reaches, send, state
from stored_state import LoneNats

SMALL = "defaults: {window: 50, components: 2}\n"
TINY = "defaults: {window: 4, components: 2}\n"


def rows_in(bodies):
    return [int(row) for row in re.findall(r" row=(\d+)i", "".join(bodies))]


def test_mosquitto_gets_every_vector_though_it_was_down_and_the_daemon_was_killed(serve, broker, running):
    listener, daemon = running(Listener(broker)), serve(SMALL + outputs(out=mqtt(broker.port)))
    send(daemon, 0, 100)
    reaches(daemon, 100)
    broker.stop()
    send(daemon, 100, 300)
    eventually(lambda: "is 200 rows" in daemon.findings("s").get("output_failing", "") and state(daemon)["lag_s"] > 0)
    assert 'mife_output_lag_rows{stream="s",output="out"} 200\n' in daemon.get("/metrics")
    printed = run("status", "--from", daemon.http).stdout
    assert re.search(rf"out +s +failing +\d+ +200 .*127.0.0.1:{broker.port}", printed)
    assert daemon.get("/healthz") == "ok\n"
    daemon.restart(signal.SIGKILL)
    send(daemon, 300, 400)
    broker.start()
    got = listener.rows("mife/s/vectors", 400)
    assert [message["row"] for message in got] == list(range(400))
    np.testing.assert_array_equal(np.float32([message["vector"] for message in got]),
                                  np.float32(vectors_of(daemon.tail("s", 400).stdout)))
    assert pd.Timestamp(got[7]["time"]).value == START_NS + 7 * 10**9
    assert got[0]["epoch"] == daemon.status("s")["model"]["epoch"]
    reaches(daemon, 400)
    assert "output_failing" not in daemon.findings("s")


def test_influxdb_gets_every_row_once_though_it_was_down_and_all_rows_have_one_time(serve, running, tmp_path):
    server = running(InfluxDb(tmp_path, "max-body-size = 4000"))
    daemon = serve(SMALL + outputs(out=influx(server)))
    send(daemon, 0, 100, time_ns=[START_NS] * 100)
    fails_with(daemon, "database not found")
    server.query("CREATE DATABASE plant")
    reaches(daemon, 100, key="stored_row")
    server.stop()
    send(daemon, 100, 400, time_ns=[START_NS] * 300)
    fails_with(daemon, "refused")
    daemon.restart(signal.SIGKILL)
    assert state(daemon)["row"] == 100
    server.start()
    reaches(daemon, 400)
    points = server.query("SELECT * FROM mife WHERE stream = 's'")
    assert [(point["row"], point["time"]) for point in points] == [(row, START_NS + row) for row in range(400)]
    np.testing.assert_array_equal(np.float32([[point["z1"], point["z2"]] for point in points]),
                                  np.float32(vectors_of(daemon.tail("s", 400).stdout)))


def test_influxdb_over_tls_loses_only_the_lines_that_it_can_never_take(serve, running, tmp_path):
    authority = Authority(tmp_path, "ca")
    server = running(InfluxDb(tmp_path, "auth-enabled = true", authority.issue("influx"), authority))
    server.query("CREATE USER mife WITH PASSWORD 'secret word' WITH ALL PRIVILEGES")
    server.login = {"u": "mife", "p": "secret word"}
    server.query("CREATE DATABASE plant WITH DURATION 7d")
    now_ns = time.time_ns()
    server.post("/write", f'mife z1="text" {now_ns}', db="plant")
    (tmp_path / "password").write_text("secret error")
    settings = SMALL + outputs(out=influx(server, tls={"ca": authority.path}, username="mife",
                                          password_file=tmp_path / "password"))
    daemon = serve(settings)
    send(daemon, 0, 100, time_ns=[now_ns + row for row in range(100)])
    fails_with(daemon, "HTTP 401")
    (tmp_path / "password").write_text("secret word")
    daemon.reload(settings)
    fails_with(daemon, "field type conflict")
    server.query("DROP MEASUREMENT mife")
    send(daemon, 100, 200, time_ns=[now_ns - 10**16] * 30 + [2**63 - 1] + [now_ns + row for row in range(131, 200)])
    reaches(daemon, 200)
    assert [point["row"] for point in server.query("SELECT row FROM mife")] == [*range(100), *range(131, 200)]
    assert state(daemon)["rejected"] == 31 and "31 messages" in daemon.findings("s")["output_rejected"]
    assert "secret" not in daemon.log() + daemon.get("/api/v1/streams")


def test_a_brokers_refusals_over_tls_lose_nothing_and_hold_up_no_other_stream(serve, running, tmp_path):
    authority, port = Authority(tmp_path, "ca"), free_port()
    certificate, rules = authority.issue("broker"), tmp_path / "rules"
    subprocess.run(["mosquitto_passwd", "-b", "-c", tmp_path / "users", "mife", "right"], check=True)
    rules.write_text("topic read #\nuser mife\ntopic write plant/open/#\n")
    broker = running(Broker(tmp_path, f"password_file {tmp_path}/users\nacl_file {rules}\nlistener {port} 127.0.0.1\n"
                                      f"certfile {certificate}\nkeyfile {certificate}"))
    listener = running(Listener(broker))

    def settings(password, ca):
        (tmp_path / "password").write_text(password)
        return SMALL + outputs(out=mqtt(port, topic="plant/{stream}/z", send="vectors", tls={"ca": ca.path},
                                        username="mife", password_file=tmp_path / "password"))
    daemon = serve(settings("right", Authority(tmp_path, "other")))
    send(daemon, 0, 100)
    fails_with(daemon, "certificate verify failed")
    daemon.reload(settings("wrong", authority))
    fails_with(daemon, "refuses the connection")
    daemon.reload(settings("right", authority))
    fails_with(daemon, "on plant/s/z: Not authorized")
    send(daemon, 0, 100, "open")
    listener.rows("plant/open/z", 100)
    assert state(daemon)["row"] == 0
    rules.write_text("topic read #\nuser mife\ntopic write plant/#\n")
    broker.process.send_signal(signal.SIGHUP)
    # The new rules may let a message pass that was sent behind a refused one.
    assert sorted(message["row"] for message in listener.rows("plant/s/z", 100)) == list(range(100))


@pytest.mark.parametrize("limit", ["message_size_limit", "max_packet_size"])
def test_messages_too_large_for_the_broker_are_given_up_and_counted(serve, running, tmp_path, limit):
    broker = running(Broker(tmp_path, f"{limit} 100"))
    daemon = serve(TINY + outputs(out=mqtt(broker.port, send="vectors", give_up_after="0s")))
    send(daemon, 0, 4)
    reaches(daemon, 4)
    assert state(daemon)["rejected"] == 4 and "too large" in daemon.findings("s")["output_rejected"]


def test_a_message_of_any_size_near_the_brokers_limit_is_sent_or_given_up(serve, running, tmp_path):
    broker = running(Broker(tmp_path, "max_packet_size 200"))
    topics = ["t" * length for length in range(1, 65)]
    daemon = serve(TINY + outputs(**{
        f"o{len(topic)}": mqtt(broker.port, topic=topic, send="vectors", give_up_after="0s") for topic in topics}))
    send(daemon, 0, 4)
    eventually(lambda: all(output["row"] == 4 for output in daemon.status("s")["outputs"].values()))
    assert state(daemon, "o1")["sent"] > 0 and state(daemon, "o64")["rejected"] > 0


def test_the_second_write_api_is_tried_again_as_late_as_asked_and_never_redirected(serve, running, tmp_path):
    elsewhere = running(WebServer()).start()
    answers = [(429, {"Retry-After": 1}, ""), (307, {"Location": elsewhere.url}, ""), (400, {}, "<html>")]
    server = running(WebServer(lambda body: answers.pop(0) if answers else (204, {"Connection": "close"}, ""))).start()
    (tmp_path / "token").write_text("abc==")
    daemon = serve(SMALL + outputs(out={"type": "influx", "url": f"{server.url}/proxy", "org": "A&B", "bucket": "a b+c",
                                        "token_file": tmp_path / "token"}))
    send(daemon, 0, 100)
    reaches(daemon, 100)
    first, second = server.requests[:2]
    assert first.path == "/proxy/api/v2/write?precision=ns&org=A%26B&bucket=a%20b%2Bc"
    assert first.headers["Authorization"] == "Token abc==" and second.time - first.time >= 1
    assert rows_in(server.taken()) == list(range(100)) and not elsewhere.requests
    assert state(daemon)["failures"] == 3 and "redirect" in daemon.log()


def test_a_server_with_another_certificate_gets_no_request(serve, running, tmp_path):
    authority = Authority(tmp_path, "ca")
    server = running(WebServer(certificate=authority.issue("server", host="other.plant"))).start()
    daemon = serve(SMALL + outputs(out=influx(server, tls={"ca": authority.path}), system=influx(server)))
    send(daemon, 0, 100)
    fails_with(daemon, "address mismatch")
    fails_with(daemon, "certificate is refused", "system")
    assert not server.requests


def test_a_reload_takes_up_a_renewed_client_certificate(serve, running, tmp_path):
    authority = Authority(tmp_path, "ca")
    server = running(WebServer(certificate=authority.issue("server"), client_authority=authority)).start()
    settings = SMALL + outputs(out=influx(server, tls={"ca": authority.path,
                                                       "certificate": authority.issue("client", days=-1)}))
    daemon = serve(settings)
    send(daemon, 0, 100)
    eventually(lambda: state(daemon)["failing"])
    assert not server.requests
    authority.issue("client")
    daemon.reload(settings)
    reaches(daemon, 100)
    assert rows_in(server.taken()) == list(range(100))


def test_peers_that_never_answer_delay_neither_others_nor_a_stop(serve, running):
    server = running(WebServer()).start()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        kinds = {"mqtt": mqtt(port), "mqtts": mqtt(port, tls=True),
                 "http": influx(server, url=f"http://127.0.0.1:{port}"),
                 "https": influx(server, url=f"https://127.0.0.1:{port}")}
        daemon = serve(SMALL + outputs(out=influx(server), **{
            f"{name}{timeout}": {**kind, "timeout": timeout}
            for name, kind in kinds.items() for timeout in ("200ms", "1h")}))
        send(daemon, 0, 400)
        reaches(daemon, 400)
        for name in kinds:
            fails_with(daemon, "no answer in 0.2 s", f"{name}200ms")
        daemon.restart()
        assert [state(daemon, name)["row"] for name in ("out", "mqtt1h", "https1h")] == [400, 0, 0]
        daemon.stop()
    assert rows_in(server.taken()) == list(range(400))


def test_a_reload_adds_changes_and_removes_outputs(serve, running):
    first, second, all_rows = (running(WebServer()).start() for _ in range(3))
    daemon = serve(SMALL)
    send(daemon, 0, 100)
    daemon.reload(SMALL + outputs(out=influx(first), old=influx(all_rows, start="oldest"),
                                  none=influx(first, streams="t*")))
    send(daemon, 100, 200)
    reaches(daemon, 200)
    reaches(daemon, 200, "old")
    assert set(daemon.status("s")["outputs"]) == {"out", "old"}
    first.answer = lambda body: None
    daemon.reload(SMALL + outputs(out=influx(first)))
    send(daemon, 200, 300)
    eventually(lambda: first.requests[-1].status is None)
    daemon.reload(SMALL + outputs(out=influx(second), old=influx(all_rows)))
    send(daemon, 300, 400)
    reaches(daemon, 400)
    reaches(daemon, 400, "old")
    assert [rows_in(server.taken()) for server in (first, second, all_rows)] == [
        [*range(100, 200)], [*range(200, 400)], [*range(200), *range(300, 400)]]


def test_a_new_epoch_of_another_width_follows_the_old_one(serve, running):
    server = running(WebServer())
    daemon = serve(SMALL + outputs(out=influx(server)))
    send(daemon, 0, 100)
    daemon.stop()
    daemon.config.write_text(daemon.config.read_text().replace("components: 2", "components: 3"))
    server.start()
    daemon.start("--relearn", "s")
    send(daemon, 100, 200)
    reaches(daemon, 200)
    lines = "".join(server.taken()).splitlines()
    assert [",z3=" in line for line in lines] == [False] * 100 + [True] * 100
    assert len({line.split()[0] for line in lines[:100]}) == 1 and lines[99].split()[0] != lines[100].split()[0]


def test_rows_that_pass_keep_before_their_turn_are_counted_as_lost(serve, running):
    server, values = running(WebServer()), plant(12_000, 4)
    settings = "defaults: {window: 500, components: 2, keep: 64KiB, recent: 1KiB}\n"
    out = influx(server, send="vectors")
    daemon = serve(settings + outputs(out=out))
    for first in range(0, 12_000, 3000):
        send(daemon, first, first + 3000, values=values)
        if first % 6000:
            daemon.restart()  # Which writes the log, so that it has several files.
    eventually(lambda: "output_lost" in daemon.findings("s"))
    server.start()
    daemon.reload(settings + outputs(out=out, new={**out, "start": "oldest", "measurement": "new"}))
    reaches(daemon, 12_000)
    reaches(daemon, 12_000, "new")
    daemon.restart()
    rows = rows_in(body for body in server.taken() if body.startswith("mife,"))
    assert 0 < state(daemon)["lost_rows"] == 12_000 - len(rows) and rows[-1] == 11_999
    assert state(daemon, "new")["lost_rows"] == 0


def test_damaged_positions_cost_repeats_and_no_rows(serve, running):
    server = running(WebServer()).start()
    daemon = serve(SMALL + outputs(out=influx(server)))
    send(daemon, 0, 100)
    reaches(daemon, 100)
    file = daemon.state / "streams/s/outputs"
    daemon.restart(between=lambda: file.write_bytes(file.read_bytes()[:-1]))
    eventually(lambda: rows_in(server.taken()) == [*range(100)] * 2)
    assert "positions are damaged" in daemon.findings("s")["damage"]


def test_an_output_sends_what_the_first_release_has_stored(serve, running, tmp_path):
    with tarfile.open(ROOT / "tests/fixtures/state-v1.tar.xz") as archive:
        archive.extractall(tmp_path / "daemon0")
    server = running(WebServer()).start()
    daemon = serve((tmp_path / "daemon0/settings.yaml").read_text()
                   + outputs(out=influx(server, streams="readings", start="oldest")))
    rows = daemon.status("readings")["rows_published"]
    eventually(lambda: state(daemon, "out", "readings")["row"] >= rows)
    assert rows > 0 and rows_in(server.taken())[:rows] == list(range(rows))


@pytest.mark.cluster
def test_the_daemon_that_takes_a_stream_over_goes_on_from_the_stored_position(running, tmp_path):
    nats, server = running(LoneNats(tmp_path / "nats")), running(WebServer()).start()

    def join(node):
        return Daemon(tmp_path / node, SMALL + outputs(out=influx(server))
                      + nats.settings(node).replace("lease: 1s", "lease: 3s"))
    owner = join("a")
    try:
        send(owner, 0, 100)
        reaches(owner, 100, key="stored_row")
        server.answer = lambda body: (503, {}, "")
        send(owner, 100, 300)
        fails_with(owner, "HTTP 503")
    finally:
        owner.stop(signal.SIGKILL)
    heir = running(join("b"))
    server.answer = lambda body: (204, {}, "")
    reaches(heir, 300)
    assert rows_in(server.taken()) == list(range(300))


@pytest.mark.optimised
@pytest.mark.parametrize("output, refusal", [
    ("type: mqtt, broker: 'far:1883', username: u, password_file: secret", "in the clear. Use tls"),
    ("type: influx, url: 'http://far', bucket: b, token_file: secret", "in the clear. Use https"),
    ("type: webhook, url_file: secret", "in the clear"),
    ("type: webhook, url: 'https://u:hidden@far/'", "must not hold credentials"),
    ("type: webhook, url: 'far/hidden'", "must be a URL"),
    ("type: webhook, url: 'http://far', tls: true", "must start with https"),
    ("type: webhook, url: 'http://far', send: [vectors]", "only alarms"),
    ("type: influx, url: 'http://far/write?p=hidden', database: d", "no query"),
    ("type: influx, url: 'http://far'", "either a database"),
    ("type: mqtt, topic: 'a/#'", "no +, #"),
    ("type: mqtt, send: [rows]", "some of vectors"),
    ("type: mqtt, database: d", "not for the type mqtt"),
    ("broker: 'far:1883'", "needs a type"),
])
def test_bad_settings_are_refused_without_showing_a_secret(tmp_path, output, refusal):
    (tmp_path / "secret").write_text("http://far/hidden")
    file = tmp_path / "mife.yaml"
    file.write_text(f"outputs: {{a: {{{output}}}}}\n")
    said = run("serve", "--config", file, "--check", status=1).stderr
    assert refusal in said and "hidden" not in said
    file.write_text(file.read_text() + "trusted_network: true\n")
    run("serve", "--config", file, "--check", status=0 if "clear" in refusal else 1)
