import base64
import http.client
import json
import socket
import ssl
from types import SimpleNamespace

import influxdb
import mife
import numpy as np
import pytest

from certificates import Authority
from harness import PATIENCE_S, eventually, free_port, plant, run, save, vectors_of, without_time
from mqtt_peers import Broker
from wire import Consumer, Gateway, names

RIGHTS = {"writer": "ingest: [a]", "reader": "subscribe: ['a*']", "admin": "administer: a", "root": "administer: '*'",
          "other": "ingest: b, subscribe: b, administer: b"}
SECRETS = {name: f"secret-of-{name}-0123456789" for name in RIGHTS}
ROWS = plant(20_000, 30)


def tokens(folder, rights=RIGHTS):
    for name, secret in SECRETS.items():
        (folder / name).write_bytes(f"\ufeff{secret} \r\n".encode())
    return "tokens:\n" + "".join(f"  {name}: {{file: ../{name}, {text}}}\n" for name, text in rights.items())


@pytest.fixture
def site(tmp_path, serve):
    """A daemon with TLS, client certificates and tokens, and data in stream a."""
    authority = Authority(tmp_path, "ca")
    authority.issue("server")
    tls = "tls: {certificate: ../server.pem, client_ca: ../ca.pem}\n"
    daemon, client = serve(tls + tokens(tmp_path)), authority.issue("client")

    def options(token, certificate=client):
        return ("--ca", authority.path, *(("--certificate", certificate) if certificate else ()),
                *(("--token-file", tmp_path / token) if token else ()))

    def ask(path, token=None, body=None, context=authority.client(client), **headers):
        connection = (http.client.HTTPSConnection(daemon.http, context=context, timeout=PATIENCE_S) if context
                      else http.client.HTTPConnection(daemon.http, timeout=PATIENCE_S))
        headers |= {"Authorization": f"Bearer {SECRETS.get(token, token)}"} if token else {}
        connection.request("GET" if body is None else "POST", path, body, headers)
        with connection.getresponse() as reply:
            return reply.status, reply.read().decode(errors="replace")

    def assert_nothing_changed():
        streams = json.loads(ask("/api/v1/streams", "root")[1])["streams"]
        assert [(s["name"], s["rows_in"], s["model"]["frozen"]) for s in streams] == [("a", 600, False)]
        assert [path.name for path in (daemon.state / "streams").iterdir()] == ["a"]
        assert "secret-of" not in daemon.log() + ask("/api/v1/streams", "root")[1] + ask("/metrics", "root")[1]

    table = save(tmp_path / "t.csv", ROWS[:600])
    daemon.send(table, "a", *options("writer"))
    return SimpleNamespace(**locals())


def test_the_commands_and_the_python_client_work_through_tls_with_tokens(site, tmp_path):
    daemon, context = site.daemon, site.authority.client(site.client)
    with mife.Gateway(daemon.ingest, "b", names(30), token=SECRETS["other"], tls=context) as gateway:
        gateway.send(ROWS)
    expected = run("reduce", save(tmp_path / "all.csv", ROWS), "--as-live").stdout
    batches = mife.subscribe(daemon.publish, "b", start=0, stop=len(ROWS), token=SECRETS["other"], tls=context)
    np.testing.assert_allclose(np.vstack([batch.vectors for batch in batches]), vectors_of(expected), atol=1e-5)
    daemon.send(tmp_path / "all.csv", "b", *site.options("other"))
    printed = run("tail", "--stream", "b", "--from", daemon.publish, "--start", 0, "--count", len(ROWS),
                  *site.options("other")).stdout
    assert without_time(printed) == expected.splitlines()
    environment = {"MIFE_CA": site.authority.path, "MIFE_CERTIFICATE": site.client,
                   "MIFE_TOKEN_FILE": tmp_path / "admin"}
    assert "frozen" in daemon.model("freeze", "a", env=environment).stdout
    assert "dimension" in run("dimension", "--stream", "a", "--from", daemon.http, "--json", env=environment).stdout


def test_each_right_is_needed_on_the_gateway_and_consumer_ports(site, tmp_path):
    (tmp_path / "wrong").write_text("secret-of-nobody-0123456789")
    tail = ("tail", "--stream", "a", "--from", site.daemon.publish, "--start", 0, "--count", 1)
    for token in (None, "wrong", *RIGHTS):
        cause = "no right to" if token in RIGHTS else "missing or unknown"
        if token != "writer":
            assert cause in site.daemon.send(site.table, "a", *site.options(token), status=1).stderr
        done = run(*tail, *site.options(token), status=0 if token == "reader" else 1)
        assert token == "reader" or (cause in done.stderr and done.stdout == "")
    assert "no right to" in site.daemon.send(site.table, "new", *site.options("writer"), status=1).stderr
    with pytest.raises(mife.Refused, match="missing or unknown"):
        mife.subscribe(site.daemon.publish, "a", tls=site.authority.client(site.client))
    site.assert_nothing_changed()


