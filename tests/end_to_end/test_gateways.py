import gzip
import json
import resource
import signal
import subprocess
import time

import influxdb
import numpy as np
import pytest

from harness import eventually, plant, run, save, table_of, vectors_of
from wire import Consumer, Gateway, names, pb

START_S, ROWS, TAGS = 1_767_225_600, 300, names(6)
MODEL = "window: 100, components: 3"
QUICK = f"defaults: {{{MODEL}, wait: 300ms}}\n"


def scans():
    """Each tag changes in about half of the rows, and in some rows none does."""
    values, random = plant(ROWS, 6).round(3), np.random.default_rng(1)
    for row in range(1, ROWS - 1):
        stays = random.random(6) < (1 if row % 50 < 3 else 0.5)
        values[row, stays] = values[row - 1, stays]
    return values


def feed(changes_only):
    """For each second with something to send: that second, and the tags' numbers and values."""
    values = scans()
    for row in range(ROWS):
        sent = {tag: value for tag, value in enumerate(values[row])
                if row == 0 or not changes_only or value != values[row - 1, tag]}
        if sent:
            yield START_S + row, sent


def send_native(daemon, stream, seconds):
    gateway = Gateway(daemon, stream, TAGS)
    for second, sent in seconds:
        gateway.readings([(tag, second * 10**9, value) for tag, value in sent.items()])
    gateway.flush().acknowledged()


def send_influx(daemon, stream, seconds):
    host, port = daemon.http.split(":")
    client = influxdb.InfluxDBClient(host, int(port), database=stream, gzip=True, proxies={"http": None})
    assert client.ping()
    client.create_database(stream)
    points = [{"measurement": "unit 1", "time": second, "fields": {TAGS[tag]: value for tag, value in sent.items()}}
              for second, sent in seconds]
    assert client.write_points(points, time_precision="s", batch_size=50)


def kepware(second, sent):
    return {"timestamp": 0, "values": [{"id": TAGS[tag], "v": value, "q": True, "t": second * 1000 + 750}
                                       for tag, value in sent.items()]}


def neuron(second, sent):
    return {"timestamp": second * 1000, "node": "plc1", "group": "g1", "errors": {},
            "values": {TAGS[tag]: value for tag, value in sent.items()}}


def subscribed(daemon, stream):
    eventually(lambda: set(daemon.status(stream)["mqtt"].values()) == {""})


def subscription(name, broker, kind, more=""):
    return f"  {name}: {{broker: '127.0.0.1:{broker.port}', format: {kind}, {more or f'topics: {name}/#'}}}\n"


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    path = save(tmp_path_factory.mktemp("scans") / "t.csv", scans())
    return vectors_of(run("reduce", path, "--as-live", "--window", 100, "--components", 3).stdout)


def assert_gives(daemon, stream, expected):
    consumer = Consumer(daemon, stream, from_row=0).read_to(ROWS)
    np.testing.assert_array_equal(consumer.vectors(), expected.astype(np.float32))
    assert list(consumer.times()) == [(START_S + row) * 10**9 for row in range(ROWS)]


both_feeds = pytest.mark.parametrize("changes_only", [True, False])


@both_feeds
@pytest.mark.parametrize("send", [send_native, send_influx])
def test_changes_and_full_scans_give_the_same_vectors(serve, expected, send, changes_only):
    daemon = serve(f"defaults: {{{MODEL}, wait: 1s}}")
    send(daemon, "s", feed(changes_only))
    assert_gives(daemon, "s", expected)


@both_feeds
def test_changes_and_full_scans_give_the_same_vectors_over_mqtt(serve, broker, expected, changes_only):
    formats = {"kepware": kepware, "neuron": neuron}
    daemon = serve(QUICK + "mqtt:\n" + "".join(subscription(name, broker, name) for name in formats))
    for name, message in formats.items():
        subscribed(daemon, name)
        broker.publish([(f"{name}/status", "Agent started")])
        broker.publish([(f"{name}/data", message(*one)) for one in feed(changes_only)])
        assert_gives(daemon, name, expected)
        assert daemon.status(name)["unused"] == {f"{name}/{name}/status": {"not_json": 1}}


