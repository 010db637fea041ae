"""The cache's bound, and builds when it is deleted or its disk is full."""

import shutil
from pathlib import Path

import pytest

from tests.harness import run
from tests.offload.server import Server, wait_until
from tests.rpcd.client import Client, ints
from tests.rpcd.processes import need_namespaces
from tests.rpcd.test_admission import STATUS, get


def build(client, number):
    return client.kernel(f"kernel void k(global int *p) {{ *p = {number}; }}", "k")


def check_launch(client, kernel, number):
    data = client.buffer(4)
    client.launch(kernel, data)
    assert client.read(data, 4) == ints(number)


@pytest.mark.unsanitized
def test_builds_go_on_when_the_cache_is_deleted_and_it_comes_back(tmp_path):
    cache = tmp_path / "a b" / "cache"
    tmp_path.chmod(0o700)
    with Server(tmp_path, *STATUS, "--cache-dir", cache, insecure=True) as server:
        with Client(server.address) as client:
            earlier = build(client, 1)
            shutil.rmtree(cache)
            check_launch(client, earlier, 1)
            check_launch(client, build(client, 2), 2)
        assert get(server, "/healthz") == (200, "ok")
        Client(server.address).close()
        with Client(server.address) as client:
            check_launch(client, build(client, 3), 3)
        assert list(cache.glob("programs-1/insecure*/**/k.so"))


def test_the_cache_is_kept_within_its_size(tmp_path):
    old = tmp_path / "cache/programs-1/some-key/pocl/AB"
    old.mkdir(parents=True)
    for number in range(20):
        (old / str(number)).write_bytes(bytes(100_000))
    flags = ("--cache-dir", tmp_path / "cache", "--cache-size", "1M")
    with Server(tmp_path, *STATUS, *flags) as server:
        assert 500_000 < wait_until(lambda: server.metrics()["cache_bytes"]) <= 2**20
        assert 5 <= len(list(old.iterdir())) <= 10


@pytest.mark.unsanitized
def test_a_full_disk_fails_no_build_and_health_tells_the_truth(tmp_path):
    """rpcd gets small disks of its own, which the test reaches through /proc."""
    unshare = need_namespaces("--map-root-user", "--mount")
    cache, scratch = tmp_path / "cache", tmp_path / "scratch"
    cache.mkdir()
    scratch.mkdir()
    mounts = "".join(f"mount -t tmpfs -o size=40m none {path} && "
                     for path in (cache, scratch, "/dev/shm", "/var/tmp"))

    def filler(folder):
        return Path(f"/proc/{server.process.pid}/root{folder}/filler")

    def fill(folder):
        run("dd", "if=/dev/zero", f"of={filler(folder)}", "bs=1M", "count=41", status=1)

    with Server(tmp_path, *STATUS, "--cache-dir", cache, "--user", "root", insecure=True,
                env={"TMPDIR": scratch}, prefix=(*unshare, "sh", "-c", mounts + 'exec "$@"', "-")) \
            as server:
        with Client(server.address) as client:
            fill(cache)
            check_launch(client, build(client, 1), 1)
        fill("/dev/shm")
        with Client(server.address) as client:
            check_launch(client, build(client, 2), 2)
        assert server.metrics()["cache_failing"] == 1 and "nearly full" in server.log
        assert get(server, "/healthz") == (200, "ok")

        fill(scratch)
        fill("/var/tmp")
        assert get(server, "/healthz") == (503, "no room for builds")
        filler(scratch).unlink()
        filler(cache).unlink()
        Client(server.address).close()
        wait_until(lambda: get(server, "/healthz") == (200, "ok"))
        wait_until(lambda: server.metrics()["cache_failing"] == 0)


def test_what_a_killed_server_left_is_swept_up(tmp_path):
    with Server(tmp_path, insecure=True) as server:
        try:
            left = Path(f"/proc/{server.workers()[0]}/cwd").readlink()
        except PermissionError:
            pytest.skip("only root can look into a worker")
        with Server(tmp_path / "other", insecure=True):
            assert left.exists()
        server.kill()
        server.start()
        wait_until(lambda: not left.parent.parent.exists())
