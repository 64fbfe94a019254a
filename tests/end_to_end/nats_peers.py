"""Three of Debian's NATS servers as one JetStream cluster, and a plain subscriber."""

import datetime
import json
import re
import socket
import subprocess

from harness import PATIENCE_S, ROOT, eventually, free_port

SERVER = ROOT / "build/nats/usr/sbin/nats-server"


class NatsCluster:
    def __init__(self, folder, more=""):
        self.folder, self.more, self.processes = folder, more, {}
        self.ports, self.routes = [free_port() for _ in range(3)], [free_port() for _ in range(3)]
        self.settings = "servers: " + json.dumps([f"127.0.0.1:{port}" for port in self.ports])
        for number in range(3):
            self.start(number)

    def start(self, number):
        config, routes = self.folder / f"nats{number}.conf", [f"nats://127.0.0.1:{port}" for port in self.routes]
        config.write_text(f"server_name: n{number}\nlisten: 127.0.0.1:{self.ports[number]}\n{self.more}\n"
                          f"jetstream {{store_dir: '{self.folder}/nats{number}'}}\n"
                          f"cluster {{name: c, listen: 127.0.0.1:{self.routes[number]}, routes: {routes}}}\n")
        with (self.folder / f"nats{number}.log").open("a") as log:
            self.processes[number] = subprocess.Popen([SERVER, "-c", config], stderr=log)

    def elections(self, number):
        times = re.findall(r"\] (\S+ \S+) .* new stream leader", (self.folder / f"nats{number}.log").read_text())
        return [datetime.datetime.strptime(time, "%Y/%m/%d %H:%M:%S.%f") for time in times]

    def busiest(self):
        return max(range(3), key=lambda number: len(self.elections(number)))

    def last_election(self):
        return max(time for number in range(3) for time in self.elections(number))

    def kill(self, number):
        self.processes[number].kill()
        self.processes[number].wait()

    def stop(self):
        for number in self.processes:
            self.kill(number)


class Subscriber:
    def __init__(self, port, subject):
        self.socket = socket.socket()
        eventually(lambda: self.socket.connect_ex(("127.0.0.1", port)) == 0)
        self.socket.settimeout(PATIENCE_S)
        self.socket.sendall(f'CONNECT {{"verbose": false}}\r\nSUB {subject} 1\r\nPING\r\n'.encode())
        self.input = self.socket.makefile("rb")
        while self.input.readline() != b"PONG\r\n":
            pass

    def read(self):
        while not (line := self.input.readline()).startswith(b"MSG"):
            assert line
            self.socket.sendall(b"PONG\r\n" if line.startswith(b"PING") else b"")
        return self.input.read(int(line.split()[-1]) + 2)[:-2]
