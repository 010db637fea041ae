"""The server's side of the content cache."""

import hashlib
import random
import shutil
import zlib

import pytest

from tests.offload.server import SHARED_KEY, Server, wait_until, write_key
from tests.rpcd.client import Client, Failed
from tests.rpcd.processes import need_namespaces
from tests.rpcd.test_admission import STATUS

SIZE = 200_000
WEIGHTS = {number: random.Random(number).randbytes(SIZE) for number in (1, 2, 3)}


def serve(folder, size="16M", *flags, **options):
    return Server(folder, *STATUS, "--cache-dir", folder / "cache", "--content-cache-size", size,
                  *flags, **options)


def files(folder):
    return sorted(folder.glob("cache/contents-1/*/*-*"))


def offer(client, contents):
    memory = client.buffer(SIZE)
    for fingerprint, data in contents.items():
        client.send(bulk=data, write={"target": {"memory": memory}, "extent": {"width": SIZE},
                                      "size": SIZE, "fingerprint": fingerprint,
                                      "checksum": zlib.crc32(data)})
        assert client.read(memory, SIZE) == data


def run(server, contents=WEIGHTS, times=1, key_file=None):
    """Returns what the last welcome listed."""
    for _ in range(times):
        with Client(server.address, key_file or server.key_file) as client:
            offer(client, contents)
    return sorted(client.welcome.cached)


def recall(client, fingerprint):
    contents = client.ask(recall={"fingerprint": fingerprint}).recalled.contents
    return {each.fingerprint: each.digest for each in contents}


def take(client, digest):
    memory, memo = client.buffer(SIZE), client.new_id()
    client.ask(confirm=True, keep={"id": memo, "new_size": SIZE, "digest": digest})
    client.send(write={"target": {"memory": memory}, "extent": {"width": SIZE}, "memo": memo})
    return client.read(memory, SIZE)


def sha256(data):
    return hashlib.sha256(data).digest()


def test_what_comes_twice_is_kept_for_its_key_across_a_restart(tmp_path):
    other = write_key(tmp_path / "other.key", SHARED_KEY.replace("5a", "6b"))
    with serve(tmp_path, "16M", "--key-file", other) as server:
        assert run(server) == [] == files(tmp_path)
        assert run(server) == [] and len(files(tmp_path)) == 3
        server.stop()
        server.start()
        with Client(server.address, other) as stranger:
            assert list(stranger.welcome.cached) == [] and recall(stranger, 1) == {}
            with pytest.raises(Failed, match="no such content"):
                take(stranger, sha256(WEIGHTS[1]))
        with Client(server.address, server.key_file) as client:
            assert sorted(client.welcome.cached) == [1, 2, 3]
            assert recall(client, 2) == {key: sha256(data) for key, data in WEIGHTS.items()}
            shutil.rmtree(tmp_path / "cache")
            for data in WEIGHTS.values():
                assert take(client, sha256(data)) == data


def test_uploads_that_only_look_alike_are_not_kept(tmp_path):
    with serve(tmp_path) as server:
        for data in WEIGHTS.values():
            run(server, {1: data})
        assert files(tmp_path) == []


def test_damage_is_found_before_a_client_counts_on_it_and_mended(tmp_path):
    with serve(tmp_path) as server:
        run(server, times=2)
        changed, short, _ = files(tmp_path)
        changed.write_bytes(b"?" + WEIGHTS[1][1:])
        short.write_bytes(WEIGHTS[2][:-1])
        with Client(server.address, server.key_file) as client:
            assert recall(client, 1) == {1: b"", 2: b"", 3: sha256(WEIGHTS[3])}
            offer(client, {1: WEIGHTS[1], 2: WEIGHTS[2]})
        assert sorted(file.read_bytes() for file in files(tmp_path)) == sorted(WEIGHTS.values())


def test_frames_push_nothing_out_and_the_bound_holds(tmp_path):
    with serve(tmp_path, "1600K") as server:
        run(server, times=2)
        run(server, {100 + number: WEIGHTS[1] for number in range(20)})
        assert len(files(tmp_path)) == 3
        for first in (10, 20):
            run(server, {first + number: WEIGHTS[1] for number in range(6)}, times=2)
        wait_until(lambda: 0 < server.metrics()["content_cache_bytes"] <= 1600 * 1024
                   and len(files(tmp_path)) <= 8)


@pytest.mark.parametrize("size, insecure", [("0", False), ("16M", True)])
def test_nothing_is_kept_when_it_is_off_or_there_is_no_key(tmp_path, size, insecure):
    with serve(tmp_path, size, insecure=insecure) as server:
        assert run(server, times=3) == []
    assert not (tmp_path / "cache/contents-1").exists()


@pytest.mark.unsanitized
def test_a_full_disk_fails_no_upload(tmp_path):
    unshare = need_namespaces("--map-root-user", "--mount")
    (tmp_path / "cache").mkdir()
    mount = f'mount -t tmpfs -o size=100k none {tmp_path}/cache && exec "$@"'
    with serve(tmp_path, "16M", "--user", "root", prefix=(*unshare, "sh", "-c", mount, "-")) \
            as server:
        assert run(server, times=3) == []


def test_a_revoked_keys_uploads_are_removed(tmp_path):
    with serve(tmp_path) as server:
        run(server, times=2)
        assert files(tmp_path)
        server.key_file.write_text("")
        wait_until(lambda: not files(tmp_path))
