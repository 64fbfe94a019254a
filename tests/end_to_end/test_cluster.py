import collections
import datetime
import json
import re
import signal
import subprocess
import threading
import time
import urllib.error
from concurrent.futures import ThreadPoolExecutor

import mife
import numpy as np
import pytest

from certificates import Authority
from harness import BUILD, MIFE, PATIENCE_S, Daemon, eventually, halt, plant, run, save, without_time
from nats_peers import NatsCluster, Subscriber
from wire import Consumer, Gateway, names, pb

pytestmark = pytest.mark.cluster

STREAMS = "defaults: {window: 100, components: 3, settle: 1000, checkpoint_after: 100KiB}"


class Site:
    def __init__(self, folder, nats_settings="", cluster_settings="", settings=STREAMS):
        self.folder, self.nats, self.daemons = folder, NatsCluster(folder, nats_settings), {}
        self.cluster_settings, self.settings, self.options = cluster_settings, settings, ()

    def join(self, *nodes):
        for node in nodes:
            self.daemons[node] = Daemon(self.folder / node, f"{self.settings}\nmemory_budget: 4GiB\n"
                                        f"cluster: {{{self.nats.settings}, node: {node}, {self.cluster_settings}}}")
        for daemon in self.daemons.values():
            eventually(lambda: set(self.daemons) <= {node["name"] for node in self.status(daemon)["cluster"]["nodes"]})
        return [self.daemons[node] for node in nodes]

    def status(self, daemon=None):
        daemon = daemon or next(iter(self.daemons.values()))
        return json.loads(run("status", "--json", "--from", daemon.http, *self.options).stdout)

    def owners(self):
        """Of the streams that are being served."""
        return {stream["name"]: stream["owner"] for stream in self.status()["streams"]}

    def shares(self):
        return sorted(collections.Counter(stream["owner"] for stream in self.status()["streams"]).values())

    def addresses(self, port, first=0):
        places = [getattr(daemon, port) for daemon in self.daemons.values()]
        return ",".join(np.roll(places, first))

    def close(self):
        try:
            for daemon in self.daemons.values():
                daemon.process.send_signal(signal.SIGCONT)
                daemon.stop()
        finally:
            for daemon in self.daemons.values():
                daemon.process.kill()
            self.nats.stop()


@pytest.fixture
def site(tmp_path):
    sites = []
    yield lambda *arguments, **more: sites.append(Site(tmp_path, *arguments, **more)) or sites[0]
    sites[0].close()


class Load:
    """A gateway and a consumer for each stream, each starting at another daemon."""

    def __init__(self, site, count):
        self.ending, self.pool = threading.Event(), ThreadPoolExecutor(2 * count)
        self.rows = {f"s{number}": plant(200_000, 8, seed=number) for number in range(count)}
        self.vectors, self.sent = {name: [] for name in self.rows}, {}
        self.tasks = [self.pool.submit(work, site.addresses(port, number + shift), name)
                      for number, name in enumerate(self.rows)
                      for work, port, shift in ((self.send, "ingest", 0), (self.consume, "publish", 1))]
        self.seconds_until_all_flow()

    def send(self, addresses, name):
        with mife.Gateway(addresses, name, names(8), patience=mife.Patience(PATIENCE_S, PATIENCE_S)) as gateway:
            while not self.ending.wait(0.05):
                gateway.send(self.rows[name][gateway.taken:gateway.taken + 20])
            self.sent[name] = gateway.taken + 1
            gateway.send(self.rows[name][gateway.taken])

    def consume(self, addresses, name):
        for batch in mife.subscribe(addresses, name, start=0, patience=mife.Patience(PATIENCE_S, PATIENCE_S)):
            assert batch.first_row == sum(map(len, self.vectors[name]))
            self.vectors[name].append(batch.vectors)
            if batch.first_row + len(batch.vectors) == self.sent.get(name):
                return

    def seconds_until_all_flow(self):
        """More rows than were on their way must come."""
        def counts():
            assert [task.result() for task in self.tasks if task.done()] == []
            return np.array([sum(map(len, batches)) for batches in self.vectors.values()])

        start, before = time.monotonic(), counts()
        eventually(lambda: time.sleep(0.1) or (counts() >= before + 200).all(), 2 * PATIENCE_S)
        return time.monotonic() - start

    def end_and_compare_with(self, single):
        self.ending.set()
        for task in self.tasks:
            task.result(2 * PATIENCE_S)
        for name, count in self.sent.items():
            Gateway(single, name, names(8)).rows(self.rows[name][:count]).acknowledged()
            expected = Consumer(single, name, from_row=0).read_to(count).vectors()
            np.testing.assert_array_equal(np.vstack(self.vectors[name]), expected)


