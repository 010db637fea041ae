"""Under policy auto, no build on the server holds a program up."""

import sys

import pytest

from tests.conformance.programs import Driven
from tests.drivers.drivers import FOREVER_MS, quirky
from tests.drivers.pairs import serve
from tests.layer.apps import preloaded
from tests.offload.server import wait_until

pytestmark = pytest.mark.unsanitized
TWO_PROGRAMS = """
import sys, numpy, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
source = '''kernel void drag(global int *on_server) {
#ifdef EOFFLOAD_WHERE
    *on_server = 1;
#else
    for (volatile int turn = 0; turn < 1000000;)
        turn++;
    *on_server = 0;
#endif
}'''
quick, slow = (cl.Program(context, source).build(options).drag for options in ("", "-DSLOW"))

def runs_on_server(kernel, group):
    out, found = cl.Buffer(context, 0, 4), numpy.zeros(1, "i4")
    kernel(queue, (256,), (group,), out)
    cl.enqueue_copy(queue, found, out)
    return found[0]

def soon_runs_on_server(kernel, group, tries):
    return any(runs_on_server(kernel, group) for _ in range(tries))

assert soon_runs_on_server(quick, 1, 300)
while "building from source" not in open(sys.argv[1]).read():
    assert not runs_on_server(slow, 1)
print(soon_runs_on_server(quick, 2, 10), soon_runs_on_server(quick, 1, 300))
"""


def test_work_stays_here_while_the_server_builds(tmp_path):
    with serve(tmp_path / "server", quirky("pocl", build_ms=FOREVER_MS)) as rpcd, \
            Driven(tmp_path, rpcd.env, {"EOFFLOAD_POLICY": "auto"}) as program:
        wait_until(lambda: program.do("drag 64", "read") or "building from source" in rpcd.log)
        program.do(*["drag 512", "read"] * 3)
        rpcd.kill()
    assert program.report["kernels_remote"] == 0 and ("local", "building") in program.places("drag")


def test_pocl_gets_no_new_work_group_size_while_it_builds_another_program(tmp_path):
    with serve(tmp_path, quirky("pocl", build_ms=FOREVER_MS, build_with="SLOW")) as rpcd:
        outcome = preloaded([sys.executable, "-c", TWO_PROGRAMS, rpcd.log_file],
                            {**rpcd.env, "EOFFLOAD_POLICY": "auto"})
    assert outcome.stdout.split() == ["False", "True"]
