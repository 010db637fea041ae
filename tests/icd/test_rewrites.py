"""Over a slow link, only the changed blocks of a write are sent."""

import pytest

from bench.link import Link
from tests.offload.server import Server
from tests.icd.steps import Steps
from tests.rpcd.client import Client, Failed

SIZE = 1 << 20


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), "--max-memory", "10M", insecure=True) as running:
        yield running


def test_only_what_changed_is_sent(server):
    with Link(server.port) as link, Steps({**server.env, "EOFFLOAD_SERVERS": link.address}) as app:
        def share_sent(preparation):
            app.do(preparation)
            link.reset()
            app.do("write compare")
            return link.counts().bytes_up / SIZE

        link.shape(1, 40)
        assert share_sent("open data") > 1
        assert share_sent("") < 0.01
        assert share_sent("launch") < 0.01
        assert share_sent("change") < 0.05
        assert share_sent("buffer change") < 0.05
        # The server keeps 2.5 MiB, so these push the older ones out.
        for _ in range(4):
            assert share_sent("buffer data") > 1
        assert share_sent("change launch") < 0.05
        app.do("close")
        assert app.errors == ""


def test_the_worker_checks_memos(server):
    with Client(server.address) as client:
        buffer, memo = client.buffer(8), client.new_id()
        write = {"target": {"memory": buffer}, "extent": {"width": 8}, "memo": memo}
        assert client.verdict(keep={"id": memo, "new_size": 3 * SIZE}) != 0
        assert client.verdict(keep={"id": memo, "new_size": 8, "runs": [1, 2, 7, 1]},
                              bulk=b"abc") == 0
        assert client.verdict(write={**write, "extent": {"width": 7}}) != 0
        assert client.verdict(write=write) == 0
        assert client.read(buffer, 8) == b"\0ab\0\0\0\0c"

        assert client.verdict(keep={"id": memo, "runs": [0, 1, 2**64 - 1, 2]}, bulk=b"xyz") != 0
        client.send(write=write)
        with pytest.raises(Failed):
            client.read(buffer, 8)