@pytest.fixture
def load():
    loads = []
    yield lambda *arguments: loads.append(Load(*arguments)) or loads[0]
    for running in loads:
        running.ending.set()


def health(daemon):
    try:
        return daemon.get("/healthz")
    except urllib.error.HTTPError as failure:
        return failure.read().decode()


def test_twelve_streams_outlive_a_killed_owner_a_halted_one_and_a_killed_nats_server(site, load, serve):
    site = site()
    site.join("a", "b", "c")
    flowing, seconds = load(site, 12), {}
    eventually(lambda: site.shares() == [4, 4, 4])

    site.daemons["a"].stop(signal.SIGKILL)
    seconds["a killed owner"] = flowing.seconds_until_all_flow()
    site.daemons["a"].restart(signal.SIGKILL)
    eventually(lambda: site.shares() == [4, 4, 4])

    flowing.seconds_until_all_flow()
    halt(site.daemons["b"].process)
    seconds["a halted owner"] = flowing.seconds_until_all_flow()
    site.daemons["b"].process.send_signal(signal.SIGCONT)
    eventually(lambda: "taken it over" in site.daemons["b"].log() and site.shares() == [4, 4, 4])

    flowing.seconds_until_all_flow()
    killed_at = datetime.datetime.now()
    site.nats.kill(site.nats.busiest())
    seconds["a killed NATS server"] = flowing.seconds_until_all_flow()
    print("seconds until all vectors flow again:", seconds)
    # NATS elects within 9 s, unless a vote is split. Sanitizers slow the daemons several times.
    split_vote_s = max(0, (site.nats.last_election() - killed_at).total_seconds() - 9.5)
    assert max(seconds.values()) < 15 + split_vote_s or BUILD.name.endswith("san")
    flowing.end_and_compare_with(serve(STREAMS))
    assert {stream["name"]: stream["rows_in"] for stream in site.status()["streams"]} == flowing.sent
    assert not any(stream["damage"] for stream in site.status()["streams"])


def test_scores_and_alarms_outlive_a_takeover_during_an_alarm(site, serve):
    site, rows = site(cluster_settings="lease: 2s"), plant(2000, 8)
    rows[1200:1600, 3] += 12
    site.join("a", "b")

    def send(daemon, first, end):
        with mife.Gateway(daemon.ingest, "s", names(8), patience=mife.Patience(PATIENCE_S, PATIENCE_S)) as gateway:
            gateway.send(rows[first:end], np.datetime64("2026-03-01", "s") + np.arange(first, end))

    def published(daemon):
        batches = Consumer(daemon, "s", from_row=0).read_to(2000).batches
        return ([score for batch in batches for score in batch.score],
                [alarm for batch in batches for alarm in batch.alarms],
                run("alarms", "--stream", "s", "--from", daemon.http, "--json").stdout)

    send(site.daemons["a"], 0, 1400)
    site.daemons.pop(eventually(site.owners)["s"]).stop(signal.SIGKILL)
    heir, = site.daemons.values()
    send(heir, 1400, 2000)
    send(single := serve(STREAMS), 0, 2000)
    assert published(heir) == published(single) and len(published(heir)[1]) == 2


def test_a_daemon_that_joins_takes_a_share_and_one_that_stops_hands_its_streams_over(site, load, serve):
    site = site(cluster_settings="lease: 1h")
    site.join("a", "b")
    flowing = load(site, 6)
    site.join("c")
    eventually(lambda: site.shares() == [2, 2, 2])
    tables = r"stream .* owner\n(s\d +running .* [abc]\n){6}\ndaemon .*\n([abc] .* s\d s\d\n){3}"
    eventually(lambda: re.match(tables, run("status", "--from", site.daemons["a"].http).stdout))
    site.daemons.pop("a").stop()
    eventually(lambda: site.shares() == [3, 3])
    flowing.seconds_until_all_flow()
    flowing.end_and_compare_with(serve(STREAMS))


