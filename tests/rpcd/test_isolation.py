"""What one client can and cannot do to the server and to other clients."""

import ctypes
import hashlib
import os
import re
import shutil
import signal

import pytest

from tests.harness import BUILD
from tests.offload.server import Server, wait_until, write_key
from tests.rpcd.client import CONTEXT, HEARTBEAT, Client, Failed
from tests.rpcd.kernels import check_work, crash_worker, start_spinning
from tests.rpcd.processes import AS_KEY_OWNER, has_ended, resident_bytes, status_of, writable_memory
from tests.rpcd.test_storage import build, check_launch

MIB = 2**20


def landlock_version():
    return ctypes.CDLL(None).syscall(444, None, 0, 1)


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, insecure=True) as running:
        yield running


def test_a_crash_is_announced_and_hurts_nobody_else(server):
    with Client(server.address) as bystander, Client(server.address) as client:
        check_work(client)
        sequence, reply = crash_worker(client)
        assert reply.crash.signal == signal.SIGSEGV
        assert reply.crash.first_suspect == reply.crash.last_suspect == sequence
        wait_until(lambda: "died of signal 11" in server.log)
        check_work(bystander)


def test_the_work_before_a_crash_is_counted(tmp_path):
    with Server(tmp_path, "--status", "127.0.0.1:0", insecure=True) as server, \
            Client(server.address) as client:
        check_work(client)
        crash_worker(client)
        wait_until(lambda: server.metrics()["worker_failures_total"])
        # The launch that crashes may do so before it is counted.
        assert server.metrics()["launches_total"] in (1, 2)


@pytest.mark.threaded
def test_heartbeats_go_on_in_mid_kernel_and_the_worker_ends_with_its_client(server):
    worker, = server.workers()
    with Client(server.address, heartbeat_ms=20) as client:
        start_spinning(client)
        assert [client.receive_frame() for _ in range(10)] == [(HEARTBEAT, b"")] * 10
    wait_until(lambda: has_ended(worker))


@pytest.mark.threaded
def test_a_worker_that_is_left_in_mid_build_ends_well(tmp_path):
    with Server(tmp_path, "--status", "127.0.0.1:0", "--cache-dir", tmp_path / "cache",
                insecure=True) as server:
        with Client(server.address) as client:
            check_work(client)
            client.send(build={"id": client.new_id(), "context": CONTEXT,
                               "source": b"kernel void k() {}"})
            client.sync()
        wait_until(lambda: not any(map(server.metrics().get, ("clients", "lingering"))))
        assert server.metrics()["worker_failures_total"] == 0


def test_a_frozen_worker_ends_with_its_client_and_all_end_with_rpcd(server):
    frozen, = server.workers()
    with Client(server.address):
        os.kill(frozen, signal.SIGSTOP)
    wait_until(lambda: has_ended(frozen))
    with Client(server.address) as client:
        start_spinning(client)
        workers = server.workers()
        server.kill()
        wait_until(lambda: all(map(has_ended, workers)))


def test_a_silent_client_is_dropped(tmp_path):
    with Server(tmp_path, "--client-timeout", "0.5", insecure=True) as server:
        with pytest.raises(ConnectionError), Client(server.address, heartbeat_ms=50) as client:
            client.receive()
        assert "silent for 0.5 s" in server.log


def test_a_worker_has_no_privileges(server):
    status = status_of(server.workers()[0])
    assert "0" not in status["Uid"].split() + status["Gid"].split() + status["Groups"].split()
    assert status["NoNewPrivs"] == "1"
    assert int(status["CapEff"], 16) == int(status["CapPrm"], 16) == 0


def test_a_worker_reads_only_what_is_allowed_even_of_its_own_users_files(tmp_path):
    if landlock_version() < 2:
        pytest.skip("this kernel has no Landlock")
    allowed = tmp_path / "allowed"
    foreign = allowed / "cache/programs-1/another-key/kernel.h"
    foreign.parent.mkdir(parents=True)
    for path in (foreign, allowed / "public.h", tmp_path / "diary.h"):
        path.write_text("#error the file was read\n")
        path.chmod(0o644)

    flags = (*AS_KEY_OWNER, "--cache-dir", allowed / "cache", "--allow", allowed)
    with Server(allowed, *flags, env={"HOME": tmp_path}) as server, \
            Client(server.address, server.key_file) as client:
        def log_of_including(path):
            return client.build(f'#include "{path}"')[1].devices[0].log

        assert "the file was read" in log_of_including(allowed / "public.h")
        for path in (tmp_path / "diary.h", server.key_file, foreign,
                     f"/proc/{server.process.pid}/environ"):
            assert "Permission denied" in log_of_including(path)


