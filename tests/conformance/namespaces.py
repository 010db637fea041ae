"""Two network namespaces of the test's own, joined by a link that can be taken down."""

import contextlib
import subprocess

import pytest

from tests.harness import run

SERVER_HOST = "10.77.0.1"


class Namespace:
    """Lasts as long as a process that holds it. `prefix` runs a command inside."""

    def __init__(self, stack, *command):
        holder = stack.enter_context(subprocess.Popen(
            [*command, "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
        ))
        if not holder.stdout.readline():
            pytest.skip("this system does not allow user and network namespaces")
        self.pid = holder.pid
        self.prefix = ("nsenter", f"--target={self.pid}", "--user", "--net",
                       "--preserve-credentials")

    def ip(self, words):
        run(*self.prefix, "ip", *words.split())


@contextlib.contextmanager
def joined_namespaces():
    """Yields the server's and the client's. Each calls its end of the link "wire"."""
    with contextlib.ExitStack() as stack:
        server = Namespace(stack, "unshare", "--map-root-user", "--net")
        client = Namespace(stack, *server.prefix, "unshare", "--net")
        server.ip(f"link add name wire type veth peer name wire netns {client.pid}")
        for side, host in ((server, SERVER_HOST), (client, "10.77.0.2")):
            side.ip(f"address add {host}/24 dev wire")
            side.ip("link set dev wire up")
        yield server, client
