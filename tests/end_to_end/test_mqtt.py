import contextlib
import json
import os
import random
import re
import resource
import signal
import subprocess
import threading
import time
import urllib.error

import numpy as np
import pytest

from certificates import Authority
from harness import ROOT, eventually, free_port
from mqtt_peers import Broker, EdgeNode
from test_gateways import START_S, kepware, sample_of, subscribed, subscription
from wire import Consumer, Gateway

KILLS = int(os.environ.get("MIFE_MQTT_KILLS", 4))
UNLIMITED = (resource.RLIM_INFINITY, resource.RLIM_INFINITY)


@pytest.fixture
def start_broker(tmp_path):
    with contextlib.ExitStack() as stack:
        def start(*settings, **more):
            broker = Broker(tmp_path, *settings, **more)
            stack.callback(broker.stop)
            return broker
        yield start


def scans(rows):
    return [("s/data", kepware(START_S + row, {0: row % 7, 1: row % 5})) for row in rows]


def health(daemon):
    try:
        return daemon.get("/healthz")
    except urllib.error.HTTPError as failure:
        return failure.read().decode()


def test_kills_during_qos_1_lose_nothing(serve, start_broker):
    """Each message has a second of its own, so one that is lost leaves a hole in the rows' times."""
    broker = start_broker(queue=0)
    daemon = serve("defaults: {window: 10, period: 1s, max_fill: 0, wait: 1h}\nmqtt:\n"
                   + subscription("s", broker, "kepware"))
    subscribed(daemon, "s")
    sent, done = 0, threading.Event()

    def publish():
        nonlocal sent
        while not done.wait(0.01):
            broker.publish(scans(range(sent, sent + 40)))
            sent += 40
    publisher, chance = threading.Thread(target=publish), random.Random(1)
    publisher.start()
    try:
        for _ in range(KILLS):
            subscribed(daemon, "s")
            time.sleep(chance.uniform(0, 0.1))
            daemon.restart(signal.SIGKILL)
    finally:
        done.set()
        publisher.join()
    broker.publish([("s/data", {"values": [{"id": "last", "v": 1, "t": (START_S + sent) * 1000}]})])
    eventually(lambda: daemon.status("s")["tags"] == 3)
    Gateway(daemon, "s", ["last"]).flush().acknowledged()
    eventually(lambda: daemon.status("s")["waiting_readings"] == 0)
    consumer = Consumer(daemon, "s", from_row=0)
    while not consumer.batches or consumer.batches[-1].time_ns[-1] < (START_S + sent) * 10**9:
        consumer.read_to(consumer.row + 1)
    assert list(consumer.times() // 10**9 - START_S) == list(range(sent + 1))


def test_a_full_disk_holds_back_acknowledgements_but_not_pings(serve, start_broker, tmp_path):
    log = tmp_path / "broker.log"
    broker = start_broker(f"log_dest file {log}\nlog_type all")
    daemon = serve("defaults: {window: 10, period: 1s, wait: 1s}\nmqtt:\n" + subscription("s", broker, "kepware"))
    subscribed(daemon, "s")
    broker.publish(scans([0]))
    eventually(lambda: "Received PUBACK from mife" in log.read_text())
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    before = len(log.read_text())
    broker.publish(scans(range(1, 100)))
    eventually(lambda: "Received PINGREQ from mife" in log.read_text()[before:].partition("PUBLISH to mife")[2])
    assert "Received PUBACK from mife" not in log.read_text()[before:]
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, UNLIMITED)
    eventually(lambda: log.read_text().count("Received PUBACK from mife") == 100)
    assert len(re.findall("New client connected .* as mife", log.read_text())) == 1


def test_a_subscription_connects_with_over_1024_descriptors_open(serve, broker):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 2000:
        pytest.skip("the limit on descriptors is too low")
    with contextlib.ExitStack() as stack:
        daemon = serve()
        broker.publish([("s/a", "1")], retain=True)  # Later, Paho's own `select` would fail.
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit[1], limit[1]))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limit)
        while len(os.listdir(f"/proc/{daemon.process.pid}/fd")) < 1100:
            for _ in range(100):
                stack.callback(Consumer(daemon, "s").close)
        daemon.reload("mqtt:\n" + subscription("s", broker, "number"))
        subscribed(daemon, "s")
        eventually(lambda: daemon.status("s")["tags"] == 1)


def test_a_refused_password_fails_health_and_an_absent_broker_does_not(serve, start_broker):
    broker = start_broker("allow_anonymous false")
    daemon = serve("mqtt:\n" + subscription("s", broker, "number"))
    eventually(lambda: "not authorised" in health(daemon))
    broker.stop()
    eventually(lambda: health(daemon) == "ok\n")
    assert "mqtt" in daemon.findings("s")


