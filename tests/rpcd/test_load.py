"""Many real clients at once. `make test-load` runs the larger crowd."""

import contextlib
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import BUILD
from tests.offload.server import Server, wait_until
from tests.layer.apps import command, preloaded
from tests.rpcd.client import Client, Connection, encode
from tests.rpcd.kernels import crash_worker
from tests.rpcd.processes import resident_bytes

LAUNCHES = 20


def crash_until(server, done):
    crashes = 0
    while not done.is_set() or crashes < 2:
        with Client(server.address, server.key_file) as client:
            assert crash_worker(client)[1].HasField("crash")
        crashes += 1
    return crashes


@pytest.mark.unsanitized
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("count", [3, pytest.param(64, marks=pytest.mark.slow)])
def test_a_crowd_beside_a_client_that_crashes_leaves_nothing_behind(tmp_path, count):
    def footprint():
        return len(os.listdir(f"/proc/{server.process.pid}/fd")), len(server.workers())

    def run_client(number):
        """The program checks its results, which it reads once all are connected."""
        launches = LAUNCHES + number
        env = {**server.env, "EOFFLOAD_TIMEOUT": 120}
        report = preloaded(command("flow long_history", launches), env, together.wait).report
        assert (report["kernels_remote"], report["failovers"]) == (launches, 0)

    def count_clients():
        assert server.metrics()["clients"] >= count

    together, done = threading.Barrier(count, count_clients, timeout=1200), threading.Event()
    patience = ("--client-timeout", "900", "--handshake-timeout", "900")
    with Server(tmp_path, "--status", "127.0.0.1:0", *patience) as server, \
            ThreadPoolExecutor(count + 1) as pool:
        before = footprint()
        # The first handshake sets OpenSSL up.
        Client(server.address, server.key_file).close()
        memory = resident_bytes(server.process.pid)
        crasher = pool.submit(crash_until, server, done)
        try:
            list(pool.map(run_client, range(count)))
        finally:
            done.set()
        wait_until(lambda: server.metrics()["worker_failures_total"] == crasher.result())
        wait_until(lambda: footprint() == before)
        wait_until(lambda: resident_bytes(server.process.pid) - memory < 512 * 1024)
        print(f"{crasher.result()} crashes; rpcd's own memory went from {memory // 1024} KiB to "
              f"{resident_bytes(server.process.pid) // 1024} KiB")


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_256_programs_that_start_together_are_all_served(tmp_path):
    """With the default settings at both ends. Each stays until all have been served."""
    count = 256
    together = threading.Barrier(count, timeout=1200)

    def run_client(_):
        return preloaded(command("flow long_history", LAUNCHES), server.env, together.wait).report

    with Server(tmp_path) as server, ThreadPoolExecutor(count) as pool:
        preloaded(command("flow long_history", LAUNCHES), server.env, lambda: None)
        reports = list(pool.map(run_client, range(count)))
    assert [(each["kernels_remote"], each["failovers"]) for each in reports] == \
        [(LAUNCHES, 0)] * count


@pytest.mark.unsanitized
def test_256_connections_in_the_same_instant_are_all_welcomed(tmp_path):
    """On the mock driver, which loads at once."""
    with Server(tmp_path, insecure=True, program=BUILD / "tests/rpcd/rpcd-on-mock") as server, \
            contextlib.ExitStack() as stack:
        server.process.send_signal(signal.SIGSTOP)
        crowd = [stack.enter_context(Connection(server.address)) for _ in range(256)]
        for each in crowd:
            each.send_raw(b"eoffload" + encode("Hello", oldest_version=1, newest_version=99))
        server.process.send_signal(signal.SIGCONT)
        assert all(each.receive().HasField("welcome") for each in crowd)
