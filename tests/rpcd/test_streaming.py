"""The link stays busy while the worker is not at it. A frame is more than sockets can hold."""

import random

import pytest

from tests.offload.server import Server
from tests.rpcd.client import Client
from tests.rpcd.kernels import start_spinning

pytestmark = pytest.mark.threaded
FRAME = 48 << 20


@pytest.fixture
def client(tmp_path):
    with Server(tmp_path, insecure=True) as server, Client(server.address) as connected:
        yield connected


def test_one_frame_arrives_during_a_kernel_but_not_three(client):
    memory = client.buffer(FRAME)
    client.write(memory, bytes(FRAME))
    start_spinning(client)
    client.write(memory, bytes(FRAME))
    client.socket.settimeout(1)
    with pytest.raises(TimeoutError):
        client.write(memory, bytes(2 * FRAME))


def test_work_goes_on_while_results_wait_for_the_link(client):
    memory = client.buffer(FRAME)
    frames = [random.Random(seed).randbytes(1000) * (FRAME // 1000) for seed in range(3)]
    reads = []
    for frame in frames:
        client.write(memory, frame)
        reads.append(client.send(read={"source": {"memory": memory},
                                       "extent": {"width": len(frame)}}))
    for sequence, frame in zip(reads, frames):
        assert client.receive().sequence == sequence
        is_right = client.receive_bulk(len(frame)) == frame
        assert is_right