def test_without_nats_senders_are_held_back_and_all_resumes_unaided(site, tmp_path):
    site, rows = site(), plant(400, 8)
    daemon, = site.join("a")
    gateway = Gateway(daemon, "s", names(8)).rows(rows[:200]).acknowledged()
    consumer = Consumer(daemon, "s", from_row=0).read_to(200)
    for number in (1, 2):  # Writes that time out now are stored later all the same.
        halt(site.nats.processes[number])
    gateway.rows(rows[200:300])
    eventually(lambda: "NATS" in health(daemon) and "senders are held back" in health(daemon))
    gateway.rows(rows[300:])
    eventually(lambda: daemon.status("s")["state"] == "held back")
    assert daemon.status("s")["rows_published"] == 200
    for server in site.nats.processes.values():
        server.send_signal(signal.SIGCONT)
    gateway.acknowledged()
    eventually(lambda: health(daemon) == "ok\n")
    daemon.restart(signal.SIGKILL)
    np.testing.assert_array_equal(Consumer(daemon, "s", from_row=0).read_to(400).vectors()[:200], consumer.vectors())
    assert daemon.status("s")["rows_in"] == 400


@pytest.mark.optimised
def test_what_was_trimmed_and_kept_outlives_a_crash_of_every_nats_server(site):
    site, rows = site(), plant(6000, 8)
    a, b = site.join("a", "b")
    gateway = Gateway(a, "s", names(8))
    for first in range(0, 5900, 100):
        gateway.rows(rows[first:first + 100]).acknowledged()
    before = Consumer(a, "s", from_row=0).read_to(5900).vectors()
    site.daemons.pop("b").stop()
    eventually(lambda: site.owners() == {"s": "a"})
    Gateway(a, "s", names(8)).rows(rows[5900:]).acknowledged()

    def crash_nats():
        site.nats.stop()
        for number in range(3):
            site.nats.start(number)

    a.restart(signal.SIGKILL, between=crash_nats)
    status = eventually(lambda: a.status("s"), 2 * PATIENCE_S)
    assert (status["rows_in"], status["damage"]) == (6000, [])
    np.testing.assert_array_equal(Consumer(a, "s", from_row=0).read_to(6000).vectors()[:5900], before)


def test_a_stream_that_no_daemon_has_room_for_is_refused_and_harms_no_health(site):
    daemon, = site().join("a")
    first = Gateway(daemon, "first", names(10_000))
    second = Gateway(daemon, "second", names(10_000))
    assert "of the memory budget of 4.0 GiB is free" in Gateway(daemon, "third", names(10_000), welcomed=False).error()
    assert health(daemon) == "ok\n"
    first.close()
    second.close()


def test_checkpoints_and_batches_larger_than_a_nats_message_work_and_vectors_are_on_a_subject(site, tmp_path):
    site = site("max_payload: 32KB", "lease: 2s", "defaults: {components: 30}")
    a, b = site.join("a", "b")
    rows = plant(3000, 100)
    rows[1200:1300, :9] += 10  # The alarm takes room in its message.
    table = save(tmp_path / "t.csv", rows)
    subscriber, early = Subscriber(site.nats.ports[0], "mife.vectors.u1=tags"), Consumer(b, "u1.tags")
    a.send(table, "u1.tags", "--batch", 3000)
    early.read_to(3000)
    heard = []
    while len(heard) < 3000 * 30:
        heard += pb.Publication.FromString(subscriber.read()).vectors.values
    np.testing.assert_array_equal(heard, early.vectors().ravel())

    site.daemons.pop(site.owners()["u1.tags"]).stop()
    heir, = site.daemons.values()
    heir.send(table, "u1.tags", "--batch", 3000)
    heir.restart(signal.SIGKILL)
    (tmp_path / "twice.csv").write_text(table.read_text() + table.read_text().split("\n", 1)[1])
    expected = run("reduce", tmp_path / "twice.csv", "--as-live", "--components", 30).stdout.splitlines()
    assert without_time(heir.tail("u1.tags", 6000).stdout) == expected
    assert without_time(heir.tail("u1.tags", 10, start=1234).stdout)[1:] == expected[1235:1245]


