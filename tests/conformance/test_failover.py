"""A program's results stay exact whatever happens to its server. `make faults` adds long tests."""

import os
import re
import signal
import time
from pathlib import Path

import pytest

from bench.link import Link
from tests.conformance.namespaces import SERVER_HOST, joined_namespaces
from tests.conformance.programs import SERVER_DEVICES, Driven
from tests.offload.server import Server, server, wait_until  # noqa: F401

IMPATIENT = {"EOFFLOAD_TIMEOUT": 1}
LONG = [pytest.mark.slow, pytest.mark.timeout(1800)]
WAITS = ["read", "map", "finish", "wait", "poll"]


def leave_results_on_server(program):
    """Some work has been reported complete, and only the server has its results."""
    program.await_server()
    program.do("write", "launch 3", "finish", "launch 2")


@pytest.mark.threaded
def test_killed_and_restarted_before_each_kind_of_wait(server, tmp_path):  # noqa: F811
    with Driven(tmp_path, server.env) as program:
        for wait in WAITS[:3]:
            leave_results_on_server(program)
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
        leave_results_on_server(program)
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


def signal_workers(rpcd, number):
    for pid in rpcd.workers():
        try:
            os.kill(pid, number)
        except ProcessLookupError:
            pass


@pytest.mark.threaded
def test_frozen_and_thawed(server, tmp_path):  # noqa: F811
    with Driven(tmp_path, server.env, IMPATIENT) as program:
        leave_results_on_server(program)
        signal_workers(server, signal.SIGSTOP)
        try:
            program.do("launch", "read", "callbacks")
        finally:
            signal_workers(server, signal.SIGCONT)
        program.await_server()
        program.do("read")
    assert program.report["failovers"] >= 1


@pytest.mark.parametrize("direction", ["up", "down"])
def test_silence_in_the_middle_of_a_transfer(server, tmp_path, direction):  # noqa: F811
    with Link(server.port) as link:
        with Driven(tmp_path, server.env, IMPATIENT, {"EOFFLOAD_SERVERS": link.address}) as program:
            leave_results_on_server(program)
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
        leave_results_on_server(program)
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
        leave_results_on_server(program)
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
            leave_results_on_server(program)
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
        leave_results_on_server(program)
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


@pytest.mark.threaded
@pytest.mark.parametrize("loss", ["kill", "freeze"])
def test_with_server_devices_every_wait_fails_after_a_loss(server, tmp_path, loss):  # noqa: F811
    settings = {"EOFFLOAD_TIMEOUT": 3} if loss == "freeze" else {}
    with Link(server.port) as link, Driven(tmp_path, server.env, SERVER_DEVICES, settings,
                                           {"EOFFLOAD_SERVERS": link.address}) as program:
        leave_results_on_server(program)
        program.do("spin 1000000", "flush")
        server.kill() if loss == "kill" else link.freeze()
        for wait in WAITS * 2:
            assert program.ask(wait).startswith("error -"), wait
        program.do("callbacks")
        link.mend()


def peak_kib(program):
    status = Path(f"/proc/{program.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1])


@pytest.mark.parametrize("step", [pytest.param(step, marks=LONG)
                                  for step in ("stream 100000", "write 2000")])
def test_memory_stays_flat(server, tmp_path, step):  # noqa: F811
    with Driven(tmp_path, server.env, {"EOFFLOAD_JOURNAL_BYTES": "16M"}) as program:
        program.do(step, step, "read")
        early = peak_kib(program)
        program.do(*[step] * 10, "read")
        assert peak_kib(program) - early < 8192
        server.kill()
        program.do("launch", "read")
    assert program.report["kernels_remote"] >= 12 * int(step.split()[1])
