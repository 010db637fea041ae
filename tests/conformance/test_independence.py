"""No server, queue or neighbour holds a program up. A hang is the failure here."""

import signal

import pytest

from bench.link import Link
from tests.conformance.programs import SERVER_DEVICES, Driven
from tests.drivers.drivers import quirky
from tests.drivers.pairs import serve
from tests.offload.server import server, wait_until  # noqa: F401

pytestmark = pytest.mark.threaded
AUTO = {"EOFFLOAD_POLICY": "auto", "EOFFLOAD_TIMEOUT": 3600}
FOR_EVER = "spin 1000000"
MAP_READ, MAP_READ_WRITE = 1, 3


def earn_the_server(program):
    def offloads():
        program.do("drag 64")
        return program.ask("where") == "server"
    wait_until(offloads)
    program.do("drag 64", "launch", "read")


@pytest.mark.parametrize("fault", ["wedged", "frozen", "unreachable"])
def test_a_late_server_is_taken_over_from(tmp_path, fault):
    with serve(tmp_path / "server", quirky("pocl", hang_on=65)) as rpcd, Link(rpcd.port) as link, \
            Driven(tmp_path, rpcd.env, AUTO, {"EOFFLOAD_SERVERS": link.address}) as program:
        earn_the_server(program)
        if fault == "frozen":
            rpcd.signal_workers(signal.SIGSTOP)
        elif fault == "unreachable":
            link.freeze()
        for _ in range(3):
            program.do("drag 65" if fault == "wedged" else "drag 64", "launch", "read")
        rpcd.kill()
    assert ("local", "server_late") in program.places("drag")
    assert program.report["failovers"] == 1


@pytest.mark.parametrize("devices", ["local", "server"])
@pytest.mark.parametrize("flags, most", [(MAP_READ, 2**16), (MAP_READ_WRITE, 2**21)])
def test_a_map_fetches_only_what_it_needs(server, tmp_path, devices, flags, most):  # noqa: F811
    with Link(server.port) as link, Driven(
            tmp_path, server.env,
            {"EOFFLOAD_SERVERS": link.address, "EOFFLOAD_DEVICES": devices}) as program:
        program.await_server()
        link.reset()
        program.do("scatter 8", f"peek {flags}", "launch", "finish")
        assert link.counts().bytes_down < most
        link.cut()
        program.do("gather", "read")
    assert program.report["failovers"] == 1


@pytest.mark.parametrize("rounds", ["launch-beside 50", "write-beside 50"])
def test_another_queue_goes_on_during_a_launch(server, tmp_path, rounds):  # noqa: F811
    with Driven(tmp_path, server.env) as program:
        program.leave_results_on_server()
        program.do(FOR_EVER, "flush", rounds)
        server.kill()
        program.do("read")


def test_so_do_its_transfers_with_server_devices(server, tmp_path):  # noqa: F811
    with Driven(tmp_path, server.env, SERVER_DEVICES, {"EOFFLOAD_OUTAGE": 0.1}) as program:
        program.do(FOR_EVER, "flush", "write-beside 50")
        server.kill()


@pytest.mark.parametrize("devices", ["local", "server"])
def test_releasing_a_queue_does_not_wait(server, tmp_path, devices):  # noqa: F811
    with Driven(tmp_path, server.env,
                {"EOFFLOAD_DEVICES": devices, "EOFFLOAD_OUTAGE": 0.1}) as program:
        program.leave_results_on_server()
        program.do(FOR_EVER, "new-queue")
        server.kill()
        assert program.ask("wait") == ("ok" if devices == "local" else "error -14")


@pytest.mark.parametrize("devices", ["local", "server"])
def test_a_frame_does_not_wait_for_the_next(server, tmp_path, devices):  # noqa: F811
    with Driven(tmp_path, server.env,
                {"EOFFLOAD_DEVICES": devices, "EOFFLOAD_OUTAGE": 0.1}) as program:
        program.await_server()
        program.do("frames")
        server.kill()
        assert program.ask("read") == ("ok" if devices == "local" else "error -5")


def test_lost_links_ban_no_kernel_for_good(server, tmp_path):  # noqa: F811
    with Link(server.port) as link, \
            Driven(tmp_path, server.env, {"EOFFLOAD_SERVERS": link.address}) as program:
        for _ in range(4):
            program.await_server()
            link.cut(1, "down")
            program.do("launch", "read")
        program.await_server()
    assert program.report["failovers"] >= 3


@pytest.mark.unsanitized
def test_a_crash_is_not_blamed_on_its_neighbour(server, tmp_path):  # noqa: F811
    with Driven(tmp_path, server.env) as program:
        program.await_server()
        for _ in range(6):
            program.do("scatter", "crash", "scatter", "gather")
        program.await_server()
    assert ("local", "crashed") in program.places("advance")
    assert ("local", "crashed") not in program.places("noise")
    assert program.report["failovers"] <= 2
