"""version-1/commands.bin is what a client of protocol version 1 sends."""

import re

from tests.harness import ROOT
from tests.offload.server import Server
from tests.rpcd.client import Connection


def test_a_version_1_client_is_told_to_upgrade(tmp_path):
    with Server(tmp_path, insecure=True) as server, Connection(server.address) as connection:
        connection.send_raw((ROOT / "tests/rpcd/version-1/commands.bin").read_bytes())
        assert re.search("versions 1 to 1.*upgrade", connection.receive().refusal.message)
