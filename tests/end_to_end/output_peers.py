"""What outputs send to: Debian's InfluxDB, a subscriber at Mosquitto, and a web server that answers as it is told."""

import collections
import contextlib
import http.server
import json
import ssl
import subprocess
import threading
import time
import urllib.parse
import urllib.request

import paho.mqtt.client

from harness import PATIENCE_S, ROOT, eventually, free_port

Request = collections.namedtuple("Request", "path headers body status time")


class InfluxDb:
    def __init__(self, folder, http_settings="", certificate=None, authority=None):
        self.port, self.config, self.login = free_port(), folder / "influxdb.conf", {}
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.port}"
        self.opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=authority and authority.client()))
        tls = f'https-enabled = true\nhttps-certificate = "{certificate}"' if certificate else ""
        self.config.write_text(
            f'reporting-enabled = false\nbind-address = "127.0.0.1:{free_port()}"\n[meta]\ndir = "{folder}/meta"\n'
            f'[data]\ndir = "{folder}/data"\nwal-dir = "{folder}/wal"\n[monitor]\nstore-enabled = false\n'
            f'[http]\nbind-address = "127.0.0.1:{self.port}"\n{tls}\n{http_settings}\n')
        self.start()

    def start(self):
        self.process = subprocess.Popen([ROOT / "build/influxdb/usr/bin/influxd", "-config", self.config],
                                        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

        def answers():
            assert self.process.poll() is None
            with contextlib.suppress(OSError), self.opener.open(f"{self.url}/ping", timeout=PATIENCE_S):
                return True
        eventually(answers)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def post(self, path, body, **query):
        url = f"{self.url}{path}?{urllib.parse.urlencode({**query, **self.login})}"
        with self.opener.open(url, body.encode(), timeout=PATIENCE_S) as reply:
            return reply.read()

    def query(self, text, database="plant"):
        """The points, each as a dictionary."""
        result, = json.loads(self.post("/query", "", q=text, db=database, epoch="ns"))["results"]
        assert "error" not in result, result
        return [dict(zip(series["columns"], point))
                for series in result.get("series", []) for point in series.get("values", [])]


class Listener:
    """Its session lasts, so the broker keeps its messages while it is away."""

    def __init__(self, broker, topic="#"):
        self.messages, subscribed = collections.defaultdict(list), threading.Event()
        self.client = paho.mqtt.client.Client("listener", clean_session=False)
        self.client.on_message = lambda _, __, got: self.messages[got.topic].append(json.loads(got.payload))
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.reconnect_delay_set(0.05, 0.2)
        self.client.connect("127.0.0.1", broker.port)
        self.client.subscribe(topic, 1)
        self.client.loop_start()
        assert subscribed.wait(PATIENCE_S)

    def rows(self, topic, count):
        """Waits for that many, and gives each once."""
        eventually(lambda: len({message["row"] for message in self.messages[topic][:]}) >= count)
        return list({message["row"]: message for message in self.messages[topic][:]}.values())

    def stop(self):
        self.client.disconnect()
        self.client.loop_stop()


class WebServer:
    """`answer` gets a request's body, and gives a status, headers and a body. With None it never answers."""

    def __init__(self, answer=lambda body: (204, {}, ""), certificate=None, client_authority=None):
        self.client_authority = client_authority
        self.port, self.answer, self.certificate, self.requests = free_port(), answer, certificate, []
        self.url, self.server = f"{'https' if certificate else 'http'}://127.0.0.1:{self.port}", None

    def start(self):
        owner = self

        class Handler(http.server.BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"])).decode()
                status, headers, text = owner.answer(body) or (None, {}, "")
                owner.requests.append(Request(self.path, self.headers, body, status, time.monotonic()))
                if status:
                    self.send_response(status)
                    for header in {"Content-Length": len(text), **headers}.items():
                        self.send_header(*header)
                    self.end_headers()
                    self.wfile.write(text.encode())

            def log_message(self, *_):
                pass

        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.server.handle_error = lambda *_: None  # A client that is killed, or refuses the certificate.
        if self.certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.certificate)
            if self.client_authority:
                context.verify_mode = ssl.CERT_REQUIRED
                context.load_verify_locations(self.client_authority.path)
            self.server.socket = context.wrap_socket(self.server.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def taken(self):
        return [request.body for request in self.requests[:] if request.status in (200, 204)]

    def stop(self):
        if self.server:
            self.server.shutdown()
            self.server.server_close()
