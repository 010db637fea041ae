"""Each allocation and each driver call of a short sequence fails in turn.

The program gets the right bytes or an error, and nothing hangs or leaks. `make faults` tries every
call, and otherwise a sample is tried.
"""

import json

import pytest

from tests.conformance.programs import PROGRAMS, preloaded
from tests.harness import BUILD, run
from tests.offload.server import server  # noqa: F401

EVERY = [pytest.mark.slow, pytest.mark.timeout(1800)]


@pytest.mark.parametrize("stride", [23, pytest.param(1, marks=EVERY)])
@pytest.mark.parametrize("fault, devices, policy", [
    ("allocation", "local", "remote"), ("allocation", "local", "auto"),
    ("allocation", "server", "remote"), ("driver", "local", "remote"), ("driver", "local", "auto"),
])
def test_one_call_fails(server, tmp_path, fault, devices, policy, stride):  # noqa: F811
    env = preloaded(tmp_path / "report", server.env,
                    {"EOFFLOAD_DEVICES": devices, "EOFFLOAD_POLICY": policy})
    env["LD_PRELOAD"] = env["LD_PRELOAD"].replace(str(BUILD / "libeoffload.so"),
                                                  str(PROGRAMS / "torture/libeoffload.so"))
    counts = json.loads(run(PROGRAMS / "torture/main", fault, 1, stride, env=env,
                            timeout=1700).stdout)
    print(counts)
    assert counts["struck"] >= 40 // stride and counts["survived"] < counts["struck"]
