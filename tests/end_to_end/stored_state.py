"""What the maker of the stored-state fixtures shares with the tests that open them."""

import hashlib
import json
import re
import socket
import subprocess
import urllib.error

from harness import PATIENCE_S, eventually, run
from nats_peers import SERVER
from wire import Consumer, Gateway

STATUS = ("tags", "window", "rows_in", "rows_published", "damage", "totalisers", "unused", "waiting_readings", "model")


class LoneNats:
    """One server, whose messages are so small that a checkpoint takes many."""

    def __init__(self, folder, max_payload="64KB"):
        folder.mkdir(exist_ok=True)
        config, log = folder / "nats.conf", folder / "nats.log"
        config.write_text(f"server_name: n\nlisten: '127.0.0.1:-1'\nmax_payload: {max_payload}\n"
                          f"jetstream {{store_dir: '{folder}/nats'}}\n")
        with log.open("w") as file:
            self.process = subprocess.Popen([SERVER, "-c", config], stderr=file)
        eventually(lambda: "Server is ready" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()
        self.port = int(re.search(r"client connections on \S+:(\d+)", log.read_text())[1])

    def settings(self, node):
        return f"cluster: {{servers: ['127.0.0.1:{self.port}'], node: {node}, replicas: 1, lease: 1s}}\n"

    def ask(self, verb, stream, **fields):
        """A request to JetStream's API about one of its streams."""
        body = json.dumps(fields)
        with socket.create_connection(("127.0.0.1", self.port), PATIENCE_S) as peer, peer.makefile("rb") as lines:
            peer.sendall('CONNECT {"verbose": false}\r\nSUB answer 1\r\n'
                         f"PUB $JS.API.STREAM.{verb}.{stream} answer {len(body)}\r\n{body}\r\n".encode())
            head = next(line for line in lines if line.startswith(b"MSG"))
            answer = json.loads(lines.read(int(head.split()[-1])))
        assert "error" not in answer, answer
        return answer

    def stop(self):
        self.process.terminate()
        self.process.wait(PATIENCE_S)


class Senders:
    """Plays steps, which are plain data so that a fixture can hold them. A gateway stays until it is told to leave."""

    def __init__(self, daemon):
        self.daemon, self.gateways = daemon, {}

    def play(self, steps):
        for verb, *arguments in steps:
            getattr(self, verb)(*arguments)
        return self

    def gateway(self, hello):
        key = json.dumps(hello)
        if key not in self.gateways:
            self.gateways[key] = Gateway(self.daemon, **hello)
        return self.gateways[key]

    def rows(self, hello, values, time_ns):
        self.gateway(hello).rows(values, time_ns).acknowledged()

    def readings(self, hello, readings):
        self.gateway(hello).readings(readings).acknowledged()

    def flush(self, hello):
        self.gateway(hello).flush().acknowledged()

    def leave(self, hello):
        self.gateways.pop(json.dumps(hello)).close()
        gone = (hello["source"], True)
        eventually(lambda: gone in [(s["name"], s["gone"]) for s in self.daemon.status(hello["stream"])["sources"]])

    def write(self, stream, source, lines):
        assert self.daemon.post(f"/write?db={stream}&source={source}", lines)[0] == 204

    def model(self, stream, *arguments):
        self.daemon.model(arguments[0], stream, *arguments[1:])

    def close(self):
        while self.gateways:
            self.gateways.popitem()[1].close()


def await_streams(daemon, streams):
    """A cluster takes them up only once the lease of their former owner has ended."""
    eventually(lambda: {s["name"] for s in json.loads(daemon.get("/api/v1/streams"))["streams"]} >= set(streams))


def last_sequence(daemon, hello):
    gateway = Gateway(daemon, **hello)
    gateway.close()
    return gateway.welcome.last_sequence


def sample_of(daemon, route):
    """Its rows are readings as they came, so they are the same on any CPU."""
    try:
        return hashlib.sha256(daemon.get_bytes(f"{route}/sample")).hexdigest()
    except urllib.error.HTTPError as refusal:
        return refusal.code


def answers_of(daemon, hellos):
    """All that the daemon tells of the streams of these gateways, as the contents of files by their names."""
    files, streams = {}, sorted({hello["stream"] for hello in hellos})
    await_streams(daemon, streams)
    for stream in streams:
        route = f"/api/v1/streams/{stream}"
        # First, since its answer waits for all that was acknowledged.
        listed = json.loads(daemon.get(f"{route}/models"))
        status = daemon.status(stream)
        files[f"{stream}/facts.json"] = json.dumps({
            "status": {key: status[key] for key in STATUS},
            "readings": {source["name"]: source["readings"] for source in status["sources"]},
            "models": listed,
            "sample": sample_of(daemon, route),
            "late": run("late", "--stream", stream, "--from", daemon.http).stdout if status["sources"] else "",
            "last_sequences": [last_sequence(daemon, hello) for hello in hellos if hello["stream"] == stream],
        }, indent=1).encode()
        for number in (version["version"] for version in listed["versions"]):
            files[f"{stream}/{number}.model"] = daemon.get_bytes(f"{route}/model?version={number}")
        consumer = Consumer(daemon, stream, from_row=0).read_to(status["rows_published"])
        consumer.close()
        assert not consumer.gaps
        files[f"{stream}/vectors"] = "".join(f"{b.SerializeToString().hex()}\n" for b in consumer.batches).encode()
    return files
