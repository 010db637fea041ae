"""eoffload verify, and the reports' measured times."""

import json
import sys

import pytest

from tests.conformance.programs import Driven, read_reports
from tests.drivers.pairs import serve
from tests.harness import eoffload
from tests.offload.server import server, wait_until  # noqa: F401

KERNELS = """
import numpy, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
program = cl.Program(context, '''
kernel void same(global float *x) { x[get_global_id(0)] += 1; }
kernel void wide(global float *x) { x[get_global_id(0)] += 1; }
kernel void other(global float *x) {
#ifdef EOFFLOAD_WHERE
    if (get_global_id(0) < 3) x[get_global_id(0)] += 0.5f;
#endif
}''').build()
found = numpy.ones(512, "f4")
x = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=found)
for kernel, group in (program.same, 8), (program.other, 8), (program.same, 8), (program.wide, 512):
    kernel(queue, (512,), (group,), x)
cl.enqueue_copy(queue, found, x)
print(found.sum())
"""


@pytest.mark.unsanitized
def test_each_kernel_is_compared_from_the_same_inputs(tmp_path):
    with serve(tmp_path, "small") as rpcd:
        result = eoffload("verify", "--report", tmp_path / "report", "--", sys.executable, "-c",
                          KERNELS, env=rpcd.env)
    assert result.stdout == "2048.0\n"
    assert "1 equal, 1 different, 1 not compared" in result.stderr
    assert "same: equal in 2 launches, 4096 bytes" in result.stderr
    assert ("other: differs in 1 of 1 launches, 3 of 2048 bytes; read as floats, 3 differ by at "
            "most 0.5 (0.2 relative)") in result.stderr
    assert "work-group of 512, the server allows 256" in result.stderr
    kernels = {each["name"]: each for each in read_reports(tmp_path / "report")[0]["kernels"]}
    assert kernels["other"]["verified"]["differing_floats"] == 3


@pytest.mark.threaded
def test_a_killed_program_leaves_its_report_so_far(server, tmp_path):  # noqa: F811
    path = tmp_path / "report.json"
    with pytest.raises(KeyboardInterrupt), Driven(tmp_path, server.env) as program:
        program.do("launch 2", "read")
        wait_until(lambda: path.exists() and '"kernels_remote": 2' in path.read_text())
        with path.open("a") as neighbour:
            neighbour.write('{"library": "other"}\n')
        program.do("drag 8", "scatter 3", "spin 20", "read")
        wait_until(lambda: '"kernels_remote": 7' in path.read_text())
        raise KeyboardInterrupt
    ours, = (each for each in read_reports(path) if each["library"] == "offload")
    assert len(read_reports(path)) == 2 and ours["partial"]
    assert 0 < ours["seconds_remote"] < ours["seconds"] and ours["seconds_local"] == 0
    path.write_text(json.dumps(ours))
    lines = eoffload("report", path).stdout.splitlines()
    assert "report so far" in lines[1] and lines[3].split()[0] == "advance"
