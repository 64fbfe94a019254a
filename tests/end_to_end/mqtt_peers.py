"""Debian's mosquitto, and clients that publish to it."""

import getpass
import json
import os
import socket
import subprocess
from pathlib import Path

import paho.mqtt.publish

from harness import ROOT, eventually, free_port


class Broker:
    def __init__(self, folder, more="", queue=10_000):
        self.port = free_port()
        self.config = folder / "mosquitto.conf"
        self.config.write_text(f"listener {self.port} 127.0.0.1\nallow_anonymous true\nuser {getpass.getuser()}\n"
                               f"persistence true\npersistence_location {folder}/\n"
                               f"max_queued_messages {queue}\nset_tcp_nodelay true\n{more}\n")
        self.start()

    def start(self):
        self.process = subprocess.Popen(["/usr/sbin/mosquitto", "-c", self.config], stderr=subprocess.DEVNULL)

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0
        eventually(listens)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def publish(self, messages, retain=False):
        paho.mqtt.publish.multiple([(topic, body if isinstance(body, str) else json.dumps(body), 1, retain)
                                    for topic, body in messages], "127.0.0.1", self.port)


class EdgeNode:
    def __init__(self, broker):
        self.process = subprocess.Popen(
            ["node", Path(__file__).with_name("edge_node.js"), str(broker.port)], text=True, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, env={**os.environ, "NODE_PATH": str(ROOT / "build/node/node_modules")})
        self.connected()

    def connected(self):
        assert self.process.stdout.readline() == "connected\n"

    def call(self, method, *arguments):
        print(json.dumps({"method": method, "arguments": arguments}), file=self.process.stdin, flush=True)

    def die(self):
        self.process.kill()
        self.process.wait()