@both_feeds
def test_changes_and_full_scans_give_the_same_vectors_over_sparkplug(serve, broker, edge_node, expected, changes_only):
    daemon = serve(QUICK + "mqtt:\n" + subscription("s", broker, "sparkplug", "rebirth: false"))
    subscribed(daemon, "s")
    edge_node.call("publishNodeBirth", {"timestamp": START_S * 1000, "metrics": []})
    for second, sent in feed(changes_only):
        is_birth = second == START_S
        metrics = [{"alias": tag + 1, "type": "Double", "value": value, **({"name": TAGS[tag]} if is_birth else {})}
                   for tag, value in sent.items()]
        compression = [{}, {"compress": True}, {"compress": True, "algorithm": "GZIP"}][second % 3]
        edge_node.call("publishDeviceBirth" if is_birth else "publishDeviceData", "plc",
                       {"timestamp": second * 1000, "metrics": metrics}, compression)
    assert_gives(daemon, "s", expected)
    assert daemon.status("s")["unused"] == {}


@both_feeds
@pytest.mark.parametrize("by_tag", [True, False])
def test_changes_and_full_scans_give_the_same_vectors_from_a_long_file(serve, tmp_path, expected, changes_only, by_tag):
    lines = [f"{TAGS[tag]};{time.strftime('%d.%m.%Y %H:%M:%S', time.gmtime(second))};{value};1\n".replace(".", ",")
             .replace(",", ".", 2) for second, sent in feed(changes_only) for tag, value in sent.items()]
    path = tmp_path / "long.csv"
    path.write_text("VarName;TimeString;VarValue;Validity\n" + "".join(sorted(lines) if by_tag else lines))
    printed = run("reduce", path, "--as-live", "--window", 100, "--components", 3).stdout
    np.testing.assert_array_equal(vectors_of(printed), expected)
    daemon = serve(f"defaults: {{{MODEL}}}")
    daemon.send(path, "s")
    assert daemon.tail("s", ROWS).stdout == printed


def test_open_rows_and_held_values_survive_kills(serve, expected):
    daemon, seconds = serve(f"defaults: {{{MODEL}, checkpoint_after: 1KiB}}"), list(feed(True))
    for first in range(0, len(seconds), 60):
        readings = [(tag, second * 10**9, value) for second, sent in seconds[first:first + 60]
                    for tag, value in sent.items()]
        gateway = Gateway(daemon, "s", TAGS).readings(readings).acknowledged()
        daemon.restart(signal.SIGKILL if first % 120 else signal.SIGTERM)
        gateway.close()
    Gateway(daemon, "s", TAGS).flush().acknowledged()
    assert_gives(daemon, "s", expected)


def test_mqtt_goes_on_after_the_broker_or_the_daemon_restarts(serve, broker, expected):
    daemon = serve(f"defaults: {{{MODEL}, wait: 3s}}\nmqtt:\n" + subscription("s", broker, "kepware"))
    messages = [("s/data", kepware(*one)) for one in feed(False)]
    subscribed(daemon, "s")
    broker.publish(messages[:100])
    eventually(lambda: daemon.status("s")["waiting_readings"] == 600)
    broker.stop()
    eventually(lambda: daemon.status("s")["mqtt"]["s"])
    broker.start()
    broker.publish(messages[100:200])
    subscribed(daemon, "s")
    daemon.restart(between=lambda: broker.publish(messages[200:]))
    assert_gives(daemon, "s", expected)


