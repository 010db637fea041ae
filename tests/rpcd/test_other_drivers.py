"""The worker on mock_driver.c, which behaves as GPU drivers may and PoCL does not."""

import pytest

from tests.harness import BUILD
from tests.offload.server import Server
from tests.rpcd.client import CONTEXT, Client, Failed, ints

DEVICE_TYPE, GPU = 0x1000, 4
FAILING_SIZE = 13


@pytest.fixture
def client(tmp_path):
    with Server(tmp_path, insecure=True, program=BUILD / "tests/rpcd/rpcd-on-mock") as server, \
            Client(server.address) as connected:
        yield connected


def image(client):
    return client.create("image", context=CONTEXT, image_type=0x10F1, width=4, height=4)


def test_the_gpu_is_preferred(client):
    device, = client.welcome.devices
    assert [info.numbers for info in device.info if info.name == DEVICE_TYPE] == [[GPU]]


def test_new_memory_never_shows_what_it_held(client):
    assert client.read(image(client), 4, 4) == bytes(16)
    parent, source, target = client.buffer(100), client.buffer(100), client.buffer(100)
    client.write(client.create("sub_buffer", buffer=parent, offset=8, size=1), b"x")
    assert client.read(parent, 100) == bytes(8) + b"x" + bytes(91)
    client.send(copy={"source": {"memory": source}, "target": {"memory": target},
                      "extent": {"width": 100}})
    assert client.read(target, 100) == bytes(100)
    itself = {"memory": client.buffer(100)}
    client.send(copy={"source": itself, "target": itself, "extent": {"width": 100}})
    assert client.read(itself["memory"], 100) == bytes(100)


@pytest.mark.parametrize("source", ["with typedefs", "no argument info"])
def test_handles_are_known_for_what_they_are(client, source):
    kernel, = client.build(source)[1].kernels
    assert [(p.kind, p.size) for p in kernel.parameters] == [(1, 0), (3, 0), (6, 0), (7, 0), (8, 8)]


def test_a_failure_on_the_device_stops_the_read_behind_it(client):
    data = client.buffer(4)
    arguments = (data, {"local_size": 4}, image(client),
                 {"sampler": client.create("sampler", context=CONTEXT)}, ints(1, 0))
    failed = client.launch(client.kernel("", "k"), *arguments, size=FAILING_SIZE)
    with pytest.raises(Failed, match="left undefined"):
        client.read(data, 4)
    assert [(reply.sequence, reply.failure.code) for reply in client.others] == [(failed, -5)]
