"""Programs are told limits that both devices have, and keep their own caches."""

import sys

import pytest

from bench.link import Link
from tests.drivers.drivers import quirky
from tests.drivers.pairs import serve
from tests.harness import preload, run
from tests.layer.apps import preloaded

pytestmark = pytest.mark.unsanitized
FILL_A_GROUP = """
import numpy, pyopencl as cl
device = cl.get_platforms()[0].get_devices()[0]
context = cl.Context([device])
queue = cl.CommandQueue(context)
source = "kernel void k(global int *out) { *out = get_local_size(0); }"
kernel = cl.Program(context, source).build().k
size = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device)
out, found = cl.Buffer(context, 0, 4), numpy.zeros(1, "i4")
kernel(queue, (size,), (size,), out)
cl.enqueue_copy(queue, found, out)
print(device.max_work_group_size, device.max_work_item_sizes[0], found[0])
"""


def fill_a_group(env):
    outcome = preloaded([sys.executable, "-c", FILL_A_GROUP], env)
    return [int(word) for word in outcome.stdout.split()], outcome.report["kernels_remote"]


def test_limits_are_the_servers_while_it_is_in_reach(tmp_path):
    with serve(tmp_path, "small") as rpcd:
        assert fill_a_group(rpcd.env) == ([256] * 3, 1)
    assert fill_a_group(rpcd.env) == ([4096] * 3, 0)


def test_a_kernels_own_limit_is_known_from_the_second_run(tmp_path):
    with serve(tmp_path, quirky("pocl", kernel_limit=64)) as rpcd:
        fill_a_group(rpcd.env)
        assert fill_a_group(rpcd.env) == ([4096, 4096, 64], 1)


def test_the_limits_of_a_slow_server_are_remembered(tmp_path):
    with serve(tmp_path, "small") as rpcd, Link(rpcd.port) as link:
        env = {**rpcd.env, "EOFFLOAD_SERVERS": link.address,
               "LD_PRELOAD": preload("libeoffload.so")}
        ask = "clinfo", "--raw", "--prop", "CL_DEVICE_MAX_WORK_GROUP_SIZE"
        assert run(*ask, env=env).stdout.split()[-1] == "256"
        link.freeze()
        assert run(*ask, env={**env, "EOFFLOAD_TIMEOUT": 3600}).stdout.split()[-1] == "256"


def test_opencv_keeps_its_own_cache_whether_we_are_there_or_not(tmp_path):
    pytest.importorskip("cv2")
    blur = "import cv2, numpy; cv2.blur(cv2.UMat(numpy.ones((64, 64), 'u1')), (7, 7)).get()"
    own = {"OPENCV_OPENCL_DEVICE": ":CPU:0", "XDG_CACHE_HOME": tmp_path / "cache"}

    (tmp_path / "cache").mkdir()

    def cached():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache/**/opencv/**/*.bin")}

    with serve(tmp_path / "server", "pocl") as rpcd:
        seen = []
        for _ in range(2):
            run(sys.executable, "-c", blur, env=own)
            assert preloaded([sys.executable, "-c", blur],
                             {**rpcd.env, **own}).report["kernels_remote"] > 0
            seen.append(cached())
    assert len(seen[0]) >= 2 and seen[1] == seen[0]