def test_bare_numbers_take_their_topic_and_arrival_time(serve, broker):
    daemon = serve("defaults: {period: 10ms, wait: 0s, window: 5, tags: 's/u1/*'}\nmqtt:\n"
                   + subscription("s", broker, "number"))
    subscribed(daemon, "s")
    for value in range(8):
        broker.publish([("s/u1/TI101", f"{value % 3}.5"), ("s/u1/on", "true"), ("s/u2/x", "1"), ("s/u1/note", "pump")])
        time.sleep(0.02)
    assert abs(Consumer(daemon, "s", from_row=0).read_to(5).times()[0] / 1e9 - time.time()) < 60
    eventually(lambda: daemon.status("s")["unused"]["s"]["not_a_number"] == 8)
    assert daemon.status("s")["tags"] == 2 and daemon.status("s")["unused"]["s"]["not_chosen"] == 8


def sample_of(daemon, stream):
    sample = pb.Sample.FromString(daemon.get_bytes(f"/api/v1/streams/{stream}/sample"))
    return dict(zip(sample.tags, np.reshape(sample.values, (-1, len(sample.tags))).T))


def test_sparkplug_rebirth_signed_values_templates_quality_and_death(serve, broker, edge_node):
    def metrics(level, quality=192):
        motor = {"templateRef": "Motor", "metrics": [{"name": "rpm", "type": "Float", "value": 1480.0}]}
        properties = {"Quality": {"type": "Int32", "value": quality}}
        return [{"name": "level", "type": "Int16", "value": level},
                {"name": "flow", "type": "Double", "value": 3.5, "properties": properties},
                {"name": "motor", "type": "Template", "value": motor}]

    edge_node.call("publishNodeBirth", {"timestamp": START_S * 1000, "metrics": metrics(-87)})
    time.sleep(0.3)
    daemon = serve("defaults: {window: 2}\nstreams: {s: {wait: 500ms}}\nmqtt:\n"
                   + subscription("s", broker, "sparkplug", "rebirth: true"))
    subscribed(daemon, "s")
    unknown = {"alias": 5, "type": "Int16", "value": 1}
    edge_node.call("publishNodeData", {"timestamp": START_S * 1000, "metrics": [unknown]})
    eventually(lambda: daemon.status("s")["tags"] == 3)
    edge_node.call("publishNodeData", {"timestamp": START_S * 1000 + 1000, "metrics": metrics(-88, quality=0)})
    Consumer(daemon, "s", from_row=0).read_to(2)
    sample = sample_of(daemon, "s")
    assert list(sample["plant/edge/level"]) == [-87, -88] and list(sample["plant/edge/motor/rpm"]) == [1480, 1480]
    np.testing.assert_array_equal(sample["plant/edge/flow"], [3.5, np.nan])
    edge_node.die()
    eventually(lambda: [source["gone"] for source in daemon.status("s")["sources"][:1]] == [True])


def test_two_sources_make_one_stream_and_the_tags_of_one_that_leaves_become_missing(serve):
    daemon, values = serve("defaults: {window: 10}"), plant(40, 4)
    a, b = Gateway(daemon, "s", ["a1", "a2", "a3"], source="a"), Gateway(daemon, "s", ["b1"], source="b")
    b.readings([(0, (START_S + row) * 10**9, values[row, 3]) for row in range(20)]).acknowledged().close()
    eventually(lambda: [source["gone"] for source in daemon.status("s")["sources"]] == [True])
    a.readings([(tag, (START_S + row) * 10**9, values[row, tag]) for row in range(40) for tag in range(3)]).flush()
    assert list(Consumer(daemon, "s", from_row=0).read_to(40).coverage()) == [1] * 20 + [0.75] * 20


def test_a_gateway_may_come_back_with_a_new_tag_in_another_order(serve):
    daemon, rows = serve(), plant(3000, 7)
    Gateway(daemon, "s", TAGS).rows(rows[:1200, :6]).acknowledged().close()
    Gateway(daemon, "s", ["new", *TAGS[::-1]], run=2).rows(rows[1200:, ::-1]).acknowledged()
    daemon.restart(signal.SIGKILL)
    consumer = Consumer(daemon, "s", from_row=0).read_to(3000)
    assert len({(batch.width, batch.epoch) for batch in consumer.batches}) == 1
    assert daemon.status("s")["tags"] == 7 and set(consumer.coverage()) == {1}