def test_each_right_is_needed_on_the_http_port(site):
    looking, administering = ("reader", "admin", "root"), ("admin", "root")
    allowed = {**{(f"/api/v1/streams/a/{part}", None): looking for part in ("trace", "structure", "models", "model")},
               **{(f"/api/v1/streams/a/{part}", None): administering for part in ("sample", "late")},
               **{(f"/api/v1/streams/a/model/{verb}", ""): administering
                  for verb in ("freeze", "thaw", "use", "accept", "reset")},
               ("/write?db=c", "m v=1"): (), ("/api/v2/write?bucket=c", "m v=1"): (),
               ("/api/v1/streams/absent/models", None): ("reader", "root")}
    eventually(lambda: site.ask("/api/v1/streams/a/structure", "root")[0] == 200)
    for (path, body), holders in allowed.items():
        for token in (None, "secret-of-nobody-0123456789", *RIGHTS):
            if token not in holders:
                status, text = site.ask(path, token, body)
                assert status == (403 if token in RIGHTS else 401) and "x1" not in text, (path, token)
            elif body is None:
                assert site.ask(path, token)[0] == (404 if "absent" in path else 200)
    for path in ("/", "/metrics", "/api/v1/streams", "/query"):
        assert site.ask(path)[0] == 401
    assert site.ask("/healthz") == (200, "ok\n")
    for token in RIGHTS:
        status, metrics = json.loads(site.ask("/api/v1/streams", token)[1]), site.ask("/metrics", token)[1]
        assert bool(status["streams"]) == ('stream="a"' in metrics) == (token in looking)
        assert bool(status["findings"]) == (token == "root")
    site.assert_nothing_changed()


def test_each_port_refuses_plain_text_and_expired_foreign_or_missing_certificates(site, tmp_path):
    daemon = site.daemon
    bad = [site.authority.issue("expired", days=-1), Authority(tmp_path, "foreign").issue("stranger"), None]
    for command, token in ((("send", site.table, "--stream", "a", "--to", daemon.ingest), "writer"),
                           (("tail", "--stream", "a", "--start", 0, "--from", daemon.publish), "reader"),
                           (("model", "freeze", "--stream", "a", "--from", daemon.http), "root")):
        for certificate in bad:
            done = run(*command, *site.options(token, certificate), status=1)
            assert "TLS with" in done.stderr and done.stdout == ""
        done = run(*command, "--token-file", tmp_path / token, status=1)
        assert "this port needs TLS" in done.stderr and done.stdout == ""
    for certificate in bad:
        with pytest.raises(ssl.SSLError):
            site.ask("/metrics", "root", context=site.authority.client(certificate))
        with pytest.raises(mife.TlsFailed):
            mife.Gateway(daemon.ingest, "a", ["x"], token=SECRETS["writer"], tls=site.authority.client(certificate))
    assert "certificate has expired" in daemon.log()
    assert 'mife_refusals_total{port="publish",reason="tls"} 4\n' in site.ask("/metrics", "root")[1]
    site.assert_nothing_changed()


def test_a_client_checks_the_daemons_certificate_and_a_reload_replaces_it(tmp_path, serve):
    authority, settings = Authority(tmp_path, "ca"), "tls: {certificate: ../server.pem, ports: [http]}"
    authority.issue("server")
    daemon = serve(settings)
    status = ("status", "--from", daemon.http)
    assert "its certificate is refused" in run(*status, "--tls", status=1).stderr
    assert "does not speak TLS" in run("tail", "--stream", "s", "--from", daemon.publish, "--tls", status=1).stderr
    run(*status, "--ca", authority.path)
    authority.issue("server", days=-1)
    assert "server.pem has expired" in daemon.reload(settings)
    run(*status, "--ca", authority.path)
    authority.issue("server", address="127.0.0.2")
    daemon.reload(settings)
    assert "mismatch" in run(*status, "--ca", authority.path, status=1).stderr


def test_a_reload_cuts_off_the_connections_of_a_replaced_authority(site, tmp_path):
    connection = http.client.HTTPSConnection(site.daemon.http, context=site.authority.client(site.client))

    def ask():
        connection.request("GET", "/metrics", headers={"Authorization": f"Bearer {SECRETS['root']}"})
        return connection.getresponse().read()

    ask()
    site.daemon.reload(site.tls + tokens(tmp_path))
    assert "with no token left" in site.daemon.reload(site.tls)
    assert b"mife_rows_in_total" in ask()
    Authority(tmp_path, "ca")
    site.daemon.reload(site.tls + tokens(tmp_path))
    with pytest.raises(OSError):
        ask()


def test_a_large_body_without_the_right_is_refused_before_it_is_sent(serve, tmp_path):
    daemon = serve(tokens(tmp_path))
    headers = {"Authorization": f"Token {SECRETS['reader']}", "Content_Length": 16_000_000}
    assert daemon.post("/write?db=a", None, **headers)[0] == 403


