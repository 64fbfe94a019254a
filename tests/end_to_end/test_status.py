import json
import re
import resource
import subprocess
import time

import numpy as np
import pytest

from harness import ROOT, eventually, plant, run
from wire import Consumer, Gateway, Peer, names

ODD = ["<script>", 'a"b\\', "new\nline"]


def finding(daemon, code, stream="s"):
    return eventually(lambda: daemon.findings(stream).get(code))


def metrics(daemon):
    lines = [line.rsplit(" ", 1) for line in daemon.get("/metrics").splitlines() if not line.startswith("#")]
    return {series: float(value) for series, value in lines}


def test_status_says_why_there_are_no_vectors(serve):
    daemon = serve()
    assert "There are no streams" in run("status", "--from", daemon.http).stdout
    Gateway(daemon, "s", names(4)).rows(plant(37, 4)).acknowledged()
    mistyped = Consumer(daemon, "z")
    Gateway(daemon, "s", names(4), run=2).rows(np.ones(3)).error()
    eventually(lambda: daemon.findings("s")["warming_up"] == "warming up: 37 of 500 rows")
    printed = run("status", "--from", daemon.http).stdout
    assert re.match(r"s +warming up +4 +37 +0 ", printed.splitlines()[1])
    for text in ("s: warming up: 37 of 500 rows", 'no gateway has sent to: "z"', "ingest port refused 127.0.0.1: rows"):
        assert text in printed
    assert json.loads(run("status", "--from", daemon.http, "--json", "--stream", "s").stdout)["streams"][0]["tags"] == 4
    assert "no stream" in run("status", "--from", daemon.http, "--stream", "z", status=1).stderr
    mistyped.close()
    daemon.restart()
    assert finding(daemon, "no_input") == "no input since the daemon started"


def test_status_names_a_source_that_is_gone_and_a_clock_that_is_ahead(serve):
    daemon, now = serve(), time.time_ns()
    fast = Gateway(daemon, "s", ["a"], source="fast").readings([(0, now, 1), (0, now + 3600 * 10**9, 2)]).acknowledged()
    Gateway(daemon, "s", ["b"], source="plc", run=2).readings([(0, now, 1)]).acknowledged().close()
    assert '"fast"' in finding(daemon, "clock_ahead")
    assert finding(daemon, "source_gone").endswith(': "plc"')
    assert metrics(daemon)['mife_unused_readings_total{stream="s",reason="clock_ahead"}'] == 1
    fast.close()


def test_status_shows_the_variance_held_the_tags_behind_a_residual_and_stale_tags(serve):
    daemon, rows = serve("defaults: {components: 3, settle: 1000}"), plant(3300, 20)
    gateway = Gateway(daemon, "s", ODD + names(17)).rows(rows[:3000])
    recent = eventually(lambda: daemon.status("s")["rows_published"] == 3000 and daemon.status("s")["recent"])
    assert 0.85 < recent["variance_held"] < 0.99 and 0.8 < recent["residual"] < 1.25
    assert daemon.status("s")["state"] == "running" and daemon.findings("s") == {}
    faulty = rows[3000:].copy()
    faulty[:, 1] += 30
    faulty[:, 0], faulty[:, 2] = np.nan, 0.25
    gateway.rows(faulty)
    assert 'mostly from "a\\"b\\\\"' in finding(daemon, "residual")
    after = daemon.status("s")["recent"]
    assert after["contributors"][0]["tag"] == ODD[1] and after["stale_tags"] == [ODD[0], ODD[2]]
    assert after["variance_held"] < recent["variance_held"] - 0.1
    published = Consumer(daemon, "s", from_row=3300 - 128).read_to(3300).batches[0].residual
    assert after["residual"] == pytest.approx(np.mean(published), rel=1e-3)

    assert metrics(daemon)['mife_residual_share_ratio{stream="s",tag="a\\"b\\\\"}'] == after["contributors"][0]["share"]
    subprocess.run([ROOT / "build/prometheus/usr/bin/promtool", "check", "metrics"], input=daemon.get_bytes("/metrics"),
                   check=True)


def test_status_shows_a_consumer_that_is_behind(serve):
    daemon = serve("defaults: {components: 16, window: 5000, method: pca}")
    stalled, gateway = Consumer(daemon, "s", receive_buffer=4096), Gateway(daemon, "s", names(16))
    for _ in range(4):
        gateway.rows(plant(40_000, 16)).acknowledged()
    assert "rows behind" in finding(daemon, "consumer_behind")
    stalled.read_to(160_000)
    eventually(lambda: daemon.status("s")["rows_behind"] == 0)


def test_every_refusal_is_counted_by_its_port_and_reason(serve):
    daemon = serve("memory_budget: 64MiB")
    Gateway(daemon, "s", names(4)).rows(plant(5, 4)).acknowledged()
    Peer(daemon.ingest).write(b"\x02\xff\xff").error()
    Peer(daemon.ingest).write(b"\xff\xff\xff\x7f").error()
    Gateway(daemon, "wide", names(3000), welcomed=False).error()
    assert Consumer(daemon, "s", from_row=0, epoch=1).first.HasField("error")
    assert daemon.post("/write?db=s", "m v=1")[0] == 400
    assert daemon.post("/api/v1/streams/none/model/freeze", "")[0] == 404
    counted = {re.search(r'port="(\w+)",reason="(\w+)"', series).groups(): count
               for series, count in metrics(daemon).items() if series.startswith("mife_refusals") and count}
    assert counted == {("ingest", "malformed"): 1, ("ingest", "oversized"): 1, ("ingest", "limit"): 1,
                       ("publish", "position"): 1, ("http", "misfit"): 1, ("http", "not_found"): 1}


def test_status_shows_senders_that_are_held_back(serve):
    daemon = serve()
    gateway = Gateway(daemon, "s", names(4)).rows(plant(10, 4)).acknowledged()
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (4096, unlimited))
    gateway.rows(plant(1000, 4))
    finding(daemon, "disk")
    gateway.rows(plant(10, 4))
    assert "1 requests wait" in finding(daemon, "held_back") and daemon.status("s")["state"] == "held back"
    assert metrics(daemon)['mife_healthy{stream="s"}'] == 0
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    gateway.acknowledged()


def test_the_map_of_dependence_puts_each_group_of_tags_together(serve):
    daemon, random = serve("defaults: {components: 5}"), np.random.default_rng(0)
    groups = random.permutation(np.arange(200) % 5)
    rows = random.normal(size=(1000, 5))[:, groups] + 0.5 * random.normal(size=(1000, 200))
    Gateway(daemon, "s", names(200)).rows(rows).acknowledged()
    published = Consumer(daemon, "s", from_row=0).read_to(1000)
    structure = json.loads(daemon.get("/api/v1/streams/s/structure"))
    ordered = groups[[int(tag[1:]) for tag in structure["tags"]]]
    assert np.count_nonzero(np.diff(ordered)) == 4
    cells = np.reshape(structure["cells"], (160, 160))
    assert cells[:30, :30].min() > 30 > 5 * cells[:30, 34:].max()

    trace = json.loads(daemon.get("/api/v1/streams/s/trace?rows=800"))
    assert trace["row"] == list(range(200, 1000, 2))
    np.testing.assert_allclose(np.transpose(trace["z"]), published.vectors()[200::2], rtol=1e-6)
    residual = np.concatenate([batch.residual for batch in published.batches])
    np.testing.assert_allclose(trace["residual"], residual[200:].reshape(-1, 2).max(1), rtol=1e-6)
