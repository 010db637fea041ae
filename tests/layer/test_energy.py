"""Under the energy objective the client lowers its clock while it waits."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from bench.link import Link
from tests.hwctl.trees import make_tree, read_limits, two_clusters
from tests.layer.apps import command, preloaded


@pytest.mark.parametrize("objective, lowered", [("energy", True), ("time", False)])
def test_the_clock_during_long_waits(shared_server, tmp_path, objective, lowered):
    policies = two_clusters()
    root = make_tree(tmp_path / "sys", policies)

    def limits():
        return [read_limits(root, policy) for policy in policies]

    before, seen = limits(), set()
    with Link(shared_server.port) as link, ThreadPoolExecutor() as pool:
        link.shape(120)
        env = {**shared_server.env, "EOFFLOAD_SERVERS": link.address, "EOFFLOAD_SYSFS": root,
               "EOFFLOAD_OBJECTIVE": objective}
        app = pool.submit(preloaded, command("flow frames_with_queued_write", 8), env)
        while not wait([app], timeout=0.01).done:
            seen.update(limits())
    assert app.result().report["kernels_remote"] == 8
    assert any((lowest, lowest) in seen for lowest, _ in before) == lowered
    assert limits() == before
