import json

import pytest

from tests.harness import BUILD, run


@pytest.mark.parametrize("name", ["sobel", "matmul", "hmm", "nbody"])
def test_a_workload_notices_a_wrong_result(name):
    result = run(BUILD / "bench" / name, "--size", 37, status=1,
                 env={"POCL_EXTRA_BUILD_FLAGS": "-Dget_global_id=get_local_id"})
    assert "wrong result in round 0" in result.stderr


def test_steps_change_the_size_and_show_where_a_round_ran():
    result = run(BUILD / "bench/nbody", "--steps", "--json", input="20\n20\n1\n",
                 env={"POCL_EXTRA_BUILD_FLAGS": "-DEOFFLOAD_WHERE=1"})
    rounds = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(each["size"], each["rounds_on_server"]) for each in rounds] == [
        (20, 1), (20, 1), (1, 1)]
