"""rpcd's command line, and eoffload keygen."""

import contextlib
import os
import pwd
import socket
from pathlib import Path

import pytest

from tests.harness import BUILD, eoffload, run
from tests.hwctl.trees import make_tree
from tests.offload.server import Server, write_key
from tests.rpcd.client import Client
from tests.rpcd.processes import need_namespaces, status_of

DEVICE_NAME = 0x102B


def rpcd(*flags, **options):
    return run(BUILD / "rpcd", "--listen", "127.0.0.1:0", *flags, **options)


def test_keygen_writes_a_private_key_and_never_replaces_one(tmp_path):
    first, second = tmp_path / "alice.key", tmp_path / "bob.key"
    eoffload("keygen", first, umask=0)
    eoffload("keygen", second, "--name", "Bob's board")
    assert first.stat().st_mode & 0o777 == 0o600
    key = first.read_text()
    assert key.endswith(" alice.key\n") and second.read_text().endswith(" Bob's board\n")
    assert key.split()[1] != second.read_text().split()[1]
    assert "exists" in eoffload("keygen", first, status=1).stderr
    assert first.read_text() == key


@pytest.mark.parametrize("flags, status, message", [
    ([], 2, "a key is needed"),
    (["--insecure", "--key-file", "k"], 2, "exclude each other"),
    (["--insecure", "--listen", "host:99999"], 2, "not a number up to 65535"),
    (["--insecure", "--max-clients", "0"], 2, "at least 1"),
    (["--insecure", "--client-timeout", "-1"], 2, "expected 0.1 to"),
    (["--insecure", "--log", "loud"], 2, '"loud"'),
    (["--key-file", "absent"], 1, '"absent": No such file'),
    (["--insecure", "--allow", "absent"], 2, '--allow is "absent": No such file'),
    (["--insecure", "--cache-dir", "/dev/null/x"], 1, "cannot use cache folder"),
    (["--insecure", "--device", "abacus"], 1, 'no device matches "abacus"; there are 0: '),
    (["--insecure", "--user", "no-such-user"], 1, 'no user "no-such-user"'),
    (["--insecure", "--cluster", "huge"], 1, "huge"),
])
def test_it_says_why_it_cannot_start(flags, status, message):
    result = rpcd(*flags, status=status)
    assert message in result.stderr and result.stdout == ""


def test_a_key_that_others_can_read_is_refused(tmp_path):
    write_key(tmp_path / "k").chmod(0o644)
    assert "chmod 600 k" in rpcd("--key-file", "k", cwd=tmp_path, status=1).stderr


def test_a_machine_without_a_driver_and_a_taken_port_are_named(tmp_path):
    result = rpcd("--insecure", env={"OCL_ICD_VENDORS": tmp_path}, status=1)
    assert "no OpenCL device" in result.stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        result = rpcd("--insecure", "--listen", address, status=1)
    assert f"{address}: Address already in use" in result.stderr


def test_it_names_its_device_and_a_gpu_that_it_cannot_use(tmp_path):
    for slot, kind, vendor in (("0", "0x030200", "0x10de"), ("1", "0x060000", "0x8086"),
                               ("2", "0x030000", "0x1a03")):
        device = tmp_path / "sys/bus/pci/devices" / slot
        device.mkdir(parents=True)
        (device / "class").write_text(f"{kind}\n")
        (device / "vendor").write_text(f"{vendor}\n")
    helper = tmp_path / "nvidia-modprobe"
    helper.write_text('#!/bin/sh\necho "$@" >"$0.ran"\n')
    helper.chmod(0o755)
    env = {"EOFFLOAD_SYSFS": tmp_path / "sys", "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    with Server(tmp_path, "--device", "0", env=env) as server:
        assert server.process.stdout.readline().startswith(("serving pthread-", "serving cpu-"))
        warning, = server.log.splitlines()
        assert "an NVIDIA GPU is present, but workers cannot use it" in warning
    assert (tmp_path / "nvidia-modprobe.ran").read_text() == "-u -c 0\n"
    without_drivers = rpcd("--insecure", env={**env, "OCL_ICD_VENDORS": tmp_path}, status=1)
    assert "NVIDIA GPU is present" in without_drivers.stderr


@pytest.mark.parametrize("uid, listen, serves", [
    (1000, "0.0.0.0:0", False), (1000, "127.0.0.1:0", True), (999, "0.0.0.0:0", True),
])
def test_without_landlock_a_person_serves_only_this_machine(tmp_path, uid, listen, serves):
    prefix = (*need_namespaces("--map-root-user", "--net"), "sh", "-c",
              'ip link set lo up && exec "$@"', "-", "unshare", f"--map-user={uid}",
              f"--map-group={uid}", BUILD / "tests/rpcd/without_landlock")
    with (contextlib.nullcontext() if serves
          else pytest.raises(AssertionError, match="will not serve other machines on 0.0.0.0")):
        Server(tmp_path, "--cache-dir", tmp_path / "cache", listen=listen, prefix=prefix).stop()


def test_devices_are_chosen_and_the_identity_follows_them(tmp_path):
    def offered(which):
        env = {"POCL_DEVICES": "basic pthread"}
        with Server(tmp_path, "--device", which, insecure=True, env=env) as server, \
                Client(server.address) as client:
            return client.welcome.identity, [
                info.data.rstrip(b"\0").decode() for device in client.welcome.devices
                for info in device.info if info.name == DEVICE_NAME]

    identity, (first, second) = offered("all")
    by_name, by_number = offered(second[:10].swapcase()), offered("1")
    assert by_name == by_number and by_name[1] == [second]
    assert first != second and identity != by_name[0]


def test_workers_are_pinned_and_do_not_offload(tmp_path):
    stub = BUILD / "libeoffload.so"
    env = {"EOFFLOAD_SYSFS": make_tree(tmp_path / "sys"), "EOFFLOAD_SERVERS": "127.0.0.1:1",
           "OPENCL_LAYERS": stub}
    with Server(tmp_path, "--cluster", "little", insecure=True, env=env) as server:
        worker, = server.workers()
        assert os.sched_getaffinity(worker) == {min(os.sched_getaffinity(0))}
        assert "libOpenCL" in (maps := Path(f"/proc/{server.process.pid}/maps").read_text())
        assert "libpocl" not in maps
        if os.geteuid() == 0:
            inherited = Path(f"/proc/{worker}/environ").read_text()
            assert "EOFFLOAD_SERVERS" not in inherited and "OPENCL_LAYERS" not in inherited


def test_ipv6(tmp_path):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with Server(tmp_path, listen="[::1]:0") as server:
        assert server.address.startswith("[::1]:")
        with Client(server.address, server.key_file) as client:
            assert client.read(client.buffer(4), 4) == bytes(4)


def test_a_cache_serves_one_user_after_another(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("only root chooses the workers' user")
    for user in ("nobody", "daemon", "root"):
        with Server(tmp_path, "--user", user, "--cache-dir", tmp_path / "cache") as server:
            uid = int(status_of(server.workers()[0])["Uid"].split()[0])
            assert uid == pwd.getpwnam(user).pw_uid
