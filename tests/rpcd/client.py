"""A client that shares no code with ours; its TLS is `openssl s_client`. It sends what it is told
to, right or wrong."""

import functools
import hmac
import socket
import struct
import subprocess
import tempfile

from google.protobuf import descriptor_pb2, message_factory

from tests.harness import ROOT, run

MESSAGE, CHUNK, LZ4_CHUNK, HEARTBEAT = 8, 9, 10, 11
CHUNK_LIMIT = 256 * 1024
NEVER_COMPRESS = 2**64 - 1
CONTEXT, QUEUE = 1, 2


@functools.cache
def messages():
    with tempfile.NamedTemporaryFile() as output:
        run("protoc", f"-I{ROOT}", f"-o{output.name}", ROOT / "wire/eoffload.proto")
        files = descriptor_pb2.FileDescriptorSet.FromString(output.read())
    return message_factory.GetMessages(files.file)


def frame(kind, body):
    return struct.pack(">I", kind << 28 | len(body)) + body


def encode(name, **fields):
    return frame(MESSAGE, messages()[f"wire.{name}"](**fields).SerializeToString())


def ints(*values):
    return struct.pack(f"<{len(values)}i", *values)


def open_tunnel(address, key_file):
    """Returns a process, and a socket whose bytes it carries over TLS with the file's first key."""
    secret = key_file.read_text().split()[1]
    label = b"tls13 eoffload key id"
    info = struct.pack(">HB", 16, len(label)) + label + b"\0\1"
    identity = hmac.digest(bytes.fromhex(secret), info, "sha256")[:16].hex()
    ours, theirs = socket.socketpair()
    with theirs:
        return subprocess.Popen(
            ["openssl", "s_client", "-quiet", "-connect", address, "-psk", secret,
             "-psk_identity", identity], stdin=theirs, stdout=theirs, stderr=subprocess.DEVNULL,
        ), ours


class Refused(Exception):
    pass


class Failed(Exception):
    def __init__(self, reply):
        super().__init__(f"{reply.failure.code}: {reply.failure.message}")
        self.code = reply.failure.code


class Connection:
    """Frames and messages. `sent` keeps all that went out."""

    def __init__(self, address, key_file=None):
        self.tunnel = None
        if key_file:
            self.tunnel, self.socket = open_tunnel(address, key_file)
        else:
            host, _, port = address.rpartition(":")
            self.socket = socket.create_connection((host.strip("[]"), int(port)))
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.settimeout(120)
        self.stream = self.socket.makefile("rb")
        self.sent = bytearray()

    def send_raw(self, data):
        self.sent += data
        self.socket.sendall(data)

    def hello(self, oldest_version=2, newest_version=2, **fields):
        self.send_raw((b"" if self.tunnel else b"eoffload") + encode(
            "Hello", oldest_version=oldest_version, newest_version=newest_version, **fields))
        return self.receive()

    def receive_frame(self):
        header = self.stream.read(4)
        if not header:
            raise ConnectionResetError
        word, = struct.unpack(">I", header)
        return word >> 28, self.stream.read(word & 0x0fffffff)

    def _receive_kind(self, expected):
        kind = HEARTBEAT
        while kind == HEARTBEAT:
            kind, body = self.receive_frame()
        assert kind == expected
        return body

    def receive(self):
        return messages()["wire.Reply"].FromString(self._receive_kind(MESSAGE))

    def receive_bulk(self, size):
        data = bytearray()
        while len(data) < size:
            data += self._receive_kind(CHUNK)
        return bytes(data)

    def close(self):
        self.stream.close()
        self.socket.close()
        if self.tunnel:
            self.tunnel.kill()
            self.tunnel.wait()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()


class Client(Connection):
    """Has a context and a queue. Replies that nobody waited for pile up in `others`."""

    def __init__(self, address, key_file=None, **hello):
        super().__init__(address, key_file)
        try:
            greeting = self.hello(**hello)
            if greeting.HasField("refusal"):
                raise Refused(greeting.refusal.message)
        except Exception:
            self.close()
            raise
        self.welcome = greeting.welcome
        self.sequence, self.last_id, self.others = 0, QUEUE, []
        self.send(link={"bytes_per_second": NEVER_COMPRESS})
        self.send(create_context={"id": CONTEXT, "devices": [0]})
        self.send(create_queue={"id": QUEUE, "context": CONTEXT})

    def send(self, bulk=b"", queue=QUEUE, **command):
        self.sequence += 1
        chunks = (bulk[i:i + CHUNK_LIMIT] for i in range(0, len(bulk), CHUNK_LIMIT))
        self.send_raw(encode("Command", sequence=self.sequence, queue=queue, **command)
                      + b"".join(frame(CHUNK, chunk) for chunk in chunks))
        return self.sequence

    def ask(self, **command):
        """Sends a command and returns its answer, or raises Failed."""
        sequence = self.send(**command)
        while (reply := self.receive()).sequence != sequence:
            self.others.append(reply)
        if reply.HasField("failure"):
            raise Failed(reply)
        return reply

    def verdict(self, **command):
        """The OpenCL code with which the command is accepted or refused."""
        try:
            self.ask(confirm=True, **command)
        except Failed as failure:
            return failure.code
        return 0

    def new_id(self):
        self.last_id += 1
        return self.last_id

    def create(self, kind, **fields):
        self.ask(confirm=True, **{f"create_{kind}": {"id": self.new_id(), **fields}})
        return self.last_id

    def buffer(self, size, flags=0):
        return self.create("buffer", context=CONTEXT, size=size, flags=flags)

    def build(self, source="", **fields):
        """Returns the program's id and the Built."""
        request = {"id": self.new_id(), "context": CONTEXT, "source": source.encode(), **fields}
        return self.last_id, self.ask(build=request).built

    def kernel(self, source, name):
        program, built = self.build(source)
        assert built.code == 0, built
        return self.create("kernel", program=program, name=name)

    def write(self, memory, data, x=0):
        return self.send(bulk=data, write={
            "target": {"memory": memory, "x": x}, "extent": {"width": len(data)}, "size": len(data),
        })

    def read(self, memory, width, height=0, depth=0, **place):
        extent = {"width": width, "height": height, "depth": depth}
        reply = self.ask(read={"source": {"memory": memory, **place}, "extent": extent})
        return self.receive_bulk(reply.data.size)

    def launch(self, kernel, *arguments, **options):
        return self.send(**launch(kernel, *arguments, **options))

    def sync(self):
        return self.ask(sync={}).done.progress


def launch(kernel, *arguments, size=1, profile=False, **fields):
    """A Launch. An argument is a memory's id, a value's bytes, or an Argument's fields."""
    def describe(argument):
        return {int: {"memory": argument}, bytes: {"value": argument}}.get(type(argument), argument)

    listed = [{"index": i, **describe(argument)} for i, argument in enumerate(arguments)]
    return {"profile": profile,
            "launch": {"kernel": kernel, "arguments": listed, "global_size": [size], **fields}}
