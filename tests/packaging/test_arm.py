"""Run by `make test-arm`, which makes the cross builds."""

import json

import pytest

from tests.harness import BUILD, ROOT, run
from tests.offload.server import server  # noqa: F401

pytestmark = pytest.mark.slow

MACHINES = {"arm64": ("qemu-aarch64", "aarch64-linux-gnu"),
            "armhf": ("qemu-arm", "arm-linux-gnueabihf")}
UNITS = [str(path.relative_to(ROOT).with_suffix("")) for path in ROOT.glob("tests/**/test_*.c")]


def emulated(architecture, program, *arguments, preload=None, **options):
    qemu, triplet = MACHINES[architecture]
    build = ROOT / f"build-{architecture}"
    folders = [f"{build}/sysroot/{folder}" for folder in (
        f"lib/{triplet}", *(f"usr/lib/{triplet}/{name}" for name in ("", "blas", "lapack")))]
    variables = [f"LD_LIBRARY_PATH={':'.join(folders)}"]
    variables += [f"LD_PRELOAD={build / preload}"] if preload else []
    flags = [word for variable in variables for word in ("-E", variable)]
    return run(qemu, "-L", build / "sysroot", *flags, build / program, *arguments, timeout=280,
               **options)


@pytest.mark.parametrize("architecture", MACHINES)
@pytest.mark.parametrize("program", sorted(UNITS))
def test_unit(architecture, program, tmp_path):
    result = emulated(architecture, program, cwd=tmp_path, env={"EOFFLOAD_TEST_ROOT": ROOT})
    assert "[  PASSED  ]" in result.stderr


@pytest.mark.parametrize("architecture", MACHINES)
@pytest.mark.parametrize("workload", ["sobel", "matmul", "hmm", "nbody"])
def test_an_arm_client_gets_exact_results_from_this_server(
        architecture, workload, server):  # noqa: F811
    arguments = [f"bench/{workload}", "--size", 64, "--rounds", 2, "--json"]
    here = json.loads(run(BUILD / arguments[0], *arguments[1:]).stdout)
    there = json.loads(emulated(architecture, *arguments, preload="libeoffload.so",
                                env={**server.env, "EOFFLOAD_DEVICES": "server"}).stdout)
    assert (there["checksum"], there["rounds_on_server"]) == (here["checksum"], 2)
