"""Real clients and two servers behind a real HAProxy, configured by docs/haproxy.cfg."""

import contextlib
import os
import shutil
import socket
import subprocess

import pytest

from tests.harness import ROOT
from tests.offload.server import Server, wait_until
from tests.layer.apps import command, preloaded

LAUNCHES = 3


@contextlib.contextmanager
def haproxy(folder, servers):
    """Yields its address."""
    program = shutil.which("haproxy", path=f"{os.environ['PATH']}:/usr/sbin")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = (ROOT / "docs/haproxy.cfg").read_text()
        config = config.replace("bind :7457", f"bind fd@{listener.fileno()}")
        # A check that a busy test machine answers late must not count as a failure.
        config = config.replace(
            "timeout connect 2s", "timeout connect 60s\n    timeout check 60s")
        for number, server in enumerate(servers, 1):
            status_port = server.status_address.rpartition(":")[2]
            config = config.replace(f"gpu{number}.example:7457 port 7458",
                                    f"{server.address} port {status_port}")
        assert ".example" not in config and "bind fd@" in config
        (folder / "haproxy.cfg").write_text(config)
        with subprocess.Popen([program, "-db", "-f", folder / "haproxy.cfg"],
                              pass_fds=[listener.fileno()]) as proxy:
            try:
                yield f"127.0.0.1:{listener.getsockname()[1]}"
            finally:
                proxy.kill()


@pytest.mark.parametrize("ending", ["killed", "drained"])
def test_clients_spread_over_a_pool_and_outlive_a_server(tmp_path, ending):
    def run_client(at_pause):
        """The program checks its own results."""
        report = preloaded(command("flow long_history", LAUNCHES), env, at_pause).report
        assert report["kernels_remote"] == LAUNCHES
        return report

    def clients():
        return [server.metrics()["clients"] for server in pool]

    def second_goes_to_the_idle_server():
        wait_until(lambda: clients() == [1, 1])

    def end_the_first_clients_server():
        busy, idle = pool if clients() == [1, 0] else reversed(pool)
        run_client(second_goes_to_the_idle_server)
        if ending == "killed":
            busy.kill()
        else:
            busy.process.terminate()
            assert busy.process.wait(60) == 0
        assert run_client(list)["failovers"] == 0
        assert idle.metrics()["clients_total"] >= 2

    flags = ("--status", "127.0.0.1:0", "--drain-timeout", "600")
    with Server(tmp_path / "a", *flags) as first, Server(tmp_path / "b", *flags) as second, \
            haproxy(tmp_path, pool := (first, second)) as address:
        env = {**first.env, "EOFFLOAD_SERVERS": address, "EOFFLOAD_TIMEOUT": 60}
        report = run_client(end_the_first_clients_server)
    assert report["kernels_replayed"] == (LAUNCHES if ending == "killed" else 0)
