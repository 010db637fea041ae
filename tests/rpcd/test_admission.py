"""Who gets in, who is sent away, and what they are told."""

import contextlib
import http.client
import os
import resource
import signal

import pytest

from tests.harness import eoffload
from tests.offload.server import Server, wait_until
from tests.rpcd.client import CHUNK, HEARTBEAT, MESSAGE, Client, Connection, Refused, frame
from tests.rpcd.kernels import check_work, start_spinning
from tests.rpcd.processes import AS_KEY_OWNER

STATUS = ("--status", "127.0.0.1:0")


def get(server, path):
    with contextlib.closing(http.client.HTTPConnection(server.status_address, timeout=60)) as web:
        web.request("GET", path)
        response = web.getresponse()
        return response.status, response.read().decode().strip()


def assert_hung_up(connection):
    with pytest.raises(ConnectionError):
        connection.receive()


def test_only_a_key_gets_in(tmp_path):
    eoffload("keygen", tmp_path / "other")
    with Server(tmp_path, *STATUS) as server:
        workers = server.workers()
        with pytest.raises(ConnectionError):
            Client(server.address, tmp_path / "other")
        with pytest.raises(Refused, match="wants a key"):
            Client(server.address)
        with Connection(server.address) as stranger:
            stranger.send_raw(b"GET / HTTP/1.0\r\n\r\n")
            assert_hung_up(stranger)
        assert server.metrics()["handshake_failures_total"] == 3
        assert server.metrics()["clients_total"] == 0 and server.workers() == workers
        assert "key is not one of ours" in server.log
        with Client(server.address, server.key_file) as client:
            check_work(client)


def test_keys_are_added_and_revoked_on_sighup(tmp_path):
    alice, bob, team = tmp_path / "alice", tmp_path / "bob", tmp_path / "team"
    for path in (alice, bob, team):
        eoffload("keygen", path)
    team.write_text(alice.read_text())
    with Server(tmp_path, "--key-file", team, "--log", "info", "--cache-dir", tmp_path / "cache") \
            as server, Client(server.address, alice) as leaving, \
            Client(server.address, server.key_file) as staying:
        team.write_text("half a line")
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "keeping the old keys" in server.log)
        leaving.sync()

        team.write_text(f"#{alice.read_text()}{bob.read_text()}")
        server.process.send_signal(signal.SIGHUP)
        assert "revoked" in leaving.receive().refusal.message
        assert_hung_up(leaving)
        with pytest.raises(ConnectionError):
            Client(server.address, alice)
        Client(server.address, bob).close()
        staying.sync()
        assert "connected with key bob" in server.log


def test_handshakes_have_a_deadline(tmp_path):
    with Server(tmp_path, "--handshake-timeout", "0.2") as server:
        with Connection(server.address) as slow:
            slow.send_raw(b"\x16\x03\x01\x01\x00")
            assert_hung_up(slow)
        assert "took too long" in server.log


def test_idle_connections_are_capped_and_lock_nobody_out(tmp_path):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with Server(tmp_path, *STATUS, "--handshake-timeout", "600", insecure=True) as server, \
            contextlib.ExitStack() as stack:
        idle = [stack.enter_context(Connection(server.address)) for _ in range(1068)]
        assert_hung_up(idle[43])
        assert server.metrics()["handshakes"] == 1024
        Client(server.address).close()
        assert len(server.log.splitlines()) == 20


def test_a_full_server_says_so_until_a_client_leaves(tmp_path):
    with Server(tmp_path, *STATUS, "--max-clients", "1") as server:
        assert get(server, "/healthz") == (200, "ok") and get(server, "/")[0] == 404
        with Client(server.address, server.key_file) as client:
            with pytest.raises(Refused, match="full: rpcd's --max-clients is 1"):
                Client(server.address, server.key_file)
            assert get(server, "/healthz") == (503, "full")
            check_work(client)
        wait_until(lambda: get(server, "/healthz") == (200, "ok"))
        metrics = server.metrics()
        assert (metrics["full_refusals_total"], metrics["launches_total"]) == (1, 1)
        Client(server.address, server.key_file).close()


def test_versions_are_agreed_and_nonsense_is_named(tmp_path):
    with Server(tmp_path, insecure=True) as server:
        with pytest.raises(Refused, match="versions 7 to 9.*upgrade"):
            Client(server.address, oldest_version=7, newest_version=9)
        for nonsense, words in [
            ((MESSAGE << 28 | 2**26 + 1).to_bytes(4, "big"), "larger than 64 MiB"),
            (frame(MESSAGE, b"\xff\xff"), "malformed"),
            (frame(CHUNK, b"stray"), "malformed"),
        ]:
            with Client(server.address, newest_version=9) as client:
                assert client.welcome.version == 2
                client.send_raw(nonsense)
                assert words in client.receive().refusal.message
                assert_hung_up(client)


@pytest.mark.threaded
def test_sigterm_lets_clients_finish_and_leave(tmp_path):
    with Server(tmp_path, *STATUS, "--drain-timeout", "600", insecure=True) as server:
        with Client(server.address) as client:
            server.process.terminate()
            assert client.receive().drain.grace_ms == 600_000
            assert get(server, "/healthz") == (503, "draining")
            with pytest.raises(ConnectionRefusedError):
                Client(server.address)
            check_work(client)
        assert server.process.wait(60) == 0


def test_a_client_that_stays_is_cut_off_after_the_grace(tmp_path):
    with Server(tmp_path, "--drain-timeout", "0.2", insecure=True) as server, \
            Client(server.address) as client:
        start_spinning(client)
        server.process.terminate()
        assert server.process.wait(60) == 0


def test_a_client_that_must_wait_for_a_worker_gets_heartbeats_and_then_one(tmp_path):
    """Workers hang as they start while an .icd file is a pipe that stays open."""
    def count_all():
        return sum(map(server.metrics().get, ("clients", "waiting")))

    icd = tmp_path / "vendors" / "pocl.icd"
    icd.parent.mkdir()
    icd.write_text("libpocl.so.2\n")
    with Server(tmp_path, *STATUS, *AS_KEY_OWNER, env={"OCL_ICD_VENDORS": icd.parent}) \
            as server, contextlib.ExitStack() as stack:
        os.mkfifo(icd.parent / "stuck.icd")
        with open(icd.parent / "stuck.icd", "r+b", buffering=0):
            while not server.metrics()["waiting"]:
                admitted = server.metrics()["clients"]
                last = stack.enter_context(Connection(server.address, server.key_file))
                wait_until(lambda: count_all() > admitted)
            assert [last.receive_frame() for _ in range(2)] == [(HEARTBEAT, b"")] * 2
            (icd.parent / "stuck.icd").unlink()
        assert last.hello().HasField("welcome")