def test_totalisers_are_reported_and_counters_use_their_rate(serve, tmp_path):
    rows = plant(1000, 5).round(3) + 10
    path = save(tmp_path / "t.csv", rows[:, :4], total=rows[:, 4].cumsum())
    assert 'only ever rise: "total"' in run("reduce", path).stderr
    daemon = serve("streams: {rates: {counters: 'tot*'}}")
    for stream in ("plain", "rates"):
        daemon.send(path, stream)
        Consumer(daemon, stream, from_row=0).read_to(1000)
    eventually(lambda: daemon.status("plain")["totalisers"] == ["total"])
    np.testing.assert_allclose(sample_of(daemon, "rates")["total"][1:], rows[1:, 4])


def test_late_readings_and_wrong_clocks_are_counted_by_source_and_can_be_exported(serve):
    daemon = serve()
    gateway = Gateway(daemon, "s", ["a", "=b"], source="plc")
    gateway.readings([(tag, (START_S + row) * 10**9, row) for row in range(5) for tag in range(2)]).flush()
    gateway.readings([(1, START_S * 10**9, 81.4)]).acknowledged()
    assert daemon.post("/write?db=s&precision=s&source=gw", f"m v=2 {int(time.time()) + 365 * 86400}")[0] == 204
    daemon.restart(signal.SIGKILL)
    assert daemon.status("s")["unused"] == {"plc": {"late": 1}, "gw": {"clock_ahead": 1}}
    late = table_of(run("late", "--stream", "s", "--from", daemon.http).stdout)
    assert late.iloc[0].tolist() == ["2026-01-01T00:00:00.000000000Z", "'=b", 81.4, "plc", "late"] and len(late) == 2


def test_line_protocol_names_a_bad_line_keeps_the_rest_and_refuses_what_is_too_large(serve):
    daemon = serve()
    status, body = daemon.post("/api/v2/write?bucket=s&org=x", "m a=1 1\nm a= 2\nm b=3 3\n")
    assert status == 400 and json.loads(body)["message"].startswith("partial write: line 2: ")
    eventually(lambda: daemon.status("s")["waiting_readings"] == 2)
    assert daemon.post("/write?db=s", gzip.compress(bytes(100 << 20), 1), Content_Encoding="gzip")[0] == 413
    assert daemon.post("/write?db=s", "not gzip", Content_Encoding="gzip")[0] == 400
    assert daemon.post("/write?db=s", None, Content_Length=str(17 << 20))[0] == 413
    assert daemon.post("/write?db=s", iter([b"m a=", b"4 4\n"]))[0] == 204
    for path, cause in (("/write", "db="), ("/write?db=.x", "name must be"), ("/write?db=s&precision=x", "precision")):
        assert cause in daemon.post(path, "m a=1")[1]
    assert daemon.post("/write?db=s", "m a=1", Origin="http://page.example")[0] == 403


def test_line_protocol_gets_a_retryable_status_while_the_disk_is_full(serve):
    daemon = serve()
    assert daemon.post("/write?db=s", "m a=1")[0] == 204
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))
    assert daemon.post("/write?db=s", "m a=1\n" * 1000)[0] == 503
    assert "File too large" in daemon.post("/write?db=s", "m a=1")[1]
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    eventually(lambda: daemon.post("/write?db=s", "m a=1")[0] == 204)


def test_a_connection_is_watched_so_that_a_pulled_cable_ends_it(serve):
    daemon = serve()
    gateway = Gateway(daemon, "s", TAGS)
    port = daemon.ingest.split(":")[1]
    eventually(lambda: "timer:(keepalive," in subprocess.getoutput(f"ss -tno state established sport = :{port}"))
    gateway.close()