@pytest.mark.optimised  # A sanitizer's library must be the first to load.
@pytest.mark.parametrize("tls", [False, True])
def test_each_address_of_the_brokers_name_is_tried(serve, start_broker, tmp_path, tls):
    authority, port = Authority(tmp_path, "ca"), free_port()
    certificate = authority.issue("broker", host="localhost")
    broker = start_broker(f"listener {port} 127.0.0.1\n" + tls * f"certfile {certificate}\nkeyfile {certificate}")
    (tmp_path / "hosts").write_text("127.0.0.2 localhost\n127.0.0.1 localhost\n")
    source = f"broker: 'localhost:{port}', topics: t, format: number" + tls * ", tls: {ca: ../ca.pem}"
    resolver = {"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_HOSTS": str(tmp_path / "hosts")}
    daemon = serve(f"mqtt: {{s: {{{source}}}}}", environment=resolver)
    subscribed(daemon, "s")
    broker.stop()
    eventually(lambda: "refused" in daemon.findings("s").get("mqtt", ""))
    assert health(daemon) == "ok\n"


@pytest.mark.parametrize("published", [100, 1200])
def test_an_outage_that_fills_the_brokers_queue_is_reported(serve, start_broker, published):
    broker = start_broker(queue=1000)
    daemon = serve("defaults: {period: 1s, wait: 1h}\nmqtt:\n" + subscription("s", broker, "kepware"))
    subscribed(daemon, "s")
    daemon.restart(between=lambda: broker.publish(scans(range(published))))
    eventually(lambda: daemon.status("s")["waiting_readings"] >= 2 * min(published, 1000))
    assert ("max_queued_messages" in daemon.findings("s").get("mqtt_gap", "")) == (published > 1000)


def test_a_session_that_the_broker_lost_while_the_daemon_was_down_is_reported(serve, broker, tmp_path):
    def lose_sessions():
        broker.stop()
        (tmp_path / "mosquitto.db").unlink()
        broker.start()
    daemon = serve("mqtt:\n" + subscription("s", broker, "kepware"))
    subscribed(daemon, "s")
    broker.publish(scans([0]))
    eventually(lambda: daemon.status("s")["sources"])
    assert "mqtt_gap" not in daemon.findings("s")
    daemon.restart(between=lose_sessions)
    eventually(lambda: "lost our session" in daemon.findings("s").get("mqtt_gap", ""))


def test_a_device_filter_follows_its_node_and_orders_no_rebirth(serve, start_broker, tmp_path, request):
    log = tmp_path / "broker.log"
    broker = start_broker(f"log_dest file {log}\nlog_type all")
    daemon = serve("defaults: {window: 2, period: 1s, wait: 1s}\nmqtt:\n"
                   + subscription("s", broker, "sparkplug", "topics: spBv1.0/plant/+/edge/pump"))
    subscribed(daemon, "s")
    node = EdgeNode(broker)
    request.addfinalizer(node.die)

    def payload(second):
        return {"timestamp": (START_S + second) * 1000, "metrics": [{"name": "v", "type": "Double", "value": second}]}
    node.call("publishNodeBirth", payload(0))
    for second in range(4):
        for device in ("fan", "pump"):
            node.call("publishDeviceData" if second else "publishDeviceBirth", device, payload(second))
    Consumer(daemon, "s", from_row=0).read_to(4)
    np.testing.assert_equal(sample_of(daemon, "s"), {"plant/edge/pump/v": [0, 1, 2, 3]})
    assert daemon.status("s")["unused"] == {} and "Received PUBLISH from mife" not in log.read_text()
    node.die()
    eventually(lambda: [source["gone"] for source in daemon.status("s")["sources"][:1]] == [True])


@pytest.mark.optimised
def test_the_node_red_flow_in_the_guide_works(serve, broker, tmp_path):
    recipe = (ROOT / "docs/gateways.md").read_text().split("## Node-RED")[1].replace("1883", str(broker.port))
    settings, flow = (re.search(f"```{language}\n(.*?)```", recipe, re.S)[1] for language in ("yaml", "json"))
    daemon = serve("defaults: {window: 2, wait: 500ms}\n" + settings)
    (tmp_path / "flows.json").write_text(flow)
    no_editor = {"httpAdminRoot": False, "httpNodeRoot": False, "telemetry": {"enabled": False}}
    (tmp_path / "settings.js").write_text(f"module.exports = {json.dumps(no_editor)}")
    with subprocess.Popen(["node", ROOT / "build/node-red/node_modules/node-red/red.js", "--userDir", tmp_path,
                           "--settings", tmp_path / "settings.js", "flows.json"]) as node_red:
        try:
            Consumer(daemon, "unit1", from_row=0).read_to(4)
        finally:
            node_red.kill()
    last_row = {tag: values[-1] for tag, values in sample_of(daemon, "unit1").items()}
    assert last_row == {"plant/u1/TI101": 81.4, "plant/u1/pump_on": 1}
