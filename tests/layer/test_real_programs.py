"""Programs that were not written with us in mind."""

import sys

import pytest

from tests.layer.apps import native, preloaded

pytestmark = pytest.mark.unsanitized

# Python opens the OpenCL loader with RTLD_LOCAL, and uses its own OpenSSL before and after ours.
SCRIPT = '''
import hashlib, ssl
import numpy as np, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
program = cl.Program(context, """
kernel void square(global int *data, global int *side) {
    data[get_global_id(0)] *= data[get_global_id(0)];
#ifdef EOFFLOAD_WHERE
    *side = 1;
#endif
}""").build()
data, side = np.arange(4096, dtype=np.int32), np.zeros(1, dtype=np.int32)
buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=each) for each in (data, side)]
program.square(queue, data.shape, (64,), *buffers)
for array, buffer in zip((data, side), buffers):
    cl.enqueue_copy(queue, array, buffer)
ssl.create_default_context()
print(hashlib.sha256(data).hexdigest(), side[0])
'''


def test_pyopencl_with_cold_and_warm_caches(shared_server):
    words = [sys.executable, "-W", "ignore", "-c", SCRIPT]
    digest, side = native(words).split()
    assert side == "0"
    for _ in ("cold", "warm"):
        assert preloaded(words, shared_server.env).stdout.split() == [digest, "1"]


def test_the_loader_outlives_a_dlclose(shared_server):
    probe = ("import ctypes, _ctypes; loader = ctypes.CDLL('libOpenCL.so.1');"
             "loader.clGetPlatformIDs(0, None, (ctypes.c_uint * 1)());"
             "_ctypes.dlclose(loader._handle)")
    words = [sys.executable, "-W", "ignore", "-c", probe + SCRIPT]
    assert preloaded(words, shared_server.env).stdout.split()[1] == "1"


def test_ffmpegs_sobel_filter(shared_server):
    words = ("ffmpeg -v error -init_hw_device opencl=cl -filter_hw_device cl -f lavfi"
             " -i testsrc2=size=160x120:duration=0.2"
             " -vf format=rgba,hwupload,sobel_opencl,hwdownload,format=rgba -f framemd5 -").split()
    outcome = preloaded(words, shared_server.env)
    assert outcome.stdout == native(words)
    assert (outcome.report["kernels_remote"], outcome.report["kernels_local"]) == (5, 0)
