"""Peers written from the schema alone, sharing no code with the daemon."""

import importlib.util
import socket

import numpy as np

from harness import BUILD, PATIENCE_S


def generated(schema):
    spec = importlib.util.spec_from_file_location(schema, BUILD / f"proto/{schema}_pb2.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


pb = generated("mife/v1/stream")


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def frame(body):
    body = body if isinstance(body, bytes) else body.SerializeToString()
    return varint(len(body)) + body


def rows_frame(values, sequence=0, time_ns=()):
    """Packed by hand, since the Python library copies values one at a time."""
    rows = pb.Rows(time_ns=time_ns).SerializeToString() + b"\x12" + frame(np.asarray(values, "<f8").tobytes())
    return frame(b"\x12" + frame(rows) + pb.IngestRequest(sequence=sequence).SerializeToString())


def names(count):
    return [f"x{index}" for index in range(count)]


class Peer:
    def __init__(self, address, reply_type=pb.IngestReply, receive_buffer=None):
        host, port = address.rsplit(":", 1)
        self.socket, self.reply_type = socket.socket(), reply_type
        if receive_buffer:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        self.socket.settimeout(PATIENCE_S)
        self.socket.connect((host, int(port)))
        self.input = self.socket.makefile("rb")

    def write(self, data):
        self.socket.sendall(data)
        return self

    def read(self):
        """The next message, or None at the end."""
        size = shift = 0
        while byte := self.input.read(1):
            size, shift = size | (byte[0] & 127) << shift, shift + 7
            if byte[0] < 128:
                body = self.input.read(size)
                return self.reply_type.FromString(body) if len(body) == size else None
        return None

    def error(self):
        """The text of the Error, which must be the last message."""
        *_, last = iter(self.read, None)
        assert last.HasField("error"), last
        return last.error.message

    def close(self):
        self.input.close()
        self.socket.close()


class Gateway(Peer):
    def __init__(self, daemon, stream, tags, run=1, source="test", welcomed=True, token=""):
        super().__init__(daemon.ingest)
        hello = pb.Hello(stream=stream, source=source, tags=tags, run=run, token=token)
        self.write(frame(pb.IngestRequest(hello=hello)))
        self.sequence = 0
        if welcomed:
            reply = self.read()
            assert reply.HasField("welcome"), reply
            self.welcome, self.sequence = reply.welcome, reply.welcome.last_sequence

    def rows(self, values, time_ns=()):
        self.sequence += 1
        return self.write(rows_frame(values, self.sequence, time_ns))

    def readings(self, readings):
        """Each is a tag's number, a time in nanoseconds and a value."""
        self.sequence += 1
        message = pb.Readings(**dict(zip(("tag", "time_ns", "value"), zip(*readings))))
        return self.write(frame(pb.IngestRequest(readings=message, sequence=self.sequence)))

    def flush(self):
        self.sequence += 1
        return self.write(frame(pb.IngestRequest(flush=pb.Flush(), sequence=self.sequence)))

    def acknowledged(self):
        while (reply := self.read()).ack.sequence < self.sequence:
            assert reply.HasField("ack"), reply
        return self


class Consumer(Peer):
    def __init__(self, daemon, stream, receive_buffer=None, **fields):
        super().__init__(daemon.publish, pb.Publication, receive_buffer)
        self.write(frame(pb.Subscribe(stream=stream, **fields)))
        self.first = self.read()
        self.row = fields.get("from_row", self.first.heartbeat.next_row)
        self.batches, self.gaps = [], []

    def read_to(self, end_row=None):
        """Reads up to a row, or to the end, and checks that every row comes once or is in a gap."""
        while (end_row is None or self.row < end_row) and (publication := self.read()):
            assert not publication.HasField("error"), publication
            if publication.HasField("gap"):
                assert publication.gap.first_row == self.row
                self.gaps.append(publication.gap)
                self.row += publication.gap.rows
            elif publication.HasField("vectors"):
                assert publication.vectors.first_row == self.row
                self.batches.append(publication.vectors)
                self.row += len(publication.vectors.time_ns)
        assert end_row is None or self.row >= end_row
        return self

    def vectors(self):
        return np.vstack([np.array(batch.values, np.float32).reshape(-1, batch.width) for batch in self.batches])

    def coverage(self):
        return np.concatenate([batch.coverage for batch in self.batches])

    def times(self):
        return np.concatenate([np.array(batch.time_ns, np.int64) for batch in self.batches])
