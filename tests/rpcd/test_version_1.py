"""A version 1 client stays served. version-1/ holds one conversation, as bytes on the socket; it is
never to be recorded again."""

import io

from tests.harness import ROOT
from tests.offload.server import Server
from tests.rpcd.client import Connection

RECORDING = ROOT / "tests/rpcd/version-1"


def essence(connection, reply):
    """What does not depend on the machine, the moment or the wording."""
    kind = reply.WhichOneof("kind")
    details = {
        "welcome": lambda: (reply.welcome.version, len(reply.welcome.devices)),
        "data": lambda: connection.receive_bulk(reply.data.size),
        "done": lambda: [times.sequence for times in reply.done.progress.times],
        "failure": lambda: reply.failure.code,
        "output": lambda: reply.output.text,
        "binaries": lambda: len(reply.binaries.binaries),
        "built": lambda: (reply.built.code, [
            (kernel.name, [(p.kind, p.size) for p in kernel.parameters])
            for kernel in reply.built.kernels]),
    }
    return reply.sequence, kind, details.get(kind, tuple)()


def test_the_recorded_commands_get_the_recorded_replies(tmp_path):
    with Server(tmp_path, insecure=True) as server, Connection(server.address) as connection:
        live, recorded = connection.stream, (RECORDING / "replies.bin").read_bytes()
        connection.stream = io.BytesIO(recorded)
        expected = []
        while connection.stream.tell() < len(recorded):
            expected.append(essence(connection, connection.receive()))
        assert len({kind for _, kind, _ in expected}) == 8

        connection.stream = live
        connection.send_raw((RECORDING / "commands.bin").read_bytes())
        assert [essence(connection, connection.receive()) for _ in expected] == expected
