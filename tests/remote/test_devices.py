"""The remote driver under ordinary programs, as server devices."""

import pytest

from tests.harness import BUILD, preload, run
from tests.offload.server import Server

pytestmark = pytest.mark.threaded


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), "--max-memory", "256M") as running:
        yield running


def run_app(name, server):
    env = {**server.env, "LD_PRELOAD": preload("libeoffload.so"), "EOFFLOAD_DEVICES": "server"}
    result = run(BUILD / "tests/remote" / name, env=env)
    assert "[  PASSED  ]" in result.stderr
    return result


def test_events(server):
    assert "eoffload:" not in run_app("app_events", server).stderr


def test_memory(server):
    assert "allows a client only 268435456 bytes" in run_app("app_memory", server).stderr


def test_programs_and_work_from_an_exit_handler(server):
    assert run_app("app_programs", server).stdout.count("said 77\n") == 1
