"""Builds that rpcd keeps, whether or not the driver does."""

import getpass
import os
import shutil

import pytest

from tests.drivers.drivers import FOREVER_MS, quirky
from tests.harness import BUILD
from tests.offload.server import SHARED_KEY, Server, wait_until, write_key
from tests.rpcd import kernels
from tests.rpcd.client import CONTEXT, Client, ints, launch
from tests.rpcd.processes import has_ended, resident_bytes

SOURCE = """
#include "number.h"
#warning "mind this"
kernel void k(global int *result, int amount) { *result = NUMBER * FACTOR + amount; }
"""
COMPILE, LINK = 1, 2
pytestmark = pytest.mark.unsanitized
OTHERS = [pytest.param(name, marks=pytest.mark.more_drivers) for name in ("intel", "oclgrind")]


def serve(folder, driver, *flags, **changes):
    return Server(folder, "--user", getpass.getuser(), "--cache-dir", folder / "cache", *flags,
                  env={**quirky(driver, build_ms=0), **changes})


def request(number, factor):
    return {"headers": [{"path": "number.h", "text": f"#define NUMBER {number}\n".encode()}],
            "options": f"-DFACTOR={factor}"}


def result_of(client, program):
    data = client.buffer(4)
    client.launch(client.create("kernel", program=program, name="k"), data, ints(1))
    return client.read(data, 4)


def build(server, number=2, factor=3, source=SOURCE, key_file=None):
    """Returns whether the compiler ran, and the answer."""
    before = server.log.count("building from source")
    with Client(server.address, key_file or server.key_file) as client:
        program, built = client.build(source, **request(number, factor))
        assert result_of(client, program) == ints(number * factor + 1)
    return server.log.count("building from source") > before, built


def kept(folder):
    return sorted(folder.glob("cache/programs-1/*/builds/*"))


@pytest.mark.parametrize("driver", ["rusticl", *OTHERS])
def test_a_build_is_kept_with_its_answer_until_anything_about_it_changes(tmp_path, driver):
    layer = shutil.copy(BUILD / "tests/drivers/quirks.so", tmp_path)
    other_key = write_key(tmp_path / "other.key", SHARED_KEY.replace("5a", "6b"))
    with serve(tmp_path, driver, "--key-file", other_key, OPENCL_LAYERS=layer) as server:
        compiled, first = build(server)
        assert compiled and ("mind this" in first.devices[0].log or driver == "rusticl")
        assert any(info.data == b"amount\0" for info in first.kernels[0].parameters[1].info)
        server.stop()
        server.start()
        assert build(server) == (False, first)

        file, = kept(tmp_path)
        file.write_bytes(file.read_bytes()[:-100] + bytes(100))
        assert [build(server)[0] for _ in range(2)] == [True, False]

        assert build(server, number=5)[0] and build(server, factor=7)[0]
        assert build(server, key_file=other_key)[0]
        build(server, source=SOURCE + "constant char made[] = __TIME__;")
        assert len(kept(tmp_path)) == 4

        os.utime(layer, (0, 0))  # as an upgrade that states the same version
        server.stop()
        server.start()
        assert build(server)[0]
    with serve(tmp_path, driver, OPENCL_LAYERS=layer, SOME_DRIVER_FLAG=1) as server:
        assert build(server)[0]


@pytest.mark.parametrize("driver", OTHERS[:1])
def test_a_link_follows_its_inputs(tmp_path, driver):
    with serve(tmp_path, driver) as server:
        for number, files in (2, 1), (2, 1), (4, 2):
            with Client(server.address, server.key_file) as client:
                part, _ = client.build(SOURCE, step=COMPILE, **request(number, 3))
                program, _ = client.build(step=LINK, inputs=[part])
                assert result_of(client, program) == ints(number * 3 + 1)
            assert len(kept(tmp_path)) == files


def test_pocl_is_helped_where_its_own_cache_is_not_enough(tmp_path):
    with serve(tmp_path, "pocl", QUIRK_BUILD_MS=1300) as server:
        compiled, first = build(server)
        assert compiled and build(server) == (False, first)


def test_pocls_slow_link_is_kept_the_first_time(tmp_path):
    with serve(tmp_path, "pocl", QUIRK_LINK_MS=1000) as server:
        links = []
        for _ in range(2):
            with Client(server.address, server.key_file) as client:
                part, _ = client.build(SOURCE, step=COMPILE, **request(2, 3))
                assert result_of(client, client.build(step=LINK, inputs=[part])[0]) == ints(7)
            links.append(server.log.count("linking"))
    assert links[1] == links[0] > 0


def leave_building(server, factor=3, first=lambda client: None):
    """Returns once the server's compiler has begun, and the client has hung up on a request that
    waits for it."""
    with Client(server.address, server.key_file) as client:
        first(client)
        before = server.log.count("building from source")
        program = client.new_id()
        client.send(build={"id": program, "context": CONTEXT, "source": SOURCE.encode(),
                           **request(2, factor)})
        client.send(create_kernel={"id": client.new_id(), "program": program, "name": "k"})
        wait_until(lambda: server.log.count("building from source") > before)


def serve_slowly(folder, build_ms):
    return serve(folder, "rusticl", "--status", "127.0.0.1:0", "--max-clients", "1",
                 QUIRK_BUILD_MS=build_ms)


def await_state(server, **state):
    wait_until(lambda: state.items() <= server.metrics().items())


def test_a_build_that_outlasts_its_client_is_finished_and_kept(tmp_path):
    with serve_slowly(tmp_path, 2000) as server:
        leave_building(server)
        await_state(server, clients=0, lingering=0)
        assert not build(server)[0]
        assert server.metrics()["worker_failures_total"] == 0


def test_few_workers_linger_and_they_keep_neither_a_place_nor_the_server(tmp_path):
    most = 4
    with serve_slowly(tmp_path, FOREVER_MS) as server:
        for count in range(1, most + 2):
            leave_building(server, factor=count)
            await_state(server, clients=0, lingering=min(count, most))
        workers = server.workers()
        server.stop()
        assert all(map(has_ended, workers))


def test_a_lingering_worker_holds_no_buffer_and_gives_way(tmp_path):
    size, held = 2**28, []

    def fill(client):
        data = client.buffer(size)
        client.read(data, 4)
        held.append(resident_bytes(worker))

    with serve(tmp_path, "pocl", QUIRK_BUILD_MS=FOREVER_MS) as server:
        worker, = server.workers()
        leave_building(server, first=fill)
        wait_until(lambda: os.getpriority(os.PRIO_PROCESS, worker) == 10)
        wait_until(lambda: resident_bytes(worker) < held[0] - size / 2)
        assert not has_ended(worker)


def test_a_revoked_keys_builds_are_not_finished(tmp_path):
    with serve_slowly(tmp_path, FOREVER_MS) as server:
        leave_building(server)
        await_state(server, lingering=1)
        write_key(server.key_file, SHARED_KEY.replace("5a", "6b"))
        await_state(server, lingering=0)


def test_a_build_keeps_no_kernel_running(tmp_path):
    def spin(client):
        client.ask(confirm=True, **launch(client.kernel(kernels.SOURCE, "spin"), client.buffer(4)))

    with serve(tmp_path, "pocl", QUIRK_BUILD_MS=FOREVER_MS,
               QUIRK_BUILD_WITH="FACTOR") as server:
        worker, = server.workers()
        leave_building(server, first=spin)
        wait_until(lambda: has_ended(worker))