def test_a_peer_that_never_finishes_its_handshake_or_greeting_is_closed(site):
    peers = []
    for address in (site.daemon.ingest, site.daemon.publish, site.daemon.http):
        silent, halting, mute = (socket.create_connection(address.split(":"), PATIENCE_S) for _ in range(3))
        halting.sendall(b"\x16\x03\x01\x02\x00\x01")
        peers += [silent, halting, site.authority.client(site.client).wrap_socket(mute, server_hostname="127.0.0.1")]
    for peer in peers:
        while peer.recv(4096):
            pass
    site.assert_nothing_changed()


def test_influx_clients_give_their_token_in_any_of_their_ways(serve, tmp_path):
    daemon, secret = serve(tokens(tmp_path)), SECRETS["writer"]
    basic = base64.b64encode(f"me:{secret}".encode()).decode()
    for header in (f"Token {secret}", f"Token me:{secret}", f"Basic {basic}"):
        assert daemon.post("/api/v2/write?bucket=a", "m v=1", Authorization=header)[0] == 204
    assert daemon.post(f"/write?db=a&u=me&p={secret}", "m v=1")[0] == 204
    client = influxdb.InfluxDBClient(*daemon.http.split(":"), "me", secret, "a", proxies={"http": ""})
    assert client.write_points(["m v=1"], protocol="line")


def test_another_web_page_can_neither_write_nor_read(serve):
    daemon = serve()
    for headers in ({"Origin": "http://page.example"}, {"Origin": "null"}, {"Host": "page.example"},
                    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"}):
        assert daemon.post("/write?db=s", "m v=1", **headers)[0] == 403
        with pytest.raises(OSError, match="403"):
            daemon.get("/metrics", **headers)
    assert "<html" in daemon.get("/", **{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"})
    assert daemon.status("s") is None


def test_a_reload_cuts_off_only_the_peers_whose_rights_it_takes(serve, tmp_path):
    daemon = serve(tokens(tmp_path))
    cut, kept = (Gateway(daemon, stream, ["x"], token=SECRETS[token])
                 for stream, token in (("a", "writer"), ("b", "other")))
    reader = Consumer(daemon, "a", token=SECRETS["reader"])
    daemon.reload(tokens(tmp_path, {"other": RIGHTS["other"], "reader": "subscribe: b"}))
    assert "lost its right" in cut.error()
    assert reader.read_to().batches == []
    kept.rows([1]).acknowledged()


def test_other_machines_are_listened_to_only_with_tls_and_authentication_or_on_a_trusted_network(tmp_path):
    Authority(tmp_path, "ca").issue("server")
    (tmp_path / "etc").mkdir()
    tls, config = "tls: {certificate: ../server.pem", tmp_path / "etc/mife.yaml"
    for more, is_safe in (("", False), (tokens(tmp_path), False), (tls + "}", False),
                          (tls + ", ports: ingest}\n" + tokens(tmp_path), False),
                          (tls + "}\n" + tokens(tmp_path), True),
                          (tls + ", client_ca: ../ca.pem}", True), ("trusted_network: true", True)):
        for host in ("0.0.0.0", "[::]", "plant.example"):
            config.write_text(f"listen: {{publish: '{host}:7402'}}\n{more}")
            done = run("serve", "--config", config, "--check", status=0 if is_safe else 1)
            assert is_safe or "mife.yaml:1: listen: publish on" in done.stderr
    (tmp_path / "writer").write_text("hunter2")
    for text, cause in (("tokens: {w: {file: ../writer, ingest: a}}", "16 to 256"),
                        ("tokens: {w: {file: hunter2, ingest: a}}", "the file that it names cannot be read"),
                        ("mqtt: {m: {broker: 'mqtt://me:hunter2@host:1883'}}", "must be HOST:PORT")):
        config.write_text(text)
        refusal = run("serve", "--config", config, "--check", status=1).stderr
        assert cause in refusal and "hunter2" not in refusal


def test_mqtt_uses_tls_with_a_client_certificate_and_checks_the_brokers(serve, tmp_path):
    authority = Authority(tmp_path, "ca")
    certificate = authority.issue("broker")
    authority.issue("client")
    Authority(tmp_path, "foreign")
    port = free_port()
    broker = Broker(tmp_path, f"listener {port} 127.0.0.1\ncafile {authority.path}\ncertfile {certificate}\n"
                              f"keyfile {certificate}\nrequire_certificate true")
    try:
        source = f"broker: '127.0.0.1:{port}', topics: 't/#', format: number"
        daemon = serve(f"mqtt:\n  good: {{{source}, tls: {{ca: ../ca.pem, certificate: ../client.pem}}}}\n"
                       f"  bad: {{{source}, tls: {{ca: ../foreign.pem, certificate: ../client.pem}}}}")
        eventually(lambda: daemon.status("good")["mqtt"] == {"good": ""})
        broker.publish([("t/a", "1")])
        eventually(lambda: daemon.status("good")["tags"] == 1)
        eventually(lambda: "certificate verify failed" in daemon.findings("bad")["mqtt"])
        assert daemon.status("bad")["tags"] == 0 and "mqtt_setup" in daemon.findings("bad")
    finally:
        broker.stop()
