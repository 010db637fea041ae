"""Server devices outlive their server, with exact results."""

import signal
import threading
import time

import pytest

from bench.link import Link
from tests.conformance.programs import SERVER_DEVICES, WAITS, Driven
from tests.drivers.drivers import quirky
from tests.drivers.pairs import serve
from tests.harness import SANITIZE
from tests.offload.server import Server, server, wait_until  # noqa: F401

pytestmark = pytest.mark.threaded


def through(link):
    return {"EOFFLOAD_SERVERS": link.address}


def test_a_restart_before_each_kind_of_wait(server, tmp_path):  # noqa: F811
    with Driven(tmp_path, server.env, SERVER_DEVICES) as program:
        for wait in WAITS:
            program.leave_results_on_server()
            server.kill()
            server.start()
            program.do(wait, "callbacks", "read")
    assert program.report["failovers"] == len(WAITS)


@pytest.mark.parametrize("seconds, timeout",
                         [(2, 1), pytest.param(55, None, marks=pytest.mark.slow)])
def test_an_outage_longer_than_the_timeout(server, tmp_path, seconds, timeout):  # noqa: F811
    with Link(server.port) as link, Driven(tmp_path, server.env, SERVER_DEVICES, through(link),
                                           {"EOFFLOAD_TIMEOUT": timeout}) as program:
        program.leave_results_on_server()
        link.freeze()
        mending = threading.Timer(seconds, link.mend)
        mending.start()
        program.do("launch", "read", "callbacks")
        mending.join()
    assert program.report["failovers"] >= 1


def test_a_client_that_was_suspended(tmp_path):
    with Server(tmp_path / "server", "--client-timeout", 1, "--status", "127.0.0.1:0") as rpcd, \
            Driven(tmp_path, rpcd.env, SERVER_DEVICES) as program:
        program.leave_results_on_server()
        program.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: rpcd.metrics()["clients"] == 0)
        program.process.send_signal(signal.SIGCONT)
        program.do("launch", "read", "callbacks")
    assert program.report["failovers"] >= 1


def test_output_shows_once(server, tmp_path):  # noqa: F811
    with Link(server.port) as link, \
            Driven(tmp_path, server.env, SERVER_DEVICES, through(link)) as program:
        for number in 1, 2:
            program.do("scatter")  # so that no checkpoint is cheap, and the kernel runs again
            assert program.ask(f"say {number}") == f"said {number}"
            assert program.process.stdout.readline() == "ok\n"
            link.cut()
            program.do("launch", "read")
        program.do("gather")
    assert program.report["kernels_replayed"] >= 4


def test_only_a_server_of_the_same_kind_takes_over(server, tmp_path):  # noqa: F811
    with serve(tmp_path / "unlike", quirky("pocl", version="OpenCL 1.2 other")) as unlike, \
            Server(tmp_path / "like") as like:
        unlike.kill()
        like.kill()
        addresses = ",".join(each.address for each in (server, unlike, like))
        with Driven(tmp_path, server.env, SERVER_DEVICES,
                    {"EOFFLOAD_SERVERS": addresses, "EOFFLOAD_OUTAGE": 2}) as program:
            program.leave_results_on_server()
            unlike.start()
            like.start()
            server.kill()
            program.do("read")
            like.kill()
            assert program.ask("launch") == "ok" and program.ask("read") == "error -5"
    assert f"lost server {like.address}" in program.errors


@pytest.mark.parametrize("loss", ["kill", "freeze"])
def test_every_wait_fails_once_the_outage_is_over(server, tmp_path, loss):  # noqa: F811
    settings = {"EOFFLOAD_OUTAGE": 0.2, "EOFFLOAD_TIMEOUT": 2 if loss == "freeze" else 120}
    with Link(server.port) as link, \
            Driven(tmp_path, server.env, SERVER_DEVICES, settings, through(link)) as program:
        program.leave_results_on_server()
        program.do("spin 1000000", "flush")
        server.kill() if loss == "kill" else link.freeze()
        for wait in WAITS * 2:
            assert program.ask(wait).startswith("error -"), wait
        program.do("callbacks")
        link.mend()
    assert f"lost server {link.address}" in program.errors


@pytest.mark.unsanitized
def test_a_kernel_that_crashes_its_worker_is_an_error(server, tmp_path):  # noqa: F811
    with Driven(tmp_path, server.env, SERVER_DEVICES) as program:
        program.do("crash")
        assert program.ask("read") == "error -5"
    assert "crashed" in program.errors and program.report["failovers"] == 1


def test_the_first_connection_is_tried_again(server, tmp_path):  # noqa: F811
    server.kill()
    with Driven(tmp_path, server.env, SERVER_DEVICES) as program:
        time.sleep(0.5)
        server.start()
        program.do("launch", "read")
    assert program.errors == ""


def test_state_beyond_the_bound_is_kept_in_files(server, tmp_path):  # noqa: F811
    with Driven(tmp_path, server.env, SERVER_DEVICES, {"EOFFLOAD_JOURNAL_BYTES": "1M"}) as program:
        program.do("scatter 4", "pour 8", "launch", "finish")
        server.kill()
        server.start()
        program.do("read", "gather")
    assert program.report["failovers"] == 1


def test_state_beyond_the_files_gives_an_error(server, tmp_path):  # noqa: F811
    with Driven(tmp_path, server.env, SERVER_DEVICES, {"EOFFLOAD_JOURNAL_BYTES": "16K"}) as program:
        program.do("scatter 4", "write 20", "read")
        server.kill()
        server.start()
        assert program.ask("gather") == "error -5"
    assert f"lost server {server.address}" in program.errors


def test_what_is_released_takes_no_room_at_either_end(tmp_path):
    with Server(tmp_path / "server", "--max-objects", 40) as rpcd, \
            Driven(tmp_path, rpcd.env, SERVER_DEVICES) as program:
        program.do("scatter 16", "litter 10")
        early = program.peak_kib()
        program.do("litter 60")
        assert SANITIZE or program.peak_kib() - early < 16384
        rpcd.kill()
        rpcd.start()
        program.do("litter")
        for _ in range(25):
            assert program.ask("say 1") == "said 1"
            assert program.process.stdout.readline() == "ok\n"
        program.do("gather")
    assert program.report["kernels_replayed"] >= 70


@pytest.mark.slow
def test_losses_between_builds_do_not_add_up(server, tmp_path):  # noqa: F811
    with Link(server.port) as link, \
            Driven(tmp_path, server.env, SERVER_DEVICES, through(link)) as program:
        program.do("launch", "read")
        for _ in range(13):
            time.sleep(2.1)  # quicker losses make the client keep away
            link.cut()
            program.do("build")
        program.do("launch", "read")
    assert program.report["failovers"] == 13