@pytest.mark.unsanitized
def test_a_linker_in_a_home_is_passed_over(tmp_path):
    (tmp_path / "bin").mkdir()
    shutil.copy(shutil.which("ld"), tmp_path / "bin")
    with Server(tmp_path / "server", *AS_KEY_OWNER, "--cache-dir", tmp_path / "cache",
                env={"HOME": tmp_path, "PATH": tmp_path / "bin"}) as server, \
            Client(server.address, server.key_file) as client:
        check_launch(client, build(client, 7), 7)


def test_what_a_worker_starts_ends_with_it_and_with_a_killed_rpcd(tmp_path):
    def daemons():
        return [int(pid) for pid in re.findall(r"daemon (\d+)", server.log)]

    layer = {"OPENCL_LAYERS": BUILD / "tests/rpcd/restless_layer.so"}
    with Server(tmp_path, insecure=True, env=layer) as server:
        with Client(server.address):
            wait_until(lambda: len(daemons()) == 2)
            assert not any(map(has_ended, daemons()))
        wait_until(lambda: has_ended(daemons()[0]))
        assert not has_ended(daemons()[1])
        server.kill()
        wait_until(lambda: has_ended(daemons()[1]))


@pytest.mark.unsanitized
def test_no_copy_of_a_revoked_key_stays_in_memory(tmp_path):
    def copies(secret):
        try:
            memory = writable_memory(server.process.pid)
        except PermissionError:
            pytest.skip("this user may not read rpcd's memory")
        return memory.count(bytes.fromhex(secret)[8:]) + memory.count(secret[16:].encode())

    secrets = [hashlib.sha256(bytes([number])).hexdigest() for number in range(9)]
    team = write_key(tmp_path / "team", "".join(f"eoffload-key-1 {each}\n" for each in secrets))
    with Server(tmp_path, "--key-file", team, "--log", "info") as server:
        Client(server.address, team).close()
        assert copies(secrets[0]) == 1
        team.write_text("")
        wait_until(lambda: "reloaded 1 keys" in server.log)
        assert [copies(secret) for secret in secrets] == [0] * len(secrets)


def test_memory_and_objects_are_limited(tmp_path):
    with Server(tmp_path, "--max-memory", "1M", "--max-objects", "6", insecure=True) as server, \
            Client(server.address) as client:
        assert (client.welcome.limits.memory_bytes, client.welcome.limits.objects) == (MIB, 6)
        large = client.buffer(MIB - 100)
        for size in (101, 2**64 - 1):
            with pytest.raises(Failed, match="--max-memory of 1048576"):
                client.buffer(size)
        with pytest.raises(Failed, match="--max-memory"):
            client.create("image", context=CONTEXT, channel_order=0x10B5, channel_type=0x10DA,
                          image_type=0x10F1, width=6, height=6)
        client.send(release={"ids": [large]})
        for _ in range(4):
            client.buffer(MIB // 4)
        with pytest.raises(Failed, match="--max-objects is 6"):
            client.create("sampler", context=CONTEXT)


@pytest.mark.unsanitized
def test_a_slow_reader_causes_back_pressure_not_growth(server):
    worker, = server.workers()
    with Client(server.address) as client:
        memory = client.buffer(4 * MIB)
        client.read(memory, 4 * MIB)
        before = resident_bytes(worker)
        client.socket.settimeout(1)
        with pytest.raises(TimeoutError):
            for _ in range(2000):
                client.send(read={"source": {"memory": memory}, "extent": {"width": 4 * MIB}})
                client.write(memory, bytes(MIB // 4))
                client.sent.clear()
        assert resident_bytes(worker) - before < 8 * MIB