def test_any_daemon_takes_any_request_through_tls_with_tokens_and_nats_credentials(site, tmp_path, broker):
    authority = Authority(tmp_path, "ca")
    certificate = authority.issue("node")
    for name in ("all", "other", "password"):
        (tmp_path / name).write_text(f"secret-of-{name}-0123456789")
    files = "{ca: ../ca.pem, certificate: ../node.pem}"
    site = site(f"tls {{cert_file: '{certificate}', key_file: '{certificate}'}}\n"
                "authorization {user: mife, password: secret-of-password-0123456789}",
                f"username: mife, password_file: ../password, tls: {{ca: ../ca.pem}}, peer_tls: {files}",
                "tls: {certificate: ../node.pem, client_ca: ../ca.pem, ports: [ingest, publish]}\n"
                "tokens: {all: {file: ../all, ingest: '*', subscribe: '*', administer: '*'}, "
                "other: {file: ../other, ingest: z}}\n"
                f"mqtt: {{m: {{broker: '127.0.0.1:{broker.port}', topics: 't/#', format: number}}}}")
    site.options = token = ("--token-file", tmp_path / "all")
    tls, table = ("--ca", authority.path, "--certificate", certificate), save(tmp_path / "t.csv", plant(500, 8))
    for number, daemon in enumerate(site.join("a", "b")):
        daemon.send(table, "s", *tls, *token)
        assert "no right" in daemon.send(table, "s", *tls, "--token-file", tmp_path / "other", status=1).stderr
        assert "lacks the stream's tag" in daemon.send(save(tmp_path / "u.csv", plant(9, 2)), "s", *tls, *token,
                                                       status=1).stderr
        assert len(run("tail", "--stream", "s", "--from", daemon.publish, "--start", 500 * number, "--count", 500,
                       *tls, *token).stdout.splitlines()) == 501
        assert "frozen on version 1" in daemon.model("freeze", "s", *token).stdout
        assert "no stream" in daemon.model("list", "absent", *token, status=1).stderr
        eventually(lambda: daemon.post(f"/write?db=w&p={(tmp_path / 'all').read_text()}", f"m v{number}=1")[0] == 204)

    def stream(name):
        return next((s for s in site.status()["streams"] if s["name"] == name), {})

    eventually(lambda: [source["name"] for source in stream("w").get("sources", [])] == ["127.0.0.1"])
    for tags in (1, 2):
        eventually(lambda: stream("m").get("mqtt") == {"m": ""})
        broker.publish([(f"t/{tags}", "1")])
        eventually(lambda: stream("m").get("tags") == tags)
        if tags == 1:
            site.daemons.pop(eventually(lambda: site.owners().get("m"))).stop()
    assert "secret-of" not in "".join(path.read_text() for path in tmp_path.glob("?/log"))


def test_the_commands_go_on_at_another_daemon_when_theirs_halts(site, tmp_path):
    site = site(cluster_settings="lease: 2s")
    a, _ = site.join("a", "b")
    table = save(tmp_path / "t.csv", plant(3000, 8))
    commands = [subprocess.Popen([MIFE, *map(str, arguments), "--stream", "s"], stdout=subprocess.PIPE, text=True)
                for arguments in (("tail", "--from", site.addresses("publish"), "--start", 0, "--count", 3000),
                                  ("send", table, "--to", site.addresses("ingest"), "--rate", 1000))]
    try:
        header = commands[0].stdout.readline()
        halt(a.process)
        expected = run("reduce", table, "--as-live", "--window", 100, "--components", 3, "--settle", 1000).stdout
        assert without_time(header + commands[0].stdout.read()) == expected.splitlines()
        assert [command.wait(PATIENCE_S) for command in commands] == [0, 0]
    finally:
        for command in commands:
            command.kill()
