"""What health says of a device that clients give up on."""

import getpass
import time

from tests.drivers.drivers import quirky
from tests.offload.server import Server, wait_until
from tests.rpcd.client import Client, ints
from tests.rpcd.kernels import SOURCE, check_work, start_spinning
from tests.rpcd.test_admission import STATUS, get


def test_three_clients_that_give_up_show_until_a_launch_finishes(tmp_path):
    with Server(tmp_path, *STATUS, "--user", getpass.getuser(), insecure=True,
                env=quirky("pocl", hang_on=7)) as server, Client(server.address) as staying:
        def leave(client):
            before = server.metrics()["clients"]
            client.close()
            wait_until(lambda: server.metrics()["clients"] < before)
            return server.metrics()["abandoned_in_a_row"]

        idle, spinning, *wedged = [Client(server.address) for _ in range(4)]
        for client, size in (idle, 1), (wedged[0], 7), (wedged[1], 7):
            data = client.buffer(28)
            client.launch(client.kernel(SOURCE, "add"), data, data, ints(1), size=size)
        start_spinning(spinning)
        time.sleep(2)

        assert [leave(each) for each in (idle, *wedged)] == [0, 1, 2]
        assert get(server, "/healthz") == (200, "ok")
        assert leave(spinning) == 3
        assert get(server, "/healthz") == (503, "the device keeps being abandoned")
        assert "may be stuck" in server.log

        check_work(staying)
        wait_until(lambda: get(server, "/healthz") == (200, "ok"), timeout=20)
        assert server.metrics()["abandoned_total"] == 3
