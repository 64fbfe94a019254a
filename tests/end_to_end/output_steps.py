"""The steps that the tests of outputs share: settings, sending rows, and waiting for an output."""

import json

from harness import eventually, plant
from wire import Gateway, names

ROWS, START_NS = plant(400, 4), 1_767_225_600 * 10**9


def outputs(**by_name):
    return f"outputs: {json.dumps(by_name, default=str)}\n"


def influx(server, **more):
    return {"type": "influx", "url": server.url, "database": "plant", **more}


def mqtt(port, **more):
    return {"type": "mqtt", "broker": f"127.0.0.1:{port}", **more}


def send(daemon, first, end, stream="s", values=ROWS, tags=None, time_ns=None):
    time_ns = [START_NS + row * 10**9 for row in range(first, end)] if time_ns is None else time_ns
    gateway = Gateway(daemon, stream, tags or names(values.shape[1]), run=first + 1)
    gateway.rows(values[first:end], time_ns).acknowledged().close()
    eventually(lambda: daemon.status(stream)["rows_published"] == end)


def state(daemon, output="out", stream="s"):
    return (daemon.status(stream) or {"outputs": {}})["outputs"].get(output, {})


def reaches(daemon, row, *where, key="row"):
    eventually(lambda: state(daemon, *where).get(key) == row)


def fails_with(daemon, words, *where):
    eventually(lambda: state(daemon, *where).get("failing") and words in state(daemon, *where)["last_error"])
