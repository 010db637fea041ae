"""A program's results stay exact whatever happens to its server. `make faults` adds long tests."""

import signal
import time

import pytest

from bench.link import Link
from tests.conformance.namespaces import SERVER_HOST, joined_namespaces
from tests.conformance.programs import WAITS, Driven
from tests.offload.server import Server, server, wait_until  # noqa: F401

IMPATIENT = {"EOFFLOAD_TIMEOUT": 1}
LONG = [pytest.mark.slow, pytest.mark.timeout(1800)]


@pytest.mark.threaded
def test_killed_and_restarted_before_each_kind_of_wait(server, tmp_path):  # noqa: F811
    with Driven(tmp_path, server.env) as program:
        for wait in WAITS[:3]:
            program.leave_results_on_server()
            server.kill()
            program.do(wait, "callbacks", "read")
            assert program.ask("where") == "local"
            server.start()
        program.await_server()
        program.do("read")
    assert program.report["failovers"] == 3


@pytest.mark.threaded
@pytest.mark.parametrize("wait", ["poll", "callbacks"])
def test_killed_in_the_middle_of_a_kernel(server, tmp_path, wait):  # noqa: F811
    with Driven(tmp_path, server.env) as program:
        program.leave_results_on_server()
        program.do("spin 1000000", "launch", "flush")
        server.kill()
        program.do(wait, "read")
    assert program.report["failovers"] == 1


def test_a_slow_round_that_reads_everything_needs_no_replay(server, tmp_path):  # noqa: F811
    with Link(server.port) as link, \
            Driven(tmp_path, server.env, {"EOFFLOAD_SERVERS": link.address}) as program:
        link.shape(100)
        program.await_server()
        program.do("write", "launch 3", "read", "launch 2", "read")
        server.kill()
        program.do("launch", "read")
    assert program.report["kernels_replayed"] == 0 < program.report["failovers"]


@pytest.mark.threaded
def test_frozen_and_thawed(server, tmp_path):  # noqa: F811
    with Driven(tmp_path, server.env, IMPATIENT) as program:
        program.leave_results_on_server()
        server.signal_workers(signal.SIGSTOP)
        try:
            program.do("launch", "read", "callbacks")
        finally:
            server.signal_workers(signal.SIGCONT)
        program.await_server()
        program.do("read")
    assert program.report["failovers"] >= 1


@pytest.mark.parametrize("direction", ["up", "down"])
def test_silence_in_the_middle_of_a_transfer(server, tmp_path, direction):  # noqa: F811
    with Link(server.port) as link:
        with Driven(tmp_path, server.env, IMPATIENT, {"EOFFLOAD_SERVERS": link.address}) as program:
            program.leave_results_on_server()
            link.freeze(20000, direction)
            program.do("write", "map", "read", "callbacks")
            link.mend()
    assert program.report["failovers"] >= 1


@pytest.mark.unsanitized
def test_a_partition_between_network_namespaces(tmp_path):
    flags = "--user", "root", "--cache-dir", tmp_path / "cache"
    with joined_namespaces() as (there, here), \
            Server(tmp_path, *flags, listen=f"{SERVER_HOST}:0", prefix=there.prefix) as rpcd, \
            Driven(tmp_path, rpcd.env, IMPATIENT, prefix=here.prefix) as program:
        program.leave_results_on_server()
        there.ip("link set dev wire down")
        program.do("launch", "read", "callbacks")
        there.ip("link set dev wire up")
        program.await_server()
        program.do("read")
    assert program.report["failovers"] >= 1


@pytest.mark.threaded
def test_a_draining_server_is_left_without_a_replay(tmp_path):
    with Server(tmp_path / "server", "--drain-timeout", 600) as rpcd, \
            Driven(tmp_path, rpcd.env) as program:
        program.leave_results_on_server()
        program.do("finish")
        rpcd.process.terminate()
        assert rpcd.process.wait(120) == 0  # though the program is idle
        program.do("read", "callbacks")
        assert program.ask("where") == "local"
    assert program.report["failovers"] == 0


def test_work_moves_to_a_second_server(server, tmp_path):  # noqa: F811
    with Server(tmp_path / "second") as second:
        second.kill()
        both = {"EOFFLOAD_SERVERS": f"{server.address},{second.address}"}
        with Driven(tmp_path, server.env, both) as program:
            program.leave_results_on_server()
            second.start()
            server.kill()
            program.do("read")
            program.await_server()
            program.do("read", "callbacks")
    assert program.report["failovers"] == 1


@pytest.mark.unsanitized
def test_a_kernel_that_crashes_its_worker_is_not_sent_again(server, tmp_path):  # noqa: F811
    with Link(server.port) as link, \
            Driven(tmp_path, server.env, {"EOFFLOAD_SERVERS": link.address}) as program:
        program.leave_results_on_server()
        program.do("crash", "read")
        wait_until(lambda: link.counts().accepted == 2)
        program.do(*["crash", "read"] * 20, "callbacks")
        assert link.counts().accepted == 2
    assert program.report["failovers"] == 1
    assert "crashed" in str(program.report["kernels"])


@pytest.mark.unsanitized
@pytest.mark.parametrize("timeout, seconds", [(2, 3), pytest.param(None, 70, marks=LONG)])
def test_a_long_kernel_is_not_silence(server, tmp_path, timeout, seconds):  # noqa: F811
    with Driven(tmp_path, server.env, {"EOFFLOAD_TIMEOUT": timeout}) as program:
        program.await_server()
        millions, elapsed = 1, 0
        while elapsed < seconds:
            millions = int(millions * min(16, 1.3 * seconds / max(elapsed, 0.001)))
            start = time.monotonic()
            program.do(f"spin {millions}", "finish")
            elapsed = time.monotonic() - start
        program.do("read")
    assert program.report["failovers"] == 0


@pytest.mark.parametrize("step", [pytest.param(step, marks=LONG)
                                  for step in ("stream 100000", "write 2000")])
@pytest.mark.parametrize("devices", ["local", "server"])
def test_memory_stays_flat(server, tmp_path, step, devices):  # noqa: F811
    settings = {"EOFFLOAD_JOURNAL_BYTES": "16M", "EOFFLOAD_DEVICES": devices}
    with Driven(tmp_path, server.env, settings) as program:
        program.do(step, step, "read")
        early = program.peak_kib()
        program.do(*[step] * 10, "read")
        assert program.peak_kib() - early < 8192
        server.kill()
        server.start()
        program.do("launch", "read")
    assert program.report["kernels_remote"] >= 12 * int(step.split()[1])
